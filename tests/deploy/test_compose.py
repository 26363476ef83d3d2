import graphlib
import json
import re
import shutil
import stat
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import requests

from cli.stack.ports import HOST, free_port
from cli.stack.programs import conda_prefix, postgres_folder, redis_program
from hydration_core.db.database import Database
from tests.deploy.tools import DEPLOY, compose, output, run
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(600)]

ROLES = ("api", "worker", "reconciler", "flower")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))


def new_secrets(folder):
    output(run("sh", "compose/new-secrets.sh", cwd=folder))
    return dict(re.findall(r"(?m)^(\w+)=(.*)", (folder / ".env").read_text()))


def services(folder):
    return json.loads(output(compose(folder, "config", "--format", "json")))["services"]


def test_a_missing_secret_is_refused_by_name(folder):
    secrets = new_secrets(folder)
    for missing in secrets:
        (folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in secrets.items() if k != missing))
        done = compose(folder, "config")
        assert done.returncode != 0 and missing in done.stderr and "new-secrets.sh" in done.stderr


def test_every_password_is_a_generated_one(folder):
    secrets = set(new_secrets(folder).values())
    assert len(secrets) == 5 and all(re.fullmatch("[0-9a-f]{48}", secret) for secret in secrets)
    for service in services(folder).values():
        for name, value in service.get("environment", {}).items():
            if re.search("PASSWORD|SECRET|TOKEN", name):
                assert value in secrets
            elif re.search("DATABASE_URL|REDIS_URL", name):
                assert urlsplit(value).password in secrets


@pytest.mark.parametrize(
    "saved",
    ["POSTGRES_PASSWORD=mine", "\ufeffPOSTGRES_PASSWORD=mine\r\n", "export POSTGRES_PASSWORD='mine'\n"],
)
def test_secrets_are_private_and_are_never_replaced(folder, saved):
    (folder / ".env").write_text(saved)
    first = new_secrets(folder)
    assert services(folder)["postgres"]["environment"]["POSTGRES_PASSWORD"] == "mine"
    assert new_secrets(folder) == first
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600


def test_ports_are_on_loopback_and_nothing_keeps_workers_from_scaling(folder):
    new_secrets(folder)
    found = services(folder)
    assert {port["host_ip"] for each in found.values() for port in each.get("ports", [])} == {HOST}
    assert not {"ports", "container_name", "hostname"} & found["worker"].keys()
    assert all(found[role]["read_only"] and found[role]["tmpfs"] == ["/tmp"] for role in ROLES)
    build = found["migrate"]["build"]
    assert folder.parent.samefile(build["context"]) and (folder.parent / build["dockerfile"]).exists()


def test_the_services_start_in_their_order_replay_the_sample_and_stop(folder, postgres, image, new_container):
    (folder / ".env").write_text(f"POSTGRES_PASSWORD={urlsplit(postgres.url).password}\n")
    secrets, found = new_secrets(folder), services(folder)
    ports = {"5432": postgres.port} | {port: free_port() for port in ("6379", "9000", "8080", "5555")}
    places = ports | {
        f"{name}:{port}": f"{HOST}:{ports[port]}"
        for name, port in (("postgres", "5432"), ("redis", "6379"), ("minio", "9000"))
    }
    places |= {"/data": folder / "minio", "pg_isready": postgres_folder() / "pg_isready"}

    def container(name):
        service = found[name]
        command = service["command"]
        if name == "postgres":
            # Its image makes the user and the database. The options are only parsed, on the tests' server.
            command = [
                postgres_folder() / "postgres",
                "-C",
                "port",
                "-D",
                postgres.folder / "data",
                *command[1:],
            ]
        elif name == "redis":
            command = [redis_program(), *command[1:], "--bind", HOST, "--port", "6379"]
        elif name == "minio":
            command = [conda_prefix("minio-server") / "bin" / "minio", "--certs-dir", folder, *command]
        else:
            command = [*(service["entrypoint"] or image.entrypoint), *command]
        mounts = {each["target"]: each["source"] for each in service.get("volumes", []) if "bind" in each}
        return new_container(name, command, service.get("environment", {}), places | mounts)

    def await_health(name):
        wait_for(lambda: running[name].passes(found[name]["healthcheck"]["test"][1:]), f"a healthy {name}")

    with closing(Database(postgres.url)) as db:
        assert db.value("SELECT current_user") == found["postgres"]["environment"]["POSTGRES_USER"]
        db.rows(f"CREATE DATABASE {found['postgres']['environment']['POSTGRES_DB']}")
    running = {}
    for name in graphlib.TopologicalSorter(
        {k: v.get("depends_on", {}) for k, v in found.items()}
    ).static_order():
        for other, needed in found[name].get("depends_on", {}).items():
            if needed["condition"] == "service_completed_successfully":
                running[other].finish()
            elif needed["condition"] == "service_healthy":
                output(running[other].exec(*found[other]["healthcheck"]["test"][1:]))
        running[name] = container(name)
        running[name].start()
    running["postgres"].finish()
    (second_worker := container("worker")).start()
    for name in ("api", "worker", "reconciler"):
        await_health(name)

    api = running["api"]
    client = [
        "env",
        f"HYDRATION_URL=http://{HOST}:8080",
        f"HYDRATION_TOKEN={secrets['HYDRATION_ADMIN_TOKEN']}",
    ]
    assert output(api.exec(*client, "hydration", "archives")).split() == [
        "k8s-production",
        "k8s-raw",
        "nginx-edge",
    ]
    submit = ["hydration", "submit", "k8s-production", "--from", "2024-07-03", "--to", "2024-07-05"]
    job = json.loads(output(api.exec(*client, *submit, "--where", "level=error", "--watch", "--json")))
    summary = json.loads(job["jobSummary"])
    assert job["jobStatus"] == "DONE" and summary["deliveredLines"] == summary["filteredLines"] > 0
    wait_for(
        lambda: "2 alive, running up to 4 parts" in output(api.exec("hydration", "doctor")), "both workers"
    )
    flower, login = f"http://{HOST}:{ports['5555']}/", ("hydration", secrets["HYDRATION_FLOWER_PASSWORD"])
    assert [requests.get(flower, auth=auth, timeout=60).status_code for auth in (None, login)] == [401, 200]

    # Every `docker compose up` runs these two again.
    for name in ("migrate", "sample"):
        running[name].start()
        running[name].finish()
    for name, each in [("worker", second_worker), *((name, running[name]) for name in ROLES)]:
        each.stop(int(found[name]["stop_grace_period"].removesuffix("s")))
