"""Whatever order the answers come in, and wherever the work stops, each record is delivered once."""

import copy
import random

import pytest

from hydration_core.destinations.sender import Outcome
from hydration_core.jobs.model import Bookmark, Counters
from hydration_core.record import Record
from hydration_core.replay.ack_tracker import AckTracker, Mark


def run_once(chance, objects, counters, bookmarks, delivered):
    tracker, out = AckTracker(counters), []
    tracker.track(copy.deepcopy(list(bookmarks.values())))

    def answer(batch):
        records = [record for each in batch.records.values() for record in each]
        unsent = [record for record in records if chance.random() < 0.3] if chance.random() < 0.2 else []
        delivered.extend(record.message for record in records if record not in unsent)
        tracker.acknowledge(batch, Outcome(delivered=len(records) - len(unsent), unsent=unsent))

    batch = None
    for number, (length, matching) in objects.items():
        cursor = bookmarks[number].cursor
        while bookmarks[number].state == "pending" and cursor < length and chance.random() > 0.05:
            end = min(length, cursor + chance.randint(1, 9))
            block = [
                Record(0, f"{number}/{at}", {}, {}, at, origin=str(number))
                for at in range(cursor, end)
                if at in matching
            ]
            for record in tracker.unsettled(number, block):
                batch = batch or tracker.open_batch()
                batch.records.setdefault(number, []).append(record)
                if chance.random() < 0.25:
                    out.append(batch)
                    batch = None
            state, passed_over = (
                "read" if end == length else "pending",
                len(set(range(cursor, end)) - matching),
            )
            tracker.mark(Mark(number, cursor := end, 0, state, undated_outside=passed_over))
            while out and chance.random() < 0.4:
                answer(out.pop(chance.randrange(len(out))))
    for each in [*out, batch] if batch and chance.random() < 0.7 else out:
        answer(each)
    point = tracker.checkpoint()
    return point.counters, bookmarks | {bookmark.number: bookmark for bookmark in point.bookmarks}


@pytest.mark.parametrize("seed", range(5))
def test_stopping_and_going_on_neither_loses_nor_repeats(seed):
    chance = random.Random(seed)
    for _ in range(100):
        lengths = [chance.randint(1, 40) for _ in range(chance.randint(1, 4))]
        objects = {
            n: (size, {at for at in range(size) if chance.random() < 0.6}) for n, size in enumerate(lengths)
        }
        counters, bookmarks, delivered = (
            Counters(),
            {number: Bookmark(number=number) for number in objects},
            [],
        )
        while any(bookmark.state == "pending" for bookmark in bookmarks.values()):
            counters, bookmarks = run_once(chance, objects, counters, bookmarks, delivered)
            assert counters.delivered_lines == len(delivered)
            for bookmark in bookmarks.values():
                settled = [at for first, end in bookmark.settled() for at in range(first, end)]
                ranges = [(0, bookmark.cursor), *bookmark.ahead]
                assert settled == sorted({at for first, end in ranges for at in range(first, end)})
        expected = [f"{number}/{at}" for number, (_, matching) in objects.items() for at in matching]
        assert sorted(delivered) == sorted(expected)
        assert (counters.total_lines, counters.filtered_lines) == (sum(lengths), len(expected))
        assert counters.undated_lines_outside == sum(lengths) - len(expected)
        assert all(bookmark.ahead == [] for bookmark in bookmarks.values())
