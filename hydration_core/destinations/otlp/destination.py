"""OTLP over HTTP, for Kloudfuse and any OpenTelemetry collector or vendor."""

import contextlib
from urllib.parse import urlsplit

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsPartialSuccess,
    ExportLogsServiceResponse,
)

from hydration_core.destinations.base import Destination, Limits, Receipt
from hydration_core.destinations.errors import BadDataError
from hydration_core.destinations.http import Client
from hydration_core.destinations.otlp.encoding import encode
from hydration_core.destinations.settings import OtlpSettings
from hydration_core.destinations.transport import Answer
from hydration_core.record import Record


class Otlp(Destination):
    def __init__(self, name: str, settings: OtlpSettings, job_id: str) -> None:
        self.limits = Limits(lines=2000, bytes=2 << 20, in_flight=9, age_seconds=settings.max_age_seconds)
        self._client = Client(name, settings)
        url = urlsplit(settings.url)
        self._url = settings.url if url.path.strip("/") else url._replace(path="/v1/logs").geturl()

    def send(self, records: list[Record]) -> Receipt:
        answer = self._client.request("POST", self._url, encode(records), "application/x-protobuf")
        if answer.status == 400:
            raise BadDataError(*self._client.describe(400, _backend_words(answer)), status=400)
        if answer.status not in (200, 201, 202, 204):
            raise self._client.failure(answer, _backend_words(answer))
        if "html" in answer.content_type and answer.body.lstrip().startswith(b"<"):
            raise self._client.failure(answer, meaning="a web page, not an OTLP answer; check url")
        partial = _partial_success(answer)
        if partial.rejected_log_records <= 0:
            return Receipt()
        meaning = "" if partial.error_message else "it gave no reason"
        reason = self._client.describe(answer.status, partial.error_message, meaning=meaning)
        return Receipt(rejected=min(partial.rejected_log_records, len(records)), reason=reason)


def _partial_success(answer: Answer) -> ExportLogsPartialSuccess:
    response = ExportLogsServiceResponse()
    # Vendors also answer with JSON, or with a plain word.
    with contextlib.suppress(DecodeError, json_format.ParseError):
        if "json" in answer.content_type:
            json_format.Parse(answer.text, response, ignore_unknown_fields=True)
        else:
            response.ParseFromString(answer.body)
    return response.partial_success


def _backend_words(answer: Answer) -> str:
    if "protobuf" in answer.content_type:
        # The body is a google.rpc.Status. This class has the same first two fields, and saves a dependency.
        with contextlib.suppress(DecodeError):
            return ExportLogsPartialSuccess.FromString(answer.body).error_message
    return answer.text
