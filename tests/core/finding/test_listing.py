"""Leaps, stretches and restarts change what a listing costs, and never what it finds."""

import random

import pytest

from hydration_core.finding.description import ArchiveEnds
from hydration_core.finding.listing import LateObjects, Progress
from hydration_core.time_range import TimeRange
from tests.support.filing import DAILY, DAY, FLUENTD_IN_DAYS, HOURLY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0
from tests.support.searching import ONE_HOUR, found

TEMPLATES = [*HOURLY, *DAILY, "app.log-%Y%m%d.gz", "logs-%Y-%m-%d/pod/{id}"]
AFTER_A_PREFIX = ["logs%Y/%m/%d/%H/s-1-%Y-%m-%d-%H-00-05-{id}", "%Y/%m/%Y%m%d%H_{n}.gz"]
# What lies in a far folder, or among far names of its own year, is passed over.
STRAYS = ["notes.log", "2023backup/a", "2023notes", "zebra/a", "dt=later/a", "2031/%Y/%m/%d/%H/a"]
STRAYS += ["%Y/notes.log", "%Y/03-old/a", "%Y/%m/a", "%Y/%m.tar", "%Y%m%d/%H/other", "%Y-%m-%d.log"]


@pytest.mark.parametrize(
    ("seed", "template"), list(enumerate(TEMPLATES * 2 + AFTER_A_PREFIX * 2 + FLUENTD_IN_DAYS * 2))
)
def test_small_pages_with_leaps_find_what_one_whole_page_does(seed, template):
    rng = random.Random(seed)
    start = T0 + rng.choice([0, 182 * DAY, -2 * DAY]) + rng.randrange(-30, 30) * HOUR
    span, keys = TimeRange(start, start + rng.choice([1, HOUR, 40 * DAY])), []
    for root in ("", "web/", "web/x/"):
        first, last = (T0 + days * DAY for days in sorted(rng.sample([-800, -400, -40, 30, 400], 2)))
        moments = [rng.randrange(first, last) for _ in range(400)]
        keys += [root + key_at(template, ms, n) for n, ms in enumerate(moments)]
        keys += [root + key_at(each, start) for each in STRAYS]
    whole = found(archive_of(keys, page_size=10**6), span)
    leaping = archive_of(keys, page_size=rng.choice([44, 60]), remote=True)
    assert found(leaping, span, restarting=seed % 2) == whole


@pytest.mark.parametrize("template", [HOURLY[0], "dt=%Y-%m-%d/hour=%H/p{id}"])
def test_an_hour_among_three_years_of_day_folders_costs_under_five_listings_a_root(template):
    names = [key_at(template, T0 + hour * HOUR) for hour in range(-17_520, 8760)]
    archive = archive_of([f"tag-{root}/{name}" for root in range(2) for name in names])
    assert len(found(archive, ONE_HOUR)) == 2 * 49
    assert archive.storage.listings < 2 * 5


@pytest.mark.parametrize("template", [HOURLY[3], HOURLY[4], HOURLY[5], HOURLY[8]])
def test_an_hour_of_fifty_roots_of_three_years_costs_under_five_listings_a_root(template):
    """With a tenth of the keys, and of a page."""
    names = [key_at(template, T0 + hour * HOUR) for hour in range(-13_000, 8000, 10)]
    archive = archive_of([f"tag-{root}/{name}" for root in range(50) for name in names], 100, remote=True)
    assert len(found(archive, ONE_HOUR)) == 50 * 5
    assert archive.storage.listings < 50 * 5


@pytest.mark.parametrize("template", ["app-%Y-%m-%d-%H.log", "%Y%m%d_%H0000.log", "logs-%Y-%m-%d/pod/%H"])
def test_no_key_among_the_names_of_an_unknown_writer_is_passed_over(template):
    keys = [key_at(template, T0 + hour * HOUR) for hour in range(-13_000, 8000, 20)]
    strays = [key[: key.index("202") + cut] + "x/notes" for key in keys[::99] for cut in (5, 6, 7)]
    archive = archive_of(keys + strays, page_size=50, remote=True)
    still_written = keys[9:600:37]
    archive.storage.modified_ms = {f"a/{key}": T0 - 2 * DAY for key in keys[:600] if key not in still_written}
    assert {key[2:] for key, _ in found(archive, ONE_HOUR)} >= {*still_written, *strays}


