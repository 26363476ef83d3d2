"""The client commands, against a real `hydration up`."""

import contextlib
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time

import pytest

from cli.client import archive_views, job_ids, output
from cli.client.connection import connect
from hydration_core.db.database import Database
from tests.cli.client.conftest import ODD_NAME, ODD_TEXT, RANGE, TOKEN
from tests.support.local import HYDRATION
from tests.support.numbered import T0
from tests.support.waiting import wait_for


@pytest.fixture
def slow_job(run):
    job = run(f"submit shop {RANGE} --destination slow").out.strip()
    wait_for(lambda: run(f"jobs {job} --json").json()["jobStatus"] == "HYDRATING", "the job to start")
    yield job
    run(f"cancel {job}")


def test_an_index_is_built_shown_used_and_dropped(run):
    assert "Indexed 2 objects, with 2,500 lines." in run(f"index shop {RANGE}").err
    assert "Skipped 2 objects that the index has already" in run(f"index shop {RANGE}").err
    assert re.search("Indexed +2024-07-03.10:00.* to 2024-07-03.12:00", run("archives shop").out)
    assert "The index rules out 2 more" in run(f"estimate shop {RANGE} --where n=9999").out
    assert run("jobs --kind index").out.count("the index") == 2
    assert run("drop-index shop").out == "Successfully dropped the index.\n"
    assert re.search("Indexed +nothing yet", run("archives shop").out)


def test_up_uses_the_callers_token_and_does_not_print_it(up, run, monkeypatch):
    monkeypatch.setenv("HYDRATION_URL", up.url)
    monkeypatch.setenv("HYDRATION_TOKEN", TOKEN)
    assert run("archives --json").json() == [
        {"name": name} for name in (ODD_NAME, "shop", "timeless", "unreadable")
    ]
    assert TOKEN not in up.output and "\x1b" not in up.output
    monkeypatch.setenv("HYDRATION_TOKEN", "wrong")
    assert run("archives", 1).err == f"hydration: {up.url} does not accept the token: check HYDRATION_TOKEN\n"


def test_an_archive_is_described(run):
    shown = run("archives shop").out
    assert re.search(
        r"From +2024-07-03T10:00:00Z\nTo +2024-07-03T12:00:00Z\nIndexed +nothing yet\nFormat +json\n", shown
    )
    assert re.search(r"Time field +timestamp\nFields +level, n\n", shown)
    assert re.search(
        r"Time +2024-07-03T11:00:00.000Z\nMessage +line 0\nLabels +level=error\nFacets +n=0\n", shown
    )


def test_a_description_says_why_it_has_no_record(run):
    shown = run("archives unreadable")
    assert "One record" not in shown.out
    assert shown.err.startswith("Could not be looked into: unreadable/2024/07/03/x: ")


def test_an_archive_with_no_logs_is_said_to_have_none(run, capsys):
    nothing = dict.fromkeys(["layout", "firstHourTsMs", "lastHourTsMs"])
    archive_views.archive(run("archives shop --json").json() | nothing)
    assert re.search("Layout +no logs were found", capsys.readouterr().out)


def test_a_daily_folder_is_described_to_the_end_of_its_day(run):
    assert re.search(r"From +2024-07-03T00:00:00Z\nTo +2024-07-04T00:00:00Z", run("archives unreadable").out)


@pytest.mark.parametrize(
    "command",
    ["preview", "submit --watch", "submit --dry-run --watch", "submit --watch --json"],
)
def test_undated_lines_are_stated_unless_there_are_none(run, command):
    line = f"{command} timeless {RANGE}"
    said = run(line).err
    assert "undated lines among the matches: 2." in said and "undated lines left out: 1." in said
    assert "undated" not in run(f"{line} --where message!=timeless").err


def test_an_ended_job_still_states_its_undated_lines(run):
    job = run(f"submit timeless {RANGE}").out.strip()
    assert "undated lines left out: 1." in run(f"watch {job}").err
    assert re.search(
        r"3 delivered, 2 undated\nLeft out +1 undated line, as out of range", run(f"jobs {job}").out
    )


def test_estimate_charts_each_hour(up, run):
    stored = sum(path.stat().st_size for path in (up.folder / "bucket/shop").rglob("*.gz"))
    assert run(f"estimate shop {RANGE} --json").json()["bytes"] == stored
    shown = run(f"estimate shop {RANGE}").out.splitlines()
    assert [line.endswith("#") for line in shown[1:4]] == [True, True, False]
    assert shown[4] == f"A job would read 2 objects, {stored / 1000:.1f} kB as stored."


