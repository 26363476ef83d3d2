"""The archives that the browser tests look at."""

import gzip
import json

from cli.sample.archive import write_sample
from tests.support.filing import key_at
from tests.support.numbered import HOUR, T0, key_of, line, numbered, packed

MARKUP = "<img src=x onerror=alert(1)>"
MARKUP_ARCHIVE = f"x {MARKUP} & 100% #1?"
LONG_MESSAGE = "start " + "0123456789" * 20_000 + " end"
BIG_ID = 2**63 - 1
YEAR = 365 * 24


def plain_line(ms, size):
    return json.dumps(line(ms, "x")).ljust(size).encode()


def fill(s3, folder):
    for path in write_sample(folder).rglob("*.gz"):
        s3.put(str(path.relative_to(folder)), path.read_bytes())
    s3.put_all(dict(numbered("numbers", hours=6, lines=40)))
    awkward = [
        line(T0, f"<script>alert(1)</script>{MARKUP}", {"service": MARKUP, MARKUP: "<b>bold</b>"}),
        line(T0 + 1, LONG_MESSAGE),
        line(T0 + 2, "big id", span={"id": BIG_ID}),
        line(T0 + 3, "next id", span={"id": BIG_ID - 1}),
        line(T0 + 4, "red \x1b[31m, reversed \u202e"),
    ]
    s3.put(key_of(MARKUP_ARCHIVE, 0), packed(awkward))
    for hour in range(-10 * YEAR, 1, YEAR // 12):
        s3.put(key_of("ten-years", hour), packed([line(T0 + hour * HOUR, f"hour {hour}")]))
    s3.put("undated/app.json.gz", packed([line(T0, "in range"), line(T0 + 2 * HOUR, "later")]))
    late = json.dumps(line(T0 + 12 * HOUR, "late in the day")).encode()
    s3.put("per-day/2024/07/03/app.json.gz", gzip.compress(late))
    s3.put(key_of(".snapshot", 0), packed([line(T0, "a copy")]))
    for writer in range(2):
        s3.put(
            key_of("two-writers", 0, writer), packed(line(T0 + n, f"line {n}") for n in range(writer, 60, 2))
        )
    # Fluentd's keys are in its host's zone.
    for hour, (_, data) in enumerate(numbered("tokyo", hours=4, lines=40)):
        s3.put(f"tokyo/{key_at('%Y%m%d%H_0.gz', T0 + (hour + 9) * HOUR)}", data)
    s3.put("mixed/daily/2024/07/03/app.log", plain_line(T0, 2400))
    s3.put("mixed/hourly/2024/07/03/15/app.log", plain_line(T0 + 5 * HOUR, 5000))
    s3.put("mixed/app.log", plain_line(T0, 9000))
    for hour, (key, data) in enumerate(numbered("searched", hours=6)):
        s3.put(key, data, "GLACIER" if hour == 5 else "STANDARD")
    # One record with no time follows a line from before hour 0, and two follow a line in it.
    timeless = {"msg": "timeless"}
    s3.put(
        key_of("timeless", 0),
        packed([{"ts": T0 - 1, "msg": "early"}, timeless, {"ts": T0, "msg": "dated"}, timeless, timeless]),
    )
    # Hour 0 is whole, 1 is cut off, 2 is in Glacier and 3 is missing.
    for hour, (key, data) in enumerate(numbered("troubled", hours=3)):
        s3.put(key, data[:-20] if hour == 1 else data, "GLACIER" if hour == 2 else "STANDARD")
    for key, data in numbered("thawing"):
        s3.put(key, data, "GLACIER")
