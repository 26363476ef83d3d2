"""Tells from an object's first bytes whether it is text, OTLP protobuf or neither."""

import re

HEAD_BYTES = 4096

_FOREIGN = {
    rb"PAR1": "Parquet",
    rb"ORC[\x00-\x1f]": "ORC",
    rb"Obj\x01": "Avro",
    rb"PK\x03\x04|PK\x05\x06": "a zip file",
    rb"(?s).{257}ustar[\x00 ][0 ][0\x00]": "a tar file",
    rb"\xff\x06\x00\x00sNaPpY": "compressed with Snappy",
    rb"\x04\x22\x4d\x18": "compressed with LZ4",
    rb"\xff\xfe|\xfe\xff|\x00\x00\xfe\xff|(?:[^\x00]\x00){4}|(?:\x00[^\x00]){4}": "UTF-16 or UTF-32",
}
# Not those that logs do hold: bell, backspace, white space, escape, and the SOH between FIX fields.
_BINARY = bytes([0, *range(2, 7), *range(14, 27), *range(28, 32)])
# Field 1 and its length, then field 1 or 2 of a ResourceLogs.
_PROTOBUF = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f][\n\x12]")


def is_protobuf(head: bytes) -> bool:
    # Text can start the same way, with blank lines, but has no tag of a field 2.
    return bool(_PROTOBUF.match(head)) and b"\x12" in head


def foreign_kind(head: bytes) -> str | None:
    """What it is instead of text, if it is not."""
    for magic, kind in _FOREIGN.items():
        if re.match(magic, head):
            return kind
    odd = len(head) - len(head.translate(None, _BINARY))
    return "binary data" if odd > 3 + len(head) // 25 else None
