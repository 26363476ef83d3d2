import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import threading

import pytest

from cli.scan.rows import Rows
from cli.scan.run import Request, _share_out
from hydration_core.errors import InvalidError
from hydration_core.storage.base import StoredObject
from tests.support.archives import END_MS, START_MS, gz, lines, write
from tests.support.reading import KEY, line
from tests.support.s3 import S3Server

COUNT = 6000
LARGE = {f"{KEY}{part}": lines(line("x" * 100, part=part, n=n) for n in range(COUNT)) for part in range(4)}


def command(storage, *more):
    span = ["--from", str(START_MS), "--to", str(END_MS)]
    return [sys.executable, "-m", "cli", "scan", str(storage), "a", *span, *map(str, more)]


def scan(storage, *more):
    return subprocess.run(command(storage, *more), capture_output=True, text=True)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    write(root := tmp_path_factory.mktemp("large"), LARGE)
    return root


@pytest.fixture
def server(monkeypatch):
    with S3Server() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        yield running


def test_matching_lines_are_printed_in_the_native_shape_and_nothing_heavy_is_loaded(tmp_path, monkeypatch):
    write(tmp_path, {KEY: lines([line("a", level="info"), line("b", 1, level="error")])})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = scan(tmp_path, "--where", "level=error")
    expected = {
        "timestamp": "2024-07-03T10:00:00.001Z",
        "message": "b",
        "labels": {},
        "facets": {"level": "error"},
    }
    assert (done.returncode, json.loads(done.stdout)) == (0, expected)
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "msgspec" in loaded and not loaded & {
        "azure",
        "boto3",
        "celery",
        "google.auth",
        "google.protobuf",
        "psycopg2",
        "rich",
    }


def test_the_configurations_keys_are_used_only_for_their_url(tmp_path):
    def source(url, name):
        return Request.of(url, name, str(config), START_MS, END_MS, [], False, None).source

    config = tmp_path / "hydration.toml"
    config.write_text(
        '[storage]\nurl = "s3://main"\nprofile = "main"\n[archives.a]\nurl = "s3://own/a"\nprofile = "own"'
    )
    found = [
        source(*each)
        for each in (("s3://main/", "b"), ("s3://own", "a/"), ("s3://own/a", "a"), ("s3://x", "a"))
    ]
    assert [(each.storage.profile, each.prefix) for each in found] == [
        *(("main", "b/"), ("own", "a/"), ("own", "a/"), (None, "a/"))
    ]


def test_several_processes_print_whole_lines_in_order_within_each_object(server):
    server.put_all(LARGE)
    done = scan(server.storage_url, "--processes", 3)
    facets = [json.loads(row)["facets"] for row in done.stdout.splitlines()]
    for part in range(4):
        assert [each["n"] for each in facets if each["part"] == part] == list(range(COUNT))
    assert (done.returncode, done.stderr) == (0, "")


def test_processes_are_forked_before_any_thread_runs(server):
    """A thread that is exiting can hold a lock of OpenSSL's, on which the child would wait for ever."""
    server.put_all(LARGE)
    watched = """if True:
        import os, runpy, threading
        os.register_at_fork(before=lambda: os.write(2, b"fork "))
        start = threading.Thread.start
        threading.Thread.start = lambda thread: (os.write(2, b"thread "), start(thread))
        runpy.run_module("cli", run_name="__main__")"""
    arguments = command(server.storage_url, "--count", "--processes", 2)
    run = [sys.executable, "-c", watched, *arguments[arguments.index("scan") :]]
    events = subprocess.run(run, capture_output=True, text=True, check=True).stderr.split()
    assert events[:2] == ["fork"] * 2 and set(events[2:]) == {"thread"}


def test_work_is_shared_evenly_and_little_work_not_at_all():
    objects = [StoredObject(str(n), "", 2**20) for n in range(8)]
    assert [len(share) for share in _share_out(objects, 4)] == [2] * 4
    assert len(_share_out([StoredObject(str(n), "", 10) for n in range(8)], 4)) == 1


def test_count(large):
    done = scan(large, "--count", "--where", "n=~1.", "--processes", 2)
    assert json.loads(done.stdout) == {"totalLines": 4 * COUNT, "filteredLines": 40, "undatedLines": 0}


def test_undated_lines_are_stated(tmp_path):
    timeless = {"msg": "timeless"}
    records = [{"ts": START_MS - 1}, timeless, {"ts": START_MS}, timeless, timeless]
    write(tmp_path, {"a/20240703/10/x": lines(records)})
    said = scan(tmp_path).stderr
    assert "undated lines among the matches: 2." in said and "undated lines left out: 1." in said
    counts = json.loads(scan(tmp_path, "--count").stdout)
    assert (counts["undatedLines"], counts["undatedLinesOutside"]) == (2, 1)


