"""Rotations that pass while a scan lists a folder."""

import json
from itertools import count

import pytest

from cli.main import hydration
from hydration_core.finding.archive import Archive
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.numbered import HOUR, T0, put
from tests.support.rotation import WAYS, append, rotate, rotate_behind_listing, two_logs

pytestmark = pytest.mark.usefixtures("large_folders")


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("listings_before", [0, 1])
def test_a_scan_loses_no_line(tmp_path, monkeypatch, capfd, how, listings_before):
    turns = rotate_behind_listing(monkeypatch, two_logs(tmp_path), how, listings_before)
    span = ["--from", str(T0), "--to", str(T0 + HOUR)]
    with pytest.raises(SystemExit) as ended:
        hydration(["scan", str(tmp_path), "a", *span, "--processes", "1"])
    printed = [json.loads(each) for each in capfd.readouterr().out.splitlines()]
    assert (ended.value.code, sorted(each["facets"]["n"] for each in printed), turns) == (0, [0, 1, 2], [])


def test_a_scan_whose_every_listing_is_overtaken_fails_by_name(tmp_path, monkeypatch, capfd):
    log, describe, numbers_written = two_logs(tmp_path), FolderStorage._describe, count(3)

    def rotating(storage, key):
        if key == "a/old/other.log" and (n := next(numbers_written)) < 7:
            rotate(log.parent, f"rename ../old/app.log-2024070{n}")
            append(log, n)
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    with pytest.raises(SystemExit) as ended:
        hydration(["scan", str(tmp_path), "a", "--from", str(T0), "--to", str(T0 + HOUR), "--processes", "1"])
    assert (ended.value.code, "a/web/app.log: replaced" in capfd.readouterr().err) == (1, True)


@pytest.mark.parametrize("name", ["app.log", "app.log.7"])
def test_a_scan_that_loses_no_live_log_does_not_fail(tmp_path, monkeypatch, capfd, name):
    """Before each listing, a log is compressed, or one that was rotated long ago is deleted."""
    logs, list_in_steps = [put(tmp_path, f"a/{n}/{name}", b"") for n in range(5)], Archive.list_in_steps
    for n, each in enumerate(logs):
        append(each, n)

    def listing_after_a_change(*args):
        if name == "app.log":
            rotate(logs.pop().parent, "gz")
        else:
            logs.pop().unlink()
        return list_in_steps(*args)

    monkeypatch.setattr(Archive, "list_in_steps", listing_after_a_change)
    with pytest.raises(SystemExit) as ended:
        hydration(["scan", str(tmp_path), "a", "--from", str(T0), "--to", str(T0 + HOUR), "--processes", "1"])
    printed = len(capfd.readouterr().out.splitlines())
    assert (ended.value.code, printed, len(logs)) == (0, 5 if name == "app.log" else 1, 1)
