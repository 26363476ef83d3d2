"""Which checked objects are read after all, by the time at which they start."""

from collections.abc import Iterable
from typing import NamedTuple

from hydration_core.finding.dated_keys import WIDEST_ZONE_MS
from hydration_core.finding.found import Found, Reach, Why
from hydration_core.finding.layouts import FLUENTD_LASTING_FILE
from hydration_core.storage_errors import ChangedError, ColdError, UnreadableError


class Start(NamedTuple):
    """What a check shows."""

    # The time of the object's first dated record. An undated record's time is no evidence.
    first_ms: int | None
    # Records before that one take their time from the key.
    has_undated: bool = False
    # The latest time among its last records, if it is so small that the check fetched all of it.
    last_ms: int | None = None
    # Of a larger one: it was still open at this time, or may have been. It may hold later records all the same.
    open_until_ms: int | None = None
    # Its records go back to this time, or may. They are not always oldest first.
    earliest_ms: int | None = None
    # `open_until_ms` is no guess: its last records state that time.
    states_its_end: bool = False


class Outcome(NamedTuple):
    """What a job goes by, for an object that it was to check."""

    found: Found
    start: Start | UnreadableError
    # As `start_in_root` gives it.
    first_ms: int | None


class Earlier(NamedTuple):
    """The objects of a root that start at one moment before the range."""

    first_ms: int
    # One of them was read, and has lines in range.
    holds_lines: bool


def as_earlier(skipped: Found, reach: Reach) -> Earlier | None:
    """One that the index skips still leads on to those before it, as its read would. One with no date has no root."""
    start_ms, period = skipped.indexed or (None, None)
    if skipped.period is None or start_ms is None or period is None or start_ms >= reach.span.start_ms:
        return None
    return Earlier(start_ms, period.end_ms > reach.span.start_ms) if skipped.may_be_last else None


def start_in_root(found: Found, start: Start | UnreadableError) -> int | None:
    """The time by which a checked object stands among the others of its root, if it does."""
    return start.first_ms if isinstance(start, Start) and found.may_be_last else None


def why_read(found: Found, start: Start | UnreadableError, reach: Reach) -> Why | None:
    """By its own check alone, or by the reason why it could not be checked."""
    if isinstance(start, ChangedError):
        # Nothing is known of the new version, so it is left to the read, which fails or has it listed again.
        return Why.CHANGED
    if isinstance(start, UnreadableError):
        is_needed = found.is_read_when_cold if isinstance(start, ColdError) else found.is_needed_unchecked
        return Why.UNCHECKED if is_needed else None
    span, first_ms, stored = reach.span, start.first_ms, found.stored
    if first_ms is not None and reach.to_read.start_ms <= first_ms < reach.to_read.end_ms:
        return Why.STARTS_NEAR
    if first_ms is not None and found.period and first_ms < span.start_ms <= found.period.start_ms:
        return Why.SPANS_RANGE
    if first_ms is not None and first_ms < span.start_ms <= (start.last_ms or 0):
        return Why.ENDS_LATER
    if first_ms is not None and first_ms < span.start_ms <= (start.open_until_ms or 0):
        return Why.MAY_LAST
    if (
        first_ms is not None
        and first_ms < span.start_ms
        and start.last_ms is None
        and _may_last(found, start)
    ):
        return Why.MAY_LAST
    if first_ms is not None and start.earliest_ms is not None and start.earliest_ms < span.end_ms <= first_ms:
        return Why.GOES_BACK
    if first_ms is not None and first_ms - found.backlog_ms < span.end_ms <= first_ms:
        return Why.AFTER_GAP
    if start.has_undated and stored.period and stored.period.overlaps(span.period):
        return Why.UNDATED_RECORDS
    return None


def _may_last(found: Found, start: Start) -> bool:
    """Not a far-off copy that starts well before its name's date and ends on it, as logrotate's files do."""
    if not (found.is_far_off_copy and found.period and start.states_its_end):
        return found.may_last
    assert start.first_ms is not None and start.open_until_ms is not None
    named = found.period.widened(WIDEST_ZONE_MS)
    return found.may_last and not start.first_ms < named.start_ms <= start.open_until_ms < named.end_ms


def joined(check: Start, read: Start | None) -> Start:
    """With what an earlier whole read showed, if there was one."""
    if read is None:
        return check
    return check._replace(
        last_ms=later(check.last_ms, read.last_ms),
        open_until_ms=later(check.open_until_ms, read.open_until_ms),
    )


def later(one_ms: int | None, other_ms: int | None) -> int | None:
    return max((ms for ms in (one_ms, other_ms) if ms is not None), default=None)


def outcome_of(found: Found, check: Start | UnreadableError, read: Start | None, reach: Reach) -> Outcome:
    """Where no check could be made, an earlier whole read keeps the object's place in its root, and may stand in."""
    if read is None or isinstance(check, Start | ChangedError):
        return Outcome(found, check, start_in_root(found, check))
    # Fluentd's last line may be a straggler.
    may_rule_out = read.earliest_ms is not None and not FLUENTD_LASTING_FILE.search(found.stored.key)
    stands_in = may_rule_out or why_read(found, read, reach) is not None
    return Outcome(found, read if stands_in else check, start_in_root(found, read))


def read_back_to(latest_first: Iterable[Earlier], margin_ms: int) -> int | None:
    """Every object of the root that starts after this moment, and before the range, is to be read.

    Ask again once those are read: where they hold lines in range, the moment moves further back.
    """
    group_ms = max(margin_ms, 1)
    floor_ms, previous, group_holds_lines = None, None, False
    for each in latest_first:
        is_past_group = floor_ms is not None and each.first_ms <= floor_ms
        if previous is None or previous.holds_lines:
            floor_ms = each.first_ms - group_ms
        elif is_past_group and not group_holds_lines:
            break
        elif is_past_group:
            # Objects that follow each other closely, and hold nothing, are probed by one more and not by a group.
            is_apart = previous.first_ms - each.first_ms >= group_ms
            floor_ms = each.first_ms - (group_ms if is_apart else 1)
        group_holds_lines = each.holds_lines or (group_holds_lines and not is_past_group)
        previous = each
    return floor_ms
