"""A destination that its DBA works on too: views, indexes, constraints, columns and locks."""

import datetime
import shutil
import sqlite3
import time
from contextlib import closing

import psycopg2
import pytest

from tests.support.site import Site


def orders(ids=range(1, 21), **fields):
    """A field that is a function gets the id."""
    return [{"id": i, "code": f"c{i}", "qty": i + 0.5,
             **{name: value(i) if callable(value) else value for name, value in fields.items()}}
            for i in ids]


def load(site, records=None, **settings):
    site.configure(**{"output": {"fields": "auto"}, **settings})
    site.export(records or orders())
    return site.sync()


def values(site, column, where="1 = 1"):
    return {int(key): value for key, value in site.rows(f"external_id, {column}", where)}


def add_column(site, name, kind):
    site.warehouse.query(f"ALTER TABLE r ADD {name} {kind}")


def forecast(site):
    (held,) = site.json("drift", "show")["held"]
    return " ".join(each.get("error", {}).get("message", each["text"]) for each in held["forecast"])


def test_a_column_widens_beside_a_view_of_another(each):
    load(each, orders(due="2026-03-25"))
    each.warehouse.query("CREATE VIEW v AS SELECT code FROM r")
    columns = each.warehouse.columns("r")
    load(each, orders(due="2026-03-25T14:30:00Z"))
    assert set(each.column("due")) == {
        datetime.datetime(2026, 3, 25, 14, 30, tzinfo=datetime.timezone.utc)}
    assert len(each.warehouse.query("SELECT * FROM v")) == 20
    assert each.warehouse.columns("r") == columns


def turn_to_text(site):
    site.export(orders(part=lambda i: f"P{i}"))
    site.sync(exit=3)


def test_a_view_that_uses_a_column_keeps_the_run_waiting(pg):
    load(pg, orders(part=lambda i: i))
    pg.warehouse.query("CREATE VIEW parts AS SELECT part FROM r")
    turn_to_text(pg)
    assert "used by view parts" in forecast(pg)
    assert "the run will wait" in pg.run("drift", "show").stdout
    assert "view parts" in pg.fails("column.in_use", "drift", "accept", "c/r")
    assert "view parts" in pg.run("test", exit=1).stdout
    assert "view parts" in pg.fails("column.in_use", "sync", "--dry-run")
    assert values(pg, "part")[7] == 7
    pg.warehouse.query("DROP VIEW parts")
    pg.sync()
    assert values(pg, "part")[7] == "P7"


def test_sqlite_converts_under_views_indexes_and_triggers(site):
    load(site, orders(part=lambda i: i))
    for sql in ["ALTER TABLE r ADD note TEXT /* a, b */ DEFAULT 'x,(' CHECK (note <> '')",
                "CREATE VIEW parts AS SELECT * FROM r", "CREATE INDEX by_part ON r (part)",
                "CREATE TABLE log (n)",
                "CREATE TRIGGER t AFTER UPDATE OF part ON r BEGIN INSERT INTO log VALUES (1); END"]:
        site.warehouse.query(sql)
    others = "SELECT sql FROM sqlite_schema WHERE type <> 'table' ORDER BY name"
    before = site.warehouse.query(others), site.warehouse.columns("parts")
    turn_to_text(site)
    assert "column part will be converted to string" in forecast(site)
    site.accept()
    assert site.warehouse.query("SELECT part, note FROM parts WHERE id = 7") == [("P7", "x,(")]
    assert (site.warehouse.query(others), site.warehouse.columns("parts")) == before
    assert site.warehouse.query("SELECT count(*) FROM log") == [(20,)]
    assert site.sync()["status"] == "unchanged"


