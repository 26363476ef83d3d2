"""Judges many JSON lines at once: decodes only the fields that matter, and tests them column by column.

It gives a verdict only where the plain path would give the same one, and leaves every other line to it.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import compress, filterfalse, repeat
from operator import contains
from typing import Any

import msgspec

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats import declared
from hydration_core.formats.assembly import Assembler
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.shapes import objects
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES, Keys
from hydration_core.formats.shapes.reading import Reading
from hydration_core.record import JOINED_FACET
from hydration_core.scan.fast.choice import Choice
from hydration_core.scan.fast.nesting import may_hold_too_deep
from hydration_core.scan.fast.opened_columns import OpenedColumn
from hydration_core.scan.fast.projection import FAILURES, Path, Projection, keys_in, project
from hydration_core.scan.fast.time_columns import in_range, time_keys_of
from hydration_core.scan.fast.verdicts import Bounds, Judge, any_of, verdicts_of

_MAX_KEYS = 300
_MAX_KINDS = 4
_FEW_ROWS = 20
_FIRST_LESSONS = 12
_LESSONS_PER_BLOCK = 4


class _Kind(msgspec.Struct):
    """Lines whose keys play the same parts."""

    names: frozenset[str]
    # Where the fields have been seen.
    places: frozenset[Path]
    projection: Projection | None


class JsonColumns:
    def __init__(self, nodes: Sequence[Node], bounds: Bounds) -> None:
        self._nodes = nodes
        self._judges = {leaf: Judge(leaf) for node in nodes for leaf in node.leaves()}
        self._bounds = bounds
        self._fields = {leaf.field for leaf in self._judges} - {""}
        self._opened = {leaf: OpenedColumn(judge) for leaf, judge in self._judges.items() if leaf.field}
        self._computed = lru_cache(maxsize=4096)(self._found_in_computed)
        self._projections: dict[tuple[frozenset[str], Keys], Projection | None] = {}
        self._kinds: dict[Keys, _Kind] = {}
        self._reading: Reading

    def choose(self, lines: Lines, assembler: Assembler) -> Choice:
        if getattr(self, "_reading", None) is not assembler.parser.reading:
            # The keys are learnt anew for each object, since another writer may have made it.
            self._reading, self._kinds = assembler.parser.reading, {}
            self._learn(lines.split()[:: 1 + lines.count // _FIRST_LESSONS])
        sure: list[int] = []
        unsure: list[int] = []
        left: Sequence[int] = range(lines.count)
        for keys, kind in self._kinds.items():
            if kind.projection and left:
                rows, indexes, left = _decode(kind.projection, lines, left)
                if rows:
                    some_sure, some_unsure = self._judge(keys, kind.projection, rows, indexes)
                    sure += some_sure
                    unsure += some_unsure
        if left:
            self._learn(lines.split()[index] for index in left[:: 1 + len(left) // _LESSONS_PER_BLOCK])
        # What is nested past the limit is read as text. A field's test goes that deep only through arrays.
        if any(judge.has_met_arrays for judge in self._judges.values()) and may_hold_too_deep(lines.data):
            return Choice.all_of(lines)
        return Choice(sorted(sure) if len(self._kinds) > 1 else sure, sorted([*unsure, *left]))

    def _judge(
        self, keys: Keys, projection: Projection, rows: list[Any], indexes: Sequence[int]
    ) -> tuple[Sequence[int], list[int]]:
        def place_in_time(some: list[Any]) -> list[bool | None] | bool:
            return in_range(projection, some, keys, self._reading.clock, self._bounds)

        # As in an object from the margin. Two rows tell whether it is worth looking at all of them.
        if (
            len(rows) > _FEW_ROWS
            and place_in_time([rows[0], rows[-1]]) is False
            and place_in_time(rows) is False
        ):
            return [], []
        # A row is of a shape with a fixed time key only if that holds a time.
        if keys.shape.time_key and not _all_have_times(place_in_time(rows), keys):
            return [], list(indexes)
        unsure: list[int] = []
        for node in self._nodes:
            try:
                passing, doubts = verdicts_of(node, partial(self._found, keys, projection, rows))
            except RecursionError:
                return [], [*unsure, *indexes]
            for at in doubts:
                passing[at] = False
                unsure.append(indexes[at])
            rows, indexes = list(compress(rows, passing)), list(compress(indexes, passing))
            if not rows:
                return [], unsure
        places = place_in_time(rows)
        if isinstance(places, bool):
            return indexes if places else [], unsure
        unsure += [index for index, place in zip(indexes, places, strict=True) if place is None]
        return list(compress(indexes, places)), unsure

    def _found(
        self, keys: Keys, projection: Projection, rows: list[Any], condition: Condition
    ) -> tuple[list[object], list[int]]:
        """Whether the positive condition holds for each row, and the rows for which that is in doubt."""
        judge, places = self._judges[condition], keys.shape.places
        assert places
        if not condition.field:
            messages = _messages(keys, projection, rows)
            found = list(condition.operation.matches_each(messages))
            # A record that was exported with its lines joined passes by any one of them.
            marks = projection.columns_of(rows, JOINED_FACET)
            several = compress(range(len(rows)), any_of(marks, len(rows)) if marks else ())
            if self._opens(keys):
                several = compress(range(len(rows)), map(contains, messages, repeat("\n")))
            return found, [
                at for at in several if not found[at] and condition.found_in_a_line_of(messages[at])
            ]
        columns = projection.columns_of(rows, condition.field)
        verdicts: list[Iterable[object]] = list(map(judge.accepts_each, columns))
        if places.compute:
            sources = [projection.column(rows, (key,)) for key in places.sources]
            verdicts.append(map(self._computed, repeat(condition), repeat(places.compute), *sources))
        found = any_of(verdicts, len(rows))
        if not self._opens(keys):
            return found, []
        messages = projection.column(rows, keys.messages[:1])
        return found, self._opened[condition].add_to(found, messages, columns, self._reading)

    @staticmethod
    def _found_in_computed(condition: Any, compute: Any, *sources: Any) -> bool:
        return bool(condition.found_in(compute(*sources)))

    def _opens(self, keys: Keys) -> bool:
        return bool(keys.messages and self._reading.settings.parse and not keys.shape.is_parsed)

    def _learn(self, lines: Iterable[bytes]) -> None:
        lessons: dict[frozenset[str], list[bytes]] = {}
        for line in lines:
            if names := keys_in(line):
                lessons.setdefault(names, []).append(line)
        for names, examples in lessons.items():
            keys = self._reading.keys.in_any_order(names)
            kind = self._kinds.get(keys)
            if not names.isdisjoint(declared.envelope_keys()) or (
                not kind and len(self._kinds) == _MAX_KINDS
            ):
                continue
            names = names | kind.names if kind else names
            if len(names) <= _MAX_KEYS and self._reading.keys.in_any_order(names) == keys:
                if len(self._projections) > 64:
                    self._projections.clear()
                if (names, keys) not in self._projections:
                    self._projections[names, keys] = self._project(names, keys)
                projection, places = self._projections[names, keys], kind.places if kind else frozenset()
                if projection:
                    places |= projection.places_in(examples)
                self._kinds[keys] = _Kind(names, places, projection and projection.narrowed(places))

    def _project(self, names: frozenset[str], keys: Keys) -> Projection | None:
        """None where these filters or keys need the plain path."""
        places, settings, time_keys = keys.shape.places, self._reading.settings, time_keys_of(keys)
        tests_message = not all(leaf.field for leaf in self._judges)
        if not places or not all(shape.places for shape in OBJECT_SHAPES) or self._reading.clock.format:
            return None
        if settings.pattern and self._opens(keys):
            return None
        if not time_keys or not names.issuperset(time_keys) or (tests_message and not keys.messages):
            return None
        if "." in (settings.message_field or "") or "." in (settings.time_field or ""):
            return None
        # Whether such a key is left over as a facet depends on its value.
        taken = {*time_keys, *keys.messages}
        if len(taken) < len(time_keys) + len(keys.messages) or not taken.isdisjoint(
            {*places.holders, *places.sources}
        ):
            return None
        if any(field == key or field.startswith(f"{key}.") for field in self._fields for key in taken):
            return None
        wanted: dict[str, Any] = dict.fromkeys(time_keys, Any)
        if tests_message or (self._fields and self._opens(keys)):
            wanted[keys.messages[0]] = str
        return project(
            names,
            self._deciding(names, keys) | set(wanted),
            wanted,
            self._fields | ({JOINED_FACET} if tests_message else set()),
            places,
        )

    def _deciding(self, names: frozenset[str], keys: Keys) -> frozenset[str]:
        """Keys without which a line would be read in another way."""
        roles, deciding = self._reading.keys.in_any_order, names
        for name in sorted(names, reverse=True):
            if roles(deciding - {name}) == keys:
                deciding -= {name}
        # A key may play a part only while another is absent.
        return deciding if all(roles(deciding | {name}) == keys for name in names) else names


def _messages(keys: Keys, projection: Projection, rows: list[Any]) -> list[str]:
    messages = projection.column(rows, keys.messages[:1])
    return (
        list(map(objects.without_line_end, messages))
        if objects.keeps_line_end(keys.messages[0])
        else messages
    )


def _all_have_times(places: list[bool | None] | bool, keys: Keys) -> bool:
    return time_keys_of(keys) == (keys.shape.time_key,) and (isinstance(places, bool) or None not in places)


def _decode(
    projection: Projection, lines: Lines, indexes: Sequence[int]
) -> tuple[list[Any], Sequence[int], list[int]]:
    """The rows, their lines' indexes, and the indexes of the lines that the projection refused."""
    if len(indexes) == lines.count and lines.all_objects:
        try:
            rows: list[Any] = []
            for piece in lines.pieces:
                rows += projection.decoder.decode_lines(piece)
            if len(rows) == lines.count:
                return rows, indexes, []
        except FAILURES:
            pass
    every_line = lines.split()
    rows, refused = projection.decode_each(
        every_line if len(indexes) == lines.count else [every_line[at] for at in indexes]
    )
    left = [indexes[at] for at in refused]
    return rows, list(filterfalse(set(left).__contains__, indexes)), left
