"""A time that was found in a line of text."""

from typing import NamedTuple

import msgspec

from hydration_core.formats.times.clock import NUMBER, Time


class Place(NamedTuple):
    """Where a line keeps a time, and in which spelling."""

    spelling: str
    # How many fields stand before it.
    field: int
    is_indented: bool
    # It follows a preposition or a label, as in `expired at ...` or `NotAfter: ...`.
    is_introduced: bool

    @property
    def is_first(self) -> bool:
        return self.field == 0 and self.spelling != NUMBER


class TextTime(msgspec.Struct, gc=False):
    time: Time
    place: Place
    start: int
    end: int