@pytest.mark.parametrize("lost_state", [False, True])
def test_a_column_of_the_dbas_is_left_alone(each, lost_state):
    load(each)
    add_column(each, "note", "varchar(20)")
    each.warehouse.query("UPDATE r SET note = 'mine'")
    if lost_state:
        shutil.rmtree(each.folder / "state")
    each.export(orders(note="theirs"))
    assert "column note of table r is not Siphon's" in each.run("sync").stderr
    (ours,) = [name for name in each.warehouse.columns("r") if name.startswith("note_")]
    assert set(each.rows(f"note, {ours}")) == {("mine", "theirs")}
    each.warehouse.query("ALTER TABLE r DROP COLUMN note")
    load(each, orders(note="later"))
    assert set(each.column(ours)) == {"later"} and "note" not in each.warehouse.columns("r")
    assert ours in each.run("mapping", "show", "c/r").stdout


def test_a_declared_column_is_siphons_and_test_says_so(each):
    load(each)
    add_column(each, "note", "varchar(20)")
    each.fields(note={"type": "string", "from": "code"})
    assert "its values will be overwritten" in each.run("test").stdout
    each.sync()
    assert values(each, "note")[3] == "c3"


def test_a_data_column_of_the_dbas_is_left_alone(each):
    each.config["destinations"]["warehouse"]["data"] = False
    load(each)
    add_column(each, "data", "varchar(20)")
    each.warehouse.query("UPDATE r SET data = 'mine'")
    load(each, orders(qty=1))
    assert set(each.column("data")) == {"mine"}


def test_resources_that_share_a_table_share_its_columns_and_their_repair(each, tmp_path):
    other = Site(tmp_path / "other", each.warehouse)
    other.connection["connectionId"] = "other"
    load(each, orders(note="a", due="2026-03-25"))
    load(other, orders(note="b", due="2026-03-25T10:00:00Z"))
    assert each.sync()["status"] == "unchanged"
    each.warehouse.query("ALTER TABLE r DROP COLUMN note")
    assert ["filled again" in site.run("sync").stderr
            for site in (each, other, each, other)] == [True, True, False, False]
    assert sorted(each.column("note")) == ["a"] * 20 + ["b"] * 20


BY_HAND = {
    "dropped": ["ALTER TABLE r DROP COLUMN qty"],
    "added again": ["ALTER TABLE r DROP COLUMN qty", "ALTER TABLE r ADD qty {number}"],
    "retyped": ["ALTER TABLE r DROP COLUMN qty", "ALTER TABLE r ADD qty bigint",
                "UPDATE r SET qty = 1"],
    "emptied": ["UPDATE r SET qty = NULL"],
    "renamed": ["{rename}"],
    "data": ["ALTER TABLE r DROP COLUMN data"],
    "errors": ["ALTER TABLE r DROP COLUMN _siphon_errors"],
    "deleted_at": ["ALTER TABLE r DROP COLUMN _siphon_deleted_at"],
}


def change_by_hand(site, change):
    kind = site.warehouse.kind
    for sql in BY_HAND[change]:
        site.warehouse.query(sql.format(
            number={"postgres": "numeric", "sqlite": "", "sqlserver": "decimal(38,10)"}[kind],
            rename="EXEC sp_rename 'r.qty', 'old', 'COLUMN'" if kind == "sqlserver"
            else "ALTER TABLE r RENAME COLUMN qty TO old"))


@pytest.mark.parametrize("change", BY_HAND)
def test_a_column_that_is_changed_by_hand_is_filled_again(each, change):
    load(each)
    change_by_hand(each, change)
    assert "will be filled again" in each.run("test").stdout
    assert "not as the last run left it" in each.run("sync").stderr
    assert values(each, "qty") == {i: i + 0.5 for i in range(1, 21)} and len(each.live()) == 20
    assert each.sync()["status"] == "unchanged" and each.warnings() == {}


def test_a_sparse_column_that_is_added_again_is_noticed(each):
    load(each, orders(range(100)))
    load(each, orders(range(100), rare=lambda i: "x" if i == 99 else None))
    each.warehouse.query("ALTER TABLE r DROP COLUMN rare")
    add_column(each, "rare", {"sqlserver": "nvarchar(max)"}.get(each.warehouse.kind, "TEXT"))
    each.sync()
    assert values(each, "rare")[99] == "x"


