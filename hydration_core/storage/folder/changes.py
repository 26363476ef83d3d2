"""Whether a whole rotation can have put lines where a listing had already been."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

# A change may have come during the listing if it is this recent, since a file server's clock can lag by hours.
_RECENT_SECONDS = 86_400
# A folder with more spans pages, and is slow to scan again.
MOST_ENTRIES_COMPARED = 1000


class Changes:
    def __init__(self) -> None:
        # A rotation changes the file or the folder that the lines came from. So without this, none has passed.
        self.is_in_use = False
        self.begin_page()

    def begin_page(self) -> None:
        self.has_large_folder = False
        # By path, what each folder held when it was scanned for this page.
        self._scanned: dict[str, set[tuple[str, int]]] = {}

    def note(self, status: os.stat_result) -> None:
        self.is_in_use |= time.time() - status.st_ctime < _RECENT_SECONDS

    def scanning(self, path: str, entries: Iterator[os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
        first = list(islice(entries, MOST_ENTRIES_COMPARED))
        yield from chain(first, entries)
        self.note(os.stat(path))
        if len(first) < MOST_ENTRIES_COMPARED:
            self._scanned[path] = _names_and_inodes(first)
        else:
            self.has_large_folder = True

    def is_page_torn(self) -> bool:
        """A folder has changed since it was scanned for this page."""
        return self.is_in_use and not all(map(self._is_as_it_was, self._scanned))

    def _is_as_it_was(self, path: str) -> bool:
        with suppress(OSError), os.scandir(path) as entries:
            return _names_and_inodes(entries) == self._scanned[path]
        return False


def _names_and_inodes(entries: Iterable[os.DirEntry[str]]) -> set[tuple[str, int]]:
    return {(each.name, each.inode()) for each in entries}
