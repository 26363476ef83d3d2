"""What an object's records depend on, besides the object. All that is remembered of one is keyed by it."""

import msgspec

from hydration_core.formats import READER_VERSION
from hydration_core.source import ArchiveSettings, Source

_NO_PART_IN_READING = ("margin", "horizon", "follow_links", "restore_tier", "restore_days")


def reading_of(source: Source) -> str:
    defaults = {name: getattr(ArchiveSettings(), name) for name in _NO_PART_IN_READING}
    settings = msgspec.structs.replace(source.settings, **defaults)
    storage = f"{source.storage_url} at {source.server}" if source.server else source.storage_url
    return msgspec.json.encode([READER_VERSION, storage, source.prefix, settings]).decode()
