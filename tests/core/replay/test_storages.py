"""Jobs over archives that lie in several storages."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from hydration_core.replay.part_run import PartRun
from tests.support.client import complete, hydrate_body, outcome
from tests.support.clouds import AZURE_KEY, AzureServer, GoogleServer
from tests.support.numbered import T0, key_of, line, numbered, packed, write_numbered
from tests.support.s3 import S3Server


@pytest.fixture
def edge(quick_retries):
    with S3Server() as server:
        server.put_all(dict(numbered("in/edge", hours=2)))
        yield server


def table(server, key="first", url="s3://logs/in/edge", name="archives.edge"):
    keys = f'access_key_id = "{key}"\nsecret_access_key = "hunter2"'
    return f'[{name}]\nurl = "{url}"\nendpoint = "{server.url}"\n{keys}\n'


def names(rig):
    return [each["name"] for each in rig.ok("list-archives")]


def test_each_cloud_gives_the_same_lines_and_no_job_stores_a_secret(rig, edge):
    write_numbered(rig.root, "folder", hours=2)
    with GoogleServer() as google, AzureServer(hierarchical=True) as azure:
        google.put_all(dict(numbered("g", hours=2)))
        azure.put_all(dict(numbered("z", hours=2)))
        rig.configure(
            rest=f'{table(edge)}[archives.google]\nurl = "gs://logs/g"\nendpoint = "{google.root}"\nanonymous = true\n'
            f'[archives.azure]\nurl = "az://logs/z"\nconnection_string = "{azure.keys["connection_string"]}"'
        )
        assert names(rig) == ["azure", "edge", "folder", "google"]
        found = []
        for name in names(rig):
            done = rig.finish(rig.submit(name, 2, destination="local"))
            assert done["jobStatus"] == "DONE", done
            found.append([each["message"] for each in rig.logs(done["jobId"])])
    assert found[0] and found == [found[0]] * 4
    stored = str(rig.db.rows("SELECT job::text FROM hydration_jobs AS job"))
    assert "s3://logs" in stored and "hunter2" not in stored and AZURE_KEY not in stored


def test_a_job_goes_on_with_rotated_keys_and_waits_while_its_storage_is_not_configured(rig, edge):
    rig.configure(rest=table(edge))
    job = rig.listed("edge", 2)
    rig.configure()
    rig.work()
    assert "archive edge was in s3://logs/in" in rig.progress(job)["waitingFor"]
    rig.configure(rest=table(edge, "second"))
    assert rig.finish(job)["jobStatus"] == "DONE"
    assert all("Credential=second/" in each.headers["Authorization"] for each in edge.seen("get"))
    unmatched = rig.submit("edge", 2, filters=[{"field": "nope", "operation": "eq", "value": "x"}])
    rig.finish(unmatched)
    assert rig.ok("explain-job", {"jobId": unmatched})["missingFields"][0]["field"] == "nope"


def test_a_storage_that_is_down_leaves_the_others_listed_and_working(rig, edge, monkeypatch):
    with S3Server() as main:
        monkeypatch.setenv("AWS_ENDPOINT_URL", main.url)
        main.put_all(dict(numbered("a", hours=1)))
        rig.configure(rest=f"{table(edge)}[archives.b]", storage=main.storage_url)
        rig.act("cancel", rig.submit("b"))
        assert main.requests == []
        assert names(rig) == ["a", "b", "edge"] and edge.requests == []
        main.down = True
        assert names(rig) == ["b", "edge"]
        assert "s3://logs" in rig.refused("hydrate", hydrate_body("a"), 503)
        assert rig.finish(rig.submit("edge", 2))["jobStatus"] == "DONE"


def test_a_url_with_nothing_under_it_is_not_taken_for_an_empty_archive(rig, edge):
    rig.configure(rest=table(edge, url="s3://logs/in/egde"))
    job = rig.submit("edge", 2)
    rig.work()
    assert rig.status(job) == "HYDRATING" and "has no folder egde/" in rig.progress(job)["waitingFor"]


def test_a_files_destination_writes_and_purges_with_its_own_keys(rig, edge):
    write_numbered(rig.root, "a", hours=1)
    rig.configure(rest=table(edge, "writer", "s3://logs/out", "destinations.export") + 'type = "files"')
    job = rig.finish(rig.submit("a", 1, destination="export"))["jobId"]
    assert any(key.startswith(f"out/{job}/") for key in edge.objects)
    rig.ok("purge", {"jobId": job})
    rig.reconcile()
    assert not any(key.startswith("out/") for key in edge.objects)
    assert all("Credential=writer/" in each.headers["Authorization"] for each in edge.requests)


def test_jobs_read_an_append_blob_that_grows_and_wait_for_one_that_is_rehydrated(rig, quick_retries):
    def text(message):
        return f'{{"timestamp": {T0}, "message": "{message}"}}\n'.encode()

    with AzureServer() as azure:
        azure.put(key := "a/y=2024/m=07/d=03/h=10/m=00/PT1H.json", text("one"), type="AppendBlob")
        azure.put(cold := key_of("cold", 0), packed([line(T0, "x")]), tier="Archive")
        rig.configure(storage=f'az://logs"\nconnection_string = "{azure.keys["connection_string"]}')
        job = rig.listed("a", destination="local")
        azure.append(key, text("two"))
        assert rig.finish(job)["jobStatus"] == "DONE" and len(rig.logs(job)) == 1
        rig.act("refresh", job)
        assert rig.finish(job)["jobStatus"] == "DONE"
        assert [each["message"] for each in rig.logs(job)] == ["one", "two"]
        failed = rig.finish(rig.submit("cold", 1))
        assert (failed["jobStatus"], failed["coldObjects"]) == ("FAILED", 1)
        assert f"{cold}: rehydrate them" in failed["errorMsg"]
        azure.objects[cold].is_rehydrating = True
        rig.act("retry", job := failed["jobId"], restoreColdObjects=True)
        rig.work()
        assert "restoring" in rig.progress(job)["waitingFor"]
        azure.objects[cold].tier = "Hot"
        assert rig.finish(job)["deliveredLines"] == 1


@pytest.mark.parametrize("first_word", ["old", "new"], ids=["grown", "overwritten"])
@pytest.mark.parametrize("hour", [10, 14], ids=["read", "checked"])
def test_a_quiet_append_blob_that_changes_before_its_read_is_read_whole_as_it_now_is(rig, first_word, hour):
    def text(*words):
        return "".join(f'{{"timestamp": {T0}, "message": "{each}"}}\n' for each in words).encode()

    key, created = f"a/y=2024/m=07/d=03/h={hour}/m=00/PT1H.json", datetime.now(UTC) - timedelta(hours=4)
    with AzureServer() as azure:
        azure.put(key, text("old"), type="AppendBlob", created=created)
        azure.put(live := "a/y=2024/m=07/d=03/h=10/m=01/PT1H.json", text("live"), type="AppendBlob")
        rig.configure(storage=f'az://logs"\nconnection_string = "{azure.keys["connection_string"]}')
        job = rig.listed("a", destination="otlp")
        azure.put(key, text(first_word), type="AppendBlob", created=created)
        azure.append(key, text("more"))
        azure.append(live, text("too late"))
        assert outcome(ended := rig.finish(job)) == complete(3) and ended["repeatedLines"] == 0
    assert sorted(each["message"] for each in rig.receiver.lines) == sorted(["live", first_word, "more"])


@pytest.mark.parametrize(("first_word", "status"), [("old", "DONE"), ("new", "FAILED")])
def test_a_job_goes_on_in_an_append_blob_only_if_it_still_has_the_bytes_that_were_read(
    first_word, status, rig, quick_retries
):
    def text(word):
        messages = [word, *["same"] * 99]
        return "".join(f'{{"timestamp": {T0}, "message": "{each}"}}\n' for each in messages).encode()

    with AzureServer() as azure:
        azure.put(key := "a/y=2024/m=07/d=03/h=10/m=00/PT1H.json", text("old"), type="AppendBlob")
        rig.configure(storage=f'az://logs"\nconnection_string = "{azure.keys["connection_string"]}')
        job = rig.listed("a", destination="local")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(PartRun, "wind_down", lambda *_, **__: sys.exit())
            assert rig.work_until_killed()
        assert len(rig.logs(job)) == 100
        azure.put(
            key, text(first_word) + text("later"), type="AppendBlob", created=azure.objects[key].created
        )
        ended = rig.finish(job)
        assert ended["jobStatus"] == status
        if status == "FAILED":
            assert f"{key}: replaced" in ended["errorMsg"]
            rig.act("retry", job)
            ended = rig.finish(job)
        assert ended["deliveredLines"] == (100 if first_word == "old" else 200)
        assert rig.logs(job)[0]["message"] == first_word


def test_a_job_reads_an_archive_whose_own_url_is_a_folder(rig):
    write_numbered(rig.folder / "disk", "web")
    rig.configure(rest=f'[archives.edge]\nurl = "{rig.folder}/disk/web"')
    job = rig.finish(rig.submit("edge", destination="local"), seconds=10)
    assert job["jobStatus"] == "DONE"
    assert len(rig.logs(job["jobId"])) == job["totalLines"] > 0
