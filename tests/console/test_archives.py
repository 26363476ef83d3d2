import json
import re

import pytest
from playwright.sync_api import expect

from hydration_core.db import tokens
from tests.console.archives import BIG_ID
from tests.support.numbered import T0, key_of, label, line, numbers, packed

pytestmark = pytest.mark.browser


def test_the_keyboard_picks_a_range_and_the_margins_stay_out_of_the_chart(console):
    page = console.page
    console.open("archives/numbers")
    plot = page.locator(".plot")
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowLeft"):
        plot.press(key)
    expect(console.field("From (UTC)")).to_have_value("2024-07-03 11:00")
    expect(console.field("To (UTC)")).to_have_value("2024-07-03 13:00")
    page.reload()
    expect(console.field("To (UTC)")).to_have_value("2024-07-03 13:00")

    console.open("archives/k8s-production", **{"from": "2024-07-03T15:00Z", "to": "2024-07-03T16:00Z"})
    console.button("Zoom to range").click()
    expect(page.locator(".axis")).to_have_text("13:0014:0015:0016:0017:0018:00")
    for key in ("Home", "End"):
        plot.press(key)
        expect(page.locator(".readout")).to_contain_text("in 3 objects")


def test_an_archive_of_ten_years_opens_on_its_last_week_and_can_be_walked(console):
    volume = console.panel("Stored volume")
    console.open("archives/ten-years")
    expect(console.main).to_contain_text("From (UTC)2014-07-06 10:00")
    expect(volume).to_contain_text("2024-06-26 11:00 → 2024-07-03 11:00")
    console.button("3y").click()
    expect(volume).to_contain_text("per 7 days")
    console.button("Earlier").click()
    expect(console.page.locator(".axis")).to_contain_text("2019-01")
    console.field("From (UTC)").fill("2014-07-06")
    console.field("To (UTC)").fill("2014-07-07")
    expect(volume).to_contain_text("per hour")
    expect(console.main).to_contain_text("Objects1")


def test_keys_with_only_a_day_or_no_date_lose_no_line(console):
    console.open("archives/per-day")
    expect(console.main).to_contain_text("To (UTC)2024-07-04 00:00")
    expect(console.main).to_contain_text("its object is spread evenly")
    console.button("New job from this range").click()
    expect(console.messages).to_have_text(["late in the day"])

    console.open("archives/undated")
    expect(console.main).to_contain_text("The keys of this archive hold no sure dates")
    console.field("From (UTC)").fill("2024-07-03 10:00")
    console.field("To (UTC)").fill("2024-07-03 11:00")
    console.button("New job from this range").click()
    expect(console.messages).to_have_text(["in range"])


def test_keys_in_another_zone_are_charted_and_replayed_in_true_utc(console, cluster):
    console.open("archives/tokyo")
    expect(console.page.locator(".axis")).to_have_text("10:3011:0011:3012:0012:3013:0013:30")
    console.drag(console.page.locator(".plot"), 0.3, 0.45)
    expect(console.page.locator(".readout")).to_contain_text(re.compile("11:00 → 12:00 · .* in 1 object"))
    console.button("New job from this range").click()
    console.button("Start job").click()
    assert numbers(cluster.logs(cluster.finish(console.job)["jobId"])) == list(range(40, 80))


def test_each_object_is_charted_over_its_own_period(console):
    console.open("archives/mixed")
    expect(console.main).to_contain_text("Not shown: 1 object with no sure date in the key")
    for keys, words in (
        (["Home"], "00:00 → 01:00 · 100 B in 1 object"),
        (["PageDown", *["ArrowRight"] * 3], "15:00 → 16:00 · 5.1 kB in 2 objects"),
        (["ArrowRight"], "16:00 → 17:00 · 100 B in 1 object"),
    ):
        for key in keys:
            console.page.locator(".plot").press(key)
        expect(console.page.locator(".readout")).to_contain_text(words)


