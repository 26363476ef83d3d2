"""The call that tells a token its own rights."""

from typing import Any

from api.access import Access
from api.calls import call
from api.context import Context
from api.schemas import answers
from hydration_core.jobs.report import unix_ms


@call("whoami", None, answers.Account(), Access.REPORT, narrows_itself=True)
def whoami(context: Context, body: dict[str, Any]) -> Any:
    """The token's name and limits."""
    account = context.account
    return {
        "name": account.name,
        "readOnly": account.read_only,
        "archives": account.archives,
        "destinations": account.destinations,
        "expiresAtMs": unix_ms(account.expires_at),
    }
