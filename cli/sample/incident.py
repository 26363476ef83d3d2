"""The story in the sample archives.

A release of payment-service leaks database connections. Its pool fills, requests time out, the database
turns new connections away, and checkouts fail until the release is rolled back.
"""

import functools
import math
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from hydration_core.record import EPOCH, Record

FIRST_HOUR = datetime(2024, 7, 3, 6, tzinfo=UTC)
HOURS = [FIRST_HOUR + timedelta(hours=number) for number in range(30)]

RELEASE = datetime(2024, 7, 3, 13, 52, tzinfo=UTC)
TIMEOUTS = datetime(2024, 7, 3, 15, 4, tzinfo=UTC)
REFUSALS = datetime(2024, 7, 3, 15, 41, tzinfo=UTC)
ROLLBACK = datetime(2024, 7, 3, 17, 18, tzinfo=UTC)
AFTERNOON = [hour for hour in HOURS if RELEASE.replace(minute=0) <= hour <= ROLLBACK]

_POOL = 50
_DATABASE = "payments-db:5432"
_NAMESPACES = {
    "api-gateway": "prod-edge",
    "cart-service": "prod-shop",
    "catalog-service": "prod-shop",
    "checkout-service": "prod-shop",
    "payment-service": "prod-payments",
    "payments-db": "prod-payments",
    "search-service": "staging-shop",
    "alertmanager": "monitoring",
    "deployment-controller": "kube-system",
    "kubelet": "kube-system",
}
_BROWSING = (
    ("catalog-service", "GET", "/api/products"),
    ("catalog-service", "GET", "/api/categories"),
    ("cart-service", "GET", "/api/cart"),
    ("cart-service", "POST", "/api/cart/items"),
    ("search-service", "GET", "/api/search"),
)
# Each: minutes after a turn of the story, then the service, level and message.
_EVENTS = (
    (RELEASE, -1, "deployment-controller", "info", "rolling payment-service from v2.13.4 to v2.14.0"),
    (RELEASE, 0, "payment-service", "info", "started v2.14.0 with idempotency_store=postgres"),
    (RELEASE, 2, "deployment-controller", "info", "payment-service v2.14.0 is available: 3 of 3 replicas"),
    (TIMEOUTS, 9, "alertmanager", "warn", "firing: PaymentLatencyHigh, p99 above 5s for 5m"),
    (REFUSALS, 6, "alertmanager", "error", "firing: CheckoutErrorRate, above 50% for 5m"),
    (REFUSALS, 52, "payments-db", "warn", "197 of 200 sessions are idle in transaction, from v2.14.0"),
    (ROLLBACK, -1, "deployment-controller", "info", "rolling payment-service back from v2.14.0 to v2.13.4"),
    (ROLLBACK, 0, "payment-service", "info", "started v2.13.4 with idempotency_store=memory"),
    (ROLLBACK, 8, "alertmanager", "info", "resolved: CheckoutErrorRate"),
    (ROLLBACK, 11, "alertmanager", "info", "resolved: PaymentLatencyHigh"),
)


def records(hour: datetime) -> list[Record]:
    """The hour's records, in time order."""
    return sorted(_unordered(hour, Random(HOURS.index(hour))), key=lambda record: record.time_ns)


