"""What only a folder has: links, pipes and real subfolders."""

import os
from contextlib import nullcontext

import pytest

from hydration_core.errors import HydrationError, UnavailableError
from hydration_core.scan.search import Search
from hydration_core.storage import open_writable_storage
from hydration_core.storage.folder import mounts
from hydration_core.storage_errors import FolderGoneError
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.time_range import TimeRange
from tests.support.archives import START_MS, lines, write
from tests.support.reading import archive_at, line, listed, read

SMALL = lines([line("small")])


def test_links_are_followed_but_not_in_circles_and_a_broken_one_is_named(tmp_path):
    write(tmp_path, {"elsewhere/x": SMALL, "a/y": SMALL})
    for name, target in {"linked": "../elsewhere", "loop": ".", "broken": "nowhere"}.items():
        (tmp_path / "a" / name).symlink_to(target)
    os.mkfifo(tmp_path / "a" / "pipe")
    outcome = read(archive_at(tmp_path, follow_links=True))
    assert len(outcome.records) == 2 and outcome.error.startswith("a/broken: deleted")


def test_a_file_that_several_paths_reach_is_read_once(tmp_path):
    write(tmp_path, {"a/20240703/10/x": SMALL, "common/y": SMALL})
    links = {"latest": "20240703", "current": "20240703/10/x", "one": "../common", "two": "../common/y"}
    for name, target in links.items():
        (tmp_path / "a" / name).symlink_to(target)
    os.link(tmp_path / "a/20240703/10/x", tmp_path / "a/hard")
    found = listed(archive_at(tmp_path, follow_links=True))
    assert [stored.key for stored in found] == ["a/20240703/10/x", "a/one/y"]


@pytest.mark.parametrize(("link", "target"), [("current", "20240601/x"), ("20240703", "20240601")])
def test_a_link_calls_for_a_file_that_its_own_key_rules_out(tmp_path, link, target):
    write(tmp_path, {"a/20240601/x": SMALL})
    assert listed(archive_at(tmp_path)) == []
    (tmp_path / "a" / link).symlink_to(target)
    assert [stored.key for stored in listed(archive_at(tmp_path))] == ["a/20240601/x"]


def test_a_link_out_of_the_archive_fails_by_name_unless_it_is_allowed(tmp_path):
    write(tmp_path, {"disk/x": SMALL, "outside/y": SMALL, "storage/other/x": SMALL})
    (tmp_path / "storage/a").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/20200101").symlink_to(tmp_path / "outside")
    (tmp_path / "disk/file").symlink_to(tmp_path / "storage/other/x")
    outcome = read(archive_at(tmp_path / "storage"))
    assert len(outcome.records) == 1
    assert [str(each).partition(":")[0] for each in outcome.errors] == ["a/20200101", "a/file"]
    assert "follow_links" in outcome.error
    (tmp_path / "disk/20200101").rename(tmp_path / "disk/folder")
    outcome = read(archive_at(tmp_path / "storage", follow_links=True))
    assert (len(outcome.records), outcome.errors) == (3, [])


def test_a_file_that_becomes_a_link_out_of_the_archive_is_not_read(tmp_path):
    write(tmp_path, {"storage/a/x": SMALL})
    objects = listed(archive_at(tmp_path / "storage"))
    (tmp_path / "storage/a/x").rename(tmp_path / "x")
    (tmp_path / "storage/a/x").symlink_to(tmp_path / "x")
    assert "follow_links" in read(archive_at(tmp_path / "storage"), objects).error


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_archive_that_has_gone_is_an_outage(tmp_path, leaves_mount_point):
    write(tmp_path, {"a/x": SMALL})
    objects = listed(archive := archive_at(tmp_path))
    (tmp_path / "a").rename(tmp_path / "b")
    if leaves_mount_point:
        (tmp_path / "a").mkdir()
    with pytest.raises(UnavailableError, match="folder a/"):
        listed(archive)
    assert [isinstance(each, UnavailableError) for each in read(archive, objects).errors] == [True]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_listed_file_whose_folder_is_bare_is_an_outage(tmp_path, leaves_mount_point):
    write(tmp_path, {"a/disk/x": SMALL, "a/y": SMALL})
    objects = listed(archive := archive_at(tmp_path))
    (tmp_path / "a/disk").rename(tmp_path / "away")
    if leaves_mount_point:
        (tmp_path / "a/disk").mkdir()
    assert [isinstance(each, UnavailableError) for each in read(archive, objects).errors] == [True]
    write(tmp_path, {"a/disk/other": SMALL})
    assert read(archive, objects).error.startswith("a/disk/x: deleted")


