"""What the chart renders. test_chart_roles.py runs it."""

import json
import tomllib

import pytest
import yaml

from tests.deploy.tools import CHART, EVERYTHING, REPOSITORY, REQUIRED, helm, output, pods, render

pytestmark = pytest.mark.deploy


@pytest.fixture(scope="module")
def everything():
    return render(**EVERYTHING)


def alerts(manifests):
    return manifests["PrometheusRule", "hydration-monitoring"]["spec"]["groups"][0]["rules"]


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_helm_lint_passes(values):
    assert "0 chart(s) failed" in output(helm("lint", "--strict", values=REQUIRED | values))


def test_the_default_image_tag_is_the_version_of_the_package():
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert {pod["spec"]["containers"][0]["image"] for pod in pods(render()).values()} == {
        f"team/hydration:{version}"
    }


def test_the_defaults_need_no_operator_and_hold_no_secret():
    kinds = {kind for kind, _ in render()}
    assert kinds == {"ConfigMap", "Deployment", "Job", "PodDisruptionBudget", "Service", "ServiceAccount"}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": {}}, "image.repository"),
        ({"storageUrl": ""}, "storageUrl"),
        ({"existingSecret": ""}, "existingSecret"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"keda": {"enabled": True, "selector": 'job="a"'}}, "keda.prometheusUrl"),
        ({"keda": EVERYTHING["keda"]}, "keda.selector"),
        ({"index": {"archives": ["a"]}}, "index.tokenSecret"),
        ({"workers": {"replicas": 3}}, "workers"),
        ({"worker": {"concurrency": 0}}, "concurrency"),
    ],
)
def test_a_missing_or_wrong_value_is_refused_by_name(values, named):
    done = helm("template", values=REQUIRED | values)
    assert done.returncode != 0 and named in done.stderr


def test_archives_with_their_own_urls_need_no_storage_url_and_only_job_roles_get_their_files():
    config = '[archives.gke]\nurl = "gs://logs/gke"\ncredentials_file = "/etc/hydration/credentials/key.json"'
    for role, pod in pods(render(storageUrl="", config=config, credentialsSecret="clouds")).items():
        (container,) = pod["spec"]["containers"]
        assert "HYDRATION_STORAGE_URL" not in {each["name"] for each in container["env"]}
        secrets = {each["name"]: each["secret"] for each in pod["spec"]["volumes"] if "secret" in each}
        mounted = {
            each["mountPath"]: secrets[name]
            for each in container["volumeMounts"]
            if (name := each["name"]) in secrets
        }
        assert mounted == (
            {} if role == "migrate" else {"/etc/hydration/credentials": {"secretName": "clouds"}}
        )


def test_every_pod_is_restricted_and_has_resources(everything):
    assert pods(everything).keys() == {"api", "worker", "reconciler", "flower", "migrate", "index"}
    for pod in pods(everything).values():
        spec, (container,) = pod["spec"], pod["spec"]["containers"]
        assert (
            spec["securityContext"]["runAsNonRoot"] and container["securityContext"]["readOnlyRootFilesystem"]
        )
        assert spec["enableServiceLinks"] is False and spec["automountServiceAccountToken"] is False
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert container["resources"]["limits"]["memory"]
        assert "command" not in container, "it would replace the image's entry point"
        assert spec["terminationGracePeriodSeconds"] >= 20


def test_the_migration_hook_needs_nothing_that_the_release_has_yet_to_make(everything):
    job = everything["Job", "hydration-migrate"]
    assert job["metadata"]["annotations"]["helm.sh/hook"] == "pre-install,pre-upgrade"
    spec = job["spec"]["template"]["spec"]
    assert "serviceAccountName" not in spec and spec["restartPolicy"] == "Never"
    assert spec["volumes"] == [{"name": "tmp", "emptyDir": {}}]


def test_only_the_roles_that_run_jobs_get_the_iam_role_and_the_whole_secret():
    role = {"eks.amazonaws.com/role-arn": "arn:aws:iam::111122223333:role/hydration"}
    manifests = render(serviceAccount={"annotations": role}, flower={"enabled": True})
    assert manifests["ServiceAccount", "hydration"]["metadata"]["annotations"] == role
    specs = {name: pod["spec"] for name, pod in pods(manifests).items()}
    assert (
        {name for name, spec in specs.items() if spec.get("serviceAccountName") == "hydration"}
        == {name for name, spec in specs.items() if "envFrom" in spec["containers"][0]}
        == {"api", "worker", "reconciler"}
    )


