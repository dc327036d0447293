"""Detecting renames, and following them."""

import hashlib
import random
import shutil

import pytest


def word(*seed):
    return "".join(chr(97 + byte % 26) for byte in hashlib.sha256(repr(seed).encode()).digest()[:8])


def table(ids=range(60), key="id", **fields):
    """Each of `fields` is a function of the record's number, or the seed of a word for each."""
    return [{key: i, **{name: how(i) if callable(how) else word(how, i)
                        for name, how in fields.items()}} for i in ids]


def step(site, records, exit=3):
    site.export(records)
    return site.sync(exit=exit)


def described(event):
    """The event's changes, with each rename given once."""
    data = event["data"]
    renamed = {(pair["from"], pair["to"]) for pair in data["renamed"]}
    assert all(pair["similarity"] >= 0.6 for pair in data["renamed"])
    assert not data["retyped"] and not data["emptied"]
    assert {field["name"] for field in data["removed"]} == {old for old, _ in renamed}
    return renamed, {field["name"] for field in data["added"]} - {new for _, new in renamed}


SP500 = {"key": "Symbol"}
JHU = {"key": ["Province/State", "Country/Region"]}


@pytest.mark.parametrize("settings, before, after, renamed, added", [
    (SP500, "sp500/1", "sp500/2", {("Name", "Security"), ("Sector", "GICS Sub-Industry")},
     {"GICS Sector", "Headquarters Location", "Date added", "CIK", "Founded"}),
    (SP500, "sp500/2", "sp500/3", set(), set()),
    (SP500, "sp500/3", "sp500/4", {("Security", "Company")}, set()),
    (SP500, "sp500/4", "sp500/5", {("Company", "Security")}, set()),
    (JHU, "jhu/2020-01-22", "jhu/2020-02-29", set(), set()),
    (JHU, "jhu/2020-02-29", "jhu/2020-03-01", set(), {"Latitude", "Longitude"}),
    (JHU, "jhu/2020-03-21", "jhu/2020-03-22",
     {("Province/State", "Province_State"), ("Country/Region", "Country_Region"),
      ("Last Update", "Last_Update"), ("Latitude", "Lat"), ("Longitude", "Long_")},
     {"FIPS", "Admin2", "Active", "Combined_Key"}),
    ({"key": "Combined_Key"}, "jhu/2020-05-28", "jhu/2020-05-29", set(),
     {"Incidence_Rate", "Case-Fatality_Ratio"}),
])
def test_real_histories(site, shared, settings, before, after, renamed, added):
    site.configure(path="r.csv", extraction={"valueDrift": {"mode": "off"}}, **settings)
    for name, exit in ((before, 0), (after, 3 if renamed else 0)):
        shutil.copy(next(shared.glob(name + "*")), site.exports / "r.csv")
        site.sync(exit=exit)
    expected = [(renamed, added)] if renamed | added else []
    assert [described(event) for event in site.events()] == expected
    site.accept()


def test_one_column_holds_the_company_throughout(pg, shared):
    pg.configure(path="r.csv", key="Symbol", output={"fields": "auto"})
    for number in "345":
        shutil.copy(next(shared.glob(f"sp500/{number}*")), pg.exports / "r.csv")
        pg.sync(exit=0 if number == "3" else 3)
        pg.accept()
        names = pg.column("security")
        assert len(names) >= 503 and None not in names and "3M" in names
    assert "company" not in pg.warehouse.columns("r")


def flag(seed):
    return lambda i: random.Random(f"{seed}{i}").random() < 0.5


def choice(i):
    return ["Assembly", "Paint", "Shipping", "Welding"][i * i % 7 % 4]


