"""The ways in which one archive's name can lead to another's data."""

import pytest

from api.folder_looks import FolderLooks
from api.link_memory import LinkMemory
from api.places import bucket_place
from api.survey import Survey
from hydration_core.db import tokens
from hydration_core.settings import Settings
from hydration_core.storage_settings import StorageSettings
from tests.support.client import hydrate_body
from tests.support.indexed import index_table
from tests.support.numbered import write_numbered


@pytest.fixture
def reached(rig):
    """The archives that a token with these globs is told of. It can read each of those, and no other."""

    def reached(*globs):
        token = tokens.create(rig.db, f"team{len(tokens.every(rig.db))}", read_only=False, archives=globs)
        names = [each["name"] for each in rig.ok("list-archives", token=token)]
        for name in (each["name"] for each in rig.ok("list-archives")):
            text = rig.call("estimate", hydrate_body(name), token=token).text
            assert ("doesn't exist" not in text) == (name in names), name
        return names

    return reached


def test_an_archive_is_hidden_if_its_folder_holds_another_teams(rig, reached, caplog):
    for name in ("hr", "web", "webs", "vendor/edge", "vendor/payroll"):
        write_numbered(rig.root, name)
    paths = {"edge": "vendor/edge", "web-alias": "./hr/", "web-everything": ".", "web-vendors": "vendor"}
    rig.configure(rest="\n".join(f'[archives.{name}]\npath = "{path}"' for name, path in paths.items()))
    assert reached("web*") == ["web", "webs"]
    assert "the folder of web-alias holds archive hr" in [
        getattr(each, "reason", "") for each in caplog.records
    ]
    assert reached("edge") == ["edge"]
    assert reached("*vendor*") == []
    assert reached("*vendor*", "edge") == ["edge", "vendor", "web-vendors"]
    assert reached("hr", "web-alias") == ["hr", "web-alias"]
    assert reached("WEB", "we") == []
    assert len(reached("*")) == 8


def test_so_is_one_whose_own_url_leads_there_and_one_that_holds_the_index(rig, reached):
    disk = rig.folder / "disk"
    for root, name in [(rig.root, "hr"), (disk, "payroll"), (disk, "cdn")]:
        write_numbered(root, name)
    urls = {
        "payroll": disk / "payroll",
        "web-cdn": disk / "cdn",
        "web-disk": disk,
        "web-hr": disk / "../bucket/hr",
    }
    tables = [f'[archives.{name}]\nurl = "{url}"' for name, url in urls.items()]
    (rig.root / "web-index").mkdir()
    rig.configure(rest="\n".join([*tables, index_table(rig.root / "web-index")]))
    assert reached("web*") == ["web-cdn"]
    assert reached("payroll") == ["payroll"]


def test_a_link_opens_no_other_teams_folder(rig, reached):
    disk = rig.folder / "disk"
    for root, name in [(rig.root, "hr"), (rig.root, "web"), (disk, "payroll"), (disk, "cdn")]:
        write_numbered(root, name)
    links = {
        "web-hr": "hr",
        "payroll": disk / "payroll",
        "web-disk": disk,
        "web-cdn": disk / "cdn",
        "web-up": "..",
    }
    for name, target in links.items():
        (rig.root / name).symlink_to(target)
    assert reached("web*") == ["web", "web-cdn"]

    (rig.root / "hr/salaries").write_text("2024-07-03T10:00:00Z top secret\n")
    (rig.root / "web/planted").symlink_to("../hr/salaries")
    # Whoever submits it, the archive's team can read the job's lines.
    job = rig.finish(rig.submit("web", destination="local"))
    assert "web/planted: a link that leads out of the archive" in job["errorMsg"]
    assert "secret" not in str([rig.logs(job["jobId"]), rig.ok("preview", hydrate_body("web"))])


def test_a_jobs_output_belongs_to_the_jobs_team(rig, reached):
    for name in ("hr", "web"):
        write_numbered(rig.root, name)
    files = "".join(
        f'[destinations.{name}]\ntype = "files"\nurl = "{url}"\n'
        for name, url in {"beside": rig.root, "below": rig.root / "web-exports/all"}.items()
    )
    rig.configure(rest=files)
    ours, theirs = (rig.finish(rig.submit(name, destination="beside"))["jobId"] for name in ("web", "hr"))
    copy_of_theirs = rig.finish(rig.submit(theirs, destination="beside"))["jobId"]
    below = {name: rig.finish(rig.submit(name, destination="below"))["jobId"] for name in ("web", "hr")}
    named = "".join(
        f'[archives.web-of-{name}]\npath = "web-exports/all/{job}"\n' for name, job in below.items()
    )
    rig.configure(rest=files + named)
    assert reached("web*", "[0-9a-f]*") == [ours, "web", "web-of-web"]
    assert reached("hr", "[0-9a-f]*") == [*sorted([theirs, copy_of_theirs]), "hr"]
    # An output stays its job's after the destination has left the configuration.
    rig.configure()
    assert reached("web", "[0-9a-f]*") == [ours, "web"]


