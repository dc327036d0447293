"""What only Postgres has as a source: row security, a session's settings, and SQL_ASCII."""

import subprocess

import pytest

from tests.support.postgres import program
from tests.support.warehouse import PostgresWarehouse
from tests.system.test_database_sources import attach, ids


@pytest.fixture
def plant(site, postgres, tmp_path):
    return attach(site, PostgresWarehouse(postgres, tmp_path))


@pytest.fixture
def reader(site, plant, postgres):
    """The role that reads the table t, of which row 1 is another plant's."""
    role = postgres.new_role()
    plant.query("CREATE TABLE t (id int PRIMARY KEY, plant varchar(5)); INSERT INTO t SELECT i, "
                "CASE i WHEN 1 THEN 'b' ELSE 'a' END FROM generate_series(1, 30) i;"
                f"GRANT SELECT ON t TO {role}; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO "
                f"{role}")
    site.environment["PLANT"] = postgres.dsn(plant.database, role)
    return role


HIDE = ("ALTER TABLE t ENABLE ROW LEVEL SECURITY;"
        "CREATE POLICY p ON t USING (plant IN ('a', 'c') AND id BETWEEN 0 AND 99)")


def warnings(site):
    site.sync()
    return [warning["code"] for warning in site.resource_status()["warnings"]]


def test_row_security_is_a_warning_unless_it_is_meant(site, plant, reader):
    assert warnings(site) == []
    plant.query(HIDE)
    assert "rowSecurity" in site.run("test", "c").stdout
    assert warnings(site) == ["rows.hidden"]
    site.configure(rowSecurity=True)
    assert warnings(site) == []
    site.configure(rowSecurity=None)
    plant.query(f"ALTER TABLE t OWNER TO {reader}")
    assert warnings(site) == []
    plant.query("ALTER TABLE t FORCE ROW LEVEL SECURITY")
    assert warnings(site) == ["rows.hidden"]
    plant.query(f"ALTER ROLE {reader} SET row_security = off")
    assert "BYPASSRLS" in site.fails("postgres.row_security")
    plant.query(f"ALTER ROLE {reader} BYPASSRLS")
    assert warnings(site) == []


@pytest.mark.parametrize("source, hidden", [
    ("(SELECT * FROM t) s", True), ("superusers", False), ("owned", True), ("invoked()", True),
    ("defined()", False)])
def test_row_security_is_found_behind_views_and_functions(site, plant, reader, postgres, source,
                                                          hidden):
    owner, body = postgres.new_role(), "AS 'BEGIN RETURN QUERY TABLE t; END' LANGUAGE plpgsql"
    plant.query(f"{HIDE}; CREATE VIEW superusers AS TABLE t; CREATE VIEW owned AS TABLE t;"
                f"GRANT SELECT ON t TO {owner}; ALTER VIEW owned OWNER TO {owner};"
                f"CREATE FUNCTION invoked() RETURNS SETOF t {body};"
                f"CREATE FUNCTION defined() RETURNS SETOF t {body} SECURITY DEFINER")
    if source == "owned":
        plant.query(f"ALTER ROLE {reader} BYPASSRLS")
    site.configure(table=None, query=f"SELECT * FROM {source}", key="id")
    assert (warnings(site), len(ids(site))) == ((["rows.hidden"], 29) if hidden else ([], 30))


@pytest.mark.parametrize("meant", [False, True])
def test_deletes_after_a_change_of_policy_are_held(site, plant, reader, meant):
    site.configure(detectDeletes=True, rowSecurity=meant)
    site.sync()
    plant.query(HIDE)
    site.sync(exit=3)
    assert len(ids(site)) == 30
    site.accept()
    site.sync()
    assert len(ids(site)) == 29
    plant.query("ALTER POLICY p ON t USING (id > 2)")
    site.sync(exit=3)


def test_what_changes_no_policy_holds_no_delete(site, plant, reader, postgres, tmp_path):
    site.configure(detectDeletes=True)
    plant.query(HIDE)
    site.sync()
    plant.backup()
    plant.restore()
    plant.query("ALTER POLICY p ON t RENAME TO q; CREATE POLICY w ON t FOR UPDATE USING (true);"
                f"CREATE POLICY o ON t TO {postgres.new_role()} USING (true);"
                "DELETE FROM t WHERE id = 30")
    assert site.sync()["deleted"] == 1


