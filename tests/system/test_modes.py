"""Sync modes, change detection, ids and deletes."""

import hashlib

import pytest

from tests.support.postgres import PASSWORD
from tests.support.site import ROOT, Site, items

MODES = ["append_dedup", "overwrite", "append"]


@pytest.mark.parametrize("mode", MODES)
def test_only_changed_records_are_written(each, mode):
    each.configure(syncMode=mode)
    each.export(items([1, 2, 3]))
    first = each.sync()
    assert (first["status"], first["read"], first["written"]) == ("delivered", 3, 3)
    assert (each.sync()["status"], each.sync()["written"]) == ("unchanged", 0)

    each.export([{"v": "a", "id": 1}, {"id": 2, "v": "b"}, {"id": 4, "v": "a"}])
    second = each.sync()
    assert (second["written"], second["deleted"]) == (2, mode == "overwrite")
    old, new = first["runId"], second["runId"]
    assert each.rows("external_id, _siphon_run_id") == {
        "append_dedup": [("1", old), ("2", new), ("3", old), ("4", new)],
        "overwrite": [("1", old), ("2", new), ("4", new)],
        "append": [("1", old), ("2", old), ("2", new), ("3", old), ("4", new)],
    }[mode]
    assert each.live()["2"] == {"id": 2, "v": "b"}


def test_append_keeps_a_return_to_an_earlier_value(each):
    each.configure(syncMode="append")
    for value in "aba":
        each.export(items([1], value))
        each.sync()
    assert [data["v"] for data in each.column("data")] == ["a", "b", "a"]


@pytest.mark.parametrize("mode", MODES)
def test_full_writes_everything_and_adds_no_row(each, mode):
    each.configure(syncMode=mode)
    each.fields(v="string")
    each.export(items([1, 2]))
    each.sync()
    each.warehouse.query("UPDATE r SET v = 'tampered'")
    assert each.sync("--full")["written"] == 2
    assert each.column("v") == ["a", "a"]


@pytest.mark.parametrize("mode", MODES)
def test_a_new_column_reaches_old_rows(each, mode):
    each.configure(syncMode=mode)
    each.export(items([1, 2]))
    each.sync()
    each.configure(output={"fields": {"v": "string", "plant": "integer"}},
                   transform=[{"set": {"plant": 7}}])
    assert each.sync()["written"] == 2
    assert each.rows("v, plant") == [("a", 7), ("a", 7)]
    assert each.sync()["status"] == "unchanged"


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_a_vanished_record_is_marked_and_cleared_when_it_returns(each, mode):
    each.configure(syncMode=mode, detectDeletes=True)
    each.export(items([1, 2]))
    each.sync()
    each.export(items([1]))
    assert each.sync()["deleted"] == 1
    assert each.column("external_id", "_siphon_deleted_at IS NOT NULL") == ["2"]
    each.export(items([1, 2]))
    each.sync()
    assert each.rows("external_id, _siphon_deleted_at") == [("1", None), ("2", None)]


@pytest.mark.parametrize("kept, held", [(75, False), (74, True), (0, True)])
def test_the_delete_brake(each, kept, held):
    each.configure(detectDeletes=True)
    each.drift(mode="warn")
    each.export(items(range(100)))
    each.sync()
    each.export(items(range(kept)))
    each.sync(exit=3 * held)
    if held:
        assert len(each.live()) == 100
        assert f"DELETES  {100 - kept} of 100 rows" in each.run("sync", exit=3).stdout
        (event,) = each.events("deletes.held")
        assert (event["data"]["deletes"], event["data"]["liveRows"]) == (100 - kept, 100)
        each.accept()
    assert len(each.live()) == kept


def test_ten_deletes_never_brake(site):
    site.configure(detectDeletes=True)
    site.export(items(range(11)))
    site.sync()
    site.export(items([0]))
    assert site.sync()["deleted"] == 10


def test_overwrite_brakes_on_shrinking_not_on_turnover(each):
    each.configure(syncMode="overwrite")
    each.export(items(range(100)))
    each.sync()
    each.warehouse.query("CREATE VIEW watching AS SELECT external_id FROM r")
    each.export(items(range(100, 200)))
    assert each.sync()["deleted"] == 100
    each.export(items(range(100, 150)))
    each.sync(exit=3)
    assert each.warehouse.query("SELECT count(*) FROM watching") == [(100,)]


def test_ids(each):
    long = "k" * 3000
    each.export([{"id": i, "n": n} for n, i in enumerate([7, "7", "a", "A", "a ", long, "x\0"])])
    assert "1 record had the same key" in each.run("sync").stderr
    digest = {text: "sha256:" + hashlib.sha256(text.encode()).hexdigest() for text in (long, "x\0")}
    assert {key: data["n"] for key, data in each.live().items()} == {
        "7": 1, "a": 2, "A": 3, "a ": 4, digest[long]: 5, digest["x\0"]: 6}


def test_a_list_of_keys(site):
    site.configure(key=["a", "b.c"])
    site.export([{"a": 1, "b": {"c": 'x"'}}, {"a": "", "b": {"c": "y"}}, {"a": 2, "b": None}])
    site.sync()
    assert set(site.live()) == {'["1","x\\""]', '[null,"y"]', '["2",null]'}


