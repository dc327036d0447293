"""Ways in which other loaders have lost or garbled data without a word."""

import os

import pytest

from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse
from tests.support.web import Answer, Web
from tests.system import test_postgres_source
from tests.system.test_database_sources import attach

plant, legacy = test_postgres_source.plant, test_postgres_source.legacy


@pytest.fixture(params=["pg", "site"], ids=["postgres", "sqlite"])
def both(request):
    return request.getfixturevalue(request.param)


def load_csv(site, text):
    site.configure(path="r.csv", output={"fields": "auto"})
    site.write(text)
    site.sync()


def export_in_turn(site, names, step=60):
    """Each file has record 1, with the file's name, and is `step` seconds newer than the last."""
    for turn, name in enumerate(names):
        site.export([{"id": 1, "v": f"from {name}"}], f"r-{name}.jsonl")
        os.utime(site.exports / f"r-{name}.jsonl", (0, 1_700_000_000 + turn * step))


@pytest.mark.parametrize("files", ["latest", "new", "all"])
@pytest.mark.parametrize("names", [
    ["9", "10"], ["2026-9-30", "2026-10-1"], ["31.01.2026", "01.02.2026"],
    ["12-31-2025", "1-2-2026"], ["31012026_2359", "01022026_0005"], ["202603251400", "20260326"],
    ["2026-03-25-2030", "2026-04-01-1930"], ["01012099", "01012100"],
    ["1899999999", "1900000000"]], ids=" ".join)
def test_the_later_file_wins_however_its_name_counts(site, files, names):
    site.configure(path="r-*.jsonl", files=files)
    export_in_turn(site, names, step=-60)
    site.run("sync")
    assert site.live()["1"]["v"] == f"from {names[-1]}"


@pytest.mark.parametrize("names", [["02.01.2026", "01.02.2026"], ["01.02.2026", "02.01.2026"]])
def test_names_that_read_two_ways_are_settled_by_when_they_were_written(site, names):
    site.configure(path="r-*.jsonl", files="latest")
    export_in_turn(site, names, step=0)
    assert "`path`" in site.fails("source.ambiguous")
    export_in_turn(site, names)
    site.sync()
    assert site.live()["1"]["v"] == f"from {names[-1]}"


@pytest.mark.parametrize("encoding, name", [
    ("windows-1252", "Müller"), ("latin1", "5 €"), ("windows-1251", "Москва"), ("gbk", "北京")])
def test_an_export_that_turns_to_utf8_is_not_garbled(site, encoding, name):
    site.configure(path="r.csv", encoding=encoding)
    site.write(f"id,name\n1,{name}\n" + "".join(f"{i},x\n" for i in range(2, 30_000)))
    said = site.fails("read.encoding")
    assert "is UTF-8" in said and "Remove `encoding`" in said
    site.configure(encoding="utf-8")
    site.sync()
    assert site.live()["1"]["name"] == name


@pytest.mark.parametrize("encoding, name", [
    ("windows-1252", "2×½"), ("windows-1252", "Ã© is how é breaks"), ("gbk", "女"),
    ("latin1", "Müller"), ("utf-16le", "plain")])
def test_what_is_utf8_only_by_chance_loads(site, encoding, name):
    site.configure(path="r.csv", encoding=encoding)
    site.write(f"id,name\n1,{name}\n".encode(encoding))
    site.sync()
    assert site.live()["1"]["name"] == name


@pytest.mark.parametrize("encoding", ["latin1", "ISO-8859-15"])
def test_the_marks_of_windows_do_not_become_control_characters(site, encoding):
    site.configure(path="r.csv", encoding=encoding)
    site.write("id,name\n1,5 € – Škoda\n".encode("cp1252"))
    assert "windows-1252" in site.fails("read.encoding")
    site.configure(encoding="windows-1252")
    site.sync()
    assert site.live()["1"]["name"] == "5 € – Škoda"


def test_a_cell_in_another_encoding_than_its_table_is_a_bad_record(site, legacy):
    legacy(b"CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES "
           b"(1, 'Ren\xe9'), (2, 'Ren\xc3\xa9'), (3, '5 \x80')")
    site.configure(encoding="latin1")
    assert "`encoding`" in site.fails("read.bad_record")
    site.configure(maxBadRecords=2)
    site.sync()
    assert site.live() == {"1": {"id": 1, "name": "René"}}


