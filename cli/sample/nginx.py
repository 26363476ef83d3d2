"""The incident's requests as nginx's combined access log. Its key names only the day."""

import zlib
from collections.abc import Iterator

from cli.sample import incident
from hydration_core.record import Record

_AGENTS = ("Mozilla/5.0 (X11; Linux x86_64)", "Mozilla/5.0 (iPhone)", "shop-android/5.2")


def objects() -> Iterator[tuple[str, bytes]]:
    records = (record for hour in incident.AFTERNOON for record in incident.records(hour))
    lines = (_line(record) for record in records if "http" in record.facets)
    yield f"{incident.RELEASE:%Y/%m/%d}/access.log.gz", "".join(lines).encode()


def _line(record: Record) -> str:
    http, shopper = record.facets["http"], zlib.crc32(b"%d" % record.time_ns)
    # The month is spelt out because %b follows the locale.
    time = f"{incident.moment_of(record):%d/Jul/%Y:%H:%M:%S} +0000"
    size = 200 + shopper % 4000 if http["status"] < 400 else 157
    return (
        f'203.0.113.{1 + shopper % 250} - - [{time}] "{http["method"]} {http["path"]} HTTP/1.1" '
        f'{http["status"]} {size} "-" "{_AGENTS[shopper % len(_AGENTS)]}"\n'
    )
