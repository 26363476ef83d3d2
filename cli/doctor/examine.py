"""Runs the checks of `hydration doctor` in order, each within a time limit, whatever the others found."""

import os
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from cli.doctor import checks, storages
from cli.stack.state import local_environment
from hydration_core import settings
from hydration_core.errors import HydrationError


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "skip"]
    name: str
    text: str


class _Check(NamedTuple):
    name: str
    run: Callable[[], str]
    # It is skipped unless the checks with these names have passed.
    needs: list[str]
    # The advice for a failure that brings none of its own.
    fix: str = ""


def examine(config: str | None, seconds: int) -> Iterator[Finding]:
    loaded, of_settings = _load_settings(config)
    yield of_settings
    passed = {"settings"} if of_settings.verdict == "ok" else set()
    checks_to_run = _service_checks(loaded) + (_destination_checks(loaded) if "settings" in passed else [])
    for check in checks_to_run:
        if unmet := [need for need in check.needs if need not in passed]:
            yield Finding("skip", check.name, f"fix {unmet[0]} first")
            continue
        finding = _attempt(check, seconds)
        if finding.verdict == "ok":
            passed.add(check.name)
        yield finding
    if "settings" not in passed:
        yield Finding("skip", "destinations", "fix settings first")


def _service_checks(loaded: settings.Settings) -> list[_Check]:
    def settings_if_missing(value: object) -> list[str]:
        """A value that the environment does not give may well be in a file that could not be read."""
        return [] if value else ["settings"]

    def check(
        name: str, function: Callable[[settings.Settings], str], needs: list[str], fix: str = ""
    ) -> _Check:
        return _Check(name, partial(function, loaded), needs, fix)

    return [
        check("postgres", checks.postgres, settings_if_missing(loaded.database_url), checks.POSTGRES_FIX),
        check("schema", checks.schema_version, ["postgres"]),
        check("tokens", checks.live_tokens, ["schema", *settings_if_missing(loaded.admin_token)]),
        check("redis", checks.redis, settings_if_missing(loaded.redis_url), checks.REDIS_FIX),
        check("workers", checks.workers, ["redis"]),
        check("reconciler", checks.reconcilers, ["redis"]),
        check(
            "storage",
            storages.main_storage,
            settings_if_missing(loaded.storage),
            storages.fix("storage", loaded.storage),
        ),
        *(
            _Check(
                f"archive {name}",
                partial(storages.own_storage, loaded, name),
                [],
                storages.fix(f"archives.{name}", own),
            )
            for name, own in loaded.archive_storages.items()
        ),
        *([check("index", storages.index_storage, [], storages.INDEX_FIX)] if loaded.index else []),
    ]


def _destination_checks(loaded: settings.Settings) -> list[_Check]:
    found = []
    for name, entry in loaded.destinations.items():
        is_own_database = name == settings.LOCAL and entry.url == loaded.database_url
        needs = ["postgres"] if is_own_database else []
        run = partial(checks.destination, name, entry)
        found.append(_Check(f"destination {name}", run, needs, checks.destination_fix(name, entry)))
    return found


def _load_settings(config: str | None) -> tuple[settings.Settings, Finding]:
    """If the file is wrong, the environment's settings alone."""
    try:
        loaded = _service_settings(config)
    except HydrationError as error:
        fix = "correct it in the configuration file, or in its HYDRATION_ variable"
        return _environment_alone(), Finding("FAIL", "settings", f"{error}. Fix: {fix}")
    source = config or os.environ.get("HYDRATION_CONFIG") or "the environment; there is no file"
    return loaded, Finding("ok", "settings", f"read {source}")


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


def _attempt(check: _Check, seconds: int) -> Finding:
    name, fix = check.name, check.fix
    findings = []

    def failure(cause: str, advice: str) -> Finding:
        return Finding("FAIL", name, f"{cause.rstrip('.')}. Fix: {advice}" if advice else cause)

    def work() -> None:
        try:
            findings.append(Finding("ok", name, check.run()))
        except checks.CheckFailedError as error:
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
