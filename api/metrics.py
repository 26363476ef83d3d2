"""Prometheus metrics. All are read from Postgres and Redis on each scrape, so any replica gives the same."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError

from hydration_core.db.database import DatabaseDownError
from hydration_core.jobs import presence, totals
from hydration_core.jobs.model import Status
from hydration_core.service import Service

_COUNTERS = {
    "total_lines": ("hydration_lines_read", "Records read, in range or not."),
    "filtered_lines": ("hydration_lines_matched", "Records in range that passed the filters."),
    "delivered_lines": ("hydration_lines_delivered", "Lines that a destination took."),
    "rejected_lines": ("hydration_lines_rejected", "Lines that a destination refused."),
    "read_bytes": ("hydration_read_bytes", "Stored bytes read."),
    "retries": ("hydration_retries", "Requests to a destination that were sent again."),
    "expired_leases": (
        "hydration_expired_leases",
        "Leases that ran out: a worker died, froze or was cut off.",
    ),
}
_BACKLOG = {
    "waiting": ("hydration_parts_waiting", "Parts that need only a worker."),
    "running": ("hydration_parts_running", "Parts that a worker holds."),
    "delayed": ("hydration_parts_delayed", "Parts that wait for a destination, the storage or a restore."),
    "oldest_seconds": (
        "hydration_oldest_waiting_part_seconds",
        "Age of the oldest part that needs only a worker.",
    ),
    "stuck_seconds": (
        "hydration_longest_outage_seconds",
        "How long a destination or the storage has held a part up.",
    ),
}


class ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        for server, read in (("postgres", self._jobs), ("redis", self._processes)):
            try:
                metrics = list(read())
            except (DatabaseDownError, RedisError):
                metrics = []
            yield GaugeMetricFamily(
                f"hydration_{server}_up", f"Whether {server.title()} answered.", bool(metrics)
            )
            yield from metrics

    def _jobs(self) -> Iterator[Metric]:
        rows, backlog = totals.by_status(self._service.db), totals.backlog(self._service.db)
        counts: Mapping[str, int] = {row["status"]: row["jobs"] for row in rows}
        jobs = GaugeMetricFamily("hydration_jobs", "Jobs, by status.", labels=["status"])
        for status in Status:
            jobs.add_metric([status.value], counts.get(status, 0))
        yield jobs
        yield GaugeMetricFamily(
            "hydration_failing_purges",
            "Jobs whose last purge failed.",
            sum(row["failed_purges"] for row in rows),
        )
        for column, (name, about) in _COUNTERS.items():
            yield CounterMetricFamily(name, about, sum(row[column] for row in rows))
        for column, (name, about) in _BACKLOG.items():
            yield GaugeMetricFamily(name, about, backlog[column])

    def _processes(self) -> Iterator[Metric]:
        workers = presence.alive(self._service.redis, "worker")
        yield GaugeMetricFamily("hydration_workers", "Live workers.", len(workers))
        yield GaugeMetricFamily(
            "hydration_worker_processes", "Parts that they can run at once.", sum(workers.values())
        )
        reconcilers = presence.alive(self._service.redis, "reconciler")
        yield GaugeMetricFamily("hydration_reconcilers", "Live reconcilers.", len(reconcilers))
