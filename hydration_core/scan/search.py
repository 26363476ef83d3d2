"""Finding a range's objects in one process's memory, as a scan and a preview do. A job keeps the same in Postgres."""

from collections.abc import Iterator

from hydration_core.finding.archive import Archive
from hydration_core.finding.found import Found, Reach
from hydration_core.finding.late import Earlier, Start, read_back_to, why_read
from hydration_core.finding.listing import Progress
from hydration_core.scan.ends import Ends
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import TimeRange


class Search:
    """Read what `by_key` gives, and then what `late` gives, until that is nothing. Report each with `note_read`."""

    def __init__(self, archive: Archive, span: TimeRange) -> None:
        self.unchecked_objects = 0
        self._archive = archive
        self._reach = Reach.of(span, archive.source.settings)
        self.to_check: list[Found] = []
        self._root_of_key: dict[str, str] = {}
        self._files: set[str] = set()
        # By root, the objects that start before the range: those not yet read, and whether each start holds lines.
        self._unread: dict[str, list[tuple[int, Found]]] = {}
        self._earlier: dict[str, dict[int, bool]] = {}

    def by_key(self) -> Iterator[Found]:
        for step in self._archive.list_in_steps(self._reach.span, Progress()):
            self.to_check += [found for found in step if not found.why]
            yield from self._once([found for found in step if found.why])

    def note_read(self, key: str, ends: Ends, has_matched: bool) -> None:
        root, start_ms = self._root_of_key.pop(key, None), self._reach.span.start_ms
        if root is not None and ends.first_ms is not None and ends.first_ms < start_ms:
            starts = self._earlier.setdefault(root, {})
            holds_lines = has_matched or ends.last_ms is None or ends.last_ms >= start_ms
            starts[ends.first_ms] = starts.get(ends.first_ms, False) or holds_lines

    def late(self) -> list[StoredObject]:
        wanted = list(self._check())
        for root, unread in self._unread.items():
            starts = sorted(self._earlier[root].items(), reverse=True)
            floor_ms = read_back_to(map(Earlier._make, starts), self._reach.margin_ms)
            assert floor_ms is not None
            wanted += [found for first_ms, found in unread if first_ms > floor_ms]
            unread[:] = [each for each in unread if each[0] <= floor_ms]
        return [found.stored for found in self._once(wanted)]

    def _check(self) -> Iterator[Found]:
        to_check, self.to_check = self.to_check, []
        results = check_all(self._archive, (found.stored for found in to_check))
        for found, result in zip(to_check, results, strict=True):
            start = result if isinstance(result, Start) else None
            first_ms = start and start.first_ms
            is_earlier = first_ms is not None and first_ms < self._reach.span.start_ms
            if first_ms is not None and is_earlier:
                self._earlier.setdefault(found.root, {}).setdefault(first_ms, False)
            if why_read(found, result, self._reach):
                yield found
            elif first_ms is not None and is_earlier:
                self._unread.setdefault(found.root, []).append((first_ms, found))
            self.unchecked_objects += start is None

    def _once(self, wanted: list[Found]) -> Iterator[Found]:
        for found in wanted:
            if (file := found.stored.file_id) not in self._files:
                self._files.update([file] if file else [])
                if found.period:
                    self._root_of_key[found.stored.key] = found.root
                yield found
