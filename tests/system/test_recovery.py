"""Outages, kills, the ledger, and what rests in the state folder."""

import os
import random
import re
import shutil
import subprocess
import time

import pytest

from tests.support.postgres import PASSWORD
from tests.support.site import Site, items
from tests.support.warehouse import SqliteWarehouse

MODES = ["append_dedup", "overwrite", "append"]


def test_an_outage_loses_nothing_and_the_state_shows_nothing(pg):
    pg.run("secret", "set", "warehouse", stdin=pg.warehouse.dsn + "\n")
    pg.config["destinations"]["warehouse"]["dsn"] = {"secret": "warehouse"}
    pg.configure(maxBadRecords=1)
    pg.write('{"id": "marker-id", "v": "marker-value"}\nmarker-reject\n')
    pg.warehouse.server.stop()
    try:
        said = pg.fails("postgres.connect")
        assert pg.sync(exit=1)["status"] == "queued"
        pg.run("status", exit=1)
    finally:
        pg.warehouse.server.start()
    assert "marker" in PASSWORD and "marker" not in said

    def state():
        return b"".join(path.read_bytes() for path in (pg.folder / "state").iterdir())
    assert b"marker" not in state()
    (pg.exports / "r.jsonl").unlink()
    delivered, failed = pg.json("sync", exit=1)["runs"]
    assert (delivered["status"], failed["error"]["code"]) == ("delivered", "source.missing")
    assert pg.live() == {"marker-id": {"id": "marker-id", "v": "marker-value"}}
    assert b"marker" not in state()

    pg.export(items(["next"]))
    pg.sync()
    assert [event["type"] for event in pg.events()] == [
        "run.failed", "warning.raised", "run.recovered", "warning.cleared"]


@pytest.mark.parametrize("mode", MODES)
def test_kill_at_random_moments(each, mode):
    chance = random.Random(mode)
    each.configure(syncMode=mode, detectDeletes=True, output={"fields": {"v": "string"}})
    source = {i: "first" for i in range(3000)}
    versions, killed, span = len(source), 0, 0.3
    for turn in range(12):
        each.export({"id": i, "v": v} for i, v in source.items())
        for _ in range(2):
            process = each.start("sync")
            began = time.monotonic()
            try:
                process.wait(chance.uniform(0, span))
                span = min(span, (time.monotonic() - began) * 3)
            except subprocess.TimeoutExpired:
                process.kill()
                killed += 1
            process.communicate()
        each.run("sync")
        assert {int(i): data["v"] for i, data in each.live().items()} == source
        rows = each.rows("1", "1 = 1" if mode == "append" else "_siphon_deleted_at IS NULL")
        assert len(rows) == (versions if mode == "append" else len(source))

        changed = chance.sample(sorted(source), 400)
        for i in changed[:100]:
            del source[i]
        source.update(dict.fromkeys(changed[100:] + [10000 * (turn + 1) + i for i in range(100)],
                                    f"turn {turn}"))
        versions += 400
    assert killed > 0 and each.json("status")["outbox"]["bytes"] == 0


def test_a_commit_whose_acknowledgement_was_lost_is_not_repeated(pg):
    """A trigger holds the commit, so that the kill lands between the two."""
    pg.configure(syncMode="append")
    pg.export(items([1]))
    pg.sync()
    pg.warehouse.query(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'; CREATE CONSTRAINT TRIGGER slow AFTER "
        "INSERT ON _siphon_ledger DEFERRABLE INITIALLY DEFERRED FOR EACH ROW "
        "EXECUTE FUNCTION slow()")
    pg.export(items([1], "b"))
    process = pg.start("sync")
    while not pg.warehouse.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"):
        assert process.poll() is None
    process.kill()
    process.communicate()
    assert pg.sync()["status"] == "delivered"
    assert len(pg.rows("1")) == len(pg.warehouse.query("SELECT 1 FROM _siphon_raw.r")) == 2


def test_two_syncs_at_once(each):
    each.configure(syncMode="append")
    each.export(items(range(2000)))
    processes = [each.start("sync") for _ in range(3)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0, 0]
    assert len(each.rows("1")) == 2000


