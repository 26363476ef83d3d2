"""What only a folder has: links, pipes and real subfolders."""

import os

import pytest

from hydration_core.errors import InvalidError
from hydration_core.storage import open_writable_storage
from hydration_core.storage.errors import FolderGoneError
from tests.support.archives import lines, write
from tests.support.reading import archive_at, line, listed, read

SMALL = lines([line("small")])


def test_links_are_followed_but_not_in_circles_and_a_broken_one_is_named(tmp_path):
    write(tmp_path, {"elsewhere/x": SMALL, "a/y": SMALL})
    for name, target in {"linked": "../elsewhere", "loop": ".", "broken": "nowhere"}.items():
        (tmp_path / "a" / name).symlink_to(target)
    os.mkfifo(tmp_path / "a" / "pipe")
    outcome = read(archive_at(tmp_path))
    assert len(outcome.records) == 2 and outcome.error.startswith("a/broken: deleted")


def test_a_late_write_does_not_bring_back_a_deleted_folder(tmp_path):
    storage = open_writable_storage(str(tmp_path), 1)
    storage.make_folder("job/")
    storage.delete_folder("job/")
    with pytest.raises(FolderGoneError):
        storage.write("job/", "a/b", b"late", "text/plain")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("url", "words"),
    [("https://logs", "must be s3://"), ("/no/such/folder", "/no/such/folder does not exist")],
)
def test_a_wrong_place_is_one_clear_line(url, words):
    with pytest.raises(InvalidError, match=words):
        listed(archive_at(url))