@pytest.mark.parametrize("before, after, pairs", [
    (table(a="x", b="y"), table(c="y", d="x"), {("a", "d"), ("b", "c")}),
    (table(total="x"), table(total_v2="y", sum="x"), {("total", "sum")}),
    (table(a="x"), table(b=lambda i: word("x" if i % 3 else "y", i)), {("a", "b")}),
    (table(a="x"), table(key="ref", b="x"), {("id", "ref"), ("a", "b")}),
    (table(a=lambda i: str(i * 977)), table(b=lambda i: i * 977), {("a", "b")}),
    (table(shop=choice), table(range(60, 90), area=choice), {("shop", "area")}),
    (table(dept_id="x"), table(range(60, 90), department_id="x"), {("dept_id", "department_id")}),
    (table(a=lambda i: {"x": word(i), "y": i * 7}), table(b=lambda i: {"x": word(i), "z": i * 7}),
     {("a", "b"), ("a.y", "b.z")}),
    (table(a=lambda i: [{"x": word(i)}]), table(a=lambda i: [{"y": word(i)}]),
     {("a[].x", "a[].y")}),
    (table(a=lambda i: {"x": word(i), "k": 1}), table(a=lambda i: {"k": 1}, y=lambda i: word(i)),
     {("a.x", "y")}),
    (table(a=lambda i: {"x": word(i), "k": 1}), table(b=lambda i: {"x": word(i), "k": 1, "n": i}),
     {("a", "b")}),
    (table(a="x"), table(b="y"), set()),
    (table(first_name=choice), table(range(60, 90), last_name=choice), set()),
    (table(address1="x"), table(address2="y"), set()),
    (table(unit=lambda i: "EUR"), table(note=lambda i: "EUR"), set()),
    (table(old=flag(1)), table(new=flag(2)), set()),
    (table(old=lambda i: None if i else "a"), table(new=lambda i: None if i - 9 else "b"), set()),
    (table(created_at=lambda i: f"2026-01-01 10:{i % 60:02}"),
     table(range(60, 90), closed_at=lambda i: f"2026-02-01 10:{i % 60:02}"), set()),
], ids=["several", "values over names", "values changed", "the key", "and retyped", "new records",
        "new records by name", "nested", "in an array", "out of an object", "and grown",
        "unrelated", "contrasting", "numbered", "constant", "flags", "mostly empty",
        "alike by a small word"])
def test_detection(site, before, after, pairs):
    step(site, before, exit=0)
    step(site, after)
    assert {change[1:] for change in site.held() if change[0] == "RENAMED"} == pairs


def test_the_report_gives_the_evidence(site):
    site.fields(dept={"type": "string", "from": "dept_id"})
    step(site, table(dept_id="x"), exit=0)
    step(site, table(department_id=lambda i: word("x" if i else "y", i)))
    assert ("  RENAMED  dept_id → department_id  (similarity: 0.98)  high  feeds column dept\n"
            "           same value in 59 of 60 records; similar name; same type; same position\n"
            ) in site.run("drift", "show").stdout


def test_evidence_builds_up_over_small_runs(site):
    site.configure(path="r-*.jsonl", files="new")
    for number in range(4):
        site.export(table([2 * number, 2 * number + 1], a="x"), f"r-{number}.jsonl")
    site.export(table(range(6), b="x"), "r-9.jsonl")
    site.run("sync", exit=3)
    assert "6 of 6 records" in site.run("drift", "show").stdout


def test_everything_that_names_a_field_follows_it(each):
    each.configure(syncMode="append", transform=[
        {"filter": {"field": "state", "notIn": [word("s", 0)]}}, {"rename": {"a": "mine"}},
        {"drop": ["secret"]}, {"hash": {"fields": ["who"], "key": "pepper"}}])
    each.fields(mine="string", who="string")
    step(each, table(state="s", a="a", secret="x", who="w"), exit=0)
    before = each.rows("external_id, mine, who")
    for suffix in ("_1", "_2", ""):
        fields = {name + suffix: seed for name, seed in
                  {"state": "s", "a": "a", "secret": "x", "who": "w"}.items()}
        step(each, table(key="id" + suffix, **fields))
        assert "following" in each.accept()
        assert each.rows("external_id, mine, who") == before and len(before) == 59
        assert set(each.live()["1"]) == {"id" + suffix, "state" + suffix, "mine", "who" + suffix}
        assert word("x", 1) not in str(each.live()) and word("w", 1) not in str(each.live())


