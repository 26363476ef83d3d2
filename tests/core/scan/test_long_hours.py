"""One host keeps its object open for hours, while the others under the same hours' folders close theirs."""

import random

import msgspec
import pytest

from hydration_core.finding.listing import Progress
from tests.support.filing import DAY, key_at
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0, line, packed
from tests.support.searching import ONE_HOUR, search_and_read

TEMPLATES = [
    "%Y%m%d/%H/HOST.json.gz",
    "%Y/%m/%d/%H/HOST/{id}.gz",
    "%Y/%m/%d/%H/%M/%S/HOST-{id}.gz",
    "dt=%Y%m%d/hour=%H/HOST.gz",
    "%Y-%m-%d/%H/HOST.gz",
    "%Y/%-m/%-d/%H/HOST.gz",
]
ONLY_IDS = "%Y/%m/%d/%H/{id}.gz"
# A check does not see past it.
LONG_TEXT = random.Random(1).randbytes(20_000).hex()


def hosts_archive(template, files, page_size=1000):
    """Takes each file's host, and when it was opened, closed and uploaded."""
    objects, modified_ms = {}, {}
    for number, (host, opened_ms, closed_ms, uploaded_ms) in enumerate(files):
        records = [line(opened_ms, LONG_TEXT if opened_ms > T0 - 2 * DAY else "x")]
        records += [line(T0 + 1, host)] if opened_ms <= T0 < closed_ms else []
        key = key_at(template, opened_ms, number).replace("HOST", host)
        objects[key], modified_ms[f"a/{key}"] = packed(records), uploaded_ms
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


@pytest.mark.parametrize(
    ("uploaded_at", "more_reads"),
    [
        pytest.param(lambda closed_ms: T0 + 50 * DAY, 0, id="a copy"),
        pytest.param(lambda closed_ms: closed_ms + HOUR - 1, 0, id="an hourly sync"),
        pytest.param(nightly, 2 * 30, id="a nightly sync"),
    ],
)
@pytest.mark.parametrize("template", [TEMPLATES[0], ONLY_IDS, "HOST/" + ONLY_IDS])
def test_hours_that_were_only_uploaded_late_are_not_all_read(template, uploaded_at, more_reads):
    files = [each for n in range(30) for each in hourly(f"web{n}", uploaded_at)]
    # The range's hour, and one on either side.
    assert len(search_and_read(hosts_archive(template, files))[1]) == 3 * 30 + more_reads


@pytest.mark.parametrize(
    ("template", "reads"),
    [
        ("%Y/%m/%d/%H/web-%H.log.gz", 5),
        ("%Y/%m/%d/%H/part-{n}.gz", 5),
        ("%Y/%m/%d/%H/%M/%S-objectHOST", 5),
        ("AWSLogs/1/%Y/%m/%d/123456789012_elasticloadbalancing_us-east-1_app.lb_%Y%m%dT%H%MZ_{id}.log.gz", 3),
    ],
)
def test_a_sync_is_known_though_each_file_has_its_own_name(template, reads):
    rng = random.Random(1)
    files = [("X" + "".join(rng.choices("abcdEFGH", k=7)), *times) for _, *times in hourly("", nightly)]
    assert len(search_and_read(hosts_archive(template, files))[1]) == reads


def test_objects_with_ids_count_up_to_the_hour_after_the_last_closed_one():
    files = [("closed", T0 - 8 * HOUR, T0 - 7 * HOUR, T0 - 7 * HOUR), ("closed", T0 - HOUR, T0 - 1, T0 - 1)]
    files += [("early", T0 - 2 * DAY, T0 - DAY, T0 - DAY)]
    files += [(f"web{n}", T0 - n * HOUR, T0 + HOUR, T0 + HOUR) for n in (12, 11, 7)]
    assert hosts_found(hosts_archive(ONLY_IDS, files)) == {"web12", "web11", "web7"}


def test_a_prompt_host_does_not_have_all_of_the_others_nightly_sync_read():
    files = hourly("prompt") + hourly("synced", nightly)
    assert len(search_and_read(hosts_archive(TEMPLATES[0], files))[1]) == 3 * 2 + 2


def test_a_listing_goes_on_from_any_page_and_forgets_each_root():
    files = [*hourly("busy"), ("quiet", T0 - 5 * HOUR, T0 + HOUR, T0 + HOUR)]
    archive, progress, lasting = hosts_archive("logs/" + TEMPLATES[0], files, 50), Progress(), []
    while progress.stretches:
        lasting += [
            found.stored.key for found in next(archive.list_in_steps(ONE_HOUR, progress)) if found.may_last
        ]
        progress = msgspec.json.decode(msgspec.json.encode(progress), type=Progress)
    assert (lasting, progress.memory.long_hours) == (["a/logs/20240703/05/quiet.json.gz"], {})
