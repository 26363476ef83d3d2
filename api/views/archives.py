"""Calls that look at archives and destinations."""

from typing import Any

import msgspec

from api.access import Access
from api.calls import call
from api.context import Context
from api.schemas import answers, requests
from hydration_core.destinations.settings import promise
from hydration_core.record import native
from hydration_core.replay import describe, estimate, preview


@call("list-archives", None, answers.ArchiveName(many=True), Access.REPORT, narrows_itself=True)
def list_archives(context: Context, body: dict[str, Any]) -> Any:
    """The storage's folders and the configured archives, by name."""
    context.remember_links()
    return [{"name": name} for name in context.archive_names() if context.reach.lists(name)]


@call("list-destinations", None, answers.Destination(many=True), Access.REPORT, narrows_itself=True)
def list_destinations(context: Context, body: dict[str, Any]) -> Any:
    """Where a job can send its lines."""
    settings = context.service.settings
    return [
        {
            "name": name,
            "type": promise(destination).type,
            "delivery": destination.delivery,
            "retentionEnforced": destination.enforces_retention,
            "isDefault": name == settings.default_destination,
            "maxAge": destination.max_age,
            "restamp": destination.restamp,
        }
        for name, destination in context.destinations.items()
    ]


@call("describe-archive", requests.ArchiveRequest, answers.Description(), Access.LOOK, slow=True)
def describe_archive(context: Context, body: dict[str, Any]) -> Any:
    """An archive's layout, its first and last hour, and how a sample of its objects is read."""
    return describe.describe(
        context.source_named(body["archive"]), body["archive"], context.service.settings.index
    )


@call("outline-archive", requests.ArchiveRequest, answers.Outline(), Access.REPORT, slow=True)
def outline_archive(context: Context, body: dict[str, Any]) -> Any:
    """The part of describe-archive that is no log content: the layout, the span and what is indexed."""
    return describe.outline(
        context.source_named(body["archive"]), body["archive"], context.service.settings.index
    )


def _asks_about_words(context: Context, body: dict[str, Any]) -> bool:
    """What the index skips shows whether a word occurs, which is log content."""
    return bool(context.service.settings.index and body["filters"]) and not context.account.read_only


@call(
    "estimate",
    requests.HydrateRequest,
    answers.Estimate(),
    Access.REPORT,
    audited_if=_asks_about_words,
    slow=True,
)
def estimate_job(context: Context, body: dict[str, Any]) -> Any:
    """The objects and bytes that a job would read by their keys, and how many more it would check."""
    source, index = context.source_named(body["archive"]), context.service.settings.index
    return estimate.estimate(
        source, body["span"], body["filters"] if _asks_about_words(context, body) else [], index
    )


@call("preview", requests.PreviewRequest, answers.Preview(), Access.LOOK, slow=True)
def preview_job(context: Context, body: dict[str, Any]) -> Any:
    """The earliest lines that a job would replay, or a sample of them."""
    source, index = context.source_named(body["archive"]), context.service.settings.index
    found = preview.preview(source, body["span"], body["filters"], body["tags"], body["limit"], index)
    return {
        "lines": list(map(native, found.records)),
        "complete": found.are_earliest and not found.stopped_by,
        "earliest": found.are_earliest,
        "stoppedBy": found.stopped_by,
        "errors": found.errors,
        "undatedLines": sum(record.undated for record in found.records),
        "undatedLinesOutside": found.undated_outside,
        **msgspec.to_builtins(found.explanation),
    }
