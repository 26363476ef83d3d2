"""Rules out, for a whole block, that a line is nested past the limit."""

from collections.abc import Sequence

import stringzilla

from hydration_core.formats.decoding import MAX_DEPTH
from hydration_core.formats.framing.lines import Lines

# The fewest bytes that one level takes.
_ARRAY_BYTES, _OBJECT_BYTES = len("[]"), len('{"":}')


def any_may_be_too_deep(lines: Lines, numbers: Sequence[int]) -> bool:
    """Of the lines with these numbers, which are valid JSON."""
    if lines.starts is None:
        return may_hold_too_deep(lines.data)
    if len(numbers) < lines.count / 10:
        return may_hold_too_deep(b"".join(lines.some(numbers)))
    longest = int((lines.starts[1:] - lines.starts[:-1]).max(initial=len(lines.data) - lines.starts[-1]))
    # A short line has no room for that many objects, so arrays would have to make up the rest. They are rarer.
    arrays = (MAX_DEPTH * _OBJECT_BYTES - longest) // (_OBJECT_BYTES - _ARRAY_BYTES)
    if arrays > MAX_DEPTH // 4 and not _any_holds_more(lines.data, [b"["], arrays):
        return False
    return may_hold_too_deep(lines.data)


def may_hold_too_deep(lines: bytes) -> bool:
    return _any_holds_more(lines, [b"{", b"["] if b"[" in lines else [b"{"], MAX_DEPTH)


def _any_holds_more(lines: bytes, brackets: list[bytes], most: int) -> bool:
    """Counts in runs of lines, each as long as the last count suggests will stay under the limit."""
    count, start, step = stringzilla.Str(lines).count, 0, 4096
    while start < len(lines):
        end = lines.rfind(0x0A, start, start + step) + 1 or lines.find(0x0A, start) + 1
        found = sum([count(bracket, start, end) for bracket in brackets])
        step = (end - start) * (most * 4 // 5) // (found + 1)
        if found <= most:
            start = end
        elif lines.find(0x0A, start) + 1 == end:
            return True
    return False
