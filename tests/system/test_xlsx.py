"""Workbooks, as openpyxl and XlsxWriter save them, and as no library would."""

import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
import yaml

from tests.support.site import Installation

HEADER = ["id", "name", "price", "due", "at", "ok"]
ROWS = [[i, f"Bolt {i}", i * 1.125, date(2026, 1, i), datetime(2026, 1, i, 8, 30), i > 1]
        for i in range(1, 6)]


def save(path, *sheets, merge=(), edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Page {number + 1}", number)
        for row in rows:
            sheet.append(row)
    for cells in merge:
        book.worksheets[0].merge_cells(cells)
    edit(book.worksheets[0])
    book.save(path)


def write_parts(path, rows, strings="", styles="", workbook=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", f'<workbook>{workbook}<sheet name="S" r:id="1"/>'
                                            "</workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels",
                         '<R><Relationship Id="1" Type="/worksheet" Target="/xl/S.xml"/></R>')
        archive.writestr("xl/s.xml",
                         f"<x:worksheet><x:sheetData>{rows}</x:sheetData></x:worksheet>")
        archive.writestr("xl/sharedStrings.xml", f"<sst>{strings}</sst>")
        archive.writestr("xl/styles.xml", f"<styleSheet>{styles}</styleSheet>")


@pytest.fixture
def book(site):
    site.configure(path="r.xlsx", output={"fields": "auto"})
    return site.exports / "r.xlsx"


def table(site):
    names = [name for name in site.warehouse.columns("r") if name not in (
        "data", "connection_id", "resource_key", "external_id") and name[0] != "_"]
    return names, site.rows(", ".join(names), "_siphon_deleted_at IS NULL")


@pytest.mark.parametrize("layout", ["plain", "report", "writer", "1904", "inline"])
def test_a_sheet_gives_the_columns_of_a_clean_csv(pg, layout):
    pg.configure(path="r.*", files="latest", output={"fields": "auto"}, detectDeletes=True)
    pg.write("".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]), "r.csv")
    pg.sync()
    clean, path = table(pg), pg.exports / "r.xlsx"
    if layout == "plain":
        save(path, [HEADER, *ROWS])
    elif layout == "report":
        spaced = [[None, None, *row[:2], None, *row[2:]] for row in
                  [HEADER, *ROWS[:2], [], *ROWS[2:], ["Total", None, 16.875]]]
        save(path, [["Stock report"], ["Printed", date(2026, 3, 25)], [], *spaced], merge=["A1:I1"])
    else:
        with xlsxwriter.Workbook(path, {"date_1904": layout == "1904",
                                        "constant_memory": layout == "inline"}) as made:
            sheet = made.add_worksheet()
            formats = [None] * 3 + [made.add_format({"num_format": code}) for code in (
                "dd/mm/yyyy", "[$-409]m/d/yy\\ h:mm\\ AM/PM;@", "General")]
            for y, row in enumerate([HEADER, *ROWS]):
                for x, value in enumerate(row):
                    sheet.write(y, x, value, formats[x])
                    if (y, x) == (1, 1):
                        sheet.write_rich_string(y, x, "Bolt", made.add_format({"bold": 1}), " 1")
    run = pg.sync()
    assert (run["read"], run["deleted"], run["castErrors"]) == (5, 0, 0) and table(pg) == clean
    assert not pg.events("schema.drift") and not pg.events("values.drift") and not pg.warnings()


