"""What log rotation makes of a file's name and of its time."""

import math
import re

from hydration_core.storage.base import StoredObject

_COMPRESSIONS = ("gz", "zst", "bz2", "xz", "lz4", "snappy")
# The names of files to which nobody appends.
PACKED = tuple(f".{each}" for each in (*_COMPRESSIONS, "zip", "tgz", "parquet", "avro"))
# What packing a log adds to its name.
SUFFIX = re.compile(rf"(?:(?:\.tar)?\.(?:{'|'.join(_COMPRESSIONS)})|\.zip|\.tgz)\Z")
_MONTH_MS = 30 * 86_400_000
_NUMBERED = re.compile(r".+\.[0-9]{1,4}(?:\.[a-z][a-z0-9]*)?")


def is_packed(key: str) -> bool:
    return key.endswith(PACKED)


def keys_before_packing(key: str) -> list[str]:
    """Those that its name suggests. app.log.tar.gz may have been a tar or a log, and app.zip was app.log."""
    if not (suffix := SUFFIX.search(key)):
        return []
    stem = key[: suffix.start()]
    is_container = suffix[0].startswith((".tar", ".tgz", ".zip"))
    return [stem + each for each in ("", ".tar", ".log", ".txt")] if is_container else [stem]


def is_much_later(copy: StoredObject, original: StoredObject) -> bool:
    """Lines that state no year take it from their file's time, so in such a copy they may get another."""
    return (copy.modified_ms or 0) - (original.modified_ms or math.inf) > _MONTH_MS


def may_reuse_name(stored: StoredObject) -> bool:
    """Not that of a packed object that is filed by its time: another file there is a new version of it."""
    is_filed_object = stored.period_start_ms is not None and is_packed(stored.key)
    return not is_filed_object or bool(_NUMBERED.fullmatch(stored.key))
