"""What filters mean: which records pass them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import msgspec

from hydration_core.fields import readings
from hydration_core.filters.patterns import compile_for_column, compile_pattern
from hydration_core.filters.spec import Filter
from hydration_core.record import Record

_COSTS = {"eq": 0, "contains": 1, "regex": 2}
_FEW = 0.2
_MAX_VERDICTS = 20_000
_MAX_REMEMBERED_LENGTH = 256
# Not floats or booleans: 1, 1.0 and True are one key of a dict, and three different texts.
_REMEMBERED_TYPES = {str, int, type(None)}


class Test:
    """One filter in its positive form, and whether to turn its verdict round."""

    def __init__(self, spec: Filter) -> None:
        self.field = spec.field
        self.value = spec.value
        self.negated = spec.operation.startswith("n")
        self.operation = spec.operation.removeprefix("n")
        self._pattern = compile_pattern(spec.value) if self.operation == "regex" else None
        self._few_match = False
        self._verdicts = _Verdicts(self._judge)

    def on_text(self, text: str) -> bool:
        if self._pattern:
            return bool(self._pattern(text.encode()))
        return text == self.value if self.operation == "eq" else self.value in text

    def on_texts(self, texts: list[str]) -> Iterable[object]:
        """`on_text` for a column, with no Python call per text."""
        if self._pattern:
            in_one = self._few_match and len(texts) > 50 and compile_for_column(self.value)
            verdicts = in_one(texts) if in_one else list(map(self._pattern, map(str.encode, texts)))
            self._few_match = sum(map(bool, verdicts[:200])) < min(len(texts), 200) * _FEW
            return verdicts
        return map(operator.eq if self.operation == "eq" else operator.contains, texts, repeat(self.value))

    def on_value(self, value: Any) -> bool:
        return self._verdicts[value] if type(value) in _REMEMBERED_TYPES else self._judge(value)

    def on_values(self, values: list[Any]) -> Iterable[object]:
        """`on_value` for a column."""
        types = set(map(type, values))
        if types == {str} and not (self._pattern and self._verdicts.useful):
            return self.on_texts(values)
        if types == {int} and not self._verdicts.useful:
            return self.on_texts(list(map(str, values)))
        return map(self._verdicts.__getitem__ if types <= _REMEMBERED_TYPES else self.on_value, values)

    def on_fields(self, fields: dict[str, Any]) -> bool:
        if "." in self.field:
            return any(map(self.on_value, readings(fields, self.field)))
        return self.field in fields and self.on_value(fields[self.field])

    def _judge(self, value: Any) -> bool:
        if isinstance(value, str):
            return self.on_text(value)
        if isinstance(value, list):
            return any(map(self.on_value, value))
        if value is None or isinstance(value, dict):
            return False
        # 503.0 is shown as that, and its shortest form is 503: people ask for either.
        whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e21
        return self.on_text(msgspec.json.encode(value).decode()) or (whole and self.on_text(str(int(value))))


class _Verdicts(dict[Any, bool]):
    """Labels take few values, so each is judged once."""

    def __init__(self, judge: Callable[[Any], bool]) -> None:
        self._judge = judge
        self.useful = True

    def __missing__(self, value: Any) -> bool:
        verdict = self._judge(value)
        self.useful = len(self) < _MAX_VERDICTS and len(str(value)) <= _MAX_REMEMBERED_LENGTH
        if self.useful:
            self[value] = verdict
        return verdict


class Matcher:
    """For filters that passed `spec.check`."""

    def __init__(self, filters: Sequence[Filter]) -> None:
        self.tests = sorted(map(Test, filters), key=lambda test: (_COSTS[test.operation], not test.field))

    def matches(self, record: Record) -> bool:
        for test in self.tests:
            if test.field:
                found = test.on_fields(record.labels) or test.on_fields(record.facets)
            else:
                found = test.on_text(record.message)
            if found == test.negated:
                return False
        return True
