"""Lines that start a record whatever surrounds them. A scan can count these without reading them."""

import re

from hydration_core.formats.levels import LEVEL_WORD


class RecordStart:
    """A line of text shows a time where its kind keeps it: at its start, or just after its first `after` byte.

    After such a byte, the pattern matches exactly `width` bytes, and takes any digit where it takes one.
    """

    def __init__(self, pattern: bytes, after: bytes = b"", width: int = 0) -> None:
        self.pattern, self.after, self.width = pattern, after, width
        mark = re.escape(after)
        # The line starts with an address.
        self.first_byte = rb"[0-9a-f:]"
        before = rb"%b[^\n%b]{0,62}+%b" % (self.first_byte, mark, mark) if after else b""
        self.from_line_start = rb"%b(?:%b)" % (before, pattern)


_ISO = r"\d{4}[-/]\d\d[-/]\d\d[T \t]\d\d:\d\d"
_LEADING = "|".join(
    [
        rf"\[?{_ISO}",
        r"(?:<\d{1,3}>)?[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:",
        r"[0-9a-f]{64} [^ \n]++ \[\d\d/[A-Z][a-z][a-z]/\d{4}:",
        r"[IWEF]\d{4} \d\d:\d\d:",
        rf'(?:<\d{{1,3}}>1 |https? |h2 |tls \d\.\d |(?:level=[a-z]{{4,7}} )?(?:t|ts|time)="?){_ISO}',
        rf"\[?{LEVEL_WORD}\]?[ \t]{{1,4}}\[?{_ISO}",
    ]
)

RECORD_STARTS = (
    RecordStart(_LEADING.encode()),
    RecordStart(rb"\d\d/[A-Z][a-z][a-z]/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}\] \"", after=b"[", width=29),
)
starts_a_record = re.compile(b"|".join(start.from_line_start for start in RECORD_STARTS)).match

# Such a line is a record of its own even if it is not valid JSON, and no later line continues it.
LIKE_ONE_OBJECT = rb'\{ ?"[^\n]*+(?<=\})'
looks_like_one_object = re.compile(LIKE_ONE_OBJECT).match
