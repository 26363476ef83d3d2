"""logfmt: pairs, such as `level=info msg="not paid"`."""

import json
import re
from typing import Any

from hydration_core.formats.decoding import without_surrogates
from hydration_core.formats.shapes.entry import add, typed

_NAME = r"""[A-Za-z_@][^\s="'{}\[\](),;:?&]*+"""
_QUOTED = r'"[^"\\]*+(?:\\.[^"\\]*+|(?!))*+"'
_BARE = r'(?!["=])\S*+'
_PAIR = rf"{_NAME}=(?:{_QUOTED}|{_BARE})(?:[ \t]++|\Z)"
_FLAG = r"[A-Za-z_][\w.-]*+(?:[ \t]++|\Z)"
_TOKENS = re.compile(rf"({_NAME})=(?:({_QUOTED})|({_BARE}))|\S++", re.ASCII)
# Firewalls send it with syslog's priority in front.
_LINE = re.compile(rf"(?:<\d{{1,3}}>)?(?P<pairs>{_PAIR}(?:{_PAIR}|{_FLAG}|(?!))*+)", re.ASCII)
_MAX_PAIRS = 10_000
# Fewer pairs than this for each word without a value is prose.
_PAIRS_PER_FLAG = 3


def pairs_in(text: str) -> dict[str, Any] | None:
    """None if it is not logfmt."""
    if "=" not in text or text.count("=") > _MAX_PAIRS or not (line := _LINE.fullmatch(text)):
        return None
    tokens = _TOKENS.findall(line["pairs"])
    pairs = [token for token in tokens if token[0]]
    is_base64 = len(pairs) == 1 and not any(pairs[0][1:])
    if is_base64 or (len(tokens) - len(pairs)) * _PAIRS_PER_FLAG > len(pairs):
        return None
    fields: dict[str, Any] = {}
    for name, quoted, bare in pairs:
        if bare != "-":
            add(fields, name, _unquoted(quoted) if quoted else typed(bare))
    return fields


def _unquoted(quoted: str) -> str:
    if "\\" in quoted:
        try:
            return str(json.loads(without_surrogates(quoted), strict=False))
        except ValueError:
            pass  # an escape that JSON does not have, as in a Windows path
    return quoted[1:-1]
