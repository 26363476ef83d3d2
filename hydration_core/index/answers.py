"""Asks the index's files which objects may have what is needed, and keeps the answers."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from hydration_core.background import Waiter
from hydration_core.errors import HydrationError
from hydration_core.index.entry import Entry, Version
from hydration_core.index.file_format import IndexFile
from hydration_core.index.folder import IndexFolder, ListedFile
from hydration_core.index.needs import Need, Objects, hashes_in, objects_with
from hydration_core.storage.base import StoredObject
from hydration_core.storage_errors import ChangedError, DamagedError
from hydration_core.time_range import Period

log = logging.getLogger(__name__)

_FILES_AT_ONCE = 6


class Answer(NamedTuple):
    entry: Entry
    may_have_words: bool


_decode = msgspec.msgpack.Decoder(Answer).decode


class Answers:
    """Opens each file once, when it is first needed. A damaged one gives no answer. Close it after use."""

    def __init__(self, folder: IndexFolder, period: Period, need: Need, *, waits: bool) -> None:
        """If it `waits`, its storage's outage or refusal is raised. Otherwise the rest of the index is left out."""
        self._folder, self._period, self._need, self._waits = folder, period, need, waits
        self._first_hashes, self._all_hashes = hashes_in(need, only_first=True), hashes_in(need)
        # None while the folder is to be listed.
        self._unopened: list[ListedFile] | None = None
        self._opened: set[ListedFile] = set()
        # With no name, it is a temporary file that is written only once it outgrows a few megabytes.
        self._kept = sqlite3.connect("", check_same_thread=False)
        self._kept.executescript(
            """CREATE TABLE answers (key, answer, may_match); CREATE INDEX by_key ON answers (key);
            CREATE TABLE claimed (key PRIMARY KEY) WITHOUT ROWID"""
        )
        self._is_empty = True

    def close(self) -> None:
        self._kept.close()

    def of(self, listed: list[StoredObject]) -> list[Answer | None]:
        if self._unopened != []:
            days = {self._folder.day_of(Version.of(stored)) for stored in listed}
            self._open(lambda file: file.name.day in days)
        return [None if self._is_empty else self._claim(stored) for stored in listed]

    def unclaimed(self) -> Iterator[Entry]:
        """The objects that may match in the period, and whose keys `of` was not asked about."""
        self._open(lambda file: file.name.records.overlaps(self._period))
        sql = "SELECT answer FROM answers WHERE may_match AND key NOT IN claimed GROUP BY key"
        for (answer,) in self._kept.execute(sql):
            yield _decode(answer).entry

    def _claim(self, stored: StoredObject) -> Answer | None:
        """Stale entries are claimed too, or their object would be listed a second time."""
        rows = self._kept.execute("SELECT answer FROM answers WHERE key = ?", [stored.key]).fetchall()
        if rows:
            self._kept.execute("INSERT OR IGNORE INTO claimed VALUES (?)", [stored.key])
        answers = (_decode(data) for (data,) in rows)
        return next((answer for answer in answers if answer.entry.describes(stored)), None)

    def _open(self, is_wanted: Callable[[ListedFile], bool]) -> None:
        try:
            waiter = Waiter(_FILES_AT_ONCE if self._folder.storage.remote else 0)
            while files := self._take_unopened(is_wanted):
                for answers in waiter.chain(map(self._ask, files)):
                    if answers is None:
                        self._unopened = None
                    else:
                        self._kept.executemany(
                            "INSERT INTO answers VALUES (?, ?, ?)", map(self._row, answers)
                        )
                        self._is_empty = False
        except HydrationError as error:
            if self._waits:
                raise type(error)(f"the index's {error}") from None
            log.warning("the index is left out", extra={"reason": str(error)})
            self._unopened = []

    def _take_unopened(self, is_wanted: Callable[[ListedFile], bool]) -> list[ListedFile]:
        if self._unopened is None:
            self._unopened = [file for file in self._folder.listing().files if file not in self._opened]
        wanted = list(filter(is_wanted, self._unopened))
        self._opened.update(wanted)
        self._unopened = [file for file in self._unopened if file not in self._opened]
        return wanted

    def _ask(self, file: ListedFile) -> Iterator[list[Answer] | None]:
        """None if it is gone: a build may have merged it into a file that only a new listing shows."""
        try:
            with self._folder.opened(file) as opened:
                objects = self._objects_with_need(opened)
        except DamagedError:
            return
        except ChangedError:
            yield None
            return
        yield [
            Answer(entry, entry.words is None or bool(objects >> place & 1))
            for place, entry in enumerate(opened.entries)
        ]

    def _objects_with_need(self, file: IndexFile) -> Objects:
        """Words are looked up only while some object of the period may still have them."""
        holders: dict[int, Objects] = {}
        left = sum(1 << place for place, entry in enumerate(file.entries) if self._is_in_period(entry))
        for hashes in (self._first_hashes, self._all_hashes - self._first_hashes):
            if hashes and left & objects_with(self._need, holders):
                holders |= file.holders(hashes)
        return objects_with(self._need, holders)

    def _row(self, answer: Answer) -> tuple[str, bytes, bool]:
        may_match = answer.may_have_words and self._is_in_period(answer.entry)
        return answer.entry.version.key, msgspec.msgpack.encode(answer), may_match

    def _is_in_period(self, entry: Entry) -> bool:
        return entry.period is not None and entry.period.overlaps(self._period)
