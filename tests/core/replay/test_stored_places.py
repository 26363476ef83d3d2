"""What a paused job has stored: each record's position and size, and the names of its `files` output.

A change to `stored_places.json` is a new reader version. Raise READER_VERSION with it.
"""

import hashlib
import json
from pathlib import Path

import pytest

from tests.support import archives
from tests.support.archives import START_MS, Event, iso, lines
from tests.support.numbered import put
from tests.support.reading import read_bytes

GOLDEN = json.loads(Path(__file__).with_name("stored_places.json").read_text())


def each(shape, **options):
    return lambda events: lines(map(shape, events), **options)


def in_threes(envelope):
    return lambda events: lines(envelope(events[at : at + 3]) for at in range(0, len(events), 3))


def with_traces(events):
    trace = "\n\tat shop.Pay.run(Pay.java:12)\n\nCaused by: timeout"
    return "".join(f"{iso(e.ms)} {e.text}{trace * (e.level == 'error')}\n" for e in events).encode()


FRAMINGS = {
    "native lines": each(archives.native),
    "windows lines": lambda events: b"\xef\xbb\xbf" + each(archives.flat)(events).replace(b"\n", b"\r\n\r\n"),
    "lines with no message": each(lambda event: {"time": iso(event.ms), "note": event.text}),
    "datadog lines": each(archives.datadog),
    "fluent bit lines": each(archives.fluent_bit),
    "array": lambda events: json.dumps([*map(archives.flat, events)]).encode(),
    "joined": lambda events: each(archives.flat)(events).replace(b"\n", b""),
    "pretty": each(archives.flat, indent=2),
    "cloudtrail": lambda events: lines([archives.cloudtrail(events)]),
    "cloudwatch": in_threes(archives.cloudwatch),
    "otlp json": in_threes(archives.otlp),
    "otlp protobuf": lambda events: archives.protobuf(archives.otlp(events)),
    "fluentd": archives.fluentd,
    "text with traces": with_traces,
}


def events(count):
    """Short lines fill a batch by their number, and the long ones after them by their size."""
    return [
        Event(START_MS + n, ["info", "error", "warn"][n % 3], f"line {n} é" + " long" * 400 * (n > 6000))
        for n in range(count)
    ]


def places(framing):
    return [[record.position, record.size] for record in read_bytes(FRAMINGS[framing](events(4))).records]


def file_starts(rig, framing):
    """The position in each file's name. The rest of the name is checked here."""
    key, out = "a/20240703/10/object", rig.folder / "out"
    put(rig.root, key, FRAMINGS[framing](events(9000)))
    rig.configure(rest=f'[destinations.out]\ntype = "files"\nurl = "{out}"')
    job = rig.submit("a", destination="out")
    assert rig.finish(job)["jobStatus"] == "DONE"
    (listed,) = rig.act("job-objects", job)["objects"]
    origin = hashlib.sha256(f"{job}\0{listed['etag']}\0{key}".encode()).hexdigest()[:32]
    names = sorted(str(path.relative_to(out / job)) for path in out.rglob("*.gz"))
    return [name.removeprefix(f"20240703/10/{origin}-").removesuffix(".json.gz") for name in names]


@pytest.mark.parametrize("framing", FRAMINGS)
def test_records_keep_their_positions_and_sizes(framing):
    assert places(framing) == GOLDEN[framing]["places"]


@pytest.mark.parametrize("framing", FRAMINGS)
def test_exported_files_keep_their_names(framing, rig):
    assert file_starts(rig, framing) == GOLDEN[framing]["files"]
