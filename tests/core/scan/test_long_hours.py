"""One host keeps its object open for hours, while the others under the same hours' folders close theirs."""

from functools import lru_cache

import msgspec
import pytest

from hydration_core.finding.listing import Progress
from hydration_core.scan.search import Search
from hydration_core.time_range import TimeRange
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, LONG_TEXT, T0, line, packed
from tests.support.searching import ONE_HOUR, search_and_read

pytestmark = pytest.mark.usefixtures("checks_in_turn")

TEMPLATES = [
    "%Y%m%d/%H/HOST.json.gz",
    "%Y/%m/%d/%H/HOST/{id}.gz",
    "%Y/%m/%d/%H/%M/%S/HOST-{id}.gz",
    "dt=%Y%m%d/hour=%H/HOST.gz",
    "%Y-%m-%d/%H/HOST.gz",
    "%Y/%-m/%-d/%H/HOST.gz",
    "AWSLogs/app/%Y/%m/%d/%H/HOST.gz",
]
ONLY_IDS = "%Y/%m/%d/%H/{id}.gz"


@lru_cache(maxsize=256)
def opened_at(opened_ms, text_in_range):
    first = line(opened_ms, LONG_TEXT if opened_ms > T0 - 2 * DAY else "x")
    return packed([first, line(T0 + 1, text_in_range)] if text_in_range is not None else [first])


def hosts_archive(template, files, page_size=1000):
    """Takes each file's host, and when it was opened, closed and uploaded."""
    objects, modified_ms = {}, {}
    for number, (host, opened_ms, closed_ms, uploaded_ms) in enumerate(files):
        key = key_at(template, opened_ms, number).replace("HOST", host)
        objects[key] = opened_at(opened_ms, host if opened_ms <= T0 < closed_ms else None)
        modified_ms[f"a/{key}"] = uploaded_ms
    archive = archive_of(objects, page_size, remote=True)
    archive.storage.modified_ms = modified_ms
    return archive


def hourly(host, uploaded_at=lambda closed_ms: closed_ms + 5000):
    hours = range(T0 - 6 * DAY, T0 + DAY, HOUR)
    return [(host, ms, ms + HOUR, uploaded_at(ms + HOUR)) for ms in hours]


def nightly(closed_ms):
    return closed_ms + -closed_ms % DAY


def hosts_found(archive):
    return {record.message for record in search_and_read(archive)[0]} - {LONG_TEXT}


@pytest.mark.parametrize("page_size", [3, 1000])
@pytest.mark.parametrize("template", TEMPLATES)
def test_a_long_object_is_found_behind_another_hosts_later_ones(template, page_size):
    quiet = [(f"quiet{n}", T0 - n * HOUR, T0 + HOUR, T0 + HOUR) for n in (3, 10, 24)]
    archive = hosts_archive(template, hourly("busy") + quiet, page_size)
    assert hosts_found(archive) == {"busy", "quiet3", "quiet10", "quiet24"}


def test_a_long_object_is_found_that_closed_in_the_ranges_first_second():
    """S3 gives whole seconds, so it seems modified before its last line."""
    files = [*hourly("busy"), ("quiet", T0 - 10 * HOUR, T0 + 500, T0)]
    assert hosts_found(hosts_archive(TEMPLATES[0], files)) == {"busy", "quiet"}


def test_many_hosts_nightly_files_are_found_under_the_hour_that_opened_them():
    nightly = [(f"web{n}", T0 - 10 * HOUR, T0 + 14 * HOUR, T0 + 14 * HOUR) for n in range(60)]
    assert len(hosts_found(hosts_archive(TEMPLATES[0], hourly("busy") + nightly))) == 61


@pytest.mark.parametrize("template", [TEMPLATES[0], ONLY_IDS])
def test_quiet_hosts_are_found_though_all_are_flushed_at_once(template):
    quiet = [(f"web{n}", T0 - (2 + n % 20) * HOUR + n + 1, T0 + HOUR, T0 + HOUR) for n in range(100)]
    assert len(hosts_found(hosts_archive(template, hourly("busy") + quiet))) == 101


def test_hosts_are_found_that_each_close_an_object_after_six_hours():
    files = [
        (f"web{n}", ms, ms + 6 * HOUR, ms + 6 * HOUR + 90_000)
        for n in range(360)
        for ms in range(T0 - 18 * HOUR + n * 60_000, T0 + 6 * HOUR, 6 * HOUR)
    ]
    assert len(hosts_found(hosts_archive(ONLY_IDS, files))) == 360


@pytest.mark.parametrize("template", [ONLY_IDS, "%Y/%m/%d/%H/pod-{n}.gz"])
def test_pods_are_found_that_began_at_different_hours_and_all_upload_at_night(template):
    pods = [(f"pod{n}", T0 - n * HOUR, T0 + 14 * HOUR, T0 + 14 * HOUR) for n in range(6, 25)]
    others = [("old", T0 - 3 * DAY, T0 - 2 * DAY, T0 - 2 * DAY)]
    others += [("short", T0 - 3 * HOUR, T0 - 2 * HOUR, T0 + 14 * HOUR)]
    assert len(hosts_found(hosts_archive(template, others + pods))) == 19


@pytest.mark.parametrize("open_for", [12 * HOUR, 30 * DAY])
@pytest.mark.parametrize("others_begin", [T0 - 10 * HOUR, T0 - 9 * HOUR])
@pytest.mark.parametrize("template", TEMPLATES)
def test_a_long_object_is_found_before_its_root_has_closed_any(template, others_begin, open_for):
    files = [each for each in hourly("web") if each[1] >= others_begin]
    files.append(("quiet", T0 - 10 * HOUR, T0 - 10 * HOUR + open_for, T0 - 10 * HOUR + open_for))
    assert hosts_found(hosts_archive(template, files)) == {"web", "quiet"}


