"""When records get other ids, each still has one live row."""

import shutil

import pytest


def write(site, key, ids, name=None):
    site.write("id,code,name,city\n" + "".join(f"{key(i)},c{i},name {i},city {i}\n" for i in ids),
               name)


def names(site):
    return sorted(int(data["name"][5:])
                  for data in site.column("data", "_siphon_deleted_at IS NULL"))


SPELLINGS = {
    "zeros": (lambda i: f"{i:03}", str, {}),
    "dates": (lambda i: f"5/{i}/20", lambda i: f"05/{i:02}/2020", {}),
    "day first": (lambda i: f"2026-{1 + i // 12:02}-{1 + i % 12:02}",
                  lambda i: f"{1 + i % 12:02}/{1 + i // 12:02}/2026", {"dateOrder": "dmy"}),
    "two parts": (lambda i: f"{i:03}", str, {"key": ["id", "code"]}),
}


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_respelled_key_replaces_its_row_and_no_other(each, spelling, mode):
    old, new, settings = SPELLINGS[spelling]
    each.configure(path="r.csv", syncMode=mode, **settings)
    write(each, old, range(1, 22))
    each.sync()
    write(each, new, range(1, 21))
    each.sync(exit=3)
    each.accept()
    assert names(each) == list(range(1, 22))
    write(each, new, range(1, 22))
    assert each.sync()["deleted"] == 1 and names(each) == list(range(1, 22))


def test_later_files_replace_their_rows_too(site):
    site.configure(path="*.csv", files="new")
    write(site, lambda i: f"{i:03}", range(1, 21), "a.csv")
    site.sync()
    write(site, str, range(1, 6), "b.csv")
    site.sync(exit=3)
    site.accept()
    write(site, str, [20], "c.csv")
    assert site.sync()["deleted"] == 1 and names(site) == list(range(1, 21))


def test_a_hashed_key_that_is_respelled_is_held_too(site):
    site.environment["PII"] = "a key of some length, for the hash"
    site.configure(path="r.csv", transform=[{"hash": {"fields": ["id"], "key": {"env": "PII"}}}])
    write(site, lambda i: f"{i:03}", range(1, 9))
    site.sync()
    write(site, str, range(1, 9))
    site.sync(exit=3)
    site.accept()
    assert names(site) == list(range(1, 9))


@pytest.mark.parametrize("lost_state", [False, True])
def test_a_change_of_key_is_announced(each, lost_state):
    each.configure(path="r.csv")
    write(each, str, range(20))
    each.sync()
    each.configure(key="code")
    assert "the key has changed" in each.run("test").stdout
    if lost_state:
        shutil.rmtree(each.folder / "state")
    assert "the key has changed" in each.run("sync", exit=3).stdout
    each.accept()
    assert names(each) == list(range(20))


@pytest.mark.parametrize("gone", [False, True])
def test_files_replace_their_rows_after_a_change_of_key(each, gone):
    each.configure(path="*.csv", files="new")
    write(each, str, range(10), "a.csv")
    write(each, str, range(10, 30), "b.csv")
    write(each, str, range(25, 40), "c.csv")
    each.run("sync")
    if gone:
        (each.exports / "a.csv").unlink()
    each.configure(key="code")
    assert "records have new ids" in each.run("sync").stderr
    assert names(each) == list(range(40))
    assert each.warnings() == ({"keys.changed": (10, [])} if gone else {})
    each.warehouse.query("DELETE FROM r WHERE external_id IN (%s)" %
                         ", ".join(f"'{i}'" for i in range(10)))
    each.sync()
    assert each.warnings() == {}


def test_a_corrected_file_without_a_key_warns_and_a_new_one_does_not(site):
    site.configure(path="*.csv", files="new", key=None)
    for ids, warnings in [([1, 2], {}), ([3, 4], {}), ([3, 4, 5], {}),
                          ([3, 4, 6], {"keys.missing": (1, [])})]:
        write(site, str, ids, "today.csv")
        site.sync()
        assert site.warnings() == warnings
    site.configure(key="id")
    site.sync()
    assert "keys.missing" not in site.warnings()


def test_a_new_key_whose_ids_overlap_the_old_ones_is_held_too(site):
    site.export([{"id": i, "no": i + 1} for i in range(20)])
    site.sync()
    site.configure(key="no")
    assert "the key has changed" in site.run("sync", exit=3).stdout


def test_ids_from_after_a_respelling_do_not_replace_each_other(site):
    site.configure(path="*.csv", files="new")
    write(site, lambda i: f"{i:03}", range(1, 21), "a.csv")
    site.sync()
    write(site, str, range(1, 6), "b.csv")
    site.sync(exit=3)
    site.accept()
    for name, key in [("c.csv", "7.1"), ("d.csv", "7.10")]:
        write(site, lambda i: key, [50], name)
        assert site.sync()["deleted"] == 0
