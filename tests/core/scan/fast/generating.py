"""Random objects of every shape and framing, odd and damaged ones too, with values spelt in any way."""

import json
from datetime import UTC, datetime

from tests.support import archives
from tests.support.archives import END_MS, HOUR_MS, START_MS, Event, iso

WORDS = [
    *(
        "error",
        "error",
        "info",
        "prod-eu",
        "staging-prod",
        "Zürich",
        "東京😀",
        "/v1/cart",
        'say "hi"',
        "a\\b",
        "",
    ),
    *(
        "two\nlines",
        "tab\there",
        "x}{y",
        "503",
        "1.5",
        "true",
        "<b>",
        "a:b,c",
        "\x1f",
        "\ufffd",
        "Records",
        "[{",
    ),
    *("10.0.0.1", "10.0.0.12", "::ffff:10.0.0.1", "2001:DB8::7", "4bf92f3577b34da6a3ce929d0e0e4736"),
]
NUMBERS = [
    "502.99999999999999999",
    "0.00000015",
    "84.4299999999999999999e2",
    "503",
    "503.0",
    "5.03e2",
    "50300E-2",
    "1.50",
    "15e-1",
    "1",
    "1.0",
    "0",
    "-0",
    "1e999",
    "1" + "0" * 25,
]
NAMES = ["level", "level", "service", "status", "http", "http.status", "env", "tag", "é/k"]
JSON_SHAPES = ["native", "flat", "datadog", "shipped", "cloudwatch", "cloudtrail", "otlp"]
TEXT_SHAPES = ["fluentd", "text", "access", "cri", "logfmt", "syslog", "klog", "csv", "w3c"]
SHAPES = JSON_SHAPES + TEXT_SHAPES
HEADERS = {"csv": "Export\ntime,level,status\n", "w3c": "#Version: 1.0\n#Fields: date time level status\n"}
LEVELS = [
    "ERROR",
    "[error]",
    "Error",
    "\x1b[31mERROR\x1b[0m",
    "\x1b[31mE0703 10:00:00.0",
    "INFO",
    "[Warn]",
    "no error found",
    "",
]


class Number(str):
    """Written as it is."""


