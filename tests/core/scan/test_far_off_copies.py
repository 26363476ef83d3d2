"""In a copy, a file with a far-off name is read unless its check shows that it ended long before the range."""

import pytest

from tests.support.filing import DAY, key_at
from tests.support.numbered import HOUR, T0
from tests.support.paces import as_json, copy_of, evenly, events, gzip_at
from tests.support.searching import search_and_read

pytestmark = pytest.mark.usefixtures("checks_in_turn")


NAMED_MS = T0 - 10 * HOUR - 61 * DAY


def weekly_files():
    opened = range(-30 * 7 * DAY - 3 * DAY, 7 * DAY, 7 * DAY)
    return {
        key_at("app.log-%Y%m%d", T0 + ms + 7 * DAY): as_json(events(evenly(ms, 7 * DAY, 7 * 24 * 4)))
        for ms in opened
    }


def test_a_copy_of_logrotates_plain_files_is_not_read_whole():
    records, keys = search_and_read(copy_of(weekly_files()))
    assert (len(records), sorted(keys)) == (4, ["app.log-20240630", "app.log-20240707"])


@pytest.mark.parametrize(
    ("lead_ms", "is_copy"),
    [
        pytest.param(0, True, id="named when it opened"),
        pytest.param(14 * HOUR, True, id="east of UTC"),
        pytest.param(2 * DAY, False, id="written since"),
    ],
)
def test_one_whose_last_lines_are_old_is_read_unless_it_is_a_copy_that_is_named_at_its_close(
    lead_ms, is_copy
):
    made = events([NAMED_MS - lead_ms, *[NAMED_MS] * 1000, T0, *[NAMED_MS + 1] * 1000])
    archive = copy_of(weekly_files() | {(key := key_at("app.log-%Y%m%d", NAMED_MS)): as_json(made)})
    if not is_copy:
        archive.storage.modified_ms[min(archive.storage.objects)] = T0 - 200 * DAY
    records, keys = search_and_read(archive)
    assert key in keys and len(records) == 5


@pytest.mark.parametrize("last_days", [-1, 2, 30])
def test_one_that_does_not_end_on_its_names_day_is_read(last_days):
    """As an export that holds one pod's lines after another's."""
    made = events([NAMED_MS - 2 * DAY, *[NAMED_MS - DAY] * 1000, T0, *[NAMED_MS + last_days * DAY] * 1000])
    records, _ = search_and_read(
        copy_of(weekly_files() | {key_at("app.log-%Y%m%d", NAMED_MS): as_json(made)})
    )
    assert len(records) == 5


STARTS = {
    "a stale first line": [NAMED_MS - 2 * DAY, *[NAMED_MS] * 1000],
    "a backlog": evenly(NAMED_MS - T0 - 2 * DAY, 2 * DAY),
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    "header_ms", [0, NAMED_MS - 1000, NAMED_MS], ids=["no time", "just before", "opening"]
)
@pytest.mark.parametrize("system", [b"\x03", b"\xff"], ids=["Unix", "unknown"])
def test_gzips_header_does_not_end_one_since_it_may_have_the_time_of_the_opening(start, header_ms, system):
    data = gzip_at(events([*STARTS[start], T0]), header_ms)
    long = {key_at("app.log-%Y%m%d.gz", NAMED_MS): data[:9] + system + data[10:]}
    records, _ = search_and_read(copy_of(weekly_files() | long))
    assert len(records) == 5
