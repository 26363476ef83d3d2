"""Judges many JSON lines at once: decodes only the fields that matter, and tests them column by column.

It gives a verdict only where the plain path would give the same one, and leaves every other line to it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import compress, filterfalse, repeat
from operator import attrgetter, not_
from typing import Annotated, Any

import msgspec

from hydration_core.filters.matcher import Test
from hydration_core.formats.decoding import may_hold_too_deep
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.shapes import ENVELOPES, datadog
from hydration_core.formats.shapes.objects import Objects
from hydration_core.formats.times import parse_time
from hydration_core.record import EPOCH, LAST_MS
from hydration_core.scan.fast.projection import NOT_PROJECTED, Projection, project

_MAX_KEYS = 300
_LESSONS_PER_BLOCK = 4
_MAX_LESSON_BYTES = 2**20
_UNUSABLE_KEY = re.compile(NOT_PROJECTED)
_FAILURES = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_Moments = list[Annotated[datetime, msgspec.Meta(tz=True)]]
_MICROSECOND = timedelta(microseconds=1)
# Times here are rounded, so one that is this near to an end of the range is left to the plain path.
_ROUNDING_NS = 2000


class Columns:
    def __init__(self, tests: Sequence[Test], objects: Objects, start_ns: int, end_ns: int) -> None:
        self._tests = tests
        self._objects = objects
        self._start_ns = start_ns
        self._end_ns = end_ns
        self._project = lru_cache(maxsize=64)(lambda names: project(names, tests, objects))
        self._on_tags = lru_cache(maxsize=4096)(_on_tags)
        self.forget()

    def forget(self) -> None:
        """The keys are learnt anew for each object, since another writer may have made it."""
        self._names: frozenset[str] = frozenset()
        self._projection: Projection | None = None

    def count(self, source: Lines) -> int | None:
        """Of lines that are all objects, how many are in range and match, if that is certain."""
        if not source.count:
            return 0
        if not self._names:
            self._learn([source.last()])
        if not self._projection:
            return None
        try:
            rows = self._projection.decoder.decode_lines(source.data)
        except _FAILURES:
            return None
        if len(rows) != source.count or may_hold_too_deep(source.data):
            return None
        sure, unsure = self._judge(self._projection, rows)
        return None if unsure else len(sure)

    def sift(self, lines: list[bytes]) -> tuple[list[int], list[int]]:
        """The indexes of the lines that are in range and match, and of those that may."""
        if not self._names:
            self._learn(lines[:1] + lines[-1:])
        if not (projection := self._projection):
            return [], list(range(len(lines)))
        rows, failed = _decode_each(projection, lines)
        self._learn(lines[index] for index in failed[:_LESSONS_PER_BLOCK])
        indexes = dict(
            zip(map(id, rows), filterfalse(set(failed).__contains__, range(len(lines))), strict=True)
        )
        sure, unsure = ([indexes[id(row)] for row in some] for some in self._judge(projection, rows))
        if may_hold_too_deep(b"".join(map(lines.__getitem__, sure))):
            sure, unsure = [], sure + unsure
        return sure, sorted(failed + unsure)

    def _judge(self, projection: Projection, rows: list[Any]) -> tuple[list[Any], list[Any]]:
        if not rows or self._all_outside(projection, rows):
            return [], []
        try:
            for test in self._tests:
                verdicts = self._verdicts(test, projection, rows)
                rows = list(compress(rows, map(not_, verdicts) if test.negated else verdicts))
        except RecursionError:
            return [], rows
        return self._in_range(projection.times(rows), rows) if rows else ([], [])

    def _learn(self, lines: Iterable[bytes]) -> None:
        names = self._names
        for line in lines:
            try:
                keys = _decode_keys(line if len(line) < _MAX_LESSON_BYTES else b"{}").keys()
            except _FAILURES:
                continue
            if keys.isdisjoint(ENVELOPES) and not _UNUSABLE_KEY.search("".join(keys)):
                names = names.union(keys)
        if names != self._names and len(names) <= _MAX_KEYS:
            self._names, self._projection = names, self._project(names)

    def _verdicts(self, test: Test, projection: Projection, rows: list[Any]) -> Iterable[object]:
        if not test.field:
            return test.on_texts(projection.messages(rows))
        verdicts: list[Iterable[object]] = []
        for place in projection.places[test.field]:
            column = place(rows)
            if column and (column[0] is not None or column.count(None) < len(column)):
                verdicts.append(test.on_values(column))
        if projection.is_datadog:
            tags, statuses = map(attrgetter("tags"), rows), map(attrgetter("status"), rows)
            verdicts.append(map(self._on_tags, repeat(test), tags, statuses))
        if len(verdicts) == 1:
            return verdicts[0]
        return map(any, zip(*verdicts, strict=True)) if verdicts else repeat(False, len(rows))

    def _all_outside(self, projection: Projection, rows: list[Any]) -> bool:
        """As in an object from the margin. Two rows tell whether it is worth looking at all of them."""
        return self._place(projection.times([rows[0], rows[-1]])) is False and (
            self._place(projection.times(rows)) is False
        )

    def _in_range(self, times: list[Any], rows: list[Any]) -> tuple[list[Any], list[Any]]:
        place = self._place(times)
        if place is not None:
            return rows if place else [], []
        sure: list[Any] = []
        unsure: list[Any] = []
        for row, value in zip(rows, times, strict=True):
            time_ns = parse_time(value, self._objects.zone)
            place = None if time_ns is None else self._place_between(time_ns, time_ns)
            if place is not False:
                (sure if place else unsure).append(row)
        return sure, unsure

    def _place(self, times: list[Any]) -> bool | None:
        """True if they are all in range, False if none is, and None if that takes a closer look."""
        if isinstance(times[0], str):
            try:
                moments = msgspec.convert(times, _Moments)
            except msgspec.ValidationError:
                return None
            first, last = ((each - EPOCH) // _MICROSECOND * 1000 for each in (min(moments), max(moments)))
            return (
                self._place_between(first, last) if first > 0 and last < (LAST_MS - 10**6) * 10**6 else None
            )
        # Numbers within a factor of two are in one unit, if both can be read.
        if set(map(type, times)) <= {int, float} and max(times) < 2 * min(times):
            low, high = parse_time(min(times), UTC), parse_time(max(times), UTC)
            return None if low is None or high is None else self._place_between(low, high)
        return None

    def _place_between(self, first_ns: int, last_ns: int) -> bool | None:
        first_ns, last_ns = first_ns - _ROUNDING_NS, last_ns + _ROUNDING_NS
        if self._start_ns <= first_ns and last_ns < self._end_ns:
            return True
        return False if last_ns < self._start_ns or self._end_ns <= first_ns else None


def _decode_each(projection: Projection, lines: list[bytes]) -> tuple[list[Any], list[int]]:
    rows: list[Any] = []
    failed: list[int] = []
    decoded: Iterator[Any] = map(projection.decoder.decode, lines)
    while len(rows) + len(failed) < len(lines):
        try:
            # A map goes on after a failure, and the list keeps what came before it.
            rows.extend(decoded)
        except _FAILURES:
            failed.append(len(rows) + len(failed))
    return rows, failed


def _on_tags(test: Test, tags: tuple[str, ...], status: str | None) -> bool:
    return test.on_fields(datadog.labels({} if status is None else {"status": status}, tags))
