"""Many small files go in few transactions, and end up as if they had gone one by one."""

import pytest


def drop(site, count, ids=lambda n: [2 * n, 2 * n + 1], qty=lambda n: n):
    site.configure(path="*.csv", files="new", output={"fields": {"qty": "integer"}})
    for n in range(count):
        site.write("id,qty\n" + "".join(f"{i},{qty(n)}\n" for i in ids(n)), f"{n:03}.csv")


def transactions(site):
    return site.warehouse.query("SELECT serial FROM _siphon_ledger")[0][0]


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_each_run_keeps_its_rows_and_counts(each, mode):
    drop(each, 40, qty=lambda n: 1.5 if n == 30 else n)
    each.configure(syncMode=mode)
    runs = each.json("sync")["runs"]
    assert [(run["status"], run["read"], run["written"], run["castErrors"]) for run in runs] == [
        ("delivered", 2, 2, 2 * (n == 30)) for n in range(40)]
    expected = {(str(i), runs[i // 2]["runId"]) for i in range(80)}
    assert set(each.rows("external_id, _siphon_run_id")) == expected and transactions(each) < 10
    if each.warehouse.kind == "postgres":
        assert set(each.warehouse.query(
            "SELECT external_id, _siphon_run_id FROM _siphon_raw.r")) == expected
    assert each.sync()["status"] == "unchanged" and each.warnings()["values.unfit"][0] == 2
    assert len(each.json("runs", "c/r", "--limit", "0")["runs"]) == 41


def test_files_with_the_same_record_keep_every_version(site):
    drop(site, 30, ids=lambda n: [n, 1000])
    site.configure(syncMode="append")
    assert [run["written"] for run in site.json("sync")["runs"]] == [2] * 30
    assert site.column("qty", "external_id = '1000'") == list(range(30))


def test_the_runs_before_one_that_is_refused_or_held_are_delivered(site):
    drop(site, 1)
    site.sync()
    site.warehouse.query("CREATE TRIGGER no BEFORE INSERT ON r WHEN new.qty = 20 "
                         "BEGIN SELECT raise(ABORT, 'no'); END")
    drop(site, 40)
    site.write("id\n60\n", "030.csv")
    assert site.statuses("sync", exit=1) == ["delivered"] * 19 + ["queued"] * 20
    site.warehouse.query("DROP TRIGGER no")
    assert site.statuses("sync", exit=3) == ["delivered"] * 10 + ["held"] + ["queued"] * 9
    assert len(site.live()) == 60


def test_a_batch_whose_acknowledgement_was_lost_is_not_repeated(pg):
    drop(pg, 1)
    pg.configure(syncMode="append")
    pg.sync()
    pg.warehouse.query(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'; CREATE CONSTRAINT TRIGGER slow AFTER "
        "INSERT ON _siphon_ledger DEFERRABLE INITIALLY DEFERRED FOR EACH ROW "
        "WHEN (new.serial = 4) EXECUTE FUNCTION slow()")
    drop(pg, 8)
    process = pg.start("sync")
    while not pg.warehouse.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"):
        assert process.poll() is None
    process.kill()
    process.communicate()
    assert pg.statuses("sync") == ["delivered"] * 4 and transactions(pg) == 4
    assert len(pg.rows("1")) == len(pg.warehouse.query("SELECT 1 FROM _siphon_raw.r")) == 16
