"""Reading a job's lines and counts at length."""

import json
import re

import pytest
from playwright.sync_api import expect

from cli.client.spreadsheet import CsvWriter
from tests.console.archives import BIG_ID
from tests.support.numbered import T0, key_of, line, numbered, packed

pytestmark = pytest.mark.browser

AWKWARD = [
    *(
        "=1+1",
        "+1",
        "-2+3",
        "-",
        "-5",
        "-1.5e-7",
        "@SUM(A1)",
        " =1",
        "\t1",
        "\n=1",
        "\uff1d1",
        "\x1f=1",
        "\x85@",
    ),
    *("", 'a, "b"\n\tat c', "\r\x1b[2J\x7f\u2028\u202e", "\N{SNOWMAN} \N{PILE OF POO}"),
]


@pytest.fixture(scope="module")
def job(stack):
    """1,200 lines, one every three seconds."""
    stack.s3.put_all(dict(numbered("long", lines=1200)))
    return stack.finish(stack.submit("long", countBy={"interval": "1m", "fields": ["parity"]}))["jobId"]


def expect_lines(console, *steps):
    expect(console.messages).to_have_text([f"line {n}" for n in range(*steps)])


def download(console, kind, columns=None):
    console.button("Download…").click()
    console.choice("Format").select_option(kind)
    if columns:
        console.field("Columns").fill(columns)
    with console.page.expect_download() as started:
        console.button("Download").click()
    assert started.value.suggested_filename == f"hydration-{console.job[:8]}.{kind}"
    return started.value.path().read_bytes().decode()


def test_filters_and_the_place_survive_a_reload_and_a_change_of_tab(console, job):
    console.open(f"jobs/{job}")
    console.add_filter("parity", "eq", "odd")
    console.field("Query").fill("n > 100")
    expect_lines(console, 101, 301, 2)
    console.button("Next").click()
    expect_lines(console, 301, 501, 2)
    console.link("Objects").click()
    console.choice("Outcome").select_option("read")
    console.page.reload()
    console.link("Lines").click()
    expect_lines(console, 301, 501, 2)
    expect(console.main).to_contain_text("Lines 101\N{EN DASH}200")
    expect(console.field("Query")).to_have_value("n > 100")
    console.page.reload()
    console.button("Previous").click()
    expect_lines(console, 101, 301, 2)
    expect(console.button("Previous")).to_be_disabled()


def test_it_jumps_to_a_time_and_to_the_end_and_pages_both_ways_from_there(console, job):
    console.open(f"jobs/{job}")
    console.button("End").click()
    expect_lines(console, 1100, 1200)
    expect(console.button("Next")).to_be_disabled()
    console.button("Previous").click()
    expect_lines(console, 1000, 1100)
    console.button("Next").click()
    expect_lines(console, 1100, 1200)

    time = console.field("Jump to a time")
    for typed, answer in (
        ("soon", "Write the time as"),
        ("9:30", "Next"),
        ("2024-07-04", "No later lines"),
        ("10:02", "line 40"),
    ):
        time.fill(typed)
        time.press("Enter")
        expect(console.main).to_contain_text(answer)
    console.page.reload()
    expect_lines(console, 40, 140)
    console.button("Previous").click()
    expect_lines(console, 0, 40)
    console.button("Next").click()
    expect(console.main).to_contain_text("Lines 41\N{EN DASH}140")
    console.button("Start").click()
    expect_lines(console, 0, 100)


def test_a_range_on_the_counts_leads_to_its_lines(console, job):
    console.open(f"jobs/{job}", tab="counts")
    expect(console.page.locator(".counts .legend")).to_contain_text(re.compile("odd 600"))
    plot = console.page.locator(".plot")
    plot.click(position={"x": plot.bounding_box()["width"] * 30.5 / 60, "y": 20})
    expect(console.link("New job from this range")).to_have_attribute(
        "href", re.compile("from=2024-07-03T10:30Z")
    )
    console.link("Read from here").click()
    expect_lines(console, 600, 700)


def test_a_download_holds_every_page_that_passes_the_filters(console, cluster, job):
    console.open(f"jobs/{job}", query="n >= 50")
    console.button("Next").click()
    assert list(map(json.loads, download(console, "ndjson").splitlines())) == cluster.logs(job)[50:]


def test_a_download_is_not_saved_if_a_purge_began_meanwhile(console, job):
    console.open(f"jobs/{job}")
    console.button("Download…").click()
    # The lines go before the job is marked as purged.
    console.amend("job-progress", purgePending=True)
    console.button("Download").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("began meanwhile, so nothing was saved")
    console.page.reload()
    console.button("Download…").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("A purge is pending, so lines may be missing")


def test_csv_is_that_of_the_command_and_long_levels_are_whole(console, cluster, capsys):
    facets = {
        "http": {"status": 503},
        "a.b": [{"c": None}, {"c": -1.5}],
        "id": BIG_ID,
        "same": "facet",
        "no": False,
    }
    labels = {"level": "WARNING", "same": "label"}
    cluster.s3.put(key_of("awkward", 0), packed(line(T0, text, labels, **facets) for text in AWKWARD))
    lines = cluster.logs(console.ended_job("awkward"))
    assert [each["message"] for each in lines] == AWKWARD
    assert console.page.locator(".level").first.evaluate("level => level.scrollWidth <= level.clientWidth")

    columns = [
        "timestamp",
        "message",
        "same",
        "http.status",
        "http",
        "a.b.c",
        "id",
        "no",
        "=x",
        "constructor",
        "facets",
    ]
    sheet = CsvWriter(columns)
    for each in lines:
        sheet.write(each)
    assert download(console, "csv", ", ".join(columns)) == capsys.readouterr().out
