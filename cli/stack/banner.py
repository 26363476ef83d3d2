"""What `up` prints. It names the files that hold the secrets, since its output often ends up in a log."""

import contextlib
import os
import shlex
import shutil
import sys
from pathlib import Path

from cli.sample.archive import ARCHIVE, ARCHIVES
from cli.stack.folders import default_state_folder
from cli.stack.stack import Plan, Stack
from hydration_core.text import printable

_ARCHIVES_SHOWN = 5


def say(*lines: str) -> None:
    # Unbuffered, and never failing: the stack must still stop in order when its terminal has gone.
    with contextlib.suppress(OSError):
        os.write(
            sys.stdout.fileno(), "".join(f"{printable(line)}\n" for line in lines).encode(errors="replace")
        )


def welcome(plan: Plan, stack: Stack, archives: list[str] | None) -> None:
    """`archives` is None for the sample."""
    token, folder = shlex.quote(str(stack.token_file)), stack.state.folder
    elsewhere = folder != default_state_folder().resolve()
    say(
        f"hydration is up, with {plan.workers} worker {'process' if plan.workers == 1 else 'processes'}.",
        "",
        f"  Console   {stack.url}/hydration/",
        f"  API       {stack.url}/hydration/query/",
        f"            token: cat {token}",
        f"  Flower    {stack.flower_url}/",
        f"            user: hydration, password: cat {shlex.quote(str(stack.password_file))}",
        f"  Archives  {_summarise(archives)}",
        f"  Logs      {stack.state.logs}",
        "",
        "In another terminal:",
        "",
        f'  curl -H "Authorization: Bearer $(cat {token})" {stack.url}/hydration/query/list-archives',
        "",
        *([f"  export HYDRATION_STATE={shlex.quote(str(folder))}"] if elsewhere else []),
        f"  {_program()} archives{f' {ARCHIVE}' if archives is None else ''}",
        "",
        "Ctrl-C stops it.",
    )


def _summarise(archives: list[str] | None) -> str:
    if archives is None:
        return f"{', '.join(ARCHIVES)}: a sample incident on 2024-07-03 (--config serves your own)"
    if not archives:
        return "none yet: each folder directly under the storage's url is an archive"
    more = len(archives) - _ARCHIVES_SHOWN
    return ", ".join(archives[:_ARCHIVES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _program() -> str:
    """After `make up`, the command is in a virtual environment that is not on PATH."""
    ours = Path(sys.executable).with_name("hydration")
    return "hydration" if shutil.which("hydration") or not ours.exists() else shlex.quote(str(ours))
