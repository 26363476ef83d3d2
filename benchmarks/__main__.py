"""`make bench`: runs every group of benchmarks, or those named. Exits 1 if a target is missed."""

import argparse
import sys

from benchmarks import engine, finding, formats, index, questions, replay, results, scale, service
from benchmarks.corpus import Corpus
from tests.support.environment import isolate

GROUPS = {
    "engine": engine,
    "questions": questions,
    "formats": formats,
    "finding": finding,
    "index": index,
    "replay": replay,
    "service": service,
    "results": results,
    "scale": scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="may be repeated")
    parser.add_argument("--lines", type=int, default=Corpus().lines, help="in the corpus")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--where", action="append", help="measure only these filters, against DuckDB")
    options = parser.parse_args()
    isolate()
    corpus, missed = Corpus(lines_per_object=options.lines // 16), False
    # These groups have corpora of their own.
    if options.where or not set(options.only or GROUPS) <= {"formats", "finding", "index"}:
        print(f"{corpus.lines:,} lines, {corpus.made().unpacked_bytes() / 1e6:.0f} MB unpacked")
    print(f"Medians of {options.rounds} rounds")
    if options.where:
        print(engine.against_duckdb(corpus, options.where, options.rounds).summary)
        return
    for group in options.only or GROUPS:
        module = GROUPS[group]
        print(f"\n{module.__doc__.splitlines()[0]}")
        for row in module.rows(corpus, options.rounds):
            print(row, flush=True)
            missed |= not row.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
