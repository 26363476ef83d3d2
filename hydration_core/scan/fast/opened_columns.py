"""Looks for a field inside a column of messages, as opening each of them would find it."""

from itertools import compress, repeat
from operator import contains, not_
from typing import Any

from hydration_core.formats import levels
from hydration_core.formats.decoding import MAX_DEPTH
from hydration_core.formats.shapes import opening
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES
from hydration_core.formats.shapes.reading import Reading
from hydration_core.record import Record
from hydration_core.scan.fast.learning import keys_in
from hydration_core.scan.fast.projection import Projection, project
from hydration_core.scan.fast.verdicts import Judge, any_of

_MAX_KEYS = 300
_LESSONS_PER_BLOCK = 16


class OpenedColumns:
    """Messages that are JSON objects with known keys are decoded together. The others are opened one by one."""

    def __init__(self, fields: set[str]) -> None:
        self._fields = fields
        self._names: frozenset[str] = frozenset()
        self._message_keys: tuple[str, ...] = ()
        self._projection: Projection | None = None

    def add_to(
        self, found: list[object], judge: Judge, messages: list[str], outer: list[list[Any]], reading: Reading
    ) -> list[int]:
        """Marks in `found` the rows whose message passes. Returns the rows that are left to the plain path.

        `outer` has the field's values outside the messages.
        """
        field = judge.condition.field
        marks = opening.marks_of(field, reading)
        todo = list(compress(range(len(messages)), map(not_, found)))
        has_level = _has_value(outer, len(messages)) if field == levels.FIELD else None
        if marks is not None:
            is_json = list(map(str.startswith, [messages[at] for at in todo], repeat("{")))
            objects, texts = list(compress(todo, is_json)), list(compress(todo, map(not_, is_json)))
            may_give = _may_give(
                [messages[at] for at in texts], marks, has_level and [has_level[at] for at in texts]
            )
            todo = [
                *compress(texts, may_give),
                *self._of_objects(found, judge, objects, messages, has_level, reading),
            ]
        doubts = []
        for at in todo:
            if has_level and has_level[at]:
                doubts.append(at)
            else:
                opening.open_message(record := Record(0, messages[at], {}, {}), reading)
                found[at] = judge.condition.found_in(record.labels) or judge.condition.found_in(record.facets)
        return doubts

    def _of_objects(
        self,
        found: list[object],
        judge: Judge,
        objects: list[int],
        messages: list[str],
        has_level: list[object] | None,
        reading: Reading,
    ) -> list[int]:
        """Returns the rows whose messages must be opened after all."""
        field, projection, texts = judge.condition.field, self._projection, [messages[at] for at in objects]
        if not projection or not objects or _may_be_too_deep(texts):
            self._learn(texts, reading)
            return objects
        rows, refused = projection.decode_each(texts)
        left = [objects[at] for at in refused]
        if refused:
            objects = sorted(set(objects).difference(left))
        columns = [projection.column(rows, path) for path in projection.places[field]]
        passes = any_of(list(map(judge.accepts_each, columns)), len(rows))
        for at in compress(objects, passes):
            found[at] = True
        if has_level is not None:
            has_level = any_of([_has_value(columns, len(rows)), [has_level[at] for at in objects]], len(rows))
        # Such a message has a message of its own, which is opened in turn.
        marks = opening.marks_of(field, reading) or []
        for key in self._message_keys:
            inner = [each if type(each) is str else "" for each in projection.column(rows, (key,))]
            left += compress(objects, _may_give(inner, marks, has_level))
        self._learn([texts[at] for at in refused], reading)
        return sorted(set(left))

    def _learn(self, texts: list[str], reading: Reading) -> None:
        names, places = self._names, OBJECT_SHAPES[-1].places
        for some in keys_in(texts[:: 1 + len(texts) // _LESSONS_PER_BLOCK]):
            if (
                len(names | some) <= _MAX_KEYS
                and reading.keys.in_any_order(names | some).shape.places is places
            ):
                names |= some
        if places and names != self._names:
            self._names, self._message_keys = names, opening.message_keys_among(names, reading)
            self._projection = project(
                names, (), dict.fromkeys(self._message_keys, Any), self._fields, places
            )


def _may_give(messages: list[str], marks: list[str], has_level: list[object] | None) -> list[object]:
    joined = "\n".join(messages)
    reasons = [map(contains, messages, repeat(mark)) for mark in marks if mark in joined]
    lacks_level = [map(not_, has_level)] if has_level else []
    return any_of([*reasons, *lacks_level], len(messages))


def _has_value(columns: list[list[Any]], count: int) -> list[object]:
    return any_of([[value is not None for value in column] for column in columns], count)


def _may_be_too_deep(texts: list[str]) -> bool:
    return any(text.count("{") + text.count("[") > MAX_DEPTH for text in texts if len(text) > 2 * MAX_DEPTH)
