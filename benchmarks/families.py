"""Filters of each kind for the native corpus, drawn with a seed, so that no figure rests on one lucky filter."""

import random
from collections.abc import Callable
from itertools import cycle, islice
from typing import NamedTuple

from benchmarks.corpus import CITIES, NAMESPACES, ROUTES, SERVICES

FILTERS_PER_KIND = 5

# As `--where` takes them.
Where = list[str]


class Kind(NamedTuple):
    work: str
    # The least median speed, as a multiple of DuckDB's.
    target: float
    # Gives one filter of each of the kind's forms.
    forms: Callable[[random.Random], list[Where]]

    def drawn(self, seed: int) -> list[Where]:
        """The forms take turns, and each is drawn anew at its turn."""
        rng = random.Random(f"{self.work}/{seed}")
        turns = islice(cycle(range(len(self.forms(rng)))), FILTERS_PER_KIND)
        return [self.forms(rng)[turn] for turn in turns]


def _two_labels(rng: random.Random) -> list[Where]:
    service = rng.choice(SERVICES)
    pod = f"{service}-7d9f8b6c5-{rng.randrange(3)}x{len(service)}k"
    return [
        [f"service={service}", "level=error"],
        [f"pod={pod}", f"level={rng.choice(['warn', 'error'])}"],
        [f"service={service}", "level=warn"],
        [f"namespace={rng.choice(NAMESPACES)}", "level=error"],
    ]


def _rare_facet(rng: random.Random) -> list[Where]:
    return [[f"tenant=t-{rng.randrange(2000):04}"], [f"seq={rng.randrange(10_000, 100_000)}"]]


def _pattern_with_literal(rng: random.Random) -> list[Where]:
    patterns = [
        ".*connection (refused|timeout).*",
        rf"order \w+ routed to warehouse {rng.choice(CITIES)} in \d+ms",
        rf'.*upstream "{rng.choice(SERVICES)}" answered 5\d\d.*',
        rf".* partition={rng.randrange(10, 48)} offset=\d+",
        rf".*GET {rng.choice(ROUTES)}/{rng.randrange(16):x}\w+ HTTP.*",
    ]
    return [[f"message=~{each}"] for each in patterns]


def _broad_label_pattern(rng: random.Random) -> list[Where]:
    patterns = [
        f"namespace=~{rng.choice(['prod-.*', 'staging.*', '.*-us.*'])}",
        f"service=~{'|'.join(rng.sample(SERVICES, 6))}",
        rf"pod=~.*-{rng.randrange(3)}x\d+k",
        rf"node=~ip-10-0-[4-{rng.randrange(6, 9)}]-.*",
        f"service=~[a-{rng.choice('cilm')}].*",
    ]
    return [[each] for each in patterns]


def _pattern_with_no_literal(rng: random.Random) -> list[Where]:
    patterns = [
        rf".*\d{{{rng.randrange(3, 5)}}}[a-z]{{2}}\s.*",
        rf".*[a-f]{{{rng.randrange(4, 7)}}}\d.*",
        rf"(\d{{1,3}}\W){{3}}\d{{{rng.randrange(1, 4)}}}\s.*",
        rf".*\W\d{{{rng.randrange(8, 11)}}}",
        rf".*[A-Z][a-z]{{{rng.randrange(3, 7)},}}\W.*",
    ]
    return [[f"message=~{each}"] for each in patterns]


KINDS = [
    Kind("two label equalities", 2.5, _two_labels),
    Kind("one rare facet value", 2.5, _rare_facet),
    Kind("a message regex with a required literal", 2.5, _pattern_with_literal),
    Kind("a broad label regex", 1.2, _broad_label_pattern),
    Kind("a message regex with no literal", 0.9, _pattern_with_no_literal),
]
