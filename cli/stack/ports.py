"""Listening on a port, and finding a free one on the loopback interface."""

import os
import random
import socket

from hydration_core.errors import InvalidError

HOST = "127.0.0.1"

# A port is chosen some time before its server binds it.
_reserved: set[int] = set()


def listen(host: str, port: int) -> socket.socket:
    """A server that binds its own port retries when it is in use. This fails at once, with one line."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        # A failed name lookup has a number of its own, which is not among the system's.
        reason = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such address"
        raise InvalidError(f"cannot listen on {host} port {port}: {reason}") from None


def reserve(port: int) -> None:
    """Refuses a port that is in use. `free_port` will not pick this one at random."""
    listen(HOST, port).close()
    _reserved.add(port)


def free_port(preferred: int | None = None) -> int:
    """Below the ports that the kernel gives to clients, so that none takes it while its server restarts."""
    drawn = random.SystemRandom().sample(range(20_000, 32_000), 200)
    candidates = [preferred] if preferred else []
    for port in candidates + [port for port in drawn if port not in _reserved]:
        try:
            reserve(port)
        except InvalidError:
            continue
        return port
    raise InvalidError(f"found no free port on {HOST}")
