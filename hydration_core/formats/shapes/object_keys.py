"""The table of JSON objects' shapes, and the parts that an object's top-level keys play."""

import re

import msgspec

from hydration_core.formats.shapes.any_object import ANY_OBJECT, NATIVE
from hydration_core.formats.shapes.base import ObjectShape
from hydration_core.formats.shapes.datadog import DATADOG
from hydration_core.formats.times.in_fields import TimeKeys
from hydration_core.formats.times.names import ranked
from hydration_core.source import ArchiveSettings

# The first that fits applies.
OBJECT_SHAPES: list[ObjectShape] = [DATADOG, NATIVE, ANY_OBJECT]

_MESSAGE_KEYS = ("message", "msg", "log", "_raw", "@m", "textpayload")
_SPLUNK_KEYS = {"event", "time", "host", "source", "sourcetype", "index", "fields"}
_FLUENT_BIT_KEY = re.compile(r"/\d\d/\d\d/\d\d-object[^/]*\Z")
_MAX_REMEMBERED = 512
_MAX_REMEMBERED_NAMES = 200


class Keys(msgspec.Struct, frozen=True):
    shape: ObjectShape
    times: TimeKeys
    # Best first.
    messages: tuple[str, ...]
    # It has a time or a message of its own, so it is a record even if it quotes an envelope.
    is_log_line: bool


class KeyRoles:
    """For the records of one object."""

    def __init__(self, settings: ArchiveSettings, key: str, typed_times: tuple[str, ...] = ()) -> None:
        self._settings = settings
        self._typed_times = typed_times
        self._is_by_fluent_bit = bool(_FLUENT_BIT_KEY.search(key))
        self._forced = next((shape for shape in OBJECT_SHAPES if shape.name == settings.format), None)
        self._remembered: dict[tuple[str, ...], Keys] = {}

    def of(self, names: tuple[str, ...]) -> Keys:
        """Takes the keys in the order in which they are written."""
        if (keys := self._remembered.get(names)) is None:
            keys = self._roles(names, self._shape_of(names), names[:1] == ("date",) and "log" in names)
            if len(self._remembered) < _MAX_REMEMBERED and len(names) <= _MAX_REMEMBERED_NAMES:
                self._remembered[names] = keys
        return keys

    def in_any_order(self, names: frozenset[str]) -> Keys:
        """Where the order of the keys could decide the time, it is among the standard ones."""
        ordered = tuple(sorted(names))
        return self._roles(ordered, self._shape_of(ordered), False)

    def as_any_object(self, names: tuple[str, ...]) -> Keys:
        return self._roles(names, self._forced or ANY_OBJECT, False)

    def _shape_of(self, names: tuple[str, ...]) -> ObjectShape:
        return self._forced or next(shape for shape in OBJECT_SHAPES if shape.fits(names))

    def _roles(self, names: tuple[str, ...], shape: ObjectShape, starts_as_fluent_bit: bool) -> Keys:
        settings = self._settings
        known = shape.time_key or ("date" if self._is_by_fluent_bit or starts_as_fluent_bit else None)
        times = TimeKeys.of(names, settings.time_field, known, shape.is_parsed, self._typed_times)
        usual = ranked(names, _MESSAGE_KEYS) or (
            ("event",) if "event" in names and {*names} <= _SPLUNK_KEYS else ()
        )
        fixed = settings.message_field or shape.message_key
        messages = tuple(name for name in names if name == fixed) if fixed else usual
        return Keys(shape, times, messages, bool(times.standard or usual or messages or times.given in names))