def test_records_without_a_key_keep_their_ids(site):
    site.configure(key=None)
    step(site, table(a="x"), exit=0)
    before = set(site.live())
    step(site, table(b="x"))
    site.accept()
    assert set(site.live()) == before


def test_nested_renames_are_followed(site):
    site.fields(town={"type": "string", "from": "address.city"})
    site.configure(transform=[{"drop": ["private"]}])
    step(site, table(address=lambda i: {"city": word(i), "zip": i * 77},
                     private=lambda i: {"ssn": word("x", i), "k": 1}), exit=0)
    step(site, table(place=lambda i: {"name": word(i), "zip": i * 77},
                     private=lambda i: {"k": 1}, ssn="x"))
    site.accept()
    expected = [(word(1), {"id": 1, "place": {"name": word(1), "zip": 77}})]
    assert site.rows("town, data", "external_id = '1'") == expected

    shutil.rmtree(site.folder / "state")
    site.configure(renamed={"private.ssn": "ssn", "address": "place", "place.city": "place.name"})
    site.sync()
    assert site.rows("town, data", "external_id = '1'") == expected


def test_correcting_a_guess(site):
    site.fields(a="string", b="string")
    step(site, table(a="x", b="y"), exit=0)
    step(site, table(c="x", d="y", e="z"))
    for wrong in (["--rename", "a"], ["--rename", "a=nope"], ["--no-rename", "nope"],
                  ["--no-rename", "id"], ["--rename", "a=e", "--rename", "b=e"]):
        site.accept(*wrong, exit=2)
    assert "column b will turn NULL" in site.accept("--rename", "a=e", "--no-rename", "b")
    assert site.rows("a, b", "external_id = '1'") == [(word("z", 1), None)]
    assert site.json("status")["resources"][0]["followed"] == [{"from": "a", "to": "e"}]


def test_a_rename_that_does_not_pause_is_not_followed(site):
    site.drift(blockOnRenamed=False)
    site.fields(a="string")
    step(site, table(a="x"), exit=0)
    step(site, table(b="x"), exit=0)
    assert set(site.column("a")) == {None}
    assert described(*site.events("schema.drift")) == ({("a", "b")}, set())
    assert site.warnings() == {"columns.mismatched": (1, ["a"])}


def test_a_protected_field_pauses_even_so_and_stays_protected_if_it_returns(site):
    site.drift(mode="warn")
    site.configure(transform=[{"drop": ["a"]}])
    step(site, table(a="x"), exit=0)
    step(site, table(b="x"))
    site.accept()
    step(site, table(a="y", b="x"))
    assert site.held() == [("ADDED", "a")]
    site.accept()
    assert site.live()["1"] == {"id": 1}


def test_an_old_name_that_returns_gets_a_column_of_its_own(site):
    site.configure(output={"fields": "auto"})
    step(site, table(data="x"), exit=0)
    for records in (table(payload="x"), table(data="y", payload="x")):
        step(site, records)
        site.accept()
    columns = [name for name in site.warehouse.columns("r") if name.startswith("data_")]
    assert site.rows(", ".join(columns), "external_id = '1'") == [(word("x", 1), word("y", 1))]


@pytest.mark.parametrize("first", [True, False], ids=["from the start", "later"])
def test_a_rename_approved_ahead(site, first):
    site.configure(renamed={"a": "b", "id": "ref"})
    site.fields(a="string")
    if not first:
        step(site, table(a="x"), exit=0)
    step(site, table(key="ref", b="y"), exit=0)
    assert site.column("a", "external_id = '1'") == [word("y", 1)]
    assert [event["data"]["paused"] for event in site.events()] == [False] * (not first)


@pytest.mark.parametrize("kind, form", [("csv", "id,{0}\n{1},open\n{2},draft\n"), (
    "jsonl", '{{"id": {1}, "{0}": "open"}}\n{{"id": {2}, "{0}": "draft"}}\n')])
