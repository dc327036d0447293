"""Rows of a CSV file that are not what they seem: titles, headers, units, totals and footers.

The tables of cases are in tests/unit/agent/format.
"""

import pytest

WORDS = "pump,north,on,auto\nfan,south,off,auto\nmixer,east,on,manual\n"
STOCK = "id,qty,price\nA,5,1.5\nB,7,2.25\n"


def write(site, content, **settings):
    site.configure(**{"path": "r.csv", **settings})
    site.write(content)


def test_a_doubtful_header_is_refused(site):
    write(site, "tag,area,,\n" + WORDS, key=None)
    said = site.fails("read.header")
    assert "line 1 could be a title, or a header" in said and "`headerRow" in said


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


def test_units_under_the_header_need_a_setting(site):
    write(site, STOCK.replace("\n", "\ncode,pcs,EUR\n", 1))
    assert "`skipRows: 1`" in site.fails("read.bad_record")
    site.configure(skipRows=1, output={"fields": "auto"})
    site.sync()
    assert site.rows("external_id, qty, price") == [("A", 5, 1.5), ("B", 7, 2.25)]


def test_a_first_record_with_words_in_it_is_a_record(site):
    write(site, STOCK.replace("\n", "\nC,pcs,EUR\n", 1), skipRows=0)
    assert site.sync()["written"] == 3


def test_a_joined_export_with_other_columns_fails_the_run(site):
    write(site, STOCK + "id,price,qty\nC,1.5,9\n", maxBadRecords=9)
    said = site.fails("read.header")
    assert "the header of another export" in said and "`files: all`" in said


def test_joined_exports_with_the_same_columns_load(site):
    write(site, "id,qty\n,kg\nA,5\nB,1\nTotal,6\nID, Qty\n,kg\nC,7\nid,qty\nD,9\nTotal,16\n",
          skipRows=1)
    site.sync()
    assert {key: data["qty"] for key, data in site.live().items()} == {
        "A": "5", "B": "1", "C": "7", "D": "9"}


def test_a_last_row_of_totals_is_left_out_with_a_note(site):
    write(site, STOCK + "Total,12,3.75\n")
    assert "left out the totals on line" in site.run("sync").stderr
    assert list(site.live()) == ["A", "B"]


def test_a_record_that_resembles_totals_is_loaded(site):
    write(site, STOCK + "Total,3,9\n")
    assert site.run("sync").stderr == ""
    assert len(site.live()) == 3


def test_other_footers_need_a_setting(site):
    write(site, STOCK + 'End\n"Printed" today\n\n')
    assert "`footerRows" in site.fails("read.bad_record")
    site.configure(footerRows=2)
    site.sync()
    assert list(site.live()) == ["A", "B"]


def test_a_filter_still_takes_out_totals_and_units(site):
    write(site, "id,qty,price\nunit,kg,EUR\nA,5,1\nB,7,2\nTotal,12,99\n",
          transform=[{"filter": {"field": "id", "notIn": ["unit", "Total"]}}])
    site.sync()
    assert list(site.live()) == ["A", "B"]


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
