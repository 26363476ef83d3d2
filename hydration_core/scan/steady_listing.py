"""A listing for those who read nothing until it has ended. In a folder, no rotation has passed behind it."""

from collections.abc import Iterator
from itertools import chain

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found
from hydration_core.finding.listing import Progress
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.time_range import TimeRange

# In a large folder, some file may be rotated during each.
_MOST_LISTINGS = 4


def steady_listing(archive: Archive, span: TimeRange, progress: Progress) -> Iterator[list[Found]]:
    """As `Archive.list_in_steps`. Where one may have passed, it lists until no file has left since the last time."""
    steps, folder = archive.list_in_steps(span, progress), archive.storage
    if not isinstance(folder, ArchiveFolder):
        yield from steps
        return
    listed, left = list(chain.from_iterable(steps)), list[Found]()
    for _ in range(_MOST_LISTINGS - 1 if folder.may_have_missed_a_rotation else 0):
        earlier, listed = listed, list(chain.from_iterable(archive.list_in_steps(span, Progress())))
        if not (left := _left_their_keys(folder, earlier, listed)):
            break
    yield listed + _not_renamed(folder, left, listed)


def _left_their_keys(folder: ArchiveFolder, earlier: list[Found], later: list[Found]) -> list[Found]:
    versions = {(each.stored.key, each.stored.inode, each.stored.etag) for each in later}
    changed = (
        each for each in earlier if (each.stored.key, each.stored.inode, each.stored.etag) not in versions
    )
    return [each for each in changed if not folder.holds(each.stored.key, each.stored)]


def _not_renamed(folder: ArchiveFolder, left: list[Found], listed: list[Found]) -> list[Found]:
    """The last listing may have missed where these went. So they are read as they were, and fail by name."""
    keys = {each.stored.inode: each.stored.key for each in listed} if left else {}
    return [
        each for each in left if not folder.holds(keys.get(each.stored.inode, each.stored.key), each.stored)
    ]
