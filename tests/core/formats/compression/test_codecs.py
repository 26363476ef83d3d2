import bz2
import lzma

import pytest

from hydration_core.formats.compression import zstd
from hydration_core.storage.errors import UnreadableError
from tests.support.archives import gz, lines
from tests.support.reading import KEY, in_chunks, line, read_bytes, read_folder

DOCUMENTS = [line(f"é {n}", n, nested={"a": [{"timestamp": n}, "}{"]}) for n in range(40)]
MESSAGES = [document["message"] for document in DOCUMENTS]
NDJSON = lines(DOCUMENTS, ensure_ascii=False)
COMPRESSORS = {"gzip": gz, "zstd": zstd.compress, "bzip2": bz2.compress, "xz": lzma.compress}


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
