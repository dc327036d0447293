"""Rows of a CSV file that are not what they seem: titles, headers, units, totals and footers."""

import pytest

WORDS = "pump,north,on,auto\nfan,south,off,auto\nmixer,east,on,manual\n"
STOCK = "id,qty,price\nA,5,1.5\nB,7,2.25\n"


def write(site, content, **settings):
    site.configure(**{"path": "r.csv", **settings})
    site.write(content)


@pytest.mark.parametrize("content, words", [
    ("tag,area,,\n" + WORDS, "line 1 could be a title, or a header"),
    ("tag,area\n" + WORDS, "line 1 could be a title, or a header"),
    (("tag,area,,\n" + WORDS).replace("\n", "\r\r\n"), "line 1 could be a title, or a header"),
    ("7,,,\n" + WORDS, "line 1 could be a title, or a record"),
    (WORDS, "row of data"),
    ("pump,2026-03-01\nfan,2026-03-02\n", "row of data"),
])
def test_a_doubtful_header_is_refused(site, content, words):
    write(site, content, key=None)
    said = site.fails("read.header")
    assert words in said and "`headerRow" in said


def test_a_short_header_loads_once_it_is_named(site):
    write(site, "tag,area,,\n" + WORDS, key=None, headerRow=1)
    assert site.sync()["written"] == 3
    assert {"tag": "pump", "area": "north", "column_3": "on", "column_4": "auto"} in (
        site.live().values())


@pytest.mark.parametrize("content, noted", [
    ("Plant,North,,\ntag,area,qty,mode\npump,north,5,auto\n", False),
    ("Plant report,,,\ntag,area,state,mode\npump,north,on,auto\n", True),
])
def test_a_title_is_passed_over_with_a_note_if_nothing_confirms_it(site, content, noted):
    write(site, content, key=None)
    assert ("took line 2 as the header" in site.run("sync").stderr) == noted
    assert [data["tag"] for data in site.live().values()] == ["pump"]


@pytest.mark.parametrize("rows", [
    "code,pcs,EUR\n", ",count,each\n", "text,[1],(net)\n", "-,kg,\n", ",2025,2026\n",
    "---,---,---\n", "text,count,each\nmin,avg,max\n",
])
def test_units_under_the_header_need_a_setting(site, rows):
    write(site, STOCK.replace("\n", "\n" + rows, 1))
    count = rows.count("\n")
    assert f"`skipRows: {count}`" in site.fails("read.bad_record")
    site.configure(skipRows=count, output={"fields": "auto"})
    site.sync()
    assert site.rows("external_id, qty, price") == [("A", 5, 1.5), ("B", 7, 2.25)]


@pytest.mark.parametrize("row, settings", [
    ("C,n/a,#DIV/0!", {}), ("C,pending,pending", {}), ("C,some,3", {}),
    ("C,pcs,EUR", {"skipRows": 0}),
])
def test_a_first_record_with_words_in_it_is_a_record(site, row, settings):
    write(site, STOCK.replace("\n", f"\n{row}\n", 1), **settings)
    assert site.sync()["written"] == 3


@pytest.mark.parametrize("content", [
    STOCK + "id,price,qty\nC,1.5,9\n", STOCK + "ID,Qty,Cost\nC,9,1\n",
    STOCK + "id,menge,preis\nC,9,1\n", STOCK + "nr,menge,preis\nC,9,1\n",
    STOCK + "id,qty\nC,9\n", "id,qty,price\nid,price,qty\nC,1.5,9\n",
    "id,town,state\nA,Salem,OR\nId,State,Town\nB,OR,Bend\n",
    "id,2025,2026\nA,5,6\nB,7,8\nid,2026,2027\nC,7,8\n",
])
def test_a_joined_export_with_other_columns_fails_the_run(site, content):
    write(site, content, maxBadRecords=9)
    said = site.fails("read.header")
    assert "the header of another export" in said and "`files: all`" in said


def test_joined_exports_with_the_same_columns_load(site):
    write(site, "id,qty\n,kg\nA,5\nB,1\nTotal,6\nID, Qty\n,kg\nC,7\nid,qty\nD,9\nTotal,16\n",
          skipRows=1)
    site.sync()
    assert {key: data["qty"] for key, data in site.live().items()} == {
        "A": "5", "B": "1", "C": "7", "D": "9"}


def test_a_record_that_holds_names_loads_once_the_header_is_named(site):
    write(site, "id,type,note\nA,x,y\ntype,note,z\n")
    assert "`headerRow: 1`" in site.fails("read.header")
    site.configure(headerRow=1)
    assert site.sync()["written"] == 2


