"""tar and zip."""

import io
import stat
import struct
import tarfile
import tracemalloc
import zipfile
import zlib

import cramjam
import pytest

from hydration_core.errors import UnavailableError
from hydration_core.formats.unpacking import unpack
from hydration_core.packing import range_file
from hydration_core.packing.compression import zstd
from tests.support.archives import gz
from tests.support.packing import MODIFIED, Stored, avro, flipped, log, parquet, tar, unpacked, zipped
from tests.support.reading import KEY, read_bytes, read_folder

FILES = {"a.log": log("a"), "logs/é.log": log("b", 40), "c.log": log("c")}
packers = pytest.mark.parametrize(
    "pack",
    [tar, zipped, lambda files: gz(tar(files)), lambda files: gz(zipped(files))],
    ids=["tar", "zip", "tar.gz", "zip.gz"],
)


@packers
@pytest.mark.parametrize("chunk_bytes", [5, 10**6])
def test_each_member_has_its_name_and_time_and_its_own_compression_undone(pack, chunk_bytes):
    rotated = {"d.1.gz": gz(log("d")), "e.snappy": bytes(cramjam.snappy.compress_raw(log("e")))}
    result = unpacked(pack(FILES | rotated), chunk_bytes=chunk_bytes)
    assert (result.files, result.error) == (FILES | {"d.1.gz": log("d"), "e.snappy": log("e")}, "")
    assert {member.modified_ms for member in result.members} == {MODIFIED * 1000}


@packers
def test_members_become_records_and_a_last_line_needs_no_newline(pack, tmp_path):
    data = pack({name: text.rstrip() for name, text in FILES.items()})
    outcome = read_folder(tmp_path, {"20240703/10/logs": data})
    assert (outcome.messages, outcome.errors) == (b"".join(FILES.values()).decode().splitlines(), [])


@packers
def test_litter_and_empty_files_are_not_logs(pack):
    litter = dict.fromkeys(["__MACOSX/x/a", "x/._a.log", ".DS_Store", "x/_SUCCESS"], b"\0\5\x16\7")
    result = unpacked(pack(litter | {"empty": b"", "a._SUCCESS": log("a")}))
    assert (result.files, result.error) == ({"a._SUCCESS": log("a")}, "")
    assert (unpacked(pack({})).members, unpacked(pack({})).error) == ([], "")


def test_folders_and_links_are_not_logs():
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    others = {"folder": tarfile.DIRTYPE, "soft": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE}
    for data in (tar(others | FILES), zipped({"folder/": b"", link: b"a.log"} | FILES)):
        assert (unpacked(data).files, unpacked(data).error) == (FILES, "")


@packers
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (bytes(range(20)), "not UTF-8 text, JSON or OTLP: it is binary data"),
        (gz(b"half a li")[:-8], "cut off: its gzip data ends early"),
        (b"x" * (17 * 2**20), "a record is larger than 16 MiB"),
    ],
    ids=["binary", "cut", "oversized"],
)
def test_a_bad_member_is_named_and_stops_no_other(pack, bad, cause):
    outcome = read_bytes(pack({"a": log("a", 1), "bad\n": bad, "c": log("c", 1).rstrip()}))
    assert outcome.messages == (log("a", 1) + log("c", 1)).decode().splitlines()
    assert outcome.error == f"{KEY}: member bad\\n: {cause}"


