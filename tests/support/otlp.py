"""An OTLP/HTTP endpoint that decodes with the official protobuf classes."""

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)

from tests.support.stand_in import StandIn


class Receiver(StandIn):
    """Keeps what it accepts in `lines`. See StandIn for `script`, `status` and `delay`.

    hook     called with a request's lines after they are kept, before the answer is sent
    rejects  a test of a line; those that pass it are left out and reported as a partial success
    refuses  a test of a line; a request with one that passes it is answered 400, and nothing is kept
    """

    def __init__(self, port=0, tls=None):
        self.lines, self.hook, self.rejects, self.refuses = [], None, None, None
        super().__init__(port, tls)
        self.url = f"{self.root}/ingester/otlp/v1/logs"

    def of(self, job_id):
        return [line for line in list(self.lines) if line["labels"].get("hydration_job_id") == job_id]

    def answer(self, request):
        if request.headers["Content-Type"] != "application/x-protobuf":
            return 415, {}, b""
        lines = decode(request.body)
        if self.refuses and any(map(self.refuses, lines)):
            return 400, {}, b"invalid log record"
        kept = [line for line in lines if not (self.rejects and self.rejects(line))]
        self.lines.extend(kept)
        if hook := self.hook:
            hook(kept)
        response = ExportLogsServiceResponse()
        if len(kept) < len(lines):
            response.partial_success.rejected_log_records = len(lines) - len(kept)
            response.partial_success.error_message = "not wanted here"
        return 200, {"Content-Type": "application/x-protobuf"}, response.SerializeToString()


def decode(body):
    """Each line's `id` is its attribute log.record.uid, which `facets` leaves out."""
    lines = []
    for resource in ExportLogsServiceRequest.FromString(body).resource_logs:
        labels = _fields(resource.resource.attributes)
        for record in (record for scope in resource.scope_logs for record in scope.log_records):
            facets = _fields(record.attributes)
            lines.append(
                {
                    "ns": record.time_unix_nano,
                    "message": record.body.string_value,
                    "labels": labels,
                    "facets": facets,
                    "id": facets.pop("log.record.uid", None),
                    "severity": (record.severity_text, record.severity_number),
                    "trace": (record.trace_id.hex(), record.span_id.hex()),
                }
            )
    return lines


def _fields(pairs):
    fields = {pair.key: _value(pair.value) for pair in pairs}
    assert len(fields) == len(pairs), "OTLP forbids a repeated key"
    return fields


def _value(value):
    kind = value.WhichOneof("value")
    if kind == "kvlist_value":
        return _fields(value.kvlist_value.values)
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    return getattr(value, kind) if kind else None
