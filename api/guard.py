"""A token's limits. `Call.handle` takes every call through here before its view runs."""

import logging
from typing import Any

from werkzeug.exceptions import Forbidden

from api.context import Context, MissingArchiveError
from hydration_core.jobs import store
from hydration_core.jobs.kinds import DEFAULT_KIND
from hydration_core.jobs.model import Job
from hydration_core.source import ArchiveSettings
from hydration_core.storage_settings import StorageSettings

log = logging.getLogger(__name__)


def require_full_token(context: Context, call: str) -> None:
    if context.account.read_only:
        raise Forbidden(
            f"Authorization: token {context.account.name} is read-only, and {call} needs a full one"
        )


def require_archive(context: Context, call: str, body: dict[str, Any], job: Job | None) -> None:
    """Another team's archive or job gets the answer that an unknown one does.

    A call that names neither cannot be checked, and so is refused.
    """
    if "archive" in body and _is_hidden(context, body["archive"]):
        if context.reach.obstacle_in(body["archive"]):
            # While the storage is down, that is the answer to an unknown name which the globs match.
            context.reach.require_storage_mounted(body["archive"])
            context.archive_names.require_listing()
        raise MissingArchiveError(body["archive"])
    if job and _is_hidden(context, job.spec.source.name, job):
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
    raise Forbidden(
        f"destination: token {context.account.name} may use only {', '.join(allowed)}, and not {name[:1024]}"
    )


def require_no_stray_links(context: Context, job: Job) -> None:
    """For a call that lets a job read on. It keeps its `follow_links`, which every job from 0.1.0 has."""
    source = job.spec.source
    now = context.service.settings.archives.get(source.name, ArchiveSettings())
    is_folder = source.storage_url and StorageSettings.at(source.storage_url).kind == "folder"
    if is_folder and source.settings.follow_links and not (now.follow_links or context.reach.is_whole):
        raise Forbidden(
            f"Authorization: job={job.id} follows links out of its archive, which token "
            f"{context.account.name} may not do: submit a new job"
        )


def destination_of(context: Context, body: dict[str, Any], job: Job | None) -> str | None:
    """Where the lines of the request, or else of the job, go. None if there are none."""
    if "destination" in body:
        name: str = body["destination"] or context.service.settings.default_destination
        return None if body.get("dry_run") else name
    return job.spec.destination if job and job.kind == DEFAULT_KIND and not job.spec.dry_run else None


def _is_hidden(context: Context, archive: str, job: Job | None = None) -> bool:
    if context.reach.allows(archive, job):
        return False
    if obstacle := context.reach.obstacle_in(archive, job):
        fields = {"account": context.account.name, "reason": f"the folder of {archive} holds {obstacle}"}
        log.warning("an archive is hidden from a token that names it", extra=fields)
    return True
