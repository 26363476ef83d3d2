"""The commands that make, show and audit tokens, against a real `hydration up`."""

import re

import pytest

from tests.cli.client.conftest import ODD_TEXT, RANGE
from tests.support.numbered import T0


def test_a_limited_token_is_made_shown_used_and_audited(run, monkeypatch):
    limits = "--archive 'sh*' --archive ' cdn' --destination local --expires 2d"
    monkeypatch.setenv("HYDRATION_TOKEN", run(f"token create shop-team {limits}").out.strip())
    assert re.search(r"shop-team +full +live +sh\*,cdn +local +2\S+Z +2\S+Z +-\n", run("token list").out)
    assert re.search(r"Archives +sh\*, cdn\nDestinations +local\nExpires +2", run("whoami").out)
    assert run("archives").out == "shop\n"
    run(f"preview shop {RANGE} --where 'level={ODD_TEXT}'")
    assert "doesn't exist" in run(f"preview timeless {RANGE}", 1).err

    shown, refused = run("audit --token shop-team --from 1h").out.splitlines()
    assert re.fullmatch(
        r"\S+Z  200  shop-team +preview +shop  2024-07-03T10:00:00Z to \S+  where level=.*", shown
    )
    assert "\x1b" not in shown and " 400 " in refused
    row = run("audit --token shop-team --archive shop --json").json()
    assert (row["startTsMs"], row["filters"][0]["value"], row["jobId"]) == (T0, ODD_TEXT, None)
    assert run(f"audit --token shop-team --to {row['atMs']}").out == ""
    assert run(f"audit --token shop-team --archive shop --from {row['atMs']}").out == f"{shown}\n"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--archive ''", "not empty"),
        ("--destination local,slow", "repeat --destination"),
        ("--expires 0d", "from 1s"),
        ("--expires 999999999w", "100 years"),
        ("--expires 2025-01-01", "not a duration"),
    ],
)
def test_a_limit_that_is_mistyped_makes_no_token(run, option, cause):
    assert cause in run(f"token create mistyped {option}", 2).err