@pytest.mark.parametrize("damage", ["DROP TABLE r", "DELETE FROM r", "DROP TABLE _siphon_ledger"])
@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_a_damaged_table_is_reloaded_from_an_unchanged_source(each, damage, mode):
    each.configure(syncMode=mode)
    each.export(items([1, 2]))
    each.sync()
    each.warehouse.query(damage)
    assert each.sync()["status"] == "delivered"
    assert each.column("data") == items([1, 2])
    assert each.sync()["status"] == "unchanged"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("lost", ["destination", "state"])
def test_a_reload_reconciles(each, mode, lost):
    each.configure(syncMode=mode, detectDeletes=True)
    each.export(items([1, 2, 3]))
    each.sync()
    each.warehouse.backup()
    each.export(items([1]) + items([2], "b"))
    if lost == "destination":
        each.sync()
        each.warehouse.restore()
    else:
        shutil.rmtree(each.folder / "state")
    assert each.sync()["deleted"] == 1
    assert list(each.live().values()) == items([1]) + items([2], "b")
    assert len(each.rows("1")) == {"append_dedup": 3, "overwrite": 2, "append": 4}[mode]


def test_the_brake_applies_to_a_new_state(each):
    each.configure(detectDeletes=True)
    each.export(items(range(50)))
    each.sync()
    shutil.rmtree(each.folder / "state")
    each.export(items(range(5)))
    each.sync(exit=3)
    assert len(each.live()) == 50


@pytest.mark.parametrize("rival, code", [("site", "ledger.foreign"), ("clone", "ledger.ahead")])
def test_another_writer_needs_take_over(each, tmp_path, rival, code):
    each.export(items([1]))
    each.sync()
    other = Site(tmp_path / "other", each.warehouse)
    if rival == "site":
        other.config["site"] = "plant-8"
    else:
        shutil.copytree(each.folder, other.folder, dirs_exist_ok=True)
        each.export(items([1], "b"))
        each.sync()
    before = each.rows("*")
    other.export(items([1], "other"))
    assert "--take-over" in other.fails(code)
    other.fails("usage.unconfirmed", "sync", "--take-over", exit=2)
    assert each.rows("*") == before
    other.sync("--take-over", "--yes")
    assert each.column("data") == items([1], "other")
    each.fails(code)


def test_a_full_outbox_stops_one_resource_and_drops_nothing(site):
    noise = random.Random(1)
    site.config["outbox"] = {"maxSize": "100KiB"}
    site.connection["resources"]["s"] = {"path": "s.jsonl"}
    site.export(items([1]), "s.jsonl")
    site.export([{"id": 0, "v": "a", "gone": 1}])
    site.run("sync")
    for number, exit in ((1, 3), (2, 3), (3, 1)):
        site.export(items([number], noise.randbytes(20000).hex()))
        site.export(items([number + 1]), "s.jsonl")
        runs = site.json("sync", exit=exit)["runs"]
        assert runs[-1]["status"] == "delivered"
    assert runs[-2]["error"]["code"] == "outbox.full"
    site.accept()
    site.run("sync")
    assert set(site.live()) == {"0", "1", "2", "3"}


def test_an_identical_read_needs_no_room(site):
    noise = random.Random(1)
    site.config["outbox"] = {"maxPerResource": "6MiB"}
    site.export([{"id": 0, "gone": 1}])
    site.sync()
    large = [{"id": i, "v": noise.randbytes(50000).hex()} for i in range(100)]
    for _ in range(2):
        site.export(large)
        site.sync(exit=3)
    site.export(large[::-1])
    site.fails("outbox.full")


def test_more_new_files_than_the_outbox_holds_go_in_one_sync(site):
    noise = random.Random(1)
    site.config["outbox"] = {"maxPerResource": "50KiB"}
    site.configure(path="r-*.jsonl", files="new")
    for number in range(7):
        site.export(items([number], noise.randbytes(20000).hex()), f"r-{number}.jsonl")
    assert site.statuses("sync") == ["delivered"] * 7


def test_a_damaged_run_is_reported_and_never_delivered(site):
    site.export([{"id": 0, "gone": 1}])
    site.sync()
    site.export(items([1], random.Random(1).randbytes(500000).hex()))
    site.sync(exit=3)
    with open(site.folder / "state" / "state.mdb", "r+b") as state:
        state.seek(350000)
        state.write(b"flipped")
    site.fails("state.damaged", "drift", "accept", "c/r")
    assert set(site.live()) == {"0"}
    site.sync(exit=3)
    site.accept()
    assert set(site.live()) == {"0", "1"}


