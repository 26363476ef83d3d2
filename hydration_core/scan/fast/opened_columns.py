"""Looks for a field inside a column of messages, as opening each of them would find it.

A message can give a field only where it spells the field's name. If it does that once, and is a JSON object
with a value under that name, nothing deeper in it gives another. Such messages are decoded together.
"""

import re
from collections.abc import Iterable
from itertools import compress, repeat
from operator import contains
from typing import Any

import stringzilla

from hydration_core.formats import declared, levels
from hydration_core.formats.decoding import MAX_DEPTH
from hydration_core.formats.shapes import opening
from hydration_core.formats.shapes.reading import Reading
from hydration_core.record import Record
from hydration_core.scan.fast.projection import project_field
from hydration_core.scan.fast.verdicts import Judge, any_of


class OpenedColumn:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._field = field = judge.condition.field
        self._name = field.rpartition(".")[2]
        self._other_marks = declared.other_marks_in_messages(field)
        self._escapes = declared.escapes_in_messages(field)
        self._find_escape = re.compile("|".join(map(re.escape, self._escapes))).search
        self._projection = project_field(field) if declared.lies_under_its_name(field) else None

    def add_to(
        self, found: list[object], messages: list[str], outer: list[list[Any]], reading: Reading
    ) -> list[int]:
        """Marks in `found` the rows whose message passes. Returns the rows that are left to the plain path.

        `outer` has the field's values outside the messages.
        """
        rows = range(len(messages))
        mentions = list(map(stringzilla.count, messages, repeat(self._name)))
        with_backslash = list(_holding("\\", messages))
        hard: set[int] = set()
        # Most escapes are quotes and newlines, which one look at all these messages shows.
        escaped = stringzilla.Str("".join([messages[at] for at in with_backslash]))
        if any(escape in escaped for escape in self._escapes):
            hard.update(at for at in with_backslash if self._find_escape(messages[at]))
        hard.update(*(_holding(mark, messages) for mark in self._other_marks))
        if max(mentions) > 1:
            hard.update(at for at, count in enumerate(mentions) if count > 1)
        hard.update(self._decode(list(compress(rows, mentions)), messages, found, hard))
        has_level = [False] * len(messages)
        if self._field == levels.FIELD:
            # A level word needs no mention, and counts only where the record has no level.
            has_level = [
                any(value is not None for value in values) for values in zip(*outer, strict=True)
            ] or has_level
            hard.update(at for at in rows if not (mentions[at] or has_level[at]))
        doubts = []
        for at in hard:
            if not found[at] and has_level[at]:
                doubts.append(at)
            elif not found[at]:
                opening.open_message(record := Record(0, messages[at], {}, {}), reading)
                found[at] = any(map(self._judge.condition.found_in, (record.labels, record.facets)))
        return doubts

    def _decode(self, rows: list[int], messages: list[str], found: list[object], hard: set[int]) -> list[int]:
        """Returns the rows whose messages must be opened after all."""
        if not self._projection or not rows:
            return rows
        decoded, refused = self._projection.decode_each([messages[at] for at in rows])
        left = [rows[at] for at in refused]
        if left:
            rows = sorted(set(rows).difference(left))
        columns = self._projection.columns_of(decoded, self._field)
        if len(columns) != 1 or None in columns[0]:
            has_value = any_of([[value is not None for value in column] for column in columns], len(rows))
            left += [at for at, has in zip(rows, has_value, strict=True) if not has]
        for at in compress(rows, any_of(list(map(self._judge.accepts_each, columns)), len(rows))):
            message = messages[at]
            # JSON that is nested past the limit is partly read as text.
            if len(message) > 2 * MAX_DEPTH and message.count("{") + message.count("[") > MAX_DEPTH:
                left.append(at)
            elif at not in hard:
                found[at] = True
        return left


def _holding(mark: str, messages: list[str]) -> Iterable[int]:
    return compress(range(len(messages)), map(contains, messages, repeat(mark)))
