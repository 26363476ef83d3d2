"""A file inside a tar or a zip."""

import re
from collections.abc import Iterator

import msgspec

_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|(?:\._[^/]*|\.DS_Store|_SUCCESS)\Z)")


class Entry(msgspec.Struct):
    name: str
    modified_ms: int | None
    # As it was before it was packed. They end once the next entry is taken, and raise an EarlyEndError.
    chunks: Iterator[bytes]

    @property
    def is_litter(self) -> bool:
        return bool(_LITTER.search(self.name))
