"""SQL Server's side of test_dba.py: views, what holds a column back, triggers and readers."""

import time
from contextlib import closing

import pytest

from tests.support.postgres import PASSWORD
from tests.system.test_dba import forecast, load, orders, turn_to_text, values


def run_all(ms, *statements):
    for sql in statements:
        ms.warehouse.query(sql)


def use_listed_rights(ms):
    """Those of docs/sqlserver.md. Returns the user."""
    user = ms.warehouse.new_login()
    run_all(ms, f"GRANT CREATE TABLE TO {user}",
            f"GRANT SELECT, INSERT, UPDATE, DELETE, ALTER ON SCHEMA::dbo TO {user}")
    ms.environment["WAREHOUSE"] = ms.warehouse.server.dsn(ms.warehouse.database, user=user,
                                                          password=PASSWORD)
    return user


def declare(ms, kind, records=None):
    return load(ms, records or orders(qty=5), output={"fields": {"qty": kind, "code": "string(9)"}})


def test_views_and_views_on_them_follow_the_table(ms):
    use_listed_rights(ms)
    load(ms, orders(part=lambda i: i))
    run_all(ms, "CREATE VIEW parts AS SELECT *, 1 AS one FROM r",
            "CREATE VIEW outer_parts AS SELECT *, 2 AS two FROM parts",
            "CREATE VIEW codes WITH SCHEMABINDING AS SELECT code FROM dbo.r")
    columns = ms.warehouse.columns("r")
    turn_to_text(ms)
    assert "column part will be converted to string" in forecast(ms)
    ms.accept()
    assert ms.warehouse.columns("r") == columns
    load(ms, orders(part=lambda i: f"P{i}", note="new"))
    assert ms.warehouse.query("SELECT part, note, one, two FROM outer_parts WHERE id = 7") == [
        ("P7", "new", 1, 2)]


@pytest.mark.parametrize("change", ["DROP TABLE r", "ALTER TABLE r DROP COLUMN qty",
                                    "ALTER TABLE r DROP COLUMN mine"])
def test_a_view_follows_the_repair_of_a_change_by_hand(ms, change):
    load(ms)
    run_all(ms, "ALTER TABLE r ADD mine int")
    load(ms, orders(note="new"))
    run_all(ms, "CREATE VIEW v AS SELECT * FROM r", change)
    ms.sync()
    load(ms, orders(note="new", **{"more": 1} if "mine" in change else {}))
    assert ms.warehouse.query("SELECT qty, note FROM v WHERE id = 7") == [(7.5, "new")]


def test_a_view_that_is_broken_already_holds_nothing_back(ms):
    load(ms)
    run_all(ms, "ALTER TABLE r ADD mine int", "CREATE VIEW v AS SELECT mine FROM r",
            "ALTER TABLE r DROP COLUMN mine")
    assert load(ms, orders(note="new"))["written"] == 20


@pytest.mark.parametrize("items, waits", [
    ("*", False), ("1 AS one, *", False), ("connection_id, code", False),
    ("*, 1 AS one", True), ("*, 1 AS note", True)])
def test_a_view_that_cannot_be_refreshed_waits_only_if_it_would_be_wrong(ms, items, waits):
    user = use_listed_rights(ms)
    declare(ms, "integer")
    run_all(ms, "CREATE SCHEMA bi", f"CREATE VIEW bi.v AS SELECT {items} FROM dbo.r",
            f"GRANT SELECT ON SCHEMA::bi TO {user}")
    declare(ms, "number")
    ms.fields(qty="number", code="string(9)", note={"type": "string", "from": "code"})
    if waits:
        assert "view [bi].[v]" in ms.fails("view.stale")
        assert "note" not in ms.warehouse.columns("r")
        run_all(ms, "DROP VIEW bi.v")
    ms.sync()
    assert values(ms, "note")[7] == "c7"


def test_a_view_whose_refresh_fails_is_named(ms):
    load(ms)
    run_all(ms, "CREATE VIEW v AS SELECT *, 1 AS note FROM r")
    ms.export(orders(note="new"))
    assert "view [dbo].[v]" in ms.run("sync", exit=1).stderr


