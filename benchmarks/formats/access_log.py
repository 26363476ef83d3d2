"""nginx's combined access log, for a shop that browsers, apps, crawlers and scanners visit."""

import random
from datetime import UTC, datetime
from functools import cache, lru_cache
from urllib.parse import quote_plus

from benchmarks.formats.corpus import AS_LINES, Case, FormatCorpus, Line, Query

_STATUSES, _STATUS_WEIGHTS = [200, 304, 302, 206, 404, 403, 499, 500, 502], [78, 9, 4, 1, 5, 1, 1, 0.5, 0.5]
_METHODS, _METHOD_WEIGHTS = ["GET", "POST", "HEAD", "PUT", "OPTIONS"], [85, 10, 2, 1, 2]
_WORDS = ["lamp", "crème brûlée", "usb-c cable", '27" monitor', "socks", "東京 guide", "desk", "kettle"]
_AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E{}",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0",
    "Mozilla/5.0 (compatible; ExampleBot/2.{}; +https://crawler.example/about)",
    "ShopApp/4.{} (\\x22beta\\x22; okhttp/4.12.0)",
    "curl/8.{}.0",
]
_AGENT_WEIGHTS = [35, 20, 20, 10, 7, 6, 2]
_MALFORMED = ["", "-", "\\x16\\x03\\x01\\x02\\x00\\x01", "GET /a b c HTTP/1.1", "SSH-2.0-Go"]


class AccessLogCorpus(FormatCorpus):
    def line(self, rng: random.Random, time_ms: int) -> Line:
        # A few visitors make most of the requests.
        address, user, agent = _visitor(int(50_000 * rng.random() ** 3))
        if rng.random() < 0.003:
            request, status, size, referer, agent = rng.choice(_MALFORMED), 400, 157, "-", "-"
        else:
            method, status = (
                rng.choices(_METHODS, _METHOD_WEIGHTS)[0],
                rng.choices(_STATUSES, _STATUS_WEIGHTS)[0],
            )
            request = f"{method} {_path(rng)} HTTP/{rng.choice(['1.1', '2.0', '2.0'])}"
            size = 0 if status in (304, 499) else int(rng.lognormvariate(8, 1.6))
            referer = rng.choice(["-", "https://search.example/", *[f"https://shop.example{_path(rng)}"] * 2])
        text = f'{address} - {user} [{_clock(time_ms // 1000)}] "{request}" {status} {size} "{referer}" "{agent}"'
        return Line(text, text, {"client_ip": address, "status": status})


@cache
def _visitor(number: int) -> tuple[str, str, str]:
    rng = random.Random(number)
    if number % 8 == 7:
        address = "2001:db8:" + ":".join(f"{rng.getrandbits(16):x}" for _ in range(6))
    else:
        address = f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(1, 255)}"
    user = f"user{number}" if rng.random() < 0.05 else "-"
    return address, user, rng.choices(_AGENTS, _AGENT_WEIGHTS)[0].format(rng.randrange(110, 130))


def _path(rng: random.Random) -> str:
    pick = rng.random()
    if pick < 0.3:
        return f"/static/{rng.randrange(300) * 7919:08x}.{rng.choice(['js', 'css', 'webp', 'woff2'])}"
    if pick < 0.55:
        return f"/products/{rng.randrange(90_000)}" + rng.choice(
            ["", "", "?utm_source=mail&utm_campaign=july"]
        )
    if pick < 0.7:
        return f"/search?q={quote_plus(rng.choice(_WORDS))}&page={rng.randrange(1, 9)}"
    if pick < 0.9:
        return f"/api/v2/carts/{rng.getrandbits(64):016x}/items?expand=prices&_={rng.getrandbits(30)}"
    return rng.choice(["/", "/favicon.ico", "/robots.txt", "/login?next=%2Fcart", "/wp-login.php"])


@lru_cache(maxsize=1)
def _clock(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%d/%b/%Y:%H:%M:%S} +0000"


def _queries(field: str, test: str, extractions: list[str], guard: str = "") -> list[Query]:
    """`test` has a place for the field's value, and `guard` is text that every match holds."""
    names = ["client_ip", "ident", "who", "clock", "zone", "request", "status", "size", "referer", "agent"]
    columns = dict.fromkeys(names, "VARCHAR")
    in_columns = Query(
        f"read_csv(FILES, columns={columns}, delim=' ', quote='\"', allow_quoted_nulls=false, header=false,"
        " auto_detect=false)",
        'format(\'{} {} {} {} {} "{}" {} {} "{}" "{}"\', ' + ", ".join(names) + ")",
        "strptime(clock || zone, '[%d/%b/%Y:%H:%M:%S%z]')",
        [test.format(field)],
    )
    time = "strptime(split_part(split_part(line, '[', 2), ']', 1), '%d/%b/%Y:%H:%M:%S %z')"
    guards = [f"contains(line, '{guard}')"] if guard else []
    return [
        in_columns,
        *(Query(AS_LINES, "line", time, [*guards, test.format(each)]) for each in extractions),
    ]


_RARE_ADDRESS = _visitor(100)[0]
CASES = [
    Case(
        "access log, a rare address",
        f"client_ip={_RARE_ADDRESS}",
        2,
        lambda fields: fields["client_ip"] == _RARE_ADDRESS,
        [
            *_queries(
                "client_ip",
                f"{{}} = '{_RARE_ADDRESS}'",
                ["split_part(line, ' ', 1)", "regexp_extract(line, '^[^ ]+')"],
                guard=_RARE_ADDRESS,
            ),
            *_queries("client_ip", f"starts_with({{}}, '{_RARE_ADDRESS} ')", ["line"])[1:],
        ],
    ),
    Case(
        "access log, a status regex",
        r"status=~[45]\d\d",
        0.8,
        lambda fields: fields["status"] >= 400,
        _queries(
            "status",
            r"regexp_full_match({}, '[45]\d\d')",
            ["split_part(split_part(line, '\"', 3), ' ', 2)", "regexp_extract(line, '\" (\\d+) ', 1)"],
        ),
    ),
]
