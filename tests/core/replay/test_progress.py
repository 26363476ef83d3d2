"""A job's share of bytes read follows its share of lines delivered, also inside one object."""

import gzip
import io
import json
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from hydration_core.packing.compression import zstd
from hydration_core.replay.lease_renewer import LeaseRenewer
from hydration_core.replay.window import Window
from tests.support.client import complete, outcome
from tests.support.numbered import T0, key_of, line, put


def ndjson(lines):
    return "".join(json.dumps(each) + "\n" for each in lines).encode()


def zipped(lines):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("lines.json", ndjson(lines))
    return file.getvalue()


def parquet(lines):
    rows = [{"timestamp": each["timestamp"], "message": each["message"]} for each in lines]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


WRITERS = {
    "plain": ndjson,
    "gzip": lambda lines: gzip.compress(ndjson(lines)),
    "zstd": lambda lines: zstd.compress(ndjson(lines)),
    "zip": zipped,
    "parquet": parquet,
}


@pytest.mark.parametrize(("writer", "count"), [("gzip", 1000), *((name, 8000) for name in WRITERS)])
def test_progress_keeps_step_with_delivery_and_nothing_waits(rig, monkeypatch, writer, count):
    seen, checkpoint = [], LeaseRenewer.checkpoint

    def checkpoint_and_look(renewer, point):
        checkpoint(renewer, point)
        seen.append(rig.progress(job))

    # The batches of 500 lines a second, without the waits.
    rig.configure(rest="max_lines_per_second = 500")
    monkeypatch.setattr("hydration_core.destinations.throttle.Throttle.book", lambda *_: 0.001)
    # A batch that is acknowledged out of turn counts as delivered before its bytes count as read.
    monkeypatch.setattr("hydration_core.replay.consumers.sending.window_of", lambda *_: Window(1, 30))
    lines = [line(T0 + n * 100, f"request {n * 7919 % 100_003} served", n=n) for n in range(count)]
    put(rig.root, key_of("a", 0), WRITERS[writer](lines))
    # With a cap on lines, each batch is followed by a checkpoint.
    job = rig.listed("a", maxLines=count)
    monkeypatch.setattr(LeaseRenewer, "checkpoint", checkpoint_and_look)
    done = rig.finish(job)

    assert (outcome(done), done["bytesRead"]) == (complete(count), done["bytesTotal"])
    assert any(0.2 < each["deliveredLines"] / count < 0.8 for each in seen)
    for each in seen:
        assert each["bytesRead"] / each["bytesTotal"] == pytest.approx(
            each["deliveredLines"] / count, abs=0.15
        )
        assert each["waitingFor"] is None
