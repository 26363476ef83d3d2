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
BARE_VALUE = re.compile(r"""[^\s(),"'=<>~][^\s(),"]*""")
# As a bare field, these name a type of filter, or join filters.
TYPE_WORDS: dict[str, FilterType] = {"message": "message", "anywhere": "anywhere"}
KEYWORDS = ("and", "or", "not")
_VALUES_SHOWN = 5


def any_sign(signs: Iterable[str]) -> re.Pattern[str]:
    """Longest first, so that `=~` is not taken for `=` and a value that starts with `~`."""
    return re.compile("|".join(map(re.escape, sorted(signs, key=len, reverse=True))))


def spell(spec: dict[str, Any]) -> str:
    """A filter in its JSON form, as a query would state it. A long list is cut short."""
    if "filters" in spec:
        joiner = f" {spec['type']} "
        return f"({joiner.join(map(spell, spec['filters']))})"
    subject = _field(spec["field"]) if spec.get("field") else spec["type"]
    operand = _list(spec["values"]) if "values" in spec else _value(spec["value"])
    return subject + SIGN_OF.get(spec["operation"], f" {spec['operation']} ") + operand


def _field(name: str) -> str:
    is_reserved = name in TYPE_WORDS or name.lower() in KEYWORDS
    return name if BARE_FIELD.fullmatch(name) and not is_reserved else _quoted(name)


def _value(text: str) -> str:
    return text if BARE_VALUE.fullmatch(text) and not text.startswith("@") else _quoted(text)


def _list(values: list[str]) -> str:
    more = f" and {len(values) - _VALUES_SHOWN:,} more" if len(values) > _VALUES_SHOWN else ""
    return f"({', '.join(map(_value, values[:_VALUES_SHOWN]))}{more})"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'"|\\(?=["\\]|\Z)', r"\\\g<0>", text) + '"'