def moment_of(record: Record) -> datetime:
    return EPOCH + timedelta(microseconds=record.time_ns // 1000)


def _unordered(hour: datetime, chance: Random) -> Iterator[Record]:
    for turn, minutes, service, level, message in _EVENTS:
        if hour <= (moment := turn + timedelta(minutes=minutes)) < hour + timedelta(hours=1):
            yield _Minute(moment, chance).record(0, service, level, message)
    for number in range(60):
        yield from _Minute(hour + timedelta(minutes=number), chance).records()


class _Minute:
    def __init__(self, start: datetime, chance: Random) -> None:
        self._start = start
        self._start_ms = int(start.timestamp()) * 1000
        self._chance = chance
        self._leaking = RELEASE <= start < ROLLBACK

    def records(self) -> Iterator[Record]:
        # Shoppers peak in the evening. Those whose checkout fails try again.
        traffic = 1 + 0.4 * math.cos((self._start.hour - 19) * math.pi / 12)
        failing = self._share_failing()
        for _ in range(round(traffic * self._between(14, 20))):
            yield self._browse(self._between(0, 59_999))
        for _ in range(round(traffic * self._between(3, 5) * (1 + 4 * failing))):
            checkout = self._failed_checkout if self._chance.random() < failing else self._checkout
            yield from checkout(self._between(0, 40_000), f"{self._chance.getrandbits(128):032x}")
        yield self._pool(self._between(0, 59_999))
        if failing and self._chance.random() < failing:
            message = "Readiness probe of payment-service failed with status 503"
            yield self.record(self._between(0, 59_999), "kubelet", "warn", message)

    def record(self, ms: int, service: str, level: str, message: str, **facets: Any) -> Record:
        version = ("v2.14.0" if self._leaking else "v2.13.4") if service == "payment-service" else None
        replica = 0 if service == "payments-db" else self._between(0, 2)
        labels = _labels(service, level, version, replica)
        return Record((self._start_ms + ms) * 1_000_000, message, labels, facets)

    def _share_failing(self) -> float:
        if not TIMEOUTS <= self._start < ROLLBACK:
            return 0
        return min(0.85, 0.15 + 0.7 * (self._start - TIMEOUTS) / (REFUSALS - TIMEOUTS))

    def _between(self, low: int, high: int) -> int:
        # Only random() gives the same numbers in every version of Python.
        return low + int(self._chance.random() * (high - low + 1))

    def _request(self, ms: int, service: str, method: str, path: str, status: int, **facets: Any) -> Record:
        level = "error" if status >= 500 else "warn" if status >= 400 else "info"
        message = f"{method} {path} {status} in {facets['duration_ms']} ms"
        http = {"method": method, "path": path, "status": status}
        return self.record(ms, service, level, message, http=http, **facets)

    def _browse(self, ms: int) -> Record:
        service, method, path = _BROWSING[self._between(0, len(_BROWSING) - 1)]
        luck = self._between(0, 499)
        if luck == 0:
            return self.record(ms, service, "error", "cache lookup failed: connection reset by peer")
        return self._request(
            ms, service, method, path, 404 if luck < 9 else 200, duration_ms=self._between(4, 90)
        )

    def _checkout(self, ms: int, trace: str) -> Iterator[Record]:
        order, took = f"ord-{trace[:8]}", self._between(120, 420)
        ids = {"trace_id": trace, "order_id": order}
        amount = self._between(500, 24_000)
        declined = self._between(0, 39) == 0
        level, outcome = ("warn", "declined by the card's issuer") if declined else ("info", "authorized")
        message = f"payment for {order} {outcome}"
        yield self.record(ms + took, "payment-service", level, message, amount_cents=amount, **ids)
        if not declined:
            yield self.record(ms + took + 6, "checkout-service", "info", f"order {order} placed", **ids)
        status, took = 402 if declined else 201, took + 11
        yield self._request(
            ms + took, "api-gateway", "POST", "/api/checkout", status, duration_ms=took, **ids
        )

    def _failed_checkout(self, ms: int, trace: str) -> Iterator[Record]:
        order, took = f"ord-{trace[:8]}", 0
        ids = {"trace_id": trace, "order_id": order}
        for attempt in (1, 2, 3):
            if self._start >= REFUSALS and self._chance.random() < 0.7:
                took += self._between(200, 400) * attempt
                cause = f"dial {_DATABASE}: connection refused"
                yield self.record(ms + took - 1, "payments-db", "error", "no free slot: 200 of 200 in use")
            else:
                took += self._between(5000, 5040)
                cause = f"connection timeout after 5000 ms, waiting for the pool of {_DATABASE}"
            message = f"cannot charge {order}: {cause}"
            yield self.record(ms + took, "payment-service", "error", message, attempt=attempt, **ids)
        message = f"order {order} failed: payment-service answered 503 three times"
        yield self.record(ms + took + 4, "checkout-service", "error", message, **ids)
        took += 9
        yield self._request(ms + took, "api-gateway", "POST", "/api/checkout", 502, duration_ms=took, **ids)

    def _pool(self, ms: int) -> Record:
        leaked = int(_POOL * (self._start - RELEASE) / (TIMEOUTS - RELEASE)) if self._leaking else 0
        used = min(_POOL, self._between(3, 8) + leaked)
        level = "warn" if used >= 0.8 * _POOL else "info"
        message = f"database pool: {used} of {_POOL} in use"
        return self.record(ms, "payment-service", level, message, pool={"in_use": used, "size": _POOL})


@functools.cache
def _labels(service: str, level: str, version: str | None, replica: int) -> dict[str, str]:
    suffix = zlib.crc32(f"{service} {version} {replica}".encode()) & 0xFFFFF
    labels = {
        "service": service,
        "level": level,
        "namespace": _NAMESPACES[service],
        "pod": f"{service}-{suffix:05x}",
        "host": f"node-{replica + 1}",
    }
    return labels | {"version": version} if version else labels
