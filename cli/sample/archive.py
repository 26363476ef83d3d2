"""Writes the sample archive. The same bytes every time."""

import gzip
import random
import shutil
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from cli.sample import incident
from hydration_core.errors import InvalidError
from hydration_core.record import Record, ndjson

ARCHIVE = "k8s-production"


def write_sample(storage: Path) -> Path:
    """Writes the archive under `storage`, unless it is there already, and returns its folder."""
    archive, draft = storage / ARCHIVE, storage / f".{ARCHIVE}"
    if archive.exists():
        return archive
    try:
        # Written aside and then renamed, so that a kill leaves no half of it.
        shutil.rmtree(draft, ignore_errors=True)
        for number in range(incident.HOURS):
            _write_hour(draft, incident.FIRST_HOUR + timedelta(hours=number), random.Random(number))
        draft.rename(archive)
    except OSError as error:
        raise InvalidError(f"cannot write the sample archive in {storage}: {error.strerror}") from None
    return archive


def _write_hour(archive: Path, hour: datetime, chance: random.Random) -> None:
    by_node: dict[str, list[Record]] = defaultdict(list)
    for record in sorted(incident.records(hour, chance), key=lambda record: record.time_ns):
        by_node[record.labels["host"]].append(record)
    folder = archive / f"{hour:%Y%m%d/%H}"
    folder.mkdir(parents=True)
    for node, records in by_node.items():
        (folder / f"{node}.json.gz").write_bytes(gzip.compress(ndjson(records), 3, mtime=0))
