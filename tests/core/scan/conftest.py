import pytest


@pytest.fixture
def checks_in_turn(monkeypatch):
    """For a test of thousands of checks. A storage in memory has no latency, so threads only double their time."""
    monkeypatch.setattr("hydration_core.scan.starts._CHECKS_AT_ONCE", 0)
