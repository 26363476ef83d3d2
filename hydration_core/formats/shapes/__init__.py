"""Record shapes: one module for each kind of record that writers produce."""

from collections.abc import Callable, Iterator
from typing import Any

from hydration_core.formats.decoding import loads, loads_objects, may_hold_too_deep
from hydration_core.formats.shapes import cloudtrail, cloudwatch, fluentd, otlp, text
from hydration_core.formats.shapes.native import Natives
from hydration_core.formats.shapes.objects import Objects
from hydration_core.record import Record
from hydration_core.source import ArchiveSettings

# The key of an array of records -> what unpacks the object that holds it.
ENVELOPES: dict[str, Callable[[dict[str, Any], Objects], Iterator[Record]]] = {
    "Records": cloudtrail.records,
    "logEvents": cloudwatch.records,
    "resourceLogs": otlp.records,
}


class Parser:
    def __init__(self, settings: ArchiveSettings) -> None:
        self.objects = Objects(settings)
        self._natives = None if settings.time_field or settings.message_field else Natives()

    def parse_objects(self, lines: list[bytes]) -> list[Record] | None:
        """`parse` for many, sooner. None unless each line is a JSON object and one record."""
        if lines[0][0] != 0x7B or may_hold_too_deep(b"".join(lines)):
            return None
        if self._natives is not None and (records := self._natives.records(lines)):
            return records
        documents = loads_objects(lines)
        return self.objects.records(documents, lines) if documents else None

    def parse(self, line: bytes) -> Record | Iterator[Record]:
        """A record's time may be NO_TIME or INHERITED. Raises RecordError, as may the iterator."""
        if line[0] == 0x7B or line.lstrip()[:1] == b"{":
            document = loads(line)
            if document is not None:
                keys = self.objects.keys_of(tuple(document))
                if not keys.is_log_line:
                    for key, unpack in ENVELOPES.items():
                        if _is_array_of_objects(document.get(key)):
                            return unpack(document, self.objects)
                return self.objects.record(document, keys, line)
        elif b"\t{" in line and (record := fluentd.record(line, self.objects)):
            return record
        return text.record(line, self.objects.zone)


def _is_array_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(element, dict) for element in value)
