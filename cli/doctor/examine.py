"""Runs the checks of `hydration doctor` in order, each within a time limit, whatever the others found."""

import os
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from cli.doctor import checks
from cli.stack.state import local_environment
from hydration_core import settings
from hydration_core.errors import HydrationError


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "skip"]
    name: str
    text: str


def examine(config: str | None, seconds: int) -> Iterator[Finding]:
    found: dict[str, Finding] = {}

    def run(name: str, check: Callable[[], str], *needs: str | None, fix: str = "") -> Finding:
        if unmet := [need for need in needs if need and found[need].verdict != "ok"]:
            found[name] = Finding("skip", name, f"fix {unmet[0]} first")
        else:
            found[name] = _attempt(name, check, fix, seconds)
        return found[name]

    try:
        loaded = _service_settings(config)
        source = config or os.environ.get("HYDRATION_CONFIG")
        found["settings"] = Finding("ok", "settings", f"read {source or 'the environment; there is no file'}")
    except HydrationError as error:
        loaded = _environment_alone()
        fix = "correct it in the configuration file, or in its HYDRATION_ variable"
        found["settings"] = Finding("FAIL", "settings", f"{error}. Fix: {fix}")
    yield found["settings"]

    # What the environment does not say may well be in the file that could not be read.
    def unless(given: object) -> str | None:
        return None if given else "settings"

    yield run(
        "postgres", partial(checks.postgres, loaded), unless(loaded.database_url), fix=checks.POSTGRES_FIX
    )
    yield run("schema", partial(checks.schema_version, loaded), "postgres")
    yield run("tokens", partial(checks.live_tokens, loaded), "schema", unless(loaded.admin_token))
    yield run("redis", partial(checks.redis, loaded), unless(loaded.redis_url), fix=checks.REDIS_FIX)
    yield run("workers", partial(checks.workers, loaded), "redis")
    yield run("reconciler", partial(checks.reconcilers, loaded), "redis")
    yield run(
        "storage", partial(checks.storage, loaded), unless(loaded.storage), fix=checks.storage_fix(loaded)
    )
    if found["settings"].verdict != "ok":
        yield Finding("skip", "destinations", "fix settings first")
        return
    for name, entry in loaded.destinations.items():
        is_own = name == settings.LOCAL and entry.url == loaded.database_url
        check, fix = partial(checks.destination, name, entry), checks.destination_fix(name, entry)
        yield run(f"destination {name}", check, "postgres" if is_own else None, fix=fix)


def _service_settings(config: str | None) -> settings.Settings:
    """The caller's settings or, where those name no database, the ones of the local `up`."""
    loaded = settings.load(config)
    if loaded.database_url:
        return loaded
    for name, value in local_environment().items():
        os.environ.setdefault(name, value)
    return settings.load(config)


def _environment_alone() -> settings.Settings:
    try:
        return settings.load(os.devnull)
    except HydrationError:
        return settings.Settings()


def _attempt(name: str, check: Callable[[], str], fix: str, seconds: int) -> Finding:
    findings = []

    def failure(cause: str, advice: str) -> Finding:
        return Finding("FAIL", name, f"{cause.rstrip('.')}. Fix: {advice}" if advice else cause)

    def work() -> None:
        try:
            findings.append(Finding("ok", name, check()))
        except checks.AilmentError as error:
            findings.append(failure(str(error), error.fix))
        except HydrationError as error:
            findings.append(failure(str(error), fix))
        except Exception as error:
            # Not its message, which may quote a credential.
            findings.append(failure(f"the check ended with {type(error).__name__}", fix))

    # No client's own timeouts cover everything, such as a name lookup or a server that drips its answer.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    return findings[0] if findings else failure(f"no answer within {seconds} s", fix or "raise --timeout")
