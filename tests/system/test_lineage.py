"""Where a row came from, reading a range again, and what follows a load."""

import hashlib
import json
import zipfile

import openpyxl
import pytest

from tests.support.service import eventually
from tests.support.site import items
from tests.support.web import Answer, Web


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_a_row_names_its_line_and_is_not_written_for_moving(each, mode):
    each.configure(path="orders.csv", syncMode=mode)
    each.write("id,v\n1,a\n2,b\n")
    each.sync()
    each.configure(output={"lineage": True})
    each.sync()
    assert each.column("_siphon_source") == ["orders.csv:2", "orders.csv:3"]
    each.write('id,v\n3,"two\nlines"\n2,b\n1,a\n4,d\n')
    assert each.sync()["written"] == 2
    assert each.column("_siphon_source") == [f"orders.csv:{line}" for line in (2, 3, 2, 6)]
    each.run("compare", "c/r")
    each.configure(output=None)
    each.sync()
    assert each.column("_siphon_source") == [None] * 4


def test_sheets_members_and_folders_are_named(site):
    book = openpyxl.Workbook()
    book.active.title = "March"
    for row in (["id", "v"], [1, "a"]):
        book.active.append(row)
    (site.exports / "in").mkdir()
    book.save(site.exports / "in" / "orders.xlsx")
    site.configure(path="in/*.xlsx", files="latest", output={"lineage": True})
    (file,) = site.sync()["files"]
    content = (site.exports / "in" / "orders.xlsx").read_bytes()
    assert file == {"name": "in/orders.xlsx", "size": len(content),
                    "sha256": hashlib.sha256(content).hexdigest()}
    assert site.column("_siphon_source") == ["in/orders.xlsx:March:2"]
    with zipfile.ZipFile(site.exports / "all.zip", "w") as archive:
        archive.writestr("a.csv", "id,v\n1,a\n")
    site.configure(path="all.zip")
    site.sync()
    assert site.column("_siphon_source") == ["all.zip:a.csv:2"]


def test_runs_show_their_files_and_no_name_leaves_the_site(site):
    site.config["events"] = {"delivered": True}
    site.configure(path="payroll-*.jsonl", files="all")
    site.export(items([1]), "payroll-1.jsonl")
    first = site.sync()["runId"]
    digest = hashlib.sha256((site.exports / "payroll-1.jsonl").read_bytes()).hexdigest()
    assert f"payroll-1.jsonl (20 B, {digest[:12]})" in site.run("runs").stdout
    site.export(items([2]), "payroll-2.jsonl")
    second = site.sync()["runId"]
    shown = site.run("runs", "--run", second).stdout
    assert "2 files" in shown and digest in shown and first not in shown
    site.sync()
    assert [(event["runId"], event["data"]) for event in site.events("run.delivered")] == [
        (run, {"resourceKey": "r", "read": read, "written": 1, "deleted": 0, "rejected": 0,
               "castErrors": 0}) for run, read in ((first, 1), (second, 2))]
    assert "payroll" not in json.dumps([site.events(), site.status()])


def test_from_a_file_keeps_later_files_the_last_word(site):
    site.configure(path="r-*.jsonl", files="new", output={"fields": {"v": "string"}})
    for day in (1, 2, 3):
        site.export(items([0, day], f"day {day}"), f"r-{day}.jsonl")
    site.statuses("sync")
    site.export(items([0, 2], "corrected"), "r-2.jsonl")
    assert site.statuses("sync", "c/r", "--from", "r-2.jsonl") == ["delivered"]
    assert site.column("v") == ["day 3", "day 1", "corrected", "day 3"]
    site.export(items([0, 2], "again"), "r-2.jsonl")
    site.sync()
    assert site.column("v")[0] == "again"
    site.statuses("sync", "c/r", "--from", "r-2")
    assert site.column("v") == ["day 3", "day 1", "again", "day 3"]
    assert site.statuses("sync", "c/r", "--from", "r-1") == ["unchanged"]
    assert "r-1.jsonl" in site.fails("usage.from", "sync", "c/r", "--from", "q-1.jsonl")
    assert site.resource_status()["state"] == "ok"
    site.configure(files="all")
    site.fails("usage.from", "sync", "--from", "r-1", exit=2)