@pytest.mark.parametrize("answer", [
    Answer({"items": [{"id": 1}], "timed_out": True}),
    Answer({"items": [{"id": 1}], "total_count": 1, "incomplete_results": True}),
    Answer({"items": [{"id": 1}], "_shards": {"failed": 1}}),
    Answer({"items": []}, 202)], ids=["timed out", "incomplete", "shards", "not ready"])
def test_an_answer_that_admits_to_being_partial_deletes_nothing(site, answer):
    whole = Answer({"items": [{"id": 1}, {"id": 2}], "timed_out": False,
                    "incomplete_results": False, "_shards": {"total": 5, "failed": 0}})
    with Web() as web:
        site.source({"type": "http", "url": web.url}, path="/items", records="items", key="id",
                    detectDeletes=True)
        for web.answer, warnings in [(lambda request: whole, []),
                                     (lambda request: answer, ["pages.unread"]),
                                     (lambda request: whole, [])]:
            site.sync()
            assert (list(site.live()), list(site.warnings())) == (["1", "2"], warnings)


def test_parts_of_a_key_do_not_run_together(both):
    both.configure(key=["a", "b"])
    both.export({"a": a, "b": b} for a, b in
                [("x1", "2"), ("x", "12"), ('x","y', "z"), ("x", 'y","z'), ("X", "12")])
    both.sync()
    assert len(both.live()) == 5


def test_names_that_are_alike_for_63_bytes_keep_their_own_columns(both):
    load_csv(both, f"id,{'n' * 63}a,{'n' * 63}b,Net Sum,net_sum\n1,11,22,33,44\n")
    columns = [name for name in both.warehouse.columns("r") if name.startswith("n")]
    assert both.rows(", ".join(columns)) == [(11, 22, 33, 44)]


def test_codes_that_could_be_numbers_stay_as_written(both):
    load_csv(both, "id,part,phone\n1,47E0211,+4930555012\n2,12E3,+4420555013\n")
    assert both.rows("part, phone") == [("47E0211", "+4930555012"), ("12E3", "+4420555013")]


def test_a_column_that_turns_out_to_be_text_gets_its_old_spellings_back(both):
    both.configure(path="r-*.csv", files="new", output={"fields": "auto"})
    both.write("id,Land,release\n1,NO,1.10\n2,,\n", "r-1.csv")
    both.sync()
    (both.exports / "r-1.csv").unlink()
    both.write("id,Land,release\n3,SE,2.0b\n", "r-2.csv")
    both.sync(exit=3)
    both.accept()
    assert both.rows("land, release") == [("NO", "1.10"), (None, None), ("SE", "2.0b")]


def test_a_large_integer_beside_a_fraction_keeps_its_last_digit(both):
    load_csv(both, "id,n\n1,9007199254740993\n2,0.25\n")
    assert both.column("n") == [9007199254740993, 0.25]


def test_the_end_mark_of_copy_is_only_a_value(pg):
    load_csv(pg, 'id,v\n1,\\.\n2,"a\n\\.\nb"\n3,\\N\n4,z\n')
    assert pg.column("v") == ["\\.", "a\n\\.\nb", "\\N", "z"]


def test_floats_keep_their_digits_whatever_the_database_prefers(pg, postgres, tmp_path):
    source = attach(pg, PostgresWarehouse(postgres, tmp_path))
    source.query(f"ALTER DATABASE {source.database} SET extra_float_digits = -3;"
                 "CREATE TABLE t (id int PRIMARY KEY, x float8);"
                 "INSERT INTO t VALUES (1, 0.30000000000000004), (2, 1.7976931348623157e308)")
    pg.fields(x="float")
    pg.sync()
    assert pg.column("x") == [0.30000000000000004, 1.7976931348623157e308]


def test_text_in_sqlite_does_not_end_at_a_nul(site, tmp_path):
    (tmp_path / "plant").mkdir()
    source = attach(site, SqliteWarehouse(tmp_path / "plant"))
    source.query("CREATE TABLE t (id int PRIMARY KEY, v text)")
    source.query("INSERT INTO t VALUES (1, 'front' || char(0) || 'back')")
    site.sync()
    assert site.live()["1"]["v"] == "front\ufffdback"
