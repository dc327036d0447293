"""A change of meaning is held or flagged, can be repaired exactly, and gives no value away."""

import json
import random
import shutil
import subprocess
from decimal import Decimal

import pytest

from tests.support.web import Web

PLACES = [("Oslo", "Norway"), ("Lyon", "France"), ("Graz", "Austria"), ("Pune", "India"),
          ("Kobe", "Japan"), ("Nice", "France")]
HASH = {"hash": {"fields": ["email"], "key": {"env": "PII"}}}


def orders(count=60, first=0):
    chance = random.Random(first)
    return [{"id": f"WO-{first + i}", **dict(zip(("city", "country"), chance.choice(PLACES))),
             "amount": str(Decimal(chance.randrange(101, 9000)).scaleb(-2)),
             "status": chance.choice(["open", "closed"]),
             "email": f"person{chance.randrange(10 ** 9)}@plant.example"} for i in range(count)]


def changed(records, **fields):
    return [{**each, **{name: make(each) for name, make in fields.items()}} for each in records]


def in_cents(records):
    return changed(records, amount=lambda each: str(int(Decimal(each["amount"]) * 100)))


def swapped(records, a="city", b="country"):
    return changed(records, **{a: lambda each: each[b], b: lambda each: each[a]})


def export(site, records, name=None):
    lines = [records[0], *(each.values() for each in records)]
    site.write("".join(",".join(line) + "\n" for line in lines), name)


def start(site, mode="pause", count=60, **settings):
    site.environment["PII"] = "a key"
    site.configure(path="r.csv", extraction=mode and {"valueDrift": {"mode": mode}}, **settings)
    site.fields(city="string", country="string", amount="number")
    export(site, orders(count))
    site.sync()
    return orders(count)


def typed(site):
    return {id: (city, country, Decimal(str(amount))) for id, city, country, amount in
            site.rows("external_id, city, country, amount")}


def as_typed(records):
    return {each["id"]: (each["city"], each["country"], Decimal(each["amount"]))
            for each in records}


@pytest.mark.parametrize("change, found", [
    (in_cents, ("SCALED", "amount")),
    (swapped, ("SWAPPED", "city ↔ country")),
    (lambda records: changed(records, amount=lambda _: "0"), ("FLATTENED", "amount")),
    (lambda records: records[:3] + changed(records[3:], city=lambda _: ""), ("BLANKED", "city")),
    (lambda records: changed(records, status=lambda each: each["status"][0].upper()),
     ("RECODED", "status")),
    (lambda records: records[:6], ("VOLUME", "records")),
    (lambda records: records + changed(records[:30], status=lambda _: "open"), ("REPEATED", "id"))])
def test_a_change_of_meaning_is_held_until_it_is_accepted(site, change, found):
    records = start(site)
    export(site, change(records))
    assert "would be held" in site.run("sync", "--dry-run", exit=3).stdout
    assert site.events() == []
    assert found[0] in site.run("sync", exit=3).stdout
    assert site.held() == [found] and typed(site) == as_typed(records)
    assert 'value_findings{connection="c",resource="r"} 1\n' in site.run(
        "status", "--prometheus", exit=3).stdout
    site.accept()
    assert "values.drift" not in site.warnings() and site.resource_status()["state"] == "ok"


def test_a_released_configuration_only_warns_until_the_values_recover(site):
    records = start(site, mode=None)
    export(site, in_cents(records))
    assert "SCALED amount" in site.run("sync").stderr
    assert typed(site) == as_typed(in_cents(records))
    (event,) = site.events("values.drift")
    assert event["data"] == {"resourceKey": "r", "paused": False, "findings": [
        {"kind": "scaled", "fields": ["amount"], "records": 60, "of": 60, "factor": 100}]}
    export(site, in_cents(records + orders(2, 60)))
    site.sync()
    assert site.warnings() == {"values.drift": (1, ["amount"])}
    assert "SCALED  amount" in site.run("drift", "show").stdout
    export(site, records)
    site.sync()
    assert site.warnings() == {} and site.events("values.drift") == [event]


def test_a_loaded_finding_can_be_acknowledged(site):
    records = in_cents(start(site, "warn"))
    export(site, records)
    site.sync()
    assert "acknowledged 1 finding" in site.accept()
    export(site, records + in_cents(orders(2, 60)))
    site.sync()
    assert site.warnings() == {} and len(site.events("values.drift")) == 1


