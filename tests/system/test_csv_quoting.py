"""Quotes and escapes in CSV: the settings, and the errors that name them.

The tables of cases are in tests/unit/agent/format/csv_rows.c.
"""

SWALLOWING = 'id|name|qty\n1|"Big valve|10\n2|cap|20\n3|pipe 5"|30\n4|nut|40\n'


def names(site):
    return [data["name"] for data in site.live().values()]


def test_a_quote_that_swallows_rows_is_refused_until_a_setting_decides(site):
    site.configure(path="r.csv")
    site.write(SWALLOWING)
    assert "line 2: a quoted cell holds what look like whole rows (set `quote: false`" in (
        site.fails("read.bad_record"))
    site.configure(quote=False, detectDeletes=True)
    site.sync()
    assert names(site) == ['"Big valve', "cap", 'pipe 5"', "nut"]
    site.configure(quote='"')
    site.sync()
    assert names(site) == ["Big valve|10\n2|cap|20\n3|pipe 5", "nut"]


def test_the_error_names_the_setting_that_reads_the_file(site):
    site.configure(path="r.csv")
    site.write('id,name\n1,"pipe 5\\" long"\n')
    assert "set `escape: " in site.fails("read.bad_record")
    site.configure(escape="\\")
    site.sync()
    assert names(site) == ['pipe 5" long']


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


def test_wrong_settings(site):
    site.configure(path="r.csv", quote=True)
    assert "`quote` must be false, or one character" in site.problems()
