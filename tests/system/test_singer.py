"""Singer taps, and the cursor of a command."""

import json
import signal
import sqlite3
import sys

import pytest

from tests.support.manual import example, recipe

KEY = "key+Zq81/marker"

# It does what plan.json says, and notes in seen.json what it was given.
TAP = """
import json, os, sys
given = {option[2:]: json.load(open(path)) for option, path in zip(sys.argv[1::2], sys.argv[2::2])}
plan = json.load(open("plan.json"))
schema = {"properties": {"id": {"type": "integer"}, "v": {"type": ["null", "string"]}}}
if "--discover" in sys.argv:
    print(json.dumps({"streams": [
        {"tap_stream_id": name, "stream": name, "schema": schema, "metadata": [
            {"breadcrumb": [], "metadata": {"table-key-properties": ["id"], **plan["metadata"]}}]}
        for name in ["r", "tickets", "users"]]}, indent=1))
    sys.exit()
json.dump({"argv": sys.argv, "link": os.readlink(sys.argv[2]), **given}, open("seen.json", "w"))
def say(type, **rest):
    print(json.dumps({"type": type, **rest}), flush=True)
for stream in given["catalog"]["streams"] if "catalog" in given else []:
    if stream["metadata"][0]["metadata"]["selected"]:
        say("SCHEMA", stream=stream["stream"], schema=schema, key_properties=plan["key"])
        say("RECORD", stream="another", record={"id": 99})
        for record in plan["records"]:
            if record["id"] >= given.get("state", {}).get("from", 0):
                say("RECORD", stream=stream["stream"], record=record)
                say("STATE", value={"from": record["id"]})
exec(plan["then"])
"""


class Tap:
    def __init__(self, site):
        self.site = site
        (site.folder / "tap.py").write_text(TAP)
        site.environment["KEY"] = KEY
        site.source({"type": "singer", "command": [sys.executable, "-S", "tap.py"],
                     "config": {"size": 5, "auth": {"key": {"env": "KEY"}}}})

    def plan(self, ids, then="", key=("id",), **metadata):
        (self.site.folder / "plan.json").write_text(json.dumps({
            "records": [{"id": i, "v": f"text {i}"} for i in ids], "then": then,
            "key": key, "metadata": metadata}))

    def seen(self):
        return json.loads((self.site.folder / "seen.json").read_text())


@pytest.fixture
def tap(site):
    return Tap(site)


def test_the_stream_its_key_and_its_state(site, tap):
    tap.plan([1, 2, 3])
    assert site.sync()["written"] == 3 and list(site.live()) == ["1", "2", "3"]
    seen = tap.seen()
    assert seen["config"] == {"size": 5, "auth": {"key": KEY}} and "state" not in seen
    assert KEY not in str(seen["argv"]) and seen["link"].startswith("/memfd:")
    tap.plan([1, 2, 3, 4])
    site.sync("--dry-run")
    run = site.sync()
    assert (run["read"], run["written"], tap.seen()["state"]) == (2, 1, {"from": 3})
    assert site.sync("--full")["read"] == 4 and not site.warnings()


@pytest.mark.parametrize("then, code", [
    ("sys.exit('bad ' + given['config']['auth']['key'])", "command.failed"),
    ("sys.exit('?key=key%2BZq81%2Fmarker')", "command.failed"),
    ("os.kill(os.getpid(), 9)", "command.failed"), ("print('INFO done')", "read.bad_record"),
    ("say('BATCH', stream='r')", "singer.batch"), ("os.kill(os.getppid(), 9)", None)])
def test_the_state_of_a_run_that_was_not_sealed_does_not_count(site, tap, then, code):
    tap.plan([1])
    site.sync()
    tap.plan([1, 2, 3], then)
    if code:
        assert "Zq81" not in site.fails(code)
    else:
        site.run("sync", exit=-signal.SIGKILL)
    assert list(site.live()) == ["1"]
    tap.plan([1, 2, 3])
    assert site.sync()["written"] == 2 and tap.seen()["state"] == {"from": 1}


def test_a_rejected_run_takes_its_state_back(site, tap):
    tap.plan([1])
    site.sync()
    site.configure(checks=[{"field": "id", "max": 2}])
    tap.plan([1, 2, 3])
    site.sync(exit=3)
    site.run("drift", "reject", "c/r", "--yes")
    site.configure(checks=None)
    site.sync()
    assert list(site.live()) == ["1", "2", "3"]


def test_another_key_brings_a_complete_read(site, tap):
    site.configure(maxDeletes="100%")
    tap.plan([1, 2])
    site.sync()
    tap.plan([1, 2], key=["v"])
    site.sync()
    assert list(site.live()) == ["text 1", "text 2"]


def test_only_a_complete_read_deletes(site, tap):
    site.configure(detectDeletes=True, maxDeletes="100%")
    tap.plan([1, 2, 3])
    site.sync()
    tap.plan([2, 3, 4])
    assert site.sync()["deleted"] == 0 and "deletes.unseen" in site.warnings()
    site.configure(fullEvery="1ms")
    assert site.sync()["deleted"] == 1 and not site.warnings()
    tap.plan([2], "say('STATE', value={'currently_syncing': 'r'})")
    assert site.sync()["deleted"] == 0 and "deletes.unseen" in site.warnings()
    site.configure(fullEvery=None)
    for ids in [3, 4], [4]:
        tap.plan(ids, **{"forced-replication-method": "FULL_TABLE"})
        assert site.sync()["deleted"] == 1 and "state" not in tap.seen()
    assert not site.warnings()


def test_a_stream_that_is_missing_or_silent_is_an_error(site, tap):
    tap.plan([1])
    site.configure(stream="user")
    assert "Did you mean `users`" in site.fails("singer.stream")
    site.configure(stream=None)
    site.connection["source"]["catalogOption"] = "properties"
    assert "printed nothing" in site.fails("singer.stream") and "properties" in tap.seen()
    site.connection["source"]["catalogOption"] = "none"
    tap.plan([], "say('RECORD', stream='r', record={'id': 1})")
    assert site.sync()["written"] == 1


def test_the_recipe_for_a_tap(site, tap):
    command = site.connection["source"]["command"]
    site.connection.update(recipe("programs.md", "singer"))
    site.connection["source"]["command"] = command
    tap.plan([1, 2])
    site.run("secret", "set", "desk", stdin=KEY)
    site.run("test", "c")
    assert site.outcomes() == {"tickets": "delivered", "people": "delivered"}
    del site.connection["resources"]
    tables = site.json("introspect", "c")["tables"]
    assert [table["name"] for table in tables] == ["r", "tickets", "users"]
    assert tables[0]["columns"] == [
        {"name": "id", "type": "integer", "nullable": False, "key": True},
        {"name": "v", "type": "string", "nullable": True, "key": False}]


def test_the_recipe_for_a_script_with_a_cursor(site):
    (site.folder / "readings.py").write_text(example("programs.md", "python", "SIPHON_CURSOR"))
    site.connection.update(recipe("programs.md", "readings"))
    site.connection["resources"]["readings"]["command"][0] = sys.executable
    site.environment["SIPHON_CURSOR"] = "2030"
    site.run("secret", "set", "historian", stdin="plant.db")
    plant = sqlite3.connect(site.folder / "plant.db", isolation_level=None)
    plant.execute("CREATE TABLE readings (id, value, changed)")
    for day in range(1, 5):
        plant.execute(f"INSERT INTO readings VALUES ({day}, 1.5, '2026-03-0{day} 08:00:00')")
        run = site.sync()
        assert (run["read"], run["written"]) == (min(day, 2), 1)
