"""Finds Postgres and Redis on this machine, or installs them from conda-forge into a cache folder."""

import fcntl
import hashlib
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from cli.stack.folders import cache_folder, make_own_folder, unprivileged
from hydration_core.errors import UnavailableError

OLDEST_POSTGRES = 14
OLDEST_REDIS = 6
_ANY_POSTGRES = f"postgresql>={OLDEST_POSTGRES}"


def postgres_folder(major: int | None = None) -> Path:
    """The folder that holds `postgres` and `initdb`. Existing data needs the `major` version that made it."""
    for folder in _postgres_folders():
        found = _major_version(folder / "postgres")
        suits = found == major if major else found >= OLDEST_POSTGRES
        if suits and (folder / "initdb").exists():
            return folder
    if major is None:
        return conda_prefix(_ANY_POSTGRES) / "bin"
    return conda_prefix(f"postgresql {major}.*") / "bin"


def redis_program() -> Path:
    for name in ("redis-server", "valkey-server"):
        if (found := shutil.which(name)) and _major_version(Path(found).absolute()) >= OLDEST_REDIS:
            return Path(found).absolute()
    return conda_prefix("valkey-server") / "bin" / "valkey-server"


def conda_prefix(*specs: str) -> Path:
    """A folder in which these conda-forge packages are installed. Only the first call installs them."""
    cache = make_own_folder(cache_folder())
    prefix = _prefix(cache, *specs)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".installed").exists():
            print(f"Installing {', '.join(specs)} from conda-forge into {cache} (once)", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            command = [sys.executable, "-P", "-m", "cli.stack.conda", str(prefix), str(cache), *specs]
            # The installer holds the lock too, in case it outlives us.
            done = subprocess.run(
                command, capture_output=True, text=True, umask=0o022, pass_fds=[lock.fileno()]
            )
            if done.returncode != 0:
                reason = done.stderr.strip().rpartition("\n")[2][:300]
                reason = reason or f"the installer ended with status {done.returncode}"
                raise UnavailableError(f"cannot install {', '.join(specs)} from conda-forge: {reason}")
            (prefix / ".installed").touch()
    return prefix


def _prefix(cache: Path, *specs: str) -> Path:
    name = re.split(r"[^\w-]", specs[0])[0]
    return cache / f"{name}-{hashlib.sha256(repr(sorted(specs)).encode()).hexdigest()[:8]}"


def _postgres_folders() -> Iterator[Path]:
    if found := shutil.which("postgres"):
        yield Path(found).resolve().parent
    # Debian keeps the server off PATH.
    if pg_config := shutil.which("pg_config"):
        answer = subprocess.run([pg_config, "--bindir"], capture_output=True, text=True).stdout.strip()
        if answer:
            yield Path(answer)
            yield from sorted(Path(answer).parent.parent.glob("[0-9]*/bin"), reverse=True)
    if (_prefix(cache_folder(), _ANY_POSTGRES) / ".installed").exists():
        yield conda_prefix(_ANY_POSTGRES) / "bin"


def _major_version(program: Path) -> int:
    """0 for a program that is missing, or that `nobody` cannot run."""
    try:
        done = subprocess.run(
            [program, "--version"], capture_output=True, text=True, cwd="/", **unprivileged()
        )
    except OSError:
        return 0
    # As in "postgres (PostgreSQL) 16.2" and "Redis server v=7.0.15".
    match = re.search(r"(?:\) |v=)([0-9]+)", done.stdout)
    return int(match[1]) if match else 0
