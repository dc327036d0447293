"""`siphon compare`, its repair, and `compareEvery`."""

import random
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.relay import Relay
from tests.support.service import eventually
from tests.support.site import items, records

COUNTS = ("same", "missing", "extra", "different")
MODES = {"dedup": {}, "deletes": {"detectDeletes": True}, "overwrite": {"syncMode": "overwrite"},
         "append": {"syncMode": "append"},
         "history": {"syncMode": "append", "detectDeletes": True}}


def compare(site, *args, exit=0):
    (found,) = site.json("compare", "c/r", *args, exit=exit)["resources"]
    return found


def counts(found):
    return tuple(found[name] for name in COUNTS)


def insert_like(site, model, new):
    copied = [name for name in site.warehouse.columns("r") if name != "external_id"]
    site.warehouse.query(
        f"INSERT INTO r (external_id, {', '.join(copied)}) SELECT '{new}', {', '.join(copied)} "
        f"FROM r WHERE external_id = '{model}'")


@pytest.mark.parametrize("mode", MODES)
def test_random_edits_by_hand_are_counted_exactly_and_mended(each, mode):
    rng = random.Random(mode)
    if mode in ("deletes", "append"):
        each.config["destinations"]["warehouse"]["data"] = False
    each.configure(**MODES[mode], maxDeletes="100%", output={"fields": {
        "v": "string", "n": "number", "on_day": "date", "ok": "boolean", "tags": "json"}})
    source = {i: {"id": i, "v": f"é {i} ", "n": rng.choice([None, 1.5, i]), "ok": i % 2 == 0,
                  "on_day": "2026-03-25", "tags": {"b": [i], "a": None}} for i in range(100, 160)}
    each.export(source.values())
    each.sync()
    changed, gone = range(100, 110), range(110, 115)
    for i in changed:
        source[i]["v"] += "again"
    each.export(record for i, record in source.items() if i not in gone)
    each.sync()
    live = [i for i in source if i not in gone]
    edits = {"v": "'by hand'", "n": "7.25", "on_day": "NULL", "tags": "'[]'"}
    for round in range(2):
        assert counts(compare(each)) == (len(live), 0, 0, 0)
        picked = rng.sample(live, 12)
        removed, edited = picked[:rng.randint(1, 6)], picked[6:rng.randint(7, 12)]
        added = [f"9{round}{i}" for i in range(rng.randint(1, 3))]
        for new in added:
            insert_like(each, next(i for i in live[20:] if i not in picked), new)
        for i in removed:
            each.warehouse.query(rng.choice(
                ["DELETE FROM r", "UPDATE r SET _siphon_deleted_at = _siphon_synced_at"])
                + f" WHERE external_id = '{i}'")
        columns = {str(i): sorted(rng.sample(list(edits), 2)) for i in edited}
        for i, names in columns.items():
            sets = ", ".join(f"{name} = {edits[name]}" for name in names)
            each.warehouse.query(f"UPDATE r SET {sets} WHERE external_id = '{i}'")
        before = each.rows("*")
        found = compare(each, exit=1)
        expected = (len(live) - len(removed) - len(edited), len(removed), len(added), len(edited))
        assert counts(found) == expected
        assert found["kept"] == (5 if mode in ("dedup", "append") else 0)
        assert {row["id"]: sorted(row["columns"]) for row in found["first"]
                if row["kind"] == "different"} == columns
        assert each.rows("*") == before

        found = compare(each, "--repair")
        assert counts(found) == expected
        (run,) = found["runs"]
        assert run["deleted"] == len(added)
        assert run["written"] in (len(removed) + len(edited), len(live))  # its witness was hit
    assert counts(compare(each)) == (len(live), 0, 0, 0)
    assert each.sync()["status"] == "unchanged"


def test_it_says_what_differs_and_a_repair_writes_only_that(site):
    site.fields(v="string")
    site.export(items(range(30)))
    site.sync()
    site.warehouse.query("UPDATE r SET v = 'x' WHERE external_id = '3'")
    said = site.run("compare", "c", exit=1).stdout
    assert "c/r: 29 same, 0 missing, 0 extra, 1 different\n  different  3  v\n" in said
    assert "siphon compare c/r --repair" in said
    assert "delivered, 30 read, 1 written" in site.run("compare", "c/r", "--repair").stdout
    assert len(set(site.column("_siphon_run_id"))) == 2
    assert "runs" not in compare(site, "--repair")


