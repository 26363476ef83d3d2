"""A job's files that are no longer under their keys, and whose copies a listing looks for."""

from collections import deque

from hydration_core.jobs.moves import KnownFile
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.copies import Copies

# So many of those that rotation may yet copy or compress are looked at again, for each page with a new file.
_MOST_WATCHED = 5000


class LeftFiles:
    def __init__(self, folder: ArchiveFolder) -> None:
        self.copies = Copies[KnownFile](folder)
        self._folder = folder
        self._watched: deque[KnownFile] = deque(maxlen=_MOST_WATCHED)

    def add_if_left(self, file: KnownFile) -> None:
        stored = file.stored
        # Another file under such a key is a new version.
        is_in_place = not rotation.may_reuse_name(stored) and self._folder.has(stored.key)
        if stored.fingerprint is None or is_in_place:
            return
        if file.is_displaced or not self._folder.holds(stored.key, stored):
            for version in filter(None, (stored, file.unpacked)):
                self.copies.seek(file, version)
        elif not rotation.is_packed(stored.key):
            self._watched.append(file)

    def take_newly_left(self) -> list[KnownFile]:
        """Those that were still in place when they were offered, as they were then."""
        left = {file for file in self._watched if not self._folder.holds(file.stored.key, file.stored)}
        self._watched = deque((file for file in self._watched if file not in left), _MOST_WATCHED)
        return sorted(left, key=lambda file: file[:2])
