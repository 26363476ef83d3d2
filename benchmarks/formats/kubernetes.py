"""Fluent Bit's Kubernetes output in its default keys, with each application's own line in `log`."""

import json
import random
import zlib
from functools import cache
from typing import Any

from benchmarks.formats.corpus import AS_LINES, Case, FormatCorpus, Line, Query
from hydration_core.record import format_time

_ROUTES = ["/v1/orders", "/v1/cart/items", "/v2/search", "/healthz", "/v1/users", "/v1/payments"]
_PLACES = ["Zürich", "São Paulo", "東京", "Austin", "Kraków", "Москва", "Lagos", "Denver"]
_SEARCHES = ['27" monitor', "crème brûlée", "usb-c <adapter> & cable", "C:\\drivers", "socks 🧦", "lamp"]
_LEVELS, _LEVEL_WEIGHTS = ["info", "debug", "warn", "error"], [72, 15, 9, 4]


class KubernetesCorpus(FormatCorpus):
    suffix = "json.gz"

    def line(self, rng: random.Random, time_ms: int) -> Line:
        service, time_ns = rng.choice(_SERVICE_NAMES), time_ms * 10**6 + rng.randrange(10**6)
        fields: dict[str, Any] = {}
        if rng.random() < 0.05:
            log = _plain_text(rng, time_ms)
        else:
            make_fields, spelling = _SERVICES[service]
            fields = make_fields(rng, time_ms, rng.choices(_LEVELS, _LEVEL_WEIGHTS)[0])
            log = json.dumps(fields, **spelling)
        replica = rng.randrange(6)
        record = {
            "date": format_time(time_ns // 1000 * 1000),
            "time": format_time(time_ns),
            "stream": "stdout" if fields else "stderr",
            # Nodes differ in which of the two CRI parsers they run.
            "_p" if replica else "logtag": "F",
            "log": log,
            "kubernetes": _metadata(service, replica),
        }
        return Line(json.dumps(record, **_COMPACT), log, fields)


def _tenant(rng: random.Random) -> str:
    return f"t-{rng.randrange(2000):04d}"


def _duration_ms(rng: random.Random) -> int:
    return int(rng.lognormvariate(4.5, 1.7))


def _zap(rng: random.Random, time_ms: int, level: str) -> dict[str, Any]:
    fields = {
        "level": level,
        "ts": time_ms / 1000,
        "caller": f"server/handler.go:{rng.randrange(40, 400)}",
        "msg": "request failed" if level == "error" else "request served",
        "method": rng.choice(["GET", "GET", "POST", "PUT"]),
        "path": f"{rng.choice(_ROUTES)}/{rng.getrandbits(32):08x}",
        "status": 503 if level == "error" else 200,
        "duration_ms": _duration_ms(rng),
        "tenant": _tenant(rng),
        "trace_id": f"{rng.getrandbits(128):032x}",
    }
    if level == "error":
        fields["error"] = f'upstream "ledger": dial tcp 10.2.{rng.randrange(256)}.7:5432: i/o timeout'
    return fields


def _logback(rng: random.Random, time_ms: int, level: str) -> dict[str, Any]:
    fields = {
        "@timestamp": format_time(time_ms * 10**6),
        "@version": "1",
        "message": f"Order {rng.getrandbits(40):010x} routed to warehouse {rng.choice(_PLACES)}",
        "logger_name": f"com.shop.orders.Stage{rng.randrange(40)}",
        "thread_name": f"http-nio-8080-exec-{rng.randrange(1, 200)}",
        "level": level.upper(),
        "tenant": _tenant(rng),
    }
    if level == "error":
        frames = (_frame(rng) for _ in range(rng.randrange(6, 30)))
        fields["stack_trace"] = "\n".join(["java.lang.IllegalStateException: order is locked", *frames])
    return fields


def _pino(rng: random.Random, time_ms: int, level: str) -> dict[str, Any]:
    return {
        "level": {"debug": 20, "info": 30, "warn": 40, "error": 50}[level],
        "time": time_ms,
        "pid": 1,
        "req": {"id": rng.getrandbits(24), "url": rng.choice(_ROUTES), "query": {"q": rng.choice(_SEARCHES)}},
        "res": {"statusCode": 500 if level == "error" else 200},
        "duration_ms": _duration_ms(rng),
        "msg": "request completed",
    }


def _structlog(rng: random.Random, time_ms: int, level: str) -> dict[str, Any]:
    tenant = _tenant(rng)
    fields = {
        "event": f"exported {rng.randrange(9000)} rows of {tenant} for {rng.choice(_PLACES)}",
        "level": level,
        "timestamp": format_time(time_ms * 10**6),
        "queues": rng.sample(["default", "mail", "reports", "billing"], rng.randrange(1, 3)),
    }
    if rng.random() < 0.5:
        fields |= {"tenant": tenant, "duration_ms": _duration_ms(rng), "retried": rng.random() < 0.1}
    return fields


def _frame(rng: random.Random) -> str:
    return f"\tat com.shop.orders.Stage{rng.randrange(40)}.run(Stage.java:{rng.randrange(900)})"


def _plain_text(rng: random.Random, time_ms: int) -> str:
    return rng.choice(
        [
            _frame(rng),
            f"{format_time(time_ms * 10**6)} WARN pool is {rng.randrange(80, 100)}% full",
            f"[{rng.random() * 9000:.3f}s][info][gc] Pause Young {rng.randrange(900)}M->{rng.randrange(90)}M",
            f"\x1b[32mready\x1b[0m - cache of {_tenant(rng)} warmed in {rng.randrange(900)} ms",
        ]
    )


@cache
def _metadata(service: str, replica: int) -> dict[str, Any]:
    rng, template = random.Random(f"{service}/{replica}"), f"{zlib.crc32(service.encode()):08x}"
    return {
        "pod_name": f"{service}-{template}-{rng.getrandbits(20):05x}",
        "namespace_name": "staging" if replica == 5 else "prod",
        "pod_id": "-".join(f"{rng.getrandbits(4 * digits):0{digits}x}" for digits in (8, 4, 4, 4, 12)),
        "labels": {"app.kubernetes.io/name": service, "pod-template-hash": template},
        "annotations": {"prometheus.io/scrape": "true"},
        "host": f"ip-10-0-{replica}-{rng.randrange(256)}.ec2.internal",
        "container_name": service,
        "docker_id": f"{rng.getrandbits(256):064x}",
        "container_image": f"registry.example/shop/{service}:1.{len(service)}.0",
    }


_COMPACT: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}
# Each one's logging library, and how that spells JSON. Python's adds spaces, and escapes all but ASCII.
_SERVICES = {
    **dict.fromkeys(["gateway", "cart", "auth"], (_zap, _COMPACT)),
    **dict.fromkeys(["orders", "ledger"], (_logback, _COMPACT)),
    **dict.fromkeys(["storefront", "search"], (_pino, _COMPACT)),
    "reports": (_structlog, {}),
}
_SERVICE_NAMES = list(_SERVICES)


