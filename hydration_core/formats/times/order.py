"""Decides the order of day, month and year for dates such as 07/03/2024."""

from collections.abc import Iterable

from hydration_core.formats.times.clock import Clock, Time

# Once the key has spoken, only this many more records get the chance to overrule it.
_RECORDS_TO_OVERRULE_KEY = 2000


def decide_order(times: Iterable[Time], spelling: str, clock: Clock) -> str | None:
    """Takes the own times of an object's records. None if nothing decides."""
    possible: set[str] | None = None
    by_key, chances = None, _RECORDS_TO_OVERRULE_KEY
    for time in times:
        if time.orders and time.spelling == spelling:
            possible = set(time.orders) if possible is None else possible & set(time.orders)
            if len(possible) <= 1:
                return next(iter(possible), None)
            near = [order for order in possible if clock.agrees_with_key(time.ns + time.orders[order])]
            if by_key not in possible:
                by_key = near[0] if len(near) == 1 else None
        chances -= by_key is not None
        if not chances:
            break
    return by_key
