"""Objects as Fluentd stores them, too large for a check to see whole."""

import gzip
import json
import random
from collections import Counter

from tests.support.filing import DAY, key_at
from tests.support.numbered import HOUR, T0, line


def fluentd_object(times, uploaded_ms, suffix="gz"):
    """Times count from T0. Lines of padding come a millisecond before the first."""
    rng = random.Random(times[0])
    lines = [line(T0 + times[0] - 1, rng.randbytes(400).hex()) for _ in range(50)]
    lines += [line(T0 + ms, "on the hour") for ms in times]
    text = "".join(json.dumps(each) + "\n" for each in lines).encode()
    return gzip.compress(text, 1, mtime=(T0 + uploaded_ms) // 1000) if suffix == "gz" else text


def fluentd_archive(short, long, long_opened, *, folders="", suffix="gz", name=None, days=40):
    """Two timekeys in one root. Each writer has a line as it opens an object, and one at T0."""
    objects, taken = {}, Counter()
    for length, opened_once in ((short, -10 * HOUR), (long, long_opened)):
        template = folders + (name or ("%Y%m%d%H" if length < DAY else "%Y%m%d"))
        for opened in range(opened_once - days * DAY // length * length, DAY, length):
            stem, closed = key_at(template, T0 + opened), opened + length
            times = sorted({opened, 0} if opened <= 0 < closed else {opened})
            objects[f"{stem}_{taken[stem]}.{suffix}"] = fluentd_object(times, closed + 600_000, suffix)
            taken[stem] += 1
    return objects
