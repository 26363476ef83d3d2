import re

import pytest
from playwright.sync_api import expect

from tests.support.numbered import HOUR, T0, numbers

pytestmark = pytest.mark.browser

HIDE = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_waiting_job_says_why_and_is_paused_and_resumed_by_keyboard(console, cluster):
    cluster.receiver.status = 503
    job = cluster.submit("numbers", 6, destination="collector")
    console.open(f"jobs/{job}")
    expect(console.main).to_contain_text(re.compile("Waiting: .*503"))
    expect(console.main).to_contain_text(f"hydration_job_id={job}")
    console.button("Pause").press("Enter")
    expect(console.main).to_contain_text("Paused by admin")
    cluster.receiver.status = None
    expect(console.button("Resume")).to_be_focused()
    console.page.keyboard.press("Enter")
    expect(console.status).to_have_text("DONE")
    console.until(lambda: console.cells() == {"done": 6}, "the strip")
    assert numbers(cluster.receiver.of(job)) == list(range(240))
    expect(console.button("Purge…")).to_have_count(0)


def test_undated_lines_are_stated_in_the_preview_and_the_job_unless_there_are_none(console, cluster):
    def expect_both_counts(place):
        expect(place).to_contain_text("The matches include 2 undated lines.")
        expect(place).to_contain_text("Left out: 1 undated line that passed the filters")

    console.draft("timeless")
    expect_both_counts(console.panel("Preview"))
    console.add_filter(None, "eq", "dated")
    expect(console.messages).to_have_text(["dated"])
    expect(console.panel("Preview")).not_to_contain_text("undated line")
    console.button("Start job").click()
    expect(console.status).to_have_text("DONE")
    expect(console.main).not_to_contain_text("undated line")
    for dry in (False, True):
        console.open(f"jobs/{cluster.finish(cluster.submit('timeless', isDryRun=dry))['jobId']}")
        expect(console.main).to_contain_text("Nothing was sent" if dry else "3 lines went to")
        expect_both_counts(console.main)


def test_a_tree_of_filters_is_shown_and_kept_whole_in_a_new_job(console, cluster):
    query = 'n in (1, 2, 3, 4, 5, 6, 7) and (n >= 6 or message = "a b") and anywhere != x and n != 7'
    first = cluster.finish(cluster.submit("numbers", query=query))
    chips = ["n in (1, 2, 3, 4, 5 and 2 more)", '(n>=6 or message="a b")', "anywhere!=x", "n!=7"]
    console.open(f"jobs/{first['jobId']}")
    expect(console.panel("Request").locator(".chip")).to_have_text(chips)
    console.link("Edit as new job").click()
    expect(console.page.locator(".filter .chip")).to_have_text(chips[1:2])
    expect(console.messages).to_have_count(1)
    console.button("Start job").click()
    expect(console.status).to_have_text("DONE")
    assert console.job != first["jobId"]
    assert cluster.progress(console.job)["archiveFilters"] == first["archiveFilters"]


def test_purge_asks_first(console, cluster):
    job = cluster.finish(cluster.submit("numbers"))["jobId"]
    console.open(f"jobs/{job}")
    console.button("Purge…").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("deletes its 40 lines from local")
    console.page.keyboard.press("Enter")
    expect(console.button("Purge…")).to_be_focused()
    assert console.sent("purge") == []
    console.button("Purge…").click()
    console.button("Purge lines").click()
    expect(console.main).to_contain_text("These lines were purged")
    assert cluster.logs(job) == []


def test_a_search_that_ran_out_of_time_is_not_taken_for_no_match(console, cluster):
    job = cluster.finish(cluster.submit("numbers"))["jobId"]
    cursor = cluster.act("job-logs", job, count=38)["cursor"]
    console.intercept("job-logs", lambda route: route.fulfill(json={"lines": [], "cursor": cursor}), times=1)
    console.open(f"jobs/{job}")
    expect(console.main).to_contain_text("No match so far")
    console.button("Next").click()
    expect(console.messages).to_have_text(["line 38", "line 39"])
    console.add_filter(None, "contains", "absent")
    expect(console.main).to_contain_text("No line matches")


