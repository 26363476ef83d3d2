"""A copy of an archive has new times of modification, but its objects still show until when they were open."""

import gzip
import json

import pytest
from msgspec.structs import replace

from hydration_core.errors import UnavailableError
from hydration_core.finding.found import Found, Indexed, Reach
from hydration_core.finding.key_dates import KeyDates
from hydration_core.finding.late import as_earlier
from hydration_core.packing.compression import zstd
from hydration_core.scan.ends import FIRST_BYTES
from hydration_core.scan.search import Search
from hydration_core.scan.starts import check_all
from hydration_core.storage.base import StoredObject
from hydration_core.time_range import Period
from tests.support.filing import DAY, key_at
from tests.support.fluentd import fluentd_archive, fluentd_object
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0, line, put
from tests.support.reading import archive_at
from tests.support.searching import ONE_HOUR, search_and_read

MIDNIGHT = -10 * HOUR


def copied(objects, page_size=1000):
    archive = archive_of(objects, page_size, remote=True, timezone="UTC")
    archive.storage.modified_ms = dict.fromkeys(archive.storage.objects, T0 + 300 * DAY)
    return archive


def open_until(data, key="2024070300_0.gz", etag="e", modified_ms=None):
    stored = StoredObject(f"a/{key}", etag, len(data), modified_ms=modified_ms)
    (start,) = check_all(archive_of({key: data}), [stored])
    assert start.first_ms is not None
    return None if start.open_until_ms == start.first_ms else start.open_until_ms - T0


@pytest.mark.parametrize("suffix", ["gz", "json"])
@pytest.mark.parametrize("folders", ["", "%Y/%m/%d/%H/"])
@pytest.mark.parametrize(
    ("short", "long", "opened", "name"),
    [
        (HOUR, 12 * HOUR, MIDNIGHT, None),
        (DAY, 3 * DAY, MIDNIGHT - 2 * DAY, None),
        (DAY, 30 * DAY, MIDNIGHT - 28 * DAY, None),
        (6 * HOUR, 7 * DAY, MIDNIGHT - 5 * DAY, "%Y%m%d%H"),
    ],
)
def test_the_longer_of_two_timekeys_is_found_and_little_else_is_read(
    short, long, opened, name, folders, suffix
):
    days = 3 if long < DAY else 40
    objects = fluentd_archive(short, long, opened, folders=folders, suffix=suffix, name=name, days=days)
    records, keys = search_and_read(copied(objects))
    assert sum(each.message == "on the hour" for each in records) == 2 and len(keys) <= 6


def test_a_long_object_is_found_that_was_listed_before_its_root_turned_out_to_be_a_copy():
    objects = fluentd_archive(DAY, 30 * DAY, MIDNIGHT - 20 * DAY, days=20)
    assert len(search_and_read(copied(objects))[0]) == 2


def test_a_weekly_object_is_found_where_a_copys_folders_are_leapt():
    objects = fluentd_archive(3 * HOUR, 7 * DAY, MIDNIGHT - 6 * DAY, folders="%Y/%m/%d/")
    assert len(search_and_read(copied(objects, 10))[0]) == 2


def test_a_monthly_object_is_found_where_a_page_holds_months():
    objects = fluentd_archive(DAY, 30 * DAY, MIDNIGHT - 20 * DAY, days=170)
    assert len(search_and_read(copied(objects, 70))[0]) == 2


def test_a_listing_goes_back_where_daily_names_stop_days_before_the_range():
    """They may have given way to a longer timekey."""
    keys = [key_at("%Y/%m/%d/%Y%m%d_{n}.gz", T0 + day * DAY, n) for day in range(-90, -3) for n in range(3)]
    objects = dict.fromkeys(keys, fluentd_object([-90 * DAY], -89 * DAY))
    objects[key_at("%Y/%m/%d/%Y%m%d_3.gz", T0 - 9 * DAY)] = fluentd_object([-9 * DAY, 0], 5 * DAY)
    assert len(search_and_read(copied(objects, 50))[0]) == 1


def test_a_copy_adds_checks_only_for_the_midnights_of_a_month():
    keys = [key_at("%Y%m%d%H_0.gz", T0 + hour * HOUR) for hour in range(-60 * 24, 0)]
    search = Search(copied(keys, 10_000), ONE_HOUR)
    list(search.by_key())
    added = [each.stored.key[2:] for each in search.to_check if not each.may_be_last]
    assert sorted(added) == [key_at("%Y%m%d00_0.gz", T0 + day * DAY) for day in range(-30, 0)]


