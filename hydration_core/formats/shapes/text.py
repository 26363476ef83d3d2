"""A line of text: ALB, a CloudWatch export, most log files, and whatever is not valid JSON."""

from datetime import tzinfo

from hydration_core.formats.decoding import loads, may_be_too_deep
from hydration_core.formats.shapes.common import INHERITED
from hydration_core.formats.times import leading_time
from hydration_core.record import Record


def record(line: bytes, zone: tzinfo) -> Record:
    if line.startswith(b"[[") and may_be_too_deep(line):
        loads(line)  # refuses it by name, if it is JSON
    message = line[:-1].decode(errors="replace")
    time_ns = leading_time(message, zone)
    return Record(INHERITED if time_ns is None else time_ns, message, {}, {}, 0, len(line) + 64)
