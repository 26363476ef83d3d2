import pytest
from playwright.sync_api import expect

from hydration_core.db import tokens

pytestmark = pytest.mark.browser


def test_a_job_is_found_by_its_tags_status_archive_and_submitter_and_the_choice_is_kept(console, cluster):
    def tagged(archive, ticket, **options):
        body = {"archiveName": archive, "startTsMs": 1_720_000_800_000, "endTsMs": 1_720_008_000_000}
        job = cluster.ok("hydrate", body | {"isDryRun": True, "addTags": {"ticket": ticket}}, **options)
        return cluster.finish(job["jobId"])["jobId"][:8]

    ann = tokens.create(cluster.db, "ann", read_only=False)
    plain, failed, anns = (
        tagged("numbers", "Case-1"),
        tagged("troubled", "Case-2"),
        tagged("numbers", "Case-3", token=ann),
    )
    ids = console.page.locator("tbody .id")
    console.open("jobs", page=2)
    console.field("Search").fill("case-")
    expect(ids).to_have_text([anns, failed, plain])
    expect(console.page.locator("tbody .chip").first).to_have_text("ticket=Case-3")
    console.field("Status").select_option("FAILED")
    expect(ids).to_have_text([failed])
    console.field("Archive").fill("numbers")
    expect(console.main).to_contain_text("No job matches")
    console.field("Status").select_option("DONE")
    expect(ids).to_have_text([anns, plain])
    console.field("Submitted by").fill("ann ")
    expect(ids).to_have_text([anns])

    console.link(anns).click()
    console.status.wait_for()
    console.page.go_back()
    console.page.reload()
    expect(ids).to_have_text([anns])
    expect(console.field("Search")).to_have_value("case-")
    expect(console.field("Status")).to_have_value("DONE")


def test_the_start_of_an_id_opens_its_job(console, cluster):
    job = cluster.finish(cluster.submit("numbers"))["jobId"]
    cluster.finish(cluster.submit("numbers", isDryRun=True, addTags={"after": job, "other": "no-such-id"}))
    console.open(f"jobs/{job[:8].upper()}", tab="objects")
    assert console.job == job
    expect(console.page.locator("tbody .badge").first).to_have_text("read")
    console.open("jobs/no-such-id")
    expect(console.main).to_contain_text("There is no such job")

    twins = [{"jobId": f"abc{n}"} for n in range(2)]
    console.intercept("list-jobs", lambda route: route.fulfill(json=twins))
    console.open("jobs/abc")
    expect(console.link("List them")).to_have_attribute("href", "#/jobs?search=abc")
