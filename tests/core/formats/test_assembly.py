"""Lines with no time: stack traces, and undated records."""

import json

import pytest

from hydration_core.time_range import TimeRange
from tests.support.archives import END_MS, HOUR_MS, START_MS, iso, lines
from tests.support.reading import KEY, in_chunks, line, read_bytes

HEAD = f"{iso(START_MS + 7)} ERROR connection refused"
TRACE = f"{HEAD}\n\tat shop.Pay.run(Pay.java:12)\nCaused by: timeout"


def counts(outcome):
    return [
        sum(block.undated for block in outcome.blocks),
        sum(block.undated_outside for block in outcome.blocks),
    ]


@pytest.mark.parametrize("size", [1, 10**6])
def test_a_trace_is_one_record(size):
    outcome = read_bytes(in_chunks(f"{TRACE}\n\n{HEAD}\n".encode(), size))
    assert (outcome.messages, outcome.total) == ([TRACE, HEAD], 2)
    assert [record.facets for record in outcome.records] == [{"hydration_joined": True}, {}]


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        *(
            ("message=~.*refused", True),
            ("message=Caused by: timeout", True),
            ("message=~(?s).*refused.*timeout", True),
        ),
        *(
            ("message=~.*refused.*timeout", False),
            ("message!~.*refused", False),
            ("message!*=Pay.java", False),
        ),
    ],
)
def test_a_joined_record_passes_as_a_whole_or_by_one_line_also_once_exported(where, passes):
    exported = lines([line(TRACE, labels={}, facets={"hydration_joined": True})] * 20)
    assert read_bytes(f"{TRACE}\n".encode() * 20, where=[where]).matched == 20 * passes
    assert read_bytes(exported, where=[where]).matched == 20 * passes


def test_a_record_joins_at_most_a_thousand_lines_and_the_rest_keeps_its_time():
    outcome = read_bytes(f"{HEAD}\n".encode() + b"\tat frame\n" * 2100)
    assert [message.count("\n") + 1 for message in outcome.messages] == [1000, 1000, 101]
    assert (outcome.times, counts(outcome)) == ([7] * 3, [2, 0])


def test_after_json_a_trace_is_a_record_of_its_own_with_the_time_before_it():
    outcome = read_bytes(lines([line("boom", 7)]) + b"Traceback:\n  frame\nValueError\n")
    assert (outcome.messages, outcome.times) == (["boom", "Traceback:\n  frame", "ValueError"], [7] * 3)
    assert [record.facets.get("hydration_undated") for record in outcome.records] == [None, True, True]


@pytest.mark.parametrize("options", [{"cursor": 9002}, {"where": ["message*=last"]}])
def test_an_undated_record_takes_the_time_of_one_that_was_passed_over_blocks_ago(options):
    data = lines([line("a", 1), line("b", 7), *[{"message": "hay"}] * 9000, {"message": "last"}])
    (record,) = read_bytes(in_chunks(data, 20_000), **options).records
    assert (record.time_ns, record.position, record.undated) == ((START_MS + 7) * 10**6, 9002, True)


def test_undated_records_that_pass_the_filters_are_counted_when_they_are_out_of_range():
    outcome = read_bytes(lines([line("early", -1), {"message": "a"}, {"message": "b"}]), where=["message!=b"])
    assert (outcome.records, counts(outcome)) == ([], [0, 1])


def test_with_no_record_before_them_they_take_the_start_of_the_keys_overlap_with_the_range():
    outcome = read_bytes(b"a\nb\n", span=TimeRange(START_MS + 60_000, END_MS))
    assert (outcome.times, counts(outcome)) == ([60_000] * 2, [2, 0])
    assert counts(read_bytes(b"a\nb\n", span=TimeRange(START_MS + HOUR_MS, END_MS))) == [0, 2]


def test_with_no_time_in_the_key_they_take_that_of_the_first_dated_record():
    outcome = read_bytes(b"starting\n" * 3 + HEAD.encode(), dated=False)
    assert (outcome.times, counts(outcome), outcome.errors) == ([7] * 4, [3, 0], [])


@pytest.mark.parametrize("text", ["secret", json.dumps({"message": "secret"})])
def test_with_no_time_anywhere_the_object_fails_naming_the_setting(text):
    outcome = read_bytes(text.encode(), dated=False)
    assert outcome.records == [] and KEY in outcome.error and "time_field" in outcome.error
    assert "secret" not in outcome.error
