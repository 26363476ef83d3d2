"""A record can take 15 times its size in memory, so a large one must be gone before the next is read."""

import json
import weakref

import pytest

from hydration_core.destinations.base import Limits
from hydration_core.destinations.sender import Outcome
from hydration_core.formats.shapes import opening, parser
from hydration_core.jobs.model import Bookmark, Counters
from hydration_core.record import Record
from hydration_core.replay.ack_tracker import AckTracker
from hydration_core.replay.batcher import Batcher
from hydration_core.replay.window import Window
from hydration_core.ticks import on_tick
from tests.support.client import hydrate_body
from tests.support.loki import Loki
from tests.support.numbered import T0, key_of, label, line, put

MIB = 2**20
FIELDS = {"level": "error", "large": {"text": "x" * 6 * MIB}}
SHAPES = {
    "facets": json.dumps({"ts": T0, "msg": "a"} | FIELDS),
    "labels": json.dumps(line(T0, "a", FIELDS)),
    "text": f"2024-07-03T10:00:00Z {json.dumps(FIELDS)}",
}


class Watched(dict):
    """A dict that takes a weak reference."""


@pytest.fixture
def held(monkeypatch):
    """For each large record that was decoded, how many earlier ones were still in memory."""
    counts, references, loads = [], [], parser.loads

    def watching(text):
        earlier = sum(reference() is not None for reference in references)
        # The sample of an object's first bytes ends inside a record.
        if (document := loads(text)) is None:
            return None
        counts.append(earlier)
        fields = document.get("labels", document)
        fields["large"] = Watched(fields["large"])
        references.append(weakref.ref(fields["large"]))
        return document

    monkeypatch.setattr(parser, "loads", watching)
    monkeypatch.setattr(opening, "loads", watching)
    return counts


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        *(("facets", {"destination": name}) for name in ("otlp", "local", "export", "loki")),
        ("labels", {"destination": "export"}),
        ("text", {"destination": "export"}),
        ("facets", {"destination": "export", "filters": [label("level", "eq", "error")]}),
        ("facets", {"destination": "export", "filters": [label("level", "neq", "error")]}),
        ("facets", {"isDryRun": True}),
    ],
    ids=str,
)
def test_a_worker_holds_one_at_a_time(rig, held, shape, options):
    put(rig.root, key_of("a", 0), f"{SHAPES[shape]}\n".encode() * 3)
    with Loki() as loki:
        loki.status = 204
        rig.configure(
            rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder / "export"}"\n'
            f'[destinations.loki]\ntype = "loki"\nurl = "{loki.url}"\nmax_age = "unlimited"'
        )
        assert rig.finish(rig.submit("a", **options))["jobStatus"] == "DONE"
    assert len(held) >= 3 and not any(held)


def test_a_preview_ends_with_the_first(rig, held):
    put(rig.root, key_of("a", 0), f"{SHAPES['facets']}\n".encode() * 3)
    preview = rig.ok("preview", hydrate_body("a"))
    assert (len(preview["lines"]), preview["stoppedBy"], held) == (1, "bytes", [0])


def test_batches_in_flight_hold_13_mib_at_most():
    class FullError(Exception):
        pass

    class Stuck:
        def deliver(self, records, stop):
            stop.wait(30)
            return Outcome(delivered=len(records))

    def stop_when_it_waits():
        if next(ticks) > 12:
            raise FullError

    ticks, window, tracker = iter(range(99)), Window(9, 30), AckTracker(Counters())
    window.size = 9
    tracker.track([Bookmark(number=0)])
    limits = Limits(lines=2000, bytes=2 * MIB, in_flight=9)
    batcher = Batcher(Stuck(), limits, window, tracker, before_sending=lambda lines: None)
    with pytest.raises(FullError), on_tick(stop_when_it_waits):
        batcher.add(0, [Record(0, "a", {}, {}, position, MIB) for position in range(18)])
    batcher.stop()
    assert batcher.lines_in_flight == 12