@pytest.mark.parametrize("template", [HOURLY[5], HOURLY[8], "%Y-%m-%d-%H-50-02-0A1B2C3D4E5F6A7B"])
def test_what_is_named_after_a_year_or_the_ranges_month_is_found_among_a_known_writers_names(template):
    keys = [key_at(template, T0 + hour * HOUR) for hour in range(-13_000, 8000, 2)]
    stem, mark = template[: template.index("%")], "-" * ("-" in template)
    dates = ["2023", "2024", "2025", f"2024{mark}07"]
    strays = {stem + date + rest for date in dates for rest in ("", ".tar", "-backup/a", "_notes")}
    listed = found(archive_of([*keys, *strays], page_size=50, remote=True), ONE_HOUR)
    assert strays <= {key[2:] for key, _ in listed}


@pytest.mark.parametrize("template", [HOURLY[3], HOURLY[5], HOURLY[7], HOURLY[8], DAILY[2]])
@pytest.mark.parametrize("days", [-170, 22, 181])
def test_what_starts_with_a_month_or_a_year_within_the_horizon_is_found_in_a_dense_root(template, days):
    """The last range is on 31 December."""
    start, stem = T0 + days * DAY, template[: template.index("%")]
    keys = [key_at(template, start + hour * HOUR) for hour in range(-10_000, 10_000, 8)]
    dates = [f"%Y{mark}{month}" for mark in ("", "-", "/") for month in ("%m", "%-m")]
    names = [date + rest for date in dates for rest in (".tar", "/notes", "-old/a", "-1.tar", "-2.tar")]
    names += ["%Y.tar", "%Y/notes", "%Y-Q3.tar", "notes"]
    strays = {key_at(stem + name, start + side * DAY) for name in names for side in (-1, 1)}
    listed = found(archive_of([*keys, *strays], page_size=10, remote=True), TimeRange(start, start + HOUR))
    assert strays <= {key[2:] for key, _ in listed}


@pytest.mark.parametrize(
    ("template", "remote", "page_size"),
    [
        ("%Y/%m/%d/%H/a", False, 50),
        ("%Y/%-m/%-d/%-H/a", True, 50),
        ("%Y/%-m/%-d/%-H/a", True, 200),
        ("year=%Y/month=%-m/day=%-d/hour=%-H/a", True, 50),
    ],
)
def test_what_lies_in_a_far_months_folder_is_found_on_disk_and_in_unknown_layouts(
    template, remote, page_size
):
    moments = range(T0 - 700 * DAY, T0 + 300 * DAY, 8 * HOUR)
    strays = {key_at(f"{template.rsplit('/', 3)[0]}/notes.log", ms) for ms in moments[::200]}
    archive = archive_of([*(key_at(template, ms) for ms in moments), *strays], page_size, remote)
    assert strays <= {key[2:] for key, _ in found(archive, ONE_HOUR)}


@pytest.mark.parametrize(
    ("template", "page_size", "most"),
    [(HOURLY[8], 1000, 6), (HOURLY[7], 1000, 27), (HOURLY[7], 100, 36 + 14)],
)
def test_far_months_cost_known_names_no_listing_and_unknown_folders_at_most_one(template, page_size, most):
    keys = [key_at(template, T0 + hour * HOUR) for hour in range(-17_520, 8760)]
    archive = archive_of(keys, page_size, remote=True)
    assert len(found(archive, ONE_HOUR)) == 49
    assert archive.storage.listings <= most


@pytest.mark.parametrize("template", [HOURLY[7], "dt=%Y-%m-%d/hour=%H/p{id}"])
@pytest.mark.parametrize("gap_days", [2, 20, 250])
def test_the_folders_at_both_ends_of_a_gap_are_checked(template, gap_days):
    moments = [T0 + side * (gap_days * DAY + n * 7 * HOUR) for n in range(1000) for side in (-1, 1)]
    keys = [key_at(template, ms) for ms in moments]
    listed = found(archive_of(keys, page_size=50, remote=True), ONE_HOUR)
    assert set(keys[:2]) <= {key[2:] for key, _ in listed}


