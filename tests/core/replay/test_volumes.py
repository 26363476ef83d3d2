"""A volume inside a folder's archive that the API has, and a worker lacks."""

import pytest

from hydration_core.storage.folder import mounts
from tests.support.archives import lines
from tests.support.client import complete, outcome
from tests.support.numbered import T0, line, put


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_the_job_waits_for_it(rig, monkeypatch, leaves_mount_point):
    for n, key in enumerate(["a/x", "a/disk two/x"]):
        put(rig.root, key, lines([line(T0, "x", n=n)]))
    (rig.root / "a/new").mkdir()
    rows = [f"nas:/logs {rig.root}/{folder} nfs ro 0 0\n" for folder in ("a/disk\\040two", "a/new", "ab/c")]
    (table := rig.folder / "mounts").write_text("".join(rows))
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    job = rig.submit("a")

    table.write_text(rows[1])
    (rig.root / "a/disk two").rename(rig.folder / "away")
    if leaves_mount_point:
        (rig.root / "a/disk two").mkdir()
    rig.work()
    assert "nothing is mounted on its folder a/disk two/" in rig.progress(job)["waitingFor"]

    (rig.folder / "away").rename(rig.root / "a/disk two")
    assert outcome(rig.finish(job)) == complete(2)


def test_a_container_that_ends_and_takes_its_tmpfs_along_holds_up_no_job(rig, monkeypatch):
    put(rig.root, "a/x", lines([line(T0, "x", n=0)]))
    (table := rig.folder / "mounts").write_text(f"shm {rig.root}/a/5a1c/mounts/shm tmpfs rw 0 0\n")
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    job = rig.submit("a")
    table.write_text("")
    rig.work()
    assert outcome(rig.progress(job)) == complete(1)
