import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.client import TOKEN
from tests.support.numbered import T0, label

pytestmark = pytest.mark.browser


def test_times_are_utc_unless_they_say_otherwise_and_mistakes_are_named(console):
    console.expected = {400}
    console.draft()
    start, alert = console.field("From (UTC)"), console.page.get_by_role("alert")
    for typed in ("2024-07-03 10:00", "2024-07-03t10:00:00z", "2024-07-03 12:00 +0200", f" {T0} "):
        start.fill(typed)
        start.blur()
        expect(start).to_have_value("2024-07-03 10:00")
    for typed, words in {
        "2024-02-30": "From needs a time",
        "07/03/2024": "From needs a time",
        str(T0 // 1000): "From needs a time",
        "2024-07-04": "To must be after From",
        "2020-01-01": "at most 3 years",
    }.items():
        start.fill(typed)
        expect(alert).to_contain_text(words)
    console.button("Start job").click()
    expect(console.field("To (UTC)")).to_be_focused()

    start.fill("2024-07-03")
    console.button("+ Field filter").click()
    console.add_filter(None, "regex", "(?=x)")
    expect(alert).to_contain_text("not a valid Go regular expression")
    expect(console.field("Value").last).to_have_attribute("aria-invalid", "true")
    console.field("Value").last.fill("line 7")
    console.field("Value").last.press("Enter")
    expect(console.messages).to_have_text(["line 7"])
    expect(alert).to_have_count(0)
    assert console.sent("hydrate") == []


def test_typing_asks_once_and_a_late_answer_is_dropped(console):
    page, held = console.page, []
    page.clock.install()
    console.draft(filters=json.dumps([label("n", "eq", "1")]))
    expect(console.messages).to_have_text(["line 1"])
    expect(console.panel("Estimate")).to_contain_text("Objects6")
    page.locator(".plot").wait_for()
    estimates = len(console.sent("estimate"))
    console.intercept("preview", lambda route: held.append(route))
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)

    for asked, digits in enumerate(("234", "56"), 1):
        console.field("Value").fill("")
        for digit in digits:
            page.keyboard.type(digit)
            page.clock.run_for(100)
        page.clock.run_for(1000)
        console.until(lambda asked=asked: len(held) == asked, "the preview")
    assert [body["filters"][0]["value"] for body in console.sent("preview")] == ["1", "234", "56"]
    assert len(console.sent("estimate")) == estimates

    early, late = held
    late.fulfill(body=console.forward(late).content)
    expect(console.messages).to_have_text(["line 56"])
    with page.expect_request_finished():
        early.fulfill(body=console.forward(early).content)
    # One more round trip, by which the page has dealt with that answer.
    page.evaluate("fetch('static/icon.svg').then(answer => answer.text())")
    assert console.messages.all_text_contents() == ["line 56"]


def test_partial_answers_and_coming_failures_are_told(console):
    console.draft("troubled", maxScanBytes="10")
    expect(console.panel("Estimate")).to_contain_text("In cold storage: 1 object")
    expect(console.panel("Estimate")).to_contain_text("over the cap of 10 B")
    expect(console.panel("Preview")).to_contain_text("troubled/20240703/11/000000.json.gz")

    console.amend("estimate", complete=False)
    console.amend("preview", complete=False, stoppedBy="time", lines=[])
    console.draft()
    expect(console.panel("Estimate")).to_contain_text("Objectsat least 6")
    expect(console.panel("Stored volume")).to_contain_text("ran out of time")
    expect(console.panel("Preview")).to_contain_text("No match in the part that was read")


def test_the_curl_command_runs_in_a_shell_and_keeps_the_users_text(console, cluster, tmp_path):
    text = 'it\'s "$(touch made)" `touch made` \\n $HOME ! é \x1b \x9b\nnext'
    filters = [label(text, "neq", text)]
    console.draft(filters=json.dumps(filters), tags=json.dumps([{"name": "__proto__", "value": text}]))
    console.button("Copy as curl").click()
    command = console.clipboard()
    assert TOKEN not in command and command.replace("\n", "").isprintable()
    ran = subprocess.run(
        ["sh", "-c", command.replace(console.origin, cluster.url)],
        env={"PATH": os.environ["PATH"], "HYDRATION_TOKEN": TOKEN},
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    job = cluster.progress(json.loads(ran.stdout)["jobId"])
    assert (job["archiveFilters"], job["addTags"], job["archiveStartTsMs"]) == (
        filters,
        {"__proto__": text},
        T0,
    )
    assert list(tmp_path.iterdir()) == []


def test_a_lost_answer_and_a_double_click_make_one_job(console, cluster):
    console.expected = {0}
    before = len(cluster.ok("list-jobs"))
    console.intercept("hydrate", lambda route: (console.forward(route), route.abort()), times=1)
    console.draft()
    console.button("Start job").click()
    expect(console.page.get_by_role("alert")).to_contain_text("It is safe to try again")
    console.button("Start job").dblclick()
    expect(console.status).to_have_text("DONE")
    assert len(console.sent("hydrate")) == 2
    assert len(cluster.ok("list-jobs")) == before + 1


def test_a_full_service_says_so_and_takes_the_job_later(console, cluster):
    console.expected, cluster.receiver.status = {429}, 503
    first, _ = (cluster.submit("numbers", destination="collector") for _ in range(2))
    console.draft()
    console.button("Dry run").click()
    expect(console.page.get_by_role("alert")).to_contain_text("Too many jobs are running")
    cluster.act("cancel", first)
    console.button("Dry run").click()
    expect(console.main).to_contain_text("A dry run keeps no lines")
