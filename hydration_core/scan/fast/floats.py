"""Finds floats that a line spells in one way and filters see in another, such as `1.23456e5` for 123456."""

import re
from decimal import Decimal

# Text that could be a part of what filters see of a float.
PART_OF_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]*(?:e-?[0-9]*)?")
# What the patterns below need to stand unescaped.
CHARACTERS = '": [,-0123456789.eE'

_SPACE = rb"(?:[ \t\r]|\\+[nrt])*"
_MANY_DIGITS = b"|".join(rb"[0-9]{%d}\.[0-9]{%d}" % (whole, 16 - whole) for whole in range(1, 16))
# A float whose text may not be a part of its spelling. It has an exponent, is so small that its text has one,
# or has more digits than a float keeps.
UNDER_ANY_KEY = rb"[:,\[]%b-?(?:[0-9.]+[eE]|0\.0000|[0-9]{16,}\.|%b)" % (_SPACE, _MANY_DIGITS)

_PLAIN_NUMBER = re.compile(r"-?([0-9]{1,30}(?:\.[0-9]{1,30})?)")
# A spelling that rounds to a float, and that float's text, differ by less than this share of it.
_ROUNDING = Decimal("1e-15")
_MAX_DIGITS = 10
# Fewer are in most lines, and could also be a float's exponent.
_MIN_DIGITS = 4


def under_key(key: str) -> bytes:
    """A pattern for the key, which may stand inside a message, before a float or an array that could hold one."""
    spelt = b"".join(rb"\x%02x" % byte for byte in key.encode())
    return spelt + rb'\\*"%b:%b(?:\[|-?[0-9]+[.eE])' % (_SPACE, _SPACE)


def parts_of_spellings(number: str) -> list[str]:
    """Any spelling of a float with this very text holds one of these. There are none if that cannot be said.

    They are the first digits of the numbers just below and above it, with a point at any place or none.
    """
    if not (plain := _PLAIN_NUMBER.fullmatch(number)):
        return []
    starts = [_first_digits(Decimal(plain[1]) * factor) for factor in (1 - _ROUNDING, 1 + _ROUNDING)]
    if min(map(len, starts)) < _MIN_DIGITS:
        return []
    return [*starts, *(f"{each[:at]}.{each[at:]}" for each in starts for at in range(1, len(each)))]


def _first_digits(number: Decimal) -> str:
    return "".join(map(str, number.as_tuple().digits[:_MAX_DIGITS])).rstrip("0")
