"""Databases as sources."""

import datetime
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse


def attach(site, plant):
    site.source(dict(plant.settings), table="t")
    if plant.kind != "sqlite":
        site.connection["source"]["dsn"] = {"env": "PLANT"}
        site.environment["PLANT"] = plant.dsn
    return plant


@pytest.fixture
def pg_plant(pg, postgres, tmp_path):
    return attach(pg, PostgresWarehouse(postgres, tmp_path))


@pytest.fixture(params=["postgres", "sqlite", "sqlserver"])
def plant(request, site, tmp_path):
    """A database that `site` reads, with a table of 30 orders."""
    (tmp_path / "plant").mkdir()
    if request.param == "sqlserver":
        plant, types = request.getfixturevalue("sqlserver_plant"), ("nvarchar(50)", "datetime2")
    else:
        plant = (SqliteWarehouse(tmp_path / "plant") if request.param == "sqlite" else
                 PostgresWarehouse(request.getfixturevalue("postgres"), tmp_path))
        types = ("text", "timestamp")
    plant.query("CREATE TABLE t (id integer, name %s, at %s, PRIMARY KEY (id))" % types)
    for i in range(1, 31):
        add(plant, i, f"{i // 3:02}:00:00")
    return attach(site, plant)


def add(plant, i, time):
    at = f"'2026-03-01 {time}'" if time else "NULL"
    plant.query(f"INSERT INTO t VALUES ({i}, 'order {i * 7919}', {at})")


def ids(site):
    return sorted(map(int, site.live()))


COLUMNS = {
    "i2": ("smallint", "-32768"), "i8": ("bigint", "9223372036854775807"),
    "n": ("numeric", "123456789012345678901234567890.000000000000000000001"),
    "n2": ("numeric(10,2)", "1.10"), "f4": ("real", "0.1"), "f8": ("float8", "0.30000000000000004"),
    "m": ("money", "-1234.50"), "b": ("boolean", "false"), "s": ("text", "漢字 😀\t\\\n"),
    "e": ("varchar(5)", ""), "code": ("text", "00123"), "c": ("char(4)", "ab"),
    "d": ("date", "0001-01-01"), "ts": ("timestamp", "2026-03-29 02:30:00.000001"),
    "tz": ("timestamptz", "2026-03-25 08:30:00.25+05:45"), "t": ("timetz", "08:30:00+01"),
    "span": ("interval", "1 year 2 days 03:04:05.6"), "bin": ("bytea", "\\x00ff10"),
    "u": ("uuid", "123e4567-e89b-12d3-a456-426614174000"), "ip": ("inet", "10.0.0.1/8"),
    "a": ("numeric[]", "{{1.10,NULL},{9007199254740993,4}}"), "w": ("text[]", '{"a,b","c\\"d"}'),
    "j": ("jsonb", '{"big": 9007199254740993, "x": [1.10, null]}'), "js": ("json", '"text"'),
    "mood": ("mood", "calm"), "size": ("positive", "5"), 'odd "name".x': ("text", "odd"),
}


