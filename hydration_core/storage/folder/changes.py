"""Whether a rotation has overtaken a listing, and so may have put lines where that had already been."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from hydration_core.storage.folder.reading import folder_of, key_of, name_of
from hydration_core.storage.folder.series import Numbered, Shift, series_of

# A change may have come during the listing if it is this recent, since a file server's clock can lag by hours.
_RECENT_SECONDS = 86_400
# A folder with more spans pages, and is slow to scan again.
MOST_ENTRIES_COMPARED = 1000
# Of one listing. A writer may change a folder during each.
MOST_PASSES = 4

# Names, each with its inode.
Entries = set[tuple[str, int]]
# By device, since each has a clock of its own: when a folder on it had last changed, in nanoseconds.
LastChanges = dict[str, int]


def has_changed(now: LastChanges, *, since: LastChanges) -> bool:
    """A file that is moved behind a pass changes the folder that it leaves, which the pass is still to see."""
    return latest_of(now, since) != since


def latest_of(one: LastChanges, other: LastChanges) -> LastChanges:
    return {device: max(one.get(device, 0), other.get(device, 0)) for device in one | other}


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
        numbered = self._numbered.get(folder_of(key))
        if numbered and series_of(key) and numbered.may_be_other(_name_in(key), status):
            self._touched.append(key)

    def scan(self, folder: str, path: str) -> Iterator[os.DirEntry[str]]:
        """It may give an entry twice."""
        numbered = self._numbered[folder] = Numbered(path, os.stat(path).st_ctime_ns, time.time_ns(), {})
        with os.scandir(path) as entries:
            first = list(islice(entries, MOST_ENTRIES_COMPARED))
            for entry in chain(first, entries):
                if series := series_of(entry.name):
                    numbered.inodes.setdefault(series, {})[entry.name] = entry.inode()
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

    def last_changes(self) -> LastChanges:
        """Of the page's folders. Call it once its files have been looked at."""
        result: LastChanges = {}
        for numbered in self._numbered.values():
            # One that has gone has changed the folder above it.
            with suppress(OSError):
                self._note_use(status := os.stat(numbered.path))
                result = latest_of(result, {str(status.st_dev): status.st_ctime_ns})
        return result

    def is_page_torn(self) -> bool:
        """A small folder has changed since it was scanned for this page."""
        return self.is_in_use and any(_entries_now(path) != held for path, held in self._scanned.items())

    def in_series(self, gone: set[str]) -> Shift:
        """Of the page's series, by key. Takes the keys that had no file when they were looked at."""
        result = Shift([], [], [])
        touched: dict[str, set[str]] = {}
        for key in [*self._touched, *gone] if self.is_in_use else []:
            if series := series_of(_name_in(key)):
                touched.setdefault(folder_of(key), set()).add(series)
        for folder, all_series in touched.items():
            numbered = self._numbered[folder]
            if shifted := set(filter(numbered.may_have_shifted, all_series)):
                for keys, names in zip(
                    result, numbered.shift_in(shifted, _entries_now(numbered.path)), strict=True
                ):
                    keys.extend(folder + key_of(name) for name in names)
        return result

    def _note_use(self, status: os.stat_result) -> None:
        self.is_in_use |= time.time() - status.st_ctime < _RECENT_SECONDS


def _name_in(key: str) -> str:
    return name_of(key.rpartition("/")[2])


def _entries_now(path: str) -> Entries:
    with suppress(OSError), os.scandir(path) as entries:
        return _names_and_inodes(entries)
    return set()


def _names_and_inodes(entries: Iterable[os.DirEntry[str]]) -> Entries:
    return {(each.name, each.inode()) for each in entries}
