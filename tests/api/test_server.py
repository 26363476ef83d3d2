"""The API's server, as real processes, against clients that are slow or send too much."""

import contextlib
import http.client
import socket
import subprocess
import sys

import psutil
import pytest
import requests

from cli.stack.ports import HOST, free_port
from tests.support.waiting import wait_for

# The real app's size limit, with views that need no database.
SERVER = """
import sys, time, flask
from api import connections, server
from api.calls import LARGEST_BODY
from cli.stack.ports import HOST, listen

connections.REQUEST_SECONDS, connections.MOST_CONNECTIONS = float(sys.argv[2]), 300
app = flask.Flask("test")
app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY
app.add_url_rule("/", "size", lambda: str(len(flask.request.get_data())), methods=["GET", "POST"])
app.add_url_rule("/slow", "slow", lambda: (time.sleep(0.5) or part for part in "ab"))
server.create_app = lambda service: app
server.run(None, listen(HOST, int(sys.argv[1])), int(sys.argv[3]))
"""
HALF_A_HEADER = b"GET / HTTP/1.1\r\nHost: a"
HALF_A_BODY = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\n{"


class Server(subprocess.Popen):
    def __init__(self, request_seconds, processes):
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}/"
        super().__init__([sys.executable, "-c", SERVER, *map(str, (self.port, request_seconds, processes))])

    def answers(self):
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(self.url, timeout=30).ok

    def client(self, sent):
        connection = socket.create_connection((HOST, self.port), timeout=30)
        connection.sendall(sent)
        return connection


@contextlib.contextmanager
def running(request_seconds, processes):
    with Server(request_seconds, processes) as server:
        try:
            wait_for(server.answers, "the server")
            yield server
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def patient():
    with running(600, 1) as server:
        yield server


def test_more_slow_clients_than_it_keeps_block_no_one(patient):
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(patient.client(half)) for half in (HALF_A_HEADER, HALF_A_BODY) * 200]
        assert patient.answers()
        assert slow[0].recv(1) == b""
        slow[-1].sendall(b" " * 999)
        assert slow[-1].recv(100).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(1 << 19, 200), (8 << 20, 413)])
def test_a_client_that_sends_all_before_it_listens_gets_its_answer(patient, chunked, size, status):
    with contextlib.closing(http.client.HTTPConnection(HOST, patient.port, timeout=30)) as connection:
        connection.request("POST", "/", iter([bytes(size)]) if chunked else bytes(size))
        assert connection.getresponse().status == status


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 9999999999\r\n\r\n",
        b"Content-Length: 2000000\r\nExpect: 100-continue\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n" + b"1" * 65_537,
    ],
    ids=["huge", "expected", "endless chunk size"],
)
def test_a_body_that_is_not_worth_reading_is_refused_at_once(patient, rest):
    with patient.client(b"POST / HTTP/1.1\r\nHost: a\r\n" + rest) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_requests_that_are_sent_ahead_get_one_answer(patient):
    with patient.client(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n" * 50) as client:
        assert client.makefile("rb").read().count(b"200 OK") == 1


def test_a_trickle_is_timed_out_a_dead_process_is_replaced_and_a_stop_lets_answers_finish():
    def is_cut_off():
        try:
            client.sendall(b"a")
        except ConnectionError:
            return True

    with running(0.5, 2) as server:
        with server.client(HALF_A_HEADER) as client:
            wait_for(is_cut_off, "the timeout")
        parent = psutil.Process(server.pid)
        wait_for(lambda: len(parent.children()) == 2, "both processes")
        (killed := parent.children()[0]).kill()
        wait_for(lambda: len(set(parent.children()) - {killed}) == 2, "a new process")
        answer = requests.get(server.url + "slow", stream=True, timeout=30)
        server.terminate()
        assert (answer.text, server.wait(30)) == ("ab", 0)
