"""What payment-service printed during the incident, as Fluent Bit ships it: each line is a string in `log`."""

from collections.abc import Iterator
from itertools import groupby

import msgspec

from cli.sample import incident
from hydration_core.record import Record, format_time

_SERVICE = "payment-service"
_UPLOAD_EVERY_NS = 10 * 60 * 10**9
_TRACE = """\
ERROR unhandled exception while charging {order_id}
Traceback (most recent call last):
  File "/app/payments/charge.py", line 88, in charge
    key = idempotency.reserve(order)
  File "/app/payments/idempotency.py", line 41, in reserve
    connection = pool.acquire(timeout=5)
payments.pool.PoolTimeout: 50 of 50 connections are in use"""


def objects() -> Iterator[tuple[str, bytes]]:
    for hour in incident.AFTERNOON:
        printed = [record for record in incident.records(hour) if record.labels["service"] == _SERVICE]
        # One failure an hour escapes the application's logger, and leaves a stack trace.
        crash = next((record for record in printed if "connection timeout" in record.message), None)
        for _, group in groupby(printed, lambda record: record.time_ns // _UPLOAD_EVERY_NS):
            records, lines = list(group), []
            for record in records:
                lines.append(_shipped(record, "stdout", _application_json(record)))
                if record is crash:
                    lines.append(_shipped(record, "stderr", _TRACE.format_map(record.facets)))
            first = incident.moment_of(records[0])
            key = f"fluent-bit-logs/kube.{_SERVICE}/{first:%Y/%m/%d/%H/%M/%S}-object{first:%d%H%M%S}"
            yield key, b"".join(lines)


def _application_json(record: Record) -> str:
    return msgspec.json.encode(
        {"level": record.labels["level"], "msg": record.message} | record.facets
    ).decode()


def _shipped(record: Record, stream: str, text: str) -> bytes:
    kubernetes = {
        "pod_name": record.labels["pod"],
        "namespace_name": record.labels["namespace"],
        "container_name": _SERVICE,
        "host": record.labels["host"],
    }
    shipped = {
        "date": format_time(record.time_ns),
        "stream": stream,
        "log": f"{text}\n",
        "kubernetes": kubernetes,
    }
    return msgspec.json.encode(shipped) + b"\n"
