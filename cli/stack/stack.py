"""The whole service on one machine."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cli.sample.archive import write_sample
from cli.stack import ports
from cli.stack.folders import make_own_folder
from cli.stack.roles import Role, WebRole, guarded
from cli.stack.servers import Postgres, Redis, require_reachable
from cli.stack.state import State
from cli.stack.supervisor import Supervisor
from hydration_core.errors import InvalidError
from hydration_core.settings import Settings

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Variables with these prefixes belong to some other project, and would point our libraries at its servers.
_FOREIGN_PREFIXES = ("CELERY_", "FLOWER_", "GUNICORN_")


class Stopped(KeyboardInterrupt):
    """We were asked to stop: by Ctrl-C, SIGTERM or a closed terminal."""


@dataclass(frozen=True)
class Plan:
    folder: Path
    settings: Settings
    # The file that the settings came from. With no storage in them, the stack serves the sample archive.
    config: Path | None
    port: int
    workers: int
    throwaway: bool = False


@dataclass(frozen=True)
class Stack:
    state: State
    supervisor: Supervisor
    url: str
    flower_url: str
    token_file: Path
    password_file: Path


def stop_on_signals() -> None:
    """The first signal raises Stopped. Later ones do nothing, so that they cannot cut the clean-up short."""

    def stop(*_: object) -> None:
        _ignore_signals()
        raise Stopped

    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as nohup asks
            signal.signal(number, stop)


def _ignore_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, lambda *_: None)


@contextlib.contextmanager
def running(plan: Plan, say: Callable[[str], None]) -> Iterator[Stack]:
    """Yields when the API takes jobs. Leaves no process behind."""
    require_reachable(plan.folder)
    state, supervisor = State(make_own_folder(plan.folder)), Supervisor(say)
    with contextlib.ExitStack() as cleanup:
        try:
            cleanup.enter_context(state.held())
            guard = cleanup.enter_context(guarded(state))
            cleanup.callback(supervisor.stop)
            cleanup.callback(_ignore_signals)
            # The port is checked only now, since a killed stack's API may have held it.
            ports.reserve(plan.port)
            supervisor.launch(guard)
            supervisor.keep_running(guard)
            stack = _start(plan, state, supervisor)
        except OSError as error:
            raise InvalidError(f"cannot use {error.filename or state.folder}: {error.strerror}") from None
        yield stack


def _start(plan: Plan, state: State, supervisor: Supervisor) -> Stack:
    postgres = Postgres(state.folder / "postgres", durable=not plan.throwaway)
    redis = Redis(state.folder / "redis")
    for server in (postgres, redis):
        supervisor.launch(server)
        supervisor.await_ready(server)
        supervisor.keep_running(server)

    flower_port = ports.free_port()
    stack = Stack(
        state,
        supervisor,
        url=f"http://{ports.HOST}:{plan.port}",
        flower_url=f"http://{ports.HOST}:{flower_port}",
        token_file=state.secret("admin-token", plan.settings.admin_token),
        password_file=state.secret("flower-password", plan.settings.flower_password),
    )
    token = stack.token_file.read_text().strip()
    variables = _storage_variables(plan, state) | {
        "HYDRATION_DATABASE_URL": postgres.url,
        "HYDRATION_REDIS_URL": redis.url,
        "HYDRATION_INDEX_URL": _absolute(
            plan.settings.index.url if plan.settings.index else state.folder / "index"
        ),
        "HYDRATION_ADMIN_TOKEN": token,
        "HYDRATION_FLOWER_PASSWORD": stack.password_file.read_text().strip(),
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_PREFIXES)}
    environment = inherited | variables
    supervisor.run(Role(state, environment, "migrate"))
    state.publish(variables | {"HYDRATION_URL": stack.url, "HYDRATION_TOKEN": token})

    api = WebRole(state, environment, "api", plan.port, "/readyz")
    others = [
        Role(state, environment, "worker", "--concurrency", str(plan.workers)),
        Role(state, environment, "reconciler"),
    ]
    for role in (api, *others):
        supervisor.launch(role)
    supervisor.keep_running(*others)
    flower = WebRole(state, environment, "flower", flower_port, "/healthcheck")
    if not plan.throwaway:
        supervisor.launch(flower)
        supervisor.keep_running(flower)
    supervisor.await_ready(api)
    supervisor.keep_running(api)
    if not plan.throwaway:
        supervisor.await_ready(flower)
    return stack


def _storage_variables(plan: Plan, state: State) -> dict[str, str]:
    """With absolute paths, for commands that run in another working folder."""
    config = {"HYDRATION_CONFIG": str(plan.config.absolute())} if plan.config else {}
    if plan.settings.storage:
        storage = _absolute(plan.settings.storage.url)
    elif plan.settings.archive_storages:
        return config
    else:
        storage = str(write_sample(state.folder / "sample").parent)
    return config | {"HYDRATION_STORAGE_URL": storage}


def _absolute(url: str | Path) -> str:
    return str(url) if "://" in str(url) else os.path.abspath(os.path.expanduser(url))
