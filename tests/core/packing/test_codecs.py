import bz2
import itertools
import lzma
import sys
import zlib

import cramjam
import lz4.frame
import pytest

from hydration_core.packing.compression import zstd
from hydration_core.storage_errors import UnreadableError
from hydration_core.ticks import on_tick
from tests.support.archives import gz, lines
from tests.support.packing import Stored, flipped, log, sizes_and_peaks, tar, unpacked, zipped
from tests.support.reading import KEY, in_chunks, line, read_bytes, read_folder

DOCUMENTS = [line(f"é {n}", n, nested={"a": [{"timestamp": n}, "}{"]}) for n in range(40)]
MESSAGES = [document["message"] for document in DOCUMENTS]
NDJSON = lines(DOCUMENTS, ensure_ascii=False)
COMPRESSORS = {
    "gzip": gz,
    "zstd": zstd.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zlib": zlib.compress,
    "LZ4": lambda data: lz4.frame.compress(data, content_checksum=True),
    "Snappy": lambda data: bytes(cramjam.snappy.compress(data)),
}


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compression_is_known_by_content_and_every_member_is_read(name, tmp_path):
    members = b"".join(map(COMPRESSORS[name], [NDJSON[:100], b"", NDJSON[100:]]))
    assert read_folder(tmp_path, {"a.txt": members, "b.gz": NDJSON}).messages == MESSAGES * 2
    assert read_bytes(in_chunks(members, 3)).messages == MESSAGES


def test_two_layers_padding_and_skippable_frames_are_read():
    skippable = b"\x50\x2a\x4d\x18\x02\x00\x00\x00hi"
    for data in (
        gz(gz(NDJSON[:9]) + gz(NDJSON[9:])),
        gz(NDJSON) + bytes(99),
        skippable + zstd.compress(NDJSON),
    ):
        outcome = read_bytes(data)
        assert (outcome.messages, outcome.errors) == (MESSAGES, [])


def test_a_third_layer_is_refused_by_name():
    assert read_bytes(gz(gz(gz(NDJSON)))).error == f"{KEY}: compressed more than 2 times over"


@pytest.mark.parametrize("name", COMPRESSORS)
@pytest.mark.parametrize("damage", ["cut", "garbage"])
def test_damage_is_named_after_the_members_before_it_are_read(name, damage):
    whole = COMPRESSORS[name](NDJSON)
    outcome = read_bytes(whole + (whole[:12] if damage == "cut" else b"something else"))
    assert outcome.messages == MESSAGES
    assert isinstance(outcome.errors[0], UnreadableError) and outcome.error.startswith(KEY)


def test_a_wrong_checksum_is_named():
    data = bytearray(gz(NDJSON))
    data[-6] ^= 1
    outcome = read_bytes(bytes(data))
    assert f"{KEY}: corrupt gzip data" in outcome.error and outcome.messages[:20] == MESSAGES[:20]


@pytest.mark.parametrize("name", COMPRESSORS)
def test_a_cut_gives_a_true_beginning_and_fails(name):
    text = log("a", 3000 if name == "bzip2" else 30_000)
    data = COMPRESSORS[name](text)
    for end in [11, 20, len(data) // 2, *range(len(data) - 9, len(data))]:
        result = unpacked(data[:end])
        assert text.startswith(result.text) and "cut off" in result.error
        # bzip2 gives nothing of a block of 900 kB until it has all of it.
        assert name == "bzip2" or end < 100 or len(result.text) > len(text) // 4


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz", "zlib", "LZ4", "Snappy"])
def test_a_flipped_byte_is_noticed(name):
    data = COMPRESSORS[name](NDJSON)
    assert "corrupt" in unpacked(flipped(data, len(data) // 2)).error


@pytest.mark.parametrize(("outer", "inner"), [("LZ4", "zlib"), ("Snappy", "gzip"), ("zlib", "Snappy")])
def test_any_codec_may_lie_inside_another(outer, inner):
    result = unpacked(COMPRESSORS[outer](COMPRESSORS[inner](NDJSON)), chunk_bytes=7)
    assert (result.text, result.error) == (NDJSON, "")


@pytest.mark.parametrize("level", [0, 1, 6, 9])
@pytest.mark.parametrize("window_bits", [9, 12, 15])
@pytest.mark.parametrize("text", [b"", b"a", b"ok\n", NDJSON * 3], ids=len)
def test_zlib_is_read_with_any_header_and_however_short(level, window_bits, text):
    result = unpacked(zlib.compress(text, level, window_bits))
    assert (result.text, result.error) == (text, "")


def test_text_that_starts_with_any_header_of_zlib_stays_text():
    pairs = map(bytes, itertools.product(b"(8HXhx", [*b"\t\n\r", *range(32, 127)]))
    starts = [pair for pair in pairs if int.from_bytes(pair) % 31 == 0]
    assert {b"x^", b"HK", b"80", b"hb"} < set(starts)
    for start, rest in itertools.product(starts, [b"", b"\n", b"G-1 up\n", b"3 caf\xe9\n", log("a", 300)]):
        result = unpacked(start + rest)
        assert (result.text, result.error) == (start + rest, "")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_bounded_whatever_the_ratio(tmp_path):
    text = b"x" * 2**26
    files = {name: compress(text) for name, compress in COMPRESSORS.items() if name != "xz"}
    files["xz"] = lzma.compress(text, preset=0)
    files["bzip2.zip"] = zipped({"a": text}, method=12)
    files["tar.zst"] = zstd.compress(tar({"a": text}))
    for name, (size, mebibytes) in sizes_and_peaks(tmp_path, files).items():
        assert size == len(text) and mebibytes < 24, name


class Stop(Exception):
    pass


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        (b"", gz(b"") * 100),
        (gz(b"a\n"), bytes(1000)),
        (b"", bytes(1000)),
        (b"", gz(gz(b"") * 1000)),
        (COMPRESSORS["Snappy"](b"a\n"), b"\xfe\x01\x00\x00\x00" * 100),
        (tar({"a": b"a\n"}), b"not a header" * 100),
        (b"", tar({"empty": b""})),
    ],
    ids=["empty members", "padding", "NULs", "two layers", "Snappy's padding", "after a tar", "empty tars"],
)
def test_endless_input_that_gives_nothing_still_ticks(start, repeated):
    stored, ticks = Stored(b""), itertools.count()

    def tick():
        if next(ticks) == 40:
            raise Stop

    stored.chunks = lambda: itertools.chain([start], itertools.repeat(repeated))
    with pytest.raises(Stop), on_tick(tick):
        unpacked(stored)


def test_a_bomb_ticks_though_it_reads_no_more_input():
    stored, ticks = Stored(zstd.compress(zstd.compress(bytes(2**26)))), []
    with on_tick(lambda: ticks.append(1)):
        assert "only NUL bytes" in unpacked(stored).error and len(ticks) >= 64
