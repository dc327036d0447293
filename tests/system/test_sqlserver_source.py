"""What only SQL Server has as a source. test_database_sources.py has the rest."""

from contextlib import closing
from decimal import Decimal

import pytest

from tests.support.tds.types import SqlError

COLUMNS = [
    ("tinyint", "255", 255), ("bigint", "'-9223372036854775808'", -2**63), ("bit", "0", False),
    ("decimal(38,20)", "'123456789012345678.00000000000000000001'",
     Decimal("123456789012345678.00000000000000000001")),
    ("money", "'-922337203685477.5808'", Decimal("-922337203685477.5808")),
    ("smallmoney", "'1.10'", Decimal("1.1000")), ("real", "'0.1'", Decimal("0.1")),
    ("float", "'0.30000000000000004'", Decimal("0.30000000000000004")),
    ("nvarchar(20)", "N'漢字 😀 '", "漢字 😀 "), ("varchar(5)", "''", ""), ("char(4)", "'é'", "é   "),
    ("nvarchar(max)", f"N'{'漢' * 70000}'", "漢" * 70000), ("xml", "'<a>1</a>'", "<a>1</a>"),
    ("date", "'0001-01-01'", "0001-01-01"), ("time", "'08:30:00.0000001'", "08:30:00.0000001"),
    ("smalldatetime", "'2026-12-31T23:59:00'", "2026-12-31T23:59:00"),
    ("datetime", "'2026-03-29T02:30:00.997'", "2026-03-29T02:30:00.997"),
    ("datetime2", "'9999-12-31T23:59:59.999999'", "9999-12-31T23:59:59.999999"),
    ("datetimeoffset", "'2026-03-25T08:30:00.25-03:30'", "2026-03-25T08:30:00.25-03:30"),
    ("uniqueidentifier", "'123E4567-E89B-12D3-A456-426614174000'",
     "123e4567-e89b-12d3-a456-426614174000"),
    ("varbinary(max)", "0x00FF10", "\\x00ff10"), ("varbinary(max)", "0x", "\\x"),
    ("varbinary(8000)", "0x6100", "\\x6100"), ("varbinary(7999)", "0x6100", "\\x6100"),
    ("image", "0xAB", "\\xab"), ("nvarchar(max)", "N''", ""), ("ntext", "N'é'", "é"),
]


@pytest.fixture
def plant(site, sqlserver_plant):
    site.source(dict(sqlserver_plant.settings), table="dbo.t")
    site.environment.update(sqlserver_plant.environment)
    return sqlserver_plant


def test_a_table_arrives_value_for_value(site, plant):
    columns = ", ".join(f"c{n} {kind} NULL" for n, (kind, _, _) in enumerate(COLUMNS))
    plant.query(f"CREATE TABLE t (line int, site char(1), {columns}, PRIMARY KEY (site, line));"
                f"INSERT INTO t VALUES (1, 'a', {', '.join(text for _, text, _ in COLUMNS)});"
                "INSERT INTO t (line, site) VALUES (2, 'a')")
    site.configure(output={"fields": "auto"})
    assert site.sync()["castErrors"] == 0
    values = {f"c{n}": value for n, (_, _, value) in enumerate(COLUMNS)}
    assert site.live() == {'["a","1"]': {"line": 1, "site": "a", **values},
                           '["a","2"]': {"line": 2, "site": "a", **dict.fromkeys(values)}}


def test_datetimes_that_tie_on_a_third_of_a_hundredth_all_arrive(site, plant):
    plant.query("CREATE TABLE t (id int, at datetime, PRIMARY KEY (id))")
    site.configure(cursor="at", lookback="0s")
    for i, time in enumerate(["003", "003", "007", "007"]):
        plant.query(f"INSERT INTO t VALUES ({i}, '2026-03-01T00:00:00.{time}')")
        assert site.sync()["written"] == 1


def test_a_rowversion_waits_for_an_open_transaction(site, plant, sqlserver, stand_in):
    plant.query("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
    plant.query("CREATE TABLE t (id int, v rowversion, PRIMARY KEY (id));"
                "CREATE TABLE other (id int, v rowversion); INSERT INTO t (id) VALUES (1)")
    site.configure(cursor="v")
    site.sync()
    with closing(sqlserver.connect(plant.database)) as slow, slow.cursor() as cursor:
        cursor.execute("BEGIN TRANSACTION; INSERT INTO other (id) VALUES (1)")
        plant.query("INSERT INTO t (id) VALUES (3)")
        assert site.sync()["read"] == 0
        cursor.execute("INSERT INTO t (id) VALUES (2); COMMIT")
    assert (site.sync()["read"], list(site.live())) == (2, ["1", "2", "3"])


def test_what_a_query_changes_is_not_kept(site, plant):
    plant.query("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    site.configure(table=None, query="SELECT id FROM t) q; DELETE FROM t; "
                   "SELECT id FROM (SELECT id FROM t")
    site.start("sync").communicate()
    assert plant.query("SELECT id FROM t") == [(1,)]


