"""`fields: native` from each database into each, the types that it brings, and indexes."""

import json
import math
from datetime import date, datetime, time, timezone
from decimal import Decimal
from uuid import UUID

import pytest

from tests.support.site import items

ID = UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
LOCAL = datetime(2026, 10, 25, 2, 30, 0, 250000)
INSTANT = LOCAL.replace(tzinfo=timezone.utc)
WIDE = "1" * 45 + ".5"

# A source's type, a literal, its value, and the type that it gets in Postgres.
TYPES = {"postgres": [
    ("smallint", "-32768", -32768, "bigint"), ("bigint", str(2**63 - 1), 2**63 - 1, "bigint"),
    ("numeric(12,2)", "1.50", Decimal("1.5"), "numeric(12,2)"),
    ("numeric", f"{WIDE}00000000000001", Decimal(f"{WIDE}00000000000001"), "numeric"),
    ("numeric(60,1)", WIDE, Decimal(WIDE), "numeric(60,1)"),
    ("money", "'12.34'", Decimal("12.34"), "numeric(23,4)"),
    ("real", "0.1", 0.1, "double precision"), ("float8", "'1e-300'", 1e-300, "double precision"),
    ("boolean", "true", True, "boolean"), ("varchar(2)", "'😀😀'", "😀😀", "text"),
    ("char(3)", "'a'", "a  ", "text"), ("text", "''", "", "text"),
    ("uuid", f"'{ID}'", ID, "uuid"), ("bytea", r"'\x00ff00'", b"\0\xff\0", "bytea"),
    ("bytea", "''", b"", "bytea"), ("date", "'0001-01-01'", date(1, 1, 1), "date"),
    ("time", "'02:30:00.25'", LOCAL.time(), "time without time zone"),
    ("timetz", "'02:30+01'", "02:30:00+01", "text"),
    ("interval", "'1 mon 2s'", "1 mon 00:00:02", "text"),
    ("timestamp", f"'{LOCAL}'", LOCAL, "timestamp without time zone"),
    ("timestamptz", f"'{INSTANT}'", INSTANT, "timestamp with time zone"),
    ("jsonb", """'{"a": [1]}'""", {"a": [1]}, "jsonb"), ("int[]", "'{1,NULL}'", [1, None], "jsonb"),
    ("inet", "'10.0.0.1/8'", "10.0.0.1/8", "text"), ("bit(3)", "'010'", "010", "text"),
    ("int4range", "'[1,3)'", "[1,3)", "text"), ("xml", "'<a/>'", "<a/>", "text"),
], "mysql": [
    ("tinyint(1)", "2", 2, "bigint"), ("int(5) zerofill", "42", 42, "bigint"),
    ("int unsigned", str(2**32 - 1), 2**32 - 1, "bigint"), ("year", "1901", 1901, "bigint"),
    ("bigint unsigned", str(2**64 - 1), 2**64 - 1, "numeric(20,0)"),
    ("decimal(12,2)", "-1.50", Decimal("-1.5"), "numeric(12,2)"),
    ("decimal(4,2) unsigned zerofill", "1.5", Decimal("1.5"), "numeric(4,2)"),
    ("decimal(60,1)", WIDE, Decimal(WIDE), "numeric(60,1)"),
    ("float", "1234567.9", 1234567.9, "double precision"),
    ("double", "0.30000000000000004", 0.30000000000000004, "double precision"),
    ("bit(1)", "1", True, "boolean"), ("bit(9)", "257", 257, "bigint"),
    ("bit(64)", str(2**64 - 1), 2**64 - 1, "numeric(20,0)"),
    ("enum('b','a')", "'a'", "a", "text"), ("set('b','a')", "'a,b'", "b,a", "text"),
    ("varchar(2)", "'😀😀'", "😀😀", "text"), ("longtext", "'a '", "a ", "text"),
    ("varchar(9) character set latin1", "_latin1 x'8093e9'", "€“é", "text"),
    ("binary(3)", "x'ff'", b"\xff\0\0", "bytea"), ("blob", "''", b"", "bytea"),
    ("date", "'1000-01-01'", date(1000, 1, 1), "date"),
    ("time", "'-838:59:59'", "-838:59:59", "text"),
    ("datetime(6)", f"'{LOCAL}'", LOCAL, "timestamp without time zone"),
    ("timestamp(3) null", f"'{LOCAL}'", INSTANT, "timestamp with time zone"),
    ("json", """'{"a": [1]}'""", {"a": [1]}, "jsonb"), ("int invisible", "7", 7, "bigint"),
    ("point", "point(0, 0)", b"\0" * 4 + b"\1\1" + b"\0" * 19, "bytea"),
], "sqlite": [
    ("integer", str(2**63 - 1), 2**63 - 1, "bigint"), ("integer", "1.5", Decimal("1.5"), "numeric"),
    ("integer", "'n/a'", "n/a", "text"), ("numeric(4,2)", "123.456", Decimal("123.456"), "numeric"),
    ("real", "0.1 + 0.2", 0.1 + 0.2, "double precision"), ("boolean", "1", True, "boolean"),
    ("boolean", "2", 2, "bigint"), ("varchar(1)", "'2026-03-25'", "2026-03-25", "text"),
    ("blob", "x'00ff00'", b"\0\xff\0", "bytea"), ("blob", "'text'", "text", "text"),
    ("date", "'2026-03-25'", date(2026, 3, 25), "date"),
    ("date", "'2026-02-31'", "2026-02-31", "text"),
    ("datetime", f"'{LOCAL}'", LOCAL, "timestamp without time zone"),
    ("datetime", f"'{INSTANT}'", INSTANT, "timestamp with time zone"),
    ("datetime", "1800000000", 1800000000, "bigint"), ("", "'007'", "007", "text"),
], "sqlserver": [
    ("tinyint", "255", 255, "bigint"), ("bit", "1", True, "boolean"),
    ("decimal(38,20)", "0.1", Decimal("0.1"), "numeric(38,20)"),
    ("money", "12.3456", Decimal("12.3456"), "numeric(19,4)"),
    ("real", "0.1", 0.1, "double precision"),
    ("nvarchar(4)", "N'😀😀'", "😀😀", "text"), ("char(3)", "'a'", "a  ", "text"),
    ("nvarchar(max)", "N''", "", "text"), ("uniqueidentifier", f"'{ID}'", ID, "uuid"),
    ("varbinary(max)", "0x00ff00", b"\0\xff\0", "bytea"), ("binary(2)", "0x01", b"\1\0", "bytea"),
    ("date", "'0001-01-01'", date(1, 1, 1), "date"),
    ("time", "'02:30:00.25'", LOCAL.time(), "time without time zone"),
    ("datetime", "'2026-10-25T02:30:00.25'", LOCAL, "timestamp without time zone"),
    ("datetime2", "'2026-10-25T02:30:00.25'", LOCAL, "timestamp without time zone"),
    ("datetimeoffset", "'2026-10-25T04:30:00.25+02:00'", INSTANT, "timestamp with time zone"),
]}


