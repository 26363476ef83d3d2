"""Finding a range's objects in one process's memory, as a scan and a preview do. A job keeps the same in Postgres."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found, Reach
from hydration_core.finding.late import Earlier, Start, as_earlier, read_back_to, start_in_root, why_read
from hydration_core.finding.listing import Progress
from hydration_core.scan.ends import Ends
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange

Listing = Callable[[TimeRange, Progress], Iterator[Iterable[Found]]]


class Search:
    """Read what `by_key` gives, and then what `late` gives, until that is nothing. Report each with `note_read`."""

    def __init__(self, archive: Archive, span: TimeRange, list_in_steps: Listing | None = None) -> None:
        """By default, it takes the archive's own listing."""
        self.unchecked_objects = self.skipped_objects = 0
        self._list_in_steps = list_in_steps or archive.list_in_steps
        self._archive = archive
        self._reach = Reach.of(span, archive.source.settings)
        self.to_check: list[Found] = []
        self.progress = Progress()
        self._root_of_key: dict[str, str] = {}
        # The own keys and the ids of those files given so far that another path may reach.
        self._files: set[str] = set()
        # By root, the objects that start before the range: those not yet read, and whether each start holds lines.
        self._unread: dict[str, list[tuple[int, Found]]] = {}
        self._earlier: dict[str, dict[int, bool]] = {}

    def by_key(self) -> Iterator[Found]:
        for found in self._each_file_once():
            if found.skip:
                self._note_skipped(found)
            elif found.why:
                yield found
            else:
                self.to_check.append(found)

    def _each_file_once(self) -> Iterator[Found]:
        """Of the paths that call for a file, only the first. All that are to be checked stay."""
        by_link = []
        for found in self._listed(self.progress):
            if not found.why:
                yield found
            elif found.stored.link_key:
                by_link.append(found)
            elif self._is_first(found, may_come_again=False):
                yield found
        # Nothing shows that a link leads to a file, so a second listing tells which targets were given already.
        targets = {found.stored.key for found in by_link} | {
            found.stored.target_key for found in self.to_check
        }
        if targets - {None}:
            given = (
                found.stored.key
                for found in self._listed(Progress())
                if found.why and not found.stored.link_key
            )
            self._files.update(key for key in given if key in targets)
        yield from filter(self._is_first, by_link)

    def note_read(self, key: str, ends: Ends, has_matched: bool) -> None:
        root, start_ms = self._root_of_key.pop(key, None), self._reach.span.start_ms
        if root is not None and ends.first_ms is not None and ends.first_ms < start_ms:
            holds_lines = has_matched or ends.last_ms is None or ends.last_ms >= start_ms
            self._note_earlier(root, Earlier(ends.first_ms, holds_lines))

    def late(self) -> list[StoredObject]:
        wanted = list(self._check())
        for root, unread in self._unread.items():
            starts = sorted(self._earlier[root].items(), reverse=True)
            floor_ms = read_back_to(map(Earlier._make, starts), self._reach.margin_ms)
            assert floor_ms is not None
            wanted += [found for first_ms, found in unread if first_ms > floor_ms]
            unread[:] = [each for each in unread if each[0] <= floor_ms]
        return [found.stored for found in wanted if self._is_first(found)]

    def _check(self) -> Iterator[Found]:
        to_check, self.to_check = self.to_check, []
        results = check_all(self._archive, (found.stored for found in to_check))
        for found, result in zip(to_check, results, strict=True):
            first_ms = start_in_root(found, result)
            is_earlier = first_ms is not None and first_ms < self._reach.span.start_ms
            if first_ms is not None and is_earlier:
                self._note_earlier(found.root, Earlier(first_ms, False))
            if why_read(found, result, self._reach):
                yield found
            elif first_ms is not None and is_earlier:
                self._unread.setdefault(found.root, []).append((first_ms, found))
            self.unchecked_objects += not isinstance(result, Start)

    def _listed(self, progress: Progress) -> Iterator[Found]:
        return chain.from_iterable(self._list_in_steps(self._reach.span, progress))

    def _note_skipped(self, found: Found) -> None:
        self.skipped_objects += 1
        self._root_of_key.pop(found.stored.key, None)
        if earlier := as_earlier(found, self._reach):
            self._note_earlier(found.root, earlier)

    def _note_earlier(self, root: str, earlier: Earlier) -> None:
        starts = self._earlier.setdefault(root, {})
        starts[earlier.first_ms] = starts.get(earlier.first_ms, False) or earlier.holds_lines

    def _is_first(self, found: Found, may_come_again: bool = True) -> bool:
        """False if its file was given by another path. Otherwise, notes that it is given now."""
        stored = found.stored
        file_id = stored.file_id if stored.has_other_paths else None
        own_key = (stored.target_key or stored.key) if may_come_again else None
        if file_id in self._files or own_key in self._files:
            return False
        self._files.update(filter(None, [file_id, own_key]))
        if found.period:
            self._root_of_key[stored.key] = found.root
        return True
