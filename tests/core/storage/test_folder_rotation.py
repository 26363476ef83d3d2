"""A listing of a large folder, while rotation moves the files that it has made before."""

import gzip
import os
import random
import time
from contextlib import nullcontext
from itertools import count

import pytest

from hydration_core.errors import UnavailableError
from hydration_core.storage.base import in_pages
from hydration_core.storage.folder import archive, changes, copying, reading
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.numbered import put


@pytest.fixture(autouse=True)
def large_folders_and_short_pages(monkeypatch):
    monkeypatch.setattr(changes, "MOST_ENTRIES_COMPARED", 0)
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    monkeypatch.setattr(reading, "in_pages", lambda entries, _, __, *rest: in_pages(entries, 2, 2, *rest))


class Series:
    """Numbered files, each of which has a size of its own. None is ever deleted."""

    def __init__(self, folder, name, step, sizes):
        self._folder, self._name, self.step, self._sizes = folder, name, step, sizes
        self._numbers = []

    def rotate(self):
        """As logrotate does with a step of 1, and Log4j with one of -1."""
        first = 1 if self.step > 0 else 104
        for number in reversed(self._numbers):
            self._path(number).rename(self._path(number + self.step))
        self._numbers.append(first + self.step * len(self._numbers))
        put(self._folder, self._name.format(first), str(size := next(self._sizes)).encode().ljust(size))

    def _path(self, number):
        return self._folder / self._name.format(number)


def listed(root, is_resumed=False):
    """With `is_resumed`, another worker takes each page."""
    objects, more = [], True
    while more:
        folder = ArchiveFolder(str(root), "a/", follow_links=False)
        for page in folder.pages("a/", shallow=False, after=objects[-1].key if objects else ""):
            objects, more = objects + page.objects, page.more
            if is_resumed:
                break
    return objects


# With 3556, a file that was written after its folder last changed moves in a page's fourth try.
@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("PROPERTY_SEEDS", 60))), 3556}))
def test_no_number_of_rotations_hides_a_numbered_file(tmp_path, monkeypatch, seed):
    rng, sizes, describe = random.Random(seed), count(10), FolderStorage._describe
    names = rng.sample(["api.log.{}", "db-{}.log", "old/web.log.{}.gz", "web.{}.log.gz"], 2)
    all_series = [Series(tmp_path / "a", name, rng.choice([1, -1]), sizes) for name in names]
    for name in ("0", "1", "b", "c", "old/0", "x"):
        put(tmp_path, f"a/{name}", b"-")
    for series in all_series:
        # Log4j moves none until it has two.
        for _ in range(rng.choice([1 if series.step > 0 else 2, 4, 8])):
            series.rotate()
    earlier, rotations = set(range(10, next(sizes))), [rng.choice(all_series) for _ in range(8)]

    def rotating(storage, key):
        if rotations and rng.random() < 0.2:
            rotations.pop().rotate()
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    # One that moves ahead after its page is listed again there, and is known by its inode.
    assert earlier - {each.size for each in listed(tmp_path, is_resumed=seed % 2)} == set()


