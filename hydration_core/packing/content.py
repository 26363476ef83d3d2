"""Tells from an object's first bytes whether it is text, OTLP protobuf or neither."""

import codecs
import re

HEAD_BYTES = 4096
# So many NULs in a row are a hole, such as copytruncate or a crash leaves in a text log.
HOLE = bytes(8)

# Files that can hold enough text to pass for it. No line of a log starts like any of them.
_FOREIGN = {
    rb"ORC\n?[\x00-\x08\x0e-\x1a]": "ORC",
    rb"PARE[\x00-\xff]{2}\x00\x00": "encrypted Parquet",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"%PDF-\d\.\d\s+%[\x80-\xff]": "a PDF file",
    rb"\xff\xfe|\xfe\xff|\x00\x00\xfe\xff|(?:[^\x00]\x00){4}|(?:\x00[^\x00]){4}": "UTF-16 or UTF-32",
}
_FOREIGN_STARTS = {re.compile(magic): kind for magic, kind in _FOREIGN.items()}
# Not those that logs do hold: bell, backspace, white space, escape, and the SOH between FIX fields.
_CONTROLS = bytes([0, *range(2, 7), *range(14, 27), *range(28, 32)])
_HOLES = re.compile(HOLE + b"+")
_ONLY_INVISIBLE = re.compile(rb"\s*+[\x00-\x1f\x7f][\x00-\x20\x7f]*+")
_READABLE_START = re.compile(rb"[\t\x1b -~]{8}")
_WHOLE_LINES = re.compile(rb"(?:[\t\r\x1b -~\x80-\xff]*+\n|(?!))++")
# Random data of this length all but surely holds a control character.
_TELLING_BYTES = 128
# Field 1 and its length, then field 1 or 2 of a ResourceLogs.
_PROTOBUF = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f][\n\x12]")


def is_protobuf(head: bytes) -> bool:
    # Text can start the same way, with blank lines, but has no tag of a field 2.
    return bool(_PROTOBUF.match(head)) and b"\x12" in head


def foreign_kind(head: bytes) -> str | None:
    """What it is instead of text, if it is not."""
    for magic, kind in _FOREIGN_STARTS.items():
        if magic.match(head):
            return kind
    return None if is_text(head) else "binary data"


def is_text(head: bytes) -> bool:
    """In UTF-8 or an older encoding. The more of its bytes are odd, the more it must look like lines."""
    text = _HOLES.sub(b"", head) if HOLE in head else head
    has_line_end = b"\n" in text or b"\r" in text
    if _ONLY_INVISIBLE.fullmatch(text) or (len(text) < len(head) and not has_line_end):
        return False
    size, odd = len(text), count_odd_bytes(text)
    if odd <= size // 25:
        return True
    if not (controls := _count_controls(text)):
        return size >= _TELLING_BYTES or bool(_READABLE_START.match(text) or _WHOLE_LINES.fullmatch(text))
    # MessagePack, CBOR and pickle are mostly their strings, but start with a byte that UTF-8 cannot.
    if 0x80 <= text[0] < 0xC0:
        return False
    is_lines = text.endswith((b"\n", b"\r")) or (has_line_end and size >= _TELLING_BYTES)
    return is_lines and controls <= (3 + size // 25 if odd <= size // 4 else size // 100)


def count_odd_bytes(data: bytes) -> int:
    """Control characters, and bytes that are not UTF-8. A character that is cut at the end is neither."""
    if data.isascii():
        return _count_controls(data)
    valid, used = codecs.utf_8_decode(data, "ignore", False)
    return _count_controls(data) + used - len(valid.encode())


def _count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROLS))
