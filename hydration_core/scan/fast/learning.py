"""Learns which top-level keys some JSON lines have."""

from collections.abc import Iterable, Iterator

import msgspec

from hydration_core.scan.fast.projection import FAILURES, UNUSABLE_KEY

_MAX_LINE_BYTES = 2**20
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def keys_in(lines: Iterable[bytes | str]) -> Iterator[frozenset[str]]:
    """Of each line that a projection could decode."""
    for line in lines:
        try:
            names = frozenset(_decode_keys(line) if len(line) < _MAX_LINE_BYTES else ())
        except FAILURES:
            continue
        if names and not UNUSABLE_KEY.search("".join(names)):
            yield names
