"""Works out the matches that objects have added to their part's counters. Release 0.1.0 stored only the sums."""

from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple

from hydration_core.background import Stream
from hydration_core.destinations.base import Destination, EditableDestination, Span
from hydration_core.finding.archive import Archive
from hydration_core.jobs.model import ListedObject
from hydration_core.replay.consumers.base import Context
from hydration_core.replay.transform import delivered_origin
from hydration_core.scan.reader import Reader
from hydration_core.storage_errors import UnreadableError


class Recount(NamedTuple):
    matched: int
    undated: int


def counts_without(
    context: Context,
    archive: Archive,
    destination: Destination | None,
    started: list[ListedObject],
    restarted: list[ListedObject],
) -> Recount:
    """The part's filtered and undated lines, less those of `restarted`."""
    counters, spec = context.tracker.counters, context.job.spec
    numbers = {each.bookmark.number for each in restarted}
    if not (kept := [each for each in started if each.bookmark.number not in numbers]):
        return Recount(0, 0)
    reader = Reader(archive, spec.span, spec.filters, fetch_ahead=False)
    recount_kept = cache(lambda: _recount(reader, kept))
    if counters.delivered_lines == _settled_records(started):
        # Every record was delivered, so the cursors tell each object's share.
        filtered = _settled_records(kept)
    elif isinstance(destination, EditableDestination):
        spans = [
            Span(delivered_origin(context.job.id, *each), *ends)
            for each in restarted
            for ends in each.bookmark.settled()
        ]
        held = sum(sum(found.values()) for found in Stream(destination.count(spans), depth=1))
        filtered = counters.filtered_lines - held
    else:
        filtered = max(recount_kept().matched, counters.rejected_lines)
    return Recount(filtered, recount_kept().undated if counters.undated_lines else 0)


def _settled_records(objects: list[ListedObject]) -> int:
    return sum(end - first for _, bookmark in objects for first, end in bookmark.settled())


def _recount(reader: Reader, objects: list[ListedObject]) -> Recount:
    """As the present reader finds them. What can no longer be read is not counted."""
    matched = undated = 0
    with closing(reader.read((stored, 0) for stored, _ in objects)) as opened:
        for (_, blocks), (_, bookmark) in zip(opened, objects, strict=True):
            is_whole, settled = bookmark.state == "read", bookmark.settled()
            with suppress(UnreadableError):
                for block in blocks:
                    for record in block.records:
                        if is_whole or any(first <= record.position < end for first, end in settled):
                            matched += 1
                            undated += record.undated
                    if not is_whole and block.end >= bookmark.reach:
                        break
    return Recount(matched, undated)
