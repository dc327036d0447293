"""What the last release stored carries on under today's binary: nothing reloads, no id changes."""

import hashlib
import shutil
from contextlib import contextmanager

import pytest

from tests.support.home import Home
from tests.support.service import eventually
from tests.support.site import ROOT, hold, items
from tests.support.warehouse import SqliteWarehouse
from tests.support.web import Answer, Web

RELEASE = ROOT / "build" / "release" / "siphon"  # `make system` builds it from git


@contextmanager
def released(*installations):
    today = [(each.command[0], dict(each.environment)) for each in installations]
    for each in installations:
        each.command[0] = str(RELEASE)
        if each.environment.get("WAREHOUSE", "").startswith("sqlserver:"):
            each.environment["WAREHOUSE"] += "&Encrypt=false"  # its packets are too large for TLS
    yield
    for each, (binary, environment) in zip(installations, today):
        each.command[0], each.environment = binary, {**each.environment, **environment}


def stamps(site, table="r"):
    return site.warehouse.query(f"SELECT external_id, _siphon_run_id FROM {table} "
                                "ORDER BY external_id, _siphon_run_id")


def orders(count, name="dept"):
    return [{"id": i, name: f"D-{i * 7919}", "due": "2026-03-25"} for i in range(count)]


def test_queued_and_held_runs_secrets_and_an_enrolment_carry_on(pg, home):
    pg.config["destinations"]["warehouse"]["dsn"] = {"secret": "warehouse"}
    pg.configure(output={"fields": "auto"})
    pg.connection["resources"]["q"] = {"path": "q-*.jsonl", "files": "new", "syncMode": "append"}
    with home.serve():
        with released(pg):
            pg.run("secret", "set", "warehouse", stdin=pg.warehouse.dsn)
            home.enroll(pg)
            pg.export(orders(30))
            pg.export(items([1, 1]), "q-1.jsonl")
            pg.run("sync")
            pg.run("state", "backup", "saved")
            pg.export(orders(31, "department"))
            pg.export(items([2]), "q-2.jsonl")
            pg.run("secret", "set", "warehouse", stdin="host=127.0.0.1 port=1")
            assert pg.statuses("sync", exit=1) == ["held", "queued"]
            pg.run("secret", "set", "warehouse", stdin=pg.warehouse.dsn)
            history = pg.json("runs")["runs"]
        before, parts = stamps(pg), stamps(pg, "q")

        pg.run("state", "verify")
        history = [{**run, "files": []} for run in history]
        assert pg.json("runs")["runs"] == history
        held, delivered = pg.json("sync", exit=3)["runs"]
        assert [held["runId"], delivered["runId"]] == [history[1]["runId"], history[3]["runId"]]
        assert stamps(pg) == before and set(parts) < set(stamps(pg, "q"))
        assert len(stamps(pg, "q")) == 3
        assert pg.held() == [("RENAMED", "dept", "department")]
        pg.accept()
        assert pg.column("dept", "id = 30") == [f"D-{30 * 7919}"] and len(pg.live()) == 31
        assert pg.statuses("sync") == ["unchanged", "unchanged"]
        pg.run("test", "home")
        eventually(lambda: pg.run("sync") and home.events("drift.accepted"))
    pg.run("status", "--strict")
    pg.run("state", "restore", "saved")
    assert pg.json("runs")["runs"] == [history[0], history[2]]


@pytest.mark.parametrize("settings", [
    {}, {"key": ["id", "name"]}, {"key": None, "detectDeletes": True},
    {"key": None, "files": "new"}, {"syncMode": "append", "nulls": ["n/a"]}])
def test_only_what_has_changed_is_written(each, settings):
    each.configure(path="r.csv", output={"fields": "auto"}, **settings)
    text = 'id;name;due;price\n007;"a ""b""";25-03-26;1,5\n8;n/a;26-03-26;2\n'
    with released(each):
        each.write(text)
        each.sync()
    before = stamps(each)
    each.write(text)
    assert each.sync()["status"] == "unchanged"
    each.write(text + "9;c;27-03-26;3\n")
    run = each.sync()
    assert (run["written"], run["deleted"], run["castErrors"]) == (1, 0, 0)
    assert [row for row in stamps(each) if row[1] != run["runId"]] == before
    assert each.warnings() == {}


@pytest.mark.parametrize("key", [None, "pin"])
@pytest.mark.parametrize("delivered", [True, False])
def test_ids_that_give_a_value_away_stay_and_warn(site, key, delivered):
    site.configure(key=key, transform=[{"drop": ["pin"]}])
    site.export([{"pin": 1111, "v": 1}])
    settings = site.config["destinations"]["warehouse"]
    with released(site):
        site.sync()
        ids = site.column("external_id")
        if not delivered:
            shutil.rmtree(site.folder / "state")
            site.warehouse.path.unlink()
            settings["path"] = "missing/warehouse.db"
            assert site.sync(exit=1)["status"] == "queued"
            settings["path"] = str(site.warehouse.path)
    for _ in range(2):
        site.sync()
        assert site.column("external_id") == ids
        assert site.warnings() == {"ids.guessable": (1, ["pin"])}
        shutil.rmtree(site.folder / "state")
    assert not key or ids == ["sha256:" + hashlib.sha256(b"1111").hexdigest()]


