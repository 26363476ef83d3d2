"""Finds and reads a range's objects, as `scan` does."""

from contextlib import closing

import msgspec

from hydration_core.finding.listing import Progress
from hydration_core.scan.ends import Ends, EndsWatcher
from hydration_core.scan.reader import Reader
from hydration_core.scan.search import Search
from hydration_core.time_range import TimeRange
from tests.support.numbered import HOUR, T0

ONE_HOUR = TimeRange(T0, T0 + HOUR)


def hide_ends(monkeypatch):
    """As with large objects, of which a check sees only the start."""
    monkeypatch.setattr("hydration_core.scan.starts.ends_of", lambda *given: Ends(first_ms=given[-1]))


def found(archive, span, restarting=False):
    """The key of each object that a listing gives, and why it is read."""
    progress, seen = Progress(), []
    while progress.stretches:
        for number, step in enumerate(archive.list_in_steps(span, progress)):
            seen += [(each.stored.key, each.why) for each in step]
            if restarting and number == 2:
                break
        progress = msgspec.json.decode(msgspec.json.encode(progress), type=Progress)
    return sorted(seen, key=lambda each: each[0])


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
