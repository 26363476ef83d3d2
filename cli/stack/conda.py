"""Installs conda-forge packages: `python -m cli.stack.conda PREFIX CACHE SPEC...`.

It is a process of its own, so that the installer's threads never live in one that forks.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=cache / "packages", execute_link_scripts=False, show_progress=False
    )


def main() -> int:
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # the installer's errors share no base class
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # The installer's threads cannot be stopped, and may crash the process if Python shuts down under them.
    os._exit(main())
