"""The bodies of the calls."""

from typing import Any

from marshmallow import ValidationError, fields, post_load, validate, validates_schema

from api.schemas.base import Body, Boolean, Integer, JobId, one_of, without_nulls
from api.schemas.filters import FilterFields
from hydration_core import durations
from hydration_core.jobs.audit import OUTCOMES
from hydration_core.jobs.kinds import KINDS
from hydration_core.jobs.model import Status
from hydration_core.record import HOUR_MS, LAST_MS
from hydration_core.scan import count_by
from hydration_core.time_range import USUAL_UPLOAD_SECONDS, TimeRange

# Three years, one of them a leap year.
LONGEST_RANGE_MS = (3 * 365 + 1) * 24 * HOUR_MS
LONGEST_RETENTION_DAYS = 36_500
LONGEST_SETTLE_SECONDS = 7 * 86_400
MOST_TAGS = 64
LONGEST_SEARCH = 1024
LONGEST_TAG_BYTES = 64 << 10


def _about(text: str, example: Any = None) -> dict[str, Any]:
    return {"description": text} | ({} if example is None else {"examples": [example]})


class Tags(fields.Dict):
    def __init__(self) -> None:
        about = _about("Merged into each line's labels.") | {
            "additionalProperties": {"type": ["string", "null"]}
        }
        super().__init__(data_key="addTags", load_default=dict, metadata=about)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValidationError("must be an object of strings")
        tags: dict[str, str] = without_nulls(value)
        if len(tags) > MOST_TAGS:
            raise ValidationError(f"at most {MOST_TAGS} tags")
        for name, text in tags.items():
            if not name:
                raise ValidationError("a tag needs a name")
            if name.startswith("hydration_"):
                raise ValidationError({name: ["names starting hydration_ are reserved"]})
            if not isinstance(text, str):
                raise ValidationError({name: ["must be a string"]})
            if max(len(name.encode()), len(text.encode())) > LONGEST_TAG_BYTES:
                raise ValidationError({name: ["a tag's name and value are at most 64 KiB each"]})
        return tags


class CountBySchema(Body):
    interval = fields.String(metadata=_about("An integer and s, m, h, d or w.", "1m"))
    names = fields.List(
        fields.String(),
        data_key="fields",
        load_default=list,
        metadata=_about("Labels, facets or message.", ["service"]) | {"maxItems": count_by.MOST_FIELDS},
    )

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> count_by.CountBy:
        if "interval" in data and (problem := count_by.interval_problem(data["interval"])):
            raise ValidationError(problem, "interval")
        if problem := count_by.fields_problem(data["names"]):
            raise ValidationError(problem, "fields")
        return count_by.CountBy(interval=data.get("interval"), fields=tuple(data["names"]))


class ArchiveRequest(Body):
    archive = fields.String(
        data_key="archiveName", required=True, metadata=_about("From list-archives.", "k8s-production")
    )


class ReadingAllowanceFields(Body):
    max_scan_bytes = Integer(
        1, data_key="maxScanBytes", metadata=_about("Fail rather than read more stored bytes.")
    )
    restore_cold = Boolean(
        data_key="restoreColdObjects",
        metadata=_about("In S3, restore cold objects, and wait. In Azure, wait for those being rehydrated."),
    )


class AllowanceFields(ReadingAllowanceFields):
    max_lines = Integer(
        1, data_key="maxLines", metadata=_about("Fail once more lines than this are delivered.")
    )


