"""The commands that run the whole service on this machine."""

import contextlib
from pathlib import Path

import click

from cli.cores import usable_cores

_MOST_WORKERS = 64


@click.command()
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="HYDRATION_CONFIG",
    metavar="FILE",
    help="The configuration. Without one, the sample archives are served.",
)
@click.option(
    "--state",
    type=click.Path(path_type=Path),
    envvar="HYDRATION_STATE",
    metavar="DIR",
    help="Where jobs, tokens, hydrated lines and logs are kept. [default: ~/.local/state/hydration]",
)
@click.option(
    "--port", type=click.IntRange(1, 65535), default=8080, metavar="N", help="The API's port. [default: 8080]"
)
@click.option(
    "--workers",
    type=click.IntRange(1, _MOST_WORKERS),
    metavar="N",
    help="Worker processes. [default: one for each core]",
)
def up(config: Path | None, state: Path | None, port: int, workers: int | None) -> None:
    """Run the whole service on this machine, until Ctrl-C.

    It starts Postgres, Redis, the API, the workers, the reconciler and Flower, on loopback only, and starts
    again any that dies.

    \b
    Examples:
      hydration up
      hydration up --config hydration.toml --port 9000 --workers 8
      HYDRATION_STORAGE_URL=s3://my-bucket/cluster-a hydration up
    """
    from cli.stack import banner, stack
    from cli.stack.folders import default_state_folder
    from hydration_core import settings
    from hydration_core.catalog import archive_names

    stack.stop_on_signals()
    with contextlib.suppress(stack.Stopped):
        loaded = settings.load(config)
        archives = None
        if config or loaded.storage or loaded.archive_storages:
            loaded.require_storage()
            archives = archive_names(loaded)
        workers = workers or min(usable_cores(), _MOST_WORKERS)
        plan = stack.Plan(state or default_state_folder(), loaded, config, port, workers)
        with stack.running(plan, banner.say) as running:
            banner.welcome(plan, running, archives)
            with contextlib.suppress(stack.Stopped):
                while True:
                    running.supervisor.wait_and_restart(0.2)
            banner.say("Stopping. Running jobs go on at the next start.")


@click.command()
def demo() -> None:
    """Run a real job on a throwaway stack, and show its lines.

    It starts Postgres, Redis, the API and a worker in a temporary folder, replays the errors of a sample
    incident through the REST API, finds it again in a Fluent Bit archive and an access log, and removes
    everything. It uses none of your settings or AWS credentials.
    """
    from cli.stack import tour

    tour.run()
