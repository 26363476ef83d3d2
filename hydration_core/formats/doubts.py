"""Which doubts about a time fail an object. That must not depend on the lines that a scan passes over.

So a member's first time decides, for its JSON and for its text. If that is in doubt, every line is read, and any
doubt that cannot be settled fails the object. If it is not, a later doubt on a line that could be passed over
only leaves the record undated. A zone with several meanings is the exception, since a scan can search for it.
"""

from functools import cached_property

import msgspec

from hydration_core.formats.shapes.entry import Entry, add
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.shapes.tables import Table
from hydration_core.formats.starts import starts_a_record
from hydration_core.formats.times import zones
from hydration_core.formats.times.clock import Time


class Doubts:
    def __init__(self, reading: Reading, table: Table | None) -> None:
        self._reading, self._table = reading, table
        # Whether the first time was free of doubt, or None before there is one.
        self.json_starts_sure: bool | None = None
        self.text_starts_sure: bool | None = None

    @cached_property
    def failing_marks(self) -> tuple[bytes, ...]:
        """A line that holds one of these may fail its object, wherever it stands."""
        settings = self._reading.settings
        return zones.unclear_marks(settings.zone() if settings.timezone else None)

    def could_be_passed_over(self, is_json: bool, line: bytes) -> bool:
        if is_json:
            return bool(self.json_starts_sure)
        return bool(self.text_starts_sure and (self._table or starts_a_record(line)))

    def note(self, entry: Entry, is_json: bool, line: bytes) -> None:
        """For an entry with a time. Settles a doubt that may not fail the object, or takes the time away."""
        time = entry.time
        assert time
        is_sure = not (time.orders or time.problem)
        if is_json:
            if self.json_starts_sure is None:
                self.json_starts_sure = is_sure
        elif self.text_starts_sure is None:
            self.text_starts_sure = is_sure
        if is_sure or not self.could_be_passed_over(is_json, line):
            return
        if not (time.problem and any(mark in line for mark in self.failing_marks)):
            entry.time = self._by_itself(time)
        if entry.time is None and entry.time_value is not None:
            add(entry.record.facets, entry.time_field, entry.time_value)

    def _by_itself(self, time: Time) -> Time | None:
        """The time, if the line or the key allows only one."""
        if time.problem or not time.orders:
            return None
        moments = {time.ns + shift for shift in time.orders.values()}
        if len(moments) > 1:
            moments = set(filter(self._reading.clock.agrees_with_key, moments))
        return msgspec.structs.replace(time, ns=moments.pop(), orders=None) if len(moments) == 1 else None
