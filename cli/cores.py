"""How many processes are worth running."""

import os


def usable_cores() -> int:
    """On Linux, only those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
