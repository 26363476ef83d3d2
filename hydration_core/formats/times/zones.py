"""Zones as logs name them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

# Abbreviation -> each offset that it commonly means, in hours.
ABBREVIATIONS: dict[str, tuple[float, ...]] = {
    "UT": (0,), "WET": (0,), "WEST": (1,), "BST": (1,), "CET": (1,), "CEST": (2,), "MET": (1,), "MEST": (2,),
    "MEZ": (1,), "MESZ": (2,), "EET": (2,), "EEST": (3,), "MSK": (3,), "TRT": (3,), "IDT": (3,),
    "WAT": (1,), "CAT": (2,), "SAST": (2,), "EAT": (3,), "IRST": (3.5,), "GST": (4,), "PKT": (5,),
    "NPT": (5.75,), "UZT": (5,), "AZT": (4,), "BDT": (6,), "MMT": (6.5,), "LKT": (5.5,), "AFT": (4.5,),
    "ICT": (7,), "WIB": (7,), "WITA": (8,), "WIT": (9,), "SGT": (8,), "MYT": (8,),
    "HKT": (8,), "PHT": (8,), "JST": (9,), "KST": (9,), "AWST": (8,), "ACST": (9.5,), "ACDT": (10.5,),
    "AEST": (10,), "AEDT": (11,), "NZST": (12,), "NZDT": (13,), "HST": (-10,), "HDT": (-9,),
    "AKST": (-9,), "AKDT": (-8,), "PST": (-8,), "PDT": (-7,), "MST": (-7,), "MDT": (-6,), "CDT": (-5,),
    "EST": (-5,), "EDT": (-4,), "ADT": (-3,), "NST": (-3.5,), "NDT": (-2.5,), "BRT": (-3,), "BRST": (-2,),
    "ART": (-3,), "UYT": (-3,), "CLT": (-4,), "CLST": (-3,), "VET": (-4,), "COT": (-5,), "PET": (-5,),
    "IST": (5.5, 1, 2), "CST": (-6, 8), "AST": (-4, 3),
}  # fmt: skip
# These can as well be the first word of a message.
EVERYDAY_WORDS = (
    "UT",
    "WET",
    "WEST",
    "MET",
    "WAT",
    "CAT",
    "EAT",
    "WIT",
    "ART",
    "COT",
    "PET",
    "VET",
    "AST",
    "GST",
)
REGION = r"(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)(?:/[A-Z][\w+-]{1,30}){1,2}"

_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?$")


def zone_of_offset(text: str) -> tzinfo:
    """Such as `Z`, `+0200` or `GMT+2`. Raises ValueError for an offset of a day or more."""
    if not (match := _OFFSET.search(text)):
        return UTC
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-offset if match[1] == "-" else offset)


def zone_of_name(name: str, year: int, archive_zone: tzinfo | None) -> tzinfo | None:
    """None where the name is unknown, or has several meanings and the archive's zone is none of them."""
    if name[0] in "+-" or name in ("UTC", "GMT", "Z"):
        return zone_of_offset(name)
    if "/" in name:
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            return None
    meanings = [timedelta(hours=hours) for hours in ABBREVIATIONS.get(name, ())]
    if archive_zone is not None:
        for month in (1, 7):
            local = datetime(year, month, 1, tzinfo=archive_zone)
            if local.tzname() == name or local.utcoffset() in meanings:
                return timezone(local.utcoffset() or timedelta())
    return timezone(meanings[0]) if len(meanings) == 1 else None