def test_rows_that_did_not_fit_before_the_upgrade_warn(each):
    each.fields(v="integer")
    each.export(items([1, 2], "x"))
    with released(each):
        each.sync()
    assert each.sync()["status"] == "unchanged"
    assert each.warnings() == {"values.unfit": (2, ["v"])}


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
@pytest.mark.parametrize("cursor", ["id", "at"])
def test_a_tables_position_holds(pg, tmp_path, kind, cursor):
    plant = pg.warehouse if kind == "postgres" else SqliteWarehouse(tmp_path)
    plant.query("CREATE TABLE t (id int PRIMARY KEY, at timestamptz)")
    plant.query("INSERT INTO t VALUES (1, '2026-03-01T08:00:00Z'), (2, '2026-03-25T08:00:00Z')")
    pg.source(plant.settings, table="t", cursor=cursor)
    with released(pg):
        pg.sync()
    plant.query("INSERT INTO t VALUES (3, '2026-03-26T08:00:00Z')")
    run = pg.sync()
    assert (run["read"], run["written"]) == (2, 1)


@pytest.mark.parametrize("source, read, written", [
    ({"table": "t"}, 1, 0), ({"table": "v"}, 2, 1), ({"query": "SELECT * FROM v"}, 2, 1)])
def test_what_was_worked_out_in_utc_is_read_again(pg, source, read, written):
    plant = pg.warehouse
    plant.query(f"ALTER DATABASE {plant.database} SET timezone = 'America/Chicago';"
                "CREATE TABLE t (id int, at timestamptz);"
                "INSERT INTO t VALUES (1, '2026-03-01T02:00Z'), (2, '2026-03-25T18:00Z');"
                "CREATE VIEW v AS SELECT *, at::date AS day FROM t")
    pg.source(plant.settings, key="id", cursor="at", **source)
    with released(pg):
        pg.sync()
    run = pg.sync()
    assert (run["read"], run["written"]) == (read, written)
    assert pg.sync()["read"] <= 1


def test_an_apis_position_holds(site):
    with Web() as api:
        api.answer = lambda request: Answer([{"id": 1, "at": "2026-03-25T08:00:00Z"}])
        site.source({"type": "http", "url": api.url}, key="id", cursor="at", cursorParam="since")
        with released(site):
            site.sync()
        assert site.sync()["written"] == 0
        assert api.requests[-1].query == {"since": "2026-03-25T07:55:00Z"}


@pytest.mark.parametrize("older", ["site", "home"])
def test_a_site_and_a_home_may_differ_in_version(site, tmp_path, postgres, older):
    home = Home(tmp_path / "home", postgres, RELEASE)
    home.command[0] = site.command[0]
    site.fields(v="integer")
    site.configure(settle="0s")
    site.export(items([1], "x"))
    with released(site if older == "site" else home), home.serve():
        home.enroll(site, heartbeat="1s")
        with site.serve():
            eventually(lambda: home.states() == {"plant-7": "ok"})
            eventually(lambda: older == "site" or home.events("warning.raised"))


@pytest.mark.parametrize("older", ["site", "home"])
def test_orders_wait_for_both_to_be_upgraded(site, tmp_path, postgres, older):
    home = Home(tmp_path / "home", postgres, RELEASE)
    home.command[0] = site.command[0]
    site.configure(settle="0s")
    with released(site if older == "site" else home), home.serve():
        home.enroll(site, heartbeat="1s")
        hold(site, orders(30), orders(31, "department"))
        with site.serve():
            eventually(lambda: home.states() == {"plant-7": "held"})
            assert "dept → department" in home.run("sites").stdout
    home.trust(site)
    with home.serve(), site.serve():
        home.order("accept", "--drift", eventually(lambda: home.json("sites")["drifts"][0]["id"]))
        eventually(lambda: len(site.live()) == 31)


@pytest.mark.parametrize("older", ["site", "home"])
def test_a_bundle_crosses_versions(site, tmp_path, postgres, older):
    home = Home(tmp_path / "home", postgres, RELEASE)
    home.command[0] = site.command[0]
    with released(site if older == "site" else home):
        home.sign_offline(site)
        hold(site, orders(30), orders(31, "department"))
        home.hear(site)
        assert home.states() == {"plant-7": "held"}


@pytest.mark.parametrize("fields", ["auto", {"cost": "integer"}])
def test_a_key_that_is_lifted_out_of_a_map_is_in_every_row(site, fields):
    wide = [{"id": i, "m": {"cost": 5, **{f"k{n}": n for n in range(250)}}} for i in range(31)]
    site.configure(transform=[{"rename": {"m.cost": "cost"}}], output={"fields": fields})
    with released(site):
        site.export(wide[:30])
        site.run("sync")
    site.export(wide)
    assert site.sync()["written"] == (31 if fields == "auto" else 1)
    assert {int(cost) for cost in site.column("cost")} == {5}
    assert site.events("schema.drift") == []
