"""The answers of the calls, for the OpenAPI document. Tests hold the real answers to these."""

from typing import Any

from marshmallow import Schema, fields, validate

from api.schemas.filters import FilterSchema
from hydration_core.jobs.audit import OUTCOMES
from hydration_core.jobs.kinds import KINDS
from hydration_core.jobs.model import Status


def _field(kind: Any, about: str, null: bool, *args: Any, **options: Any) -> Any:
    return kind(
        *args, required=True, allow_none=null, metadata={"description": about} if about else {}, **options
    )


def text(about: str = "", *, null: bool = False, among: Any = None) -> Any:
    return _field(fields.String, about, null, validate=validate.OneOf(among) if among else None)


def number(about: str = "", *, null: bool = False) -> Any:
    return _field(fields.Integer, about, null)


def flag(about: str = "") -> Any:
    return _field(fields.Boolean, about, False)


def mapping(about: str = "") -> Any:
    return _field(fields.Dict, about, False)


def many(item: type[Schema] | None = None, about: str = "") -> Any:
    return _field(fields.List, about, False, fields.Nested(item) if item else fields.String())


def _schema(title: str, /, **declared: Any) -> type[Schema]:
    return Schema.from_dict(declared, name=title)


_STATUSES = [status.value for status in Status]
_LINE_COUNTS = ("totalLines", "filteredLines", "deliveredLines", "rejectedLines")

ArchiveName = _schema("ArchiveName", name=text())
Destination = _schema(
    "Destination",
    name=text(),
    type=text(),
    delivery=text(among=["exactly once", "at least once"]),
    retentionEnforced=flag("Whether we delete a job's lines when they expire."),
    isDefault=flag(),
    maxAge=text("The oldest line that the backend keeps."),
    restamp=flag("Whether older ranges are shifted to the present."),
)
Account = _schema(
    "Account",
    name=text("admin for HYDRATION_ADMIN_TOKEN."),
    readOnly=flag(),
    archives=_field(fields.List, "Globs, or null for every archive.", True, fields.String()),
    destinations=_field(fields.List, "Names, or null for every destination.", True, fields.String()),
    expiresAtMs=number(null=True),
)
Submitted = _schema("Submitted", jobId=text())
Dropped = _schema("Dropped", archiveName=text(), message=text())
Changed = _schema(
    "Changed", jobId=text(), jobStatus=text(among=_STATUSES), recordsUpdated=number(), message=text()
)
Job = _schema(
    "Job",
    jobId=text(),
    kind=text(among=KINDS),
    jobStatus=text(among=_STATUSES),
    jobSummary=text("A JSON object of counters, as a string."),
    errorMsg=text("Why the job failed.", null=True),
    archiveName=text(),
    archiveStartTsMs=number(),
    archiveEndTsMs=number(),
    archiveFilters=many(FilterSchema, "As submitted, with each type filled in, and those of the query last."),
    filterValuesHidden=flag("Each value in archiveFilters is ***, since the token is read-only."),
    addTags=mapping(),
    isDryRun=flag(),
    countBy=_field(fields.Dict, "Its interval, or null, and its fields.", True),
    destination=text("Empty for an index job."),
    maxScanBytes=number(null=True),
    maxLines=number(null=True),
    restoreColdObjects=flag(),
    settleSeconds=number(),
    retention=text("Such as 36h, 2d or 1w.", null=True),
    expiryEnforced=flag("Whether we delete the lines at expiresAtMs."),
    timeShiftMs=number("What restamp added to every time."),
    submittedBy=text("The token's name."),
    pausedBy=text("Who paused it last.", null=True),
    canceledBy=text(null=True),
    purgedBy=text("Null also if its retention ran out.", null=True),
    createdAtMs=number(),
    lastUpdatedAtMs=number(),
    endedAtMs=number(null=True),
    expiresAtMs=number(null=True),
    tallyPending=flag("The destination is still to be asked for its lines, so deliveredLines may change."),
    purgedAtMs=number(null=True),
    purgePending=flag("A purge has begun, and the lines are not known to be gone."),
    countsPurgedAtMs=number(null=True),
    purgeError=text("Why the last purge failed.", null=True),
)
Line = _schema(
    "Line", timestamp=text("RFC 3339, in UTC."), message=text(), labels=mapping(), facets=mapping()
)
Lines = _schema(
    "Lines",
    lines=many(Line),
    cursor=text("Null on the last page.", null=True),
    purgePending=fields.Boolean(metadata={"description": "Present if these lines are about to be deleted."}),
)
CountRow = _schema(
    "CountRow",
    startTsMs=number("Of its interval, or else of the range."),
    values=mapping("Each field's text, or null."),
    lines=number(),
)
Counts = _schema("Counts", rows=many(CountRow))
Hour = _schema(
    "Hour",
    hour=number("From 0."),
    startTsMs=number(),
    state=text(among=["waiting", "running", "restoring", "done", "empty", "failed"]),
    parts=number(),
    objects=number("Null until the hour is listed.", null=True),
    bytesRead=number(),
    **{name: number() for name in _LINE_COUNTS},
    failedObjects=number(),
    coldObjects=number(),
    waitingFor=text(null=True),
    errorMsg=text("The hour's first error.", null=True),
)
Hours = _schema("Hours", hours=many(Hour))
Object = _schema(
    "Object",
    hour=number(),
    key=text(),
    etag=text(),
    size=number(),
    outcome=text(among=OUTCOMES),
    reason=text("Why it was read or skipped."),
    totalLines=number("Records read so far."),
    errorMsg=text(null=True),
)
Objects = _schema("Objects", objects=many(Object), cursor=text("Null on the last page.", null=True))
HourEstimate = _schema("HourEstimate", startTsMs=number(), objects=number(), bytes=number())
PeriodEstimate = _schema(
    "PeriodEstimate", startTsMs=number(), endTsMs=number(), objects=number(), bytes=number()
)
Estimate = _schema(
    "Estimate",
    objects=number(),
    bytes=number("As stored, so usually compressed."),
    coldObjects=number(),
    skippedObjects=number("Ruled out by the index, and in none of the other figures."),
    objectsToCheck=number("How many more it would check, of which it may read a few."),
    bytesToCheck=number("What those checks fetch at first."),
    hours=many(HourEstimate),
    periods=many(PeriodEstimate, "The objects with a dated key, by the whole hours that it stands for."),
    keyStartTsMs=number("The earliest time in a key, margin included.", null=True),
    keyEndTsMs=number("The end of the latest key's period.", null=True),
    complete=flag("False if time ran out: the figures are then lower bounds."),
)
MissingField = _schema(
    "MissingField", field=text(), nearest=many(about="Names that the sample has, the likeliest first.")
)