@pytest.mark.parametrize("settings", [{"mode": "off"}, {"mode": "pause", "ignore": ["amo*"]}])
def test_it_can_be_turned_off(site, settings):
    records = start(site)
    site.configure(extraction={"valueDrift": settings})
    export(site, in_cents(records))
    assert site.sync()["status"] == "delivered" and site.warnings() == {}


def test_new_records_are_compared_with_the_history(site):
    site.configure(path="r-*.csv", files="new", extraction={"valueDrift": {"mode": "pause"}})
    for day in range(8):
        export(site, orders(60, day * 100), f"r-{day}.csv")
    assert site.statuses("sync") == ["delivered"] * 8
    export(site, in_cents(orders(60, 900)), "r-9.csv")
    site.sync(exit=3)
    assert site.held() == [("SCALED", "amount")]
    assert "read whole" in site.fails("repair.refused", "drift", "accept", "c/r", "--repair")


def test_one_hold_has_the_shape_and_the_values(site):
    records = start(site)
    export(site, [{key.replace("status", "state"): value for key, value in each.items()}
                  for each in in_cents(records)])
    site.sync(exit=3)
    assert site.held() == [("RENAMED", "status", "state"), ("SCALED", "amount")]
    site.accept("--repair")
    assert typed(site) == as_typed(records)


def test_a_rejected_run_teaches_nothing(site):
    records = start(site)
    for _ in range(2):
        export(site, in_cents(records))
        site.sync(exit=3)
        site.run("drift", "reject", "c/r", "--yes")
    export(site, records + orders(1, 60))
    assert site.sync()["written"] == 1


def test_a_repair_is_exact_and_ends_when_the_source_goes_back(each):
    records = start(each)
    export(each, in_cents(swapped(records)))
    each.sync(exit=3)
    report = each.run("drift", "show").stdout
    example = next(one for one in records if f"{one['id']}: {one['amount']} → " in report)
    assert f"→ {in_cents([example])[0]['amount']}" in report and "c/r --repair" in report
    each.accept("--repair")
    assert typed(each) == as_typed(records)
    assert each.live()["WO-0"] == in_cents(swapped(records))[0]
    repairs = {("city", "country", None), ("country", "city", None), ("amount", "amount", "0.01")}
    for listed in each.resource_status(), each.json("mapping", "show", "c/r"):
        assert {(one["field"], one["from"], one["scale"]) for one in listed["repairs"]} == repairs

    records += orders(3, 60)
    export(each, in_cents(swapped(records)))
    assert each.sync()["written"] == 3 and typed(each) == as_typed(records)
    each.configure(extraction={"valueDrift": {"mode": "off"}})
    export(each, records)
    each.sync(exit=3)
    each.accept()
    assert typed(each) == as_typed(records) and each.resource_status()["repairs"] == []


def test_a_repair_survives_a_kill_at_any_write(pg):
    records = start(pg)
    killed = 0
    for nth in range(1, 40):
        factor = 100 if nth % 2 else 1
        export(pg, in_cents(records) if factor == 100 else records)
        pg.sync(exit=3)
        ended = subprocess.run(
            ["strace", "-o", "/dev/null", "-e", f"inject=fdatasync:signal=KILL:when={nth}",
             *pg.command, "drift", "accept", "c/r", "--repair"], cwd=pg.folder, capture_output=True,
            env={**pg.environment, "ASAN_OPTIONS": "detect_leaks=0"}).returncode
        assert typed(pg) == as_typed(records)
        if pg.json("drift", "show")["held"]:
            pg.accept("--repair")
        pg.run("sync")
        assert typed(pg) == as_typed(records)
        assert Decimal(pg.live()["WO-0"]["amount"]) == Decimal(records[0]["amount"]) * factor
        if ended == 0:
            break
        killed += 1
    assert killed >= 3 and ended == 0


@pytest.mark.parametrize("change, reason", [
    (lambda records: records[:2] + in_cents(records[2:]), "2 records kept the old value"),
    (lambda records: changed(records, amount=lambda each: str(
        Decimal(each["amount"]) * Decimal("2.54"))), "neither a power of ten nor -1"),
    (lambda records: in_cents(records) + orders(30, 60), "in its old unit"),
    (lambda _: in_cents(orders(60, 100)), "no record has an earlier value"),
    (lambda records: changed(records, amount=lambda _: "0"), "no field is swapped or scaled")])
def test_a_repair_that_would_not_be_exact_is_refused(site, change, reason):
    records = start(site)
    export(site, change(records))
    assert "--repair" not in site.run("sync", exit=3).stdout
    assert reason in site.fails("repair.refused", "drift", "accept", "c/r", "--repair")
    assert site.held() and typed(site) == as_typed(records)


