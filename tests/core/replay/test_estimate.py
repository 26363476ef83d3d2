"""What an estimate says of what it has not listed or checked."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from hydration_core.replay import estimate
from hydration_core.replay.time_limit import TimeUpError
from hydration_core.time_range import TimeRange
from tests.support.archives import lines
from tests.support.filing import DAY, HOURLY, MINUTE, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0


@pytest.mark.parametrize("template", [HOURLY[2], HOURLY[8], "app-%Y-%m-%d-%H-{id}0.log"])
def test_the_checks_of_a_dense_horizon_are_projected_from_its_listed_part(monkeypatch, template):
    keys = [key_at(template, T0 + hour * HOUR, n) for hour in range(-90, 30) for n in range(120)]
    archive = archive_of(keys, page_size=50, timezone="UTC")
    pages = archive.storage.pages

    def running_out(*arguments, **more):
        for page in pages(*arguments, **more):
            if archive.storage.listings > 40:
                raise TimeUpError
            yield page

    archive.storage.pages = running_out
    monkeypatch.setattr(estimate, "Archive", lambda _: archive)
    result = estimate.estimate(archive.source, TimeRange(T0, T0 + HOUR))
    assert (result.complete, result.objects) == (False, 3 * 120)
    assert result.objects_to_check == result.bytes_to_check == pytest.approx(46 * 120, rel=0.03)


def test_roots_that_are_not_checked_are_charted_in_the_zone_of_the_others(monkeypatch):
    objects = {
        key_at(f"pod-{pod}/%Y%m%d%H_0.log", T0 + (hour + 9) * HOUR): lines(
            [{"ts": T0 + hour * HOUR, "message": "x"}]
        )
        for pod in range(60)
        for hour in range(4)
    }
    archive = archive_of(objects)
    monkeypatch.setattr(estimate, "Archive", lambda _: archive)
    result = estimate.estimate(archive.source, TimeRange(T0, T0 + HOUR))
    assert [(each.start_ts_ms, each.objects) for each in result.periods] == [(T0, 60), (T0 + HOUR, 60)]


def test_a_roots_zone_is_taken_from_the_objects_nearest_to_the_range(monkeypatch):
    """The clocks changed on 10 March, among the copied days that are checked."""
    first = datetime(2024, 2, 1, tzinfo=ZoneInfo("America/Los_Angeles"))
    days = [first + timedelta(days=n) for n in range(60)]
    archive = archive_of(
        {f"{day:%Y/%m/%d/%Y%m%d}_0.log": lines([{"ts": day.isoformat(), "message": "x"}]) for day in days}
    )
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0)
    monkeypatch.setattr(estimate, "Archive", lambda _: archive)
    midnight_ms = int(days[52].timestamp()) * 1000
    result = estimate.estimate(archive.source, TimeRange(midnight_ms + 20 * HOUR, midnight_ms + 21 * HOUR))
    assert result.periods[0].start_ts_ms == midnight_ms


@pytest.mark.parametrize(
    ("opened", "shown"),
    [
        pytest.param(range(-20, 20, 6), [(-2, 4)], id="timekey 6h"),
        pytest.param([-20, -14, -8, -2, 10], [(-2, 4)], id="with a gap"),
        pytest.param([-20, -14, -8, -1, 10], [(-1, 0)], id="a quiet hourly writer"),
        pytest.param([-7, -1], [(-1, 0)], id="one step"),
    ],
)
def test_fluentds_periods_last_for_the_even_step_of_its_names(monkeypatch, opened, shown):
    times = [T0 + hour * HOUR for hour in opened]
    archive = archive_of({key_at("%Y%m%d%H_0.log", ms): lines([{"ts": ms, "message": "x"}]) for ms in times})
    monkeypatch.setattr(estimate, "Archive", lambda _: archive)
    result = estimate.estimate(archive.source, TimeRange(T0, T0 + HOUR))
    assert [
        ((each.start_ts_ms - T0) / HOUR, (each.end_ts_ms - T0) / HOUR) for each in result.periods
    ] == shown
    assert result.objects == 1


def test_the_objects_of_a_task_that_runs_at_an_even_step_last_no_longer_for_that(monkeypatch):
    times = range(T0 - 25 * HOUR, T0 + DAY, 12 * HOUR)
    archive = archive_of({key_at("%Y%m%d%H_0.log", ms): lines([{"ts": ms, "message": "x"}]) for ms in times})
    archive.storage.modified_ms = {
        key: ms + 70 * MINUTE for key, ms in zip(archive.storage.objects, times, strict=True)
    }
    monkeypatch.setattr(estimate, "Archive", lambda _: archive)
    result = estimate.estimate(archive.source, TimeRange(T0, T0 + HOUR))
    assert [(each.start_ts_ms, each.end_ts_ms) for each in result.periods] == [(T0 - HOUR, T0)]
