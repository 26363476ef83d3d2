"""Native archives in which every line has its own number, so that a lost or repeated one shows."""

import gzip
import json
import os
import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

HOUR = 3_600_000
T0 = 1_720_000_800_000  # 2024-07-03T10:00:00Z
# Gives the rows that `counts_of` does.
BY_MINUTE_AND_PARITY = {"interval": "1m", "fields": ["parity"]}
# In a packed object, a check does not see past it.
LONG_TEXT = random.Random(1).randbytes(20_000).hex()


def line(ms, message, labels=None, **facets):
    timestamp = datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds")
    return {
        "timestamp": timestamp.replace("+00:00", "Z"),
        "message": message,
        "labels": labels or {},
        "facets": facets,
    }


def packed(lines):
    return gzip.compress("".join(json.dumps(each) + "\n" for each in lines).encode(), 1, mtime=0)


def key_of(archive, hour, index=0):
    return f"{archive}/{datetime.fromtimestamp(T0 / 1000 + hour * 3600, UTC):%Y%m%d/%H}/{index:06d}.json.gz"


def put(root, key, data):
    path = Path(root, key)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def written_at(path, ms):
    os.utime(path, ns=(ms * 10**6, ms * 10**6))
    return path


def numbered(archive, hours=1, objects=1, lines=10):
    """Each key with its content. Facet `n` counts up from 0 in time order, and label `parity` is odd or even."""
    for hour in range(hours):
        for index in range(objects):
            first = (hour * objects + index) * lines
            times = (
                T0 + hour * HOUR + (index * lines + step) * HOUR // (objects * lines) for step in range(lines)
            )
            made = (
                line(ms, f"line {n}", {"parity": "odd" if n % 2 else "even"}, n=n)
                for n, ms in enumerate(times, first)
            )
            yield key_of(archive, hour, index), packed(made)


def write_numbered(root, archive, hours=1, objects=1, lines=10):
    """Returns the numbers that it wrote."""
    for key, data in numbered(archive, hours, objects, lines):
        put(root, key, data)
    return list(range(hours * objects * lines))


def numbers(lines):
    return sorted(each["facets"]["n"] for each in lines)


def counts_of(ns, objects=1, lines=10):
    """The rows that these lines of a numbered archive make, as `Client.counts` gives them."""
    return Counter((n * HOUR // (objects * lines) // 60_000 * 60_000, "odd" if n % 2 else "even") for n in ns)


def exported(path):
    """The lines that a files destination wrote, in a folder or in one file."""
    files = [path] if path.is_file() else path.rglob("*.gz")
    return [json.loads(text) for file in files for text in gzip.decompress(file.read_bytes()).splitlines()]


def label(field, operation, value):
    return {"field": field, "operation": operation, "value": value, "type": "labels"}
