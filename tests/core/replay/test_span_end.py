"""An archive's span ends with its newest object, even if that is too long to read."""

import gzip
import json

import cramjam
import pytest

from hydration_core.replay import describe, span_end
from tests.support.archives import lines
from tests.support.filing import DAY, MINUTE, key_at
from tests.support.fluentd import fluentd_object
from tests.support.memory import archive_of
from tests.support.numbered import HOUR, T0


@pytest.fixture
def hours_shown(monkeypatch):
    """From T0 to the span's end."""

    def outline(objects, modified_ms=()):
        archive = archive_of(objects)
        archive.storage.modified_ms = dict(zip(archive.storage.objects, modified_ms, strict=False))
        monkeypatch.setattr(describe, "Archive", lambda _: archive)
        if span_end._MOST_BYTES_READ_WHOLE < 0:
            archive.storage.chunks = lambda stored: pytest.fail(f"{stored.key} is read whole")
        found = describe.outline(archive.source, "a")
        assert found.complete
        return found.last_hour_ts_ms and (found.last_hour_ts_ms + HOUR - T0) / HOUR

    return outline


@pytest.fixture(params=["_MOST_BYTES_READ_WHOLE", "_WHOLE_READ_SECONDS"])
def _too_long(request, monkeypatch):
    monkeypatch.setattr(span_end, request.param, -1)


@pytest.mark.usefixtures("_too_long")
@pytest.mark.parametrize(
    ("key", "lasts_hours", "uploaded_ms", "shown"),
    [
        ("2024070310_0.json", 6, 0, 6),
        ("2024/07/03/10/app.log", 50, 0, 50),
        ("2024070310_0.gz", 6, 6 * HOUR + 10 * MINUTE, 6),
        ("2024070310_0.gz", 1, HOUR + 10 * MINUTE, 1),
        pytest.param("2024070310_0.gz", 3, 2 * HOUR + 20 * MINUTE, 3, id="uploaded once it was full"),
        pytest.param("2024070310_0.gz", 1, 300 * DAY, 1, id="compressed again"),
        pytest.param("2024/07/03/10/export.gz", 1, DAY, 1, id="another writer's header"),
        pytest.param("app-2024-07-03.log", 6, 0, None, id="no span"),
    ],
)
def test_its_last_lines_or_fluentds_header_end_it(hours_shown, key, lasts_hours, uploaded_ms, shown):
    data = fluentd_object([1, (lasts_hours - 1) * HOUR + 9], uploaded_ms, key.rpartition(".")[2])
    assert hours_shown({key: data}) == shown


@pytest.mark.usefixtures("_too_long")
@pytest.mark.parametrize("late_ms", [2 * DAY, 30 * DAY])
@pytest.mark.parametrize("hours", [1, 6])
def test_a_late_upload_ends_it_with_the_timekey(hours_shown, hours, late_ms):
    objects = {
        key_at("%Y%m%d%H_0.gz", T0 + ms): fluentd_object([ms + 1, ms + hours * HOUR - 1], late_ms)
        for ms in (-2 * hours * HOUR, -hours * HOUR, 0)
    }
    assert hours_shown(objects) == hours


@pytest.mark.usefixtures("_too_long")
@pytest.mark.parametrize("template", ["%Y%m%d%H_0.zst", "%Y/%m/%d/%H/a.zst", "%Y%m%d/%H/a.zst"])
@pytest.mark.parametrize(
    ("hours", "first_modified_ms", "modified_ms", "shown"),
    [
        (6, -6 * HOUR, 6 * HOUR + 10 * MINUTE, 6),
        pytest.param(6, -6 * HOUR, 2 * HOUR, 2, id="closed early"),
        pytest.param(1, -HOUR, 3 * DAY, 1, id="a late upload"),
        pytest.param(240, 5 * DAY, 5 * DAY, 1, id="a copy says nothing"),
    ],
)
def test_one_that_shows_no_end_lasts_until_it_was_modified_or_the_next_is_due(
    hours_shown, template, hours, first_modified_ms, modified_ms, shown
):
    objects = {
        key_at(template, T0 + ms): bytes(
            cramjam.zstd.compress(fluentd_object([ms + 1, ms + hours * HOUR - 1], 0, "json"))
        )
        for ms in (-2 * hours * HOUR, -hours * HOUR, 0)
    }
    assert hours_shown(objects, [T0 + first_modified_ms] * 2 + [T0 + modified_ms]) == shown


@pytest.mark.usefixtures("_too_long")
def test_one_file_from_1980_does_not_make_its_root_a_copy(hours_shown):
    objects = {
        key_at("%Y%m%d/%H/a.gz", T0 + hour * HOUR): fluentd_object([hour * HOUR], 0) for hour in (-12, -6, 0)
    }
    assert hours_shown(objects, [315_532_800_000, T0, T0 + 6 * HOUR]) == 6


@pytest.mark.usefixtures("_too_long")
def test_a_date_in_a_piece_of_a_json_document_does_not_end_it(hours_shown):
    """The last 4 KiB start inside a message."""
    records = [{"ts": T0 + n, "message": "x" * 5000, "expires": "2024-07-30T09:00:00Z"} for n in range(9)]
    assert hours_shown({"20240703/10/a.json": json.dumps(records, indent=2).encode()}) == 1


@pytest.mark.usefixtures("_too_long")
def test_one_wrong_clock_among_its_last_lines_leaves_the_others(hours_shown):
    times = [T0, T0 + 5 * HOUR, T0 + 900 * DAY, T0 + 5 * HOUR]
    assert hours_shown({"20240703/10/a": lines([{"ts": ms, "message": "x"} for ms in times])}) == 6


def test_the_header_of_an_object_that_is_read_whole_does_not_count(hours_shown):
    undated = gzip.compress(b"no time\n", mtime=(T0 + 9 * HOUR) // 1000)
    assert [hours_shown({"2024070310_0.gz": each}) for each in (undated, fluentd_object([1], DAY))] == [1, 1]