def repaired(site, **settings):
    records = start(site, **settings)
    export(site, in_cents(swapped(records)))
    site.sync(exit=3)
    site.accept("--repair")
    return records


def test_a_repair_is_of_the_field_whatever_becomes_of_its_columns(site):
    records = repaired(site, checks=[{"field": "amount", "max": 100}])
    site.fields(town={"type": "string", "from": "city"}, cost={"type": "number", "from": "amount"},
                amount={"type": "number", "scale": 1000})
    site.sync()
    assert site.rows("town, cost, amount", "external_id = 'WO-0'") == [
        (records[0]["city"], float(records[0]["amount"]), Decimal(records[0]["amount"]) * 1000)]
    assert "still repairs amount" in site.run("mapping", "unset", "c/r", "town").stdout
    assert [each["field"] for each in site.resource_status()["repairs"]] == ["amount"]


def test_a_lost_state_does_not_undo_a_repair(each):
    records = repaired(each)
    shutil.rmtree(each.folder / "state")
    for edit in ["city", "--from", "country"], ["country", "--from", "city"], [
            "amount", "--scale", "0.01"]:
        assert f"column {edit[0]} has been repaired" in each.fails("repair.lost")
        assert typed(each) == as_typed(records)
        each.run("mapping", "set", "c/r", *edit)
    each.run("sync")
    assert typed(each) == as_typed(records) and each.resource_status()["state"] == "ok"


def test_a_filter_never_meets_a_repair_unseen(site):
    step = [{"filter": {"field": "country", "notIn": ["Peru"]}}]
    repaired(site)
    site.configure(transform=step)
    assert "without its repair" in site.run("sync", exit=3).stdout


@pytest.mark.parametrize("back, between", [
    (lambda records: records[:5] + in_cents(records[5:]), None),
    (lambda records: in_cents(records) + orders(60, 100), None),
    (list, ""), (list, "0")])
def test_records_that_are_back_in_the_old_unit_are_held(site, back, between):
    records = repaired(site)
    site.configure(extraction={"valueDrift": {"mode": "warn"}})
    if between is not None:
        export(site, changed(swapped(records), amount=lambda _: between))
        site.sync(exit=3)
        site.accept()
    export(site, swapped(back(records)))
    assert "under repair" in site.run("sync", exit=3).stdout


def test_a_repair_that_no_longer_fits_must_be_ended(site):
    records = repaired(site)
    export(site, swapped(records[:58] + in_cents(records[58:])))
    site.sync(exit=3)
    assert "mapping unset c/r amount" in site.fails("repair.outdated", "drift", "accept", "c/r")
    site.run("mapping", "unset", "c/r", "amount")
    site.accept()
    assert typed(site) == as_typed(records[:58] + in_cents(records[58:]))


def test_right_new_records_do_not_end_the_warning_of_wrong_ones(site):
    site.configure(path="r-*.csv", files="new")
    for day in range(10):
        export(site, (in_cents if day == 8 else list)(orders(60, day * 100)), f"r-{day}.csv")
    site.run("sync")
    assert site.warnings() == {"values.drift": (1, ["amount"])}
    assert "the rows of that one remain" in site.run("drift", "show").stdout
    site.accept()
    assert site.warnings() == {}


def test_a_new_filter_is_no_drift(site):
    start(site, count=200)
    site.configure(transform=[{"filter": {"field": "city", "in": ["Oslo"]}}])
    assert site.sync()["status"] == "delivered"


def test_a_check_takes_a_name_that_a_step_has_given(site):
    site.configure(transform=[{"rename": {"n": "count"}}], checks=[{"field": "count", "min": 0}])
    site.export([{"id": 1, "n": -1}])
    site.sync(exit=3)


def test_a_column_takes_a_scale(pg):
    pg.export([{"id": 1, "n": "12.50"}, {"id": 2, "n": "-99999999999999999999.1"},
               {"id": 3, "n": "0"}])
    pg.fields(n={"type": "number", "scale": 2.54}, m={"type": "number", "from": "n"})
    pg.run("mapping", "set", "c/r", "m", "--scale", "-0.001")
    pg.sync()
    assert pg.rows("n::text, m::text") == [
        ("31.7500", "-0.01250"), ("-253999999999999999997.714", "99999999999999999.9991"),
        ("0.00", "0.000")]
    assert "n: { type: number, scale: 2.54 }" in pg.run("mapping", "show", "c/r").stdout
    pg.fields(n={"type": "string", "scale": 0})
    assert "`scale` must be a decimal number other than 0" in pg.problems()


