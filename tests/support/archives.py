"""Small archives in each writer's layout and shape, all of the same five events.

From START_MS to END_MS each archive gives the three events of IN_RANGE. Its `only_timeout` filter leaves one.
"""

import bz2
import gzip
import json
from collections import namedtuple
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from hydration_core.filters.spec import Filter
from hydration_core.packing.compression import zstd

HOUR_MS = 3_600_000
START_MS = 1_720_000_800_000  # 2024-07-03T10:00:00Z
END_MS = START_MS + 2 * HOUR_MS

Event = namedtuple("Event", "ms level text")
EVENTS = [
    Event(START_MS - 2000, "error", "before the range"),
    Event(START_MS, "info", "parcel left for São Paulo"),
    Event(START_MS + HOUR_MS // 2, "error", "upstream timeout"),
    Event(END_MS - 1000, "warn", "queue is filling"),
    Event(END_MS, "error", "after the range"),
]
IN_RANGE = EVENTS[1:4]

# A format with no free text, such as a flow log, cannot hold an event's.
Sample = namedtuple("Sample", "objects only_timeout has_text", defaults=[True])


def iso(ms, zone=UTC):
    moment = datetime.fromtimestamp(ms / 1000, zone)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def gz(data):
    return gzip.compress(data, 1, mtime=0)


def lines(documents, **options):
    return "".join(json.dumps(document, **options) + "\n" for document in documents).encode()


def write(root, objects):
    """Writes {key: bytes} under a folder."""
    for key, data in objects.items():
        path = Path(root, key)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def native(event):
    return {"timestamp": iso(event.ms), "message": event.text, "labels": {"level": event.level}, "facets": {}}


def flat(event):
    return {"host": "web-2", "level": event.level, "message": event.text, "timestamp": iso(event.ms)}


def datadog(event):
    return {
        "_id": f"AZB{event.ms}",
        "date": iso(event.ms),
        "host": "web-2",
        "service": "parcels",
        "source": "python",
        "status": event.level,
        "message": event.text,
        "attributes": {"http": {"method": "GET"}},
        "tags": ["env:prod", "image:parcels:1.4"],
    }


def fluent_bit(event):
    return {"date": event.ms / 1000, "log": event.text, "kubernetes": {"pod_name": f"pod-{event.level}"}}


def fluentd(events, zone=UTC):
    rows = [f"{iso(e.ms, zone)}\tparcels.{e.level}\t{json.dumps({'message': e.text})}\n" for e in events]
    return "".join(rows).encode()


def otlp(events):
    logs = [
        {"timeUnixNano": str(e.ms * 10**6), "severityText": e.level.upper(), "body": {"stringValue": e.text}}
        for e in events
    ]
    attributes = [{"key": "service.name", "value": {"stringValue": "parcels"}}]
    return {"resourceLogs": [{"resource": {"attributes": attributes}, "scopeLogs": [{"logRecords": logs}]}]}


def protobuf(document):
    return ParseDict(document, LogsData()).SerializeToString()


def cloudwatch(events, group="/parcels", kind="DATA_MESSAGE"):
    return {
        "messageType": kind,
        "owner": "123456789012",
        "logGroup": group,
        "logStream": "web-2",
        "subscriptionFilters": ["all"],
        "logEvents": [{"id": str(e.ms), "timestamp": e.ms, "message": e.text} for e in events],
    }


def cloudtrail(events):
    return {
        "Records": [{"eventTime": iso(e.ms), "eventName": e.level, "errorMessage": e.text} for e in events]
    }


def _firehose(events):
    envelopes = [cloudwatch(events[:1], kind="CONTROL_MESSAGE")]
    envelopes += [cloudwatch([event], f"/parcels/{event.level}") for event in events]
    return gz(b"".join(gz(json.dumps(envelope).encode()) for envelope in envelopes))


def _text(template):
    return lambda events: "".join(template.format(iso(e.ms), e.text) + "\n" for e in events).encode()


def _rows(row, header=""):
    """`row` takes an event and its datetime."""

    def encode(events):
        rows = (row(e, datetime.fromtimestamp(e.ms / 1000, UTC)) + "\n" for e in events)
        return (header + "".join(rows)).encode()

    return encode


_STATUS = {"info": 200, "warn": 429, "error": 504}
_access = _rows(
    lambda e, at: (
        f'192.0.2.9 - - [{at:%d/%b/%Y:%H:%M:%S %z}] "GET / HTTP/1.1" {_STATUS[e.level]} 5 "-" "{e.text}"'
    )
)
_syslog = _rows(lambda e, at: f"{at:%b} {at.day:2} {at:%H:%M:%S} web-2 parcels-{e.level}[71]: {e.text}")
_cri = _rows(lambda e, at: f'{iso(e.ms)} stdout P level={e.level} \n{iso(e.ms)} stdout F msg="{e.text}"')
_traces = _rows(
    lambda e, at: f"{at:%Y-%m-%d %H:%M:%S},000 {e.level.upper()} {e.text}\n\tat Pool.take(Pool.java:41)"
)
_csv = _rows(lambda e, at: f'{e.level},{iso(e.ms)},"{e.text}"', "severity,time,text\n")
_cloudfront = _rows(
    lambda e, at: f"{at:%Y-%m-%d}\t{at:%H:%M:%S}\tFRA2\t{_STATUS[e.level]}\t{e.text}",
    "#Version: 1.0\n#Fields: date time x-edge-location sc-status cs(User-Agent)\n",
)
_flow = _rows(
    lambda e, at: (
        f"2 123456789012 eni-0a1b 192.0.2.9 10.0.0.5 2817 443 6 9 840 {e.ms // 1000} {e.ms // 1000 + 60} "
        f"{'REJECT' if e.level == 'error' else 'ACCEPT'} OK"
    ),
    "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action "
    "log-status\n",
)


def _with_json_in_log(event):
    return {
        "date": iso(event.ms),
        "log": json.dumps({"level": event.level, "msg": event.text}, ensure_ascii=False) + "\n",
    }


def _tar(events):
    # Imported here, since `packing` imports this module.
    from tests.support.packing import tar

    return gz(tar({f"{e.ms}.json": lines([flat(e)]) for e in events}))


def _parquet(events):
    from tests.support.packing import parquet

    times = [datetime.fromtimestamp(e.ms / 1000, UTC) for e in events]
    return parquet({"time": times, "level": [e.level for e in events], "message": [e.text for e in events]})


def _sample(key, encode, field, value, zone=UTC, extra=None):
    """`key` is a strftime template. The events that share a key make one object."""
    groups = {}
    for event in EVENTS:
        groups.setdefault(datetime.fromtimestamp(event.ms / 1000, zone).strftime(key), []).append(event)
    only = Filter(field=field, operation="eq" if field else "contains", value=value, type=_type(field))
    return Sample({name: encode(events) for name, events in groups.items()} | (extra or {}), only)


def _type(field):
    return "labels" if field else "message"


def samples():
    """Archive's name -> Sample, whose objects are {key: bytes}."""
    aws, sydney, denver = "AWSLogs/123456789012", ZoneInfo("Australia/Sydney"), ZoneInfo("America/Denver")
    minute = "year=%Y/month=%m/day=%d/hour=%H/minute=%M"
    error = ("level", "error")
    return {
        "native": _sample("%Y%m%d/%H/part+0 a.json.gz", lambda e: gz(lines(map(native, e))), *error),
        "datadog": _sample(
            "dt=%Y%m%d/hour=%H/archive_1.json.zst", lambda e: zstd.compress(lines(map(datadog, e))), *error
        ),
        "vector": _sample(
            "date=%Y-%m-%d/1-a.log.gz", lambda e: gz(json.dumps([*map(flat, e)]).encode()), *error
        ),
        "vector-no-slash": _sample("date=%Y-%m-%d1720-a.log", lambda e: lines(map(flat, e)).rstrip(), *error),
        "fluent-bit": _sample(
            "fluent-bit-logs/kube.parcels/%Y/%m/%d/%H/%M/%S-objectq7Lm20Xc",
            lambda e: lines(map(fluent_bit, e)),
            *("kubernetes.pod_name", "pod-error"),
        ),
        "fluentd": _sample("%Y%m%d%H_0.gz", lambda e: gz(fluentd(e, sydney)), "tag", "parcels.error", sydney),
        "fluentd-daily": _sample(
            "logs/%Y%m%d_3.bz2", lambda e: bz2.compress(fluentd(e)), "tag", "parcels.error"
        ),
        "otel-json": _sample(
            f"{minute}/logs_71.json",
            lambda e: json.dumps(otlp(e)).encode(),
            *error,
            extra={"year=2024/month=07/day=03/hour=10/minute=00/traces_9.json": b'{"resourceSpans":[]}'},
        ),
        "otel-protobuf": _sample(
            f"{minute}/logs_71.binpb.gz", lambda e: gz(protobuf(otlp(e))), *error, denver
        ),
        "firehose": _sample("%Y/%m/%d/%H/stream-1-%Y-%m-%d-%H-a.gz", _firehose, "logGroup", "/parcels/error"),
        "cloudtrail": _sample(
            f"{aws}/CloudTrail/us-east-1/%Y/%m/%d/trail.json.gz",
            lambda e: gz(json.dumps(cloudtrail(e)).encode()),
            *("eventName", "error"),
            extra={f"{aws}/CloudTrail-Digest/us-east-1/2024/07/03/d.json.gz": gz(b'{"logFiles":[]}')},
        ),
        "alb": _sample(
            f"{aws}/elasticloadbalancing/us-east-1/%Y/%m/%d/lb.log.gz",
            lambda e: gz(_text('h2 {} app/parcels/50dc 192.0.2.9:2817 "{}"')(e)),
            *("", "timeout"),
            extra={f"{aws}/ELBAccessLogTestFile": b"Enable AccessLog for ELB"},
        ),
        "cloudwatch-export": _sample(
            "5a1c/web-2/000000.gz",
            lambda e: gz(_text("{} {}")(e)),
            *("", "timeout"),
            extra={"aws-logs-write-test": b"Permission Check Successful"},
        ),
        "plain-text": _sample("parcels.log", _text("[{}] {}"), "", "timeout"),
        "stack-traces": _sample("%Y/%m/%d/parcels.log", _traces, *error),
        "access": _sample("%Y/%m/%d/access.log", _access, "status", "504"),
        "syslog": _sample("%Y/%m/%d/messages", _syslog, "app", "parcels-error"),
        "cri": _sample("%Y/%m/%d/%H/0.log", _cri, *error),
        "fluent-bit-json": _sample(
            "fluent-bit-logs/kube.parcels/%Y/%m/%d/%H/%M/%S-objectq7Lm20Xc",
            lambda e: gz(lines(map(_with_json_in_log, e))),
            *error,
        ),
        "csv": _sample("%Y/%m/%d/export.csv", _csv, "severity", "error"),
        "cloudfront": _sample(
            "E2QWRUHEXAMPLE.%Y-%m-%d-%H.a1b2c3d4.gz", lambda e: gz(_cloudfront(e)), "sc-status", "504"
        ),
        "vpc-flow": _sample(
            f"{aws}/vpcflowlogs/us-east-1/%Y/%m/%d/flow.log.gz", lambda e: gz(_flow(e)), "action", "REJECT"
        )._replace(has_text=False),
        "tar": _sample("%Y/%m/%d/logs.tar.gz", _tar, *error),
        "parquet": _sample("year=%Y/month=%m/day=%d/hour=%H/part-0.parquet", _parquet, *error),
    }


def all_objects():
    """Every sample as {key: bytes}, each under its archive's name."""
    return {f"{name}/{key}": data for name, each in samples().items() for key, data in each.objects.items()}
