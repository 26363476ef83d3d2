"""The New job form: its link, its filters and what it says of them."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.numbered import HOUR, label

pytestmark = pytest.mark.browser

PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


def test_a_link_that_is_cut_anywhere_or_has_an_unreadable_time_is_damaged(console):
    page = console.page
    console.draft(filters=json.dumps([label("n", "eq", "1")]), query="n < 5", destination="collector")
    expect(console.messages).to_have_text(["line 1"])
    whole = page.url.partition("?")[2]
    accepted = page.evaluate(
        """async (whole) => {
            const { draftIn } = await import("./static/lib/draft.js");
            const opens = (text) => { try { return draftIn(new URLSearchParams(text)); } catch {} };
            return [...whole].map((_, at) => whole.slice(0, at + 1)).filter(opens);
        }""",
        whole,
    )
    assert accepted == [whole]
    for route in (
        f"new?{whole.partition('&filters')[0]}",
        f"new?{whole.replace('07-03T10', '07-33T10')}",
        "new?archive=numbers&from=2024-07-03",
        "archives/numbers?from=2024-07-03&to=soon",
    ):
        page.goto(f"{console.origin}/hydration/#/{route}")
        expect(console.main).to_have_text(re.compile("^This link is damaged"))
        console.link("Jobs").click()
        expect(page.locator("h1")).to_have_text("Jobs")


def test_a_reload_keeps_the_form_as_it_was_with_its_mistakes(console):
    console.draft()
    console.page.get_by_text("Limits and more").click()
    typed = {
        "To (UTC)": "2024-07-03 2",
        "Retention": "a few",
        "Most bytes to read": "lots",
        "Wait for late uploads": "0",
        "Count the matches by": "parity, n",
        "Query": "n in (1,",
    }
    for name, text in typed.items():
        console.field(name).fill(text)
    console.add_filter("n", "in", "1, 2,")
    console.button("+ Tag").click()
    console.field("Tag value").fill("nameless")
    console.page.reload()
    for name, text in (typed | {"Field": "n", "Value": "1, 2,", "Tag value": "nameless"}).items():
        expect(console.field(name)).to_have_value(text)
    expect(console.field("From (UTC)")).to_have_value("2024-07-03 10:00")
    expect(console.page.get_by_role("alert")).to_contain_text("To needs a time")


def test_a_query_shows_where_it_is_wrong_and_a_wrong_draft_is_not_copied(console, cluster):
    console.expected, alert = {400}, console.page.get_by_role("alert")
    console.draft(query='"\N{GRINNING FACE}" or n ? 3')
    expect(alert).to_contain_text("The query, at position 10: expected")
    expect(console.page.locator(".query mark")).to_have_text("?")
    console.button("Copy as curl").click()
    expect(console.field("Query")).to_be_focused()
    assert console.page.locator("#toast").text_content() == ""

    console.field("Query").fill("n < 30")
    console.add_filter("parity ", "eq", "odd")
    console.add_filter("n", "in", "")
    console.field("Value").last.evaluate(PASTE, "1\r\n2\r\n21\r\n23\r\n31\r\n")
    expect(console.field("Value").last).to_have_value("1, 2, 21, 23, 31")
    console.button("+ Anywhere").click()
    console.page.keyboard.type("21")
    expect(console.messages).to_have_text(["line 21"])
    expect(console.panel("Preview")).to_contain_text("the only match")
    console.field("Field").first.fill("kubernetes.pod_name")
    assert console.field("Field").first.evaluate("box => box.scrollWidth <= box.clientWidth")
    console.field("Field").first.fill("partiy")
    expect(console.panel("Preview")).to_contain_text("The nearest names that are: parity")
    console.field("Field").first.fill("parity")
    console.button("Start job").click()
    assert cluster.finish(console.job)["deliveredLines"] == 1


def test_a_preview_is_the_earliest_matches_or_is_called_a_sample(console):
    console.draft("two-writers")
    expect(console.messages).to_have_text([f"line {n}" for n in range(20)])
    expect(console.panel("Preview")).to_contain_text("the earliest 20 matches")
    console.amend("preview", earliest=False)
    console.field("Query").fill("message *= line")
    expect(console.panel("Preview")).to_contain_text("a sample of 20 matches, which may not be the earliest")


def test_the_form_opens_on_the_archive_in_view_with_a_range_that_fits_it(console):
    console.open("new")
    expect(console.choice("Archive")).to_have_value("k8s-production")
    expect(console.choice("Archive").locator("option").first).to_have_text(".snapshot")
    console.link("Archives").click()
    console.link("numbers").click()
    expect(console.page.locator("h1")).to_have_text("numbers")
    console.link("New job").click()
    expect(console.choice("Archive")).to_have_value("numbers")
    expect(console.field("To (UTC)")).to_have_value("2024-07-03 16:00")
    console.field("From (UTC)").fill("2024-07-03 15:00")
    console.choice("Archive").select_option("per-day")
    expect(console.panel("Stored volume")).to_contain_text("spread evenly")
    expect(console.field("From (UTC)")).to_have_value("2024-07-03 15:00")
    console.choice("Archive").select_option("two-writers")
    expect(console.field("From (UTC)")).to_have_value("2024-07-03 10:00")
    expect(console.messages).to_have_count(20)


def test_matches_are_charted_by_a_field_and_dragging_narrows_the_range(console, cluster):
    panel = console.panel("Matches over time")
    console.draft(query="n < 200 or n = 201")
    console.field("Split by").fill("parity")
    console.button("Count matches").click()
    expect(panel).to_contain_text("201 matching lines")
    expect(panel.locator(".legend")).to_have_text("odd 101=even 100=")
    console.drag(panel.locator(".plot"), 30.5 / 180, 59.5 / 180)
    expect(console.field("From (UTC)")).to_have_value("2024-07-03 11:00")
    expect(console.field("To (UTC)")).to_have_value("2024-07-03 12:00")
    expect(panel).not_to_contain_text("has changed")
    console.button("Keep lines with even").click()
    expect(panel).to_contain_text("The form has changed since these were counted")
    console.button("Count matches").click()
    expect(panel).to_contain_text("20 matching lines in 2024-07-03 11:00 → 12:00")
    assert all(body["isDryRun"] for body in console.sent("hydrate"))

    console.draft("troubled")
    console.button("Count matches").click()
    expect(panel).to_contain_text("Not all of the range could be counted, so these counts may be too low")

    # A count that is still running is canceled when its page is left.
    console.expected = {400}
    console.amend("job-progress", jobStatus="HYDRATING")
    console.button("Count matches").click()
    expect(console.button("Stop")).to_be_visible()
    console.link("Archives").click()
    console.until(lambda: console.sent("cancel") == console.sent("job-progress")[-1:], "the cancel")


def test_a_real_run_of_a_count_goes_through_the_form_and_takes_none_of_the_counts_settings(console, cluster):
    tags = json.dumps([{"name": "ticket", "value": "INC-7"}])
    more = {"tags": tags, "maxLines": 500, "restoreColdObjects": "true", "retention": "7d"}
    console.draft(query="n < 3", destination="collector", **more)
    console.button("Count matches").click()
    expect(console.panel("Matches over time")).to_contain_text("3 matching lines")
    count = cluster.progress(console.sent("job-progress")[0]["jobId"])
    assert (count["retention"], count["restoreColdObjects"]) == ("1h", False)
    assert count["addTags"] == {"ticket": "INC-7"}

    def run_for_real():
        submits = len(console.sent("hydrate"))
        console.open(f"jobs/{count['jobId']}")
        console.button("Run for real…").click()
        console.button("Start job").click()
        expect(console.main).to_contain_text("3 lines went to collector")
        assert len(console.sent("hydrate")) == submits + 1
        job = cluster.finish(console.job)
        assert (job["addTags"], job["maxLines"]) == ({"ticket": "INC-7"}, 500)
        assert (job["settleSeconds"], job["countBy"]) == (900, None)
        return job["retention"], job["restoreColdObjects"]

    assert run_for_real() == ("7d", True)
    # As in another tab.
    console.page.evaluate("id => sessionStorage.removeItem(`hydration.kept.${id}`)", count["jobId"])
    assert run_for_real() == (None, False)


def test_a_count_that_starts_after_the_archive_was_changed_is_dropped(console):
    console.expected, held = {400}, []
    console.draft()
    console.intercept("hydrate", lambda route: held.append(route))
    console.button("Count matches").click()
    console.until(lambda: held, "the call")
    console.choice("Archive").select_option("two-writers")
    expect(console.panel("Stored volume")).to_contain_text("10:00 → 11:00")
    held[0].continue_()
    console.until(lambda: console.sent("cancel") or console.sent("job-progress"), "what comes of it")
    assert console.sent("job-progress") == []
    expect(console.panel("Matches over time").locator(".counts")).to_have_count(0)


def test_a_future_end_is_all_so_far_and_the_wait_and_counts_reach_the_job(console, cluster):
    console.open("new", archive="numbers", **{"from": "1h", "to": int(time.time()) * 1000 + HOUR})
    expect(console.main).to_contain_text(re.compile("takes all so far.*waits up to 15m for late uploads"))
    console.page.get_by_text("Limits and more").click()
    console.field("Wait for late uploads").fill("0")
    expect(console.main).not_to_contain_text("waits up to")
    console.field("Count the matches by").fill("parity")
    console.field("Count interval").fill("1h")
    console.button("Start job").click()
    job = cluster.finish(console.job)
    assert (job["settleSeconds"], job["countBy"]) == (0, {"interval": "1h", "fields": ["parity"]})
