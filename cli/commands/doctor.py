"""`hydration doctor`: what is wrong with this service, and how to fix it."""

import click

from cli.commands.roles import config_option
from hydration_core import settings
from hydration_core.errors import HydrationError
from hydration_core.text import printable

_COLOURS = {"ok": "green", "FAIL": "red", "skip": "yellow"}


@click.command()
@config_option
@click.option(
    "--timeout",
    type=click.IntRange(1, 3600),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="The longest that one check may take.",
)
@click.option(
    "--probe",
    type=click.Choice(["worker", "reconciler"]),
    help="For a liveness probe: fail only if this host's process of that role has stopped its heartbeat.",
)
def doctor(config: str | None, timeout: int, probe: str | None) -> None:
    """Check all that the service needs, and say how to fix what fails.

    Run it where the workers run, with their settings. If those name no database,
    it checks the local `hydration up`. It sends no line to any destination.

    \b
    Examples:
      hydration doctor --config hydration.toml
      kubectl exec deploy/hydration-worker -- hydration doctor
    """
    if probe:
        from cli.doctor.probe import check_heartbeat

        click.echo(check_heartbeat(settings.load(config), "worker" if probe == "worker" else "reconciler"))
        return

    from cli.doctor.examine import examine

    failed = []
    for verdict, name, text in examine(config, timeout):
        click.echo(f"{click.style(f'{verdict:4}', _COLOURS[verdict])}  {printable(f'{name:20}  {text}')}")
        if verdict == "FAIL":
            failed.append(name)
    if failed:
        raise HydrationError(f"failed: {', '.join(failed)}")
