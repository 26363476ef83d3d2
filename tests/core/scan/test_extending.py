"""An operation or a shape that is added in one place gives the right lines, having declared nothing."""

import codecs

import pytest

from hydration_core.filters.operations import OPERATIONS, Operation
from hydration_core.filters.spec import Filter
from hydration_core.formats.shapes.base import ObjectShape
from hydration_core.formats.shapes.entry import Entry
from hydration_core.formats.shapes.envelopes import ENVELOPES, Array, Envelope
from hydration_core.formats.shapes.object_keys import OBJECT_SHAPES
from hydration_core.formats.shapes.parser import TEXT_SHAPES, TextShape
from tests.support.archives import START_MS, iso, lines
from tests.support.numbered import label, numbers, write_numbered
from tests.support.reading import line, read_bytes


@pytest.fixture
def add():
    """Puts a row at the top of a table, for this test."""
    tables = []
    yield lambda table, row: tables.append(table) or table.insert(0, row)
    for table in tables:
        del table[0]


class Above(Operation):
    name, negation = "above", "nabove"

    def matches(self, text):
        return text.isdigit() and int(text) > int(self.value)


def both_ways(data, **question):
    found = read_bytes(data, **question)
    assert found.errors == [] and read_bytes(data, **question, count_only=True).matched == found.matched
    return found.messages


def test_a_made_up_operation(add):
    add(OPERATIONS, Above)
    data = lines(line(str(n), took=n) for n in range(2000))
    assert both_ways(data, filters=[Filter(field="took", operation="above", value="1996")]) == [
        "1997",
        "1998",
        "1999",
    ]
    assert both_ways(data, filters=[Filter(field="took", operation="nabove", value="1")]) == ["0", "1"]


def test_a_made_up_operation_in_a_whole_job(add, rig):
    add(OPERATIONS, Above)
    write_numbered(rig.root, "a", lines=100)
    job = rig.submit("a", filters=[label("n", "above", "94")], destination="local")
    assert rig.finish(job)["jobStatus"] == "DONE" and numbers(rig.logs(job)) == [95, 96, 97, 98, 99]


def test_a_made_up_object_whose_values_are_not_in_its_bytes(add):
    def split(document):
        return {"user": codecs.decode(document.pop("rot13"), "rot13")}, document

    add(OBJECT_SHAPES, ObjectShape("rot13", lambda names: "rot13" in names, split))
    data = lines(line(str(n), rot13="naan" if n == 1500 else "oreg") for n in range(2000))
    assert both_ways(data, where=["user=anna"]) == ["1500"]


def test_a_made_up_line_whose_values_are_not_in_its_bytes(add):
    def entry_of(text, reading):
        time, mark, user = text.partition(" <- ")
        return (
            Entry.of(reading.clock.of_value(time), "backwards", text, {"user": user[::-1]}, {})
            if mark
            else None
        )

    add(TEXT_SHAPES, TextShape("backwards", entry_of))
    data = "".join(f"{iso(START_MS)} <- {'nna' if n == 1500 else 'treb'}\n" for n in range(2000)).encode()
    assert both_ways(data, where=["user=ann"]) == [f"{iso(START_MS)} <- nna"]


def test_a_made_up_envelope(add):
    def entries(envelope, key, text, reading):
        for each in envelope[key]:
            yield Entry.of(
                reading.clock.of_value(envelope["base"] + each["after"]), "batch", f"n{each['after']}", {}, {}
            )

    add(ENVELOPES, Envelope("batch", Array("batch", after=("base",)), entries))
    data = lines([*[line("hay")] * 100, {"base": START_MS, "batch": [{"after": 41}, {"after": 42}]}])
    assert both_ways(data, where=["message=n42"]) == ["n42"]
