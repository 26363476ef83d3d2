"""The stored form. If one of these fails after a change, raise FORMAT_VERSION, and store a file of the new one."""

import random
from pathlib import Path

import numpy

from hydration_core.index import file_format
from hydration_core.index.entry import Entry, Version
from hydration_core.index.file_format import IndexFile, pack, rows_of
from hydration_core.index.names import FileName
from hydration_core.index.words import hashes_of, whole_words_inside, words_of
from hydration_core.time_range import Period
from tests.support.numbered import HOUR, T0


def opened(data, seal):
    return IndexFile(lambda start, end: data[start:end], len(data), seal)


def test_a_stored_file_of_this_version_still_answers():
    (path,) = Path(__file__).with_name("stored").iterdir()
    name = FileName.parse(path.name)
    assert (str(name), name.day, name.keys) == (path.name, "20240703", Period(T0, T0 + HOUR))
    file = opened(path.read_bytes(), name.seal)
    version = Version("a/20240703/10/1", "etag", 100, T0, T0 + HOUR)
    assert file.entries[1] == Entry(version, T0 + HOUR, 1, T0 + 1, Period(T0 + 1, T0 + 2), False, 3)
    hashes = hashes_of([b"10.0.0.7", b"5f3a", b"from", b"absent"]).tolist()
    assert list(map(file.holders(set(hashes)).get, hashes)) == [0b01, 0b10, 0b11, 0]


def test_words_are_runs_of_letters_and_digits_that_a_dot_between_digits_joins():
    assert words_of("to 10.0.0.1:443, a.b 1.x 2..3 zoë_4.") == b"to 10.0.0.1 443 a b 1 x 2 3 zo 4".split()
    assert whole_words_inside("om 10.0.0.1:44") == [b"10.0.0.1"]
    assert whole_words_inside(".5 x 7.") == [b"x"]


def test_a_words_objects_are_found_wherever_row_groups_and_requests_are_cut(monkeypatch):
    rng = random.Random(1)
    for _ in range(30):
        monkeypatch.setattr(file_format, "_ROWS_IN_A_GROUP", rng.choice([2, 7, 50]))
        monkeypatch.setattr(file_format, "_GROUPS_AT_ONCE", rng.choice([1, 3, 16]))
        monkeypatch.setattr(file_format, "_LONGEST_GAP_BYTES", rng.choice([0, 500]))
        monkeypatch.setattr(file_format, "_LONGEST_FETCH_BYTES", rng.choice([0, 500]))
        count = rng.choice([1, 3, 20])
        pairs = {(rng.randrange(1, 12), rng.randrange(count)) for _ in range(rng.choice([0, 5, 100]))}
        rows = numpy.array([rows_of(word, place, count) for word, place in pairs], numpy.int64)
        file = opened(*pack([Entry(Version("k", "e", 1, None, None), None)] * count, rows))
        asked = set(rng.sample(range(14), rng.choice([1, 4, 14])))
        assert file.holders(asked) == {
            wanted: sum(1 << place for word, place in pairs if word == wanted) for wanted in asked
        }
