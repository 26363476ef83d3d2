"""TAI64N, which multilog and svlogd put before each line of a program's output, also in a stack trace."""

import re

from hydration_core.formats.times.clock import Time

# As spellings: a stamp is the line's only time, or the program has written one too.
ALONE, WITH_TIME = "@40000000668525f800000000", "@40000000668525f800000000 10:20:30"
# Seconds and nanoseconds in hexadecimal. The star stands for the line's colours.
_STAMP = re.compile(r"\*?@40000000([0-9a-f]{8})([0-3][0-9a-f]{7})(?: |\s*\Z)")
_SECOND_NS = 10**9
# Two clocks of one host may seem so far apart, as by leap seconds.
_SLACK_NS = 60 * _SECOND_NS


def stamp_of(line: str) -> Time | None:
    if not (match := _STAMP.match(line)):
        return None
    # They count from 10 s before 1970.
    return Time((int(match[1], 16) - 10) * _SECOND_NS + int(match[2], 16), ALONE)


def without_stamp(line: str) -> str:
    return line[match.end() :] if (match := _STAMP.match(line)) else line


def is_in_step(lag_ns: int) -> bool:
    """Takes how long after a program's own time its line was stamped. A zone west of UTC gives an hour or more."""
    return -_SLACK_NS <= lag_ns < 3600 * _SECOND_NS - _SLACK_NS


def came_together(line: str, stamp: Time) -> bool:
    """Whether that line was stamped at about the same time, as the lines of one write are."""
    earlier = stamp_of(line)
    return earlier is not None and abs(stamp.ns - earlier.ns) < _SECOND_NS
