"""Where the stack keeps its files. Postgres refuses to run as root, so root's must be open to `nobody`."""

import contextlib
import os
import pwd
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hydration_core.errors import InvalidError


def unprivileged() -> dict[str, Any]:
    """The arguments of Popen that run a program as `nobody`; none, unless we are root."""
    if os.geteuid() != 0:
        return {}
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise InvalidError("Postgres refuses to run as root, and there is no user named nobody") from None
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def give_to_unprivileged(path: Path) -> None:
    """Gives a file that we have just made to the user who runs Postgres."""
    if user := unprivileged():
        os.chown(path, user["user"], user["group"], follow_symlinks=False)


def reachable(path: Path) -> bool:
    """Whether the user who runs Postgres can get to `path`, or could once we have made it."""
    user = unprivileged()
    if not user:
        return True
    path = path.absolute()
    nearest = next(each for each in (path, *path.parents) if each.exists())
    return subprocess.run(["/bin/sh", "-c", 'test -x "$0"', nearest], cwd="/", **user).returncode == 0


def cache_folder() -> Path:
    return _default("XDG_CACHE_HOME", ".cache", "/var/cache")


def default_state_folder() -> Path:
    return _default("XDG_STATE_HOME", ".local/state", "/var/lib")


def _default(variable: str, under_home: str, for_root: str) -> Path:
    base = Path(os.environ.get(variable) or Path.home() / under_home).absolute()
    return (base if reachable(base) else Path(for_root)) / "hydration"


def make_own_folder(folder: Path) -> Path:
    """Makes `folder` if need be, and returns its real path. Refuses one that another user could swap."""
    try:
        for each in (folder.absolute(), *folder.absolute().parents):
            if each.is_symlink():
                _refuse_if_planted_by_another(folder, each)
        folder = Path(os.path.realpath(folder))
        for each in reversed((folder, *folder.parents)):
            with contextlib.suppress(FileExistsError):
                if not each.exists():
                    each.mkdir(0o700)
                    each.chmod(0o755)  # whatever the umask: each secret in it has a mode of its own
            _refuse_if_planted_by_another(folder, each)
        if folder.stat().st_uid != os.geteuid():
            raise InvalidError(f"cannot use {folder}: it belongs to another user")
        if not folder.is_dir():
            raise InvalidError(f"cannot use {folder}: it is not a folder")
        if folder.stat().st_mode & stat.S_IWOTH:
            raise InvalidError(f"cannot use {folder}: every user can write to it")
    except OSError as error:
        raise InvalidError(f"cannot use {folder}: {error.strerror}") from None
    return folder


def _refuse_if_planted_by_another(folder: Path, part: Path) -> None:
    if part.parent.stat().st_mode & stat.S_IWOTH and part.lstat().st_uid not in (os.geteuid(), 0):
        raise InvalidError(f"cannot use {folder}: {part} belongs to another user")


def write_private(path: Path, text: str) -> None:
    """Replaces the file in one step, readable by its owner alone."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
    os.replace(file.name, path)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that the user who runs Postgres can enter."""
    parent = tempfile.gettempdir() if reachable(Path(tempfile.gettempdir())) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="hydration-", dir=parent, ignore_cleanup_errors=True) as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()
