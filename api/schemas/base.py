"""What all request bodies share: strict JSON types, `null` for absent, and errors in one line."""

import re
import uuid
from collections.abc import Iterator
from enum import Enum
from typing import Any, ClassVar, NamedTuple

from marshmallow import Schema, ValidationError, fields, pre_load, validate

INT64 = 2**63 - 1


class Fault(Enum):
    """The faults that code must tell apart. marshmallow passes them on in place of its own messages."""

    UNKNOWN = "unknown field"
    MISSING = "is required"


class Problem(NamedTuple):
    # Such as filters[0].value, or empty for the whole body.
    field: str
    fault: Fault | str

    def __str__(self) -> str:
        text = self.fault.value if isinstance(self.fault, Fault) else self.fault
        text = text[0].lower() + text[1:].removesuffix(".")
        return f"{self.field}: {text}" if self.field else text


class Body(Schema):
    error_messages: ClassVar[dict[str, Any]] = {"unknown": Fault.UNKNOWN, "type": "must be an object"}  # type: ignore[misc]

    def on_bind_field(self, field_name: str, field_obj: "fields.Field[Any]") -> None:
        field_obj.error_messages = field_obj.error_messages | {"required": [Fault.MISSING]}

    @pre_load
    def drop_nulls(self, data: Any, **_: Any) -> Any:
        return without_nulls(data)


class Integer(fields.Integer):
    def __init__(self, least: int = 0, most: int = INT64, **options: Any) -> None:
        within = validate.Range(least, most, error="must be from {min} to {max}")
        super().__init__(
            strict=True, validate=within, error_messages={"invalid": "must be an integer"}, **options
        )


class Boolean(fields.Boolean):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("must be true or false")
        return value


class JobId(fields.String):
    def __init__(self) -> None:
        super().__init__(required=True, data_key="jobId", metadata={"format": "uuid"})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if not isinstance(value, str) or not re.fullmatch(
            r"(?ai)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", value
        ):
            raise ValidationError("must be a job's UUID, as hydrate returned it")
        return str(uuid.UUID(value))


def one_of(*choices: str) -> validate.OneOf:
    return validate.OneOf(choices, error=f"must be one of {', '.join(filter(None, choices))}")


def without_nulls(data: Any) -> Any:
    return (
        {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data
    )


def first_problem(error: ValidationError) -> Problem:
    """An unknown field comes first, since it is often a required one misspelt."""
    return min(_problems(error.messages, ""), key=lambda problem: problem.fault is not Fault.UNKNOWN)


def _problems(messages: Any, where: str) -> Iterator[Problem]:
    if not isinstance(messages, dict):
        yield Problem(where.removeprefix("."), messages[0])
        return
    for key, inner in messages.items():
        step = f"[{key}]" if isinstance(key, int) else f".{key[:100]}"
        yield from _problems(inner, where if key == "_schema" and inner != [Fault.UNKNOWN] else where + step)
