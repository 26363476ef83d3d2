"""Lines that are picked by what follows a field's name."""

import json

import pytest

from hydration_core.scan.fast.json_columns import JsonColumns
from tests.support.archives import START_MS, iso
from tests.support.reading import read_bytes

ACCESS = '192.0.2.1 - - [03/Jul/2024:10:00:01 +0000] "GET / HTTP/1.1" 503 1'
COLOURED = f"{iso(START_MS)} " + ACCESS.replace("] ", "]\x1b[0m")


@pytest.fixture(autouse=True)
def switched_on(monkeypatch):
    monkeypatch.delenv("HYDRATION_SHORTCUTS", raising=False)


def shipped(log, **more):
    return json.dumps({"date": iso(START_MS), "log": log, **more}, separators=(",", ":")) + "\n"


def among_others(odd):
    usual = "".join(shipped(f'{{"status":{200 + n % 5},"msg":"served"}}') for n in range(100))
    return (usual + odd + usual).encode()


def test_lines_whose_value_fails_are_not_decoded(monkeypatch):
    counts, choose = [], JsonColumns.choose
    monkeypatch.setattr(
        JsonColumns,
        "choose",
        lambda self, lines, *more: counts.append(lines.count) or choose(self, lines, *more),
    )
    outcome = read_bytes(among_others(shipped('{"status":503}')), query="status >= 500")
    assert (outcome.messages, outcome.total, counts) == (['{"status":503}'], 201, [1])


@pytest.mark.parametrize(
    "odd",
    [
        shipped('{"status": "503", "a": 1}'),
        shipped('{"status":5.03e2}'),
        shipped('{"status":[200,503]}'),
        shipped('{"status":200,"status":503}'),
        shipped('{"status"\t:\n503}'),
        shipped('{"status":"\\u003503"}'),
        shipped('{"st\\u0061tus":503}'),
        shipped('{"status":503}').replace("status", "st\\u0061tus"),
        shipped('{"status":503}').replace('\\"', "\\u0022"),
        shipped('{"status":' + " " * 44 + "503}"),
        shipped('{"status":0.' + "0" * 42 + "5e50}"),
        shipped('{"status":200}', status=503),
        shipped(json.dumps({"status": 200, "log": json.dumps({"status": "503"})})),
        shipped("msg=no status=503"),
        shipped(ACCESS),
        shipped(json.dumps({"log": ACCESS})),
        shipped(COLOURED),
        shipped(COLOURED).replace("\\u001b", "\x1b"),
        shipped(json.dumps({"log": COLOURED})),
        shipped(ACCESS).replace("] ", "]\\u0020"),
        shipped(json.dumps({"_id": "a", "date": iso(START_MS), "tags": ["status:503"]})),
        json.dumps({"Records": [{"eventTime": iso(START_MS), "status": 503}]}) + "\n",
        ACCESS + "\n",
    ],
)
def test_no_spelling_or_place_hides_a_value(odd):
    data = among_others(odd)
    fast, plain = (read_bytes(data, query="status >= 500", shortcuts=each) for each in (True, False))
    assert fast.records == plain.records and [record.position for record in fast.records] == [100]


def test_a_field_from_the_archives_pattern_needs_no_name():
    data, settings = among_others(shipped("answered 503")), {"pattern": r"answered (?P<status>\d+)"}
    assert read_bytes(data, query="status >= 500", settings=settings).messages == ["answered 503"]
