"""Rules out, for a whole block, that a line is nested past the limit."""

import stringzilla

from hydration_core.formats.decoding import MAX_DEPTH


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
