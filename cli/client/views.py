"""The API's answers, laid out for people."""

import math
import time
from collections.abc import Iterable
from typing import Any

from cli.client.output import bar, count, duration, facts, moment, note, say, size, table
from cli.client.progress import share_done, summary_of
from hydration_core.filters.signs import spell
from hydration_core.record import HOUR_MS

_CHART_ROWS = 48


def archive(described: dict[str, Any]) -> None:
    first, last = described["firstHourTsMs"], described["lastHourTsMs"]
    facts(
        {
            "Archive": described["archiveName"],
            "Layout": described["layout"] or "no time in its keys",
            "From": None if first is None else moment(first),
            "To": None if last is None else moment(last + HOUR_MS),
            "Fields": ", ".join(described["fields"]) or "none seen",
        }
    )
    if not described["complete"]:
        note("The service ran out of time, so this is partial.")


def estimate(found: dict[str, Any]) -> None:
    if found["objects"]:
        volume(found["hours"])
        note("The first and last rows include the margin that a job reads for early and late lines.")
    at_least = "" if found["complete"] else "at least "
    say(f"A job would read {at_least}{count(found['objects'], 'object')}, {size(found['bytes'])} as stored.")
    if cold := found["coldObjects"]:
        say(f"In cold storage: {count(cold, 'object')}. To read them, submit with --restore-cold-objects.")
    if not found["complete"]:
        note("The service ran out of time before it had listed the whole range.")


def volume(hours: list[dict[str, Any]]) -> None:
    """A chart of stored bytes. Past two days, each row is some whole days."""
    step = 1 if len(hours) <= _CHART_ROWS else 24 * math.ceil(len(hours) / 24 / _CHART_ROWS)
    groups = [hours[start : start + step] for start in range(0, len(hours), step)]
    stored = [sum(hour["bytes"] for hour in group) for group in groups]
    rows = (
        [
            moment(group[0]["startTsMs"]),
            f"{sum(hour['objects'] for hour in group):,}",
            size(held),
            bar(held, max(stored)),
        ]
        for group, held in zip(groups, stored, strict=True)
    )
    table(["FROM", "OBJECTS", "STORED", ""], rows, right=("OBJECTS", "STORED"))


def jobs(found: list[dict[str, Any]]) -> None:
    if not found:
        note("No jobs. `hydration submit --help` shows how to start one.")
        return
    rows = (
        [
            each["jobId"],
            each["jobStatus"],
            _percent(each),
            f"{'(dry) ' if each['isDryRun'] else ''}{summary_of(each)['filteredLines']:,}",
            each["archiveName"],
            duration(time.time() - each["createdAtMs"] / 1000),
            _range(each),
            "-" if each["isDryRun"] else each["destination"] + (" (purged)" if each["purgedAtMs"] else ""),
        ]
        for each in found
    )
    header = ["JOB", "STATUS", "READ", "LINES", "ARCHIVE", "AGE", "RANGE", "DESTINATION"]
    table(header, rows, right=("READ", "LINES", "AGE"), spare=4)


def job(found: dict[str, Any]) -> None:
    summary = summary_of(found)
    caps = {"--max-scan-bytes": found["maxScanBytes"], "--max-lines": found["maxLines"]}
    facts(
        {
            "Job": found["jobId"],
            "Status": found["jobStatus"],
            "Error": found["errorMsg"],
            "Waiting": summary["waitingFor"],
            "Archive": found["archiveName"],
            "Range": f"{moment(found['archiveStartTsMs'])} to {moment(found['archiveEndTsMs'])}",
            "Filters": " and ".join(map(_filter, found["archiveFilters"])) or "none",
            "Tags": ", ".join(f"{name}={value}" for name, value in found["addTags"].items()),
            "Destination": "none: a dry run" if found["isDryRun"] else found["destination"],
            "Restamped": found["timeShiftMs"]
            and f"times moved on by {duration(found['timeShiftMs'] / 1000)}",
            "Caps": ", ".join(f"{name} {value}" for name, value in caps.items() if value),
            "Hours": f"{summary['completedHours']:,} of {summary['totalHours']:,} done"
            + _also(summary, empty="emptyHours"),
            "Objects": f"{summary['totalObjects']:,} listed"
            + _also(summary, failed="failedObjects", cold="coldObjects"),
            "Read": f"{size(summary['bytesRead'])} of {size(summary['bytesTotal'])} listed",
            "Lines": f"{summary['totalLines']:,} read, {summary['filteredLines']:,} matched"
            + _also(summary, delivered="deliveredLines", rejected="rejectedLines", undated="undatedLines"),
            "Submitted": f"{_when(found['createdAtMs'])} by {found['submittedBy']}",
            "Last paused by": found["pausedBy"],
            "Canceled by": found["canceledBy"],
            "Ended": _when(found["endedAtMs"]),
            "Retention": _retention(found),
            "Purged": _when(found["purgedAtMs"]),
            "Purge failed": found["purgeError"],
        }
    )


def hours(answer: dict[str, Any]) -> None:
    rows = (
        [
            moment(hour["startTsMs"]),
            hour["state"],
            "-" if hour["objects"] is None else f"{hour['objects']:,}",
            *(f"{hour[name]:,}" for name in ("totalLines", "filteredLines", "deliveredLines")),
            hour["errorMsg"] or hour["waitingFor"] or "",
        ]
        for hour in answer["hours"]
    )
    figures = ["OBJECTS", "READ", "MATCHED", "DELIVERED"]
    table(["FROM", "STATE", *figures, ""], rows, right=figures)


def objects(found: Iterable[dict[str, Any]]) -> None:
    rows = (
        [
            each["key"],
            each["etag"],
            size(each["size"]),
            f"{each['totalLines']:,}",
            each["outcome"],
            each["errorMsg"] or "",
        ]
        for each in found
    )
    table(["KEY", "ETAG", "SIZE", "LINES", "OUTCOME", ""], rows, right=("SIZE", "LINES"))


def outcome(done: dict[str, Any]) -> str:
    """One sentence on a job that is DONE."""
    summary = summary_of(done)
    lines = f"{summary['filteredLines']:,} of {count(summary['totalLines'], 'line')} read"
    text = (
        f"Dry run: would replay {lines}."
        if done["isDryRun"]
        else f"Delivered {lines} to {done['destination']}."
    )
    if empty := summary["emptyHours"]:
        text += f" The archive has nothing for {empty:,} of {count(summary['totalHours'], 'hour')}."
    return text


def _percent(found: dict[str, Any]) -> str:
    return f"{int(share_done(found) * 100)}%"


def _range(found: dict[str, Any]) -> str:
    start, end = found["archiveStartTsMs"], found["archiveEndTsMs"]
    return f"{moment(start)} +{duration((end - start) / 1000)}"


def _filter(each: dict[str, str]) -> str:
    return spell(each.get("field") or "message", each["operation"], each["value"])


def _also(summary: dict[str, Any], **keys: str) -> str:
    return "".join(f", {summary[key]:,} {word}" for word, key in keys.items() if summary[key])


def _when(ms: int | None) -> str | None:
    return None if ms is None else moment(ms - ms % 1000)


def _retention(found: dict[str, Any]) -> str | None:
    if not found["retention"]:
        return None
    until = f", until {_when(found['expiresAtMs'])}" if found["expiresAtMs"] else " from its end"
    return f"{found['retention']}{until}{'' if found['expiryEnforced'] else ' (left to the destination)'}"
