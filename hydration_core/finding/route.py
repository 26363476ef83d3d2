"""What the walks of one listing share, and how they divide its keys."""

import threading
from bisect import bisect_left
from collections.abc import Sequence

import msgspec

from hydration_core.finding.dated_keys import DatedKey
from hydration_core.finding.found import Reach
from hydration_core.finding.gaps import Gaps
from hydration_core.finding.key_dates import KeyDates
from hydration_core.finding.sorted_keys import LAST_CHARACTER
from hydration_core.storage.base import Storage, StoredObject

# Each costs a request, which would add up in an archive of many long roots.
_FAR_YEARS_OPENED = 12

Listed = list[tuple[StoredObject, DatedKey | None]]


class Stretch(msgspec.Struct, array_like=True):
    """The keys after one, up to and including another."""

    after: str = ""
    until: str | None = None
    # Its keys are dated outside the margin, so it is listed after all the others.
    is_put_off: bool = False


def may_hold(in_order: list[Stretch], prefix: str) -> bool:
    """Whether a key with the prefix may lie in one of these stretches, which do not overlap."""
    begun = bisect_left(in_order, prefix + LAST_CHARACTER, key=lambda each: each.after)
    return begun > 0 and ((until := in_order[begun - 1].until) is None or prefix <= until)


class Route(msgspec.Struct, frozen=True):
    storage: Storage
    prefix: str
    key_dates: KeyDates
    reach: Reach
    # As the pages so far show them.
    gaps: Gaps
    # Every root shows its last key.
    to_ends: bool = False
    # No leap passes these keys. They are sorted.
    stops: Sequence[str] = ()
    years_to_open: threading.Semaphore = msgspec.field(
        default_factory=lambda: threading.Semaphore(_FAR_YEARS_OPENED)
    )
