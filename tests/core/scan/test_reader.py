"""Fetching ahead, and stopping when the caller says so."""

import gc
import itertools
import threading
from contextlib import closing

import pytest

from hydration_core.errors import UnavailableError
from hydration_core.finding.archive import Archive
from hydration_core.formats.framing.lines import Lines
from hydration_core.scan.reader import Reader
from hydration_core.storage_errors import UnreadableError
from hydration_core.ticks import on_tick
from tests.support.archives import gz, lines
from tests.support.reading import KEY, SPAN, Chunks, archive_at, line, listed, read, read_folder
from tests.support.waiting import wait_for


def fetching():
    return [thread for thread in threading.enumerate() if thread.name.endswith("(_produce)")]


@pytest.fixture
def many(server):
    server.put_all({f"{KEY}{n:03}": lines([line(str(n))]) for n in range(100)})
    return archive_at(server.storage_url)


def test_objects_are_fetched_ahead_and_given_in_order(many, server):
    objects, released = listed(many), threading.Event()
    server.fail("stall", key=objects[0].key, until=released)

    def release_once_others_are_fetched():
        if len(server.seen("get")) >= 20:
            released.set()

    with on_tick(release_once_others_are_fetched):
        outcome = read(many, objects)
    assert outcome.messages == list(map(str, range(100))) and len(server.seen("get")) == 100


def test_fetching_ahead_is_bounded_in_bytes_and_ends_with_the_reader(server):
    large = lines([line("x" * 1000)]) * 3000
    server.put_all({f"{KEY}{n:02}": large for n in range(20)})
    archive = archive_at(server.storage_url)
    objects = iter([(stored, 0) for stored in listed(archive)])
    with closing(Reader(archive, SPAN, []).read(objects)) as each:
        block = next(next(each)[1])
        assert 0 < block.offset < len(large) and len(list(objects)) == 14
    wait_for(lambda: not fetching(), "the fetches to end")


def test_without_fetching_ahead_an_object_is_touched_only_when_read(many, server):
    with closing(Reader(many, SPAN, [], fetch_ahead=False).read((each, 0) for each in listed(many))) as each:
        next(each)
        stored, blocks = next(each)
        assert server.seen("get") == []
        list(blocks)
    assert [request.key for request in server.seen("get")] == [stored.key]


@pytest.mark.parametrize(
    "error", [UnavailableError("Postgres"), UnreadableError("x"), OSError(), ValueError()]
)
@pytest.mark.parametrize("on", ["get", "list"])
def test_what_tick_raises_during_a_stall_comes_out_unchanged(error, on, many, server):
    objects, released, caller = listed(many), threading.Event(), threading.current_thread()
    server.fail("stall", on=on, until=released)

    def tick():
        assert threading.current_thread() is caller
        if not server.faults_left():
            raise error

    with pytest.raises(type(error)) as raised, on_tick(tick):
        if on == "list":
            listed(Archive(many.source))
        with closing(Reader(many, SPAN, []).read([(objects[0], 0)])) as each:
            list(next(each)[1])
    assert raised.value is error
    released.set()
    wait_for(lambda: not fetching(), "the background work to end")


@pytest.mark.parametrize(
    ("chunk", "cursor"),
    [
        (b"x" * 2**20, 0),
        (gz(b"x" * 2**24), 0),
        (b"\n" * 2**16, 0),
        (lines([line("x")]) * 100, 10**15),
        (b"[", 0),
    ],
    ids=["no newline", "compressed", "blank lines", "skipping", "brackets"],
)
def test_tick_can_stop_an_endless_grind(chunk, cursor, many):
    objects, ticks = listed(many)[:1], itertools.count()
    many.storage = Chunks(itertools.repeat(chunk))

    def tick():
        if next(ticks) == 100:
            raise TimeoutError

    with pytest.raises(TimeoutError), on_tick(tick):
        read(many, objects, cursor=cursor)


@pytest.mark.parametrize("where", [[], ["message*=needle"], ["level!=info"]])
@pytest.mark.parametrize("text", [lines([line("x")]), b"2024-07-03 10:00:01 INFO x\n"], ids=["JSON", "text"])
def test_an_objects_blocks_are_freed_when_it_has_been_read(text, where, tmp_path):
    gc.collect()
    before = sum(isinstance(each, Lines) for each in gc.get_objects())
    gc.disable()
    try:
        outcome = read_folder(tmp_path, {f"20240703/10/{n}": text * 50 for n in range(3)}, where=where)
        after = sum(isinstance(each, Lines) for each in gc.get_objects())
    finally:
        gc.enable()
    assert (outcome.total, after) == (150, before)
