"""The words of a text or of records, as the `word` filter means them, and their hashes."""

import re
import zlib
from collections.abc import Collection, Iterator
from string import ascii_letters, digits

import msgspec
import numpy
from numpy.typing import NDArray

from hydration_core.record import Record

Hashes = NDArray[numpy.int64]

# In an object of 100,000 words, one absent word in 170,000 seems to be there. Each further bit adds 5% to the size.
HASH_BITS = 34

_KEPT = (ascii_letters + digits + ".").encode()
_OTHERS_TO_SPACES = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256))
_LOOSE_DOT = re.compile(rb"\.(?:(?![0-9])|(?<![0-9]\.))")
# The encoder escapes only quotes, backslashes and control characters, none of which is part of a word.
_JSON_ESCAPE = re.compile(rb"\\(?:u....|.)")
_PIECE_BYTES = 2**20


def words_of(text: str) -> list[bytes]:
    return _spaced(text.encode()).split()


def whole_words_inside(text: str) -> list[bytes]:
    """Those that are words of every longer text too. A digit is what joins on most, so one is put at each end."""
    return words_of(f"0{text}0")[1:-1]


def words_of_records(records: list[Record]) -> Iterator[set[bytes]]:
    """Those of their messages and values, a piece at a time. Names come along, which is harmless."""
    encode = msgspec.json.encode
    # Labels repeat from line to line.
    labels = {encode(record.labels) for record in records}
    as_json = b"".join([encode([(record.message, record.facets) for record in records]), *labels])
    text, start = _spaced(_JSON_ESCAPE.sub(b" ", as_json)), 0
    while start < len(text):
        end = text.find(b" ", start + _PIECE_BYTES) + 1 or len(text)
        yield set(text[start:end].split())
        start = end


def hashes_of(words: Collection[bytes]) -> Hashes:
    """In their order. These are stored, so the rule never changes within a version of the files."""
    high = numpy.fromiter(map(zlib.crc32, words), numpy.int64, len(words))
    low = numpy.fromiter(map(zlib.adler32, words), numpy.int64, len(words))
    spare = 2 ** (HASH_BITS - 32)
    hashes: Hashes = high * spare + low % spare
    return hashes


def _spaced(text: bytes) -> bytes:
    """With a space for each byte that is in no word."""
    return _LOOSE_DOT.sub(b" ", text.translate(_OTHERS_TO_SPACES))
