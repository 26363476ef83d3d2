import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from hypothesis import given, settings
from hypothesis import strategies as st

from hydration_core.destinations.base import Destination, Limits, Receipt
from hydration_core.destinations.errors import BusyError, RefusedError, TooLargeError
from hydration_core.destinations.registry import open_destination
from hydration_core.destinations.sender import Sender
from hydration_core.destinations.settings import FilesSettings, PostgresSettings
from hydration_core.destinations.throttle import Throttle
from hydration_core.errors import Reason
from tests.core.destinations.lines import counts, numbered
from tests.support.waiting import wait_for


class Scripted(Destination):
    """`script` holds errors to raise and functions that give a receipt. After it, everything is taken."""

    def __init__(self, *script, spans=False, most_lines=None):
        self.limits = Limits(lines=1000, bytes=1 << 20, in_flight=4, spans=spans)
        self.script, self.most_lines = list(script), most_lines
        self.sent, self.times, self.prepared = [], [], 0

    def prepare(self):
        self.prepared += 1

    def send(self, records):
        self.sent.append([record.facets["n"] for record in records])
        self.times.append(time.monotonic())
        if self.most_lines and len(records) > self.most_lines:
            raise TooLargeError("413")
        step = self.script.pop(0) if self.script else lambda _: Receipt()
        if isinstance(step, Exception):
            raise step
        return step(records)


