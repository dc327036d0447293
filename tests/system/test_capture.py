"""`capture: log`: what is read from the log, and when a table is copied instead."""

import itertools
import signal
import threading

import pytest

from tests.support.browser import page
from tests.support.capture import capture, differing
from tests.support.service import eventually
from tests.system.test_native import TYPES

LARGE = "(SELECT string_agg(md5(n::text || {}), '') FROM generate_series(1, 400) n)"


def start(site, plant, *tables, rows=100, more=""):
    for table in tables or ["r"]:
        plant.query(f"CREATE TABLE {table} (id int PRIMARY KEY, v text{more}); INSERT INTO {table} "
                    f"(id, v) SELECT i, 'v-' || i * 7919 FROM generate_series(1, {rows}) i")
    capture(site, plant)


def counts(run):
    return run["status"], run["read"], run["written"], run["deleted"]


def test_changes_come_from_the_log_once(each, logged):
    start(each, logged)
    assert counts(each.sync()) == ("delivered", 100, 100, 0)
    assert each.sync()["status"] == "unchanged"
    logged.query("""
        INSERT INTO r VALUES (101, 'new'), (102, 'brief'); DELETE FROM r WHERE id IN (1, 102);
        UPDATE r SET v = 'one' WHERE id = 2; UPDATE r SET v = NULL WHERE id = 2;
        UPDATE r SET id = 300 WHERE id = 3; UPDATE r SET id = 3 WHERE id = 4""")
    logged.query("BEGIN; DELETE FROM r; ROLLBACK")
    run = each.run("sync")
    assert "7 read, 4 written, 2 deleted" in run.stdout and not run.stderr
    assert not differing(each, logged, "r") and each.sync()["status"] == "unchanged"
    logged.query("DELETE FROM r WHERE id = 5")
    assert counts(each.sync()) == ("delivered", 1, 0, 1) and not differing(each, logged, "r")
    assert each.status()["outbox"]["bytes"] == 0
    each.run("status", "--strict")


@pytest.mark.parametrize("settings, rows", [
    ({"syncMode": "overwrite"}, [(2, "b", False)]),
    ({"syncMode": "append"}, [(1, "v-7919", True), (2, "v-15838", False), (2, "b", False)]),
    ({"detectDeletes": False}, [(1, "v-7919", False), (2, "b", False)]),
    ({"transform": [{"filter": {"field": "v", "notIn": ["b"]}}]},
     [(1, "v-7919", True), (2, "v-15838", True)]),
    ({"cursor": "id"}, [(1, "v-7919", True), (2, "b", False)]),
])
def test_modes_and_filters(site, logged, settings, rows):
    start(site, logged, rows=2)
    site.connection.pop("tables")
    site.connection["resources"] = {"r": {"table": "r", "output": {"fields": "auto"}, **settings}}
    site.sync()
    logged.query("DELETE FROM r WHERE id = 1; UPDATE r SET v = 'b'")
    assert site.sync()["read"] == 2
    assert site.rows("id, v, _siphon_deleted_at IS NOT NULL") == rows


def test_a_hashed_key_is_deleted_and_a_dropped_value_stays_out(site, logged):
    start(site, logged, more=", card text DEFAULT 'card-marker'")
    site.environment["KEY"] = "k" * 32
    site.connection["defaults"] = {"transform": [
        {"drop": ["card"]}, {"hash": {"fields": ["id"], "key": {"env": "KEY"}}}]}
    site.sync()
    logged.query("DELETE FROM r WHERE id = 1; UPDATE r SET v = 'b' WHERE id = 2")
    assert counts(site.sync()) == ("delivered", 2, 1, 1)
    assert site.column("v", "_siphon_deleted_at IS NOT NULL") == ["v-7919"]
    assert b"card-marker" not in site.warehouse.path.read_bytes()
    site.environment["KEY"] = "n" * 32
    logged.query("DELETE FROM r WHERE id = 3")
    assert "the key has changed" in site.run("sync", exit=3).stdout