def test_a_table_arrives_value_for_value(pg, pg_plant):
    pg_plant.query("CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN positive AS int CHECK (VALUE "
                   "> 0);"
                   f"ALTER DATABASE {pg_plant.database} SET datestyle = 'German';"
                   f"ALTER DATABASE {pg_plant.database} SET timezone = 'Asia/Tokyo';"
                   f"ALTER DATABASE {pg_plant.database} SET extra_float_digits = -5")
    columns = ", ".join('"%s" %s' % (name.replace('"', '""'), kind)
                        for name, (kind, _) in COLUMNS.items())
    values = ", ".join(f"'{value}'" for _, value in COLUMNS.values())
    pg_plant.query(f"CREATE TABLE t (line int, site text, {columns}, PRIMARY KEY (site, line));"
                   f"INSERT INTO t VALUES (1, 'a', {values}); INSERT INTO t VALUES (2, 'a')")
    pg.configure(output={"fields": "auto"})
    assert pg.sync()["castErrors"] == 0

    full, empty = pg.live()['["a","1"]'], pg.live()['["a","2"]']
    assert full == {
        "line": 1, "site": "a", "i2": -32768, "i8": 2**63 - 1, "n": Decimal(COLUMNS["n"][1]),
        "n2": Decimal("1.10"), "f4": Decimal("0.1"), "f8": Decimal("0.30000000000000004"),
        "m": Decimal("-1234.50"), "b": False, "s": "漢字 😀\t\\\n", "e": "", "code": "00123",
        "c": "ab  ", "d": "0001-01-01", "ts": "2026-03-29T02:30:00.000001",
        "tz": "2026-03-25T02:45:00.25+00:00", "t": "08:30:00+01",
        "span": "1 year 2 days 03:04:05.6", "bin": "\\x00ff10", "u": COLUMNS["u"][1],
        "ip": "10.0.0.1/8", "a": [[Decimal("1.10"), None], [9007199254740993, 4]],
        "w": ["a,b", 'c"d'], "j": {"big": 9007199254740993, "x": [Decimal("1.10"), None]},
        "js": "text", "mood": "calm", "size": 5, 'odd "name".x': "odd"}
    assert empty == {**dict.fromkeys(full), "line": 2, "site": "a"}
    utc = datetime.timezone.utc
    assert pg.rows("i8, n2::text, f8, b, e, d, tz, bin::bytea::text, j, odd_name_x")[0] == (
        2**63 - 1, "1.10", 0.30000000000000004, False, "", datetime.date(1, 1, 1),
        datetime.datetime(2026, 3, 25, 2, 45, 0, 250000, utc), "\\x00ff10", full["j"], "odd")
    types = ("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = "
             "'r'::regclass AND attname IN ('i2', 'n2', 'f8', 'code', 'a') ORDER BY attnum")
    expected = [("bigint",), ("numeric(10,2)",), ("double precision",), ("text",), ("jsonb",)]
    assert pg.warehouse.query(types) == expected

    pg_plant.query("UPDATE t SET n = 'NaN', f8 = '-Infinity', d = 'infinity' WHERE line = 2")
    assert pg.sync()["castErrors"] == 0
    assert pg.rows("n::text, f8::text, d::text")[1] == ("NaN", "-Infinity", "infinity")
    assert pg.warehouse.query(types) == expected


def test_sqlite_cells_keep_their_own_types(site, tmp_path):
    (tmp_path / "plant").mkdir()
    plant = attach(site, SqliteWarehouse(tmp_path / "plant"))
    plant.query("CREATE TABLE t (b TEXT, a INT, x, ok BOOLEAN, PRIMARY KEY (a, b))")
    plant.query("INSERT INTO t VALUES ('k', 1, 0.1 + 0.2, 1), ('k', 2, 9007199254740993, 0), "
                "('k', 3, x'00ff', NULL), ('k', 4, '7', 2), ('k', 5, CAST(x'ff' AS TEXT), 0)")
    assert "column x: the text is not valid UTF-8" in site.fails("read.bad_record")
    site.configure(maxBadRecords=1)
    site.sync()
    assert {key: (data["x"], data["ok"]) for key, data in site.live().items()} == {
        '["1","k"]': (Decimal("0.30000000000000004"), True), '["2","k"]': (2**53 + 1, False),
        '["3","k"]': ("\\x00ff", None), '["4","k"]': ("7", 2)}


def test_a_resources_time_zone_does_not_become_the_machines(site, tmp_path):
    (tmp_path / "plant").mkdir()
    plant = attach(site, SqliteWarehouse(tmp_path / "plant"))
    plant.query("CREATE TABLE t (id INTEGER PRIMARY KEY, at TEXT)")
    plant.query("INSERT INTO t VALUES (1, '2026-03-01 12:00:00'), (2, '2026-03-01 13:00:00')")
    site.environment["TZ"] = "Asia/Tokyo"
    site.configure(table=None, key="id", cursor="at", timezone="America/New_York",
                   query="SELECT id, at, time(at, 'localtime') AS here FROM t")
    site.sync()
    plant.query("INSERT INTO t VALUES (3, '2026-03-01 14:00:00')")
    site.sync()
    assert [data["here"] for data in site.live().values()] == ["21:00:00", "22:00:00", "23:00:00"]


