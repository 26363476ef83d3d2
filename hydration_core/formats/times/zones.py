"""Zones as logs name them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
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
    "AWDT": (9,), "ChST": (10,), "MSD": (4,), "PKST": (6,),
    "IST": (5.5, 1, 2), "CST": (-6, 8), "AST": (-4, 3), "SST": (-11, 8),
}  # fmt: skip
# Names that the tz database has replaced by numbers, and that older systems still print. Many have changed their
# offset since, so only the archive's zone can say what they mean. Left out are words and everyday tags, such as
# VOLT, GET, RET and SRT, which start far more messages than they follow times.
RETIRED = frozenset(
    """ACWDT ACWST ALMST ALMT AMST ANAST ANAT AQTT ARST AZOST AZOT AZST BDST CHADT CHAST CHOST CHOT CHUT DAVT
    DDUT EASST EGST FJST FKST FNST GALT GAMT GEST HOVST HOVT IRDT IRKST IRKT KGST KOST KRAST KRAT LHDT LHST
    MAGST MAGT MAWT NOVST NOVT OMSST OMST ORAT PETST PETT PHOT PMDT PMST PONT PYST QYZT ROTT SAKST SAKT SAMST
    SAMT SRET SYOT TAHT TOST ULAST ULAT UYST VLAST VLAT VOST WAKT WARST WGST WSDT WSST YAKST YAKT YEKST
    YEKT""".split()  # noqa: SIM905
)
# The retired names of three letters. Any of them may also be a component's.
RETIRED_OR_TAG = frozenset(
    """AMT BNT BTT CCT CKT CVT CXT ECT EGT FET FJT FKT FNT GFT GYT KGT MHT MUT MVT NCT PGT PWT PYT
    SCT TJT TLT TMT TVT VUT WFT WGT WST XJT""".split()  # noqa: SIM905
)
# These can as well be the first word of a message.
EVERYDAY_WORDS = frozenset("ART AST CAT COT EAT GST MET MSD PET SST UT VET WAT WEST WET WIT".split())  # noqa: SIM905
_NAMES = sorted({*ABBREVIATIONS, *RETIRED, *RETIRED_OR_TAG})
# Its start spares most words the long list.
NAME = rf"(?=\w{{1,4}}[{''.join(sorted({name[-1] for name in _NAMES}))}]\b)(?:{'|'.join(_NAMES)})"
# How a name with several meanings stands after a time.
SEVERAL_MEANINGS = {f" {name}".encode(): name for name, hours in ABBREVIATIONS.items() if len(hours) > 1}
REGION = r"(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)(?:/[A-Z][\w+-]{1,30}){1,2}"

_ANY_YEAR = 2024
_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?$")


def zone_of_offset(text: str) -> tzinfo:
    """Such as `Z`, `+0200` or `GMT+2`. Raises ValueError for an offset of a day or more."""
    if not (match := _OFFSET.search(text)):
        return UTC
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-offset if match[1] == "-" else offset)


def zone_of_name(name: str, year: int, archive_zone: tzinfo | None) -> tzinfo | None:
    """None where the name needs the archive's zone, and that is not set or is none of its meanings."""
    if name[0] in "+-" or name in ("UTC", "GMT", "Z"):
        return zone_of_offset(name)
    if "/" in name:
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            return archive_zone
    if name not in ABBREVIATIONS:
        return archive_zone
    meanings = [timedelta(hours=hours) for hours in ABBREVIATIONS[name]]
    if archive_zone is not None:
        for month in (1, 7):
            local = datetime(year, month, 1, tzinfo=archive_zone)
            if local.tzname() == name or local.utcoffset() in meanings:
                return timezone(local.utcoffset() or timedelta())
    return timezone(meanings[0]) if len(meanings) == 1 else None


@lru_cache(maxsize=64)
def unclear_marks(archive_zone: tzinfo | None) -> tuple[bytes, ...]:
    """Those of SEVERAL_MEANINGS that the archive's zone does not settle."""
    return tuple(
        mark for mark, name in SEVERAL_MEANINGS.items() if not zone_of_name(name, _ANY_YEAR, archive_zone)
    )
