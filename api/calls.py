"""What every call goes through: the token, the body's schema, and the answer as JSON."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from flask import Response, current_app, g, request
from marshmallow import Schema, ValidationError
from werkzeug.exceptions import Forbidden, RequestEntityTooLarge, TooManyRequests, Unauthorized

from api.archive_names import ArchiveNames
from api.schemas.base import Fault, Problem, first_problem
from hydration_core.db import tokens
from hydration_core.errors import InvalidError
from hydration_core.service import Service
from workers.dispatch import Dispatcher

PREFIX = "/hydration/query/"
LARGEST_BODY = 1 << 20
THREADS = 12

# Calls that can take seconds get only some of a process's threads, so that pause and cancel always get one.
_SLOW_CALLS = threading.BoundedSemaphore(THREADS // 2)


@dataclass(frozen=True)
class Context:
    """What a view works with."""

    service: Service
    dispatcher: Dispatcher
    archive_names: ArchiveNames
    account: tokens.Account


class MissingArchiveError(InvalidError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Archive name={name[:1024]} doesn't exist in the list of archives")


View = Callable[[Context, dict[str, Any]], Any]


@dataclass(frozen=True)
class Call:
    name: str
    view: View
    # None for a GET.
    body: type[Schema] | None
    answer: Schema
    needs_full_token: bool
    slow: bool

    @property
    def method(self) -> str:
        return "POST" if self.body else "GET"

    def handle(self) -> Response:
        shared = current_app.extensions
        account = self._authorise(shared["service"])
        context = Context(shared["service"], shared["dispatcher"], shared["archive_names"], account)
        body = _load(self.body) if self.body else {}
        g.job = body.get("job")
        if self.slow and not _SLOW_CALLS.acquire(blocking=False):
            raise TooManyRequests("too many slow calls at once: try again in a moment", retry_after=2)
        try:
            answer = self.view(context, body)
        finally:
            if self.slow:
                _SLOW_CALLS.release()
        if isinstance(answer, Response):
            return answer
        return Response(msgspec.json.encode(answer), mimetype="application/json")

    def _authorise(self, service: Service) -> tokens.Account:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthorized("Authorization: send the header as Bearer <token>")
        account = tokens.identify(service.db, token, service.settings.admin_token)
        if account is None:
            raise Unauthorized("Authorization: the token is wrong or revoked")
        g.account = account.name
        if self.needs_full_token and account.read_only:
            raise Forbidden(
                f"Authorization: token {account.name} is read-only, and {self.name} needs a full one"
            )
        return account


CALLS: list[Call] = []


def call(
    name: str,
    body: type[Schema] | None,
    answer: Schema,
    *,
    needs_full_token: bool = False,
    slow: bool = False,
) -> Callable[[View], View]:
    """Declares a call. The view's docstring is its summary in the OpenAPI document."""

    def declare(view: View) -> View:
        CALLS.append(Call(name, view, body, answer, needs_full_token, slow))
        return view

    return declare


def _load(schema: type[Schema]) -> dict[str, Any]:
    data = request.get_data()
    if len(data) > LARGEST_BODY:
        raise RequestEntityTooLarge
    try:
        document = msgspec.json.decode(data.decode("utf-8-sig").strip() or "{}", type=dict[str, Any] | None)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidError(f"Can't unmarshal={error}") from None
    try:
        loaded: dict[str, Any] = schema().load(document or {})
    except ValidationError as error:
        problem = first_problem(error)
        if problem == Problem("archiveName", Fault.MISSING):
            raise MissingArchiveError("") from None
        raise InvalidError(str(problem)) from None
    return loaded
