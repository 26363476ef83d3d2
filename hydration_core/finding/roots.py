"""Which keys belong together, and so share a writer's habits."""

import re
from typing import NamedTuple

from hydration_core.finding.dated_keys import NEAR_MS, DatedKey, KeyDate
from hydration_core.finding.dates import DAY, HOUR, MONTH
from hydration_core.finding.layouts import Naming
from hydration_core.finding.spellings import UUID

# What stands in a root in place of an id, and what ends one whose dates are bare digits.
ANY_ID = "\0"
_ID = re.compile(rf"(?<![0-9a-z])(?:{UUID}|(?=[a-z]*[0-9])[0-9a-z]{{8,}})", re.IGNORECASE)
_DIGITS_OF_A_DATE = re.compile(r"(?<![0-9])[0-9]{8}(?:[0-9]{2}){0,3}(?![0-9])")


class Root(NamedTuple):
    """As in DatedKey."""

    name: str
    writer: str | None
    series: str | None


def root_of(key: str, main: KeyDate, finer: KeyDate, naming: Naming | None) -> Root:
    root, writer = _root_and_writer(key, main, finer)
    has_ids = not root.startswith(writer)
    has_series = naming in (Naming.UNKNOWN, Naming.FOLDER) and not has_ids
    return Root(
        f"{root}{ANY_ID}{naming}" if naming in (Naming.CLOSED, Naming.OPENED) else root,
        writer if has_ids else None,
        _series(key, main) if has_series else None,
    )


def fluentds_root(key: str, timekey: KeyDate, dates: list[KeyDate]) -> Root:
    """Folders that repeat the name's date are no part of it."""
    # Daily and hourly names have different timekeys, so neither kind ends the other's objects.
    kind = ANY_ID + ("daily" if len(timekey.date) == DAY else "hourly")
    for folder in reversed(dates[: dates.index(timekey)]):
        if folder.period.distance_to(timekey.period) <= NEAR_MS:
            top, tag = key[: folder.start] + ANY_ID, key[folder.end : timekey.start]
            return Root(top + without_ids(tag) + kind, top + tag + kind if _ID.search(tag) else None, tag)
    # 2024/07/20240703_0.gz goes on from 2024/06/20240630_0.gz.
    year, month = timekey.date[:MONTH]
    top = re.sub(rf"(?<![0-9]){year}(?:[-/]?(?:[a-z]+=)?0?{month})?/\Z", ANY_ID, key[: timekey.start])
    return Root(top + kind, None, None)


def root_if_dated(undated_key: str, top: int) -> str | None:
    number = _DIGITS_OF_A_DATE.search(undated_key, top)
    return number and _named_root(undated_key, number.start())


def judged_together(dated: DatedKey) -> str:
    """A name for the keys that are judged by each other. Fluentd's daily and hourly ones share it."""
    if dated.timekey is None:
        return f"{dated.root}{ANY_ID}/" if dated.main.is_filed else dated.root
    is_in_days_folder = dated.series is not None
    if not is_in_days_folder:
        return f"{dated.root.rpartition(ANY_ID)[0]}{ANY_ID}Fluentd"
    # The tags in days' folders may be too many to keep apart.
    return f"{prefix_of(dated.root)}{ANY_ID}Fluentd's tags"


def without_ids(text: str) -> str:
    return _ID.sub(ANY_ID, text)


def prefix_of(root: str) -> str:
    """What all the keys of a root start with."""
    return root.partition(ANY_ID)[0]


def _root_and_writer(key: str, main: KeyDate, finer: KeyDate) -> tuple[str, str]:
    if not main.is_filed:
        return _named_root(key, main.start), key[: main.start]
    root, writer = _root_at(key, main.start), key[: main.start]
    if len(main.date) == DAY and len(finer.date) > DAY:
        # Each writer in a day's folder has habits of its own.
        name = key[main.end : finer.start]
        return root + ANY_ID + without_ids(name), writer + ANY_ID + name
    return root, writer


def _series(key: str, date: KeyDate) -> str | None:
    rest = key[date.end :]
    return None if len(date.date) > HOUR or _ID.search(rest) else rest


def _named_root(key: str, start: int) -> str:
    """Bare digits may be counters, so they never share a root with dates of another spelling."""
    digits = _DIGITS_OF_A_DATE.match(key, start)
    return _root_at(key, start) + (f"{ANY_ID}{len(digits[0])}" if digits else "")


def _root_at(key: str, start: int) -> str:
    name = key.rfind("/") + 1
    return key[:start] if start <= name else key[:name] + without_ids(key[name:start])
