import tracemalloc

from hydration_core.db import tokens
from hydration_core.jobs import lines, search
from tests.support.client import hydrate_body
from tests.support.numbered import HOUR, T0, key_of, label, line, numbers, packed, put, write_numbered


def test_list_jobs_is_newest_first_and_takes_a_range_and_a_page(rig):
    write_numbered(rig.root, "a")
    jobs = [rig.submit("a", startTsMs=T0 + n * HOUR, endTsMs=T0 + (n + 1) * HOUR) for n in range(3)]

    def listed(**body):
        return [jobs.index(job["jobId"]) for job in rig.ok("list-jobs", body)]

    assert listed() == listed(startTsMs=0, endTsMs=0, count=0, offset=0) == [2, 1, 0]
    assert listed(startTsMs=T0 + HOUR) == [2, 1]
    assert listed(endTsMs=T0 + 2 * HOUR) == [1, 0]
    assert listed(count=1, offset=1) == [1]
    assert listed(offset=2**63 - 1) == []
    assert rig.refused("list-jobs", {"count": -1}).startswith("count: ")


def test_list_jobs_finds_by_status_archive_submitter_kind_id_and_tag(rig):
    write_numbered(rig.root, "a"), write_numbered(rig.root, "b")
    body, token = (
        hydrate_body("b", addTags={"ticket": "INC-1031"}),
        tokens.create(rig.db, "oncall", read_only=False),
    )
    jobs = [
        rig.act("cancel", rig.submit("a", addTags={"ticket": "INC-1030", "why": "50%_x\0y"}))["jobId"],
        rig.ok("hydrate", body, token=token)["jobId"],
        rig.submit("a", filters=[label("ticket", "eq", "INC-1031")]),
    ]

    def listed(**body):
        return [jobs.index(job["jobId"]) for job in rig.ok("list-jobs", body)]

    assert listed(status="", archiveName="", submittedBy="", kind="", search="") == [2, 1, 0]
    assert (listed(status="CANCELED"), listed(status="INIT", archiveName="a")) == ([0], [2])
    assert (listed(submittedBy="oncall"), listed(archiveName="\0")) == ([1], [])
    assert (listed(kind="replay"), listed(kind="index")) == ([2, 1, 0], [])
    assert (listed(search="inc-1031"), listed(search="icke"), listed(search="icke", offset=1)) == (
        [1],
        [1, 0],
        [0],
    )
    assert (listed(search=jobs[2][:13].upper()), listed(search=jobs[2][1:])) == ([2], [])
    assert (listed(search="%_x\0"), listed(search="INC_"), listed(search="ticketINC")) == ([0], [], [])
    for name, value in [("status", "done"), ("kind", "other"), ("search", "x" * 1025)]:
        assert rig.refused("list-jobs", {name: value}).startswith(f"{name}: ")


def test_a_long_list_of_jobs_comes_whole(rig, monkeypatch):
    monkeypatch.setattr(search, "_PAGE_JOBS", 7)
    monkeypatch.setattr(search, "_PAGE_BYTES", 1000)
    rig.configure("max_concurrent_jobs = 999")
    write_numbered(rig.root, "a")
    jobs = [rig.submit("a") for _ in range(21)][::-1]
    for body, expected in [({}, jobs), ({"count": 14}, jobs[:14]), ({"count": 15, "offset": 3}, jobs[3:18])]:
        assert [job["jobId"] for job in rig.ok("list-jobs", body)] == expected


def test_listing_jobs_with_large_filters_holds_only_a_few_at_once(rig):
    rig.configure("max_concurrent_jobs = 999")
    write_numbered(rig.root, "a")
    for _ in range(40):
        rig.submit("a", filters=[label("n", "neq", "x" * 62_500)] * 16)
    tracemalloc.start()
    try:
        size = sum(map(len, rig.call("list-jobs").response))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size > 40_000_000 and peak < 20_000_000


