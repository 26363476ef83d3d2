"""In a copy, a file with a far-off name is read unless its check shows that it ended long before the range."""

import pytest

from tests.support.filing import DAY, key_at
from tests.support.numbered import HOUR, T0
from tests.support.paces import as_json, copy_of, evenly, events, gzip_at, timeless_gzip
from tests.support.searching import search_and_read

pytestmark = pytest.mark.usefixtures("checks_in_turn")


def by_gzip_command(made, written_ms):
    data = gzip_at(made, written_ms)
    return data[:9] + b"\x03" + data[10:]


def weekly_files():
    opened = range(-30 * 7 * DAY - 3 * DAY, 7 * DAY, 7 * DAY)
    return {
        key_at("app.log-%Y%m%d.gz", T0 + ms + 7 * DAY): by_gzip_command(
            events(evenly(ms, 7 * DAY, 7 * 24 * 4)), T0 + ms + 7 * DAY
        )
        for ms in opened
    }


def test_a_copy_of_logrotates_files_is_not_read_whole():
    records, keys = search_and_read(copy_of(weekly_files()))
    assert (len(records), sorted(keys)) == (4, ["app.log-20240630.gz", "app.log-20240707.gz"])


@pytest.mark.parametrize(
    ("lead_ms", "header_ms", "is_copy"),
    [
        pytest.param(0, DAY, True, id="named when it opened"),
        pytest.param(14 * HOUR, DAY, True, id="east of UTC"),
        pytest.param(2 * DAY, None, True, id="a stale first line"),
        pytest.param(2 * DAY, -1000, True, id="the same, and a header with its opening"),
        pytest.param(2 * DAY, DAY, False, id="written since"),
    ],
)
def test_a_far_off_file_is_read_unless_it_is_a_copy_that_states_its_end_and_is_named_for_that(
    lead_ms, header_ms, is_copy
):
    named_ms = T0 - 10 * HOUR - 61 * DAY
    made = events([named_ms - lead_ms, *[named_ms] * 1000, T0])
    data = timeless_gzip(as_json(made)) if header_ms is None else by_gzip_command(made, named_ms + header_ms)
    archive = copy_of(weekly_files() | {(key := key_at("app.log-%Y%m%d.gz", named_ms)): data})
    if not is_copy:
        archive.storage.modified_ms[min(archive.storage.objects)] = T0 - 200 * DAY
    records, keys = search_and_read(archive)
    assert key in keys and len(records) == 5


def test_a_header_with_the_time_of_the_opening_does_not_end_a_copy_that_starts_with_a_backlog():
    named_ms = T0 - 10 * HOUR - 61 * DAY
    data = gzip_at(events([*evenly(named_ms - T0 - 2 * DAY, 2 * DAY), T0]), named_ms)
    records, _ = search_and_read(copy_of(weekly_files() | {key_at("app.log-%Y%m%d.gz", named_ms): data}))
    assert len(records) == 5