@pytest.mark.parametrize("data", [True, False])
def test_old_versions_are_filled_from_data_or_else_warned_of(each, data):
    each.config["destinations"]["warehouse"]["data"] = data
    load(each, orders(range(3)), syncMode="append")
    load(each, orders(range(3), code="new", qty=9))
    change_by_hand(each, "dropped")
    each.sync()
    assert each.column("qty") == ([0.5, 9, 1.5, 9, 2.5, 9] if data else [None, 9] * 3)
    assert each.warnings() == ({} if data else {"columns.unfilled": (3, ["qty"])})
    each.warehouse.query("DELETE FROM r WHERE qty IS NULL")
    each.sync()
    assert each.warnings() == {}


def test_a_column_that_is_no_longer_mapped_may_be_dropped(each):
    load(each, output={"fields": {"qty": "number", "code": "string"}})
    load(each, output={"fields": {"code": "string"}})
    change_by_hand(each, "dropped")
    assert each.sync()["status"] == "unchanged"


def load_with_unique_code(site, where="", **settings):
    site.fields(code="string(20)")
    load(site, output=site.resource["output"], **settings)
    site.warehouse.query(f"CREATE UNIQUE INDEX one_code ON r (code) {where}")


@pytest.mark.parametrize("where, settings", [
    ("", {"syncMode": "overwrite"}), ("WHERE _siphon_deleted_at IS NULL", {"detectDeletes": True}),
])
def test_a_unique_value_passes_from_one_record_to_another(each, where, settings):
    load_with_unique_code(each, where, **settings)
    assert "one_code" not in each.run("test").stdout
    codes = {99: "c1", 2: "c3", 3: "c2"}
    each.export(orders([*range(2, 21), 99], code=lambda i: codes.get(i, f"c{i}")))
    each.sync()
    assert values(each, "code", "_siphon_deleted_at IS NULL").items() >= codes.items()


def test_a_unique_index_that_counts_deleted_rows_is_named(each):
    load_with_unique_code(each, detectDeletes=True)
    assert "one_code also counts the rows of records that have gone" in each.run("test").stdout
    each.export(orders([*range(2, 21), 99], code=lambda i: f"c{i % 98}"))
    assert "_siphon_deleted_at IS NULL" in each.run("sync", exit=1).stderr


@pytest.mark.parametrize("published", ["first", "later", "released"])
@pytest.mark.parametrize("data", [True, False])
def test_a_publication_of_all_tables(pg, published, data):
    pg.config["destinations"]["warehouse"]["data"] = data
    if published != "first":
        load(pg)
    if published == "released":
        pg.warehouse.query("ALTER TABLE _siphon_raw.r REPLICA IDENTITY DEFAULT")
    pg.warehouse.query("CREATE PUBLICATION p FOR ALL TABLES")
    load(pg, detectDeletes=True)
    assert load(pg, orders(range(2, 21), qty=7))["deleted"] == 1
    assert values(pg, "qty")[2] == 7


def test_a_check_is_carried_over_or_named(pg):
    load(pg, orders(qty=5), output={"fields": {"qty": "integer"}})
    pg.warehouse.query("ALTER TABLE r ADD CONSTRAINT positive CHECK (qty >= 0)")
    pg.fields(qty="number")
    assert "column qty will be converted to number" in pg.run("test").stdout
    pg.sync()
    pg.fields(qty="string")
    assert "constraint positive" in pg.run("test", exit=1).stdout
    assert "constraint positive" in pg.fails("column.in_use")


def test_an_index_that_cannot_be_carried_over_is_named(pg):
    load(pg, orders(qty=5), output={"fields": {"qty": "integer"}})
    pg.warehouse.query("CREATE INDEX large ON r (qty) WHERE qty > 9")
    pg.fields(qty="string")
    assert "index large" in pg.fails("postgres.refused")


def test_test_foretells_values_that_would_be_lost_and_a_required_column(pg):
    load(pg, output={"fields": {"qty": "number"}})
    pg.warehouse.query("ALTER TABLE r ADD owner text NOT NULL DEFAULT 'me';"
                       "ALTER TABLE r ALTER owner DROP DEFAULT")
    pg.fields(qty="integer")
    said = pg.run("test", exit=1).stdout
    assert "[column.unconvertible]" in said and "[column.required]" in said