@pytest.mark.parametrize("mode", ["pause", "warn", "off"])
@pytest.mark.parametrize("step", [{"drop": ["email"]}, HASH])
@pytest.mark.parametrize("fresh", [False, True])
def test_a_swap_cannot_leak_a_protected_field(site, mode, step, fresh):
    records = start(site, mode, transform=[step], ids="protected")
    export(site, swapped(orders(60, 100) if fresh else records, "email", "city"))
    said = [site.run("sync", exit=3).stdout, site.run("drift", "show").stdout,
            site.run("drift", "show", "--json").stdout,
            site.fails("accept.leak", "drift", "accept", "c/r"),
            site.fails("repair.refused", "drift", "accept", "c/r", "--repair"),
            json.dumps(site.live())]
    assert "in the clear" in said[0] and "plant.example" not in "".join(said)
    assert not any(city in "".join(said[:-1]) for city, _ in PLACES)
    site.accept("--expose", "city")
    assert "plant.example" in site.column("city")[-1] or fresh


def test_no_value_reaches_an_event_a_log_or_the_state_unsealed(site):
    with Web() as hook:
        site.config["webhook"] = {"url": hook.url}
        records = start(site, count=6000, settle="0s")
        export(site, in_cents(swapped(records)))
        with site.serve() as service:
            service.says("SCALED")
            service.says("SWAPPED")
        site.run("sync", exit=3)
        sent = "".join(request.body.decode() for request in hook.requests)
    assert "values.drift" in sent
    places = [sent, (site.folder / "log").read_text(), json.dumps(site.events()),
              json.dumps(site.status()), *(path.read_bytes().decode("latin-1") for path in
                                           (site.folder / "state").rglob("*") if path.is_file())]
    for value in "Norway", "Austria", "plant.example", "WO-12":
        assert not any(value in place for place in places)


@pytest.mark.parametrize("check, change, note", [
    ({"field": "amount", "min": 0, "max": 100}, {"amount": "-0.01"}, "is not from 0 to 100"),
    ({"field": "status", "in": ["open", "closed"]}, {"status": "Open"}, "is none of the values"),
    ({"field": "city", "required": True}, {"city": ""}, "is missing"),
    ({"field": "id", "matches": "^WO-[0-9]+$"}, {"id": "WO-x"}, "does not match its pattern")])
def test_a_check_sees_every_record_and_always_holds(site, check, change, note):
    records = start(site, "off", count=6000, checks=[check])
    export(site, [*records[:-1], {**records[-1], **change}])
    report = site.run("sync", exit=3).stdout
    assert site.held() == [("CHECK", check["field"])]
    assert note in report and "in 1 of 6,000 records" in report
    site.configure(checks=[{**check, "tolerate": "1%"}])
    assert "delivered" in site.run("sync").stdout


@pytest.mark.parametrize("count", [49, 0])
def test_a_check_of_the_number_of_records(site, count):
    records = start(site, "off", checks=[{"records": {"min": 50}}])
    site.write("".join((site.exports / "r.csv").read_text().splitlines(True)[:count + 1]))
    assert f"{count} against 50" in site.run("sync", exit=3).stdout
    assert typed(site) == as_typed(records)


def test_a_check_of_a_misspelt_field_does_not_pass(site):
    site.configure(path="r.csv", checks=[{"field": "amuont", "min": 0}])
    export(site, orders())
    assert "did you mean `amount`" in site.run("sync", exit=3).stdout


@pytest.mark.parametrize("check, problem", [
    ({"field": "a"}, "a check needs"), ({"field": "a", "min": 2, "max": 1}, "`min` is above"),
    ({"field": "a", "min": "low"}, "must be a number"),
    ({"field": "a", "matches": r"\d+"}, r"write [0-9] for \d"),
    ({"field": "a", "matches": "((a{99}){99}){99}"}, "repeats too often"),
    ({"field": "a", "matches": "a" + "+" * 40}, "repeats too often"),
    ({"field": "a", "matches": "("}, "regular expression"),
    ({"field": "a", "required": True, "tolerate": "some"}, "must be a share"),
    ({"records": {"min": 1}, "field": "a"}, "nothing beside it")])
def test_a_wrong_check_is_named(site, check, problem):
    site.configure(checks=[check])
    assert problem in site.problems()
