"""How a filter is written as text, as in `level!=error`."""

import re
from collections.abc import Iterable
from typing import Any

from hydration_core.filters.spec import FilterType

# Those that --where takes. A query takes the comparisons too.
WHERE_SIGNS = {"=": "eq", "!=": "neq", "=~": "regex", "!~": "nregex", "*=": "contains", "!*=": "ncontains"}
OPERATION_OF = WHERE_SIGNS | {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
SIGN_OF = {operation: sign for sign, operation in OPERATION_OF.items()}

# What a query takes with no quotes. After a doubled or reversed sign, a value would silently find nothing.
BARE_FIELD = re.compile(r"""[^\s(),"'=!<>*~]+""")
BARE_VALUE = re.compile(r"""[^\s(),"'=!<>~][^\s(),"]*""")
BARE_FILE_NAME = re.compile(r"""[^\s(),"]+""")
# As a bare field, these name a type of filter, or join filters.
TYPE_WORDS: dict[str, FilterType] = {"message": "message", "anywhere": "anywhere"}
KEYWORDS = ("and", "or", "not")
_VALUES_SHOWN = 5
# Chat programs and word processors put these in place of quotes.
_OTHER_QUOTES = ("\u201c", "\u201d", "\u201e", "\u2018", "\u2019", "`")


def any_sign(signs: Iterable[str]) -> re.Pattern[str]:
    """Longest first, so that `=~` is not taken for `=` and a value that starts with `~`."""
    return re.compile("|".join(map(re.escape, sorted(signs, key=len, reverse=True))))


def likely_mistake(bare_value: str, operation: str) -> str | None:
    """Why its writer probably does not mean this text itself. A query takes such a value only in quotes."""
    if bare_value.startswith("@"):
        return "only in, word and cidr take a file"
    if bare_value.startswith(_OTHER_QUOTES):
        return f'{bare_value[0]} does not quote a value, as " does'
    if "*" in (bare_value[0], bare_value[-1]) and operation not in ("regex", "nregex"):
        return "* is no wildcard: use *= for a part of a value, or =~ for a pattern"
    if bare_value == "null" and operation in ("eq", "neq", "in", "nin"):
        return 'a field that is null is absent, and =~ "(?s).*" tests that one is present'
    return None


def spell(spec: dict[str, Any]) -> str:
    """A filter in its JSON form, as a query would state it. A long list is cut short."""
    if "filters" in spec:
        joiner = f" {spec['type']} "
        return f"({joiner.join(map(spell, spec['filters']))})"
    subject = _field(spec["field"]) if spec.get("field") else spec["type"]
    operation = spec["operation"]
    operand = _list(spec["values"], operation) if "values" in spec else _value(spec["value"], operation)
    return subject + SIGN_OF.get(operation, f" {operation} ") + operand


def _field(name: str) -> str:
    is_reserved = name in TYPE_WORDS or name.lower() in KEYWORDS
    return name if BARE_FIELD.fullmatch(name) and not is_reserved else _quoted(name)


def _value(text: str, operation: str) -> str:
    return text if BARE_VALUE.fullmatch(text) and not likely_mistake(text, operation) else _quoted(text)


def _list(values: list[str], operation: str) -> str:
    more = f" and {len(values) - _VALUES_SHOWN:,} more" if len(values) > _VALUES_SHOWN else ""
    return f"({', '.join(_value(each, operation) for each in values[:_VALUES_SHOWN])}{more})"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'"|\\(?=["\\]|\Z)', r"\\\g<0>", text) + '"'
