"""logfmt: nothing but pairs, such as `level=info msg="not paid"`."""

import json
import re
from typing import Any

from hydration_core.formats.decoding import without_surrogates
from hydration_core.formats.shapes.entry import add, typed

_NAME = r"""[A-Za-z_@][^\s="'{}\[\](),;:?&]*+"""
_QUOTED = r'"[^"\\]*+(?:\\.[^"\\]*+|(?!))*+"'
_BARE = r'(?!["=])\S*+'
_PAIRS = re.compile(rf"({_NAME})=(?:({_QUOTED})|({_BARE}))[ \t]*+", re.ASCII)
_ALL_PAIRS = re.compile(rf"(?:{_NAME}=(?:{_QUOTED}|{_BARE})(?:[ \t]++|\Z)|(?!))++", re.ASCII)
_MAX_PAIRS = 10_000


def pairs_in(text: str) -> dict[str, Any] | None:
    """None if it is not logfmt."""
    if "=" not in text or not _ALL_PAIRS.fullmatch(text) or text.count("=") > _MAX_PAIRS:
        return None
    pairs = _PAIRS.findall(text)
    if len(pairs) == 1 and not any(pairs[0][1:]):
        return None  # as base64 ends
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
