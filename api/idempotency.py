"""The Idempotency-Key header, and the hash by which a repeated submit is recognised."""

import hashlib
from typing import Any

import msgspec
from flask import request

from api.schemas.requests import HydrateRequest
from hydration_core.db.tokens import Account
from hydration_core.errors import InvalidError
from hydration_core.filters.spec import Filter
from hydration_core.jobs.admission import Idempotency

# Stored hashes cover these fields whatever their values. Any other counts only if it is not at its default,
# so that adding a field never changes the hash of a body that does not use it. Never edit these lists.
_ALWAYS_OF_BODY = ("archive", "span", "retention", "filters", "tags", "dry_run", "destination")
_ALWAYS_OF_FILTER = ("field", "operation", "value", "type")
_SMALLEST_BODY = {"archiveName": "", "startTsMs": 10**11, "endTsMs": 10**11 + 1}


def idempotency_of(body: dict[str, Any], account: Account) -> Idempotency | None:
    if not (key := request.headers.get("Idempotency-Key")):
        return None
    if len(key) > 255 or "\0" in key:
        raise InvalidError("Idempotency-Key: at most 255 characters of text")
    return Idempotency(key, account.number if account.is_limited else 0, request_hash(body))


def request_hash(body: dict[str, Any]) -> str:
    """Of what the body means, so that spacing and the order of keys do not matter."""
    meaning = _without_defaults(body, HydrateRequest().load(_SMALLEST_BODY), _ALWAYS_OF_BODY)
    meaning["filters"] = list(map(_meaning_of_filter, body["filters"]))
    return hashlib.sha256(msgspec.json.encode(meaning, order="sorted")).hexdigest()


def _meaning_of_filter(given: Filter) -> dict[str, Any]:
    defaults = {
        field.name: field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        for field in msgspec.structs.fields(given)
    }
    meaning = _without_defaults(msgspec.structs.asdict(given), defaults, _ALWAYS_OF_FILTER)
    if given.is_group:
        meaning["filters"] = list(map(_meaning_of_filter, given.members))
    return {name: value for name, value in meaning.items() if value is not msgspec.UNSET}


def _without_defaults(
    given: dict[str, Any], defaults: dict[str, Any], always: tuple[str, ...]
) -> dict[str, Any]:
    return {
        name: value
        for name, value in given.items()
        if name in always or name not in defaults or value != defaults[name]
    }
