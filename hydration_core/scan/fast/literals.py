"""What the bytes of a line must hold if a condition is to pass, in any spelling that JSON allows."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from hydration_core.filters.matcher import Condition
from hydration_core.formats import declared

# What JSON must escape, and what stands for a bad byte: these are not in the line as they are in the value.
_RESPELT = r'"\\\x00-\x1f\ufffd'
_PLAIN_RUN = re.compile(f"[^{_RESPELT}]+")
# A message can be a record's JSON text, which is written again without its white space.
_MESSAGE_RUN = re.compile(rf"[^{_RESPELT}{{}}\[\]:,]+")
_PART_OF_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]*(?:e-?[0-9]*)?")
# After a key, which may stand inside a message: a float, or an array that could hold one.
_BEFORE_FLOAT = rb'\\*"(?:[ \t\r]|\\+[nrt])*:(?:[ \t\r]|\\+[nrt])*(?:\[|-?[0-9]+[.eE])'
_MAX_RUNS = 8
_MAX_LITERALS = 16
_MAX_NEEDLE_BYTES = 64
_MAX_ESCAPES = 24


class Clause(NamedTuple):
    """A matching line holds one of the needles or of the escapes, or a match of `unless`."""

    needles: tuple[bytes, ...]
    # The characters that must not be escaped for the needles and `unless` to find their line.
    characters: str
    unless: bytes = b""

    def escapes(self) -> list[bytes]:
        """How an escape starts that could spell one of its characters."""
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


def clauses_of(condition: Condition, is_text: bool) -> Iterator[Clause]:
    """For a condition that is not negated. Each clause alone finds every line that passes."""
    derived = declared.derived_spellings(condition.field, condition.operation.matches, is_text)
    for any_of in condition.operation.required_literals():
        runs = [sorted(_runs(condition, literal), key=len)[-_MAX_RUNS:] for literal in any_of]
        if len(runs) == 1:
            choices = [[run] for run in runs[0]]
        else:
            choices = [[each[-1] for each in runs]] if all(runs) and len(runs) <= _MAX_LITERALS else []
        for choice in choices:
            if choice and min(map(len, choice)) > 1:
                yield _clause(condition, choice, derived)


def _runs(condition: Condition, literal: str) -> list[str]:
    """The parts of a literal that a line spells as they are, unless with \\u or \\/."""
    runs = (_PLAIN_RUN if condition.field else _MESSAGE_RUN).findall(literal)
    # A float has many spellings. They can be ruled out only under a key that can be searched for.
    return runs if _last_key(condition) else [run for run in runs if not _PART_OF_NUMBER.fullmatch(run)]


def _last_key(condition: Condition) -> str:
    key = condition.field.rpartition(".")[2][-_MAX_NEEDLE_BYTES:]
    return key if _PLAIN_RUN.fullmatch(key) else ""


def _clause(condition: Condition, runs: list[str], derived: list[str]) -> Clause:
    texts = list(dict.fromkeys([*(run[-_MAX_NEEDLE_BYTES:] for run in runs), *derived]))
    needles, characters = tuple(text.encode() for text in texts), "".join(texts)
    if not condition.field:
        # JSON text spells a control in its own way, and a literal may be a part of that.
        characters += "\x00\x10"
    if not any(map(_PART_OF_NUMBER.fullmatch, runs)):
        return Clause(needles, characters)
    key = _last_key(condition)
    spelt = b"".join(rb"\x%02x" % byte for byte in key.encode())
    return Clause(needles, characters + key + '": [-0123456789.eE', spelt + _BEFORE_FLOAT)
