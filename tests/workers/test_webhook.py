import hmac
import json

import pytest

from hydration_core.jobs import notices
from tests.support.client import complete, outcome
from tests.support.forward_proxy import ForwardProxy
from tests.support.numbered import label, write_numbered
from tests.support.stand_in import StandIn
from workers import webhook

SECRET = "0123456789abcdef"


class Hook(StandIn):
    def answer(self, request):
        self.taken.append(request)
        return 204, {}, b""


@pytest.fixture
def hook(rig):
    write_numbered(rig.root, "a", hours=3)
    with Hook() as server:
        server.taken = []
        rig.configure(rest=f'[webhook]\nurl = "{server.root}/private-path"\nsecret = "{SECRET}"')
        yield server


def test_each_ended_job_is_announced_once_with_a_signature(rig, hook):
    done, canceled, running = rig.finish(rig.submit("a")), rig.started("a"), rig.submit("a")
    rig.act("cancel", canceled)
    webhook.send_due(rig.service)
    webhook.send_due(rig.service)
    assert [json.loads(request.body) for request in hook.taken] == [
        {"event": "job.ended", "job": rig.act("job-progress", job)} for job in (done["jobId"], canceled)
    ]
    assert rig.status(running) == "INIT"
    request = hook.taken[0]
    signed = request.headers["X-Hydration-Timestamp"].encode() + b"." + request.body
    assert (
        request.headers["X-Hydration-Signature"]
        == f"sha256={hmac.new(SECRET.encode(), signed, 'sha256').hexdigest()}"
    )


def test_a_failing_webhook_is_tried_a_bounded_number_of_times_and_leaves_the_job_alone(rig, hook, caplog):
    hook.status = (302, {"Location": "/elsewhere"})
    job = rig.finish(rig.submit("a"))["jobId"]
    for _ in range(notices.ATTEMPTS + 3):
        webhook.send_due(rig.service)
        rig.db.rows("UPDATE hydration_jobs SET notify_due_at = now() WHERE notify_due_at IS NOT NULL")
    assert [request.path for request in hook.requests] == ["/private-path"] * notices.ATTEMPTS
    assert outcome(rig.progress(job)) == complete(20, 10)
    assert "webhook failed" in caplog.text and "private-path" not in str(
        [vars(each) for each in caplog.records]
    )


def test_it_goes_through_the_proxy_and_gives_up_on_a_trickle(rig, hook, monkeypatch, caplog):
    rig.finish(rig.submit("a"))
    hook.trickles = True
    monkeypatch.setattr(webhook, "_TIMEOUT_SECONDS", 0.5)
    with ForwardProxy(hook.server_port) as proxy:
        monkeypatch.setenv("http_proxy", proxy.address)
        monkeypatch.setenv("no_proxy", "example.com")
        webhook.send_due(rig.service)
    assert proxy.heads[0].startswith(f"POST {hook.root}/private-path ")
    assert caplog.records[-1].reason == "TimeoutError"


def test_it_gets_no_filter_value(rig, hook):
    rig.finish(rig.submit("a", query="user = ann@example.com"))
    webhook.send_due(rig.service)
    (request,) = hook.taken
    assert json.loads(request.body)["job"]["archiveFilters"] == [label("user", "eq", "***")]
    assert b"ann@" not in request.body
