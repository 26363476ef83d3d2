import base64
import ssl
import threading
import time
from email.utils import formatdate

import pytest
import trustme

from hydration_core.destinations.errors import BusyError, RefusedError
from hydration_core.destinations.http import Client, retry_after
from hydration_core.destinations.proxies import proxy_for
from hydration_core.destinations.settings import OtlpSettings
from tests.core.destinations.lines import Job, counts, line
from tests.support.forward_proxy import ForwardProxy
from tests.support.otlp import Receiver


def send(url, **more):
    return Job(OtlpSettings(url=url, max_age="unlimited", **more)).replay([line()], patience=0)


@pytest.fixture
def private_ca(tmp_path):
    """Starts a receiver with a certificate for the given host, and gives it with the CA's file."""
    authority, file = trustme.CA(), str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(file)

    def serve(host):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(host).configure_cert(context)
        return Receiver(tls=context)

    return serve, file


def test_a_request_is_gzipped_with_a_length_and_the_configured_credentials(receiver):
    send(receiver.url, headers={"Kf-Api-Key": "from-a-file\n"}, username="me", password="pä:ss\n")
    (request,) = receiver.requests
    assert request.headers["Kf-Api-Key"] == "from-a-file"
    assert request.headers["Authorization"] == "Basic " + base64.b64encode("me:pä:ss".encode()).decode()
    assert request.headers["Content-Encoding"] == "gzip"
    assert int(request.headers["Content-Length"]) > 0


def test_one_connection_serves_many_jobs(receiver):
    receiver.script = [(503, {}, b"busy"), 204]
    assert [send(receiver.url).delivered for _ in range(4)] == [0, 1, 1, 1]
    assert receiver.accepted == 1


def test_a_private_ca_is_trusted_only_when_it_is_named(private_ca):
    serve, file = private_ca
    with serve("127.0.0.1") as receiver:
        error = send(receiver.url).error
        assert isinstance(error, RefusedError)
        assert "set ca_file" in str(error)
        assert receiver.requests == []
        assert counts(send(receiver.url, ca_file=file)) == (1, 0, 0)


def test_a_certificate_for_another_host_is_refused(private_ca):
    serve, file = private_ca
    with serve("other.example.com") as receiver:
        error = send(receiver.url, ca_file=file).error
    assert isinstance(error, RefusedError)
    assert "mismatch" in str(error)


@pytest.mark.parametrize(("name", "cause"), [("missing", "No such file"), ("text", "no PEM certificate")])
def test_an_unusable_ca_file_is_named(receiver, tmp_path, name, cause):
    (tmp_path / "text").write_text("not a certificate")
    error = send(receiver.url, ca_file=str(tmp_path / name)).error
    assert isinstance(error, RefusedError)
    assert "ca_file" in str(error)
    assert cause in str(error)


def test_https_to_a_plain_server_says_so(receiver):
    error = send(receiver.url.replace("http:", "https:"), timeout="2s").error
    assert "does not speak TLS" in str(error)


def test_a_redirect_is_not_followed(receiver):
    with Receiver() as elsewhere:
        receiver.status = (307, {"Location": elsewhere.url})
        error = send(receiver.url).error
    assert isinstance(error, RefusedError)
    assert "307: a redirect" in str(error)
    assert elsewhere.requests == []


def test_a_server_that_never_answers_runs_into_the_timeout(receiver):
    over = threading.Event()
    receiver.hook = lambda _: over.wait()
    error = send(receiver.url, timeout="1s").error
    over.set()
    assert isinstance(error, BusyError)
    assert "timeout of 1s" in str(error)


@pytest.mark.parametrize("is_reused_tls", [False, True])
def test_so_does_one_that_trickles_its_headers(private_ca, is_reused_tls):
    serve, file = private_ca
    with serve("127.0.0.1") if is_reused_tls else Receiver() as receiver:
        if is_reused_tls:
            send(receiver.url, ca_file=file)
        receiver.trickles = True
        outcome = send(receiver.url, ca_file=file, timeout="1s")
    assert (counts(outcome), receiver.accepted) == ((0, 0, 1), 1)
    assert "timeout of 1s" in str(outcome.error)


