"""A script files a rotated log under the time when it was opened, or when it was uploaded, in its host's zone.

Each log may have its own days for that, and so has its own neighbours of the range.
"""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, WIDEST_ZONE_MS, DatedKey
from hydration_core.finding.found import Reach
from hydration_core.finding.modified import is_modified_before
from hydration_core.finding.roots import ANY_ID, prefix_of, without_ids
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period

# A time of day, or one in seconds as logrotate appends it.
_TIME = re.compile(
    r"(?<![0-9a-z])(?:[0-9]{6}|(?<![0-9]-)[0-9]{2}([-:])[0-9]{2}\1[0-9]{2}(?!-[0-9])|(?<=[-_.])1[0-9]{9})(?![0-9a-z])"
)
# These only look like a file's id: i-0a1b2c3d4e, and words in one case with a number or two, such as k8snode01.
_WORDS = r"(?=(?:[0-9a-f]*[g-z]){2})[a-z]+[0-9]{1,4}(?:[a-z]+[0-9]{0,4})?"
_HOST = re.compile(rf"(?<![0-9a-zA-Z])(?:i-[0-9a-f]{{8,17}}|{_WORDS}|{_WORDS.upper()})(?![0-9a-zA-Z])")
_DAY_MS = 24 * HOUR_MS
_SHORTEST_MONTH_MS = 28 * _DAY_MS
_MOST_LOGS = 5000
# So many new logs past the horizon show that each file has a name of its own.
_MOST_NEW_LOGS = 1000


class LogName(NamedTuple):
    """What the files of one log share."""

    checksum: int
    # As a shipper's objects have.
    has_id: bool

    @classmethod
    def of(cls, dated: DatedKey) -> "LogName":
        key, top = dated.key, prefix_of(dated.root).rfind("/") + 1
        for date in reversed(dated.dates):
            if date.start >= top:
                key = key[: date.start] + ANY_ID + key[date.end :]
        text = _TIME.sub(ANY_ID, key[top:])
        hosts, rest = _HOST.findall(text), _HOST.sub(ANY_ID, text)
        masked = without_ids(rest)
        return cls(zlib.crc32(f"{len(dated.main.date)} {hosts} {masked}".encode()), masked != rest)


def dates_of_files(dated: DatedKey, reach: Reach) -> Period | None:
    """In which the keys of such a key's log are looked at."""
    if not (reach.has_checks and dated.may_be_upload):
        return None
    end_ms = reach.to_list.end_ms + WIDEST_ZONE_MS
    if dated.is_bare_day:
        month_end_ms = reach.after_in_any_zone_ms + LONGEST_OPEN_MS
        # A monthly file shows its length by the one before it.
        return Period(reach.to_read.start_ms - 2 * LONGEST_OPEN_MS, max(month_end_ms, end_ms))
    has_room = reach.after_in_any_zone_ms < reach.to_list.end_ms
    return Period(reach.after_in_any_zone_ms, end_ms) if has_room else None


class Log(msgspec.Struct, array_like=True):
    # It has a key that is earlier than its next upload can be.
    has_begun: bool = False
    # Its latest date before the margin, and how long after the one before that it came.
    latest_ms: int | None = None
    gap_ms: int | None = None
    # The earliest date so far that may be the next upload's.
    next_ms: int | None = None
    # Its earliest date that is not before the margin.
    later_ms: int | None = None
    # In a copy: its latest file before the margin, if nothing has called for that. It lasts until `later_ms`.
    undecided: StoredObject | None = None

    @property
    def is_new(self) -> bool:
        return not self.has_begun and self.next_ms is None

    def note_before_margin(self, start_ms: int) -> None:
        if self.latest_ms is None:
            self.latest_ms = start_ms
        elif start_ms > self.latest_ms:
            self.gap_ms, self.latest_ms, self.undecided = start_ms - self.latest_ms, start_ms, None