def test_a_wal_database_is_read_open_or_closed_and_left_as_it_was(site, tmp_path):
    path = tmp_path / "plant" / "50% #1?.db"
    path.parent.mkdir()
    site.source({"type": "sqlite", "path": str(path)}, table="t")
    with closing(sqlite3.connect(path)) as application:
        application.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (id INT PRIMARY KEY);"
                                  "INSERT INTO t VALUES (1)")
        assert site.sync()["read"] == 1
        application.executescript("INSERT INTO t VALUES (2)")
    assert site.sync()["read"] == 2 and list(path.parent.iterdir()) == [path]

    site.configure(table=None, query="WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 "
                   "FROM c WHERE x < 3e6) SELECT max(x) AS id FROM c")
    process = site.start("sync")
    while process.poll() is None:
        path.touch()
    assert "[source.changing]" in process.communicate()[1]


def test_an_endless_sqlite_query_times_out(site, tmp_path):
    (tmp_path / "plant").mkdir()
    attach(site, SqliteWarehouse(tmp_path / "plant")).query("CREATE TABLE t (id)")
    site.configure(table=None, timeout="300ms", query="WITH RECURSIVE c(x) AS "
                   "(SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT max(x) FROM c")
    site.fails("sqlite.timeout")


def test_the_shape_is_the_catalogs(pg, pg_plant):
    pg_plant.query("CREATE TABLE t (id int PRIMARY KEY, n numeric, s text, j jsonb);"
                   """INSERT INTO t VALUES (1, NULL, '2026-01-01', '{"a": 1}')""")
    pg.sync()
    assert [(f["name"], f["type"], f["nullable"])
            for f in pg.json("schema", "show", "c/r")["fields"]] == [
        ("id", "number", False), ("n", "number", True), ("s", "string", True),
        ("j", "object", True)]
    pg_plant.query("""UPDATE t SET n = 1, s = 'soon', j = '[{"b": "x"}]'""")
    pg.sync()
    assert pg.events() == []
    pg_plant.query("ALTER TABLE t ALTER n TYPE text")
    pg.sync(exit=3)
    assert pg.held() == [("TYPE", "n")]


def test_names_inside_json_do_not_count_as_fields(pg, pg_plant):
    pg_plant.query("CREATE TABLE t AS SELECT j, ARRAY[j] AS a FROM generate_series(1, 150) i, "
                   "jsonb_build_object(i, (SELECT jsonb_object_agg(k, 1) "
                   "FROM generate_series(1, 150) k)) j")
    assert pg.sync()["written"] == 150


def test_a_field_inside_json_is_watched_once_it_is_named(pg, pg_plant):
    pg_plant.query("CREATE TABLE t (id int PRIMARY KEY, j jsonb); INSERT INTO t SELECT i, "
                   "jsonb_build_object('city', 'c' || i, 'ssn', 's' || i) FROM generate_series(1, "
                   "30) i")
    pg.sync()
    pg.configure(transform=[{"drop": ["j.ssn"]}])
    pg.fields(city={"type": "string", "from": "j.city"})
    pg.sync()
    assert (pg.rows("data, city")[0], pg.events()) == (({"id": 1, "j": {"city": "c1"}}, "c1"), [])
    pg_plant.query("UPDATE t SET j = j - 'ssn' || jsonb_build_object('tax', j -> 'ssn')")
    pg.sync(exit=3)
    assert pg.held() == [("RENAMED", "j.ssn", "j.tax")]


def test_an_emptied_column_is_drift(site, plant):
    site.sync()
    plant.query("UPDATE t SET name = NULL")
    site.sync(exit=3)
    assert site.held() == [("EMPTIED", "name")]


