"""In 03-07-2024-05-10 the year ends a date, and what passes for 10 May is the time of day."""

import re

from hydration_core.finding.dates import DAY, MONTH_NAME
from hydration_core.finding.spellings import Spelt

_UP_TO_31 = "(?:0?[1-9]|[12][0-9]|3[01])"
# In either order.
_DAY_AND_MONTH = re.compile(
    rf"(?<![0-9])(?:{_UP_TO_31}(?P<mark>[-_./]){_UP_TO_31}(?P=mark)"
    rf"|{_UP_TO_31}(?:st|nd|rd|th)?[-_./]?{MONTH_NAME}[-_./]?|(?<![a-z]){MONTH_NAME}[-_./]?{_UP_TO_31}[-_./])\Z",
    re.IGNORECASE,
)
_LONGEST_DAY_AND_MONTH = len("30th-september-")
_PADDED_FOLDERS = re.compile(r"(?<![^/=])[0-9]{2}/[0-9]{2}/\Z")
_EC2_HOST = re.compile(r"(?<![a-z])ip(?:-[0-9]{1,3}){4}[-_.]\Z")


def is_first_date_doubtful(key: str, top: int, dates: list[Spelt]) -> bool:
    """Takes where the archive's own prefix ends. A clear date of the same day settles the doubt."""
    same_day = (each for each in dates if each.date[:DAY] == dates[0].date[:DAY])
    return all(_may_be_time_of_day(key, top, each) for each in same_day)


def _may_be_time_of_day(key: str, top: int, spelt: Spelt) -> bool:
    year, month = spelt.places["Y"], spelt.places["m"]
    # As in ISO 8601, a T stands only between a day and its hour.
    if key.startswith("T", spelt.places["d"][1]) and "H" in spelt.places:
        return False
    # With seconds, it has too many parts for a time. But the 0001 in 2024-10-01-00-0001 is a counter.
    if "S" in spelt.places and spelt.places["M"][1] < spelt.places["S"][0]:
        return False
    before = _DAY_AND_MONTH.search(key, max(top, year[0] - _LONGEST_DAY_AND_MONTH), year[0])
    if not before or _EC2_HOST.search(key, top, year[0]):
        return False
    # 12/3/2024/07/03/10/ is a tenant's hour, and not a folder for each second.
    if before["mark"] == "/" and len(spelt.date) > DAY and not _PADDED_FOLDERS.search(key, top, year[0]):
        return False
    # 07/03/20240703 repeats its folders' date.
    return not (before[0].endswith("/") and year[1] == month[0])
