"""TAI64N, which multilog and svlogd put before each line of a program's output, also in a stack trace.

A buffer delays the stamp, and the program's own time may be in its host's zone. So each is checked by the other.
"""

import re
from collections import Counter
from collections.abc import Callable

from hydration_core.formats.colours import without_colours
from hydration_core.formats.levels import CAPITALS, LEVEL_WORD
from hydration_core.formats.times import spellings
from hydration_core.formats.times.clock import DAY_NS, NUMBER, Time
from hydration_core.formats.times.places import Place, TextTime

# As spellings: a stamp is the line's only time, or the program has written one too.
ALONE, _WITH_TIME = "@40000000668525f800000000", "@40000000668525f800000000 10:20:30"
# Seconds and nanoseconds in hexadecimal. The star stands for the line's colours.
_STAMP = re.compile(r"\*?@40000000([0-9a-f]{8})([0-3][0-9a-f]{7})(?: |\s*\Z)")
_IN_FIELDS = re.compile(r'\A *\{|="?\Z')
# After another word, one in small letters is a noun, as in `last error: `.
_LEVEL = re.compile(rf"(?:(?<![a-z] )\b{LEVEL_WORD}\]?|\b(?:{CAPITALS})): \Z")
_TIME_NAME = "(?:time|ts|timestamp)"
_TIME_FIELD = re.compile(rf'(?:(?<!\S){_TIME_NAME}=|"@?{_TIME_NAME}": ?)"?\Z')
_ESCAPE = re.compile(r"\\.")
_SECOND_NS = 10**9
# A quiet program's buffer can take weeks to fill.
_LONGEST_HELD_NS = 35 * DAY_NS
# Two clocks of one host may seem so far apart, as by leap seconds.
_SLACK_NS = 60 * _SECOND_NS

# Finds the leftmost time in text that has no stamp.
Finder = Callable[[str], TextTime | None]
# The program's usual places for its time. With each, whether the times there that are in step state a zone.
Habits = dict[Place, set[bool]]


def stamp_of(line: str) -> Time | None:
    if not (match := _STAMP.match(line)):
        return None
    # They count from 10 s before 1970.
    return Time((int(match[1], 16) - 10) * _SECOND_NS + int(match[2], 16), ALONE)


def without_stamp(line: str) -> str:
    return line[match.end() :] if (match := _STAMP.match(line)) else line


def came_together(line: str, stamp: Time) -> bool:
    """Whether that line was stamped at about the same time, as the lines of one write are."""
    earlier = stamp_of(line)
    return earlier is not None and abs(stamp.ns - earlier.ns) < _SECOND_NS


def habits_of(first_lines: list[str], find: Finder) -> Habits:
    """A place is usual if over one line in ten has a time there."""
    counts, in_step = Counter[Place](), Habits()
    for line in map(without_colours, first_lines):
        rest = without_stamp(line)
        if (stamp := stamp_of(line)) and (own := _own_time(rest, find)):
            counts[own.place] += 1
            if _is_in_step(stamp.ns - own.time.ns):
                in_step.setdefault(own.place, set()).add(_has_zone(rest, own))
    usual = [place for place, count in counts.items() if 10 * count > len(first_lines)]
    return {place: in_step.get(place, set()) for place in usual}


def time_of(line: str, stamp: Time, find: Finder, habits: Habits) -> TextTime:
    rest = without_stamp(line)
    shift = len(line) - len(rest)
    by_stamp = TextTime(stamp, Place(ALONE, 0, False, False), 0, len(line[:shift].rstrip()))
    own = _own_time(rest, find)
    if not own or not (own.place.is_first or own.place in habits):
        return by_stamp
    lag_ns = stamp.ns - own.time.ns
    was_held = 0 < lag_ns < _LONGEST_HELD_NS and _has_zone(rest, own) in habits.get(own.place, ())
    if abs(lag_ns) >= DAY_NS and not was_held:
        return by_stamp
    # The stamp settles what its spelling left open.
    time = Time(own.time.ns, own.time.spelling) if was_held or _is_in_step(lag_ns) else stamp
    # Fields are looked for after the time, so one that is among them does not count for that.
    is_field = _IN_FIELDS.search(rest, 0, own.start)
    start, end = (0, by_stamp.end) if is_field else (own.start + shift, own.end + shift)
    return TextTime(time, Place(_WITH_TIME, 0, False, False), start, end)


def _own_time(rest: str, find: Finder) -> TextTime | None:
    """One that may be the program's. Under most labels and names, a time may as well be quoted."""
    if not (own := find(rest)):
        return None
    before = rest[: own.start]
    is_labelled = own.place.is_introduced or _IN_FIELDS.search(before)
    if is_labelled or (own.place.spelling == NUMBER and own.place.field > 1):
        return own if _LEVEL.search(before) or _ends_with_time_field(before) else None
    return own


def _ends_with_time_field(text: str) -> bool:
    """Of logfmt or JSON, and neither in quotes nor in a nested object."""
    if not (field := _TIME_FIELD.search(text)):
        return False
    pieces = _ESCAPE.sub("", text[: field.start()]).split('"')
    unquoted = "".join(pieces[::2])
    return len(pieces) % 2 == 1 and unquoted.count("{") - unquoted.count("}") <= 1


def _is_in_step(lag_ns: int) -> bool:
    """Takes how long after a program's own time its line was stamped. A zone west of UTC gives an hour or more."""
    return -_SLACK_NS <= lag_ns < 3600 * _SECOND_NS - _SLACK_NS


def _has_zone(line: str, found: TextTime) -> bool:
    match = next(spellings.times_in(line[found.start : found.end]), None)
    return match is None or bool(match["offset"] or match["zone"] or match["zone_before_year"])