def test_a_protected_column_that_was_never_filled_is_not_emptied(site, plant):
    site.configure(transform=[{"drop": ["name"]}])
    plant.query("UPDATE t SET name = NULL")
    site.sync()
    plant.query("ALTER TABLE t ADD extra integer")
    site.sync()
    plant.query("UPDATE t SET name = 'private'")
    site.sync()
    plant.query("UPDATE t SET name = NULL")
    plant.query("ALTER TABLE t ADD moved integer")
    site.sync(exit=3)


@pytest.mark.parametrize("cursor", [None, "at"])
@pytest.mark.parametrize("old", ["id", "name", "at"])
def test_a_renamed_column_is_held_and_followed(site, plant, old, cursor):
    site.configure(output={"fields": "auto"}, **({"cursor": cursor} if cursor else {}))
    site.sync()
    before = site.rows("external_id, id, name, at")
    plant.query(f"EXEC sp_rename 't.{old}', 'other', 'COLUMN'" if plant.kind == "sqlserver" else
                f"ALTER TABLE t RENAME COLUMN {old} TO other")
    site.sync(exit=3)
    assert site.held() == [("RENAMED", old, "other")]
    site.accept()
    site.sync()
    add(plant, 99, "11:00:00")
    assert site.sync()["written"] == 1
    assert site.rows("external_id, id, name, at")[:-1] == before
    assert site.sync()["read"] == (1 if cursor else 0)


def test_a_lost_cursor_pauses_whatever_the_settings(site, plant):
    site.configure(cursor="at")
    site.drift(mode="warn")
    site.sync()
    plant.query("ALTER TABLE t DROP COLUMN at")
    site.sync(exit=3)
    site.fails("accept.cursor_lost", "drift", "accept", "c/r")
    site.configure(cursor=None)
    site.run("sync")
    assert "at" not in site.live()["1"]


def test_ties_late_rows_and_nulls_all_arrive(site, plant):
    site.configure(cursor="at")
    assert site.sync()["read"] == 30
    for i, time in [(31, "10:00:00"), (32, "09:56:00"), (33, None), (34, "09:00:00")]:
        add(plant, i, time)
    assert (site.sync()["written"], ids(site)) == (4, list(range(1, 35)))
    assert site.sync()["written"] == 0
    site.configure(lookback="2h")
    add(plant, 35, "08:30:00")
    assert (site.sync()["written"], ids(site)[-1]) == (1, 35)


@pytest.mark.parametrize("stray", ["9999-12-31 00:00:00", "infinity"])
def test_a_stray_value_does_not_take_the_cursor_past_new_rows(site, plant, stray):
    if (plant.kind, stray) == ("sqlserver", "infinity"):
        pytest.skip("it has no such value")
    site.configure(cursor="at")
    plant.query(f"UPDATE t SET at = '{stray}' WHERE id = 1")
    site.sync()
    now = datetime.datetime.now(datetime.timezone.utc)
    plant.query(f"INSERT INTO t VALUES (31, 'new', '{now:%F %T}')")
    assert site.sync()["written"] == 1


def test_a_transaction_that_commits_late_is_not_missed(pg, pg_plant, postgres):
    pg_plant.query("CREATE TABLE t (id serial PRIMARY KEY, at timestamptz DEFAULT now())")
    pg.configure(cursor="at")
    with postgres.connect(pg_plant.database) as slow, slow.cursor() as cursor:
        cursor.execute("BEGIN; INSERT INTO t DEFAULT VALUES")
        pg_plant.query("INSERT INTO t DEFAULT VALUES")
        pg.sync()
        assert ids(pg) == [2]
        cursor.execute("COMMIT")
    pg.sync()
    assert ids(pg) == [1, 2]


