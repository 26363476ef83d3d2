"""Finds every date in a key, in folders or in the file's name."""

import re
from collections.abc import Iterator
from datetime import UTC
from typing import NamedTuple

from hydration_core.finding.dates import DAY, DIGITS, Date, Places, date_at, period_of, places_in
from hydration_core.time_range import Period

_YEAR, _HOUR, _MINUTE, _SECOND = (f"(?P<{unit}>{DIGITS[unit]})" for unit in "YHMS")
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Ids are matched too, so that the search passes over the digits in them. An offset follows a plus sign.
_DAY = re.compile(
    rf"(?<![0-9a-z])(?:{UUID}|(?=[0-9]*[a-f])[0-9a-f]{{8,}}(?![0-9a-z]))"
    rf"|(?<![0-9+]){_YEAR}(?:(?P<folders>/(?:(?:month|mm?|mo)=)?)|(?P<mark>[-_.]?))"
    r"(?P<m>1[0-2]|(?(folders)0?|0)[1-9])(?(folders)/(?:(?:day|dd?)=)?|(?P=mark))"
    r"(?P<d>(?(folders)[0-3]?|[0-3])[0-9])",
    re.IGNORECASE,
)
_YEAR_FOLDER = re.compile("(?:(?:year|y|yr|yyyy)=)?", re.IGNORECASE)
_AFTER_DAY_FOLDER = re.compile(r"/|\.[a-z]")
# Under any other label, such as export_date=, the date may be that of an export or a load.
_DATE_LABEL = re.compile(r"(?:event|log)?_?(?:dt|ds|date|day|hour|time){1,2}=", re.IGNORECASE)
_MINUTE_FOLDER = rf"(?=/)(?:/(?:(?:minute|min)=)?{_MINUTE}(?=/)(?:/{_SECOND}(?=-object))?)?"
# A lone digit is more often a shard than an hour, unless it has a label or the date is unpadded too.
_HOUR_FOLDER = re.compile(rf"/{_HOUR}{_MINUTE_FOLDER}")
_SHORT_HOUR_FOLDER = re.compile(rf"/(?P<H>[01]?[0-9]|2[0-3]){_MINUTE_FOLDER}")
_LABELLED_HOUR_FOLDER = re.compile(rf"/(?:hour|hr|hh?)=(?P<H>[01]?[0-9]|2[0-3]){_MINUTE_FOLDER}", re.I)
_TIME = re.compile(
    rf"(?:[-_.T ]|(?<=[0-9]{{8}})){_HOUR}(?:[-_.:]?{_MINUTE}(?:[-_.:]?{_SECOND})?)?(?P<utc>Z)?(?![0-9A-Za-z])"
)


class Spelt(NamedTuple):
    date: Date
    places: Places
    # It has folders of its own, as a writer files by time. Any other date may be only a name.
    is_filed: bool
    # It ends in Z.
    is_utc: bool = False


def dates_in(key: str, start: int = 0) -> Iterator[Spelt]:
    while day := _DAY.search(key, start):
        if not day["Y"]:
            start = day.end()
        elif spelt := _with_time(key, day):
            start = max(end for _, end in spelt.places.values())
            yield spelt
        else:
            # What passed for a day may start a year, as in 2024/07/20240703/.
            start = day.start("d")


def day_named_in(key: str) -> Period | None:
    """The last one. It shows which year a line means, or which order, but not what the object holds."""
    dates = list(dates_in(key))
    return period_of(dates[-1].date[:DAY], UTC) if dates else None


def _with_time(key: str, day: re.Match[str]) -> Spelt | None:
    end, label = day.end(), key[key.rfind("/", 0, day.start()) + 1 : day.start()]
    is_short = len(day["m"] + day["d"]) < 4
    in_folders = _LABELLED_HOUR_FOLDER.match(key, end) or (
        _SHORT_HOUR_FOLDER if is_short else _HOUR_FOLDER
    ).match(key, end)
    inline = None
    if day["folders"]:
        # Firehose adds its folders straight to a prefix, with or without a slash, and repeats the date in the name.
        is_year = _YEAR_FOLDER.fullmatch(label) or f"-{day['Y']}-{day['m']}-{day['d']}-" in key[end:]
        if not (is_year and _AFTER_DAY_FOLDER.match(key, end)):
            return None
        is_filed = key[end] == "/"
    else:
        inline = None if in_folders else _TIME.match(key, end)
        # Vector's default prefix runs straight into the file's name.
        if not inline and key[end : end + 1].isdigit() and not (day["mark"] and label == "date="):
            return None
        ends_folder = key.startswith("/", inline.end() if inline else end)
        is_filed = ends_folder and bool(_DATE_LABEL.fullmatch(label) or (in_folders and not label))
    time = in_folders or inline
    places = places_in(day) | (places_in(time) if time else {})
    date = date_at(key, places)
    return Spelt(date, places, is_filed, bool(inline and inline["utc"])) if date else None