def test_preview_says_whether_there_is_more(run):
    some = run(f"preview shop {RANGE} --where level=error --limit 2 --fields")
    assert some.out.splitlines()[1] == "2024-07-03T10:00:00.000010Z  error  line 10  level=error n=10"
    assert "These are the earliest matches; there are more." in some.err
    assert run(f"preview shop {RANGE} --where level=fatal").err == "No line in the range matches.\n"
    beside = run("preview unreadable --from 2024-07-02T05:00Z --to 2024-07-02T06:00Z")
    assert beside.err == "Some objects near the range could not be checked, and may hold more matches.\n"


def test_a_job_is_submitted_watched_listed_read_and_purged(run):
    submitted = run(f"submit shop {RANGE} --watch")
    job = submitted.out.strip()
    assert "Delivered 2,500 of 2,500 lines read to local." in submitted.err
    assert "The archive has nothing for 1 of 3 hours." in submitted.err
    assert re.search(
        rf"{job} +DONE +100% +2,500 +shop +\w+ +2024-07-03T10:00:00Z \+3h +local", run("jobs").out
    )
    hours = run(f"jobs {job} --hours").out.splitlines()
    assert [line.split()[1] for line in hours] == ["STATE", "done", "done", "empty"]
    assert run(f"jobs {job} --objects").out.count("part.json.gz") == 2

    lines = [json.loads(line) for line in run(f"logs {job} --json").out.splitlines()]
    assert [line["facets"]["n"] for line in lines] == [*range(1250)] * 2
    assert len(run(f"logs {job} --limit 1001").out.splitlines()) == 1001
    assert [json.loads(line) for line in run(f"logs {job} --tail 1001 --json").out.splitlines()] == lines[
        -1001:
    ]
    assert run(f"logs {job} --from 2024-07-03T11:00Z --limit 1 --json").json() == lines[1250]
    assert "--tail goes with neither" in run(f"logs {job} --tail 1 --limit 1", 2).err
    assert run(f"logs {job} --where n=7").out.count("line 7\n") == 2

    assert run(f"purge {job}").out == "Successfully purged the job. It is DONE.\n"
    assert run(f"logs {job}").err == "The job's lines have been purged.\n"


def test_jobs_are_found_and_commands_take_the_start_of_an_id(run, monkeypatch):
    job = run(f"submit timeless {RANGE} --tag case=Find-Me --watch").out.strip()
    start = job[:8].upper()
    # Newer jobs that have the same text in a tag fill the search's first page.
    monkeypatch.setattr(job_ids, "_PAGE", 1)
    run(f"submit timeless {RANGE} --dry-run --tag after={start}")
    choices = "--status done --archive timeless --submitted-by admin --kind replay --search find-me"
    assert [each["jobId"] for each in run(f"jobs {choices} --json").json()] == [job]
    assert re.search(r"TAGS\n.* case=Find-Me\n", run(f"jobs {choices}").out)
    assert run(f"jobs {choices} --status failed").err == "No job matches.\n"
    assert run(f"jobs {start} --json").json() == run(f"watch {start} --json").json()
    assert len(run(f"logs {start}").out.splitlines()) == 3
    assert run(f"purge {start} --json").json()["jobId"] == job
    assert "no job's id starts with" in run(f"cancel {job[:8]}0", 1).err
    assert "JOB must be" in run("purge ''", 1).err
    run(f"jobs {start} --search x", 2)


def test_logs_fails_if_a_purge_cuts_it_short(run, monkeypatch):
    job = run(f"submit shop {RANGE} --watch").out.strip()
    printed = []

    def purge_at_the_first(line):
        if not printed:
            connect().call("purge", {"jobId": job})
        printed.append(line)

    monkeypatch.setattr(output, "print_json", purge_at_the_first)
    assert "purge began meanwhile, so lines may be missing" in run(f"logs {job} --json", 1).err
    assert len(printed) == 1000


def test_logs_tells_lost_lines_from_none_delivered(up, run):
    job = run(f"submit timeless {RANGE} --watch").out.strip()
    with contextlib.closing(Database(up.child("api").environ()["HYDRATION_DATABASE_URL"])) as db:
        db.rows(f"DROP TABLE hydrated.job_{job.replace('-', '')}")
    assert "local no longer has the job's lines" in run(f"logs {job}", 1).err


def test_a_pending_purge_shows_in_every_command(up, run):
    job = run(f"submit timeless {RANGE} --watch").out.strip()
    with contextlib.closing(Database(up.child("api").environ()["HYDRATION_DATABASE_URL"])) as db:
        # Postgres refuses to drop a table that a view depends on.
        db.rows(f"CREATE VIEW report AS SELECT * FROM hydrated.job_{job.replace('-', '')}")
    assert "the purge is pending" in run(f"purge {job}", 1).err
    assert "local (purge pending)" in run(f"jobs --search {job}").out
    assert re.search(
        r"Purged +not yet: the purge is pending\nPurged by +admin\nPurge failed +dest", run(f"jobs {job}").out
    )
    logs = run(f"logs {job}")
    assert len(logs.out.splitlines()) == 3 and "about to be deleted" in logs.err


