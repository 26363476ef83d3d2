"""A listing for those who read nothing until it has ended. In a folder, no rotation has passed behind it."""

from collections.abc import Iterator
from itertools import chain

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found
from hydration_core.finding.listing import Progress
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.copies import Copies
from hydration_core.time_range import TimeRange

# In a large folder, some file may be rotated during each.
_MOST_LISTINGS = 4


def steady_listing(archive: Archive, span: TimeRange, progress: Progress) -> Iterator[list[Found]]:
    """As `Archive.list_in_steps`. Where one may have passed, it lists until no file has left since the last time."""
    steps, folder = archive.list_in_steps(span, progress), archive.storage
    if not isinstance(folder, ArchiveFolder):
        yield from steps
        return
    listed = list(chain.from_iterable(steps))
    if not folder.may_have_missed_a_rotation:
        yield listed
        return
    for _ in range(_MOST_LISTINGS - 1):
        earlier, listed = listed, list(chain.from_iterable(archive.list_in_steps(span, Progress())))
        left = [each for each in _not_in(listed, earlier) if not folder.holds(each.stored.key, each.stored)]
        if not left:
            yield listed
            return
    # The last listing may have missed where these went. So they are read as they were, and fail by name.
    yield listed + _without_copy(folder, left, _not_in(earlier, listed))


def _not_in(listing: list[Found], files: list[Found]) -> list[Found]:
    versions = {(each.stored.key, each.stored.inode, each.stored.etag) for each in listing}
    return [each for each in files if (each.stored.key, each.stored.inode, each.stored.etag) not in versions]


def _without_copy(folder: ArchiveFolder, left: list[Found], new: list[Found]) -> list[Found]:
    """Only live logs count. No listing misses a file that was rotated before, so such a one was deleted."""
    live = [each for each in left if each.stored.fingerprint and not rotation.is_rotated(each.stored.key)]
    copies = Copies[Found](folder)
    for each in live:
        copies.seek(each, each.stored)
    found = {file for each in new for file in copies.take_held_by(each.stored)}
    return [each for each in live if each not in found]