def _explanation() -> dict[str, Any]:
    return {
        "missingFields": many(MissingField, "If nothing matched, the filters' fields that the sample lacks."),
        "sampledRecords": number("How many records were looked at for those."),
    }


Explanation = _schema("Explanation", **_explanation())
Preview = _schema(
    "Preview",
    lines=many(Line),
    complete=flag("True if these are all the matches."),
    earliest=flag("True if no match that is left out is earlier. Otherwise the lines are a sample."),
    stoppedBy=text("limit, time or bytes.", null=True),
    errors=many(about="The first objects that could not be read."),
    undatedLines=number("Of these lines, those with no time of their own."),
    undatedLinesOutside=number(
        "Undated records that passed the filters but were out of range, in what was read."
    ),
    **_explanation(),
)
Span = _schema("Span", startTsMs=number(), endTsMs=number())


def _outline() -> dict[str, Any]:
    return {
        "archiveName": text(),
        "layout": text(null=True),
        "firstHourTsMs": number("Null if keys hold no time.", null=True),
        "lastHourTsMs": number(null=True),
        "keyHours": number("How many hours the newest key stands for."),
        "indexedSpans": _field(
            fields.List, "What the index covers. Null with no index.", True, fields.Nested(Span)
        ),
        "errors": many(about="Why the index, or objects of a sample, could not be read whole."),
        "complete": flag("False if time ran out."),
    }


Outline = _schema("Outline", **_outline())
Description = _schema(
    "Description",
    **_outline(),
    formats=many(about="The formats recognised in a sample of recent objects."),
    timeFields=many(about="The fields that gave the sample's records their times."),
    fields=many(about="Names seen in the sample."),
    record=_field(fields.Nested, "The sample's first record, as it is read.", True, Line),
)