@pytest.mark.parametrize("fixture", ["pg", "site"])
def test_siphon_gives_way_to_a_long_reader(request, fixture):
    site = request.getfixturevalue(fixture)
    load(site)
    site.export(orders(note="new"))

    def connect():
        if fixture == "site":
            return closing(sqlite3.connect(site.warehouse.path, timeout=8, isolation_level=None))
        return closing(psycopg2.connect(site.warehouse.dsn, options="-c lock_timeout=8000"))

    with connect() as reader:
        reader.cursor().execute("BEGIN")
        reader.cursor().execute("SELECT count(*) FROM r")
        sync = site.start("sync")
        for _ in range(15):  # each would fail if it had to queue for as long as Siphon waits
            time.sleep(0.1)
            with connect() as other:
                other.cursor().execute("SELECT count(*) FROM r")
        assert sync.poll() is None
    assert sync.communicate(timeout=60) and sync.returncode == 0
    assert set(site.column("note")) == {"new"}


def replace_key(site, columns):
    if site.warehouse.kind == "sqlite":
        site.warehouse.query("DROP INDEX _siphon_key_r")
        site.warehouse.query(f"CREATE UNIQUE INDEX _siphon_key_r ON r ({columns})")
        return
    ((name,),) = site.warehouse.query(
        "SELECT conname FROM pg_constraint WHERE conrelid = 'r'::regclass AND contype = 'p'"
        if site.warehouse.kind == "postgres" else
        "SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID('r') AND is_primary_key = 1")
    site.warehouse.query(f"ALTER TABLE r DROP CONSTRAINT {name}")
    site.warehouse.query(f"ALTER TABLE r ADD PRIMARY KEY ({columns})")


@pytest.mark.parametrize("columns, allows", [
    ("external_id, _siphon_synced_at", True), ("external_id", False),
    ("connection_id, resource_key, external_id", False),
])
def test_a_key_of_the_dbas_is_left_alone(each, columns, allows):
    load(each, syncMode="append")
    replace_key(each, columns)
    assert ("second version" in each.run("test").stdout) != allows
    each.export(orders(qty=7))
    said = each.run("sync", exit=0 if allows else 1).stderr
    assert len(each.rows("qty")) == (40 if allows else 20)
    assert allows or "older versions" in said


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
@pytest.mark.parametrize("last", ["load", "change", "delete"])
def test_purged_rows_stay_purged(each, mode, last):
    load(each, syncMode=mode, detectDeletes=True)
    records = orders(range(1, 20 if last == "delete" else 21))
    if last == "change":
        records[-2]["qty"] = records[-1]["qty"] = 0
    load(each, records)
    each.warehouse.query("DELETE FROM r WHERE id IN (1, 2, 20)")
    assert each.sync()["status"] == "unchanged"
    records[5]["qty"] = 0
    assert load(each, records)["written"] == 1 and len(each.live()) == 17


@pytest.mark.parametrize("records", [orders(range(1, 22)), orders(qty=0), orders(range(1, 20))],
                         ids=["added", "changed", "deleted"])
def test_a_table_that_is_put_back_alone_is_still_noticed(each, records):
    load(each, detectDeletes=True)
    each.warehouse.query("SELECT * INTO kept FROM r" if each.warehouse.kind == "sqlserver"
                         else "CREATE TABLE kept AS SELECT * FROM r")
    load(each, records)
    each.warehouse.query("DELETE FROM r")
    each.warehouse.query("INSERT INTO r SELECT * FROM kept")
    each.sync()
    assert values(each, "qty", "_siphon_deleted_at IS NULL") == {
        record["id"]: record["qty"] for record in records}


def test_purging_the_only_rows_with_a_value_brings_none_back(each):
    load(each, orders(closed=lambda i: "yes" if i < 6 else None))
    each.warehouse.query("DELETE FROM r WHERE closed IS NOT NULL")
    assert each.sync()["status"] == "unchanged" and len(each.live()) == 15


