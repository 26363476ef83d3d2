"""Looking into a packed file, to compare it with its original."""

import gzip
import tarfile
import zipfile
import zlib

import pytest

from hydration_core.packing.layers import look_inside
from hydration_core.packing.range_file import RangeFile
from hydration_core.ticks import on_tick
from tests.support.packing import MODIFIED, Stored, flipped, log, parquet, tar, zipped
from tests.support.rotation import PACK

TEXT = log("app", 40)


def seen(data, look=lambda layer: layer.read(99_999, 0), name="app.log"):
    return list(look_inside(RangeFile(Stored(data).read, len(data)), name, look))


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(zlib.compress(TEXT), id="zlib"),
        pytest.param(b"\x50\x2a\x4d\x18\4\0\0\0size" + PACK["zst"](TEXT), id="pzstd"),
        pytest.param(gzip.compress(gzip.compress(TEXT)), id="gzip twice"),
        pytest.param(zipped({"app.log": TEXT}, zipfile.ZIP_BZIP2), id="bzip2 in a zip"),
        pytest.param(zipped({"app.log": TEXT} | {f"{n}.log": b"x" for n in range(500)}), id="a long index"),
        pytest.param(tar({"._app.log": b"\0\5\x16\7", "app.log": TEXT}), id="a tar from macOS"),
        pytest.param(gzip.compress(tar({"app.log.gz": gzip.compress(TEXT)})), id="gzip in a tgz"),
    ],
)
def test_it_sees_the_text_that_the_reader_would(data):
    assert seen(data)[-1] == TEXT


@pytest.mark.parametrize("data", [TEXT, parquet({"a": [1]})], ids=["text", "a table"])
def test_other_files_have_no_layers(data):
    assert seen(data) == []


def test_a_tars_time_holds_for_all_that_is_in_its_file():
    data = gzip.compress(tar({"app.log.gz": gzip.compress(TEXT)}))
    assert seen(data, lambda layer: layer.modified_ms) == [None, MODIFIED * 1000, MODIFIED * 1000]


def test_reads_may_overlap_and_pass_the_end():
    reads = [(10, 0), (10, 5), (10, len(TEXT) - 4), (10, len(TEXT) + 4)]
    inside = seen(gzip.compress(TEXT), lambda layer: [layer.read(*each) for each in reads])
    assert inside == [[TEXT[:10], TEXT[5:15], TEXT[-4:], b""]]


@pytest.mark.parametrize("form", ["gz", "zip", "tgz"])
def test_a_look_at_the_start_fetches_little_of_a_large_file(form):
    stored = Stored(PACK[form](b"".join(b"%x\n" % (n**9 % 2**61) for n in range(300_000))))
    file = RangeFile(stored.read, stored.size, is_remote=False)
    assert list(look_inside(file, "app.log", lambda layer: layer.read(4, 0)))[-1] == b"0\n1\n"
    assert stored.size > 2 * 2**20 and max(end for start, end in stored.requests if start < 2**20) < 2**20


@pytest.mark.parametrize("form", ["gz", "zip", "tgz"])
def test_the_layers_share_one_fetch(form):
    stored = Stored(PACK[form](TEXT))
    assert list(look_inside(RangeFile(stored.read, stored.size), "app.log", lambda layer: layer.read(4, 0)))
    assert stored.requests == [(0, stored.size)]


def test_a_long_look_ticks():
    ticks = []
    with on_tick(lambda: ticks.append(1)):
        seen(gzip.compress(bytes(20 * 2**20)), lambda layer: layer.read(1, 20 * 2**20 - 1))
    assert len(ticks) > 20


@pytest.mark.parametrize("form", PACK)
def test_damage_anywhere_is_no_error(form):
    name, text = f"app.log.{form}", log("app")
    whole = seen(data := PACK[form](text), name=name)
    assert whole[-1] == text
    for place in range(len(data)):
        assert all(map(bytes.startswith, whole, seen(data[:place], name=name)))
        seen(flipped(data, place), name=name)


@pytest.mark.parametrize(
    ("kind", "size"), [(b"V", -512), (tarfile.GNUTYPE_LONGNAME, 2**80)], ids=["a loop", "a huge name"]
)
def test_a_tar_header_that_makes_no_sense_is_passed(kind, size):
    (odd := tarfile.TarInfo("odd")).type, odd.size = kind, size
    data = tar({"logs": tarfile.DIRTYPE})[:512] + odd.tobuf(tarfile.GNU_FORMAT) + tar({"app.log": b"x"})
    assert seen(data) == [b"x"]
