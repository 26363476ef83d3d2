"""What a check fetches and shows, and what happens when it cannot be made."""

import random
import threading

import pytest

from hydration_core.errors import UnavailableError
from hydration_core.finding.late import Start
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.search import Search
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from tests.support import archives
from tests.support.archives import gz, lines
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.reading import archive_at, line, listed
from tests.support.searching import ONE_HOUR, search_and_read


def check(data, key="a/20240703/10/x"):
    archive = archive_of({key[2:]: data})
    (result,) = check_all(archive, [StoredObject(key, "e", len(data), T0, T0 + HOUR)])
    return result


def test_checks_stream_undated_objects_once_and_few_at_a_time(monkeypatch):
    monkeypatch.setattr("hydration_core.scan.starts._PIECE_BYTES", 2 * FIRST_BYTES)
    monkeypatch.setattr("hydration_core.scan.starts._BUDGET_BYTES", 4 * FIRST_BYTES)
    data = (b"no time here " * 80 + b"\n") * 200 + b"2024-07-03T10:00:00Z at last\n"
    archive = archive_of({f"20240703/20/{n}": data for n in range(6)}, remote=True)
    sizes, streaming, at_once, lock = [], set(), [], threading.Lock()

    def read(stored, start, end):
        with lock:
            sizes.append(end - start)
            if start >= 4 * FIRST_BYTES:
                streaming.add(stored.key)
                at_once.append(len(streaming))
            if end == len(data):
                streaming.remove(stored.key)
        # Lets the other threads run, as a request does.
        threading.Event().wait(0.005)
        return data[start:end]

    archive.storage.read = read
    objects = [
        StoredObject(key, "e", len(data), T0, T0 + HOUR, modified_ms=T0) for key in archive.storage.objects
    ]
    assert [start.first_ms for start in check_all(archive, objects)] == [T0] * 6
    assert max(sizes) == 3 * FIRST_BYTES and sum(sizes) == 6 * len(data) and max(at_once) <= 2


@pytest.mark.parametrize("template", ["2024/07/03/app-20240703T0000Z.log.gz", "app.log-202407{:02}.gz"])
def test_a_cold_object_whose_name_does_not_rule_it_out_is_needed(server, template):
    for day in (1, *range(7, 30)):
        server.put("a/" + template.format(day), b"x", "GLACIER")
    search = Search(archive_at(server.storage_url), ONE_HOUR)
    needed = [found.stored for found in search.by_key()] + search.late()
    assert {stored.key[2:] for stored in needed} == {template.format(1), template.format(7)}


def test_every_kind_of_object_shows_a_check_its_first_record(server):
    server.put_all(archives.all_objects())
    for name in archives.samples():
        archive = archive_at(server.storage_url, name)
        search = Search(archive, ONE_HOUR)
        starts = list(check_all(archive, [found.stored for found in [*search.by_key(), *search.to_check]]))
        times = {event.ms for event in archives.EVENTS}
        assert {start.first_ms for start in starts} - {None} <= times, name
        assert any(start.first_ms for start in starts), name


def test_a_check_fetches_more_only_until_it_has_a_dated_record(server):
    rng = random.Random(1)
    noise = [{"message": rng.randbytes(100).hex()} for _ in range(3000)]
    for name, records in {"early": [line("x"), *noise], "late": [*noise[:300], line("x", 7), *noise]}.items():
        server.put(f"a/20240703/10/{name}", gz(lines(records)))
    archive = archive_at(server.storage_url)
    assert list(check_all(archive, listed(archive))) == [
        Start(T0, open_until_ms=T0, earliest_ms=T0),
        Start(T0 + 7, has_undated=True, open_until_ms=T0 + 7, earliest_ms=T0 + 7),
    ]
    ranges = sorted(request.headers["Range"] for request in server.seen("get"))
    assert ranges == [f"bytes=0-{FIRST_BYTES - 1}"] * 2 + [f"bytes={FIRST_BYTES}-{4 * FIRST_BYTES - 1}"]


def test_an_undated_record_is_no_evidence_but_keeps_its_place_in_its_folders_day():
    assert check(b"paid\n") == Start(None, has_undated=True)
    objects = {"2024/07/03/x_20240703T0100Z.log": b"paid\n", "2024/07/03/19/x": b"other\n"}
    records, _ = search_and_read(archive_of(objects))
    assert [(each.message, each.time_ns) for each in records] == [("paid", T0 * 10**6)]


def test_an_object_that_cannot_be_checked_is_needed_only_if_it_may_be_in_the_hosts_zone(server):
    for key in ("20240703/19/x", "2024070319_0.gz", "2024070406_0.gz"):
        server.put(f"a/{key}", b"x", "GLACIER")
    server.put("a/20240703/18/damaged.gz", gz(b"x")[:12])
    server.put("a/20240703/17/forbidden", b"x")
    for settings, needed in (({}, ["a/2024070319_0.gz"]), ({"timezone": "UTC"}, [])):
        server.fail(403, key="forbidden")
        search = Search(archive_at(server.storage_url, **settings), ONE_HOUR)
        assert list(search.by_key()) == []
        assert ([stored.key for stored in search.late()], search.unchecked_objects) == (needed, 5)


def test_a_passing_error_in_a_check_is_an_outage(server):
    server.put("a/20240703/19/x", lines([line("late")]))
    search = Search(archive_at(server.storage_url), ONE_HOUR)
    list(search.by_key())
    server.down = True
    with pytest.raises(UnavailableError):
        search.late()
