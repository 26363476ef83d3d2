"""What every shape is given beside its line."""

from collections.abc import Callable
from typing import Any

import msgspec

from hydration_core.formats.shapes.object_keys import KeyRoles
from hydration_core.formats.times.clock import Clock
from hydration_core.formats.times.in_text import TextTimes
from hydration_core.source import ArchiveSettings


class Reading(msgspec.Struct):
    """It serves one object, or one file in a container."""

    settings: ArchiveSettings
    clock: Clock
    text_times: TextTimes
    keys: KeyRoles
    # The setting `pattern`: a line -> the texts of its named groups, or None.
    pattern: Callable[[str], dict[str, Any] | None] | None
