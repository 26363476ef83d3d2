"""Judges many text lines at once, where their kind declares a simple pattern for its usual lines."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from operator import not_

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats.assembly import Assembler
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.shapes.entry import facets_of
from hydration_core.formats.shapes.line_kinds import TIME, LineKind
from hydration_core.formats.times.clock import Clock
from hydration_core.scan.fast.choice import Choice
from hydration_core.scan.fast.verdicts import Bounds, verdicts_of

_MINUTE_NS = 60 * 10**9
_SECONDS = {f":{second:02}" for second in range(60)}


class TextColumns:
    def __init__(self, nodes: Sequence[Node], bounds: Bounds) -> None:
        self._nodes = nodes
        self._fields = frozenset(leaf.field for node in nodes for leaf in node.leaves())
        self._bounds = bounds

    def choose(self, lines: Lines, assembler: Assembler) -> Choice:
        reading, middle = (
            assembler.parser.reading,
            lines.line_at(lines.size // 2).decode(errors="replace"),
        )
        kinds = (kind for kind in assembler.parser.kinds if kind.usual and not kind.has_level)
        kind = next((each for each in kinds if each.pattern.match(middle)), None)
        if not kind or assembler.table or reading.pattern or reading.clock.format:
            return Choice.all_of(lines)
        columns = _columns(lines, _for_block(kind, self._fields))
        # A match that ran over the end of its line has swallowed the next line's.
        if len(columns[kind.time_group]) != lines.count:
            return Choice.all_of(lines)
        times = columns[kind.time_group]
        indexes: Sequence[int] = range(lines.count)
        unsure: list[int] = []
        if not all(times):
            indexes, unsure = list(compress(indexes, times)), list(compress(indexes, map(not_, times)))

        def found(condition: Condition) -> tuple[list[object], list[int]]:
            column = columns.get(condition.field) if condition.field else _messages(lines)
            if column is None or condition.field == TIME:
                return [False] * len(indexes), []
            values = column if len(indexes) == lines.count else [column[at] for at in indexes]
            return list(_found(condition, values)), []

        for node in self._nodes:
            indexes = list(compress(indexes, verdicts_of(node, found)[0]))
        places = self._places({times[at] for at in indexes}, kind, reading.clock)
        if not all(places.values()):
            unsure = sorted({*unsure, *(at for at in indexes if places[times[at]] is None)})
            indexes = [at for at in indexes if places[times[at]]]
        return Choice(indexes, unsure)

    def _places(self, times: set[str], kind: LineKind, clock: Clock) -> dict[str, bool | None]:
        """Whether each is in range, or None. Mostly its minute tells."""

        def place(spelt: str, length_ns: int) -> bool | None:
            time = clock.of_value(spelt)
            return self._bounds.holds_all(time.ns, time.ns + length_ns) if time and time.is_certain else None

        start, end = kind.usual_seconds
        minutes = {each: each[:start] + each[end:] if each[start:end] in _SECONDS else "" for each in times}
        by_minute = {minute: place(minute, _MINUTE_NS - 1) for minute in set(minutes.values())}
        if all(by_minute.values()):
            return dict.fromkeys(times, True)
        return {
            spelt: place(spelt, 0) if by_minute[minute] is None else by_minute[minute]
            for spelt, minute in minutes.items()
        }


def _columns(lines: Lines, pattern: re.Pattern[str]) -> dict[str, list[str]]:
    """Piece by piece, so that the text stays in the processor's cache."""
    columns: dict[str, list[str]] = {name: [] for name in pattern.groupindex}
    # Each match gives its groups and then the empty text up to the next. That is quicker than tuples of groups.
    step = pattern.groups + 1
    for piece in lines.pieces:
        parts = pattern.split(str(piece, errors="replace"))
        for name, at in pattern.groupindex.items():
            columns[name] += parts[at::step]
    return columns


def _messages(lines: Lines) -> list[str]:
    return lines.data.decode(errors="replace").split("\n")[:-1]


def _found(condition: Condition, values: list[str]) -> Iterable[object]:
    if not condition.field:
        return condition.operation.matches_each(values)
    return map(_Verdicts(condition).__getitem__, values)


class _Verdicts(dict[str, bool]):
    """On each text of the condition's field, as it is met."""

    def __init__(self, condition: Condition) -> None:
        self._condition = condition

    def __missing__(self, text: str) -> bool:
        verdict = self[text] = self._condition.found_in(facets_of({self._condition.field: text}))
        return verdict


@lru_cache(maxsize=16)
def _for_block(kind: LineKind, fields: frozenset[str]) -> re.Pattern[str]:
    """It captures only what is needed. It takes any other line too, and captures nothing of that."""
    kept = {*fields, kind.time_group} & kind.pattern.groupindex.keys()
    usual = next(each for each in kind.usual if kept <= re.compile(each).groupindex.keys())
    usual = re.sub(r"\(\?P<(\w+)>", lambda group: group[0] if group[1] in kept else "(?:", usual)
    return re.compile(rf"(?:{usual}|).*+\n", re.ASCII)
