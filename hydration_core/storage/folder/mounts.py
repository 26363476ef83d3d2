"""This machine's mount points. Where the system does not say, there are none."""

import os
import re

_DECLARED = "/etc/fstab"
_MOUNTED = "/proc/self/mounts"


def is_mounted(path: str) -> bool:
    return os.path.realpath(path) in _mount_points(_MOUNTED) or os.path.ismount(path)


def not_mounted() -> tuple[str, ...]:
    """Those that this machine declares, and has nothing on. Each ends in a slash."""
    absent = _mount_points(_DECLARED) - _mount_points(_MOUNTED)
    return tuple(
        os.path.join(os.path.realpath(each), "")
        for each in absent
        if os.path.isabs(each) and not is_mounted(each)
    )


def mounted_below(folder: str) -> list[str]:
    """Relative to it."""
    top = os.path.join(os.path.realpath(folder), "")
    return sorted(each[len(top) :] for each in _mount_points(_MOUNTED) - {top} if each.startswith(top))


def _mount_points(table: str) -> set[str]:
    """Less those that are only mounted by hand, and those in memory, which come and go with containers."""
    try:
        with open(table, errors="surrogateescape") as lines:
            rows = [line.split() for line in lines if not line.lstrip().startswith("#")]
    except OSError:
        return set()
    # Both tables spell a space as \040.
    return {
        os.path.normpath(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]))
        for row in rows
        if len(row) > 3 and row[2] != "tmpfs" and "noauto" not in row[3].split(",")
    }
