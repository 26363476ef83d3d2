"""Takes an object's compression and container off."""

from collections.abc import Iterator

from hydration_core.formats import compression, content
from hydration_core.formats.errors import ReadErrors
from hydration_core.formats.members import IsOutOfRange, Member, ObjectBytes, SkippedRows


def unpack(
    stored: ObjectBytes, errors: ReadErrors, is_out_of_range: IsOutOfRange
) -> Iterator[Member | SkippedRows]:
    """Each member is text or OTLP protobuf. What is neither, or is damaged, goes into `errors`."""
    chunks = compression.decompress(stored.chunks(), errors, stored.tick)
    head, chunks = compression.peek(chunks, content.HEAD_BYTES)
    if not content.is_protobuf(head) and (kind := content.foreign_kind(head)):
        errors.stop(f"not UTF-8 text, JSON or OTLP: it is {kind}")
    else:
        yield Member(chunks)
