"""What filters mean: which records pass them."""

from collections.abc import Sequence
from typing import Any

import msgspec

from hydration_core.fields import readings
from hydration_core.filters.operations import operation_names
from hydration_core.filters.spec import Filter
from hydration_core.record import JOINED_FACET, Record


class Condition:
    """One filter: its operation in the positive form, and whether to turn the verdict round."""

    def __init__(self, spec: Filter) -> None:
        # Empty for the message.
        self.field = spec.field
        self.operation = operation_names()[spec.operation](spec.value)
        self.negated = spec.operation != self.operation.name

    def passes(self, record: Record) -> bool:
        if self.field:
            found = self.found_in(record.labels) or self.found_in(record.facets)
        else:
            found = self.operation.matches(record.message) or (
                record.facets.get(JOINED_FACET) is True and self.found_in_a_line_of(record.message)
            )
        return found != self.negated

    def found_in_a_line_of(self, message: str) -> bool:
        return any(map(self.operation.matches, message.split("\n")))

    def found_in(self, fields: dict[str, Any]) -> bool:
        if "." in self.field:
            return any(map(self.accepts, readings(fields, self.field)))
        return self.field in fields and self.accepts(fields[self.field])

    def accepts(self, value: Any) -> bool:
        """Whether the positive operation passes a label's or a facet's value."""
        if isinstance(value, str):
            return self.operation.matches(value)
        if isinstance(value, list):
            return any(map(self.accepts, value))
        if value is None or isinstance(value, dict):
            return False
        if self.operation.matches(msgspec.json.encode(value).decode()):
            return True
        # 503.0 is shown as that, and its shortest form is 503: people ask for either.
        is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e21
        return is_whole and self.operation.matches(str(int(value)))


class Matcher:
    """For filters that passed `spec.check`."""

    def __init__(self, filters: Sequence[Filter]) -> None:
        self.conditions = sorted(
            map(Condition, filters), key=lambda each: (each.operation.cost, not each.field)
        )

    def matches(self, record: Record) -> bool:
        return all(condition.passes(record) for condition in self.conditions)
