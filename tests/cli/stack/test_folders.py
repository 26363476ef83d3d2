import os
from pathlib import Path

import pytest

from cli.stack import folders
from hydration_core.errors import InvalidError

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@as_root
@pytest.mark.parametrize("inside", ["", "deeper"])
def test_a_folder_that_another_user_made_in_a_shared_place_is_refused(tmp_path, inside):
    tmp_path.chmod(0o1777)
    (tmp_path / "theirs").mkdir()
    folders.give_to_unprivileged(tmp_path / "theirs")
    with pytest.raises(InvalidError, match="belongs to another user"):
        folders.make_own_folder(tmp_path / "theirs" / inside)


@as_root
def test_so_is_another_users_link_to_a_folder_of_ours(tmp_path):
    tmp_path.chmod(0o1777)
    (tmp_path / "ours").mkdir()
    (tmp_path / "link").symlink_to("ours")
    folders.give_to_unprivileged(tmp_path / "link")
    with pytest.raises(InvalidError, match="belongs to another user"):
        folders.make_own_folder(tmp_path / "link")


def test_a_folder_that_everyone_can_write_to_is_refused(tmp_path):
    tmp_path.chmod(0o777)
    with pytest.raises(InvalidError, match="every user can write"):
        folders.make_own_folder(tmp_path)


def test_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InvalidError, match="not a folder"):
        folders.make_own_folder(tmp_path / "file")


def test_new_folders_can_be_entered_whatever_the_umask_and_old_ones_are_not_loosened(tmp_path):
    tmp_path.chmod(0o700)
    before = os.umask(0o077)
    try:
        made = folders.make_own_folder(tmp_path / "a" / "b")
    finally:
        os.umask(before)
    assert [each.stat().st_mode & 0o777 for each in (tmp_path, made.parent, made)] == [0o700, 0o755, 0o755]


@as_root
def test_roots_default_folders_move_out_of_a_home_that_nobody_cannot_enter(monkeypatch):
    with folders.scratch() as home:
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.delenv("XDG_STATE_HOME", raising=False)
        assert folders.default_state_folder() == home / ".local/state/hydration"
        home.chmod(0o700)
        assert folders.default_state_folder() == Path("/var/lib/hydration")
