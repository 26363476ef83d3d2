"""Reads archives through the engine's public calls."""

from contextlib import closing
from dataclasses import dataclass, field

from cli.options import gather_filters
from hydration_core.errors import HydrationError
from hydration_core.finding.archive import Archive
from hydration_core.scan.reader import Reader
from hydration_core.scan.search import Search
from hydration_core.source import ArchiveSettings, Source
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange
from tests.support.archives import END_MS, HOUR_MS, START_MS, iso, write

SPAN = TimeRange(START_MS, END_MS)
KEY = "a/20240703/10/object"


@dataclass
class Outcome:
    records: list = field(default_factory=list)
    blocks: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    total: int = 0

    @property
    def messages(self):
        return [record.message for record in self.records]

    @property
    def times(self):
        """Milliseconds after the range's start."""
        return [record.time_ns // 10**6 - START_MS for record in self.records]

    @property
    def matched(self):
        return sum(block.matched for block in self.blocks)

    @property
    def error(self):
        return " | ".join(map(str, self.errors))


class Chunks:
    """A storage whose every object is these chunks."""

    remote = False

    def __init__(self, chunks):
        self._chunks = chunks

    def chunks(self, stored):
        yield from self._chunks

    def read(self, stored, start, end):
        return b"".join(self._chunks)[start:end]


def line(message, ms=0, **fields):
    return {"timestamp": iso(START_MS + ms), "message": message, **fields}


def archive_at(url, name="a", **settings):
    return Archive(Source(str(url), name, ArchiveSettings(**settings)))


def listed(archive, span=SPAN):
    """The objects that the keys lead to, and those that checks then bring in."""
    search = Search(archive, span)
    return [found.stored for found in search.by_key()] + search.late()


def read(archive, objects=None, *, span=SPAN, where=(), query="", filters=None, cursor=0, **options):
    outcome = Outcome()
    reader = Reader(
        archive,
        span,
        gather_filters(None, where, [query] if query else []) if filters is None else filters,
        **options,
    )
    objects = listed(archive, span) if objects is None else objects
    with closing(reader.read((stored, cursor) for stored in objects)) as each:
        for _, blocks in each:
            end = 0
            try:
                for block in blocks:
                    outcome.blocks.append(block)
                    outcome.records += block.records
                    end = block.end
            except HydrationError as error:
                outcome.errors.append(error)
            outcome.total += end
    return outcome


def read_folder(root, objects, settings=None, **options):
    write(root / "a", objects)
    return read(archive_at(root, **(settings or {})), **options)


def read_bytes(data, settings=None, dated=True, key=KEY, **options):
    """One object, as bytes or as chunks, whose key names the range's first hour."""
    archive = archive_at("unused", **(settings or {}))
    chunks = [data] if isinstance(data, bytes) else data
    archive.storage = Chunks(chunks)
    size = sum(map(len, chunks)) if isinstance(chunks, list) else 1
    period = (START_MS, START_MS + HOUR_MS) if dated else (None, None)
    return read(archive, [StoredObject(key, "etag", size, *period)], **options)


def in_chunks(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]
