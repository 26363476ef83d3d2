"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from api.calls import CALLS
from cli.stack.programs import conda_prefix
from hydration_core import settings
from tests.support.local import Up
from tests.support.servers import scratch

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

# A reader takes a moment between commands, in which a job starts or ends.
PATIENT_CURL = """set -euo pipefail
curl() { command curl --fail --show-error --retry 60 --retry-delay 1 --retry-all-errors "$@" && echo; }
"""
# So that the unfiltered job is still running when the examples pause it.
SLOW = '[destinations.local]\ntype = "postgres"\nmax_lines_per_second = 10_000\n'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_curl_examples_run_and_cover_every_call():
    examples = [
        block for page in PAGES for block in blocks(page, "sh") if re.search(r"\$API|/hydration/query", block)
    ]
    script = "".join(examples)
    assert {call.name for call in CALLS} == set(re.findall(r"\$API/([a-z-]+)", script))
    with scratch() as folder, Up(folder) as up:
        subprocess.run([sys.executable, "-m", "cli.stack.sample", folder / "sample"], check=True)
        (folder / "slow.toml").write_text(f'storage.url = "sample"\n{SLOW}')
        up.start("--config", "slow.toml")
        script = script.replace("http://127.0.0.1:8080", up.url).replace(
            ".venv/bin/", f"{Path(sys.executable).parent}/"
        )
        curl = Path(shutil.which("curl") or conda_prefix("curl") / "bin/curl")
        environment = os.environ | {
            "HYDRATION_STATE": str(up.state),
            "PATH": f"{os.environ['PATH']}:{curl.parent}",
        }
        done = subprocess.run(
            ["bash", "-c", PATIENT_CURL + script], env=environment, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr
    answers = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    verbs = [answer["message"].split()[1] for answer in answers if "message" in answer]
    assert verbs == ["paused", "resumed", "canceled", "retried", "refreshed", "purged", "dropped"]


def test_the_configuration_examples_load(tmp_path, monkeypatch):
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    assert len(examples) > 5
    for example in examples:
        for variable in re.findall(r"\$\{(\w+)\}", example):
            monkeypatch.setenv(variable, "0123456789abcdef")
        (tmp_path / "example.toml").write_text(example)
        settings.load(tmp_path / "example.toml")


def test_every_setting_is_in_the_manual():
    text = (ROOT / "docs/configuration.md").read_text()
    names = settings.Settings.__struct_fields__ + settings.ArchiveSettings.__struct_fields__
    names = {*names, *settings.StorageSettings.__struct_fields__} - {"archive_storages"}
    assert [name for name in names if f"`{name}`" not in text and f"`[{name}" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                anchor
            )
