"""Lists, numbers, `or` and anywhere on one core, each against the simple filter that it should cost as much as.

An untimed run first checks that the engine and DuckDB find the very same lines.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from benchmarks.corpus import START_MS, Corpus
from benchmarks.engine import connect_duckdb, our_count, our_lines, quoted
from benchmarks.timing import Row, compare, seconds
from hydration_core.filters.query import with_query

_LIST_LENGTH = 10_000
_LABELS = ("service", "namespace", "level", "pod", "node", "cluster", "source")
_FACETS = {"seq": "BIGINT", "trace_id": "VARCHAR", "status": "INTEGER", "tenant": "VARCHAR"}
_EVERY_VALUE = ", ".join(
    ["message", *(f"labels.{name}" for name in _LABELS), *(f"facets.{name}" for name in _FACETS)]
)


class Question(NamedTuple):
    work: str
    query: str
    sql: str
    # The query that it is timed against, and the most that it may take as a multiple of that.
    simple: str
    at_most: float


def _questions(lines: int, traces: list[str]) -> list[Question]:
    """`traces` are some of the corpus's own ids."""
    rng = random.Random(1)
    ids = traces + [f"{rng.getrandbits(128):032x}" for _ in range(_LIST_LENGTH - len(traces))]
    addresses = [
        f"10.{n // 256**2}.{n // 256 % 256}.{n % 256}" for n in rng.sample(range(256**3), _LIST_LENGTH)
    ]
    tenants = [f"t-{n:04}" for n in range(1999, 1999 + _LIST_LENGTH)]
    rare, broad = "tenant = t-0042", "namespace =~ prod-.*"
    return [
        Question("a rare word anywhere", '"t-0042"', _word_anywhere("t-0042"), rare, 1.2),
        Question("a rare word of digits anywhere", '"123456"', _word_anywhere("123456"), rare, 1.2),
        Question(
            "an or of three rare values",
            f"tenant = t-0042 or trace_id = {ids[0]} or service = retired",
            f"facets.tenant = 't-0042' OR facets.trace_id = '{ids[0]}' OR labels.service = 'retired'",
            rare,
            1.2,
        ),
        Question(
            "10,000 ids in a field",
            f"trace_id in ({', '.join(ids)})",
            f"facets.trace_id IN {_rows(ids)}",
            f"trace_id = {ids[0]}",
            3,
        ),
        Question(
            "10,000 short values in a field",
            f"tenant in ({', '.join(tenants)})",
            f"facets.tenant IN {_rows(tenants)}",
            rare,
            3,
        ),
        Question(
            "10,000 ids anywhere",
            f"anywhere word ({', '.join(ids)})",
            _one_of_anywhere("[0-9A-Za-z]{32,}", ids),
            f'"{ids[0]}"',
            5,
        ),
        Question(
            "10,000 addresses anywhere",
            f"anywhere word ({', '.join(addresses)})",
            _one_of_anywhere(r"\w+(?:\.\d\w*){3,}", addresses),
            '"10.1.20.30"',
            5,
        ),
        Question("a comparison that keeps 4%", "status >= 500", "facets.status >= 500", broad, 1),
        Question(
            "a comparison that keeps 40%",
            f"seq < {lines * 2 // 5}",
            f"facets.seq < {lines * 2 // 5}",
            broad,
            1,
        ),
    ]


def _word_anywhere(word: str) -> str:
    text, edge = f"concat_ws(' ', {_EVERY_VALUE})", "[^0-9A-Za-z]"
    pattern = f"(^|{edge}){re.escape(word)}($|{edge})"
    return f"contains({text}, {quoted(word)}) AND regexp_matches({text}, {quoted(pattern)})"


def _one_of_anywhere(pattern: str, words: list[str]) -> str:
    """It cuts out what looks like one of the words, and joins that to the list."""
    found = f"unnest(regexp_extract_all(concat_ws(' ', {_EVERY_VALUE}), {quoted(pattern)}))"
    return f"EXISTS (FROM (SELECT {found} AS word) WHERE word IN {_rows(words)})"


def _rows(values: list[str]) -> str:
    return f"(SELECT unnest(string_split({quoted(' '.join(values))}, ' ')))"


def _duckdb(corpus: Corpus, what: str, test: str) -> list[object]:
    """With one thread, and a typed schema of only the fields that the query names."""
    labels = [f"{name} VARCHAR" for name in _LABELS if f"labels.{name}" in test]
    facets = [f"{name} {kind}" for name, kind in _FACETS.items() if f"facets.{name}" in what + test]
    columns = {"timestamp": "TIMESTAMP"} | ({"message": "VARCHAR"} if "message" in test else {})
    columns |= {key: f"STRUCT({', '.join(of)})" for key, of in (("labels", labels), ("facets", facets)) if of}
    source = f"read_ndjson({quoted(f'{corpus.path}/*/*/*.gz')}, columns={columns})"
    in_range = f"timestamp >= epoch_ms({START_MS}) AND timestamp < epoch_ms({corpus.end_ms})"
    found = connect_duckdb().execute(f"SELECT {what} FROM {source} WHERE {in_range} AND ({test})")
    return [value for (value,) in found.fetchall()]


def _row(corpus: Corpus, question: Question, rounds: int) -> Row:
    filters = with_query([], question.query)
    found = our_lines(corpus, filters)
    if found != sorted(_duckdb(corpus, "facets.seq", question.sql)) or our_count(corpus, filters) != len(
        found
    ):
        raise SystemExit(f"{question.work}: the engine and DuckDB found different lines")
    simple = with_query([], question.simple)
    timed = compare(partial(our_count, corpus, filters), partial(our_count, corpus, simple), rounds)
    peer = seconds(partial(_duckdb, corpus, "count(*)", question.sql))
    times = 1 / timed.speedup
    return Row(
        f"{question.work} ({len(found):,} lines)",
        f"{times:.2f}x `{question.simple[:20]}` ({timed.ours:.2f} s); {peer / timed.ours:.2f}x DuckDB",
        f"at most {question.at_most}x",
        times <= question.at_most,
    )


def rows(corpus: Corpus, rounds: int) -> Iterator[Row]:
    """On the first hour of the corpus, since DuckDB is slow to search every field."""
    hour = replace(corpus, hours=1).made()
    traces = _duckdb(hour, "facets.trace_id", "facets.seq % 5000 = 0")
    for question in _questions(hour.lines, list(map(str, traces))):
        yield _row(hour, question, rounds)