@pytest.mark.parametrize("kinds", ["logged", "converted"])
def test_a_row_reads_the_same_from_the_log_as_from_the_table(pg, logged, kinds):
    types = [each[:2] for each in TYPES["postgres"]] + [
        ("timestamptz", "'infinity'"), ("timestamptz", "'0044-03-15 12:00+00 BC'"),
        ("tstzrange", "'[2026-01-01 00:00+00,)'"), ("float8", "'NaN'"), ("mood", "'glad'"),
        ("timestamptz[]", "'{2026-01-01 00:00+00}'"), ("pair", "(1, 'a b')"), ("json", "'[1.0]'")]
    types = [each for each in types
             if kinds == "converted" or not each[0].endswith(("[]", "money", "pair"))]
    columns = ", ".join(f"c{i} {kind} DEFAULT {value}" for i, (kind, value) in enumerate(types))
    logged.query(f"""CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE pair AS (n int, t text);
        CREATE TABLE r (at timestamptz, code char(4), {columns}, PRIMARY KEY (code, at));
        INSERT INTO r (at, code) VALUES ('2026-03-01 10:00:00.5+00', 'a"');
        ALTER DATABASE {logged.database} SET timezone = 'Asia/Kolkata';
        ALTER DATABASE {logged.database} SET datestyle = 'German';
        ALTER DATABASE {logged.database} SET bytea_output = 'escape'""")
    capture(pg, logged)
    pg.sync()
    logged.query("UPDATE r SET code = 'b'")
    assert counts(pg.sync()) == ("delivered", 2, 1, 1)
    old, new = ({**data, "code": ""} for data in pg.column("data"))
    assert old == new and len(new) == len(types) + 2


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
@pytest.mark.parametrize("more", ["", ", twice int GENERATED ALWAYS AS (id * 2) STORED"])
def test_what_the_log_leaves_out_is_not_lost(site, logged, identity, more):
    start(site, logged, rows=5, more=f", large text{more}")
    logged.query(f"ALTER TABLE r REPLICA IDENTITY {identity}")
    site.sync()
    logged.query(f"UPDATE r SET large = {LARGE.format('id')}")
    site.sync()
    logged.query("UPDATE r SET v = 'b' WHERE id < 3; UPDATE r SET id = 9 WHERE id = 3;"
                 "DELETE FROM r WHERE id = 2")
    assert counts(site.sync()) == ("delivered", 4, 2, 2) and not differing(site, logged, "r")


@pytest.mark.parametrize("more", ["", ", also int GENERATED ALWAYS AS (n) STORED"])
def test_a_transaction_becomes_visible_whole_while_the_source_is_busy(pg, logged, more):
    start(pg, logged, rows=2000, more=f", n int DEFAULT 0{more}")
    pg.connection["defaults"] = {"extraction": {"valueDrift": {"mode": "off"}}}
    done = threading.Event()

    def transfer():
        with logged.server.connect(logged.database) as connection:
            for i in itertools.count():
                if done.wait(0.001):
                    return
                connection.cursor().execute(
                    f"SET synchronous_commit = off; UPDATE r SET n = n + 1 WHERE id = {i % 7 + 1};"
                    f"UPDATE r SET n = n - 1 WHERE id = {i % 1999 + 1}")
    writer = threading.Thread(target=transfer)
    writer.start()
    try:
        for _ in range(8):
            pg.sync()
            assert pg.warehouse.query("SELECT sum(n) FROM r") == [(0,)]
    finally:
        done.set()
        writer.join()
    pg.sync()
    assert not differing(pg, logged, "r")


def test_a_table_joins_only_after_the_transactions_that_wrote_to_it_unpublished(site, logged):
    start(site, logged)
    site.sync()
    logged.query("CREATE TABLE late (id int PRIMARY KEY)")
    with logged.server.connect(logged.database) as connection:
        connection.cursor().execute("BEGIN; INSERT INTO late VALUES (1)")
        assert "late is polled, because a transaction" in site.run("sync").stderr
        connection.cursor().execute("COMMIT")
    site.run("sync")
    with logged.server.connect(logged.database) as connection:
        connection.cursor().execute("BEGIN; INSERT INTO late VALUES (2); PREPARE TRANSACTION 'a'")
        site.run("sync", "--full")
        connection.cursor().execute("COMMIT PREPARED 'a'")
    assert site.sync("c/late")["read"] == 1 and not differing(site, logged, "late")


def test_a_change_of_columns_is_drift_before_any_row_after_it(site, logged):
    start(site, logged, "r", "other")
    site.run("sync")
    logged.query("ALTER TABLE r RENAME v TO w; UPDATE r SET w = 'b' WHERE id = 1;"
                 "DELETE FROM other WHERE id = 1")
    assert site.outcomes(exit=3) == {"r": "held", "other": "delivered"}
    assert site.held() == [("RENAMED", "v", "w")] and "b" not in site.column("v")
    logged.query("UPDATE r SET w = 'c' WHERE id = 2")
    site.run("sync", exit=3)
    status = site.status()["resources"][1]
    assert status["queued"]["runs"] == 1 and status["capture"]["waitingBytes"] > 0
    site.accept()
    assert site.column("v", "id < 3") == ["b", "c"]


