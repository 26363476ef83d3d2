"""What a container runtime puts before each line: the time, the stream, and `P` for a partial line or `F`."""

import re

_PREFIX = r"(?P<time>\d{4}-[^ \n]{15,40}+) (?P<stream>stdout|stderr) (?P<mark>[FP])(?: |$)"
PARTIAL_MARKS = (b"stdout P ", b"stderr P ")
IN_TEXT = re.compile(_PREFIX)
IN_BYTES = re.compile(_PREFIX.encode())
