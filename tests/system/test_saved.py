"""Files as people save them give the typed rows of a clean one, or a message with the cause.

The tables of spellings, line ends and layouts are in tests/unit/agent/format/format.c.
"""

import csv
import datetime
import io
import json
import re
import shutil
from decimal import Decimal

import pytest

COLUMNS = {"name": "string", "amount": "number", "due": "date", "seen": "timestamp",
           "paid": "boolean"}
RECORDS = [
    {"id": 1, "name": "Bolt, 5; x|y", "amount": Decimal("1234567.5"), "paid": True,
     "due": datetime.date(2026, 3, 25), "seen": datetime.datetime(2026, 3, 25, 14, 30)},
    {"id": 2, "name": 'Nut 5" § C:\\n', "amount": Decimal("-20.25"), "paid": False,
     "due": datetime.date(2026, 1, 2), "seen": datetime.datetime(2026, 1, 2, 0, 5)},
    {"id": 3, "name": "Pin", "amount": Decimal("1200"), "paid": True,
     "due": datetime.date(1999, 12, 5), "seen": datetime.datetime(2025, 10, 5, 12, 0)},
]
ROWS = [(str(r["id"]), r["name"], float(r["amount"]), r["due"].isoformat(),
         r["seen"].isoformat() + "Z", r["paid"]) for r in RECORDS]
GERMAN = str.maketrans(",.", ".,")


def dates(day, time=" %H:%M:%S"):
    return {"due": lambda v: v.strftime(day), "seen": lambda v: v.strftime(day + time)}


CLEAN = {"id": str, "name": str, "amount": str, "paid": lambda v: str(v).lower(),
         **dates("%Y-%m-%d")}


def spelled(**ways):
    return [{name: {**CLEAN, **ways}[name](value) for name, value in record.items()}
            for record in RECORDS]


def table(records, delimiter):
    out, names = io.StringIO(), list(records[0])
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(
        [names, *([record[name] for name in names] for record in records)])
    return out.getvalue()


def written(extension, records=spelled()):
    if extension == "json":
        return json.dumps(records, indent=1, ensure_ascii=False) + "\n"
    if extension == "jsonl":
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return table(records, "\t" if extension == "tsv" else ",")


def reads_as_clean(site, cases, **settings):
    """Each case is (extension, content), and is read both first and after a clean file."""
    resources = site.connection["resources"] = {}
    for i, (extension, _) in enumerate(cases):
        site.write(written(extension), f"later{i}.{extension}")
        resources[f"later{i}"] = {"path": f"later{i}.{extension}", "key": "id",
                                  "output": {"fields": COLUMNS}}
    site.run("sync")
    for i, (extension, content) in enumerate(cases):
        site.write(content, f"later{i}.{extension}")
        resources[f"later{i}"].update(settings)
        resources[f"first{i}"] = resources[f"later{i}"]
    assert site.run("sync").stderr == "" and site.events() == []
    for name in resources:
        assert site.warehouse.query(
            f"SELECT external_id, name, amount, due || '', seen || '', paid FROM {name} ORDER BY 1"
        ) == ROWS, name


FORMATS = ["csv", "tsv", "json", "jsonl"]


def test_line_ends_and_marks(site):
    reads_as_clean(site, [(each, "\ufeff" + written(each).replace("\n", "\r\n"))
                          for each in FORMATS])


def test_layouts(site):
    text = "Stock report\nExported 2026-03-25, nightly\n\n" + table(spelled(), ";")
    reads_as_clean(site, [("csv", text), ("tsv", text)])


def test_spellings(site):
    ways = {"amount": lambda v: f"{v:,.2f}\u00a0€".translate(GERMAN), **dates("%d.%m.%y"),
            "paid": ("FALSCH", "WAHR").__getitem__}
    reads_as_clean(site, [(each, written(each, spelled(**ways))) for each in FORMATS])


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16be", "shift_jis"])
def test_encodings(site, encoding):
    cases = [(each, written(each).encode(encoding)) for each in FORMATS]
    reads_as_clean(site, cases, encoding=encoding)
    for name, resource in site.connection["resources"].items():
        resource.pop("encoding", None)
        assert "`encoding" in site.fails("read.encoding", "sync", f"c/{name}")


def test_japanese_from_windows(site):
    site.configure(path="r.csv", key="番号", encoding="shift_jis")
    site.fields(name={"type": "string", "from": "品名"}, price={"type": "integer", "from": "価格"})
    site.write('番号,品名\u3000,価格\n1,①表ソ,"\\1,200,000"\n'.encode("cp932"))
    site.sync()
    assert site.rows("name, price") == [("①表ソ", 1200000)]