class Generator:
    def __init__(self, rng):
        self.rng = rng
        # How often something is unusual. With none, whole blocks take the fastest path.
        self.odd = rng.choice([0, 0, 0.01, 0.1, 0.4])
        self.time_key = rng.choice(["timestamp", "time", "@timestamp", "TS"])
        self.time_form = rng.randrange(5)
        self.inner = rng.choice(["json", "json", "logfmt", "access", "level", "klog", "prose"])
        # Each message is wrapped in another, or follows a coloured time, as it does for some writers.
        self.wrapping = rng.choice(["json", "dated", None, None, None])

    def unusual(self):
        return self.rng.random() < self.odd

    def text(self):
        return " ".join(self.rng.choices(WORDS, k=self.rng.choice([1, 1, 1, 3])))

    def value(self, depth=0):
        pick = self.rng.random()
        if pick < 0.7:
            return self.text()
        if pick < 0.85 or depth > 1 or not self.odd:
            return self.rng.choice([*map(Number, NUMBERS[:13]), True, False, None])
        if pick < 0.88:
            return Number(self.rng.choice(NUMBERS))
        return (
            [self.value(depth + 1) for _ in range(self.rng.randrange(3))]
            if pick < 0.94
            else self.fields(depth + 1)
        )

    def fields(self, depth=0):
        found = {name: self.value(depth) for name in self.rng.sample(NAMES, self.rng.randrange(4))}
        if "http" in found and depth == 0 and not self.unusual():
            found["http"] = self.fields(1)
        return found

    def moment(self):
        if self.unusual():
            return self.rng.choice([START_MS - 1, START_MS, END_MS - 1, END_MS, END_MS + HOUR_MS])
        return self.rng.randrange(START_MS + 1, END_MS - 1)

    def time(self):
        ms = self.moment()
        forms = [iso(ms), iso(ms)[:-1] + "999999Z", ms, Number(f"{ms / 1000:.3f}999999"), iso(ms)[:-1]]
        return (
            self.rng.choice([*forms, str(ms), None, "soon", 12]) if self.unusual() else forms[self.time_form]
        )

    def event(self):
        return Event(self.moment(), self.rng.choice(["error", "info"]), self.text())

    def word(self):
        return self.rng.choice(
            ["error", "info", "prod-eu", "Zürich", "/v1/cart", "503", "1.5", "1.0", "-", "<b>", "10.0.0.1"]
        )

    def message(self, depth=0):
        """What an application wrote."""
        rng = self.rng
        if self.wrapping == "json" and not depth:
            return self.spell({"log": self.message(1)})
        if self.wrapping == "dated" and not depth:
            words = self.message(1).split(" ")
            return iso(self.moment()) + "".join(rng.choice([" ", " ", "\x1b[0m"]) + word for word in words)
        kind = (
            rng.choice(["json", "logfmt", "access", "level", "klog", "dated", "prose"])
            if self.unusual()
            else self.inner
        )
        if kind == "json" and depth < 4:
            inner = {
                rng.choice(["msg", "msg", "message"]): self.message(depth + 1)
                if self.unusual()
                else self.text()
            }
            return self.spell(inner | self.fields() | ({"labels": self.fields()} if self.unusual() else {}))
        if kind == "logfmt":
            values = (self.word() if rng.random() < 0.7 else self.spell(self.text()) for _ in range(3))
            return " ".join(
                f"{name}={value}" for name, value in zip(rng.sample(NAMES[:-1], 3), values, strict=True)
            )
        if kind == "dated":
            return f"{iso(self.moment())} {rng.choice(['', 'stdout F ', 'INFO '])}{self.message(depth + 1)}"
        if kind in ("access", "klog"):
            return self.text_line(kind)
        return f"{rng.choice(LEVELS)} {self.text()}" if kind == "level" else self.text()

    def text_line(self, shape):
        rng, ms, words = self.rng, self.moment(), self.text().replace("\n", " ")
        at = datetime.fromtimestamp(ms / 1000, UTC)
        if shape == "access":
            request = (
                rng.choice(["-", r"GET /a\" b", "GET /"]) if self.unusual() else f"GET {self.word()} HTTP/1.1"
            )
            tail = (
                ""
                if self.unusual()
                else f' "{words if self.unusual() else self.word()}" "curl/8.4.0 libcurl/8"'
            )
            day = 32 if self.unusual() and self.unusual() else 3
            status = rng.choice([200, 503, 503])
            return f'192.0.2.1 - {self.word()} [{day:02}/Jul/2024:{at:%H:%M:%S} +0000] "{request}" {status} 1{tail}'
        if shape == "cri":
            mark = "P" if self.unusual() else "F"
            return (
                f"{iso(ms)} {rng.choice(['stdout', 'stderr'])} {mark} {self.message().replace(chr(10), ' ')}"
            )
        if shape == "csv":
            note = self.text().replace('"', '""')
            return f"{iso(ms)},{self.word()}," + (f'"{note}"' if self.unusual() else self.word())
        return {
            "text": f"{iso(ms)} {rng.choice(LEVELS)} {words}" if rng.random() < 0.6 else f"\tat {words}",
            "trace": rng.choice(
                ["\tat ", "Caused by: ", "until 2023-01-01 00:00:00 ", f"  {iso(ms)} ", "a b 1720000900.5 "]
            )
            + words,
            "logfmt": f"ts={iso(ms)} level={self.word()} status={self.word()} msg={self.spell(words)}",
            "syslog": rng.choice(["", "<11>", "<14>"])
            + f"{at:%b %e %H:%M:%S} web {self.word()}[7]: {rng.choice(LEVELS)} {words}",
            "klog": f"{rng.choice('IEW')}{at:%m%d %H:%M:%S.%f} 1 a.go:1] {words}",
            "w3c": f"{at:%Y-%m-%d %H:%M:%S} {self.word()} {self.word()}",
        }[shape]

    def document(self, shape):
        rng, events = self.rng, [self.event() for _ in range(self.rng.randrange(4))]
        if shape in ("cloudwatch", "cloudtrail", "otlp"):
            return getattr(archives, shape)(events)
        if shape == "shipped":
            found = {"date": self.time(), "time": self.time(), "log": self.message() + rng.choice(["", "\n"])}
            return found | (self.fields() if self.unusual() else {"env": self.text()})
        found = {self.time_key: self.time(), "message": self.value() if self.unusual() else self.message()}
        if shape == "native":
            found |= {
                "labels": self.fields(),
                "facets": self.fields() | ({"hydration_joined": True} if self.unusual() else {}),
            }
        elif shape == "datadog":
            tags = [f"{rng.choice(NAMES)}:{self.text()}" for _ in range(rng.randrange(3))]
            found = {"_id": "1", "date": self.time(), "message": self.text(), "status": self.text()}
            found |= {"service": self.text(), "attributes": self.fields(), "tags": tags}
        if shape not in ("native", "datadog") or self.unusual():
            found |= self.fields()
        if self.unusual():
            found[
                rng.choice(
                    [
                        "Timestamp",
                        "date",
                        "msg",
                        "labels",
                        "tags",
                        "_id",
                        "facets",
                        "items",
                        "startedAt",
                        "event",
                    ]
                )
            ] = rng.choice([self.time, self.value, lambda: [{"time": self.time()}] * 2])()
        if self.unusual():
            del found[rng.choice(list(found))]
        return found

    def spell(self, value, gap=""):
        if isinstance(value, dict):
            pairs = (
                f"{gap}{self.spell(key)}:{gap[1:]}{self.spell(each, gap)}" for key, each in value.items()
            )
            return "{" + ",".join(pairs) + gap[:1] + "}"
        if isinstance(value, list):
            return "[" + ",".join(self.spell(element, gap) for element in value) + "]"
        if isinstance(value, Number):
            return value
        if not isinstance(value, str) or not self.unusual():
            return json.dumps(value, ensure_ascii=False)
        return '"' + "".join(map(self.spell_character, value)) + '"'

    def spell_character(self, char):
        if self.rng.random() < 0.7:
            return json.dumps(char, ensure_ascii=False)[1:-1].replace("/", "\\/")
        units = char.encode("utf-16-be").hex()
        units = self.rng.choice([units, units.upper()])
        return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))

    def line(self, shape):
        rng = self.rng
        if self.unusual():
            shape = rng.choice(
                [
                    *SHAPES,
                    "trace",
                    "trace",
                    "broken",
                    "blank",
                    "joined",
                    "array",
                    "half",
                    "padded",
                    "open",
                    "indented",
                    "lenient",
                    "header",
                ]
            )
        if shape in ("trace", *TEXT_SHAPES[1:]):
            return self.text_line(shape)
        one = self.spell(self.document("flat"))
        if shape == "fluentd":
            return f"{iso(self.moment())}\t{rng.choice(WORDS[:8])}\t{one}"
        others = {
            "half": one[: rng.randrange(len(one))] + "}",
            "padded": one + rng.choice(["\t", ",", ", ", "  ", f"[{one}]"]),
            "open": rng.choice(
                [f'{{"Records":[\n{one},\n{one}]}}', f'{{"a":\n{one}}}', '{"a": 1,', "{'a': 1}"]
            ),
            "indented": f"  {one}",
            "lenient": one[:-1] + ',"status":NaN,"env":"a\tb"}',
            "header": rng.choice(
                ["#Fields: date time status level", "time,level,status", "status,time,level"]
            ),
            "broken": one[: rng.randrange(len(one))],
            "blank": " ",
            "joined": one + rng.choice(["", " "]) + one,
            "array": f"[{one},{one}]",
        }
        return others.get(shape) or self.spell(self.document(shape), " " * 2 * self.unusual())

    def object(self, shape, count):
        framing = self.rng.choice(["lines"] * 4 + ["array", "joined", "pretty"])
        if framing == "lines" or shape in TEXT_SHAPES:
            text = HEADERS.get(shape, "") + self.rng.choice(["\n", "\n", "\r\n"]).join(
                self.line(shape) for _ in range(count)
            )
        else:
            values = [self.spell(self.document(shape), "\n " * (framing == "pretty")) for _ in range(count)]
            text = f"[{','.join(values)}]" if framing == "array" else "".join(values)
        # Two of the ways in which a replacement character comes about.
        bad = self.rng.choice([b"\xff", b"\\ud800", "\ufffd".encode()])
        return text.encode().replace("\ufffd".encode(), bad)
