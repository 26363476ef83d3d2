"""Generated requests, valid and not: none may crash the API, and every answer fits the document."""

import random

import pytest
import schemathesis
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from api.calls import CALLS, PREFIX
from tests.support.client import TOKEN, hydrate_body
from tests.support.indexed import index_table
from tests.support.numbered import write_numbered

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.name)
def test_no_request_gets_a_500_or_an_undocumented_answer(rig, receiver, call):
    rig.configure("max_concurrent_jobs = 999", index_table(rig.folder / "index"))
    write_numbered(rig.root, "a", hours=3)
    jobs = [
        rig.finish(
            rig.submit(
                "a",
                destination="local",
                countBy={"fields": ["parity"]},
            )
        )["jobId"],
        rig.submit("a"),
    ]
    receiver.script = [401]
    rig.work()
    jobs += [rig.act("pause", rig.started("a"))["jobId"], rig.started("a")]
    right = {"resume": jobs[2], "retry": jobs[1], "pause": jobs[3], "cancel": jobs[3]}.get(call.name, jobs[0])
    operation = schemathesis.openapi.from_wsgi("/openapi.json", rig.app)[PREFIX + call.name][call.method]
    modes = list(schemathesis.GenerationMode) if call.body else [schemathesis.GenerationMode.POSITIVE]
    chance, statuses = random.Random(1), set()

    @seed(1)
    @settings(max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]))
    def check(case):
        # Generated names and ids match nothing, so most requests get real ones, to reach the code behind them.
        if isinstance(case.body, dict) and chance.random() < 0.8:
            real = hydrate_body("a", 3) | {
                "jobId": chance.choice([right] * 3 + jobs),
                "destination": "local",
                "cursor": None,
            }
            case.body |= {name: real[name] for name in real.keys() & case.body.keys()}
        statuses.add(
            case.call_and_validate(headers={"Authorization": f"Bearer {TOKEN}"}, checks=CHECKS).status_code
        )

    check()
    assert 200 in statuses
