"""A record past a limit is refused quickly, and in bounded memory."""

import gzip
import json

import pytest

from tests.support.site import UNSANITIZED


@pytest.mark.parametrize("name, record, cause", [
    ("r.jsonl", lambda: '{"id": 9, "a": "%s"}' % ("x" * 2**24), "16 MiB"),
    ("r.jsonl", lambda: '{"id": 9, "a": %s}' % ("[" * 64 + "]" * 64), "64 levels"),
    ("r.jsonl", lambda: json.dumps({"id": 9, **dict.fromkeys(range(10000))}), "10,000 fields"),
    ("r.csv", lambda: '9,"%s"' % ("x" * 2**24), "16 MiB"),
], ids=["size", "depth", "width", "csv size"])
def test_a_record_past_a_limit_is_a_bad_record(site, name, record, cause):
    site.configure(path=name)
    lines = ["id,a", "1,x", record(), "2,x"] if name == "r.csv" else [
        '{"id": 1}', record(), '{"id": 2}']
    site.write("\n".join(lines))
    assert cause in site.fails("read.bad_record")
    site.configure(maxBadRecords=1)
    site.sync()
    assert set(site.live()) == {"1", "2"}


def test_an_unclosed_quote_past_the_limit_cannot_be_set_aside(site):
    site.configure(path="r.csv", maxBadRecords=1000)
    site.write('id,a\n1,"x\n' + "2,yyyyyyyyyyyyy\n" * 2**21)
    assert "line 2" in site.fails("read.quote")


def test_records_at_the_limits_load(site):
    site.write("\n".join(['{"id": 1, "deep": %s}' % ("[" * 63 + "]" * 63),
                          json.dumps({"id": 2, **dict.fromkeys(range(9999))}),
                          json.dumps({"id": 3, "many": [{"a": 1, "b": 2}] * 6000})]))
    assert site.sync()["written"] == 3


MEBIBYTE = 2**20


@pytest.mark.parametrize("name, start, endless, words", [
    ("r.csv", "id,a\n1,", "x", "16 MiB"),
    ("r.csv", 'id,a\n1,"', "x\n", "16 MiB"),
    ("r.csv", "id,a\n1,", "x,", "16 MiB"),
    ("r.csv", "", "x,", "16 MiB"),
    ("r.jsonl", '{"id": "', "x", "16 MiB"),
    ("r.jsonl", "", "[", "16 MiB"),
    ("r.json", '[{"id": 1', ',"a":1', "16 MiB"),
    ("r.json", "", '{"a":', "64 levels"),
    ("r.json", '{"a": "', "x", "1 MiB"),
    ("r.csv", "", "\n", "4,000,000 lines"),
    ("r.csv", "id,a\n1,x\n", ",\r\n", "4,000,000 lines"),
    ("r.csv", "", "id,a\n", "4,000,000 lines"),
    ("r.csv", "id,a\n", " " * 999 + "\n", "256 MiB"),
    ("r.jsonl", '{"id": 1}', "\n", "4,000,000 lines"),
    ("r.jsonl", "", " ", "256 MiB"),
    ("r.json", '[{"id": 1},', "\n", "4,000,000 lines"),
    ("r.json", "[", ",", "4,000,000 lines"),
    ("r.json", "", "\n", "1 MiB"),
], ids=lambda text: text[:16])
def test_ten_gigabytes_past_a_limit_are_refused_under_a_cap(site, name, start, endless, words):
    """The cap on processor time only tells a refusal from reading to the end."""
    site.command = ["prlimit", f"--data={160 * MEBIBYTE}", "--cpu=20", str(UNSANITIZED)]
    site.configure(path=f"{name}.gz")
    block = gzip.compress(endless.encode() * (MEBIBYTE // len(endless)) * 16)
    site.write(gzip.compress(start.encode()) + block * 600)
    assert words in site.run("sync", exit=1).stderr


@pytest.mark.parametrize("name, start", [("r.csv", "id,a\n1,"), ("r.jsonl", '{"id": "')])
def test_an_endless_line_cannot_be_set_aside(site, name, start):
    site.command = [str(UNSANITIZED)]
    site.configure(path=f"{name}.gz", maxBadRecords=1)
    site.write(gzip.compress(start.encode()) + gzip.compress(b"x" * 16 * MEBIBYTE) * 600)
    assert "256 MiB" in site.fails("read.limit")


def test_records_between_the_filler_do_not_lift_the_limit_of_gzip(site):
    site.command = [str(UNSANITIZED)]
    site.configure(path="r.jsonl.gz")
    site.write(gzip.compress(b'{"id": 1}\n' + b" " * 16 * MEBIBYTE) * 600)
    assert "500 times" in site.fails("read.limit")


def test_a_sheet_of_empty_rows_loads(site):
    site.configure(path="r.csv")
    site.write("id,a,b\n1,x,y\n" + ",,\r\n" * 2**20 + "2,x,y\n")
    assert site.sync()["written"] == 2


@pytest.mark.parametrize("name", ["f{}", "a name longer than most have {}", '"' + "x" * 99 + '{}"'],
                         ids=["short", "long", "quoted"])
def test_a_header_past_the_limit_is_not_read_as_one_column(site, name):
    site.configure(path="r.csv", key=None)
    site.write("id," + ",".join(map(name.format, range(10001))) + "\n1" + ",x" * 10001 + "\n")
    assert "10,000 fields" in site.fails("read.header")


@pytest.mark.parametrize("name, text", [
    ("r.csv", lambda: "id,a\n1," + "x" * (16 * MEBIBYTE - 2)),
    ("r.csv", lambda: "id," + ",".join(f"f{i}" for i in range(9999)) + "\n1" + ",x" * 9999),
    ("r.jsonl", lambda: '{"id":1,"a":"%s"}' % ("x" * (16 * MEBIBYTE - 15))),
    ("r.json", lambda: '[{"id":1,"a":[%s0]}]' % ("0," * (8 * MEBIBYTE - 9))),
], ids=["cell", "columns", "string", "array"])
def test_the_largest_records_load_under_a_cap(site, name, text):
    site.command = ["prlimit", f"--data={256 * MEBIBYTE}", "--cpu=20", str(UNSANITIZED)]
    site.configure(path=name)
    site.write(text())
    assert site.sync()["written"] == 1
