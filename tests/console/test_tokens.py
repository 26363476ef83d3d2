import pytest
from playwright.sync_api import expect

from hydration_core.db import tokens
from tests.support.client import TOKEN

pytestmark = pytest.mark.browser


def test_a_wrong_token_is_refused_and_a_right_one_is_kept_in_the_tab_alone(console):
    page, console.expected = console.page, {401}
    console.open("jobs", token=None)
    for wrong in ("wrong", "wr\N{SNOWMAN}ng"):
        console.sign_in(wrong)
        expect(page.get_by_role("alert")).to_have_text("That token is wrong, expired or revoked.")
    console.sign_in(f" {TOKEN} ")
    expect(page.locator("h1")).to_have_text("Jobs")
    assert TOKEN not in page.url + page.content() + str(page.context.storage_state())
    console.draft(filters='[{"field": "user", "operation": "eq", "value": "ann", "type": "labels"}]')
    expect(console.field("Value")).to_have_value("ann")
    console.button("Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.url == f"{console.origin}/hydration/#/"
    assert page.evaluate("sessionStorage.length") == 0


def test_a_revoked_token_asks_for_another_and_keeps_the_place(console, cluster):
    console.expected = {401}
    console.open("archives/numbers", token=tokens.create(cluster.db, "leaver", read_only=False))
    console.button("New job from this range").click()
    expect(console.messages).to_have_count(20)
    tokens.revoke(cluster.db, "leaver")
    console.field("Query").fill("parity = odd")
    expect(console.main).to_contain_text("it may have been revoked")
    console.sign_in(TOKEN)
    expect(console.field("Query")).to_have_value("parity = odd")


def test_a_read_only_token_sees_volume_and_progress_but_no_lines(console, cluster):
    job = cluster.finish(cluster.submit("numbers", query="parity = odd and n in (1, 3)"))["jobId"]
    console.open("archives/numbers", token=tokens.create(cluster.db, "viewer", read_only=True))
    expect(console.page.get_by_role("banner")).to_contain_text("read-only token")
    console.draft()
    expect(console.panel("Estimate")).to_contain_text("Objects6")
    expect(console.page.locator(".plot .peak")).to_be_visible()
    expect(console.panel("Preview")).to_contain_text("A read-only token cannot see log lines")
    expect(console.button("Start job")).to_have_count(0)

    console.open(f"jobs/{job}")
    expect(console.status).to_have_text("DONE")
    expect(console.main).to_contain_text("A read-only token cannot see log lines")
    expect(console.main.get_by_role("button")).to_have_count(0)
    expect(console.panel("Request").locator(".chip")).to_have_text(["parity=***", "n in (***)"])
    expect(console.link("Edit as new job")).to_have_count(0)


def test_a_limited_token_has_its_own_archives_and_destinations(console, cluster):
    limits = {"archives": ["numbers"], "destinations": ["collector"]}
    dry_run = cluster.finish(cluster.submit("numbers", isDryRun=True))["jobId"]
    console.open(f"jobs/{dry_run}", token=tokens.create(cluster.db, "team", read_only=False, **limits))
    expect(console.button("Refresh")).to_be_visible()
    expect(console.button("Run for real")).to_have_count(0)

    # It may read another destination's lines, but not change their job.
    console.ended_job("numbers")
    expect(console.main).to_contain_text("This token may not use local")
    expect(console.messages).to_have_count(40)
    expect(console.page.locator(".row:has(h1) button")).to_have_count(0)

    console.draft()
    expect(console.choice("Archive").locator("option")).to_have_text(["numbers"])
    expect(console.choice("Destination")).to_have_value("collector")
    console.button("Start job").click()
    assert cluster.progress(console.job)["submittedBy"] == "team"