def like(expected, got):
    """What a driver gave, as the sort of value that is expected."""
    if isinstance(expected, (datetime, time)) and isinstance(got, str):
        return type(expected).fromisoformat(got)
    if isinstance(expected, (dict, list)) and isinstance(got, str):
        return json.loads(got)
    if isinstance(expected, (Decimal, UUID)) or type(expected) is int:
        return type(expected)(str(got))
    return bytes(got) if isinstance(got, memoryview) else got


def pg_types(site, table):
    return dict(site.warehouse.query(
        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
        f"WHERE attrelid = '{table}'::regclass"))


@pytest.mark.parametrize("erp", TYPES, indirect=True)
def test_every_value_arrives_in_its_type(each, erp):
    types = TYPES[erp.kind]
    names = ", ".join(f"c{n}" for n in range(len(types)))
    erp.query("CREATE TABLE t (id int, {}, PRIMARY KEY (id))".format(
        ", ".join(f"c{n} {type[0]}" for n, type in enumerate(types))))
    row = ", ".join(type[1] for type in types)
    erp.query(f"INSERT INTO t (id, {names}) VALUES (1, {row})")
    erp.query("INSERT INTO t (id) VALUES (2)")
    each.copy(erp)
    each.connection["defaults"] = {"timezone": "Europe/Berlin"}
    assert each.sync()["castErrors"] == 0
    erp.query(f"INSERT INTO t (id, {names}) VALUES (3, {row})")  # which goes by way of the stage
    assert (each.sync()["written"], each.warnings()) == (1, {})
    first, empty, staged = each.warehouse.query(f"SELECT {names} FROM t ORDER BY id")
    assert staged == first and set(empty) == {None}
    assert [like(type[2], got) for type, got in zip(types, first)] == [type[2] for type in types]
    if each.warehouse.kind == "postgres":
        stored = pg_types(each, "t")
        assert [stored[f"c{n}"] for n in range(len(types))] == [type[3] for type in types]


def test_the_new_types_go_by_bulk_copy(ms):
    ms.fields(u="uuid", b="binary", t="time", at="localtimestamp")
    ms.export({"id": i, "u": ID.hex.upper(), "b": "0x00FF", "t": "2:30:00.25 AM", "at": str(LOCAL)}
              for i in range(1001))
    assert ms.sync()["castErrors"] == 0
    assert set(ms.rows("u, b, t, at")) == {(ID, b"\0\xff", LOCAL.time(), LOCAL)}