def test_values_are_what_was_typed(site, book):
    cells = [(0.1 + 0.2, "General", Decimal("0.3")), (1.234, "0.00", Decimal("1.234")),
             (1e-7, "0.00E+00", Decimal("0.0000001")), (42, "00000", "00042"), ("007", "@", "007"),
             (1234567, r"000\-0000", "123-4567"), (0.25, "0%", Decimal("0.25")),
             (5, '0.0 "days"', 5), (2**53 - 1, "0", 2**53 - 1), ("a\r\nb", "@", "a\r\nb"),
             (time(8, 30), "h:mm", "08:30:00"), (timedelta(hours=30.5), "[h]:mm", "30:30:00"),
             (59, "d-mmm-yy", "1900-02-28"), (46106.999999999, "yyyy-mm-dd", "2026-03-26"),
             (46106.5, "yyyy-mm-dd", "2026-03-25T12:00:00")]
    with xlsxwriter.Workbook(book) as made:
        sheet = made.add_worksheet()
        for x, (value, code, _) in enumerate([(1, "General", 1), *cells]):
            sheet.write(0, x, f"c{x}" if x else "id")
            sheet.write(1, x, value, made.add_format({"num_format": code}))
    site.configure(decimalMark=",")
    assert site.sync()["castErrors"] == 0
    assert list(site.live()["1"].values())[1:] == [cell[2] for cell in cells]
    assert site.column("c2") == [1.234]


def test_numbers_in_a_column_of_codes_are_no_drift(site, book):
    for codes in (["A1", 12], [13, 1.5], ["B", "C"]):
        save(book, [["id", "code"], *map(list, enumerate(codes))])
        site.sync()
        assert site.column("code") == list(map(str, codes))


@pytest.mark.parametrize("rows, merge, names", [
    ([["id", "Q1", None, "Q2"], [None, "qty", "sum", "qty", "sum"]], ["A1:A2", "B1:C1", "D1:E1"],
     ["id", "q1_qty", "q1_sum", "q2_qty", "q2_sum"]),
    ([["id", "Q1", None, "Q2"], [None, "qty", "sum", "qty", "sum"]], ["B1:C1", "D1:E1"],
     ["id", "q1_qty", "q1_sum", "q2_qty", "q2_sum"]),
    ([["Report"], [None, "Q1", None, "Q2"], ["id", "qty", "sum", "qty", "sum"]],
     ["A1:E1", "B2:C2", "D2:E2"], ["id", "q1_qty", "q1_sum", "q2_qty", "q2_sum"]),
    ([["Report"], ["id", "a", "b", "c", "d"], []], ["A1:E1", "A2:A3"], ["id", *"abcd"]),
    ([["id", "size", None, "c", "d"]], ["B1:C1"], ["id", "size", "size_2", "c", "d"]),
])
def test_merged_headers(site, book, rows, merge, names):
    for more in range(2):
        save(book, rows + [[i, 2, 3, 4, 5] for i in range(3 + more)], merge=merge)
        site.sync()
        assert table(site) == (names, [(i, 2, 3, 4, 5) for i in range(3 + more)])


def test_units_and_doubtful_totals_name_their_setting(site, book):
    rows = [["id", "qty", "price"], [None, "pcs", "EUR"], ["A", 5, 1.5], ["B", 7, 2.25],
            ["Total", 12, 99]]
    save(book, rows[:-1])
    assert "left out the units on line 2" in site.run("sync", "--dry-run").stderr
    rows[1][0] = "Part"
    save(book, rows)
    assert "skipRows: 1" in site.run("sync", exit=1).stderr
    site.configure(skipRows=1)
    assert "r.xlsx: line 5" in (said := site.run("sync", exit=1).stderr)
    assert "footerRows: 1" in said
    site.configure(footerRows=1)
    assert site.sync()["written"] == 2


def test_formulas(site, book):
    def write(*results):
        with xlsxwriter.Workbook(book) as made:
            sheet = made.add_worksheet()
            sheet.write_row(0, 0, ["id", "n"])
            for y, result in enumerate(results, 1):
                sheet.write(y, 0, y)
                sheet.write_formula(y, 1, "=A2*2", None, *result)
    write([2], ["#N/A"], ["#DIV/0!"])
    site.sync()
    assert site.column("n") == [2, None, None] and site.warnings() == {"cells.errors": (2, ["n"])}
    site.configure(nulls=["#N/A", "#DIV/0!"])
    site.sync()
    assert not site.warnings()
    write([2], [])
    assert "line 3: a formula has no stored result" in site.run("sync", exit=1).stderr
    save(book, [["id", "n"], [1, "=A2*2"]])
    assert "a formula has no stored result" in site.run("sync", exit=1).stderr


