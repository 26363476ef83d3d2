"""A forward proxy, as HTTPS_PROXY names one. Whatever host is asked for, it connects to one loopback port."""

import contextlib
import select
import socket
import socketserver
import threading


class ForwardProxy(socketserver.ThreadingTCPServer):
    """`heads` has each connection's first request, up to its body."""

    daemon_threads = True

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream_port, self.heads = upstream_port, []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n")) + b"\r\n"
        self.server.heads.append(head.decode())
        client, upstream = self.connection, socket.create_connection(("127.0.0.1", self.server.upstream_port))
        with upstream, contextlib.suppress(OSError):
            if head.startswith(b"CONNECT"):
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(head)
            while data := (ready := select.select([client, upstream], [], [])[0][0]).recv(1 << 16):
                (upstream if ready is client else client).sendall(data)
