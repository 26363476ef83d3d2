"""The leftmost time in a line of text, and where it stands."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import islice

from hydration_core.formats.levels import LEVEL_WORD
from hydration_core.formats.times import spellings, stamps
from hydration_core.formats.times.clock import Clock, Time
from hydration_core.formats.times.places import Place, TextTime
from hydration_core.formats.times.zones import EVERYDAY_WORDS, RETIRED_OR_TAG

# A time that follows only these is first in its line: a priority, a level, punctuation.
_BEFORE_FIRST = re.compile(rf"[\s\[(<|*\"']*+(?:\d{{1,3}}>\d? ?|{LEVEL_WORD}[\s\[\]():|,-]++)?")
# Padding that aligns a level or a number is no indentation.
_PADDING = re.compile(rf" {{1,6}}(?:{LEVEL_WORD}|\d++ )")
_UNIX_TIME = re.compile(r"(?<![\w./-])\d{10}(?:\d{3}|\d{6}|\d{9}|\.\d{1,9})?(?![\w/-]|\.\d)", re.ASCII)
_NEXT_WORD = re.compile(r"[ \t]*+([A-Za-z]*+)")
_MOST_TRIES = 20
_INTRODUCTION = re.compile(
    r"(?i:at|on|by|of|to|is|was|for|and|than|from|since|until|before|after|between|expire[ds])"
)


def is_first(line: str, start: int) -> bool:
    return not start or bool(_BEFORE_FIRST.fullmatch(line, 0, start))


def has_indentation(line: str) -> bool:
    return line[:1] in " \t" and not _PADDING.match(line)


class TextTimes:
    """Finds times in the lines of one object. Its first lines show what its writer's habits are."""

    def __init__(self, clock: Clock, first_lines: Callable[[], list[str]]) -> None:
        self._clock = clock
        self.first_lines = first_lines

    def leftmost(self, line: str) -> TextTime | None:
        clock = self._clock
        if clock.format and (match := clock.format.search(line)) and (time := clock.of_format(match)):
            return _found(time, line, *match.span())
        if "@" in line[:2] and (stamp := stamps.stamp_of(line)):
            return stamps.time_of(line, stamp, self._stated, self._stamped_habits)
        return self._stated(line)

    def is_log(self) -> bool:
        """Whether the first lines are those of a text log, rather than a title over JSON."""
        lines = (line for line in self.first_lines() if line[0] not in ' \t"{' and not line.startswith("[{"))
        dated = list(islice(filter(None, map(self.leftmost, lines)), 2))
        return len(dated) == 2 or any(found.place.is_first for found in dated)

    @cached_property
    def usual_place(self) -> Place | None:
        """Where by far the most lines keep a time that is followed by their message."""
        places: Counter[Place] = Counter()
        for line in self.first_lines():
            found = self.leftmost(line)
            if found and not found.place.is_introduced and line[found.end :].strip():
                places[found.place] += 1
        return next((place for place, count in places.items() if count > places.total() * 2 / 3), None)

    @cached_property
    def _stamped_habits(self) -> stamps.Habits:
        return stamps.habits_of(self.first_lines(), self._stated)

    def _stated(self, line: str) -> TextTime | None:
        spelt = self._spelt(line)
        if spelt and spelt.place.field <= 1:
            return spelt
        return self._number(line, spelt) or spelt

    def _spelt(self, line: str) -> TextTime | None:
        for match in islice(spellings.times_in(line), _MOST_TRIES):
            has_zone = match["zone"] is None or self._is_zone(match)
            has_half = (
                match["half"] is None
                or self._keeps_half[_habit_of(match)] > 0
                or _habit_of(match) not in self._keeps_half
            )
            if time := self._clock.of_spelling(match, has_zone=has_zone, has_half=has_half):
                return _found(time, line, match.start(), match.end() if has_zone else match.start("zone"))
        return None

    def _number(self, line: str, spelt: TextTime | None) -> TextTime | None:
        """Ids and sizes look the same, so a bare number needs more in its favour than a spelt time does."""
        clock = self._clock
        for match in islice(_UNIX_TIME.finditer(line, 0, spelt.start if spelt else len(line)), _MOST_TRIES):
            time = clock.of_value(match[0])
            if not time or not clock.is_plausible(time.ns) or clock.is_after_writing(time.ns):
                continue
            found = _found(time, line, *match.span())
            leads, has_decimals = found.place.field == 0, "." in match[0]
            if clock.key_period is None:
                if (leads and (has_decimals or not spelt)) or (has_decimals and not spelt):
                    return found
            elif leads or (not spelt and clock.is_near(time.ns)):
                return found
        return None

    def _is_zone(self, match: re.Match[str]) -> bool:
        """Whether the name after a time is a zone, or starts the message, as in `WEST gate opened`."""
        name, word = match["zone"], _word_after(match)
        if name in RETIRED_OR_TAG:
            return self._is_only_name(match)
        if match["offset"]:
            return name not in EVERYDAY_WORDS and not word.islower()
        is_before_bracket = match.string.startswith(" [", match.end())
        if "/" in name or (is_before_bracket and name.isalpha() and name not in EVERYDAY_WORDS):
            return True
        followers = self._words_after_zones.get(_habit_of(match))
        if followers is None:
            return False
        return name not in EVERYDAY_WORDS or not word.islower() or len(followers) >= 3

    def _is_only_name(self, match: re.Match[str]) -> bool:
        """Every line has it there, or a name that can only be a zone's. A component's name comes and goes."""
        names = self._names_after_times.get(_habit_of(match), set())
        others = names - {match["zone"]}
        return others != names and all(each and each not in RETIRED_OR_TAG for each in others)

    @cached_property
    def _names_after_times(self) -> dict[tuple[str, int], set[str | None]]:
        """For each way of writing a time, what stands in the place of a zone's name. Quoted times do not count."""
        names: dict[tuple[str, int], set[str | None]] = {}
        for line in self.first_lines():
            match = next(spellings.times_in(line), None)
            if match and line[0] not in " \t" and not line.endswith(("'", '"'), 0, match.start()):
                names.setdefault(_habit_of(match), set()).add(_name_after(match))
        return names

    @cached_property
    def _keeps_half(self) -> Counter[tuple[str, int]]:
        """For each way of writing a time, how many more lines have AM or PM after it than not: `PM: suspend`."""
        votes: Counter[tuple[str, int]] = Counter()
        for line in self.first_lines():
            if match := next(spellings.times_in(line), None):
                votes[_habit_of(match)] += 1 if match["half"] else -1
        return votes

    @cached_property
    def _words_after_zones(self) -> dict[tuple[str, int], set[str]]:
        """For each way of writing a time after which most lines name a zone, the words that follow the zone."""
        votes: Counter[tuple[str, int]] = Counter()
        words: dict[tuple[str, int], set[str]] = {}
        for line in self.first_lines():
            if not (match := next(spellings.times_in(line), None)):
                continue
            name = _name_after(match)
            if name and (name not in RETIRED_OR_TAG or self._is_only_name(match)):
                votes[_habit_of(match)] += 1
                words.setdefault(_habit_of(match), set()).add(_word_after(match))
            elif not match["offset"]:
                votes[_habit_of(match)] -= 1
        return {habit: each for habit, each in words.items() if votes[habit] > 0}


