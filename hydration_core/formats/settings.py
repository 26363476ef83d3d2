"""Checks the settings of an archive that only the formats can judge."""

from hydration_core.formats.shapes import text, user_pattern
from hydration_core.formats.shapes.parser import format_names
from hydration_core.formats.times import time_format
from hydration_core.source import ArchiveSettings


def check(settings: ArchiveSettings) -> None:
    """Raises ValueError, naming the setting."""
    if settings.format is not None and settings.format not in format_names():
        raise ValueError(f"format must be one of {', '.join(format_names())}")
    if settings.time_format not in (None, time_format.NONE):
        time_format.compile_time_format(settings.time_format)
    if settings.pattern is not None:
        user_pattern.compile_pattern(settings.pattern)
    elif settings.format == text.PATTERN:
        raise ValueError(f'format = "{text.PATTERN}" needs a pattern')
