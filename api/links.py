"""Where a path leads, and the links on its way. Calls on the file system block."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from hydration_core.storage.folder import mounts

# As in Linux. It ends a loop.
_MOST_LINKS = 40


class Step(NamedTuple):
    """One name on the way, in a folder that answered."""

    path: str
    # What it says, if it is a link.
    link: str | None
    parent_inode: int


class Target(NamedTuple):
    path: str
    is_file: bool = False
    steps: tuple[Step, ...] = ()


class Links(NamedTuple):
    """Those directly in one folder."""

    # With no link in it.
    folder: str
    inode: int
    by_name: dict[str, str]


def resolve(path: str, link_at: Callable[[str], str | None]) -> str:
    """As os.path.realpath does, with `link_at` in place of the file system."""
    real, names, followed = "/" if os.path.isabs(path) else os.getcwd(), path.split("/"), 0
    while names:
        name = names.pop(0)
        here = os.path.normpath(os.path.join(real, name))
        if name in ("", ".", "..") or followed == _MOST_LINKS or (link := link_at(here)) is None:
            real = here
        else:
            real = "/" if os.path.isabs(link) else real
            names, followed = link.split("/") + names, followed + 1
    return real


def target_of(path: str) -> Target:
    steps = []

    def link_at(here: str) -> str | None:
        # An error says nothing of whether a link is there, and so makes no step.
        with suppress(OSError):
            parent_inode = os.stat(os.path.dirname(here)).st_ino
            steps.append(Step(here, _link_at(here), parent_inode))
            return steps[-1].link
        return None

    return Target(resolve(path, link_at), os.path.isfile(path), tuple(steps))


def links_in(folder: str) -> Links | None:
    """It follows none, since one may lead to another mount. None for a mount point with nothing on it."""
    real = os.path.realpath(folder)
    if os.path.join(real, "").startswith(mounts.not_mounted()):
        return None
    with os.scandir(folder) as entries:
        by_name = {each.name: os.readlink(each) for each in entries if each.is_symlink()}
    return Links(real, os.stat(folder).st_ino, by_name)


def _link_at(path: str) -> str | None:
    try:
        return os.readlink(path) if stat.S_ISLNK(os.lstat(path).st_mode) else None
    except FileNotFoundError:
        return None
