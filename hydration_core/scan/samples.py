"""The times of some of an object's first records, at little cost and with no request."""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.members import HeldBytes
from hydration_core.formats.reader import ObjectReader
from hydration_core.packing.byte_stream import DamageError
from hydration_core.record import Record
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject

_SAMPLES_PER_BLOCK = 24
_LINES_PER_SAMPLE = 32
# Of a whole object with no more, all are parsed.
_FEW_LINES = 64
# A few bytes can unpack to very many. So much is parsed, and up to so much is counted.
_PARSED_BYTES = 2**20
_COUNTED_BYTES = 256 * 2**20
# For what is compressed inside a container, or twice.
_MOST_RECORDS = 20_000


class Sample(NamedTuple):
    """Unless it is spread over the whole object, its times are in the order of their records."""

    times: list[int]
    # How much of the object they are spread over, up to 1.
    share: float
    # Its bytes end in the first or the second record, so more of them would show more.
    is_too_short: bool = False


def sample_of(stored: StoredObject, beginning: bytes, settings: ArchiveSettings) -> Sample:
    reader = ObjectReader(stored, HeldBytes(stored.key, beginning), settings, ReadErrors(stored.key))
    times, cut = list[int](), _Cut()
    reader.watch_unpacked = cut.watch
    for part in reader.parts():
        if isinstance(part, Lines):
            times += _of_block(reader, part.data, is_whole=len(beginning) == stored.size)
        else:
            times += times_of(islice(part, _MOST_RECORDS))
        if len(times) >= _MOST_RECORDS or reader.framed_bytes > 2 * _PARSED_BYTES:
            break
    is_too_short = len(times) == 1 and reader.passed <= 2 and len(beginning) < stored.size
    return Sample(times, cut.share * len(beginning) / stored.size, is_too_short)


def times_of(records: Iterable[Record]) -> Iterator[int]:
    """An undated record's time is no evidence."""
    return (record.time_ns // 10**6 for record in records if not record.undated)


def _of_block(reader: ObjectReader, text: bytes, is_whole: bool) -> Iterator[int]:
    """From even distances. A whole object has no pace to guess its end by, so its last time counts too."""
    if is_whole and text.count(b"\n") <= _FEW_LINES:
        yield from times_of(reader.read(io.BytesIO(text)))
        return
    offsets = (n * len(text) // _SAMPLES_PER_BLOCK for n in range(_SAMPLES_PER_BLOCK))
    starts = sorted({text.rfind(b"\n", 0, offset) + 1 for offset in offsets})
    for start, end in pairwise([*starts, len(text)]):
        lines = io.BytesIO(text[start:end])
        if is_whole and end == len(text):
            times = times_of(reader.read(lines))
            yield from islice(times, 1)
            yield from deque(times, maxlen=1)
        else:
            yield from islice(times_of(reader.read(islice(lines, _LINES_PER_SAMPLE))), 1)


class _Cut:
    """Lets the first of what is unpacked through, and counts the rest."""

    share = 1.0

    def watch(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        size = 0
        for chunk in chunks:
            # The hole that copytruncate leaves at the start does not count.
            hole = 0 if size else len(chunk) - len(chunk.lstrip(b"\0"))
            room, size = _PARSED_BYTES - size + hole, size + len(chunk) - hole
            self.share = min(1, _PARSED_BYTES / max(size, 1))
            if room > 0:
                yield chunk[:room]
            elif size > _COUNTED_BYTES:
                break
        if size > _PARSED_BYTES:
            raise DamageError("cut off")
