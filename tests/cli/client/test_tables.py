import sys

import pytest

from cli.client.tables import print_facts, print_table

ID = "0b5f3c1e-7a52-4d0c-9a11-5be0c6f1d2aa"


def test_columns_line_up_and_text_stays_text(capsys):
    print_table(["KEY", "N", ""], [["日本 [red]x", "1", ":smile:"], ["\x1b[2J\n", "200", ""]], ["N"])
    assert capsys.readouterr().out.splitlines() == [
        "KEY            N",
        "日本 [red]x    1  :smile:",
        "\\u001b[2J\\n  200",
    ]


def test_a_long_table_is_as_wide_as_its_widest_row_throughout(capsys):
    rows = [[str(n**2), "x"] for n in range(450)]
    print_table(["N", "X"], rows)
    assert capsys.readouterr().out.splitlines() == [f"{n:6}  {x}" for n, x in [["N", "X"], *rows]]


@pytest.mark.parametrize(
    ("is_terminal", "width", "shown"), [(True, 48, 3), (True, 47, 2), (True, 10, 1), (False, 10, 3)]
)
def test_a_narrow_terminal_loses_optional_columns_and_no_id_is_cut(
    is_terminal, width, shown, capsys, monkeypatch
):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    print_table(["JOB", "A", "B"], [[ID, "left", "last"]], optional_columns=2)
    assert capsys.readouterr().out.splitlines()[1].split() == [ID, "left", "last"][:shown]


def test_facts_with_no_value_are_left_out_and_a_long_one_stays_on_its_line(capsys):
    print_facts({"Job": ID, "Waiting": None, "Error": "word " * 100 + "end"})
    assert capsys.readouterr().out == f"Job    {ID}\nError  {'word ' * 100}end\n"
