import json

import pytest

from cli.client.output import duration, size
from cli.client.progress import Pace, share_done


def job(status="HYDRATING", **summary):
    counts = {
        "totalHours": 24,
        "listedHours": 24,
        "completedHours": 0,
        "filteredLines": 0,
        "waitingFor": None,
    }
    return {
        "jobStatus": status,
        "kind": "replay",
        "jobSummary": json.dumps(counts | {"bytesRead": 0, "bytesTotal": 0} | summary),
    }


def test_time_left_allows_for_the_hours_not_yet_listed():
    pace = Pace()
    pace.describe(job(listedHours=6, bytesTotal=60_000_000), now=0)
    later = job(
        listedHours=6, bytesTotal=60_000_000, bytesRead=20_000_000, completedHours=2, filteredLines=1500
    )
    assert pace.describe(later, now=10) == "2/24 hours, 1,500 lines, 2.0 MB/s, 1m50s left"


def test_a_pause_does_not_count_towards_the_rate():
    pace = Pace()
    pace.describe(job(bytesTotal=9000), now=0)
    assert pace.describe(job("PAUSED", bytesTotal=9000, bytesRead=1000), now=1) == "0/24 hours, 0 lines"
    pace.describe(job(bytesTotal=9000, bytesRead=1000), now=20)
    assert pace.describe(job(bytesTotal=9000, bytesRead=3000), now=22).endswith("1.0 kB/s, 6s left")
    assert "left" not in pace.describe(job(bytesTotal=9000, bytesRead=3000, waitingFor="a 429"), now=23)


@pytest.mark.parametrize("status", ["HYDRATING", "FAILED", "CANCELED"])
def test_only_a_done_job_is_whole(status):
    assert share_done(job(status, bytesTotal=9, bytesRead=9)) < share_done(job("DONE")) == 1


def test_empty_hours_count_as_progress():
    assert share_done(job("INIT", listedHours=0)) == 0
    assert share_done(job(listedHours=6)) == 0.25


@pytest.mark.parametrize(
    ("number", "text"), [(0, "0 B"), (999, "999 B"), (999_960, "1.0 MB"), (15e14, "1.5 PB")]
)
def test_sizes(number, text):
    assert size(number) == text


@pytest.mark.parametrize(("seconds", "text"), [(-3, "0s"), (59.7, "1m"), (3720, "1h2m"), (129_600, "1d12h")])
def test_durations(seconds, text):
    assert duration(seconds) == text
