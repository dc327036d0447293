"""The command line, the configuration, secrets and `init`."""

import json
import os
import pty
import subprocess
import time

import pytest

from tests.support.site import BINARY, ROOT

WRONG = """\
orgid: acme
history: 3 weeks
destinations:
  warehouse: { type: postgres, dsn: "postgresql://u:hunter2@db/x" }
connections:
  c:
    source: { type: file }
    destination: warehous
    schedule: "61 * * * *"
    resources:
      r:
        path: "r-*.csv"
        syncMode: apend
        key: id
        key: code
        extraction: { schemaDrift: { ignore: ["*"] } }
        output: { fields: { data: string, n: numbr } }
      s: { path: "s-*.csv", files: new, detectDeletes: true }
      t: { path: t.csv, key: [], transform: [rename: { a: b }, drop: [a.ssn]] }
    "postgresql://u:hunter2@db/x": 1
"""


def plain(site, text):
    site.writes_config = False
    (site.folder / "siphon.yaml").write_text(text)


def test_every_problem_is_listed_with_its_line(site):
    plain(site, WRONG)
    said = site.fails("config.invalid", "check", exit=2)
    expected = [(1, "`orgId`"), (2, "duration"), (4, "`siphon secret set warehouse`"),
                (8, "`warehouse`"), (9, "cron"), (12, "needs `files`"), (13, "`append`"),
                (15, "repeated key `key`"), (16, "every field"), (17, "reserved"),
                (17, "`number`"), (18, "complete read"), (19, "names no field"), (19, "`b.ssn`"),
                (20, "unknown key")]
    for line, words in expected:
        assert any(text.startswith(f"siphon.yaml:{line}: ") and words in text
                   for text in said.splitlines()), (words, said)
    assert len(site.json("check", exit=2)["errors"]) == len(expected)
    assert "hunter2" not in said
    site.fails("config.invalid", "sync", exit=2)


@pytest.mark.parametrize("text", ["a: [", "a: *b", "- 1", "a: 1\n---\nb: 2", "[" * 100000, "\0"],
                         ids=range(6))
def test_broken_yaml(site, text):
    plain(site, text)
    assert "siphon.yaml:" in site.fails("config.invalid", "check", exit=2)


def test_commands_that_only_look_create_nothing(site):
    for command in ("check", "status", "runs", "events", "rejects", "drift show", "secret list"):
        assert site.run(*command.split()).stdout
    assert sorted(os.listdir(site.folder)) == ["exports", "siphon.yaml"]


def test_paths_start_at_the_configuration_and_sqlite_is_the_default(site):
    plain(site, "connections: {c: {source: {type: file, dir: exports}, "
                "resources: {r: {path: r.jsonl}}}}")
    site.export([{"id": 1}])
    subprocess.run([BINARY, "--json", "sync", "c"], cwd="/", check=True, capture_output=True,
                   env={"SIPHON_CONFIG": str(site.folder / "siphon.yaml")})
    assert {"siphon.db", "state", "master.key"} < set(os.listdir(site.folder))
    assert site.json("-c", "siphon.yaml", "sync")["runs"][0]["status"] == "unchanged"


@pytest.mark.parametrize("args, words", [
    ([], "no command"), (["snyc"], "`sync`"), (["drift"], "drift accept"),
    (["sync", "--ful"], "--full"), (["status", "--full"], "no option"),
    (["sync", "c/rr"], "`c/r`"), (["drift", "accept"], "TARGET"), (["sync", "-c"], "needs a value"),
    (["sync", "-c", "nowhere.yaml"], "siphon init"),
])
def test_wrong_usage(site, args, words):
    result = site.run(*args, exit=2)
    assert words in result.stderr and not result.stdout


def test_secrets(pg):
    pg.config["destinations"]["warehouse"]["dsn"] = {"secret": "dw"}
    pg.export([{"id": 1}])
    assert "siphon secret set dw" in pg.fails("secret.missing")
    for dsn, code in (("postgresql://u:mar@ker@127.0.0.1:1/x", "postgres.dsn"),
                      ("password=marker marker", "postgres.dsn"),
                      (pg.warehouse.dsn.replace("pw-", "wrong-"), "postgres.password")):
        pg.run("secret", "set", "dw", stdin=dsn)
        assert "ker" not in pg.fails(code) + pg.run("secret", "list").stdout
    pg.run("secret", "set", "dw", stdin=pg.warehouse.dsn + "\n")
    (listed,) = pg.json("secret", "list")["secrets"]
    assert listed["address"] == f"127.0.0.1:{pg.warehouse.server.port}/{pg.warehouse.database}"
    pg.sync()
    pg.run("secret", "remove", "dw")
    pg.fails("secret.missing", "secret", "remove", "dw")
    (pg.folder / "dsn").write_text(pg.warehouse.dsn + "\n")
    pg.config["destinations"]["warehouse"]["dsn"] = {"file": "dsn"}
    pg.sync()


