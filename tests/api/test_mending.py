"""What `retry` mends: objects that were replaced, and lines that were rejected."""

import gzip
import json
import re

import pytest

from hydration_core.destinations.errors import TooLargeError
from hydration_core.destinations.postgres.destination import Postgres
from tests.support.client import complete, outcome
from tests.support.numbered import (
    BY_MINUTE_AND_PARITY,
    T0,
    counts_of,
    exported,
    key_of,
    line,
    numbers,
    packed,
    put,
    write_numbered,
)
from tests.support.stand_in import Proxy


def summary(job):
    return {name: value for name, value in json.loads(job["jobSummary"]).items() if name != "repeatedLines"}


def line_metrics(rig):
    found = re.findall(
        r"^hydration_((?:lines_\w+|read_bytes))_total (\S+)", rig.request("GET", "/metrics").text, re.M
    )
    return {name: float(value) for name, value in found}


@pytest.mark.parametrize(
    "destination", ["local", "export", "otlp", "dry run", pytest.param("search", marks=pytest.mark.backends)]
)
def test_a_cut_object_is_replaced_by_the_whole_one(rig, receiver, destination, request):
    search = request.getfixturevalue("opensearch") if destination == "search" else None
    rig.configure(
        rest=f'[destinations.export]\ntype = "files"\nurl = "{rig.folder}/export"\n'
        + (f'[destinations.search]\ntype = "opensearch"\nurl = "{search.url}"' if search else "")
    )
    written, path = write_numbered(rig.root, "a", objects=3, lines=300), rig.root / key_of("a", 0, 1)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    body = {"isDryRun": True} if destination == "dry run" else {"destination": destination}
    body["countBy"] = BY_MINUTE_AND_PARITY
    failed = rig.finish(job := rig.submit("a", **body))
    salvaged = failed["filteredLines"] - 600
    assert failed["jobStatus"] == "FAILED" and 0 < salvaged < 300
    path.write_bytes(whole)
    rig.act("retry", job)
    done = rig.finish(job)
    assert done["jobStatus"] == "DONE" and summary(done) == summary(rig.finish(rig.submit("a", **body)))
    assert done["repeatedLines"] == (salvaged if destination == "otlp" else 0)
    assert rig.counts(job) == counts_of(written, objects=3, lines=300)
    if destination != "dry run":
        held = {
            "local": lambda: rig.logs(job),
            "export": lambda: exported(rig.folder / "export" / job),
            "search": lambda: search.documents(job),
            "otlp": lambda: receiver.of(job),
        }[destination]()
        assert numbers(held) == sorted(written + written[300 : 300 + done["repeatedLines"]])


def test_one_retry_mends_objects_that_were_replaced_before_and_after_they_were_read(rig):
    write_numbered(rig.root, "a", hours=3)
    failed = rig.finish(job := rig.submit("a", 3, destination="local", maxLines=1))
    assert failed["deliveredLines"] == 10
    for hour in (0, 2):
        put(rig.root, key_of("a", hour), packed([line(T0, "new", n=100 + hour)]))
    rig.act("retry", job, maxLines=99)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(12), [*range(10, 20), 100, 102])


def plain(*ns):
    return "".join(json.dumps(line(T0, "x", n=n)) + "\n" for n in ns).encode()


def test_a_file_that_has_only_grown_is_read_again_by_a_refresh_and_not_by_a_retry(rig, receiver):
    path = put(rig.root, "a/app.log", plain(0, 1))
    job = rig.submit("a", maxLines=1)
    assert rig.finish(job)["jobStatus"] == "FAILED"
    path.write_bytes(plain(0, 1, 2))
    rig.act("retry", job, maxLines=99)
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(2), [0, 1])
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), numbers(receiver.lines)) == (complete(3), [0, 0, 1, 1, 2])


def test_a_retry_reads_a_grown_file_again_if_the_end_of_settling_was_still_to_do_so(rig):
    path = put(rig.root, "a/app.log", plain(0, 1))
    job = rig.submit("a", destination="local", maxLines=1)
    assert rig.finish(job)["jobStatus"] == "FAILED"
    rig.db.rows("UPDATE hydration_jobs SET closing = 'changed'")
    path.write_bytes(plain(0, 1, 2))
    rig.act("retry", job, maxLines=99)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(3), [0, 1, 2])


@pytest.mark.parametrize(
    ("new_key", "pack"),
    [("a/app.log.1", None), ("a/old/kept.log", None), ("a/old/app.log.1.gz", gzip.compress)],
)
def test_a_file_that_was_rotated_before_it_was_read_is_found_by_a_retry(rig, new_key, pack):
    path = put(rig.root, "a/app.log", plain(0))
    job = rig.listed("a", destination="local")
    # It is out of the archive for now, or the job would find it by itself.
    aside = path.rename(rig.folder / "aside")
    moved = put(rig.root, new_key, b"")
    assert rig.finish(job)["failedObjects"] == 1
    moved.write_bytes(pack(plain(0))) if pack else aside.rename(moved)
    rig.act("retry", job)
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(1), [0])


