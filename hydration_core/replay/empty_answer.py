"""Explains why nothing matched, where it can: a filter names a field that a sample of the records does not have.

The sample is read only once an answer is known to be empty, and nothing of it is stored.
"""

import difflib
import heapq
import re
import zlib
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from itertools import islice

import msgspec

from hydration_core.errors import HydrationError
from hydration_core.fields import field_names
from hydration_core.filters.matcher import Matcher
from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.record import Record
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.scan.reader import Reader
from hydration_core.source import Source
from hydration_core.storage.base import StoredObject
from hydration_core.ticks import ticking
from hydration_core.time_range import ALL_TIME

SAMPLING_SECONDS = 2.0
SAMPLED_OBJECTS = 8
_RECORDS_OF_EACH = 1000
# Comparing names takes the product of their lengths, for each pair.
_MOST_NAMES = 1000
_LONGEST_NAME = 100
_FIELDS_WITH_NEAREST = 5
_MOST_NEAREST = 3
_LEAST_LIKENESS = 0.65


class MissingField(msgspec.Struct):
    field: str
    # Names that the sample has, the likeliest first.
    nearest: list[str]


class Explanation(msgspec.Struct, rename="camel"):
    missing_fields: list[MissingField] = []
    sampled_records: int = 0


def sample_of(objects: Iterable[StoredObject]) -> list[StoredObject]:
    """Chosen by a hash of the key, since neighbours tend to come from one writer."""
    filled = (stored for stored in objects if stored.size)
    return heapq.nsmallest(SAMPLED_OBJECTS, filled, key=lambda stored: zlib.crc32(ascii(stored.key).encode()))


def explain(source: Source, sample: list[StoredObject], filters: Sequence[Filter]) -> Explanation:
    # A line without the field passes a negated filter, so that filter is not what left it out.
    conditions = [leaf for node in Matcher(filters).conditions for leaf in node.leaves() if not leaf.negated]
    missing = {each.field for each in conditions if each.field}
    if not missing:
        return Explanation()
    names, sampled = set[str](), 0
    with suppress(TimeUpError), time_limit(SAMPLING_SECONDS), closing(_records(source, sample)) as records:
        while missing and (record := next(records, None)):
            sampled += 1
            missing.difference_update(own := list(field_names(record)))
            new = (name for name in own if name not in names and len(name) <= _LONGEST_NAME)
            names.update(islice(new, _MOST_NAMES - len(names)))
    found = [
        MissingField(field, _nearest(field, names) if index < _FIELDS_WITH_NEAREST else [])
        for index, field in enumerate(sorted(missing) if sampled else [])
    ]
    return Explanation(found, sampled)


def _records(source: Source, sample: list[StoredObject]) -> Generator[Record, None, None]:
    reader = Reader(Archive(source), ALL_TIME, [], fetch_ahead=False)
    with closing(reader.read((stored, 0) for stored in sample)) as opened:
        for _, blocks in opened:
            # An object that has gone since, or that fails, only makes the sample smaller.
            with suppress(HydrationError):
                yield from ticking(
                    islice((each for block in blocks for each in block.records), _RECORDS_OF_EACH)
                )


def _nearest(field: str, names: set[str]) -> list[str]:
    if len(field) > _LONGEST_NAME:
        return []
    ranked = sorted((-_likeness(field, name), len(name), name) for name in names)
    return [name for likeness, _, name in ranked[:_MOST_NEAREST] if -likeness >= _LEAST_LIKENESS]


def _likeness(field: str, name: str) -> float:
    """From 0 to 1. It finds a misspelling, and also `namespace` in `kubernetes.namespace_name`."""
    wanted, other = _words(field), _words(name)
    spelling = difflib.SequenceMatcher(None, "".join(wanted), "".join(other)).ratio()
    holds_the_other = wanted and other and (set(wanted) <= set(other) or set(other) <= set(wanted))
    return max(spelling, _LEAST_LIKENESS + spelling / 4 if holds_the_other else 0)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