@pytest.mark.parametrize("content", [
    STOCK + "Total,12,3.75\n", STOCK + ",,\nGrand total:,12,\n\n,,\n", STOCK + ",Total,3.75",
    STOCK + "Total (2 rows),12,1.88\n", STOCK + "Total,2,3.76\n",
    "id;sum\nA;1.200,50 €\nB;-0,25 €\nSumme;1.200,25 €\n",
    'id,sum\nA,"$1,200.50"\nB,($0.25)\nTOTAL,"$1,200.25"\n',
])
def test_a_last_row_of_totals_is_left_out_with_a_note(site, content):
    write(site, content)
    assert "left out the totals on line" in site.run("sync").stderr
    assert list(site.live()) == ["A", "B"]


@pytest.mark.parametrize("content, settings", [
    (STOCK + "Total,3,9\n", {}), (STOCK + "C,12,3.75\n", {}),
    (STOCK + "Total,3,9\nC,1,1\n", {}), (STOCK + "Total,12,3.75\n", {"footerRows": 0}),
    ("id,name,qty\n1,a,5\n2,b,7\n3,Total,12\n", {}), ("id,qty\nA,0\nB,0\nTotal,0\n", {}),
    ("id,town,qty\nShell,Hague,5\nTotal,Paris,5\n", {}),
    ("id,area,qty\nSoap,N,2\nBrush,N,3\nColgate Total,S,5\n", {}),
    ("id,claims\nA,0\nB,1\nTotal Wine,1\n", {}),
])
def test_a_record_that_resembles_totals_is_loaded(site, content, settings):
    write(site, content, **settings)
    assert site.run("sync").stderr == ""
    assert len(site.live()) == content.count("\n") - 1


@pytest.mark.parametrize("footer", ["Total,12,99\n", "\n2 rows\n", 'End\n"Printed" today\n\n'])
def test_other_footers_need_a_setting(site, footer):
    write(site, STOCK + footer)
    assert "`footerRows" in site.fails("read.bad_record")
    site.configure(footerRows=len(footer.strip().splitlines()))
    site.sync()
    assert list(site.live()) == ["A", "B"]


def test_a_filter_still_takes_out_totals_and_units(site):
    write(site, "id,qty,price\nunit,kg,EUR\nA,5,1\nB,7,2\nTotal,12,99\n",
          transform=[{"filter": {"field": "id", "notIn": ["unit", "Total"]}}])
    site.sync()
    assert list(site.live()) == ["A", "B"]


@pytest.mark.parametrize("setting", ["skipRows", "footerRows"])
def test_rows_behind_a_stray_quote_are_not_left_out_as_one(site, setting):
    write(site, 'id,qty\nA,"5\nB,7\nEnd\n', **{setting: 1})
    assert "line 2" in site.fails("read.bad_record")


@pytest.mark.parametrize("content", [
    "id,lead,zinc\nA,1.2,3\nB,1.3,4\nC,<0.1,<0.5\nD,1.1,2\n",
    "id,lead,zinc\nC,<0.1,<0.5\nA,1.2,3\nB,1.3,4\nD,1.1,2\n",
    "id,status,days\nann,open,3\nbob,open,4\nstatus,new,pending\ndi,open,2\n",
])
def test_a_record_with_text_among_numbers_is_no_header(site, content):
    write(site, content)
    assert site.sync()["written"] == 4


def test_a_subtotal_is_no_record(site):
    write(site, STOCK + "Subtotal,12,3.75\nC,1,1\nD,2,2\nTotal,15,6.75\n")
    assert "line 4: the row is a subtotal" in site.fails("read.bad_record")
    site.configure(maxBadRecords=2)
    assert site.sync()["rejected"] == 2 and list(site.live()) == ["A", "B", "C", "D"]


def test_totals_that_were_loaded_go_once_they_are_known(each):
    write(each, STOCK + "Total,12,3.75\n", footerRows=0)
    each.sync()
    each.configure(footerRows=None)
    assert each.sync()["deleted"] == 1 and list(each.live()) == ["A", "B"]
    each.write(STOCK + "C,1,1\nTotal,12,3.75\n")
    assert "labelled as a total" in each.fails("read.bad_record")
    each.write(STOCK + "C,1,1\nTotal,13,4.75\n")
    assert each.sync()["deleted"] == 0


@pytest.mark.parametrize("setting, content", [
    ("footerRows", STOCK + "2 rows\n"), ("footerRows", STOCK + "Total,9,9\n"),
    ("skipRows", STOCK.replace("\n", "\n,pcs,EUR\n", 1)),
])
def test_a_record_is_not_left_out_in_place_of_a_row_that_has_gone(site, setting, content):
    write(site, content, detectDeletes=True, **{setting: 1})
    site.sync()
    site.write(STOCK)
    assert f"`{setting}` would leave out" in site.fails("read.bad_record")
    site.configure(**{setting: None})
    assert site.sync()["deleted"] == 0 and list(site.live()) == ["A", "B"]


def test_a_footer_may_always_look_like_a_record(site):
    for qty in (12, 13):
        write(site, STOCK + f"All,{qty},3\n", footerRows=1)
        site.sync()
    assert list(site.live()) == ["A", "B"]
