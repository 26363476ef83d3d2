"""A script uploads each night's rotated log to the folder of the day that has just begun, in its host's zone."""

import pytest

from hydration_core.scan.search import Search
from hydration_core.time_range import TimeRange
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0, line, packed
from tests.support.searching import search_and_read

MIDNIGHT = T0 - 10 * HOUR


def nightly(folders, zone_hours, page_size=1000, **settings):
    objects = {}
    for day in range(MIDNIGHT - 9 * DAY, MIDNIGHT + 9 * DAY, DAY):
        data = packed([line(day + (hour - zone_hours) * HOUR, "x") for hour in range(24)])
        objects |= {key_at(f"{folders}web-{host}/access.log.gz", day + DAY): data for host in "abc"}
    return archive_of(objects, page_size, remote=True, **settings)


@pytest.mark.parametrize("page_size", [2, 1000])
@pytest.mark.parametrize("zone_hours", [-8, 2, 14])
@pytest.mark.parametrize("folders", ["%Y/%m/%d/", "%Y%m%d/", "dt=%Y%m%d/", "year=%Y/month=%m/day=%d/"])
def test_each_hour_of_the_day_is_found(folders, zone_hours, page_size):
    archive = nightly(folders, zone_hours, page_size)
    hours = range(MIDNIGHT, MIDNIGHT + DAY, HOUR)
    assert [len(search_and_read(archive, TimeRange(ms, ms + HOUR))[0]) for ms in hours] == [3] * 24


@pytest.mark.parametrize(
    ("folders", "settings", "days"),
    [
        ("%Y/%m/%d/", {}, 3),
        ("%Y/%m/%d/", {"timezone": "UTC"}, 2),
        ("%Y/%m/%d/", {"horizon": "0s"}, 0),
        ("date=%Y-%m-%d/", {}, 2),
    ],
)
def test_it_costs_a_day_of_checks_only_where_the_zone_is_unknown(folders, settings, days):
    search = Search(nightly(folders, 0, **settings), TimeRange(T0 + 8 * HOUR, T0 + 9 * HOUR))
    assert (len(list(search.by_key())), len(search.to_check)) == (3, 3 * days)
