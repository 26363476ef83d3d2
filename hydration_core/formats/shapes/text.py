"""Lines of text. The message is the whole line, and fields come from whatever kind of line it is."""

from hydration_core.formats import levels
from hydration_core.formats.colours import without_colours
from hydration_core.formats.shapes import logfmt, opening, user_pattern
from hydration_core.formats.shapes.entry import Entry, facets_of
from hydration_core.formats.shapes.line_kinds import PRIORITY, TIME, LineKind
from hydration_core.formats.shapes.reading import Reading
from hydration_core.formats.times.in_fields import own_time
from hydration_core.formats.times.places import Place

PLAIN = "text"
LOGFMT = "logfmt"
PATTERN = "pattern"

# logfmt keeps its time under a name, wherever that stands.
_NAMED_FIELD = -1
# A record that may be continued stays in memory while the next line is read, and fields can take 15 times their text.
_LONGEST_HELD = 4 * 2**20


def of_kind(kind: LineKind, line: str, reading: Reading) -> Entry | None:
    if not (match := kind.pattern.match(line)):
        return None
    texts = match.groupdict()
    time = reading.clock.of_value(texts[kind.time_group])
    texts.pop(TIME, None)
    if priority := texts.pop(PRIORITY, None):
        level: str | None = levels.level_of_priority(priority)
    else:
        level = levels.level_in(" " + line[match.end() - 1 :], 0, 1) if kind.has_level else None
    entry = Entry.of(time, kind.name, line, {levels.FIELD: level} if level else {}, facets_of(texts))
    entry.may_be_continued = True
    return entry


def of_logfmt(line: str, reading: Reading) -> Entry | None:
    if (fields := logfmt.pairs_in(line)) is None:
        return None
    found = own_time(fields, reading.keys.of(tuple(fields)).times, reading.clock)
    entry = _line(Entry.of(found.time if found else None, LOGFMT, line, {}, fields))
    if found:
        entry.time_field = found.name
        if not found.is_declared:
            entry.place = Place(f"{found.name}={found.time.spelling}", _NAMED_FIELD, False, False)
    elif in_a_value := reading.text_times.leftmost(line):
        entry.time, entry.place = in_a_value.time, in_a_value.place
    return entry


def of_pattern(line: str, reading: Reading) -> Entry | None:
    if not reading.pattern or (texts := reading.pattern(line)) is None:
        return None
    entry = of_any_line(line, reading)
    entry.format = PATTERN
    if user_pattern.TIME_GROUP in texts:
        time = reading.clock.of_value(texts.pop(user_pattern.TIME_GROUP), before_2001=True)
        entry.time, entry.place, entry.may_continue = time, None, False
    entry.record.facets = facets_of(texts)
    if levels.FIELD in entry.record.facets:
        entry.record.labels = {}
    return entry


def of_any_line(line: str, reading: Reading) -> Entry:
    plain = without_colours(line)
    found = reading.text_times.leftmost(plain)
    entry = _line(Entry.of(found.time if found else None, PLAIN, line, {}, {}))
    start, end = (found.start, found.end) if found else (0, 0)
    if reading.settings.format == PLAIN:
        opened = opening.Opened({}, {}, levels.level_in(plain, start, end))
    else:
        opened = opening.of_text(plain, start, end, reading)
    opening.merge(entry.record, opened)
    if opened.facets and len(line) > _LONGEST_HELD:
        entry.may_continue = entry.may_be_continued = False
    entry.place = found.place if found else None
    return entry


def _line(entry: Entry) -> Entry:
    entry.may_continue = entry.may_be_continued = True
    return entry
