import pytest

from hydration_core.destinations.settings import OtlpSettings, PostgresSettings
from hydration_core.errors import InvalidError
from hydration_core.replay.transform import Transform, job_tags, origin_of, shift_for
from tests.core.destinations.lines import HOUR, T0, line

DAY_MS = 86_400_000
NOW_MS = 1_800_000_000_000


def otlp(**more):
    return OtlpSettings(url="http://127.0.0.1:9", **{"max_age": "7d"} | more)


def tagged(records, job="job", key="key", etag="etag", tags=None, shift_ms=0):
    transform = Transform((tags or {}) | job_tags(job, None, PostgresSettings()), shift_ms)
    transform.apply(records, origin_of(job, key, etag))
    return records


def test_tags_win_over_labels_and_leave_a_shared_dict_alone():
    shared = {"level": "info", "service": "cart", "hydration_job_id": "an earlier job"}
    (record,) = tagged([line(labels=shared)], tags={"level": "audit", "case": "42"})
    assert record.labels == {"level": "audit", "service": "cart", "case": "42", "hydration_job_id": "job"}
    assert shared == {"level": "info", "service": "cart", "hydration_job_id": "an earlier job"}


def test_equal_labels_are_shared_but_1_and_true_are_not_equal():
    records = tagged([line(labels={"v": value}) for value in (1, True, 1.0, "1", [1], 1)])
    assert [repr(record.labels["v"]) for record in records] == ["1", "True", "1.0", "'1'", "[1]", "1"]
    assert records[0].labels is records[-1].labels


def test_labels_that_never_repeat_stay_right_as_the_cache_turns_over():
    records = tagged([line(labels={"n": n, "pad": "x" * 1000}) for n in range(3000)])
    assert [record.labels["n"] for record in records] == list(range(3000))


def test_the_origin_depends_on_job_key_and_etag_and_never_changes():
    variants = [{}, {"job": "other"}, {"key": "other"}, {"etag": "other"}, {"key": "not utf-8 \udcff"}]
    origins = [tagged([line()], **variant)[0].origin for variant in variants]
    assert len(set(origins)) == 5
    # A job that is under way during an upgrade must still recognise its own lines.
    assert origins[0] == "138d66f0f7e3da4683a9e19579ffa371"


def test_restamping_shifts_by_one_constant_and_keeps_the_original_time():
    shared = {"n": 1}
    records = tagged([line(facets=shared, ns=T0 + 1), line(facets=shared, ns=T0 + HOUR)], shift_ms=5)
    assert [record.time_ns for record in records] == [T0 + 5_000_001, T0 + HOUR + 5_000_000]
    assert [record.facets for record in records] == [
        {"n": 1, "hydration_original_time": "2024-07-03T10:00:00.000000001Z"},
        {"n": 1, "hydration_original_time": "2024-07-03T11:00:00.000Z"},
    ]


@pytest.mark.parametrize(
    ("settings", "days_back", "shift_days"),
    [
        (otlp(), 7, 0),
        (otlp(restamp=True), 7, 0),
        (otlp(restamp=True), 30, 29),
        (otlp(max_age="unlimited", restamp=True), 3000, 0),
    ],
)
def test_a_range_is_shifted_to_end_now_only_if_it_is_too_old(settings, days_back, shift_days):
    start = NOW_MS - days_back * DAY_MS
    assert shift_for(settings, start, start + DAY_MS, NOW_MS) == shift_days * DAY_MS


def test_a_range_that_starts_too_early_is_refused_with_the_way_out():
    with pytest.raises(InvalidError, match=r"max_age of 7d.*restamp = true"):
        shift_for(otlp(), NOW_MS - 7 * DAY_MS - 1, NOW_MS, NOW_MS)


def test_restamping_cannot_fit_a_range_longer_than_max_age():
    with pytest.raises(InvalidError, match="shorter than the destination's max_age of 7d"):
        shift_for(otlp(restamp=True), NOW_MS - 40 * DAY_MS, NOW_MS - 30 * DAY_MS, NOW_MS)


def test_tags_count_towards_a_batchs_bytes():
    assert tagged([line()], tags={"note": "x" * 5000})[0].size > 5000