@pytest.mark.parametrize("name, content, key, query, rows", [
    ("Stock [1].csv", "Item: name;Part No;Price #\nBolt;7;1,5\nBolt;8;1.200\n", "Part No",
     "SELECT item_name, price FROM stock_1 ORDER BY 2", [("Bolt", 1.5), ("Bolt", 1200)]),
    ("api.json", json.dumps({"errors": [], "d": {"rows": [{"n": 1, "id": "a"}]}}), "id",
     "SELECT external_id, n FROM api", [("a", 1)]),
    ("log.jsonl", '{"id": 1}\n{"id": 1}\n', None, "SELECT id FROM log", [(1,), (1,)]),
])
def test_init(site, name, content, key, query, rows):
    site.writes_config = False
    site.write(content, name)
    assert site.json("init", "--from", f"exports/{name}")["key"] == key
    site.fails("init.exists", "init", "--from", f"exports/{name}", exit=2)
    site.sync()
    site.warehouse.path = site.folder / "siphon.db"
    assert site.warehouse.query(query) == rows


def test_init_takes_an_encoding_and_settles_only_what_every_field_shows(site):
    site.writes_config = False
    site.write("id;Größe;b\n1;1,5;1,250\n".encode("cp1252"), "a.csv")
    assert "--encoding" in site.fails("read.encoding", "init", "--from", "exports/a.csv")
    site.run("init", "--from", "exports/a.csv", "--encoding", "windows-1252")
    assert "`decimalMark`" in site.run("sync").stderr


def test_status_and_staleness(site):
    site.configure(staleAfter="1h")
    site.export([{"id": 1, "a": {"b": None}, "c": [{"d": "2026-03-25"}]}])
    site.sync()
    (resource,) = site.json("status", "c/r")["resources"]
    assert (resource["state"], resource["shapeVersion"]) == ("ok", 1)
    assert [(f["name"], f["type"], f["format"], f["nullable"]) for f in resource["fields"]] == [
        ("id", "number", None, False), ("a", "object", None, False), ("a.b", "null", None, True),
        ("c", "array", None, False), ("c[].d", "string", "date", False)]
    site.configure(staleAfter="1ms")
    site.sync()
    site.sync()
    assert site.json("status", exit=1)["state"] == "stale"
    assert [event["type"] for event in site.events()] == ["source.stale"]


def test_history_expires(site):
    site.config["history"] = "1ms"
    site.configure(maxBadRecords=1)
    site.write('{"id": 1}\nbad\n')
    site.sync()
    assert len(site.json("rejects")["rejects"]) == 1
    time.sleep(0.01)
    site.sync()
    assert site.statuses("runs") == ["unchanged"] and site.json("rejects")["rejects"] == []


def on_terminal(site, *args):
    ours, theirs = pty.openpty()
    site.environment.update(TERM="xterm", NO_COLOR="")
    process = site.start(*args, output=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(4096)
    process.communicate()
    return shown.decode()


def test_progress_and_colour_only_on_a_terminal(site):
    site.export({"id": i, "a": 1} for i in range(5000))
    assert "\rreading c/r: 4,096 records" in on_terminal(site, "sync")
    site.export({"id": i} for i in range(5000))
    result = site.run("sync", exit=3)
    assert "\x1b" not in result.stdout and not result.stderr
    assert "\x1b[31m" in on_terminal(site, "drift", "show")


def test_the_demo(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "siphon").symlink_to(BINARY)
    shown = subprocess.run([ROOT / "docs" / "demo" / "run.sh", "bin/siphon", "demo"], cwd=tmp_path,
                           check=True, capture_output=True, text=True).stdout
    assert "DRIFT DETECTED" in shown and "Kiln 1" in shown
    assert "SCALED" in shown and "5229.25" in shown.partition("--repair")[2]


def test_status_tells_in_words_what_needs_doing(site):
    site.fields(v="string")
    site.export({"id": i, "v": f"text {i}"} for i in range(30))
    site.sync()
    site.export({"id": i, "w": f"text {i}"} for i in range(30))
    site.sync(exit=3)
    assert "See `siphon drift show c/r`." in site.run("status", exit=3).stdout
    resources = site.connection["resources"]
    resources["s"] = resources.pop("r")
    assert "c/r has queued runs but is no longer configured" in site.run("status").stdout
    resources["r"] = resources.pop("s")
    site.run("drift", "accept", "c/r")
    (site.exports / "r.jsonl").unlink()
    site.fails("source.missing")
    said = site.run("status", "c/r", exit=1).stdout
    for words in "Follows the rename v → w.", "[source.missing]", "c/r: shape version 2":
        assert words in said


def test_a_secret_that_is_typed_is_not_shown(site):
    site.run("check")
    terminal, keyboard = pty.openpty()
    with subprocess.Popen([*site.command, "secret", "set", "dsn"], cwd=site.folder,
                          env=site.environment, stdin=keyboard, stderr=keyboard) as process:
        shown = os.read(terminal, 999)
        os.write(terminal, b"hunter2\n")
    os.write(keyboard, b"end")
    while not shown.endswith(b"end"):
        shown += os.read(terminal, 999)
    assert process.returncode == 0 and b"hunter2" not in shown
    assert "dsn" in site.run("secret", "list").stdout
