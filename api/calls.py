"""What every call goes through: the token, the body's schema, the token's limits and the audit log."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from flask import Response, current_app, g, request
from marshmallow import Schema, ValidationError
from werkzeug.exceptions import RequestEntityTooLarge, TooManyRequests, Unauthorized

from api import guard
from api.access import Access
from api.auditing import AuditRow
from api.context import Context, MissingArchiveError
from api.errors import answer_error
from api.schemas.base import Fault, Problem, first_problem
from hydration_core.db import tokens
from hydration_core.errors import InvalidError
from hydration_core.jobs import store
from hydration_core.service import Service

PREFIX = "/hydration/query/"
LARGEST_BODY = 1 << 20
THREADS = 12

# Calls that can take seconds get only some of a process's threads, so that pause and cancel always get one.
_SLOW_CALLS = threading.BoundedSemaphore(THREADS // 2)

View = Callable[[Context, dict[str, Any]], Any]
Test = Callable[[Context, dict[str, Any]], bool]


@dataclass(frozen=True)
class Call:
    name: str
    view: View
    # None for a GET.
    body: type[Schema] | None
    answer: Schema
    access: Access
    # For a REPORT: whether this request's answer tells something of log content after all.
    audited_if: Test | None
    # It names no one archive or job, and its view keeps to `context.reach`.
    narrows_itself: bool
    # It changes a job, and makes it read nothing more.
    only_stops: bool
    slow: bool

    @property
    def method(self) -> str:
        return "POST" if self.body else "GET"

    @property
    def needs_full_token(self) -> bool:
        return self.access is not Access.REPORT

    def handle(self) -> Response:
        shared = current_app.extensions
        account = _identify(shared["service"])
        context = Context(
            shared["service"], shared["dispatcher"], shared["archive_names"], shared["folder_looks"], account
        )
        row = AuditRow(context.service.db, account.name, self.name, is_needed=self.needs_full_token)
        try:
            body = self._admit(context, row)
            row.begin()
            response = self._answer(context, body, row)
        except Exception as error:
            response = answer_error(error)
        g.account, g.job = account.name, row.entry.job_id
        row.finish(response.status_code)
        return response

    def _admit(self, context: Context, row: AuditRow) -> dict[str, Any]:
        """The body, if the token may make this request. `row` learns what was asked for either way."""
        try:
            body = _load(self.body) if self.body else {}
            row.note_request(body)
            if job := store.get(context.service.db, body["job"]) if "job" in body else None:
                row.note_job(job)
        finally:
            # This refusal wins over any other, but its row should still say what was asked for.
            if self.needs_full_token:
                guard.require_full_token(context, self.name)
        if not self.narrows_itself:
            guard.require_archive(context, self.name, body, job)
        if self.access is Access.CHANGE:
            row.entry.destination = guard.destination_of(context, body, job)
            guard.require_destination(context, body, job)
            if job and not self.only_stops:
                guard.require_no_stray_links(context, job)
        if self.audited_if and self.audited_if(context, body):
            row.is_needed = True
        return body

    def _answer(self, context: Context, body: dict[str, Any], row: AuditRow) -> Response:
        if self.slow and not _SLOW_CALLS.acquire(blocking=False):
            raise TooManyRequests("too many slow calls at once: try again in a moment", retry_after=2)
        try:
            answer = self.view(context, body)
        finally:
            if self.slow:
                _SLOW_CALLS.release()
        if isinstance(answer, Response):
            return answer
        if isinstance(answer, dict) and "jobId" in answer:
            row.entry.job_id = answer["jobId"]
        return Response(msgspec.json.encode(answer), mimetype="application/json")


CALLS: list[Call] = []


def call(
    name: str,
    body: type[Schema] | None,
    answer: Schema,
    access: Access = Access.CHANGE,
    *,
    audited_if: Test | None = None,
    narrows_itself: bool = False,
    only_stops: bool = False,
    slow: bool = False,
) -> Callable[[View], View]:
    """Declares a call. The view's docstring is its summary in the OpenAPI document.

    The defaults are the strictest. The guard and the audit log go by the loaded body's `archive`, `job`,
    `destination`, `dry_run`, `span` and `filters`.
    """

    def declare(view: View) -> View:
        CALLS.append(Call(name, view, body, answer, access, audited_if, narrows_itself, only_stops, slow))
        return view

    return declare


def _identify(service: Service) -> tokens.Account:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthorized("Authorization: send the header as Bearer <token>")
    account = tokens.identify(service.db, token, service.settings.admin_token)
    if account is None:
        raise Unauthorized("Authorization: the token is wrong, expired or revoked")
    return account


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
