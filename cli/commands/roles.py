"""One process for each role of the service."""

import os
import sys
from typing import TYPE_CHECKING

import click

from cli.stack.ports import listen
from hydration_core import logs, settings

if TYPE_CHECKING:
    from hydration_core.service import Service

config_option = click.option(
    "--config", metavar="FILE", help="The configuration file. Default: $HYDRATION_CONFIG."
)
host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


@click.command()
@config_option
@host_option
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option("--processes", type=click.IntRange(1), default=2, show_default=True, help="Server processes.")
def api(config: str | None, host: str, port: int, processes: int) -> None:
    """Serve the REST API and the web console."""
    from api import server

    service = _start(config)
    service.settings.require_storage()
    server.run(service, listen(host, port), processes)


@click.command()
@config_option
@click.option("--concurrency", type=click.IntRange(1), help="Worker processes. Default: one for each core.")
def worker(config: str | None, concurrency: int | None) -> None:
    """Replay the parts of jobs. SIGTERM makes it checkpoint and exit within 10 s."""
    from workers.worker import run

    sys.exit(run(_start(config), concurrency or os.cpu_count() or 1))


@click.command()
@config_option
def reconciler(config: str | None) -> None:
    """Recover lost work, enforce retention and call the webhook."""
    from workers.reconciler import run

    run(_start(config))


@click.command()
@config_option
@host_option
@click.option("--port", type=click.IntRange(0, 65535), default=5555, show_default=True)
def flower(config: str | None, host: str, port: int) -> None:
    """Serve Flower, read-only. Sign in as hydration, with $HYDRATION_FLOWER_PASSWORD."""
    from hydration_core.service import check_redis, redis_client
    from workers.monitor import run

    loaded = settings.load(config)
    loaded.require("redis_url", "flower_password")
    logs.configure(loaded.log_level)
    check_redis(redis_client(loaded.redis_url))
    run(loaded.redis_url, loaded.flower_password, listen(host, port))


@click.command()
@config_option
def migrate(config: str | None) -> None:
    """Bring the database's schema up to date. Safe to run again, or twice at once."""
    from hydration_core.db import schema
    from hydration_core.db.database import Database

    loaded = settings.load(config)
    loaded.require("database_url")
    before, after = schema.migrate(Database(loaded.database_url))
    click.echo(f"The schema is at version {after}" + ("." if before == after else f", up from {before}."))


def _start(config: str | None) -> "Service":
    from hydration_core.db import schema
    from hydration_core.service import Service, check_redis

    service = Service(settings.load(config))
    logs.configure(service.settings.log_level)
    schema.require_current(service.db)
    service.db.close()
    check_redis(service.redis)
    return service
