"""The keys of the writers that we know, and the objects that are not logs.

Any date in a key helps to find its object. Only a known layout's date is also the period of the object's
records: what an undated one is stamped with, and what a doubtful time is held against.
"""

import re
from enum import Enum, auto
from functools import lru_cache

from hydration_core.finding.dates import DIGITS
from hydration_core.record import HOUR_MS
from hydration_core.storage.base import StoredObject

_NOT_LOGS = re.compile(
    r"(?:^|/)(?:CloudTrail-Digest/|(?:_SUCCESS|\.DS_Store|aws-logs-write-test|ELBAccessLogTestFile"
    r"|logstash-programmatic-access-test-object-[0-9]+)\Z)"
)


class Layout:
    """A key must have the first of `steps`. Each further one that it has makes its period finer."""

    def __init__(
        self,
        name: str,
        *steps: str,
        always_utc: bool = False,
        host_zone: bool = False,
        under: str = "",
        then: str = "",
        lasts_hours: int = 0,
    ) -> None:
        self.name = name
        self.steps = steps
        self.always_utc = always_utc
        # Its writer uses the host's zone unless it is told otherwise.
        self.host_zone = host_zone
        # Text that must stand before the date, and a pattern for what must follow it.
        self.under = under
        self.then = then
        # Its writer can be set to keep an object open for so much longer than the key's period.
        self.lasts_ms = lasts_hours * HOUR_MS
        self.pattern = _compile(steps[0] + "".join(f"\0{step}" for step in steps[1:]), then)


def _compile(template: str, then: str) -> re.Pattern[str]:
    """A NUL in the template makes all that follows it optional."""
    pattern = re.escape(template).replace("\0", "(?:") + ")?" * template.count("\0")
    for unit, digits in DIGITS.items():
        pattern = pattern.replace(f"%{unit}", f"(?P<{unit}>{digits})", 1).replace(f"%{unit}", f"(?P={unit})")
    return re.compile(f"(?<![^/]){pattern}{then}")


# Not a time of day: a log named 20240703_093000.log was opened then, and may go on for weeks.
_FLUENTD_INDEX = r"(?![0-9]{6}|[0-9]{4}\.log)(?=[0-9]+(?:\.[^/]*)?\Z)"
FLUENTD_FILE = re.compile(rf"(?<![^/])[0-9]{{8,14}}_{_FLUENTD_INDEX}")
# Its daily and hourly names.
FLUENTD_LASTING_FILE = re.compile(rf"(?<![^/])[0-9]{{8}}(?:[0-9]{{2}})?_{_FLUENTD_INDEX}")
FLUENTD_DAILY = Layout("Fluentd, daily", "%Y%m%d_", host_zone=True, then=_FLUENTD_INDEX, lasts_hours=7 * 24)
FLUENTD_HOURLY = Layout("Fluentd, hourly", "%Y%m%d%H_", host_zone=True, then=_FLUENTD_INDEX, lasts_hours=12)
LAYOUTS = (
    Layout("native", "%Y%m%d/", "%H/", always_utc=True),
    Layout("Datadog", "dt=%Y%m%d/", "hour=%H/", always_utc=True),
    Layout("ALB or CloudTrail", "%Y/%m/%d/", always_utc=True, under="AWSLogs/"),
    Layout("Firehose or Fluent Bit", "%Y/%m/%d/", "%H/", "%M/%S-object"),
    Layout("Vector", "date=%Y-%m-%d", always_utc=True),
    Layout("OpenTelemetry exporter", "year=%Y/month=%m/day=%d/", "hour=%H/", "minute=%M/", host_zone=True),
    Layout("Azure", "y=%Y/m=%m/d=%d/", "h=%H/", always_utc=True),
    Layout("Security Lake", "eventDay=%Y%m%d/", always_utc=True),
    FLUENTD_DAILY,
    FLUENTD_HOURLY,
)


class Naming(Enum):
    """What a date means that does not say for how long its object lasts."""

    # It may be a version, or when a file that lasted for months was opened or closed.
    UNKNOWN = auto()
    # The writer closes its objects within minutes, and they hold nothing later than their names.
    CLOSED = auto()
    # The writer names each object as it opens it, and mostly closes it soon. Fluentd does after its timekey.
    OPENED = auto()
    # It has folders of its own, but the writer may make one only for each week or month.
    FOLDER = auto()


# AWS names its logs after the time at which they were closed.
_AWS_NAME = re.compile(
    r"""[A-Z0-9]+\.\d{4}(-\d\d){3}\.[0-9a-zA-Z]{8,}(\.\w+)?  # CloudFront
    | .*\d{4}(-\d\d){5}-[0-9A-F]{16}                # S3 access
    | \d{12}_\w+_.+_\d{8}T\d{4}Z_.+                 # its other logs""",
    re.VERBOSE,
)
_FLUENTD_MINUTE_NAME = re.compile(r"\d{12}_\d+\.\w+")
_LOGSTASH_NAME = re.compile(r"ls\.s3\..+\.part\d+\.txt(\.gz)?")
# The time in these names is when the object was closed. A load balancer's holds the five minutes before that.
CLOUDTRAIL_NAME = re.compile(r"_CloudTrail_[^/]*_\d{8}T\d{4}Z_[^/]*\Z")
LOAD_BALANCER_NAME = re.compile(r"_elasticloadbalancing_[^/]*_(?:app|net)\.[^/]*_\d{8}T\d{4}Z_[^/]*\Z")


@lru_cache(maxsize=64)
def configured_layout(template: str) -> Layout:
    return Layout("configured", template.lstrip("/"))


def has_aws_name(key: str) -> bool:
    return _AWS_NAME.fullmatch(key.rpartition("/")[2]) is not None


def naming_of(key: str) -> Naming:
    name = key.rpartition("/")[2]
    if has_aws_name(key) or _FLUENTD_MINUTE_NAME.fullmatch(name):
        return Naming.CLOSED
    return Naming.OPENED if _LOGSTASH_NAME.fullmatch(name) else Naming.UNKNOWN


def holds_logs(stored: StoredObject) -> bool:
    return stored.size > 0 and not _NOT_LOGS.search(stored.key)
