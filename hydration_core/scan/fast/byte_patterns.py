"""Finds the lines of a piece in which RE2 finds a pattern."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

from hydration_core.formats.framing.lines import Piece, line_around


@lru_cache(maxsize=16)
def compiled(pattern: bytes) -> Any:
    """Each of its characters is one byte."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


def lines_matching(piece: Piece, pattern: bytes) -> dict[int, bytes]:
    """By their offsets, in order."""
    lines, end, search = {}, 0, compiled(pattern).search
    while match := search(piece, end):
        start, end = line_around(piece, match.start())
        lines[start] = bytes(piece[start:end])
    return lines


def one_of(start: bytes, needles: Sequence[bytes]) -> bytes:
    """A pattern for needles that all start so. RE2 leaps from one such start to the next."""
    rests = sorted(each[len(start) :] for each in needles)
    return b"%b(?:%b)" % (re2.escape(start), b"|".join(map(re2.escape, rests)))
