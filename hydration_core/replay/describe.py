"""An archive's layout, its first and last hour, and the field names in a sample."""

from contextlib import closing, suppress
from itertools import islice

import msgspec

from hydration_core.fields import field_names
from hydration_core.finding.archive import Archive
from hydration_core.record import HOUR_MS, LAST_MS
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.scan.reader import Reader
from hydration_core.source import Source
from hydration_core.storage.errors import UnreadableError
from hydration_core.time_range import TimeRange

SAMPLING_SECONDS = 10.0
_SAMPLE_RECORDS = 500
_MOST_FIELDS = 500


class Description(msgspec.Struct, rename="camel"):
    archive_name: str
    layout: str | None = None
    first_hour_ts_ms: int | None = None
    last_hour_ts_ms: int | None = None
    fields: list[str] = []
    complete: bool = False


def describe(source: Source, name: str) -> Description:
    found, names, tick = Description(name), set[str](), time_limit(SAMPLING_SECONDS)
    archive = Archive(source, tick)
    with suppress(TimeUpError):
        seen = archive.describe()
        found.layout = ", ".join(seen.layouts) or None
        found.first_hour_ts_ms, found.last_hour_ts_ms = (
            None if ms is None else ms - ms % HOUR_MS for ms in (seen.first_ms, seen.last_ms)
        )
        reader = Reader(archive, TimeRange(0, LAST_MS), [], tick=tick, fetch_ahead=False)
        for stored in seen.samples:
            with closing(reader.read([(stored, 0)])) as opened, suppress(UnreadableError):
                records = (record for _, blocks in opened for block in blocks for record in block.records)
                for record in islice(records, _SAMPLE_RECORDS):
                    names.update(islice(field_names(record), max(0, _MOST_FIELDS - len(names))))
        found.complete = True
    found.fields = sorted(names)
    return found
