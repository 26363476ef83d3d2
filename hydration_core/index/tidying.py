"""Ends a build: merges each day's small files, and drops the entries of objects that are gone.

A new file is written before those that it replaces are deleted. Whatever happens in between, entries are only
doubled or lost, and neither changes a job's result.
"""

import time
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import compress, takewhile
from typing import NamedTuple

import numpy

from hydration_core.background import Stream, call_in_background
from hydration_core.finding.found import Reach
from hydration_core.finding.listing import Progress
from hydration_core.index.entry import MOST_WORDS, Entry, Version
from hydration_core.index.file_format import rows_of
from hydration_core.index.folder import MOST_OBJECTS, IndexFolder, ListedFile
from hydration_core.index.listing import as_it_is_now
from hydration_core.index.names import NO_DAY, day_in
from hydration_core.index.words import Hashes
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import UnreadableError
from hydration_core.time_range import Period, TimeRange

# In a folder, an unfinished write has a name that starts with a dot. One this old was left by a dead writer.
_OLDEST_DRAFT_SECONDS = 3600


class _Kept(NamedTuple):
    """What stays of one file."""

    words: int
    file: ListedFile
    # For each of its entries.
    stays: list[bool]


def tidy(folder: IndexFolder, span: TimeRange) -> Iterator[None]:
    """Yields after each file that it has written, so that its caller may stop there."""
    keys, listing = Reach.of(span, folder.archive.source.settings).to_list, folder.listing()
    by_day: dict[str, list[ListedFile]] = defaultdict(list)
    for file in listing.files:
        by_day[file.name.day].append(file)
    built_days = {file.name.day for file in listing.files if file.name.keys.overlaps(keys)} | {NO_DAY}
    folder.delete([each.key for each in listing.others if _is_leftover(folder, each, built_days)])
    built = [files for day, files in by_day.items() if day in built_days]
    expired = _expired(folder, [files for day, files in sorted(by_day.items()) if day not in built_days])
    for days in filter(None, [built, expired]):
        present = _Present(folder, span, [file for files in days for file in files])
        for files in days:
            for group in _to_rewrite(list(_what_stays(folder, files, present))):
                # Another build has got there first, or a file has proved damaged.
                with suppress(UnreadableError):
                    _rewrite(folder, group)
                    yield


def _is_leftover(folder: IndexFolder, stored: StoredObject, built_days: set[str]) -> bool:
    """Another version's or reading's file is kept until its day has been built anew."""
    name = stored.key.removeprefix(folder.path)
    if name.startswith("."):
        return (stored.modified_ms or 0) / 1000 < time.time() - _OLDEST_DRAFT_SECONDS
    return day_in(name) in built_days


def _expired(folder: IndexFolder, oldest_first: list[list[ListedFile]]) -> list[list[ListedFile]]:
    """A bucket's lifecycle deletes the oldest days, which no build asks for. One object speaks for its day."""

    def has_lost_an_object(files: list[ListedFile]) -> bool:
        with suppress(UnreadableError):
            return not any(Stream(as_it_is_now(folder.archive, _entries(folder, files[0])[0]), depth=1))
        return True

    return list(takewhile(has_lost_an_object, oldest_first))


class _Present:
    """The objects that the archive has now, under the keys that some files cover, as hashes."""

    def __init__(self, folder: IndexFolder, span: TimeRange, files: list[ListedFile]) -> None:
        if dated := [file.name.keys for file in files if file.name.day != NO_DAY]:
            span = TimeRange(*reduce(Period.joined, dated))
        hashes = array("q")
        for step in folder.archive.list_in_steps(span, Progress()):
            for found in step:
                version = Version.of(found.stored)
                hashes.extend([hash((version, None)), hash((version, found.stored.modified_ms))])
        self._hashes = numpy.sort(numpy.array(hashes, numpy.int64))
        self._is_taken = numpy.zeros(len(hashes), bool)

    def take(self, entry: Entry) -> bool:
        """True if the entry describes an object, and is the first that was found to."""
        wanted = hash((entry.version, entry.modified_ms if entry.rests_on_modified else None))
        at = self._hashes.searchsorted(wanted)
        if at == len(self._hashes) or self._hashes[at] != wanted or self._is_taken[at]:
            return False
        self._is_taken[at] = True
        return True


def _what_stays(folder: IndexFolder, files: list[ListedFile], present: _Present) -> Iterator[_Kept]:
    # The largest first, so that of two equal entries, the one in the file that is cheaper to rewrite goes.
    for file in sorted(files, key=lambda file: (-file.stored.size, file.stored.key)):
        with suppress(UnreadableError):
            entries = _entries(folder, file)
            stays = list(map(present.take, entries))
            yield _Kept(sum(entry.words or 0 for entry in compress(entries, stays)), file, stays)


def _to_rewrite(files: list[_Kept]) -> list[list[_Kept]]:
    """In groups that each fill one file at most."""
    groups: list[list[_Kept]] = []
    words = objects = 0
    for each in sorted(files, key=lambda each: each.words):
        words, objects = words + each.words, objects + sum(each.stays)
        if not groups or words > MOST_WORDS or objects > MOST_OBJECTS:
            groups.append([])
            words, objects = each.words, sum(each.stays)
        groups[-1].append(each)
    return [group for group in groups if len(group) > 1 or not all(group[0].stays)]


def _rewrite(folder: IndexFolder, group: list[_Kept]) -> None:
    entries: list[Entry] = []
    rows = numpy.empty(sum(each.words for each in group), numpy.int64)
    count, filled = sum(sum(each.stays) for each in group), 0
    for each in group:
        if any(each.stays):
            for some in Stream(_renumbered(folder, each, entries, count), depth=4):
                rows[filled : filled + len(some)] = some
                filled += len(some)
    written = folder.write(entries, rows) if entries else None
    folder.delete([each.file.stored.key for each in group if each.file.stored.key != written])


def _renumbered(folder: IndexFolder, kept: _Kept, entries: list[Entry], count: int) -> Iterator[Hashes]:
    """The rows that stay, as they are in a file of `count` objects. Their entries are added to `entries`."""
    stays = numpy.array(kept.stays)
    new_places = len(entries) + stays.cumsum() - 1
    with folder.opened(kept.file) as opened:
        entries += compress(opened.entries, kept.stays)
        for hashes, places in opened.pairs():
            yield rows_of(hashes, new_places[places], count)[stays[places]]


def _entries(folder: IndexFolder, file: ListedFile) -> list[Entry]:
    def read() -> list[Entry]:
        with folder.opened(file) as opened:
            return opened.entries

    return call_in_background(read)
