"""Which of this machine's mount points have nothing mounted on them."""

import os
import re

_DECLARED = "/etc/fstab"
_MOUNTED = "/proc/self/mounts"


def is_unmounted(path: str) -> bool:
    """False where the system does not say."""
    try:
        return os.path.realpath(path) in _mount_points(_DECLARED) - _mount_points(_MOUNTED)
    except OSError:
        return False


def _mount_points(table: str) -> set[str]:
    """Less those that are only mounted by hand."""
    with open(table, errors="surrogateescape") as lines:
        rows = [line.split() for line in lines if not line.lstrip().startswith("#")]
    # Both tables spell a space as \040.
    return {
        os.path.normpath(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]))
        for row in rows
        if len(row) > 3 and "noauto" not in row[3].split(",")
    }
