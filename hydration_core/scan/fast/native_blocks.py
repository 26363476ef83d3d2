"""Blocks in which every line has exactly the native shape, with a time in UTC, parsed all at once.

It gives the records that the plain path would, and leaves any other block to it.
"""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Any

import msgspec

from hydration_core.record import EPOCH, Record
from hydration_core.scan.fast.nesting import may_hold_too_deep

_UTC_TIMES = re.compile(
    r"(?:(?:19[7-9]\d|2[01]\d\d)-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z\n|(?!))*+", re.ASCII
)
_LABELS_BYTES = 2**20


class _Line(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    timestamp: str
    message: str
    labels: msgspec.Raw = msgspec.Raw(b"{}")
    facets: dict[str, Any] = {}


_decode_line = msgspec.json.Decoder(_Line).decode
_decode_labels = msgspec.json.Decoder(dict[str, Any]).decode


class NativeBlocks(dict[bytes, dict[str, Any]]):
    """Labels repeat, so it keeps them by their text, and records with the same ones share a dict."""

    _bytes = 0

    def records(self, lines: list[bytes]) -> list[Record] | None:
        try:
            rows = list(map(_decode_line, lines))
            labels = [self[bytes(row.labels)] for row in rows]
            times = _times([row.timestamp for row in rows])
        except (ValueError, RecursionError):
            return None
        if may_hold_too_deep(b"".join(lines)):
            return None
        messages, facets = [row.message for row in rows], [row.facets for row in rows]
        return list(map(Record, times, messages, labels, facets, repeat(0), map(len, lines)))

    def __missing__(self, text: bytes) -> dict[str, Any]:
        if self._bytes > _LABELS_BYTES:
            self.clear()
            self._bytes = 0
        self._bytes += len(text)
        labels = self[text] = _decode_labels(text)
        return labels


def _times(stamps: list[str]) -> list[int]:
    column = "\n".join(stamps) + "\n"
    if column.count("\n") != len(stamps) or not _UTC_TIMES.fullmatch(column):
        raise ValueError("not all plain times")
    return [_second_ns(stamp[:19]) + _nanos(stamp[20:]) for stamp in stamps]


@lru_cache(maxsize=4096)
def _second_ns(text: str) -> int:
    return (datetime.fromisoformat(text + "Z") - EPOCH) // timedelta(seconds=1) * 10**9


@lru_cache(maxsize=1024)
def _nanos(decimals_and_z: str) -> int:
    return int(decimals_and_z[:-1].ljust(9, "0"))