def test_records_without_a_key_are_counted_by_occurrence(each):
    each.configure(key=None, detectDeletes=True)
    each.export([{"v": 1}, {"v": 1}, {"v": 2}])
    assert each.sync()["written"] == 3
    each.export([{"v": 2}, {"v": 1}, {"v": 3}])
    run = each.sync()
    assert (run["written"], run["deleted"]) == (1, 1)
    assert sorted(data["v"] for data in each.live().values()) == [1, 2, 3]


def test_a_new_key_retires_the_rows_under_the_old_one(each):
    each.export([{"id": 1, "code": "x"}, {"id": 2, "code": "y"}])
    each.sync()
    each.configure(key="code")
    each.sync()
    assert set(each.live()) == {"x", "y"}


def test_the_old_key_is_retired_by_the_first_clean_run(site):
    site.export([{"id": 1, "code": "x"}])
    site.sync()
    site.configure(key="code", maxBadRecords=1)
    site.write('{"id": 1, "code": "x"}\nbroken\n')
    site.sync()
    site.export([{"id": 1, "code": "x"}])
    site.sync()
    assert set(site.live()) == {"x"}


def test_changing_the_mode_keeps_history_unless_told(each):
    each.export(items([1]))
    each.sync()
    each.configure(syncMode="append")
    each.export(items([1], "b"))
    each.sync()
    each.configure(syncMode="append_dedup")
    assert "overwrite" in each.fails("table.has_history")
    assert len(each.rows("data")) == 2
    each.configure(syncMode="overwrite")
    each.run("sync")
    assert each.column("data") == items([1], "b")


def test_sites_and_resources_share_a_table(each, tmp_path):
    other = Site(tmp_path / "other", each.warehouse)
    other.config["site"] = "plant-8"
    for site in (each, other):
        site.connection["connectionId"] = "c-${site}"
        site.configure(syncMode="overwrite")
        site.connection["resources"]["s"] = {**site.resource, "syncMode": "append",
                                             "output": {"table": "r"}}
        site.export(items([1, 2]))
        site.run("sync")
    each.export(items([1], "b"))
    each.run("sync")
    assert each.warehouse.query(
        "SELECT connection_id, resource_key, count(*) FROM r "
        "GROUP BY connection_id, resource_key ORDER BY connection_id, resource_key") == [
        ("c-plant-7", "r", 1), ("c-plant-7", "s", 3), ("c-plant-8", "r", 2), ("c-plant-8", "s", 2)]


def test_the_raw_table_logs_deliveries_until_they_expire(pg):
    raw = "SELECT external_id, data->>'v' FROM _siphon_raw.r ORDER BY _siphon_synced_at, 1"
    for records in (items([1, 2]), items([1]) + items([2], "b")):
        pg.export(records)
        pg.sync()
    assert pg.warehouse.query(raw) == [("1", "a"), ("2", "a"), ("2", "b")]
    pg.warehouse.query("UPDATE _siphon_raw.r SET _siphon_synced_at = now() - interval '31 days' "
                       "WHERE data->>'v' = 'a'")
    pg.export(items([3]))
    pg.sync()
    assert pg.warehouse.query(raw) == [("2", "b"), ("3", "a")]


@pytest.mark.parametrize("raw", [True, False])
def test_without_data(pg, raw):
    pg.config["destinations"]["warehouse"].update(data=False, raw=raw)
    pg.fields(v="string")
    for value in "ab":
        pg.export(items([1], value))
        pg.sync()
    assert "data" not in pg.warehouse.columns("r")
    assert pg.column("v") == ["b"]
    assert bool(pg.warehouse.columns("_siphon_raw.r")) == raw


def test_the_documented_grants_are_enough(pg):
    database = pg.warehouse.database
    role = f"least_{database}"
    pg.warehouse.query(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; "
                       f"REVOKE ALL ON DATABASE {database} FROM public")
    pg.environment["WAREHOUSE"] = pg.warehouse.dsn.replace("siphon:", f"{role}:")
    manual = (ROOT / "docs" / "destinations.md").read_text()
    grants = manual.split("```sql\n")[1].split("```")[0].replace("plant", database)
    first, *others = grants.replace(" siphon", f" {role}").splitlines()
    pg.warehouse.query(first)
    pg.export(items([1]))
    pg.fails("postgres.permission")
    pg.warehouse.query("".join(others))
    pg.export(items([1], "b"))
    pg.fields(v="string")
    assert pg.statuses("sync") == ["delivered", "delivered"]


def test_sites_make_a_shared_table_at_the_same_moment(pg, tmp_path):
    sites = [Site(tmp_path / f"plant-{number}", pg.warehouse) for number in range(4)]
    for site in sites:
        site.connection["connectionId"] = site.folder.name
        site.export(items(range(500)))
    processes = [site.start("sync") for site in sites]
    assert [process.communicate()[1] for process in processes] == [""] * 4
    assert len(pg.rows("1")) == 2000
