"""What a real service cannot be made to do on cue: proxies, redirects and outages."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from cli.client import connection, follow, transport
from cli.client.connection import Client, connect
from cli.stack.ports import free_port
from hydration_core.errors import HydrationError, InvalidError, UnavailableError
from tests.support.stand_in import StandIn

SUMMARY = dict.fromkeys(
    ["totalHours", "listedHours", "completedHours", "filteredLines", "bytesRead", "bytesTotal"], 1
)
DONE = json.dumps(
    {
        "jobId": "j",
        "kind": "replay",
        "jobStatus": "DONE",
        "jobSummary": json.dumps(SUMMARY | {"waitingFor": None}),
    }
)


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        if answer := self.server.script.pop(0):
            status, headers, body = answer
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.script, server.paths, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(server, status):
    server.script = [(status, {"Location": f"{server.url}/elsewhere"}, ""), (200, {}, "[]")]
    with pytest.raises(InvalidError, match=r"redirects to .*/elsewhere"):
        Client(server.url, "secret").call("list-archives")
    assert len(server.paths) == 1


def test_a_loopback_service_is_never_reached_through_a_proxy(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.script = [(200, {}, "[]")]
    Client(server.url, "secret").call("list-archives")
    assert server.paths == ["/hydration/query/list-archives"]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((502, {"Content-Type": "text/html"}, "<html>\n<h1>oops</h1>"), "answered 502 Bad Gateway$"),
        ((200, {"Content-Type": "text/html"}, "<html>sign in</html>"), "did not answer with JSON"),
        ((404, {}, ""), "has no Hydration API"),
    ],
)
def test_another_servers_page_becomes_one_line(server, answer, said):
    server.script = [answer]
    with pytest.raises(HydrationError, match=said):
        Client(server.url, "secret").call("list-archives")


@pytest.mark.parametrize("tail", ["", "/", "/hydration/", "/hydration/query", "/hydration/#/jobs", " \r"])
def test_the_address_may_be_pasted_from_the_console(tail):
    assert Client(f"https://logs.test/ops{tail}", "secret\n").url == "https://logs.test/ops"


def test_a_host_may_be_named_hydration():
    assert Client("http://hydration/", "secret").url == "http://hydration"


@pytest.mark.parametrize(
    "url", ["logs.test:8080", "file:///x", "http://a:secret@logs.test", "http://logs.test:x"]
)
def test_a_wrong_address_is_refused_without_repeating_it(url):
    with pytest.raises(InvalidError, match=r"^HYDRATION_URL is not valid: write it as [^@]*$"):
        Client(url, "secret")


def test_the_local_stacks_token_goes_nowhere_else(monkeypatch):
    local = {"HYDRATION_URL": "http://127.0.0.1:8080", "HYDRATION_TOKEN": "secret"}
    monkeypatch.setattr(connection, "local_environment", lambda: local)
    monkeypatch.setenv("HYDRATION_URL", "http://127.0.0.1:8081")
    with pytest.raises(InvalidError, match="HYDRATION_TOKEN is not"):
        connect()


def test_watching_rides_out_a_503_and_a_dropped_connection(server, capsys):
    server.script = [(503, {}, "Postgres is unreachable"), None, (200, {}, DONE)]
    assert follow.follow(Client(server.url, "secret"), "j", lambda _: None)["jobStatus"] == "DONE"
    assert "trying again: Postgres is unreachable" in capsys.readouterr().err


def test_watching_gives_up_in_the_end(server, monkeypatch):
    monkeypatch.setattr(follow, "PATIENCE_SECONDS", 0)
    server.script = [(503, {}, "Postgres is unreachable")]
    with pytest.raises(UnavailableError, match=r"gave up watching.*Postgres is unreachable"):
        follow.follow(Client(server.url, "secret"), "j")


@pytest.fixture
def proxy(monkeypatch):
    """Answers in the service's place."""
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with StandIn() as server:
        server.status = (200, {}, b"[]")
        monkeypatch.setenv("http_proxy", f"me:p%40ss@127.0.0.1:{server.server_port}")
        # Loopback stands for a remote host here, so that no name is ever looked up.
        monkeypatch.setattr(transport, "_is_loopback", lambda host: False)
        yield server


def test_any_other_service_is_reached_through_the_proxy_with_its_login(proxy):
    assert Client("http://127.0.0.1:9", "secret").call("list-archives") == []
    (request,) = proxy.requests
    assert request.path == "http://127.0.0.1:9/hydration/query/list-archives"
    assert request.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


def test_no_proxy_is_honoured(proxy, server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.script = [(200, {}, "[1]")]
    assert (Client(server.url, "secret").call("list-archives"), proxy.requests) == ([1], [])


@pytest.mark.parametrize("address", ["socks5://me:secret@127.0.0.1:9", "http://me:secret@127.0.0.1:x"])
def test_a_wrong_proxy_is_refused_without_repeating_it(address, proxy, server, monkeypatch):
    monkeypatch.setenv("http_proxy", address)
    with pytest.raises(InvalidError, match=r"^HTTP_PROXY is not valid: write it as http://HOST:PORT$"):
        Client(server.url, "secret").call("list-archives")


def test_a_closed_port_is_one_plain_line():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(UnavailableError, match=f"^cannot reach {url}: Connection refused$"):
        Client(url, "secret").call("list-archives")


def test_a_private_authority_is_trusted_only_through_ssl_cert_file(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with StandIn(tls=context) as secure:
        secure.status = (200, {}, b"[]")
        with pytest.raises(InvalidError, match=r"cannot trust .* set SSL_CERT_FILE"):
            Client(secure.root, "secret").call("list-archives")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert Client(secure.root, "secret").call("list-archives") == []
