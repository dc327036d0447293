"""The file source: formats, the three `files` modes, and bad input."""

import gzip
import json
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.service import eventually
from tests.support.site import items

CLEAN = "id,name,qty\n1,Bolt,5\n2,Nut,7\n"


def test_header_case_and_order_do_not_matter(site):
    site.configure(path="r.csv", key="ID")
    site.write(CLEAN)
    site.sync()
    site.write("QTY,Id,NAME\n5,1,Bolt\n9,3,Pin\n")
    assert site.sync()["written"] == 1
    assert site.live()["3"] == {"id": "3", "name": "Pin", "qty": "9"} and site.events() == []


def test_cells_stay_as_typed(site):
    site.configure(path="r.csv", nulls=["N/A"], output={"fields": {"b": "string"}})
    site.write('id,a,b,,a\n007, 5" pipe ,N/A,x,"two\r\nlines"\n')
    site.sync()
    assert site.rows("data, b") == [({"id": "007", "a": ' 5" pipe ', "b": "N/A", "column_4": "x",
                                      "a_2": "two\r\nlines"}, None)]


@pytest.mark.parametrize("name, settings, content", [
    ("r.tsv", {}, "id\tname\n1\tA, B\n".encode()),
    ("r.csv.gz", {}, gzip.compress('id,name\n1,"A, B"\n'.encode(), mtime=0)),
    ("r.json", {}, b'[\n {"id": "1",\n  "name": "A, B"}\n]'),
    ("r.json", {"records": "d.items"},
     b'{"x": [[1], "["], "d": {"items": [{"id": "1", "name": "A, B"}], "n": 1}}'),
    ("r.dat", {"format": "csv", "delimiter": ":", "headerRow": 2}, b"a:b\nid:name\n1:A, B\n"),
    ("r.csv", {"encoding": "utf-16"}, 'id,name\n1,"A, B"\n'.encode("utf-16")),
])
def test_formats(site, name, settings, content):
    site.configure(path=name, **settings)
    site.write(content)
    site.sync()
    assert site.live() == {"1": {"id": "1", "name": "A, B"}}


def test_csv_spectrum(site, shared):
    cases = sorted((shared / "csv-spectrum").glob("*.csv"))
    site.connection["resources"] = {case.stem: {"path": str(case)} for case in cases}
    site.run("sync")
    assert len(cases) == 11
    for case in cases:
        loaded = [row[0] for row in site.warehouse.query(f"SELECT data FROM {case.stem}")]
        assert loaded == json.loads(case.with_suffix(".json").read_text())


@pytest.mark.parametrize("name, content, code, words", [
    ("r.csv", "id,a\n1,x\n2\n", "read.bad_record", ["line 3", "1 cell", "maxBadRecords"]),
    ("r.csv", "id,a\n1,x\n2,x\n3,x,y\n", "read.bad_record", ["line 4", "3 cells"]),
    ("r.csv", 'id,a\n1,"x\n2,y\n', "read.bad_record", ["line 2", "quoted cell"]),
    ("r.csv", 'id,a\n1,"x"y\n', "read.bad_record", ["line 2", "not doubled"]),
    ("r.csv", "id,a\n1,x\n,y\n", "read.bad_record", ["line 3", "lacks its key (id)"]),
    ("r.csv", b"id,a\n1,x\n2,caf\xe9\n", "read.encoding", ["line 3", "`encoding`"]),
    ("r.csv", "id,a\n1,x\n".encode("utf-16le"), "read.encoding", ["utf-16le"]),
    ("r.csv", "idd,a\n1,x\n", "field.no_key", ["`id`", "Did you mean `idd`"]),
    ("r.csv", "1,2\n3,4\n", "read.header", ["headerRow"]),
    ("r.csv", "1,a\n2,b\nid,name\n3,c\n", "read.header", ["line 1"]),
    ("r.json", '[{"id": 1} {"id": 2}]', "read.json", ["comma"]),
    ("r.csv.gz", gzip.compress(b"id\n1\n" * 999, mtime=0)[:-9], "read.gzip", ["cut off"]),
    ("r.jsonl", '{"id": 1}\n{"id": 2, "a\n', "read.bad_record", ["line 2"]),
    ("r.jsonl", '{"id": 1} {"id": 2}\n', "read.bad_record", ["line 1", "more text"]),
    ("r.jsonl", '{"id": 1}\n[1]\n', "read.bad_record", ["line 2", "not a JSON object"]),
    ("r.jsonl", '[\n{"id": 1}\n]', "read.bad_record", ["line 1", "`format: json`"]),
    ("r.jsonl", '{"ID": 1}\n', "field.no_key", ["Did you mean `ID`"]),
    ("r.json", '[{"id": 1},\n{"id": 2}', "read.json", ["line 2", "ends before"]),
    ("r.json", '[{"id": 1},\n{"id" 2}]', "read.bad_record", ["line 2", "invalid JSON"]),
    ("r.json", '{"rows": [{"id": 1}]}', "read.records", ["`records: rows`"]),
    ("r.json", '{"id": 1}\n{"id": 2}\n', "read.json", ["format: jsonl"]),
    ("r.json", "", "read.json", []),
])
def test_bad_input_names_its_cause_and_loads_nothing(site, name, content, code, words):
    site.configure(path=name)
    site.write(content)
    said = site.fails(code)
    assert all(word in said for word in [f"exports/{name}", *words]), said
    assert site.warehouse.columns("r") == []
    assert site.json("status", exit=1)["outbox"]["bytes"] == 0


