"""The MySQL source, against MariaDB. Its types are in test_native.py."""

import pytest

from tests.support.mysql import MySql, MySqlPlant
from tests.support.pki import Authority
from tests.support.postgres import PASSWORD
from tests.support.service import eventually


@pytest.fixture
def plant(mysql):
    return MySqlPlant(mysql)


@pytest.fixture
def zone(mysql):
    mysql.query(None, "SET GLOBAL time_zone = '+09:00', GLOBAL sql_select_limit = 2")
    yield
    mysql.query(None, "SET GLOBAL time_zone = DEFAULT, GLOBAL sql_select_limit = DEFAULT")


def test_a_table_and_a_query(site, plant):
    plant.query("CREATE TABLE `a``b` (x int, `y z` varchar(9), PRIMARY KEY (`y z`, x));"
                "INSERT INTO `a``b` VALUES (1, 'p'), (2, 'q')")
    site.database(plant, table="a`b")
    site.run("test")
    (table,) = site.json("introspect", "c")["tables"]
    assert table["columns"][1] == {"name": "y z", "type": "varchar(9)", "nullable": False,
                                   "key": True}
    site.sync()
    assert list(site.live()) == ['["p","1"]', '["q","2"]']
    site.database(plant, query='SELECT *, "$1 ?" AS t FROM `a``b` -- all', key="x", cursor="x")
    site.sync()
    assert site.live()["2"] == {"x": 2, "y z": "q", "t": "$1 ?"}
    site.configure(query="SELECT nothing FROM `a``b`")
    assert "Correct `query`" in site.fails("mysql.refused")


@pytest.mark.parametrize("type, values", [
    ("bigint unsigned", [2**64 - 4, 2**64 - 3, 2**64 - 2, 2**64 - 1]),
    ("decimal(30,2)", [f"{10**25}.0{n}" for n in range(4)]), ("float", [0.1, 0.2, 0.3, 0.7]),
    ("varchar(9) character set latin1", ["'a'", "'B'", "'c'", "'É'"]),
    ("varbinary(9)", ["x'01'", "x'7f'", "x'80'", "x'ff00'"]),
    *((type, [f"'2026-03-2{n} 08:30:00.5'" for n in range(4)])
      for type in ("date", "datetime(3)", "timestamp(3) null"))])
def test_a_cursor_reads_only_what_is_new(site, plant, zone, type, values):
    plant.query(f"CREATE TABLE t (id int PRIMARY KEY, at {type})")
    site.database(plant, table="t", cursor="at")
    plant.query("INSERT INTO t VALUES (0, {}), (1, {}), (2, {})".format(*values))
    assert site.sync()["written"] == 3
    plant.query(f"INSERT INTO t VALUES (3, {values[3]})")
    run = site.sync()
    assert run["written"] == 1 and run["read"] < 4


def test_a_query_runs_in_the_servers_zone_and_an_instant_is_in_utc(site, plant, zone):
    plant.query("CREATE TABLE t (id int PRIMARY KEY, at timestamp(2) NULL);"
                "INSERT INTO t VALUES (1, '2026-03-25 20:00:00.25'), (2, '2026-03-25 20:00:00'),"
                "(3, 0), (4, NULL)")
    site.database(plant, table="t")
    site.sync()
    instants = [record["at"] for record in site.live().values()]
    assert instants == ["2026-03-25T20:00:00.25+00:00", "2026-03-25T20:00:00+00:00",
                        "0000-00-00 00:00:00", None]
    site.database(plant, query="SELECT *, DATE(at) AS day FROM t", key="id")
    site.sync()
    assert [record["at"] for record in site.live().values()] == instants
    assert site.live()["1"]["day"] == "2026-03-26"


def test_a_zero_date_is_warned_of_until_it_is_called_null(pg, plant):
    plant.query("CREATE TABLE t (id int PRIMARY KEY, d date, at datetime(3));"
                "INSERT INTO t VALUES (1, 0, 0), (2, '2026-03-25', '2026-03-25')")
    pg.copy(plant)
    pg.sync()
    assert pg.warnings() == {"values.unfit": (1, ["d", "at"])}
    pg.connection["defaults"] = {"nulls": ["0000-00-00", "0000-00-00 00:00:00"]}
    pg.sync()
    assert pg.warnings() == {}
    assert pg.warehouse.query("SELECT d, at FROM t WHERE id = 1") == [(None, None)]


def test_tls_is_used_and_can_be_verified(site, plant, mysql, tmp_path):
    query = ("SELECT 1 AS id, variable_value <> '' AS secure FROM {}.session_status "
             "WHERE variable_name = 'Ssl_cipher'").format(
        "information_schema" if "Maria" in plant.query("SELECT version()")[0][0]
        else "performance_schema")
    site.database(plant, query=query, key="id")
    named = mysql.dsn(plant.database, host="localhost")
    for options, secure in [("", 1), ("?ssl-mode=DISABLED", 0), (f"?ssl-ca={mysql.ca}", 1),
                            (f"?socket={mysql.socket}&ssl-mode=disabled", 0)]:
        site.environment["PLANT"] = named + options
        site.sync()
        assert site.live()["1"]["secure"] == secure
    for options in f"?ssl-ca={Authority(tmp_path).cert}", "?ssl-mode=VERIFY_IDENTITY":
        site.environment["PLANT"] = named + options
        site.fails("mysql.certificate")


@pytest.mark.parametrize("host, options", [(None, "ssl-mode=REQUIRED"), ("other", "ssl-ca={}")])
def test_a_server_without_tls_or_with_anothers_name(site, tmp_path, host, options):
    authority = Authority(tmp_path)
    server = MySql(authority.issue(host) if host else None)
    try:
        site.database(MySqlPlant(server), query="SELECT 1 AS id")
        site.sync()
        site.environment["PLANT"] = (server.dsn("", host="localhost") + "?" +
                                     options.format(authority.cert))
        site.fails("mysql.certificate")
    finally:
        server.remove()


def test_each_refusal_names_its_cause(site, plant, mysql):
    user = f"{plant.database}_user"
    plant.query(f"CREATE TABLE t (id int); CREATE TABLE u (id int); CREATE USER {user} "
                f"IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON u TO {user}")
    site.database(plant, table="t")
    for dsn, code, words in [
            (mysql.dsn(plant.database, user), "permission", f"GRANT SELECT ON `t` TO `{user}`@`%`"),
            (plant.dsn.replace(PASSWORD, "wrong"), "password", ""),
            (plant.dsn + "x", "missing", ""),
            ("mysql://siphon@127.0.0.1:1/x", "connect", ""),
            (plant.dsn + "?ssl=1", "dsn", "ssl-mode"),
            (plant.dsn.replace(PASSWORD, f"a/{PASSWORD}"), "dsn", "percent-encoded")]:
        site.environment["PLANT"] = dsn
        said = site.fails(f"mysql.{code}")
        assert words in said and PASSWORD not in said


def test_a_read_stops_no_writer_and_one_that_is_cut_loads_nothing(site, plant):
    plant.query("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    site.database(plant,
                  query="SELECT id, REPEAT('x', 99999) AS v, SLEEP(100 * (id - 1)) AS s FROM t")
    process = site.start("sync")
    ((reader,),) = eventually(lambda: plant.query(
        "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE "
        "'%sleep'"))
    plant.query(f"SET innodb_lock_wait_timeout = 1; UPDATE t SET id = id + 10; KILL {reader}")
    said = process.communicate()[1]
    assert process.returncode == 1 and "[mysql." in said and not site.warehouse.columns("r")
