"""An archive's folder, or a volume inside it, that the API has and a worker lacks."""

import gzip
import json
import shutil

import pytest

from hydration_core.storage.folder import landmarks, mounts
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
    assert "its folder a/disk two/ is not the one" in rig.progress(job)["waitingFor"]

    (rig.folder / "away").rename(rig.root / "a/disk two")
    assert outcome(rig.finish(job)) == complete(2)


@pytest.mark.parametrize("folder", ["a", "a/disk"])
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_mount_point_with_stray_files_does_not_pass_for_it(rig, monkeypatch, folder, is_listed):
    """The table of mounts stays as it is, as in a container whose host has lost the volume."""
    for n, key in enumerate(["a/x", "a/disk/x", "a/disk/y"]):
        put(rig.root, key, lines([line(T0, "x", n=n)]))
    (table := rig.folder / "mounts").write_text(f"nas:/logs {rig.root}/a/disk nfs ro 0 0\n")
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    job = rig.listed("a") if is_listed else rig.submit("a")

    (rig.root / folder).rename(away := rig.folder / "away")
    put(rig.root / folder, "x", lines([line(T0, "written while nothing was mounted", n=9)]))
    rig.work()
    assert f"its folder {folder}/ is not the one" in rig.progress(job)["waitingFor"]

    shutil.rmtree(rig.root / folder)
    away.rename(rig.root / folder)
    assert outcome(rig.finish(job)) == complete(3)


@pytest.mark.parametrize("link", ["a/web", "a/hosts/eu/web"])
def test_nor_does_one_that_a_link_leads_to(rig, link):
    rig.configure(rest="[archives.a]\nfollow_links = true")
    put(rig.root, "a/x", lines([line(T0, "x", n=0)]))
    put(rig.folder, "nas/x", lines([line(T0, "x", n=1)]))
    (rig.root / link).parent.mkdir(parents=True, exist_ok=True)
    (rig.root / link).symlink_to(rig.folder / "nas")
    job = rig.submit("a")
    (rig.folder / "nas").rename(rig.folder / "away")
    put(rig.folder, "nas/stray", b"stray")
    rig.work()
    assert f"its folder {link}/ is not the one" in rig.progress(job)["waitingFor"]


@pytest.mark.parametrize("is_deep", [False, True])
def test_an_empty_folder_is_waited_for_behind_a_link_that_is_too_deep_for_a_submit(rig, monkeypatch, is_deep):
    monkeypatch.setattr(landmarks, "_MOST_FOLDERS_FOR_LINKS", 1 if is_deep else 2)
    rig.configure(rest="[archives.a]\nfollow_links = true")
    put(rig.root, "a/hosts/x", lines([line(T0, "x", n=0)]))
    job = rig.submit("a")
    (rig.folder / "nas").mkdir()
    (rig.root / "a/hosts/web").symlink_to(rig.folder / "nas")
    rig.work()
    if is_deep:
        assert "its link a/hosts/web/ leads to an empty folder" in rig.progress(job)["waitingFor"]
        put(rig.folder, "nas/.keep", b"")
    assert outcome(rig.finish(job)) == complete(1)


@pytest.fixture(params=["mounted", "linked"])
def known_volume(rig, monkeypatch, request):
    """A job has read it. The table of mounts then forgets it."""
    put(rig.root, "a/x", lines([line(T0, "x", n=0)]))
    volume = rig.root / "a/disk" if request.param == "mounted" else rig.folder / "nas"
    put(volume, "x", lines([line(T0, "x", n=1)]))
    if request.param == "linked":
        rig.configure(rest="[archives.a]\nfollow_links = true")
        (rig.root / "a/disk").symlink_to(volume)
    (table := rig.folder / "mounts").write_text(f"nas:/logs {volume} nfs ro 0 0\n")
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    assert outcome(rig.finish(rig.submit("a"))) == complete(2)
    table.write_text("")
    return volume


