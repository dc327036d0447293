"""The webhook destination."""

import json
import random
import subprocess
import time

import pytest

from tests.support.site import ROOT, items
from tests.support.web import Answer, Web

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

VERIFY = """
const { Webhook } = require("standardwebhooks");
const { secret, requests } = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(requests.map(([body, headers]) => new Webhook(secret).verify(body, headers)).length);
"""


@pytest.fixture
def hook(site):
    with Web() as web:
        web.settings = site.config["destinations"]["warehouse"] = {
            "type": "webhook", "url": web.url + "/in/path-marker", "batchSize": 3,
            "signingSecret": {"env": "SIGNING"}, "headers": {"X-Plant": "7"}}
        site.environment["SIGNING"] = SECRET
        yield web


def batches(hook):
    """The ids in each request since the last call."""
    requests, hook.requests = hook.requests, []
    return [[int(record["externalId"]) for record in request.json()["records"]]
            for request in requests]


def refuse(hook, record_id, answer):
    hook.answer = lambda request: answer if b'"id":%d,' % record_id in request.body else Answer()


def test_taking_over_after_a_restore_sends_every_record(site, hook):
    site.export(items([1, 2]))
    site.sync()
    site.run("state", "backup", "saved")
    site.export(items([1], "b"))
    site.sync()
    site.export(items([1, 2]))
    site.run("state", "restore", "saved")
    batches(hook)
    site.sync("--take-over")
    assert batches(hook) == [[1, 2]]


def test_changes_arrive_in_batches(site, hook):
    site.configure(detectDeletes=True, transform=[{"drop": ["note"]}])
    site.export({**item, "note": "private"} for item in items(range(1, 8)))
    site.sync()
    assert hook.requests[0].headers["X-Plant"] == "7"
    assert batches(hook) == [[1, 2, 3], [4, 5, 6], [7]]
    assert (site.sync()["status"], batches(hook)) == ("unchanged", [])

    site.export({**item, "note": "private"} for item in items([1], "b") + items(range(2, 7)))
    assert (site.sync("--dry-run")["written"], batches(hook)) == (1, [])
    run = site.sync()
    assert [request.json() for request in hook.requests] == [{
        "type": "records", "orgId": "default", "connectionId": "c", "resourceKey": "r",
        "runId": run["runId"],
        "records": [{"externalId": "1", "data": {"id": 1, "v": "b"}, "deleted": False},
                    {"externalId": "7", "data": None, "deleted": True}]}]


def test_values_are_sent_as_read_and_the_schemes_library_verifies_them(site, hook):
    record = r'{"id":9007199254740993,"n":1.10,"s":"漢😀\u0000\ud800"}'
    site.write(record + '\n{"id": 2}')
    site.fields(n="integer")
    hook.settings["batchSize"] = 1
    assert site.sync()["castErrors"] == 0
    assert record in hook.requests[0].body.decode()
    requests = [(request.body.decode(), dict(request.headers)) for request in hook.requests]

    if not (ROOT / "build" / "node" / "node_modules" / "standardwebhooks").is_dir():
        pytest.skip("needs a package from npm, which `make test-rest` installs")

    def verify(secret):
        return subprocess.run(["node", "-e", VERIFY], cwd=ROOT / "build" / "node", text=True,
                              input=json.dumps({"secret": secret, "requests": requests}),
                              capture_output=True)

    assert verify(SECRET).stdout == "2\n"
    assert "No matching signature" in verify(SECRET[:-1] + "x").stderr


@pytest.mark.parametrize("status, code", [(400, "http.refused"), (401, "http.denied"),
                                          (308, "http.refused")])
def test_a_refused_batch_stays_queued_and_delivery_resumes_there(site, hook, status, code):
    site.export(items(range(1, 8)))
    refuse(hook, 5, Answer(status=status, headers={"Location": "/elsewhere"}))
    said = site.fails(code)
    assert "safe in the outbox" in said and "marker" not in said
    refused = hook.requests[-1]
    assert batches(hook) == [[1, 2, 3], [4, 5, 6]]
    assert site.events()[-1]["data"]["code"] == code

    hook.answer = lambda request: Answer(status=204)
    assert site.sync()["written"] == 7
    assert hook.requests[0].headers["webhook-id"] == refused.headers["webhook-id"]
    assert hook.requests[1].headers["webhook-id"] != refused.headers["webhook-id"]
    assert batches(hook) == [[4, 5, 6], [7]]