@packers
def test_tables_and_one_more_container_may_lie_inside(pack):
    inner = {"t.parquet": parquet({"a": [1]}), "t.avro.gz": gz(avro({"a": "int"}, [{"a": 2}]))}
    result = unpacked(pack({"in": pack(inner | {"deep": pack(FILES)}), "z": b"{}\n"}))
    assert result.files == {"in/t.parquet": b'{"a":1}\n', "in/t.avro.gz": b'{"a":2}\n', "z": b"{}\n"}
    assert [member.container for member in result.members[:2]] == ["parquet", "avro"]
    assert result.error == f"{KEY}: member in/deep: tar and zip files are nested more than 2 deep"


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_that_is_cut_anywhere_before_its_end_marker_fails(form):
    files = FILES | {"long/" * 1000 + "d": log("d")}
    data, whole = tar(files, format=form), b"".join(files.values())
    assert unpacked(data).files == files
    marker = -(-len(data.rstrip(b"\0")) // 512) * 512
    for end in [*range(62, marker + 512, 61), *range(512, marker + 1, 512)]:
        result = unpacked(data[:end])
        assert whole.startswith(result.text) and result.error.startswith(KEY), end
    assert (result.text, result.error) == (whole, f"{KEY}: cut off: its tar data ends early")


def test_only_the_member_that_a_cut_falls_in_is_cut():
    data, failure = tar(FILES, format=tarfile.GNU_FORMAT)[:2000], UnavailableError("no answer")
    for result in (unpacked(data), unpacked(gz(data)[:-8]), unpacked(data, failure=failure)):
        assert (result.texts, result.cut) == ([log("a"), log("b", 40)[:464]], [False, True])
    assert result.raised is failure
    assert unpacked(gz(data)[:-8]).error == f"{KEY}: member logs/é.log: cut off: its gzip data ends early"


def test_the_checksum_after_a_tar_is_checked():
    result = unpacked(flipped(gz(tar(FILES)), -6))
    assert "corrupt gzip data" in result.error


def test_joined_tars_are_read_and_other_bytes_after_the_end_fail():
    assert unpacked(tar(FILES) + tar({"d": log("d")})).files == FILES | {"d": log("d")}
    result = unpacked(tar(FILES) + log("d"))
    assert result.files == FILES and "a tar header cannot be read" in result.error


@pytest.mark.parametrize(("index", "lost"), [(5, "a.log"), (1024 + 5, "logs/é.log")])
def test_a_damaged_tar_header_loses_only_its_member(index, lost):
    result = unpacked(flipped(tar(FILES, format=tarfile.GNU_FORMAT), index))
    assert set(FILES) - set(result.files) == {lost}
    assert result.error == f"{KEY}: corrupt or cut off: a tar header cannot be read"


def test_a_sparse_member_is_read_without_its_holes():
    info = tarfile.TarInfo("a")
    info.size, info.pax_headers = 512, {"GNU.sparse.map": "8192,512", "GNU.sparse.realsize": "8704"}
    result = unpacked(info.tobuf() + log("a", 40)[:512] + tar({"b": log("b")}))
    assert (result.files, result.error) == ({"a": log("a", 40)[:512], "b": log("b")}, "")


def test_a_tar_takes_no_more_memory_for_more_members():
    def peak(count):
        stored = Stored(zstd.compress(tar({"a": b"a\n" * 2048})[:4608] * count + bytes(1024)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in unpack(stored, stored.errors, None)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < peak(2000) + 200_000


def with_index_field(data, offset, value):
    """A zip whose first member has another value at this offset of its entry in the index."""
    at = data.index(b"PK\x01\x02") + offset
    return data[:at] + value + data[at + len(value) :]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_zip_methods(method):
    result = unpacked(zipped(FILES, method))
    assert (result.files, result.error) == (FILES, "")


def test_zstd_as_a_zip_method():
    data = with_index_field(zipped({"a": zstd.compress(log("a"))}, zipfile.ZIP_STORED), 10, b"\x5d\0")
    result = unpacked(with_index_field(data, 16, struct.pack("<I", zlib.crc32(log("a")))))
    assert (result.text, result.error) == (log("a"), "")


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (8, b"\x01", "it is encrypted"),
        (10, b"\x09", "zip's compression method 9 is not supported"),
        (16, b"1234", "corrupt zip data (wrong checksum)"),
        (8, b"\x20", "corrupt: its zip header cannot be read"),
    ],
)
def test_a_zip_member_that_cannot_be_read_is_named(offset, value, cause):
    result = unpacked(with_index_field(zipped({"bad": log("x")} | FILES), offset, value))
    assert FILES.items() <= result.files.items()
    assert result.error == f"{KEY}: member bad: {cause}"


def test_zip_members_that_share_their_bytes_are_refused():
    data = zipped({"a": log("a"), "b": log("b")})
    at = data.rindex(b"PK\x01\x02") + 42
    result = unpacked(data[:at] + bytes(4) + data[at + 4 :])
    assert (result.files, result.error) == (
        {"a": log("a")},
        f"{KEY}: member b: corrupt: it overlaps another zip member",
    )


class Pipe(io.BytesIO):
    def seek(self, *arguments):
        raise OSError


def piped_zip(files):
    """With each member's size after its data."""
    with zipfile.ZipFile(out := Pipe(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2024, 7, 3, 10, 0, 0)), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


@pytest.mark.parametrize("pack", [zipped, piped_zip, lambda files: zipped(files, zipfile.ZIP_STORED)])
def test_a_cut_zip_gives_what_lies_before_the_cut_and_fails(pack):
    data, whole = pack(FILES), b"".join(FILES.values())
    for end in range(4, len(data), 7):
        result = unpacked(data[:end])
        assert whole.startswith(result.text) and "cut off" in result.error
        assert len(result.members) >= data[:end].count(b"PK\x03\x04") - 1
    assert result.files == FILES and result.members[0].modified_ms == MODIFIED * 1000


def test_a_zip_whose_list_hides_a_member_in_a_comment_fails():
    data = bytearray(zipped(FILES))
    data[data.index(b"PK\x01\x02") + 32] = 200
    assert "corrupt" in unpacked(bytes(data)).error


def test_joined_zips_fail():
    assert "several zip files joined" in unpacked(zipped(FILES) * 2).error


def test_a_zip_prefers_the_unix_time():
    info = zipfile.ZipInfo("a", (2024, 7, 3, 12, 0, 0))
    info.extra = struct.pack("<HHH", 0xCAFE, 2, 0) + struct.pack("<HHBI", 0x5455, 5, 1, MODIFIED)
    assert unpacked(zipped({info: log("a")})).members[0].modified_ms == MODIFIED * 1000


def test_a_zip_of_many_members_takes_few_requests():
    stored = Stored(zipped({f"{n}.log": log(n) for n in range(500)}))
    assert len(unpacked(stored).members) == 500 and len(stored.requests) <= 4


def test_a_zip_with_too_large_an_index_is_refused():
    data = zipped({f"{n}" + "x" * 60_000: b"a" for n in range(140)})
    assert unpacked(data).error == f"{KEY}: the list of its zip members is larger than 8 MiB"


def test_a_copy_on_disk_has_a_limit_and_says_when_it_cannot_be_made(monkeypatch, tmp_path):
    data = gz(zipped({"a": b"x" * 9 * 2**20}, zipfile.ZIP_STORED))
    assert len(unpacked(data).text) == 9 * 2**20
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    assert "cannot be copied to the temporary folder" in unpacked(data).error
    monkeypatch.setattr(range_file, "MAX_SPOOL_BYTES", 2**20)
    assert "larger than 2 GiB" in unpacked(data).error
