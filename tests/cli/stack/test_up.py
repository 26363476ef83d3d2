import contextlib
import gzip
import json
import os
import pty
import re
import signal
import socket
import subprocess

import psutil
import pytest
import requests

from cli.client.connection import Client
from cli.client.follow import follow
from cli.client.progress import summary_of
from cli.stack.child import alive
from cli.stack.state import local_environment
from tests.support.local import Up, hydration
from tests.support.servers import scratch
from tests.support.waiting import wait_for

SAMPLES = ["k8s-production", "k8s-raw", "nginx-edge"]
INCIDENT = ["k8s-production", "--from", "2024-07-03T15:00:00Z", "--to", "2024-07-03T17:00:00Z"]
CONFIG = """
lease_seconds = 2
[storage]
url = "the state/sample"
[destinations.local]
type = "postgres"
"""


@pytest.fixture(scope="module")
def shared():
    with scratch() as folder, Up(folder) as up:
        for package in ("cli", "api", "workers"):
            (folder / f"{package}.py").write_text("raise SystemExit('the working folder was imported')")
        yield up


@pytest.fixture
def up(shared):
    return shared if shared.process and shared.process.poll() is None else shared.start()


def is_ready(up):
    with contextlib.suppress(requests.ConnectionError):
        return requests.get(f"{up.url}/readyz").ok


def survivors(processes):
    return [process for process in processes if alive(process)]


def test_the_banner_gives_working_addresses_and_no_secret(up):
    curl = re.search(r"curl .*", up.output)[0]
    answer = subprocess.run(f"{curl} --noproxy '*'", shell=True, capture_output=True, check=True)
    assert json.loads(answer.stdout) == [{"name": name} for name in SAMPLES]

    token, password = ((up.state / name).read_text().strip() for name in ("admin-token", "flower-password"))
    flower = re.search(r"Flower +(\S+)", up.output)[1]
    assert requests.get(flower).status_code == 401
    assert requests.get(flower, auth=("hydration", password)).status_code == 200
    everything = up.output + "".join(log.read_text() for log in up.state.rglob("*.log"))
    assert token not in everything and password not in everything


def test_no_other_user_can_read_a_secret_or_reach_a_port_from_outside(up):
    for path in up.state.rglob("*"):
        if path.is_file() and "sample" not in path.parts and "data" not in path.parts:
            assert path.stat().st_mode & 0o077 == 0, path
    listening = set()
    for process in up.descendants():
        with contextlib.suppress(psutil.Error):
            listening |= {each.laddr for each in process.net_connections() if each.status == "LISTEN"}
    assert len(listening) >= 3 and {address.ip for address in listening} == {"127.0.0.1"}


def test_other_commands_find_it(up, monkeypatch):
    monkeypatch.setenv("HYDRATION_STATE", str(up.state))
    found = local_environment()
    assert found["HYDRATION_URL"] == up.url
    assert found["HYDRATION_TOKEN"] == (up.state / "admin-token").read_text().strip()
    assert found["HYDRATION_STORAGE_URL"] == str(up.state / "sample")


def test_a_second_up_on_the_same_state_is_refused_and_harms_nothing(up):
    before = psutil.Process(up.process.pid).children()
    second = hydration("up", "--state", up.state, "--port", up.port)
    assert second.returncode == 1 and re.fullmatch(r"hydration: .* is already running on .*\n", second.stderr)
    assert survivors(before) == before
    assert up.run("archives").stdout.splitlines() == SAMPLES


def test_every_child_that_dies_is_started_again(up):
    names = ("postgres", "-server", "api", "worker", "reconciler", "flower", "cli.stack.leftovers")
    children = [up.child(name) for name in names]
    old = up.descendants()
    for child in children:
        child.kill()
    wait_for(lambda: not survivors(old), "the old processes to go")
    wait_for(lambda: is_ready(up), "the API")
    done = up.run("submit", *INCIDENT, "--where", "service=alertmanager", "--watch")
    assert "Delivered 2 of" in done.stderr
    wait_for(lambda: all(map(up.child, names)), "every child")
    assert "postgres was killed by signal 9; starting it again" in up.output


