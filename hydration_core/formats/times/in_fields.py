"""Which field of a JSON object, a logfmt line or a table's row holds the record's own time."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from hydration_core.fields import readings
from hydration_core.formats.times import unix
from hydration_core.formats.times.clock import NUMBER, Clock, Time
from hydration_core.formats.times.names import STANDARD, TimeName, ranked, time_name

_CLOCK_ALONE = re.compile(r"\d\d?:\d\d", re.ASCII)
_MIDNIGHT = re.compile(r"[T ]00:00.*")
# A path is only shown, and each child holds a copy.
_LONGEST_PATH = 200
_OFFSET = re.compile(r"[+-]\d\d:?\d\d")
_TYPED = TimeName(may_be_duration=False, rank=1, is_afterwards=False)


class TimeKeys(msgspec.Struct, frozen=True):
    """Where the time may be, in records with some set of top-level keys."""

    # The setting `time_field`, which may be a dotted path.
    given: str | None
    # The key under which this kind of record is known to keep it.
    known: str | None
    # Best first.
    standard: tuple[str, ...]
    # A `date` and a `time`, which may make one together.
    pair: tuple[str, ...]
    # The first readable standard key wins, however far from the key's period its time is.
    trusts_standard: bool
    # Keys that a table's schema declares to be times.
    typed: tuple[str, ...]

    @classmethod
    def of(
        cls,
        names: tuple[str, ...],
        given: str | None,
        known: str | None = None,
        trusts_standard: bool = False,
        typed: tuple[str, ...] = (),
    ) -> "TimeKeys":
        pair = ranked(names, ("date",))[:1] + ranked(names, ("time",))[:1]
        known = known if known in names else None
        return cls(given, known, ranked(names, STANDARD), pair * (len(pair) == 2), trusts_standard, typed)


class FieldTime(msgspec.Struct, gc=False):
    time: Time
    # Its dotted name, and its value.
    name: str
    value: Any
    # The setting, the kind of record or a standard key points to it. Any other may be a payload's.
    is_declared: bool = True


def own_time(fields: dict[str, Any], keys: TimeKeys, clock: Clock) -> FieldTime | None:
    if keys.given:
        for value in readings(fields, keys.given):
            if time := clock.of_value(value, before_2001=True):
                return FieldTime(time, keys.given, value)
    if keys.known and (time := clock.of_value(fields[keys.known])):
        return FieldTime(time, keys.known, fields[keys.known])
    far = None
    for found in _standard_times(fields, keys, clock):
        if keys.trusts_standard or clock.is_near(found.time.ns):
            return found
        far = far or found
    other = _other_time(fields, keys, clock, far)
    return other if other and (far is None or clock.is_near(other.time.ns)) else far


def may_hold_time(names: tuple[str, ...], keys: TimeKeys) -> tuple[str, ...]:
    """The top-level keys of which one gives the time, if each holds a time and one of those is near the key's."""
    if keys.given:
        return (keys.given,)
    return (keys.known,) if keys.known else keys.standard or tuple(filter(time_name, names))


def _standard_times(fields: dict[str, Any], keys: TimeKeys, clock: Clock) -> Iterator[FieldTime]:
    together = _date_and_time(fields, keys.pair) if keys.pair else None
    for name in keys.standard:
        if not (together and name in keys.pair) and (time := clock.of_value(fields[name])):
            yield FieldTime(time, name, fields[name])
    if together and (time := clock.of_value(together) or clock.of_value(fields[keys.pair[0]])):
        yield FieldTime(time, " + ".join(keys.pair), together)


def _date_and_time(fields: dict[str, Any], pair: tuple[str, ...]) -> str | None:
    date, time = fields[pair[0]], fields[pair[1]]
    if type(date) not in (str, int) or not isinstance(time, str) or not _CLOCK_ALONE.match(time):
        return None
    zone = fields.get("tz")
    return f"{_MIDNIGHT.sub('', str(date))} {time}{zone if isinstance(zone, str) and _OFFSET.fullmatch(zone) else ''}"


def _other_time(
    fields: dict[str, Any], keys: TimeKeys, clock: Clock, far: FieldTime | None
) -> FieldTime | None:
    """The best of the fields, at any depth, whose names speak of time."""
    # A shipper that was down files old records under a new key. Neither that moment nor a payload's is their time.
    may_be_backlog = (
        far is not None and far.name.lower().endswith("timestamp") and clock.is_plausible(far.time.ns)
    )
    best, level = None, [("", fields)]
    while level:
        candidates = [
            (not clock.is_near(found.time.ns), meaning.rank, found.time.ns, found)
            for path, holder in level
            for meaning, found in _times_among(holder, path, keys, clock)
            if not (may_be_backlog and (path or meaning.is_afterwards))
        ]
        if candidates:
            is_far, *_, found = min(candidates, key=lambda candidate: candidate[:3])
            if not is_far:
                return found
            best = best or found
        level = [
            (f"{path}{name[:_LONGEST_PATH]}."[:_LONGEST_PATH], child)
            for path, holder in level
            for name, child in _children(holder)
        ]
    return best


def _times_among(
    holder: dict[str, Any], path: str, keys: TimeKeys, clock: Clock
) -> Iterator[tuple[TimeName, FieldTime]]:
    for name, value in holder.items():
        meaning = time_name(name) or (_TYPED if not path and name in keys.typed else None)
        if meaning and (time := clock.of_value(value)) and clock.is_plausible(time.ns):
            is_borne_out = clock.key_period is not None and clock.is_near(time.ns)
            if is_borne_out or not (meaning.may_be_duration and _is_in_seconds(time, value)):
                yield meaning, FieldTime(time, path + name, value, is_declared=False)


def _is_in_seconds(time: Time, value: Any) -> bool:
    return time.spelling == NUMBER and not isinstance(value, dict) and float(value) < unix.FIRST_MILLISECOND


def _children(holder: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, value in holder.items():
        if type(value) is dict:
            yield name, value
        elif type(value) is list:
            yield from ((name, element) for element in value if type(element) is dict)
