"""Decides, for each listed object, whether a range reads it, checks it or rules it out."""

import zlib
from collections.abc import Callable, Iterator

import msgspec

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey, KeyDate
from hydration_core.finding.dates import DAY
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.key_dates import KeyDates
from hydration_core.finding.layouts import Naming, holds_logs
from hydration_core.finding.long_hours import LongHours
from hydration_core.finding.modified import is_modified_before, is_modified_long_before
from hydration_core.finding.named_roots import NamedRoot
from hydration_core.finding.roots import ANY_ID, judged_together, prefix_of
from hydration_core.finding.rotated_logs import RotatedLogs, Verdict, dates_of_files
from hydration_core.storage.base import UNKNOWN_VERSION, StoredObject

_MOST_WRITERS = 5000
# It sets the days after the range apart from the rest of their root.
_UPLOADS = f"{ANY_ID}uploads"


class Memory(msgspec.Struct):
    """All that the judge keeps between the pages of a listing."""

    open_roots: dict[str, NamedRoot] = {}
    # Checksums of the latest writers seen, the oldest first.
    writers: dict[int, None] = {}
    # By the prefix of their roots.
    logs: dict[str, RotatedLogs] = {}
    long_hours: dict[str, LongHours] = {}


class Judge:
    """It changes `memory` in place."""

    def __init__(
        self, reach: Reach, key_dates: KeyDates, memory: Memory, is_put_off: Callable[[str], bool]
    ) -> None:
        """`is_put_off` tells whether some keys with a prefix are left for later."""
        self._reach, self._key_dates, self._is_put_off = reach, key_dates, is_put_off
        self._range, self._to_read, self._to_list = reach.span.period, reach.to_read, reach.to_list
        self._open_roots, self._writers, self._logs = memory.open_roots, memory.writers, memory.logs
        self._long_hours = memory.long_hours

    def take(self, stored: StoredObject, dated: DatedKey | None) -> Iterator[Found]:
        if not holds_logs(stored):
            return
        # A link that cannot be followed may stand for anything, so it is read, and fails by name.
        if dated is None or stored.etag == UNKNOWN_VERSION:
            self._key_dates.refuse_day_before_month(stored.key)
            if (numbered := self._key_dates.root_of_number(stored.key)) is not None:
                self._open_roots.setdefault(numbered, NamedRoot()).is_numbered = True
            yield Found(stored, Why.NO_DATE)
            return
        if dated.main.is_filed and is_modified_before(stored, self._range.start_ms):
            self._note_closed(dated)
        dates = dates_of_files(dated, self._reach)
        if not (dates and dated.main.reach.overlaps(dates)):
            yield from self._take_dated(stored, dated, Verdict())
            return
        prefix = prefix_of(dated.root)
        logs = self._logs.setdefault(prefix, RotatedLogs())
        for file, of_log in logs.take(stored, dated, self._reach, self._is_put_off(prefix)):
            yield from self._take_dated(file, dated if file is stored else self._dated(file), of_log)

    def close_roots(self, may_follow: Callable[[str], bool]) -> Iterator[Found]:
        """Takes a test of whether keys with a prefix are still to come."""
        for prefix in [prefix for prefix in self._logs if not may_follow(prefix)]:
            for stored in self._logs[prefix].held:
                yield from self.take(stored, self._dated(stored))
            for stored, of_log in self._logs.pop(prefix).close():
                yield from self._take_dated(stored, self._dated(stored), of_log)
        for prefix in [prefix for prefix in self._long_hours if not may_follow(prefix)]:
            del self._long_hours[prefix]
        for name in [name for name in self._open_roots if not may_follow(prefix_of(name))]:
            yield from self._open_roots.pop(name).close()

    def _note_closed(self, dated: DatedKey) -> None:
        hour_ms = dated.nearest(self._range).reach.start_ms
        long_hours = self._long_hours.setdefault(prefix_of(dated.root), LongHours(hour_ms))
        long_hours.closed_ms = max(long_hours.closed_ms, hour_ms)

    def _dated(self, held: StoredObject) -> DatedKey:
        dated = self._key_dates.read(held.key)
        assert dated, "only dated keys are held"
        return dated

    def _take_dated(self, stored: StoredObject, dated: DatedKey, of_log: Verdict) -> Iterator[Found]:
        name = judged_together(dated)
        # Some days of 2024/7/3/ are spelt as a known layout has them.
        if not dated.naming and name in self._open_roots:
            dated = msgspec.structs.replace(dated, naming=Naming.FOLDER)
        named = self._open_roots.setdefault(name, NamedRoot()) if dated.naming else None
        if named and dated.is_fluentds_in_folders and not dated.main.layout:
            named.timekeys.has_unknown_folders = True
        root = self._root_for_checks(dated)
        if not (of_log.is_checked or self._may_matter(dated, named)):
            return
        found = self._judge(stored, dated, root, named, of_log)
        if named:
            yield from named.take(found, dated, self._reach, of_log.is_checked)
        elif found:
            yield found

    def _judge(
        self, stored: StoredObject, dated: DatedKey, root: str, named: NamedRoot | None, of_log: Verdict
    ) -> Found | None:
        """By itself. What is in no known layout also depends on the others in its root."""
        date = dated.nearest(self._range)
        if dated.overlaps(self._to_read):
            period = (date if date.reach.overlaps(self._to_read) else dated.main).period
            return Found(dated.with_period(stored), Why.KEY, root, period)
        if is_modified_long_before(stored, self._range.start_ms):
            return None
        if named and dated.timekey and dated.overlaps(dated.window_for(self._to_list)):
            named.timekeys.note_period(dated.timekey.period)
        may_be_shifted = dated.may_be_in_host_zone and dated.overlaps(self._to_read.widened(WIDEST_ZONE_MS))
        may_stay_open = of_log.may_last or self._may_stay_open(stored, dated, date, named)
        is_needed = may_be_shifted or dated.is_only_named
        may_last = (may_be_shifted or may_stay_open) and not is_modified_before(
            stored, self._to_read.start_ms
        )
        return Found(
            dated.with_period(stored),
            None,
            root,
            date.period,
            is_needed,
            may_last,
            is_needed_if_cold=of_log.is_needed_if_cold,
        )

    def _may_matter(self, dated: DatedKey, named: NamedRoot | None) -> bool:
        if named and (not dated.timekey or named.timekeys.has_unknown_folders):
            return True
        # Fluentd names an object after the start of its timekey, which may have any length.
        if dated.timekey and dated.timekey.period.start_ms < self._range.start_ms:
            return True
        return dated.overlaps(self._reach.near(dated))

    def _may_stay_open(
        self, stored: StoredObject, dated: DatedKey, date: KeyDate, named: NamedRoot | None
    ) -> bool:
        """Takes its date that is nearest to the range."""
        if named and dated.timekey:
            is_recent = dated.overlaps(dated.window_for(self._to_read))
            return not named.timekeys.has_adjoining and (is_recent or named.has_true_times)
        # The hours' folders near the range are too many to read them all.
        if dated.main.is_filed and len(date.date) > DAY and dated.overlaps(self._to_list):
            return self._is_long_hour(stored, dated, date)
        return named is not None and dated.naming is not Naming.CLOSED

    def _is_long_hour(self, stored: StoredObject, dated: DatedKey, date: KeyDate) -> bool:
        long_hours, modified_ms = self._long_hours.get(prefix_of(dated.root)), stored.modified_ms or 0
        is_late = date.reach.start_ms < self._range.start_ms <= modified_ms
        return is_late and long_hours is not None and long_hours.may_last(date.reach.start_ms, modified_ms)

    def _root_for_checks(self, dated: DatedKey) -> str:
        """A host's last upload may hold any earlier hours, so it must not pass for the root's last before the range."""
        root = self._root_or_writer(dated)
        is_past_horizon = dated.main.reach.start_ms >= self._to_list.end_ms
        return root + _UPLOADS if is_past_horizon and dated.main.is_filed else root

    def _root_or_writer(self, dated: DatedKey) -> str:
        """An id that comes again names a writer and not a file, and that writer's objects may last longer."""
        if dated.writer is None:
            return dated.root
        # Fluentd's ids are those of tags.
        if dated.timekey:
            return dated.writer
        if (checksum := zlib.crc32(dated.writer.encode())) in self._writers:
            return dated.writer
        self._writers[checksum] = None
        if len(self._writers) > _MOST_WRITERS:
            del self._writers[next(iter(self._writers))]
        return dated.root
