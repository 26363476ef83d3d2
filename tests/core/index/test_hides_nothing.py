"""Seeded searches for a line that the index would hide."""

import json
import os
import random

import msgspec
import pytest
import re2

from hydration_core.filters.spec import Filter
from hydration_core.index import file_format
from hydration_core.index.listing import search_with
from tests.core.filters.plain import passes
from tests.core.scan.fast.generating import SHAPES, Generator
from tests.core.scan.fast.generating_filters import FilterGenerator
from tests.support import archives, filing
from tests.support.client import hydrate_body
from tests.support.indexed import build, without_index
from tests.support.numbered import HOUR, T0, key_of, numbers, put
from tests.support.reading import SPAN, archive_at, listed, read

# PROPERTY_SEEDS=500 makes these long searches.
SEEDS = range(max(1, int(os.environ.get("PROPERTY_SEEDS", "15")) // 15))
# Whole floats, escapes beside words, and dots that do and do not join.
AWKWARD = [
    {"message": "tab\tword\nline\\nope \x01ctl\u2028sep", "facets": {"f": 503.0, "big": 1e20, "neg": -7.0}},
    {"message": "v1.2.3. at 10.0.0.1.x .5 5. é9ü", "facets": {"deep": [{"a": [True, 1.5e-7, 2**70]}]}},
]


def texts_of(value):
    """Each text that a filter can compare, and for a whole float both."""
    if isinstance(value, dict | list):
        return [
            text for each in (value.values() if isinstance(value, dict) else value) for text in texts_of(each)
        ]
    if isinstance(value, float) and value.is_integer():
        return [msgspec.json.encode(value).decode(), str(int(value))]
    return [value if isinstance(value, str) else msgspec.json.encode(value).decode()]


def cut_from(rng, record):
    """A filter made of a piece of the record's own text, so that it has words to get wrong."""
    text = rng.choice(texts_of([record.message, record.labels, record.facets]))
    start, end = sorted(rng.randrange(len(text) + 1) for _ in range(2))
    piece = text[start:end] or text or "-"
    operation, operands = rng.choice(
        [
            ("eq", {"value": text}),
            ("in", {"values": ["absent 1", text]}),
            ("word", {"value": text or "-"}),
            ("word", {"values": [piece, "absent2"]}),
            ("contains", {"value": piece}),
            ("regex", {"value": f"(?s).*({re2.escape(piece[:200].replace(chr(0), ''))}|an absent word).*"}),
        ]
    )
    return Filter(type="anywhere", operation=operation, **operands)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_skipped_object_has_a_match_in_any_format_under_any_filter(indexed_rig, seed, monkeypatch):
    rig, rng = indexed_rig, random.Random(seed)
    monkeypatch.setattr(file_format, "_ROWS_IN_A_GROUP", rng.choice([200, 1000]))
    for number, shape in enumerate(list(SHAPES) * 4):
        put(rig.root, key_of("a", number % 2, number), Generator(rng).object(shape, rng.choice([1, 3, 8])))
    for number, fields in enumerate(AWKWARD):
        put(rig.root, key_of("a", 0, 1000 + number), json.dumps({"timestamp": T0} | fields).encode())
    for key, data in archives.all_objects().items():
        put(rig.root, f"a/{key}", data)
    assert build(rig, "a", 2)["totalObjects"] > 4 * len(SHAPES)
    archive = archive_at(rig.root)
    outcomes = {stored.key: read(archive, [stored], shortcuts=False) for stored in listed(archive)}
    records = [record for outcome in outcomes.values() for record in outcome.records]
    awkward = [record for record in records if record.message in [each["message"] for each in AWKWARD]]
    skipped = matched = 0
    for _ in range(150):
        filters = rng.choice(
            [
                FilterGenerator(rng).filters(),
                *([cut_from(rng, rng.choice(some))] for some in (records, awkward)),
            ]
        )
        search = search_with(rig.service.settings.index, archive, SPAN, filters)
        opened = {found.stored.key for found in search.by_key()} | {stored.key for stored in search.late()}
        for key in outcomes.keys() - opened:
            assert not outcomes[key].errors, key
            assert not any(passes(record, filters) for record in outcomes[key].records), (key, filters)
        skipped += len(outcomes.keys() - opened)
        matched += any(passes(record, filters) for record in records)
    assert matched > 60 and skipped > 30 * len(outcomes)


@pytest.mark.parametrize("seed", SEEDS)
def test_jobs_find_the_same_lines_however_they_are_filed_and_whatever_part_is_indexed(indexed_rig, seed):
    rig, rng = indexed_rig, random.Random(seed)
    objects, times = filing.filed(rng, writers=3)
    for key, data in objects.items():
        put(rig.root, f"a/{key}", data)
    start = T0 + rng.randrange(-30, 0) * HOUR
    assert build(rig, "a", startTsMs=start, endTsMs=start + 30 * HOUR)["jobStatus"] == "DONE"
    # These stand for objects that were uploaded again since.
    for key in rng.sample(sorted(objects), len(objects) // 5):
        put(rig.root, f"a/{key}", objects[key])
    asked, skipped = [], 0
    for _ in range(2):
        start, end = filing.a_range(rng)
        in_range = [n for n, ms in enumerate(times) if start <= ms < end]
        wanted = sorted(rng.sample(in_range, min(3, len(in_range))))
        body = {"startTsMs": start, "endTsMs": end, "destination": "local"}
        asked += [
            (body, in_range),
            (body | {"query": f"n in ({', '.join(map(str, [*wanted, 10**9]))})"}, wanted),
        ]
    for body, expected in asked:
        done = rig.finish(rig.submit("a", **body))
        assert (done["jobStatus"], numbers(rig.logs(done["jobId"]))) == ("DONE", expected), body
        assert numbers(rig.ok("preview", hydrate_body("a", limit=1000, **body))["lines"]) == expected, body
        skipped += done["skippedObjects"]
    assert skipped
    without_index(rig)
    body, expected = asked[0]
    assert numbers(rig.logs(rig.finish(rig.submit("a", **body))["jobId"])) == expected
