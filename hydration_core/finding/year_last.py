"""In 03-07-2024-05-10 the year ends a date, and what passes for 10 May is the time of day."""

import re

from hydration_core.finding.dates import HOUR, MONTH_NAME
from hydration_core.finding.spellings import Spelt

_UP_TO_31 = "(?:0?[1-9]|[12][0-9]|3[01])"
# In either order.
_DAY_AND_MONTH = re.compile(
    rf"(?<![0-9])(?:{_UP_TO_31}(?P<mark>[-_.]){_UP_TO_31}(?P=mark)|(?<![^/=])(?P<folders>(?:{_UP_TO_31}/){{2}})"
    rf"|{_UP_TO_31}(?:st|nd|rd|th)?[-_./]?{MONTH_NAME}[-_./]?|(?<![a-z]){MONTH_NAME}[-_./]?{_UP_TO_31}[-_./])\Z",
    re.IGNORECASE,
)
_LONGEST_DAY_AND_MONTH = len("30th-september-")
# As in a host's name, such as ip-10-0-1-12.
_PRIVATE_ADDRESS = re.compile(r"(?<![0-9])(?:10|172|192)(?:[-_.][0-9]{1,3}){3}[-_.]\Z")


def may_be_time_of_day(key: str, top: int, spelt: Spelt) -> bool:
    """Takes a key's first date, and where the archive's own prefix ends."""
    year, month = spelt.places["Y"], spelt.places["m"]
    # With minutes, it has too many parts for a time.
    if len(spelt.date) > HOUR:
        return False
    before = _DAY_AND_MONTH.search(key, max(top, year[0] - _LONGEST_DAY_AND_MONTH), year[0])
    if not before or _PRIVATE_ADDRESS.search(key, top, year[0]):
        return False
    # Lone digits before an hour's folder, as in 12/3/2024/07/03/10/, are tenants: no writer has a folder a second.
    if before["folders"] and len(before["folders"]) < len("12/03/") and len(spelt.date) == HOUR:
        return False
    # 07/03/20240703 repeats its folders' date.
    return not (before[0].endswith("/") and year[1] == month[0])