def test_hours_and_objects_account_for_everything(rig):
    write_numbered(rig.root, "a", objects=3)
    broken = put(rig.root, key_of("a", 2), packed([line(T0, "x")])[:12])
    job = rig.submit("a", 3)
    assert [hour["state"] for hour in rig.act("job-hours", job)["hours"]] == ["waiting"] * 3
    done = rig.finish(job)
    hours = rig.act("job-hours", job)["hours"]
    assert [(each["state"], each["objects"], each["deliveredLines"]) for each in hours] == [
        ("done", 3, 30),
        ("empty", 0, 0),
        ("failed", 1, 0),
    ]
    assert hours[2]["startTsMs"] == T0 + 2 * HOUR and key_of("a", 2) in hours[2]["errorMsg"]
    first = rig.act("job-objects", job, count=3)
    last = rig.act("job-objects", job, count=3, cursor=first["cursor"])
    assert [(each["key"], each["outcome"], each["totalLines"]) for each in first["objects"]] == [
        (key_of("a", 0, index), "read", 10) for index in range(3)
    ]
    assert last == rig.act("job-objects", job, outcome="failed")
    assert (last["cursor"], last["objects"][0]["size"]) == (None, broken.stat().st_size)
    assert done["bytesTotal"] == sum(each["size"] for each in first["objects"] + last["objects"])


def test_job_logs_starts_at_a_time_and_goes_backwards_from_any_cursor(rig):
    for index in range(3):
        lines = (line(T0 + n // 4, "same", {"third": str(n % 3)}, n=index * 20 + n) for n in range(20))
        put(rig.root, key_of("a", 0, index), packed(lines))
    job = rig.submit("a", destination="local")
    rig.work()
    # With no filter, with one that Postgres narrows, and with one that it cannot.
    for query in (None, "third = 1", "n >= 7"):
        every = rig.logs(job, query=query)
        early = [
            each
            for each in every
            if each["timestamp"] < "2024-07-03T10:00:00.002Z" or "." not in each["timestamp"]
        ]
        assert 0 < len(early) < len(every)
        assert rig.logs(job, count=7, query=query, backwards=True) == every[::-1]
        assert rig.logs(job, count=7, query=query, fromTsMs=T0 + 2) == every[len(early) :]
        assert rig.logs(job, count=7, query=query, fromTsMs=T0 + 2, backwards=True) == early[::-1]
        for backwards in (False, True):
            page = rig.act("job-logs", job, count=9, query=query, backwards=backwards)
            back = rig.act("job-logs", job, query=query, cursor=page["cursor"], backwards=not backwards)
            assert back == {"lines": page["lines"][::-1], "cursor": None}
    assert "fromTsMs: looks like seconds" in rig.refused("job-logs", {"jobId": job, "fromTsMs": T0 // 1000})


def test_job_logs_pages_in_time_order_and_loses_no_line_that_shares_a_time(rig):
    for index in range(3):
        put(
            rig.root,
            key_of("a", 0, index),
            packed(line(T0 + 4 - n % 5, "same", n=index * 20 + n) for n in range(20)),
        )
    job = rig.submit("a", destination="local")
    rig.work()
    found = rig.logs(job, count=7)
    assert numbers(found) == list(range(60))
    assert [each["timestamp"] for each in found] == sorted(each["timestamp"] for each in found)
    assert rig.act("job-logs", job, count=60)["cursor"] is None
    assert rig.refused("job-logs", {"jobId": job, "count": 1001}).startswith("count: ")
    assert rig.refused("job-logs", {"jobId": job, "cursor": "x"}).startswith("cursor: ")
    assert rig.act("job-logs", job, cursor=f"{'9' * 19}.{'0' * 32}.1")["lines"] == []


def test_a_search_of_job_logs_that_runs_out_of_time_says_where_to_go_on(rig, monkeypatch):
    write_numbered(rig.root, "a", lines=5000)
    # With no literal, Postgres cannot narrow the search down to one page.
    job, wanted = rig.submit("a", destination="local"), [label("n", "regex", "(?i)7|4999")]
    rig.work()
    assert len(rig.act("job-logs", job)["lines"]) == 100
    monkeypatch.setattr(lines, "SEARCH_SECONDS", 0)
    page = rig.act("job-logs", job, filters=wanted)
    assert numbers(page["lines"]) == [7] and page["cursor"]
    assert numbers(rig.logs(job, filters=wanted)) == [7, 4999]


def test_job_logs_says_where_the_lines_of_another_destination_are(rig):
    write_numbered(rig.root, "a")
    job = rig.submit("a")
    assert f"hydration_job_id={job}" in rig.refused("job-logs", {"jobId": job})