@pytest.mark.parametrize("erp", ["sqlserver"], indirect=True)
def test_a_seventh_digit_is_kept_where_it_can_be(each, erp):
    erp.query("CREATE TABLE t (id int, at datetime2, PRIMARY KEY (id));"
              "INSERT INTO t VALUES (1, '2026-03-25T08:30:00.1234567')")
    each.copy(erp)
    assert each.sync()["castErrors"] == (each.warehouse.kind == "postgres")
    text = {"postgres": "_siphon_errors ->> 'at'", "sqlite": "at",
            "sqlserver": "CONVERT(nvarchar(40), at, 126)"}[each.warehouse.kind]
    assert each.warehouse.query(f"SELECT {text} FROM t")[0][0].endswith("08:30:00.1234567")


def test_what_only_postgres_has_is_kept_or_warned_of(each, erp):
    erp.query("CREATE TABLE t (id int PRIMARY KEY, f float8, d date, t time);"
              "INSERT INTO t VALUES (1, 'NaN', 'infinity', '24:00')")
    each.copy(erp)
    each.sync()
    if each.warehouse.kind == "sqlserver":
        assert each.warnings() == {"values.unfit": (1, ["f", "d", "t"])}
        return
    ((f, *rest),) = each.warehouse.query("SELECT f, CAST(d AS text), CAST(t AS text) FROM t")
    assert math.isnan(float(f)) and rest == ["infinity", "24:00:00"] and not each.warnings()


@pytest.mark.parametrize("was, literal, text", [
    ("uuid", f"'{ID}'", str(ID)), ("bytea", r"'\x00ff'", r"\x00ff"), ("varchar(2)", "'ab'", "ab")])
def test_an_indexed_column_follows_its_sources_type(each, erp, was, literal, text):
    erp.query(f"CREATE TABLE t (id {was} PRIMARY KEY); INSERT INTO t VALUES ({literal})")
    each.copy(erp)
    each.config["destinations"]["warehouse"]["data"] = False
    each.sync()
    erp.query("ALTER TABLE t ALTER id TYPE varchar(40); INSERT INTO t VALUES ('zz plural z')")
    each.sync()
    assert sorted(each.warehouse.query("SELECT id FROM t")) == [(text,), ("zz plural z",)]


def test_a_text_column_becomes_one_of_the_new_types(each):
    each.fields(u="string", b="string")
    each.export([{"id": 1, "u": str(ID).upper(), "b": r"\x00ff"}])
    each.sync()
    each.fields(u="uuid", b="binary")
    each.sync()
    assert [like(*pair) for pair in zip([ID, b""], *each.rows("u, b"))] == [ID, b"\0\xff"]


def test_auto_stays_as_it_was(pg, erp):
    erp.query(f"CREATE TABLE t (id uuid PRIMARY KEY, at timestamp); INSERT INTO t VALUES ('{ID}')")
    pg.database(erp, table="t", output={"fields": "auto"})
    pg.sync()
    assert [pg_types(pg, "r")[name] for name in ("id", "at")] == [
        "text", "timestamp with time zone"]


def indexes(site):
    return sorted(columns for columns, in site.warehouse.query({
        "postgres": r"SELECT substring(indexdef FROM '\((.*)\)') FROM pg_indexes "
                    r"WHERE indexname LIKE '\_siphon\_index%'",
        "sqlite": "SELECT group_concat(k.name, ', ') FROM sqlite_schema s, "
        "pragma_index_info(s.name) k "
                  "WHERE s.name GLOB '_siphon_index*' GROUP BY s.name",
        "sqlserver": "SELECT COL_NAME(k.object_id, k.column_id) FROM sys.indexes i JOIN "
                     "sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id "
                     "WHERE i.is_primary_key = 0"}[site.warehouse.kind]))


def test_indexes_are_made_and_rewrite_no_row(each, erp):
    erp.query('CREATE TABLE t ("placedOn" date, a int, b int, PRIMARY KEY (b, a));'
              "INSERT INTO t VALUES ('2026-03-25', 1, 2)")
    each.copy(erp)
    each.sync()
    key = ["a", "b"] if each.warehouse.kind == "sqlserver" else ["b, a"]
    assert indexes(each) == key
    each.connection["resources"] = {"t": {"output": {"indexes": [["placed_on"]]}}}
    for _ in range(2):
        assert each.sync()["status"] == "unchanged"
        assert indexes(each) == [*key, "placed_on"]
    each.connection["resources"]["t"]["output"]["indexes"] = [["placd"]]
    each.fails("column.unknown")


@pytest.mark.parametrize("kind", ["pg", "ms"])
def test_a_table_goes_into_its_own_schema_and_a_dot_stays_a_dot(request, kind):
    site = request.getfixturevalue(kind)
    site.configure(output={"table": "sales.item"})
    site.connection["resources"]["s"] = {**site.resource,
                                         "output": {"schema": "sales", "table": "item"}}
    site.export(items([1]))
    assert "output.schema" in site.run("check").stderr
    site.run("test")
    site.run("sync")
    assert [site.warehouse.query(f"SELECT resource_key FROM {table}")
            for table in ('"sales.item"', "sales.item")] == [[("r",)], [("s",)]]
    assert site.statuses("sync") == ["unchanged"] * 2
