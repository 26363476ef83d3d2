"""OpenSearch and Elasticsearch: one index for each job, written through an alias."""

from typing import Any

import msgspec

from hydration_core.destinations.base import Destination, Limits, Receipt
from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.http import BUSY_STATUSES, Answer, Client
from hydration_core.destinations.opensearch.documents import bulk_body, mappings
from hydration_core.destinations.settings import OpenSearchSettings
from hydration_core.errors import Reason
from hydration_core.record import Record

# Without require_alias, a late batch would make a purged index again.
_BULK = "_bulk?require_alias=true&filter_path=error,items.*.status,items.*.error"
# About the index or our right to write to it, not about the line.
_REFUSING_STATUSES = (401, 403, 404)
_REFUSING_TYPES = ("index_closed_exception", "cluster_block_exception")


class _Cause(msgspec.Struct):
    type: str = ""
    reason: str | None = None

    def __str__(self) -> str:
        return f"{self.type}: {self.reason}" if self.reason else self.type


class _Item(msgspec.Struct):
    status: int
    error: _Cause = msgspec.field(default_factory=_Cause)


class _Body(msgspec.Struct):
    items: list[dict[str, _Item]] = []
    error: _Cause | None = None
    acknowledged: bool | None = None


class OpenSearch(Destination):
    limits = Limits(lines=2500, bytes=2 << 20, in_flight=7)

    def __init__(self, name: str, settings: OpenSearchSettings, job_id: str) -> None:
        self._settings = settings
        self._client = Client(name, settings)
        self._index_url = f"{settings.url.rstrip('/')}/{settings.index_prefix}-{job_id}"
        self._alias = f"{settings.index_prefix}-{job_id}-write"
        self._alias_url = f"{self._index_url}-write"

    def prepare(self) -> None:
        # Every part asks, and only a creation has to queue at the cluster's manager.
        answer = self._client.request("HEAD", self._alias_url)
        if answer.status == 200:
            return
        if answer.status != 404:
            raise self._failure(answer)
        # Trying both names needs no right beyond the job's own index, unlike asking for the version.
        answer = self._create("flat_object")
        if _error_type(answer) == "mapper_parsing_exception":
            answer = self._create("flattened")
        if answer.status != 200 and _error_type(answer) != "resource_already_exists_exception":
            raise self._failure(answer)

    def send(self, records: list[Record]) -> Receipt:
        answer = self._client.request(
            "POST", f"{self._alias_url}/{_BULK}", bulk_body(records), "application/x-ndjson"
        )
        if answer.status != 200:
            raise self._failure(answer)
        items = [item for entry in _parse(answer).items for item in entry.values()]
        if len(items) != len(records):
            raise self._client.failure(
                answer, meaning="an answer that does not account for every line; check url"
            )
        return self._receipt(records, items)

    def purge(self) -> None:
        answer = self._client.request("DELETE", self._index_url)
        # A proxy's own 200 or 404 says nothing about the index.
        if _parse(answer).acknowledged is None and _error_type(answer) != "index_not_found_exception":
            raise self._failure(answer)

    def _create(self, flat_type: str) -> Answer:
        index: dict[str, Any] = {"number_of_shards": self._settings.shards}
        if self._settings.replicas is not None:
            index["number_of_replicas"] = self._settings.replicas
        body = {"settings": index, "mappings": mappings(flat_type), "aliases": {self._alias: {}}}
        return self._client.request("PUT", self._index_url, msgspec.json.encode(body), "application/json")

    def _receipt(self, records: list[Record], items: list[_Item]) -> Receipt:
        rejected, reason, unsent = 0, None, []
        error: BusyError | RefusedError | None = None
        for record, item in zip(records, items, strict=True):
            # 409: an earlier attempt delivered it.
            if item.status in (200, 201, 409):
                continue
            if item.status in BUSY_STATUSES:
                unsent.append(record)
                error = error or BusyError(*self._describe(item))
            elif item.status in _REFUSING_STATUSES or item.error.type in _REFUSING_TYPES:
                unsent.append(record)
                error = error if isinstance(error, RefusedError) else RefusedError(*self._describe(item))
            else:
                rejected += 1
                reason = reason or self._describe(item)
        return Receipt(rejected=rejected, reason=reason, unsent=unsent, error=error)

    def _describe(self, item: _Item) -> Reason:
        if item.error.type == "index_not_found_exception":
            return self._client.describe(item.status, meaning="the job's index was purged or deleted")
        return self._client.describe(item.status, str(item.error))

    def _failure(self, answer: Answer) -> BusyError | RefusedError:
        return self._client.failure(answer, str(_parse(answer).error or answer.text))


def _parse(answer: Answer) -> _Body:
    try:
        return msgspec.json.decode(answer.text, type=_Body)
    except msgspec.DecodeError:
        return _Body()


def _error_type(answer: Answer) -> str:
    return (_parse(answer).error or _Cause()).type
