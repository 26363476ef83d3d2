"""A real run: it transforms the matches, and sends them to the job's destination."""

from hydration_core import durations
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.sender import Sender
from hydration_core.destinations.throttle import Throttle
from hydration_core.errors import Reason
from hydration_core.jobs import addresses
from hydration_core.jobs.model import Bookmark
from hydration_core.record import HOUR_MS, Seat
from hydration_core.replay.batcher import Batcher
from hydration_core.replay.consumers.base import Consumer, Context
from hydration_core.replay.transform import Transform, delivered_origin, job_tags
from hydration_core.replay.window import window_of
from hydration_core.scan.reader import Block
from hydration_core.storage.base import StoredObject
from hydration_core.ticks import tick

# Lines sent and not yet checkpointed: the most that a killed process can repeat.
MOST_UNSAVED = 20_000
# A part that is given back fetches its object again from the start. So a larger part than this sits out a
# busy destination for longer: long enough for a quota that is renewed each minute.
_SMALL_PART_BYTES = 4 * 2**20
_LARGE_PART_PATIENCE = 90


class Sending(Consumer):
    needs_records = True

    def __init__(self, context: Context) -> None:
        service, job, spec = context.service, context.job, context.job.spec
        settings = addresses.destination_of(service, job)
        rate = settings.max_lines_per_second
        self._context = context
        self._transform = Transform(spec.tags | job_tags(job.id, spec.retention, settings), spec.shift_ms)
        self._destination = open_destination(spec.destination, settings, job.id)
        self.needs_ranks = self._destination.needs_ranks
        self.batch_lines = self._destination.limits.lines
        self._clock_hour = (spec.span.start_ms + spec.shift_ms) // HOUR_MS + context.part.hour
        throttle = Throttle(service.redis, spec.destination, rate) if rate else None
        self._batcher = Batcher(
            Sender(self._destination, throttle, later_patience=_later_patience(context)),
            self._destination.limits,
            window_of(job.id, self._destination.limits.in_flight, settings.timeout_seconds),
            context.tracker,
            before_sending=self._bound_repeats,
        )

    def take(self, stored: StoredObject, bookmark: Bookmark, block: Block) -> None:
        records = self._context.tracker.unsettled(bookmark.number, block.records)
        if records:
            origin = delivered_origin(self._context.job.id, stored, bookmark)
            self._transform.apply(records, origin)
        if self.needs_ranks:
            seat = Seat(self._clock_hour, bookmark.number, bookmark.restarts)
            for record in records:
                record.seat = seat
        self._batcher.add(bookmark.number, records)

    def end_object(self, *, is_whole: bool) -> None:
        self._batcher.end_object()

    def poll(self) -> None:
        self._batcher.collect()
        if self._batcher.error:
            raise self._batcher.error

    def drain(self) -> None:
        self._batcher.drain()

    def finish_started_work(self) -> bool:
        self._batcher.stop()
        self._batcher.collect(timeout=0.1)
        return not self._batcher.lines_in_flight

    def close(self) -> None:
        self._batcher.stop()
        self._destination.close()

    @property
    def waiting_for(self) -> Reason | None:
        return self._batcher.waiting_for

    def _bound_repeats(self, lines: int) -> None:
        if self._context.tracker.unsaved_lines + self._batcher.lines_in_flight + lines > MOST_UNSAVED:
            self._context.checkpoint()
            tick()


def _later_patience(context: Context) -> float:
    if context.stored_bytes <= _SMALL_PART_BYTES:
        return 0
    return min(_LARGE_PART_PATIENCE, durations.seconds(context.service.settings.max_outage))
