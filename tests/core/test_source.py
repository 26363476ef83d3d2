"""An archive's settings, and where they put it."""

import pytest

from hydration_core.settings import Settings, StorageSettings
from hydration_core.source import ArchiveSettings


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("path", "../x"), ("path", "s3://x"), ("timezone", "Mars/Olympus"), ("timezone", "Europe")),
        *(("layout", each) for each in ("logs/", "%Y/%d/", "%Y-%j/", "%Y%m%d%", "%Y%m%d/%M%H")),
        *(
            ("margin", "1 hour"),
            ("margin", "9999w"),
            ("horizon", "a day"),
            ("time_field", ""),
            ("restore_tier", "x"),
            ("restore_days", 0),
        ),
    ],
)
def test_a_wrong_setting_is_named(key, value):
    with pytest.raises(ValueError, match=f"^{key}"):
        ArchiveSettings(**{key: value})


def test_an_archive_lies_at_its_path_or_else_under_its_name():
    settings = Settings(storage=StorageSettings("x"), archives={"edge": ArchiveSettings(path="a/y")})
    assert [settings.source_of(name).prefix for name in ("edge", "b")] == ["a/y/", "b/"]
