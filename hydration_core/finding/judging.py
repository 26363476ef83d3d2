"""Decides, for each listed object, whether a range reads it, checks it or rules it out."""

import zlib
from collections.abc import Callable, Iterator

import msgspec

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS, DatedKey, KeyDate
from hydration_core.finding.dates import DAY
from hydration_core.finding.found import Found, Why
from hydration_core.finding.hour_folders import HourFolders
from hydration_core.finding.layouts import Naming, holds_logs
from hydration_core.finding.modified import is_modified_before, is_modified_long_before
from hydration_core.finding.named_roots import NamedRoot
from hydration_core.finding.roots import ANY_ID, judged_together, prefix_of
from hydration_core.finding.rotated_logs import OPEN, RotatedLogs, Verdict, dates_of_files
from hydration_core.finding.route import Route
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
    hour_folders: dict[str, HourFolders] = {}
    stated_hours: dict[str, set[int]] = {}


class Judge:
    """It changes `memory` in place."""

    def __init__(self, route: Route, memory: Memory, is_put_off: Callable[[str], bool]) -> None:
        """`is_put_off` tells whether some keys with a prefix are left for later."""
        reach, self._gaps = route.reach, route.gaps
        self._reach, self._key_dates, self._is_put_off = reach, route.key_dates, is_put_off
        self._range, self._to_read, self._to_list = reach.span.period, reach.to_read, reach.to_list
        self._open_roots, self._writers, self._logs = memory.open_roots, memory.writers, memory.logs
        self._hour_folders, self._stated_hours = memory.hour_folders, memory.stated_hours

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
        name = judged_together(dated)
        # Some days of 2024/7/3/ are spelt as a known layout has them.
        if not dated.naming and name in self._open_roots:
            dated = msgspec.structs.replace(dated, naming=Naming.FOLDER)
        named = self._open_roots.setdefault(name, NamedRoot()) if dated.naming else None
        if named and dated.is_fluentds_in_folders and not dated.main.layout:
            named.timekeys.has_unknown_folders = True
        if dated.main.is_filed:
            self._hour_folders_of(dated).note(stored, dated.nearest(self._range), self._reach)
        self._gaps.note(dated)
        root = self._root_for_checks(dated)
        if (of_log := self._verdict_of_log(stored, dated)) is None:
            return
        taken: list[Found] = []
        ends_long_gap = not stored.cold and self._gaps.ends_past_horizon(dated)
        is_called_for = of_log.is_checked or ends_long_gap
        if is_called_for or self._may_matter(dated, named):
            found = self._judge(stored, dated, root, named, of_log)
            if named:
                taken += named.take(found, dated, self._reach, is_called_for)
            elif found:
                taken.append(found)
        if of_log.undecided_in and all(each.stored.key != stored.key for each in taken):
            of_log.undecided_in.undecided = stored
        yield from taken

    def close_roots(self, may_follow: Callable[[str], bool]) -> Iterator[Found]:
        """Takes a test of whether keys with a prefix are still to come."""
        # A file may be both its log's last and its root's.
        last: dict[str, Found] = {}
        for prefix in [prefix for prefix in self._logs if not may_follow(prefix)]:
            for stored in self._logs[prefix].held:
                yield from self.take(stored, self._key_dates.read(stored.key))
            for stored in self._logs.pop(prefix).open_until_later(self._reach):
                dated = self._key_dates.read(stored.key)
                if dated and (found := self._judge(stored, dated, self._root_for_checks(dated), None, OPEN)):
                    last[stored.key] = found
        yield from last.values()
        for name in [name for name in self._open_roots if not may_follow(prefix_of(name))]:
            yield from (each for each in self._open_roots.pop(name).close() if each.stored.key not in last)
        for by_prefix in (self._hour_folders, self._stated_hours):
            for prefix in [prefix for prefix in by_prefix if not may_follow(prefix)]:
                del by_prefix[prefix]

    def _hour_folders_of(self, dated: DatedKey) -> HourFolders:
        return self._hour_folders.setdefault(prefix_of(dated.root), HourFolders())

    def _verdict_of_log(self, stored: StoredObject, dated: DatedKey) -> Verdict | None:
        dates = dates_of_files(dated, self._reach)
        if not (dates and dated.main.reach.overlaps(dates)):
            return Verdict()
        prefix = prefix_of(dated.root)
        logs = self._logs.setdefault(prefix, RotatedLogs())
        return logs.take(stored, dated, self._reach, self._is_put_off(prefix))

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
            # A quiet root has gaps too, so a mere guess must not call for a restore.
            backlog_ms=0 if stored.cold else self._gaps.backlog_ms(dated),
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
        if dated.main.is_filed and len(date.date) > DAY and dated.overlaps(self._to_list):
            return self._hour_folders_of(dated).may_last(stored, date, self._reach)
        return named is not None and dated.naming is not Naming.CLOSED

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