def test_local_times_across_the_change_of_clocks(site):
    site.configure(path="r.csv", timezone="America/New_York")
    site.fields(at="timestamp")
    site.write("id,at\n1,2026-03-08 01:59\n2,2026-03-08 02:30\n3,2026-03-08 03:00\n"
               "4,2026-11-01 01:30\n5,2026-11-01 01:30-05:00\n")
    assert "2 values fell in an hour that `timezone` skips or repeats" in site.run("sync").stderr
    assert site.column("at || ''") == ["2026-03-08T06:59:00Z", None, "2026-03-08T07:00:00Z", None,
                                       "2026-11-01T06:30:00Z"]


def then(site, before, after, exit, **settings):
    """What a sync of `after` says."""
    site.configure(path="r.csv", **settings)
    site.write(before)
    site.sync()
    site.write(after)
    said = site.run("sync", exit=exit)
    return said.stdout + said.stderr


@pytest.mark.parametrize("before, after, columns", [
    ("1", "TRUE", {"a": "boolean"}),
    ("20260325", "2026-03-25", {"a": "date"}),
    ("03/25/2026", "25/03/2026", {"a": "date"}),
])
def test_a_baseline_in_an_odd_spelling_raises_no_alarm(site, before, after, columns):
    site.fields(**columns)
    assert "warning" not in then(site, f"id,a\n1,{before}\n", f"id,a\n2,{after}\n", 0)
    assert len(set(site.column("a"))) == 1 and site.events() == []


def test_a_run_whose_values_clearly_show_another_order_is_read_that_way(site):
    site.fields(a="date")
    then(site, "id,a\n1,3/25/26\n", "id,a\n2,25/3/26\n3,26/3/26\n4,1/4/26\n", 0)
    assert site.column("a || ''") == ["2026-03-25", "2026-03-25", "2026-03-26", "2026-04-01"]


def test_codes_stay_text(site):
    site.configure(path="r.csv", output={"fields": "auto"})
    site.write("id,a,b,c\n1,10-SET-20,CAD100,12 Ft\n")
    site.sync()
    assert site.rows("a, b, c") == [("10-SET-20", "CAD100", "12 Ft")]


def test_one_tight_row_does_not_change_how_the_others_are_read(site):
    then(site, "id, a\n1, x\n2, y\n", "id, a\n1, x\n2, y\n3,z\n", 0)
    assert [data["a"] for data in site.live().values()] == ["x", "y", "z"]


def test_a_header_over_two_lines(site):
    then(site, 'id,"Unit\nprice",,x,x\n1,2,3,4,5\n', 'id,"UNIT\r\nPRICE",,X,x\r\n2,2,3,4,5', 0)
    assert list(site.live()["2"]) == ["id", "Unit\nprice", "column_3", "x", "x_2"]


@pytest.mark.parametrize("before, after, settings, words", [
    ("3/25/26;1", "02.01.26;1", {}, r"TYPE +a: .*set `dateOrder`"),
    ("3/25/26;3/26/26", "25/3/26;2/1/26", {}, r"TYPE +b: .*set `dateOrder`"),
    ("3/25/26;1", "25/3/26;1\n2;1/2/26;1", {}, r"TYPE +a: .*changed places; see `dateOrder`"),
    ("3/25/26;1.5", "4/3/26;2,25", {}, r"TYPE +a: .*`b` is written .*set `dateOrder`"),
    ("3/25/26;1.5", "25.03.26;1.250", {}, r"TYPE +b: .*set `decimalMark`"),
    ("3/25/26;1", "04.03.26;1", {"dateOrder": "mdy"}, r"TYPE +a: .*`dateOrder`"),
    ("1.5;1", "1,5;1\n2;2,5;1\n3;2.125;1", {}, r"TYPE +a: .*see `decimalMark`"),
    ("1.5;2.5", "1,5;1.200", {}, r"TYPE +b: .*set `decimalMark`"),
    ("1.5;1", "1,5;1", {"decimalMark": "."}, "line 2 does not read under `decimalMark`"),
    ("25/3/26;1", "3/25/26;1", {"dateOrder": "dmy"}, "line 2 does not read under `dateOrder`"),
    ("1;1", "2;1\n2;#N/A;1", {}, "number → string.*from line 3"),
])
def test_another_locale_is_held_with_its_cause(site, before, after, settings, words):
    said = then(site, f"id;a;b\n1;{before}\n", f"id;a;b\n1;{after}\n", 3, **settings)
    assert re.search(words, said), said


def test_values_left_in_doubt_are_not_guessed_once_accepted(site):
    site.fields(a="date")
    then(site, "id;a\n1;3/25/26\n", "id;a\n2;02.01.26\n", 3)
    site.accept()
    assert site.column("a || ''") == ["2026-03-25", None]
    site.configure(dateOrder="dmy")
    site.sync()
    assert site.column("a || ''") == ["2026-03-25", "2026-01-02"]