def test_jobs_wait_for_a_volume_that_the_api_has_lost_too(rig, known_volume):
    away = known_volume.rename(rig.folder / "away")
    known_volume.mkdir()
    jobs = [rig.submit("a") for _ in range(2)]
    rig.work()
    assert all("its folder a/disk/ is not the one" in rig.progress(job)["waitingFor"] for job in jobs)
    away.rename(known_volume)
    assert [outcome(rig.finish(job)) for job in jobs] == [complete(2)] * 2


@pytest.mark.parametrize("known_volume", ["mounted"], indirect=True)
def test_also_after_a_writer_has_used_its_mount_point_and_the_whole_archive_was_away(rig, known_volume):
    known_volume.rename(rig.folder / "away")
    put(known_volume, "stray", lines([line(T0, "stray", n=9)]))
    top = (rig.root / "a").rename(rig.folder / "top")
    (rig.root / "a").mkdir()
    jobs = [rig.submit("a")]
    top.rename(rig.root / "a")
    jobs.append(rig.submit("a"))
    rig.work()
    assert all("its folder a/disk/ is not the one" in rig.progress(job)["waitingFor"] for job in jobs)


def test_a_link_may_lead_to_a_folder_whose_name_is_not_unicode(rig):
    rig.configure(rest="[archives.a]\nfollow_links = true")
    put(rig.root, "a/x", lines([line(T0, "x", n=0)]))
    (rig.root / "a/web").symlink_to(put(rig.folder, "caf\udce9/x", lines([line(T0, "x", n=1)])).parent)
    assert outcome(rig.finish(rig.submit("a"))) == complete(2)


def test_a_deploy_that_points_a_further_link_elsewhere_holds_up_no_job(rig):
    rig.configure(rest="[archives.a]\nfollow_links = true")
    put(rig.root, "a/apps/x", lines([line(T0, "x", n=0)]))
    put(rig.folder, "first/log/x", lines([line(T0, "x", n=1)]))
    (rig.folder / "second/log").mkdir(parents=True)
    (current := rig.folder / "current").symlink_to("first")
    (rig.root / "a/apps/web").symlink_to(current / "log")
    jobs = [rig.submit("a")]
    current.unlink()
    current.symlink_to("second")
    jobs.append(rig.submit("a"))
    rig.work()
    assert [outcome(rig.progress(job)) for job in jobs] == [complete(1)] * 2


@pytest.mark.parametrize("change", ["emptied", "removed"])
def test_they_do_not_wait_for_one_that_is_emptied_or_removed(rig, known_volume, change):
    (known_volume / "x").unlink()
    if change == "removed":
        (rig.root / "a/disk").rename(rig.folder / "away")
    assert outcome(rig.finish(rig.submit("a"), seconds=5)) == complete(1)


@pytest.mark.parametrize("change", ["grown", "renamed", "rotated", "compressed"])
def test_a_worker_that_sees_other_inodes_knows_the_folder_by_its_files(rig, change):
    for n in range(3):
        put(rig.root, f"a/web/{n}.log", lines([line(T0, "x" * n, n=n)]))
    job = rig.submit("a")
    shutil.copytree((rig.root / "a").rename(rig.folder / "away"), rig.root / "a")
    for path in list((rig.root / "a/web").iterdir()):
        if change == "grown":
            path.write_bytes(path.read_bytes() + b"\n")
        elif change == "renamed":
            path.rename(f"{path}.1")
        else:
            grown = path.read_bytes() + b"\n"
            if change == "rotated":
                put(rig.root, f"a/web/{path.name}.1", grown)
            else:
                put(rig.root, f"a/old/{path.name}.2.gz", gzip.compress(grown))
            path.write_bytes(b"")
    rig.work()
    assert outcome(rig.progress(job)) == complete(3)


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_link_that_is_pointed_elsewhere_or_removed_holds_up_no_job(rig, is_removed):
    rig.configure(rest="[archives.a]\nfollow_links = true")
    for n, path in enumerate([rig.root / "a", rig.folder / "monday", rig.folder / "tuesday"]):
        put(path, f"{n}.log", lines([line(T0, "x", n=n)]))
    (link := rig.root / "a/current").symlink_to(rig.folder / "monday")
    job = rig.submit("a")
    link.unlink()
    if not is_removed:
        link.symlink_to(rig.folder / "tuesday")
    rig.work()
    assert outcome(rig.progress(job)) == complete(1 if is_removed else 2)