@pytest.mark.parametrize("change", [
    "ALTER TABLE r ADD n int DEFAULT 7", "ALTER TABLE r ALTER v TYPE text USING v || id",
    "ALTER TYPE mood RENAME VALUE 'glad' TO 'sad'", "ALTER TABLE r DETACH PARTITION r_high",
    "ALTER TABLE r ATTACH PARTITION r_more FOR VALUES FROM (200) TO (300)",
    "ALTER TABLE r DETACH PARTITION r_high; DELETE FROM r_high WHERE id = 101;"
    "ALTER TABLE r ATTACH PARTITION r_high FOR VALUES FROM (100) TO (200)",
    "ALTER TABLE r_low REPLICA IDENTITY FULL; ALTER TABLE r DROP CONSTRAINT r_pkey;"
    "INSERT INTO r VALUES (1, 'twin'); DELETE FROM r_low WHERE v = 'twin';"
    "ALTER TABLE r ADD PRIMARY KEY (id)",
    "TRUNCATE r_high", "UPDATE r SET id = 150 WHERE id = 1",
    "ALTER TABLE r RENAME TO old; CREATE TABLE r (LIKE old INCLUDING ALL);"
    "INSERT INTO r SELECT * FROM old WHERE id > 1",
])
def test_changes_that_the_log_does_not_show(site, logged, change):
    logged.query("""CREATE TYPE mood AS ENUM ('glad');
        CREATE TABLE r (id int PRIMARY KEY, v text, m mood DEFAULT 'glad') PARTITION BY RANGE (id);
        CREATE TABLE r_low PARTITION OF r FOR VALUES FROM (0) TO (100);
        CREATE TABLE r_high PARTITION OF r FOR VALUES FROM (100) TO (200);
        CREATE TABLE r_more (m mood, v text, id int PRIMARY KEY);
        INSERT INTO r_more VALUES ('glad', 'more', 200);
        INSERT INTO r SELECT i, 'v' FROM generate_series(1, 103) i""")
    capture(site, logged)
    site.connection["tables"] = {"include": ["r"]}
    site.sync()
    logged.query(change)
    site.sync()
    assert not differing(site, logged, "r")
    logged.query("UPDATE r SET v = 'b' WHERE id = (SELECT max(id) FROM r)")
    site.sync()
    assert not differing(site, logged, "r")


@pytest.mark.parametrize("change", ["TRUNCATE r", "DELETE FROM r WHERE id > 50"])
@pytest.mark.parametrize("skip", [[], ["--skip"]])
def test_the_brake_holds_and_a_rejected_run_is_made_good_by_a_copy(site, logged, change, skip):
    start(site, logged)
    site.sync()
    logged.query(change)
    assert site.sync(exit=3)["status"] == "held" and len(site.live()) == 100
    site.run("drift", "reject", "c/r", "--yes", *skip)
    site.sync(exit=3)
    site.run("drift", "reject", "c/r", "--yes", *skip)
    logged.query("INSERT INTO r SELECT i, 'v-' || i * 7919 FROM generate_series(1, 99) i "
                 "ON CONFLICT DO NOTHING")
    assert counts(site.sync()) == ("delivered", 99, 0, 1) and not differing(site, logged, "r")


def test_value_drift_sees_the_changes(site, logged):
    start(site, logged, rows=300, more=", price numeric DEFAULT (random() * 90 + 10)::int")
    site.connection["defaults"] = {"extraction": {"valueDrift": {"mode": "pause"}}}
    site.sync()
    logged.query("UPDATE r SET price = price * 100 WHERE id <= 200")
    assert site.sync(exit=3)["read"] == 200
    assert "price" in site.run("drift", "show").stdout


def test_a_type_changes_inside_another_and_some_new_rows_lack_a_value(site, logged):
    logged.query("CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE pair AS (m mood)")
    start(site, logged, more=", p pair[] DEFAULT '{(glad)}'")
    site.sync()
    logged.query("INSERT INTO r (id) SELECT generate_series(101, 140)")
    assert site.sync()["written"] == 40
    logged.query("ALTER TYPE mood RENAME VALUE 'glad' TO 'sad'")
    site.sync()
    assert site.live()["1"]["p"] == [{"m": "sad"}]


