"""The words that an object must have for any of its records to pass some filters."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import msgspec

from hydration_core.filters.matcher import And, Condition, Node
from hydration_core.filters.spec import Filter
from hydration_core.index.words import hashes_of, whole_words_inside, words_of

# Of one literal. Each costs a read, and a few say nearly as much as all.
_MOST_WORDS = 8
_LONGEST_WHOLE_FLOAT = 21

# A set of a file's objects: bit n stands for its nth.
Objects = int
ALL_OBJECTS: Objects = -1


class AllOf(NamedTuple):
    # Those that are likely to rule out most come first. With none, every object has what is needed.
    needs: list["Need"]


class OneOf(NamedTuple):
    needs: list["Need"]


# A number is a word's hash.
Need = int | AllOf | OneOf
NOTHING = AllOf([])


def need_of(filters: Sequence[Filter]) -> Need:
    return _of_node(And(filters))


def hashes_in(need: Need, *, only_first: bool = False) -> set[int]:
    """With `only_first`, just enough of them to rule out the objects that lack a rare value."""
    if isinstance(need, int):
        return {need}
    needs = need.needs[:1] if only_first and isinstance(need, AllOf) else need.needs
    return set().union(*(hashes_in(each, only_first=only_first) for each in needs))


def objects_with(need: Need, holders: Mapping[int, Objects]) -> Objects:
    """A word that `holders` leaves out was not looked up, so any object may have it."""
    if isinstance(need, int):
        return holders.get(need, ALL_OBJECTS)
    each = (objects_with(part, holders) for part in need.needs)
    return (
        reduce(operator.and_, each, ALL_OBJECTS) if isinstance(need, AllOf) else reduce(operator.or_, each, 0)
    )


def _of_node(node: Node) -> Need:
    if isinstance(node, Condition):
        return NOTHING if node.negated else _of_condition(node)
    members = map(_of_node, node.members)
    return _all_of(members) if node.needs_all else _one_of(members)


def _of_condition(condition: Condition) -> Need:
    operation = condition.operation
    words_in = words_of if operation.literals_are_whole_words else whole_words_inside
    return _all_of(
        _one_of(_of_words(words_in(literal)) for literal in sorted(choices))
        for choices in operation.required_literals()
    )


def _of_words(words: list[bytes]) -> Need:
    # Ids and addresses are long, and have digits.
    likely_rarest = sorted(set(words), key=lambda word: (word.isalpha(), -len(word), word))
    return _all_of(map(_of_word, likely_rarest[:_MOST_WORDS]))


def _of_word(word: bytes) -> Need:
    (as_written,) = hashes_of([word]).tolist()
    if not word.isdigit() or len(word) > _LONGEST_WHOLE_FLOAT:
        return int(as_written)
    # Filters take the float 503.0 for 503 as well, while the index has its JSON text alone.
    as_float = hashes_of(words_of(msgspec.json.encode(float(word)).decode())).tolist()
    return OneOf([as_written, AllOf(as_float)])


def _all_of(needs: Iterable[Need]) -> Need:
    kept = [need for need in needs if need is not NOTHING]
    return NOTHING if not kept else kept[0] if len(kept) == 1 else AllOf(kept)


def _one_of(needs: Iterable[Need]) -> Need:
    choices = list(needs)
    if not choices or any(choice is NOTHING for choice in choices):
        return NOTHING
    return choices[0] if len(choices) == 1 else OneOf(choices)
