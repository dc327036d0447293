"""The gate: what pauses a run, what does not, and the ways on from there."""

import shutil

import pytest


def records(count=30, **fields):
    """Each of `fields` is a value, or a function of the record's number."""
    return [{"id": i, **{name: value(i) if callable(value) else value
                         for name, value in fields.items()}} for i in range(count)]


def change(site, before, after, exit):
    site.export(before)
    site.sync()
    site.export(after)
    return site.sync(exit=exit)


def test_sp500(pg, shared):
    pg.configure(path="sp500.csv", key="Symbol", output={"fields": "auto"})
    shutil.copy(shared / "sp500" / "3-2024-12-02.csv", pg.exports / "sp500.csv")
    assert pg.sync()["written"] == 503
    assert pg.rows("security, cik::integer, date_added::text, pg_typeof(date_added)::text",
                   "symbol = 'MMM'") == [("3M", 66740, "1957-03-04", "date")]
    assert pg.sync()["written"] == 0

    before = pg.rows("*")
    shutil.copy(shared / "sp500" / "4-2024-12-08.csv", pg.exports / "sp500.csv")
    assert pg.sync(exit=3)["status"] == "held"
    assert pg.rows("*") == before
    (pg.exports / "sp500.csv").unlink()
    pg.accept()
    assert pg.rows("count(*) OVER ()", "data ? 'Company'")[0] == (503,)


@pytest.mark.parametrize("before, after, found", [
    (records(a=1), records(), [("REMOVED", "a")]),
    (records(a=1), records(20, a=None), [("EMPTIED", "a")]),
    (records(a="1"), records(a=1), [("TYPE", "a")]),
    (records(a=1), records(a=lambda i: i or "n/a"), [("TYPE", "a")]),
    (records(a="2026-03-25"), records(a="soon"), [("TYPE", "a")]),
    (records(a="25/03/2026"), records(a=lambda i: f"03/{i % 13 + 1}/2026"), [("TYPE", "a")]),
    (records(a={"b": 1, "c": 1}), records(a={"b": 1}), [("REMOVED", "a.c")]),
    (records(a=[{"b": 1}]), records(a=[{"b": "x"}]), [("TYPE", "a[].b")]),
    (records(a=[1]), records(a=["x"]), [("TYPE", "a[]")]),
    (records(a={"b": {"c": 1}}), records(), [("REMOVED", "a")]),
    (records(a={"b": 1}), records(a="flat"), [("TYPE", "a")]),
])
def test_what_pauses(site, before, after, found):
    change(site, before, after, exit=3)
    assert site.held() == found
    assert list(site.live().values()) == sorted(before, key=lambda record: str(record["id"]))
    site.accept()
    site.export(after + [{**after[-1], "id": 99}])
    site.sync()
    assert len(site.events("schema.drift")) == 1


@pytest.mark.parametrize("before, after", [
    (records(a=1), []),
    (records(a=1), records(19, a=None)),
    (records(a=lambda i: i or None), records(a=None)),
    (records(a=None), records(a={"b": 1})),
    (records(a=[]), records(a=[{"b": 1}])),
    (records(a=1), records(a=1.5)),
    (records(a=lambda i: i % 2 or "x"), records(a="y")),
    (records(a="2026-03-25"), records(a="3/25/26 5:00 PM")),
    (records(a="soon"), records(a="2026-03-25")),
    (records(a=1, b=2), records(b=2, a=1)),
    (records(a={"b": 1}), records(3, a=None)),
    (records(a=[{"b": 1}]), records(a=[])),
    (records(300, a=lambda i: {f"k{i}": 1}), records(5, a=lambda i: {f"other{i}": "x"})),
])
def test_what_is_no_drift(site, before, after):
    site.configure(extraction={"valueDrift": {"mode": "off"}})
    change(site, before, after, exit=0)
    assert site.events() == []


@pytest.mark.parametrize("before, after, paused", [
    ("1.5", "2", False), ("1.5", "007", False), ("1.5", '"$1,200.50"', False),
    ("abc", "12", False), ("yes", "0", False), ("00123", "A-1", False),
    ("1.5", "n/a", True), ("yes", "7", True), ("2026-03-25", "7", True),
])
def test_csv_types(site, before, after, paused):
    site.configure(path="r.csv")
    site.write(f"id,a\n1,{before}\n")
    site.sync()
    site.write(f"id,a\n1,{after}\n")
    site.sync(exit=3 * paused)


