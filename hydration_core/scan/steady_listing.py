"""A listing for those who read nothing until it has ended. In a folder, no rotation has passed behind it."""

from collections.abc import Callable, Iterator
from itertools import chain

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found
from hydration_core.finding.listing import Progress
from hydration_core.scan.copies import Copies
from hydration_core.source import ArchiveSettings
from hydration_core.storage.folder import rotation
from hydration_core.storage.folder.archive import ArchiveFolder
from hydration_core.storage.folder.changes import MOST_PASSES, has_changed
from hydration_core.time_range import TimeRange

# Files may go on leaving while it looks for those that have left.
_MOST_PASSES_FOR_LOST = 2 * MOST_PASSES


def steady_listing(archive: Archive, span: TimeRange, progress: Progress) -> Iterator[list[Found]]:
    """As `Archive.list_in_steps`. Where one may have passed, it lists until the folders hold still."""
    steps, folder = archive.list_in_steps(span, progress), archive.storage
    if not isinstance(folder, ArchiveFolder):
        yield from steps
        return

    def list_again() -> list[Found]:
        return list(chain.from_iterable(archive.list_in_steps(span, Progress())))

    listed = list(chain.from_iterable(steps))
    if folder.may_have_missed_a_rotation:
        listed = _steadied(folder, archive.source.settings, span, listed, list_again)
    yield listed


def _steadied(
    folder: ArchiveFolder,
    settings: ArchiveSettings,
    span: TimeRange,
    listed: list[Found],
    list_again: Callable[[], list[Found]],
) -> list[Found]:
    # By file, the last pass that had it.
    last_seen: dict[Found, int] = {}
    first, lost = listed, list[Found]()
    for passes in range(2, _MOST_PASSES_FOR_LOST + 1):
        last_changes, earlier, listed = folder.last_changes, listed, list_again()
        keys = {each.stored.key for each in listed}
        left = [
            each
            for each in _not_in(listed, earlier)
            if each.stored.key not in keys or not folder.holds(each.stored.key, each.stored)
        ]
        if not left and not has_changed(folder.last_changes, since=last_changes):
            return listed
        last_seen |= dict.fromkeys(left, passes - 1)
        if passes >= MOST_PASSES:
            # One that so many passes in a row have lacked was deleted.
            sought = [each for each, seen in last_seen.items() if passes - seen < MOST_PASSES]
            copies = Copies[Found](folder, settings, span)
            lost = _without_copy(copies, _not_renamed(sought, listed), _not_in(first, listed))
            if not lost:
                break
    # These are read as they were, and so fail by name.
    return listed + lost


def _not_in(listing: list[Found], files: list[Found]) -> list[Found]:
    versions = {(each.stored.key, each.stored.inode, each.stored.etag) for each in listing}
    return [each for each in files if (each.stored.key, each.stored.inode, each.stored.etag) not in versions]


def _not_renamed(left: list[Found], listed: list[Found]) -> list[Found]:
    """A quiet file has no fingerprint to know its compressed copy by, so its name has to do."""
    unchanged = {(each.stored.inode, each.stored.etag) for each in listed}
    unpacked = {key for each in listed for key in rotation.keys_before_packing(each.stored.key)}
    return [
        each
        for each in left
        if (each.stored.inode, each.stored.etag) not in unchanged
        and (each.stored.fingerprint is not None or each.stored.key not in unpacked)
    ]


def _without_copy(copies: Copies[Found], left: list[Found], new: list[Found]) -> list[Found]:
    for each in left:
        copies.seek(each, each.stored)
    found = {file for each in new for file in copies.take_held_by(each.stored)}
    return [each for each in left if each not in found]