def test_sigterm_leaves_no_process_and_stops_postgres_cleanly(up):
    old = up.descendants()
    up.process.terminate()
    assert up.process.wait(60) == 0
    assert survivors(old) == []
    assert (up.state / "postgres" / "postgres.log").read_text().endswith("database system is shut down\n")
    assert "no service found" in up.run("jobs").stderr


def test_it_goes_on_whole_after_a_kill_in_mid_job_that_leaves_orphans(shared):
    up = shared
    up.stop()
    config = up.folder / "hydration.toml"
    config.write_text(CONFIG + "max_lines_per_second = 2000")
    up.start("--config", config.name)
    admin, token = (up.state / "admin-token").read_text(), up.run("token", "create", "kept").stdout
    client = Client(up.url, token)
    job = {"jobId": up.run("submit", *INCIDENT).stdout.strip()}
    early = wait_for(lambda: client.call("job-logs", job | {"count": 1})["lines"], "the first lines")

    old = up.descendants()
    with subprocess.Popen(["sleep", "300"], cwd=up.state / "redis") as bystander:
        try:
            up.process.send_signal(signal.SIGSTOP)
            for name in ("cli.stack.leftovers", "api", "worker"):
                up.child(name).kill()
            assert survivors([up.child("postgres"), up.child("-server"), up.child("reconciler")])
            up.process.kill()
            up.process.wait()
            config.write_text(CONFIG)
            up.start("--config", config.name)
            assert survivors(old) == [] and bystander.poll() is None
        finally:
            bystander.kill()

    summary = summary_of(follow(client, job["jobId"]))
    lines = list(client.items("job-logs", job, "lines"))
    hours = (up.state / "sample/k8s-production/20240703").glob("1[56]/*.gz")
    stored = sum(gzip.decompress(path.read_bytes()).count(b"\n") for path in hours)
    assert early[0] in lines and len(lines) == summary["deliveredLines"] == stored
    assert (up.state / "admin-token").read_text() == admin


def test_a_killed_up_leaves_nothing_running(up, monkeypatch):
    old = up.descendants()
    up.process.kill()
    up.process.wait()
    monkeypatch.setenv("HYDRATION_STATE", str(up.state))
    assert local_environment() == {}
    wait_for(lambda: not survivors(old), "the guard to end them")


@pytest.mark.parametrize("how", ["ctrl-c", "closed terminal"])
def test_its_terminal_can_stop_it_even_while_it_starts(shared, how):
    up = shared
    up.stop()
    keyboard, terminal = pty.openpty()
    up.process = subprocess.Popen(up.command, cwd=up.folder, preexec_fn=lambda: os.login_tty(terminal))
    os.close(terminal)
    wait_for(lambda: up.child("migrate") or up.child("api"), "a role", 150)
    old = up.descendants()
    with open(keyboard, "wb", buffering=0) as keys:
        if how == "ctrl-c":
            keys.write(b"\x03")
            up.process.wait(60)
    assert up.process.wait(60) == 0
    assert survivors(old) == []


@pytest.mark.parametrize(
    ("config", "named"),
    [
        (None, "cannot read the configuration"),
        ("", "no storage is set"),
        ("lease_second = 5", "lease_second"),
        ('[storage]\nurl = "no-such-folder"', "no-such-folder"),
    ],
)
def test_a_bad_configuration_gets_one_line_before_anything_is_made(tmp_path, config, named):
    if config is not None:
        (tmp_path / "bad.toml").write_text(config)
    done = hydration("up", "--config", "bad.toml", "--state", "state", cwd=tmp_path)
    assert done.returncode == 1 and named in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "state").exists()


def test_a_port_in_use_gets_one_line_before_any_server_starts():
    with scratch() as folder, socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = hydration("up", "--state", folder, "--port", port)
        assert done.stderr == f"hydration: cannot listen on 127.0.0.1 port {port}: address already in use\n"
        assert not (folder / "postgres").exists()
