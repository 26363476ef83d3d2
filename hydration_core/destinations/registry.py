"""Which class serves each `type`. Each is imported on first use, with its libraries."""

from pkgutil import resolve_name

import msgspec

from hydration_core.destinations.base import Destination
from hydration_core.destinations.settings import DestinationSettings, promise

_CLASSES = {
    "postgres": "postgres.destination:Postgres",
    "otlp": "otlp.destination:Otlp",
    "opensearch": "opensearch.destination:OpenSearch",
    "loki": "loki.destination:Loki",
    "files": "files.destination:Files",
}


def open_destination(name: str, settings: DestinationSettings, job_id: str) -> Destination:
    """Cheap, and does no I/O. `name` is for messages."""
    kind = resolve_name(f"{__package__}.{_CLASSES[promise(settings).type]}")
    destination: Destination = kind(name, settings, job_id)
    if (rate := settings.max_lines_per_second) and not destination.limits.spans:
        # Progress is counted in whole batches, and a full one would take minutes at a low rate.
        lines = min(destination.limits.lines, max(1, rate // 4))
        destination.limits = msgspec.structs.replace(destination.limits, lines=lines)
    return destination