def test_a_repair_that_a_trigger_undoes_fails(site):
    site.fields(v="string")
    site.export(items(range(30)))
    site.sync()
    spoil = "UPDATE r SET v = 'x' WHERE external_id = '3'"
    site.warehouse.query(spoil)
    site.warehouse.query(f"CREATE TRIGGER t AFTER UPDATE ON r BEGIN {spoil}; END")
    assert "still differs in 1 row" in site.run("compare", "c/r", "--repair", exit=1).stderr
    assert site.json("compare", "c/r", "--repair", exit=1)["resources"][0]["unmended"] == 1
    assert site.warnings() == {"rows.differ": (1, ["v"])}


def test_a_table_that_is_not_there_lacks_every_row(each):
    each.export(items(range(3)))
    assert counts(compare(each, exit=1)) == (0, 3, 0, 0)
    assert each.json("runs")["runs"] == []
    compare(each, "--repair")
    each.warehouse.query("DROP TABLE r")
    assert counts(compare(each, "--repair")) == (0, 3, 0, 0)
    assert counts(compare(each)) == (3, 0, 0, 0)


def test_members_in_another_order_are_no_difference(each):
    each.fields(o="json")
    each.write('{"id": 1, "o": {"a": 1, "b": 2}, "v": 3}\n')
    each.sync()
    each.write('{"v": 3, "o": {"b": 2, "a": 1}, "id": 1}\n')
    assert counts(compare(each)) == (1, 0, 0, 0)


def test_it_goes_by_todays_mapping(each):
    each.fields(v="string", n="string")
    each.export([{"id": 1, "v": "a", "w": "b", "n": 5}, {"id": 2, "v": "a", "w": "a"}])
    each.sync()
    each.fields(v={"type": "string", "from": "w"}, n="integer", more={"type": "integer",
                                                                      "from": "n"})
    found = compare(each, exit=1)
    assert (counts(found), found["columns"]) == ((1, 0, 0, 1), ["v", "n", "more"])
    assert "more" not in each.warehouse.columns("r")


def test_a_held_run_is_no_difference_and_what_it_holds_is_not_sent(pg):
    pg.configure(transform=[{"drop": "secret"}], output={"fields": {"v": "string"}})
    pg.export(records(v="a", secret="hush"))
    pg.sync()
    pg.export(records(v="a", renamed="hush"))
    with Relay(pg.warehouse.server.port) as relay:
        pg.environment["WAREHOUSE"] = pg.warehouse.dsn.replace(
            f":{pg.warehouse.server.port}/", f":{relay.port}/")
        found = compare(pg, exit=1)
    pg.environment.update(pg.warehouse.environment)
    sent = b"".join(data for _, data in relay.passed)
    assert b"_siphon_stage" in sent and b"hush" not in sent
    assert (counts(found), found["unread"], found["columns"]) == ((0, 0, 0, 30), 30, [])
    pg.sync(exit=3)
    found = compare(pg, exit=3)
    assert (counts(found), found["waiting"]) == ((0, 0, 0, 0), 30)
    assert "is held" in pg.run("compare", "c/r", "--repair", exit=3).stdout


def test_an_edit_is_found_beside_a_held_run(site):
    site.configure(detectDeletes=True, output={"fields": {"v": "string"}})
    site.export(items(range(40)))
    site.sync()
    site.export(items(range(10)))
    site.sync(exit=3)
    site.warehouse.query("UPDATE r SET v = 'x' WHERE external_id = '3'")
    found = compare(site, "--repair", exit=1)
    assert (counts(found), found["waiting"]) == ((9, 0, 0, 1), 30)


def test_a_repair_meets_the_delete_brake(site):
    site.export(items(range(12)))
    site.sync()
    for new in range(100, 112):
        insert_like(site, 1, new)
    assert counts(compare(site, "--repair", exit=3)) == (12, 0, 12, 0)
    assert len(site.live()) == 24
    site.accept()
    assert len(site.live()) == 12 and counts(compare(site)) == (12, 0, 0, 0)


