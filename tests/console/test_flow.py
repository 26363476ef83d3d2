import re

import pytest
from playwright.sync_api import expect

from tests.console.archives import BIG_ID, LONG_MESSAGE, MARKUP, MARKUP_ARCHIVE
from tests.support.client import TOKEN

pytestmark = pytest.mark.browser


def test_a_new_user_finds_the_incident_and_reads_its_lines(console, cluster):
    page = console.page
    page.goto(console.origin)
    assert not page.evaluate("isSecureContext")
    console.sign_in(TOKEN)
    expect(console.main).to_contain_text("From (UTC)2024-07-03 06:00To (UTC)2024-07-04 12:00")

    console.drag(page.locator(".plot"), 11.5 / 30, 9.5 / 30)
    console.button("New job from this range").click()
    expect(console.panel("Estimate")).to_contain_text("Length3hObjects15")
    expect(console.field("From (UTC)")).to_have_value("2024-07-03 15:00")
    expect(console.field("To (UTC)")).to_have_value("2024-07-03 18:00")

    expect(page.locator("#field-names option[value='http.status']")).to_be_attached()
    console.add_filter("service", "eq", "payment-service")
    console.add_filter(None, "regex", ".*connection refused")
    expect(console.main).to_contain_text(re.compile(r"whole value.*newline.*\(\?s\)"))
    expect(console.messages).to_have_text([re.compile("connection refused$")] * 20)
    console.button("+ Tag").click()
    page.keyboard.type("incident")
    console.field("Tag value").fill("INC-1")
    console.field("Retention").fill("2")

    console.button("Dry run").click()
    expect(console.status).to_have_text("DONE")
    dry = cluster.progress(console.job)
    assert (dry["isDryRun"], dry["deliveredLines"]) == (True, 0)
    expect(console.main).to_contain_text(f"A real run would replay {dry['filteredLines']:,} of")
    console.button("Run for real").dblclick()
    expect(console.main).to_contain_text(f"{dry['filteredLines']:,} lines went to local")
    real = cluster.progress(console.job)
    for key in ("archiveStartTsMs", "archiveEndTsMs", "archiveFilters", "addTags", "retention"):
        assert real[key] == dry[key]
    assert (real["addTags"], real["retention"]) == ({"incident": "INC-1"}, "2d")
    assert len(console.sent("hydrate")) == 2
    expect(console.panel("Request")).to_contain_text(re.compile(r"2d, until \d{4}-"))

    lines = cluster.logs(real["jobId"])
    expect(console.messages).to_have_text([line["message"] for line in lines[:100]])
    expect(page.locator(".line time").first).to_have_text(lines[0]["timestamp"][:23].replace("T", " "))
    console.button("Next").click()
    expect(console.messages).to_have_text([line["message"] for line in lines[100:200]])
    console.button("Previous").click()
    expect(console.main).to_contain_text("Lines 1\N{EN DASH}100")

    console.messages.first.click()
    expect(console.panel("Labels")).to_contain_text("incidentINC-1")
    console.button("Keep lines with this trace_id").click()
    traced = [
        line["message"] for line in lines if line["facets"]["trace_id"] == lines[0]["facets"]["trace_id"]
    ]
    expect(console.messages).to_have_text(traced)
    page.reload()
    expect(console.messages).to_have_text(traced)

    page.go_back()
    expect(console.button("Run for real")).to_be_visible()
    page.go_back()
    expect(console.field("Value").last).to_have_value(".*connection refused")
    expect(console.field("Tag value")).to_have_value("INC-1")


def test_markup_in_a_message_a_label_and_an_archive_name_stays_text(console):
    page = console.page

    def shows(*texts):
        for text in texts:
            expect(console.main).to_contain_text(text)
        expect(page.locator("main :is(img, script, b)")).to_have_count(0)

    console.open("archives/numbers")
    console.link(MARKUP_ARCHIVE).click()
    expect(page.locator("h1")).to_have_text(MARKUP_ARCHIVE)
    expect(console.panel("Fields")).to_contain_text(MARKUP)
    shows()
    console.button("New job from this range").click()
    shows("<script>alert(1)</script>")
    console.add_filter(MARKUP, "neq", "<b>no</b>")
    console.button("Start job").click()
    expect(console.status).to_have_text("DONE")
    console.messages.first.click()
    shows(MARKUP_ARCHIVE, f"{MARKUP}!=<b>no</b>", "<script>alert(1)</script>", f"{MARKUP}<b>bold</b>")
    console.link("Objects").click()
    shows(f"{MARKUP_ARCHIVE}/20240703/10")
    console.link("Jobs").click()
    expect(page.locator("tbody tr").first).to_contain_text(MARKUP_ARCHIVE)
    shows()


def test_long_messages_big_integers_and_control_characters_are_shown_as_they_are(console, cluster):
    console.open(f"jobs/{cluster.finish(cluster.submit(MARKUP_ARCHIVE))['jobId']}")
    expect(console.messages.last).to_have_text("red \N{SYMBOL FOR ESCAPE}[31m, reversed \\u202e")
    console.messages.nth(1).click()
    assert console.page.locator(".detail pre").text_content() == LONG_MESSAGE
    assert console.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    console.messages.nth(1).click()

    console.messages.nth(2).click()
    expect(console.panel("Facets")).to_contain_text(f"span.id{BIG_ID}")
    console.button("Copy as JSON").click()
    assert f'"id":{BIG_ID}' in console.clipboard()
    console.button("Keep lines with this span.id").click()
    expect(console.messages).to_have_text(["big id"])


def test_it_works_under_a_proxys_path(console):
    def proxy(route):
        answer = console.forward(route, route.request.url.partition("/tools")[2])
        route.fulfill(status=answer.status_code, headers=dict(answer.headers), body=answer.content)

    console.page.route("**/tools/**", proxy)
    console.page.goto(f"{console.origin}/tools/hydration/#/archives/numbers")
    console.sign_in(TOKEN)
    expect(console.page.locator(".plot")).to_be_visible()
    assert all("/tools/hydration/" in request.url for request in console.requests)


def test_every_page_fits_a_phone_and_follows_the_colour_scheme(console, cluster):
    page, job = console.page, cluster.finish(cluster.submit(MARKUP_ARCHIVE))["jobId"]
    page.set_viewport_size({"width": 375, "height": 700})
    for route, loaded in {
        "archives": ".plot",
        "new": ".line",
        "jobs": "table",
        f"jobs/{job}": ".line",
    }.items():
        console.open(route)
        page.locator(loaded).first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), route

    light, dark = "rgb(244, 246, 248)", "rgb(14, 18, 23)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    console.button("Theme: auto").click()
    expect(page.locator("body")).to_have_css("background-color", light)
