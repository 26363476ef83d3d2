import io
import itertools
import random
import sys
import threading
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

from hydration_core.errors import UnavailableError
from hydration_core.formats.tables import parquet as reader
from hydration_core.packing import range_file
from hydration_core.storage_errors import UnreadableError
from hydration_core.time_range import Period
from tests.support.archives import START_MS, gz
from tests.support.packing import Stored, flipped, log, parquet, sizes_and_peaks, unpacked, zipped
from tests.support.reading import KEY, archive_at, read, read_bytes

NANOS = START_MS * 10**6 + 123_456_789
UTC_MS = pa.timestamp("ms", "UTC")
NAN, INFINITY = float("nan"), float("inf")

VALUES = [
    (pa.timestamp("ns", "UTC"), NANOS, "2024-07-03T10:00:00.123456789Z"),
    (pa.timestamp("us", "Asia/Tokyo"), NANOS // 1000, "2024-07-03T10:00:00.123456Z"),
    (pa.timestamp("ms"), -1, "1969-12-31T23:59:59.999"),
    (pa.timestamp("s"), -62135596800, "0001-01-01T00:00:00.000"),
    (UTC_MS, 2**62, 2**62),
    (pa.date32(), 19907, "2024-07-03"),
    (pa.date64(), 19907 * 86_400_000, "2024-07-03"),
    (pa.time32("ms"), 3_723_004, "01:02:03.004"),
    (pa.time64("ns"), 1, "00:00:00.000000001"),
    (pa.duration("us"), 1500, "1500us"),
    (pa.bool_(), False, False),
    (pa.uint64(), 2**64 - 1, 2**64 - 1),
    (pa.float16(), 1.5, 1.5),
    (pa.float32(), 0.1, 0.1),
    (pa.list_(pa.float32()), [NAN, INFINITY, None], ["NaN", "Infinity", None]),
    (pa.float64(), -INFINITY, "-Infinity"),
    (pa.decimal128(9, 2), Decimal("12.50"), 12.5),
    (pa.decimal128(20, 0), Decimal(2**60 + 1), 2**60 + 1),
    (pa.decimal256(50, 30), Decimal("0." + "123" * 10), "0." + "123" * 10),
    (pa.large_string(), 'é\n"', 'é\n"'),
    (pa.string_view(), "a", "a"),
    (pa.binary(), "é".encode(), "é"),
    (pa.binary(2), b"\xff\x00", "/wA="),
    (pa.uuid(), uuid.UUID(int=1).bytes, "00000000-0000-0000-0000-000000000001"),
    (pa.json_(), '{"a":1}', '{"a":1}'),
    (pa.dictionary(pa.int32(), pa.string()), "a", "a"),
    (pa.large_list(pa.list_(pa.int8())), [[1], [], None], [[1], [], None]),
    (pa.struct({"t": UTC_MS, "no": pa.int8()}), {"t": START_MS}, {"t": "2024-07-03T10:00:00.000Z"}),
    (pa.list_(pa.struct({"a": pa.int8()})), [{"a": 1}, None, {}], [{"a": 1}, None, {}]),
    (pa.map_(pa.string(), pa.int8()), [("a", 1), ("b", None), ("a", 2)], {"a": 1, "a#2": 2}),
    (pa.map_(pa.int8(), pa.map_(pa.string(), pa.binary())), [(1, [("a", b"b")])], {"1": {"a": "b"}}),
    (pa.list_(pa.map_(pa.string(), pa.int8())), [[], None, [("a", 1)]], [{}, None, {"a": 1}]),
]


@pytest.mark.parametrize(("kind", "value", "spelt"), VALUES, ids=[str(each[0]) for each in VALUES])
def test_every_type_is_spelt_in_json_and_nulls_are_left_out(kind, value, spelt):
    result = unpacked(parquet({"v": pa.array([None, value, value] * 20, kind)}))
    assert (result.rows, result.error) == ([{}, {"v": spelt}, {"v": spelt}] * 20, "")


def test_a_bad_byte_in_a_string_is_spelt_out():
    strings = pa.array([b"caf\xe9", "é".encode()]).view(pa.string())
    assert unpacked(parquet({"v": strings})).rows == [{"v": "caf\\xe9"}, {"v": "é"}]


def test_columns_keep_their_order_and_times_are_named():
    columns = [pa.array([1]), pa.array([0], UTC_MS), pa.array([[2]], pa.list_(pa.int8(), 1)), pa.nulls(1)]
    result = unpacked(parquet(pa.table(columns, names=["z", "at", "z", "none"])))
    assert result.text == b'{"z":1,"at":"1970-01-01T00:00:00.000Z","z#2":[2]}\n'
    assert (result.members[0].typed_times, result.members[0].container) == (("at",), "parquet")


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_keeps_nanoseconds_and_far_dates_and_states_no_zone(store_schema):
    table = {
        "at": pa.array([NANOS] * 99, pa.timestamp("ns", "UTC")),
        "far": pa.array([[253402300799000, -62135596800000]] * 99, pa.list_(UTC_MS)),
    }
    result = unpacked(parquet(table, use_deprecated_int96_timestamps=True, store_schema=store_schema))
    far = ["9999-12-31T23:59:59.000000", "0001-01-01T00:00:00.000000"]
    assert result.rows == [{"at": "2024-07-03T10:00:00.123456789", "far": far}] * 99
    assert result.members[0].typed_times == ("at",)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
@pytest.mark.parametrize("wrap", [bytes, gz])
def test_rows_become_records(codec, wrap):
    table = {"timestamp": pa.array([START_MS + 5], UTC_MS), "message": ["paid " * 2000]}
    outcome = read_bytes(wrap(parquet(table, compression=codec)))
    assert (outcome.messages, outcome.times, outcome.errors) == (["paid " * 2000], [5], [])


def test_parquet_and_zip_are_read_by_range_from_s3(server):
    data = parquet({"timestamp": pa.array([START_MS] * 20_000, UTC_MS), "message": noise(20_000)})
    server.put_all({f"{KEY}.parquet": data, f"{KEY}.zip": zipped({"a.parquet": data})})
    outcome = read(archive_at(server.storage_url))
    assert (outcome.messages, outcome.errors) == (noise(20_000) * 2, [])
    assert len(server.seen("get")) <= 10


def test_a_file_with_no_rows_has_no_members():
    result = unpacked(parquet({"a": pa.array([], pa.int8())}))
    assert (result.members, result.error) == ([], "")


def asked(table, **options):
    questions = []
    unpacked(parquet(table, **options), lambda *question: questions.append(question))
    return questions


def test_spans_are_those_of_columns_that_surely_hold_a_time():
    seconds = [START_MS // 1000, START_MS // 1000 + 1]
    sure = {
        "typed": pa.array([NANOS, NANOS + 10**6], pa.timestamp("ns", "UTC")),
        "s": pa.array(seconds, pa.int32()),
        "us": [each * 10**6 for each in seconds],
    }
    unsure = {
        "nested": [{"at": each} for each in seconds],
        "list": [[each] for each in seconds],
        "local": pa.array([START_MS] * 2, pa.timestamp("ms")),
        "null": pa.array([START_MS, None], UTC_MS),
        "two units": [seconds[0], START_MS],
        "small": [0, seconds[0]],
        "float": [float(each) for each in seconds],
    }
    second = Period(START_MS, START_MS + 1001)
    spans = {"typed": Period(START_MS + 123, START_MS + 125), "s": second, "us": second}
    assert asked(unsure | sure) == [((*unsure, *sure), spans)]
    assert asked(sure, write_statistics=False) == []


def test_groups_out_of_range_are_skipped_unless_the_next_needs_their_last_time():
    offsets = [0, 1, 2, 3, 50, 51, 4, 5, None, 52, 6, 7]
    times = pa.array([each if each is None else START_MS + each for each in offsets], UTC_MS)
    data = parquet({"at": times, "n": range(12)}, row_group_size=2)
    result = unpacked(data, lambda names, spans: spans["at"].end_ms <= START_MS + 50)
    assert (result.skipped, [row["n"] for row in result.rows]) == ([4, 2], [4, 5, 6, 7, 8, 9])


def noise(rows, seed=1):
    rng = random.Random(seed)
    return [rng.randbytes(50).hex() for _ in range(rows)]


def test_skipped_groups_are_not_fetched_and_small_ones_share_a_request():
    table = {"at": pa.array(range(START_MS, START_MS + 20_000), UTC_MS), "a": noise(20_000)}
    stored = Stored(parquet(table, row_group_size=500))
    result = unpacked(stored, lambda names, spans: spans["at"].end_ms <= START_MS + 15_000)
    assert (result.skipped, len(result.rows), len(stored.requests)) == ([15_000], 5000, 2)
    assert sum(end - start for start, end in stored.requests) < stored.size / 3


def test_a_large_group_is_read_in_bounded_requests_on_this_thread(monkeypatch):
    for module in (reader, range_file):
        monkeypatch.setattr(module, "AHEAD_BYTES", 2**20)
    table = {"a": noise(20_000), "n": range(20_000), "b": noise(20_000, seed=2)}
    stored = Stored(parquet(table, use_dictionary=False, data_page_size=8192, write_batch_size=64))
    assert unpacked(stored).rows == pa.table(table).to_pylist()
    assert max(end - start for start, end in stored.requests) < 2**20 and len(stored.requests) < 16
    assert stored.threads == {threading.get_ident()}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_one_huge_group_takes_little_memory(tmp_path):
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 2000), ["x" * 100_000])
    plain = pa.chunked_array([pa.array(["x" * 1000] * 1000)] * 200)
    files = {
        "dictionary": parquet({"a": repeated}, store_schema=False),
        "plain": parquet({"a": plain}, use_dictionary=False, compression="zstd"),
    }
    for name, (size, mebibytes) in sizes_and_peaks(tmp_path, files).items():
        assert size > 200 * 10**6 and mebibytes < 64, name


