"""Quotes and escapes in CSV: the settings, and the errors that name them."""

import pytest

SWALLOWING = 'id|name|qty\n1|"Big valve|10\n2|cap|20\n3|pipe 5"|30\n4|nut|40\n'


def names(site):
    return [data["name"] for data in site.live().values()]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_quote_that_swallows_rows_is_refused_until_a_setting_decides(site, delimiter):
    site.configure(path="r.csv")
    site.write(SWALLOWING.replace("|", delimiter))
    assert "line 2: a quoted cell holds what look like whole rows (set `quote: false`" in (
        site.fails("read.bad_record"))
    site.configure(quote=False, detectDeletes=True)
    site.sync()
    assert names(site) == ['"Big valve', "cap", 'pipe 5"', "nut"]
    site.configure(quote='"')
    site.sync()
    assert names(site) == ["Big valve|10\n2|cap|20\n3|pipe 5".replace("|", delimiter), "nut"]


def test_an_address_of_two_lines_is_one_cell(site):
    site.configure(path="r.csv")
    site.write('id,name,qty\n1,"12 Main St, Apt 4\nSalem, OR",5\n')
    site.sync()
    assert names(site) == ["12 Main St, Apt 4\nSalem, OR"]


@pytest.mark.parametrize("row, setting, name", [
    ('1,"Big" valve', {"quote": False}, '"Big" valve'),
    ('1,"Big valve', {"quote": False}, '"Big valve'),
    (r'1,"pipe 5\" long"', {"escape": "\\"}, 'pipe 5" long'),
    (r'1,"5\", 6\" and C:\\"', {"escape": "\\"}, '5", 6" and C:\\'),
    (r'1,"pipe 5\""', {"escape": "\\"}, 'pipe 5"'),
    (r"1,nuts\, bolts", {"escape": "\\"}, "nuts, bolts"),
    ("1,two\\\nlines", {"escape": "\\"}, "two\nlines"),
])
def test_the_error_names_the_setting_that_reads_the_file(site, row, setting, name):
    site.configure(path="r.csv")
    site.write(f"id,name\n{row}\n")
    assert f"set `{next(iter(setting))}: " in site.fails("read.bad_record")
    site.configure(**setting)
    site.sync()
    assert names(site) == [name]


def test_the_null_of_mysql_survives_the_escape(site):
    site.configure(path="r.tsv", quote=False, escape="\\", nulls=["\\N"])
    site.fields(name="string")
    site.write("id\tname\n1\t\\N\n2\ta\\\tb\\\\\n")
    site.sync()
    assert site.column("name") == [None, "a\tb\\"]


def test_another_quote(site):
    site.configure(path="r.csv", quote="'", escape="'")
    site.write("'id','name'\n1,'a, ''b'' \"c'\n")
    site.sync()
    assert names(site) == ["a, 'b' \"c"]


def test_a_header_with_a_stray_quote_is_not_read_as_one_column(site):
    site.configure(path="r.csv", key=None)
    site.write('id,"Big" name\n1,x\n')
    assert "`quote: false`" in site.fails("read.header")


@pytest.mark.parametrize("settings, words", [
    ({"quote": True}, "`quote` must be false, or one character"),
    ({"escape": "ab"}, "`escape` must be one character"),
    ({"escape": ";", "delimiter": ";"}, "`delimiter` must differ"),
    ({"footerRows": 1001}, "at most 1,000"),
    ({"path": "r.jsonl", "skipRows": 1}, "`skipRows` is only for `format: csv`"),
])
def test_wrong_settings(site, settings, words):
    site.configure(**{"path": "r.csv", **settings})
    assert words in site.problems()
