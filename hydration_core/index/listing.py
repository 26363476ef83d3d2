"""An archive's listing with the index's word on each object: what a job skips, and what it reads whatever its key."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain

from msgspec.structs import replace

from hydration_core.background import Waiter
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found, Indexed, Reach, Skip, Why
from hydration_core.finding.listing import LateObjects, Progress
from hydration_core.index.answers import Answer, Answers
from hydration_core.index.entry import Entry
from hydration_core.index.folder import IndexFolder
from hydration_core.index.needs import NOTHING, need_of
from hydration_core.scan.search import Listing, Search
from hydration_core.storage.base import object_at
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.time_range import TimeRange

_LOOKS_AT_ONCE = 16


def to_replay(
    folder: IndexFolder,
    filters: Sequence[Filter],
    span: TimeRange,
    progress: Progress,
    late: LateObjects | None = None,
    *,
    waits: bool = False,
) -> Iterator[Iterable[Found]]:
    """As `Archive.list_in_steps`. The last step also brings the objects that only the index leads to."""
    with closing(Answers(folder, span.period, need_of(filters), waits=waits)) as answers:
        for step in folder.archive.list_in_steps(span, progress, late):
            pairs = zip(step, answers.of([found.stored for found in step]), strict=True)
            judged = [_judged(found, answer, span) if answer else found for found, answer in pairs]
            yield judged if progress.stretches else chain(judged, _far_off(folder.archive, answers, span))


def listing_with(
    index: WritableStorageSettings | None, archive: Archive, filters: Sequence[Filter]
) -> Listing:
    """For a look at an archive, which finds what a job would."""
    return partial(to_replay, IndexFolder(index, archive), filters) if index else archive.list_in_steps


def search_with(
    index: WritableStorageSettings | None, archive: Archive, span: TimeRange, filters: Sequence[Filter]
) -> Search:
    return Search(archive, span, listing_with(index, archive, filters))


def to_index(folder: IndexFolder, span: TimeRange, progress: Progress) -> Iterator[Iterable[Found]]:
    """Those that their keys call for, or cannot rule out. None is checked, and those with an entry are skipped.

    Also those that a job would restore once they are cold.
    """
    with closing(Answers(folder, span.period, NOTHING, waits=True)) as answers:
        for step in folder.archive.list_in_steps(span, progress):
            by_key = [
                replace(found, why=found.why or Why.VAGUE_KEY)
                for found in step
                if found.why
                or found.is_needed_unchecked
                or (found.is_needed_if_cold and not found.stored.cold)
            ]
            pairs = zip(by_key, answers.of([found.stored for found in by_key]), strict=True)
            yield [replace(found, skip=Skip.ALREADY_INDEXED) if answer else found for found, answer in pairs]


def as_it_is_now(archive: Archive, entry: Entry) -> Iterator[Found]:
    """The object at the entry's key, if there is one. It takes a request."""
    key = entry.version.key
    if (stored := object_at(archive.storage, key)) and stored.size:
        dated = archive.key_dates.read(key)
        found = Found(stored, Why.INDEXED, indexed=Indexed(entry.start_ms, entry.period))
        if dated:
            found = replace(
                found, stored=dated.with_period(stored), root=dated.root, period=dated.main.period
            )
        yield found


def _judged(found: Found, answer: Answer, span: TimeRange) -> Found:
    entry = answer.entry
    found = replace(found, indexed=Indexed(entry.start_ms, entry.period))
    is_in_range = entry.period is not None and entry.period.overlaps(span.period)
    # A job tells how many undated records it passed over as out of range, and only a read can count them.
    if not is_in_range and not (entry.has_undated and found.why):
        return replace(found, skip=Skip.NO_RECORD_IN_RANGE)
    if not answer.may_have_words:
        return replace(found, skip=Skip.LACKS_WORDS)
    return replace(found, why=found.why or Why.INDEXED)


def _far_off(archive: Archive, answers: Answers, span: TimeRange) -> Iterator[Found]:
    """Those that the listing did not bring. One that was replaced since it was indexed is read too."""
    to_read = Reach.of(span, archive.source.settings).to_read

    def is_hidden_by_key(entry: Entry) -> bool:
        dated = archive.key_dates.read(entry.version.key)
        return dated is not None and not dated.overlaps(to_read)

    waiter = Waiter(_LOOKS_AT_ONCE if archive.storage.remote else 0)
    yield from waiter.chain(
        as_it_is_now(archive, entry) for entry in answers.unclaimed() if is_hidden_by_key(entry)
    )