class RangeRequest(ArchiveRequest):
    start = Integer(
        0, LAST_MS, data_key="startTsMs", required=True, metadata=_about("Inclusive.", 1720000000000)
    )
    end = Integer(0, LAST_MS, data_key="endTsMs", required=True, metadata=_about("Exclusive.", 1720086400000))

    @validates_schema
    def check_range(self, data: dict[str, Any], **_: Any) -> None:
        if data["end"] < 10**11:
            raise ValidationError("looks like seconds: give Unix milliseconds", "endTsMs")
        if data["end"] <= data["start"]:
            raise ValidationError("must be after startTsMs", "endTsMs")
        if data["end"] - data["start"] > LONGEST_RANGE_MS:
            hint = ", which looks like seconds" if 10**8 < data["start"] < 10**11 else ""
            raise ValidationError(f"must be at most 3 years after startTsMs{hint}", "endTsMs")

    @post_load
    def build_span(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        data["span"] = TimeRange(data.pop("start"), data.pop("end"))
        return data


class BuildIndexRequest(RangeRequest, ReadingAllowanceFields):
    pass


class HydrateRequest(RangeRequest, FilterFields, AllowanceFields):
    retention_value = Integer(0, 999_999, data_key="retentionDurationValue", load_default=0)
    retention_unit = fields.String(
        data_key="retentionDurationUnit", load_default="", validate=one_of("hours", "days", "weeks", "")
    )
    tags = Tags()
    dry_run = Boolean(data_key="isDryRun", load_default=False, metadata=_about("Count, and send nothing."))
    destination = fields.String(load_default="", metadata=_about("From list-destinations."))
    count_by = fields.Nested(CountBySchema, data_key="countBy", metadata=_about("For job-counts."))
    settle_seconds = Integer(
        0,
        LONGEST_SETTLE_SECONDS,
        data_key="settleSeconds",
        load_default=USUAL_UPLOAD_SECONDS,
        metadata=_about("How long after the range's end, or the submit, to wait for late uploads."),
    )

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        data["retention"] = _retention(data.pop("retention_value"), data.pop("retention_unit"))
        return data


def _retention(value: int, unit: str) -> str | None:
    if value and not unit:
        raise ValidationError("is required with retentionDurationValue", "retentionDurationUnit")
    if unit and not value:
        raise ValidationError(
            "must be positive when retentionDurationUnit is given", "retentionDurationValue"
        )
    retention = f"{value}{unit[0]}" if value else None
    if retention and durations.seconds(retention) > LONGEST_RETENTION_DAYS * 86_400:
        raise ValidationError(
            "at most 100 years: leave it out to keep lines for ever", "retentionDurationValue"
        )
    return retention


class PreviewRequest(HydrateRequest):
    limit = Integer(1, 1000, load_default=20)


class JobRequest(Body):
    job = JobId()


class RetryRequest(JobRequest, AllowanceFields):
    pass


class ListJobsRequest(Body):
    start_ms = Integer(data_key="startTsMs", metadata=_about("Keeps jobs whose range starts at or after it."))
    end_ms = Integer(data_key="endTsMs", metadata=_about("Keeps jobs whose range ends at or before it."))
    status = fields.String(validate=one_of(*(status.value for status in Status), ""))
    archive_name = fields.String(data_key="archiveName")
    submitted_by = fields.String(data_key="submittedBy", metadata=_about("A token's name."))
    kind = fields.String(validate=one_of(*KINDS, ""), metadata=_about("replay by default."))
    search = fields.String(
        validate=validate.Length(max=LONGEST_SEARCH, error="at most {max} characters"),
        metadata=_about("The start of an id, or text in a tag's name or value, in either case."),
    )
    count = Integer(metadata=_about("Absent or 0 for all."))
    offset = Integer()


def _cursor(pattern: str) -> fields.String:
    # The pattern is ours to change, so it is left out of the OpenAPI document.
    shape = validate.Regexp(rf"({pattern})?\Z", error="must be the cursor of the page before")
    return fields.String(
        load_default="", validate=lambda text: shape(text), metadata=_about("From the page before.")
    )


class JobLogsRequest(JobRequest, FilterFields):
    count = Integer(0, 1000, load_default=100)
    cursor = _cursor(r"-?[0-9]{1,19}\.[0-9a-f]{32}\.-?[0-9]{1,18}")
    from_ms = Integer(
        0,
        LAST_MS,
        data_key="fromTsMs",
        load_default=0,
        metadata=_about("Where to start, if there is no cursor."),
    )
    backwards = Boolean(load_default=False, metadata=_about("Newest first, from the end by default."))

    @validates_schema
    def check_start(self, data: dict[str, Any], **_: Any) -> None:
        if 0 < data["from_ms"] < 10**11:
            raise ValidationError("looks like seconds: give Unix milliseconds", "fromTsMs")


class JobObjectsRequest(JobRequest):
    outcome = fields.String(validate=one_of(*OUTCOMES), metadata=_about("Keeps only these."))
    count = Integer(0, 1000, load_default=100)
    cursor = _cursor(r"[0-9]{1,9}\.[0-9]{1,18}")