def test_a_start_that_two_ids_share_is_refused(run):
    seen = set()
    while (first := run(f"submit timeless {RANGE} --dry-run --watch").out[0]) not in seen:
        seen.add(first)
    assert f"several jobs' ids start with {first}, such as {first}" in run(f"purge {first}", 1).err


def test_every_field_of_hydrate_can_be_set(run):
    line = f"""submit shop {RANGE} --where level=error --tag ticket=a=b --retention 2w
        --destination slow --dry-run
        --filters '[{{"type": "message", "operation": "regex", "value": "line .0"}}]' --max-scan-bytes 1.5GiB
        --max-lines 99 --restore-cold-objects --idempotency-key once --json"""
    job = run(f"{line} --watch").json()
    wanted = {"addTags": {"ticket": "a=b"}, "retention": "2w", "destination": "slow", "isDryRun": True}
    wanted |= {"maxScanBytes": 3 << 29, "maxLines": 99, "restoreColdObjects": True}
    assert {name: job[name] for name in wanted} == wanted
    assert json.loads(job["jobSummary"])["filteredLines"] == 18
    assert run(line).json() == {"jobId": job["jobId"]}
    assert 'message=~"line .0" and level=error' in run(f"jobs {job['jobId']}").out


def test_a_range_that_ends_in_the_future_is_said_to_cover_all_so_far_and_can_be_refreshed(run):
    tomorrow = int(time.time() * 1000) + 86_400_000
    submitted = run(f"submit shop --from 1h --to {tomorrow} --settle-seconds 0 --watch")
    job = submitted.out.strip()
    assert f"covers all so far. For more: hydration refresh {job}" in submitted.err
    assert re.search(r"Covers +all so far, until 20", run(f"jobs {job}").out)
    refreshed = run(f"refresh {job} --watch")
    assert "Successfully refreshed" in refreshed.out and "It covers all so far, until" in refreshed.err


def test_checks_are_estimated_and_accounted_for(run):
    later = "--from 2024-07-03T20:00:00Z --to 2024-07-03T21:00:00Z"
    assert "It would check the start of 2 more" in run(f"estimate shop {later}").out
    job = run(f"submit shop {later} --watch").out.strip()
    assert re.search(r"Objects +1 listed, 1 late\nChecks +2 checked\n", run(f"jobs {job}").out)
    assert re.search(r"skipped +it starts before the range", run(f"jobs {job} --objects").out)


def test_a_failed_job_exits_non_zero_with_its_reason_and_can_be_retried(run):
    failed = run(f"submit shop {RANGE} --max-scan-bytes 10 --watch", 1)
    assert re.search(r"hydration: the job ended FAILED: .*maxScanBytes", failed.err)
    assert "may be missing" in run(f"logs {failed.out}").err
    assert "Delivered 2,500" in run(f"retry {failed.out} --max-scan-bytes 1GB --watch").err


def test_pause_resume_and_cancel(run, slow_job):
    assert run(f"pause {slow_job}").out == "Successfully paused the job. It is PAUSED.\n"
    assert run(f"pause {slow_job}", 1).err == f"hydration: Can't pause job={slow_job}, currentStatus=PAUSED\n"
    assert run(f"resume {slow_job} --json").json()["jobStatus"] == "HYDRATING"
    run(f"cancel {slow_job}")
    assert run(f"watch {slow_job}", 1).err.endswith("hydration: the job ended CANCELED\n")


def test_a_terminal_gets_a_bar_and_ctrl_c_only_detaches(run, slow_job):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200", "PYTHONUTF8": "1"}
    shown = b""
    with subprocess.Popen([*HYDRATION, "watch", slow_job], stderr=terminal, env=environment) as watching:
        os.close(terminal)
        while b"HYDRATING" not in shown:
            shown += os.read(screen, 4096)
        watching.send_signal(signal.SIGINT)
        with open(screen, "rb", buffering=0) as rest, contextlib.suppress(OSError):
            while piece := rest.read(4096):
                shown += piece
    assert watching.returncode == 130
    assert "━" in shown.decode() and b"the job goes on" in shown
    assert run(f"jobs {slow_job} --json").json()["jobStatus"] == "HYDRATING"


def test_names_and_log_text_never_act_on_the_terminal(run):
    what = f"{shlex.quote(ODD_NAME)} {RANGE}"
    job = run(f"submit {what} --tag {shlex.quote(f'note={ODD_TEXT}')} --watch").out.strip()
    for line in (
        "archives",
        f"archives {shlex.quote(ODD_NAME)}",
        f"preview {what} --fields",
        "jobs",
        f"jobs {job}",
        f"logs {job} --fields",
        f"logs {job} --json",
    ):
        shown = run(line).out
        assert "\\u001b" in shown and all(each.isprintable() for each in shown.split("\n")), line
    assert run(f"logs {job} --json").json()["message"] == ODD_TEXT
    assert "[/bold] :smile:" in run(f"logs {job}").out


