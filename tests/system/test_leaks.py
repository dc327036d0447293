"""A hidden field's values hold the run wherever they turn up, and nothing harmless does."""

import random

import pytest

from tests.system.test_value_drift import HASH, changed, export, orders, swapped

DROP = {"drop": ["email"]}


def start(site, records, mode="warn", step=DROP):
    site.environment["PII"] = "a key"
    site.configure(path="r.csv", extraction={"valueDrift": {"mode": mode}}, transform=[step],
                   ids="protected")
    site.fields(city="string")
    loads(site, records)


def loads(site, records):
    export(site, records)
    assert site.sync()["status"] == "delivered"


def leaks(site, records):
    export(site, records)
    said = site.run("sync", exit=3).stdout + site.run("drift", "show").stdout
    assert "in the clear" in said and "plant.example" not in said.lower()


def crossed(records):
    return swapped(records, "email", "city")


@pytest.mark.parametrize("old, new, step", [
    (60, 20, DROP), (60, 20, HASH), (60, 1, DROP), (9000, 900, DROP)])
def test_a_swap_in_the_new_records_alone_is_a_leak(site, old, new, step):
    start(site, orders(old), step=step)
    leaks(site, orders(old) + crossed(orders(new, 10000)))


def test_so_is_one_of_names(site):
    def named(records):
        return changed(records, email=lambda each: "Ann " + "".join(
            random.Random(each["id"]).choices("abcdefg", k=7)))
    start(site, named(orders()))
    leaks(site, named(orders()) + crossed(named(orders(20, 100))))


@pytest.mark.parametrize("change", [
    crossed, lambda records: changed(records, city=lambda each: each["email"])])
def test_one_known_record_is_proof(site, change):
    start(site, orders())
    leaks(site, change(orders()[:1]) + orders()[1:])


@pytest.mark.parametrize("mode, recase, first", [
    ("off", str.capitalize, 0), ("pause", str.upper, 0), ("warn", " {} ".format, 0),
    ("warn", str.upper, 100)])
def test_case_and_space_hide_no_leak(site, mode, recase, first):
    start(site, orders(), mode)
    leaks(site, changed(crossed(orders(60, first)), city=lambda each: recase(each["city"])))


def test_a_field_that_always_held_addresses_is_no_leak(site):
    def with_contact(records, recase=str):
        return changed(records, contact=lambda each: recase(f"desk{each['id'][3:]}@plant.example"))
    records = with_contact(orders())
    start(site, records)
    records += changed(with_contact(orders(20, 100)), email=lambda _: "")
    loads(site, records)
    loads(site, with_contact(records, str.upper))


def test_a_rare_address_in_notes_is_no_leak(site):
    def noted(records, note):
        return changed(records, note=lambda _: note)
    records = noted(orders(55), "leaks oil") + noted(changed(orders(5, 60), email=lambda _: ""), "")
    start(site, records)
    loads(site, noted(records[:1], "help1@vendor.example") + records[1:]
          + noted(orders(1, 100), "person123456789@other.example")
          + noted(changed(orders(1, 101), email=lambda _: ""), "person223456789@other.example")
          + noted(changed(orders(1, 102), email=lambda _: "none yet"), "ask bo@vendor.example"))


def test_an_old_slip_beyond_the_kept_records_is_no_leak(site):
    records = changed(orders(700), **{f"note{i}": lambda _: "x" * 36 for i in range(8)})
    records = records[:699] + crossed(records[699:])
    start(site, records)
    loads(site, records[1:])


@pytest.mark.parametrize("most", [5, 1000])
def test_small_numbers_that_agree_by_chance_are_no_leak(site, most):
    chance = random.Random(most)

    def day(count):
        return changed(orders(count), email=lambda _: str(chance.randrange(most)),
                       crew=lambda _: str(chance.randrange(most)))
    start(site, day(200))
    for count in range(210, 260, 10):
        loads(site, day(count))


def test_a_rolling_pair_of_columns_is_no_swap(site):
    def reading(day):
        return lambda each: str(random.Random(each["id"] + str(day)).randrange(999))

    def on(day):
        return changed(orders(), today=reading(day), yesterday=reading(day - 1))
    start(site, on(1), "pause")
    for day in range(2, 10):
        loads(site, on(day))


def test_a_swap_inside_an_array(site):
    site.configure(transform=[{"drop": ["people[].email"]}], ids="protected")
    for records, exit in (orders(), 0), (swapped(orders(), "email", "city"), 3):
        site.export({"id": each["id"], "people": [each]} for each in records)
        site.sync(exit=exit)
    assert "plant.example" not in str(site.live())
