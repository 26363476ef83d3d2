import io
import json
import uuid
from decimal import Decimal

import fastavro
import pytest

from hydration_core.errors import UnavailableError
from tests.support.archives import START_MS
from tests.support.packing import avro, flipped, unpacked
from tests.support.reading import KEY, read_bytes

CODECS = ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"]
MARKER = bytes(range(100, 116))
ROWS = [{"n": n, "message": f"secret {n}"} for n in range(100, 400)]
NANOS = START_MS * 10**6 + 123_456_789


def logical(kind, logical_type, **more):
    return {"type": kind, "logicalType": logical_type, **more}


def encoded(schema, value):
    fastavro.schemaless_writer(out := io.BytesIO(), schema, value)
    return out.getvalue()


def by_hand(schema, body, count=1, codec=b"null"):
    meta = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec}
    header = b"Obj\x01" + encoded({"type": "map", "values": "bytes"}, meta) + MARKER
    return header + encoded("long", count) + encoded("bytes", body) + MARKER


def in_blocks(codec):
    return avro({"n": "int", "message": "string"}, ROWS, codec=codec, sync_interval=1300, sync_marker=MARKER)


POINT = {"type": "record", "name": "Point", "fields": [{"name": "x", "type": ["null", "float"]}]}
VALUES = [
    (logical("long", "timestamp-nanos"), NANOS, "2024-07-03T10:00:00.123456789Z"),
    (logical("long", "timestamp-micros"), NANOS // 1000, "2024-07-03T10:00:00.123456Z"),
    (logical("long", "local-timestamp-millis"), START_MS, "2024-07-03T10:00:00.000"),
    (logical("long", "timestamp-millis"), 2**62, 2**62),
    (logical("long", "unknown"), 5, 5),
    (logical("int", "date"), 19907, "2024-07-03"),
    (logical("int", "time-millis"), 3_723_004, "01:02:03.004"),
    (logical("bytes", "decimal", precision=9, scale=2), Decimal("-12.50"), -12.5),
    (logical("bytes", "decimal", precision=40, scale=39), Decimal("0." + "123" * 13), "0." + "123" * 13),
    (logical("string", "uuid"), str(uuid.UUID(int=1)), str(uuid.UUID(int=1))),
    (logical("fixed", "uuid", name="Id", size=16), uuid.UUID(int=1).bytes, str(uuid.UUID(int=1))),
    (
        logical("fixed", "duration", name="D", size=12),
        bytes([1, 0, 0, 0] * 3),
        {"months": 1, "days": 1, "milliseconds": 1},
    ),
    ("bytes", b"\xff\x00", "/wA="),
    ({"type": "fixed", "name": "Two", "size": 2}, b"ok", "ok"),
    ("double", float("nan"), "NaN"),
    ({"type": "enum", "name": "Level", "symbols": ["INFO"]}, "INFO", "INFO"),
    ({"type": "array", "items": ["null", POINT]}, [{"x": 0.1}, None, {"x": None}], [{"x": 0.1}, None, {}]),
    ({"type": "map", "values": ["null", "double"]}, {"a": float("-inf"), "b": None}, {"a": "-Infinity"}),
]


@pytest.mark.parametrize(("kind", "value", "spelt"), VALUES, ids=range(len(VALUES)))
def test_every_type_is_spelt_in_json_and_nulls_are_left_out(kind, value, spelt):
    result = unpacked(avro({"v": ["null", kind]}, [{"v": None}, {"v": value}]))
    assert (result.rows, result.error) == ([{}, {"v": spelt}], "")


def test_fields_keep_their_order_and_times_are_named():
    types = {
        "z": POINT,
        "at": ["null", logical("long", "timestamp-millis")],
        "again": "Point",
        "up": ["null", "Row"],
    }
    row = {"z": {"x": 1}, "at": None, "again": {"x": None}, "up": None}
    result = unpacked(avro(types, [row | {"at": 0, "up": row}]))
    assert (
        result.text
        == b'{"z":{"x":1.0},"at":"1970-01-01T00:00:00.000Z","again":{},"up":{"z":{"x":1.0},"again":{}}}\n'
    )
    assert result.members[0].typed_times == ("at",)


def test_a_row_that_is_no_record_is_a_message_and_a_bad_byte_is_spelt_out():
    assert unpacked(by_hand("string", encoded("bytes", b"caf\xe9"))).rows == [{"message": "caf\\xe9"}]


def test_rows_become_records():
    types = {"timestamp": logical("long", "timestamp-millis"), "message": "string"}
    outcome = read_bytes(avro(types, [{"timestamp": START_MS + 5, "message": "paid"}]))
    assert (outcome.messages, outcome.times, outcome.errors) == (["paid"], [5], [])


@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_is_read(codec):
    result = unpacked(in_blocks(codec), chunk_bytes=7)
    assert (result.rows, result.error) == (ROWS, "")


@pytest.mark.parametrize("codec", CODECS)
def test_a_cut_gives_a_true_beginning_and_fails(codec):
    data = in_blocks(codec)
    for end in range(4, len(data), 13):
        result = unpacked(data[:end])
        assert result.rows == ROWS[: len(result.rows)]
        assert len(result.rows) >= 100 * (data[:end].count(MARKER) - 1)
        assert "cut off" in result.error or data[:end].endswith(MARKER)


@pytest.mark.parametrize("codec", CODECS)
def test_damage_anywhere_in_a_block_stops_no_other(codec):
    data = in_blocks(codec)
    start = data.index(MARKER, data.index(MARKER) + 1) + 16
    end = data.index(MARKER, start) + 16
    for index in [*range(start, start + 8), *range(start + 8, end, 23), end - 1]:
        result = unpacked(flipped(data, index))
        assert result.rows[:100] + result.rows[-100:] == ROWS[:100] + ROWS[200:]
        assert "secret" not in result.error
        # The other codecs have no checksum.
        assert result.error or result.rows == ROWS or codec in ("null", "deflate", "zstandard")


def test_the_failure_of_the_storage_is_kept():
    failure = UnavailableError("no answer")
    result = unpacked(in_blocks("null")[:-100], failure=failure)
    assert len(result.rows) > 290 and result.raised is failure


ENDLESS = {"type": "record", "name": "Loop", "fields": [{"name": "next", "type": "Loop"}]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (by_hand(ENDLESS, b""), "an Avro row is nested too deep"),
        (
            by_hand({"type": "array", "items": "null"}, encoded("long", 2**60)),
            "an Avro row holds more than 1,000,000 records and nulls",
        ),
        (by_hand("int", b"\0", codec=b"secret"), "its Avro codec is not one of those in the specification"),
        (by_hand("secret", b"\0"), "its Avro header is corrupt, cut off, or larger than 1 MiB"),
        (
            avro({"a": "string"}, [{"a": "x" * 65 * 2**20}], codec="zstandard"),
            "an Avro block is corrupt, or larger than 64 MiB",
        ),
    ],
    ids=range(5),
)
def test_what_is_past_a_limit_is_named(data, cause):
    assert unpacked(data).error == f"{KEY}: {cause}"
