import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli.stack import programs
from cli.stack.folders import make_own_folder
from hydration_core.errors import UnavailableError
from tests.support.servers import scratch


@pytest.fixture
def machine(monkeypatch):
    """A folder that is the whole PATH, and holds the cache."""
    with scratch() as folder:
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


def script(path, output):
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)


def install_postgres(machine, major):
    folder = make_own_folder(machine / str(major) / "bin")
    for name in ("postgres", "initdb"):
        script(folder / name, f"{name} (PostgreSQL) {major}.2 (Debian)")
    script(machine / "pg_config", folder)
    return folder


def test_a_postgres_off_the_path_is_found_and_old_data_gets_its_own_version(machine, monkeypatch):
    monkeypatch.setattr(programs, "conda_prefix", lambda *specs: Path(*specs))
    older, newer = install_postgres(machine, 15), install_postgres(machine, 17)
    assert programs.postgres_folder() == newer
    assert programs.postgres_folder(15) == older
    assert programs.postgres_folder(16) == Path("postgresql 16.*/bin")


def test_servers_that_are_too_old_are_passed_over(machine, monkeypatch):
    monkeypatch.setattr(programs, "conda_prefix", lambda *specs: Path("conda"))
    install_postgres(machine, 11)
    script(machine / "redis-server", "Redis server v=5.0.7 sha=0")
    assert programs.postgres_folder() == Path("conda/bin")
    assert programs.redis_program() == Path("conda/bin/valkey-server")


def test_a_failed_install_is_one_line_and_racing_callers_then_install_once(machine, monkeypatch):
    real_run, installs = subprocess.run, []

    def run(command, **options):
        if "cli.stack.conda" not in command:
            return real_run(command, **options)
        installs.append(command)
        Path(command[4]).mkdir()
        time.sleep(0.1)  # for the other callers to arrive
        return subprocess.CompletedProcess(command, int(len(installs) == 1), "", "noise\nno route\n")

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(UnavailableError, match=r"^cannot install tool from conda-forge: no route$"):
        programs.conda_prefix("tool")
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(programs.conda_prefix, ["tool"] * 4))) == 1
    assert len(installs) == 2


CRASHES_AT_EXIT = """
import atexit, os, signal
from unittest.mock import AsyncMock, Mock

atexit.register(os.kill, os.getpid(), signal.SIGKILL)
Gateway, VirtualPackage, solve = Mock(), Mock(), AsyncMock()

async def install(records, prefix, **options):
    prefix.mkdir()
"""


def use_installer(machine, monkeypatch, source):
    (machine / "rattler.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(machine), prepend=":")


def test_a_finished_install_counts_though_the_installer_would_crash_at_exit(machine, monkeypatch):
    use_installer(machine, monkeypatch, CRASHES_AT_EXIT)
    assert (programs.conda_prefix("tool") / ".installed").exists()


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("raise OSError('no\\n route')", "no route"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "the installer ended with status -9"),
    ],
)
def test_an_unfinished_install_names_its_cause(machine, monkeypatch, step, reason):
    use_installer(machine, monkeypatch, f"{CRASHES_AT_EXIT}    {step}\n")
    with pytest.raises(UnavailableError, match=f"^cannot install tool from conda-forge: {reason}$"):
        programs.conda_prefix("tool")
