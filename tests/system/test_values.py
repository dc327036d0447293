"""Typed columns, soft casts, transforms and awkward values."""

import datetime
import hashlib
import hmac
import json
import random
import uuid
from decimal import Decimal

import pytest

UTC = datetime.timezone.utc


def exact(number):
    return None if number is None else Decimal(str(number))


def test_awkward_values_load_without_harm(each):
    evil = 'a"; drop table x'
    each.warehouse.query("CREATE TABLE x (n integer)")
    each.configure(output={"fields": "auto"})
    each.write('{"id": 1, "big": 9007199254740993, "price": 1.10, "mood": "🙂", "nul": "a\\u0000b",'
               ' "data": "mine", %s: "still here", "tab": "\\t\\\\N\\r\\n"}\n' % json.dumps(evil))
    each.sync()
    (data_column,) = [name for name in each.warehouse.columns("r") if name.startswith("data_")]
    (row,) = each.rows(f"big, price, mood, nul, {data_column}, a_drop_table_x, tab, data, "
                       "_siphon_errors")
    assert (row[0], exact(row[1])) == (9007199254740993, Decimal("1.1"))
    assert row[2:7] == ("🙂", "a\ufffdb", "mine", "still here", "\t\\N\r\n")
    data, errors = row[7:]
    assert (data["big"], str(data["price"]), data[evil]) == (9007199254740993, "1.10", "still here")
    assert errors["nul"] == "a\\u0000b"
    assert json.loads(errors["data"])["nul"] == "a\0b"
    assert each.warehouse.query("SELECT count(*) FROM x") == [(0,)]


def test_no_single_value_blocks_a_run(each):
    each.fields(s="string", n="number", t="timestamp", j="json")
    each.write('{"id": 1, "s": "\\ud800x\\udc00", "n": 1e999999, "t": "0001-01-01T00:00:00+05:00",'
               ' "j": {"\\u0000": "\\ud83d"}}\n'
               '{"id": 2, "s": "%s", "t": "0001-01-01"}\n' % ("x" * 2**20))
    each.sync()
    first, second = each.rows("s, n, t, j, _siphon_errors")
    assert first[:4] == ("\ufffdx\ufffd", None, None, {"\ufffd": "\ufffd"})
    assert (first[4]["s"], first[4]["n"]) == ("\\ud800x\\udc00", "1e999999")
    assert (len(second[0]), second[2].year, second[4]) == (2**20, 1, None)


def test_names_are_quoted(each):
    each.configure(output={"table": 'my "table"', "fields": {'a"; --$1': "string"}})
    for value in "xy":
        each.export([{"id": 1, 'a"; --$1': value}])
        each.sync()
    assert each.warehouse.query('SELECT "a""; --$1" FROM "my ""table"""') == [("y",)]


def some_values(chance):
    def digits(most):
        return "".join(chance.choices("0000123456789", k=chance.randint(1, most)))
    sign = chance.choice(["", "-"])
    day = f"{chance.randint(1, 9999):04}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    if chance.random() < 0.3:
        day = chance.choice([f"{chance.randint(1, 4713):04}", str(chance.randint(10**4, 294000))]
                            ) + day[4:]
    era = " BC" if day < "4714" and day[4] == "-" and chance.random() < 0.5 else ""
    time = ":".join(f"{chance.randrange(most):02}" for most in (24, 60, 60)) + chance.choice(
        ["", "." + digits(6)])
    return {"integer": sign + digits(18), "number": f"{sign}{digits(30)}.{digits(30)}",
            "number(12,5)": f"{sign}{digits(7)}.{digits(5)}", "boolean": chance.random() < 0.5,
            "float": f"{sign}{digits(20)}e{chance.randint(-300, 280)}", "date": day + era,
            "timestamp": f"{day} {time}+03{era}", "localtimestamp": f"{day} {time}{era}",
            "time": time, "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
            "binary": "0x" + chance.randbytes(chance.randrange(9)).hex(),
            "string": "".join(chance.choices("a\\\t\n.Né🙂", k=chance.randrange(6))),
            "json": {"a\\": [digits(3), None]}}