def test_a_rowversion_committed_as_the_read_begins_arrives(site, plant, sqlserver, stand_in,
                                                           monkeypatch):
    plant.query("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
    plant.query("CREATE TABLE t (id int, v rowversion, PRIMARY KEY (id));"
                "INSERT INTO t (id) VALUES (1)")
    site.configure(cursor="v")
    site.sync()

    def insert(program, sql):
        if "MIN_ACTIVE_ROWVERSION() AS" in sql:
            monkeypatch.undo()
            plant.query("INSERT INTO t (id) VALUES (2)")

    monkeypatch.setattr(stand_in.instance, "watch", insert)
    site.sync()
    site.sync()
    assert list(site.live()) == ["1", "2"]


@pytest.mark.parametrize("snapshots", [False, True])
@pytest.mark.parametrize("by", ["synonym", "view", "query"])
@pytest.mark.parametrize("ahead", ["here", "there"])
def test_a_rowversion_of_another_database_misses_nothing(site, plant, sqlserver, by, ahead,
                                                         snapshots):
    """Each database counts its own versions, and only this one allows snapshots."""
    there = sqlserver.new_database()
    for database in plant.database, there:
        sqlserver.query(database, "CREATE TABLE u (id int, v rowversion)")
    sqlserver.query(there if ahead == "there" else plant.database,
                    "INSERT INTO u (id) VALUES (0), (0), (0); DELETE FROM u")
    if snapshots:
        plant.query("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
    select = f"SELECT id, v FROM {there}.dbo.u"
    if by == "query":
        site.configure(table=None, query=select)
    else:
        plant.query(f"CREATE VIEW t AS {select}" if by == "view" else
                    f"CREATE SYNONYM t FOR {there}.dbo.u")
    site.configure(cursor="v", key="id")
    for id in 1, 2, 3:
        sqlserver.query(there, f"INSERT INTO u (id) VALUES ({id})")
        assert site.sync()["written"] == 1


def test_a_table_of_three_parts_is_refused(site, plant):
    site.configure(table="erp.dbo.t")
    assert "`table` must be" in site.run("check", exit=2).stderr


@pytest.mark.parametrize("intent, read", [("ReadWrite", 1), ("ReadOnly", 2)])
def test_a_view_of_this_database_keeps_its_rowversion(site, plant, intent, read):
    plant.query("CREATE TABLE u (id int, v rowversion); INSERT INTO u (id) VALUES (1)")
    plant.query("CREATE VIEW t AS SELECT id, v AS version FROM u")
    site.environment.update({name: f"{dsn}&ApplicationIntent={intent}"
                             for name, dsn in plant.environment.items()})
    site.configure(cursor="version", key="id")
    site.sync()
    plant.query("INSERT INTO u (id) VALUES (2)")
    assert site.sync()["read"] == read


def test_a_snapshot_that_is_refused_only_at_the_rows(site, plant, stand_in, monkeypatch):
    plant.query("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
    plant.query("CREATE TABLE t (id int, PRIMARY KEY (id)); INSERT INTO t VALUES (1)")

    def refuse(program, sql):
        if "READ COMMITTED" in sql:
            monkeypatch.undo()
        if sql.startswith('SELECT "id"'):
            raise SqlError(3952, "Snapshot isolation is not allowed.")

    monkeypatch.setattr(stand_in.instance, "watch", refuse)
    assert site.sync()["written"] == 1


def test_the_hint_for_a_memory_optimized_table_is_enough(site, plant, stand_in):
    plant.query("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
    plant.query("CREATE TABLE t (id int, PRIMARY KEY NONCLUSTERED (id)) "
                "WITH (MEMORY_OPTIMIZED = ON); INSERT INTO t VALUES (1)")
    plant.query(site.fails("sqlserver.isolation").partition("or run: ")[2].splitlines()[0])
    assert site.sync()["written"] == 1


@pytest.mark.parametrize("kind", ["nvarchar(10)", "nvarchar(max)", "ntext"])
def test_half_a_surrogate_pair_spoils_only_itself(site, plant, kind):
    texts = ["a\ud83d", "\ud83dbc", "a\ude00b😀", "\ude00\ud83d", "\ufeff😀"]
    plant.query(f"CREATE TABLE t (id int, v {kind}, after char(1), PRIMARY KEY (id))")
    for id, text in enumerate(texts):
        wide = text.encode("utf-16-le", "surrogatepass").hex()
        plant.query(f"INSERT INTO t VALUES ({id}, CONVERT(nvarchar(10), 0x{wide}), 'z')")
    site.configure(output={"fields": "auto"})
    site.sync()
    assert [row["v"] + row["after"] for row in site.live().values()] == [
        "a\ufffdz", "\ufffdbcz", "a\ufffdb😀z", "\ufffd\ufffdz", "\ufeff😀z"]


@pytest.mark.parametrize("option, moves, scans", [
    (None, True, 3), (None, False, 2), ("READ_COMMITTED_SNAPSHOT", True, 1),
    ("ALLOW_SNAPSHOT_ISOLATION", True, 1)])
def test_a_row_that_moves_during_the_read_is_not_deleted(site, plant, stand_in, monkeypatch,
                                                         option, moves, scans):
    if option:
        plant.query(f"ALTER DATABASE CURRENT SET {option} ON")
    plant.query("CREATE TABLE t (id int, v char(1), PRIMARY KEY NONCLUSTERED (id));"
                "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a')")
    site.configure(detectDeletes=True)
    site.sync()
    plant.query("DELETE FROM t WHERE id = 3; UPDATE t SET v = 'b' WHERE id = 2")
    reads = []

    def move(program, sql):
        if sql.startswith('SELECT "id"'):
            reads.append(sql)
            stand_in.instance.databases[plant.database].moving = (
                {2} if moves and len(reads) == 1 else set())

    monkeypatch.setattr(stand_in.instance, "watch", move)
    run = site.sync()
    assert (run["read"], run["deleted"], len(reads)) == (2, 1, scans)
    assert site.live() == {"1": {"id": 1, "v": "a"}, "2": {"id": 2, "v": "b"}}
