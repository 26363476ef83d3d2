"""A real `hydration up` with a few archives, and a way to run commands against it."""

import gzip
import json
import shlex
import sys
from types import SimpleNamespace

import pytest

from cli.main import main
from tests.support.local import Up
from tests.support.numbered import T0, key_of, packed, put
from tests.support.servers import scratch

TOKEN = "the-callers-own-token-0123456789"
RANGE = "--from 2024-07-03T10:00:00Z --to 2024-07-03T13:00:00Z"
ODD_NAME = "[red]odd\x1b[2J"
ODD_TEXT = "\x1b]0;title\x07 [/bold] :smile: \x9b2J \u202e\nsecond line"
CONFIG = """
default_destination = "local"
[storage]
url = "bucket"
[destinations.slow]
type = "postgres"
max_lines_per_second = 20
"""


def write(path, hour, messages, level=lambda n: "error" if n % 10 == 0 else "info"):
    lines = (
        {
            "timestamp": f"2024-07-03T{hour}:00:00.{n:06}Z",
            "message": text,
            "labels": {"level": level(n)},
            "n": n,
        }
        for n, text in enumerate(messages)
    )
    target = path / f"20240703/{hour}/part.json.gz"
    target.parent.mkdir(parents=True)
    target.write_bytes(gzip.compress("".join(f"{json.dumps(line)}\n" for line in lines).encode()))


@pytest.fixture(scope="module")
def up():
    with scratch() as folder, Up(folder, HYDRATION_ADMIN_TOKEN=TOKEN) as up:
        (folder / "hydration.toml").write_text(CONFIG)
        for hour in (10, 11):
            write(folder / "bucket/shop", hour, [f"line {n}" for n in range(1250)])
        write(folder / "bucket" / ODD_NAME, 10, [ODD_TEXT], level=lambda n: ODD_TEXT)
        # One timeless record follows a line from before the range, and two follow one in it.
        early, in_range, timeless = {"ts": T0 - 1}, {"ts": T0}, {"msg": "timeless"}
        put(folder / "bucket", key_of("timeless", 0), packed([early, timeless, in_range, timeless, timeless]))
        put(folder / "bucket", "unreadable/2024/07/03/x", b"\0\1\2\3" * 20)
        yield up.start("--config", "hydration.toml")


@pytest.fixture
def run(up, monkeypatch, capsys):
    """Runs a command in this process, which is much quicker than starting one."""
    monkeypatch.setenv("HYDRATION_STATE", str(up.state))

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["hydration", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == status, err
        return SimpleNamespace(out=out, err=err, json=lambda: json.loads(out))

    return run