@pytest.mark.parametrize("template", [HOURLY[0], HOURLY[2], HOURLY[4], HOURLY[5], HOURLY[8]])
def test_the_objects_to_check_in_a_dense_root_are_listed_last(template):
    moments = [(T0 + hour * HOUR, n) for hour in range(-40, 40) for n in range(30)]
    keys = [root + key_at(template, ms, n) for root in ("a/", "b/") for ms, n in moments]
    steps = list(archive_of(keys, page_size=50).list_in_steps(ONE_HOUR, Progress()))
    last_to_read = max(at for at, step in enumerate(steps) if any(each.why for each in step))
    first = [bool(each.why) for step in steps[: last_to_read + 1] for each in step]
    assert last_to_read < 13 and sum(first) == 2 * 90 and len(first) < sum(map(len, steps)) / 3
    whole = found(archive_of(keys, page_size=10**6), ONE_HOUR)
    for restarting in (False, True):
        assert found(archive_of(keys, page_size=50, remote=True), ONE_HOUR, restarting) == whole


def test_a_tenant_named_like_the_next_year_is_found_beside_a_long_root():
    keys = [key_at("%Y/%m/%d/%H/a", T0 + hour * HOUR) for hour in range(-900, 5000)] + [
        "2025/2024/07/03/10/a"
    ]
    archive = archive_of(keys, page_size=100, remote=True, horizon="0s", margin="0s")
    assert [key for key, _ in found(archive, ONE_HOUR)] == ["a/2024/07/03/10/a", "a/2025/2024/07/03/10/a"]
    assert archive.storage.listings < 10


@pytest.mark.parametrize(
    ("template", "months_opened"),
    [("%Y/%m/%d/%H/a", 0), ("web/%Y/%m/%d/%H/a", 0), ("web/%Y/%-m/%-d/%-H/a", 51)],
)
def test_tenants_named_like_a_long_roots_own_years_are_found(template, months_opened):
    top = template.partition("%")[0]
    tenants = [
        f"{top}{year}/{rest}/10/a" for year in range(2021, 2029) for rest in ("20240703", "0web/2024/07/03")
    ]
    keys = [key_at(template, T0 + hour * HOUR) for hour in range(-22_000, 15_000, 10)]
    archive = archive_of(keys + tenants, page_size=60, remote=True, horizon="0s", margin="0s")
    assert [key[2:] for key, _ in found(archive, ONE_HOUR)] == sorted([key_at(template, T0), *tenants])
    assert archive.storage.listings < 40 + months_opened


def test_a_tenant_is_found_beside_the_last_of_many_long_roots():
    names = [key_at("%Y/%m/%d/%H/a", T0 + hour * HOUR) for hour in range(-22_000, 4000, 100)]
    keys = [f"tag-{root}/{name}" for root in range(10) for name in names]
    tenants = [f"tag-{root_and_year}/20240703/10/a" for root_and_year in ("7/2025", "8/2027", "9/2024")]
    tenants += ["tag-6/2021/0/20240703/10/a", "tag-6/2023/20240703/10/a"]
    archive = archive_of(keys + tenants, page_size=60, remote=True, horizon="0s", margin="0s")
    assert {key[2:] for key, _ in found(archive, ONE_HOUR)} >= set(tenants)


def test_quiet_roots_cost_no_request_of_their_own():
    keys = [
        key_at(f"pod-{n}/{HOURLY[3]}", T0 + (n - 1500 + step) * HOUR) for n in range(3000) for step in (0, 1)
    ]
    archive = archive_of(keys)
    found(archive, TimeRange(T0, T0 + DAY))
    assert archive.storage.listings == 6