def test_a_whole_number_cursor_looks_back_by_a_count(site, plant):
    site.configure(table=None, query="SELECT id + 0 AS n, name FROM t -- all;", key="n", cursor="n")
    plant.query("DELETE FROM t WHERE id = 28")
    site.sync()
    add(plant, 28, None)
    add(plant, 100, None)
    assert (site.sync()["read"], site.sync()["read"]) == (4, 1)
    site.configure(lookback=72)
    assert (site.sync()["read"], len(ids(site))) == (4, 31)
    site.configure(lookback="5m")
    assert "does not hold times" in site.fails("cursor.lookback")


def test_only_a_complete_read_deletes(site, plant):
    site.configure(cursor="at", detectDeletes=True)
    assert "fullEvery" in site.problems()
    site.configure(fullEvery="24h")
    site.sync()
    plant.query("DELETE FROM t WHERE id = 1")
    assert site.sync()["deleted"] == 0
    site.configure(fullEvery="1ms")
    assert site.sync()["deleted"] == 1


def test_a_complete_read_is_not_taken_for_the_partial_one_before_it(site, plant):
    site.configure(cursor="id", detectDeletes=True, fullEvery="24h", maxDeletes="100%")
    site.sync()
    assert site.sync()["read"] == 1
    plant.query("DELETE FROM t WHERE id < 30")
    site.configure(fullEvery="1ms")
    assert site.sync()["deleted"] == 29


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_what_a_cursor_cannot_see_brings_a_complete_read(site, plant, mode):
    site.configure(cursor="at", syncMode=mode)
    site.sync()
    site.warehouse.query("DROP TABLE r")
    site.run("sync")
    assert len(site.column("data")) == 30
    plant.query("ALTER TABLE t ADD site integer")
    plant.query("UPDATE t SET site = 7")
    assert site.sync()["written"] == 30
    plant.query("DELETE FROM t")
    plant.query("INSERT INTO t VALUES (50, 'refilled', '2020-01-01 00:00:00', 7)")
    site.sync()
    assert "50" in site.live()


def test_reject_rewinds_the_cursor(site, plant):
    site.configure(cursor="id")
    site.sync()
    add(plant, 31, None)
    add(plant, 32, None)
    site.warehouse.query("ALTER TABLE r RENAME COLUMN external_id TO broken")
    assert site.sync(exit=1)["status"] == "queued"
    site.run("drift", "reject", "c/r", "--yes")
    site.warehouse.query("ALTER TABLE r RENAME COLUMN broken TO external_id")
    assert site.sync()["written"] == 2


def test_a_dropped_primary_key_still_names_the_records(pg, pg_plant):
    pg_plant.query("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)")
    pg.sync()
    pg_plant.query("ALTER TABLE t DROP CONSTRAINT t_pkey")
    for value in 2, 3:
        pg_plant.query(f"UPDATE t SET v = {value}")
        pg.sync()
    assert pg.live() == {"1": {"id": 1, "v": 3}}
    pg_plant.query("INSERT INTO t VALUES (1, 4); ALTER TABLE t ADD PRIMARY KEY (id, v)")
    pg.sync()
    assert list(pg.live()) == ['["1","3"]', '["1","4"]']


def test_a_query_cannot_write(pg, pg_plant):
    pg_plant.query("CREATE SEQUENCE s")
    pg.configure(table=None, query="SELECT nextval('s')")
    pg.fails("postgres.read_only")


def test_names_are_only_names(site, plant):
    plant.query('CREATE VIEW "Odd.name; --" AS SELECT id FROM t')
    site.configure(table='"Odd.name; --"')
    assert site.sync()["read"] == 30
    site.configure(table="t; DROP TABLE t")
    assert "siphon introspect" in site.fails(f"{plant.kind}.missing")


def test_slips_in_the_configuration_are_named(site, plant):
    site.configure(cursor="ta")
    assert "Did you mean `at`?" in site.fails("field.unknown")
    site.configure(cursor=None, query="SELECT 1", lookback="5m", fullEvery="1h")
    said = site.problems()
    assert all(words in said for words in ["either `table` or `query`", "`lookback` needs",
                                           "`fullEvery` needs"])
