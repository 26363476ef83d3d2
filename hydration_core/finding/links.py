"""A file that a link calls for is read under its own key, which lasts longer and may date its records."""

from msgspec.structs import replace

from hydration_core.finding.judging import Found
from hydration_core.finding.key_dates import KeyDates


def under_own_key(found: Found, key_dates: KeyDates) -> Found:
    if not (found.why and (key := found.stored.target_key)):
        return found
    stored = replace(found.stored, key=key, target_key=None, link_key=found.stored.key)
    dated = key_dates.read(key)
    return replace(found, stored=dated.with_period(stored) if dated else stored)