@pytest.mark.parametrize(
    ("outer", "inner", "holds"),
    [
        ("s3://logs", "S3://logs/a/", True),
        ("s3://logs/a/", "s3://logs/a", True),
        ("s3://logs/a", "s3://logs/ab", False),
        ("s3://logs/a/b", "s3://logs/a", False),
        ("s3://logs", "gs://logs/a", False),
        ("file:///srv/logs", "/srv/other/../logs/a", True),
    ],
)
def test_which_places_hold_which(rig, outer, inner, holds):
    def place(url):
        storage = StorageSettings(url)
        return Survey(Settings(storage=storage), storage.kind, FolderLooks(), LinkMemory(rig.db)).storage[0]

    assert place(outer).holds(place(inner)) == holds


@pytest.mark.parametrize(("account", "holds"), [("first", True), (None, True), ("second", False)])
def test_containers_of_one_name_are_apart_only_in_accounts_that_are_known_to_differ(account, holds):
    outer, inner = (
        StorageSettings("az://logs", account="first"),
        StorageSettings("az://logs/a", account=account),
    )
    assert bucket_place(outer).holds(bucket_place(inner)) == holds


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        ("https://minio.example.com", "https://MinIO.example.com.:443/", True),
        ("https://s3.amazonaws.com", "https://s3.dualstack.eu-west-1.amazonaws.com", True),
        ("https://minio.example.com", "https://minio.example.com:8080", False),
        ("https://minio.example.com", "https://s3.amazonaws.com", False),
    ],
)
def test_one_server_is_known_under_its_other_spellings(first, second, holds):
    outer, inner = (bucket_place(StorageSettings("s3://logs", endpoint=each)) for each in (first, second))
    assert outer.holds(inner) == holds


def test_a_job_is_hidden_if_the_folder_that_it_read_is_another_teams(rig):
    for name in ("hr", "web", "old/web"):
        write_numbered(rig.root, name)
    jobs = []
    for path in ("old/web", "web", "hr", "web"):
        rig.configure(rest=f'[archives.web]\npath = "{path}"')
        jobs.insert(0, rig.submit("web"))
    theirs = jobs.pop(1)
    token = tokens.create(rig.db, "web", read_only=False, archives=["web"])
    for page, expected in [({}, jobs), ({"count": 2}, jobs[:2]), ({"offset": 2, "count": 1}, jobs[2:])]:
        assert [each["jobId"] for each in rig.ok("list-jobs", page, token=token)] == expected
    assert rig.call("job-progress", {"jobId": theirs}, token=token).status_code == 400
    assert rig.ok("job-progress", {"jobId": jobs[-1]}, token=token)


@pytest.mark.parametrize("change", ["pointed elsewhere", "removed", "not mounted"])
def test_so_is_one_that_read_such_a_folder_through_a_link(rig, change):
    write_numbered(rig.root, "hr")
    write_numbered(rig.folder / "disk", "web")
    (link := rig.root / "web").symlink_to("hr")
    job = {"jobId": rig.finish(rig.submit("web", destination="local"))["jobId"]}
    if change == "not mounted":
        rig.root.rename(rig.folder / "away")
        rig.root.mkdir()
    else:
        link.unlink()
    if change == "pointed elsewhere":
        link.symlink_to(rig.folder / "disk/web")
    token = tokens.create(rig.db, "web", read_only=False, archives=["web"])
    assert (rig.call("job-logs", job, token=token).status_code, rig.ok("list-jobs", token=token)) == (400, [])


@pytest.mark.parametrize("holds", ["", "20240703"], ids=["nothing", "an empty folder"])
def test_a_job_reads_no_other_folder_than_its_link_led_to_at_submit(rig, holds):
    write_numbered(rig.root, "hr")
    (rig.folder / "disk/web" / holds).mkdir(parents=True)
    (link := rig.root / "web").symlink_to(rig.folder / "disk/web")
    job = rig.submit("web", destination="local")
    link.unlink()
    link.symlink_to("hr")
    rig.work()
    assert "its folder web/ is not the one" in rig.progress(job)["waitingFor"]
    link.unlink()
    link.symlink_to(rig.folder / "disk/web")
    write_numbered(rig.folder / "disk", "web", lines=3)
    assert rig.finish(job)["deliveredLines"] == 3


def test_a_team_cannot_make_a_job_follow_links_that_its_archive_does_not(rig):
    write_numbered(rig.root, "web")
    rig.configure(rest="[archives.web]\nfollow_links = true")
    token = tokens.create(rig.db, "web", read_only=False, archives=["web"])
    job = {"jobId": rig.finish(rig.submit("web"))["jobId"]}
    assert rig.ok("refresh", job, token=token)
    rig.configure()
    assert rig.ok("pause", job, token=token)
    for call in ("resume", "retry", "refresh"):
        assert rig.call(call, job, token=token).status_code == 403
    assert rig.ok("resume", job)