@pytest.mark.parametrize("after, code, words", [
    ("id;a\n1;x\n", "read.delimiter", "the delimiter is `;`, not `,`"),
    (b"PK\3\4\x14\0\x96", "read.workbook", "format: xlsx"),
    ("id,a\n1.23457E+11,x\n", "read.bad_record", "line 2: the key `id` has been rounded"),
    ('id,a\n"1,2E+11",x\n', "read.bad_record", "has been rounded"),
    ("id,a\n1.23456789012346E+017,x\n", "read.bad_record", "has been rounded"),
    ("id,a\n1,x\n2", "read.bad_record", "line 3: the row has 1 cell"),
])
def test_a_later_file_is_refused_with_its_cause(site, after, code, words):
    said = then(site, "id,a\n1,x\n", after, 1, delimiter=",")
    assert f"[{code}]" in said and words in said and list(site.live()) == ["1"]


def test_rounded_keys_are_set_aside_and_delete_nothing(site):
    site.configure(maxBadRecords=2, detectDeletes=True)
    site.write('{"id": 123456789012}\n{"id": "123456789013"}\n')
    site.sync()
    site.write('{"id": 1.23457E+11}\n{"id": "1.23457E+11"}\n{"id": "12E3"}\n')
    assert site.sync()["rejected"] == 2
    assert list(site.live()) == ["123456789012", "123456789013", "12E3"]


def keyed(spell, ids):
    return "id;site;v\n" + "".join(f"{spell(i)};a;{i * 7919}\n" for i in ids)


def day(layout):
    return lambda i: (datetime.date(2026, 1, 13) + datetime.timedelta(i)).strftime(layout)


@pytest.mark.parametrize("count", [2, 30000])
@pytest.mark.parametrize("before, after", [
    ("{:06}".format, str), (str, "{}.0".format), (str, " {}".format),
    (day("%Y-%m-%d"), day("%d/%m/%Y")),
], ids=["zeros", "point", "space", "date"])
def test_keys_in_another_spelling_are_held(site, count, before, after):
    ids = range(count)
    said = then(site, keyed(before, ids), keyed(after, ids), 3, key=["id", "site"])
    assert "spelled another way" in said and len(site.live()) == count
    site.accept()
    assert len(site.live()) == count


@pytest.mark.parametrize("before, after", [
    ("007,x\n7,x\n", "7,x\n007,x\n8,y\n"),
    ("1.1,x\n", "1.1,x\n1.10,x\n"),
    ("007,x\n", "7,y\n"),
    ("2026-10-25T02:00+02:00,x\n", "2026-10-25T02:00+01:00,x\n"),
    ("2026-10-25T02:00:00.1Z,x\n", "2026-10-25T02:00:00.6Z,x\n"),
])
def test_keys_that_only_look_alike_are_other_records(site, before, after):
    then(site, "id,a\n" + before, "id,a\n" + after, 0)
    assert site.events() == []


def test_init_writes_down_what_it_settled(site):
    site.writes_config = False
    site.write("id;due;price\n1;25.03.2026;1,5\n", "r.csv")
    site.run("init", "--from", "exports/r.csv")
    assert all(line in site.file.read_text()
               for line in ['delimiter: ";"', "dateOrder: dmy", 'decimalMark: ","'])
    site.write("id;due;price\n1;01.02.2026;1.200\n", "r.csv")
    site.sync()
    site.warehouse.path = site.folder / "siphon.db"
    assert site.rows("due || '', price") == [("2026-02-01", 1200)]


def test_every_daily_report_has_its_update_time(pg, shared):
    pg.configure(path="r.csv", key=["Province/State", "Country/Region"], syncMode="overwrite",
                 maxDeletes="100%")
    pg.fields(updated={"type": "timestamp", "from": "Last Update"})
    for path in sorted((shared / "jhu").iterdir()):
        shutil.copy(path, pg.exports / "r.csv")
        if path.stem == "2020-03-22":
            pg.configure(key="Combined_Key")
            pg.sync(exit=3)
            pg.accept()
        pg.sync()
        typed = pg.rows("coalesce(data->>'Last Update', data->>'Last_Update'), updated")
        assert len(typed) >= 38 and len(typed) >= len(path.read_text().splitlines()) - 10
        for text, updated in typed:
            layout = "%m/%d/%Y %H:%M" if "/2020" in text else "%m/%d/%y %H:%M"
            assert updated.replace(tzinfo=None) == (
                datetime.datetime.strptime(text, layout) if "/" in text else
                datetime.datetime.fromisoformat(text))
    assert not any(event["data"]["retyped"] for event in pg.events("schema.drift"))
