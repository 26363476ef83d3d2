import gzip

import pytest

from hydration_core.errors import UnavailableError
from hydration_core.replay.upgrade.numbering import is_numbered_as_before
from hydration_core.scan.fetch import Fetch
from hydration_core.source import ArchiveSettings
from hydration_core.storage import open_storage
from hydration_core.storage.folder.reading import FolderStorage
from hydration_core.storage_errors import UnreadableError
from hydration_core.storage_settings import StorageSettings

LINE = b'{"message": "a"}\n'
TEXT = b"2024-07-03 10:00:00 ERROR a\n"
EVENT = b'{"eventTime": "2024-07-03T10:00:00Z"}'


@pytest.fixture
def is_alike(tmp_path):
    def check(data, records):
        (tmp_path / "object").write_bytes(data)
        storage = open_storage(StorageSettings(str(tmp_path)))
        (stored,) = next(storage.pages("", shallow=False)).objects
        return is_numbered_as_before(Fetch(storage, stored), ArchiveSettings(), records)

    return check


@pytest.mark.parametrize(
    "data",
    [
        LINE * 2,
        LINE * 2 + b"text after the cursor",
        gzip.compress(LINE + LINE.strip(), mtime=0),
        b"\xef\xbb\xbf" + LINE.replace(b"\n", b"\r\n\r\n") * 2,
        LINE + b'{"records": 3, "Records": [1], "in": {"logEvents": [{}]}}',
        LINE + b'{"message": "b", "records": []}',
        LINE + b'{"message": "b", "Records": [{"id": 1}, {"id": 2}]}',
        LINE + b'{"records": [{"id": 1}, {"id": 2}]}',
        LINE + b'{"message": "\\ud83d \xe9 \t", "took": NaN}',
        b'{"message": "cut sh\n' + LINE,
        LINE + b"text\n" + LINE,
        LINE + b"\tindented, after JSON",
        LINE.strip() * 3,
        b'{"Records": [%b, %b, %b]}' % (EVENT, EVENT, EVENT),
        b'{"Records": []}\n' + LINE * 2,
        b'{"resourceLogs": [{"scopeLogs": [{"logRecords": [{}, {}]}]}]}',
        TEXT * 3 + b"\tat a later record",
    ],
)
def test_a_cursor_is_kept_where_both_readers_count_alike(is_alike, data):
    assert is_alike(data, 2)


@pytest.mark.parametrize(
    "rest",
    [
        b"",
        b"text\n\tjoined to the record before the cursor",
        TEXT + b"java.lang.Error",
        TEXT + b'{"Records": []}\n\tat a.b',
        b"{}  {}",
        b'{"a":\n"b"]',
        b"a\0\0\0\0b",
        b'{"records": []}\n' + LINE,
        b'{"records": [%b, %b]}' % (EVENT, EVENT),
        b'{"any key": [%b, %b]}' % (EVENT, EVENT),
        b'{"Records": [{"id": 1}, {"id": 2}]}',
        b'{"Records": [%b, %b], "took": NaN}' % (EVENT, EVENT),
        b'{"resourceMetrics": [{}]}\n' + LINE,
        b"2024-07-03T10:00:00.000000000Z stdout P a\n2024-07-03T10:00:00.000000000Z stdout F b",
    ],
)
def test_and_not_where_the_present_one_joins_splits_or_drops(is_alike, rest):
    assert not is_alike(LINE + rest + b"\n", 2)


def test_lines_that_are_joined_well_before_the_cursor_are_noticed(is_alike):
    assert not is_alike(TEXT + b"\tat a.b\n" + TEXT * 9, 5)


def test_a_table_has_lost_its_header(is_alike):
    assert not is_alike(b"#Fields: date time c-ip\n" + b"2024-07-03 10:00:00 10.0.0.1\n" * 3, 2)


def test_an_object_that_is_cut_off_is_not_taken_for_text(is_alike):
    data = gzip.compress(b"".join(b'{"n": %d}\n' % n for n in range(1000)))[:-200]
    assert is_alike(data, 100)
    with pytest.raises(UnreadableError, match="cut off"):
        is_alike(data, 1000)


def test_a_storage_that_fails_is_not_taken_for_text(is_alike, monkeypatch):
    def chunks(storage, stored):
        yield LINE + LINE[:5]
        raise UnavailableError("the storage is down")

    monkeypatch.setattr(FolderStorage, "chunks", chunks)
    with pytest.raises(UnavailableError):
        is_alike(LINE * 2, 2)
