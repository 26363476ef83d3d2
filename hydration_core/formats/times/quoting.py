"""Whether a time in a line of no listed kind is the line's own, or is only quoted there, as in a stack trace."""

from hydration_core.formats.times.clock import DAY_NS, NUMBER, Clock, Time
from hydration_core.formats.times.in_text import TextTimes
from hydration_core.formats.times.places import Place


def is_quoted(
    time: Time, place: Place, before: tuple[Time, Place | None] | None, clock: Clock, times: TextTimes
) -> bool:
    """`before` is the time that was last stated, with its place if that was in such a line too."""
    if place.field > 1 and not clock.is_plausible(time.ns):
        return True
    if before is None:
        return place.is_indented and not place.is_first and place != times.usual_place
    time_before, place_before = before
    if place == place_before:
        return False
    if place.is_indented and not place.is_first:
        return True
    # Under a line that starts with its time: `token expired at 2024-07-03T01:00:00Z`.
    is_prose = place.is_introduced and place_before is not None and place_before.is_first
    is_far = abs(time.ns - time_before.ns) > DAY_NS or not time.is_certain
    is_usual = not place.is_indented and place.spelling != NUMBER and place == times.usual_place
    return (is_prose or is_far) and not is_usual
