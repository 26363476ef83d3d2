"""Logs in a folder that rotation puts into a zip or a tar, as Logback, Log4j and cron scripts do."""

import gzip
import json
import struct
import time
import zipfile

import pytest

from hydration_core.record import format_time
from hydration_core.scan.fetch import Fetch
from hydration_core.storage.folder import copying
from hydration_core.storage_errors import UnreadableError
from tests.support.client import complete, outcome
from tests.support.numbered import HOUR, T0, line, numbers, put, written_at
from tests.support.packing import tar, zipped
from tests.support.rotation import PACK

NO_YEAR = b"Jul  3 10:00:05 web app[7]: paid\n"
DAY_BEFORE = b"2024-07-02T10:00:00Z started\n" * 10_000


def text(*ns):
    return "".join(json.dumps(line(T0, f"{n**99}" * 30, n=n)) + "\n" for n in ns).encode()


def refreshed(rig, job):
    rig.act("refresh", job)
    return outcome(rig.finish(job)), numbers(rig.logs(job))


@pytest.mark.parametrize("form", ["zip", "tgz", "lz4", "snappy"])
@pytest.mark.parametrize("held", [(2, 3), (2, 3, 4)], ids=["as it was", "grown"])
def test_a_refresh_holds_each_line_once(rig, form, held):
    log = put(rig.root, "a/app.log", text(2, 3))
    rig.finish(job := rig.submit("a", destination="local"))
    put(rig.root, f"a/app.2024-07-03.log.{form}", PACK[form](text(*held)))
    log.write_bytes(text(9))
    assert refreshed(rig, job) == (complete(len(held) + 1), [*held, 9])


@pytest.mark.parametrize("form", ["zip", "tgz"])
def test_a_log_that_is_packed_before_its_read_is_followed(rig, form):
    log = put(rig.root, "a/app.log", text(2, 3))
    job = rig.listed("a", destination="local")
    put(rig.root, f"a/app.2024-07-03.log.{form}", PACK[form](text(2, 3)))
    log.unlink()
    assert (outcome(rig.finish(job)), numbers(rig.logs(job))) == (complete(2), [2, 3])


@pytest.mark.parametrize("pack", [zipped, tar])
def test_a_bundle_that_starts_with_the_log_gives_its_other_files_too(rig, pack):
    log = put(rig.root, "a/app.log", text(2, 3))
    rig.finish(job := rig.submit("a", destination="local"))
    put(rig.root, "a/bundle", pack({"app.log": text(2, 3), "db.log": text(4)}))
    log.unlink()
    assert refreshed(rig, job) == (complete(3), [2, 3, 4])


def test_a_tar_that_is_compressed_later_is_held_once(rig):
    plain = put(rig.root, "a/logs.tar", tar({"app.log": text(2), "db.log": text(3)}))
    rig.finish(job := rig.submit("a", destination="local"))
    put(rig.root, "a/logs.tar.gz", gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert refreshed(rig, job) == (complete(2), [2, 3])


@pytest.mark.parametrize(
    "stated",
    [
        (2024, 7, 3, 11, 0, 0),
        (2024, 7, 2, 23, 0, 0),
        (2024, 6, 30, 0, 0, 0),
        (1980, 1, 1, 0, 0, 0),
        (2026, 1, 1, 0, 0, 0),
    ],
)
def test_lines_with_no_year_are_held_once_whatever_time_a_zip_states(rig, stated):
    log = written_at(put(rig.root, "a/syslog", NO_YEAR), T0 + HOUR)
    rig.finish(job := rig.submit("a", destination="local"))
    put(rig.root, "a/syslog.zip", zipped({zipfile.ZipInfo("syslog", stated): NO_YEAR}))
    log.unlink()
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], len(rig.logs(job))) == ("DONE", 1)


@pytest.mark.parametrize(
    ("before", "written_days", "after", "member"),
    [
        ("syslog", 0, "syslog-20240801.gz", None),
        ("syslog", 0, "syslog-20241015.gz", None),
        ("syslog", 0, "syslog-20250201.gz", None),
        ("syslog", 200, "syslog-20250120.gz", None),
        ("app-2024.03.01.log", 0, "app-2024.03.01.log-20240704.gz", None),
        ("syslog", 0, "syslog-20260115.zip", "syslog"),
        ("syslog", 0, "old.zip", "backup-20250301/syslog"),
        ("syslog", 0, "syslog-20260115.zip", "syslog-20240704"),
    ],
)
def test_so_are_they_whatever_date_the_copys_name_has(rig, before, written_days, after, member):
    log = written_at(put(rig.root, f"a/{before}", NO_YEAR), T0 + HOUR + written_days * 24 * HOUR)
    rig.finish(job := rig.submit("a", destination="local"))
    put(rig.root, f"a/{after}", zipped({member: NO_YEAR}) if member else gzip.compress(NO_YEAR))
    log.unlink()
    rig.act("refresh", job)
    assert (rig.finish(job)["jobStatus"], len(rig.logs(job))) == ("DONE", 1)


