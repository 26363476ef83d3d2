"""What a team reaches while a folder's mount fails, hangs or is gone."""

import errno
import gzip
import os
import threading
from types import SimpleNamespace

import pytest

from hydration_core.db import tokens
from hydration_core.storage import patience
from hydration_core.storage.folder import mounts
from tests.support.client import hydrate_body
from tests.support.numbered import write_numbered
from tests.support.waiting import wait_for


def test_a_mount_that_fails_leaves_a_team_its_archives_elsewhere_once_its_links_are_known(rig, monkeypatch):
    write_numbered(rig.folder / "disk", "web")
    rig.configure(rest=f'[archives.web]\nurl = "{rig.folder}/disk/web"')
    token, scandir = tokens.create(rig.db, "web", read_only=False, archives=["web"]), os.scandir

    def stale_in_the_storage(path):
        if str(path).rstrip("/") == str(rig.root):
            raise OSError(errno.ESTALE, "Stale file handle")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", stale_in_the_storage)
        assert rig.call("estimate", hydrate_body("web"), token=token).status_code == 503
    assert rig.ok("list-archives", token=token) == [{"name": "web"}]
    monkeypatch.setattr(os, "scandir", stale_in_the_storage)
    assert rig.ok("list-archives", token=token) == [{"name": "web"}]
    assert rig.ok("estimate", hydrate_body("web"), token=token)["objects"]


@pytest.fixture
def hang(monkeypatch):
    """Blocks every look in a folder. It gives the event that ends that, and the calls that were blocked."""
    released, blocked = threading.Event(), []

    def hang(folder):
        def hanging(real):
            def call(path, *rest, **options):
                if f"{path}/".startswith(f"{folder}/") and not released.is_set():
                    blocked.append(path)
                    assert released.wait(20)
                return real(path, *rest, **options)

            return call

        for name in ("scandir", "stat", "lstat"):
            monkeypatch.setattr(os, name, hanging(getattr(os, name)))
        monkeypatch.setattr("api.folder_looks.SHARED_SECONDS", 0.6)
        monkeypatch.setattr("hydration_core.catalog._PATIENCE_SECONDS", 0.1)
        return released, blocked

    yield hang
    released.set()


def test_a_hung_storage_closes_its_own_archives_and_opens_no_other(rig, hang):
    disk = rig.folder / "disk"
    for root, name in [(rig.root, "web"), (disk, "cdn"), (disk, "mixed/payroll")]:
        write_numbered(root, name)
    (rig.root / "payroll").symlink_to(disk / "mixed/payroll")
    rig.configure(
        rest="".join(f'[archives.web-{name}]\nurl = "{disk / name}"\n' for name in ("cdn", "mixed"))
    )
    token = tokens.create(rig.db, "web", read_only=False, archives=["web*"])
    inside, outside = (rig.ok("hydrate", hydrate_body(name), token=token) for name in ("web", "web-cdn"))

    _, blocked = hang(rig.root)
    assert [each["jobId"] for each in rig.ok("list-jobs", token=token)] == [outside["jobId"]]
    threads = len(blocked)
    assert rig.ok("estimate", hydrate_body("web-cdn"), token=token)["objects"]
    assert rig.call("job-progress", inside, token=token).status_code == 503
    for name, status in {
        "web": 503,
        "web-unknown": 503,
        "web-mixed": 503,
        "payroll": 400,
        "other": 400,
    }.items():
        assert rig.call("estimate", hydrate_body(name), token=token).status_code == status, name
    assert len(blocked) == threads
    assert rig.ok("list-archives", token=token) == [{"name": "web-cdn"}]


@pytest.mark.parametrize(("hung", "status"), [("bucket", 503), ("disk/mixed/payroll", 400)])
def test_a_mount_that_hangs_before_the_first_look_opens_no_linked_archive(rig, hang, hung, status):
    write_numbered(rig.root, "web")
    write_numbered(rig.folder / "disk", "mixed/payroll")
    (rig.root / "payroll").symlink_to("../disk/mixed/payroll")
    rig.configure(rest=f'[archives.web-mixed]\nurl = "{rig.folder}/disk/mixed"')
    token = tokens.create(rig.db, "web", read_only=False, archives=["web*"])
    hang(rig.folder / hung)
    assert rig.call("hydrate", hydrate_body("web-mixed"), token=token).status_code == status


def test_an_archives_own_hung_mount_holds_no_call_of_any_token(rig, hang):
    write_numbered(rig.root, "web")
    write_numbered(rig.folder / "nfs", "cdn")
    rig.configure(rest=f'[archives.web-cdn]\nurl = "{rig.folder}/nfs/cdn"')
    token = tokens.create(rig.db, "web", read_only=False, archives=["web*"])

    (rig.folder / "nfs/cdn/cut.gz").write_bytes(gzip.compress(b"2024-07-03T10:00:00Z a line\n")[:-6])
    failed = {"jobId": rig.finish(rig.submit("web-cdn"))["jobId"]}

    released, blocked = hang(rig.folder / "nfs")
    assert rig.ok("list-archives", token=token) == [{"name": "web"}]
    assert rig.ok("hydrate", hydrate_body("web"), token=token)
    for call in ("hydrate", "estimate", "preview"):
        assert "archive web-cdn is slow to answer" in rig.refused(call, hydrate_body("web-cdn"), 503)
    assert rig.ok("retry", failed)
    assert len(blocked) == 1
    released.set()
    wait_for(lambda: len(rig.ok("list-archives", token=token)) == 2, "the mount to answer")


def failing_in(folder, real):
    def call(path, **options):
        if str(path).startswith(f"{folder}/"):
            raise OSError(errno.EIO, "Input/output error")
        return real(path, **options)

    return call