def compress(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def test_nor_does_a_run_that_compresses_one_log_after_another(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "in_pages", in_pages)
    logs = [put(tmp_path, f"a/{name}.log-20240703", name.encode()) for name in "bcdefghi"]
    put(tmp_path, "a/a.log", b"-")
    describe, waiting = FolderStorage._describe, list(logs)

    def compressing(storage, key):
        if key == "a/a.log" and waiting:
            compress(waiting.pop())
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", compressing)
    assert [each.key for each in listed(tmp_path)[1:]] == [f"a/{each.name}.gz" for each in logs]


def test_nor_does_a_move_that_the_scan_of_its_folder_passes_over(tmp_path, monkeypatch):
    put(tmp_path, "a/0", b"-")
    log, scandir, note = put(tmp_path, "a/app.log-20240703", b"old"), os.scandir, changes.Changes.scan

    def passing_over(path):
        monkeypatch.setattr(os, "scandir", scandir)
        before = os.stat(path).st_ctime_ns
        compress(log)
        # A file system's clock has ticks of some milliseconds.
        while os.stat(path).st_ctime_ns == before:
            os.utime(path)
        return nullcontext(iter([each for each in scandir(path) if each.name == "0"]))

    def scanning(*args):
        if log.exists():
            monkeypatch.setattr(os, "scandir", passing_over)
        return note(*args)

    monkeypatch.setattr(changes.Changes, "scan", scanning)
    assert [each.key for each in listed(tmp_path)] == ["a/0", "a/app.log-20240703.gz"]


@pytest.mark.parametrize("name", ["app.log.{}", "app.{}.log"])
def test_nor_does_a_new_first_file_with_the_inode_of_the_last(tmp_path, monkeypatch, name):
    put(tmp_path, "a/0", b"-")
    first, describe = put(tmp_path, f"a/{name.format(1)}", b"old"), FolderStorage._describe
    second = first.with_name(f"{name.format(2)}.gz")

    def rotating(storage, key):
        if not second.exists():
            second.write_bytes(gzip.compress(b"old"))
            first.write_bytes(b"new")
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    assert [each.key for each in listed(tmp_path)] == ["a/0", f"a/{first.name}", f"a/{second.name}"]


def test_a_series_that_never_holds_still_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_TRIES", 4)
    (series := Series(tmp_path / "a", "app.log.{}", 1, count(10))).rotate()
    describe = FolderStorage._describe

    def rotating(storage, key):
        if key == "a/app.log.1":
            series.rotate()
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    with pytest.raises(UnavailableError, match=r"a/app\.log\.1 and the files beside it are renamed faster"):
        listed(tmp_path)


def finish_a_temporary_file(folder, n):
    put(folder, f"part-{n + 1}.log.tmp", b"-")
    put(folder, f"part-{n}.log.tmp", b"-").rename(folder / f"part-{n}.log")


def compress_the_last(folder, n):
    compress(put(folder, f"part-{n}.log", b"-"))
    put(folder, f"part-{n + 1}.log", b"-")


def take_one_and_add_one(folder, n):
    """As a queue, in which a new file gets the inode of a deleted one."""
    path, before = put(folder, f"part-{n}.log", b"-"), folder.stat().st_ctime_ns
    path = path.rename(folder / f"part-{n + 1}.log")
    path.write_bytes(b"+")
    while path.stat().st_mtime_ns <= before:
        path.write_bytes(b"+")


@pytest.mark.parametrize("write", [finish_a_temporary_file, compress_the_last, take_one_and_add_one])
def test_a_busy_writer_of_numbered_files_is_none(tmp_path, monkeypatch, write):
    """The file server's clock lags."""
    monkeypatch.setattr(time, "time_ns", lambda now=time.time_ns: now() + 5 * 10**9)
    monkeypatch.setattr(archive, "MOST_TRIES", 4)
    put(tmp_path, "a/part-0.log", b"-")
    write(tmp_path / "a", 1)
    describe, numbers = FolderStorage._describe, count(2)

    def writing(storage, key):
        if key == "a/part-0.log":
            write(tmp_path / "a", next(numbers))
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", writing)
    assert listed(tmp_path)[0].key == "a/part-0.log" and next(numbers) == 6


@pytest.mark.parametrize("change", ["none", "add", "rewrite"])
def test_files_that_are_not_rotated_cost_no_further_scan(tmp_path, monkeypatch, change):
    logs = [put(tmp_path, f"a/host{n:02}-7.log", b"-") for n in range(20)]
    while min(each.stat().st_ctime_ns for each in logs) <= (tmp_path / "a").stat().st_ctime_ns:
        for each in logs:
            each.write_bytes(b"more")
    scans, entries_now = [], changes._entries_now
    monkeypatch.setattr(changes, "_entries_now", lambda path: scans.append(path) or entries_now(path))
    keys = []
    for page in ArchiveFolder(str(tmp_path), "a/", follow_links=False).pages("a/", shallow=False):
        keys += [each.key for each in page.objects]
        if change != "none" and page.more:
            new = put(tmp_path, f"a/{len(keys)}", b"-")
            if change == "rewrite":
                new.replace(logs[len(keys) + 1])
    assert (len(keys), scans) == (20, [])
