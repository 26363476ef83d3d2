import pytest

from cli.options import gather_filters
from hydration_core.errors import InvalidError


def values_in(tmp_path, data, operation="in"):
    (tmp_path / "my list").write_bytes(data)
    return gather_filters(None, [], [f'a {operation} @"{tmp_path}/my list"'])[0].values


@pytest.mark.parametrize(
    "data",
    [
        "ann\nZoë, B\n".encode(),
        "ann\r\nZoë, B".encode("utf-8-sig"),
        "ann\r\nZoë, B\r\n".encode("utf-16"),
        "ann\rZoë, B\r".encode(),
        "\n \tann\xa0\n\n Zoë, B \nann\n".encode(),
        '"ann"\n""\n"Zoë, B"\n'.encode(),
        "'ann'\n'Zoë, B'\n".encode(),
        "ann\u200b\r\n".encode("utf-8-sig") + "Zoë, B\r\n".encode("utf-8-sig"),
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, data):
    assert values_in(tmp_path, data) == ["ann", "Zoë, B"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\n \n", "my list holds no value"),
        ("Zoë".encode("cp1252"), "my list is not UTF-8"),
        ("::1\n".encode("utf-16-le"), "my list is not UTF-8"),
        ("::1\n".encode("utf-32"), "my list is not UTF-8"),
        (b"Report\n::1,checked\n::2,\n", "my list seems to have several columns, as in line 2"),
        (b"::1; ::2", "my list seems to have several columns"),
        (b"::1\n\nten\n", "my list, line 3: must be a network"),
        (b"".join(b"::%d\n" % n for n in range(10_001)), "10,000 values, not 10,001"),
    ],
    ids=["empty", "encoding", "no BOM", "UTF-32", "columns", "one row", "value", "long"],
)
def test_a_wrong_list_says_why(tmp_path, data, words):
    with pytest.raises(InvalidError, match=f"^query: position .*{words}"):
        values_in(tmp_path, data, "cidr")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\nClient IP\n10.0.0.1\n::1\n", "line 2: 'Client IP' is taken as a value"),
        (b"email\nann@example.com\n", "line 1: 'email' is taken as a value"),
        (b"17\n1.23457E+11\n", "line 2: a spreadsheet may have rounded 1.23457E+11"),
        (b"ann\nbob\nuser7\n", ""),
        (b"ann\n", ""),
    ],
)
def test_a_line_that_is_likely_no_value_is_kept_and_named(tmp_path, capsys, data, words):
    assert values_in(tmp_path, data, "word") == data.decode().strip().splitlines()
    said = capsys.readouterr()
    assert words in said.err and bool(said.err) == bool(words) and not said.out


def test_a_files_name_can_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "list").write_text("ann")
    assert gather_filters(None, [], ["a in @~/list"])[0].values == ["ann"]
    with pytest.raises(InvalidError, match="that home folder is unknown"):
        gather_filters(None, [], ["a in @~no-such-user/list"])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidError, match=r"position 8: cannot read .*/absent: No such file"):
        gather_filters(None, [], [f"a word @{tmp_path}/absent"])
