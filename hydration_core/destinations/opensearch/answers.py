"""What the server answers, as far as we read it."""

import msgspec

from hydration_core.destinations.transport import Answer


class Cause(msgspec.Struct):
    type: str = ""
    reason: str | None = None

    def __str__(self) -> str:
        return f"{self.type}: {self.reason}" if self.reason else self.type


class Item(msgspec.Struct):
    status: int
    error: Cause = msgspec.field(default_factory=Cause)


class Shards(msgspec.Struct):
    total: int = 0
    successful: int = 0
    failed: int = 0


class Hit(msgspec.Struct):
    id: str = msgspec.field(name="_id")


class Hits(msgspec.Struct):
    hits: list[Hit] = []


class Body(msgspec.Struct):
    shards: Shards | None = msgspec.field(name="_shards", default=None)
    hits: Hits = msgspec.field(default_factory=Hits)
    scroll_id: str = msgspec.field(name="_scroll_id", default="")
    timed_out: bool = False
    items: list[dict[str, Item]] = []
    error: Cause | None = None
    acknowledged: bool | None = None


def parse(answer: Answer) -> Body:
    try:
        return msgspec.json.decode(answer.text, type=Body)
    except msgspec.DecodeError:
        return Body()


def error_type(answer: Answer) -> str:
    return (parse(answer).error or Cause()).type
