"""The interface between a part's run and whatever takes its matching records."""

from collections.abc import Callable
from typing import NamedTuple

from hydration_core.errors import Reason
from hydration_core.finding.archive import Archive
from hydration_core.jobs.leases import Write
from hydration_core.jobs.model import Bookmark, Job, PartId
from hydration_core.replay.ack_tracker import AckTracker
from hydration_core.scan.reader import Block
from hydration_core.service import Service
from hydration_core.storage.base import StoredObject


class Context(NamedTuple):
    """What a consumer works with."""

    service: Service
    job: Job
    archive: Archive
    part: PartId
    tracker: AckTracker
    # Commits the cursors and the consumer's state now.
    checkpoint: Callable[[], None]
    # The stored size of the objects that the run is to read.
    stored_bytes: int


class Consumer:
    """Serves one run of one part, on the run's own thread. This base class consumes nothing.

    The cursor passes a block once `take` has returned and every batch that the consumer has opened in the
    tracker so far is acknowledged. Each checkpoint commits the cursors, the tracker's counters and
    `unsaved_state` together. So after a crash, the state covers exactly the records that are not read again.
    """

    # If false, a block brings only the number of its matches, which is much quicker.
    needs_records = False
    # If true, each record has its `rank`. A read that goes on from a cursor then filters the records before it too.
    needs_ranks = False
    # If true, it takes each object's records of all times, from the first, wherever the cursor stands.
    needs_whole_objects = False
    # If it settles records in batches, the most in one. Blocks are no larger, so that progress keeps step.
    batch_lines: int | None = None

    def begin_object(self, stored: StoredObject) -> None:
        """Comes before the object's first block."""

    def take(self, stored: StoredObject, bookmark: Bookmark, block: Block) -> None:
        """It ticks as it waits, but only while nothing that it has counted would be read again after a crash."""

    def end_object(self, *, is_whole: bool) -> None:
        """No more of this object's blocks follow. It `is_whole` if it was read to its end without fault."""

    def poll(self) -> None:
        """Called on every tick, and never blocks. Raises the error that ends the run, if there is one."""

    def drain(self) -> None:
        """Blocks until all that it has taken is settled."""

    def finish_started_work(self) -> bool:
        """Starts nothing more, and waits a moment for what is under way. True once nothing is."""
        return True

    def close(self) -> None:
        """Never blocks. What was not settled is read again by the next run."""

    @property
    def waiting_for(self) -> Reason | None:
        """What holds it up right now, for the job's summary."""
        return None

    def unsaved_state(self) -> Write | None:
        """Stores what it has gathered besides the tracker's counters. It is committed exactly once."""
        return None

    def saved(self) -> None:
        """The last `unsaved_state` was committed."""
