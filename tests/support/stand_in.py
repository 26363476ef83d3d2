"""What the loopback stand-ins for HTTP backends share: scripted faults, delays and a log of requests."""

import contextlib
import gzip
import http.client
import socket
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    # The body before it was unpacked.
    as_sent: bytes = b""


class StandIn(ThreadingHTTPServer):
    """Subclasses give `answer(request)`, which returns (status, headers, body).

    script     answers to give first: a status, (status, headers) or (status, headers, body)
    status     while set, the answer to everything
    delay      seconds to wait before each request is handled
    trickles   while set, an answer's headers come a byte at a time, and never end
    max_bytes  a larger body, once unpacked, is answered 413
    required   headers without which a request is answered 401
    requests   every request so far, without its body
    accepted   the number of connections so far
    """

    request_queue_size = 128

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.status, self.delay, self.max_bytes = [], None, 0.0, None
        self.required, self.requests, self._connections = {}, [], set()
        self.accepted, self.trickles = 0, False
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.close()

    def finish_request(self, request, client_address):
        self._connections.add(request)
        self.accepted += 1
        try:
            # A killed sender resets its connection.
            with contextlib.suppress(OSError):
                super().finish_request(request, client_address)
        finally:
            self._connections.discard(request)

    def respond(self, request):
        self.requests.append(Request(request.method, request.path, request.headers, b""))
        time.sleep(self.delay)
        try:
            scripted = self.status or self.script.pop(0)
        except IndexError:
            if any(request.headers.get(name) != value for name, value in self.required.items()):
                # Some backends do echo what they were sent.
                return 401, {}, f"bad credentials in {dict(request.headers)}".encode()
            if self.max_bytes is not None and len(request.body) > self.max_bytes:
                return 413, {}, b"request entity too large"
            return self.answer(request)
        given = scripted if isinstance(scripted, tuple) else (scripted,)
        return given + (None, {}, b"")[len(given) :]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = as_sent = self.rfile.read(length)
        if len(body) < length or "Transfer-Encoding" in self.headers:
            self.close_connection = True
            return
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        status, headers, answer = self.server.respond(
            Request(self.command, self.path, self.headers, body, as_sent)
        )
        self.send_response(status)
        while self.server.trickles:
            self.flush_headers()
            self.wfile.write(b"x")
            time.sleep(0.05)
        for name, value in {"Content-Length": len(answer), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer)

    do_GET = do_HEAD = do_PUT = do_DELETE = do_POST

    def log_message(self, *_):
        pass


class Proxy(StandIn):
    """Stands before a real server on loopback, so that its faults can be scripted too."""

    def __init__(self, upstream_port):
        self._upstream_port = upstream_port
        super().__init__()

    def answer(self, request):
        # The body has been unpacked. Host stays as it came, since S3 requests sign it.
        dropped = ("content-encoding", "content-length", "expect")
        headers = {name: value for name, value in request.headers.items() if name.lower() not in dropped}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._upstream_port)) as upstream:
            upstream.request(request.method, request.path, request.body, headers)
            response = upstream.getresponse()
            kept = {name: response.getheader(name, "") for name in ("Content-Type", "ETag")}
            return response.status, kept, response.read()
