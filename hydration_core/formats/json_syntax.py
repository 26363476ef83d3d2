"""Patterns that follow JSON's brackets and commas past its strings, in linear time."""

import re

# One that is left open runs to the end, so that no search starts again inside it.
STRING = rb'"(?:[^"\\]++|\\.|(?!))*+"?'
# Its group is the next bracket, or empty at the end.
UP_TO_BRACKET = re.compile(rb'(?s)(?:[^"{}\[\]]++|%b|(?!))*+([{}\[\]]?)' % STRING)

_CLOSING = rb"\s*+(?:[}\]]|\Z)"
_find_trailing_comma = re.compile(b"," + _CLOSING).search
_UP_TO_TRAILING_COMMA = re.compile(
    rb'(?s)((?:[^",{\[]++|%b|[{\[]\s*+,?|,(?!%b)|(?!))*+),?' % (STRING, _CLOSING)
)


def without_trailing_commas(text: bytes) -> bytes:
    """Those that follow the last value of an object, an array or the whole text."""
    return b"".join(_UP_TO_TRAILING_COMMA.findall(text)) if _find_trailing_comma(text) else text