def test_a_change_of_policy_brings_a_complete_read_and_a_partition_does_not(site, plant, reader):
    def add_partition(low):
        plant.query(f"CREATE TABLE p{low} PARTITION OF parted FOR VALUES FROM ({low}) TO "
                    f"({low + 20}); ALTER TABLE p{low} ENABLE ROW LEVEL SECURITY")

    plant.query("CREATE TABLE parted (LIKE t) PARTITION BY RANGE (id)")
    add_partition(0)
    add_partition(20)
    plant.query("INSERT INTO parted TABLE t")
    site.configure(table="parted", key="id", cursor="id")
    assert warnings(site) == []
    plant.query(HIDE.replace(" t ", " parted "))
    assert site.sync()["read"] == 29
    add_partition(40)
    plant.query("INSERT INTO parted VALUES (41, 'a')")
    assert site.sync()["read"] == 2
    plant.query("ALTER POLICY p ON parted USING (true)")
    assert site.sync()["read"] == 31


@pytest.mark.parametrize("where", ["database", "role", "dsn"])
def test_a_query_means_what_it_means_to_its_user(site, plant, reader, where):
    plant.query("CREATE TABLE output (at timestamptz, qty int); INSERT INTO output VALUES "
                "('2026-04-03 09:00-04', 7), ('2026-04-03 22:30-04', 5), "
                "('2026-04-02 22:00-04', 1)")
    for name, value in [("timezone", "America/New_York"), ("datestyle", "SQL,DMY")]:
        if where == "dsn":
            site.environment["PLANT"] += f"%20-c{name}%3D{value}"
        else:
            whose = f"ROLE {reader}" if where == "role" else f"DATABASE {plant.database}"
            plant.query(f"ALTER {whose} SET {name} = '{value}'")
    site.environment["PLANT"] = site.environment["PLANT"].replace("%20", "?options=", 1)
    site.configure(table=None, key="day", query="SELECT at::date AS day, sum(qty) AS total, "
                   "ARRAY[min(date_trunc('day', at))] AS start FROM output "
                   "WHERE at >= '03/04/2026' GROUP BY 1")
    site.sync()
    assert site.live() == {"2026-04-03": {"day": "2026-04-03", "total": 12,
                                          "start": ["2026-04-03T04:00:00+00:00"]}}


def test_instants_are_written_in_utc_whatever_the_zone(site, plant):
    plant.query("CREATE DOMAIN instant AS timestamptz; CREATE TYPE pair AS (at instant, note text);"
                "CREATE TABLE t (at timestamptz PRIMARY KEY); INSERT INTO t VALUES ('infinity'), "
                "('-infinity'), ('0044-03-15 12:00+00 BC'), ('1880-01-01 00:00+00'), "
                "('2026-03-25 22:30:00.25+00')")
    site.configure(table=None, key="at", cursor="at", query="""SELECT at, at::instant AS d,
        ARRAY[at, NULL] AS a, ARRAY[at::instant] AS ad,
        (at, '2026-01-01T00:00:00+05:30')::pair AS v,
        ARRAY[(at, '')::pair] AS ac, tstzrange(at, NULL) AS r, ARRAY[tstzrange(at, NULL)] AS ar,
        tstzmultirange(tstzrange(at, NULL)) AS m, ROW(at, 1) AS anonymous, ARRAY[ROW(at)] AS rows,
        NULL::pair AS nothing, NULL::timestamptz AS never FROM t""")
    plant.query(f"ALTER DATABASE {plant.database} SET timezone = 'UTC'")
    site.sync()
    in_utc = site.live()
    assert in_utc["2026-03-25T22:30:00.25+00:00"]["r"] == '["2026-03-25 22:30:00.25+00",)'
    plant.query(f"ALTER DATABASE {plant.database} SET timezone = 'Asia/Kolkata'")
    assert site.sync()["written"] == 0
    assert site.sync()["read"] == 2
    site.sync("--full")
    assert site.live() == in_utc


def test_a_key_that_moves_with_the_zone_warns(site, plant):
    plant.query(f"ALTER DATABASE {plant.database} SET timezone = 'UTC'")
    site.configure(table=None, key="day", query="SELECT date_trunc('day', timestamptz '2026-03-25 "
                   "12:00+00' + make_interval(days => n)) AS day FROM generate_series(1, 3) n")
    site.sync()
    plant.query(f"ALTER DATABASE {plant.database} SET timezone = 'America/Chicago'")
    site.sync()
    assert site.warnings() == {"keys.changed": (3, [])}
    site.configure(detectDeletes=True)
    site.sync("--full")
    assert len(site.live()) == 3 and site.warnings() == {}


