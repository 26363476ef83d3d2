"""Notices an object whose lines show their times in a spelling that we do not read."""

import re

from hydration_core.formats.doubts import Doubts
from hydration_core.formats.errors import outline
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.parser import json_formats
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times import time_format
from hydration_core.formats.times.names import time_name

_CLOCK = re.compile(
    r"(?<![\d:.])[012]?\d(?::[0-5]\d:[0-5]\d(?!:\d\d\b)|h ?[0-5]\d|時\d\d?分)|^\W?[012]\d:[0-5]\d\b(?!:)"
)
_START_LENGTH = 200


class UnreadClocks:
    def __init__(self, reading: Reading, doubts: Doubts) -> None:
        self._reading, self._doubts = reading, doubts
        self._json_formats = json_formats()
        # Unindented lines, and those of them that show a clock and give no time.
        self.lines = 0
        self._unread = 0
        self._example = ""

    def note(self, entry: Entry, line: bytes) -> None:
        is_json = entry.format in self._json_formats
        is_unindented = is_json or line[0] not in b" \t"
        self.lines += is_unindented
        if entry.time:
            self._doubts.note(entry, is_json, line)
        elif (
            is_unindented
            and not self._doubts.could_be_passed_over(is_json, line)
            and (text := self._clock_in_fields(entry) if is_json else self._clock_in_line(entry))
        ):
            self._unread += 1
            self._example = self._example or outline(text)

    def problem(self) -> str | None:
        """Once a JSON record has a time, the others may lack one: they are undated, and counted as such."""
        if (
            self._unread * 2 <= self.lines
            or self._doubts.json_starts_sure is not None
            or self._reading.settings.time_format == time_format.NONE
        ):
            return None
        return (
            f"its times are spelt in a way that is not read, as in `{self._example}`: "
            f"set the archive's time_format to a strptime pattern, or to \"{time_format.NONE}\" for the key's time"
        )

    def _clock_in_fields(self, entry: Entry) -> str | None:
        for name, value in entry.record.facets.items():
            meaning = isinstance(value, str) and time_name(name)
            if meaning and not meaning.may_be_duration and _CLOCK.search(value[:_START_LENGTH]):
                return None if self._reading.clock.of_value(value) else str(value)
        return None

    def _clock_in_line(self, entry: Entry) -> str | None:
        line = entry.record.message
        if not (clock := _CLOCK.search(line, 0, _START_LENGTH)):
            return None
        # Under a dated line, `load 00:00:12` is a duration in a report.
        is_after_word = re.fullmatch(r"\D*[a-z]\D*", line[: clock.start()])
        is_duration = clock[0].startswith(("00:", "0:")) or " " not in line[clock.end() :].rstrip()
        is_under_a_time = self._doubts.text_starts_sure is not None
        return None if is_under_a_time and is_after_word and is_duration else line
