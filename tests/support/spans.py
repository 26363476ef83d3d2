"""The span that an outline gives for objects with records at given times."""

from datetime import UTC, datetime

from hydration_core.replay import describe
from tests.support.archives import lines
from tests.support.memory import archive_of
from tests.support.numbered import HOUR


def ms_at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() * 1000)


def outline_of(monkeypatch, times_by_key, modified_ms=None, **settings):
    archive = archive_of(
        {key: lines([{"ts": ms, "message": "x"} for ms in times]) for key, times in times_by_key.items()},
        **settings,
    )
    archive.storage.modified_ms = {f"a/{key}": ms for key, ms in (modified_ms or {}).items()}
    monkeypatch.setattr(describe, "Archive", lambda _: archive)
    return describe.outline(archive.source, "a")


def span_of_objects(*given, **settings):
    found = outline_of(*given, **settings)
    return found.first_hour_ts_ms, found.last_hour_ts_ms + HOUR
