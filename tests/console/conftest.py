import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console import archives
from tests.console.driver import HOST, Console
from tests.support.cluster import running_cluster
from tests.support.otlp import Receiver
from tests.support.s3 import S3Server

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND",
]
CONFIGURATION = """
default_destination = "local"
max_concurrent_jobs = 2
[storage]
url = "{storage}"
[index]
url = "{index}"
[destinations.collector]
type = "otlp"
url = "{collector}"
max_age = "unlimited"
[destinations.slow]
type = "postgres"
max_lines_per_second = 500
"""


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with S3Server() as s3, Receiver() as receiver:
        configuration = CONFIGURATION.format(
            storage=s3.storage_url, index=tmp_path_factory.mktemp("index"), collector=receiver.url
        )
        with running_cluster(configuration, AWS_ENDPOINT_URL=s3.url) as cluster:
            cluster.add_worker(2, wait=False)
            archives.fill(s3, tmp_path_factory.mktemp("sample"))
            cluster.s3, cluster.receiver = s3, receiver
            yield cluster


@pytest.fixture
def cluster(stack):
    yield stack
    stack.receiver.status = None
    for row in stack.db.rows("SELECT id FROM hydration_jobs WHERE ended_at IS NULL"):
        stack.call("cancel", {"jobId": row["id"]})


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need chromium on PATH"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def console(browser, cluster):
    # Far from UTC and from English, so that a local time or figure shows.
    context = browser.new_context(timezone_id="Asia/Kolkata", locale="de-DE")
    made = Console(context.new_page(), cluster)
    yield made
    context.close()
    assert made.faults == []
