"""What it takes to be a shape. Beyond reading its lines, a shape may declare things that let a scan skip work.

One that declares nothing is slow, never wrong.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Fields = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Places:
    """Where a shape's fields lie in its JSON: under the top-level keys' own names, and as stated here."""

    # The keys whose objects are unpacked into labels or facets.
    holders: tuple[str, ...]
    # The keys from which further fields are computed, each with its type, and how. An absent one is None.
    sources: dict[str, Any] = field(default_factory=dict)
    compute: Callable[..., Fields] | None = None
    # The keys that are no fields themselves.
    consumed: tuple[str, ...] = ()
    # Where fields are computed: a key that each of its objects has.
    mark: str = ""


@dataclass(frozen=True, eq=False)
class ObjectShape:
    """A kind of JSON object."""

    name: str
    # Takes an object's top-level keys.
    fits: Callable[[tuple[str, ...]], bool]
    # Takes an object apart, less its time and its message, into labels and facets.
    split: Callable[[Fields], tuple[Fields, Fields]]
    # Where it keeps these, if always in one place. It fits only if `time_key` holds a time.
    time_key: str | None = None
    message_key: str | None = None
    # Its writer has parsed it already: its message is not opened, and its time is not doubted.
    is_parsed: bool = False

    # Declared: the text of every value that it gives stands in its line, as JSON spells it.
    is_spelt: bool = False
    places: Places | None = None