def test_a_table_that_cannot_be_captured_is_polled_and_never_published(site, logged):
    start(site, logged, "r", "nameless", "rekeyed", "parent")
    logged.query("""CREATE TABLE keyless AS SELECT 1 AS id; CREATE TABLE child () INHERITS (parent);
        CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE); INSERT INTO deferred VALUES (1);
        CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY); INSERT INTO unlogged VALUES (1);
        INSERT INTO child VALUES (500); ALTER TABLE nameless REPLICA IDENTITY NOTHING""")
    polled = ["child", "deferred", "keyless", "nameless", "parent", "unlogged"]
    assert "keyless is polled, because it has no replica identity" in site.run("test").stdout
    site.run("sync")
    assert sorted(logged.query("SELECT tablename FROM pg_publication_tables")) == [
        ("r",), ("rekeyed",)]
    logged.query("ALTER TABLE rekeyed DROP CONSTRAINT rekeyed_pkey")
    site.run("sync", "c/r")
    for table in *polled, "rekeyed":
        logged.query(f"UPDATE {table} SET id = id + 1000 WHERE id = (SELECT max(id) FROM {table})")
    site.connection["tables"] = {"exclude": ["rekeyed"]}
    site.run("sync")
    assert not differing(site, logged, *polled)
    assert [each["resourceKey"] for each in site.status()["resources"]
            if each["capture"]["mode"] == "poll"] == polled
    assert "Is polled and not read from the log" in site.run("status", "--strict").stdout


def test_a_table_whose_share_is_full_leaves_the_stream_and_is_copied_later(site, logged):
    start(site, logged, "r", "other")
    site.config["outbox"] = {"maxPerResource": "200KB"}
    site.run("sync")
    logged.query("DELETE FROM r WHERE id > 50")
    site.run("sync", exit=3)
    for i in range(30):
        logged.query(f"UPDATE r SET v = {LARGE.format(i)} WHERE id = 1")
    logged.query("UPDATE r SET v = 'b' WHERE id = 2; DELETE FROM other WHERE id = 1")
    assert "leaves the stream" in site.run("sync", exit=3).stderr
    assert site.events("capture.gap")[0]["data"]["resourceKey"] == "r"
    assert site.json("capture", "status")["captures"][0]["lagBytes"] < 100_000
    site.accept()
    assert not differing(site, logged, "r", "other")
    site.run("sync")
    logged.query("DELETE FROM r WHERE id = 3")
    assert counts(site.sync("c/r")) == ("delivered", 1, 0, 1)


def test_a_dry_run_neither_makes_nor_advances_a_slot(site, logged):
    start(site, logged)
    slots = "SELECT confirmed_flush_lsn FROM pg_replication_slots"
    site.run("test")
    assert site.sync("--dry-run")["written"] == 100
    assert not logged.query(slots) and not logged.query("SELECT 1 FROM pg_publication")
    site.sync()
    before = logged.query(slots)
    logged.query("DELETE FROM r WHERE id = 1")
    assert site.sync("--dry-run")["deleted"] == 1 and logged.query(slots) == before
    assert site.sync()["deleted"] == 1


def test_changes_flow_under_the_service(pg, logged, browser):
    start(pg, logged)
    logged.query("CREATE TABLE keyless (id int)")
    pg.connection["schedule"] = "1h"
    with pg.serve() as service:
        def arrives(change, *tables):
            logged.query(change)
            eventually(lambda: not differing(pg, logged, *tables), explain=lambda: service.log)
        arrives("SELECT", "r")
        for i in range(1, 4):
            arrives(f"DELETE FROM r WHERE id = {i}", "r")
        assert sum(run["read"] for run in pg.json("runs", "c/r")["runs"]) == 103
        logged.query("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots")
        arrives("UPDATE r SET v = 'b' WHERE id = 9", "r")
        service.says("c/*log: recovered")
        logged.query("CREATE TABLE late AS SELECT 1 AS id; ALTER TABLE late ADD PRIMARY KEY (id)")
        service.process.send_signal(signal.SIGHUP)
        arrives("DELETE FROM r WHERE id = 4", "r", "late")
        arrives("INSERT INTO late VALUES (2)", "late")
        logged.query("DELETE FROM r WHERE id = 5")
        pg.run("sync")
        assert not differing(pg, logged, "r")
        assert pg.json("capture", "status")["captures"][0]["state"] == "active"
        pg.fails("capture.busy", "capture", "drop", "c")
        with page(browser, pg, "/connection/c"):
            browser.shows("polled", "it has no replica identity")
