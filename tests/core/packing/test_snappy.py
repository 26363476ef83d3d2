import base64
import codecs
import random
import struct

import cramjam
import pytest

from tests.support.archives import gz
from tests.support.packing import log, parquet, unpacked
from tests.support.reading import in_chunks

TEXT = log("a", 9000)


def raw(data):
    return bytes(cramjam.snappy.compress_raw(data))


def sized_blocks(data, size):
    return b"".join(struct.pack(">I", len(block)) + block for block in map(raw, in_chunks(data, size)))


def hadoop(data):
    return b"".join(
        struct.pack(">I", len(part)) + sized_blocks(part, 30_000) for part in in_chunks(data, 70_000)
    )


def java(data):
    return b"\x82SNAPPY\0" + struct.pack(">II", 1, 1) + sized_blocks(data, 32 * 1024)


def frames(data):
    return bytes(cramjam.snappy.compress(data))


@pytest.mark.parametrize("pack", [raw, hadoop, java, frames, gz, lambda data: raw(gz(data))])
@pytest.mark.parametrize("key", ["a.snappy", "a.hsnappy"])
def test_every_framing_is_read_under_the_name(pack, key):
    result = unpacked(pack(TEXT), key=key, chunk_bytes=999)
    assert (result.text, result.error) == (TEXT, "")


def test_joined_files_of_snappy_java_need_no_name():
    assert unpacked(java(TEXT) + java(TEXT)).text == TEXT * 2


def test_the_name_counts_under_another_layer():
    assert unpacked(gz(raw(TEXT)), key="a.snappy.gz").text == TEXT


def test_a_raw_block_of_any_length_is_read_though_it_looks_like_text():
    noise = base64.b64encode(random.Random(1).randbytes(30_000))
    for size in [*range(300), 5000, 20_000, 40_000]:
        for text in (noise[:size], TEXT[:size]):
            result = unpacked(raw(text), key="a.snappy")
            assert (result.text, result.error) == (text, "")


@pytest.mark.parametrize("size", [0x1D5D1, 0x9D5D1], ids=["a letter and a bell", "two letters"])
def test_so_is_one_whose_stated_length_is_text_too(size):
    start = b'{"timestamp": "2024-07-03T10:00:00.000Z", "message": "'
    text = (start + base64.b64encode(random.Random(1).randbytes(size)))[:size]
    assert raw(text)[:8].decode()
    assert unpacked(raw(text), key="a.snappy").text == text
    assert "cut off" in unpacked(raw(text)[:-9], key="a.snappy").error


@pytest.mark.parametrize(
    "text",
    [b"", codecs.BOM_UTF8 + TEXT, b"ok\n", TEXT, "é ok\n".encode(), "日本語のログ\n".encode() * 999],
    ids=len,
)
def test_text_under_the_name_is_text(text):
    result = unpacked(text, key="a.snappy")
    assert (result.text, result.error) == (text, "")


@pytest.mark.parametrize("key", ["a.snappy.parquet", "a.parquet.snappy"])
def test_parquet_under_the_name_is_parquet(key):
    assert unpacked(parquet({"a": [1]}, compression="snappy"), key=key).rows == [{"a": 1}]


@pytest.mark.parametrize("pack", [raw, hadoop, java])
def test_a_cut_gives_all_but_the_last_few_bytes_and_fails(pack):
    data = pack(TEXT)
    for end in [*range(101, len(data), 1009), len(data) - 1]:
        result = unpacked(data[:end], key="a.snappy")
        assert TEXT.startswith(result.text) and "cut off" in result.error
    assert len(result.text) > len(TEXT) - 100


def test_a_block_over_the_limit_is_refused_before_it_is_read():
    assert "larger than 128 MiB" in unpacked(b"\x81\x80\x80\x40\x00a", key="a.snappy").error
