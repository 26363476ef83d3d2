"""Until when Fluentd kept an object open, as its bytes show. A copy loses the time of modification, but not this."""

from hydration_core.finding.dated_keys import LONGEST_TIMEKEY_MS
from hydration_core.formats import content
from hydration_core.formats.members import ObjectBytes
from hydration_core.record import HOUR_MS
from hydration_core.scan.ends import times_in
from hydration_core.source import ArchiveSettings
from hydration_core.storage.base import StoredObject

# Fluentd gives up an upload after 72 hours. An object that was compressed later still is another tool's work.
_LATEST_UPLOAD_MS = LONGEST_TIMEKEY_MS + 72 * HOUR_MS
# The second is for long lines.
_TAIL_SIZES = (4096, 256 * 1024)


def open_until(
    stored: StoredObject, source: ObjectBytes, settings: ArchiveSettings, first_ms: int
) -> int | None:
    """Takes the time of its first record. Only gzip and plain text show it."""
    head = source.read(0, content.HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        # Fluentd compresses an object as it uploads it, and gzip's header has that time.
        compressed_ms = int.from_bytes(head[4:8], "little") * 1000
        return compressed_ms if first_ms <= compressed_ms <= first_ms + _LATEST_UPLOAD_MS else None
    if not content.is_text(head):
        return None
    # It may be a table's header.
    first_line = head[: head.find(b"\n") + 1]
    for size in _TAIL_SIZES:
        whole_lines = source.read(max(0, source.size - size), source.size).partition(b"\n")[2]
        last_ms = max(times_in(stored, first_line + whole_lines, settings), default=first_ms)
        if last_ms > first_ms:
            return last_ms
    return None