def test_such_a_check_that_the_index_spares_takes_no_other_objects_place():
    days = Period(T0 - 9 * DAY, T0 - 8 * DAY)
    found = Found(StoredObject("a", "e", 1), None, "a", days, indexed=Indexed(days.start_ms, days))
    reach = Reach(ONE_HOUR, HOUR, DAY)
    assert as_earlier(found, reach) and not as_earlier(replace(found, may_be_last=False), reach)


def test_a_leap_over_hourly_names_keeps_all_those_of_a_midnight_in_the_last_week():
    week = MIDNIGHT - 5 * DAY
    objects = fluentd_archive(3 * HOUR, 7 * DAY, week, name="%Y%m%d%H", days=20)
    objects |= {key_at("%Y%m%d%H_{n}.gz", T0 + week, n): fluentd_object([week, 0], DAY) for n in range(2, 12)}
    assert len(search_and_read(copied(objects, 5))[0]) == 12


@pytest.mark.parametrize("is_cold", [False, True])
def test_a_months_checks_neither_read_the_pods_that_are_gone_nor_need_their_cold_objects(is_cold):
    objects = {
        key_at(f"pod-{day}/%Y/%m/%d/%Y%m%d_0.gz", T0 + ms): fluentd_object([ms], ms + DAY)
        for day in range(-40, -3)
        for ms in (MIDNIGHT + day * DAY, MIDNIGHT + (day + 1) * DAY)
    }
    search = Search(copied(objects), ONE_HOUR)
    assert not list(search.by_key()) and len(search.to_check) > 50
    search.to_check = [replace(each, stored=replace(each.stored, cold=is_cold)) for each in search.to_check]
    assert (search.late(), search.unchecked_objects > 50) == ([], is_cold)


@pytest.mark.parametrize(
    ("uploaded_ms", "shown"), [(DAY, DAY), (33 * DAY, 33 * DAY), (35 * DAY, None), (-DAY, None), (-T0, None)]
)
def test_a_gzip_header_counts_if_it_can_be_the_time_of_the_upload(uploaded_ms, shown):
    assert open_until(fluentd_object([0], uploaded_ms)) == shown


@pytest.mark.parametrize("length", [10, 20_000])
def test_a_plain_object_is_open_until_the_latest_of_its_last_lines(length):
    tail = [line(T0 + DAY, "x" * length), line(T0 - HOUR, "a straggler")]
    text = fluentd_object([0], 0, "json") + "".join(json.dumps(each) + "\n" for each in tail).encode()
    assert open_until(text, "20240703_0.json") == DAY


def test_json_lines_that_end_with_commas_are_no_document():
    assert open_until(fluentd_object([0, DAY], 0, "json").replace(b"\n", b",\n"), "20240703_0.json") == DAY


@pytest.mark.parametrize(
    ("header", "row", "footer"),
    [
        ("message,timestamp\n", "row,{}\n", ""),
        ("Exported events\n\nmessage,timestamp\n", "row,{}\n", ""),
        ("#path\tconn\n#fields\tuid\tts\n", "C1\t{}\n", "#close\t2024-07-03-11-00-00\n"),
    ],
)
def test_a_tables_last_rows_are_read_by_its_header(header, row, footer):
    rows = [row.format(T0 + n * 1000) for n in range(2000)]
    assert open_until("".join([header, *rows, footer]).encode(), "20240703_0.log") == 1999_000


def test_the_first_rows_do_not_pass_for_the_last():
    records = [line(T0, "first"), line(T0 + 1, "second"), line(T0 + DAY, "x" * 20_000)]
    text = "".join(json.dumps(each) + "\n" for each in records)
    assert open_until(text.encode(), "20240703_0.json") == DAY


def test_an_outage_while_the_last_lines_are_fetched_is_no_answer():
    data = fluentd_object([0], 0, "json")
    archive = archive_of({"20240703_0.json": data})

    def down_after_the_start(_, start, end):
        if start:
            raise UnavailableError("down")
        return data[:end]

    archive.storage.read = down_after_the_start
    with pytest.raises(UnavailableError):
        list(check_all(archive, [StoredObject("a/20240703_0.json", "e", len(data))]))


def test_a_file_that_grows_after_it_was_listed_is_checked_up_to_its_listed_end(tmp_path):
    put(tmp_path, "a/20240703_0.json", fluentd_object([0, DAY], 0, "json"))
    archive = archive_at(tmp_path)
    (found,) = Search(archive, ONE_HOUR).by_key()
    with (tmp_path / found.stored.key).open("a") as file:
        file.write(json.dumps(line(T0 + 2 * DAY, "since")) + "\n")
    assert [start.open_until_ms for start in check_all(archive, [found.stored])] == [T0 + DAY]