def test_a_stored_job_that_only_names_its_volumes_waits_for_them(rig, monkeypatch):
    put(rig.root, "a/x", lines([line(T0, "x", n=0)]))
    job = rig.submit("a")
    spec = json.loads(rig.db.value("SELECT spec FROM hydration_jobs"))
    del spec["landmarks"]
    rig.db.rows("UPDATE hydration_jobs SET spec = %(spec)s", spec=json.dumps(spec | {"volumes": ["a/disk/"]}))
    rig.work()
    assert "its folder a/disk/" in rig.progress(job)["waitingFor"]

    put(rig.root, "a/disk/x", lines([line(T0, "x", n=1)]))
    (table := rig.folder / "mounts").write_text(f"nas:/logs {rig.root}/a/disk nfs ro 0 0\n")
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    assert outcome(rig.finish(job)) == complete(2)


def test_a_folder_whose_files_have_all_been_replaced_is_still_the_same(rig):
    old = put(rig.root, "a/old", lines([line(T0, "x", n=0)]))
    job = rig.submit("a")
    put(rig.root, "a/new", lines([line(T0, "other", n=1)]))
    old.unlink()
    rig.work()
    assert outcome(rig.progress(job)) == complete(1)


@pytest.mark.parametrize("mount_point", ["", "a", "a/disk"])
def test_a_declared_volume_that_the_api_lacks_too_is_waited_for(rig, monkeypatch, mount_point):
    put(rig.root, "a/disk/stray", lines([line(T0, "x", n=9)]))
    (table := rig.folder / "fstab").write_text(f"nas:/logs {rig.root / mount_point} nfs ro 0 0\n")
    monkeypatch.setattr(mounts, "_DECLARED", table)
    job = rig.submit("a")
    rig.work()
    assert "nothing is mounted on its folder a/" in rig.progress(job)["waitingFor"]

    (rig.root / mount_point).rename(rig.folder / "beneath")
    put(rig.root, "a/disk/x", lines([line(T0, "x", n=n) for n in range(2)]))
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    assert outcome(rig.finish(job)) == complete(2)


def test_a_container_that_ends_and_takes_its_tmpfs_along_holds_up_no_job(rig, monkeypatch):
    put(rig.root, "a/x", lines([line(T0, "x", n=0)]))
    (table := rig.folder / "mounts").write_text(f"shm {rig.root}/a/5a1c/mounts/shm tmpfs rw 0 0\n")
    monkeypatch.setattr(mounts, "_MOUNTED", table)
    job = rig.submit("a")
    table.write_text("")
    rig.work()
    assert outcome(rig.progress(job)) == complete(1)


def test_another_disk_does_not_pass_for_it_though_their_tops_have_one_inode(tmp_path, monkeypatch):
    monkeypatch.setattr(landmarks, "inode_at", lambda path: 2)
    for n in range(3):
        put(tmp_path, f"ours/{n}.log", lines([line(T0, "x" * n)]))
    put(tmp_path, "other/stray", b"stray")
    landmark = landmarks.Landmark.of("a/", f"{tmp_path}/ours/")
    for n in range(2):
        (tmp_path / f"ours/{n}.log").unlink()
    assert landmark.is_at(f"{tmp_path}/ours/") and not landmark.is_at(f"{tmp_path}/other/")