def test_many_long_roots_are_listed_side_by_side():
    names = [key_at(HOURLY[0], T0 + hour * HOUR) for hour in range(-300, 0)]
    archive = archive_of([f"tag-{root:02}/{name}" for root in range(40) for name in names], 50, remote=True)
    progress, most = Progress(), 0
    for _ in archive.list_in_steps(ONE_HOUR, progress):
        most = max(most, len(progress.stretches))
    assert most == 8 and found(archive, ONE_HOUR, restarting=True) == found(
        archive_of([key[2:] for key in archive.storage.objects], 10**6), ONE_HOUR
    )


@pytest.mark.parametrize("template", [each for each in TEMPLATES if not each.startswith("ls.")])
def test_both_ends_of_a_long_root_are_found_in_few_listings(template):
    midnight = T0 - 10 * HOUR
    archive = archive_of([key_at(template, midnight - day * DAY, day) for day in range(1500)], page_size=120)
    ends = ArchiveEnds()
    for page in archive.list_ends():
        ends.take(page)
    span = ends.span({}, {})
    assert span.start_ms // DAY == midnight // DAY - 1499 and midnight < span.end_ms <= midnight + DAY
    assert ends.samples[0].key == f"a/{key_at(template, midnight)}"
    assert len(ends.layouts) == 1 and "YYYY" in ends.layouts[0] and archive.storage.listings <= 15


@pytest.mark.parametrize("horizon", ["0s", "24h"])
def test_a_days_folder_is_found_though_it_sorts_before_that_days_names(horizon):
    names = [key_at("%Y%m%d%H_{n}.gz", T0 + hour * HOUR, n) for hour in range(-200, 50) for n in range(9)]
    span = TimeRange(T0 + 10 * HOUR, T0 + 11 * HOUR)
    near = key_at("%Y%m%d/%H/a.gz", span.start_ms - (horizon == "24h") * 23 * HOUR)
    assert f"a/{near}" in dict(found(archive_of([*names, near], 10, remote=True, horizon=horizon), span))


def test_a_changed_object_that_a_job_has_comes_with_its_keys_period():
    keys = [key_at("%Y%m%d/%H/a.gz", T0 + hour * HOUR) for hour in (-100, 0)]
    (step,) = archive_of(keys).list_in_steps(ONE_HOUR, Progress(), late({f"a/{keys[0]}": "old"}))
    assert sorted(each.stored.period_start_ms for each in step) == [T0 - 100 * HOUR, T0]


def late(etags):
    return LateObjects(sorted(etags), lambda _: etags)


@pytest.mark.parametrize(
    "template",
    [
        "date=%Y-%m-%d/{id}.gz",
        "%Y/%m/%d/%H/{id}.gz",
        "%Y/%-m/%-d/{id}.gz",
        "%Y%m%d%H_{n}.gz",
        "%Y/%m/%d/%Y%m%d_{n}.gz",
    ],
)
def test_no_leap_passes_a_changed_object_that_a_job_has(template):
    keys = {day: [key_at(template, T0 + day * DAY, n) for n in range(10, 25)] for day in range(-200, 200)}
    archive = archive_of([key for of_day in keys.values() for key in of_day], 10, remote=True)
    changed = {f"a/{keys[day][7]}": "old" for day in (45, -90, 199, 6, -150)}
    usual = [
        found.stored.key for step in archive.list_in_steps(ONE_HOUR, Progress(), late({})) for found in step
    ]
    listings = archive.storage.listings
    mending = [
        found.stored.key
        for step in archive.list_in_steps(ONE_HOUR, Progress(), late(changed))
        for found in step
    ]
    assert not set(changed) <= set(usual)
    assert set(usual) | set(changed) <= set(mending)
    assert archive.storage.listings - listings <= listings + 4 * len(changed)


def test_a_jobs_object_among_the_keys_that_are_put_off_does_not_hold_up_the_range():
    keys = [key_at(HOURLY[0], T0 + hour * HOUR, n) for hour in range(-30, 30) for n in range(100)]
    changed = {f"a/{key_at(HOURLY[0], T0 - 10 * HOUR, 7)}": "old"}

    def steps_to_range(etags):
        steps = archive_of(keys, 50, remote=True).list_in_steps(ONE_HOUR, Progress(), late(etags))
        return next(number for number, step in enumerate(steps) if any(found.why for found in step))

    assert steps_to_range(changed) == steps_to_range({}) < 5