def damage(site, table, sequence):
    path = site.folder / "state" / "state.mdb"
    state = bytearray(path.read_bytes())
    for found in re.finditer(re.escape(table + b"c/r\0" + sequence.to_bytes(8, "big")), state[:]):
        state[found.end() + 30] ^= 1
    path.write_bytes(state)


@pytest.mark.parametrize("table", [b"q", b"s", b"o"], ids=["entry", "shape", "records"])
@pytest.mark.parametrize("gone", [False, True])
def test_a_damaged_run_costs_only_itself(site, table, gone):
    site.configure(path="r-*.jsonl", files="new")
    working = site.config["destinations"]["warehouse"]
    site.config["destinations"]["warehouse"] = {**working, "path": "/dev/null/down.db"}
    for day in 1, 2, 3:
        site.export(items([0, day], day), f"r-{day}.jsonl")
    site.run("sync", exit=1)
    for day in (1, 2, 3) if gone else (1, 3):
        (site.exports / f"r-{day}.jsonl").unlink()
    damage(site, table, 2)
    site.config["destinations"]["warehouse"] = working
    assert "was damaged" in site.run("sync").stderr
    if gone:
        assert set(site.live()) == {"0", "1", "3"} and site.warnings() == {"files.lost": (1, [])}
        site.export(items([0, 2], 2), "r-2.jsonl")
        site.sync()
    assert [record["v"] for record in site.live().values()] == [3, 1, 2, 3]
    assert site.warnings() == {}
    site.run("state", "verify")


def test_rejecting_what_follows_a_damaged_run_does_not_skip_its_records(site, tmp_path):
    erp = SqliteWarehouse(tmp_path / "site")
    erp.query("CREATE TABLE t (id INTEGER PRIMARY KEY)")
    site.database(erp, table="t", cursor="id")
    working = site.config["destinations"]["warehouse"]
    for number in 1, 2, 3:
        erp.query(f"INSERT INTO t VALUES ({number}0), ({number}1)")
        site.run("sync", exit=int(number > 1))
        site.config["destinations"]["warehouse"] = {**working, "path": "/dev/null/down.db"}
    damage(site, b"q", 2)
    site.run("sync", exit=1)
    assert len(site.events("run.damaged")) == 1
    site.run("drift", "reject", "c/r", "--yes")
    site.config["destinations"]["warehouse"] = working
    site.run("sync")
    assert len(site.live()) == 6


def test_the_master_key_is_made_once(site):
    site.export(items([1]))
    site.sync()
    key = site.folder / "master.key"
    assert key.stat().st_mode & 0o777 == 0o600
    right = key.read_text()
    key.unlink()
    site.fails("key.missing")
    assert not key.exists()
    key.write_text("siphon-key-1:" + "0" * 64)
    site.fails("key.wrong")
    key.write_text(right)
    site.sync()


def test_a_lock_that_is_never_released(pg):
    pg.configure(timeout="2s")
    pg.export(items([1]))
    pg.sync()
    pg.export(items([2]))
    with pg.warehouse.server.connect(pg.warehouse.database) as holder:
        holder.cursor().execute("BEGIN; LOCK TABLE r")
        pg.fails("postgres.locked")
    assert pg.sync()["status"] == "delivered"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("there", ["state", "master.key"])
def test_root_acts_as_the_owner_of_the_state(site, there):
    """Who may not write beside the state or the key, as in /var/lib and /etc."""
    folder = site.folder
    if there == "state":
        (folder / there).mkdir()
    else:
        (folder / there).write_text(f"siphon-key-1:{'5a' * 32}\n")
    os.chown(folder / there, 65534, 65534)
    site.run("secret", "set", "a", stdin="x")
    made = [folder / "master.key", folder / "state", *(folder / "state").iterdir()]
    assert {path.stat().st_uid for path in made} == {65534}


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_begins_no_state_that_the_owner_of_the_key_could_not_open(site):
    (site.folder / "state").mkdir()
    (site.folder / "master.key").touch()
    os.chown(site.folder / "master.key", 65534, 65534)
    assert "chown" in site.fails("state.owner") and not list((site.folder / "state").iterdir())
