"""When one of an archive's newest objects ends, which may be long after its key's period."""

import time
from collections import deque
from contextlib import closing, suppress

from hydration_core.filters.spec import Filter
from hydration_core.finding.archive import Archive
from hydration_core.finding.dated_keys import LONGEST_OPEN_MS, DatedKey
from hydration_core.finding.description import ArchiveEnds
from hydration_core.finding.layouts import FLUENTD_FILE
from hydration_core.finding.modified import is_modified_long_before
from hydration_core.packing.content import HEAD_BYTES
from hydration_core.replay.time_limit import TimeUpError, time_limit
from hydration_core.scan.closing import gzip_time, last_times
from hydration_core.scan.ends import EndsWatcher
from hydration_core.scan.fetch import Fetch
from hydration_core.scan.reader import Reader
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import ALL_TIME, Period

_MOST_BYTES_READ_WHOLE = 32 * 2**20
_WHOLE_READ_SECONDS = 1.5
# By default, Fluentd uploads an object ten minutes after its timekey ends. The rest allows for a slow flush.
_UPLOAD_WAIT_MS = 15 * 60_000
# No filter changes whether an object fails, and a selective one makes the read quick.
_MATCHES_LITTLE = Filter(type="message", operation="contains", value="hydration-describe-archive")


def end_of(archive: Archive, stored: StoredObject, seen: ArchiveEnds, last_hour_ms: int | None) -> int | None:
    """Takes the last hour that the keys show. Raises UnreadableError for what only its whole shows, such as a cut."""
    watcher, dated = _read_whole(archive, stored), archive.key_dates.read(stored.key)
    if last_hour_ms is None:
        return None
    times = watcher.times_at_end() if watcher else _ends_of_long(archive, stored, dated, seen, last_hour_ms)
    return max((ms for ms in times if _is_plausible(stored, dated, ms)), default=None)


def _ends_of_long(
    archive: Archive, stored: StoredObject, dated: DatedKey | None, seen: ArchiveEnds, last_hour_ms: int
) -> list[int]:
    """By Fluentd's header, or else its last lines, or else its time of modification."""
    source = Fetch(archive.storage, stored)
    head = source.read(0, HEAD_BYTES)
    if dated is None:
        return last_times(stored, source, head, archive.source.settings, last_hour_ms)
    gap_ms = seen.last_gap_ms(dated)
    if FLUENTD_FILE.search(stored.key) and (uploaded_ms := gzip_time(head, last_hour_ms)):
        overrun_ms = dated.lasts_ms if gap_ms is None else gap_ms
    elif times := last_times(stored, source, head, archive.source.settings, last_hour_ms):
        return times
    elif stored.modified_ms and seen.has_true_times(dated):
        uploaded_ms, overrun_ms = stored.modified_ms, gap_ms or 0
    else:
        return []
    # An upload may be late.
    return [min(uploaded_ms - _UPLOAD_WAIT_MS, last_hour_ms + overrun_ms)]


def _read_whole(archive: Archive, stored: StoredObject) -> EndsWatcher | None:
    """None if it is too long for that."""
    if stored.size > _MOST_BYTES_READ_WHOLE:
        return None
    watcher = EndsWatcher()
    reader = Reader(
        archive, ALL_TIME, [_MATCHES_LITTLE], count_only=True, fetch_ahead=False, open_object=watcher.open
    )
    with (
        suppress(TimeUpError),
        time_limit(_WHOLE_READ_SECONDS),
        closing(reader.read([(stored, 0)])) as objects,
    ):
        deque(next(objects)[1], maxlen=0)
        return watcher
    return None


def _is_plausible(stored: StoredObject, dated: DatedKey | None, last_ms: int) -> bool:
    """One record from a wrong clock must not stretch the span."""
    is_near_key = dated is None or dated.overlaps(Period(last_ms, last_ms).widened(LONGEST_OPEN_MS))
    return is_near_key and last_ms <= time.time() * 1000 and not is_modified_long_before(stored, last_ms)
