"""The query text, read into filters.

query     = all {"or" all}
all       = term {"and" term}
term      = "(" query ")" | quoted text | field operation operand
operation = a sign | a name | "not" and a name
operand   = value | "@" file | "(" item {"," item} ")"
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from hydration_core.errors import InvalidError
from hydration_core.filters import signs, spec
from hydration_core.filters.operations import operation_names
from hydration_core.filters.query_tokens import Tokens
from hydration_core.filters.signs import KEYWORDS, OPERATION_OF, TYPE_WORDS
from hydration_core.filters.spec import Filter, FilterType

# Takes a file's name, and gives each of its values with the number of its line. Raises InvalidError.
ListReader = Callable[[str], dict[str, int]]

_MAX_PARENTHESES = 50
_SIGN = signs.any_sign(OPERATION_OF)


class _Place(NamedTuple):
    """Where a value was written."""

    at: int
    # Its file and line, if it came from one.
    source: str = ""


def with_query(filters: Sequence[Filter], text: str, read_list: ListReader | None = None) -> list[Filter]:
    """The filters, which have passed `spec.check`, and then the query's, checked too.

    An error names its position in the text, counted from 1. Without `read_list`, a file is refused.
    """
    return [*filters, *_Parser(text, filters, read_list).filters()]


class _Parser:
    def __init__(self, text: str, others: Sequence[Filter], read_list: ListReader | None) -> None:
        self._tokens, self._read_list = Tokens(text), read_list
        # The limits hold for the other filters and the query together.
        self._conditions = sum(1 for _ in spec.conditions_in(others))
        self._costs = spec.pattern_costs(others)
        self._parentheses = 0

    def filters(self) -> list[Filter]:
        if self._tokens.is_at_end():
            return []
        start, whole = self._tokens.at, self._any()
        if not self._tokens.is_at_end():
            self._tokens.expected("and, or, or the end")
        filters = whole.members if whole.type == "and" else [whole]
        if max(map(_depth, filters)) > spec.MAX_DEPTH:
            self._tokens.fail(start, spec.TOO_DEEP)
        return filters

    def _any(self) -> Filter:
        return self._group("or", self._all)

    def _all(self) -> Filter:
        return self._group("and", self._term)

    def _group(self, kind: FilterType, member: Callable[[], Filter]) -> Filter:
        members = [member()]
        while self._tokens.take_name(kind):
            members.append(member())
        if len(members) == 1:
            return members[0]
        flat = [inner for each in members for inner in (each.members if each.type == kind else [each])]
        return Filter(type=kind, filters=flat)

    def _term(self) -> Filter:
        start = self._tokens.at
        if not self._tokens.take_mark("("):
            return self._condition()
        self._parentheses += 1
        if self._parentheses > _MAX_PARENTHESES:
            self._tokens.fail(start, f"more than {_MAX_PARENTHESES} parentheses are open")
        inner = self._any()
        if not self._tokens.take_mark(")"):
            self._tokens.expected(f"and, or, or a ) for the ( at position {start + 1}")
        self._parentheses -= 1
        return inner

    def _condition(self) -> Filter:
        start = self._tokens.at
        name = self._tokens.take_quoted()
        if name is not None and self._is_at_end_of_term():
            return self._checked(
                Filter(type="anywhere", operation="word", value=name), start, [_Place(start)]
            )
        kind: FilterType = "labels"
        if name is None:
            name = self._field()
            if name in TYPE_WORDS:
                name, kind = "", TYPE_WORDS[name]
        operation = self._operation()
        takes = operation_names()[operation].takes
        partial = Filter(field=name, operation=operation, type=kind)
        if "value" in takes and not ("values" in takes and self._tokens.is_at("(", "@")):
            value, place = self._value(operation)
            return self._checked(msgspec.structs.replace(partial, value=value), start, [place])
        values, places = zip(*self._list(operation), strict=True)
        return self._checked(msgspec.structs.replace(partial, values=list(values)), start, places)

    def _is_at_end_of_term(self) -> bool:
        return (
            self._tokens.is_at_end() or self._tokens.is_at(")") or self._tokens.next_name() in ("and", "or")
        )

    def _field(self) -> str:
        wanted = "a field, a quoted text or ("
        if (name := self._tokens.next_name()) in KEYWORDS:
            self._tokens.expected(
                wanted, ": negate the operation, as in != or not in" if name == "not" else ""
            )
        return self._tokens.take(signs.BARE_FIELD) or self._tokens.expected(wanted)

    def _operation(self) -> str:
        if sign := self._tokens.take(_SIGN):
            return OPERATION_OF[sign]
        names = {name: name for name in operation_names()}
        wanted = f"an operation ({' '.join(OPERATION_OF)} in word cidr)"
        hint = ": to look for a text anywhere, quote it" if self._is_at_end_of_term() else ""
        if self._tokens.take_name("not"):
            names = {kind.name: kind.negation for kind in operation_names().values() if kind.negation}
            wanted = f"one of {', '.join(names)}"
        if (name := self._tokens.next_name()) not in names:
            self._tokens.expected(wanted, hint)
        self._tokens.take_name(name)
        return names[name]

    def _list(self, operation: str) -> list[tuple[str, _Place]]:
        if self._tokens.is_at("@"):
            return self._item(operation)
        if not self._tokens.take_mark("("):
            self._tokens.expected("a list, as (a, b) or @file")
        items = self._item(operation)
        while self._tokens.take_mark(","):
            if len(items) >= spec.MAX_VALUES:
                self._tokens.fail(self._tokens.at, f"a list has at most {spec.MAX_VALUES:,} values")
            items += self._item(operation)
        if not self._tokens.take_mark(")"):
            self._tokens.expected("a comma or )")
        return items

    def _item(self, operation: str) -> list[tuple[str, _Place]]:
        start = self._tokens.at
        if not self._tokens.take_mark("@"):
            return [self._value(operation)]
        if not self._read_list:
            self._tokens.fail(
                start, "only the commands read a file: list the values, and quote one that starts with @"
            )
        name = self._tokens.take_quoted() or self._tokens.take(signs.BARE_FILE_NAME)
        if not name:
            self._tokens.expected("a file's name")
        try:
            lines = self._read_list(name)
        except InvalidError as error:
            self._tokens.fail(start, str(error))
        return [(value, _Place(start, f"{name}, line {line}: ")) for value, line in lines.items()]

    def _value(self, operation: str) -> tuple[str, _Place]:
        start = self._tokens.at
        if (value := self._tokens.take_quoted()) is None:
            value = self._tokens.take(signs.BARE_VALUE) or self._tokens.expected("a value")
            if mistake := signs.likely_mistake(value, operation):
                self._tokens.fail(start, f"{mistake}. To look for this very text, quote it")
        return value, _Place(start)

    def _checked(self, condition: Filter, start: int, places: Sequence[_Place]) -> Filter:
        self._conditions += 1
        if self._conditions > spec.MAX_FILTERS:
            self._tokens.fail(start, f"at most {spec.MAX_FILTERS} filters are allowed")
        if problem := spec.condition_problem(condition, self._costs):
            is_of_value = problem.key == "value" or problem.item is not None
            at, source = places[problem.item or 0] if is_of_value else _Place(start)
            self._tokens.fail(at, source + problem.reason)
        return condition


def _depth(each: Filter) -> int:
    return 1 + max(map(_depth, each.members)) if each.is_group else 0
