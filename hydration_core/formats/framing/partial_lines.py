"""Joins the pieces into which a container runtime cuts a long line: each is marked `P`, and the last `F`."""

from collections.abc import Iterator

from hydration_core.formats import runtime_prefix
from hydration_core.formats.errors import MAX_RECORD_BYTES, OVERSIZED, ReadErrors
from hydration_core.formats.framing.buffer import Buffer

# The other stream's lines may come between the pieces. After this many, the rest is taken for lost.
_MAX_LINES_BETWEEN = 1000


def is_partial(line: bytes) -> bool:
    prefix = runtime_prefix.IN_BYTES.match(line)
    return prefix is not None and prefix["mark"] == b"P"


def joined_lines(buffer: Buffer, errors: ReadErrors) -> Iterator[bytes]:
    """Reads from a partial line until none is open. A joined line has the time of its first piece."""
    open_lines: dict[bytes, bytearray] = {}
    between = 0
    while (
        (line := buffer.line())
        and (piece := runtime_prefix.IN_BYTES.match(line))
        and between < _MAX_LINES_BETWEEN
    ):
        buffer.skip_line()
        time, stream, mark = piece.groups()
        between = 0 if stream in open_lines else between + 1
        joined = open_lines.setdefault(stream, bytearray(b"%b %b F " % (time, stream)))
        if len(joined) <= MAX_RECORD_BYTES:
            joined += line[piece.end() : -1]
        if mark == b"F":
            yield from _ended(open_lines.pop(stream), errors)
            if not open_lines:
                return
    for joined in open_lines.values():
        yield from _ended(joined, errors)


def _ended(joined: bytearray, errors: ReadErrors) -> Iterator[bytes]:
    if len(joined) > MAX_RECORD_BYTES:
        errors.note(OVERSIZED)
    else:
        yield bytes(joined) + b"\n"