def test_bad_records_are_set_aside_and_stop_deletes(site):
    site.configure(maxBadRecords=2, detectDeletes=True)
    site.export([{"id": 1}, {"id": 2}])
    site.sync()
    site.write('{"id": 1}\n{"id": 2, \x1b[31m\n{"other": 3}\n')
    run = site.sync()
    assert (run["read"], run["rejected"], run["deleted"]) == (3, 2, 0)
    assert [(reject["line"], reject["text"]) for reject in site.json("rejects")["rejects"]] == [
        (2, '{"id": 2, \x1b[31m'), (3, '{"other":3}')]
    assert "\x1b" not in site.run("rejects").stdout
    site.write('{"id": 1}\nx\ny\nz\n')
    assert "line 4" in site.fails("read.bad_record")


@pytest.mark.parametrize("content", [
    '[{"id": 1}, {"id": 2}]', '\n [\n{"id": 1},\n{"id": 2}\n]\n', '[{"id": 1},\n{"id": 2}\n]', "[]",
    json.dumps(items(range(999))), '{"all": [\n{"id": 1},\n{"id": 2}\n]}',
], ids=["one line", "many", "packed", "empty", "long", "nested"])
def test_a_document_among_json_lines_never_loads_partly(site, content):
    site.configure(maxBadRecords=9)
    site.write(content)
    said = site.fails("read.bad_record")
    assert "Set `format: json`" in said and "maxBadRecords" not in said
    assert site.warehouse.columns("r") == []


def test_the_last_of_a_repeated_key_wins_everywhere(site):
    site.fields(qty="integer")
    site.write('{"id": 1, "qty": 1, "in": [{"a": 1, "a": 2}], "qty": 2}')
    site.sync()
    assert site.rows("qty, data ->> 'qty', data ->> '$.in[0].a'") == [(2, 2, 2)]


def test_a_configured_field_that_the_first_header_lacks(site):
    site.configure(path="r.csv", transform=[{"drop": ["nmae"]}])
    site.write(CLEAN)
    assert "Did you mean `name`" in site.fails("field.unknown")


def test_a_lost_header_is_not_taken_for_new_fields(site):
    site.configure(path="r.csv")
    site.write(CLEAN)
    site.sync()
    site.write("3,Pin,9\n4,Cog,2\n")
    assert "row of data" in site.fails("read.header")
    site.configure(headerRow=1)
    site.sync(exit=3)


def test_an_ambiguous_delimiter(site):
    site.configure(path="r.csv", key=None)
    site.write("a,b;c\nd,e;f\n")
    assert "`delimiter`" in site.fails("read.delimiter")


def test_latest_and_all(site):
    site.configure(path="r-*.jsonl", files="latest")
    assert "exports/r-*.jsonl" in site.fails("source.missing")
    site.export([{"id": 2}], "r-2.jsonl")
    site.export([{"id": 1}], "r-1.jsonl")
    site.sync()
    assert set(site.live()) == {"2"}
    site.configure(files="all", detectDeletes=True)
    assert site.sync()["read"] == 2
    (site.exports / "r-2.jsonl").unlink()
    site.sync()
    assert set(site.live()) == {"1"}


def test_a_part_that_lacks_a_column_is_drift(site):
    site.configure(path="r-*.csv", files="all")
    site.write(CLEAN, "r-1.csv")
    site.sync()
    site.write("id,name\n3,Pin\n", "r-2.csv")
    site.sync(exit=3)
    assert site.held() == [("REMOVED", "qty")]


def test_new_files_are_each_one_run(site):
    site.configure(path="r-*.jsonl", files="new")
    assert site.sync()["status"] == "unchanged"
    site.export([{"id": 1, "v": "a"}], "r-1.jsonl")
    site.write("broken", "r-2.jsonl")
    site.export([{"id": 1, "v": "c"}], "r-3.jsonl")
    assert site.statuses("sync", exit=1) == ["delivered", "delivered", "failed"]
    site.export([{"id": 2, "v": "b"}], "r-2.jsonl")
    (site.exports / "r-1.jsonl").touch()
    assert site.sync()["read"] == 1
    assert {key: data["v"] for key, data in site.live().items()} == {"1": "c", "2": "b"}
    assert site.sync()["status"] == "unchanged"


