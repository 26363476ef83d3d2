"""Finds and reads a range's objects, as `scan` does."""

from contextlib import closing

from hydration_core.scan.ends import EndsWatcher
from hydration_core.scan.reader import Reader
from hydration_core.scan.search import Search
from hydration_core.time_range import TimeRange
from tests.support.numbered import HOUR, T0

ONE_HOUR = TimeRange(T0, T0 + HOUR)


def search_and_read(archive, span=ONE_HOUR, filters=()):
    """The matching records, and the keys that were read."""
    search, watcher, records, keys = Search(archive, span), EndsWatcher(), [], []
    reader = Reader(archive, span, filters, open_object=watcher.open)
    objects = [found.stored for found in search.by_key()] or search.late()
    while objects:
        with closing(reader.read((stored, 0) for stored in objects)) as opened:
            for stored, blocks in opened:
                matches = [record for block in blocks for record in block.records]
                search.note_read(stored.key, watcher.ends(span.start_ms), bool(matches))
                records += matches
                keys.append(stored.key[2:])
        objects = search.late()
    return records, keys
