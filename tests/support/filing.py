"""Files numbered lines under keys as real writers do: on time, late, in another zone, or in objects that last."""

import gzip
import json
from datetime import UTC, datetime

from tests.support.numbered import HOUR, T0

DAY = 24 * HOUR
MINUTE = 60_000
HOURLY = [
    "%Y%m%d/%H/p{id}.gz",
    "dt=%Y%m%d/hour=%H/p{id}.gz",
    "%Y/%m/%d/%H/stream-1-%Y-%m-%d-%H-00-05-{id}.gz",
    "%Y/%m/%d/%H/00/00-object{id}",
    "year=%Y/month=%m/day=%d/hour=%H/minute=00/logs_{n}.json",
    "%Y%m%d%H_{n}.gz",
    "y=%Y/m=%m/d=%d/h=%H/m=00/PT1H{n}.json",
    "%Y/%-m/%-d/%-H/p{id}",
    "E1EXAMPLE.%Y-%m-%d-%H.{id}.gz",
    "ls.s3.{id}-1111-4222-8333-444455556666.%Y-%m-%dT%H.00.part0.txt",
    "AWSLogs/111122223333/elasticloadbalancing/eu-west-1/%Y/%m/%d/elb_%Y%m%dT%H00Z_{id}.log.gz",
]
DAILY = ["%Y%m%d/p{id}.gz", "date=%Y-%m-%d/{id}.gz", "date=%Y-%m-%d1720000000-{id}.gz", "%Y%m%d_{n}.gz"]
DAILY += ["eventDay=%Y%m%d/{id}", "app-%Y-%m-%d.{id}.log"]
FLUENTD_IN_DAYS = ["%Y/%m/%d/%Y%m%d%H_{n}.gz", "%Y/%m/%d/web/%Y%m%d_{n}.gz", "%Y-%m-%d/%Y%m%d_{n}.gz"]


def key_at(template, ms, n=0):
    spelt = datetime.fromtimestamp(ms / 1000, UTC).strftime(template)
    return spelt.format(id=f"a{n * 2654435761 % 16**7:07x}", n=n)


def _on_time(rng, times):
    template, length = rng.choice([(rng.choice(HOURLY), HOUR), (rng.choice(DAILY), DAY)])
    return [(template, ms - ms % length, ms) for ms in times]


