"""Under `files: new`, old files are read again after a reload or a change of settings."""

import random
import shutil

import pytest

from tests.support.site import items


def publish(site, **files):
    """Each file has one version of record 1, or for "!" is cut off."""
    for name, value in files.items():
        site.export(items([1], value), f"r-{name}.jsonl")
        if value == "!":
            site.write("{", f"r-{name}.jsonl")


def deliver(site, **files):
    for name, value in files.items():
        publish(site, **{name: value})
        site.run("sync")


def versions(site):
    return "".join(data["v"] for data in site.column("data"))


def lose(site, what):
    if what == "state":
        shutil.rmtree(site.folder / "state")
    elif what == "backup":
        site.warehouse.restore()
    else:
        site.warehouse.query("DROP TABLE r")


@pytest.mark.parametrize("lost", ["table", "backup", "state"])
def test_a_reload_of_new_files_repeats_no_version(each, lost):
    each.configure(path="r-*.jsonl", files="new", syncMode="append")
    for number, value in enumerate("abc"):
        each.export(items([1], value) + items([10 + number]), f"r-{number}.jsonl")
        each.sync()
        if number == 1:
            each.warehouse.backup()
    lose(each, lost)
    assert each.statuses("sync") == ["delivered"] * 3
    assert [data["v"] for data in each.column("data", "external_id = '1'")] == ["a", "b", "c"]
    assert len(each.rows("1")) == 6


def test_nor_does_a_reload_that_the_outbox_cannot_hold_at_once(site):
    noise = random.Random(1)
    site.config["outbox"] = {"maxPerResource": "50KiB"}
    site.configure(path="r-*.jsonl", files="new", syncMode="append")
    for number in range(7):
        site.export(items([1], noise.randbytes(20000).hex()), f"r-{number}.jsonl")
    site.run("sync")
    before = site.column("data")
    lose(site, "state")
    site.run("sync")
    assert site.column("data") == before and len(before) == 7


@pytest.mark.parametrize("mode, expected", [("append", "ABCD"), ("append_dedup", "D")])
def test_a_new_file_that_arrives_with_a_reload_hides_no_older_version(each, mode, expected):
    each.configure(path="r-*.jsonl", files="new", syncMode=mode)
    publish(each, a="A", b="B", b2="B", c="C")
    each.run("sync")
    lose(each, "table")
    publish(each, d="D")
    each.run("sync")
    assert versions(each) == expected


@pytest.mark.parametrize("lost", ["table", "state"])
@pytest.mark.parametrize("mode, expected", [("append", "ABC"), ("append_dedup", "C")])
def test_a_file_that_fails_in_a_reload_keeps_its_place(each, lost, mode, expected):
    each.configure(path="r-*.jsonl", files="new", syncMode=mode)
    publish(each, a="A", b="B", c="C")
    each.run("sync")
    lose(each, lost)
    publish(each, b="!")
    each.fails("read.bad_record")
    publish(each, b="B")
    each.run("sync")
    assert "".join(sorted(versions(each))) == expected and versions(each)[-1] == "C"


def test_a_reload_ends_although_its_last_file_stays_bad(site):
    site.configure(path="r-*.jsonl", files="new", syncMode="append")
    publish(site, a="A", b="B")
    site.run("sync")
    (site.exports / "r-a.jsonl").unlink()
    lose(site, "state")
    for files in {"z": "!"}, {"c": "A"}:
        publish(site, **files)
        site.fails("read.bad_record")
    assert versions(site) == "ABA"


def test_a_reload_that_is_rejected_and_read_again_repeats_no_version(site):
    site.configure(path="r-*.jsonl", files="new", syncMode="append")
    publish(site, a="A", b="B", c="C")
    site.run("sync")
    lose(site, "state")
    site.config["site"] = "another"
    site.fails("ledger.foreign")
    site.config["site"] = "plant-7"
    site.run("drift", "reject", "c/r", "--yes")
    site.run("sync")
    assert versions(site) == "ABC"


def test_a_reload_of_new_files_keeps_a_return_to_an_earlier_version(each):
    each.configure(path="r-*.jsonl", files="new", syncMode="append")
    deliver(each, a="a", b="b")
    lose(each, "state")
    deliver(each, c="a")
    assert [data["v"] for data in each.column("data")] == ["a", "b", "a"]


def test_a_reload_keeps_a_row_whose_newest_file_is_gone(each):
    each.configure(path="r-*.jsonl", files="new")
    deliver(each, a="A", b="B")
    (each.exports / "r-b.jsonl").unlink()
    each.warehouse.backup()
    each.export(items([2], "C"), "r-c.jsonl")
    each.run("sync")
    for _ in range(2):
        each.warehouse.restore()
        each.run("sync")
        assert each.live() == {"1": {"id": 1, "v": "B"}, "2": {"id": 2, "v": "C"}}
    lose(each, "table")
    each.run("sync")
    assert each.live()["1"]["v"] == "A"


@pytest.mark.parametrize("saved, later, expected", [
    ({"a": "A"}, {"b": "B", "c": "A"}, "ABA"),
    ({"a": "A", "c": "B", "b": "C"}, {"d": "D"}, "ABCD"),
], ids=["a value returns", "out of the order of names"])
def test_a_restored_table_gets_its_history_back(each, saved, later, expected):
    each.configure(path="r-*.jsonl", files="new", syncMode="append")
    deliver(each, **saved)
    each.warehouse.backup()
    deliver(each, **later)
    each.warehouse.restore()
    each.run("sync")
    assert versions(each) == expected


def test_a_name_that_is_used_again_after_a_reload_is_no_replay(site):
    site.configure(path="r-*.jsonl", files="new", syncMode="append")
    deliver(site, mon="A", tue="B")
    site.warehouse.backup()
    deliver(site, wed="C")
    (site.exports / "r-mon.jsonl").unlink()
    site.warehouse.restore()
    site.run("sync")
    site.export(items([1], "A") + items([2], "D"), "r-mon.jsonl")
    site.run("sync")
    assert [data["v"] for data in site.column("data", "external_id = '1'")] == list("ABCA")


def test_a_new_key_is_not_outranked_by_the_ids_of_the_old_one(site):
    site.configure(path="r-*.jsonl", files="new")
    for number in 1, 2, 3:
        site.export([{"id": number, "ticket": number + 1}], f"r-{number}.jsonl")
    site.run("sync")
    site.configure(key="ticket")
    site.run("sync")
    assert {key: data["id"] for key, data in site.live().items()} == {"2": 1, "3": 2, "4": 3}
