"""The `[destinations.NAME]` tables of the configuration. Light to import, since `scan` loads it."""

import hashlib
import os
import re
from typing import Annotated, ClassVar, Literal
from urllib.parse import urlsplit

import msgspec

from hydration_core import durations
from hydration_core.storage_settings import KEYS_OF, WritableStorageSettings

UNLIMITED = "unlimited"
# Loki takes 15. Three are ours, and it adds service_name itself.
MOST_STREAM_LABELS = 11
_OWN_HEADERS = ("content-encoding", "content-length", "content-type", "transfer-encoding")

Delivery = Literal["exactly once", "at least once"]


class Common(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="type"):
    delivery: ClassVar[Delivery] = "exactly once"
    enforces_retention: ClassVar[bool] = True

    max_lines_per_second: Annotated[int, msgspec.Meta(ge=1)] | None = None
    max_age: str = UNLIMITED
    restamp: bool = False
    timeout: str = "30s"

    def __post_init__(self) -> None:
        _check_duration("timeout", self.timeout)
        if self.timeout_seconds > 3600:
            raise ValueError("timeout: at most 1h")
        if self.max_age != UNLIMITED:
            _check_duration("max_age", self.max_age, f', or "{UNLIMITED}"')

    def __repr__(self) -> str:
        # Addresses, headers and passwords all hold secrets, and a repr ends up in logs.
        return f"{type(self).__name__}(...)"

    @property
    def takes_lines_twice(self) -> bool:
        """A line that is sent again under its id is not repeated."""
        return self.delivery == "exactly once"

    @property
    def timeout_seconds(self) -> int:
        return durations.seconds(self.timeout)

    @property
    def max_age_seconds(self) -> int | None:
        return None if self.max_age == UNLIMITED else durations.seconds(self.max_age)


class PostgresSettings(Common, frozen=True, kw_only=True, tag="postgres"):
    # Empty means the service's own database, which the configuration fills in.
    url: str = ""
    max_bytes: Annotated[int, msgspec.Meta(ge=1)] = 10_000_000_000

    def parameters(self) -> dict[str, str]:
        """The url as libpq reads it."""
        # Imported on use, since psycopg2 is slow to load.
        from hydration_core.db.connection import parse_url

        return parse_url(self.url, "the url of the postgres destination")

    def location(self) -> str:
        given = self.parameters()
        host = given.get("host") or given.get("hostaddr") or given.get("service", "")
        return f"{host}:{given.get('port', 5432)}/{given.get('dbname') or given.get('user', '')}"


class HttpSettings(Common, frozen=True, kw_only=True):
    url: str
    headers: dict[str, str] = {}
    username: str = ""
    password: str = ""
    ca_file: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_http_url(self.url)
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise ValueError('headers: a name is not valid; write headers = { Name = "value" }')
            if name.lower() in _OWN_HEADERS:
                raise ValueError(f"headers.{name}: the destination sets this header itself")
            _check_header_value(f"headers.{name}", value)
        if self.password and not self.username:
            raise ValueError("password: needs a username")
        if self.username and "authorization" in map(str.lower, self.headers):
            raise ValueError("username: give either this or headers.Authorization")

    def location(self) -> str:
        parts = urlsplit(self.url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        # Some vendors put the token in the path, so only its digest is kept.
        path = hashlib.sha256(parts.path.rstrip("/").encode()).hexdigest()[:8]
        return f"{parts.hostname}:{port} path#{path}"


class OtlpSettings(HttpSettings, frozen=True, kw_only=True, tag="otlp"):
    delivery: ClassVar[Delivery] = "at least once"
    enforces_retention: ClassVar[bool] = False

    max_age: str


class OpenSearchSettings(HttpSettings, frozen=True, kw_only=True, tag="opensearch"):
    index_prefix: str = "hydration"
    shards: Annotated[int, msgspec.Meta(ge=1, le=1024)] | None = None
    replicas: Annotated[int, msgspec.Meta(ge=0)] | None = None
    # Requests are signed for this region, if one is given.
    aws_region: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if urlsplit(self.url).query:
            raise ValueError("url: give the server's root, with no query")
        if not re.fullmatch("[a-z0-9-]*", self.aws_region):
            raise ValueError("aws_region: give a region's name, such as eu-west-1")
        if self.aws_region and (self.username or "authorization" in map(str.lower, self.headers)):
            raise ValueError("aws_region: a signature takes the place of username and headers.Authorization")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,99}", self.index_prefix):
            raise ValueError(
                "index_prefix: use up to 100 of a-z, 0-9, _ . and -, with a letter or digit first"
            )

    def location(self) -> str:
        return f"{super().location()} {self.index_prefix}-*"


class LokiSettings(HttpSettings, frozen=True, kw_only=True, tag="loki"):
    delivery: ClassVar[Delivery] = "at least once"
    enforces_retention: ClassVar[bool] = False

    max_age: str
    tenant: str = ""
    stream_labels: tuple[str, ...] = ()
    backfill: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_header_value("tenant", self.tenant)
        if self.tenant and "x-scope-orgid" in map(str.lower, self.headers):
            raise ValueError("tenant: give either this or headers.X-Scope-OrgID")
        if len(self.stream_labels) > MOST_STREAM_LABELS:
            raise ValueError(f"stream_labels: at most {MOST_STREAM_LABELS}, since Loki takes 15 with ours")

    def location(self) -> str:
        return f"{super().location()} {self.tenant}".strip()


class FilesSettings(Common, frozen=True, kw_only=True, tag="files"):
    url: str
    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    role_arn: str | None = None
    external_id: str | None = None
    requester_pays: bool = False
    access_key_id: str | None = None
    secret_access_key: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._storage_at(self.url)

    @property
    def is_bucket(self) -> bool:
        return self.url.startswith("s3://")

    def storage(self) -> WritableStorageSettings:
        return self._storage_at(
            self.url.rstrip("/") if self.is_bucket else os.path.abspath(os.path.expanduser(self.url))
        )

    def location(self) -> str:
        storage = self.storage()
        return f"{storage.url} at {storage.server}" if storage.server else storage.url

    def _storage_at(self, url: str) -> WritableStorageSettings:
        return WritableStorageSettings(url, **{name: getattr(self, name) for name in KEYS_OF["s3"]})


DestinationSettings = PostgresSettings | OtlpSettings | OpenSearchSettings | LokiSettings | FilesSettings


class Promise(msgspec.Struct, frozen=True):
    type: str
    delivery: Delivery
    enforces_retention: bool


def promise(settings: DestinationSettings) -> Promise:
    return Promise(str(settings.__struct_config__.tag), settings.delivery, settings.enforces_retention)


def address(settings: DestinationSettings) -> str:
    """Where the lines go. It holds no secret, and stays the same when one is rotated."""
    return f"{promise(settings).type} {settings.location()}"


def _check_duration(key: str, text: str, other_choice: str = "") -> None:
    try:
        if durations.seconds(text) == 0:
            raise ValueError("must be longer than 0")
    except ValueError as error:
        raise ValueError(f"{key}: {error}{other_choice}") from None


def _check_http_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise ValueError("url: write it as http://host:port/path or https://host/path, with no spaces")
    if "@" in parts.netloc:
        raise ValueError("url: put the credentials in username and password instead")


def _check_header_value(key: str, value: str) -> None:
    # A secret read from a file often ends in a newline, which is dropped when it is sent.
    if not (value.isascii() and value.strip().isprintable()):
        raise ValueError(f"{key}: a header's value must be one line of ASCII")
