"""No id gives away a value that `drop` or `hash` hides, and none changes by itself."""

import hashlib
import shutil

import pytest

HASH = {"hash": {"fields": ["pin"], "key": {"env": "PII"}}}
DROP = {"drop": ["pin"]}


def people(*pins):
    return [{"name": f"person {i}", "pin": pin} for i, pin in enumerate(pins)]


def hide(site, *steps, **settings):
    site.environment["PII"] = "a key"
    site.configure(**{"key": None, "transform": list(steps), **settings})


def lose_state(site):
    shutil.rmtree(site.folder / "state")
    (site.folder / "master.key").unlink()


def test_a_dropped_value_leaves_no_trace_in_the_id(each):
    hide(each, DROP)
    each.export(people(1111, 2222) + people(3333))
    each.sync()
    ids = set(each.live())
    assert len(ids) == 3 and all(id.startswith("protected:") for id in ids)
    lose_state(each)
    each.export(people(4444, 5555) + people(6666))
    each.sync()
    assert set(each.live()) == ids and each.warnings() == {}


def test_a_hashed_value_counts_only_under_its_key(site):
    hide(site, HASH, detectDeletes=True)
    seen = set()
    for pin, key in [(1111, "one"), (2222, "one"), (2222, "two")]:
        site.environment["PII"] = key
        site.export(people(pin))
        site.sync("--full")
        (id,) = site.live()
        seen.add(id)
    assert len(seen) == 3


def test_other_steps_and_followed_renames_change_no_id(site):
    hide(site, DROP)
    site.export(people(1111, 2222))
    site.sync()
    ids = set(site.live())
    hide(site, DROP, {"set": {"plant": 7}}, renamed={"name": "who", "pin": "code"})
    site.export([{"who": each["name"], "code": each["pin"]} for each in people(1111, 2222)])
    site.sync()
    assert set(site.live()) == ids and all("code" not in data for data in site.live().values())


def test_a_field_that_leaves_a_dropped_parent_tells_records_apart(site):
    hide(site, {"rename": {"address.city": "city"}}, {"drop": ["address"]}, syncMode="append")
    for city, street in [("Graz", "a"), ("Graz", "b"), ("Lyon", "b")]:
        site.export([{"n": 1, "address": {"city": city, "street": street}}])
        site.sync()
    assert sorted(data["city"] for data in site.live().values()) == ["Graz", "Lyon"]


def test_plain_ids_stay_and_warn_until_they_are_replaced_and_deleted(each):
    hide(each)
    each.export(people(1111, 2222))
    each.sync()
    ids = set(each.live())
    hide(each, DROP)
    for _ in range(2):
        each.sync()
        assert set(each.live()) == ids and each.warnings() == {"ids.guessable": (2, ["pin"])}
        lose_state(each)
    each.sync()
    each.configure(ids="protected")
    assert each.sync()["deleted"] == 2
    assert len(each.live()) == 2 and not ids & set(each.live())
    assert each.warnings() == {"ids.guessable": (2, ["pin"])}
    each.warehouse.query("DELETE FROM r WHERE external_id < 'protected:'")
    assert each.sync()["status"] == "unchanged" and each.warnings() == {}


def test_plain_ids_can_be_vouched_for(site):
    hide(site, DROP, ids="plain")
    site.export(people(1111))
    site.sync()
    assert not site.column("external_id")[0].startswith("protected:") and site.warnings() == {}


def test_new_ids_do_not_double_the_rows_of_files(site):
    hide(site, DROP, path="*.jsonl", files="new")
    site.export([{"name": "a", "pin": 1, "born": 1980}], "a.jsonl")
    site.sync()
    hide(site, {"drop": ["pin", "born"]})
    assert site.sync()["deleted"] == 1
    assert list(site.live().values()) == [{"name": "a"}]


@pytest.mark.parametrize("key", ["pin", ["name", "pin"]])
def test_a_dropped_key_must_be_hashed_first(site, key):
    hide(site, DROP, key=key)
    site.export(people(1111))
    assert "Add a `hash` step" in site.fails("ids.guessable")
    assert site.warehouse.columns("r") == []
    hide(site, HASH, DROP, key=key)
    site.run("sync")
    ((id, data),) = site.live().items()
    assert "sha256:" not in id and data == {"name": "person 0"} and site.warnings() == {}


def test_a_dropped_key_that_is_in_use_keeps_its_ids(each):
    hide(each, DROP, key="pin", ids="plain")
    each.export(people(1111))
    each.sync()
    each.configure(ids=None)
    for _ in range(2):
        each.sync()
        assert list(each.live()) == ["sha256:" + hashlib.sha256(b"1111").hexdigest()]
        assert each.warnings() == {"ids.guessable": (1, ["pin"])}
        lose_state(each)
