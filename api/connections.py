"""The API's connections. Waitress reads each request whole before a thread gets it, so slow clients hold none."""

import socket
import time
from typing import Any

from waitress import wasyncore
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.receiver import ChunkedReceiver
from waitress.server import create_server

from api.calls import LARGEST_BODY, THREADS

# From a request's first byte to its last.
REQUEST_SECONDS = 30.0
# Longer than the 60 s for which load balancers keep an idle connection.
IDLE_SECONDS = 75.0
# For each process. Past it, the connection that has kept us waiting longest makes room.
MOST_CONNECTIONS = 1000

_HEADER_BYTES = 64 * 1024
# A body that is too large is read to its end up to this size, since many clients look for no answer before that.
_DISCARDED_BYTES = 64 << 20
_TOO_LARGE = LARGEST_BODY + 2


class _Body(OverflowableBuffer):
    """Keeps just enough of a body that is too large for the app to refuse it."""

    def append(self, s: bytes) -> None:
        if room := _TOO_LARGE - len(self):
            super().append(s[:room])


class _Request(HTTPRequestParser):
    def __init__(self, adj: Adjustments) -> None:
        super().__init__(adj)
        self.started = time.time()

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.completed or not self._is_not_worth_reading():
            return consumed
        self.completed, self.expect_continue = True, False
        self.headers = {**self.headers, "CONNECTION": "close", "CONTENT_LENGTH": str(_TOO_LARGE)}
        return len(data)

    def _is_not_worth_reading(self) -> bool:
        body = self.body_rcv
        # Waitress holds a chunk's first line and the trailer in memory, however long they are.
        if isinstance(body, ChunkedReceiver) and len(body.control_line) + len(body.trailer) > _HEADER_BYTES:
            return True
        most = LARGEST_BODY if self.expect_continue else _DISCARDED_BYTES
        return max(self.content_length, self.body_bytes_received) > most


class _Connection(HTTPChannel):
    parser_class = _Request

    def service(self) -> None:
        # A client that sends requests ahead and reads no answer would pile the answers up, and then block a thread.
        if len(self.requests) > 1:
            self.requests[0].headers = {**self.requests[0].headers, "CONNECTION": "close"}
        super().service()

    def waiting_since(self) -> float:
        """Waitress's own timeout starts again with every byte, so a client that trickles would never meet it."""
        return self.request.started if isinstance(self.request, _Request) else self.last_activity

    def is_overdue(self) -> bool:
        return time.time() - self.waiting_since() > (REQUEST_SECONDS if self.request else IDLE_SECONDS)


class Connections:
    def __init__(self, app: Any, listener: socket.socket) -> None:
        self._sockets: dict[int, Any] = {}
        server: Any = create_server(
            app,
            self._sockets,
            sockets=[listener],
            threads=THREADS,
            ident="hydration",
            backlog=2048,
            max_request_header_size=_HEADER_BYTES,
            # A body that is larger waits in a temporary file.
            inbuf_overflow=_HEADER_BYTES,
            log_socket_errors=False,
            # This module keeps these three limits, so waitress's own are set out of reach.
            connection_limit=2 * MOST_CONNECTIONS,
            max_request_body_size=2**63,
            channel_timeout=int(2 * IDLE_SECONDS),
        )
        self._server = server
        self._server.channel_class = _Connection

    def serve_briefly(self) -> None:
        wasyncore.loop(timeout=0.2, use_poll=True, map=self._sockets, count=1)
        waiting = sorted((each for each in self._open() if not each.requests), key=_Connection.waiting_since)
        surplus = len(self._open()) - MOST_CONNECTIONS
        for rank, each in enumerate(waiting):
            if rank < surplus or each.is_overdue():
                each.handle_close()

    def stop_accepting(self) -> None:
        wasyncore.dispatcher.close(self._server)

    def is_answering(self) -> bool:
        return any(each.requests or each.total_outbufs_len for each in self._open())

    def _open(self) -> list[_Connection]:
        return list(self._server.active_channels.values())
