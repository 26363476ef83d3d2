"""A job's files that are no longer under their keys. A copy of one is known by its content, whatever its name."""

from collections import deque

from hydration_core.jobs.moves import KnownFile
from hydration_core.storage.base import StoredObject
from hydration_core.storage.folder import growth, rotation
from hydration_core.storage.folder.archive import ArchiveFolder

# Of files that share a long header, each listed one is compared with so many.
_MOST_ALIKE = 20
# So many of those that rotation may yet copy or compress are looked at again, for each page with a new file.
_MOST_WATCHED = 5000

# A file, with its bytes as they are stored, or decompressed.
Sought = tuple[KnownFile, StoredObject]


class LeftFiles:
    def __init__(self, folder: ArchiveFolder) -> None:
        self._folder = folder
        # By how many of their first bytes are known, and then by the mark of those.
        self._by_start: dict[int, dict[int, list[Sought]]] = {}
        self._watched: deque[KnownFile] = deque(maxlen=_MOST_WATCHED)

    def add_if_left(self, file: KnownFile) -> None:
        stored = file.stored
        # Another file under such a key is a new version.
        is_in_place = not rotation.may_reuse_name(stored) and self._folder.has(stored.key)
        if stored.fingerprint is None or is_in_place:
            return
        if file.is_displaced or not self._folder.holds(stored.key, stored):
            for form in filter(None, (stored, file.unpacked)):
                length, mark = growth.start_of(form.size, form.fingerprint or 0)
                self._by_start.setdefault(length, {}).setdefault(mark, []).append((file, form))
        elif not rotation.is_packed(stored.key):
            self._watched.append(file)

    def take_newly_left(self) -> list[KnownFile]:
        """Those that were still in place when they were offered, as they were then."""
        left = {file for file in self._watched if not self._folder.holds(file.stored.key, file.stored)}
        self._watched = deque((file for file in self._watched if file not in left), _MOST_WATCHED)
        return sorted(left, key=lambda file: file[:2])

    def take_held_by(self, stored: StoredObject) -> list[KnownFile]:
        """Those of which this file has all that the job listed."""
        held = []
        for start in self._folder.starts(stored) if self._by_start and stored.size else []:
            for length, by_mark in self._by_start.items():
                alike = by_mark.get(growth.start_mark(start[:length]), [])
                for file, form in alike[:_MOST_ALIKE]:
                    if _may_be_same(form, stored) and self._folder.listed_holds(stored, form):
                        held.append(file)
                        alike.remove((file, form))
        return list(dict.fromkeys(held))


def _may_be_same(one: StoredObject, other: StoredObject) -> bool:
    """Equal bytes are other lines where keys give them other times."""
    return len({one.period_start_ms, other.period_start_ms} - {None}) < 2
