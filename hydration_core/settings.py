"""The configuration: one TOML file, under the `HYDRATION_<NAME>` variables."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from hydration_core import durations
from hydration_core.destinations.settings import DestinationSettings, PostgresSettings
from hydration_core.errors import InvalidError, UnavailableError
from hydration_core.source import ArchiveSettings, Source
from hydration_core.storage_settings import StorageSettings, WritableStorageSettings

LOCAL = "local"
_TABLES = ("storage", "archives", "archive_storages", "destinations", "index", "webhook")


class WebhookSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    secret: Annotated[str, msgspec.Meta(min_length=16)]

    def __post_init__(self) -> None:
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ValueError("url must start with http:// or https://")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    database_url: str = ""
    redis_url: str = ""
    admin_token: str = ""
    flower_password: str = ""
    default_destination: str = ""
    max_concurrent_jobs: Annotated[int, msgspec.Meta(ge=1)] = 10
    lease_seconds: Annotated[int, msgspec.Meta(ge=1, le=3600)] = 60
    max_outage: str = "1h"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    storage: StorageSettings | None = None
    archives: dict[str, ArchiveSettings] = {}
    # The url and keys of each archive that has its own. In the file, they stand in the archive's table.
    archive_storages: dict[str, StorageSettings] = {}
    destinations: dict[str, DestinationSettings] = {}
    index: WritableStorageSettings | None = None
    webhook: WebhookSettings | None = None

    def __post_init__(self) -> None:
        try:
            durations.seconds(self.max_outage)
        except ValueError as error:
            raise ValueError(f"max_outage: {error}") from None

    def require_storage(self) -> None:
        """Every archive must have a place."""
        if self.storage is None and not self.archive_storages:
            raise InvalidError("no storage is set: give [storage] a url, or set HYDRATION_STORAGE_URL")
        for name in self.archives:
            self.source_of(name)

    def source_of(self, archive: str) -> Source:
        """The one place that turns a name into a folder. It does not check that the folder exists."""
        # A name that is not configured is that of a folder directly under [storage].
        reading = self.archives.get(archive, ArchiveSettings())
        if own := self.archive_storages.get(archive):
            parent, folder = own.split()
            return Source(parent.url, archive, replace(reading, path=folder), own.server, own)
        if self.storage is None:
            raise InvalidError(f"archive {archive} has no place: give it or [storage] a url")
        server = self.storage.server if self.storage.given else None
        return Source(self.storage.url, archive, reading, server, self.storage)

    def with_keys(self, source: Source) -> Source:
        """A job's source, with the keys that are configured for its bucket now, since they may have been rotated."""
        wanted = StorageSettings.at(source.storage_url)
        if wanted.kind == "folder":
            return replace(source, keys=wanted)
        for keys in filter(None, (self.archive_storages.get(source.name), self.storage)):
            if (keys.kind, keys.bucket) == (wanted.kind, wanted.bucket) and source.server in (
                None,
                keys.server,
            ):
                return replace(source, keys=keys)
        if source.server is None:
            return source
        # The job waits, since this process may only be the last to get a new configuration.
        where = f"{source.storage_url} at {source.server}" if source.server else source.storage_url
        raise UnavailableError(
            f"archive {source.name} was in {where}, for which this configuration has no keys: "
            "put its settings back, or submit a new job"
        )

    def require_index(self) -> WritableStorageSettings:
        if self.index is None:
            raise InvalidError("the service has no index: give [index] a url, or set HYDRATION_INDEX_URL")
        return self.index

    def require(self, *names: str) -> None:
        for name in names:
            if not getattr(self, name):
                raise InvalidError(f"{name} is not set: set HYDRATION_{name.upper()}")


