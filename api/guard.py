"""A token's limits. `Call.handle` takes every call through here before its view runs."""

from collections.abc import Collection
from typing import Any

from werkzeug.exceptions import Forbidden

from api.context import Context, MissingArchiveError
from hydration_core.jobs import store
from hydration_core.jobs.kinds import DEFAULT_KIND
from hydration_core.jobs.model import Job


def require_archive(context: Context, call: str, body: dict[str, Any], job: Job | None) -> None:
    """Another team's archive or job gets the answer that an unknown one does.

    A call that names neither cannot be checked, and so is refused.
    """
    if "archive" in body and not context.reach.allows(body["archive"]):
        raise MissingArchiveError(body["archive"])
    if job and not context.reach.allows(job.spec.source.name):
        raise store.UnknownJobError(job.id)
    if "archive" not in body and not job and context.account.archives is not None:
        raise Forbidden(
            f"Authorization: token {context.account.name} is limited to some archives, and {call} is not"
        )


def require_destination(context: Context, body: dict[str, Any], job: Job | None) -> None:
    allowed = context.account.destinations
    name = destination_of(context, body, job)
    if allowed is None or name is None or name in allowed:
        return
    # Or else a 403 would tell an unknown archive from one that is hidden, and gets a 400.
    if "archive" in body:
        context.source_named(body["archive"])
    raise _forbidden_destination(context.account.name, name, allowed)


def destination_of(context: Context, body: dict[str, Any], job: Job | None) -> str | None:
    """Where the lines of the request, or else of the job, go. None if there are none."""
    if "destination" in body:
        name: str = body["destination"] or context.service.settings.default_destination
        return None if body.get("dry_run") else name
    return job.spec.destination if job and job.kind == DEFAULT_KIND and not job.spec.dry_run else None


def _forbidden_destination(token: str, name: str, allowed: Collection[str]) -> Forbidden:
    return Forbidden(f"destination: token {token} may use only {', '.join(allowed)}, and not {name[:1024]}")
