import pickle
import random
import struct

import pytest

from tests.support.archives import gz
from tests.support.packing import log, unpacked
from tests.support.reading import KEY, read_bytes

TEXT = log("a", 200)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PAR1\x15\x04" + TEXT, "Parquet"),
        (b"PARE\x29\x00\x00\x00" + TEXT, "encrypted Parquet"),
        (b"ORC\n\x06" + TEXT, "ORC"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (gz(TEXT.decode().encode("utf-16-le")), "UTF-16"),
        (TEXT.decode().encode("utf-16-be"), "UTF-16"),
        (random.Random(1).randbytes(5000), "binary data"),
        (bytes(4096), "only NUL bytes"),
        (bytes(4096) + random.Random(1).randbytes(500), "binary data"),
        *((data, "binary data") for data in (b"\0", b"\x01", b"\xff", b"\x00\x01\x02\x03", bytes(range(20)))),
        (b"\x7fELF\x02\x01\x01" + bytes(9), "binary data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        (b"\x82\xa7message\xa5hello\xa5level\xa4info", "binary data"),
        (b"\x92\xd7\x00f\x85\x21\x20\x00\x00\x00\x00\x81\xa3log\xd9\x7f" + TEXT[:127], "binary data"),
        (pickle.dumps({"message": "hello"}), "binary data"),
        (struct.pack("<qi", 1720000800, 5) + b"hello", "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_what_is_not_text_fails_by_name_with_the_cause(data, cause):
    outcome = read_bytes(data)
    assert outcome.records == [] and outcome.error.startswith(KEY) and cause in outcome.error
    assert "hello" not in outcome.error and "line" not in outcome.error


@pytest.mark.parametrize("size", [12, 20, 50, 100, 300])
def test_short_random_bytes_all_but_never_pass_for_text(size):
    rng = random.Random(size)
    assert sum(bool(unpacked(rng.randbytes(size)).text) for _ in range(1000)) <= 3


@pytest.mark.parametrize(
    "text",
    [
        b"a",
        b"\n",
        b"caf\xe9\n",
        b"a\x00b\n",
        b"2024-07-03 caf\xe9",
        "Größe überschritten für Müller\n".encode("latin-1"),
        "接続に失敗しました\r\n".encode("shift_jis"),
        "2024-07-03 10:00:00 接続に失敗しました。再試行します\n".encode("shift_jis") * 200,
        "Ошибка соединения\n".encode("cp1251") * 500,
        "日本語".encode() * 2000,
        b"\x1b[31mERROR\x1b[0m no\n\x1b(B\x1b[m\x07",
        b"8=FIX.4.2\x019=5\x0135=0\x0110=161\x01",
        b"10%\x08\x08\x0820%\x08\x08\x08done\n",
        TEXT[:90] + b"\xff\xfe\x00\x02" + TEXT,
        TEXT[:90] + bytes(3000) + TEXT,
        TEXT[:90] + bytes(9000),
        *(start + b" started\n" for start in (b"PAR1", b"PARE", b"BZh", b"BZh9", b"ORC", b"ORC\n", b"ORC\t")),
        *(
            start + b" started\n"
            for start in (b"PK", b"Obj", b"%PDF-1.4", b"sNaPpY", b"." * 257 + b"ustar  ")
        ),
    ],
    ids=lambda text: repr(text[:12]),
)
def test_a_log_with_odd_bytes_or_a_start_like_a_signature_is_text(text):
    result = unpacked(text)
    assert (result.text, result.error) == (text, "")


@pytest.mark.parametrize("hole", [8, 512, 20 * 2**20])
def test_the_hole_that_copytruncate_leaves_is_passed(hole):
    outcome = read_bytes(gz(bytes(hole) + TEXT))
    assert (outcome.messages, outcome.errors) == (TEXT.decode().splitlines(), [])