def test_an_optional_field_is_removed_once_luck_cannot_explain_it(site):
    site.export({"id": i, **({"a": 1} if i % 2 else {})} for i in range(100))
    site.sync()
    site.export(records(15))
    site.sync()
    site.export(records(14))
    site.sync()
    site.export(records(1))  # the 30th record without it: 0.5 ** 30 < 1e-9
    site.sync(exit=3)
    assert site.held() == [("REMOVED", "a")]


def test_the_report_and_the_event(site):
    site.config["orgId"] = "acme"
    site.fields(subsidiary={"type": "string", "from": "code"}, amount="number")
    run = change(site, records(1204, code=lambda i: "marker" if i else None, amount="1"),
                 records(1204, amount=1, extra=True), exit=3)
    report = site.run("sync", exit=3).stdout
    assert report == site.run("drift", "show").stdout == (
        "DRIFT DETECTED on c/r → warehouse\n"
        f"Run: {run['runId']}   (held, 1,204 records)\n\n"
        "  REMOVED  code                     (was: string, nullable)  high  feeds column "
        "subsidiary\n"
        "  TYPE     amount: string → number                           high  feeds column amount\n"
        "  ADDED    extra                    (boolean)                low\n\n"
        "Resume:  siphon drift accept c/r\n"
        "Discard: siphon drift reject c/r\n")
    (event,) = site.events()
    assert event.pop("id").startswith("evt_") and event.pop("timestamp").endswith("Z")
    assert event == {
        "type": "schema.drift", "orgId": "acme", "site": "plant-7", "connectionId": "c",
        "runId": run["runId"],
        "data": {"resourceKey": "r", "paused": True, "fromVersion": 1, "toVersion": 2,
                 "added": [{"name": "extra", "type": "boolean"}],
                 "removed": [{"name": "code", "type": "string"}],
                 "retyped": [{"name": "amount", "from": "string", "to": "number"}],
                 "renamed": [], "emptied": []}}
    assert site.json("status", exit=3)["resources"][0]["held"]["runId"] == run["runId"]
    assert "column subsidiary will turn NULL" in site.accept()
    assert [event["type"] for event in site.events()] == ["schema.drift", "drift.accepted"]


@pytest.mark.parametrize("settings, after, exit, events, warns", [
    ({}, records(a=1, b=1), 0, 1, True),
    ({"warnOnAdded": False}, records(a=1, b=1), 0, 1, False),
    ({"blockOnAdded": True}, records(a=1, b=1), 3, 1, False),
    ({"mode": "warn"}, records(), 0, 1, True),
    ({"mode": "warn", "blockOnRemoved": True}, records(), 3, 1, False),
    ({"blockOnTypeChange": False}, records(a="x"), 0, 1, True),
    ({"ignore": ["a*"]}, records(), 0, 0, False),
    ({"sample": 10}, records(a=lambda i: 1 if i < 10 else "x"), 0, 0, False),
])
def test_settings(site, settings, after, exit, events, warns):
    site.connection["extraction"] = {"schemaDrift": {"blockOnAdded": False, "warnOnAdded": True}}
    site.drift(**settings)
    site.export(records(a=1))
    site.sync()
    site.export(after)
    assert ("warning" in site.run("sync", exit=exit).stderr) == warns
    assert [event["data"]["paused"] for event in site.events()] == [exit == 3] * events


def test_ignore_never_silences_a_field_that_feeds_a_column(site):
    site.drift(ignore=["a", "b"])
    site.fields(a="integer")
    change(site, records(a=1, b=1), records(), exit=3)
    assert site.held() == [("REMOVED", "a")]


def test_a_lost_key_always_pauses_and_cannot_be_accepted(site):
    site.drift(mode="warn")
    change(site, records(v=str), [{"v": str(i)} for i in range(30)], exit=3)
    site.fails("accept.key_lost", "drift", "accept", "c/r")
    site.fails("accept.key_lost", "drift", "accept", "c/r", "--no-rename", "id")
    site.configure(key="v")
    site.accept()
    assert len(site.live()) == 30


@pytest.mark.parametrize("step", [{"drop": ["a"]}, {"filter": {"field": "a", "notIn": ["x"]}},
                                  {"hash": {"fields": ["a"], "key": "pepper"}}])
def test_a_lost_protected_field_always_pauses(site, step):
    site.drift(mode="warn", ignore=["a", "b"])
    site.configure(transform=[step])
    rare = records(300)
    rare[0]["a"] = "secret"
    change(site, rare, records(2), exit=0)
    site.export(records(2, b=7))
    site.sync(exit=3)
    site.fails("accept.protected_lost", "drift", "accept", "c/r")
    site.accept("--no-rename", "a")
    site.export(records(3, b=7))
    site.sync()