def test_a_binary_copy_stores_what_postgres_makes_of_the_text(pg):
    """A column of another type than Siphon's has the whole table loaded as text."""
    chance = random.Random(1)
    records = [some_values(chance) for _ in range(2000)]
    for kinds, texts in [
            ("integer", [-2**63, 2**63 - 1, "-0"]), ("time", ["24:00:00", "00:00"]),
            ("number float", ["NaN", "Infinity", "-Infinity", 0, "-0.0", "1e-320", 10000, ".0001"]),
            ("number", ["7" * 15000, "." + "3" * 15000]),
            ("string json", ["x" * 200000]),
            ("date timestamp localtimestamp", ["infinity", "-infinity", "2000-01-01",
                                               "0001-02-29 BC", "4713-01-01 BC", "294275-12-31"])]:
        records += [{kind: text for kind in kinds.split()} for text in texts]
    names = {kind: f"c{place}" for place, kind in enumerate(records[0])}
    pg.fields(**{name: kind for kind, name in names.items()})
    pg.export({"id": number, **{names[kind]: value for kind, value in record.items()}}
              for number, record in enumerate(records))
    columns = ", ".join(f"{name}::text" for name in names.values())
    pg.sync()
    assert pg.column("_siphon_errors", "_siphon_errors IS NOT NULL") == []
    binary = pg.rows(columns)
    pg.warehouse.query("TRUNCATE r; ALTER TABLE r ALTER resource_key TYPE varchar")
    pg.run("sync")
    assert pg.rows(columns) == binary and len(binary) == len(records)
    pg.run("compare", "c/r")


def test_a_type_that_a_trigger_has_changed_gets_the_right_value(pg):
    pg.warehouse.query("""
        CREATE FUNCTION retype() RETURNS event_trigger LANGUAGE plpgsql AS $$
        DECLARE made regclass := (SELECT attrelid FROM pg_event_trigger_ddl_commands()
                                  JOIN pg_attribute ON attrelid = objid AND attname = 'v');
        BEGIN
            IF made IS NOT NULL THEN EXECUTE format('ALTER TABLE %s ALTER v TYPE float8', made);
            END IF;
        END $$;
        CREATE EVENT TRIGGER retype ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
        EXECUTE FUNCTION retype()""")
    pg.fields(v="integer")
    pg.export([{"id": 1, "v": 1250}])
    pg.sync()
    assert pg.rows("v, pg_typeof(v)::text") == [(1250, "double precision")]


def test_every_type(each):
    each.configure(path="r.csv", timezone="Europe/Berlin")
    each.fields(s="string(3)", i="integer", n="number", m="number(5,2)", f="float", b="boolean",
                d="date", t="timestamp", j="json")
    each.write('id,s,i,n,m,f,b,d,t,j\n'
               '1,äöü,"1,200",12345678901234567890.123456789,(20.25),1.5e3,YES,25 Mar 2026,'
               '25/07/26 14:30,"{""a"": [1]}"\n'
               '2,four,1.5,n/a,1.005,x,maybe,31/02/2026,2026-03-29 02:30,\n')
    assert each.sync()["castErrors"] == 8
    good, bad = each.rows("s, i, n, m, f, b, d, t, j, _siphon_errors")
    assert good[:2] == ("äöü", 1200)
    assert [exact(good[2]), exact(good[3])] == [Decimal("12345678901234567890.123456789"),
                                                Decimal("-20.25")]
    assert good[4:] == (1500.0, True, datetime.date(2026, 3, 25),
                        datetime.datetime(2026, 7, 25, 12, 30, tzinfo=UTC), {"a": [1]}, None)
    assert bad[:9] == (None,) * 9
    assert bad[9] == {"s": "four", "i": "1.5", "n": "n/a", "m": "1.005", "f": "x", "b": "maybe",
                      "d": "31/02/2026", "t": "2026-03-29 02:30"}


