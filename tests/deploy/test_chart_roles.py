"""Starts each of the chart's pods as a process, with the command line and settings that it was given."""

import contextlib
import os
import threading

import pytest
import requests

from cli.stack.ports import HOST, free_port
from tests.deploy.tools import output, pods, render
from tests.support.client import Client, hydrate_body
from tests.support.numbered import numbered, numbers
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(600)]

CONFIG = """
[destinations.backend]
type = "otlp"
url = "{url}"
headers = {{ Kf-Api-Key = "${{BACKEND_KEY}}" }}
max_age = "unlimited"
[index]
url = "{index}"
"""
LINES = 60_000


class Pod:
    """Does the kubelet's part: variables from Secrets, files from ConfigMaps, probes and the stop."""

    def __init__(self, role, manifests, secrets, image, new_container, folder, services):
        self._spec = pods(manifests)[role]["spec"]
        (self._given,) = self._spec["containers"]
        self._ports = {port["name"]: port["containerPort"] for port in self._given.get("ports", [])}
        places = {str(port): free_port() for port in self._ports.values()} | self._mounts(manifests, folder)
        command = [*image.entrypoint, *self._given["args"]]
        self.container = new_container(role, command, self._variables(secrets), places | services)
        self.container.start()

    def _variables(self, secrets):
        variables = {}
        for source in self._given.get("envFrom", []):
            variables |= secrets[source["secretRef"]["name"]]
        for each in self._given["env"]:
            key = each.get("valueFrom", {}).get("secretKeyRef")
            variables[each["name"]] = secrets[key["name"]][key["key"]] if key else each["value"]
        return variables

    def _mounts(self, manifests, folder):
        volumes, places = {volume["name"]: volume for volume in self._spec["volumes"]}, {}
        for mount in self._given["volumeMounts"]:
            if source := volumes[mount["name"]].get("configMap"):
                places[mount["mountPath"]] = file = folder / f"{self._given['name']}-{mount['subPath']}"
                file.write_text(manifests["ConfigMap", source["name"]]["data"][mount["subPath"]])
        return places

    def url(self, port="http"):
        return self.container.moved(f"http://{HOST}:{self._ports[port]}")

    def passes(self, kind):
        probe = self._given[kind]
        if "exec" in probe:
            return self.container.exec(*probe["exec"]["command"]).returncode == 0
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(self.url(probe["httpGet"]["port"]) + probe["httpGet"]["path"], timeout=60).ok
        return False

    def await_probes(self):
        assert "livenessProbe" in self._given
        for kind in (kind for kind in self._given if kind.endswith("Probe")):
            wait_for(lambda kind=kind: self.container.require_running() or self.passes(kind), kind)

    def terminate(self):
        if hook := self._given.get("lifecycle", {}).get("preStop"):
            output(self.container.exec(*hook["exec"]["command"]))
        self.container.process.terminate()

    def await_exit(self):
        self.container.finish(self._spec["terminationGracePeriodSeconds"])


@pytest.fixture
def start(database_url, redis_url, receiver, bucket, image, new_container, tmp_path):
    receiver.required = {"Kf-Api-Key": "ingest-secret"}
    manifests = render(
        storageUrl=f"s3://{bucket}",
        config=CONFIG.format(url=receiver.url, index=tmp_path / "index"),
        index={"archives": ["-x"], "tokenSecret": "indexer"},
        database={"secretName": "postgres-app", "secretKey": "uri"},
        flower={"enabled": True},
        env=[
            {"name": name, "value": os.environ[name]} for name in ("AWS_ENDPOINT_URL", "AWS_DEFAULT_REGION")
        ],
    )
    keys = {name: os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    keys |= {
        "HYDRATION_REDIS_URL": redis_url,
        "HYDRATION_FLOWER_PASSWORD": "petal",
        "BACKEND_KEY": "ingest-secret",
    }
    secrets = {"keys": keys, "postgres-app": {"uri": database_url}}

    def start_pod(role, services=(), **more_secrets):
        return Pod(role, manifests, secrets | more_secrets, image, new_container, tmp_path, dict(services))

    return start_pod


def test_the_pods_pass_their_probes_and_a_job_outlives_a_rolling_restart(
    start, receiver, minio, bucket, postgres
):
    for key, data in numbered("a", lines=LINES):
        minio.client().put_object(Bucket=bucket, Key=key, Body=data)
    start("migrate").container.finish()
    api, worker, reconciler, flower = everyone = [
        start(role) for role in ("api", "worker", "reconciler", "flower")
    ]
    for pod in everyone:
        pod.await_probes()
    assert requests.get(flower.url(), auth=("hydration", "petal"), timeout=60).status_code == 200

    # The two commands that NOTES.txt gives.
    token = output(api.container.exec("hydration", "token", "create", "on-call")).strip()
    assert "destination backend" in output(api.container.exec("hydration", "doctor"))

    client, signalled = Client(api.url()), threading.Event()
    receiver.hook, receiver.delay = lambda _: signalled.wait(60), 0.5
    job = client.ok("hydrate", hydrate_body("a"), token=token)["jobId"]
    wait_for(lambda: receiver.of(job), "the first lines")
    worker.terminate()
    signalled.set()
    worker.await_exit()
    assert len(receiver.of(job)) < LINES
    assert not worker.passes("livenessProbe")

    receiver.delay = 0
    worker = start("worker")
    done = api.container.exec(
        "env", f"HYDRATION_URL={api.url()}", f"HYDRATION_TOKEN={token}", "hydration", "watch", job
    )
    assert done.returncode == 0, done.stderr
    assert numbers(receiver.of(job)) == list(range(LINES))

    minio.client().put_object(Bucket=bucket, Key="-x/app.log", Body=b"2024-07-03 10:20:30 hello\n")
    indexer = start("index", {"http://hydration-api:8080": api.url()}, indexer={"HYDRATION_TOKEN": token})
    indexer.container.finish()
    assert client.ok("describe-archive", {"archiveName": "-x"}, token=token)["indexedSpans"]

    postgres.stop()
    assert [api.passes("livenessProbe"), api.passes("readinessProbe")] == [True, False]
    postgres.start()
    for pod in (worker, reconciler, flower, api):
        pod.terminate()
        pod.await_exit()
