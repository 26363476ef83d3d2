"""Until when an object was open, as a few of its bytes show.

Its time of modification may not: a copy gets a new one, and a multipart upload has that of its start.
"""

import codecs

from hydration_core.finding.dated_keys import LONGEST_OPEN_MS
from hydration_core.formats.members import ObjectBytes
from hydration_core.packing import compression, content
from hydration_core.packing.containers import container_of
from hydration_core.record import HOUR_MS
from hydration_core.scan.ends import TAIL_SIZES, times_in
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject

# Fluentd tries an upload for 72 hours. A time that is later still is that of a conversion, and says nothing of the end.
_LATEST_UPLOAD_MS = LONGEST_OPEN_MS + 72 * HOUR_MS


def gzip_time(head: bytes, after_ms: int) -> int | None:
    """In its header, Fluentd puts the time of the upload, and the gzip command that of the file's last write."""
    compressed_ms = int.from_bytes(head[4:8], "little") * 1000
    is_plausible = after_ms <= compressed_ms <= after_ms + _LATEST_UPLOAD_MS
    return compressed_ms if head.startswith(b"\x1f\x8b") and is_plausible else None


def last_times(
    stored: StoredObject, source: ObjectBytes, head: bytes, settings: ArchiveSettings, after_ms: int
) -> list[int]:
    """Of the last lines of plain text, those after that moment."""
    if not _is_plain_text(head) or _opens_json_value(head[: head.find(b"\n") + 1]):
        return []
    # They may hold a table's header.
    first_lines = head[: head.rfind(b"\n") + 1]
    first_count = len(times_in(stored, first_lines, settings))
    for size in TAIL_SIZES:
        whole_lines = source.read(max(0, source.size - size), source.size).partition(b"\n")[2]
        times = times_in(stored, first_lines + whole_lines, settings)[first_count:]
        if later := [ms for ms in times if ms > after_ms]:
            return later
    return []


def _is_plain_text(head: bytes) -> bool:
    is_wrapped = container_of(head) or compression.by_signature(head) or content.is_protobuf(head)
    return not is_wrapped and content.is_text(head)


def _opens_json_value(first_line: bytes) -> bool:
    """Then the last lines may be pieces of a record, with any dates in them."""
    line = first_line.removeprefix(codecs.BOM_UTF8).strip()
    is_unclosed = line.count(b"[") + line.count(b"{") > line.count(b"]") + line.count(b"}")
    return is_unclosed and line.startswith((b"[", b"{")) and line.endswith((b"[", b"{", b","))
