"""What a call does, which decides who may make it and whether it is audited."""

from enum import Enum, auto


class Access(Enum):
    # It gives names, states and counters. Any token may make it.
    REPORT = auto()
    # It shows log content. It needs a full token, and is audited.
    LOOK = auto()
    # As LOOK, and the token must also have the destination, if the request or the job has one.
    CHANGE = auto()
