import re
import socket
import ssl
import threading

import pytest
import trustme
from click.testing import CliRunner

from cli.commands.doctor import doctor
from cli.doctor.examine import examine
from cli.stack.ports import HOST, free_port
from hydration_core.db import tokens
from hydration_core.jobs import presence
from tests.support.local import hydration
from tests.support.loki import Loki
from tests.support.numbered import key_of, numbered, write_numbered
from tests.support.otlp import Receiver
from tests.support.s3 import S3Server

OWN_URLS = {"edge": "logs/edge", "empty": "logs/none", "gone": "other/x"}


@pytest.fixture
def well(rig, monkeypatch, tmp_path):
    """A service with nothing wrong."""
    monkeypatch.setenv("HYDRATION_CONFIG", str(rig.folder / "hydration.toml"))
    monkeypatch.setenv("HYDRATION_STATE", str(tmp_path / "no-stack"))
    write_numbered(rig.root, "a", hours=2)
    presence.beat(rig.service.redis, "worker", f"worker-1@{socket.gethostname()}", 4)
    presence.beat(rig.service.redis, "reconciler", f"reconciler-1@{socket.gethostname()}")
    # However loaded the machine is, those two stay alive.
    monkeypatch.setattr(presence, "_SILENCE_SECONDS", 3600)
    return rig


@pytest.fixture
def s3(well, monkeypatch):
    with S3Server() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        well.configure(storage=server.storage_url)
        yield server


def findings(verdict, seconds=60):
    return {each.name: each.text for each in examine(None, seconds) if each.verdict == verdict}


def only_failure(name):
    failures = findings("FAIL")
    assert list(failures) == [name]
    return failures[name]


def edit(rig, pattern, replacement):
    path = rig.folder / "hydration.toml"
    path.write_text(re.sub(pattern, replacement, path.read_text()))


def test_a_healthy_service_passes_and_keeps_no_trace(well, tmp_path):
    with Loki() as loki:
        more = f'[destinations.loki]\ntype = "loki"\nurl = "{loki.url}"\nmax_age = "7d"\n'
        well.configure(rest=f'{more}[destinations.export]\ntype = "files"\nurl = "{tmp_path}/out"')
        done = CliRunner().invoke(doctor)
    assert done.exit_code == 0, done.output
    assert [re.split(" {2,}", line)[:2] for line in done.output.splitlines()] == [
        ["ok", name]
        for name in ("settings", "postgres", "schema", "tokens", "redis", "workers", "reconciler", "storage")
    ] + [["ok", f"destination {name}"] for name in ("local", "otlp", "loki", "export")]
    assert "1 alive, running up to 4 parts" in done.output and key_of("a", 1) in done.output
    assert len(well.receiver.requests) == len(loki.requests) == 1
    assert not (well.receiver.lines or loki.streams or list((tmp_path / "out").iterdir()))
    assert well.db.rows("SELECT FROM pg_tables WHERE starts_with(tablename, 'job_')") == []


def test_it_goes_on_after_failures_shows_no_secret_and_exits_non_zero(well):
    edit(well, r"(://\w*):\w+@", r"\1:wrong-secret@")
    well.receiver.required = {"Kf-Api-Key": "another"}
    done = hydration("doctor")
    assert (done.returncode, done.stderr) == (1, "hydration: failed: postgres, redis, destination otlp\n")
    verdicts = [line.split()[0] for line in done.stdout.splitlines()]
    assert verdicts == ["ok", "FAIL", "skip", "skip", "FAIL", "skip", "skip", "ok", "skip", "FAIL"]
    assert done.stdout.count(". Fix: ") == 3
    assert "password authentication failed" in done.stdout and "answered 401" in done.stdout
    assert "-secret" not in done.stdout


@pytest.mark.parametrize(
    ("name", "variable", "url"),
    [
        ("postgres", "HYDRATION_DATABASE_URL", "postgresql://me:p@ss4711@127.0.0.1/db"),
        ("postgres", "HYDRATION_DATABASE_URL", "postgresql://me:4711%zz@127.0.0.1/db"),
        ("redis", "HYDRATION_REDIS_URL", "redis://:4711#x@127.0.0.1/0"),
        ("redis", "HYDRATION_REDIS_URL", "redis://:x4711/x@127.0.0.1/0"),
    ],
)
def test_a_password_that_was_not_encoded_is_not_shown(well, monkeypatch, name, variable, url):
    monkeypatch.setenv(variable, url)
    text = only_failure(name)
    assert "is not valid" in text and "4711" not in text


def test_with_a_wrong_file_it_still_checks_what_the_environment_names(well, monkeypatch, database_url):
    edit(well, "default_destination", "default_destinaton")
    monkeypatch.setenv("HYDRATION_DATABASE_URL", database_url)
    assert "default_destinaton" in only_failure("settings")
    assert list(findings("ok")) == ["postgres", "schema"]


def test_with_no_settings_it_says_which_to_give(monkeypatch, tmp_path):
    monkeypatch.setenv("HYDRATION_STATE", str(tmp_path))
    variables = [re.findall(r"HYDRATION_\w+", text) for text in findings("FAIL").values()]
    assert variables == [["HYDRATION_DATABASE_URL"], ["HYDRATION_REDIS_URL"], ["HYDRATION_STORAGE_URL"]]


def test_an_old_schema_is_told_to_migrate(well):
    well.db.rows("DELETE FROM migrations")
    assert "run `hydration migrate`" in only_failure("schema")


