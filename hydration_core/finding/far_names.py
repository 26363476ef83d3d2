"""An unknown writer's file may be open for months. Its far name is trusted only among many like it."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from hydration_core.finding.found import Found
from hydration_core.finding.neighbours import FEW_OBJECTS, Name
from hydration_core.record import HOUR_MS

# So many files that are in no series may all be open at once.
_MOST_OPEN_FILES = 500
# A file that is so many times the usual size has likely been open for longer than the others.
_LARGE = 4


class Band(msgspec.Struct, array_like=True):
    """Far names that are alike, and about equally far. Many prove a habit."""

    most: int
    count: int = 0
    size: int = 0
    held: list[Found] = []

    def hold(self, found: Found) -> None:
        self.count, self.size = self.count + 1, self.size + found.stored.size
        self.held.append(found)
        if self.count > self.most:
            self.held = sorted(self.held, key=lambda each: each.stored.size)[-FEW_OBJECTS:]

    def to_check(self) -> list[Found]:
        least = _LARGE * self.size / self.count if self.count > self.most else 0
        return [found for found in self.held if found.stored.size >= least]


class FarNames(msgspec.Struct, array_like=True):
    """Those of one root."""

    bands: dict[str, Band] = {}

    def take(self, name: Name, has_true_times: bool) -> Iterator[Found]:
        """Yields it, if it is to be checked whatever follows."""
        is_before, distance_ms = name.is_before, name.distance_ms
        # Cold storage must not fail a job for a name that comes long after its range.
        name.found = replace(name.found, is_needed_unchecked=is_before and name.found.may_last)
        if name.is_called_for or (is_before and has_true_times):
            yield name.found
        else:
            # Each band reaches twice as far from the range as the one before it.
            band = f"{is_before} {(distance_ms // (24 * HOUR_MS)).bit_length()} {name.series}"
            most = _MOST_OPEN_FILES if is_before and name.series is None else FEW_OBJECTS
            self.bands.setdefault(band, Band(most)).hold(replace(name.found, is_far_off_copy=True))

    def close(self) -> list[Found]:
        return [found for band in self.bands.values() for found in band.to_check()]
