"""After an outage, a shipper's first objects start with live lines, and have its backlog behind them."""

import pytest

from hydration_core.finding.found import Reach
from hydration_core.finding.gaps import Gaps
from hydration_core.finding.listing import Progress
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.paces import as_json, evenly, events, timeless_gzip
from tests.support.searching import ONE_HOUR, search_and_read

pytestmark = pytest.mark.usefixtures("checks_in_turn")

NATIVE = "%Y%m%d/%H/p{n}.gz"
OTEL = "year=%Y/month=%m/day=%d/hour=%H/minute=%M/logs_{n}.json.gz"
FIREHOSE = "%Y/%m/%d/%H/stream-1-%Y-%m-%d-%H-%M-05-{id}.gz"
LOGSTASH = "ls.s3.{id}-1111-4222-8333-444455556666.%Y-%m-%dT%H.%M.part0.txt.gz"
BACKLOG = evenly(40 * MINUTE, 10 * MINUTE, 20)


def batch(start_ms, backlog=()):
    return timeless_gzip(as_json(events([*evenly(start_ms, MINUTE, 1000), *backlog, T0 + start_ms + MINUTE])))


def after_outage(template, down_ms, back_ms, backlog_at_ms, offset_ms=0, since_ms=-9 * HOUR):
    """An object every half hour, but for the outage. One of those that follow it has the backlog."""
    starts = [ms for ms in range(since_ms, back_ms + 9 * HOUR, HOUR // 2) if not down_ms <= ms < back_ms]
    return {
        key_at(template, T0 + ms + offset_ms, n): batch(ms, BACKLOG * (ms == backlog_at_ms))
        for n, ms in enumerate(starts)
    }


def listed_in(archive):
    return [each for step in archive.list_in_steps(ONE_HOUR, Progress()) for each in step]


def backlog_in(records):
    return [ms for each in records if (ms := each.time_ns // 10**6) in BACKLOG]


@pytest.mark.parametrize(
    ("template", "offset_hours"),
    [
        (NATIVE, 0),
        (FIREHOSE, 0),
        (FIREHOSE, 5.5),
        (OTEL, 9),
        (OTEL, -10),
        ("logs/%Y-%m-%d/%H/{n}.gz", 0),
        (LOGSTASH, 0),
        ("dt=%Y-%m-%d/s-1-%Y-%m-%d-%H-%M-05-{id}.gz", 0),
    ],
)
@pytest.mark.parametrize(
    ("down_hours", "back_hours", "backlog_hours"),
    [(0.5, 4, 4), (-2, 4.5, 5.5), (1.5, 3.5, 3.5), (0.5, 14, 14.5)],
    ids=["down in the range", "sent in the next hour", "down with a full buffer", "a night"],
)
def test_a_backlog_behind_live_lines_is_found(template, offset_hours, down_hours, back_hours, backlog_hours):
    times = (round(each * HOUR) for each in (down_hours, back_hours, backlog_hours, offset_hours))
    records, _ = search_and_read(archive_of(after_outage(template, *times)))
    assert backlog_in(records) == BACKLOG


def test_only_the_first_two_hours_after_the_gap_are_read():
    _, keys = search_and_read(archive_of(after_outage(NATIVE, HOUR // 2, 4 * HOUR, 4 * HOUR)))
    assert {key[9:11] for key in keys} == {"09", "10", "14", "15"}


@pytest.mark.parametrize(
    ("template", "down_hours", "back_hours"),
    [
        (NATIVE, 3, 6),
        (NATIVE, -9, 4),
        (NATIVE, -2, -1),
        ("%Y/%m/%d/%H/%Y%m%d%H_{n}.gz", 0.5, 18),
        ("E1EXAMPLE.%Y-%m-%d-%H.{id}.gz", 0.5, 4),
        (NATIVE, 0.5, 7 * 24 + 1),
        (NATIVE, 20, 60),
    ],
    ids=[
        "a later gap",
        "a root that begins later",
        "an earlier gap",
        "Fluentd",
        "AWS",
        "over a week",
        "a later weekend",
    ],
)
def test_other_gaps_cost_no_read(template, down_hours, back_hours):
    objects = after_outage(template, down_hours * HOUR, back_hours * HOUR, None)
    _, keys = search_and_read(archive_of(objects, timezone="UTC"))
    assert max(keys, default="") < key_at(template, T0 + 2 * HOUR)


def test_one_roots_gap_shows_beside_anothers_keys():
    down = after_outage(f"web-1/{NATIVE}", HOUR // 2, 4 * HOUR, 4 * HOUR)
    records, _ = search_and_read(archive_of(down | after_outage(f"web-2/{NATIVE}", 0, 0, None)))
    assert backlog_in(records) == BACKLOG


@pytest.mark.parametrize("page_size", [7, 30, 100])
@pytest.mark.parametrize("has_gap", [False, True])
def test_the_order_of_a_listings_pages_neither_makes_nor_hides_a_gap(page_size, has_gap):
    starts = [ms for ms in range(-72 * HOUR, 50 * HOUR, 6 * MINUTE) if not (has_gap and 0 < ms < 4 * HOUR)]
    objects = {key_at(NATIVE, T0 + ms, n): as_json(events([T0 + ms])) for n, ms in enumerate(starts)}
    archive = archive_of(objects, page_size=page_size, remote=True)
    _, keys = search_and_read(archive)
    assert {key[:11] for key in keys if key > "20240703/11"} == (
        {"20240703/14", "20240703/15"} if has_gap else {"20240703/11"}
    )


@pytest.mark.parametrize("template", [NATIVE, OTEL, "logs/%Y-%m-%d/%H/{n}.gz"])
@pytest.mark.parametrize("down_hours", [0.5, -30])
def test_so_is_one_after_a_weekend(template, down_hours):
    objects = after_outage(template, down_hours * HOUR, 60 * HOUR, 61 * HOUR, since_ms=-40 * HOUR)
    assert backlog_in(search_and_read(archive_of(objects))[0]) == BACKLOG
    assert backlog_in(search_and_read(archive_of(objects, horizon="0s"))[0]) == []


@pytest.mark.parametrize("template", [OTEL, "%Y/%-m/%-d/%-H/{id}.gz", LOGSTASH])
def test_hours_that_a_listing_has_not_come_to_are_no_gap_past_the_horizon(template):
    starts = range(-72 * HOUR, 9 * DAY, 6 * MINUTE)
    archive = archive_of([key_at(template, T0 + ms, n) for n, ms in enumerate(starts)], 20, remote=True)
    assert max(each.period.start_ms for each in listed_in(archive)) < T0 + 26 * HOUR


def test_a_weekend_that_begins_after_the_range_in_any_zone_costs_no_check():
    archive = archive_of(after_outage(OTEL, 20 * HOUR, 60 * HOUR, None))
    assert max(each.period.start_ms for each in listed_in(archive)) < T0 + 20 * HOUR


def test_old_days_that_are_written_anew_end_no_gap():
    written = key_at("%Y%m%d_%H%M%S_00001_abcde.gz", T0 + 4 * DAY)
    rewritten = [key_at("dt=%Y-%m-%d/", T0 + day * DAY) + written for day in range(-150, -100)]
    daily = [key_at("dt=%Y-%m-%d/%Y%m%d_%H%M%S_00001_abcde.gz", T0 + day * DAY) for day in range(-160, -150)]
    listed = listed_in(archive_of(daily + rewritten))
    assert listed and not any(each.backlog_ms for each in listed)


def test_a_gap_east_of_utc_is_followed_with_a_horizon_shorter_than_the_offset():
    objects = after_outage(NATIVE, 0, 30 * HOUR, 30 * HOUR, 9 * HOUR)
    assert backlog_in(search_and_read(archive_of(objects, horizon="6h"))[0]) == BACKLOG


def test_a_folder_may_state_the_hosts_day_and_a_name_the_time_in_utc():
    starts = [ms for ms in range(-9 * HOUR, 15 * HOUR, HOUR // 2) if not HOUR // 2 <= ms < 6 * HOUR]
    objects = {
        key_at("dt=%Y-%m-%d/", T0 + ms + 9 * HOUR)
        + key_at("s-1-%Y-%m-%d-%H-%M-05-{id}.gz", T0 + ms, n): batch(ms, BACKLOG * (ms == 6 * HOUR))
        for n, ms in enumerate(starts)
    }
    assert backlog_in(search_and_read(archive_of(objects))[0]) == BACKLOG


def test_earlier_pages_that_are_put_off_do_not_hide_a_weekend():
    starts = [*range(-72 * HOUR, HOUR, 6 * MINUTE), 60 * HOUR]
    archive = archive_of([key_at(OTEL, T0 + ms) for ms in starts], 20, remote=True)
    assert [each.period.start_ms for each in listed_in(archive) if each.backlog_ms > DAY] == [T0 + 60 * HOUR]


@pytest.mark.parametrize("template", [NATIVE, OTEL, FIREHOSE, "logs/%Y-%m-%d/%H/{n}.gz"])
@pytest.mark.parametrize("page_size", [3, 30])
@pytest.mark.parametrize(
    ("down_hours", "back_hours"), [(-60, 60), (-3, 25), (-3, 60), (9, 25), (9, 26), (9, 160)]
)
def test_no_leap_passes_the_two_hours_after_a_gap(template, page_size, down_hours, back_hours):
    starts = [
        *range(-40 * DAY, -5 * DAY, 12 * HOUR),
        *range(-5 * DAY, down_hours * HOUR, 15 * MINUTE),
        *range(back_hours * HOUR, 10 * DAY, 15 * MINUTE),
    ]
    keys = {ms: key_at(template, T0 + ms, n) for n, ms in enumerate(starts)}
    listed = listed_in(archive_of(list(keys.values()), page_size, remote=True))
    late = [each.stored.key for each in listed if each.backlog_ms and each.period.start_ms > T0 + 20 * HOUR]
    assert sorted(late) == sorted(f"a/{keys[back_hours * HOUR + n * 15 * MINUTE]}" for n in range(8))


@pytest.mark.parametrize("back_hours", [21, 22, 23, 45])
def test_so_does_an_evenings_folder_show_that_the_others_are_hours(back_hours):
    """Seven hours west of UTC, the shipper is back just after midnight."""
    back_ms = back_hours * HOUR
    objects = after_outage(NATIVE, HOUR // 2, back_ms, back_ms, -7 * HOUR, since_ms=-2 * DAY)
    assert backlog_in(search_and_read(archive_of(objects))[0]) == BACKLOG


@pytest.mark.parametrize("first", [0, 1])
def test_of_the_next_days_shards_only_the_first_hours_are_read(first):
    objects = {
        key_at(f"%Y/%m/%d/{shard:02}/p{hour:02}", T0 + day * DAY): batch(day * DAY + (hour - 10) * HOUR)
        for day in range(2)
        for shard in range(first, first + 4)
        for hour in (0, 5)
    }
    _, keys = search_and_read(archive_of(objects))
    assert [key[8:] for key in keys if "07/04" in key] == [f"04/{first + n:02}/p00" for n in range(2)]


def test_a_time_in_the_name_shows_that_such_a_folder_is_an_hour():
    """Seven hours west of UTC, the shipper is back at midnight."""
    objects = after_outage(FIREHOSE, HOUR // 2, 21 * HOUR, 21 * HOUR, -7 * HOUR)
    assert backlog_in(search_and_read(archive_of(objects))[0]) == BACKLOG


@pytest.mark.parametrize("back_hours", [4, 60])
def test_a_cold_object_is_not_restored_for_a_gap_alone(back_hours):
    archive = archive_of(after_outage(OTEL, HOUR // 2, back_hours * HOUR, None))
    archive.storage.is_cold = True
    listed = listed_in(archive)
    assert not any(each.backlog_ms for each in listed)
    assert max(each.period.start_ms for each in listed) < T0 + 25 * HOUR


def test_few_hours_are_kept_however_many_a_root_has():
    archive, hours = archive_of([]), {}
    gaps = Gaps(Reach.of(ONE_HOUR, archive.source.settings), hours)
    for hour in range(-2000, 2000):
        gaps.note(archive.key_dates.read(key_at(f"a/{NATIVE}", T0 + hour * HOUR)))
    assert len(hours["a/"]) == 24 + 14 + 7 * 24


def test_a_listing_forgets_the_hours_of_the_roots_that_it_has_passed():
    archive, progress = archive_of([key_at(f"{n:03}/{NATIVE}", T0) for n in range(100)], 10), Progress()
    assert max(len(progress.memory.stated_hours) for _ in archive.list_in_steps(ONE_HOUR, progress)) == 1
