"""The benchmark archive: synthetic Kubernetes logs, in the native shape or in Datadog's.

The same arguments give the same lines. Each has a unique facet `seq`, by which lost and repeated lines show.
"""

import gzip
import json
import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from hydration_core.record import HOUR_MS, format_time

CACHE = Path(__file__).parent.parent / ".cache" / "corpus"
START_MS = 1_720_000_800_000

SERVICES = [
    *("api-gateway", "checkout", "cart", "catalog", "search", "payment-service", "ledger", "shipping"),
    *("auth", "notifications", "recommendations", "inventory", "pricing", "reviews", "media", "scheduler"),
]
NAMESPACES = ["prod-us-east", "prod-eu-west", "staging-prod-us", "staging", "kube-system"]
_LEVELS, _LEVEL_WEIGHTS = ["info", "debug", "warn", "error"], [72, 15, 9, 4]
ROUTES = ["/v1/orders", "/v1/cart/items", "/v2/search", "/healthz", "/v1/users", "/v1/payments"]
CITIES = ["Zürich", "São Paulo", "東京", "Austin", "Leeds", "Pune", "Lagos", "Denver"]


@dataclass(frozen=True)
class Corpus:
    """The defaults give 2 million lines. The archive `name` lies in the folder CACHE, once `made`."""

    hours: int = 4
    objects_per_hour: int = 4
    lines_per_object: int = 125_000
    shape: str = "native"
    suffix: ClassVar[str] = "json.gz"

    @property
    def name(self) -> str:
        return f"{self.shape}-{self.hours}x{self.objects_per_hour}x{self.lines_per_object}"

    @property
    def path(self) -> Path:
        return CACHE / self.name

    @property
    def end_ms(self) -> int:
        return START_MS + self.hours * HOUR_MS

    @property
    def lines(self) -> int:
        return self.hours * self.objects_per_hour * self.lines_per_object

    def objects(self) -> list[Path]:
        return sorted(self.path.rglob("*.gz"))

    def unpacked_bytes(self) -> int:
        """From the size that ends each gzip member."""
        return sum(int.from_bytes(path.read_bytes()[-4:], "little") for path in self.objects())

    def made(self) -> "Corpus":
        if not self.path.exists():
            with ProcessPoolExecutor() as pool:
                list(pool.map(self._write, range(self.hours * self.objects_per_hour)))
            self.path.with_suffix(".partial").rename(self.path)
        return self

    def _write(self, number: int) -> None:
        hour, part = divmod(number, self.objects_per_hour)
        layout = "dt=%Y%m%d/hour=%H" if self.shape == "datadog" else "%Y%m%d/%H"
        start = datetime.fromtimestamp((START_MS + hour * HOUR_MS) / 1000, UTC)
        folder = self.path.with_suffix(".partial") / start.strftime(layout)
        folder.mkdir(parents=True, exist_ok=True)
        with gzip.GzipFile(folder / f"part-{part:04d}.{self.suffix}", "wb", 6, mtime=0) as file:
            for text in self._texts(number):
                file.write(text.encode() + b"\n")

    def _times_ms(self, number: int) -> Iterator[int]:
        hour_ms, count = START_MS + number // self.objects_per_hour * HOUR_MS, self.lines_per_object
        return (hour_ms + index * HOUR_MS // count for index in range(count))

    def _texts(self, number: int) -> Iterator[str]:
        rng = random.Random(f"1/{number}")
        for seq, time_ms in enumerate(self._times_ms(number), number * self.lines_per_object):
            record = _record(rng, time_ms, seq)
            shaped = _as_datadog(record) if self.shape == "datadog" else record
            yield json.dumps(shaped, ensure_ascii=False, separators=(",", ":"))


def _record(rng: random.Random, time_ms: int, seq: int) -> dict[str, Any]:
    service, replica = rng.choice(SERVICES), rng.randrange(3)
    level = rng.choices(_LEVELS, _LEVEL_WEIGHTS)[0]
    return {
        "timestamp": format_time(time_ms * 10**6),
        "message": _message(rng, level),
        "labels": {
            "service": service,
            "namespace": NAMESPACES[(len(service) + replica) % len(NAMESPACES)],
            "level": level,
            "pod": f"{service}-7d9f8b6c5-{replica}x{len(service)}k",
            "node": f"ip-10-0-{len(service)}-{replica * 37}.ec2.internal",
            "cluster": "k8s-production",
            "source": "kubernetes",
        },
        "facets": {
            "seq": seq,
            "trace_id": f"{rng.getrandbits(128):032x}",
            "status": 503 if level == "error" else 200,
            "tenant": f"t-{rng.randrange(2000):04d}",
        },
    }


def _as_datadog(record: dict[str, Any]) -> dict[str, Any]:
    labels = record["labels"]
    return {
        "_id": f"AZ{record['facets']['seq']:022d}",
        "date": record["timestamp"],
        "host": labels["node"],
        "service": labels["service"],
        "source": labels["source"],
        "status": labels["level"],
        "message": record["message"],
        "attributes": record["facets"],
        "tags": [f"{name}:{labels[name]}" for name in ("namespace", "pod", "cluster")],
    }


def _message(rng: random.Random, level: str) -> str:
    peer = f"10.{rng.randrange(4)}.{rng.randrange(256)}.{rng.randrange(256)}"
    ident, took, pick = f"{rng.getrandbits(48):012x}", rng.randrange(1, 4000), rng.random()
    if level == "error":
        if pick < 0.15:
            return f"dial tcp {peer}:5432: connection {rng.choice(['refused', 'timeout'])} after {took}ms"
        if pick < 0.35:
            frames = "".join(
                f"\n\tat com.shop.core.Stage{rng.randrange(40)}.run(Stage.java:{rng.randrange(900)})"
                for _ in range(rng.randrange(4, 16))
            )
            return f"java.lang.IllegalStateException: order {ident} is locked{frames}"
        return f'request {ident} failed: upstream "{rng.choice(SERVICES)}" answered 503 in {took}ms'
    if level == "warn":
        return f"slow query took={took}ms rows={rng.randrange(90000)} table=orders txn={ident}"
    if pick < 0.55:
        return (
            f'{peer} - - "GET {rng.choice(ROUTES)}/{ident} HTTP/1.1" 200 {rng.randrange(60000)} '
            f'"-" "Mozilla/5.0 (X11; Linux x86_64) Chrome/{rng.randrange(110, 130)}.0" rt={took}'
        )
    if pick < 0.60:
        return f"connection from {peer} accepted, pool size {rng.randrange(64)}, error budget ok"
    if pick < 0.65:
        return f"order {ident} routed to warehouse {rng.choice(CITIES)} in {took}ms"
    partition, offset = rng.randrange(48), rng.getrandbits(32)
    return f"processed event id={ident} topic=orders.v2 partition={partition} offset={offset}"