def test_an_existing_service_account_is_used_and_not_made():
    manifests = render(serviceAccount={"create": False, "name": "readers"})
    assert pods(manifests)["worker"]["spec"]["serviceAccountName"] == "readers"
    assert "ServiceAccount" not in {kind for kind, _ in manifests}


def test_each_selector_picks_its_own_role_and_no_other(everything):
    for (kind, name), manifest in everything.items():
        if kind in ("Deployment", "Service", "PodDisruptionBudget"):
            selector = manifest["spec"]["selector"].get("matchLabels", manifest["spec"]["selector"]).items()
            picked = [
                role
                for role, pod in pods(everything).items()
                if selector <= pod["metadata"]["labels"].items()
            ]
            assert picked == [name.removeprefix("hydration-")]
    selector = everything["ServiceMonitor", "hydration-monitoring"]["spec"]["selector"]["matchLabels"].items()
    found = {
        name: each["metadata"]["labels"] for (kind, name), each in everything.items() if kind == "Service"
    }
    assert [name for name, labels in found.items() if selector <= labels.items()] == ["hydration-api"]


def test_the_ingress_serves_only_our_prefix(everything):
    spec = everything["Ingress", "hydration-api"]["spec"]
    backend = {"service": {"name": "hydration-api", "port": {"name": "http"}}}
    paths = [{"path": "/hydration", "pathType": "Prefix", "backend": backend}]
    assert spec["rules"] == [{"host": "logs.example.com", "http": {"paths": paths}}]
    assert spec["tls"] == [{"hosts": ["logs.example.com"], "secretName": "logs-tls"}]


def test_with_keda_an_upgrade_leaves_the_number_of_workers_alone(everything):
    target = everything["ScaledObject", "hydration-worker"]["spec"]["scaleTargetRef"]["name"]
    assert "replicas" not in everything["Deployment", target]["spec"]
    assert render(worker={"replicas": 7})["Deployment", target]["spec"]["replicas"] == 7


def test_a_new_configuration_arrives_as_written_and_restarts_the_roles_that_read_it():
    config = '  # "{{ .Values }}" ${KEY}\r\nmax_outage = "2h"\n\n'
    before, after = render(), render(config=config)
    assert after["ConfigMap", "hydration-config"]["data"]["hydration.toml"].rstrip("\n") == config.rstrip(
        "\n"
    )
    assert {role for role, pod in pods(after).items() if pod != pods(before)[role]} == {
        "api",
        "worker",
        "reconciler",
    }


def test_the_longest_release_name_gives_names_that_fit_and_differ(everything):
    names = render("r" * 53, **EVERYTHING).keys()
    assert len(names) == len(everything) and max(len(name) for _, name in names) <= 63
    assert max(len(name) for kind, name in names if kind == "CronJob") <= 52


def test_each_archive_has_a_cron_job_that_never_piles_up_and_gets_only_its_token(everything):
    specs = [each["spec"] for (kind, _), each in everything.items() if kind == "CronJob"]
    assert [(each["concurrencyPolicy"], each["failedJobsHistoryLimit"]) for each in specs] == [
        ("Forbid", 1)
    ] * 2
    (container,) = pods(everything)["index"]["spec"]["containers"]
    assert [each["name"] for each in container["env"]] == ["HYDRATION_URL", "HYDRATION_TOKEN"]
    service = everything["Service", "hydration-api"]
    assert container["env"][0]["value"] == f"http://hydration-api:{service['spec']['ports'][0]['port']}"


def test_the_alerts_and_the_dashboard_are_the_files_that_are_tested(everything):
    assert (
        alerts(everything)
        == yaml.safe_load((CHART / "monitoring/alerts.yaml").read_text())["groups"][0]["rules"]
    )
    dashboard = everything["ConfigMap", "hydration-monitoring"]
    assert json.loads(dashboard["data"]["hydration.json"]) == json.loads(
        (CHART / "monitoring/dashboard.json").read_text()
    )
    assert dashboard["metadata"]["labels"].items() >= {"grafana_dashboard": "1", "team": "sre"}.items()


def test_a_fleet_that_scales_to_zero_has_no_alert_for_that(everything):
    idle = render(**EVERYTHING | {"keda": EVERYTHING["keda"] | {"minReplicas": 0}})
    assert [rule["alert"] for rule in alerts(everything) if rule not in alerts(idle)] == [
        "HydrationNoWorkers"
    ]