def test_cells_without_references_and_strings_with_a_guide(site, book):
    write_parts(book, '<x:row><x:c t="s"><x:v>0</x:v></x:c><x:c t="str"><x:v>v</x:v></x:c></x:row>'
                '<x:row r="9"><x:c r="B9" t="s"><x:v>1</x:v></x:c><x:c r="A9"><x:v>7.0</x:v></x:c>'
                '</x:row><x:row><x:c><x:v>8</x:v></x:c><x:c t="d"><x:v>2026-03-25</x:v></x:c>'
                "</x:row>", "<si><t>id</t></si><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>")
    site.sync()
    assert site.rows("external_id, v") == [("7", "東京"), ("8", "2026-03-25")]


def test_strings_that_do_not_fit_in_memory_and_a_workbook_that_swells(site, book):
    def write(strings, numbers):
        write_parts(book, '<row><c t="str"><v>id</v></c><c t="str"><v>v</v></c></row>' + "".join(
            f'<row><c><v>{n}</v></c><c t="s"><v>{n}</v></c></row>' for n in numbers),
            "".join(f"<si><t>{text}</t></si>" for text in strings))
    write((f"{n:05}" * 2000 for n in range(2500)), [2499, 0, 1700, 1])
    site.sync()
    assert site.column("substr(v, -5)") == ["00000", "00001", "01700", "02499"]
    write(["x" * 2_000_000], [0] * 5000)
    site.fails("read.limit")


def test_sheets(site, book, tmp_path):
    save(book, [HEADER, *ROWS], [["id", "n"], [1, 2]], [["Notes"]])
    (site.exports / "~$r.xlsx").write_bytes(b"\5admin")
    site.configure(path="*.xlsx", files="latest")
    assert "Page 1, Page 2, Page 3" in site.fails("read.sheet")
    site.configure(sheet="Page 9")
    assert "Did you mean" in site.fails("read.sheet")
    site.configure(sheet=2)
    assert site.sync()["written"] == 1
    assert [column["name"] for column in site.json("introspect", "c")["tables"][0]["columns"]] == [
        "id", "n"]

    fresh = Installation(tmp_path / "fresh", {}, "siphon.yaml")
    fresh.writes_config = False
    assert "left `Page 3` out" in fresh.run("init", "--from", str(book)).stderr
    resources = yaml.safe_load(fresh.file.read_text())["connections"]["files"]["resources"]
    assert {key: each["sheet"] for key, each in resources.items()} == {
        "page_1": "Page 1", "page_2": "Page 2"}
    assert [run["written"] for run in fresh.json("sync")["runs"]] == [5, 1]

    save(book, [["a"], [1]], [["id", "n"], [2, 3]],
         edit=lambda sheet: setattr(sheet, "sheet_state", "hidden"))
    site.configure(sheet=None)
    assert site.sync()["written"] == 1


OLE = bytes.fromhex("d0cf11e0a1b11ae1").ljust(1024, b"\0")


@pytest.mark.parametrize("content, words", [
    (OLE + "EncryptedPackage".encode("utf-16le"), "encrypted"), (OLE, "old .xls"),
    (b"<HTML><table>", "web page"), (b"id\tv\n1\t2\n", "format: csv"), (b"", "empty"),
    (b'<?xml version="1.0"?><Workbook><Table>', "Excel 2003"), (b"PK\3\4 and no more", "cut off")])
def test_what_is_no_workbook_is_named(site, content, words):
    site.configure(path="r.xls")
    site.write(content)
    assert words in site.run("sync", exit=1).stderr


def test_numbers_under_a_merged_name_are_part_of_the_header(site, book):
    save(book, [["id", "Week"], [None, 1, 2], [7, 5, 6], [8, 3, 4]], merge=["A1:A2", "B1:C1"])
    site.sync()
    assert site.live()["7"] == {"id": 7, "Week 1": 5, "Week 2": 6} and len(site.live()) == 2
