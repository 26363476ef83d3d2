"""What the bytes of a line must hold if a condition is to pass, in any spelling that JSON allows."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from hydration_core.filters.matcher import Condition, Node
from hydration_core.formats import declared
from hydration_core.scan.fast import floats

# What JSON must escape, and what stands for a bad byte: these are not in the line as they are in the value.
_RESPELT = r'"\\\x00-\x1f\ufffd'
_PLAIN_RUN = re.compile(f"[^{_RESPELT}]+")
# A message can be a record's JSON text, which is written again without its white space.
# A colon that follows anything but a quote is inside a string, where nothing is left out.
_MESSAGE_RUN = re.compile(rf"[^{_RESPELT}{{}}\[\]:,][^{_RESPELT}{{}}\[\],]*")
_MAX_RUNS = 8
_MAX_NEEDLE_BYTES = 64
_MAX_ESCAPES = 24
_MAX_SPACES = 8
# Each takes up to twenty needles. A search for many more costs as much as a second pass with a pattern.
_MAX_NUMBERS_RESPELT = 2


class Clause(NamedTuple):
    """A matching line holds one of the needles or of the escapes, or a match of `unless`."""

    needles: tuple[bytes, ...]
    # The characters that must not be escaped for the needles and `unless` to find their line.
    characters: str
    unless: bytes = b""
    # What stands before each space that a colour code could stand for, as it can in a field from a line of text.
    before_spaces: frozenset[str] = frozenset()

    def escapes(self) -> list[bytes]:
        """How an escape or a colour code starts that could spell one of its characters."""
        return [*self._json_escapes(), *self.colour_codes()]

    def colour_codes(self) -> list[bytes]:
        places = sorted(self.before_spaces) if len(self.before_spaces) <= _MAX_SPACES else [""]
        return [f"{before}{start}".encode() for before in places for start in ("\x1b", r"\u001")]

    def _json_escapes(self) -> list[bytes]:
        units = {char.encode("utf-16-be")[:2].hex() for char in self.characters}
        # Go escapes < > and & all the time, so those are told apart by their last digit.
        starts = {unit if unit[:3] in ("002", "003") else unit[:3] for unit in units}
        spellings = {
            "u" + "".join(each)
            for start in starts
            for each in product(*zip(start, start.upper(), strict=True))
        }
        if len(spellings) > _MAX_ESCAPES:
            return [rb"\u", rb"\/"]
        spellings |= {"/"} if "/" in self.characters else set()
        # In a message, an escape is written inside another string, which may escape any part of it again.
        cut_short = {f"{each[:length]}\\" for each in spellings for length in range(1, len(each))}
        return [f"\\{each}".encode() for each in sorted({*spellings, *cut_short, "u005c", "u005C", "\\\\u"})]


class Either(NamedTuple):
    """A matching line meets all the needs of at least one branch."""

    branches: list[list["Need"]]


Need = Clause | Either


def needs_of(node: Node, is_text: bool) -> list[Need]:
    """Each of them alone finds every line that passes."""
    if isinstance(node, Condition):
        return [] if node.negated or _passes_unspelt(node) else list(_clauses_of(node, is_text))
    branches = [needs_of(member, is_text) for member in node.members]
    if node.needs_all:
        return [need for branch in branches for need in branch]
    return [Either(branches)] if all(branches) else []


def either_of(clauses: Sequence[Clause]) -> Clause:
    """It finds the lines that any of them finds."""
    return Clause(
        tuple(dict.fromkeys(needle for each in clauses for needle in each.needles)),
        "".join(each.characters for each in clauses),
        b"|".join(dict.fromkeys(each.unless for each in clauses if each.unless)),
        frozenset().union(*(each.before_spaces for each in clauses)),
    )


def _passes_unspelt(condition: Condition) -> bool:
    """Whether a facet that tells how a record was read could pass it. Those are only ever true."""
    return condition.field in declared.READING_FACETS or (condition.anywhere and condition.accepts(True))


def _clauses_of(condition: Condition, is_text: bool) -> Iterator[Clause]:
    field = None if condition.anywhere else condition.field
    derived = declared.derived_spellings(field, condition.operation.matches, is_text)
    runs_in = (_PLAIN_RUN if condition.field else _MESSAGE_RUN).findall
    # A float has many spellings, and a pass that rules them out does not pay for one message or an odd key.
    takes_numbers = condition.anywhere or _last_key(condition)
    for any_of in condition.operation.required_literals():
        # The parts of each literal that a line spells as they are, unless with \u or \/.
        runs = [
            sorted(
                (run for run in runs_in(each) if takes_numbers or not floats.PART_OF_NUMBER.fullmatch(run)),
                key=len,
            )
            for each in any_of
        ]
        if len(runs) == 1:
            choices = [[run] for run in runs[0][-_MAX_RUNS:]]
        else:
            choices = [[each[-1] for each in runs]] if all(runs) else []
        for choice in choices:
            if choice and min(map(len, choice)) > 1:
                yield _clause(condition, choice, derived)


def _last_key(condition: Condition) -> str:
    key = condition.field.rpartition(".")[2][-_MAX_NEEDLE_BYTES:]
    return key if _PLAIN_RUN.fullmatch(key) else ""


def _clause(condition: Condition, runs: list[str], derived: list[str]) -> Clause:
    spellings, unless = _for_floats(condition, list(filter(floats.PART_OF_NUMBER.fullmatch, runs)))
    texts = list(dict.fromkeys([*(run[-_MAX_NEEDLE_BYTES:] for run in runs), *derived, *spellings]))
    characters = "".join(set("".join(texts)))
    if not condition.field:
        # JSON text spells a control in its own way, and a literal may be a part of that.
        characters += "\x00\x10"
    if unless:
        characters += _last_key(condition) + floats.CHARACTERS
    of_fields = runs if condition.field or condition.anywhere else []
    before_spaces = frozenset(each for run in of_fields for each in _before_spaces(run[-_MAX_NEEDLE_BYTES:]))
    return Clause(tuple(text.encode() for text in texts), characters, unless, before_spaces)


def _before_spaces(text: str) -> list[str]:
    return [text[max(0, space.start() - 2) : space.start()] for space in re.finditer(" ", text)]


def _for_floats(condition: Condition, numbers: list[str]) -> tuple[list[str], bytes]:
    """More needles, or else a pattern, to find the floats that are seen with one of these numbers in them."""
    if not numbers:
        return [], b""
    if len(numbers) <= _MAX_NUMBERS_RESPELT and not condition.operation.matches_inside_digits:
        spellings = list(map(floats.parts_of_spellings, numbers))
        if all(spellings):
            return list(chain.from_iterable(spellings)), b""
    return [], floats.UNDER_ANY_KEY if condition.anywhere else floats.under_key(_last_key(condition))