def _queries(field: str, test: str, guard: str) -> list[Query]:
    """`test` has a place for the field's value, and `guard` is text that every match holds."""
    typed = "read_ndjson(FILES, columns={'date': 'TIMESTAMP', 'log': 'VARCHAR'})"
    sources = [
        (typed, "log", "log", "date"),
        (AS_LINES, "line", "(line ->> 'log')", "(line ->> 'date')::TIMESTAMP"),
        ("read_ndjson_objects(FILES)", "json", "(json ->> 'log')", "(json ->> 'date')::TIMESTAMP"),
    ]
    queries = []
    for source, text, log, time in sources:
        parsed = [f"starts_with({log}, '{{')", test.format(f"json_extract_string({log}, '{field}')")]
        quote = '"' if text == log else '\\\\"'
        value = f"regexp_extract({text}, '{quote}{field}{quote}: ?(?:{quote})?([\\w-]+)', 1)"
        for tests in (parsed, [test.format(value)]):
            queries.append(Query(source, log, time, [f"contains({text}, '{guard}')", *tests]))
            if source == typed:
                queries.append(Query(source, log, time, tests))
    return queries


CASES = [
    Case(
        "Fluent Bit, a rare inner value",
        "tenant=t-0042",
        2,
        lambda fields: fields.get("tenant") == "t-0042",
        _queries("tenant", "{} = 't-0042'", guard="t-0042"),
    ),
    Case(
        "Fluent Bit, an inner regex",
        r"duration_ms=~\d{4,}",
        0.8,
        lambda fields: fields.get("duration_ms", 0) >= 1000,
        _queries("duration_ms", r"regexp_full_match({}, '\d{{4,}}')", guard="duration_ms"),
    ),
]