def test_a_later_column_or_row_is_still_worked_out_in_the_users_zone(site, plant):
    plant.query(f"ALTER DATABASE {plant.database} SET timezone = 'Asia/Tokyo';"
                "CREATE TABLE t AS SELECT generate_series(1, 2) AS id, "
                "timestamptz '2026-03-25 22:00+00' AS at")
    site.configure(table=None, key="id",
                   query="SELECT id, ARRAY[at::date] AS days, at::date AS day FROM t")
    site.sync()
    assert [(row["days"], row["day"]) for row in site.live().values()] == [
        (["2026-03-26"], "2026-03-26")] * 2


@pytest.fixture
def legacy(site, plant, postgres):
    """Runs bytes as SQL in the SQL_ASCII database that `site` reads."""
    postgres.query("postgres", f"DROP DATABASE {plant.database}")
    postgres.query("postgres", f"CREATE DATABASE {plant.database} ENCODING 'SQL_ASCII' LOCALE 'C' "
                   "TEMPLATE template0")
    return lambda sql: subprocess.run(
        [program("psql"), "-qX", "-v", "ON_ERROR_STOP=1", f"{plant.dsn}?client_encoding=SQL_ASCII"],
        input=sql, check=True)


def test_bytes_of_an_unknown_encoding_make_a_bad_record(site, legacy):
    legacy(b"CREATE TABLE t (id int PRIMARY KEY, name text, tags text[]); INSERT INTO t VALUES "
           b"(1, 'caf\xc3\xa9', NULL), (2, 'Gr\xf6\xdfe', NULL), (3, 'x', '{\xf6}')")
    said = site.fails("read.bad_record")
    assert "column name" in said and "`encoding`" in said
    site.configure(maxBadRecords=2)
    site.sync()
    assert site.live() == {"1": {"id": 1, "name": "café", "tags": None}}


def test_encoding_applies_to_values_names_queries_and_cursors(site, legacy):
    legacy("CREATE TABLE maße (id int PRIMARY KEY, größe text, tags text[]); INSERT INTO maße "
           "VALUES (1, 'ä', '{€}'), (2, 'ö', NULL); CREATE VIEW t AS TABLE maße".encode("cp1252"))
    assert "`encoding`" in site.fails("read.encoding")
    site.connection["source"]["encoding"] = "windows-1252"
    assert "größe" in site.run("introspect", "c").stdout
    site.configure(table="maße", cursor="größe")
    site.sync()
    assert site.live()["1"] == {"id": 1, "größe": "ä", "tags": ["€"]}
    legacy(b"INSERT INTO t VALUES (3, '\xfc')")
    assert site.sync()["read"] == 2
    site.configure(table=None, key="id", query="SELECT * FROM maße WHERE größe = 'ö'")
    assert site.sync()["read"] == 1
    site.configure(query="SELECT '漢' AS id")
    site.fails("postgres.encoding")
    site.configure(encoding="utf-16")
    assert "`utf-16` is no encoding" in site.problems()


def test_a_character_that_ends_like_a_backslash_is_never_garbled(site, legacy):
    legacy("CREATE TABLE t (id int PRIMARY KEY, name text, tags text[]); INSERT INTO t VALUES "
           "(1, '表', ARRAY['漢']), (2, '', ARRAY['表n'])".encode("cp932"))
    site.configure(encoding="shift_jis", maxBadRecords=1)
    site.sync()
    assert site.live() == {"1": {"id": 1, "name": "表", "tags": ["漢"]}}


def test_a_query_that_cannot_be_a_subquery_is_told_so(site, plant):
    site.configure(table=None, query="SELECT 1 AS id, 2 AS id")
    assert "two columns are named id" in site.fails("query.columns")
    site.configure(query="SET search_path = sales; SELECT 1 AS id")
    assert "single SELECT" in site.fails("postgres.refused")


def test_a_secret_dsn_that_names_another_database_is_read_in_full(site, plant, postgres, tmp_path):
    other = PostgresWarehouse(postgres, tmp_path)
    plant.query("CREATE TABLE t AS SELECT generate_series(1001, 2000) AS id")
    other.query("CREATE TABLE t AS SELECT generate_series(1, 2000) AS id")
    site.configure(key="id", cursor="id")
    for dsn, read in (plant.dsn, 1000), (plant.dsn + "?connect_timeout=9", 1), (other.dsn, 2000):
        site.environment["PLANT"] = dsn
        assert site.sync()["read"] == read
