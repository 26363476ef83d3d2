"""Packs bytes as archivers do, and unpacks them with no framing after it."""

import io
import json
import subprocess
import sys
import tarfile
import threading
import zipfile
from dataclasses import dataclass, field

import fastavro
import pyarrow
import pyarrow.parquet

from hydration_core.errors import HydrationError
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.members import SkippedRows
from hydration_core.formats.unpacking import unpack
from tests.support.reading import KEY, in_chunks

MODIFIED = 1_720_000_800


def log(name, count=3):
    return "".join(f"2024-07-03T10:00:00Z {name} line {n}\n" for n in range(count)).encode()


def tar(files, **options):
    """Each value is a file's bytes, or the type of an entry that has none."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w", **options) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.mtime = MODIFIED
            if data in tarfile.SUPPORTED_TYPES:
                info.type, data = data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            info = (
                name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name, (2024, 7, 3, 10, 0, 0))
            )
            archive.writestr(info, data, method)
    return out.getvalue()


def parquet(table, **options):
    pyarrow.parquet.write_table(pyarrow.table(table), out := io.BytesIO(), **options)
    return out.getvalue()


def avro(types, rows, **options):
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    fastavro.writer(out := io.BytesIO(), {"type": "record", "name": "Row", "fields": fields}, rows, **options)
    return out.getvalue()


def flipped(data, index, bits=0xFF):
    return data[:index] + bytes([data[index] ^ bits]) + data[index + 1 :]


class Stored:
    """An ObjectBytes that notes its requests. Its chunks end with `failure`, if there is one."""

    def __init__(self, data, key=KEY, chunk_bytes=128 * 1024, failure=None):
        self.data, self.key, self.size = data, key, len(data)
        self.errors = ReadErrors(key)
        self.requests = []
        self.threads = set()
        self._chunk_bytes, self._failure = chunk_bytes, failure

    def chunks(self):
        yield from in_chunks(self.data, self._chunk_bytes)
        self.errors.stopped = self.errors.stopped or self._failure

    def read(self, start, end):
        self.requests.append((start, end))
        self.threads.add(threading.get_ident())
        return self.data[start:end]


@dataclass
class Unpacked:
    members: list = field(default_factory=list)
    texts: list = field(default_factory=list)
    # For each member, whether the framer would take it as cut off.
    cut: list = field(default_factory=list)
    skipped: list = field(default_factory=list)
    raised: HydrationError | None = None

    @property
    def text(self):
        return b"".join(self.texts)

    @property
    def files(self):
        return {member.name: text for member, text in zip(self.members, self.texts, strict=True)}

    @property
    def rows(self):
        return [json.loads(line, parse_constant=_refuse) for line in self.text.splitlines()]

    @property
    def error(self):
        return str(self.raised or "")


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def unpacked(data, is_out_of_range=lambda names, spans: False, **options):
    stored, result = data if isinstance(data, Stored) else Stored(data, **options), Unpacked()
    for member in unpack(stored, stored.errors, is_out_of_range):
        if isinstance(member, SkippedRows):
            result.skipped.append(member.count)
        else:
            result.members.append(member)
            result.texts.append(b"".join(member.chunks))
            result.cut.append(stored.errors.stopped is not None)
    try:
        stored.errors.raise_any()
    except HydrationError as error:
        result.raised = error
    return result


_MEASURE = """
import sys
from tests.support.packing import Stored, parquet, unpack, unpacked
def kilobytes(name):
    return int(open("/proc/self/status").read().split(name)[1].split()[0])
unpacked(parquet({"loads pyarrow": [1]}))
for path in sys.argv[1:]:
    stored = Stored(open(path, "rb").read(), path)
    open("/proc/self/clear_refs", "w").write("5")
    before = kilobytes("VmRSS:")
    size = sum(len(chunk) for each in unpack(stored, stored.errors, lambda *_: False) for chunk in each.chunks)
    stored.errors.raise_any()
    print(size, (kilobytes("VmHWM:") - before) // 1024)
"""


def sizes_and_peaks(folder, files):
    """For each file, the bytes that it unpacks to and the MiB that this takes. Linux only."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    command = [sys.executable, "-c", _MEASURE, *(str(folder / name) for name in files)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {name: tuple(map(int, line.split())) for name, line in zip(files, lines, strict=True)}