class NoWaiting(threading.Event):
    """A stop that is never set, and notes each wait without sitting it out."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)
        return False


def sized(count):
    records = numbered(count)
    for record in records:
        record.size = 100
    return records


@pytest.fixture
def throttle(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield lambda rate, name="backend": Throttle(client, name, rate)


def test_the_destination_is_prepared_once_and_not_for_nothing():
    destination = Scripted()
    sender = Sender(destination, None)
    assert (counts(sender.deliver([], NoWaiting())), destination.prepared) == ((0, 0, 0), 0)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: sender.deliver(sized(1), NoWaiting()), range(20)))
    assert (destination.prepared, len(destination.sent)) == (1, 20)


def test_backoff_grows_with_jitter_and_ends_with_the_patience():
    error, stops = BusyError("down"), [NoWaiting(), NoWaiting()]
    for stop in stops:
        outcome = Sender(Scripted(*[error] * 99), None, patience=5).deliver(sized(3), stop)
        assert (counts(outcome), outcome.error, outcome.retries) == ((0, 0, 3), error, len(stop.waits))
        assert len(stop.waits) >= 3
        assert stop.waits[:4] == sorted(stop.waits[:4])
        assert sum(stop.waits) <= 5
    assert stops[0].waits != stops[1].waits


def test_only_what_the_backend_asked_for_is_resent():
    destination = Scripted(lambda r: Receipt(rejected=1, reason="no", unsent=r[1::2], error=BusyError("429")))
    outcome = Sender(destination, None).deliver(sized(5), NoWaiting())
    assert destination.sent == [[0, 1, 2, 3, 4], [1, 3]]
    assert (*counts(outcome), outcome.reason, outcome.retries) == (4, 1, 0, "no", 1)


def test_a_refusal_half_way_keeps_what_was_delivered():
    error, records = RefusedError("401"), sized(8)
    outcome = Sender(Scripted(lambda _: Receipt(), error, most_lines=2), None).deliver(records, NoWaiting())
    assert (outcome.delivered, outcome.unsent, outcome.error) == (2, records[2:], error)


def test_a_size_that_was_too_large_is_not_tried_again():
    destination = Scripted(most_lines=2)
    sender = Sender(destination, None)
    sender.deliver(sized(8), NoWaiting())
    sender.deliver(sized(8), NoWaiting())
    assert list(map(len, destination.sent)) == [8, 4] + [2] * 8


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["busy", "large", "refused", "some", "reject"]), max_size=12), st.integers(1, 20)
)
def test_every_line_is_accounted_for_once_whatever_the_backend_does(steps, count):
    taken, dropped = [], []

    def take(records, rejected=0, back=()):
        dropped.extend(records[:rejected])
        taken.extend(record for record in records[rejected:] if record not in back)
        return Receipt(rejected=rejected, unsent=list(back), error=BusyError("429") if back else None)

    kinds = {
        "busy": BusyError("503"),
        "large": lambda records: take(records, 1) if len(records) == 1 else throw(TooLargeError("413")),
        "refused": RefusedError("401"),
        "some": lambda records: take(records, back=records[::2]),
        "reject": lambda records: take(records, 1),
    }
    records = sized(count)
    outcome = Sender(Scripted(*map(kinds.get, steps), *[take] * 40), None).deliver(records, NoWaiting())
    assert (outcome.delivered, outcome.rejected) == (len(taken), len(dropped))
    assert outcome.unsent == [record for record in records if record not in taken + dropped]
    assert sum(counts(outcome)) == count
    assert bool(outcome.unsent) == bool(outcome.error)


def throw(error):
    raise error


def test_stop_ends_a_retry_wait_and_starts_no_request():
    destination, stop = Scripted(BusyError("backend answered 429", retry_after=500)), threading.Event()
    sender = Sender(destination, None, patience=1000)
    with ThreadPoolExecutor(1) as thread:
        delivery = thread.submit(sender.deliver, sized(3), stop)
        reason = wait_for(lambda: sender.waiting_for)
        stop.set()
        outcome = delivery.result(60)
    assert (reason, sender.waiting_for) == (Reason("backend answered 429"), None)
    assert (counts(outcome), outcome.error, len(destination.sent)) == ((0, 0, 3), None, 1)


def test_stop_ends_a_wait_for_the_rate_limit(throttle):
    throttle(1).book(500)
    destination, stop = Scripted(), threading.Event()
    sender = Sender(destination, throttle(1))
    with ThreadPoolExecutor(1) as thread:
        delivery = thread.submit(sender.deliver, sized(3), stop)
        reason = wait_for(lambda: sender.waiting_for)
        stop.set()
        outcome = delivery.result(60)
    assert "max_lines_per_second = 1" in reason.text
    assert (counts(outcome), outcome.error, destination.sent) == ((0, 0, 3), None, [])


def test_the_rate_holds_across_senders_and_in_small_bursts(throttle):
    destination, started = Scripted(), time.monotonic()
    with ThreadPoolExecutor(3) as threads:
        for _ in range(3):
            threads.submit(Sender(destination, throttle(500)).deliver, sized(150), threading.Event())
    assert list(map(len, destination.sent)) == [50] * 9
    assert all(moment - started >= 0.099 * turn for turn, moment in enumerate(sorted(destination.times)))


def test_a_span_waits_for_all_its_lines_and_goes_whole(throttle):
    destination, stop = Scripted(spans=True), NoWaiting()
    Sender(destination, throttle(1)).deliver(sized(100), stop)
    assert list(map(len, destination.sent)) == [100]
    assert 60 < stop.waits[-1] <= 99


def test_each_destination_has_its_own_rate(throttle):
    throttle(1, "one").book(500)
    assert throttle(1, "other").book(1) == 0 < throttle(1, "one").book(1)


def test_nothing_is_sent_while_redis_is_down(throttle, redis_server):
    destination = Scripted()
    sender = Sender(destination, throttle(100), patience=0)
    redis_server.stop()
    outcome = sender.deliver(sized(3), NoWaiting())
    assert isinstance(outcome.error, BusyError)
    assert "Redis is down" in str(outcome.error)
    assert destination.sent == []
    redis_server.start()
    assert counts(sender.deliver(outcome.unsent, NoWaiting())) == (3, 0, 0)


def test_a_low_rate_shrinks_batches_but_never_spans():
    def lines(settings):
        return open_destination("backend", settings, "job").limits.lines

    assert lines(PostgresSettings(max_lines_per_second=100)) == 25 < lines(PostgresSettings())
    assert lines(FilesSettings(url="/x", max_lines_per_second=100)) == lines(FilesSettings(url="/x"))


def test_a_retry_after_holds_back_the_other_batches_too():
    sender, stop = Sender(Scripted(BusyError("429", retry_after=3)), None), NoWaiting()
    sender.deliver(sized(1), NoWaiting())
    sender.deliver(sized(1), stop)
    assert max(stop.waits) > 1


def test_a_destination_that_has_taken_something_gets_the_later_patience_and_no_more():
    busy = BusyError("429", retry_after=60)
    sender = Sender(Scripted(busy, lambda _: Receipt(), busy, lambda _: Receipt(), busy, busy), None, 5, 90)
    outcomes = [counts(sender.deliver(sized(1), NoWaiting())) for _ in range(4)]
    assert outcomes == [(0, 0, 1), (1, 0, 0), (1, 0, 0), (0, 0, 1)]