@pytest.mark.parametrize("name, make, drop", [
    ("index x", "CREATE INDEX x ON r (qty)", "DROP INDEX x ON r"),
    ("index x", "CREATE INDEX x ON r (code) WHERE qty > 9", "DROP INDEX x ON r"),
    ("constraint x", "ALTER TABLE r ADD CONSTRAINT x CHECK (qty >= 0)", None),
    ("default x", "ALTER TABLE r ADD CONSTRAINT x DEFAULT 0 FOR qty", None),
    ("foreign key x", "ALTER TABLE r ADD CONSTRAINT x FOREIGN KEY (qty) REFERENCES sizes", None),
    ("computed column x", "ALTER TABLE r ADD x AS qty * 2", "ALTER TABLE r DROP COLUMN x"),
    ("view x", "CREATE VIEW x WITH SCHEMABINDING AS SELECT qty FROM dbo.r", "DROP VIEW x"),
    ("statistics x", "CREATE STATISTICS x ON r (qty)", "DROP STATISTICS r.x"),
])
def test_what_holds_a_column_back_is_named(ms, name, make, drop):
    use_listed_rights(ms)
    declare(ms, "integer")
    run_all(ms, "CREATE TABLE sizes (n bigint, PRIMARY KEY (n)); INSERT INTO sizes VALUES (5)",
            make)
    with pytest.raises(Exception, match="dependent on column"):
        run_all(ms, "ALTER TABLE r ALTER COLUMN qty float")
    ms.fields(qty="string", code="string(9)")
    assert f"used by {name}" in ms.run("test", exit=1).stdout
    assert f"used by {name}" in ms.fails("column.in_use")
    run_all(ms, drop or "ALTER TABLE r DROP CONSTRAINT x")
    ms.sync()
    assert set(ms.column("qty")) == {"5"}


def test_drift_show_names_an_index(ms):
    load(ms, orders(part=lambda i: i))
    run_all(ms, "CREATE INDEX by_part ON r (part)")
    turn_to_text(ms)
    assert "used by index by_part" in forecast(ms)


def test_a_conversion_keeps_not_null_and_every_digit_and_fires_no_trigger(ms):
    ms.config["destinations"]["warehouse"]["data"] = False
    declare(ms, "float", orders(qty=1.23456789))
    run_all(ms, "ALTER TABLE r ALTER COLUMN qty float NOT NULL", "CREATE TABLE log (n int)",
            "CREATE TRIGGER live ON r AFTER UPDATE AS INSERT INTO log VALUES (1)",
            "CREATE TRIGGER idle ON r AFTER UPDATE AS INSERT INTO log VALUES (2)",
            "ALTER TABLE r DISABLE TRIGGER idle")
    declare(ms, "string", orders([1], qty=1.23456789))
    assert ms.column("qty") == ["1.23456789"] * 20
    assert ms.warehouse.query("SELECT n FROM log") == [(1,)]  # the MERGE
    with pytest.raises(Exception, match="NULL"):
        run_all(ms, "UPDATE r SET qty = NULL")


def test_types_without_an_implicit_conversion(ms):
    declare(ms, "date", orders(qty=None))
    declare(ms, "integer")
    assert set(ms.column("qty")) == {5}


def test_a_column_that_cannot_be_altered_is_replaced(ms):
    declare(ms, "integer")
    run_all(ms, "ALTER TABLE r ADD note xml")
    ms.fields(note={"type": "string", "from": "code"})
    ms.sync()
    assert values(ms, "note")[7] == "c7"


def test_a_required_column_is_foretold_and_a_check_is_named(ms):
    load(ms)
    run_all(ms, "ALTER TABLE r ADD owner int", "UPDATE r SET owner = 1",
            "ALTER TABLE r ALTER COLUMN owner int NOT NULL")
    assert "[column.required]" in ms.run("test", exit=1).stdout
    run_all(ms, "ALTER TABLE r ADD CONSTRAINT mine DEFAULT 2 FOR owner",
            "ALTER TABLE r ADD CONSTRAINT positive CHECK (qty >= 0)")
    ms.run("test")
    load(ms, orders(range(1, 22)))
    assert values(ms, "owner")[21] == 2
    ms.export(orders(qty=-1.5))
    assert "positive" in ms.fails("sqlserver.refused")


@pytest.mark.parametrize("read", ["r", "v"])
def test_siphon_gives_way_to_a_long_reader(ms, sqlserver, read):
    load(ms)
    run_all(ms, "CREATE VIEW v AS SELECT * FROM r")
    ms.export(orders(note="new"))
    with closing(sqlserver.connect(ms.warehouse.database)) as reader, reader.cursor() as cursor:
        cursor.execute(f"BEGIN TRANSACTION; SELECT COUNT(*) FROM {read} WITH (HOLDLOCK)")
        sync = ms.start("sync")
        for _ in range(15):  # each would fail if it had to queue for as long as Siphon waits
            time.sleep(0.1)
            run_all(ms, "SET LOCK_TIMEOUT 8000; SELECT COUNT(*) FROM r")
        assert sync.poll() is None
    assert sync.communicate(timeout=60) and sync.returncode == 0
    assert set(ms.column("note")) == {"new"}


def test_ids_that_differ_in_trailing_spaces_cause_no_reload(ms):
    load(ms, [{"id": "a", "v": 1}, {"id": "a ", "v": 1}])
    for first, second in (1, 2), (3, 2):
        assert load(ms, [{"id": "a", "v": first}, {"id": "a ", "v": second}])["written"] == 1
        assert ms.sync()["status"] == "unchanged"


def test_a_plain_dsn_is_refused_by_its_key(ms):
    ms.config["destinations"]["warehouse"]["dsn"] = "Server=db;User Id=a;Integrated Security=true"
    assert "Integrated Security in `dsn`" in ms.problems()
