"""Files that hold other files, or rows. Each is known by its content."""

import re

from hydration_core.packing import content, tar

_SIGNATURES = {
    "zip": re.compile(rb"PK\x03\x04|PK\x05\x06"),
    "avro": re.compile(rb"Obj\x01"),
    # The first byte of a page's header, or of the footer of a file with no rows.
    "parquet": re.compile(rb"PAR1\x15"),
}


def container_of(head: bytes) -> str | None:
    # A tar starts with a file's name, which could be any other signature.
    if tar.is_tar(head):
        return "tar"
    if head.startswith(b"PAR1") and not content.is_text(head):
        return "parquet"
    return next((name for name, magic in _SIGNATURES.items() if magic.match(head)), None)
