"""One time limit for a whole HTTP request.

urllib3's timeouts start again with every byte, so a server that trickles its answer would never meet them.
"""

import contextlib
import socket
import threading
from contextvars import ContextVar
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection


class Deadline:
    """Breaks the connections that this thread uses inside it, once the time is up, and raises TimeoutError."""

    def __init__(self, seconds: float) -> None:
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []
        self._expired = False

    def __enter__(self) -> None:
        self._token = _current.set(self)
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        _current.reset(self._token)
        with self._lock:
            while self._sockets:
                self._sockets.pop().close()
            # Also without an error, since headers that were broken off look complete.
            if self._expired:
                raise TimeoutError

    def watch(self, connected: socket.socket) -> None:
        with self._lock:
            if self._expired:
                raise TimeoutError
            # A duplicate, since TLS and http.client both give up the original while they still use the connection.
            self._sockets.append(socket.fromfd(connected.fileno(), connected.family, connected.type))

    def _expire(self) -> None:
        with self._lock:
            self._expired = True
            for each in self._sockets:
                with contextlib.suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)


_current: ContextVar[Deadline] = ContextVar("deadline")


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        connected = super()._new_conn()
        _current.get().watch(connected)
        return connected

    def request(self, *arguments: Any, **options: Any) -> None:
        if self.sock:
            _current.get().watch(self.sock)
        super().request(*arguments, **options)


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


# For a PoolManager whose every request is made inside a Deadline.
POOL_CLASSES = {"http": _Pool, "https": _TlsPool}