def test_other_rows_start_from_the_beginning(site, hook):
    site.export(items(range(1, 8)))
    refuse(hook, 5, Answer(status=400))
    site.fails("http.refused")
    batches(hook)
    site.configure(transform=[{"filter": {"field": "id", "notIn": [1, 5]}}])
    site.run("sync")
    assert batches(hook) == [[2, 3, 4], [6, 7]]


def test_what_a_discarded_run_has_sent_is_put_right(site, hook):
    site.export(items(range(1, 5)))
    site.sync()
    site.export(items(range(1, 5), "wrong"))
    refuse(hook, 4, Answer(status=400))
    site.fails("http.refused")
    site.run("drift", "reject", "c/r", "--yes")
    batches(hook)
    hook.answer = lambda request: Answer()
    site.export(items([1, 2, 3]) + items([4], "b"))
    site.sync()
    assert batches(hook) == [[1, 2, 3], [4]]


@pytest.mark.parametrize("deletes", [False, True])
def test_what_a_discarded_run_may_have_left_behind_is_warned_of(site, hook, deletes):
    site.configure(detectDeletes=deletes)
    site.export(items(range(1, 5)))
    refuse(hook, 4, Answer(status=400))
    site.fails("http.refused")
    site.run("drift", "reject", "c/r", "--yes")
    site.export(items([1]))
    site.sync()
    assert list(site.warnings()) == ["deletes.unsent"] * deletes
    site.sync("--full")
    assert not site.warnings()


def test_a_new_receiver_gets_everything(site, hook):
    site.export(items([1, 2]))
    site.sync()
    hook.settings["url"] += "/new"
    site.sync()
    assert batches(hook) == [[1, 2], [1, 2]]


def test_retries_wait_as_asked_and_then_longer_each_time(site, hook):
    answers = [Answer(status=429, headers={"Retry-After": "1"}), Answer(status=500),
               Answer(status=502), Answer()]
    times = []
    hook.answer = lambda request: times.append(time.monotonic()) or answers.pop(0)
    site.export(items([1]))
    site.sync()
    waits = [later - earlier for earlier, later in zip(times, times[1:])]
    assert all(wait >= least for wait, least in zip(waits, [1, 0.25, 0.5], strict=True))
    assert len({request.headers["webhook-id"] for request in hook.requests}) == 1


def test_a_silent_receiver_times_out(site, hook):
    hook.answer = lambda request: time.sleep(3) or Answer()
    site.configure(timeout="1s")
    site.export(items([1]))
    site.fails("http.timeout")


def test_a_receiver_that_fails_at_random_ends_up_with_every_record(site, hook):
    chance, kept = random.Random(4), {}

    def answer(request):
        status = chance.choice([200] * 12 + [0, 400, 400, 500])
        if status == 200 or chance.random() < 0.5:  # it may fail after it has stored them
            kept.update({record["externalId"]: record["data"]
                         for record in request.json()["records"]})
        return Answer(status=status)

    hook.answer = answer
    site.configure(detectDeletes=True, maxDeletes="100%")
    for value in "abc":
        records = [{"id": i, "v": chance.choice([value, "same"])}
                   for i in chance.sample(range(40), 30)]
        site.export(records)
        site.start("sync").communicate()
    for _ in range(50):
        site.start("sync").communicate()
        if site.start("status").wait() == 0:
            break
    assert {key: data for key, data in kept.items() if data} == {str(r["id"]): r for r in records}


def test_the_signing_secret_is_checked(site, hook):
    site.export(items([1]))
    site.environment["SIGNING"] = "not base64!"
    assert "not base64!" not in site.fails("webhook.secret")
    hook.settings["signingSecret"] = SECRET
    assert "siphon secret set warehouse" in site.problems()