@pytest.mark.parametrize("settings, before, after", [
    ({"sample": 5}, records(c={"ssn": "x"}),
     records(c={"ssn": "x"})[:20] + records(c={"tax": "x"})[20:]),
    ({}, records(c={"ssn": "x"}), records(c=lambda i: [{"ssn": "x"}] if i else {"ssn": "x"})),
    ({}, records(c=lambda i: {"ssn": i or None}), records(c=lambda i: {"ssn": None, "new": i})),
], ids=["past the sample", "into an array", "leaving it empty"])
def test_a_protected_value_cannot_slip_out(site, settings, before, after):
    site.drift(mode="warn", **settings)
    site.configure(transform=[{"drop": ["c.ssn"]}])
    change(site, before, after, exit=3)


@pytest.mark.parametrize("name, text", [("r.csv", "id,email\n1,marker\n"),
                                        ("r.jsonl", '{"id": 1, "email": "marker"}')])
def test_a_slip_in_a_protected_name_holds_the_run(site, name, text):
    site.configure(path=name, transform=[{"drop": ["email"]}])
    site.write(text)
    site.sync()
    site.configure(transform=[{"drop": ["emial"]}])
    assert "Did you mean `email`" in site.run("sync", exit=3).stdout
    site.configure(transform=[{"drop": ["email"]}])
    site.run("sync")
    assert "marker" not in str(site.live())


def test_a_rare_protected_field_may_be_missing_from_the_first_run(site):
    site.configure(transform=[{"drop": ["notes"]}])
    site.export(records(a=1))
    assert "`notes`, which no record has" in site.run("sync").stderr


def test_a_run_that_has_passed_is_checked_against_a_changed_key(site):
    site.configure(detectDeletes=True, maxBadRecords=50)
    site.export(records(5))
    site.sync()
    site.warehouse.query("ALTER TABLE r RENAME COLUMN _siphon_run_id TO away")
    site.export(records(6))
    site.fails("table.foreign")
    site.warehouse.query("ALTER TABLE r RENAME COLUMN away TO _siphon_run_id")
    site.configure(key="idd")
    site.fails("field.unknown")
    assert len(site.live()) == 5


def test_reading_the_same_records_again_is_no_evidence(site):
    change(site, [{"id": i, **({"a": 1} if i % 2 else {})} for i in range(100)], records(20), 0)
    for _ in range(2):
        site.sync("--full")


@pytest.mark.parametrize("cells, exit, value", [
    (["1,5", "2.125"], 3, None), (["1,5", "2.125", "n/a"], 0, 2.125), (["1,5", "2,5"], 0, 2.5)])
