"""Where an archive is, and how its `[archives.NAME]` table says to read it. A job stores a copy."""

import re
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

import msgspec

from hydration_core import durations
from hydration_core.storage_settings import StorageSettings

_RESTORE_TIERS = ("Standard", "Bulk", "Expedited")
_MAX_REACH_SECONDS = 366 * 86_400


class ArchiveSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    path: str | None = None
    layout: str | None = None
    timezone: str | None = None
    margin: str = "1h"
    horizon: str = "24h"
    follow_links: bool = False
    time_field: str | None = None
    message_field: str | None = None
    format: str | None = None
    time_format: str | None = None
    pattern: str | None = None
    parse: bool = True
    restore_tier: str = "Standard"
    restore_days: int = 3

    def __post_init__(self) -> None:
        if self.path and ("://" in self.path or ".." in self.path.split("/")):
            raise ValueError("path must be a folder under the storage url, such as vendor/edge")
        if self.layout is not None:
            _check_layout(self.layout)
        try:
            self.zone()
        except (KeyError, ValueError, OSError):
            raise ValueError(f"timezone {self.timezone!r} is not a zone such as Asia/Kolkata") from None
        for name in ("margin", "horizon"):
            try:
                seconds = durations.seconds(getattr(self, name))
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            if seconds > _MAX_REACH_SECONDS:
                raise ValueError(f"{name} must be at most 366d")
        for name in ("time_field", "message_field"):
            if getattr(self, name) == "":
                raise ValueError(f"{name} must not be empty")
        if self.restore_tier not in _RESTORE_TIERS:
            raise ValueError(f"restore_tier must be one of {', '.join(_RESTORE_TIERS)}")
        if self.restore_days < 1:
            raise ValueError("restore_days must be at least 1")

    def zone(self) -> tzinfo:
        return UTC if self.timezone is None else ZoneInfo(self.timezone)


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """All that it takes to read an archive. A job stores it without `keys`, and `Settings.with_keys` adds them."""

    storage_url: str
    name: str
    settings: ArchiveSettings = ArchiveSettings()
    # That of the storage's settings. None if the url needs nothing more than the cloud's usual chain.
    server: str | None = None
    keys: StorageSettings | None = None

    @property
    def storage(self) -> StorageSettings:
        if self.keys:
            return self.keys.with_url(self.storage_url)
        assert self.server is None, "a job's source must go through Settings.with_keys"
        return StorageSettings.at(self.storage_url)

    @property
    def prefix(self) -> str:
        """What its keys start with: nothing, or a path that ends in a slash."""
        path = self.name if self.settings.path is None else self.settings.path
        return "".join(f"{part}/" for part in path.split("/") if part not in ("", "."))


def _check_layout(layout: str) -> None:
    units = "".join(re.findall("%(.)", layout + "%", re.DOTALL))
    used = "YmdHMS"[: len(set(units))]
    if not units or set(units) != set(used):
        raise ValueError(
            f"layout {layout!r} must use %Y, and may go on with %m, %d, %H, %M and %S, leaving none out"
        )
    if not set(used[:4]) <= set(re.split("[MS]", units)[0]):
        raise ValueError(f"layout {layout!r} must give the date and the hour before %M and %S")
