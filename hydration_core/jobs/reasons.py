"""How a reason is stored: its text in the column NAME, and the backend's words in NAME_words."""

from collections.abc import Sequence

from hydration_core.db.database import storable
from hydration_core.errors import Reason


def values(column: str, reason: Reason | None) -> dict[str, str | None]:
    """The parameters of a statement that sets both columns."""
    text, words = reason or (None, None)
    return {column: storable(text), f"{column}_words": storable(words)}


def selected(column: str) -> str:
    """SQL for both columns as one value, which is NULL or converts to a Reason."""
    return f"CASE WHEN {column} IS NOT NULL THEN ARRAY[{column}, {column}_words] END"


def from_selected(pair: Sequence[str] | None) -> Reason | None:
    return Reason(*pair) if pair else None


def shown(reason: Reason | None, *, may_read_logs: bool) -> str | None:
    if reason is None:
        return None
    return str(reason) if may_read_logs else reason.text