@pytest.mark.parametrize(("older", "is_young"), [(0, True), (20, True), (21, False)])
def test_a_root_is_young_with_a_few_keys_before_the_horizon(older, is_young):
    copied_ms = T0 + 2 * DAY
    files = [(f"old{n}", T0 - 26 * HOUR, T0 - 25 * HOUR, copied_ms) for n in range(older)]
    # The horizon cuts through their hour.
    files += [(f"edge{n}", T0 - 25 * HOUR, T0 - 24 * HOUR, copied_ms) for n in range(30)]
    files += [("short", T0 - 5 * HOUR, T0 - 4 * HOUR, copied_ms)]
    search = Search(hosts_archive(TEMPLATES[0], files), TimeRange(T0 - HOUR // 2, T0 + HOUR))
    list(search.by_key())
    assert [found.may_last for found in search.to_check] == [is_young] * 31


@pytest.mark.parametrize(("older", "is_young"), [(20, True), (21, False)])
def test_in_a_days_folder_the_time_in_a_name_says_whether_it_is_before_the_horizon(older, is_young):
    files = [(f"old{n}", T0 - 26 * HOUR, T0 - 25 * HOUR, T0 + 2 * DAY) for n in range(older)]
    files += [("short", T0 - 20 * HOUR, T0 - 19 * HOUR, T0 + 2 * DAY)]
    search = Search(hosts_archive("%Y/%m/%d/%Y%m%dT%H%MZ-HOST-{id}.gz", files), ONE_HOUR)
    list(search.by_key())
    assert [found.may_last for found in search.to_check if "short" in found.stored.key] == [is_young]


def test_a_young_root_is_told_from_a_copied_one_beside_it():
    files = hourly("copied", lambda closed_ms: T0 + 2 * DAY)
    files += [
        ("young", T0 - 10 * HOUR, T0 + HOUR, T0 + HOUR),
        ("young", T0 - 5 * HOUR, T0 - 4 * HOUR, T0 + HOUR),
    ]
    assert hosts_found(hosts_archive("HOST/" + ONLY_IDS, files)) == {"copied", "young"}


@pytest.mark.parametrize("others_begin", [T0 - 6 * DAY, T0 - 11 * HOUR])
def test_an_object_that_is_open_for_months_is_found_once_another_was_closed(others_begin):
    files = [each for each in hourly("busy") if each[1] >= others_begin]
    files.append(("quiet", T0 - 10 * HOUR, T0 + 90 * DAY, T0 + 90 * DAY))
    assert hosts_found(hosts_archive(TEMPLATES[0], files)) == {"busy", "quiet"}


@pytest.mark.parametrize(
    ("begins_ms", "uploaded_at", "hours_read"),
    [
        pytest.param(0, lambda closed_ms: closed_ms + HOUR - 1, 3, id="an hourly sync"),
        pytest.param(0, nightly, 12, id="a nightly sync, since midnight"),
        pytest.param(0, lambda closed_ms: T0 + 2 * DAY, 3, id="a fresh copy"),
        pytest.param(T0 - DAY, lambda closed_ms: T0 + 32 * DAY, 3, id="a later copy of a young root"),
    ],
)
@pytest.mark.parametrize("template", [TEMPLATES[0], ONLY_IDS, "HOST/" + ONLY_IDS])
def test_only_the_hours_that_may_have_been_open_are_read(template, begins_ms, uploaded_at, hours_read):
    files = [each for n in range(30) for each in hourly(f"web{n}", uploaded_at) if each[1] >= begins_ms]
    # Three are the range's hour, and one on either side.
    assert len(search_and_read(hosts_archive(template, files))[1]) == hours_read * 30


@pytest.mark.parametrize(
    "template",
    [
        "AWSLogs/1/%Y/%m/%d/123456789012_elasticloadbalancing_us-east-1_app.lb_%Y%m%dT%H%MZ_{id}.log.gz",
        "alb/%Y/%m/%d/123456789012_elasticloadbalancing_us-east-1_app.lb_%Y%m%dT%H%MZ_{id}.log.gz",
        "%Y/%m/%d/%H/E1ABC.%Y-%m-%d-%H.{id}.gz",
    ],
)
def test_aws_logs_are_not_taken_to_last_though_a_sync_brought_them(template):
    assert len(search_and_read(hosts_archive(template, hourly("", nightly)))[1]) == 3


def test_a_listing_that_sees_the_range_first_reads_the_same():
    files = [each for n in range(10) for each in hourly(f"web{n}", lambda closed_ms: T0 + 2 * DAY)]
    files.append(("prompt", T0 - HOUR, T0 - 1, T0 - 1))
    small, whole = (sorted(search_and_read(hosts_archive(TEMPLATES[0], files, n))[1]) for n in (25, 10_000))
    assert small == whole


def test_a_listing_goes_on_from_any_page_and_forgets_each_root():
    files = [*hourly("busy"), ("quiet", T0 - 5 * HOUR, T0 + HOUR, T0 + HOUR)]
    archive, progress, lasting = hosts_archive("logs/" + TEMPLATES[0], files, 50), Progress(), []
    while progress.stretches:
        lasting += [
            found.stored.key for found in next(archive.list_in_steps(ONE_HOUR, progress)) if found.may_last
        ]
        progress = msgspec.json.decode(msgspec.json.encode(progress), type=Progress)
    assert (lasting, progress.memory.hour_folders) == (["a/logs/20240703/05/quiet.json.gz"], {})
