"""A job's page says how the job stands, and what to do about it."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.numbered import HOUR, T0, key_of, line, numbered, packed

pytestmark = pytest.mark.browser

API_WORDS = re.compile(r"maxScanBytes|maxLines|restoreColdObjects|job-objects|job=|currentStatus")
FIGURES = """() => [
    document.querySelector("progress").value,
    Number(document.querySelector(".stats").textContent.match(/Delivered([\\d,]+)/)[1].replace(",", "")),
]"""


def test_progress_follows_the_lines_of_one_small_object_and_stops_short_on_cancel(console, cluster):
    cluster.s3.put_all(dict(numbered("one-object", lines=14_000)))
    console.open(f"jobs/{cluster.submit('one-object', destination='slow')}")
    expect(console.panel("Progress")).to_contain_text(re.compile(r"B/s, \d+s left"))
    console.until(lambda: console.page.evaluate(FIGURES)[1] > 2000, "more than a block of lines")
    expect(console.main).not_to_contain_text("Waiting", timeout=100)
    console.button("Cancel…").click()
    console.button("Cancel job").click()
    expect(console.status).to_have_text("CANCELED")
    percent, delivered = console.page.evaluate(FIGURES)
    assert percent == pytest.approx(delivered / 140, abs=10) and percent < 100


def test_a_failed_purge_is_said_to_be_pending_and_the_lines_stay_until_it_succeeds(console, cluster):
    console.expected, job = {503}, console.ended_job("numbers")
    # Postgres refuses to drop a table that a view depends on.
    cluster.db.rows(f"CREATE VIEW report AS SELECT * FROM hydrated.job_{job.replace('-', '')}")
    console.button("Purge…").click()
    console.button("Purge lines").click()
    expect(console.main).to_contain_text(re.compile("is pending.*cannot be called off.*The last try failed"))
    expect(console.button("Keep them")).to_have_count(0)
    expect(console.main).not_to_contain_text("Complete")
    console.page.reload()
    expect(console.messages).to_have_count(40)

    cluster.db.rows("DROP VIEW report")
    console.button("Purge now").click()
    expect(console.main).to_contain_text(re.compile(r"lines were purged at [-\d :]+ UTC, by admin"))
    expect(console.main).not_to_contain_text("pending")


def test_a_purge_that_is_under_way_does_not_offer_to_keep_the_lines(console):
    held = []
    console.ended_job("numbers")
    console.intercept("purge", lambda route: held.append(route))
    console.button("Purge…").click()
    console.button("Purge lines").click()
    console.until(lambda: held, "the call")
    assert console.page.locator("dialog button").all_inner_texts() == ["Close", "Purge lines"]
    held[0].continue_()
    expect(console.main).to_contain_text("These lines were purged")


def test_a_dry_run_that_passes_its_cap_warns_before_a_real_run(console, cluster):
    console.ended_job("numbers", isDryRun=True, maxLines=39)
    expect(console.main).to_contain_text("more than its cap of 39 lines")
    console.button("Run for real").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("deliver 40 lines, and fail at its cap of 39")
    assert console.sent("hydrate") == []
    console.button("Run with this cap").click()
    expect(console.main).to_contain_text("40 lines went to local")


def test_failed_objects_are_a_list_and_a_retry_shows_their_present_state(console, cluster):
    console.expected, alert = {400}, console.main.get_by_role("alert")
    objects = dict(numbered("cut", objects=7))
    cluster.s3.put_all({key: data[:-4] for key, data in objects.items()})
    console.ended_job("cut")
    expect(alert).to_contain_text("7 objects could not be read whole. Mend or replace each")
    expect(alert.get_by_role("listitem")).to_have_text([re.compile(r"^cut/\S+gz: cut off")] * 5)
    # Every byte was read.
    expect(console.page.locator(".progress")).to_have_text("99%")

    console.link("Objects").click()
    expect(console.page.locator("tbody .badge")).to_have_text(["failed"] * 7)
    console.button("Retry…").click()
    console.button("Retry job").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("has not changed since: replace it and retry")
    expect(console.page.locator("body")).not_to_contain_text(API_WORDS)
    cluster.s3.put_all(objects)
    console.button("Retry job").click()
    expect(console.status).to_have_text("DONE")
    expect(console.page.locator("tbody .badge")).to_have_text(["read"] * 7)
    expect(console.main).not_to_contain_text("cut off")


def test_a_job_goes_from_its_cap_through_glacier_to_done(console, cluster):
    console.expected, dialog = {400}, console.page.get_by_role("dialog")
    job = console.ended_job("thawing", maxScanBytes=10)
    expect(console.main).to_contain_text("the job may read 10 B. Retry it with a higher “Most bytes to read”")
    console.button("Retry…").click()
    console.page.keyboard.press("Enter")
    expect(dialog).to_contain_text("“Most bytes to read” is 10")
    console.field("Most bytes to read").fill("1.5 MiB")
    console.page.keyboard.press("Enter")

    expect(console.main).to_contain_text(re.compile("1 object in cold storage.*Retry the job with “Restore"))
    expect(console.main).not_to_contain_text(API_WORDS)
    assert (cluster.progress(job)["maxScanBytes"], cluster.s3.restoring()) == (1_572_864, [])
    console.link("See 1 cold object").click()
    expect(console.page.locator("tbody .badge")).to_have_text(["cold"])

    console.button("Retry…").click()
    expect(dialog).to_contain_text(re.compile("In S3.*AWS charges.*In Azure's archive tier, it only waits"))
    console.field("Restore cold objects").check()
    console.button("Retry job").click()
    expect(console.main).to_contain_text("Restoring 1 object from cold storage")
    console.link("See which").click()
    expect(console.page.locator("tbody .badge")).to_have_text(["restoring"])
    console.until(lambda: console.cells() == {"restoring": 1}, "the strip")
    cluster.s3.finish_restores()
    expect(console.main).to_contain_text("10 lines went to local")


def test_what_the_destination_refuses_is_given_with_its_reason(console, cluster, monkeypatch):
    monkeypatch.setattr(cluster.receiver, "rejects", lambda each: each["facets"]["n"] < 2)
    console.ended_job("numbers", destination="collector")
    expect(console.main.get_by_role("alert")).to_contain_text(
        re.compile("rejected 2 lines: .*not wanted here")
    )
    cluster.receiver.status = 401
    console.ended_job("numbers", destination="collector")
    expect(console.main.get_by_role("alert")).to_contain_text(re.compile("It stopped: .*401.*retry the job"))


def test_errors_go_once_the_api_answers_again(console, cluster):
    console.expected, page = {0}, console.page
    page.clock.install()
    console.ended_job("numbers")
    console.intercept("*", lambda route: route.abort())
    console.link("Objects").click()
    console.button("Refresh").click()
    expect(console.main).to_contain_text("That did not work: The API does not answer")
    expect(console.main.get_by_text("Trying again")).to_have_count(2)
    page.unroute_all()
    page.clock.run_for(6000)
    expect(page.locator("tbody .badge").first).to_have_text("read")
    expect(console.main).not_to_contain_text("does not answer")


def test_a_recent_job_waits_for_uploads_covers_all_so_far_and_is_refreshed(console, cluster):
    now = int(time.time() * 1000)
    hour, recent = (now - T0) // HOUR, {"startTsMs": now - 60_000, "endTsMs": now + HOUR}
    cluster.s3.put(key_of("live", hour), packed([line(now - 2, "first")]))
    console.open(f"jobs/{cluster.submit('live', **recent)}")
    expect(console.main).to_contain_text(re.compile(r"late uploads are picked up until [-\d :]+ UTC"))

    console.ended_job("live", settleSeconds=0, **recent)
    expect(console.main).to_contain_text(re.compile("covers all so far: until .*Refresh takes in"))
    expect(console.messages).to_have_text(["first"])
    cluster.s3.put(key_of("live", hour, 1), packed([line(now - 1, "second")]))
    console.button("Refresh").click()
    expect(console.messages).to_have_text(["first", "second"])


def test_a_job_that_matched_nothing_names_the_field_that_its_records_lack(console):
    console.ended_job("numbers", query="partiy = odd")
    expect(console.main).to_contain_text(re.compile("The field partiy is in none .*: parity"))
    expect(console.main).to_contain_text("This job delivered no lines")


def test_late_unchecked_and_repeated_counts_are_put_in_words(console, cluster):
    job = cluster.finish(cluster.submit("numbers"))
    counts = {"lateObjects": 2, "uncheckedObjects": 1, "repeatedLines": 1200}
    console.amend("job-progress", jobSummary=json.dumps(json.loads(job["jobSummary"]) | counts))
    console.open(f"jobs/{job['jobId']}")
    expect(console.main).to_contain_text("It also read 2 objects filed outside the range")
    expect(console.main).to_contain_text("1 object near the range could not be checked")
    expect(console.main).to_contain_text("Up to 1,200 lines may be in local twice")


def test_an_index_build_has_no_lines_and_a_later_job_says_what_it_skipped(console, cluster):
    cluster.s3.put_all(dict(numbered("with-index", hours=3)))
    span = {"archiveName": "with-index", "startTsMs": T0, "endTsMs": T0 + 3 * HOUR}
    build = cluster.ok("build-index", span)["jobId"]
    console.open("jobs", kind="index")
    console.link(build[:8]).click()
    expect(console.main).to_contain_text("Indexed 3 objects, with 30 lines")
    expect(console.main.get_by_role("navigation")).to_have_text("Objects")
    expect(console.main).not_to_contain_text(re.compile("Destination|Delivered|Edit as new job|Purge"))

    console.ended_job("with-index", 3, query='"25"')
    expect(console.main).to_contain_text("It skipped 2 objects that the index ruled out")
    console.link("See which").click()
    expect(console.page.locator("tbody .badge")).to_have_text(["skipped"] * 2)
