"""A listing looks back for Fluentd's long timekeys, in few requests."""

import os
import random
from itertools import islice

import pytest

from hydration_core.finding.listing import Progress
from hydration_core.time_range import TimeRange
from tests.support.filing import DAILY, DAY, FLUENTD_IN_DAYS, HOURLY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.searching import ONE_HOUR, found


@pytest.mark.parametrize(("days", "days_in"), [(3, 2), (7, 3), (7, 6), (30, 20), (90, 89)])
def test_no_leap_passes_the_objects_of_a_long_timekey(days, days_in):
    opened = [T0 - days_in * DAY + period * days * DAY for period in range(-100, 30)]
    keys = [key_at(DAILY[3], ms, n) for ms in opened for n in range(5)]
    listed = found(archive_of(keys, page_size=50, remote=True), ONE_HOUR)
    assert set(keys[500:505]) <= {key[2:] for key, _ in listed} <= set(keys[500:510])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", 20))))
def test_fluentds_last_names_before_the_range_are_checked_however_its_timekey_has_changed(seed):
    rng = random.Random(seed)
    folders, wanted, others, keys = rng.choice(["", "", "%Y/%m/", "year=%Y/"]), set(), set(), []
    empty = [root + key_at(folders + DAILY[3], T0 - 2 * DAY) for root in ("a/", "b/")]
    for root in ("a/", "b/", "c/"):
        template, step = rng.choice([(HOURLY[5], 6 * HOUR), (DAILY[3], DAY)])
        last = T0 - rng.choice([3, 9, 40, 200, 400]) * DAY
        earlier = range(last - rng.choice([20, 300]) * DAY, last - DAY, step)
        later = range(T0 + 3 * DAY, T0 + rng.choice([0, 200]) * DAY, 7 * DAY)
        before = [root + key_at(folders + template, ms, n) for ms in earlier for n in range(3)]
        # Hourly names have a last of their own.
        if template == HOURLY[5]:
            others.update(before)
        else:
            keys += before
        keys += [root + key_at(folders + DAILY[3], ms) for ms in later]
        others |= {root + key_at(folders + each, last + DAY) for each in ("%Y%m%d/00/x", "%Y%m%d.log")}
        wanted |= {root + key_at(folders + DAILY[3], last, n) for n in range(rng.choice([1, 70]))}
    objects = dict.fromkeys([*keys, *wanted, *others], b"x") | dict.fromkeys(empty, b"")
    archive = archive_of(objects, page_size=rng.choice([20, 50]), remote=True)
    listed = [key[2:] for key, _ in found(archive, ONE_HOUR, restarting=seed % 2)]
    assert [key for key in listed if key not in others] == sorted(wanted)


@pytest.mark.parametrize(("template", "roots", "most"), [(DAILY[3], 3, 5), (f"%Y/%m/{DAILY[3]}", 1, 28)])
def test_looking_back_for_a_long_timekey_costs_no_listing(template, roots, most):
    """A root takes one for each of its four calendar years, and one for the range. No leap leaves a month's folder."""
    names = [key_at(template, T0 + day * DAY, n) for day in range(-730, 365) for n in range(24)]
    archive = archive_of([f"tag-{root}/{name}" for root in range(roots) for name in names])
    assert len(found(archive, ONE_HOUR)) == roots * 4 * 24
    assert archive.storage.listings <= roots * most + 1


def test_the_end_of_a_dense_root_that_has_stopped_is_found_by_halving_and_after_the_reads():
    stopped = [key_at(f"a/{DAILY[3]}", T0 + day * DAY, n) for day in range(-180, -30) for n in range(60)]
    archive = archive_of([*stopped, key_at(f"b/{DAILY[3]}", T0)], page_size=50)
    steps = archive.list_in_steps(ONE_HOUR, Progress())
    assert any(each.why for step in islice(steps, 2) for each in step)
    assert {each.stored.key[2:] for step in steps for each in step} == set(stopped[-60:])
    assert archive.storage.listings <= 14
    unchecked = archive_of(stopped, page_size=50, horizon="0s")
    assert (found(unchecked, ONE_HOUR), unchecked.storage.listings) == ([], 2)


@pytest.mark.parametrize("page_size", [20, 50, 1000])
@pytest.mark.parametrize("folders", ["", "%Y/%m/"])
@pytest.mark.parametrize(("days_in", "hours_ago"), [(7, 100), (6, 58), (4, 30), (2, 26)])
def test_hourly_names_do_not_hide_the_weekly_object_that_took_over_from_them(
    days_in, hours_ago, folders, page_size
):
    """Its name is that of the week's first day."""
    hours = range(-900, -hours_ago)
    hourly = [key_at(folders + HOURLY[5], T0 + hour * HOUR, n) for hour in hours for n in range(3)]
    weekly = key_at(folders + DAILY[3], T0 - days_in * DAY)
    listed = found(archive_of([*hourly, weekly], page_size, remote=True), ONE_HOUR)
    assert [key[2:] for key, _ in listed] == sorted([weekly, *hourly[-3:]])


