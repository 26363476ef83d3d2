"""An object's share of its job's counts. Once the object is replaced, nothing else can say what to take back.

A share names only the rows that the object added to, and those by a hash, so it holds no text from the logs.
"""

import zlib
from collections import Counter
from itertools import accumulate, pairwise

import msgspec

from hydration_core.db.database import Database
from hydration_core.jobs.model import PartId

# Lines, by a row's values_id and start_ms.
Share = Counter[tuple[int, int]]

_OF_HOUR = "job_id = %(job)s AND hour = %(hour)s"


def add(db: Database, part: PartId, added: dict[int, Share]) -> None:
    """Takes what each object has added since the last checkpoint, by its number."""
    earlier = db.rows(
        f"""SELECT stored.* FROM unnest(%(numbers)s) AS wanted (number), LATERAL (
            SELECT number, share FROM count_shares WHERE {_OF_HOUR} AND number = wanted.number LIMIT 1
        ) AS stored""",
        numbers=list(added),
        **part._asdict(),
    )
    shares = added | {row["number"]: _unpacked(row["share"]) + added[row["number"]] for row in earlier}
    db.rows(
        """INSERT INTO count_shares SELECT %(job)s, %(hour)s, * FROM unnest(%(numbers)s, %(shares)s)
        ON CONFLICT (job_id, hour, number) DO UPDATE SET share = excluded.share""",
        numbers=list(shares),
        shares=list(map(_packed, shares.values())),
        **part._asdict(),
    )


def remove(db: Database, part: PartId, numbers: tuple[int, ...]) -> Share:
    """Returns the sum of those objects' shares."""
    removed = Share()
    # One at a time, since Postgres ends a transaction that waits long for its next statement.
    for number in numbers:
        sql = f"DELETE FROM count_shares WHERE {_OF_HOUR} AND number = %(number)s RETURNING share"
        if packed := db.value(sql, number=number, **part._asdict()):
            removed.update(_unpacked(packed))
    return removed


def _packed(share: Share) -> bytes:
    """Three sorted columns, with each time as the step from the one before: all of that compresses well."""
    keys = sorted(share)
    steps = [after - before for before, after in pairwise([0, *(start_ms for _, start_ms in keys)])]
    columns = [values_id for values_id, _ in keys], steps, [share[key] for key in keys]
    return zlib.compress(msgspec.msgpack.encode(columns), 1)


def _unpacked(packed: bytes) -> Share:
    ids, steps, lines = msgspec.msgpack.decode(zlib.decompress(packed))
    return Share(dict(zip(zip(ids, accumulate(steps), strict=True), lines, strict=True)))
