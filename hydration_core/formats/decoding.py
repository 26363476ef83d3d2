"""One line of JSON, decoded within limits, and as leniently as real writers need."""

import json
import math
import re
from functools import partial
from itertools import accumulate
from typing import Any

import msgspec
import stringzilla

from hydration_core.formats import crowded
from hydration_core.formats.errors import RecordError
from hydration_core.formats.json_syntax import UP_TO_BRACKET, without_trailing_commas

# What lies deeper is kept as its JSON text.
MAX_DEPTH = 200
# Each takes up to 200 bytes of memory, for as few as 3 of text.
MAX_CONTAINERS = 1_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'{}[]"'))
_STEPS = dict(zip(b"{}[]", (1, -1, 1, -1), strict=True))
# Other escapes and whole pairs are matched too, so that the search never starts inside one.
_SURROGATE = re.compile(r"(\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\[^u])|\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
# Python refuses to convert an integer of more than 4,300 digits.
_MAX_DIGITS = 4000

_skip = msgspec.json.Decoder(msgspec.Raw).decode
_decode = msgspec.json.Decoder().decode


def _float_or_text(text: str) -> float | str:
    return number if math.isfinite(number := float(text)) else text


def _int_or_text(text: str) -> int | str:
    return int(text) if len(text) <= _MAX_DIGITS else text


# NaN and the infinities become text, since no backend takes them as numbers.
_lenient_decoder = partial(
    json.JSONDecoder, strict=False, parse_constant=str, parse_int=_int_or_text, parse_float=_float_or_text
)
_lenient = _lenient_decoder()
_exact_decoder = partial(_lenient_decoder, parse_float=str)
_exact = _exact_decoder()


def loads(line: bytes) -> Any:
    """None if it is not JSON. Raises RecordError past the limit."""
    line = _within_limits(line)
    try:
        if len(line) > crowded.MANY and crowded.is_crowded(line):
            return crowded.Decoder(_lenient_decoder, _repaired).decode(line)
        return _decode_leniently(line)
    except (ValueError, RecursionError):
        return None


def loads_exactly(line: bytes) -> Any:
    """For a line that `loads` took: the same, with each float as the text that it was written in."""
    line = _within_limits(line)
    if len(line) > crowded.MANY and crowded.is_crowded(line):
        return crowded.Decoder(_exact_decoder, _repaired).decode(line)
    return _exact.decode(_repaired(line))


def is_json(text: bytes) -> bool:
    try:
        return is_strict_json(text) or loads(text) is not None
    except RecordError:
        return True


def is_strict_json(text: bytes) -> bool:
    try:
        return bool(_skip(text))
    except (msgspec.DecodeError, RecursionError):
        return False


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _decode_leniently(line: bytes) -> Any:
    try:
        return _decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return _lenient.decode(_repaired(line))


def _within_limits(line: bytes) -> bytes:
    if len(line) <= MAX_DEPTH or stringzilla.count_byteset(line, b"{[") <= MAX_DEPTH:
        return line
    brackets = _brackets_outside_strings(line)
    if len(brackets) > 2 * MAX_CONTAINERS:
        raise RecordError(f"a record holds more than {MAX_CONTAINERS:,} JSON objects and arrays")
    is_too_deep = max(accumulate(map(_STEPS.__getitem__, brackets), initial=0)) > MAX_DEPTH
    return _with_deep_values_quoted(line) if is_too_deep else line


def _with_deep_values_quoted(line: bytes) -> bytes:
    """A value that never closes is left out, so what is left is no JSON either."""
    result, depth, start = bytearray(), 0, 0
    for match in UP_TO_BRACKET.finditer(line):
        if not match[1]:
            break
        step = _STEPS[match[1][0]]
        depth += step
        if (depth, step) == (MAX_DEPTH + 1, 1):
            result += line[start : match.start(1)]
            start = match.start(1)
        elif (depth, step) == (MAX_DEPTH, -1):
            result += msgspec.json.encode(line[start : match.end()].decode(errors="replace"))
            start = match.end()
    return bytes(result) if depth > MAX_DEPTH else bytes(result + line[start:])


def _brackets_outside_strings(line: bytes) -> bytes:
    structure = line.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    return b"".join(structure.replace(b'""', b"").split(b'"')[::2])


def _repaired(line: bytes) -> str:
    return without_surrogates(without_trailing_commas(line).decode(errors="replace"))


def without_surrogates(text: str) -> str:
    """JSON can escape half of a surrogate pair, which is no character. It becomes U+FFFD."""
    if "\\ud" in text or "\\uD" in text:
        return _SURROGATE.sub(lambda match: match[1] or "\ufffd", text)
    return text
