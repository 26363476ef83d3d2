"""A log that is rotated by size, and named in its host's zone. The file that holds a lull lasts for days."""

import pytest

from hydration_core.finding.listing import Progress
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.numbered import HOUR, T0
from tests.support.paces import as_json, copy_of, events
from tests.support.searching import ONE_HOUR, search_and_read

pytestmark = pytest.mark.usefixtures("checks_in_turn")

IN_RANGE = [T0 + minutes * MINUTE for minutes in (1, 10, 11, 30)]
LUMBERJACK = "app-%Y-%m-%dT%H-%M-%S.000.log"
BY_HOUR = "app.log.%Y-%m-%d_%H"
IN_FOLDERS = "%Y-%m-%d/%H/app-{n}.log"


def busy(start_ms):
    return [[start_ms + hour * HOUR] for hour in range(40)]


def times_found(files, template, named_by, offset_hours, page_size, **settings):
    archive = copy_of(
        {
            key_at(template, named_by(times) + offset_hours * HOUR, n): as_json(events(times))
            for n, times in enumerate(files)
        },
        **settings,
    )
    archive.storage.page_size = page_size
    return sorted(each.time_ns // 10**6 for each in search_and_read(archive)[0])


@pytest.mark.parametrize("template", [LUMBERJACK, BY_HOUR, IN_FOLDERS])
@pytest.mark.parametrize("offset_hours", [-11, 0, 2, 9, 14])
@pytest.mark.parametrize("page_size", [5, 1000])
class TestBesideALull:
    def test_named_at_its_close(self, template, offset_hours, page_size):
        files = [*busy(T0 - 2 * DAY), IN_RANGE[:2], [*IN_RANGE[2:], T0 + 5 * DAY], *busy(T0 + 5 * DAY + HOUR)]
        assert times_found(files, template, max, offset_hours, page_size) == IN_RANGE

    def test_named_at_its_opening(self, template, offset_hours, page_size):
        files = [*busy(T0 - 7 * DAY), [T0 - 5 * DAY, *IN_RANGE[:2]], IN_RANGE[2:], *busy(T0 + 2 * HOUR)]
        assert times_found(files, template, min, offset_hours, page_size) == IN_RANGE


def test_a_short_horizon_keeps_the_folders_next_to_the_range():
    files = [*busy(T0 - 7 * DAY), [T0 - 11 * HOUR, *IN_RANGE], *busy(T0 + 2 * DAY)]
    assert times_found(files, IN_FOLDERS, min, -2, 5, horizon="2h") == IN_RANGE


@pytest.mark.parametrize(("last_hour", "is_needed"), [(6, False), (0, True)])
def test_a_name_long_after_the_range_can_fail_a_job_only_if_it_is_the_first(last_hour, is_needed):
    hours = [*range(-30, last_hour + 1), *range(2400, 2440)]
    archive = copy_of({key_at(LUMBERJACK, T0 + hour * HOUR): b"x" for hour in hours})
    listed = [each for step in archive.list_in_steps(ONE_HOUR, Progress()) for each in step]
    assert [each.is_needed_unchecked for each in listed if each.period.start_ms == T0 + 2400 * HOUR] == [
        is_needed
    ]
