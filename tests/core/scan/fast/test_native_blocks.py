from hypothesis import given, settings
from hypothesis import strategies as st

from hydration_core.record import LAST_MS
from hydration_core.scan.fast.native_blocks import NativeBlocks
from hydration_core.time_range import TimeRange
from tests.support.reading import read_bytes

PLAIN = {
    b"timestamp": [
        b'"2024-07-03T10:00:00%sZ"' % decimals for decimals in (b"", b".5", b".123", b".123456789")
    ],
    b"message": [b'""', b'"a\\n\\u00e9\\u0000"', '"東京"'.encode()],
    b"labels": [b"{}", b'{"a":1}', b'{"a":true}', b'{ "a" : ["x"], "a": "twice" }'],
    b"facets": [b"{}", b'{"n":1.50,"o":{"p":null},"big":123456789012345678901234567890}'],
}
ODD_TIMES = [
    "2024-02-30T10:00:00Z",
    "2016-12-31T23:59:60Z",
    "2024-07-03T10:00:00+02:00",
    "9999-01-01T00:00:00Z",
]
ODD_TIMES += ["2024-07-03T10:00:00.1234567891Z", "2024-07-03T10:00:00Z\\n2024-07-03T10:00:00Z"]
ODD_VALUES = [b"null", b"7", b"[]", b'"\\ud800"', b'"\xff"', b'{"a":"\xff"}', b'{"a":1e999}']
ODD_VALUES += [b'{"a":' * 250 + b"1" + b"}" * 250, *(b'"%s"' % time.encode() for time in ODD_TIMES)]

plain_pairs = st.tuples(*(st.tuples(st.just(k), st.sampled_from(v)) for k, v in PLAIN.items())).map(list)
odd_pair = st.tuples(st.sampled_from([*PLAIN, b"level", b"Message"]), st.sampled_from(ODD_VALUES))


def as_line(pairs):
    return b"{" + b",".join(b'"%s":%s' % pair for pair in pairs) + b"}\n"


def parsed_one_by_one(lines):
    span = TimeRange(0, LAST_MS)
    return [record for line in lines for record in read_bytes(line, span=span, shortcuts=False).records]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(plain_pairs.flatmap(st.permutations).map(as_line), min_size=1, max_size=4))
def test_native_lines_give_the_parsers_records(lines):
    assert repr(NativeBlocks().records(lines)) == repr(parsed_one_by_one(lines))


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(plain_pairs, odd_pair, st.integers(0, 4), st.integers(0, 4))
def test_an_odd_line_gives_the_parsers_record_or_is_left_to_it(pairs, odd, kept, place):
    lines = [as_line(pairs), as_line([*pairs[:kept][:place], odd, *pairs[:kept][place:]])]
    records = NativeBlocks().records(lines)
    assert records is None or repr(records) == repr(parsed_one_by_one(lines))


def test_records_with_the_same_labels_share_them():
    first, second = NativeBlocks().records([as_line((key, values[1]) for key, values in PLAIN.items())] * 2)
    assert first.labels is second.labels
