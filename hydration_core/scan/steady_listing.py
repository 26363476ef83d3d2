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
    listed = list(chain.from_iterable(steps))
    for _ in range(_MOST_LISTINGS - 1 if folder.may_have_missed_a_rotation else 0):
        earlier, listed = listed, list(chain.from_iterable(archive.list_in_steps(span, Progress())))
        if _has_kept_all(earlier, listed):
            break
    yield listed


def _has_kept_all(earlier: list[Found], later: list[Found]) -> bool:
    sizes = {(each.stored.key, each.stored.inode): each.stored.size for each in later}
    return all(sizes.get((each.stored.key, each.stored.inode), 0) >= each.stored.size for each in earlier)
