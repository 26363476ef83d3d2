"""What filters mean: which records pass them. They become a tree of groups, whose leaves are conditions."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import msgspec

from hydration_core.fields import readings
from hydration_core.filters.operations import operation_names
from hydration_core.filters.spec import Filter
from hydration_core.record import JOINED_FACET, Record


class Condition:
    """One filter: its operation in the positive form, and whether to turn the verdict round."""

    def __init__(self, spec: Filter) -> None:
        # Empty for the message, and for anywhere.
        self.field = spec.field
        self.anywhere = spec.type == "anywhere"
        self.operation = operation_names()[spec.operation](*spec.operands)
        self.negated = spec.operation != self.operation.name
        # What is cheaper is tried first.
        self.cost: tuple[int, ...] = (self.anywhere, self.operation.cost, not self.field)

    def leaves(self) -> Iterator["Condition"]:
        yield self

    def passes(self, record: Record) -> bool:
        if self.field:
            found = self.found_in(record.labels) or self.found_in(record.facets)
        else:
            found = (
                self.operation.matches(record.message)
                or (record.facets.get(JOINED_FACET) is True and self.found_in_a_line_of(record.message))
                or (self.anywhere and self._found_at_any_depth([record.labels, record.facets]))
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
        if isinstance(value, bool):
            return self.operation.matches("true" if value else "false")
        return self.operation.matches_number(value)

    def _found_at_any_depth(self, values: list[Any]) -> bool:
        texts = []
        # The list grows as it is walked.
        for value in values:
            if isinstance(value, str):
                texts.append(value)
            elif isinstance(value, dict):
                values.extend(value.values())
            elif isinstance(value, list):
                values.extend(value)
            elif self.accepts(value):
                return True
        return any(self.operation.matches_each(texts))


class Group:
    # Whether every member must pass, and not just one.
    needs_all: ClassVar[bool]

    def __init__(self, filters: Sequence[Filter]) -> None:
        members: list[Node] = []
        for node in map(_node, filters):
            # A group inside one of its own kind adds nothing but its members.
            members += node.members if isinstance(node, type(self)) else [node]
        self.members: list[Node] = sorted(members, key=lambda each: each.cost)
        self.cost: tuple[int, ...] = max((each.cost for each in members), default=())

    def leaves(self) -> Iterator[Condition]:
        for member in self.members:
            yield from member.leaves()

    def passes(self, record: Record) -> bool:
        for member in self.members:
            if member.passes(record) != self.needs_all:
                return not self.needs_all
        return self.needs_all


class And(Group):
    needs_all = True


class Or(Group):
    needs_all = False


Node = Condition | Group


def _node(spec: Filter) -> Node:
    if not spec.is_group:
        return Condition(spec)
    if len(spec.members) == 1:
        return _node(spec.members[0])
    return Or(spec.members) if spec.type == "or" else And(spec.members)


class Matcher:
    """For filters that passed `spec.check`."""

    def __init__(self, filters: Sequence[Filter]) -> None:
        root = And(filters)
        # A record must pass all of them.
        self.conditions = root.members
        self.matches = root.passes


def shared_matcher(filters: Sequence[Filter]) -> Matcher:
    """One for all threads with these filters, since a long list's searches take a while to build."""
    return _matcher_of(msgspec.json.encode(list(filters)))


@lru_cache(maxsize=2)
def _matcher_of(as_json: bytes) -> Matcher:
    return Matcher(msgspec.json.decode(as_json, type=list[Filter]))
