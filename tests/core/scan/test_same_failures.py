"""Whether an object fails, and what its records are, depends on no filter and no shortcut."""

import pytest

from tests.support.reading import in_chunks, read_bytes

JSON = '{"time": "%s", "msg": "%s"}'
TEXT = "%s [41] %s"
ROW = "%s,%s"
SURE = "2024-07-03 10:00:00 UTC"
CONTAINERS = '{"time": "2024-07-03T10:00:00Z", "a": [' + "[]," * 10**6 + "1]}"
DEEP = '{"time": "2024-07-03T10:00:00Z", "msg": "odd", "a": ' + "[" * 300 + '"x"' + "]" * 300 + "}"


def around(shape, time, odd):
    """The odd lines lie past the first block. The line after them takes its time from the record before."""
    usual = (shape % (time, "usual") + "\n") * 150
    return f'{"time,msg" * (shape == ROW)}\n{usual}{odd}\n{usual}{odd}\n{{"msg": "wanted"}}\n'.encode()


# Each object, with words of its error and how many of its records are undated.
OBJECTS = {
    "IST in JSON": (around(JSON, SURE, JSON % ("2024-07-03 10:00:00 IST", "odd")), "timezone", 0),
    "CST in text": (around(TEXT, SURE, TEXT % ("2024-07-03 10:00:00 CST", "odd")), "timezone", 0),
    "AST in a table": (around(ROW, SURE, ROW % ("2024-07-03 10:00:00 AST", "odd")), "timezone", 0),
    "IST in an array": (
        b"[%b]" % around(JSON, SURE, JSON % ("2024-07-03 10:00:00 IST", "odd")).strip().replace(b"\n", b","),
        "timezone",
        0,
    ),
    "a retired zone in JSON": (around(JSON, SURE, JSON % ("2024-07-03 10:00:00 YEKT", "odd")), "", 3),
    "a retired zone in text": (around(TEXT, SURE, TEXT % ("2024-07-03 10:00:00 YEKT", "odd")), "", 3),
    "a short retired zone": (around(TEXT, "2024-07-03 10:00:00 PYT", f"{SURE} odd"), "timezone", 1),
    "a short retired zone later": (around(TEXT, SURE, TEXT % ("2024-07-03 10:00:00 PYT", "odd")), "", 3),
    "a tag like a retired zone": (around(TEXT, SURE[:-4], TEXT % ("2024-07-03 10:00:00 PYT", "odd")), "", 1),
    "an open order in JSON": (around(JSON, SURE, JSON % ("01/02/2024 10:00:00", "odd")), "", 3),
    "an open order in a table": (around(ROW, SURE, ROW % ("01/02/2024 10:00:00", "odd")), "", 3),
    "an open order in text": (around(TEXT, SURE, TEXT % ("01/02/2024 10:00:00", "odd")), "time_format", 0),
    "an order that the key settles": (around(JSON, SURE, JSON % ("03/07/2024 10:00:00", "odd")), "", 1),
    "orders that disagree": (
        around(
            JSON,
            "07/03/2024 10:00:00",
            "\n".join(JSON % (f"{day}/2024 10:00", "odd") for day in ("07/13", "13/07")),
        ),
        "time_format",
        0,
    ),
    "mostly dates that do not exist": (
        around(TEXT, SURE, "\n".join([TEXT % ("2024-13-07 10:00:00", "odd")] * 200)),
        "",
        401,
    ),
    "too many arrays": (around(JSON, SURE, CONTAINERS), "1,000,000", 1),
    "too deep": (around(JSON, SURE, DEEP), "", 1),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_the_error_and_the_records_are_the_plain_paths(name):
    data, words, undated = OBJECTS[name]
    chunks = in_chunks(data, 3000)
    plain = read_bytes(chunks, shortcuts=False)
    assert words in plain.error and bool(words) == bool(plain.error)
    assert sum(record.undated for record in plain.records) == undated
    for options, is_kept in [
        ({"where": ["message*=wanted"]}, lambda record: "wanted" in record.message),
        ({"where": ["message!*=odd"]}, lambda record: "odd" not in record.message),
        ({"where": ["a!=x"]}, lambda record: True),
        ({"cursor": 10_000}, lambda record: False),
    ]:
        outcome = read_bytes(chunks, **options)
        assert (outcome.error, outcome.records) == (plain.error, list(filter(is_kept, plain.records))), (
            options
        )
    counted = read_bytes(chunks, count_only=True)
    assert (counted.error, counted.matched) == (plain.error, len(plain.records))


def test_a_record_that_is_left_undated_keeps_the_time_that_it_states():
    outcome = read_bytes(OBJECTS["a retired zone in JSON"][0], where=["time*=YEKT"])
    assert [record.facets["time"] for record in outcome.records] == ["2024-07-03 10:00:00 YEKT"] * 2
