"""The API's answers, laid out for people."""

import math
import time
from collections.abc import Iterable
from typing import Any

from cli.client.output import count, duration, moment, note, size
from cli.client.progress import share_done, summary_of
from cli.client.tables import print_facts, print_table
from cli.missing_fields import missing_field_notes
from cli.undated import undated_notes
from hydration_core.filters.signs import spell
from hydration_core.jobs.kinds import INDEX_KIND

_LONGEST_TAGS = 100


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
            "-" if each["isDryRun"] else _destination(each) + _purge_mark(each),
            _tags(each)[:_LONGEST_TAGS],
        ]
        for each in found
    )
    header = ["JOB", "STATUS", "READ", "LINES", "ARCHIVE", "AGE", "RANGE", "DESTINATION"]
    header.append("TAGS" if any(each["addTags"] for each in found) else "")
    print_table(header, rows, right_aligned=("READ", "LINES", "AGE"), optional_columns=5)


def job(found: dict[str, Any]) -> None:
    summary = summary_of(found)
    shift_ms, outside = found["timeShiftMs"], summary["undatedLinesOutside"]
    caps = {"--max-scan-bytes": found["maxScanBytes"], "--max-lines": found["maxLines"]}
    print_facts(
        {
            "Job": found["jobId"],
            "Status": found["jobStatus"],
            "Error": found["errorMsg"],
            "Waiting": summary["waitingFor"],
            "Archive": found["archiveName"],
            "Range": f"{moment(found['archiveStartTsMs'])} to {moment(found['archiveEndTsMs'])}",
            "Covers": _all_so_far(found),
            "Filters": " and ".join(map(spell, found["archiveFilters"])) or "none",
            "Filter values": "hidden from a read-only token" if found["filterValuesHidden"] else None,
            "Counts by": _count_by(found),
            "Tags": _tags(found),
            "Destination": "none: a dry run" if found["isDryRun"] else _destination(found),
            "Restamped": f"times moved on by {duration(shift_ms / 1000)}" if shift_ms else None,
            "Caps": ", ".join(f"{name} {value}" for name, value in caps.items() if value),
            "Hours": f"{summary['completedHours']:,} of {summary['totalHours']:,} done"
            + _nonzero_counts(summary, empty="emptyHours"),
            "Objects": f"{summary['totalObjects']:,} listed"
            + _nonzero_counts(summary, failed="failedObjects", cold="coldObjects", late="lateObjects"),
            "Skipped": _skipped(found),
            "Checks": _nonzero_counts(summary, checked="checkedObjects", unchecked="uncheckedObjects")[2:],
            "Read": f"{size(summary['bytesRead'])} of {size(summary['bytesTotal'])} listed",
            "Lines": f"{summary['totalLines']:,} read, {summary['filteredLines']:,} matched"
            + _nonzero_counts(
                summary,
                delivered="deliveredLines",
                rejected="rejectedLines",
                undated="undatedLines",
                repeated="repeatedLines",
            ),
            "Tally": "pending, so more lines may turn out delivered" if found["tallyPending"] else None,
            "Left out": f"{count(outside, 'undated line')}, as out of range" if outside else None,
            "Submitted": f"{_when(found['createdAtMs'])} by {found['submittedBy']}",
            "Last paused by": found["pausedBy"],
            "Canceled by": found["canceledBy"],
            "Ended": _when(found["endedAtMs"]),
            "Retention": _retention(found),
            "Purged": "not yet: the purge is pending"
            if found["purgePending"]
            else _when(found["purgedAtMs"]),
            "Purged by": found["purgedBy"],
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
    print_table(["FROM", "STATE", *figures, ""], rows, right_aligned=figures)


def objects(found: Iterable[dict[str, Any]]) -> None:
    rows = (
        [
            each["key"],
            each["etag"],
            size(each["size"]),
            f"{each['totalLines']:,}",
            each["outcome"],
            each["errorMsg"] or each["reason"],
        ]
        for each in found
    )
    print_table(["KEY", "ETAG", "SIZE", "LINES", "OUTCOME", ""], rows, right_aligned=("SIZE", "LINES"))


def outcome(done: dict[str, Any]) -> str:
    """One sentence on a job that is DONE."""
    summary = summary_of(done)
    if done["kind"] == INDEX_KIND:
        indexed = f"{count(summary['totalObjects'], 'object')}, with {count(summary['totalLines'], 'line')}"
        return f"Indexed {indexed}." + (f" Skipped {skipped}." if (skipped := _skipped(done)) else "")
    lines = f"{summary['filteredLines']:,} of {count(summary['totalLines'], 'line')} read"
    text = (
        f"Dry run: would replay {lines}."
        if done["isDryRun"]
        else f"Delivered {lines} to {done['destination']}."
    )
    if done["isDryRun"] and summary["filteredLines"] > (done["maxLines"] or math.inf):
        text += f" That passes --max-lines {done['maxLines']}, so a real run would fail."
    if skipped := _skipped(done):
        text += f" Skipped {skipped}."
    if late := summary["lateObjects"]:
        text += f" It read {count(late, 'object')} filed outside the range, for late lines."
    if repeated := summary["repeatedLines"]:
        text += f" Up to {count(repeated, 'line')} may be there twice, since objects were read again."
    if empty := summary["emptyHours"]:
        text += f" The archive has nothing for {empty:,} of {count(summary['totalHours'], 'hour')}."
    if unchecked := summary["uncheckedObjects"]:
        text += f" {count(unchecked, 'object')} near the range could not be checked for late lines."
    if covered := _all_so_far(done):
        text += f" It covers {covered}."
    return text


def _skipped(found: dict[str, Any]) -> str | None:
    why = "that the index has already" if found["kind"] == INDEX_KIND else "that the index ruled out"
    skipped = summary_of(found)["skippedObjects"]
    return f"{count(skipped, 'object')} {why}" if skipped else None


def _destination(found: dict[str, Any]) -> str:
    return "the index" if found["kind"] == INDEX_KIND else str(found["destination"])


def _tags(found: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in found["addTags"].items())


def _count_by(found: dict[str, Any]) -> str | None:
    if not (count_by := found["countBy"]):
        return None
    names = ", ".join(filter(None, [*count_by["fields"], count_by["interval"]])) or "the whole range"
    return names + (" (purged)" if found["countsPurgedAtMs"] else "")


def _all_so_far(found: dict[str, Any]) -> str | None:
    """If the range's end was still in the future."""
    until_ms = summary_of(found)["completeUntilMs"]
    return f"all so far, until {_when(until_ms)}" if until_ms < found["archiveEndTsMs"] else None


def undated(counts: dict[str, Any]) -> None:
    """Takes a preview, or a job's summary."""
    for text in undated_notes(counts["undatedLines"], counts["undatedLinesOutside"]):
        note(text)


def _purge_mark(found: dict[str, Any]) -> str:
    return " (purged)" if found["purgedAtMs"] else " (purge pending)" if found["purgePending"] else ""


def missing_fields(explanation: dict[str, Any]) -> None:
    """Takes a preview, or the answer to explain-job."""
    for text in missing_field_notes(explanation):
        note(text)


def _percent(found: dict[str, Any]) -> str:
    return f"{int(share_done(found) * 100)}%"


def _range(found: dict[str, Any]) -> str:
    start, end = found["archiveStartTsMs"], found["archiveEndTsMs"]
    return f"{moment(start)} +{duration((end - start) / 1000)}"


def _nonzero_counts(summary: dict[str, Any], **keys: str) -> str:
    """Such as ", 3 failed, 2 cold". Each keyword is the word for the summary's key that it is given."""
    return "".join(f", {summary[key]:,} {word}" for word, key in keys.items() if summary[key])


def _when(ms: int | None) -> str | None:
    return None if ms is None else moment(ms - ms % 1000)


def _retention(found: dict[str, Any]) -> str | None:
    if not found["retention"]:
        return None
    until = f", until {_when(found['expiresAtMs'])}" if found["expiresAtMs"] else " from its end"
    return f"{found['retention']}{until}{'' if found['expiryEnforced'] else ' (left to the destination)'}"
