"""One call's row in the audit log."""

import logging
from typing import Any

import msgspec

from hydration_core.db import audit_log
from hydration_core.db.database import Database, DatabaseDownError
from hydration_core.filters.json_form import as_submitted
from hydration_core.jobs.model import Job

log = logging.getLogger(__name__)


class AuditRow:
    def __init__(self, db: Database, token: str, call: str, *, is_needed: bool) -> None:
        self.entry = audit_log.Entry(token=token, call=call)
        self.is_needed = is_needed
        self._db = db
        self._number: int | None = None

    def note_request(self, body: dict[str, Any]) -> None:
        self.entry.archive, self.entry.job_id = body.get("archive"), body.get("job")
        if span := body.get("span"):
            self.entry.start_ms, self.entry.end_ms = span.start_ms, span.end_ms
        if "filters" in body:
            self.entry.filters = list(map(as_submitted, msgspec.to_builtins(body["filters"])))

    def note_job(self, job: Job) -> None:
        self.entry.archive = job.spec.source.name
        self.entry.start_ms, self.entry.end_ms = job.spec.span.start_ms, job.spec.span.end_ms

    def begin(self) -> None:
        """Comes before the view, which does not run if this raises."""
        if self.is_needed:
            self._number = audit_log.add(self._db, self.entry)

    def finish(self, status: int) -> None:
        """What the call did is done, so a failure here does not change its answer."""
        try:
            if self._number is not None:
                audit_log.finish(self._db, self._number, status, self.entry.job_id)
            elif self.is_needed and status < 500:
                # It was refused. A 5xx is left out, since Postgres has most likely just failed to answer.
                audit_log.add(self._db, self.entry, status)
        except DatabaseDownError as error:
            fields = {"call": self.entry.call, "account": self.entry.token, "status": status}
            log.warning("the audit log lacks a call's status", extra=fields | {"reason": str(error)})