def test_an_index_is_built_shown_used_and_dropped(console, cluster):
    page, index = console.page, console.panel("Index")
    console.open("archives/searched", **{"from": "2024-07-03T10:00Z", "to": "2024-07-03T12:00Z"})
    expect(index).to_contain_text("Nothing is indexed yet")
    expect(console.main).to_contain_text("A job checks the start of 3 more objects for late lines")
    console.button("Index this range…").click()
    console.button("Build index").click()
    assert cluster.finish(console.job)["kind"] == "index"
    page.go_back()
    expect(index).to_contain_text("It covers 2024-07-03 10:00 → 13:00 UTC.")
    expect(page.locator(".plot .mark")).to_have_attribute("width", "50")

    console.draft("searched", query='"line 15"')
    expect(console.panel("Estimate")).to_contain_text(
        re.compile("Objects4.*rules out 2 more objects.*cold storage: 1")
    )
    page.locator(".plot").hover(position={"x": 5, "y": 50})
    expect(page.locator(".readout")).to_contain_text(re.compile("10:00 → 11:00 · .* in 1 object"))

    console.link("Archives").click()
    console.button("Drop index…").click()
    console.button("Drop index").click()
    expect(index).to_contain_text("Nothing is indexed yet")
    expect(page.locator(".plot .mark")).to_have_count(0)
    console.amend("describe-archive", indexedSpans=None)
    page.reload()
    expect(console.panel("Fields")).to_be_visible()
    expect(index).to_have_count(0)


def test_a_read_only_token_gets_a_chart_of_the_data_and_no_control_that_it_cannot_use(console, cluster):
    console.open("archives/numbers", token=tokens.create(cluster.db, "onlooker", read_only=True))
    expect(console.panel("Stored volume")).to_contain_text("2024-07-03 10:00 → 16:00")
    expect(console.page.locator(".plot .peak")).to_be_visible()
    controls = console.page.locator("a, button", has_text=re.compile("New job|ndex|Start|Dry run|Count"))
    expect(controls).to_have_count(0)
    console.expected = {400}
    console.draft(filters=json.dumps([label("n", "regex", "(")]))
    console.button("Copy as curl").click()
    expect(console.page.get_by_role("alert")).to_contain_text("Filter 1: ")
    expect(controls).to_have_count(0)


def test_an_archive_shows_how_it_is_read_or_why_it_is_not(console):
    console.open("archives/timeless")
    expect(console.main).to_contain_text("FormatjsonTime fieldts")
    console.panel("One record").get_by_text("early").click()
    expect(console.panel("One record")).to_contain_text("2024-07-03T09:59:59.999Z")
    expect(console.page.get_by_role("alert")).to_have_count(0)
    console.open("archives/thawing")
    expect(console.page.get_by_role("alert")).to_contain_text("the newest objects are in cold storage")


def test_the_page_recovers_by_itself_from_a_503_and_a_429(console):
    console.expected = {429, 503}
    for call, status, text in (
        ("list-archives", 503, "the storage is unreachable"),
        ("describe-archive", 429, "too many slow calls at once"),
    ):
        answer = {
            "status": status,
            "body": text,
            "content_type": "text/plain",
            "headers": {"Retry-After": "1"},
        }
        console.intercept(call, lambda route, _request, answer=answer: route.fulfill(**answer))
    console.open("archives/numbers")
    expect(console.main).to_contain_text("the storage is unreachable. Trying again")
    console.page.unroute("**/query/list-archives")
    expect(console.main).to_contain_text("the service is busy. Trying again")
    console.page.unroute("**/query/describe-archive")
    expect(console.page.locator(".plot")).to_be_visible()
    expect(console.main).not_to_contain_text("Trying again")


def test_what_is_not_there_is_said_in_words(console):
    console.expected = {400}
    for route, words in {
        "archives/gone": "There is no archive named gone",
        "jobs/not-an-id": "There is no such job",
        "elsewhere": "There is no such page",
    }.items():
        console.open(route)
        expect(console.main).to_contain_text(words)
    console.draft(filters='[{"field":"lev')
    expect(console.main).to_contain_text("This link is damaged")
    expect(console.button("Start job")).to_have_count(0)
    for call, route, words in (
        ("list-jobs", "jobs", "No jobs yet"),
        ("list-archives", "", "No archives yet"),
    ):
        console.intercept(call, lambda route: route.fulfill(body="[]"))
        console.open(route)
        expect(console.main).to_contain_text(words)


def test_the_sample_record_keeps_the_digits_of_a_long_id(console, cluster):
    cluster.s3.put(key_of("traced", 0), packed([line(T0, "a span", id=BIG_ID)]))
    console.open("archives/traced")
    console.panel("One record").get_by_text("a span").click()
    expect(console.panel("Facets")).to_contain_text(f"id{BIG_ID}")


def test_an_object_whose_name_has_a_date_is_not_said_to_have_none(console, cluster):
    cluster.s3.put("named/app-2024-01-01.json.gz", packed([line(T0, "dated only by its name")]))
    console.open("archives/named")
    expect(console.main).to_contain_text("hold no sure dates")
    cluster.s3.put(key_of("named", 0), packed([line(T0, "filed by the hour")]))
    console.page.reload()
    expect(console.main).to_contain_text("Not shown: 1 object with no sure date in the key")