def test_a_failed_job_shows_its_hours_and_objects(console, cluster):
    console.open(f"jobs/{cluster.finish(cluster.submit('troubled', 4))['jobId']}")
    expect(console.page.get_by_role("alert")).to_contain_text("1 object could not be read whole")
    expect(console.main).to_contain_text("The archive has nothing for 1 of 4 hours")
    console.until(lambda: console.cells() == {"done": 1, "failed": 2, "empty": 1}, "the strip")
    for _ in range(2):
        console.page.locator(".cells").press("ArrowRight")
    expect(console.page.locator(".readout")).to_contain_text(
        re.compile("11:00 → 12:00 · failed.*20240703/11")
    )
    expect(console.page.get_by_role("alert")).to_contain_text("1 object in cold storage")
    console.link("See 1 failed object").click()
    expect(console.page.locator("tbody tr")).to_have_text([re.compile("troubled/20240703/11/.*failed")])
    console.page.go_back()
    expect(console.messages.first).to_have_text("line 0")


def test_a_job_of_three_years_has_a_cell_for_each_hour_and_cancel_asks_first(console, cluster):
    cluster.receiver.status = 503
    job = cluster.submit("numbers", startTsMs=T0 - 25_999 * HOUR, destination="collector")
    console.until(lambda: cluster.status(job) == "HYDRATING", "the job to start")
    cluster.act("pause", job)
    console.until(lambda: not cluster.running_parts(job), "the workers to stop")
    console.open(f"jobs/{job}")
    console.until(lambda: sum(console.cells().values()) == 26_000, "the strip")
    console.page.locator(".cells").press("End")
    expect(console.page.locator(".readout")).to_contain_text("2024-07-03 10:00 → 11:00 · waiting")
    console.button("Cancel…").click()
    console.page.keyboard.press("Escape")
    assert console.sent("cancel") == []
    console.button("Cancel…").click()
    console.button("Cancel job").click()
    expect(console.main).to_contain_text("Canceled by admin")


def test_polling_keeps_focus_selection_and_scroll_and_stops_in_a_hidden_tab(console, cluster):
    page, rows = console.page, console.page.locator("tbody tr")

    def add_job():
        cluster.call("cancel", {"jobId": (job := cluster.submit("numbers", isDryRun=True))})
        return job[:8]

    made = [add_job() for _ in range(26)]
    page.clock.install()
    console.open("jobs")
    expect(rows).to_have_count(25)
    assert console.sent("list-jobs")[0] == {"count": 26, "offset": 0}
    console.link(made[10]).focus()
    console.link(made[10]).select_text()
    page.evaluate("scrollTo(0, 300)")
    top = console.link(made[10]).bounding_box()["y"]
    newest = add_job()
    page.clock.run_for(5000)
    expect(rows.first).to_contain_text(newest)
    expect(console.link(made[10])).to_be_focused()
    assert page.evaluate("getSelection().toString()") == made[10]
    assert console.link(made[10]).bounding_box()["y"] == pytest.approx(top, abs=1)

    page.evaluate(HIDE, True)
    asked, newest = len(console.sent("list-jobs")), add_job()
    page.clock.run_for(60_000)
    page.evaluate("fetch('static/icon.svg').then(answer => answer.text())")
    assert len(console.sent("list-jobs")) == asked
    page.evaluate(HIDE, False)
    expect(rows.first).to_contain_text(newest)

    console.button("Next").click()
    expect(rows.first).to_contain_text(made[2])
    page.go_back()
    expect(rows.first).to_contain_text(newest)


def test_rate_and_time_left_allow_for_the_hours_not_yet_listed(console):
    console.open(token=None)
    paces = console.page.evaluate(
        """async () => {
            const { opened, pacer } = await import("./static/lib/job.js");
            const pace = pacer();
            const at = (seconds, bytesRead, jobStatus = "HYDRATING") => {
                const summary = { bytesRead, bytesTotal: 100e6, listedHours: 1, totalHours: 4 };
                return pace(opened({ jobStatus, jobSummary: JSON.stringify(summary) }), seconds * 1000);
            };
            return [at(0, 0), at(10, 20e6), at(11, 20e6, "PAUSED")];
        }"""
    )
    assert paces == ["", "2.0 MB/s, 3m 10s left", ""]