def test_the_same_record_in_two_new_files_is_two_rows_without_a_key(site):
    site.configure(path="*/r.jsonl", files="new", key=None)
    for folder in "ab":
        (site.exports / folder).mkdir()
        site.export([{"v": 1}], f"{folder}/r.jsonl")
    site.run("sync")
    assert len(site.live()) == 2


def test_old_files_get_a_new_column_without_drift_or_new_versions(each):
    each.configure(path="r-*.jsonl", files="new", syncMode="append")
    each.export([{"id": 1, "v": "a", "gone": 1}, {"id": 2, "v": "a", "gone": 1}], "r-1.jsonl")
    each.export([{"id": 1, "v": "b"}], "r-2.jsonl")
    each.run("sync", exit=3)
    each.accept()
    each.fields(v="string")
    each.run("sync")
    assert each.rows("external_id, v") == [("1", None), ("1", "b"), ("2", "a")]


def test_the_last_file_wins_when_old_files_are_read_again(site):
    site.configure(path="r-*.jsonl", files="new",
                   transform=[{"filter": {"field": "v", "notIn": ["closed"]}}])
    site.export([{"id": 1, "v": "open"}], "r-1.jsonl")
    site.export([{"id": 1, "v": "closed"}], "r-2.jsonl")
    site.run("sync")
    site.configure(transform=None)
    site.run("sync")
    assert site.live()["1"]["v"] == "closed"


def test_going_back_to_snapshots_reads_one(site):
    site.export([{"id": 1}], "r-1.jsonl")
    site.export([{"id": 2}], "r-2.jsonl")
    for files in ("latest", "new", "latest"):
        site.configure(path="r-*.jsonl", files=files, detectDeletes=files == "latest")
        site.run("sync")
    assert set(site.live()) == {"2"}


def test_a_dot_in_a_header_does_not_nest(site):
    site.configure(path="r.csv", key="Ref.No", output={"fields": "auto"},
                   transform=[{"rename": {"Qty": "q"}}, {"drop": ["Ref"]}])
    site.write("Ref,Ref.No,Qty,Qty.1\nx,7,1,2\n")
    site.sync()
    assert site.rows("external_id, q, qty_1") == [("7", 1, 2)]


def test_reading_waits_for_a_file_to_settle(site):
    site.configure(settle="2s")
    site.write('{"id": 1}\n{"id"')
    process = site.start("sync")
    assert "settle" in process.stderr.readline()
    site.export([{"id": 1}, {"id": 2}])
    process.communicate()
    assert process.returncode == 0 and len(site.live()) == 2


def test_a_part_that_arrives_while_others_settle_belongs_to_the_snapshot(site):
    site.configure(path="r-*.jsonl", files="all", settle="2s")
    site.export([{"id": 1}], "r-1.jsonl")
    process = site.start("sync")
    assert "settle" in process.stderr.readline()
    site.export([{"id": 2}], "r-2.jsonl")
    process.communicate()
    assert process.returncode == 0 and len(site.live()) == 2


def test_a_file_that_changes_while_it_is_read(site):
    site.export({"id": i} for i in range(200000))
    process = site.start("sync")
    with open(site.exports / "r.jsonl", "a", buffering=1) as growing:
        while process.poll() is None:
            growing.write('{"id": 0}\n')
    assert "[source.changing]" in process.communicate()[1]
    assert site.warehouse.columns("r") == []


@pytest.mark.parametrize("name", ["r-1.jsonl", "r-2.jsonl"], ids=["being read", "listed"])
def test_a_file_that_is_replaced_by_a_rename_is_no_failure(site, name):
    site.configure(path="r-*.jsonl", files="new")
    site.export(({"id": i} for i in range(200000)), "r-1.jsonl")
    site.export([{"id": -1}], "r-2.jsonl")
    site.export([{"id": -2}], "draft")
    process = site.start("sync")
    eventually(lambda: has_open(process.pid, "r-1.jsonl"), pause=0)
    (site.exports / "draft").rename(site.exports / name)
    assert process.communicate()[1] == "" and process.returncode == 0
    site.run("sync")
    assert site.column("external_id", "external_id IN ('-2', '199999')") == ["-2", "199999"]


def has_open(pid, name):
    with suppress(FileNotFoundError):
        return any(fd.readlink().name == name for fd in Path(f"/proc/{pid}/fd").iterdir())
