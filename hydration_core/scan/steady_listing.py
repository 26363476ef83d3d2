"""A listing for those who read nothing until it has ended. In a folder, no rotation has passed behind it."""

from collections.abc import Callable, Iterator
from itertools import chain

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found
from hydration_core.finding.listing import Progress
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.changes import MOST_PASSES, has_changed
from hydration_core.storage.folder.copies import Copies
from hydration_core.time_range import TimeRange


def steady_listing(archive: Archive, span: TimeRange, progress: Progress) -> Iterator[list[Found]]:
    """As `Archive.list_in_steps`. Where one may have passed, it lists until the folders hold still."""
    steps, folder = archive.list_in_steps(span, progress), archive.storage
    if not isinstance(folder, ArchiveFolder):
        yield from steps
        return

    def list_again() -> list[Found]:
        return list(chain.from_iterable(archive.list_in_steps(span, Progress())))

    listed = list(chain.from_iterable(steps))
    yield _steadied(folder, listed, list_again) if folder.may_have_missed_a_rotation else listed


def _steadied(
    folder: ArchiveFolder, listed: list[Found], list_again: Callable[[], list[Found]]
) -> list[Found]:
    for _ in range(MOST_PASSES - 1):
        last_changes, earlier, listed = folder.last_changes, listed, list_again()
        left = [each for each in _not_in(listed, earlier) if not folder.holds(each.stored.key, each.stored)]
        if not left and not has_changed(folder.last_changes, since=last_changes):
            return listed
    if not (lost := _without_copy(folder, left, _not_in(earlier, listed))):
        return listed
    # They were deleted, or the last pass has missed where they went.
    keys = {each.stored.key for each in listed}
    new = [each for each in list_again() if each.stored.key not in keys]
    # A live log is then read as it was, and so fails by name. Old copies are deleted all the time.
    return listed + new + list(filter(_is_live, _without_copy(folder, lost, new)))


def _not_in(listing: list[Found], files: list[Found]) -> list[Found]:
    versions = {(each.stored.key, each.stored.inode, each.stored.etag) for each in listing}
    return [each for each in files if (each.stored.key, each.stored.inode, each.stored.etag) not in versions]


def _without_copy(folder: ArchiveFolder, left: list[Found], new: list[Found]) -> list[Found]:
    copies = Copies[Found](folder)
    for each in left:
        copies.seek(each, each.stored)
    found = {file for each in new for file in copies.take_held_by(each.stored)}
    return [each for each in left if each not in found]


def _is_live(found: Found) -> bool:
    return found.stored.fingerprint is not None and not rotation.is_rotated(found.stored.key)
