"""OpenSearch and Elasticsearch: one index for each job, written through an alias."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from hydration_core.destinations.base import EditableDestination, Limits, Receipt, Span, lookup_in
from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.http import Client
from hydration_core.destinations.opensearch.answers import Body, Item, error_type, parse
from hydration_core.destinations.opensearch.documents import bulk_body, mappings
from hydration_core.destinations.settings import OpenSearchSettings
from hydration_core.destinations.transport import Answer
from hydration_core.errors import Reason
from hydration_core.record import Record

# Without require_alias, a late batch would make a purged index again.
_BULK = "_bulk?require_alias=true&filter_path=error,items.*.status,items.*.error"
# About the index or our right to write to it, not about the line.
_REFUSING_STATUSES = (401, 403, 404)
_REFUSING_TYPES = ("index_closed_exception", "cluster_block_exception")
_ONLY_IDS = "filter_path=error,timed_out,_shards,_scroll_id,hits.hits._id"
_SCROLL = "_search/scroll"
IDS_PER_STEP = 5000


class OpenSearch(EditableDestination):
    limits = Limits(lines=2500, bytes=2 << 20, in_flight=7)

    def __init__(self, name: str, settings: OpenSearchSettings, job_id: str) -> None:
        self._settings = settings
        signer = None
        if settings.aws_region:
            # Imported on use, since botocore is slow to load.
            from hydration_core.destinations.opensearch.signing import AwsSigner

            signer = AwsSigner(name, settings.aws_region)
        self._client = Client(name, settings, signer=signer)
        self._index = f"{settings.index_prefix}-{job_id}"
        self._alias = f"{self._index}-write"

    def prepare(self) -> None:
        # Every part asks, and only a creation has to queue at the cluster's manager.
        answer = self._request("HEAD", self._alias)
        if answer.status == 200:
            return
        if answer.status != 404:
            raise self._failure(answer)
        # Trying both names needs no right beyond the job's own index, unlike asking for the version.
        answer = self._create("flat_object")
        if error_type(answer) == "mapper_parsing_exception":
            answer = self._create("flattened")
        if answer.status != 200 and error_type(answer) != "resource_already_exists_exception":
            raise self._failure(answer)

    def send(self, records: list[Record]) -> Receipt:
        return self._receipt(records, self._bulk(bulk_body(records), len(records)))

    def purge(self) -> None:
        answer = self._request("DELETE", self._index)
        # A proxy's own 200 or 404 says nothing about the index.
        if parse(answer).acknowledged is None and error_type(answer) != "index_not_found_exception":
            raise self._failure(answer)

    def count(self, spans: list[Span]) -> Iterator[Counter[str]]:
        is_wanted = lookup_in(spans)
        for ids in self._every_id():
            yield Counter(origin for origin, position in ids if is_wanted(origin, int(position)))

    def remove(self, origins: set[str]) -> Iterator[None]:
        for ids in self._every_id():
            if doomed := [f"{origin}-{position}" for origin, position in ids if origin in origins]:
                self._delete(doomed)
            yield

    def _every_id(self) -> Iterator[list[tuple[str, str]]]:
        """Each line's origin and position, page by page. No query can match the start of an `_id`."""
        refreshed = self._request("POST", f"{self._index}/_refresh")
        if error_type(refreshed) == "index_not_found_exception":
            return
        self._from_every_shard(refreshed)
        search = {"size": IDS_PER_STEP, "_source": False, "sort": ["_doc"]}
        page = self._search(f"{self._index}/_search?scroll=5m&{_ONLY_IDS}", search)
        while page.hits.hits:
            yield [hit.id.partition("-")[::2] for hit in page.hits.hits]
            page = self._search(f"{_SCROLL}?{_ONLY_IDS}", {"scroll": "5m", "scroll_id": page.scroll_id})
        # The server frees it anyway, when its time is up.
        with suppress(BusyError):
            self._send_json("DELETE", _SCROLL, {"scroll_id": page.scroll_id})

    def _search(self, path: str, request: dict[str, Any]) -> Body:
        answer = self._send_json("POST", path, request)
        body = self._from_every_shard(answer)
        if body.timed_out or (body.shards and body.shards.successful < body.shards.total):
            raise self._client.failure(answer, meaning="only some of the index was searched", busy=True)
        return body

    def _from_every_shard(self, answer: Answer) -> Body:
        body = parse(answer)
        if answer.status != 200 or body.shards is None:
            raise self._failure(answer)
        if body.shards.failed:
            raise self._client.failure(answer, meaning="some shards of the index failed", busy=True)
        return body

    def _delete(self, ids: list[str]) -> None:
        actions = msgspec.json.Encoder().encode_lines([{"delete": {"_id": each}} for each in ids])
        for item in self._bulk(actions, len(ids)):
            # A line that is gone already is a 404 with no error.
            if item.error.type:
                raise (BusyError if _is_busy(item.status) else RefusedError)(*self._describe(item))

    def _bulk(self, actions: bytes, count: int) -> list[Item]:
        answer = self._request("POST", f"{self._alias}/{_BULK}", actions, "application/x-ndjson")
        if answer.status != 200:
            raise self._failure(answer)
        items = [item for entry in parse(answer).items for item in entry.values()]
        if len(items) != count:
            raise self._client.failure(
                answer, meaning="an answer that does not account for every line; check url"
            )
        return items

    def _request(self, method: str, path: str, body: bytes | None = None, content_type: str = "") -> Answer:
        """`path` is below the configured url, which may hold a secret, so errors can name it."""
        answer = self._client.request(method, f"{self._settings.url.rstrip('/')}/{path}", body, content_type)
        return msgspec.structs.replace(answer, asked=f"{method} /{path.partition('?')[0]}")

    def _send_json(self, method: str, path: str, body: dict[str, Any]) -> Answer:
        return self._request(method, path, msgspec.json.encode(body), "application/json")

    def _create(self, flat_type: str) -> Answer:
        # Elastic's serverless projects refuse both, even with their default values.
        given = {"number_of_shards": self._settings.shards, "number_of_replicas": self._settings.replicas}
        index = {name: value for name, value in given.items() if value is not None}
        body = {"settings": index, "mappings": mappings(flat_type), "aliases": {self._alias: {}}}
        return self._send_json("PUT", self._index, body)

    def _receipt(self, records: list[Record], items: list[Item]) -> Receipt:
        culprits, reason, unsent = [], None, []
        error: BusyError | RefusedError | None = None
        for record, item in zip(records, items, strict=True):
            # 409: an earlier attempt delivered it.
            if item.status in (200, 201, 409):
                continue
            if _is_busy(item.status):
                unsent.append(record)
                error = error or BusyError(*self._describe(item))
            elif item.status in _REFUSING_STATUSES or item.error.type in _REFUSING_TYPES:
                unsent.append(record)
                error = error if isinstance(error, RefusedError) else RefusedError(*self._describe(item))
            else:
                culprits.append(record)
                reason = reason or self._describe(item)
        return Receipt(rejected=len(culprits), culprits=culprits, reason=reason, unsent=unsent, error=error)

    def _describe(self, item: Item) -> Reason:
        if item.error.type == "index_not_found_exception":
            return self._client.describe(item.status, meaning="the job's index was purged or deleted")
        return self._client.describe(item.status, str(item.error), asked="a line of _bulk")

    def _failure(self, answer: Answer) -> BusyError | RefusedError:
        return self._client.failure(
            answer, str(parse(answer).error or answer.text), busy=answer.status == 500
        )


def _is_busy(status: int) -> bool:
    """A node that is restarting answers for its lines with a 500."""
    return status == 429 or status >= 500
