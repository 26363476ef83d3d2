"""Objects written from known events give those events. Nothing here asks the product what the answer is."""

import json
import os
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

import pytest

from hydration_core.formats.framing import framer
from hydration_core.time_range import TimeRange
from tests.support.archives import END_MS, START_MS, gz, iso
from tests.support.reading import in_chunks, read_bytes

SEEDS = int(os.environ.get("PROPERTY_SEEDS", "15"))
TRACE = "\n\tat shop.Pay.run(Pay.java:12)\nCaused by: expired on 2023-01-01 00:00:00\n  1073741824 bytes"


@dataclass
class Event:
    number: int
    ms: int
    user: str
    status: int
    level: str

    @property
    def text(self):
        return f"event-{self.number}."

    def at(self, pattern, hours=0):
        return datetime.fromtimestamp(
            self.ms / 1000, timezone(timedelta(hours=hours)) if hours else UTC
        ).strftime(pattern)

    def fields(self):
        return {"level": self.level, "user": self.user, "status": self.status, "msg": self.text}

    def logfmt(self):
        return " ".join(f"{name}={value}" for name, value in self.fields().items())

    def access(self):
        time = self.at("%d/%b/%Y:%H:%M:%S %z", -7)
        return (
            f'192.0.2.1 - {self.user} [{time}] "GET /{self.text} HTTP/1.1" {self.status} 5 "-" "curl/8.4.0"'
        )


def random_event(number, rng):
    user, status = rng.choice(["Zoë", *["ann", "bo"] * 4]), rng.choice([200] * 5 + [503])
    return Event(
        number, rng.randrange(START_MS, END_MS, 1000), user, status, rng.choice(["info"] * 4 + ["error"])
    )


def spelt(event, rng):
    patterns = [
        ("%Y-%m-%d %H:%M:%S,000", 0),
        ("%Y%m%dT%H%M%S%z", 9),
        ("%a %b %d %H:%M:%S PDT %Y", -7),
        ("%m/%d/%Y %T", 0),
    ]
    return event.at(*rng.choice(patterns))


def cut_up(event, rng):
    text = json.dumps(event.fields(), ensure_ascii=False)
    at = rng.randrange(1, len(text))
    return f"{iso(event.ms)} stdout P {text[:at]}\n{iso(event.ms + 5)} stdout F {text[at:]}"


ALL = ("level", "user", "status")
# How an event is written, and which of its fields can then be asked for.
WRITERS = {
    "native": (
        lambda e, rng: json.dumps({"timestamp": iso(e.ms), "message": e.text, "facets": e.fields()}),
        ALL,
    ),
    "any time field": (
        lambda e, rng: json.dumps({"meta": {"loggedAt": spelt(e, rng)}, "took": float("nan")} | e.fields()),
        ALL,
    ),
    "json in log": (
        lambda e, rng: json.dumps({"date": e.ms / 1000, "time": 2.5e8, "log": json.dumps(e.fields()) + "\n"}),
        ALL,
    ),
    "logfmt in log": (lambda e, rng: json.dumps({"time": iso(e.ms), "log": e.logfmt()}), ALL),
    "access in log": (lambda e, rng: json.dumps({"time": iso(e.ms), "log": e.access()}), ("user", "status")),
    "envelope": (lambda e, rng: json.dumps({"records": [{"time": iso(e.ms)} | e.fields()]}), ALL),
    "logfmt": (lambda e, rng: f"t={iso(e.ms)} {e.logfmt()}", ALL),
    "access": (lambda e, rng: e.access(), ("user", "status")),
    "cri": (
        lambda e, rng: cut_up(e, rng) if rng.random() < 0.2 else f"{iso(e.ms)} stderr F {e.logfmt()}",
        ALL,
    ),
    "syslog": (
        lambda e, rng: f"<{11 if e.level == 'error' else 14}>{e.at('%b %e %T')} web app[7]: {e.text}",
        ("level",),
    ),
    "klog": (lambda e, rng: f"{e.level[0].upper()}{e.at('%m%d %T.%f')} 1 a.go:1] {e.text}", ("level",)),
    "traces": (
        lambda e, rng: f"{spelt(e, rng)} {e.level.upper()} {e.text}{TRACE * (rng.random() < 0.3)}",
        ("level",),
    ),
    "csv": (
        lambda e, rng: f'{e.user},{spelt(e, rng).replace(",", ".")},{e.status},{e.level},"{e.text}\n,"',
        ALL,
    ),
    "w3c": (lambda e, rng: f"{e.at('%Y-%m-%d %T')} {e.user} {e.status} {e.level} {e.text}", ALL),
}
HEADERS = {
    "csv": "user,time,status,level,note\n",
    "w3c": "#Version: 1.0\n#Fields: date time user status level note\n",
}
MIXABLE = [name for name in WRITERS if name not in HEADERS]


@pytest.mark.parametrize("writer", [*WRITERS, "mixed"])
def test_any_question_gets_the_events_that_were_written(writer, monkeypatch):
    found = 0
    for seed in range(SEEDS):
        rng = random.Random(f"{writer} {seed}")
        events = [random_event(number, rng) for number in range(rng.choice([3, 80]))]
        ways = [WRITERS[rng.choice(MIXABLE) if writer == "mixed" else writer] for _ in events]
        text = HEADERS.get(writer, "") + "".join(
            write(event, rng) + "\n" for event, (write, _) in zip(events, ways, strict=True)
        )
        data = text.replace("\n", rng.choice(["\n", "\r\n"])).encode()
        monkeypatch.setattr(framer, "BLOCK_BYTES", rng.choice([1000, 10**6]))
        for field, value in [("user", "Zoë"), ("status", 503), ("level", "error")]:
            start_ms, wanted = rng.choice([START_MS, rng.choice(events).ms]), rng.random() < 0.7
            expected = [
                (event.number, event.ms)
                for event, (_, fields) in zip(events, ways, strict=True)
                if event.ms >= start_ms and (field in fields and getattr(event, field) == value) == wanted
            ]
            question = {
                "span": TimeRange(start_ms, END_MS),
                "where": [f"{field}{'=' if wanted else '!='}{value}"],
            }
            chunks = in_chunks(rng.choice([data, gz(data)]), rng.choice([700, 10**6]))
            outcome = read_bytes(chunks, **question)
            assert [(record.position, record.time_ns // 10**6) for record in outcome.records] == expected, (
                seed
            )
            assert all(events[record.position].text in record.message for record in outcome.records), seed
            counted = read_bytes(chunks, **question, count_only=True)
            assert (counted.matched, counted.total, counted.errors) == (len(expected), len(events), []), seed
            found += len(expected)
    assert found > SEEDS * 5
