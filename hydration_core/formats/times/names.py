"""What a field's name says about the time in it."""

import re
from functools import lru_cache
from typing import NamedTuple

# The names under which shippers put a record's time, best first, in lower case.
STANDARD = ("timestamp", "@timestamp", "time", "date", "ts", "eventtime", "@t", "_time")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TIME_WORD = re.compile(
    r"\w*(?:time|stamp)\w*|date\w*|(?:event|log|start|end|create|sys)date|epoch\w*|unix\w*"
    r"|ts|dt|when|utc|instant|iso"
)
# These speak of time only as a name's last word, as in `updated_at` or `flow_start`.
_LAST_WORD = re.compile(
    r"(?:creat|updat|modifi|publish|receiv|logg|occurr|start|end|finish|complet|generat|record|emitt|report"
    r"|observ|detect|process|ingest|chang)ed(?:at|on)?|at|on|start|end|begin|seen|sent|written"
)
_NEVER = re.compile(
    r"timeout|timezone|timer|monotonic|uptime|lifetime|birth|duration|elapsed|interval|sentiment"
)
# A number of nanoseconds under such a name can look like Unix seconds.
_MAY_BE_DURATION = re.compile(
    r"request|response|resp|exec|cpu|run|wait|took|taken|total|latency|process|upstream|query|load|idle"
    r"|spent|connect|transfer|render|queue|lock|nano|ns$"
)
# A name of only these words means the record's time and nothing else.
_PLAIN_WORD = re.compile(
    r"(?:asc|date)?time|(?:time)?stamp|ts?|date|when|at|local|utc|iso|log(?:ged)?|event|generated"
)
_FUTURE = re.compile(r"expir|due$|next$|until$|deadline|schedul|eta$|deliver$")
_FILING = re.compile(r"ingest|receiv|upload|observ|collect|index|export|archiv")


class TimeName(NamedTuple):
    may_be_duration: bool
    # The lower, the likelier it is to be the record's own time, and not that of a thing which it is about.
    rank: int
    # It says when the record was filed, or when something will happen. That can be long after it was logged.
    is_afterwards: bool


@lru_cache(maxsize=4096)
def time_name(name: str) -> TimeName | None:
    """None unless the name speaks of time."""
    words, lower = [word.lower() for word in _WORD.findall(name[:100])], name[:100].lower()
    speaks = (
        any(map(_TIME_WORD.fullmatch, words)) or words == ["t"] or (words and _LAST_WORD.fullmatch(words[-1]))
    )
    if not speaks or _NEVER.search(lower):
        return None
    is_future = any(map(_FUTURE.match, words))
    return TimeName(
        may_be_duration=bool(_MAY_BE_DURATION.search(lower)) and not re.search("stamp|epoch|unix|at$", lower),
        rank=3
        if is_future
        else 2
        if "creat" in lower
        else 0
        if all(map(_PLAIN_WORD.fullmatch, words))
        else 1,
        is_afterwards=is_future or bool(_FILING.search(lower)),
    )


def ranked(names: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str, ...]:
    """Those of `names` that are wanted, in any letter case, best first."""
    found = [name for name in names if name.lower() in wanted]
    return tuple(sorted(found, key=lambda name: (wanted.index(name.lower()), not name.islower(), name)))