@pytest.mark.parametrize("suffix", ["gz", "json"])
@pytest.mark.parametrize(
    "template", ["%Y%m%d/%H/{id}", "app/%Y/%m/%d/%H/%M/%S-object{id}", "%Y-%m-%d/%H/web{n}"]
)
def test_any_writers_long_object_is_found_in_a_copy_behind_later_ones(template, suffix):
    objects = {
        key_at(template, T0 + ms): fluentd_object([ms], ms + 60_000, suffix)
        for ms in range(-3 * DAY, HOUR, HOUR)
    }
    objects[key_at(template, T0 - 9 * HOUR, 1)] = fluentd_object([-9 * HOUR, 0], 60_000, suffix)
    records, keys = search_and_read(copied(objects))
    assert sum(each.message == "on the hour" for each in records) == 2 and len(keys) == 3


@pytest.mark.parametrize(
    ("etag", "modified_ms", "shown"),
    [
        ("0a" * 16, T0, None),
        ("0a" * 16, T0 + HOUR, HOUR),
        ("0a" * 16, T0 + HOUR + 1, DAY),
        ("0a" * 16, T0 - 1, DAY),
        ("0a" * 16 + "-12", T0 + 60_000, DAY),
    ],
)
def test_the_last_lines_are_spared_only_where_the_object_was_closed_within_an_hour(etag, modified_ms, shown):
    assert open_until(fluentd_object([1, DAY], 0, "json"), "20240703/10/a", etag, modified_ms) == shown


def test_fluentds_last_lines_are_fetched_though_its_zone_makes_it_seem_closed_soon():
    """Local times at UTC+5:30, and a timekey of 6 hours."""
    data, uploaded_ms = fluentd_object([1, 5 * HOUR], 0, "json"), T0 + 40 * 60_000
    assert open_until(data, "2024070310_0.json", modified_ms=uploaded_ms) == 5 * HOUR


def test_with_no_margin_an_object_that_was_closed_within_an_hour_is_still_found():
    minute = 60_000
    times = {"2024070306_1.gz": [-40 * minute, 5 * minute], "2024070309_1.gz": [-30 * minute]}
    times |= {key_at("%Y%m%d%H_0.gz", T0 + ms): [ms + 1] for ms in range(-20 * HOUR, 0, HOUR)}
    closed_ms = {key: each[-1] + 5 * minute for key, each in times.items()}
    objects = {key: fluentd_object(times[key], closed_ms[key]) for key in times}
    archive = archive_of(objects, margin="0s", timezone="UTC")
    archive.storage.modified_ms = {f"a/{key}": T0 + ms for key, ms in closed_ms.items()}
    assert len(search_and_read(archive)[0]) == 1


@pytest.mark.parametrize(
    ("key", "wrapped"),
    [
        pytest.param("a", lambda text: text.replace(b"\n", b""), id="no line ends"),
        pytest.param("a", lambda text: gzip.compress(text, 0, mtime=0), id="gzip that reads like text"),
        pytest.param("2024-07-03-10-00-00-0123456789ABCDEF", lambda text: text, id="an S3 access log"),
    ],
)
def test_no_last_lines_are_fetched_where_they_can_show_nothing(key, wrapped):
    data, ranges = wrapped(fluentd_object([0, DAY], 0, "json")), []
    archive = archive_of({key: data})
    archive.storage.read = lambda _, start, end: ranges.append((start, end)) or data[start:end]
    (start,) = check_all(archive, [StoredObject(f"a/{key}", "e", len(data))])
    assert (start.first_ms, ranges) == (T0 - 1, [(0, FIRST_BYTES)])


@pytest.mark.parametrize("length", [20_000, 100_000])
def test_a_long_first_line_does_not_hide_the_last(length):
    text = "".join(json.dumps(line(ms, "x" * length)) + "\n" for ms in (T0, T0 + DAY))
    assert open_until(text.encode(), "20240703_0.json") == DAY


def test_other_compressions_have_no_time_in_their_header():
    data = fluentd_object([0], DAY)
    assert open_until(data) == DAY
    assert open_until(zstd.compress(gzip.decompress(data)), "20240703_0.zst") == 0


def test_a_name_by_the_minute_may_be_in_the_hosts_zone_at_the_top_of_a_bucket_too():
    key_dates = KeyDates("", archive_of([]).source.settings)
    assert key_dates.read("202407031020_0.gz").may_be_in_host_zone
