"""Rules out, for a whole block, that a line is nested past the limit."""

from collections.abc import Sequence

import stringzilla

from hydration_core.formats.decoding import MAX_DEPTH
from hydration_core.formats.framing.lines import Lines


def any_may_be_too_deep(lines: Lines, numbers: Sequence[int]) -> bool:
    """Of the lines with these numbers, which are valid JSON."""
    if lines.starts is None:
        return may_hold_too_deep(lines.data)
    if len(numbers) < lines.count / 10:
        return may_hold_too_deep(b"".join(lines.some(numbers)))
    longest = (lines.starts[1:] - lines.starts[:-1]).max(initial=len(lines.data) - lines.starts[-1])
    shortest_level = b"[]" if b"[" in lines.data else b'{"":}'
    return longest > MAX_DEPTH * len(shortest_level) and may_hold_too_deep(lines.data)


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
