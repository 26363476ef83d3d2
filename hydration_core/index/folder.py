"""One archive's folder in the index's storage: listing, opening, writing and deleting its files."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from hydration_core.background import Waiter, call_in_background
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.finding.archive import Archive
from hydration_core.index import file_format
from hydration_core.index.entry import Entry, Version
from hydration_core.index.file_format import IndexFile
from hydration_core.index.names import FileName, day_of
from hydration_core.index.words import Hashes
from hydration_core.scan.reading import reading_of
from hydration_core.storage import open_writable_storage
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import DamagedError, WriteError
from hydration_core.storage_settings import WritableStorageSettings
from hydration_core.time_range import Period

log = logging.getLogger(__name__)

# Of one file, which is opened with all of its entries.
MOST_OBJECTS = 20_000
_WRITE_SECONDS = 60


class ListedFile(NamedTuple):
    name: FileName
    stored: StoredObject


class Listing(NamedTuple):
    files: list[ListedFile]
    # Of another version or reading, or left by a writer that was killed.
    others: list[StoredObject]


class IndexFolder:
    """Its calls block, and tick."""

    def __init__(self, settings: WritableStorageSettings, archive: Archive) -> None:
        self.archive = archive
        self.storage = open_writable_storage(settings, _WRITE_SECONDS)
        name = archive.source.name
        self.path = f"{re.sub('[^A-Za-z0-9_-]', '_', name[:64])}-{_digest(name)}/"
        self._reading = _digest(reading_of(archive.source))

    def listing(self) -> Listing:
        listing = Listing([], [])
        if not self.storage.exists():
            return listing
        for page in Waiter(self.storage.remote).chain([self.storage.pages(self.path, shallow=True)]):
            for stored in page.objects:
                name = FileName.parse(stored.key.removeprefix(self.path))
                if name and name.reading == self._reading:
                    listing.files.append(ListedFile(name, stored))
                elif stored.key != self.path:
                    listing.others.append(stored)
        return listing

    def covered(self) -> list[Period]:
        """The runs of hours that have an indexed object, in order."""
        spans: list[Period] = []
        for hour in sorted({hour for file in self.listing().files for hour in file.name.covered()}):
            if spans and hour.start_ms <= spans[-1].end_ms:
                spans[-1] = spans[-1].joined(hour)
            else:
                spans.append(hour)
        return spans

    def key_period(self, version: Version) -> Period | None:
        if version.period_start_ms is not None and version.period_end_ms is not None:
            return Period(version.period_start_ms, version.period_end_ms)
        dated = self.archive.key_dates.read(version.key)
        return dated.main.period if dated else None

    def day_of(self, version: Version) -> str:
        return day_of(self.key_period(version))

    @contextmanager
    def opened(self, file: ListedFile) -> Iterator[IndexFile]:
        """One that proves damaged is deleted, so that the next build indexes its objects again."""
        try:
            yield IndexFile(partial(self.storage.read, file.stored), file.stored.size, file.name.seal)
        except DamagedError as error:
            log.warning(
                "a file of the index is damaged", extra={"key": file.stored.key, "reason": str(error)}
            )
            with suppress(WriteError):
                self.storage.delete([file.stored.key])
            raise

    def write(self, entries: list[Entry], rows: Hashes) -> str:
        """Takes objects of one day, and sorts `rows` in place. Returns the file's key."""
        data, seal = call_in_background(partial(file_format.pack, entries, rows))
        records = [entry.period for entry in entries if entry.period]
        keys = [period for entry in entries if (period := self.key_period(entry.version) or entry.period)]
        name = str(FileName.of(self.day_of(entries[0].version), self._reading, keys, records, seal))
        _change(partial(self.storage.make_folder, self.path))
        _change(partial(self.storage.write, self.path, name, data, "application/vnd.apache.parquet"))
        return self.path + name

    def delete(self, keys: list[str]) -> None:
        _change(partial(self.storage.delete, keys))

    def drop(self) -> None:
        _change(partial(self.storage.delete_folder, self.path))


def _change(write: Callable[[], None]) -> None:
    try:
        call_in_background(write)
    except WriteError as error:
        kind = UnavailableError if error.temporary else InvalidError
        raise kind(f"the index's {error}") from None


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()
