"""Recognises plain JSON lines, which every version of the reader numbers alike."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import msgspec

from hydration_core.formats.errors import MAX_RECORD_BYTES
from hydration_core.formats.members import Member
from hydration_core.formats.unpacking import unpack
from hydration_core.scan.fetch import Fetch

# An array of objects under one of these keys is an envelope to some version of the reader.
_ENVELOPE_KEYS = (
    "Records",
    "records",
    "configurationItems",
    "logEvents",
    "resourceLogs",
    "resourceMetrics",
    "resourceSpans",
)
_BOM = b"\xef\xbb\xbf"
_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_objects = msgspec.json.Decoder(list[dict[str, msgspec.Raw]]).decode


def starts_with_plain_json(fetch: Fetch, records: int) -> bool:
    """Whether each of the first `records` is one strictly valid JSON object on its own line, and no envelope.

    Raises the storage's errors, and UnreadableError if the object is damaged before that is known.
    """
    with closing(fetch):
        lines = (line for line in _lines(fetch) if line.strip())
        plain = 0
        for line in islice(lines, records):
            if not _is_plain(line.removeprefix(_BOM) if plain == 0 else line):
                return False
            plain += 1
    return plain == records


def _lines(fetch: Fetch) -> Iterator[bytes]:
    """They end at a line that is too long to be a record. A container, such as a zip file, has none."""
    members = unpack(fetch, fetch.errors, is_out_of_range=lambda *_: False)
    member = next(members, Member(iter(())))
    if not isinstance(member, Member) or member.container:
        return
    unfinished = b""
    for chunk in member.chunks:
        fetch.tick()
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        yield from lines
        if len(unfinished) > MAX_RECORD_BYTES:
            return
    # Where the bytes stopped early, half a line must not be taken for a line that is not JSON.
    fetch.errors.raise_any()
    yield unfinished


def _is_plain(line: bytes) -> bool:
    try:
        members = _decode_members(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False
    return len(line) <= MAX_RECORD_BYTES and not any(
        _is_array_of_objects(members[key]) for key in _ENVELOPE_KEYS if key in members
    )


def _is_array_of_objects(value: msgspec.Raw) -> bool:
    try:
        _decode_objects(value)
    except msgspec.ValidationError:
        return False
    return True