def test_a_shared_column_that_turns_to_text_gets_everyones_spelling_back(each, tmp_path):
    other = Site(tmp_path / "other", each.warehouse)
    other.connection["connectionId"] = "other"
    for site, country in [(each, "NO"), (other, "SE")]:
        site.configure(path="r.csv", output={"fields": "auto"})
        site.write(f"id,country\n1,{country}\n")
        site.sync()
    each.sync()
    assert sorted(each.column("country")) == ["NO", "SE"]


def test_a_column_that_has_moved_aside_stays_there_after_a_lost_state(each):
    load(each)
    add_column(each, "note", "varchar(20)")
    load(each, orders(note="a"))
    each.warehouse.query("ALTER TABLE r DROP COLUMN note")
    columns = each.warehouse.columns("r")
    shutil.rmtree(each.folder / "state")
    load(each, orders(note="b"))
    assert each.warehouse.columns("r") == columns and set(each.column(columns[-1])) == {"b"}


def test_a_sync_with_nothing_to_load_records_the_columns(each):
    load(each)
    each.warehouse.query("DROP TABLE _siphon_columns")
    assert each.sync()["status"] == "unchanged"
    assert ("qty",) in each.warehouse.query("SELECT column_name FROM _siphon_columns")


def test_a_value_that_a_foreign_key_refers_to_is_never_cleared(pg):
    load(pg, orders(plant="north"))
    pg.warehouse.query(
        "CREATE UNIQUE INDEX ON r (plant, code); CREATE TABLE notes (plant text, code text, FOREIGN"
        " KEY (plant, code) REFERENCES r (plant, code) ON UPDATE CASCADE);"
        "INSERT INTO notes VALUES ('north', 'c1')")
    load(pg, orders(plant=lambda i: "north" if i > 1 else "south", qty=0))
    assert pg.warehouse.query("SELECT * FROM notes") == [("south", "c1")]


@pytest.mark.parametrize("mode", ["append_dedup", "append", "overwrite"])
def test_row_security_cannot_swallow_changes(pg, mode):
    pg.warehouse.query(f"CREATE ROLE {pg.warehouse.database} LOGIN PASSWORD 'x';"
                       f"ALTER DATABASE {pg.warehouse.database} OWNER TO {pg.warehouse.database}")
    pg.environment["WAREHOUSE"] = psycopg2.extensions.make_dsn(
        pg.warehouse.dsn, user=pg.warehouse.database, password="x")
    load(pg, syncMode=mode, detectDeletes=mode != "overwrite")
    pg.warehouse.query("ALTER TABLE r ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
                       "CREATE POLICY see ON r FOR SELECT USING (true);"
                       "CREATE POLICY add ON r FOR INSERT WITH CHECK (true)")
    pg.export(orders(range(2, 21)))
    pg.fails("table.row_security")
    pg.warehouse.query("CREATE POLICY everything ON r USING (true)")
    assert pg.sync()["deleted"] == 1 and len(pg.live()) == 19


def test_a_partitioned_table_keeps_its_own_indexes(pg):
    load(pg, orders(due="2026-03-25"))
    pg.warehouse.query("ALTER TABLE r RENAME TO was; CREATE TABLE r (LIKE was) PARTITION BY RANGE "
                       "(_siphon_synced_at); CREATE TABLE rest PARTITION OF r DEFAULT;"
                       "CREATE VIEW dues AS SELECT due FROM rest")
    assert pg.sync()["written"] == 20
    pg.export(orders(due="2026-03-25T14:30:00Z"))
    assert "view dues" in pg.fails("column.in_use")


def test_sqlite_keeps_rowids_and_generated_columns_and_lets_a_table_be_renamed(site):
    load(site, orders(due="2026-03-25"))
    site.warehouse.query("DELETE FROM r WHERE id IN (2, 3)")
    add_column(site, "total", "AS (qty * 2)")
    rowids = values(site, "rowid")
    load(site, orders([1, *range(4, 21)], due="2026-03-25T14:30:00Z", total=0))
    assert values(site, "rowid") == rowids and values(site, "total")[1] == 3
    site.warehouse.query("ALTER TABLE r RENAME TO archive")
    assert site.sync()["written"] == 18
