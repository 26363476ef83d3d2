"""The client command that shows a token its own rights."""

from typing import Any

import click

from cli.client import output
from cli.client.connection import connect
from cli.client.request import json_option
from cli.client.tables import print_facts


@click.command()
@json_option
def whoami(as_json: bool) -> None:
    """Show the name and the limits of the token in use."""
    output.show(connect().call("whoami"), _print_account, as_json)


def _print_account(account: dict[str, Any]) -> None:
    expiry = account["expiresAtMs"]
    print_facts(
        {
            "Token": account["name"],
            "Access": "read-only" if account["readOnly"] else "full",
            "Archives": ", ".join(account["archives"] or ["(all)"]),
            "Destinations": ", ".join(account["destinations"] or ["(all)"]),
            "Expires": output.moment(expiry // 1000 * 1000) if expiry else "never",
        }
    )
