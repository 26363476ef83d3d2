"""Helm, Compose and promtool, run on the files in deploy/."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from cli.stack.programs import conda_prefix

REPOSITORY = Path(__file__).parents[2]
DEPLOY = REPOSITORY / "deploy"
CHART = DEPLOY / "helm" / "hydration"
REQUIRED = {"image": {"repository": "team/hydration"}, "storageUrl": "s3://logs", "existingSecret": "keys"}
EVERYTHING = {
    "flower": {"enabled": True},
    "index": {"archives": ["a", "b"], "tokenSecret": "indexer"},
    "ingress": {"enabled": True, "host": "logs.example.com", "className": "edge", "tlsSecret": "logs-tls"},
    "keda": {"enabled": True, "prometheusUrl": "http://prometheus:9090"},
    "monitoring": {"serviceMonitor": True, "alerts": True, "dashboard": True, "labels": {"team": "sre"}},
}


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def output(done):
    assert done.returncode == 0, f"{done.args}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def helm(*arguments, values):
    program = conda_prefix("kubernetes-helm") / "bin" / "helm"
    environment = os.environ | {"KUBECONFIG": os.devnull}
    return run(program, *arguments, CHART, "--values", "-", input=json.dumps(values), env=environment)


def render(release="hydration", **values):
    """The chart's manifests, by kind and name."""
    text = output(helm("template", release, "--namespace", "audit", values=REQUIRED | values))
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text) if each}


def pods(manifests):
    """Each role's pod template."""
    templates = [
        each["spec"].get("jobTemplate", each)["spec"]["template"]
        for each in manifests.values()
        if each["kind"] in ("Deployment", "Job", "CronJob")
    ]
    return {template["spec"]["containers"][0]["name"]: template for template in templates}


def compose(folder, *arguments):
    program = conda_prefix("docker-compose") / "bin" / "docker-compose"
    return run(program, *arguments, cwd=folder, env={"PATH": os.defpath, "HOME": str(folder)})


def promtool(*arguments):
    program = shutil.which("promtool")
    assert program, "promtool is not on PATH: it comes with Prometheus, and Debian packages it"
    return output(run(program, *arguments))
