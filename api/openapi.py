"""The OpenAPI document, made from the calls and their marshmallow schemas."""

from functools import cache
from importlib.metadata import version
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from api.calls import CALLS, PREFIX, Call

_ERRORS = {
    "400": "The request is wrong, or the job is in the wrong state.",
    "401": "No token, or one that is wrong, expired or revoked.",
    "403": "The token is read-only, or may not use the destination.",
    "413": "The body is over 1 MiB.",
    "429": "Too many jobs or slow calls at once. See Retry-After.",
    "503": "Postgres, the storage or the destination is unreachable.",
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeated submit with the same key returns the first job.",
    "schema": {"type": "string", "maxLength": 255},
}


@cache
def document() -> dict[str, Any]:
    about = {"description": "Replays archived logs into a log backend. In any body, null means absent."}
    spec = APISpec(
        "hydration",
        version("hydration"),
        "3.1.0",
        [MarshmallowPlugin()],
        info=about,
        security=[{"token": []}],
    )
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for call in CALLS:
        spec.path(PREFIX + call.name, operations={call.method.lower(): _operation(call)})
    return spec.to_dict()


def _operation(call: Call) -> dict[str, Any]:
    plain = {"text/plain": {"schema": {"type": "string"}}}
    operation: dict[str, Any] = {
        "operationId": call.name,
        "summary": call.view.__doc__,
        "responses": {
            "200": {"description": "Success.", "content": {"application/json": {"schema": call.answer}}}
        }
        | {
            code: {"description": text, "content": plain}
            for code, text in _ERRORS.items()
            if call.needs_full_token or code != "403"
        },
    }
    if call.body:
        required = any(field.required for field in call.body().fields.values())
        operation["requestBody"] = {
            "required": required,
            "content": {"application/json": {"schema": call.body}},
        }
    if call.name == "hydrate":
        operation["parameters"] = [_IDEMPOTENCY_KEY]
    return operation