def test_one_cell_does_not_flip_the_decimal_mark(site, cells, exit, value):
    site.configure(path="r.csv")
    site.fields(a="number")
    site.write("id;a\n8;1.5\n" + "9;n/a\n" * ("n/a" in cells))
    site.sync()
    site.write("id;a\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells)))
    site.sync(exit=exit)
    assert site.column("a", "external_id = '1'") == [value] * (exit == 0)


def test_runs_wait_behind_a_held_one_and_meet_the_gate_in_turn(site):
    change(site, records(a=1, b=1), records(a=2), exit=3)
    site.export(records(a=3))
    site.run("sync", exit=3)
    site.export(records(a="x"))
    assert site.statuses("sync", exit=3) == ["held", "queued", "queued"]
    assert site.statuses("drift", "accept", "c/r", exit=3) == ["delivered", "delivered", "held"]
    assert site.live()["0"]["a"] == 3 and site.held() == [("TYPE", "a")]


def test_one_resource_does_not_hold_up_another(site):
    site.connection["resources"]["s"] = {"path": "s.jsonl"}
    site.connection["resources"]["t"] = {"path": "missing.jsonl"}
    site.export(records(a=1))
    site.export(records(1), "s.jsonl")
    site.run("sync", exit=1)
    site.export(records())
    site.export(records(2), "s.jsonl")
    assert site.statuses("sync", exit=1) == ["held", "delivered", "failed"]


def test_reject_asks_discards_and_rewinds(site):
    change(site, records(a=1), records(), exit=3)
    site.fails("usage.unconfirmed", "drift", "reject", "c/r", exit=2)
    site.run("drift", "reject", "c/r", stdin="n\n", exit=1)
    site.run("drift", "reject", "c/r", stdin="y\n")
    assert site.json("status")["outbox"]["bytes"] == 0
    site.sync(exit=3)
    site.run("drift", "reject", "c", "--yes")
    site.export(records(a=1))
    assert site.sync()["status"] == "unchanged"
    assert site.statuses("runs") == ["delivered", "rejected", "rejected", "unchanged"]
    assert len(site.events("drift.rejected")) == 2


def test_rejecting_a_stuck_run_takes_back_its_baseline(site):
    site.warehouse.query("CREATE TABLE r (other text)")
    site.export(records(wrong=1))
    site.fails("table.foreign")
    site.run("drift", "reject", "c/r", "--yes")
    site.warehouse.query("DROP TABLE r")
    site.export(records(right=1))
    site.sync()
    assert site.events("schema.drift") == []


def test_a_change_of_configuration_can_release_a_held_run(site):
    change(site, records(a=1), records(), exit=3)
    site.drift(ignore=["a"])
    assert site.sync()["status"] == "delivered"


def test_names_stay_text_on_a_terminal(site):
    change(site, records(**{"\x1b[2J\nFAKE\x00": 1}), records(), exit=3)
    for command in (["drift", "show"], ["events"], ["drift", "show", "--json"]):
        assert not {"\x1b", "\x00"} & set(site.run(*command).stdout)
        assert "\nFAKE" not in site.run(*command).stdout


def test_a_code_is_held_in_the_run_that_makes_its_object_a_map(site):
    site.fields(zip={"from": "m.zip", "type": "integer"})
    for code, prefix, exit in ("90210", "a", 0), ("02134", "b", 3):
        site.export([{"id": 1, "m": {"zip": code, **{f"{prefix}{i}": 1 for i in range(120)}}}])
        site.run("sync", exit=exit)
    assert site.held() == [("TYPE", "m.zip")] and site.column("zip") == [90210]


def in_a_map(wide=True, **inside):
    """A narrow run shows no map by itself."""
    return [{"id": record.pop("id"), "m": {**{f"k{i}": i for i in range(250 * wide)}, **record}}
            for record in records(**inside)]


@pytest.mark.parametrize("wide", [True, False])
@pytest.mark.parametrize("inside, found", [
    ({"owner": {"name": "x"}}, [("REMOVED", "m.cost")]),
    ({"cost": "dear", "owner": {"name": "x"}}, [("TYPE", "m.cost")]),
    ({"cost": None, "owner": {"name": "x"}}, [("EMPTIED", "m.cost")]),
    ({"cost": 5, "owner": {}}, [("REMOVED", "m.owner.name")]),
])
def test_a_key_of_a_map_is_judged_if_a_column_uses_it(site, wide, inside, found):
    site.fields(cost={"from": "m.cost", "type": "number"},
                owner={"from": "m.owner.name", "type": "string"})
    change(site, in_a_map(cost=5, owner={"name": "x"}), in_a_map(wide, **inside), exit=3)
    assert site.held() == found
    assert set(site.rows("cost, owner")) == {(5, "x")}


def test_the_values_of_a_key_of_a_map_are_judged(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    site.configure(extraction={"valueDrift": {"mode": "pause"}})
    change(site, in_a_map(cost=lambda i: i + 7), in_a_map(cost=lambda i: 100 * i + 700), exit=3)
    site.accept("--repair")
    assert site.column("cost", "external_id = '3'") == [10]


def test_a_dropped_key_of_a_map_cannot_slip_in_under_another_name(site):
    site.configure(transform=[{"drop": "m.pin"}])
    change(site, in_a_map(pin="hush"), in_a_map(code="hush"), exit=3)
    site.fails("accept.protected_lost", "drift", "accept", "c/r", "--yes")
    site.accept("--rename", "m.pin=m.code")
    site.export(in_a_map(pass_code="hush"))
    site.sync(exit=3)
    assert site.held() == [("REMOVED", "m.code")]
    site.configure(renamed={"m.code": "m.pass_code"})
    site.run("sync")
    assert "hush" not in str(site.live())


@pytest.mark.parametrize("at_once", [False, True])
def test_a_key_is_still_judged_once_its_map_is_renamed(site, at_once):
    def moved(**inside):
        return [{"id": each["id"], "n": each["m"]} for each in in_a_map(**inside)]
    site.configure(transform=[{"drop": "m.pin"}])
    change(site, in_a_map(pin="hush"), moved(code="hush") if at_once else moved(pin="hush"), exit=3)
    if not at_once:
        site.accept("--rename", "m=n")
        site.export(moved(code="hush"))
        site.sync(exit=3)
    site.fails("accept.protected_lost", "drift", "accept", "c/r", "--yes",
               *["--rename", "m=n"] * at_once)
    assert "hush" not in str(site.live())


def test_a_key_of_a_map_is_judged_from_the_run_that_a_column_turns_to_it(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    change(site, in_a_map(cost=5), in_a_map(price=6), exit=3)
    site.run("mapping", "set", "c/r", "cost", "--from", "m.price")
    site.run("sync")
    site.export(in_a_map(amount=7))
    site.sync(exit=3)
    assert site.held() == [("REMOVED", "m.price")] and set(site.column("cost")) == {6}


def test_a_renamed_key_of_a_map_that_is_back_holds_the_run(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    site.configure(renamed={"m.cost": "m.price"})
    change(site, in_a_map(cost=5), in_a_map(price=6), exit=0)
    site.export(in_a_map(cost=1)[:2] + in_a_map(cost=1, price=6)[2:])
    site.sync(exit=3)
    assert site.held() == [("ADDED", "m.cost")]


def test_what_lies_beside_a_used_key_of_a_map_may_go(site):
    site.fields(a={"from": "m.o.a", "type": "integer"}, b={"from": "m.1.2", "type": "integer"})
    change(site, in_a_map(o={"a": 1, "b": 2}, **{"1": 1, "1.2": 2}),
           in_a_map(o={"a": 3, "c": 2}, **{"1.2": 4}), exit=0)
    assert site.events("schema.drift") == [] and set(site.rows("a, b")) == {(3, 4)}


def test_a_column_follows_a_key_of_a_map_that_is_listed_as_renamed(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    site.configure(renamed={"m.cost": "m.price"})
    change(site, in_a_map(cost=5), in_a_map(price=6), exit=0)
    assert set(site.column("cost")) == {6}


def test_a_key_of_a_map_that_is_gone_unreviewed_is_warned_of(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    site.drift(mode="warn")
    change(site, in_a_map(cost=5), in_a_map(price=5), exit=0)
    assert site.warnings() == {"columns.mismatched": (1, ["cost"])}
    site.fields(cost={"from": "m.price", "type": "number"})
    site.sync()
    assert site.warnings() == {} and set(site.column("cost")) == {5}


def test_the_other_keys_of_a_map_and_a_change_of_columns_are_no_drift(site):
    for number, key in enumerate(["a", "b", "k7", "a"]):
        site.fields(**{f"v{number}": {"from": f"m.{key}", "type": "integer"}})
        site.export(in_a_map(a=1, b=2, **{f"day{number}": 1}))
        site.sync()
    assert site.events("schema.drift") == [] and set(site.column("v3")) == {1}


def test_a_run_with_both_names_of_a_key_of_a_map_fills_every_row(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    change(site, [{**each, "z": 1} for each in in_a_map(cost=5)],
           in_a_map(cost=7)[:15] + in_a_map(price=7)[15:], exit=3)
    site.accept("--rename", "m.cost=m.price")
    assert set(site.column("cost")) == {7}


def test_a_key_that_has_stayed_in_its_renamed_map_is_not_taken_to_have_moved(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    site.configure(path="r-*.jsonl", files="new")
    site.export(in_a_map(cost=lambda i: 13 * i + 1), "r-1.jsonl")
    site.sync()
    for part, beside in (2, False), (3, True):
        site.export([{"id": 100 * part + each["id"], "m": each["m"],
                      **({"price": each["m"]["price"] + 3} if beside else {})}
                     for each in in_a_map(price=lambda i: 13 * i + 1)], f"r-{part}.jsonl")
        site.run("sync", exit=3)
    site.accept("--rename", "m.cost=m.price")
    assert site.column("cost", "external_id = '300'") == [1]


def test_a_row_of_totals_does_not_shape_a_renamed_key_of_a_map(site):
    site.fields(cost={"from": "m.cost", "type": "number"})
    site.configure(maxBadRecords=2)
    change(site, in_a_map(cost=5), in_a_map(price=5) + [{"m": {"price": "total"}}], exit=3)
    site.accept("--rename", "m.cost=m.price")
    site.export(in_a_map(price="n/a"))
    site.sync(exit=3)
    assert site.held() == [("TYPE", "m.price")]


def test_a_key_that_lies_in_a_map_can_be_renamed(site):
    site.configure(key="m.no")
    change(site, in_a_map(no=lambda i: i), in_a_map(uid=lambda i: i), exit=3)
    site.accept("--rename", "m.no=m.uid")
    assert {key: row["m"]["uid"] for key, row in site.live().items()} == {
        str(i): i for i in range(30)}