def test_the_configuration_gives_the_archives_settings(tmp_path):
    write(tmp_path, {"b/x": lines([{"when": "2024-07-03 12:00:00", "text": "hi"}])})
    settings = 'path = "b"\ntime_field = "when"\nmessage_field = "text"\ntimezone = "Europe/Paris"'
    write(tmp_path, {"c.toml": f"[archives.a]\n{settings}".encode()})
    found = json.loads(scan(tmp_path, "--config", tmp_path / "c.toml").stdout)
    assert (found["timestamp"], found["message"]) == ("2024-07-03T10:00:00.000Z", "hi")


def test_each_unreadable_object_is_named_and_the_rest_is_printed(server):
    data = lines([line("whole")])
    server.put_all({f"{KEY}\x1b[2J": gz(data)[:20], f"{KEY}-whole": data})
    server.put(f"{KEY}-cold1", data, "GLACIER"), server.put(f"{KEY}-cold2", data, "GLACIER")
    done = scan(server.storage_url)
    assert (done.returncode, json.loads(done.stdout)["message"]) == (1, "whole")
    cut, cold, _, advice = done.stderr.splitlines()
    assert cut == f"hydration: {KEY}\\u001b[2J: cut off: its gzip data ends early"
    assert "cold1: in cold storage" in cold and "2 objects are cold" in advice


@pytest.mark.parametrize(("more", "words"), [([], "has no folder a/"), (["--to", START_MS], "before --to")])
def test_a_mistake_is_one_line(more, words, tmp_path):
    done = scan(tmp_path, *more)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and words in done.stderr


@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.parametrize(("ending", "status"), [("closed pipe", 0), ("Ctrl-C", 130), ("SIGKILL", -9)])
def test_it_ends_quietly_and_leaves_no_process(large, processes, ending, status):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command(large, "--processes", processes), **pipes) as process:
        process.stdout.readline()
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "SIGKILL":
            process.kill()
        process.stdout.close() if ending == "closed pipe" else process.stdout.read()
        # It ends only when every process that shares it has.
        assert process.stderr.read().strip() == b""
    assert process.returncode == status


def test_a_terminal_sees_progress_and_no_control_character_from_a_log(server, monkeypatch):
    message = "a\x1b[2J\x9b\u202e\x7fé"
    server.put(KEY, lines([line(message)]))
    server.fail("stall", on="list", until=(released := threading.Event()))
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    with subprocess.Popen(command(server.storage_url), stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
                released.set()
    parts = shown.decode().split("\r\x1b[K")
    (row,) = [part.strip() for part in parts if part.startswith("{")]
    assert (
        parts[1].startswith("Found 0 objects") and row.isprintable() and json.loads(row)["message"] == message
    )


def test_it_finds_late_lines_and_says_what_may_be_missing(tmp_path):
    write(tmp_path, {"a/20240703/19/late": lines([line("late")]), "a/20240703/20/damaged": gz(b"x")[:12]})
    done = scan(tmp_path)
    assert (done.returncode, json.loads(done.stdout)["message"]) == (0, "late")
    assert done.stderr == "hydration: objects near the range that could not be checked for late lines: 1\n"
    assert "too recent to be complete" in scan(tmp_path, "--from", "1h", "--to", "now").stderr


def test_counts_from_several_processes_are_added_up(large):
    done = json.loads(
        scan(large, "--count-by", "part", "--where", "part!=0", "--json", "--processes", 2).stdout
    )
    assert done["filteredLines"] == 3 * COUNT
    assert done["rows"] == [{"startTsMs": START_MS, "values": {"part": n}, "lines": COUNT} for n in "123"]


def test_counts_are_a_table_in_which_a_long_value_is_cut(tmp_path):
    write(tmp_path, {KEY: lines([line("a"), line("b" * 5000), line("a", 60_000)])})
    assert [row.split() for row in scan(tmp_path, "--count-by", "message").stdout.splitlines()] == [
        ["message", "LINES"],
        ["a", "2", "#" * 30],
        ["b" * 97 + "...", "1", "#" * 15],
    ]


def test_a_scan_has_the_limit_on_rows_that_a_job_has():
    rows = Rows()
    for _ in range(2):
        rows.add({(start_ms, ()): 1 for start_ms in range(100_000)})
    with pytest.raises(InvalidError, match="--count-by gives more than 100,000 rows"):
        rows.add({(-1, ()): 1})


def test_an_empty_scan_names_the_missing_field_and_the_nearest_as_text(tmp_path):
    write(tmp_path, {KEY: lines([line("a", **{"service\x1b": "cart"})])})
    done = scan(tmp_path, "--where", "service=cart")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.endswith(
        "service is in none of a sample of 1 record. The nearest names that are: service\\u001b\n"
    )
