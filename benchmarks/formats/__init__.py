"""Fields inside Fluent Bit's `log` and in access-log text, on one core, against DuckDB's fastest right query.

Both sides count the matching lines. Untimed runs first check that each finds those that the generator meant.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks import engine
from benchmarks.corpus import START_MS, Corpus
from benchmarks.formats import access_log, kubernetes
from benchmarks.formats.corpus import Case, FormatCorpus, Found, Query
from benchmarks.timing import Row, compare, seconds
from cli.options import gather_filters


class Peer:
    def __init__(self, corpus: FormatCorpus) -> None:
        self._corpus = corpus
        self._connection = engine.connect_duckdb()

    def sql(self, query: Query, what: str = "count(*)") -> str:
        # CASE fixes the order, so that only the rows that match pay for reading their time.
        condition = f"epoch_ms({query.time}) BETWEEN {START_MS} AND {self._corpus.end_ms - 1}"
        for test in reversed(query.tests):
            condition = f"CASE WHEN {test} THEN {condition} END"
        source = query.source.replace("FILES", engine.quoted(f"{self._corpus.path}/*/*/*.gz"))
        return f"SELECT {what} FROM {source} WHERE {condition}"

    def count(self, query: Query) -> int:
        return self._connection.execute(self.sql(query)).fetchall()[0][0]

    def found(self, query: Query) -> Found:
        return Found.of(row[0] for row in self._connection.execute(self.sql(query, query.message)).fetchall())

    def fastest_right(self, case: Case) -> Query:
        right = self._corpus.right_answer(case)
        for query in sorted(case.queries, key=lambda query: seconds(partial(self.count, query))):
            if self.found(query) == right and self.count(query) == right.lines:
                return query
        raise SystemExit(f"{case.work}: no query of DuckDB's found the right lines")


def against_duckdb(corpus: FormatCorpus, case: Case, rounds: int) -> Row:
    peer, filters, right = Peer(corpus), gather_filters(None, [case.where]), corpus.right_answer(case)
    query = peer.fastest_right(case)
    work, target = f"{case.work} ({right.lines / corpus.lines:.2%})", f"at least {case.target}x"
    shown = f"ours: --where '{case.where}'\nDuckDB: {peer.sql(query)}"
    found = Found.of(record.message for block in engine.blocks(corpus, filters) for record in block.records)
    ours = partial(engine.our_count, corpus, filters)
    if found != right or ours() != right.lines:
        return Row(work, f"wrong lines: found {found.lines:,}, for {right.lines:,}", target, False, shown)
    timed = compare(ours, partial(peer.count, query), rounds)
    result = f"{timed.speedup:.2f}x DuckDB ({timed.ours:.2f} s, {timed.theirs:.2f} s), {corpus.lines:,} lines"
    return Row(work, result, target, timed.speedup >= case.target, shown)


def corpora(native: Corpus) -> list[tuple[FormatCorpus, list[Case]]]:
    """Each is a share of the native corpus, so that `--lines` scales them too."""
    size = native.lines_per_object
    return [
        (kubernetes.KubernetesCorpus(lines_per_object=size // 8, shape="fluent-bit"), kubernetes.CASES),
        (access_log.AccessLogCorpus(lines_per_object=size // 3, shape="access-log"), access_log.CASES),
    ]


def rows(native: Corpus, rounds: int) -> Iterator[Row]:
    for corpus, cases in corpora(native):
        corpus.made()
        for case in cases:
            yield against_duckdb(corpus, case, rounds)
