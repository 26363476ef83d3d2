"""Picks JSON lines for a condition with no literal, such as `took > 900`, by what follows the field's name.

A line is passed over if the name, wherever it stands, is a key with a plain value that fails. That spares
decoding the line, and then the message inside it.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats import declared
from hydration_core.formats.decoding import loads
from hydration_core.formats.framing.lines import Piece, line_around
from hydration_core.scan.fast.literals import Clause
from hydration_core.scan.fast.needles import Search, searcher_of
from hydration_core.source import ArchiveSettings

_USABLE_NAME = re.compile(r"[\w@-]{3,64}", re.ASCII)
_TAIL_BYTES = 48
# Inside a message, every quote has the same backslashes before it.
_PLAIN_VALUE = re.compile(
    rb'(\\*)" ?: ?(?P<value>-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null|\1"[ !#-\[\]-~]*\1")(?:\}|\Z)'
)
# A value that is new costs more than to decode its line. So values must repeat, even in a small sample.
_MOST_SHARE_DISTINCT = 0.9
_MOST_REMEMBERED = 2**15


def fit_to_pick_by(nodes: Sequence[Node], settings: ArchiveSettings) -> list[Condition]:
    return [
        node
        for node in nodes
        if isinstance(node, Condition)
        and not node.negated
        and bool(_USABLE_NAME.fullmatch(_name_of(node)))
        and declared.is_named_in_json_lines(node.field, settings)
    ]


class NamedValues:
    def __init__(self, condition: Condition) -> None:
        self._name = _name_of(condition).encode()
        self._find_name = searcher_of([self._name]).find_matches_as_indexes
        self._may_pass = lru_cache(maxsize=_MOST_REMEMBERED)(lambda tail: _may_pass(condition, tail))
        marks = declared.other_marks_in_messages(condition.field)
        escapes = Clause((), "".join([self._name.decode(), *marks])).escapes()
        self._unnamed = Search([mark.encode() for mark in marks], b"", escapes)

    def pays(self, sample: bytes) -> bool:
        """A field outside any message is decoded quickly as it is."""
        tails = [tail for _, tail in self._tails(sample)]
        return self._name + b'\\"' in sample and len(set(tails)) <= _MOST_SHARE_DISTINCT * len(tails)

    def lines_in(self, piece: Piece) -> dict[int, bytes]:
        """By their offsets, in order."""
        data, may_pass = bytes(piece), self._may_pass
        spans = (line_around(data, at) for at, tail in self._tails(data) if may_pass(tail))
        named = {start: data[start:end] for start, end in spans}
        unnamed = self._unnamed.lines_in(data)
        return dict(sorted((named | unnamed).items())) if unnamed else named

    def _tails(self, data: bytes) -> list[tuple[int, bytes]]:
        """Where each mention of the name ends, and what follows up to a comma."""
        return [(at, data[at : at + _TAIL_BYTES].partition(b",")[0]) for _, _, at in self._find_name(data)]


def _name_of(condition: Condition) -> str:
    return condition.field.rpartition(".")[2]


def _may_pass(condition: Condition, tail: bytes) -> bool:
    plain = _PLAIN_VALUE.match(tail)
    # A tail that no comma has cut short may end inside its value.
    if not plain or plain.end("value") == _TAIL_BYTES:
        return True
    document = loads(b'{"value":%b}' % plain["value"].replace(b"\\", b""))
    return document is None or condition.accepts(document["value"])
