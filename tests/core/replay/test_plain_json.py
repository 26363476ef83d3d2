import gzip

import pytest

from hydration_core.background import noop
from hydration_core.errors import UnavailableError
from hydration_core.replay.upgrade.plain_json import starts_with_plain_json
from hydration_core.scan.fetch import Fetch
from hydration_core.storage import open_storage
from hydration_core.storage.errors import UnreadableError
from hydration_core.storage.folder.reading import FolderStorage

LINE = b'{"message": "a"}\n'


@pytest.fixture
def is_plain(tmp_path):
    def check(data, records):
        (tmp_path / "object").write_bytes(data)
        storage = open_storage(str(tmp_path))
        (stored,) = next(storage.pages("", shallow=False)).objects
        return starts_with_plain_json(Fetch(storage, stored, noop), records)

    return check


@pytest.mark.parametrize(
    "data",
    [
        LINE * 2,
        LINE * 2 + b"text after the cursor",
        gzip.compress(LINE + LINE.strip(), mtime=0),
        b"\xef\xbb\xbf" + LINE.replace(b"\n", b"\r\n\r\n") * 2,
        LINE + b'{"records": 3, "Records": [1], "in": {"logEvents": [{}]}}',
    ],
)
def test_objects_on_lines_of_their_own_are_plain(is_plain, data):
    assert is_plain(data, 2)


@pytest.mark.parametrize(
    "second",
    [
        b"",
        b"text",
        b"[{}]",
        b"{}{}",
        b"{\n}",
        b'{"a": NaN}',
        b'{"a": "\t"}',
        b'{"records": [{}]}',
        b'{"Records": []}',
    ],
)
def test_anything_else_before_the_cursor_is_not(is_plain, second):
    assert not is_plain(LINE + second + b"\n", 2)


def test_an_object_that_is_cut_off_is_not_taken_for_text(is_plain):
    data = gzip.compress(b"".join(b'{"n": %d}\n' % n for n in range(1000)))[:-200]
    assert is_plain(data, 100)
    with pytest.raises(UnreadableError, match="cut off"):
        is_plain(data, 1000)


def test_a_storage_that_fails_is_not_taken_for_text(is_plain, monkeypatch):
    def chunks(storage, stored):
        yield LINE + LINE[:5]
        raise UnavailableError("the storage is down")

    monkeypatch.setattr(FolderStorage, "chunks", chunks)
    with pytest.raises(UnavailableError):
        is_plain(LINE * 2, 2)
