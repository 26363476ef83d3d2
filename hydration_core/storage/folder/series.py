"""Numbered files, which rotation passes from one name to the next."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

# Not a date's day.
_IN_SERIES = re.compile(r"(.*[^/][-._])(?<![0-9]{4}[-._][0-9]{2}[-._])([0-9]{1,4})(?:\.[a-z][a-z0-9]*){0,2}")
_FIRST = re.compile(r"\.[01](?:\.[a-z]+)?\Z")


def series_of(key: str) -> str | None:
    """What stands before its number, as in app.log.1 or app-1.log.gz."""
    match = _IN_SERIES.fullmatch(key)
    return match[1] if match else None


def _number_of(key: str) -> str | None:
    match = _IN_SERIES.fullmatch(key)
    return match[2] if match else None


class Shift(NamedTuple):
    """What has become of some series since their folder's scan."""

    gained: list[str]
    left: list[str]
    # Of those that were left: its file has another number now.
    renumbered: list[str]


class Numbered(NamedTuple):
    """A folder's numbered files, as its scan showed them."""

    path: str
    # When the folder had last changed, by the file server's clock. A file that is renamed later has no earlier time.
    changed_ns: int
    # By this machine's clock.
    scanned_ns: int
    # By series, and then by name.
    inodes: dict[str, dict[str, int]]

    def may_be_other(self, name: str, status: os.stat_result) -> bool:
        """Whether the file under that name may not be the one that was scanned."""
        if status.st_ctime_ns < self.changed_ns:
            return False
        # A series' first file may be made anew, and get the inode of the one before it.
        is_new_first = bool(_FIRST.search(name)) and status.st_mtime_ns >= self.changed_ns
        return is_new_first or status.st_ino != self.inodes.get(series_of(name) or "", {}).get(name)

    def may_have_shifted(self, series: str) -> bool:
        """Only another scan can tell, which is slow. One file that is replaced by itself does not call for that."""
        others = []
        try:
            has_changed = os.stat(self.path).st_ctime_ns != self.changed_ns
            for name in self.inodes.get(series, {}):
                status = os.lstat(os.path.join(self.path, name))
                # Within one tick of the clock, a change does not show in the folder's time.
                if (has_changed or status.st_ctime_ns == self.changed_ns) and self.may_be_other(name, status):
                    others.append(name)
        except OSError:
            return True
        return len(others) > 1 or any(_number_of(each) in ("0", "1") for each in others)

    def shift_in(self, all_series: set[str], entries_now: set[tuple[str, int]]) -> Shift:
        """Takes the folder's names, each with its inode."""
        before = {entry for series in all_series for entry in self.inodes.get(series, {}).items()}
        now = {entry for entry in entries_now if series_of(entry[0]) in all_series}
        gained, left = ({inode: name for name, inode in each} for each in (now - before, before - now))
        renumbered = [
            left[inode]
            for inode in gained.keys() & left.keys()
            if _number_of(left[inode]) != _number_of(gained[inode]) and self._is_older(gained[inode])
        ]
        return Shift(list(gained.values()), list(left.values()), renumbered)

    def _is_older(self, name: str) -> bool:
        """It was not written since the scan. So it is no new file that has a deleted one's inode."""
        with suppress(OSError):
            status = os.stat(os.path.join(self.path, name))
            # The two clocks may differ, so this machine's counts only for a file that was renamed after its last write.
            is_renamed = status.st_ctime_ns > status.st_mtime_ns
            return status.st_mtime_ns <= max(self.changed_ns, self.scanned_ns if is_renamed else 0)
        # It has moved on again.
        return True
