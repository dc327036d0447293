"""`capture: log` and its server: rights, the slot and the publication, and gaps in the stream."""

import re
import shutil
import subprocess

import pytest

from tests.support.capture import capture, differing, logical
from tests.support.service import eventually
from tests.support.warehouse import PostgresWarehouse
from tests.system.test_capture import start

SLOTS = "SELECT slot_name FROM pg_replication_slots"


def slot_status(site):
    return site.json("capture", "status")["captures"][0]


def is_made_good(site, plant, cause):
    site.sync()
    assert not differing(site, plant, "r")
    assert cause in site.events("capture.gap")[-1]["data"]["cause"]
    plant.query("UPDATE r SET v = 'after' WHERE id = 50")
    return site.sync()["read"] == 1 and not differing(site, plant, "r")


@pytest.mark.parametrize("harm, cause", [
    ("SELECT pg_drop_replication_slot('s')", "the slot is gone"),
    ("SELECT pg_replication_slot_advance('s', pg_current_wal_lsn())", "has been read past"),
    ("DROP PUBLICATION p; DELETE FROM r WHERE id = 2", "the publication is another"),
])
def test_a_gap_is_made_good_by_a_copy(site, logged, harm, cause):
    start(site, logged)
    site.connection["source"].update(slot="s", publication="p")
    site.sync()
    logged.query("DELETE FROM r WHERE id = 1")
    logged.query(harm)
    assert is_made_good(site, logged, cause)


def test_a_restored_state_is_noticed(site, logged):
    start(site, logged)
    site.sync()
    site.run("state", "backup", "saved")
    site.warehouse.backup()
    logged.query("DELETE FROM r WHERE id = 1")
    site.sync()
    site.run("state", "restore", "saved")
    site.warehouse.restore()
    assert is_made_good(site, logged, "as after a restore")


def test_a_text_that_cannot_be_decoded_does_not_stop_the_stream_for_good(site, logged):
    logged.server.query("postgres", f"DROP DATABASE {logged.database}")
    logged.server.query("postgres", f"CREATE DATABASE {logged.database} TEMPLATE template0 "
                                    "ENCODING WIN1252 LC_COLLATE 'C' LC_CTYPE 'C'")
    start(site, logged)
    site.sync()
    logged.query(r"UPDATE r SET v = convert_from('\x81', 'WIN1252') WHERE id = 1")
    logged.query("DELETE FROM r WHERE id = 1")
    assert is_made_good(site, logged, "no UTF-8")


@pytest.fixture
def own(tmp_path):
    """A server that the test may harm."""
    server = logical(fsync="off", wal_writer_delay="10ms")
    yield PostgresWarehouse(server, tmp_path)
    server.remove()


def test_a_failover_a_restored_server_and_a_lost_log_are_noticed(site, own):
    server, data = own.server, own.server.folder / "data"
    start(site, own)
    site.sync()
    server.stop()
    subprocess.run(["cp", "-a", data, server.folder / "saved"], check=True)
    server.start()
    own.query("DELETE FROM r WHERE id = 1")
    site.sync()
    server.stop()
    shutil.rmtree(data)
    (server.folder / "saved").rename(data)
    server.start()
    own.query("CREATE TEMP TABLE filler AS SELECT generate_series(1, 9999); "
              "DELETE FROM r WHERE id = 2")
    assert is_made_good(site, own, "gone back to an earlier time")

    server.stop("immediate")  # which has the slot repeat what it has sent
    assert site.outcomes(exit=1) == {"*": "postgres.connect"}
    server.start()
    assert site.sync()["status"] == "unchanged" and len(site.events("capture.gap")) == 1

    own.query("UPDATE r SET v = 'before' WHERE id = 50")
    server.stop()
    (data / "standby.signal").touch()
    server.start()
    assert "standby" in site.fails("capture.server")
    own.query("SELECT pg_promote()")
    assert is_made_good(site, own, "as after a failover")

    own.query("ALTER SYSTEM SET synchronous_standby_names = '*'")
    own.query("SELECT pg_reload_conf()")
    assert "would wait for Siphon" in site.fails("capture.server")
    own.query("ALTER SYSTEM RESET synchronous_standby_names")
    own.query("ALTER SYSTEM SET max_slot_wal_keep_size = '1MB'")
    own.query("SELECT pg_reload_conf()")
    assert "capture.unbounded" not in site.run("test").stdout
    for i in range(3, 7):
        own.query(f"DELETE FROM r WHERE id = {i}")
        own.query("SELECT pg_switch_wal()")
        own.query("CHECKPOINT")
    assert slot_status(site)["state"] == "lost"
    own.query("UPDATE r SET v = 'before' WHERE id = 50")
    assert is_made_good(site, own, "given up the slot's log")


def test_quiet_held_and_undeliverable_tables_do_not_pin_the_log(pg, logged):
    start(pg, logged, "r", "held")
    pg.connection["source"]["walWarning"] = "5MB"
    pg.run("sync")
    logged.query("TRUNCATE held")
    pg.run("sync", exit=3)
    pg.environment["WAREHOUSE"] = "postgresql://127.0.0.1:1/down"
    with logged.server.connect(logged.database) as old:
        old.cursor().execute("BEGIN; INSERT INTO held VALUES (1)")
        logged.query("CREATE TEMP TABLE t (v text); UPDATE r SET v = 'b' WHERE id = 1;"
                     "SELECT pg_logical_emit_message(false, 'other', repeat('x', 9000000))")
        assert "[capture.wal]" in pg.run("sync", exit=1).stderr
        assert re.search(r'capture_wal_bytes\{connection="c"\} 9',
                         pg.run("status", "--prometheus", exit=1).stdout)

    def is_released():
        logged.query("CHECKPOINT")
        return "[capture.wal]" not in pg.run("sync", exit=1).stderr
    eventually(is_released)
    assert slot_status(pg)["walBytes"] < 5_000_000
    pg.environment["WAREHOUSE"] = pg.warehouse.dsn
    assert pg.outcomes(exit=3)["r"] == "delivered" and not differing(pg, logged, "r")


