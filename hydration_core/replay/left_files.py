"""A job's files that are no longer under their keys, and whose copies a listing looks for."""

from collections import deque

from hydration_core.jobs.moves import KnownFile
from hydration_core.scan.copies import Copies
from hydration_core.source import ArchiveSettings
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.time_range import TimeRange

# So many plain files, and as many compressed ones, are looked at again for each page with a new file.
_MOST_WATCHED = 5000


class LeftFiles:
    def __init__(self, folder: ArchiveFolder, settings: ArchiveSettings, span: TimeRange) -> None:
        self.copies = Copies[KnownFile](folder, settings, span)
        self._folder = folder
        self._plain: deque[KnownFile] = deque(maxlen=_MOST_WATCHED)
        self._packed: deque[KnownFile] = deque(maxlen=_MOST_WATCHED)

    def add_if_left(self, file: KnownFile) -> None:
        stored = file.stored
        if stored.fingerprint is None:
            return
        # Another file under such a key is a new version.
        is_in_place = not rotation.may_reuse_name(stored) and self._folder.has(stored.key)
        if is_in_place or (not file.is_displaced and self._folder.holds(stored.key, stored)):
            (self._packed if rotation.is_packed(stored.key) else self._plain).append(file)
            return
        for version in filter(None, (stored, file.unpacked)):
            self.copies.seek(file, version, is_dated=file.is_dated)

    def take_newly_left(self) -> list[KnownFile]:
        """Those that were still in place when they were offered, as they were then."""
        left = {file for file in self._plain if not self._folder.holds(file.stored.key, file.stored)}
        # Nobody empties a compressed file in place, so a cheaper look will do.
        left |= {file for file in self._packed if not self._folder.has(file.stored.key)}
        self._plain, self._packed = (
            deque((file for file in watched if file not in left), _MOST_WATCHED)
            for watched in (self._plain, self._packed)
        )
        return sorted(left, key=lambda file: file[:2])
