"""A test in SQL that every line which passes some filters passes too. The matcher then decides among those.

It only looks for the literals that operations declare, in the text of the columns. `rows.py` spells each character
of a value in one way, so a value that holds a literal is stored with that literal's own spelling in it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from hydration_core.filters.matcher import Condition, Node
from hydration_core.filters.pattern_syntax import AnyOf

# Each is one more pass over a line's text. Many more would cost as much as the matcher does.
MOST_NEEDLES = 32
_LONGEST_NEEDLE = 64
_JSON_COLUMNS = ("labels::text", "facets::text")
# A NUL is stored as U+FFFD, which the JSON columns then spell in two ways.
_RESPELT = re.compile("[\0\ufffd]")
# A float from 1e16 to 1e21 is stored with its exponent, and also passes as all of its digits.
_LARGE_FLOAT = re.compile("-?[0-9]{17,21}")
_PART_OF_LARGE_FLOAT = re.compile("-?[0-9]{0,21}")
# The slow pattern is tried only where the quick ones find something.
_HAS_LARGE_FLOAT = "(({0} LIKE '%%e1%%' OR {0} LIKE '%%e20%%') AND {0} ~ 'e(1[6-9]|20)[],}}]')"


class Narrowing(NamedTuple):
    # With a %s for each value.
    sql: str = "true"
    values: tuple[str, ...] = ()
    needles: int = 0


EVERY_LINE = Narrowing()


def narrowing(conditions: Sequence[Node]) -> Narrowing:
    """For lines that must pass all of the conditions."""
    return _all_of([_of_node(node) for node in conditions])


def _of_node(node: Node) -> Narrowing:
    if isinstance(node, Condition):
        literals = [] if node.negated else node.operation.required_literals()
        return _all_of([_of_literals(node, any_of) for any_of in literals])
    members = [_of_node(member) for member in node.members]
    return _all_of(members) if node.needs_all else _any_of(members)


def _of_literals(condition: Condition, literals: AnyOf) -> Narrowing:
    needles = sorted({max(_RESPELT.split(literal), key=len)[-_LONGEST_NEEDLE:] for literal in literals})
    if not (needles and all(needles)) or len(needles) > MOST_NEEDLES:
        return EVERY_LINE
    tests = [] if condition.field else [_holds("message", needle) for needle in needles]
    digits = _PART_OF_LARGE_FLOAT if condition.operation.matches_inside_digits else _LARGE_FLOAT
    for column in _JSON_COLUMNS if condition.field or condition.anywhere else ():
        tests += [_holds(column, msgspec.json.encode(needle).decode()[1:-1]) for needle in needles]
        if any(map(digits.fullmatch, needles)):
            tests.append(Narrowing(_HAS_LARGE_FLOAT.format(column)))
    return _joined("OR", tests)._replace(needles=len(needles))


def _holds(column: str, needle: str) -> Narrowing:
    return Narrowing(f"strpos({column}, %s) > 0", (needle,))


def _all_of(tests: list[Narrowing]) -> Narrowing:
    """Any of the tests may be left out, so it keeps the cheapest, as many as fit."""
    kept: list[Narrowing] = []
    for test in sorted(tests, key=lambda each: each.needles):
        if test != EVERY_LINE and sum(each.needles for each in kept) + test.needles <= MOST_NEEDLES:
            kept.append(test)
    return _joined("AND", kept) if kept else EVERY_LINE


def _any_of(tests: list[Narrowing]) -> Narrowing:
    joined = _joined("OR", tests)
    return EVERY_LINE if EVERY_LINE in tests or joined.needles > MOST_NEEDLES else joined


def _joined(operator: str, tests: list[Narrowing]) -> Narrowing:
    return Narrowing(
        "(" + f" {operator} ".join(test.sql for test in tests) + ")",
        tuple(value for test in tests for value in test.values),
        sum(test.needles for test in tests),
    )
