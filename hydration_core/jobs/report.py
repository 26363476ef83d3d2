"""A job as clients see it, in the API's answers and in the webhook."""

import json
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import msgspec

from hydration_core.filters.json_form import as_submitted, without_values
from hydration_core.jobs import reasons
from hydration_core.jobs.model import Job, Status
from hydration_core.record import EPOCH


def report(job: Job, *, may_read_logs: bool) -> dict[str, Any]:
    shown = partial(reasons.shown, may_read_logs=may_read_logs)
    spec, filters = job.spec, list(map(as_submitted, job.stored_filters))
    return {
        "jobId": job.id,
        "kind": job.kind,
        "jobStatus": job.status.value,
        "jobSummary": json.dumps(
            _summary(job) | {"waitingFor": shown(job.waiting_for) or _late_uploads(job)},
            separators=(",", ":"),
        ),
        "errorMsg": shown(job.error),
        "archiveName": spec.source.name,
        "archiveStartTsMs": spec.span.start_ms,
        "archiveEndTsMs": spec.span.end_ms,
        "archiveFilters": filters if may_read_logs else list(map(without_values, filters)),
        "filterValuesHidden": bool(filters) and not may_read_logs,
        "addTags": spec.tags,
        "isDryRun": spec.dry_run and not spec.builds_index,
        "countBy": msgspec.to_builtins(spec.count_by),
        "destination": spec.destination,
        "maxScanBytes": job.max_scan_bytes,
        "maxLines": job.max_lines,
        "restoreColdObjects": job.restore_cold,
        "settleSeconds": spec.settle_seconds,
        "retention": spec.retention,
        "expiryEnforced": spec.purgeable and spec.retention is not None,
        "timeShiftMs": spec.shift_ms,
        "submittedBy": job.submitted_by,
        "pausedBy": job.paused_by,
        "canceledBy": job.canceled_by,
        "purgedBy": job.purged_by,
        "createdAtMs": unix_ms(job.created_at),
        "lastUpdatedAtMs": unix_ms(job.updated_at),
        "endedAtMs": unix_ms(job.ended_at),
        "expiresAtMs": unix_ms(job.expires_at),
        "tallyPending": job.tally_due_at is not None,
        "purgedAtMs": unix_ms(job.purged_at),
        "purgePending": job.is_purge_pending,
        "countsPurgedAtMs": unix_ms(job.counts_purged_at),
        "purgeError": shown(job.purge_error),
    }


def _summary(job: Job) -> dict[str, Any]:
    filtered = job.filtered_lines + job.uncounted_lines
    return {
        "totalHours": job.total_hours,
        "listedHours": job.listed_hours,
        "completedHours": job.completed_hours,
        "emptyHours": job.empty_hours,
        # A batch is counted when it is acknowledged, which can be before the cursor has passed its records.
        "totalLines": max(job.total_lines, filtered),
        "filteredLines": filtered,
        "deliveredLines": job.delivered_lines + job.uncounted_lines,
        "rejectedLines": job.rejected_lines,
        "undatedLines": job.undated_lines,
        "undatedLinesOutside": job.undated_lines_outside,
        "repeatedLines": job.repeated_lines,
        "totalObjects": job.total_objects,
        "failedObjects": job.failed_objects,
        "coldObjects": job.cold_objects,
        "checkedObjects": job.checked_objects,
        "uncheckedObjects": job.unchecked_objects,
        "lateObjects": job.late_objects,
        "skippedObjects": job.skipped_objects,
        "bytesRead": job.read_bytes,
        "bytesTotal": job.total_bytes,
        "completeUntilMs": job.complete_until_ms,
    }


def _late_uploads(job: Job) -> str | None:
    is_read = job.status is Status.HYDRATING and job.completed_hours == job.total_hours
    return (
        f"late uploads, until {job.settles_at:%Y-%m-%dT%H:%M:%SZ}"
        if is_read and job.now < job.settles_at
        else None
    )


def unix_ms(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - EPOCH) // timedelta(milliseconds=1)
