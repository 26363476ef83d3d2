"""Gives each of an object's records its position and its final time."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from hydration_core.formats.errors import ReadErrors, RecordError, outline
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.times import time_format
from hydration_core.formats.times.clock import Clock, Time
from hydration_core.formats.times.order import decide_order
from hydration_core.record import UNDATED_FACET, Record
from hydration_core.source import ArchiveSettings

# In place of a time: the record lies somewhere in its key's period.
BY_KEY = -(2**63)


class Dating:
    def __init__(
        self,
        settings: ArchiveSettings,
        clock: Clock,
        errors: ReadErrors,
        stated_times: Callable[[], Iterator[Time]],
    ) -> None:
        """`stated_times` reads the object a second time, for what only its later lines can tell."""
        # How many records have been passed: the position of the next one.
        self.passed = 0
        self._accepts_key_time = settings.time_format == time_format.NONE
        self._clock = clock
        self._errors = errors
        self._stated_times = stated_times
        self._orders: dict[str, str | None] = {}

    def records(self, entries: Iterable[Entry | None]) -> Iterator[Record]:
        for entry in entries:
            self.passed += 1
            if entry is None:
                continue
            record, time = entry.record, entry.time
            record.position = self.passed - 1
            if time and not entry.is_inherited and time.is_certain:
                record.time_ns = time.ns
            else:
                try:
                    self._date_in_doubt(entry)
                except RecordError as error:
                    self._errors.note(f"{error} (a record reads `{outline(record.message)}`)")
                    continue
            yield record

    def _date_in_doubt(self, entry: Entry) -> None:
        record, has_key_time = entry.record, self._clock.key_period is not None
        time = entry.time or (None if has_key_time else self._first_time)
        if time is None and not has_key_time:
            raise RecordError(
                "no time can be read in its lines or its key: set the archive's time_field, time_format or layout"
            )
        try:
            record.time_ns = self._settled(time) if time else BY_KEY
        except RecordError:
            if not (self._accepts_key_time and has_key_time):
                raise
            record.time_ns = BY_KEY
        if entry.time is None or entry.is_inherited or entry.time.is_guessed or record.time_ns == BY_KEY:
            record.undated = True
            record.facets = record.facets | {UNDATED_FACET: True}

    def _settled(self, time: Time) -> int:
        if time.problem:
            raise RecordError(time.problem)
        if not time.orders:
            return time.ns
        if len(time.orders) == 1:
            # A line that allows one order needs no other to decide. But it may show that the choice was wrong.
            (only,) = time.orders
            if self._orders.get(time.spelling) not in (only, None):
                self._errors.note(_AMBIGUOUS.format(time.spelling))
            return time.ns
        if not any(time.orders.values()):
            return time.ns
        if time.spelling not in self._orders:
            self._orders[time.spelling] = decide_order(self._stated_times(), time.spelling, self._clock)
        order = self._orders[time.spelling]
        if order is None or order not in time.orders:
            raise RecordError(_AMBIGUOUS.format(time.spelling))
        return time.ns + time.orders[order]

    @cached_property
    def _first_time(self) -> Time | None:
        """For the lines above the first dated one, where the key has no time to give them."""
        return next(self._stated_times(), None)


_AMBIGUOUS = "nothing shows the order of day, month and year in dates like {}: set the archive's time_format"