def test_logs_ends_quietly_in_a_closed_pipe(run):
    job = run(f"submit shop {RANGE} --watch").out.strip()
    done = subprocess.run(
        f"{shlex.join(HYDRATION)} logs {job} --json | head -1", shell=True, capture_output=True
    )
    assert done.stdout.count(b"\n") == 1 and done.stderr == b""


@pytest.mark.parametrize(
    ("line", "status", "named"),
    [
        (f"submit nowhere {RANGE}", 1, "Archive name=nowhere doesn't exist"),
        (f"submit shop {RANGE} --destination nowhere", 1, "one of local, slow"),
        (f"submit shop {RANGE} --destination ''", 1, "--destination is empty"),
        (f"submit shop {RANGE} --retention 30m", 2, "--retention"),
        (f"submit shop {RANGE} --max-scan-bytes lots", 2, "--max-scan-bytes"),
        (f"submit shop {RANGE} --max-scan-bytes 0", 2, "--max-scan-bytes"),
        (f"submit shop {RANGE} --tag lonely", 2, "NAME=VALUE"),
        (f"submit shop {RANGE} --tag a=1 --tag a=2", 2, "two values"),
        (f"submit shop {RANGE} --idempotency-key ключ", 1, "ASCII"),
        ("watch not-a-job", 1, "JOB must be a job's id"),
        ("jobs --hours", 2, "give a JOB"),
    ],
)
def test_a_mistake_gets_one_line(run, line, status, named):
    refused = run(line, status)
    assert named in refused.err and refused.err.count("\n") == 1 and refused.out == ""


def test_counts_are_charted_by_submit_and_again_by_counts(run):
    done = run(f"submit shop {RANGE} --dry-run --count-by level --interval 1h")
    assert done.out.splitlines()[:3] == [
        "FROM                  level  LINES",
        "2024-07-03T10:00:00Z  info   1,125  " + "#" * 30,
        "2024-07-03T10:00:00Z  error    125  ###",
    ]
    job = done.err.split()[1]
    assert run(f"counts {job}").out == done.out
    assert re.search(r"Counts by +level, 1h\n", run(f"jobs {job}").out)
    assert f"hydration counts {job}" in run(f"watch {job}").err
    run(f"purge {job}")
    purged = run(f"counts {job} --json")
    assert (purged.json(), purged.err) == ({"rows": []}, "The job's counts have been purged.\n")


def test_counted_values_stay_text(run):
    submit = f"submit {shlex.quote(ODD_NAME)} {RANGE} --dry-run --count-by level,absent"
    _, row = run(submit).out.splitlines()
    assert row.startswith(r"\u001b]0;title\u0007 [/bold] :smile: \u009b2J \u202e\nsecond line  (none)")
    assert run(f"{submit} --json").json()["rows"] == [
        {"startTsMs": T0, "values": {"level": ODD_TEXT, "absent": None}, "lines": 1}
    ]


def test_a_dry_run_says_that_a_real_run_would_pass_its_cap(run):
    assert "a real run would fail" in run(f"submit shop {RANGE} --dry-run --max-lines 2499 --watch").err
    assert "would fail" not in run(f"submit shop {RANGE} --dry-run --max-lines 2500 --watch").err


def test_logs_are_exported_as_csv(run):
    job = run(f"submit shop {RANGE} --where n=10 --watch").out.strip()
    assert run(f"logs {job} --csv --limit 1").out.splitlines() == [
        '"timestamp","level","service","message"',
        '"2024-07-03T10:00:00.000010Z","error","","line 10"',
    ]
    assert run(f"logs {job} --csv --columns n,level").out == '"n","level"\r\n' + '"10","error"\r\n' * 2
    assert "--columns goes with --csv" in run(f"logs {job} --columns n", 2).err


def test_an_empty_answer_names_the_missing_field_to_full_tokens_only(run, monkeypatch):
    said = "the field levle is in none of a sample of 2,000 records. The nearest names that are: level\n"
    assert said in run(f"preview shop {RANGE} --where levle=error").err
    done = run(f"submit shop {RANGE} --where levle=error --watch")
    assert said in done.err
    monkeypatch.setenv("HYDRATION_TOKEN", run("token create watcher --read-only").out.strip())
    outline = run("archives shop").out
    assert re.search(r"From +2024-07-03T10:00", outline) and "level" not in outline
    assert "level" not in run(f"watch {done.out.strip()}").err
    assert re.search(r'levle="?\*\*\*"?\nFilter values +hidden', run(f"jobs {done.out.strip()}").out)
