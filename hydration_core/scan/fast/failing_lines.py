"""Finds the lines that could fail their object. They are read whatever the filters are."""

from functools import lru_cache

import stringzilla
from ahocorasick_rs import BytesAhoCorasick

from hydration_core.formats import declared
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.reader import ObjectReader

_searcher = lru_cache(maxsize=16)(BytesAhoCorasick)


def may_hold_long_line(lines: Lines) -> bool:
    """A line that is long enough to pass a limit covers one of these stretches."""
    step = declared.SHORTEST_PAST_A_LIMIT // 2
    return any(
        stringzilla.find(piece, b"\n", at, at + step) < 0
        for piece in lines.pieces
        for at in range(0, len(piece) - step, step)
    )


def marked(lines: Lines, reader: ObjectReader) -> set[int]:
    if lines.lacks_marks or not (marks := declared.failing_marks(reader)):
        return set()
    starts, end = [], 0
    for _, at, _ in _searcher(marks).find_matches_as_indexes(lines.data):
        if at >= end:
            starts.append(lines.data.rfind(b"\n", 0, at) + 1)
            end = lines.data.find(b"\n", at)
    return set(lines.numbers(starts))
