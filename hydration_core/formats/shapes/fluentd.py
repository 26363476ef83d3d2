"""Fluentd's default line: time, tab, tag, tab, JSON."""

import msgspec

from hydration_core.formats.decoding import loads
from hydration_core.formats.shapes.common import add
from hydration_core.formats.shapes.objects import Objects
from hydration_core.formats.times import parse_time
from hydration_core.record import Record


def record(line: bytes, objects: Objects) -> Record | None:
    columns = line.split(b"\t", 2)
    if len(columns) < 3 or not columns[2].startswith(b"{"):
        return None
    time_ns = parse_time(columns[0].decode(errors="replace"), objects.zone)
    if time_ns is None or (document := loads(columns[2])) is None:
        return None
    # The column is the time, so a time in the JSON stays as a facet.
    keys = msgspec.structs.replace(objects.keys_of(tuple(document)), times=(), is_datadog=False)
    found = objects.record(document, keys, columns[2])
    found.time_ns = time_ns
    add(found.labels, "tag", columns[1].decode(errors="replace"))
    return found
