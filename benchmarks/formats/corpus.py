"""A corpus in another format, whose generator also knows which lines each filter must find."""

import json
import random
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from benchmarks.corpus import CACHE, Corpus


class Line(NamedTuple):
    text: str
    # What a reader should make of it.
    message: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Case:
    work: str
    where: str
    # The least speed, as a multiple of DuckDB's.
    target: float
    keeps: Callable[[dict[str, Any]], bool]
    queries: list["Query"]


class Query(NamedTuple):
    """One way to ask DuckDB. `source` has the placeholder FILES."""

    source: str
    message: str
    time: str
    # Each is tried only on the rows that passed the one before it.
    tests: list[str]


# Whole lines, with no parsing at all.
AS_LINES = (
    "read_csv(FILES, columns={'line': 'VARCHAR'}, delim=e'\\x01', quote='', header=false, auto_detect=false)"
)


class Found(NamedTuple):
    """Stands for some messages, in any order."""

    lines: int
    checksum: int

    @classmethod
    def of(cls, messages: Iterable[str]) -> "Found":
        checksums = [zlib.crc32(message.encode()) for message in messages]
        return cls(len(checksums), sum(checksums))


class FormatCorpus(Corpus):
    suffix = "log.gz"

    def line(self, rng: random.Random, time_ms: int) -> Line:
        raise NotImplementedError

    def right_answer(self, case: Case) -> Found:
        """It takes generating the lines again, so it is kept beside them."""
        path = CACHE / f"{self.name}-{zlib.crc32(case.where.encode()):08x}.json"
        if not path.exists():
            numbers = range(self.hours * self.objects_per_hour)
            lines = (line for number in numbers for line in self._generated(number))
            path.write_text(json.dumps(Found.of(line.message for line in lines if case.keeps(line.fields))))
        return Found(*json.loads(path.read_text()))

    def _texts(self, number: int) -> Iterator[str]:
        return (line.text for line in self._generated(number))

    def _generated(self, number: int) -> Iterator[Line]:
        rng = random.Random(f"{self.shape}/{number}")
        return (self.line(rng, time_ms) for time_ms in self._times_ms(number))
