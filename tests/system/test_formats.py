"""Fixed width, XML and zip."""

import io
import zipfile

import pytest
import yaml

from tests.support.site import Installation
from tests.system.test_xlsx import save

PARTS = [(7, "Bolt M6", "1.50", "open"), (12, "Größe 9 nut", "120.25", ""),
         (130, "Washer", "3.00", "closed"), (131, "Pin", "0.75", "open")]
COLUMNS = {"id": "1-5", "name": "7-20", "price": "21-28", "state": "30-35"}


def lines(pattern="{:>5} {:<14}{:>8} {:<6}", parts=PARTS):
    return "".join(pattern.format(*part).rstrip() + "\n" for part in parts)


def initialised(site, name):
    fresh = Installation(site.folder / "fresh", {}, "siphon.yaml")
    fresh.writes_config = False
    fresh.run("init", "--from", str(site.exports / name))
    written = [run["written"] for run in fresh.json("sync")["runs"]]
    return yaml.safe_load(fresh.file.read_text())["connections"]["files"]["resources"], written


@pytest.fixture
def fixed(site):
    site.configure(path="r.txt", format="fixed", columns=dict(COLUMNS), output={"fields": "auto"})
    site.write(lines())
    site.sync()
    return site


def test_lines_are_cut_by_characters_and_may_lack_trailing_blanks(fixed):
    assert fixed.rows("id, name, price, state", "id < 100") == [
        (12, "Größe 9 nut", 120.25, None), (7, "Bolt M6", 1.5, "open")]
    fixed.write(lines(parts=[*PARTS, (99999, "Name of 14 ch.", "12345.67", "x")])
                .replace("\n", "   \r\n") + "\n" + lines(parts=[("Total", "", "12471.17", "")]))
    assert fixed.sync()["written"] == 1


@pytest.mark.parametrize("pattern", [
    "{:>5} {:<14}{:>8} {:<6}EUR", "{:>6} {:<14}{:>8} {:<6}", "{:>5} {:<16}{:>8} {:<6}",
    "{:>5} {:<13}{:>8} {:<6}", "{:>4} {:<14}{:>8} {:<6}"])
def test_a_layout_that_has_moved_is_held(fixed, pattern):
    before = fixed.live()
    fixed.write(lines(pattern))
    assert "correct `columns`" in fixed.run("sync", exit=3).stdout
    assert "LAYOUT" in [change[0] for change in fixed.held()] and fixed.live() == before


def test_a_held_layout_is_corrected_or_accepted(fixed):
    fixed.write(lines("{:>5} {:<14}{:>8} {:<6}EUR"))
    fixed.sync(exit=3)
    fixed.accept()
    fixed.write(lines("{:>5} {:<16}{:>8} {:<6}EUR"))
    fixed.sync(exit=3)
    fixed.resource["columns"].update(name="7-22", price="23-30", state="32-37")
    fixed.run("drift", "reject", "c/r", "--yes")
    fixed.sync()
    assert fixed.column("price", "id = 12") == [120.25]
    fixed.resource["columns"].update(name="7-23", state="x")
    assert "overlap" in fixed.problems() and "positions from 1" in fixed.problems()


@pytest.mark.parametrize("top, names", [
    ("", [f"column_{i}" for i in range(1, 5)]),
    ("Parts of 2026\n\n   Nr Part name        Price State\n----- ------------- ------- ------\n",
     ["Nr", "Part name", "Price", "State"])])
def test_init_proposes_columns(site, top, names):
    site.write(top + lines(), "r.txt")
    resources, written = initialised(site, "r.txt")
    assert list(resources["r"]["columns"]) == names and written == [4]


def test_a_cut_line_or_cell_is_a_lasting_warning(fixed):
    fixed.configure(detectDeletes=True, maxDeletes="100%")
    fixed.write(lines()[:lines().index("20.25")])
    fixed.sync()
    assert "file.cut" in fixed.warnings() and len(fixed.live()) == 4
    fixed.write(lines())
    fixed.resource["columns"].update(state="30-33")
    fixed.sync()
    assert fixed.warnings() == {"cells.cut": (1, ["state"])}