@pytest.mark.parametrize("kind, unclear, clear, setting, value", [
    ("date", "01/02/2026", "25/03/2026", "dateOrder", datetime.date(2026, 2, 1)),
    ("number", "1.234", "7,5", "decimalMark", 1234),
])
def test_conventions_are_settled_never_guessed(site, kind, unclear, clear, setting, value):
    site.configure(path="r.csv")
    site.fields(v=kind)
    site.write(f"id;v\n1;{unclear}\n")
    assert setting in site.run("sync").stderr
    assert site.column("v") == [None]
    site.write(f"id;v\n1;{unclear}\n2;{clear}\n")
    site.sync()
    site.write(f"id;v\n3;{unclear}\n")
    site.sync()
    assert site.column("v", "external_id <> '2'") == [value, value]


def test_a_setting_settles_and_rewrites(site):
    site.fields(v="date")
    site.export([{"id": 1, "v": "01/02/2026"}])
    site.sync()
    site.configure(dateOrder="mdy")
    site.sync()
    assert site.rows("v, _siphon_errors") == [(datetime.date(2026, 1, 2), None)]


def test_automatic_columns(each):
    each.configure(output={"fields": "auto"})
    record = {"id": 1, "dueOn": "2026-03-25", "Seen At": "2026-03-25 10:00", "ok": True,
              "tags": ["a"], "later": None, "due_on": "x", "xmin": 1, "L" * 70: 1, "Größe": 2}
    each.export([record])
    each.sync()
    names = each.warehouse.columns("r")
    assert {"id", "seen_at", "ok", "tags", "later", "due_on", "größe"} < set(names)
    own = 9 if each.warehouse.kind == "sqlserver" else 8
    assert len(names) == len(record) + own and max(len(name) for name in names) == 63
    (due,) = [name for name in names if name.startswith("due_on_")]
    assert each.rows(f"due_on, {due}, tags") == [("x", datetime.date(2026, 3, 25), ["a"])]

    each.export([record, {**record, "id": 2, "later": 5, "dueOn": "2026-03-26 08:00", "new": "n"}])
    assert each.sync()["written"] == 1
    assert each.rows(f"later, new, {due}") == [
        (None, None, datetime.datetime(2026, 3, 25, tzinfo=UTC)),
        (5, "n", datetime.datetime(2026, 3, 26, 8, tzinfo=UTC))]


def test_an_automatic_column_never_narrows_what_is_stored(each):
    each.configure(path="r.csv", output={"fields": "auto"})
    each.write("id,zip,phone,later\n1,01234,555 123 456,\n")
    each.sync()
    each.warehouse.query("CREATE VIEW watching AS SELECT later FROM r")
    each.connection["resources"]["s"] = {"path": "s.csv", "key": "id",
                                         "output": {"table": "r", "fields": "auto"}}
    each.write("id,zip,later\n2,55555,7\n", "s.csv")
    each.run("sync")
    later = "7" if each.warehouse.kind == "postgres" else 7  # whose view allows no other type
    assert each.rows("zip, phone, later") == [("01234", "555 123 456", None),
                                              ("55555", None, later)]


def test_a_column_is_converted_only_if_every_stored_value_converts(each):
    each.fields(v="string")
    each.export([{"id": 1, "v": "$1,200.50"}, {"id": 2, "v": "n/a"}, {"id": 3, "v": ""}])
    each.sync()
    each.export([{"id": 4, "v": "4.5"}])
    each.fields(v="number")
    said = each.fails("column.unconvertible")
    assert '"n/a"' in said and "new name" in said
    assert each.column("v") == ["$1,200.50", "n/a", ""]

    each.warehouse.query("UPDATE r SET v = NULL WHERE v = 'n/a'")
    each.run("sync")
    assert [exact(v) for v in each.column("v")] == [Decimal("1200.5"), None, None, Decimal("4.5")]
    each.fields(v="integer")
    each.fails("column.unconvertible")


