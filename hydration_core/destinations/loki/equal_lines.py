"""Keeps equal lines apart, for a Loki that would keep only one of them.

Before 3.7, Loki drops an entry whose time and line equal another's in its stream, whatever their metadata.
So each line gets a slot that no other line of its job has in that millisecond. A slot is one of the million
nanoseconds in a lane, and each lane is a stream. Most jobs need only the first lane, which has no label.
"""

import re

import msgspec

from hydration_core.record import HOUR_MS, Record

_FIRST_TO_KEEP_EQUAL_LINES = (3, 7)
_MS_NS = 1_000_000
# A millisecond is cut into four bands. An object fills its row in one band before it goes on in the next,
# which keeps its order. These are the rows' lengths.
_ROW_SLOTS = (100, 1000, 10_000, 250_000)
_BAND_NS = _MS_NS // len(_ROW_SLOTS)
# A stream's lines mostly come from the objects of its own hour, the one before and the two after. They share lanes.
_HOURS_BEFORE, _HOURS_IN_LANE = 1, 4


class _BuildInfo(msgspec.Struct):
    version: str


def keeps_equal_lines(build_info: bytes) -> bool:
    """False where the answer does not tell, as with Grafana Cloud's weekly builds."""
    try:
        version = msgspec.json.decode(build_info, type=_BuildInfo).version
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    found = re.match(r"(?:v|release-)?(\d{1,4})\.(\d{1,4})\.", version)
    return found is not None and (int(found[1]), int(found[2])) >= _FIRST_TO_KEEP_EQUAL_LINES


def slot_of(record: Record) -> tuple[str, int]:
    """The name of its lane, which is "" for the first, and its time there, in its own millisecond."""
    ms, (hour, number, restarts) = record.time_ns // _MS_NS, record.seat
    # `far_off` is 0 for the objects of the line's own hour and its neighbours.
    far_off, neighbour = divmod(hour - ms // HOUR_MS + _HOURS_BEFORE, _HOURS_IN_LANE)
    lap, rank = divmod(record.rank, sum(_ROW_SLOTS))
    band = 0
    while rank >= _ROW_SLOTS[band]:
        rank, band = rank - _ROW_SLOTS[band], band + 1
    # The objects' rows lie end to end, and go on in a new lane when the band is full.
    row = number * _HOURS_IN_LANE + neighbour
    overflow, in_band = divmod(row * _ROW_SLOTS[band] + rank, _BAND_NS)
    lane = far_off, restarts, lap, overflow
    return ".".join(map(str, lane)) if any(lane) else "", ms * _MS_NS + band * _BAND_NS + in_band
