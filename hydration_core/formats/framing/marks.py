"""The bytes that show a line to need a closer look, and one search of a block for them all."""

import re
from codecs import BOM_UTF8 as BOM
from collections.abc import Iterator

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from hydration_core.formats import runtime_prefix
from hydration_core.formats.framing.lines import Lines, Piece
from hydration_core.formats.times.zones import SEVERAL_MEANINGS

# A crash can leave a run of NULs in a file, after which the next line starts.
_HOLE_BYTES = 4
HOLE = re.compile(rb"\0{%d,}" % _HOLE_BYTES)
# Where objects may meet on one line. The search is several times slower for needles of two bytes.
_JOINTS = [
    [b'}{"', b"}{ ", b"}{}", b"}{\n"],
    [b"}{\t", b"}\t{", b"} {"],
    [b"}  ", b"}\t\t", b"} \t", b"}\t "],
    [b"}" + BOM, b"}[{"],
]
find_joint = re.compile(b"|".join(re.escape(joint) for alike in _JOINTS for joint in alike)).search

# The library deals needles into eight buckets in turn, and stops at any mix of one bucket's first bytes.
# With unlike needles in one bucket, it stops in every line of an access log, and takes five times as long.
_BUCKETS = [
    *_JOINTS,
    list(SEVERAL_MEANINGS),
    [mark[-4:] for mark in runtime_prefix.PARTIAL_MARKS],
    [b"\n" + BOM],
    [b"\0" * _HOLE_BYTES],
]
_NEEDLES = [bucket[turn % len(bucket)] for turn in range(max(map(len, _BUCKETS))) for bucket in _BUCKETS]
_search = BytesAhoCorasick(_NEEDLES, matchkind=MatchKind.LeftmostFirst).find_matches_as_indexes


def are_in(piece: Piece) -> bool:
    return piece[: len(BOM)] == BOM or bool(_search(piece))


def marked_lines(lines: Lines) -> Iterator[int]:
    """Where those start that framing must look into. It also sets `lacks_marks`."""
    if lines.lacks_marks:
        return
    data, searched = lines.data, 0
    found = _search(data)
    lines.lacks_marks = not (found or data.startswith(BOM))
    if data.startswith(BOM):
        yield 0
    for needle, at, _ in found:
        at += data[at] == 0x0A
        if at >= searched and _NEEDLES[needle] not in SEVERAL_MEANINGS:
            yield data.rfind(b"\n", searched, at) + 1 or searched
            searched = data.find(b"\n", at) + 1