@pytest.mark.parametrize("erp", ["postgres", "sqlite", "mysql", "sqlserver"], indirect=True)
def test_from_a_cursors_value_leaves_the_position(site, erp):
    erp.query("CREATE TABLE t (id int, v int, seq int)")
    erp.query("INSERT INTO t VALUES " + ", ".join(f"({i}, 0, {i})" for i in range(1, 13)))
    site.database(erp, table="t", key="id", cursor="seq", output={"fields": {"v": "integer"}},
                  detectDeletes=True, fullEvery="1d")
    site.sync()
    erp.query("UPDATE t SET v = 1 WHERE id IN (2, 9, 10)")
    run = site.sync("c/r", "--from", "9")
    assert (run["read"], run["written"], run["deleted"]) == (4, 2, 0)
    erp.query("INSERT INTO t VALUES (13, 0, 13)")
    site.sync("c/r", "--from", "99")
    run = site.sync()
    assert (run["read"], run["written"]) == (2, 1)
    site.fails("usage.from", "sync", "c/r", "--from", "yesterday")


@pytest.mark.parametrize("kind, old, new, settings, start", [
    ("bigint", 1769000000, 1773000000, {}, "2026-01-10"),
    ("date", "2026-01-20", "2026-03-09", {"dateOrder": "dmy"}, "03.01.2026"),
    ("timestamptz", "2026-02-28 23:30Z", "2026-03-09 00:00Z", {"timezone": "Europe/Berlin"},
     "2026-03-01")])
def test_a_start_that_the_database_would_misread_skips_nothing(site, erp, kind, old, new, settings,
                                                               start):
    erp.query(f"CREATE TABLE t (id int PRIMARY KEY, v int, at {kind});"
              f"INSERT INTO t VALUES (1, 0, '{old}'), (2, 0, '{new}')")
    site.database(erp, table="t", cursor="at", **settings)
    site.sync()
    erp.query("UPDATE t SET v = 1")
    assert site.sync("c/r", "--from", start)["written"] == 2


def test_an_api_is_asked_from_the_value_and_rows_name_their_page(site):
    def answer(request):
        page = int(request.query.get("page", "1"))
        rows = [{"id": page, "seq": f"2025-03-0{page}T00:00:00Z"}]
        return Answer(body={"rows": rows if 0 < page < 3 else []})
    with Web() as api:
        api.answer = answer
        site.source({"type": "http", "url": api.url}, path="/orders", records="rows", key="id",
                    paginate={"type": "page", "param": "page"}, cursor="seq", cursorParam="since",
                    output={"lineage": True})
        site.sync()
        assert site.column("_siphon_source") == [f"{api.url}/orders:page {n}" for n in (1, 2)]
        asked = []
        for args in ([], ["--from", "2024-01-01"], []):
            api.requests.clear()
            site.sync("c/r", *args)
            asked.append(api.requests[0].query["since"])
        assert asked[1] == "2024-01-01" and asked[0] == asked[2]


def test_after_runs_for_changes_and_is_tried_until_it_works(each):
    each.configure(output={"after": "INSERT INTO log SELECT COUNT(*) FROM r; "
                                    "BEGIN TRANSACTION; INSERT INTO log VALUES (0)"})
    each.export(items([1, 2]))
    delivered, failed = each.json("sync", exit=1)["runs"]
    assert (delivered["status"], failed["error"]["code"]) == ("delivered", "after.failed")
    assert len(each.live()) == 2 and each.resource_status()["state"] == "failing"
    each.fails("after.failed")
    each.warehouse.query("CREATE TABLE log (n int)")
    assert each.sync()["status"] == "unchanged"
    each.resource["output"]["after"] += ";"
    assert each.sync()["status"] == "unchanged"
    each.export(items([2, 1]))
    assert each.sync()["written"] == 0
    assert each.warehouse.query("SELECT n FROM log ORDER BY n") == [(0,), (2,)]
    assert each.resource_status()["state"] == "ok"


def test_the_service_refreshes_a_view_without_waiting_for_the_schedule(pg):
    pg.configure(output={"after": "REFRESH MATERIALIZED VIEW total"}, settle="0s")
    pg.connection["schedule"] = "1h"
    pg.export(items([1, 2]))
    with pg.serve():
        eventually(lambda: pg.events("run.failed"))
        pg.warehouse.query("CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM r WITH NO DATA")
        eventually(lambda: pg.events("run.recovered"))
    assert pg.warehouse.query("SELECT * FROM total") == [(2,)]
    assert pg.statuses("runs").count("delivered") == 1
