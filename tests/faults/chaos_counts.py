"""Holds a job's counts to the lines that it delivered."""

from collections import Counter
from datetime import datetime

from tests.support.numbered import T0


def problems(counted, matches, lines):
    """Takes the rows of a job that counts by minute and parity. A line that came twice counts once."""
    delivered = Counter({line["facets"]["n"]: _row_of(line) for line in lines}.values())
    if sum(counted.values()) != matches:
        yield f"has counts that add up to {sum(counted.values())}, for {matches} matches"
    # With the sum right, and that sum held to the lines, no row can be too low either.
    if too_high := Counter(counted) - delivered:
        yield f"counted more than it delivered in {len(too_high)} rows"


def _row_of(line):
    ms = (
        line["ns"] // 10**6
        if "ns" in line
        else int(datetime.fromisoformat(line["timestamp"]).timestamp()) * 1000
    )
    return ms // 60_000 * 60_000 - T0, "odd" if line["facets"]["n"] % 2 else "even"
