"""Rotations that pass while a scan lists a folder."""

import json
from itertools import count

import pytest

from cli.main import hydration
from hydration_core.finding.archive import Archive
from hydration_core.storage.folder import archive
from hydration_core.storage.folder.changes import MOST_PASSES
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.numbered import HOUR, T0, put
from tests.support.rotation import (
    MOVES,
    WAYS,
    append,
    during_passes,
    move,
    move_behind_passes,
    rotate,
    rotate_behind_listing,
    stages,
    stir,
    two_logs,
)

pytestmark = pytest.mark.usefixtures("large_folders")


@pytest.fixture
def scan(tmp_path, capfd):
    """Gives the exit code, the lines' numbers and the errors."""

    def run():
        with pytest.raises(SystemExit) as ended:
            hydration(
                ["scan", str(tmp_path), "a", "--from", str(T0), "--to", str(T0 + HOUR), "--processes", "1"]
            )
        out, errors = capfd.readouterr()
        return ended.value.code, sorted(json.loads(each)["facets"]["n"] for each in out.splitlines()), errors

    return run


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("listings_before", [0, 1])
def test_a_scan_loses_no_line(tmp_path, monkeypatch, scan, how, listings_before):
    turns = rotate_behind_listing(monkeypatch, two_logs(tmp_path), how, listings_before)
    assert (scan()[:2], turns) == ((0, [0, 1, 2]), [])


@pytest.mark.parametrize("how", MOVES)
@pytest.mark.parametrize("passes", [(1, 2), (1, 2, 3), (2, 3, 4)])
def test_nor_a_file_that_is_moved_behind_one_pass_after_another(tmp_path, monkeypatch, scan, how, passes):
    moves_left = move_behind_passes(monkeypatch, stages(tmp_path), how, passes)
    assert (scan()[:2], moves_left) == ((0, [0, 1]), [])


@pytest.mark.parametrize("name", ["app.log", "app.log.7"])
@pytest.mark.parametrize("passes", [(4,), (3, 4), (4, 5, 6)])
@pytest.mark.parametrize("live_seconds", [0, 3600])
def test_nor_one_that_a_busy_folders_last_pass_has_lost(
    tmp_path, monkeypatch, scan, name, passes, live_seconds
):
    monkeypatch.setattr(archive, "_LIVE_SECONDS", live_seconds)
    moves_left = move_behind_passes(monkeypatch, stages(tmp_path), "rename", passes, name=name, is_busy=True)
    assert (scan()[:2], moves_left) == ((0, [0, 1]), [])


@pytest.mark.parametrize("how", ["rename", "compress"])
@pytest.mark.parametrize("moved_in", range(1, MOST_PASSES))
def test_a_busy_folder_fails_no_scan_for_a_file_that_is_moved_ahead_or_deleted(
    tmp_path, monkeypatch, scan, how, moved_in
):
    last = stages(tmp_path)
    append(log := put(tmp_path, "a/1/app.log", b""), 0, 1)
    append(deleted := put(tmp_path, "a/1/other.log", b""), 2)

    def busy(number, stage):
        if stage == 2:
            stir(last)
            if number == moved_in:
                move(log, last, how)
                deleted.unlink()

    passes = during_passes(monkeypatch, busy)
    assert (scan()[:2], len(passes)) == ((0, [0, 1]), moved_in + MOST_PASSES)


def test_nor_for_quiet_files_that_are_compressed_one_after_another(tmp_path, monkeypatch, scan):
    monkeypatch.setattr(archive, "_LIVE_SECONDS", 0)
    last = stages(tmp_path)
    logs = [put(last, f"{name}.log", b"") for name in "abcdefghij"]
    for n, each in enumerate(logs):
        append(each, n)
    passes = during_passes(monkeypatch, lambda _, stage: stage or move(logs.pop(), last, "compress"))
    assert (scan()[:2], len(passes)) == ((0, list(range(10))), MOST_PASSES)


def test_a_file_that_is_away_while_the_last_pass_comes_by_is_found(tmp_path, monkeypatch, scan):
    last = stages(tmp_path)
    append(log := put(tmp_path, "a/3/app.log", b""), 0)

    def busy(number, stage):
        stir(last)
        if (number, stage) == (MOST_PASSES, 1):
            move(log, tmp_path / "a/0", "rename")
        if (number, stage) == (MOST_PASSES, 5):
            move(tmp_path / "a/0/app.log", log.parent, "rename")

    during_passes(monkeypatch, busy)
    assert scan()[:2] == (0, [0])


def test_a_deleted_file_has_no_other_opened_in_search_of_it(tmp_path, monkeypatch, scan):
    last = stages(tmp_path)
    append(put(last, "kept.log", b""), 0)
    append(deleted := put(last, "deleted.log", b""), 1)
    monkeypatch.setattr(archive.ArchiveFolder, "starts", lambda _, stored: pytest.fail(stored.key))
    during_passes(monkeypatch, lambda number, _: deleted.unlink(True) if number == 2 else stir(last))
    assert scan()[:2] == (0, [0])


def test_a_scan_whose_every_listing_is_overtaken_fails_by_name(tmp_path, monkeypatch, scan):
    log, describe, numbers_written = two_logs(tmp_path), FolderStorage._describe, count(3)

    def rotating(storage, key):
        if key == "a/old/other.log":
            rotate(log.parent, f"rename ../old/app.log-202407{(n := next(numbers_written)):02}")
            append(log, n)
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    code, _, errors = scan()
    assert (code, "a/web/app.log: replaced" in errors) == (1, True)


@pytest.mark.parametrize("name", ["app.log", "app.log.7"])
def test_a_scan_that_loses_no_live_log_does_not_fail(tmp_path, monkeypatch, scan, name):
    """Before each of four listings, a log is compressed, or one that was rotated long ago is deleted."""
    logs, list_in_steps = [put(tmp_path, f"a/{n}/{name}", b"") for n in range(5)], Archive.list_in_steps
    for n, each in enumerate(logs):
        append(each, n)

    def listing_after_a_change(*args):
        if name == "app.log":
            rotate(logs.pop().parent, "gz")
        elif logs[1:]:
            logs.pop().unlink()
        return list_in_steps(*args)

    monkeypatch.setattr(Archive, "list_in_steps", listing_after_a_change)
    code, printed, _ = scan()
    assert (code, len(printed), len(logs)) == (0, 5 if name == "app.log" else 1, 1)
