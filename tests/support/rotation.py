"""Log files in a folder, written and rotated as logrotate does."""

import bz2
import gzip
import json
import lzma
import tarfile
import time

import cramjam
import lz4.frame

from hydration_core.finding.archive import Archive
from hydration_core.packing.compression import zstd
from hydration_core.storage.folder.reading import FolderStorage
from tests.support.numbered import T0, line, put
from tests.support.packing import tar, zipped

PACK = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd.compress,
    "lz4": lz4.frame.compress,
    "snappy": lambda data: bytes(cramjam.snappy.compress_raw(data)),
    "zip": lambda data: zipped({"app.log": data}),
    "tgz": lambda data: gzip.compress(tar({"logs": tarfile.DIRTYPE, "logs/app.log": data})),
}
# For `rotate_behind_listing`.
WAYS = ["copytruncate ../old/app.log.1", "copytruncate app.log.1", "rename ../old/app.log.1", "nocreate"]
# For `move`.
MOVES = ["rename", "copy", "compress", "with its folder"]
_STAGES = 6


def append(path, *ns):
    with path.open("a") as file:
        file.writelines(json.dumps(line(T0, "x" * 400, n=n)) + "\n" for n in ns)


def rotate(folder, how):
    log = folder / "app.log"
    if how.startswith("rename"):
        log.rename(folder / how.split()[1])
    elif how.startswith("copytruncate"):
        put(folder, how.partition(" ")[2] or "app.log.1", log.read_bytes())
        log.write_bytes(b"")
    else:
        (folder / f"app.log.{how}").write_bytes(PACK[how](log.read_bytes()))
        log.unlink()


def rotation_steps(folder, number, copies, delays, old):
    """Goes through a rotation as logrotate does, and stops at each state that a listing could meet."""

    def pour(path, data):
        for end in (len(data) * 2 // 3, len(data)):
            put(folder, path, data[:end])
            yield

    def compress(name):
        if (folder / name).exists():
            yield from pour(f"{name}.gz", gzip.compress((folder / name).read_bytes()))
            (folder / name).unlink()
            yield

    log, rotated = folder / "app.log", old.format(1, number)
    if delays:
        yield from compress(old.format(1, number - 1))
    for count in range(number, 0, -1) if "{0}" in old else []:
        if (packed := folder / f"{old.format(count)}.gz").exists():
            packed.rename(folder / f"{old.format(count + 1)}.gz")
    if copies:
        yield from pour(rotated, log.read_bytes())
    else:
        log.rename(put(folder, rotated, b""))
    log.write_bytes(b"")
    yield
    if not delays:
        yield from compress(rotated)


def two_logs(root):
    append(put(root, "a/old/other.log", b""), 0)
    append(log := put(root, "a/web/app.log", b""), 1, 2)
    return log


def settling(rig):
    return rig.listed("a", startTsMs=T0, endTsMs=int(time.time() * 1000), destination="local")


def rotate_behind_listing(monkeypatch, log, how, listings_before=0):
    """With `nocreate`, before the log's folder is listed. Otherwise between that and the look at the log."""
    describe, turns = FolderStorage._describe, [True] + [False] * listings_before

    def rotating(storage, key):
        if key == ("a/old/other.log" if how == "nocreate" else "a/web/app.log") and turns and turns.pop():
            rotate(log.parent, "rename ../old/app.log.1" if how == "nocreate" else how)
            if how != "nocreate":
                log.touch()
        return describe(storage, key)

    monkeypatch.setattr(FolderStorage, "_describe", rotating)
    return turns


def stages(root):
    """Folders through which files pass, from the last to the first. Returns the last."""
    return [put(root, f"a/{stage}/.keep", b"") for stage in range(_STAGES)][-1].parent


def during_passes(monkeypatch, act):
    """Calls `act(pass, stage)` once a listing has scanned that stage. Returns a list that has an item for each pass."""
    passes, describe, list_in_steps = [], FolderStorage._describe, Archive.list_in_steps

    def listing(archive, span, progress, *rest):
        if not progress.stretches[0].after:
            passes.append(set())
        return list_in_steps(archive, span, progress, *rest)

    def describing(storage, key):
        if key.endswith("/.keep") and key not in passes[-1]:
            passes[-1].add(key)
            act(len(passes), int(key.split("/")[1]))
        return describe(storage, key)

    monkeypatch.setattr(Archive, "list_in_steps", listing)
    monkeypatch.setattr(FolderStorage, "_describe", describing)
    return passes


def stir(folder):
    """As a writer does that makes temporary files."""
    _next_tick()
    put(folder, "temporary", b"").unlink()


def move_behind_passes(monkeypatch, last, how, numbers, *, name="app.log", n=0, is_busy=False):
    """Writes lines n and n + 1 to the last stage. In each of those passes, they go to the stage just scanned."""
    append(log := put(last, f"batch-{n}/{name}", b""), n, n + 1)
    moves_left = list(numbers)

    def moving(number, stage):
        nonlocal log
        if is_busy and not stage:
            stir(last)
        if moves_left[:1] == [number] and stage == int(log.parts[-3]) - 1:
            log = move(log, last.parent / str(stage) / log.parent.name, how)
            moves_left.pop(0)

    during_passes(monkeypatch, moving)
    return moves_left


def move(log, folder, how):
    _next_tick()
    if how == "with its folder":
        return log.parent.rename(folder) / log.name
    folder.mkdir(exist_ok=True)
    if how == "rename":
        return log.rename(folder / log.name)
    if how == "compress" and log.suffix != ".gz":
        moved = put(folder, f"{log.name}.gz", gzip.compress(log.read_bytes()))
    else:
        moved = put(folder, log.name, log.read_bytes())
    log.unlink()
    return moved


def _next_tick():
    """A file system's clock goes in steps of up to 10 ms."""
    time.sleep(0.011)