def test_parts_from_both_sides_of_a_rename(site, kind, form):
    site.configure(path=f"r-*.{kind}", files="all", output={"fields": "auto"},
                   transform=[{"filter": {"field": "status", "notIn": ["draft"]}}])
    for number, name in enumerate(["status", "status_code", "status_cd", "status_cd"]):
        site.write(form.format(name, 10 + number, 20 + number), f"r-{number}.{kind}")
        site.sync(exit=3 if number in (1, 2) else 0)
        site.accept()
    assert site.column("status") == ["open"] * 4
    assert len(site.warehouse.columns("r")) == 10
    (site.exports / f"r-0.{kind}").unlink()
    site.sync()


def test_every_field_renamed_and_no_key(site):
    site.configure(key=None)
    step(site, table(a="x", b=lambda i: i * 3.5), exit=0)
    step(site, table(key="n", c="x", d=lambda i: i * 3.5))
    site.accept()
    assert len(site.live()) == 60


def test_a_guess_by_name_does_not_release_a_protected_field_among_others(site):
    site.configure(transform=[{"drop": ["birth_date"]}])
    step(site, table(birth_date="x"), exit=0)
    step(site, table(range(60, 90), birth_date_seen="y", dob="x"))
    site.fails("accept.protected_lost", "drift", "accept", "c/r")
    site.accept("--rename", "birth_date=dob")
    assert set(site.live()["60"]) == {"id", "birth_date_seen"}


def test_a_name_that_passes_to_another_field(site):
    site.configure(transform=[{"drop": ["name"]}])
    site.fields(dept="string")
    step(site, table(name="x", dept="y"), exit=0)
    for records in (table(full="x", dept="y"), table(full="x", name="y")):
        step(site, records)
        site.accept()
    assert site.rows("dept, data", "external_id = '1'") == [
        (word("y", 1), {"id": 1, "name": word("y", 1)})]
    assert site.run("mapping", "show", "c/r").stdout.endswith(
        "renamed:\n  name: full\n  dept: name\noutput:\n  table: r\n  fields:\n    dept: string\n")


def test_a_column_does_not_fall_back_on_a_name_that_came_back(site):
    site.fields(a="string")
    step(site, table(a="x"), exit=0)
    for records in (table(b="x"), table(b="x", a="y"), table(a="y")):
        step(site, records)
        said = site.accept()
    assert "column a will turn NULL" in said and set(site.column("a")) == {None}


def test_an_old_file_does_not_leak_what_the_configuration_now_calls_otherwise(site):
    site.configure(path="r-*.jsonl", files="new", transform=[{"drop": ["ssn"]}])
    site.export(table(range(9), ssn="x"), "r-1.jsonl")
    site.export(table(range(9, 18), tax="x"), "r-2.jsonl")
    site.run("sync", exit=3)
    site.configure(transform=[{"drop": ["tax"]}])
    site.accept()
    site.run("sync", exit=3)
    assert all(data.keys() == {"id"} for data in site.live().values())


def test_a_new_state_does_not_leak_what_the_old_one_followed(site):
    site.configure(transform=[{"drop": ["ssn"]}])
    step(site, table(ssn="x"), exit=0)
    step(site, table(tax="x"))
    site.accept()
    shutil.rmtree(site.folder / "state")
    assert "`renamed`" in site.fails("field.unknown")
    site.configure(renamed={"ssn": "tax"})
    site.run("sync")
    assert site.live()["1"] == {"id": 1}


def test_several_drifts_queue_behind_each_other(site):
    site.fields(a="string")
    step(site, table(a="x"), exit=0)
    for name in "bc":
        site.export(table(**{name: "x"}))
        site.run("sync", exit=3)
    first, second = [run["runId"] for run in site.json("runs")["runs"][1:]]
    site.fails("accept.other_run", "drift", "accept", "c/r", "--run", second)
    site.accept("--run", first, exit=3)
    assert site.held() == [("RENAMED", "b", "c")]
    site.fails("accept.other_run", "drift", "accept", "c/r", "--run", first)
    site.accept("--run", second)
    assert site.column("a", "external_id = '1'") == [word("x", 1)]