def test_test_gives_each_statement_and_an_administrators_publication_is_left_alone(site, logged):
    start(site, logged, "r", "secured")
    role = logged.server.new_role()
    logged.query(f"GRANT SELECT ON r, secured TO {role};"
                 "ALTER TABLE secured ENABLE ROW LEVEL SECURITY;"
                 "CREATE POLICY few ON secured USING (id < 3)")
    site.environment["PLANT"] = logged.server.dsn(logged.database, role)
    assert f"ALTER ROLE {role} REPLICATION" in site.fails("postgres.permission")
    said = site.run("test", "c", exit=1).stdout
    assert "max_slot_wal_keep_size" in said and "the log ignores its row security" in said
    statements = re.findall(r"administrator run: (.*)", said)
    assert len(statements) == 2 and not logged.query(SLOTS)
    for statement in statements:
        logged.query(statement)
    logged.query(f"CREATE TABLE late (id int PRIMARY KEY); GRANT SELECT ON late TO {role}")
    site.run("sync")
    (statement,) = re.findall(r"late is polled until .*: (.*)", site.run("test").stdout)
    assert [each["mode"] for each in slot_status(site)["resources"]] == ["log", "poll", "poll"]
    logged.query(statement)
    site.run("sync")
    logged.query("UPDATE secured SET v = 'b'; INSERT INTO late VALUES (1)")
    site.run("sync")
    assert site.warehouse.query("SELECT count(*) FROM secured") == [(2,)]

    name = slot_status(site)["publication"]
    logged.query(f"ALTER PUBLICATION {name} DROP TABLE r; DELETE FROM r WHERE id = 1;"
                 f"ALTER PUBLICATION {name} ADD TABLE r")
    site.run("sync")
    assert not differing(site, logged, "r", "late")
    site.run("capture", "drop", "c")
    assert not logged.query(SLOTS) and logged.query("SELECT count(*) FROM pg_publication") == [(1,)]


@pytest.mark.parametrize("made, mode", [
    ("FOR ALL TABLES", "log"), ("FOR TABLES IN SCHEMA public", "log"),
    ("FOR TABLE r (id)", "log"), ("FOR TABLE r WHERE (id > 50)", "poll"),
    ("FOR TABLE r WITH (publish = 'insert')", "poll")])
def test_a_publication_is_used_as_it_is(site, logged, made, mode):
    start(site, logged)
    logged.query(f"CREATE PUBLICATION \"It's\" {made}")
    logged.query("SELECT pg_create_logical_replication_slot('theirs', 'pgoutput')")
    site.connection["source"].update(publication="It's", slot="theirs")
    site.sync()
    logged.query("UPDATE r SET v = 'b' WHERE id = 1; DELETE FROM r WHERE id = 2")
    assert site.sync()["read"] == {"log": 2, "poll": 99}[mode] and not differing(site, logged, "r")
    site.connection["source"]["slot"] = "ours"
    assert "theirs is still there" in site.fails("capture.slot")
    assert "Left the slot theirs" in site.run("capture", "drop", "c").stdout and logged.query(SLOTS)


def test_a_server_that_cannot_be_captured_says_why(site, erp):
    start(site, erp)
    assert "ALTER SYSTEM SET wal_level = logical" in site.run("test", exit=1).stdout
    assert site.outcomes(exit=1) == {"*log": "capture.server"}
    assert not erp.query("SELECT 1 FROM pg_publication") and site.status()["state"] == "failing"
    site.connection["source"]["slot"] = "No-Slot"
    assert "small letters" in site.problems()


def test_a_slot_is_not_left_behind(site, logged):
    start(site, logged)
    site.sync()
    site.connection["source"]["slot"] = "renamed"
    site.sync()
    assert logged.query(SLOTS) == [("renamed",)]
    assert "renamed is not being read" in site.run("capture", "status").stdout
    del site.connection["source"]["capture"]
    assert "[capture.abandoned]" in site.run("status", "--strict", exit=1).stdout
    assert "[capture.abandoned]" in site.run("sync").stderr
    assert site.run("capture", "drop", "c").stdout.count("Dropped") == 2
    assert not logged.query(SLOTS) and not logged.query("SELECT 1 FROM pg_publication")
    site.run("status", "--strict")

    logged.query("DELETE FROM r WHERE id = 1")
    capture(site, logged)
    assert site.sync()["deleted"] == 1
    site.config["connections"] = {}
    assert "pg_drop_replication_slot" in site.run("capture", "drop", "c").stdout
    site.fails("usage.target", "capture", "drop", "c", exit=2)


def test_a_table_that_cannot_be_unpublished_is_a_failure(site, logged):
    start(site, logged)
    site.sync()
    role = logged.server.new_role()
    logged.query(f"ALTER ROLE {role} REPLICATION; GRANT SELECT ON r TO {role};"
                 "ALTER TABLE r DROP CONSTRAINT r_pkey")
    site.environment["PLANT"] = logged.server.dsn(logged.database, role)
    assert "DROP TABLE ONLY r" in site.fails("capture.publication")
