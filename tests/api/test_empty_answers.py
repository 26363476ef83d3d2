"""An empty preview or job says which of its filters' fields the records do not have."""

import pytest

from hydration_core.replay import empty_answer
from tests.support.client import hydrate_body
from tests.support.numbered import T0, key_of, label, line, packed, put

NOTHING = {"missingFields": [], "sampledRecords": 0}


@pytest.fixture(autouse=True)
def archive(rig):
    labels = {"service": "cart", "kubernetes": {"namespace_name": "shop"}}
    put(
        rig.root, key_of("a", 0), packed([line(T0, "x", labels, http={"status": 200}, clientIp="::1")] * 1500)
    )
    put(rig.root, key_of("a", 0, 1), packed([line(T0, "x", rare=1)]))


def explained(rig, *filters):
    """A preview and a job say the same."""
    of_job = rig.act("explain-job", rig.finish(rig.submit("a", isDryRun=True, filters=filters))["jobId"])
    of_preview = rig.ok("preview", hydrate_body("a", filters=filters))
    assert of_preview["missingFields"] == of_job["missingFields"]
    return of_job


def test_each_missing_field_comes_with_the_nearest_names(rig):
    nearest = {
        "Servcie": ["service"],
        "client_ip": ["clientIp"],
        "namespace": ["kubernetes.namespace_name"],
        "status": ["http.status"],
        "unlike_any": [],
    }
    assert explained(rig, {"type": "or", "filters": [label(name, "eq", "1") for name in nearest]}) == {
        "missingFields": [{"field": field, "nearest": names} for field, names in nearest.items()],
        "sampledRecords": 1001,
    }


def test_a_field_that_one_record_has_or_that_is_negated_is_not_blamed(rig):
    assert explained(rig, label("rare", "eq", "2"), label("absent", "neq", "1"))["missingFields"] == []


def test_nothing_is_sampled_if_a_line_matched_or_no_filter_names_a_field(rig, monkeypatch):
    monkeypatch.setattr(empty_answer, "Reader", None)
    either = {"type": "or", "filters": [label("absent", "eq", "1"), label("rare", "eq", "1")]}
    assert explained(rig, either) == NOTHING
    assert explained(rig, {"type": "message", "operation": "eq", "value": "absent"}) == NOTHING


def test_objects_that_have_gone_make_the_sample_smaller(rig):
    job = rig.finish(rig.submit("a", filters=[label("servce", "eq", "1")]))["jobId"]
    (rig.root / key_of("a", 0, 1)).unlink()
    assert rig.act("explain-job", job)["sampledRecords"] == 1000
    (rig.root / key_of("a", 0)).unlink()
    assert rig.act("explain-job", job) == NOTHING