def test_https_goes_through_a_tunnel_and_only_the_proxy_sees_its_password(private_ca, monkeypatch):
    serve, file = private_ca
    with serve("127.0.0.1") as receiver, ForwardProxy(receiver.server_port) as proxy:
        monkeypatch.setenv("https_proxy", f"http://me:p%40ss@{proxy.address}")
        monkeypatch.setenv("no_proxy", "example.com")
        assert counts(send(receiver.url, ca_file=file)) == (1, 0, 0)
    assert proxy.heads[0].startswith(f"CONNECT 127.0.0.1:{receiver.server_port} ")
    assert f"Proxy-Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}" in proxy.heads[0]
    assert "Proxy-Authorization" not in receiver.requests[0].headers


@pytest.mark.parametrize(
    ("proxy", "kind", "words"),
    [
        ("me:hunter2@127.0.0.1:9", BusyError, "(through the proxy) is unreachable"),
        ("socks5://me:hunter2@127.0.0.1:9", RefusedError, "HTTP_PROXY must be an address"),
    ],
)
def test_a_proxy_at_fault_is_named_without_its_password(proxy, kind, words, receiver, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "example.com")
    error = send(receiver.url).error
    assert (type(error), words in str(error), "hunter2" in str(error)) == (kind, True, False)


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("*", "loki", True),
        ("a, Example.com", "logs.example.com", True),
        (".example.com", "example.com:3100", True),
        ("example.com", "notexample.com", False),
        ("loki:3100", "loki:3100", True),
        ("loki:3100", "loki:3101", False),
        ("10.0.0.0/8", "10.1.2.3:9200", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("::1", "[::1]:9200", True),
    ],
)
def test_no_proxy_takes_names_domains_ports_and_networks(no_proxy, host, is_direct, monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert proxy_for(f"https://{host}/path") == (None if is_direct else ("http://proxy:3128", ""))


def test_an_answer_that_breaks_off_is_not_a_success(receiver):
    receiver.script = [(200, {"Content-Length": 50, "Connection": "close"}, b"\n")]
    outcome = send(receiver.url)
    assert isinstance(outcome.error, BusyError)
    assert counts(outcome) == (0, 0, 1)


def test_a_huge_answer_is_cut_off_and_the_next_request_is_unharmed(receiver):
    receiver.script = [(500, {}, b"x" * (20 << 20))]
    client = Client("backend", OtlpSettings(url=receiver.url, max_age="1d"))
    assert len(client.request("POST", receiver.url, b"").body) < 5 << 20
    assert counts(send(receiver.url)) == (1, 0, 0)


def test_the_backends_words_become_one_short_line_without_any_secret(receiver):
    basic = base64.b64encode(b'me:pass"word').decode()
    echoed = [
        "in-header",
        "in-query",
        "token-in-the-path-0123",
        'pass"word',
        'pass\\"word',
        "pass%22word",
        basic,
    ]
    receiver.status = (
        403,
        {},
        ("denied\r\n\x1b[2J " + " ".join(echoed) + " tenant 0" + " pad" * 999).encode(),
    )
    url = f"{receiver.root}/token-in-the-path-0123?key=in-query"
    headers = {"X-Auth": "Token in-header", "AccountID": "0"}
    message = str(send(url, headers=headers, username="me", password='pass"word').error)
    assert message.startswith("destination backend answered 403: denied [2J" + " ***" * 7 + " tenant 0 pad")
    assert len(message) < 400


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), (" 0.5", 0.5), ("9" * 400, 3600), ("Wed, 21 Oct 2015 07:28:00 GMT", 0)]
    + [(text, None) for text in ("", "soon", "-1", "nan", "Wed, 21 Oct 99999 07:28:00 GMT")],
)
def test_retry_after_is_read_as_seconds_or_a_date(header, seconds):
    assert retry_after(header) == seconds


def test_a_date_in_retry_after_counts_from_now():
    assert 500 < retry_after(formatdate(time.time() + 600, usegmt=True)) <= 600
