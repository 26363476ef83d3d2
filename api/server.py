"""The API role: the Flask app in processes that gunicorn keeps alive, each serving with waitress."""

import logging
import os
import resource
import socket
import time
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.base import Worker

from api.app import create_app
from api.connections import MOST_CONNECTIONS, Connections
from hydration_core.service import Service

_STOP_SECONDS = 12


class _Process(Worker):  # type: ignore[misc]
    """gunicorn's own threads wait for a request without a timeout, so a few slow clients would take them all."""

    def run(self) -> None:
        connections = Connections(self.wsgi, self.sockets[0].sock)
        while self.alive and os.getppid() == self.ppid:
            self.notify()
            connections.serve_briefly()
        connections.stop_accepting()
        deadline = time.monotonic() + _STOP_SECONDS
        # One more round first, for the requests that have arrived and are not read yet.
        connections.serve_briefly()
        while connections.is_answering() and time.monotonic() < deadline:
            connections.serve_briefly()


class _Log(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        """Leaves gunicorn's messages to our own handler."""
        self.error_log.propagate = True


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app


def run(service: Service, listener: socket.socket, processes: int) -> None:
    host, port = listener.getsockname()[:2]
    logging.getLogger(__name__).info("API listening on %s port %d", host, port)
    # It would warn of every request that waits for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    _allow_open_files()
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes,
        "worker_class": _Process,
        "graceful_timeout": _STOP_SECONDS,
        "logger_class": _Log,
        "control_socket_disable": True,
    }
    _Server(create_app(service), options).run()


def _allow_open_files() -> None:
    """The usual limit is 1,024, and a connection can take a temporary file each way beside its socket."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * MOST_CONNECTIONS
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
