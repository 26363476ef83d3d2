"""One class for each operation. Adding it to OPERATIONS is all that it takes to offer it."""

from hydration_core.filters.operations.base import Operation
from hydration_core.filters.operations.networks import InNetwork
from hydration_core.filters.operations.numbers import AtLeast, AtMost, Greater, Less
from hydration_core.filters.operations.texts import Contains, Equals, OneOf, Regex
from hydration_core.filters.operations.words import Word

__all__ = ["OPERATIONS", "Operation", "operation_names"]

OPERATIONS: list[type[Operation]] = [
    *(Equals, Contains, Regex, OneOf, Word, InNetwork),
    *(Greater, AtLeast, Less, AtMost),
]


def operation_names() -> dict[str, type[Operation]]:
    """Each name that a filter can give, negations included, with its class."""
    return {name: kind for kind in OPERATIONS for name in (kind.name, kind.negation) if name}