def test_some_token_must_be_able_to_submit(well):
    edit(well, "admin_token.*", "")
    tokens.create(well.db, "viewer", read_only=True)
    tokens.create(well.db, "gone", read_only=False)
    tokens.revoke(well.db, "gone")
    assert "hydration token create" in only_failure("tokens")
    tokens.create(well.db, "on-call", read_only=False)
    assert findings("ok")["tokens"] == "2 tokens"


def test_missing_roles_are_told_to_start(well):
    well.service.redis.flushall()
    commands = [re.findall("`(.*)`", text) for text in findings("FAIL").values()]
    assert commands == [["hydration worker"], ["hydration reconciler"]]


def test_a_storage_or_archive_with_nothing_in_it_fails(well):
    well.configure(rest='[archives.edge]\npath = "vendor/egde"')
    assert "archives.edge.path" in only_failure("storage")
    (well.folder / "empty").mkdir()
    well.configure(storage=well.folder / "empty")
    assert "holds no archive" in only_failure("storage")
    (well.folder / "empty" / "a").mkdir()
    assert "found no object" in only_failure("storage")


def test_a_bucket_that_can_be_listed_but_not_read_fails(s3):
    s3.put_all(dict(numbered("a")))
    s3.fail(403)
    assert "access denied: it needs s3:GetObject" in only_failure("storage")


def test_cold_objects_are_passed_over_and_never_restored(s3):
    s3.put(key_of("a", 1), b"new", "GLACIER")
    assert "reading is untested" in findings("ok")["storage"]
    s3.put(key_of("a", 0), b"old")
    assert key_of("a", 0) in findings("ok")["storage"]
    assert not s3.seen("restore")


def test_a_destination_needs_a_trusted_certificate(well, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Receiver(tls=context) as secure:
        table = f'[destinations.tls]\ntype = "otlp"\nurl = "{secure.url}"\nmax_age = "7d"\n'
        well.configure(rest=table)
        assert "set ca_file" in only_failure("destination tls")
        well.configure(rest=f'{table}ca_file = "{tmp_path}/ca.pem"')
        assert findings("FAIL") == {}


def test_a_loki_that_refuses_only_the_emptiness_of_a_push_passes(well):
    with Loki() as loki:
        well.configure(rest=f'[destinations.loki]\ntype = "loki"\nurl = "{loki.url}"\nmax_age = "7d"')
        loki.script = [(422, {}, b"error at least one valid stream is required for ingestion")]
        assert findings("FAIL") == {}
        loki.tenant = "audit"
        assert "401" in only_failure("destination loki")


def test_a_422_from_any_other_backend_fails(well):
    well.receiver.status = (422, {}, b"unknown tenant")
    assert "422: unknown tenant" in only_failure("destination otlp")


def test_a_destination_that_never_answers_is_given_up(well):
    released = threading.Event()
    well.receiver.hook = lambda _: released.wait(60)
    try:
        assert findings("FAIL", seconds=1)["destination otlp"].startswith("no answer within 1 s. Fix: ")
    finally:
        released.set()


def test_a_key_cannot_act_on_the_terminal(well):
    write_numbered(well.root, "\x1b[2J\n")
    assert "\\u001b[2J\\n/" in CliRunner().invoke(doctor).output


def probe(role):
    return CliRunner().invoke(doctor, ["--probe", role]).exit_code


def test_the_probe_wants_a_heartbeat_from_this_host(well):
    assert (probe("worker"), probe("reconciler")) == (0, 0)
    well.service.redis.flushall()
    presence.beat(well.service.redis, "worker", f"worker-1@not-{socket.gethostname()}")
    assert (probe("worker"), probe("reconciler")) == (1, 1)


def test_the_probe_passes_while_a_restart_would_not_help(well, monkeypatch):
    well.service.redis.flushall()
    monkeypatch.setenv("HYDRATION_DATABASE_URL", f"postgresql://{HOST}:{free_port()}/db")
    assert (probe("worker"), probe("reconciler")) == (1, 0)
    monkeypatch.setenv("HYDRATION_REDIS_URL", f"redis://{HOST}:{free_port()}")
    assert (probe("worker"), probe("reconciler")) == (0, 0)


def test_each_archive_with_its_own_url_is_checked(well):
    with S3Server() as server:
        server.put("edge/x", b"x")
        keys = f'endpoint = "{server.url}"\naccess_key_id = "id"\nsecret_access_key = "hunter2"\n'
        tables = (f'[archives.{name}]\nurl = "s3://{url}"\n{keys}' for name, url in OWN_URLS.items())
        well.configure(rest="".join(tables))
        edit(well, r"\[storage\]\n.*", "")
        found = {each.name: each for each in examine(None, 60)}
    assert [found[name].verdict for name in ("storage", *(f"archive {each}" for each in OWN_URLS))] == [
        *("ok", "ok", "FAIL", "FAIL")
    ]
    assert "read the start of edge/x" in found["archive edge"].text
    assert "correct archives.empty.url" in found["archive empty"].text
    assert "does not exist. Fix: check archives.gone.url" in found["archive gone"].text


def test_the_index_must_be_writable(well, s3):
    well.configure(rest='[index]\nurl = "s3://logs/index"')
    assert "deleted a file in s3://logs/index" in findings("ok")["index"] and not s3.objects
    s3.fail((403, "AccessDenied"), on="put")
    assert "index.url" in only_failure("index")
