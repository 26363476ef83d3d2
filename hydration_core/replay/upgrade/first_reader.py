"""How many records the first reader made of a line, where the line alone can tell."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import msgspec

from hydration_core.formats.decoding import is_json, is_strict_json, loads, without_surrogates
from hydration_core.formats.errors import MAX_RECORD_BYTES, RecordError

# With one of these keys, in any case, an object was one record whatever else it held.
_LOG_LINE_KEYS = {"timestamp", "@timestamp", "time", "date", "ts", "eventtime", "message", "msg", "log"}
# The arrays that led to an envelope's records.
_ENVELOPES = (("Records",), ("logEvents",), ("resourceLogs", "scopeLogs", "logRecords"))
_OBJECT = re.compile(rb'\s*\{\s*(?:["}]|\Z)')
_ARRAY = re.compile(rb"\s*\[\s*(?:[{\]]|\Z)")
_decode_joined = msgspec.json.Decoder(msgspec.Raw).decode_lines


def counted_values(lines: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each line, or each of the objects that share one, with its records. It ends at the first doubt."""
    starts_as_json = None
    for line, following in pairwise(chain(filter(bytes.strip, lines), [b"{}"])):
        is_object = bool(_OBJECT.match(line))
        if starts_as_json is None:
            starts_as_json = is_object
        values = _joined_objects(line)
        # The readers differ on whether an object that is cut short goes on in a line of text.
        is_among_json = starts_as_json and _OBJECT.match(following)
        may_go_on = is_object and not is_among_json and not values and not is_json(line)
        if len(line) >= MAX_RECORD_BYTES or may_go_on or _ARRAY.match(line):
            return
        for value in values or [line]:
            try:
                yield value, _records_in(value)
            except RecordError:
                return


def _joined_objects(line: bytes) -> list[bytes]:
    """Only those with nothing between them were parted wherever they stood."""
    try:
        values = list(map(bytes, _decode_joined(line))) if line.startswith(b"{") and b"}{" in line else []
    except (msgspec.DecodeError, RecursionError):
        return []
    return values if b"".join(values) == line.rstrip() and all(map(_OBJECT.match, values)) else []


def _records_in(value: bytes) -> int:
    document = loads(value) if _OBJECT.match(value) else None
    if not document or _LOG_LINE_KEYS & {key.lower() for key in document}:
        return 1
    path = next((path for path in _ENVELOPES if _is_array_of_objects(document.get(path[0]))), None)
    # It mended bad characters, but took NaN or a raw tab to mean that the line was text.
    if not path or not is_strict_json(without_surrogates(value.decode(errors="replace")).encode()):
        return 1
    if path == ("logEvents",) and document.get("messageType") == "CONTROL_MESSAGE":
        return 0
    found = [document]
    for key in path:
        arrays = [each.get(key, []) for each in found]
        if not all(map(_is_array_of_objects, arrays)):
            raise RecordError("a malformed envelope")
        found = [element for array in arrays for element in array]
    return len(found)


def _is_array_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(element, dict) for element in value)
