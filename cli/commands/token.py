"""Service-account tokens. These commands go straight to Postgres."""

from typing import TYPE_CHECKING

import click

from cli.commands.roles import config_option
from hydration_core import settings
from hydration_core.errors import InvalidError

if TYPE_CHECKING:
    from hydration_core.db.database import Database


@click.group()
def token() -> None:
    """Create, list and revoke the tokens that the API accepts."""


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It can watch jobs, but not change them or read log content.")
@config_option
def create(name: str, read_only: bool, config: str | None) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again.

    \b
    Example:
      export HYDRATION_TOKEN=$(hydration token create on-call)
    """
    from hydration_core.db import tokens

    click.echo(tokens.create(_database(config), name, read_only=read_only))


@token.command("list")
@config_option
def list_tokens(config: str | None) -> None:
    """List the tokens by name, revoked ones included."""
    from cli.client.tables import print_table
    from hydration_core.db import tokens

    rows = [
        [
            row["name"],
            "read-only" if row["read_only"] else "full",
            str(row["created_at"].date()),
            str(row["revoked_at"].date()) if row["revoked_at"] else "-",
        ]
        for row in tokens.every(_database(config))
    ]
    print_table(["NAME", "ACCESS", "CREATED", "REVOKED"], rows)


@token.command()
@click.argument("name")
@config_option
def revoke(name: str, config: str | None) -> None:
    """Stop accepting a token, at once."""
    from hydration_core.db import tokens

    tokens.revoke(_database(config), name)
    click.echo(f"Revoked {name}.")


def _database(config: str | None) -> "Database":
    from cli.stack.state import local_environment
    from hydration_core.db import schema
    from hydration_core.db.database import Database

    url = settings.load(config).database_url or local_environment().get("HYDRATION_DATABASE_URL")
    if not url:
        raise InvalidError("found no database: set HYDRATION_DATABASE_URL, or start `hydration up`")
    schema.require_current(db := Database(url))
    return db
