"""A storage's url, with the keys that say how to reach it. They hold secrets, so no job stores them."""

import os
import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import msgspec

from hydration_core.errors import InvalidError

Kind = Literal["folder", "s3", "gs", "az"]

KEYS_OF: dict[Kind, tuple[str, ...]] = {
    "folder": (),
    "s3": (
        "endpoint",
        "region",
        "profile",
        "role_arn",
        "external_id",
        "requester_pays",
        "access_key_id",
        "secret_access_key",
    ),
    "gs": ("credentials_file", "endpoint", "anonymous"),
    "az": ("account", "connection_string"),
}
_KIND_OF_SCHEME: dict[str, Kind] = {"file": "folder", "s3": "s3", "gs": "gs", "az": "az"}
_NEEDS = {
    "access_key_id": "secret_access_key",
    "secret_access_key": "access_key_id",
    "external_id": "role_arn",
}
_EXCLUDES = {"profile": "access_key_id", "anonymous": "credentials_file", "account": "connection_string"}
_FORMS = {
    "region": ("[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?", "a region's name, such as eu-west-1"),
    "role_arn": (r"arn:\S{16,}", "a role's ARN, such as arn:aws:iam::123456789012:role/reader"),
    "account": ("[a-z0-9]{3,24}", "the storage account's name alone: 3 to 24 of a-z and 0-9"),
}
_URL_FORMS = "a folder, s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or az://CONTAINER/PREFIX"


class StorageSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    role_arn: str | None = None
    external_id: str | None = None
    requester_pays: bool = False
    access_key_id: str | None = None
    secret_access_key: str | None = None
    credentials_file: str | None = None
    anonymous: bool = False
    account: str | None = None
    connection_string: str | None = None

    def __post_init__(self) -> None:
        self._check_url()
        for name, value in self.given.items():
            if name not in KEYS_OF[self.kind]:
                kinds = " or ".join(f"{kind}://" for kind, keys in KEYS_OF.items() if name in keys)
                raise ValueError(f"{name}: only a url that starts with {kinds} takes it")
            if isinstance(value, str):
                # A secret that was read from a file often ends in a newline.
                msgspec.structs.force_setattr(self, name, value.strip())
                _check_text(name, value.strip())
            if name in _NEEDS and _NEEDS[name] not in self.given:
                raise ValueError(f"{name}: needs {_NEEDS[name]}")
            if _EXCLUDES.get(name) in self.given:
                raise ValueError(f"{name}: give either this or {_EXCLUDES[name]}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r}, ...)"

    @classmethod
    def at(cls, url: str) -> Self:
        """With no keys, so that the cloud's usual chain applies."""
        try:
            return cls(url)
        except ValueError as error:
            raise InvalidError(f"the storage {error}") from None

    @property
    def kind(self) -> Kind:
        scheme, separator, _ = self.url.partition("://")
        return _KIND_OF_SCHEME[scheme.lower()] if separator else "folder"

    @property
    def location(self) -> str:
        """A folder's path, or a bucket's name and then any prefix."""
        return self.url.split("://", 1)[-1]

    @property
    def bucket(self) -> str:
        """Or Azure's container."""
        return self.location.partition("/")[0]

    @property
    def root(self) -> str:
        """What the keys in the bucket start with: nothing, or a path that ends in a slash."""
        prefix = self.location.partition("/")[2]
        return prefix.rstrip("/") + "/" if prefix.strip("/") else ""

    @property
    def server(self) -> str:
        """Tells apart buckets of one name: the endpoint or Azure's account, if the keys name one. It is no secret."""
        pairs = (each.partition("=") for each in (self.connection_string or "").split(";"))
        parts = {name.lower(): value for name, _, value in pairs}
        if not (address := self.endpoint or parts.get("blobendpoint")):
            return self.account or parts.get("accountname", "")
        host_and_path = re.sub(r"^\w+://([^/]*@)?|/*(\?.*)?$", "", address)
        return host_and_path.partition(".blob.core.")[0]

    @property
    def given(self) -> dict[str, Any]:
        """The keys that are set, besides the url."""
        values = msgspec.structs.asdict(self).items()
        return {name: value for name, value in values if name != "url" and value not in (None, False)}

    def with_url(self, url: str) -> Self:
        return msgspec.structs.replace(self, url=url)

    def split(self) -> tuple[Self, str]:
        """The storage one folder up, and this one's name in it. A bucket's root is left as it is, with no name."""
        if self.kind == "folder":
            parent, name = os.path.split(os.path.abspath(os.path.expanduser(self.location)))
            return self.with_url(parent), name
        parent, _, name = self.url.rstrip("/").rpartition("/")
        return (self.with_url(parent), name) if self.root and name.strip(".") else (self, "")

    def _check_url(self) -> None:
        scheme, separator, rest = self.url.partition("://")
        kind = _KIND_OF_SCHEME.get(scheme.lower()) if separator else "folder"
        # `name@bucket`, or `id:secret@bucket`, where the secret may hold slashes.
        has_login = re.match("[^/]*(:.*)?@", rest)
        has_credentials = kind != "folder" and (has_login or (kind == "az" and "?" in rest))
        if not self.url or not kind or has_credentials:
            raise ValueError(f"url must be {_URL_FORMS}, with no credentials in it")
        if kind in ("gs", "az") and not re.fullmatch(r"[a-z0-9$][a-z0-9_.-]*", self.bucket):
            raise ValueError(f"url must be {_URL_FORMS}, with the name in lower case")


class WritableStorageSettings(StorageSettings, frozen=True):
    """For what the service writes itself."""

    def _check_url(self) -> None:
        if not self.url or ("://" in self.url and not re.fullmatch(r"s3://[\w.-]+(/.*)?", self.url)):
            raise ValueError("url: give a folder's path or s3://bucket/prefix")


def _check_text(name: str, value: str) -> None:
    """No message quotes the value, since a secret may have been put under the wrong key."""
    if not value or not value.isprintable():
        raise ValueError(f"{name}: must be one line, and not empty")
    if name in _FORMS and not re.fullmatch(_FORMS[name][0], value):
        raise ValueError(f"{name}: give {_FORMS[name][1]}")
    if name == "endpoint" and not _is_plain_address(value):
        raise ValueError(
            "endpoint: write it as https://host or http://host:port, with no credentials or query"
        )


def _is_plain_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_http = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_http and not re.search(r"[\s@?#]", text)
