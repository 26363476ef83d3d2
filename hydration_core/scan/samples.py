"""The times of some of an object's first records, at little cost and with no request."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.framing.lines import Lines
from hydration_core.formats.members import HeldBytes
from hydration_core.formats.reader import ObjectReader
from hydration_core.record import Record
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject

T = TypeVar("T")

_SAMPLES_PER_BLOCK = 24
# Only records that are all alike compress so well that a few first bytes hold more than these.
_MOST_RECORDS = 20_000
_MOST_TEXT_BYTES = 32 * 2**20


class Sample(NamedTuple):
    # In the order of their records.
    times: list[int]
    # How much of the object they are spread over, up to 1.
    share: float


def sample_of(stored: StoredObject, beginning: bytes, settings: ArchiveSettings) -> Sample:
    reader = ObjectReader(stored, HeldBytes(stored.key, beginning), settings, ReadErrors(stored.key))
    times = list[int]()
    for part in reader.parts():
        if isinstance(part, Lines):
            for lines in in_runs(part.split(), _SAMPLES_PER_BLOCK):
                times += islice(times_of(reader.read(lines)), 1)
        else:
            times += times_of(islice(part, _MOST_RECORDS))
        if len(times) >= _MOST_RECORDS or reader.framed_bytes >= _MOST_TEXT_BYTES:
            break
    return Sample(times, len(beginning) / stored.size)


def times_of(records: Iterable[Record]) -> Iterator[int]:
    """An undated record's time is no evidence."""
    return (record.time_ns // 10**6 for record in records if not record.undated)


def in_runs(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """That many even runs, or fewer if one would be empty."""
    count = min(most, len(items))
    return [items[n * len(items) // count : (n + 1) * len(items) // count] for n in range(count)]
