"""What was recognised in an object, and whether that agrees with the archive's settings."""

from hydration_core.formats.shapes import tables, text
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES
from hydration_core.formats.shapes.parser import json_formats
from hydration_core.source import ArchiveSettings

_MOST_NAMES = 20


class Recognised:
    def __init__(self, settings: ArchiveSettings) -> None:
        self._settings = settings
        # Each in the order of its first record.
        self.formats: dict[str, None] = {}
        self.time_fields: dict[str, None] = {}
        self._has_time_field = self._has_time_elsewhere = False
        self._with_fields = {shape.name for shape in OBJECT_SHAPES} | {tables.W3C, tables.FLOW, tables.CSV}

    def note(self, entry: Entry) -> None:
        self.formats[entry.format] = None
        if entry.time and not entry.is_inherited:
            if entry.time_field and len(self.time_fields) < _MOST_NAMES:
                self.time_fields[entry.time_field] = None
            self._has_time_field |= entry.time_field == self._settings.time_field
            self._has_time_elsewhere |= entry.format not in self._with_fields

    def note_time_field(self, name: str) -> None:
        self._has_time_field |= name == self._settings.time_field

    def problem(self) -> str | None:
        """A setting that no record so far has agreed with. Once there is none, there never is."""
        settings, formats = self._settings, self.formats.keys()
        if settings.format and settings.format not in formats:
            return f"no record is in the archive's format, {settings.format}"
        if (
            settings.pattern
            and text.PATTERN not in formats
            and formats.isdisjoint({*json_formats(), "cri", "fluentd"})
        ):
            return "no line matches the archive's pattern"
        if settings.time_field and not (self._has_time_field or self._has_time_elsewhere):
            return f"no record has a time in {settings.time_field}: check the archive's time_field, or set time_format"
        return None
