"""Counts again the matches that objects have added to their part's counters."""

from contextlib import closing, suppress
from typing import NamedTuple

from hydration_core.jobs.model import ListedObject
from hydration_core.scan.reader import Reader
from hydration_core.storage.errors import UnreadableError


class Recount(NamedTuple):
    matched: int
    undated: int


def recount(reader: Reader, objects: list[ListedObject]) -> Recount:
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