def load(path: str | Path | None = None) -> Settings:
    """Reads `path`, or else the file that HYDRATION_CONFIG names, or else only the environment."""
    path = path or os.environ.get("HYDRATION_CONFIG")
    document = _expand(_read(Path(path)), "") if path else {}
    for name in Settings.__struct_fields__:
        if name not in _TABLES and (value := os.environ.get(f"HYDRATION_{name.upper()}")):
            document[name] = value
    for table in ("storage", "index"):
        if url := os.environ.get(f"HYDRATION_{table.upper()}_URL"):
            document[table] = _convert(document.get(table, {}), dict[str, Any], table) | {"url": url}
    if "archive_storages" in document:
        raise InvalidError("configuration: unknown key `archive_storages`")
    document["archive_storages"] = _take_storages(document.get("archives", {}))
    # Converted one by one, since msgspec leaves a dict's key out of its messages.
    for table, kind in (("archives", ArchiveSettings), ("destinations", DestinationSettings)):
        entries = _convert(document.get(table, {}), dict[str, Any], table)
        document[table] = {name: _convert(entry, kind, f"{table}.{name}") for name, entry in entries.items()}
    for name, archive in document["archives"].items():
        _check_reading(name, archive)
    return _with_destinations(_convert(document, Settings, ""))


def _take_storages(archives: Any) -> dict[str, StorageSettings]:
    """Takes each archive's url and keys out of its table."""
    storages = {}
    for name, table in _convert(archives, dict[str, Any], "archives").items():
        where = f"archives.{name}"
        _convert(table, dict[str, Any], where)
        if not (own := {key: table.pop(key) for key in StorageSettings.__struct_fields__ if key in table}):
            continue
        if "url" not in own:
            raise InvalidError(
                f"setting {where}.{next(iter(own))}: only an archive with its own url takes it"
            )
        if "path" in table:
            raise InvalidError(
                f"setting {where}.path: the url is the archive's folder, so put the path in it"
            )
        storages[name] = _convert(own, StorageSettings, where)
    return storages


def _check_reading(name: str, archive: ArchiveSettings) -> None:
    if (archive.format, archive.time_format, archive.pattern) == (None, None, None):
        return
    # The formats are slow to load, and most commands need none.
    from hydration_core.filters.spec import search_problem
    from hydration_core.formats.settings import check

    try:
        # Before it is compiled, which is one of its costs.
        if archive.pattern and (problem := search_problem(archive.pattern)):
            raise ValueError(f"pattern: {problem}")
        check(archive)
    except ValueError as error:
        raise InvalidError(f"setting archives.{name}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidError(f"cannot read the configuration {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidError(f"the configuration {path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidError(f"the configuration {path} is not valid TOML: {error}") from None


def _expand(value: Any, where: str) -> Any:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InvalidError(f"setting {where}: the environment variable {match[1]} is not set")
        return os.environ[match[1]]

    if isinstance(value, str):
        return re.sub(r"\$\{([^}]*)\}", variable, value)
    if isinstance(value, dict):
        return {key: _expand(item, f"{where}.{key}".lstrip(".")) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, where) for item in value]
    return value


def _convert(value: Any, kind: Any, where: str) -> Any:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, inner = str(error).partition(" - at `$")
        problem = problem.replace("Object contains unknown field", "unknown key")
        problem = problem.replace("Object missing required field", "missing key")
        name = (where + inner.rstrip("`")).lstrip(".")
        raise InvalidError(f"setting {name}: {problem}" if name else f"configuration: {problem}") from None


def _with_destinations(settings: Settings) -> Settings:
    """Adds the built-in destination, and settles which one is the default."""
    destinations = {LOCAL: PostgresSettings(), **settings.destinations}
    if not isinstance(destinations[LOCAL], PostgresSettings):
        raise InvalidError(f'setting destinations.{LOCAL}: the built-in destination has type = "postgres"')
    for name, entry in destinations.items():
        if isinstance(entry, PostgresSettings) and not entry.url:
            destinations[name] = replace(entry, url=settings.database_url)
    others = sorted(destinations.keys() - {LOCAL})
    if len(others) > 1 and not settings.default_destination:
        raise InvalidError(f"setting default_destination: choose one of {', '.join([*others, LOCAL])}")
    default = settings.default_destination or (others[0] if others else LOCAL)
    if default not in destinations:
        raise InvalidError(f"setting default_destination: there is no destination named {default!r}")
    return replace(settings, destinations=destinations, default_destination=default)
