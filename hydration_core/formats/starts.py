"""Lines that start a record whatever surrounds them. A scan can count these without reading them."""

import re
from typing import NamedTuple

from hydration_core.formats.levels import LEVEL_WORD


class RecordStart(NamedTuple):
    """A line of text shows a time where its kind keeps it."""

    # It stands just after the first such byte of the line. With none, at the line's start.
    after: bytes
    # It needs at most `width` bytes, and no newline.
    pattern: bytes
    width: int

    def from_line_start(self) -> bytes:
        if not self.after:
            return rb"(?:%b)" % self.pattern
        mark = re.escape(self.after)
        return rb"%b[^\n%b]*+%b(?:%b)" % (self.first_byte, mark, mark, self.pattern)

    @property
    def first_byte(self) -> bytes:
        """Before its mark, the line is neither indented nor JSON."""
        return rb"[^\s{%b]" % re.escape(self.after)


_ISO = r"\d{4}[-/]\d\d[-/]\d\d[T \t]\d\d:\d\d"
_LEADING = "|".join(
    [
        rf"\[?{_ISO}",
        r"(?:<\d{1,3}>)?[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:",
        r"[IWEF]\d{4} \d\d:\d\d:",
        rf'(?:<\d{{1,3}}>1 |https? |h2 |tls \d\.\d |(?:level=[a-z]{{4,7}} )?(?:t|ts|time)="?){_ISO}',
        rf"\[?{LEVEL_WORD}\]?[ \t]{{1,4}}\[?{_ISO}",
    ]
)

RECORD_STARTS = (
    RecordStart(b"", _LEADING.encode(), 48),
    RecordStart(b"[", rb"\d\d/[A-Z][a-z][a-z]/\d{4}:\d\d:\d\d:", 18),
)
starts_a_record = re.compile(b"|".join(start.from_line_start() for start in RECORD_STARTS)).match

# Such a line is a record of its own even if it is not valid JSON, and no later line continues it.
LIKE_ONE_OBJECT = rb'\{ ?"[^\n]*+(?<=\})'
looks_like_one_object = re.compile(LIKE_ONE_OBJECT).match
