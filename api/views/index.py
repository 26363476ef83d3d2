"""Calls that build and delete an archive's index."""

from typing import Any

import msgspec

from api.calls import call
from api.context import Context
from api.schemas import answers, requests
from hydration_core.errors import InvalidError
from hydration_core.finding.archive import Archive
from hydration_core.index.folder import IndexFolder
from hydration_core.jobs import admission, builds
from hydration_core.jobs.model import Allowance


@call("build-index", requests.BuildIndexRequest, answers.Submitted())
def build_index(context: Context, body: dict[str, Any]) -> Any:
    """Submits a job that indexes the range's objects which are not yet indexed."""
    source, settings = context.source_named(body["archive"]), context.service.settings
    settings.require_index()
    job_id = admission.submit(
        context.service.db,
        builds.spec_of(source, body["span"]),
        msgspec.convert(body, Allowance),
        by=context.account.name,
        cap=settings.max_concurrent_jobs,
    )
    context.dispatcher.advance(job_id)
    return {"jobId": job_id}


@call("drop-index", requests.ArchiveRequest, answers.Dropped(), slow=True)
def drop_index(context: Context, body: dict[str, Any]) -> Any:
    """Deletes an archive's index."""
    source, index = context.source_named(body["archive"]), context.service.settings.require_index()
    if job_id := builds.unfinished(context.service.db, source.name):
        raise InvalidError(f"archiveName: job {job_id} is still building its index: cancel that first")
    IndexFolder(index, Archive(source)).drop()
    return {"archiveName": source.name, "message": "Successfully dropped the index"}