def stock(numbers):
    return "".join(f"{1000 + i:<8}{PARTS[i % 4][1]:<20}{i * 37:>6}{i * 13.25:>10.2f}\n"
                   for i in numbers)


HEADER = f"{'ID':<8}{'NAME':<20}{'Q1':>6}{'PRICE':>10}\n"


@pytest.mark.parametrize("text", [
    HEADER + "\n".join(stock(range(i, j)) for i, j in [(0, 4), (4, 8), (8, 18), (18, 20)]),
    "STOCK REPORT\n" + HEADER + stock(range(20)) + "\nEnd of report\n",
    "\f".join(f"STOCK REPORT{f'PAGE {i + 1}':>32}\n\n{HEADER}{'-' * 44}\n"
              + stock(range(i, i + 5)) for i in range(0, 20, 5)),
    f"{'ID':<11} {'NAME':<20} {'Q1':<11} PRICE\n{'-' * 11} {'-' * 20} {'-' * 11} {'-' * 11}\n"
    + "".join(f"{i:>11} {'Pin':<20} {i:>11} {i:>11}\n" for i in range(20))
    + "\n(20 rows affected)\n",
], ids=["groups", "title and footer", "pages", "sqlcmd"])
def test_init_finds_the_records_of_a_report(site, text):
    site.write(text, "r.txt")
    resources, written = initialised(site, "r.txt")
    assert list(resources["r"]["columns"]) == ["ID", "NAME", "Q1", "PRICE"] and written == [20]


ORDER = '<o:order id="{}"><note>\n  a &amp; <![CDATA[b]]>\n</note>{}</o:order>'
LINE = '<line><sku>007</sku><price cur="EUR">1.50</price></line>'


def orders(*counts, head='<?xml version="1.0"?>'):
    body = "".join(ORDER.format(i, LINE * count) for i, count in enumerate(counts))
    return f'{head}\n<orders xmlns:o="urn:x"><made>today</made>{body}</orders>'


@pytest.fixture
def xml(site):
    site.configure(path="r.xml", records="orders.order", key="@id", detectDeletes=True)
    return site


def test_one_child_against_several_is_no_drift(xml):
    line = {"sku": "007", "price": {"@cur": "EUR", "#text": "1.50"}}
    for counts in (1, 2), (1, 1), (3, 1):
        xml.write(orders(*counts))
        xml.sync()
        assert xml.live() == {str(i): {"@id": str(i), "note": "a & b", "line": [line] * count}
                              for i, count in enumerate(counts)}
    assert not xml.events("schema.drift")
    resources, written = initialised(xml, "r.xml")
    assert (resources["r"]["records"], resources["r"]["arrays"]) == ("orders.order", ["line"])
    assert written == [2]


def test_arrays_says_so_beforehand(xml):
    xml.configure(arrays=["line"])
    for counts in (1, 1), (2, 1), ():
        xml.write(orders(*counts))
        xml.sync()
    assert not xml.events("schema.drift") and not xml.live()
    xml.write(orders(1, 1).replace("o:order", "o:purchase"))
    assert "records: orders.purchase" in xml.fails("read.records")


def test_only_a_document_without_records_or_errors_is_an_empty_export(xml):
    xml.write(orders(1, 1))
    xml.sync()
    for text in (orders(1).replace("o:order", "o:purchase"),
                 orders().replace("<made>today</made>", "<error>Timeout</error>")):
        xml.write(text)
        xml.fails("read.records")
    xml.configure(records="export.orders.order")
    xml.write('<export><meta><p n="a"/><p n="b"/></meta><orders/></export>')
    assert xml.sync()["read"] == 0


def test_a_child_that_repeats_in_a_later_file_is_an_array_in_all(xml):
    xml.configure(path="r*.xml", files="all")
    xml.write(orders(1), "r1.xml")
    xml.write(orders(2).replace('"0"', '"1"'), "r2.xml")
    xml.sync()
    assert [type(data["line"]) for data in xml.live().values()] == [list, list]


