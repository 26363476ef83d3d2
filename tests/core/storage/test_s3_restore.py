"""Objects in cold storage."""

import pytest

from hydration_core.storage_errors import ColdError
from tests.support.archives import lines
from tests.support.reading import KEY, archive_at, line, listed, read

SMALL = lines([line("small")])


@pytest.mark.parametrize(
    ("storage_class", "status", "tier"),
    [
        ("GLACIER", "", "Expedited"),
        ("DEEP_ARCHIVE", "", "Standard"),
        ("INTELLIGENT_TIERING", "ARCHIVE_ACCESS", "Expedited"),
    ],
)
def test_a_cold_object_is_restored_once_and_then_read(storage_class, status, tier, server):
    server.put(KEY, SMALL, storage_class, status)
    server.put(f"{KEY}2", SMALL, "GLACIER_IR")
    archive = archive_at(server.storage_url, restore_tier="Expedited", restore_days=5)
    cold, warm = listed(archive)
    assert (cold.cold, warm.cold) == (not status, False)
    for _ in range(2):
        outcome = read(archive)
        assert len(outcome.records) == 1 and isinstance(outcome.errors[0], ColdError) and KEY in outcome.error
        archive.restore(cold), archive.restore(warm)
    request = server.objects[KEY].restore_request
    assert len(server.seen("restore")) == 1 and tier in request and ("<Days>5<" in request) == (not status)
    server.finish_restores()
    assert len(read(archive, [cold, warm]).records) == 2 and not listed(archive)[0].cold


def test_moto_refuses_and_restores_a_cold_object_the_same_way(moto):
    moto.client.put_object(Bucket=moto.name, Key=f"top/{KEY}", Body=SMALL, StorageClass="GLACIER")
    archive = archive_at(moto.url)
    (stored,) = listed(archive)
    assert stored.cold and [type(error) for error in read(archive).errors] == [ColdError]
    archive.restore(stored)
    assert read(archive).messages == ["small"]
