"""The `hydration` command. Each subcommand is imported only when it is named, so that all start fast."""

import importlib
import sys

import click

from hydration_core.errors import HydrationError
from hydration_core.text import printable

# Section of the help page -> command -> its module in cli.commands.
SECTIONS = {
    "On one machine": {"demo": "local", "up": "local", "scan": "scan"},
    "Talk to a service": {
        "archives": "look",
        "estimate": "look",
        "preview": "look",
        "submit": "jobs",
        "jobs": "jobs",
        "watch": "jobs",
        "pause": "jobs",
        "resume": "jobs",
        "cancel": "jobs",
        "retry": "jobs",
        "refresh": "jobs",
        "purge": "jobs",
        "logs": "look",
        "counts": "look",
        "whoami": "account",
        "index": "index",
        "drop-index": "index",
    },
    "Run a service": {
        "api": "roles",
        "worker": "roles",
        "reconciler": "roles",
        "flower": "roles",
        "migrate": "roles",
        "token": "token",
        "audit": "audit",
        "doctor": "doctor",
    },
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl([(name, each.get_short_help_str(70)) for name, each in commands.items()])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hydration")
def hydration() -> None:
    """Replays archived logs from S3 into a log backend. To see it work, run `hydration demo`."""


def main() -> None:
    try:
        sys.exit(hydration.main(prog_name="hydration", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except HydrationError as error:
        _fail(str(error), 1)
    except click.Abort:
        sys.exit(130)


def _fail(message: str, status: int) -> None:
    click.echo(f"hydration: {printable(message)}", err=True)
    sys.exit(status)