def test_the_line_metrics_do_not_go_down_when_lines_are_taken_back(rig):
    write_numbered(rig.root, "a", lines=50)
    rig.finish(job := rig.submit("a", destination="local", maxLines=1))
    before = line_metrics(rig)
    write_numbered(rig.root, "a", lines=5)
    rig.act("retry", job, maxLines=99)
    done = rig.finish(job)
    assert outcome(done) == complete(5)
    assert line_metrics(rig) == {
        "lines_read": 55,
        "lines_matched": 55,
        "lines_delivered": 55,
        "lines_rejected": 0,
        "read_bytes": before["read_bytes"] + done["bytesRead"],
    }


def test_rejected_lines_are_sent_again_with_their_own_objects_and_nothing_is_removed(rig, monkeypatch):
    written, send, unwanted, sent = write_numbered(rig.root, "a", objects=4), Postgres.send, {13, 14, 37}, []

    def refusing(destination, records):
        if any(record.facets["n"] in unwanted for record in records):
            raise TooLargeError(f"too large, such as {min(unwanted)}")
        sent.extend(record.facets["n"] for record in records)
        return send(destination, records)

    monkeypatch.setattr(Postgres, "send", refusing)
    monkeypatch.setattr(Postgres, "remove", None)
    failed = rig.finish(job := rig.submit("a", destination="local", countBy=BY_MINUTE_AND_PARITY))
    assert (failed["deliveredLines"], failed["rejectedLines"]) == (37, 3)
    unwanted = {37}
    rig.act("retry", job)
    failed = rig.finish(job)
    assert (failed["deliveredLines"], failed["rejectedLines"]) == (39, 1) and "such as 37" in failed[
        "errorMsg"
    ]
    unwanted, sent = set(), []
    rig.act("retry", job)
    done = rig.finish(job)
    assert (outcome(done), done["rejectedLines"], done["repeatedLines"]) == (complete(40), 0, 0)
    assert (sent, numbers(rig.logs(job))) == (written[30:], written)
    assert line_metrics(rig)["lines_rejected"] == 4
    assert rig.counts(job) == counts_of(written, objects=4)


def test_rejected_lines_whose_object_is_gone_cannot_be_sent_again(rig, monkeypatch):
    def refusing(*_):
        raise TooLargeError("too large")

    write_numbered(rig.root, "a", lines=1)
    monkeypatch.setattr(Postgres, "send", refusing)
    job = rig.submit("a", destination="local")
    assert rig.finish(job)["rejectedLines"] == 1
    (rig.root / key_of("a", 0)).rename(rig.folder / "aside")
    assert f"{key_of('a', 0)} is gone" in rig.refused("retry", {"jobId": job})


@pytest.mark.backends
@pytest.mark.parametrize("shares", ["stored", "unknown"])
def test_opensearch_gets_a_rejected_line_once_its_limit_is_raised(rig, opensearch, shares):
    written = write_numbered(rig.root, "a", objects=2)
    put(rig.root, key_of("a", 0, 2), packed([line(T0, "x" * 9000, n=20), line(T0, "x", n=21)]))
    with Proxy(opensearch.port) as proxy:
        rig.configure(rest=f'[destinations.search]\ntype = "opensearch"\nurl = "{proxy.root}"')
        proxy.max_bytes = 8000
        job = rig.submit("a", destination="search")
        assert rig.finish(job)["rejectedLines"] == 1
        if shares == "unknown":
            rig.db.rows("UPDATE objects SET rejected_lines = NULL, filtered_lines = NULL")
        proxy.max_bytes = None
        rig.act("retry", job)
        assert outcome(rig.finish(job)) == complete(22)
    assert numbers(opensearch.documents(job)) == [*written, 20, 21]


def test_a_line_that_otlp_refuses_is_mended_in_its_object(rig, receiver):
    written = write_numbered(rig.root, "a", objects=3)
    receiver.refuses = lambda each: each["facets"]["n"] == 13
    job = rig.submit("a")
    assert rig.finish(job)["rejectedLines"] == 1
    assert "would repeat the others" in rig.refused("retry", {"jobId": job})
    put(rig.root, key_of("a", 0, 1), packed([line(T0, "mended", n=100)]))
    rig.act("retry", job)
    done = rig.finish(job)
    assert (outcome(done), done["rejectedLines"], done["repeatedLines"]) == (complete(21), 0, 10)
    assert numbers(receiver.lines) == [n for n in written if n != 13] + [100]


def test_a_rejected_line_is_mended_in_an_object_whose_share_was_not_stored(rig, receiver):
    write_numbered(rig.root, "a")
    receiver.refuses = lambda each: each["facets"]["n"] == 3
    job = rig.submit("a")
    assert rig.finish(job)["rejectedLines"] == 1
    rig.db.rows("UPDATE objects SET rejected_lines = NULL, filtered_lines = NULL")
    put(rig.root, key_of("a", 0), packed([line(T0, "mended", n=100)]))
    rig.act("retry", job)
    assert outcome(rig.finish(job)) == complete(1)


def test_a_job_with_a_rejected_line_still_delivers_the_rest_on_a_retry(rig, receiver):
    written = write_numbered(rig.root, "a", hours=2)
    receiver.rejects = lambda each: each["facets"]["n"] == 3
    job = rig.submit("a", 2, maxLines=1)
    assert rig.finish(job)["filteredLines"] == 10
    rig.act("retry", job, maxLines=99)
    assert "rejected 1 line: " in rig.finish(job)["errorMsg"]
    assert numbers(receiver.lines) == [n for n in written if n != 3]
