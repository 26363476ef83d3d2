"""What an archive holds, gathered from the keys at the two ends of each root."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from posixpath import basename

import msgspec

from hydration_core.finding.dated_keys import DatedKey
from hydration_core.finding.dates import DAY, UNITS
from hydration_core.finding.layouts import holds_logs
from hydration_core.finding.modified import is_modified_before
from hydration_core.finding.neighbours import FEW_OBJECTS
from hydration_core.finding.route import Listed
from hydration_core.finding.zones import Samples, Shown, in_utc, is_named_at_close
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import ALL_TIME, Period

_SAMPLES = 3
# Further roots are taken together, so that memory stays flat.
_MOST_ROOTS = 1000
_OTHER_ROOTS = "\0"
# Among so many, live files are sought once the roots are known.
_MOST_UNDATED = 1000
_SPELT = dict(zip(UNITS, ("YYYY", "MM", "DD", "HH", "MM", "SS"), strict=True))
_UNDATED = "no date in the key"


class RootEnds(msgspec.Struct):
    # From the start of its first key's period to the end of its last one's.
    period: Period
    # The length of its last key's period.
    last_key_ms: int = 0
    last_periods: list[Period] = []
    first_modified_ms: int = ALL_TIME.end_ms
    count: int = 0
    is_named_by_day: bool = False
    # What stands before the date in its latest key, less any separator.
    stem: str = ""
    earliest: Samples = msgspec.field(default_factory=Samples)
    latest: Samples = msgspec.field(default_factory=lambda: Samples(keeps_latest=True))

    @property
    def states_a_span(self) -> bool:
        """A few names with a day in them may be versions or exports."""
        return self.count > FEW_OBJECTS or not self.is_named_by_day


class ArchiveEnds:
    def __init__(self) -> None:
        self.roots: dict[str, RootEnds] = {}
        self._layouts: dict[str, None] = {}
        self._newest: list[tuple[int, StoredObject]] = []
        self._newest_undated: list[StoredObject] = []

    @property
    def layouts(self) -> list[str]:
        return sorted(self._layouts, key=lambda name: name == _UNDATED)

    @property
    def samples(self) -> list[StoredObject]:
        """A few recent objects that are not cold."""
        return [stored for _, stored in self._newest]

    @property
    def live_files(self) -> list[StoredObject]:
        """The newest few with no date after which a root's files are named: app.log for old/app.log-20240703."""
        stems = {root.stem for root in self.roots.values()} - {""}
        names = set(map(basename, stems)) - {""}
        live = [each for each in self._newest_undated if names & _stems(basename(each.key)) and not each.cold]
        # The newest may be other hosts', so those beside their rotated files have places of their own.
        beside = [each for each in live if stems & _stems(each.key)][:_SAMPLES]
        return beside + [each for each in live[:_SAMPLES] if each not in beside]

    def span(
        self,
        earliest: dict[str, list[Shown]],
        latest: dict[str, list[Shown]],
        likely_offsets: Sequence[dict[str, int]] = (),
    ) -> Period | None:
        """Takes, by root, what its samples have shown. A likely offset may widen the span, but not cut it."""
        if not (spanning := self._spanning(earliest)):
            return None
        periods = []
        for name, root in self.roots.items():
            at_start, at_end = earliest.get(name, []), latest.get(name, [])
            if name in spanning:
                periods.append(in_utc(root.period, at_start, at_end))
                periods += [root.period.shifted(-each[name]) for each in likely_offsets if name in each]
            else:
                periods += [each.records for each in at_start + at_end if each.is_near_key]
        return reduce(Period.joined, periods)

    def key_hours(self, earliest: dict[str, list[Shown]]) -> int:
        """How many hours the newest key stands for."""
        newest = max(self._spanning(earliest).values(), key=lambda root: root.period.end_ms, default=None)
        return max(1, newest.last_key_ms // HOUR_MS) if newest else 1

    def _spanning(self, earliest: dict[str, list[Shown]]) -> dict[str, RootEnds]:
        """The roots whose keys count. Logrotate's few files make no span that would leave out others' lines."""
        roots = {
            name: root
            for name, root in self.roots.items()
            if root.states_a_span or is_named_at_close(earliest.get(name, []))
        }
        stems = {root.stem for root in roots.values()}
        # Each begins where the rotated files beside it end, and its own end is looked at.
        followers = [each for each in self.live_files if stems & _stems(each.key)]
        leaves_none_out = len(roots) == len(self.roots) and followers == self._newest_undated
        return roots if leaves_none_out or any(root.states_a_span for root in roots.values()) else {}

    def last_gap_ms(self, dated: DatedKey) -> int | None:
        """The least between its root's last keys. A writer's objects outlast their keys by no more than that."""
        root = self.roots.get(dated.root)
        periods = root.last_periods if root else []
        gaps = (later.start_ms - earlier.end_ms for earlier, later in pairwise(periods))
        return min(gaps, default=None)

    def has_true_times(self, dated: DatedKey) -> bool:
        """An object of its root was modified before this key's period ended, so the root was not copied since."""
        root = self.roots.get(dated.root)
        return root is not None and root.first_modified_ms < dated.main.period.end_ms

    def take(self, listed: Listed) -> None:
        for stored, dated in listed:
            if not holds_logs(stored):
                continue
            if dated:
                stored = dated.with_period(stored)
                self._take_dated(stored, dated)
            else:
                self._layouts[_UNDATED] = None
                self._newest_undated.append(stored)
            if not stored.cold:
                self._newest.append((dated.applying[-1].period.start_ms if dated else 0, stored))
        self._newest = sorted(self._newest, key=lambda each: _age_order(*each), reverse=True)[:_SAMPLES]
        self._newest_undated.sort(key=lambda each: -(each.modified_ms or 0))
        del self._newest_undated[_MOST_UNDATED:]

    def _take_dated(self, stored: StoredObject, dated: DatedKey) -> None:
        date = dated.nearest(dated.main.period)
        name = dated.root if dated.root in self.roots or len(self.roots) < _MOST_ROOTS else _OTHER_ROOTS
        if name not in self.roots or name == _OTHER_ROOTS:
            self._layouts[_in_words(stored.key, dated)] = None
        is_named_by_day = dated.is_only_named and len(date.date) == DAY
        root = self.roots.setdefault(name, RootEnds(date.period, is_named_by_day=is_named_by_day))
        if date.period.end_ms >= root.period.end_ms:
            root.last_key_ms = date.period.end_ms - date.period.start_ms
            root.stem = stored.key[: dated.main.start].rstrip("-_.")
        root.period = root.period.joined(date.period)
        root.count += 1
        if name != _OTHER_ROOTS:
            if stored.modified_ms and is_modified_before(stored, root.first_modified_ms):
                root.first_modified_ms = stored.modified_ms
            root.last_periods = sorted({*root.last_periods, date.period})[-_SAMPLES:]
            root.earliest.offer(stored, dated, date.period)
            root.latest.offer(stored, dated, date.period)


def _stems(live_file: str) -> set[str]:
    """Rotation puts the date after its name, or before its extension."""
    return {live_file, live_file.rpartition(".")[0]}


def _age_order(key_ms: int, stored: StoredObject) -> tuple[int, int, int, str]:
    """Part 10 is newer than part 9."""
    return key_ms, stored.modified_ms or 0, len(stored.key), stored.key


def _in_words(key: str, dated: DatedKey) -> str:
    date = dated.main
    if date.layout:
        return f"{date.layout.name} ({re.sub('%(.)', lambda unit: _SPELT[unit[1]], ''.join(date.layout.steps[:2]))})"
    text, at = "", key.rfind("/", 0, date.start) + 1 if date.is_filed else date.start
    for unit, (start, end) in date.places.items():
        text, at = text + key[at:start] + _SPELT[unit], end
    return f"dated folders ({text}/)" if date.is_filed else f"dated names ({text})"
