"""Until when an object was open, as a few of its bytes show.

Its time of modification may not: a copy gets a new one, and a multipart upload has that of its start.
"""

import codecs

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS
from hydration_core.finding.modified import was_closed_soon_after
from hydration_core.formats import content
from hydration_core.formats.members import ObjectBytes
from hydration_core.record import HOUR_MS
from hydration_core.scan.ends import FIRST_BYTES, times_in
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject

# Fluentd gives up an upload after 72 hours. An object that was compressed later still is another tool's work.
_LATEST_UPLOAD_MS = LONGEST_OPEN_MS + 72 * HOUR_MS
# The second is for long lines.
_TAIL_SIZES = (4096, 256 * 1024)


def is_end_in_doubt(stored: StoredObject, first_ms: int) -> bool:
    """Then a check asks for `open_until`."""
    return stored.size > FIRST_BYTES and not was_closed_soon_after(stored, first_ms)


def open_until(
    stored: StoredObject, source: ObjectBytes, settings: ArchiveSettings, first_ms: int
) -> int | None:
    head = source.read(0, content.HEAD_BYTES)
    return gzip_time(head, first_ms) or max(
        last_times(stored, source, head, settings, first_ms), default=None
    )


def gzip_time(head: bytes, after_ms: int) -> int | None:
    """In its header, Fluentd puts the time of the upload, and the gzip command that of the file's last write."""
    compressed_ms = int.from_bytes(head[4:8], "little") * 1000
    is_plausible = after_ms <= compressed_ms <= after_ms + _LATEST_UPLOAD_MS
    return compressed_ms if head.startswith(b"\x1f\x8b") and is_plausible else None


def last_times(
    stored: StoredObject, source: ObjectBytes, head: bytes, settings: ArchiveSettings, after_ms: int
) -> list[int]:
    """Of the last lines of plain text, those after that moment."""
    if not content.is_text(head) or _opens_json_value(head[: head.find(b"\n") + 1]):
        return []
    # They may hold a table's header.
    first_lines = head[: head.rfind(b"\n") + 1]
    first_count = len(times_in(stored, first_lines, settings))
    for size in _TAIL_SIZES:
        whole_lines = source.read(max(0, source.size - size), source.size).partition(b"\n")[2]
        times = times_in(stored, first_lines + whole_lines, settings)[first_count:]
        if later := [ms for ms in times if ms > after_ms]:
            return later
    return []


def _opens_json_value(first_line: bytes) -> bool:
    """Then the last lines may be pieces of a record, with any dates in them."""
    line = first_line.removeprefix(codecs.BOM_UTF8).strip()
    is_unclosed = line.count(b"[") + line.count(b"{") > line.count(b"]") + line.count(b"}")
    return is_unclosed and line.startswith((b"[", b"{")) and line.endswith((b"[", b"{", b","))
