"""One line of JSON, decoded within limits."""

import math
import re
from itertools import accumulate
from typing import Any

import msgspec
import stringzilla

from hydration_core.formats.errors import RecordError as RecordError

MAX_DEPTH = 200
# Each takes up to 200 bytes of memory, for as few as 3 of text.
_MAX_CONTAINERS = 1_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'{}[]"'))
_STEPS = dict(zip(b"{}[]", (1, -1, 1, -1), strict=True))
# Other escapes and whole pairs are matched too, so that the search never starts inside one.
_SURROGATE = re.compile(r"(\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\[^u])|\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_HUGE_INTEGER = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|(?<![0-9.eE+-])(-?[1-9][0-9]{4000,}+)(?![.eE])')


_TOO_DEEP = f"a record is JSON nested more than {MAX_DEPTH} deep"

skip_json = msgspec.json.Decoder(msgspec.Raw).decode
_decode = msgspec.json.Decoder().decode
_decode_object = msgspec.json.Decoder(dict).decode
_decode_any_float = msgspec.json.Decoder(
    float_hook=lambda text: number if math.isfinite(number := float(text)) else text
).decode
_decode_floats_as_text = msgspec.json.Decoder(float_hook=str).decode


def may_be_too_deep(line: bytes) -> bool:
    return len(line) > MAX_DEPTH and bool(stringzilla.count_byteset(line, b"{[") > MAX_DEPTH)


def may_hold_too_deep(lines: bytes) -> bool:
    """Counts brackets in runs of lines, each as long as the last count suggests will stay under the limit."""
    count, start, step = stringzilla.Str(lines).count, 0, 4096
    has_arrays = b"[" in lines
    while start < len(lines):
        end = lines.rfind(0x0A, start, start + step) + 1 or lines.find(0x0A, start) + 1
        brackets = count(b"{", start, end) + (has_arrays and count(b"[", start, end))
        step = (end - start) * (MAX_DEPTH - 30) // (brackets + 1)
        if brackets <= MAX_DEPTH:
            start = end
        elif lines.find(0x0A, start) + 1 == end:
            return True
    return False


def loads(line: bytes) -> Any:
    """None if it is not JSON. Raises RecordError past the limits."""
    brackets = b""
    if may_be_too_deep(line):
        brackets = _brackets_outside_strings(line)
        if len(brackets) > 2 * _MAX_CONTAINERS:
            raise RecordError(f"a record holds more than {_MAX_CONTAINERS:,} JSON objects and arrays")
    try:
        try:
            document = _decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            document = _decode_any_float(_repaired(line))
    except msgspec.DecodeError:
        return None
    except RecursionError:
        raise RecordError(_TOO_DEEP) from None
    if brackets and max(accumulate(map(_STEPS.__getitem__, brackets))) > MAX_DEPTH:
        raise RecordError(_TOO_DEEP)
    return document


def loads_objects(lines: list[bytes]) -> list[dict[str, Any]] | None:
    """`loads` for many that are not nested too deep. None unless each is an object that needs no repair."""
    try:
        return list(map(_decode_object, lines))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def loads_exactly(line: bytes) -> Any:
    """For a line that `loads` took: the same, with each float as the text that it was written in."""
    return _decode_floats_as_text(_repaired(line))


def is_json(text: bytes) -> bool:
    return _is_valid(text) or _is_valid(_repaired(text))


def is_shallow_object(line: bytes) -> bool:
    """If true, `loads` would take it. It costs less than finding out."""
    return line[0] == 0x7B and not may_be_too_deep(line) and _is_valid(line)


def _is_valid(text: bytes | str) -> bool:
    try:
        return bool(skip_json(text))
    except (msgspec.DecodeError, RecursionError):
        return False


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _brackets_outside_strings(line: bytes) -> bytes:
    structure = line.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    return b"".join(structure.replace(b'""', b"").split(b'"')[::2])


def _repaired(line: bytes) -> str:
    """Valid JSON can hold what Python cannot: bad bytes and half pairs become U+FFFD, huge integers text."""
    text = line.decode(errors="replace")
    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATE.sub(lambda match: match[1] or "\ufffd", text)
    if len(text) > 4000:
        text = _HUGE_INTEGER.sub(lambda match: match[1] or f'"{match[2]}"', text)
    return text
