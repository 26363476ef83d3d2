"""Whether decoded rows are in range, where their time is certain without the plain path."""

from typing import Any

from hydration_core.formats.shapes.object_keys import Keys
from hydration_core.formats.times.clock import Clock
from hydration_core.scan.fast.projection import Projection
from hydration_core.scan.fast.verdicts import Bounds, span_of


def time_keys_of(keys: Keys) -> tuple[str, ...]:
    """If each of these holds a time, one of them is the record's, unless it is too far from the key's."""
    times = keys.times
    return (times.given,) if times.given else (times.known,) if times.known else times.standard


def in_range(
    projection: Projection, rows: list[Any], keys: Keys, clock: Clock, bounds: Bounds
) -> list[bool | None] | bool:
    """One verdict for all, or one for each, where None leaves the row to the plain path."""
    is_trusted = bool(keys.times.given or keys.times.known or keys.times.trusts_standard)

    def verdict(spans: list[tuple[int, int] | None]) -> bool | None:
        verdicts = {span and bounds.holds_all(*span) for span in spans}
        if len(verdicts) > 1 or not (
            is_trusted or any(span and all(map(clock.is_near, span)) for span in spans)
        ):
            return None
        return verdicts.pop()

    def span_of_one(value: Any) -> tuple[int, int] | None:
        time = clock.of_value(value)
        # A float is rounded, and the plain path reads its digits.
        return (
            span_of([value])
            if type(value) is float
            else (time.ns, time.ns)
            if time and time.is_certain
            else None
        )

    columns = [projection.column(rows, (key,)) for key in time_keys_of(keys)]
    for_all = verdict(list(map(span_of, columns)))
    if for_all is not None:
        return for_all
    return [verdict(list(map(span_of_one, values))) for values in zip(*columns, strict=True)]
