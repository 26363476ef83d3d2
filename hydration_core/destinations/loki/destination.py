"""Grafana Loki, through its own push API."""

from contextlib import suppress
from urllib.parse import urlsplit

from hydration_core.destinations.base import Destination, Limits, Receipt
from hydration_core.destinations.errors import BusyError
from hydration_core.destinations.http import BUSY_STATUSES, Client
from hydration_core.destinations.loki.equal_lines import keeps_equal_lines
from hydration_core.destinations.loki.streams import push_body
from hydration_core.destinations.settings import LokiSettings
from hydration_core.record import Record

_PUSH = "/loki/api/v1/push"
_BLOCKED = 260


class Loki(Destination):
    needs_ranks = True

    def __init__(self, name: str, settings: LokiSettings, job_id: str) -> None:
        # Loki's default burst is 6 MB.
        self.limits = Limits(lines=3000, bytes=1_000_000, in_flight=5, age_seconds=settings.max_age_seconds)
        self._stream_labels = settings.stream_labels
        headers = {"X-Scope-OrgID": settings.tenant} if settings.tenant else {}
        if settings.backfill:
            headers["X-Loki-Backfill-Shard"] = job_id
        self._client = Client(name, settings, headers)
        url = urlsplit(settings.url)
        path = url.path.rstrip("/")
        path = path if path.endswith("/push") else path + _PUSH
        self._url = url._replace(path=path).geturl()
        self._version_url = url._replace(path=path.removesuffix("push") + "status/buildinfo").geturl()
        # None until Loki has been asked, and was there to answer.
        self._keeps_equal_lines: bool | None = None

    def send(self, records: list[Record]) -> Receipt:
        if self._keeps_equal_lines is None:
            self._ask_for_version()
        body, count = push_body(records, self._stream_labels, keep_apart=not self._keeps_equal_lines)
        answer = self._client.request("POST", self._url, body, "application/json")
        if answer.status == 204 and self._keeps_equal_lines is None:
            # It takes lines and does not tell its version, so asking again would only slow every batch.
            self._keeps_equal_lines = False
        if answer.status == 204:
            return Receipt(unsent=records[count:])
        if answer.status == 400:
            # Loki may have kept some of the lines, and does not say which.
            reason = self._client.describe(400, answer.text)
            return Receipt(rejected=count, culprits=records[:count], reason=reason, unsent=records[count:])
        if answer.status == _BLOCKED:
            raise self._client.failure(answer, answer.text, meaning="ingestion is blocked", busy=True)
        if 200 <= answer.status < 300:
            # An operator can give blocked ingestion the status 200, too.
            raise self._client.failure(answer, answer.text, meaning="only 204 shows that Loki took the lines")
        # Loki answers 500 while too few of its ingesters are up.
        raise self._client.failure(answer, answer.text, busy=answer.status == 500)

    def _ask_for_version(self) -> None:
        """A gateway may route only pushes, so no failure here holds lines back."""
        with suppress(BusyError):
            answer = self._client.request("GET", self._version_url)
            if answer.status not in BUSY_STATUSES:
                self._keeps_equal_lines = answer.status == 200 and keeps_equal_lines(answer.body)
