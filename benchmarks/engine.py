"""The engine on one core, against DuckDB.

Both count the matching lines, for several filters of each kind. An untimed run of each first checks
that they find the very same ones.
"""

import statistics
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import duckdb
from isal import igzip

from benchmarks.corpus import CACHE, START_MS, Corpus
from benchmarks.families import KINDS, Kind, Where
from benchmarks.timing import Row, compare, seconds
from cli.options import gather_filters
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.scan.reader import Block, Reader
from hydration_core.source import Source
from hydration_core.time_range import TimeRange
from tests.support.reading import listed

SEED = 1
DATADOG_TARGET = 1.3


def blocks(corpus: Corpus, filters: list[Filter], count_only: bool = False) -> Iterator[Block]:
    """Lists and reads the whole corpus."""
    archive, span = Archive(Source(str(CACHE), corpus.name)), TimeRange(START_MS, corpus.end_ms)
    objects = ((stored, 0) for stored in listed(archive, span))
    with closing(Reader(archive, span, filters, count_only=count_only).read(objects)) as each:
        for _, of_object in each:
            yield from of_object


def our_count(corpus: Corpus, filters: list[Filter]) -> int:
    return sum(block.matched for block in blocks(corpus, filters, count_only=True))


def our_lines(corpus: Corpus, filters: list[Filter]) -> list[int]:
    return sorted(record.facets["seq"] for block in blocks(corpus, filters) for record in block.records)


def connect_duckdb() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    return connection.execute("SET enable_progress_bar = false")


class Peer:
    """DuckDB with one thread, a typed schema of only the needed fields, and the same rules."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._connection = connect_duckdb()

    def count(self, filters: list[Filter]) -> int:
        return self._select("count(*)", filters, [])[0]

    def lines(self, filters: list[Filter]) -> list[int]:
        return sorted(self._select("facets.seq", filters, ["seq"]))

    def _select(self, what: str, filters: list[Filter], more_fields: list[str]) -> list[int]:
        columns = {"timestamp": "TIMESTAMP"}
        if fields := {each.field for each in filters if each.field} | set(more_fields):
            columns["labels"] = columns["facets"] = f"STRUCT({', '.join(f'{f} VARCHAR' for f in fields)})"
        if any(each.type == "message" for each in filters):
            columns["message"] = "VARCHAR"
        tests = [f"timestamp >= epoch_ms({START_MS}) AND timestamp < epoch_ms({self._corpus.end_ms})"]
        tests += map(_as_sql, filters)
        source = f"read_ndjson({quoted(f'{self._corpus.path}/*/*/*.gz')}, columns={columns})"
        rows = self._connection.execute(f"SELECT {what} FROM {source} WHERE {' AND '.join(tests)}").fetchall()
        return [int(value) for (value,) in rows]


def _as_sql(spec: Filter) -> str:
    forms = {"eq": "{} = {}", "contains": "contains({}, {})", "regex": "regexp_full_match({}, {})"}
    places = [f"labels.{spec.field}", f"facets.{spec.field}"] if spec.field else ["message"]
    test = " OR ".join(
        forms[spec.operation.removeprefix("n")].format(at, quoted(spec.value)) for at in places
    )
    return f"({test}) IS NOT TRUE" if spec.operation.startswith("n") else f"({test})"


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def decompress(corpus: Corpus) -> None:
    for path in corpus.objects():
        with igzip.open(path) as file:  # type: ignore[no-untyped-call]
            while file.read(256 * 1024):
                pass


class Timed(NamedTuple):
    speedup: float
    # Ours.
    seconds: float
    summary: str


def against_duckdb(corpus: Corpus, where: Where, rounds: int) -> Timed:
    peer, filters, work = Peer(corpus), gather_filters(None, where), " and ".join(where)
    found = our_lines(corpus, filters)
    if found != peer.lines(filters):
        raise SystemExit(f"{work}: the engine and DuckDB found different lines")
    counts = {len(found)}
    timed = compare(
        lambda: counts.add(our_count(corpus, filters)), lambda: counts.add(peer.count(filters)), rounds
    )
    if len(counts) > 1:
        raise SystemExit(f"{work}: the engine and DuckDB counted {sorted(counts)} lines")
    times = f"{timed.speedup:.2f}x DuckDB ({timed.ours:.2f} s, {timed.theirs:.2f} s)"
    return Timed(timed.speedup, timed.ours, f"{times}, keeping {len(found) / corpus.lines:6.2%}: {work}")


def of_kind(corpus: Corpus, kind: Kind, rounds: int) -> Row:
    each = [against_duckdb(corpus, where, rounds) for where in kind.drawn(SEED)]
    speedup = statistics.median(timed.speedup for timed in each)
    floor = statistics.median(seconds(partial(decompress, corpus)) for _ in range(rounds))
    over_floor = statistics.median(timed.seconds for timed in each) / floor
    result = f"median of {len(each)}: {speedup:.2f}x DuckDB, {over_floor:.2f}x decompression"
    notes = "\n".join(timed.summary for timed in each)
    return Row(kind.work, result, f"at least {kind.target}x", speedup >= kind.target, notes)


def datadog_shape(corpus: Corpus, rounds: int) -> Row:
    datadog, filters = replace(corpus, shape="datadog").made(), gather_filters(None, KINDS[0].drawn(SEED)[0])
    if our_lines(datadog, filters) != our_lines(corpus, filters):
        raise SystemExit("the Datadog shape gave other lines than the native one")
    timed = compare(partial(our_count, datadog, filters), partial(our_count, corpus, filters), rounds)
    ratio = corpus.unpacked_bytes() / datadog.unpacked_bytes() / timed.speedup
    result = f"{ratio:.2f}x the native shape's time per byte"
    return Row(
        "the Datadog shape, two label equalities",
        result,
        f"at most {DATADOG_TARGET}x",
        ratio <= DATADOG_TARGET,
    )


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    """On the first hour of the corpus, since there are many filters."""
    hour = replace(corpus, hours=1).made()
    for kind in KINDS:
        yield of_kind(hour, kind, rounds)
    yield datadog_shape(hour, rounds)
