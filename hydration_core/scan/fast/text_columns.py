"""Judges many text lines at once, where their kind declares a simple pattern for its usual lines."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from operator import not_

from hydration_core.formats.assembly import Assembler
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.shapes.entry import facets_of
from hydration_core.formats.shapes.line_kinds import LineKind
from hydration_core.scan.fast.verdicts import Bounds, Judge, Verdicts


class TextColumns:
    def __init__(self, judges: Sequence[Judge], bounds: Bounds) -> None:
        self._conditions = [judge.condition for judge in judges]
        self._fields = frozenset(condition.field for condition in self._conditions)
        self._bounds = bounds

    def judge(self, lines: Lines, assembler: Assembler) -> Verdicts:
        every_line = Verdicts([], range(lines.count))
        reading = assembler.parser.reading
        if assembler.table or reading.pattern:
            return every_line
        text = "\n" + lines.data[:-1].decode(errors="replace")
        middle = text.rfind("\n", 0, len(text) // 2 + 1) + 1
        kinds = (kind for kind in assembler.parser.kinds if kind.usual and not kind.has_level)
        if not (kind := next((each for each in kinds if each.pattern.match(text, middle)), None)):
            return every_line
        pattern = _for_block(kind, self._fields)
        rows = pattern.findall(text)
        # A match that ran over the end of its line has swallowed the next line's.
        if len(rows) != lines.count:
            return every_line
        columns = dict(
            zip(pattern.groupindex, zip(*rows, strict=True) if pattern.groups > 1 else [rows], strict=True)
        )
        times = columns[kind.time_group]
        indexes: Sequence[int] = range(lines.count)
        unsure = list(compress(indexes, map(not_, times))) if "" in times else []
        for condition in self._conditions:
            if not condition.field:
                every_message = text.split("\n")
                found = list(condition.operation.matches_each([every_message[at + 1] for at in indexes]))
            elif condition.field in columns and not condition.field.startswith("_"):
                column = columns[condition.field]
                values = column if len(indexes) == lines.count else [column[at] for at in indexes]
                verdicts = {
                    each: condition.found_in(facets_of({condition.field: each})) for each in set(values)
                }
                found = list(map(verdicts.__getitem__, values))
            else:
                found = [False] * len(indexes)
            indexes = list(compress(indexes, map(not_, found) if condition.negated else found))
        places: dict[str, bool | None] = {}
        for spelt in {times[at] for at in indexes}:
            time = reading.clock.of_value(spelt)
            places[spelt] = self._bounds.holds(time.ns) if time and time.is_certain else None
        if not all(places.values()):
            unsure = sorted({*unsure, *(at for at in indexes if places[times[at]] is None)})
            indexes = [at for at in indexes if places[times[at]]]
        return Verdicts(indexes, unsure, are_whole_records=True)


@lru_cache(maxsize=16)
def _for_block(kind: LineKind, fields: frozenset[str]) -> re.Pattern[str]:
    """It captures only what is needed, stops once it has that, and matches nothing at the start of another line."""
    kept, pieces = {*fields, kind.time_group}, list(kind.usual)
    while len(pieces) > 1 and kept.isdisjoint(re.compile(pieces[-1]).groupindex):
        pieces.pop()
    usual = re.sub(r"\(\?P<(\w+)>", lambda group: group[0] if group[1] in kept else "(?:", "".join(pieces))
    return re.compile(rf"\n(?:{usual})?", re.ASCII)