@pytest.mark.parametrize(
    ("options", "is_mounted", "is_outage"),
    [("ro", False, True), ("ro", True, False), ("ro,noauto", False, False)],
)
def test_a_declared_mount_point_with_nothing_on_it_is_an_outage(
    tmp_path, monkeypatch, options, is_mounted, is_outage
):
    row = f"nas:/logs {tmp_path}/a/disk\\040two nfs {options} 0 0\n".encode()
    write(tmp_path, {"a/x": SMALL, "fstab": b"# A comment\n\n" + row, "mounts": row * is_mounted})
    for name in ("disk two", "empty"):
        (tmp_path / "a" / name).mkdir()
    monkeypatch.setattr(mounts, "_DECLARED", tmp_path / "fstab")
    monkeypatch.setattr(mounts, "_MOUNTED", tmp_path / "mounts")
    with pytest.raises(UnavailableError, match="a/disk two/") if is_outage else nullcontext():
        assert len(listed(archive_at(tmp_path))) == 1


def test_a_search_remembers_only_the_files_that_two_paths_reach(tmp_path):
    write(tmp_path, {f"a/20240703/10/{n}": SMALL for n in range(50)} | {"a/20240703/15/late": SMALL})
    links = {"0-current": "20240703/10/1", "20240703/16": "15", "20240703/17": "10/2"}
    for name, target in links.items():
        (tmp_path / "a" / name).symlink_to(target)
    (tmp_path / "a/20240703/18").mkdir()
    (tmp_path / "a/20240703/18/checked").symlink_to("../10/3")
    search = Search(archive_at(tmp_path), TimeRange(START_MS, START_MS + 3_600_000))
    assert (len(list(search.by_key())), len(search.late())) == (50, 1)
    assert len(search._files) < 10


@pytest.mark.parametrize("listed_bytes", [len(SMALL), len(SMALL) + 9])
def test_a_file_that_grows_is_read_to_the_end_of_the_last_listed_line(tmp_path, listed_bytes):
    whole = SMALL * 3
    write(tmp_path, {"a/x": whole[:listed_bytes]})
    objects = listed(archive := archive_at(tmp_path))
    with (tmp_path / "a/x").open("ab") as file:
        file.write(whole[listed_bytes:])
    outcome = read(archive, objects)
    assert (len(outcome.records), outcome.errors) == (1 + (listed_bytes > len(SMALL)), [])
    (tmp_path / "a/x").write_bytes(lines([line("other")]) * 3)
    outcome = read(archive, objects)
    assert not outcome.records and "replaced" in outcome.error


def test_a_late_write_does_not_bring_back_a_deleted_folder(tmp_path):
    storage = open_writable_storage(WritableStorageSettings(str(tmp_path)), 1)
    storage.make_folder("job/")
    storage.delete_folder("job/")
    with pytest.raises(FolderGoneError):
        storage.write("job/", "a/b", b"late", "text/plain")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("url", "words"),
    [("https://logs", "must be a folder, s3://"), ("/no/such/folder", "/no/such/folder does not exist")],
)
def test_a_wrong_place_is_one_clear_line(url, words):
    with pytest.raises(HydrationError, match=words):
        listed(archive_at(url))