def test_a_table_that_is_not_ours_is_left_alone(each):
    each.warehouse.query("CREATE TABLE r (precious text)")
    each.export([{"id": 1}])
    each.fails("table.foreign")
    assert each.warehouse.columns("r") == ["precious"]


def test_transforms(each):
    each.run("secret", "set", "pii", stdin="s3cret\n")
    each.configure(transform=[
        {"filter": {"field": "status", "notIn": ["draft", None]}},
        {"rename": {"assetId": "asset", "address.city": "city", "items[].sku": "items[].code"}},
        {"drop": ["notes", "items[].cost"]},
        {"hash": {"fields": ["technician", "id", "address.street"], "key": {"secret": "pii"}}},
        {"set": {"plant": 7, "line": "7"}},
    ])
    each.fields(asset="string", town={"type": "string", "from": "city"})
    each.export([
        {"id": "WO-1", "status": "open", "assetId": "A", "notes": "private", "technician": "Ann",
         "address": {"city": "Graz", "street": "Main"}, "items": [{"sku": "s", "cost": 1}]},
        {"id": "WO-2", "status": "draft"}, {"id": "WO-3"}])
    assert (each.sync()["written"]) == 1

    def hashed(text):
        return hmac.new(b"s3cret", text.encode(), hashlib.sha256).hexdigest()
    assert each.rows("external_id, asset, town, data") == [(hashed("WO-1"), "A", "Graz", {
        "id": hashed("WO-1"), "status": "open", "asset": "A", "technician": hashed("Ann"),
        "address": {"street": hashed("Main")}, "city": "Graz", "items": [{"code": "s"}],
        "plant": 7, "line": "7"})]


def test_what_is_dropped_reaches_neither_id_nor_raw_table_and_changes_nothing(pg):
    pg.configure(transform=[{"drop": ["id", "stamp"]}], syncMode="append", ids="plain")
    for stamp in ("marker-1", "marker-2"):
        pg.export([{"id": "marker-id", "stamp": stamp, "v": 1}])
        pg.sync()
    for table in ("r", "_siphon_raw.r"):
        (row,) = pg.warehouse.query(f"SELECT t::text FROM {table} t")
        assert "marker" not in row[0]


def test_a_rename_never_overwrites_a_field(site):
    site.configure(transform=[{"rename": {"a": "b"}}])
    site.export([{"id": 1, "a": 1, "b": 2}])
    assert "line 1" in site.fails("transform.collision")
    site.configure(transform=[{"rename": {"a": "c"}}])
    site.run("sync")
    assert site.live() == {"1": {"id": 1, "c": 1, "b": 2}}


@pytest.mark.parametrize("count", [3, 1001], ids=["few", "bulk"])
def test_texts_and_ids_arrive_to_the_letter(each, count):
    texts = {"a": "漢字かな한글", "A": "😀👩‍👩‍👧", "a ": "", " a": "ends in spaces  ", "😀": "é" * 4001,
             "big": "😀漢x" * 2**17, **{f"n{i}": None for i in range(count)}}
    each.fields(s="string")
    for turn in range(2):
        each.export({"id": key, "s": text, "turn": turn} for key, text in texts.items())
        each.sync()
        assert dict(each.rows("external_id, s")) == texts
        assert {key: data["s"] for key, data in each.live().items()} == texts


@pytest.mark.parametrize("kind, value", [("integer", lambda n: n), ("string", str)])
def test_a_table_of_600_columns(each, kind, value):
    names = [f"c{n}" for n in range(600)]
    each.fields(**dict.fromkeys(names, kind))
    for turn in range(2):
        rows = [[value(n + i + turn) for n in range(600)] for i in range(8)]
        each.export({"id": i, **dict(zip(names, row))} for i, row in enumerate(rows))
        assert each.sync()["castErrors"] == 0
        assert each.rows(", ".join(names)) == list(map(tuple, rows))
