"""Whole databases: `tables`, and `init` for one."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest
import yaml

from tests.support.browser import page
from tests.support.postgres import PASSWORD
from tests.support.service import eventually
from tests.support.site import Installation

EVERY = pytest.mark.parametrize("erp", ["postgres", "mysql", "sqlite", "sqlserver"], indirect=True)


def make(erp, *names, rows=3, columns="id int, v varchar(20), PRIMARY KEY (id)"):
    for name in names:
        erp.query(f"CREATE TABLE {name} ({columns})")
        if rows:
            erp.query(f"INSERT INTO {name} (id, v) VALUES " + ", ".join(
                f"({i}, 'v-{i * 7919}')" for i in range(rows)))


def live(site, table, columns="id"):
    return sorted(site.warehouse.query(
        f'SELECT {columns} FROM "{table}" WHERE _siphon_deleted_at IS NULL'))


def states(site):
    return {each["resourceKey"]: each["state"] for each in site.status()["resources"]}


def warnings(site):
    return {warning["code"]: warning["fields"] for each in site.status()["resources"]
            for warning in each["warnings"]}


@EVERY
def test_tables_are_added_dropped_renamed_and_emptied(site, erp):
    make(erp, "kept", "dropped", "emptied", "tmp_a", rows=20)
    make(erp, "bare", rows=0)
    erp.query("CREATE VIEW seen AS SELECT id FROM kept")
    site.copy(erp, exclude=["TMP_*"])
    assert states(site) == {"*": "new"}
    site.run("test")
    assert site.outcomes() == dict.fromkeys(["bare", "dropped", "emptied", "kept"], "delivered")
    assert "id" in site.warehouse.columns("bare") and not site.events("table.added")

    erp.query("DROP TABLE dropped")
    make(erp, "renamed", rows=20)
    erp.query("DELETE FROM emptied")
    erp.query("DELETE FROM kept WHERE id = 0")
    assert site.outcomes(exit=1) == {"bare": "unchanged", "dropped": "table.removed",
                                     "emptied": "held", "kept": "delivered", "renamed": "delivered"}
    assert [len(live(site, name)) for name in ("dropped", "emptied", "kept")] == [20, 20, 19]
    assert [(event["type"], event["data"]["resourceKey"]) for event in site.events()
            if event["type"].startswith("table.")] == [
        ("table.removed", "dropped"), ("table.added", "renamed")]

    site.connection["tables"].update(include=["*", "seen"], exclude=["tmp_*", "dropped"])
    site.run("drift", "accept", "c/emptied")
    site.run("sync")
    assert states(site) == dict.fromkeys(["bare", "emptied", "kept", "renamed", "seen"], "ok")
    assert (live(site, "emptied"), len(live(site, "seen"))) == ([], 19)


@EVERY
def test_a_table_without_a_key_stays_an_exact_copy(pg, erp):
    make(erp, "t", rows=40, columns="id int, v varchar(20)")
    erp.query("INSERT INTO t SELECT * FROM t WHERE id < 5")
    pg.copy(erp)
    for change in ["SELECT 1", "UPDATE t SET v = 'new' WHERE id > 10", "DELETE FROM t WHERE id = 1",
                   "INSERT INTO t VALUES (2, 'v-15838')"]:
        erp.query(change)
        pg.sync()
        assert sorted(pg.warehouse.query("SELECT id, v FROM t")) == sorted(
            erp.query("SELECT id, v FROM t"))


def test_an_empty_text_is_a_primary_key_like_any_other(each, erp):
    erp.query("CREATE TABLE t (id text PRIMARY KEY); INSERT INTO t VALUES (''), (' '), ('a')")
    each.copy(erp)
    each.sync()
    assert live(each, "t") == [("",), (" ",), ("a",)] and not each.warnings()


def test_names_that_collide_or_are_too_long_keep_their_tables_apart(site, erp):
    long = "é" * 30
    names = ["a.b_c", "a_b.c", '"Same"', "same", f"a.{long}x1", f"a.{long}x2", '"Order Details"',
             '"x/""y"".z"', "sqlite_x", "a.plain"]
    erp.query("CREATE SCHEMA a; CREATE SCHEMA a_b")
    for n, name in enumerate(names):
        erp.query(f"CREATE TABLE {name} AS SELECT {n} AS id")
    site.copy(erp)
    keys = list(site.outcomes())
    assert {"Order_Details", "a_plain"} < set(keys) and not {"a_b_c", "same"} & set(keys)
    copied = {key: live(site, key.replace('"', '""')) for key in keys}
    assert sorted(copied.values()) == [[(n,)] for n in range(len(names))]

    erp.query("CREATE TABLE a_plain AS SELECT 99 AS id")
    (new,) = set(site.outcomes()) - set(keys)
    assert (live(site, new), live(site, "a_plain")) == ([(99,)], copied["a_plain"])
    site.connection["tables"] = {"include": ["a.plain"], "name": "erp_{table}"}
    assert site.outcomes() == {"erp_plain": "delivered"}


def test_a_partitioned_table_is_one_resource(site, erp):
    erp.query("CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);"
              "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (5);"
              "CREATE TABLE high PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (7)")
    site.copy(erp)
    assert site.outcomes() == {"t": "delivered"} and live(site, "t") == [(1,), (7,)]


def test_a_copy_within_one_database_is_not_copied_again(pg):
    make(pg.warehouse, "t")
    pg.copy(pg.warehouse)
    pg.config["destinations"]["warehouse"]["schema"] = "copy"
    assert [pg.outcomes() for _ in "12"] == [{"t": "delivered"}, {"t": "unchanged"}]


def test_a_table_that_cannot_be_read_fails_alone(site, erp, postgres):
    make(erp, "open", "closed")
    role = postgres.new_role()
    erp.query(f"GRANT SELECT ON open TO {role}")
    site.copy(erp)
    site.environment["PLANT"] = postgres.dsn(erp.database, role)
    assert f'GRANT SELECT ON "public"."closed" TO "{role}"' in site.run("test", exit=1).stdout
    assert site.outcomes(exit=1) == {"closed": "postgres.permission", "open": "delivered"}


def test_a_listing_that_fails_or_is_empty_removes_nothing(site, erp, postgres):
    make(erp, "a", "b")
    site.copy(erp)
    site.run("sync")
    for dsn, code in [("host=127.0.0.1 port=1", "postgres.connect"),
                      (postgres.dsn("postgres"), "tables.none")]:
        site.environment["PLANT"] = dsn
        assert site.outcomes(exit=1) == {"*": code}
        assert states(site) == {"a": "ok", "b": "ok", "*": "failing"}
        site.run("status", exit=1)
    site.environment["PLANT"] = erp.dsn
    assert site.outcomes() == {"a": "unchanged", "b": "unchanged"}
    assert not site.events("table.removed") and "*" not in states(site)


def test_a_new_table_is_only_reported_when_asked(site, erp):
    make(erp, "a")
    site.copy(erp, onNew="report", include=["*", "typo"])
    site.sync()
    make(erp, "b", "c")
    assert list(site.outcomes()) == ["a"]
    assert warnings(site) == {"tables.new": ["b", "c"], "tables.unmatched": ["typo"]}
    assert [event["data"]["copied"] for event in site.events("table.added")] == [False, False]
    site.connection["tables"].update(include=["*", "b"], exclude=["c"])
    assert list(site.outcomes()) == ["a", "b"] and warnings(site) == {}


@pytest.mark.parametrize("slip", ["renamed", "misspelt"])
def test_a_drop_that_has_lost_its_table_lets_no_new_one_in(site, erp, slip):
    make(erp, "people")
    site.copy(erp)
    drop = {"transform": [{"drop": ["v"]}]}
    site.connection["resources"] = {"people" if slip == "renamed" else "peple": drop}
    if slip == "renamed":
        site.sync()
        erp.query("ALTER TABLE people RENAME TO persons")
    assert list(site.outcomes(exit=1).values()) == [
        "table.removed" if slip == "renamed" else "table.unknown"]
    (name,) = warnings(site)["tables.new"]
    assert not site.warehouse.columns(name)
    site.connection["resources"] = {name: drop}
    site.connection["tables"]["exclude"] = ["people"] * (slip == "renamed")
    assert site.outcomes() == {name: "delivered"} and "v" not in site.warehouse.columns(name)


def test_a_table_that_is_written_out_is_not_copied_beside(site, erp):
    make(erp, "a", "people")
    site.copy(erp)
    site.connection["resources"] = {"staff": {"table": "people", "transform": [{"drop": ["v"]}]}}
    assert list(site.outcomes()) == ["staff", "a"]
    assert list(site.outcomes("c/staff")) == ["staff"]


def test_a_target_a_cursor_and_a_dry_run(site, erp):
    make(erp, "a", "b")
    site.copy(erp)
    site.connection["resources"] = {"b": {"cursor": "id"}}
    assert site.outcomes("--dry-run") == {"a": "delivered", "b": "delivered"}
    assert not (site.folder / "state").exists()
    assert site.outcomes("c/b") == {"b": "delivered"} and states(site) == {"a": "new", "b": "ok"}
    assert "c/a" in site.fails("usage.target", "sync", "c/aa", exit=2)
    erp.query("INSERT INTO b VALUES (3); DELETE FROM b WHERE id = 0")
    assert site.sync("c/b")["read"] == 2 and len(live(site, "b")) == 4
    said = site.run("sync").stdout
    assert "c: 2 tables in " in said and "3 rows written" in said


def test_one_migration_is_shown_and_accepted_together(pg, erp):
    names = [f"t{n:02}" for n in range(40)]
    erp.query(";".join(f"CREATE TABLE {name} AS SELECT i AS id, md5(i::text) AS v "
                       f"FROM generate_series(1, 9) i; ALTER TABLE {name} ADD PRIMARY KEY (id)"
                       for name in names))
    pg.copy(erp)
    pg.config["parallel"] = 3
    count = f"SELECT sessions FROM pg_stat_database WHERE datname = '{erp.database}'"
    ((before,),) = pg.warehouse.query(count)
    assert list(pg.outcomes()) == names
    assert pg.warehouse.query(count)[0][0] - before <= 1 + 3 + 1
    erp.query(";".join(f"ALTER TABLE {name} RENAME v TO w" for name in names))
    assert "40 held" in pg.run("sync", exit=3).stdout
    assert "40  renamed v → w\nAccept them all:" in pg.run("drift", "show", "c").stdout
    assert pg.statuses("drift", "accept", "c", "--all") == ["delivered"] * 40
    pg.run("status", "--strict")


def test_a_worker_that_dies_costs_one_table(site, erp):
    make(erp, "a", "b", "c")
    site.copy(erp)
    site.config["parallel"] = 1
    with erp.server.connect(erp.database) as blocker:
        blocker.cursor().execute("BEGIN; LOCK TABLE b")
        process = site.start("sync")
        eventually(lambda: erp.query("SELECT 1 FROM pg_locks WHERE NOT granted AND database = "
                                     "(SELECT oid FROM pg_database WHERE datname = "
                                     "current_database())"))
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            os.kill(int(children.read()), signal.SIGKILL)
        said = "".join(process.communicate())
    assert process.returncode == 1 and "2 delivered, 1 failed" in said and "[run.crashed]" in said


def test_the_service_follows_the_tables(site, erp):
    make(erp, "a")
    site.copy(erp)
    site.connection["schedule"] = "1s"
    with site.serve() as service:
        eventually(lambda: states(site) == {"a": "ok"})
        make(erp, "b")
        erp.query("ALTER TABLE a RENAME TO tmp")
        eventually(lambda: states(site) == {"a": "failing", "b": "ok", "tmp": "ok"})
        erp.query("ALTER TABLE tmp RENAME TO a; INSERT INTO a VALUES (9)")
        site.connection["tables"]["exclude"] = ["tmp"]
        site.save()
        service.process.send_signal(signal.SIGHUP)
        eventually(lambda: states(site) == {"a": "ok", "b": "ok"} and len(live(site, "a")) == 4)


@pytest.mark.parametrize("erp", ["sqlite"], indirect=True)
def test_the_console_finds_one_among_many(site, erp, browser):
    with closing(sqlite3.connect(erp.path)) as db:
        db.executescript("".join(f"CREATE TABLE t{n:03} AS SELECT 1 AS v;" for n in range(60)))
    site.copy(erp, include=["*", "typo"])
    site.run("sync")
    with page(browser, site):
        browser.shows("no table matches 1 pattern", "And 11 more")
        browser.by_id("find-c").send_keys("t059")
        browser.follow("t059")
        browser.shows("Recent runs", "Change detection", "Sync now")
        browser.follow("c")
        browser.shows("And 11 more")


@pytest.mark.parametrize("change, problem", [
    ({"tables": {"name": "erp"}}, "{table}"), ({"defaults": {"table": "t"}}, "neither `table`"),
    ({"resources": {"t": {"kee": "id"}}}, "kee"), ({"source": {"type": "file"}}, "only a database"),
    ({"defaults": {"output": {"schema": "s"}}}, "SQLite has no schemas")])
def test_a_mistake_shows_before_any_table_is_found(site, change, problem):
    site.connection.update({"source": {"type": "sqlite", "path": "x"}, "tables": None,
                            "resources": None, **change})
    assert problem in site.problems()


@EVERY
def test_init_writes_a_configuration_that_copies_the_database(tmp_path, erp):
    make(erp, "orders")
    make(erp, "log", columns="id int, v varchar(20)")
    fresh = Installation(tmp_path / "fresh", {}, "siphon.yaml")
    fresh.writes_config = False
    if erp.kind != "sqlite":
        assert PASSWORD not in fresh.fails("usage.value", "init", "--from", erp.dsn, exit=2)
    said = fresh.run("init", "--from", str(getattr(erp, "path", "-")),
                     stdin=getattr(erp, "dsn", "") + "\n").stdout
    text = fresh.file.read_text()
    assert "2 tables, 1 without a key" in said and "#   log\n" in text and PASSWORD not in text
    assert "2 delivered" in fresh.run("sync").stdout
    with closing(sqlite3.connect(fresh.folder / "siphon.db")) as copy:
        assert copy.execute("SELECT id, v FROM orders ORDER BY id").fetchall() == erp.query(
            "SELECT id, v FROM orders ORDER BY id")


def test_init_proposes_a_cursor_for_a_large_table(tmp_path, erp):
    for name, rows in ("small", 9), ("large", 100_000):
        erp.query(f"CREATE TABLE {name} AS SELECT i AS id, now() AS created_at, now() AS "
                  "updated_at "
                  f"FROM generate_series(1, {rows}) i; ALTER TABLE {name} ADD PRIMARY KEY (id)")
    fresh = Installation(tmp_path / "fresh", {}, "siphon.yaml")
    fresh.writes_config = False
    fresh.environment["PGPASSWORD"] = PASSWORD
    fresh.run("init", "--from", erp.dsn.replace(f":{PASSWORD}", ""))
    text = fresh.file.read_text().replace("# resources", "resources").replace("#   large",
                                                                              "  large")
    assert yaml.safe_load(text)["connections"][erp.database]["resources"] == {
        "large": {"cursor": "updated_at", "fullEvery": "24h"}}
    fresh.file.write_text(text)
    fresh.run("check")