@pytest.fixture
def mixed(rig):
    """A token for two archives. One's folder holds that of `payroll`, once a link gives that its name."""
    disk = rig.folder / "disk"
    for name in ("cdn", "mixed/payroll"):
        write_numbered(disk, name)
    token = tokens.create(rig.db, "web", read_only=False, archives=["web*"])

    def restart(rest=""):
        tables = (f'[archives.web-{name}]\nurl = "{disk / name}"\n' for name in ("cdn", "mixed"))
        rig.configure(rest="".join(tables) + rest)

    def answer(name):
        given = rig.call("estimate", hydrate_body(name), token=token)
        return given.status_code, given.text.replace(name, "NAME")

    def is_hidden():
        """It then gets the answer of an unknown name, and the other archive is still open."""
        assert answer("web-cdn")[0] == 200
        assert answer("web-mixed")[0] == 200 or answer("web-mixed") == answer("web-unknown")
        return answer("web-mixed")[0] != 200

    restart()
    return SimpleNamespace(payroll=disk / "mixed/payroll", restart=restart, is_hidden=is_hidden)


@pytest.mark.parametrize("left", ["nothing", "a mount point", "a stray folder", "a stray link"])
def test_a_link_in_a_storage_that_is_not_mounted_still_hides_its_folder(rig, mixed, left):
    (rig.root / "payroll").symlink_to(mixed.payroll)
    assert mixed.is_hidden()
    rig.root.rename(rig.folder / "away")
    if left != "nothing":
        (rig.root / ("payroll" if left == "a stray folder" else "")).mkdir(parents=True)
    if left == "a stray link":
        (rig.root / "current.log").symlink_to("app-20240703.log")
    mixed.restart()
    assert mixed.is_hidden()


@pytest.mark.parametrize(("call", "body"), [("estimate", hydrate_body("payroll")), ("list-archives", None)])
def test_so_does_one_that_only_an_administrator_has_met(rig, mixed, call, body):
    (rig.root / "payroll").symlink_to(mixed.payroll)
    assert rig.ok(call, body)
    rig.root.rename(rig.folder / "away")
    rig.root.mkdir()
    assert mixed.is_hidden()


@pytest.mark.parametrize("how", ["a link", "an archive's url", "a destination"])
@pytest.mark.parametrize("outage", ["hung", "a stray folder", "errors"])
def test_so_does_a_link_on_another_volume(rig, mixed, hang, monkeypatch, how, outage):
    (nas := rig.folder / "nas").mkdir()
    (nas / "current").symlink_to(mixed.payroll)
    tables = {
        "an archive's url": f'[archives.payroll]\nurl = "{nas}/current"',
        "a destination": f'[destinations.out]\ntype = "files"\nurl = "{nas}/current"',
    }
    if how == "a link":
        (rig.root / "payroll").symlink_to(nas / "current")
    mixed.restart(tables.get(how, ""))
    assert mixed.is_hidden()
    mixed.restart(tables.get(how, ""))
    if outage == "hung":
        hang(nas)
    elif outage == "errors":
        monkeypatch.setattr(os, "lstat", failing_in(nas, os.lstat))
    else:
        nas.rename(rig.folder / "away")
        (nas / "current").mkdir(parents=True)
    assert mixed.is_hidden()


@pytest.mark.parametrize("change", ["removed", "pointed elsewhere", "not configured", "made anew"])
def test_a_link_that_is_truly_gone_hides_nothing(rig, mixed, change):
    (link := (rig.folder if change == "not configured" else rig.root) / "payroll").symlink_to(mixed.payroll)
    mixed.restart(f'[archives.payroll]\nurl = "{link}"' if change == "not configured" else "")
    assert mixed.is_hidden()
    if change == "made anew":
        rig.root.rename(rig.folder / "away")
        rig.root.mkdir()
        (rig.root / "web-payroll").symlink_to(mixed.payroll)
    elif change != "not configured":
        link.unlink()
    if change == "pointed elsewhere":
        (rig.folder / "other").mkdir()
        link.symlink_to(rig.folder / "other")
    mixed.restart()
    assert not mixed.is_hidden()


def test_a_storage_behind_a_link_keeps_its_folders_until_the_link_leads_elsewhere(rig):
    write_numbered(disk := rig.folder / "disk", "payroll")
    (nas := rig.folder / "nas").mkdir()
    (nas / "current").symlink_to(disk)
    rig.configure(storage=nas / "current", rest=f'[archives.web]\nurl = "{disk}/payroll"')
    token = tokens.create(rig.db, "web", read_only=False, archives=["web"])
    assert rig.ok("list-archives", token=token) == []
    nas.rename(rig.folder / "away")
    nas.mkdir()
    assert rig.ok("list-archives", token=token) == []
    (nas / "current").symlink_to(rig.root)
    assert rig.ok("list-archives", token=token) == [{"name": "web"}]


def test_a_storage_that_the_machine_declares_and_has_never_mounted_opens_no_folder(rig, mixed, monkeypatch):
    (table := rig.folder / "fstab").write_text(f"nas:/logs {rig.root} nfs ro 0 0\n")
    monkeypatch.setattr(mounts, "_DECLARED", table)
    token = tokens.create(rig.db, "other", read_only=False, archives=["web*"])
    assert "stays closed" in rig.refused("estimate", hydrate_body("web-mixed"), 503, token=token)


def test_a_hung_volume_inside_an_archive_holds_no_submit(rig, hang, monkeypatch):
    write_numbered(rig.root, "web/old")
    monkeypatch.setattr(patience, "STALL_SECONDS", 0.2)
    hang(rig.root / "web/old")
    assert "archive web is slow to answer" in rig.refused("hydrate", hydrate_body("web"), 503)