@pytest.mark.parametrize("declared, saved, text", [
    ("windows-1252", "cp1252", "€ Größe"), ("ISO-8859-1", "latin1", "Größe"),
    ("Shift_JIS", "cp932", "東京"), ("UTF-16", "utf-16", "€"), ("UTF-16", "utf-16be", "€"),
    ("utf-16", "utf-8", "€"), ("UTF-8", "utf-8-sig", "€")])
def test_the_declared_encoding_counts(xml, declared, saved, text):
    xml.write(orders(0, head=f'<?xml version="1.0" encoding="{declared}"?>')
              .replace("a &amp; ", text).encode(saved))
    xml.sync()
    assert xml.live()["0"]["note"] == f"{text}b"


def test_entities_are_bounded_and_nothing_is_fetched(xml):
    def write(doctype):
        xml.write(orders(0, head=f"<!DOCTYPE orders {doctype}>").replace("&amp;", "&e9;"))
    write('SYSTEM "orders.dtd" [<!ENTITY e9 "and">]')
    xml.sync()
    assert xml.live()["0"]["note"] == "a and b"
    xml.write("outside", "other.txt")
    for doctype in f'[<!ENTITY e9 SYSTEM "{xml.exports}/other.txt">]', 'SYSTEM "orders.dtd"':
        write(doctype)
        assert "nothing is fetched" in xml.fails("read.xml")
    write('[<!ENTITY e0 "ten bytes.">' + "".join(
        f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9)) + "]")
    xml.fails("read.limit")
    xml.write(orders(1, 1)[:-9])
    xml.fails("read.xml")
    xml.write(orders(1).replace("<sku>", "<a>" * 40 + "</a>" * 40 + "<sku>"))
    assert "nest deeper" in xml.run("sync", exit=1).stderr


def pack(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_members(site):
    debris = {"out/": "", "__MACOSX/out/._a.csv": "\0\5", "out/.DS_Store": "\0"}
    site.configure(path="r.zip", detectDeletes=True)
    site.write(pack({**debris, "out/a.csv": "id,v\n1,a\n"}))
    assert site.sync()["written"] == 1
    save(site.exports / "b.xlsx", [["id", "v"], [3, "c"]])
    site.write(pack({"a-10.CSV": "id,v\n1,last\n", "a-9.csv": "id,v\n1,a\n2,b\n", **debris,
                     "b.xlsx": (site.exports / "b.xlsx").read_bytes()}))
    assert "a-9.csv" in site.fails("read.member")
    site.configure(member="*.json")
    site.fails("read.member")
    site.configure(member="*.csv")
    site.sync()
    assert [data["v"] for data in site.live().values()] == ["last", "b"]
    resources, written = initialised(site, "r.zip")
    assert (list(resources), written) == (["a_10", "a_9", "b"], [1, 2, 1])


def test_a_members_name_has_its_folder_and_may_be_in_a_code_page(site):
    site.configure(path="r.zip", member="Bestände.csv")
    site.write(pack({"BestXnde.csv": "id\n1\n", "old/BestXnde.csv": "id\n2\n"})
               .replace(b"BestXnde", b"Best\x84nde"))
    site.sync()
    assert list(site.live()) == ["1"]


def test_damage_is_refused(site):
    site.configure(path="r.zip")
    whole = pack({"a.csv": "id,v\n1,marker\n"}, zipfile.ZIP_STORED)
    flags, size = (whole.rindex(b"PK\1\2") + offset for offset in (8, 24))
    for content, code, words in [
            (whole.replace(b"marker", b"market"), "read.zip", "checksum"),
            (whole[:-30], "read.zip", "cut off"),
            (whole[:flags] + b"\1" + whole[flags + 1:], "read.zip", "encrypted"),
            (pack({"a.csv": "id\n1\n"}, zipfile.ZIP_BZIP2), "read.zip", "Deflate"),
            (whole[:size] + b"\0\0\0\x7f" + whole[size + 4:], "read.limit", "500 times")]:
        site.write(content)
        assert words in site.fails(code)
