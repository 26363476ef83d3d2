"""Service-account tokens. These commands go straight to Postgres."""

from datetime import UTC, datetime

import click

from cli.commands.roles import config_option
from cli.database import open_database
from hydration_core import durations, settings

_LONGEST_LIFE_SECONDS = 36_500 * 86_400


def _names(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """A name that could match nothing would give a token that seems broken."""
    names = [name.strip() for name in given]
    for name in names:
        if not name or not name.isprintable():
            raise click.BadParameter("must be one line, and not empty")
        if "," in name:
            raise click.BadParameter(f"give one at a time, and repeat {option.opts[0]} for each")
    return names


def _lifetime(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    try:
        seconds = durations.seconds(text.strip())
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if not 0 < seconds <= _LONGEST_LIFE_SECONDS:
        raise click.BadParameter("must be from 1s to 100 years")
    return seconds


@click.group()
def token() -> None:
    """Create, list and revoke the tokens that the API accepts."""


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It can watch jobs, but not change them or read log content.")
@click.option(
    "--archive",
    "archives",
    multiple=True,
    metavar="GLOB",
    callback=_names,
    help="It has only these archives and their jobs, such as 'web-*'. Repeat it for more. [default: all]",
)
@click.option(
    "--destination",
    "destinations",
    multiple=True,
    metavar="NAME",
    callback=_names,
    help="It sends lines only here. Repeat it for more. [default: all]",
)
@click.option(
    "--expires", metavar="AGE", callback=_lifetime, help="It stops working after this long, such as 90d."
)
@config_option
def create(
    name: str,
    read_only: bool,
    archives: list[str],
    destinations: list[str],
    expires: int | None,
    config: str | None,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again.

    \b
    Examples:
      export HYDRATION_TOKEN=$(hydration token create on-call)
      hydration token create web --archive 'web-*' --destination local --expires 90d
    """
    from hydration_core.db import tokens

    secret = tokens.create(
        open_database(settings.load(config)),
        name,
        read_only=read_only,
        archives=archives,
        destinations=destinations,
        lifetime_seconds=expires,
    )
    click.echo(secret)


@token.command("list")
@config_option
def list_tokens(config: str | None) -> None:
    """List the tokens by name, with their limits. Expired and revoked ones are included."""
    from cli.client.tables import print_table
    from hydration_core.db import tokens

    rows = [
        [
            row["name"],
            "read-only" if row["read_only"] else "full",
            "live" if row["is_live"] else "revoked" if row["revoked_at"] else "expired",
            ",".join(row["archives"] or ["(all)"]),
            ",".join(row["destinations"] or ["(all)"]),
            *(_minute(row[column]) for column in ("created_at", "expires_at", "revoked_at")),
        ]
        for row in tokens.every(open_database(settings.load(config)))
    ]
    header = ["NAME", "ACCESS", "STATE", "ARCHIVES", "DESTINATIONS", "CREATED", "EXPIRES", "REVOKED"]
    print_table(header, rows)


@token.command()
@click.argument("name")
@config_option
def revoke(name: str, config: str | None) -> None:
    """Stop accepting a token, at once."""
    from hydration_core.db import tokens

    tokens.revoke(open_database(settings.load(config)), name)
    click.echo(f"Revoked {name}.")


def _minute(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%MZ}" if moment else "-"