def _name_after(match: re.Match[str]) -> str | None:
    """What stands in the place of a zone's name. London's GMT becomes BST in the middle of a log."""
    if not (offset := match["offset"]):
        return match["zone"]
    return offset if offset.endswith(("UTC", "GMT")) else None


def _word_after(match: re.Match[str]) -> str:
    word = _NEXT_WORD.match(match.string, match.end())
    return word[1] if word else ""


def _habit_of(match: re.Match[str]) -> tuple[str, int]:
    return spellings.dates_of(match["date"])[0].example, len(match["fraction"] or "")


def _found(time: Time, line: str, start: int, end: int) -> TextTime:
    is_indented = has_indentation(line)
    is_literal = is_indented and line[start - 1] in "'\"("
    if is_first(line, start) and not is_literal:
        return TextTime(time, Place(time.spelling, 0, is_indented, False), start, end)
    words = line[:start].rstrip("[(\"' \t").split() or [""]
    # One word and a colon before a time that a message follows is a host, as parallel shells print it.
    is_label = words[-1].endswith(":") and (len(words) > 1 or not line[end:].strip())
    place = Place(
        time.spelling, len(words), is_indented, is_label or bool(_INTRODUCTION.fullmatch(words[-1]))
    )
    return TextTime(time, place, start, end)
