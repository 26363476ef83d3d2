"""Random filters of every operation, over the names and values that the random objects hold."""

import re2

from hydration_core.filters.spec import Filter
from tests.core.scan.fast.generating import NAMES, WORDS

FIELDS = [
    *NAMES,
    "http.level",
    "http.http.status",
    "logGroup",
    "labels.level",
    "tags",
    "time",
    "service.name",
    *("path", "user", "referer", "stream", "host", "msg", "hydration_joined", "hydration_undated"),
    "client_ip",
]
PATTERNS = [
    *(
        "prod-.*",
        ".*prod.*",
        "(?s).*(error|info).*",
        ".*(error|info).*",
        "(?i)ERROR",
        r"\d+",
        r"5\d3",
        "503",
        ".*",
    ),
    *(
        r"1\.5",
        "Z.rich",
        ".*ü.*",
        "",
        r"(?s).*two\nlines.*",
        "(err)?or|info",
        "e(rr)+or",
        r".*\bhi\b.*",
        "^error$",
    ),
    *(
        ".*/v1/.*",
        r'.*"level":"error".*',
        r"\Aerror",
        "(?m).*o$\n^l.*",
        "[^x]*",
        ".*u001f.*",
        ".*nlines.*",
        "true",
    ),
]
BOUNDS = ["503", "502.5", "1.5", "1", "0", "-1", "1e2", "1.50000000000000000001", "1" + "0" * 25]
NETWORKS = ["10.0.0.0/8", "10.0.0.0/29", "10.0.0.12", "192.0.2.9/24", "0.0.0.0/0", "2001:db8::/32", "::/0"]


class FilterGenerator:
    def __init__(self, rng):
        self.rng = rng

    def filters(self):
        return [self.filter() for _ in range(self.rng.choice([0, 1, 1, 1, 2, 2]))]

    def filter(self, depth=0):
        rng = self.rng
        if depth < 4 and rng.random() < 0.25:
            members = [self.filter(depth + 1) for _ in range(rng.choice([1, 2, 2, 3]))]
            return Filter(type=rng.choice(["or", "or", "and"]), filters=members)
        operation = rng.choice([*["eq", "contains", "regex", "word"] * 3, "in", "in", "cidr", "gt", "lt"])
        operands = self.operands(operation)
        if operation in ("gt", "lt"):
            operation += rng.choice(["", "e"])
        elif rng.random() < 0.2:
            operation = "n" + operation
        field = rng.choice(["", "", rng.choice(FIELDS), rng.choice(NAMES), rng.choice(["level", "status"])])
        kind = "labels" if field else rng.choice(["message", "anywhere"])
        return Filter(field=field, operation=operation, type=kind, **operands)

    def operands(self, operation):
        rng = self.rng
        if operation in ("gt", "lt"):
            return {"value": rng.choice(BOUNDS)}
        if operation == "cidr":
            return rng.choice([{"value": rng.choice(NETWORKS)}, {"values": rng.sample(NETWORKS, 2)}])
        value = self.wanted()
        if operation == "regex":
            return {"value": rng.choice([*PATTERNS, f"(?s).*{re2.escape(value)}.*"])}
        if operation in ("contains", "word") and rng.random() < 0.3:
            value = value[1:]
        if operation == "word":
            value = value or "."
        if operation == "in" or (operation == "word" and rng.random() < 0.4):
            # Long lists are searched in other ways, which depend on the length of their values.
            absent = [f"x{n:0{rng.choice([3, 20])}}" for n in range(rng.choice([0, 0, 0, 2, 70]))]
            absent += [f"x{n:020}" for n in range(rng.choice([0, 0, 0, 0, 70, 210]))]
            return {"values": [value, *absent, self.wanted() or "-"]}
        return {"value": value}

    def wanted(self):
        levels, numbers = ["error", "info", "warn"], ["503", "503", "503.0", "1", "1.5e-7", "8443"]
        return self.rng.choice([*WORDS, *levels, *numbers, "false", '"level":"error"', "nlines", "u001f"])
