"""Objects that hold records at given times, in the formats whose end a check cannot see."""

import bz2
import gzip
import json
import lzma
import random
from functools import cache

from hydration_core.packing.compression import zstd
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from tests.support.archives import iso, protobuf
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0, line
from tests.support.packing import avro, parquet, zipped

KEY = "20240703/10/a"
COPIED_MS = T0 + 300 * DAY
TRACE = "\tat shop.Pay.run(Pay.java:12)\n"


def evenly(start_ms, length_ms, count=3000):
    return [T0 + start_ms + n * length_ms // count for n in range(count)]


def events(times, length=40):
    rng = random.Random(times[0])
    return [(ms, rng.randbytes(length).hex()) for ms in times]


def as_json(made):
    return "".join(json.dumps(line(*each)) + "\n" for each in made).encode()


def as_otlp(made):
    logs = [{"timeUnixNano": str(ms * 10**6), "body": {"stringValue": text}} for ms, text in made]
    batches = [{"scopeLogs": [{"logRecords": logs[at : at + 10]}]} for at in range(0, len(logs), 10)]
    return protobuf({"resourceLogs": batches})


def as_parquet(made, rows=1000, **options):
    return parquet(
        {"ts": [ms for ms, _ in made], "text": [text for _, text in made]}, row_group_size=rows, **options
    )


def as_text(made, row, header=""):
    return (header + "".join(row.format(iso(ms), text, seconds=ms / 1000) for ms, text in made)).encode()


def timeless_gzip(data):
    return gzip.compress(data, 1, mtime=0)


def gzip_at(made, header_ms):
    return gzip.compress(as_json(made), 1, mtime=header_ms // 1000)


def appended(made):
    runs = [made[at : at + 600] for at in range(0, len(made), 600)]
    return b"".join(gzip_at(run, run[-1][0]) for run in runs)


WRITERS = {
    "gzip with no time": lambda made: timeless_gzip(as_json(made)),
    "gzip with the time of its opening": lambda made: gzip_at(made, made[0][0] + 1000),
    "gzip in appended members": appended,
    "zstd": lambda made: zstd.compress(as_json(made)),
    "xz": lambda made: lzma.compress(as_json(made), preset=0),
    "bzip2": lambda made: bz2.compress(as_json(made), 3),
    "no line ends": lambda made: as_json(made).replace(b"\n", b""),
    "one document": lambda made: json.dumps([line(*each) for each in made], indent=1).encode(),
    "one envelope": lambda made: json.dumps({"Records": [line(*each) for each in made]}).encode(),
    "traces": lambda made: timeless_gzip(as_text(made, "{} ERROR {}\n" + 23 * TRACE)),
    "csv": lambda made: timeless_gzip(as_text(made, "{1},{0}\n", "Exported events\n\nmessage,timestamp\n")),
    "zeek": lambda made: timeless_gzip(as_text(made, "{1}\t{seconds}\n", "#path\tconn\n#fields\tuid\tts\n")),
    "otlp": as_otlp,
    "zip": lambda made: zipped({"a.log": as_json(made)}),
    "parquet": as_parquet,
    "parquet with no statistics": lambda made: as_parquet(made, write_statistics=False),
    "parquet with times as text": lambda made: as_parquet([(iso(ms), text) for ms, text in made]),
    "parquet with a null": lambda made: as_parquet([*made[:-2], (None, "no time"), made[-1]]),
    "avro": lambda made: avro({"ts": "long", "text": "string"}, [{"ts": ms, "text": t} for ms, t in made]),
}


def checked(data, etag="e", modified_ms=COPIED_MS, **options):
    """Until when it may have been open, from T0, and the ranges that were fetched."""
    archive, ranges = archive_of({KEY: data}), []
    archive.storage.read = lambda _, start, end: ranges.append((start, end)) or data[start:end]
    (start,) = check_all(
        archive, [StoredObject(f"a/{KEY}", etag, len(data), modified_ms=modified_ms)], **options
    )
    return start.open_until_ms and start.open_until_ms - T0, ranges


@cache
def hourly_objects(template):
    hours = range(-30 * HOUR, 2 * HOUR, HOUR)
    return {key_at(template, T0 + ms): timeless_gzip(as_json(events(evenly(ms, HOUR, 600)))) for ms in hours}


def copy_of(objects, **settings):
    archive = archive_of(objects, remote=True, **settings)
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, COPIED_MS)
    return archive
