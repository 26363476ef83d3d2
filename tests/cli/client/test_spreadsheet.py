import csv
import io
import sys

import pytest

from cli.client.spreadsheet import CsvWriter


@pytest.fixture
def cells(capsys):
    def cells(columns, message="", labels=None, **facets):
        CsvWriter(columns).write(
            {"timestamp": "t", "message": message, "labels": labels or {}, "facets": facets}
        )
        return list(csv.reader(io.StringIO(capsys.readouterr().out)))

    return cells


def test_columns_are_the_lines_own_keys_and_then_its_fields(cells):
    columns = ["message", "same", "http.status", "http", "list", "none", "absent", "labels"]
    facets = {"same": "facet", "http": {"status": 503}, "list": ["a", True], "none": None}
    assert cells(columns, 'a, "b"\n\tat c', {"same": "label"}, **facets) == [
        columns,
        ['a, "b"\n\tat c', "label", "503", '{"status":503}', '["a",true]', "", "", '{"same":"label"}'],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "-", "@SUM(A1)", " =1", "\t1", "\n=1", "\uff1d1"])
def test_what_starts_like_a_formula_stays_text(cells, text):
    assert cells([text], **{text: text}) == [["'" + text]] * 2


def test_a_negative_number_stays_a_number(cells):
    assert cells(["a", "b", "c"], a=-5, b="-1.5e-7", c="a=b")[1] == ["-5", "-1.5e-7", "a=b"]


def test_controls_are_escaped_and_in_a_terminal_line_breaks_too(cells, monkeypatch):
    assert cells(["message"], "\r\x1b[2J\n\0")[1] == ["'\\r\\u001b[2J\n\\u0000"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cells(["message"], "a\nb")[1] == ["a\\nb"]