@pytest.mark.parametrize("after_it", [[], ["other/app.log"], [key_at(DAILY[3], T0 + DAY)]])
def test_a_months_object_is_found_where_hourly_names_stop_days_before_the_range(after_it):
    hourly = [key_at(HOURLY[5], T0 + hour * HOUR) for hour in range(-2600, -100)]
    monthly = key_at(DAILY[3], T0 - 25 * DAY)
    listed = found(archive_of([*hourly, monthly, *after_it], remote=True), ONE_HOUR)
    assert [key[2:] for key, _ in listed] == [monthly, hourly[-1], *after_it]


@pytest.mark.parametrize("page_size", [5, 20, 50])
@pytest.mark.parametrize("day", range(-7, 2))
def test_a_leap_over_hourly_names_passes_no_daily_one_that_may_hold_the_range(day, page_size):
    hourly = [key_at(HOURLY[5], T0 + hour * HOUR, n) for hour in range(-400, 100) for n in range(3)]
    daily = key_at(DAILY[3], T0 + day * DAY)
    listed = found(archive_of([*hourly, daily], page_size, remote=True), ONE_HOUR)
    assert f"a/{daily}" in dict(listed)


@pytest.mark.parametrize("page_size", [20, 1000])
def test_a_name_that_may_start_after_the_range_in_its_zone_is_not_the_last_before_it(page_size):
    """A timekey of three days, eight hours west of UTC."""
    keys = [key_at(HOURLY[5], T0 - 5 * HOUR + period * 3 * DAY) for period in range(-50, 9)]
    listed = found(archive_of(keys, page_size, remote=True), ONE_HOUR)
    assert [key[2:] for key, _ in listed] == keys[49:51]


@pytest.mark.parametrize(("day", "most"), [(13, 5), (3, 6)])
def test_fifty_of_fluentds_roots_in_days_folders_cost_few_listings(day, most):
    """With a tenth of the keys, and of a page. In a month's first week, it looks back into the month before."""
    start = T0 + (day - 3) * DAY
    names = {key_at(FLUENTD_IN_DAYS[0], T0 + hour * HOUR): hour for hour in range(-13_000, 8000, 10)}
    archive = archive_of([f"tag-{root}/{name}" for root in range(50) for name in names], 100, remote=True)
    archive.storage.modified_ms = {
        key: T0 + (names[key.split("/", 2)[2]] + 1) * HOUR for key in archive.storage.objects
    }
    assert sum(why is not None for _, why in found(archive, TimeRange(start, start + HOUR))) == 50 * 3
    assert archive.storage.listings < 50 * most


def test_the_tags_in_days_folders_do_not_grow_what_a_listing_remembers():
    keys = [key_at(f"%Y/%m/%d/tag-{tag}/{DAILY[3]}", T0 + day * DAY) for day in (0, 1) for tag in range(300)]
    progress = Progress()
    for _ in archive_of(keys, page_size=50).list_in_steps(ONE_HOUR, progress):
        assert len(progress.memory.open_roots) <= 1


def dense_days(days, is_copied=False, **settings):
    """Fluentd's hourly names under days' folders, at two pages a day."""
    hours = range(days.start * 24 - 10, days.stop * 24 - 10)
    names = {key_at(f"%Y/%m/%d/web/{HOURLY[5]}", T0 + hour * HOUR): hour for hour in hours}
    archive = archive_of(list(names), page_size=12, remote=True, **settings)
    archive.storage.modified_ms = {
        f"a/{key}": T0 + (300 * DAY if is_copied else (hour + 1) * HOUR) for key, hour in names.items()
    }
    return archive


def test_the_week_before_the_horizon_is_listed_only_for_checks():
    archives = [dense_days(range(-20, 2), **each) for each in ({"horizon": "0s"}, {"is_copied": True}, {})]
    assert [sum(why is not None for _, why in found(each, ONE_HOUR)) for each in archives] == [24] * 3
    unchecked, copied, with_true_times = (each.storage.listings for each in archives)
    # The horizon and the week before it add nine and a half days, at two pages each.
    assert copied - unchecked == with_true_times - unchecked == 19


def test_of_a_far_days_hourly_names_only_the_last_is_checked():
    keys = [key_at(f"dt=%Y-%m-%d/{HOURLY[5]}", T0 - 9 * DAY + hour * HOUR) for hour in range(9)]
    assert found(archive_of(keys), ONE_HOUR) == [(f"a/{keys[-1]}", None)]


def test_a_leap_that_lands_on_another_tags_earlier_names_is_not_made_up():
    keys = [
        key_at(f"%Y/%m/%d/pod-{day}/{HOURLY[5]}", T0 + day * DAY, n)
        for day in range(-90, 1)
        for n in range(30)
    ]
    progress = Progress()
    looks_back_to = key_at("a/%Y/%m/%d", T0 - 8 * DAY)
    for _ in archive_of(keys, page_size=20, remote=True).list_in_steps(ONE_HOUR, progress):
        assert not [each for each in progress.stretches if each.is_put_off and each.after < looks_back_to]