def test_a_damaged_group_stops_no_other():
    data = parquet({"a": noise(30)}, row_group_size=10, write_page_checksum=True)
    column = pyarrow.parquet.read_metadata(io.BytesIO(data)).row_group(1).column(0)
    result = unpacked(flipped(data, column.dictionary_page_offset + 200))
    assert [row["a"] for row in result.rows] == noise(30)[:10] + noise(30)[20:]
    assert result.error == f"{KEY}: corrupt: Parquet row group 2 cannot be read whole"


def test_a_large_footer_takes_one_more_request_and_has_a_limit(monkeypatch):
    stored = Stored(parquet({"a": range(1000)}, row_group_size=1))
    assert (len(unpacked(stored).rows), len(stored.requests)) == (1000, 3)
    monkeypatch.setattr(reader, "_MAX_FOOTER_BYTES", 1000)
    assert unpacked(stored.data).error == f"{KEY}: its Parquet footer is larger than 16 MiB"


def test_a_cut_file_is_named():
    assert "cut off" in unpacked(parquet({"a": [1]})[:-1]).error


@pytest.mark.parametrize("change", [0xFF, 0x02, 0x06])
def test_no_changed_byte_raises_aborts_the_process_or_is_quoted(change):
    table = {"at": pa.array([START_MS] * 4, UTC_MS), "secret": [{"a": ["secret"]}] * 4, "n": [START_MS] * 4}
    data = parquet(table, row_group_size=2, store_schema=False, compression="none")
    results = [unpacked(flipped(data, index, change)) for index in range(len(data))]
    assert sum(bool(each.error) for each in results) > 300
    assert not any("secret" in each.error for each in results)


@pytest.mark.parametrize("kind", [UnreadableError, UnavailableError, OSError, ValueError, KeyboardInterrupt])
@pytest.mark.parametrize(
    "data", [parquet({"a": noise(2000)}), zipped({"a": log("a"), "b": log("b")})], ids=len
)
def test_what_a_request_raises_comes_out_unchanged(kind, data):
    unpacked(whole := Stored(data))
    for failing in range(len(whole.requests)):
        stored, calls, error = Stored(data), itertools.count(), kind("as it was")

        def read(start, end, calls=calls, failing=failing, error=error):
            if next(calls) == failing:
                raise error
            return data[start:end]

        stored.read = read
        if kind is UnreadableError:
            assert unpacked(stored).raised is error
        else:
            with pytest.raises(kind) as raised:
                unpacked(stored)
            assert raised.value is error