def quiet_log(rig, days, written_day):
    """It has a line with no year on each of those days, which count from 3 July."""
    data = "".join(
        time.strftime("%b %e %H:%M:%S web su[7]: in\n", time.gmtime(ms_of(day) // 1000)) for day in days
    )
    return written_at(put(rig.root, "a/auth.log", data.encode()), ms_of(written_day) + HOUR)


def ms_of(day):
    return T0 + day * 24 * HOUR


def rotate(log):
    log.with_name("auth.log-20240704.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


@pytest.mark.parametrize(
    ("days", "written_day", "asked", "held"),
    [
        pytest.param([-200, -100, 0], 0, (0, 1), [0], id="the end of seven months"),
        pytest.param([-200, -100, 0], 0, (-200, -199), [-200], id="their start"),
        pytest.param([0, *[1] * 1500, 220], 220, (220, 221), [220], id="an end far from the name"),
        pytest.param([-6, 0], 0, (-300, 30), [-6, 0], id="a week in a long range"),
        pytest.param([0], 210, (0, 1), [0], id="a file that was copied late"),
    ],
)
def test_only_the_years_of_lines_in_the_range_count(rig, days, written_day, asked, held):
    log = quiet_log(rig, days, written_day)
    job = rig.submit("a", destination="local", startTsMs=ms_of(asked[0]), endTsMs=ms_of(asked[1]))
    rig.finish(job)
    rotate(log)
    rig.act("refresh", job)
    assert rig.finish(job)["jobStatus"] == "DONE"
    assert sorted(each["timestamp"] for each in rig.logs(job)) == [
        format_time(ms_of(day) * 10**6) for day in held
    ]


@pytest.mark.parametrize(("day", "lines"), [(0, 1), (-260, 0)])
def test_so_a_long_log_is_followed_before_its_read(rig, day, lines):
    log = quiet_log(rig, [-200, 0], 0)
    job = rig.listed("a", destination="local", startTsMs=ms_of(day), endTsMs=ms_of(day + 1))
    rotate(log)
    assert (rig.finish(job)["jobStatus"], len(rig.logs(job))) == ("DONE", lines)


def test_a_log_that_keeps_its_date_is_followed_however_late_it_was_written(rig):
    log = quiet_log(rig, [0], 210).rename(rig.root / "a/auth.log-20240704")
    rig.finish(job := rig.submit("a", destination="local", endTsMs=ms_of(250)))
    rotate(log)
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), len(rig.logs(job))) == (complete(1), 1)


def test_an_everyday_rotation_costs_no_look_at_the_lines(rig, monkeypatch):
    log = quiet_log(rig, [0], 0)
    rig.finish(job := rig.submit("a", destination="local"))
    rotate(log)
    monkeypatch.delattr("hydration_core.scan.copies.records_in")
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), len(rig.logs(job))) == (complete(1), 1)


@pytest.mark.parametrize("good_reads", [0, 1, 2])
def test_so_are_they_if_the_look_for_years_meets_an_error(rig, monkeypatch, good_reads):
    class Failing(Fetch):
        reads = 0

        def read(self, start, end):
            self.reads += 1
            if self.reads > good_reads:
                raise UnreadableError("a/syslog.zip: Input/output error")
            return super().read(start, end)

    monkeypatch.setattr("hydration_core.scan.copies.Fetch", Failing)
    assert zipped_in_1980(rig, DAY_BEFORE + NO_YEAR) == ("DONE", 1)


def zipped_in_1980(rig, data):
    log = written_at(put(rig.root, "a/syslog", data), T0 + HOUR)
    rig.finish(job := rig.submit("a", destination="local"))
    put(rig.root, "a/syslog.zip", zipped({zipfile.ZipInfo("syslog", (1980, 1, 1, 0, 0, 0)): data}))
    log.unlink()
    rig.act("refresh", job)
    return rig.finish(job)["jobStatus"], len(rig.logs(job))


def test_so_are_those_far_into_the_file(rig):
    assert zipped_in_1980(rig, DAY_BEFORE + NO_YEAR) == ("DONE", 1)


def test_so_are_dated_lines_under_a_banner(rig):
    assert zipped_in_1980(rig, b"Shop 2.1\n2024-07-03T10:00:05Z paid\n") == ("DONE", 2)


def test_a_zips_unix_time_beats_its_local_one(rig):
    log = written_at(put(rig.root, "a/syslog", NO_YEAR), T0 + HOUR)
    rig.finish(job := rig.submit("a", destination="local"))
    info = zipfile.ZipInfo("syslog", (1980, 1, 1, 0, 0, 0))
    info.extra = struct.pack("<HHBI", 0x5455, 5, 1, (T0 + HOUR) // 1000)
    put(rig.root, "a/syslog.zip", zipped({info: NO_YEAR}))
    log.unlink()
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), len(rig.logs(job))) == (complete(1), 1)


def test_each_file_of_a_late_bundle_keeps_its_own_time(rig):
    log = written_at(put(rig.root, "a/auth.log", NO_YEAR), T0 + HOUR)
    rig.finish(job := rig.submit("a", 100, destination="local"))
    later = {zipfile.ZipInfo("syslog", (2024, 7, 6, 11, 0, 0)): NO_YEAR.replace(b"Jul  3", b"Jul  6")}
    put(rig.root, "a/logs.zip", zipped({"auth.log": NO_YEAR} | later))
    log.unlink()
    rig.act("refresh", job)
    assert (outcome(rig.finish(job)), len(rig.logs(job))) == (complete(2), 2)


def test_a_whole_log_beside_a_larger_zip_of_it_is_no_unfinished_copy(rig, monkeypatch):
    monkeypatch.setattr(copying, "SYNC_SECONDS", 0)
    put(rig.root, "a/app.log.zip", zipped({"app.log": text(2, 3)}, zipfile.ZIP_STORED))
    put(rig.root, "a/app.log", text(2, 3))
    job = rig.submit("a", destination="local")
    rig.work()
    assert outcome(rig.progress(job)) == complete(4)
