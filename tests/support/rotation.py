"""Log files in a folder, written and rotated as logrotate does."""

import bz2
import gzip
import json
import lzma

from hydration_core.formats.compression import zstd
from tests.support.numbered import T0, line, put

PACK = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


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