def _in_host_zone(rng, times):
    template, length = rng.choice([(rng.choice(HOURLY), HOUR), (rng.choice(DAILY), DAY)])
    offset = rng.choice([-10, -7, 5.5, 9, 13]) * HOUR
    return [(template, (ms + offset) // length * length, ms) for ms in times]


def _after_an_outage(rng, times):
    template, down = rng.choice(HOURLY), T0 + rng.randrange(-8, 4) * HOUR
    back, is_one_object = down + rng.randrange(2, 15) * HOUR, rng.random() < 0.5
    # Its backlog is one object, or keeps one for each hour.
    keys = (
        back + (1 if is_one_object else (ms - down) // HOUR) if down <= ms < back else ms - ms % HOUR
        for ms in times
    )
    return [(template, key, ms) for key, ms in zip(keys, times, strict=True)]


def behind_live_lines(rng, times):
    """After an outage, the backlog lies in an object that starts on time."""
    template, down = rng.choice(HOURLY[:5]), T0 + rng.randrange(-8, 4) * HOUR
    back = down + rng.randrange(2, 15) * HOUR
    sent = back + rng.randrange(2) * HOUR
    live = [(template, ms - ms % HOUR, ms) for ms in times if not down <= ms < back]
    return live + [(template, sent, ms) for ms in times if down <= ms < back]


def _in_long_objects(rng, times):
    template, length = rng.choice(HOURLY), rng.choice([3, 6, 12]) * HOUR
    return [(template, ms - ms % length, ms) for ms in times]


def _in_shards(rng, times):
    return [(f"%Y/%m/%d/{rng.randrange(4):02}/p", ms - ms % DAY, ms) for ms in times]


def _rotated(rng, times):
    length = rng.choice([1, 7]) * DAY
    template, shift = rng.choice([("app.log-%Y%m%d.gz", length), ("%Y%m%d_000000.log", 0)])
    return [(template, ms - ms % length + shift, ms) for ms in times]


def _by_writers_with_ids(rng, times):
    template = rng.choice(["%Y/%m/%d/{}a1b2c3d4e-%Y%m%dT%H%MZ.log", "{}a1b2c3d4e-%Y%m%d_%H%M%S.log"])
    lengths = [rng.choice([2, 6, 24]) * HOUR for _ in range(3)]
    writers = [rng.randrange(3) for _ in times]
    return [(template.format(n), ms - ms % lengths[n], ms) for n, ms in zip(writers, times, strict=True)]


def by_overlapping_writers(rng, times):
    """They share a root, and each object lasts for as long as its writer happened to."""
    template, offset, every = rng.choice(
        [
            ("%Y%m%d_%H%M%S.log", 0, 5 * HOUR),
            ("web-{id}-%Y%m%d.log", 0, 5 * HOUR),
            ("%Y/%m/%d/app-%Y%m%dT%H%MZ.log", 0, 2 * HOUR),
            ("%Y%m%d_{n}.log", -10 * HOUR, 2 * HOUR),
        ]
    )
    # Where a folder or a layout states the day, the writers start anew at their midnight.
    longest = 8 * DAY if every > 2 * HOUR else DAY
    lives = [(ms, ms + rng.choice([HOUR, longest])) for ms in range(T0 - 6 * DAY, T0 + 3 * DAY, every)]
    if longest == DAY:
        lives = [(start, min(end, start - (start + offset) % DAY + DAY)) for start, end in lives]
    filings = [(template, start + offset, start) for start, _ in lives]
    for ms in times:
        if open_since := [start for start, end in lives if start <= ms < end]:
            filings.append((template, rng.choice(open_since) + offset, ms))
    return filings


def _under_odd_names(rng, times):
    names = ["api-2024.01.15/pod/app.log", "export-20240715.json", "2023/app.log", "logs+0+0020240101.json"]
    return [(rng.choice(names), T0, ms) for ms in times]


FILED_BY_TIME = [_on_time, _in_host_zone, _after_an_outage, _in_long_objects, _in_shards]
HABITS = [*FILED_BY_TIME, _rotated, _by_writers_with_ids, by_overlapping_writers, _under_odd_names]
HABITS += [behind_live_lines]


def filed(rng, writers=4, habits=HABITS):
    """An archive's objects by key, and the time of each line by its number."""
    objects, times_of = {}, []
    for writer in range(writers):
        habit = rng.choice(habits)
        days, step = (120, 20 * HOUR) if habit is _rotated else (2, 25 * MINUTE)
        times = sorted(
            {ms + rng.randrange(step) for ms in range(T0 - days * DAY, T0 + days * DAY, step)}
            | {T0 + rng.randrange(-3 * HOUR, 5 * HOUR) for _ in range(20)}
        )
        # A day's folder dates all that it holds, but for what has a day of its own.
        tops = ["", "2025/", *(["restored/20240801/"] if habit in FILED_BY_TIME else [])]
        root, numbers = rng.choice(tops) + f"w{writer}/", {}
        for template, key_ms, ms in habit(rng, times):
            key = root + key_at(template, key_ms, numbers.setdefault(key_ms, len(numbers)))
            objects.setdefault(key, []).append(
                {"ts": ms, "message": "x", "n": len(times_of), "odd": len(times_of) % 2}
            )
            times_of.append(ms)
    texts = {key: "".join(json.dumps(each) + "\n" for each in held).encode() for key, held in objects.items()}
    return {
        key: gzip.compress(text, 1) if key.endswith(".gz") else text for key, text in texts.items()
    }, times_of


def a_range(rng):
    start = T0 + rng.randrange(-2, 3) * HOUR + rng.choice([0, rng.randrange(HOUR)])
    return start, start + rng.choice([20 * MINUTE, HOUR, 3 * HOUR])
