"""What a pattern can cost RE2, worked out from its text, since compiling it is one of the costs.

RE2 takes time linear in the text, times the places in the pattern that it must follow at once. In
`.*[0-7].{1000}x`, any of the last 1,000 characters may have begun the match, and a megabyte takes half a minute.
"""

import re
from typing import NamedTuple

from hydration_core.filters.pattern_syntax import tokens

# So few places have few enough combinations for RE2 to remember them all, and then they cost nothing.
_FREE_PLACES = 16
# A class such as \pL compiles to about this many instructions, and `.` or \w to about ten.
_UNICODE_CLASS_SIZE = 1200
_CLASS_SIZE = 10
# Reading a pattern takes time too, even where it compiles to nothing, as `()` does.
_SIZE_OF_READING = 4
_COUNTS = re.compile(r"\{(\d{1,9})(,?)(\d{0,9})\}")


class Cost(NamedTuple):
    # About how many instructions it compiles to, and a charge for its length.
    size: int
    # How many places it may have to follow at once, beyond the free ones.
    places: int


class _Piece(NamedTuple):
    """A character, a class or a group, with its repeat."""

    kind: str
    text: str
    size: int
    # The places in it, if it is entered at one offset of the text only, and if at any.
    places_if_fixed: float = 0
    places_if_floating: float = 0
    varies_in_length: bool = False


def cost_of(pattern: str) -> Cost:
    """It takes any text, valid or not."""
    # Open groups, each a list of branches.
    groups: list[list[list[_Piece]]] = [[[]]]
    for kind, text in tokens(pattern):
        branch = groups[-1][-1]
        if kind == "char":
            branch.append(_Piece(kind, text, 1))
        elif kind == "other":
            size = _CLASS_SIZE + _UNICODE_CLASS_SIZE * len(re.findall(r"\\[pP]", text))
            branch.append(_Piece("class", text, size, 0, 1))
        elif kind == "repeat" and branch:
            branch.append(_repeated(branch.pop(), text))
        elif kind == "bar":
            groups[-1].append([])
        elif kind == "open":
            groups.append([[]])
        elif kind == "close" and len(groups) > 1:
            closed = _group(groups.pop())
            groups[-1][-1].append(closed)
    left_open = [_group(branches) for branches in groups]
    places = sum(group.places_if_fixed for group in left_open)
    size = _SIZE_OF_READING * len(pattern) + sum(group.size for group in left_open)
    return Cost(size, max(0, int(places) - _FREE_PLACES))


def as_whole_match(searched: str) -> str:
    """A pattern that costs as much to match as this one does to search for, from any offset."""
    depth, is_anchored = 0, re.match(r"(?:\(\?[isU]+\))?(?:\^|\\A)(?![*?{])", searched) is not None
    for kind, _ in tokens(searched):
        depth += (kind == "open") - (kind == "close")
        is_anchored &= not (kind == "bar" and depth == 0)
    return searched if is_anchored else f".*(?:{searched})"


def _repeated(piece: _Piece, repeat: str) -> _Piece:
    counts = _COUNTS.match(repeat)
    # RE2 refuses more than 1,000, and says so better than a cost can.
    copies = min(1000, max(1, int(counts[3] or counts[1]))) if counts else 1
    if piece.text == "." and repeat[0] == "*":
        return _Piece("anything", "", piece.size, varies_in_length=True)
    floating = min(copies * max(1, piece.places_if_floating), 1e9)
    fixed = floating if piece.varies_in_length else piece.places_if_fixed
    varies = piece.varies_in_length or not counts or (bool(counts[2]) and counts[1] != counts[3])
    kind = "run" if piece.kind in ("char", "class") else "group"
    return _Piece(kind, "", copies * piece.size, fixed, floating, varies)


def _group(branches: list[list[_Piece]]) -> _Piece:
    pieces = [piece for branch in branches for piece in branch]
    is_choice = len(branches) > 1
    lengths = {
        len(branch) if all(p.kind in ("char", "class") for p in branch) else None for branch in branches
    }
    return _Piece(
        "group",
        "",
        sum(piece.size for piece in pieces),
        sum(_places(branch, floats=False) for branch in branches),
        sum(_places(branch, floats=True) for branch in branches) + is_choice,
        any(piece.varies_in_length for piece in pieces)
        or (is_choice and (None in lengths or len(lengths) > 1)),
    )


def _places(branch: list[_Piece], *, floats: bool) -> float:
    places, kind_before = 0.0, ""
    # Matches of a literal start at least as far apart as it has different characters.
    literal: set[str] = set()
    spacing = 1
    for piece in branch:
        # A run straight after `.*` is followed by its length alone, and the dot in `10.0` is pinned by its literal.
        is_free = (kind_before, piece.kind) in (("anything", "run"), ("char", "class"))
        if not is_free:
            places += piece.places_if_floating / spacing if floats else piece.places_if_fixed
        literal = literal | {piece.text.lower()} if piece.kind == "char" else set()
        spacing = 1 if piece.varies_in_length else max(spacing, len(literal))
        floats, kind_before = floats or piece.varies_in_length, piece.kind
    return places
