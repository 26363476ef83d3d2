"""Finds the few lines of a block that could match, by searching its bytes for what a match must hold.

A line that it passes over is exactly one record, and cannot pass the filters.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import msgspec
import re2
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, MatchKind

from hydration_core.filters.matcher import Test
from hydration_core.filters.patterns import required_literals
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.shapes import ENVELOPES

# What JSON must escape, and what stands for a bad byte: these are not in the line as they are in the value.
_RESPELT = r'"\\\x00-\x1f\ufffd'
_PLAIN_RUN = re.compile(f"[^{_RESPELT}]+")
# A message can be a record's JSON text, which is written again without its white space.
_MESSAGE_RUN = re.compile(rf"[^{_RESPELT}{{}}\[\]:,]+")
_PART_OF_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]*(?:e-?[0-9]*)?")
_ENVELOPE_KEYS = [b'"%b"' % key.encode() for key in ENVELOPES]
# With few distinct first or rare bytes, the library would stop at each such byte, and not use SIMD.
_DECOYS = [bytes([byte]) * 4 for byte in range(0xF8, 0xFC)]
_MAX_CLAUSES = 8
_MAX_NEEDLES = 16
_MAX_NEEDLE_BYTES = 64
_MAX_ESCAPES = 32
_LONG_LINE_BYTES = 4096
_SAMPLE_BYTES = 256 * 1024
# With more hits than this for each line, decoding every line costs less than picking.
_MAX_HIT_RATE = 0.35
_BLOCKS_PER_CHOICE = 128


class _Clause(msgspec.Struct, frozen=True):
    """A matching line holds one of the needles, or has an escape, or is found by `unless`."""

    needles: tuple[bytes, ...]
    # For a number: the key that holds it, and a pattern for where that key could hold a float.
    key: str = ""
    unless: Any = None


class Prefilter:
    def __init__(self, tests: Sequence[Test]) -> None:
        clauses = [clause for test in tests if not test.negated for clause in _clauses(test)]
        clauses = [each for each in clauses if min(map(len, each.needles)) > 1]
        self._clauses = sorted(clauses, key=lambda each: -min(map(len, each.needles)))[:_MAX_CLAUSES]
        self._rarest: _Clause | None = None
        self._also = b""
        self._searcher: Any = None
        self._blocks = 0

    def pick(self, source: Lines) -> dict[int, bytes] | None:
        """The lines that could match, in order, by their offsets. None where picking would not pay."""
        if self._clauses and self._blocks % _BLOCKS_PER_CHOICE == 0:
            self._choose(source)
        self._blocks += 1
        if not self._rarest:
            return None
        block, also, needles = source.data, self._also, len(self._rarest.needles)
        find, lines, end = stringzilla.Str(block).find, {}, 0
        for which, at, _ in self._searcher.find_matches_as_indexes(block):
            if at >= end:
                start, stop = block.rfind(b"\n", end, at) + 1 or end, find(b"\n", at) + 1
                # A long line is taken unseen, since to judge it at each hit would take quadratic time.
                if (
                    which >= needles
                    or not also
                    or stop - start > _LONG_LINE_BYTES
                    or find(also, start, stop) >= 0
                ):
                    lines[start], end = block[start:stop], stop
        if self._rarest.unless:
            return dict(sorted((lines | dict(_lines_matching(block, self._rarest.unless))).items()))
        return lines

    def _choose(self, source: Lines) -> None:
        sample = source.data[:_SAMPLE_BYTES]
        hits = {each: sum(stringzilla.count(sample, one) for one in each.needles) for each in self._clauses}
        rarest, *others = sorted(hits, key=hits.__getitem__)
        self._rarest = rarest if hits[rarest] <= sample.count(b"\n") * _MAX_HIT_RATE + 2 else None
        self._also = next(
            (each.needles[0] for each in others if len(each.needles) == 1 and not each.key), b""
        )
        spelt = b"".join([*rarest.needles, self._also]).decode() + rarest.key + "".join(ENVELOPES)
        # Hits do not overlap, but no needle can hide one of these: they start with a backslash or a key's quote.
        self._searcher = BytesAhoCorasick(
            [*rarest.needles, *_ENVELOPE_KEYS, *_escapes_of(spelt), *_DECOYS],
            matchkind=MatchKind.LeftmostFirst,
        )


def _lines_matching(block: bytes, pattern: Any) -> Iterator[tuple[int, bytes]]:
    end = 0
    while match := pattern.search(block, end):
        start, end = block.rfind(b"\n", 0, match.start()) + 1, block.find(b"\n", match.start()) + 1
        yield start, block[start:end]


def _clauses(test: Test) -> Iterator[_Clause]:
    if test.operation == "regex":
        for any_of in required_literals(test.value):
            longest = [max(_runs(test, literal), key=len, default="") for literal in any_of]
            if all(longest) and len(longest) <= _MAX_NEEDLES:
                yield _clause(test, longest)
        return
    for run in sorted(_runs(test, test.value), key=len)[-_MAX_CLAUSES:]:
        # A label's string ends in a quote, unless it is Fluentd's tag column.
        is_string = run[-1].isalnum() and run not in ("true", "false") and not _PART_OF_NUMBER.fullmatch(run)
        quoted = test.operation == "eq" and test.field not in ("", "tag") and run == test.value and is_string
        yield _clause(test, [run + '"' * quoted])


def _runs(test: Test, literal: str) -> list[str]:
    """The parts of a literal that a line spells as they are, unless with \\u or \\/."""
    runs = (_PLAIN_RUN if test.field else _MESSAGE_RUN).findall(literal)
    # A float has many spellings. They can be ruled out only under a key that can be searched for.
    return runs if _last_key(test) else [run for run in runs if not _PART_OF_NUMBER.fullmatch(run)]


def _last_key(test: Test) -> str:
    key = test.field.rpartition(".")[2][-_MAX_NEEDLE_BYTES:]
    return key if _PLAIN_RUN.fullmatch(key) else ""


def _clause(test: Test, runs: list[str]) -> _Clause:
    needles = tuple(run[-_MAX_NEEDLE_BYTES:].encode() for run in runs)
    if not any(map(_PART_OF_NUMBER.fullmatch, runs)):
        return _Clause(needles)
    float_or_array = rb'"[ \t\r]*:[ \t\r]*(?:\[|-?[0-9]+[.eE])'
    key = _last_key(test)
    return _Clause(needles, key, re2.compile(re2.escape(key.encode()) + float_or_array))


def _escapes_of(text: str) -> list[bytes]:
    """How an escape starts that could spell one of these characters, or a control, which JSON text respells."""
    units = {char.encode("utf-16-be")[:2].hex() for char in text}
    # Go escapes < > and & all the time, so punctuation is told apart by its last digit.
    starts = {unit if unit[:3] in ("002", "003") else unit[:3] for unit in units} | {"000", "001"}
    spellings = {
        "".join(each) for start in starts for each in product(*zip(start, start.upper(), strict=True))
    }
    escapes = [f"\\u{each}".encode() for each in spellings] if len(spellings) <= _MAX_ESCAPES else [rb"\u"]
    return [*escapes, rb"\/"] if "/" in text else escapes