class Verdict(NamedTuple):
    """As in Found."""

    is_checked: bool = False
    may_last: bool = False
    is_needed_if_cold: bool = False
    # Where to keep the file, unless it is checked for another reason.
    undecided_in: Log | None = None


OPEN = Verdict(is_checked=True, may_last=True, is_needed_if_cold=True)


class RotatedLogs(msgspec.Struct, array_like=True):
    """Those under one prefix."""

    logs: dict[int, Log] = {}
    # A file was last modified before the range, so a later time means a later write.
    has_true_times: bool = False
    new_logs: int = 0
    # Once there are too many of those, no later date counts for another.
    last_ms: int | None = None
    # Uploads past the horizon. The earlier files that the listing has put off show which are of new logs.
    held: list[StoredObject] = []

    def take(self, stored: StoredObject, dated: DatedKey, reach: Reach, is_put_off: bool) -> Verdict | None:
        """Takes each key that lies in its `dates_of_files`. None if it is held, to be taken again."""
        name, (start_ms, end_ms) = LogName.of(dated), dated.main.reach
        log = self.logs.get(name.checksum, Log())
        if len(self.logs) < _MOST_LOGS:
            self.logs[name.checksum] = log
        is_rotated = dated.is_bare_day and not name.has_id
        is_before = end_ms <= reach.to_read.start_ms
        if not is_before:
            log.later_ms = min(start_ms, log.later_ms or start_ms)
        if start_ms >= reach.after_in_any_zone_ms:
            is_near = dated.overlaps(reach.near(dated))
            is_too_many = log.is_new and self.last_ms is not None and start_ms > self.last_ms
            is_next = not is_too_many and self._is_next(log, start_ms, is_near)
            if is_near:
                return Verdict(is_next, is_needed_if_cold=is_rotated)
            needs_earlier = is_too_many or (is_next and is_rotated and stored.cold)
            if is_put_off and needs_earlier and len(self.held) < _MOST_LOGS:
                self.held.append(stored)
                return None
            # A log that begins past the horizon is more likely a new pod's.
            return Verdict(
                is_next, is_needed_if_cold=is_next and is_rotated and (log.has_begun or is_put_off)
            )
        log.has_begun = True
        if not is_before:
            return Verdict(is_needed_if_cold=is_rotated)
        log.note_before_margin(start_ms)
        if not (is_rotated and dated.main.is_filed):
            return Verdict()
        return self._judge_earlier(log, stored, start_ms, reach.to_read.start_ms)

    def open_until_later(self, reach: Reach) -> Iterator[StoredObject]:
        """Once all keys are taken: the undecided files whose logs' next ones show that they last into the margin."""
        for log in self.logs.values():
            if log.undecided and log.later_ms and log.later_ms + WIDEST_ZONE_MS > reach.to_read.start_ms:
                yield log.undecided

    def _is_next(self, log: Log, start_ms: int, is_near: bool) -> bool:
        if log.next_ms is not None and start_ms > log.next_ms:
            return False
        self.new_logs += log.is_new and not is_near
        if self.last_ms is None and self.new_logs >= _MOST_NEW_LOGS:
            self.last_ms = start_ms
        log.next_ms = start_ms
        return True

    def _judge_earlier(self, log: Log, stored: StoredObject, start_ms: int, margin_ms: int) -> Verdict:
        """Whether a file that is dated before the margin may last into it."""
        if is_modified_before(stored, margin_ms):
            self.has_true_times = True
            return Verdict()
        if self.has_true_times:
            return OPEN
        if log.gap_ms is None and is_modified_before(stored, start_ms + LONGEST_OPEN_MS):
            return OPEN
        if start_ms != log.latest_ms:
            return Verdict()
        # It seems a copy, and is taken to last as long as the file before it did.
        gap_ms = log.gap_ms or _DAY_MS
        lasts_ms = gap_ms if gap_ms < _SHORTEST_MONTH_MS else LONGEST_OPEN_MS
        if start_ms + lasts_ms + WIDEST_ZONE_MS > margin_ms:
            return OPEN
        return Verdict(may_last=True, undecided_in=log)