def test_each_record_is_held_to_the_last_file_that_had_it(each):
    each.configure(path="r-*.jsonl", files="new", output={"fields": {"v": "string"}})
    for day, ids in enumerate([[1, 2, 3], [2, 4], [3, 5]]):
        each.export(items(ids, f"day {day}"), f"r-{day}.jsonl")
    each.statuses("sync")
    (each.exports / "r-1.jsonl").unlink()
    found = compare(each)
    assert (counts(found), found["kept"]) == ((3, 0, 0, 0), 2)
    each.warehouse.query("UPDATE r SET v = 'x' WHERE external_id IN ('1', '3')")
    assert counts(compare(each, "--repair")) == (1, 0, 0, 2)
    assert each.column("v") == ["day 0", "day 1", "day 2", "day 1", "day 2"]


def test_an_old_file_is_read_as_it_was_in_its_time(site):
    site.configure(path="r-*.csv", files="new", output={"fields": {"n": "number"}})
    for number, rows in enumerate(["1;7,5\n2;1,234", "3;2,500", "4;7.5\n5;1.234"]):
        site.write(f"id;n\n{rows}\n", f"r-{number}.csv")
        site.run("sync", exit=3 if number == 2 else 0)
    site.accept()
    assert counts(compare(site)) == (5, 0, 0, 0)
    site.warehouse.query("DROP TABLE r")
    site.run("sync")
    assert site.column("n") == [7.5, 1.234, 2.5, 7.5, 1.234]


@pytest.fixture
def cursor(site, tmp_path):
    def change(sql):
        with closing(sqlite3.connect(tmp_path / "erp.db")) as db, db:
            db.executescript(sql)
    change("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, seq INTEGER);"
           "INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'a', 3), (4, 'a', 4)")
    site.source({"type": "sqlite", "path": str(tmp_path / "erp.db")}, table="t", cursor="seq",
                output={"fields": {"v": "string"}})
    site.sync()
    return change


def test_a_change_that_the_cursor_missed(site, cursor):
    cursor("UPDATE t SET v = 'b' WHERE id = 1; UPDATE t SET id = 9 WHERE id = 2")
    site.sync()
    assert counts(compare(site, "--repair")) == (2, 1, 0, 1)
    assert site.column("v") == ["b", "a", "a", "a", "a"]


def test_the_service_warns_of_what_a_sync_does_not_bring(site, cursor):
    site.configure(compareEvery="1s")
    site.connection["schedule"] = "1h"
    with site.serve():
        eventually(lambda: len(site.json("runs")["runs"]) > 1)
        cursor("INSERT INTO t VALUES (5, 'new', 5)")
        eventually(lambda: len(site.live()) == 5)
        assert site.events("warning.raised") == []
        cursor("UPDATE t SET v = 'b' WHERE id = 1; UPDATE t SET v = 'c', seq = 6 WHERE id = 2")
        eventually(lambda: site.warnings() == {"rows.differ": (1, ["v", "data"])})
    compare(site, "--repair")
    assert site.warnings() == {}


def test_a_comparison_that_fails_in_the_service_is_a_warning(site):
    site.configure(path="r-*.jsonl", files="new", compareEvery="1s", settle="0s")
    site.export(items([1]), "r-1.jsonl")
    site.sync()
    time.sleep(2)  # after which a file's time shows that it is unchanged
    site.sync()
    site.config["outbox"] = {"maxSize": "1B"}
    with site.serve():
        eventually(lambda: "rows.uncompared" in site.warnings())
    del site.config["outbox"]
    compare(site)
    assert site.warnings() == {}


def test_a_webhook_has_no_table(site):
    site.config["destinations"] = {"w": {"type": "webhook", "url": "http://127.0.0.1:9/",
                                         "signingSecret": {"env": "S"}}}
    site.fails("usage.target", "compare", "c", exit=2)
    site.configure(compareEvery="1d")
    assert "Remove `compareEvery`" in site.problems()
