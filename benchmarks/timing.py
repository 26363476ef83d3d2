"""Times two pieces of work in turn, so that both meet the same machine."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[], object]


@dataclass(frozen=True)
class Comparison:
    """Medians, in seconds."""

    ours: float
    theirs: float
    # The median of each round's theirs / ours: above 1, ours is faster.
    speedup: float


@dataclass(frozen=True)
class Row:
    work: str
    result: str
    target: str
    met: bool
    # Printed under the row, such as the queries that were timed.
    notes: str = ""

    @property
    def verdict(self) -> str:
        return self.target and ("ok" if self.met else "MISSED")

    def __str__(self) -> str:
        row = f"{self.work:<44} {self.result:<62} {self.target:<14} {self.verdict}"
        return "\n    ".join([row, *self.notes.splitlines()])


def seconds(work: Work, clock: Callable[[], float] = time.process_time) -> float:
    """By default, the CPU time of all this process's threads."""
    started = clock()
    work()
    return clock() - started


def compare(
    ours: Work, theirs: Work, rounds: int, clock: Callable[[], float] = time.process_time
) -> Comparison:
    """Both run in this process, already loaded, which leaves start-up out."""
    return medians([(seconds(ours, clock), seconds(theirs, clock)) for _ in range(rounds)])


def medians(pairs: list[tuple[float, float]]) -> Comparison:
    """Of each round's seconds: ours and theirs."""
    return Comparison(
        statistics.median(mine for mine, _ in pairs),
        statistics.median(other for _, other in pairs),
        statistics.median(other / mine for mine, other in pairs),
    )
