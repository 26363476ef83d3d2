"""A CloudTrail file: one object, whose `Records` are each read as any JSON object."""

from collections.abc import Iterator
from typing import Any

from hydration_core.formats.shapes.common import sized
from hydration_core.formats.shapes.objects import Objects
from hydration_core.record import Record


def records(envelope: dict[str, Any], objects: Objects) -> Iterator[Record]:
    for event in envelope["Records"]:
        yield sized(objects.record(event, objects.keys_of(tuple(event)), b""))
