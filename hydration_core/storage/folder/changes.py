"""Whether a rotation has overtaken a listing, and so may have put lines where that had already been."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from hydration_core.storage.folder.reading import key_of, name_of
from hydration_core.storage.folder.rotation import number_of, series_of

# A change may have come during the listing if it is this recent, since a file server's clock can lag by hours.
_RECENT_SECONDS = 86_400
# A folder with more spans pages, and is slow to scan again.
MOST_ENTRIES_COMPARED = 1000

# Names, each with its inode.
Entries = set[tuple[str, int]]


class Numbered(NamedTuple):
    """A folder's numbered files, as its scan showed them."""

    path: str
    # When the folder had last changed, by the file server's clock. A file that is renamed later has no earlier time.
    changed_ns: int
    entries: Entries

    def may_lack(self, name: str, status: os.stat_result) -> bool:
        """Only another scan can tell. That is slow, so this rules out all that it can."""
        if status.st_ctime_ns <= self.changed_ns:
            # Within one tick of the clock, the order is unknown.
            return status.st_ctime_ns == self.changed_ns
        # A series' first file may be made anew, and get the inode of the one before it.
        is_new_first = name.endswith((".0", ".1")) and status.st_mtime_ns >= self.changed_ns
        is_other = is_new_first or (name, status.st_ino) not in self.entries
        return is_other and os.stat(self.path).st_ctime_ns != self.changed_ns

    def is_older(self, name: str) -> bool:
        """It was not written since. So it is no new file that has a deleted one's inode."""
        with suppress(OSError):
            return os.stat(os.path.join(self.path, name)).st_mtime_ns <= self.changed_ns
        # It has moved on again.
        return True


class InSeries(NamedTuple):
    """What has become of a page's numbered series since their folders were scanned, by key."""

    gained: list[str]
    left: list[str]
    # Of those that were left: its file has another number now.
    renumbered: list[str]


class Changes:
    """Follows the pages of one listing."""

    def __init__(self) -> None:
        # A rotation changes the file or the folder that the lines came from. So without this, none has passed.
        self.is_in_use = False
        # By key, for the folders that the listing has not left.
        self._numbered: dict[str, Numbered] = {}
        self.begin_page("")

    def begin_page(self, after: str) -> None:
        self.has_large_folder = False
        # By path, what each small folder held when it was scanned for this page.
        self._scanned: dict[str, Entries] = {}
        # The page's numbered files that may not be those which their folder's scan showed.
        self._touched: list[str] = []
        self._numbered = {
            key: each for key, each in self._numbered.items() if key > after or after.startswith(key)
        }

    def note(self, key: str, status: os.stat_result) -> None:
        self._note_use(status)
        numbered = self._numbered.get(_folder_of(key))
        if numbered and series_of(key) and numbered.may_lack(name_of(key.rpartition("/")[2]), status):
            self._touched.append(key)

    def scan(self, folder: str, path: str) -> Iterator[os.DirEntry[str]]:
        """It may give an entry twice."""
        numbered = self._numbered[folder] = Numbered(path, os.stat(path).st_ctime_ns, set())
        with os.scandir(path) as entries:
            first = list(islice(entries, MOST_ENTRIES_COMPARED))
            for entry in chain(first, entries):
                if series_of(entry.name):
                    numbered.entries.add((entry.name, entry.inode()))
                yield entry
        self._note_use(status := os.stat(path))
        if len(first) < MOST_ENTRIES_COMPARED:
            self._scanned[path] = _names_and_inodes(first)
            return
        self.has_large_folder = True
        # A scan may pass over a file that is renamed meanwhile, under both of its names.
        if status.st_ctime_ns != numbered.changed_ns:
            with os.scandir(path) as entries:
                yield from entries

    def is_page_torn(self) -> bool:
        """A small folder has changed since it was scanned for this page."""
        return self.is_in_use and any(_entries_now(path) != held for path, held in self._scanned.items())

    def in_series(self, gone: set[str]) -> InSeries:
        """Takes the page's keys that had no file when they were looked at."""
        result = InSeries([], [], [])
        touched = set(map(series_of, [*self._touched, *gone] if self.is_in_use else []))
        for folder in {_folder_of(each) for each in touched if each}:
            numbered = self._numbered[folder]
            now = _entries_now(numbered.path)
            gained, left = (
                {inode: key for name, inode in entries if series_of(key := folder + key_of(name)) in touched}
                for entries in (now - numbered.entries, numbered.entries - now)
            )
            result.gained.extend(gained.values())
            result.left.extend(left.values())
            for inode in gained.keys() & left.keys():
                old, new = left[inode], gained[inode]
                if number_of(old) != number_of(new) and numbered.is_older(name_of(new[len(folder) :])):
                    result.renumbered.append(old)
        return result

    def _note_use(self, status: os.stat_result) -> None:
        self.is_in_use |= time.time() - status.st_ctime < _RECENT_SECONDS


def _folder_of(key: str) -> str:
    return key[: key.rfind("/") + 1]


def _entries_now(path: str) -> Entries:
    with suppress(OSError), os.scandir(path) as entries:
        return _names_and_inodes(entries)
    return set()


def _names_and_inodes(entries: Iterable[os.DirEntry[str]]) -> Entries:
    return {(each.name, each.inode()) for each in entries}
