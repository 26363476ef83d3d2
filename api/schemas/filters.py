"""The filters and the query in a body."""

from typing import Any, get_args

from marshmallow import fields, post_load

from api.schemas.base import Body
from hydration_core.filters.json_form import read_filters
from hydration_core.filters.operations import operation_names
from hydration_core.filters.query import with_query
from hydration_core.filters.spec import MAX_DEPTH, MAX_FILTERS, MAX_VALUES, Filter, FilterType


class FilterSchema(Body):
    """For the OpenAPI document alone: the core reads filters, for the commands too."""

    type = fields.String(metadata={"enum": [*get_args(FilterType), ""], "description": "labels by default."})
    field = fields.String(metadata={"description": "The label or facet that a labels filter tests."})
    operation = fields.String(
        metadata={"enum": list(operation_names()), "description": "Required, except in an or and an and."}
    )
    value = fields.String(
        metadata={"description": "A pattern is a Go regular expression for the whole value."}
    )
    values = fields.List(
        fields.String(),
        metadata={"description": "In place of value, for in, word and cidr.", "maxItems": MAX_VALUES},
    )
    filters = fields.List(
        fields.Nested(lambda: FilterSchema()),
        metadata={"description": f"The members of an or or an and, up to {MAX_DEPTH} deep."},
    )


class Filters(fields.List[Filter]):
    def __init__(self) -> None:
        about = {"description": "A line must pass all of them.", "maxItems": MAX_FILTERS}
        super().__init__(fields.Nested(FilterSchema), load_default=list, metadata=about)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        return read_filters(value)


class FilterFields(Body):
    filters = Filters()
    query = fields.String(
        metadata={
            "description": "Filters as text, which are added to the others.",
            "examples": ["service in (cart, payment-service) and (status >= 500 or took > 2.5)"],
        }
    )

    @post_load
    def add_query(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        data["filters"] = with_query(data["filters"], data.pop("query", ""))
        return data
