"""The API's answers about an archive, laid out for people."""

import math
from typing import Any

from cli.client.output import bar, count, moment, note, pairs, say, size
from cli.client.tables import print_facts, print_table
from hydration_core.record import HOUR_MS

_CHART_ROWS = 48


def archive(described: dict[str, Any]) -> None:
    """Takes a description, or an outline."""
    first, last = described["firstHourTsMs"], described["lastHourTsMs"]
    print_facts(
        {
            "Archive": described["archiveName"],
            "Layout": described["layout"] or "no logs were found",
            "From": None if first is None else moment(first),
            "To": None if last is None else moment(last + HOUR_MS),
            "Indexed": _indexed(described["indexedSpans"]),
        }
        | (_recognised(described) if "formats" in described else {})
    )
    if record := described.get("record"):
        say("")
        say("One record, as it is read:")
        print_facts(
            {
                "Time": record["timestamp"],
                "Message": record["message"],
                "Labels": pairs(record["labels"]),
                "Facets": pairs(record["facets"]),
            }
        )
    for error in described["errors"]:
        note(f"Could not be looked into: {error}")
    if not described["complete"]:
        note("The service ran out of time, so this is partial.")


def _recognised(described: dict[str, Any]) -> dict[str, str | None]:
    return {
        "Format": ", ".join(described["formats"]),
        "Time field": ", ".join(described["timeFields"]),
        "Fields": ", ".join(described["fields"]) or "none seen",
    }


def _indexed(spans: list[dict[str, int]] | None) -> str | None:
    if not spans:
        return None if spans is None else "nothing yet"
    gaps = f", with {count(len(spans) - 1, 'gap')}" if len(spans) > 1 else ""
    return f"{moment(spans[0]['startTsMs'])} to {moment(spans[-1]['endTsMs'])}{gaps}"


def estimate(found: dict[str, Any]) -> None:
    if found["periods"]:
        volume(found)
        note("A job also reads a margin on each side, and any object with no date in its key.")
    at_least = "" if found["complete"] else "at least "
    say(f"A job would read {at_least}{count(found['objects'], 'object')}, {size(found['bytes'])} as stored.")
    if skipped := found["skippedObjects"]:
        say(f"The index rules out {skipped:,} more.")
    if to_check := found["objectsToCheck"]:
        more = f"{'' if found['complete'] else 'about '}{to_check:,} more"
        say(f"It would check the start of {more} for late lines, fetching {size(found['bytesToCheck'])}.")
    if cold := found["coldObjects"]:
        say(
            f"In cold storage: {count(cold, 'object')}. To read them, submit with --restore-cold-objects. "
            "In Azure, begin to rehydrate them yourself first."
        )
    if not found["complete"]:
        note("The service ran out of time before it had listed the whole range.")


def volume(found: dict[str, Any]) -> None:
    """An estimate's bytes, each object spread over its key's period. Past two days, a row is whole days."""
    hours, periods = found["hours"], found["periods"]
    step = 1 if len(hours) <= _CHART_ROWS else 24 * math.ceil(len(hours) / 24 / _CHART_ROWS)
    starts = [hour["startTsMs"] for hour in hours[::step]]
    ends = [*starts[1:], hours[-1]["startTsMs"] + HOUR_MS]
    held = [_held(periods, start, end) for start, end in zip(starts, ends, strict=True)]
    most = max(stored for _, stored in held)
    rows = (
        [moment(start), f"{objects:,}", size(stored), bar(stored, most)]
        for start, (objects, stored) in zip(starts, held, strict=True)
    )
    print_table(["FROM", "OBJECTS", "STORED", ""], rows, right_aligned=("OBJECTS", "STORED"))


def _held(periods: list[dict[str, int]], start_ms: int, end_ms: int) -> tuple[int, int]:
    """How many objects reach into a stretch, and its share of their bytes."""
    objects, stored = 0, 0.0
    for each in periods:
        if (overlap := min(each["endTsMs"], end_ms) - max(each["startTsMs"], start_ms)) > 0:
            objects += each["objects"]
            stored += each["bytes"] * overlap / (each["endTsMs"] - each["startTsMs"])
    return objects, round(stored)
