"""Values that could be taken for others, and mistakes that a message must name."""

import datetime
import math

import pytest

UTC = datetime.timezone.utc


def auto(site, **settings):
    site.configure(path="r.csv", output={"fields": "auto"}, **settings)


def init(site, text):
    site.write(text, "r.csv")
    site.writes_config = False
    site.run("init", "--from", "exports/r.csv")
    site.warehouse.path = site.folder / "siphon.db"
    site.sync()
    return site.file.read_text()


@pytest.mark.parametrize("code", ["02134", "4102E3", "+4917612345678"])
def test_a_code_among_numbers_is_held_and_then_kept(each, code):
    auto(each)
    each.write("id,zip\n1,90210\n")
    each.sync()
    each.write(f"id,zip\n1,90210\n2,{code}\n")
    each.sync(exit=3)
    assert each.held() == [("TYPE", "zip")] and "line 3 has a code" in each.run("drift",
                                                                                "show").stdout
    each.accept()
    assert each.column("zip") == ["90210", code]


@pytest.mark.parametrize("mode", ["pause", "warn"])
@pytest.mark.parametrize("before, after, change", [
    ("id,amount,amount\n1,100,119\n", "id,amount,amount,amount\n1,5,100,119\n",
     ("ADDED", "amount_3")),
    ("id,amount\n1,100\n", "id,amount,amount\n1,5,100\n", ("ADDED", "amount_2")),
    ("id,amount,amount\n1,5,100\n", "id,amount\n1,100\n", ("REMOVED", "amount_2")),
    ("id,,a,b\n1,7,x,y\n", "id,,,a,b\n1,5,7,x,y\n", ("ADDED", "column_3"))])
def test_another_number_of_columns_of_one_name_is_held(site, mode, before, after, change):
    auto(site)
    site.drift(mode=mode)
    site.write(before)
    site.sync()
    site.write(after)
    site.sync(exit=3)
    assert site.held() == [change]


def test_a_name_that_only_looks_numbered_is_just_added(site):
    auto(site)
    site.write("id,address\n1,a\n")
    site.sync()
    site.write("id,address,address_2\n1,a,b\n")
    assert site.sync()["status"] == "delivered"


def test_the_parts_of_a_snapshot_must_repeat_the_same_names(site):
    site.configure(path="*.csv", files="all")
    site.write("id,amount,amount\n1,100,119\n", "a.csv")
    site.write("id,amount,amount,amount\n2,5,100,119\n", "b.csv")
    assert "amount_2, amount_3, against amount_2" in site.fails("read.header")


def test_a_short_date_with_dashes_needs_its_order(site):
    auto(site)
    site.write("id,due\n1,26-03-25\n")
    assert "`dateOrder` to dmy, mdy or ymd" in site.run("sync").stderr
    assert site.column("due") == [None] and site.warnings() == {"values.unfit": (1, ["due"])}
    for order, day in [("ymd", datetime.date(2026, 3, 25)), ("dmy", datetime.date(2025, 3, 26))]:
        site.configure(dateOrder=order)
        site.sync()
        assert site.column("due") == [day] and site.warnings() == {}


@pytest.mark.parametrize("form, warns", [("26/03/{:02}", True), ("{:02}/03/26", False)])
def test_slashed_dates_that_look_year_first_warn(site, form, warns):
    auto(site)
    site.write("id,due\n" + "".join(f"{day},{form.format(day)}\n" for day in range(1, 29)))
    site.sync()
    assert site.warnings() == ({"dates.ambiguous": (1, ["due"])} if warns else {})
    site.configure(dateOrder="ymd" if warns else "dmy")
    site.sync()
    assert site.column("due", "id = 25") == [datetime.date(2026, 3, 25)] and site.warnings() == {}


def test_placeholders_warn_and_nulls_converts_the_column(each):
    auto(each)
    each.write("id,qty,due,note\n1,5,2026-03-25,n/a\n2,n/a,NULL,fine\n3,#DIV/0!,,\n")
    assert 'Set `nulls: [n/a, "#DIV/0!"]`' in each.run("sync").stderr
    each.write("id,qty,due,note\n1,5,2026-03-25,a\n4,7,2026-03-26,b\n")
    each.sync()
    assert each.column("qty") == ["5", "n/a", "#DIV/0!", "7"]
    assert each.warnings() == {"columns.text": (2, ["qty", "due"])}
    each.configure(nulls=["n/a", "#DIV/0!", "NULL"])
    each.sync()
    assert each.column("qty") == [5, None, None, 7] and each.warnings() == {}
    assert each.column("due")[:2] == [datetime.date(2026, 3, 25), None]


def test_nulls_serve_json_too(site):
    site.configure(output={"fields": "auto"})
    site.export([{"id": 1, "qty": 5}, {"id": 2, "qty": "NaN"}])
    site.sync()
    assert site.warnings() == {"columns.text": (1, ["qty"])}
    site.configure(nulls=["NaN"])
    site.sync()
    assert site.column("qty") == [5, None] and site.live()["2"]["qty"] == "NaN"


def test_init_lists_placeholders_under_nulls(site):
    written = init(site, "id,qty,rate\n1,5,NaN\n2,n/a,0.5\n3,#DIV/0!,１２\n")
    assert 'nulls: [n/a, "#DIV/0!", NaN]' in written
    assert site.rows("qty, rate") == [(5, None), (None, 0.5), (None, 12)] and site.warnings() == {}


def test_init_does_not_blank_a_word_that_is_text_elsewhere(site):
    assert "nulls" not in init(site, "id,country,qty\n1,NA,5\n2,DE,NA\n")
    assert site.rows("country, qty") == [("NA", 5), ("DE", None)]
    assert site.warnings() == {"values.unfit": (1, ["qty"])}


def test_postgres_keeps_its_infinities_and_far_years(pg):
    plant = pg.warehouse
    plant.query("""CREATE TABLE t (id int PRIMARY KEY, at timestamptz, day date, f float8,
                                   n numeric, fixed numeric(5,2));
        INSERT INTO t VALUES (1, 'infinity', '-infinity', 'NaN', 'Infinity', 'NaN'),
            (2, '0044-03-15 12:00+01 BC', '0001-02-29 BC', '-Infinity', 'NaN', 1),
            (3, '9999-12-31 23:59:59-05', '5874897-12-31', 'Infinity', '-Infinity', 1)""")
    pg.source(plant.settings, table="t", output={"fields": "auto"})
    assert pg.sync()["castErrors"] == 0
    assert plant.query("SELECT count(*) FROM (TABLE t INTERSECT "
                       "SELECT id::int, at, day, f, n, fixed FROM r) same") == [(3,)]


def test_what_a_destination_cannot_hold_does_not_fit(each):
    each.fields(v="float")
    each.export([{"id": 1, "v": "Infinity"}, {"id": 2, "v": "NaN"}])
    unfit = {"postgres": 0, "sqlite": 1, "sqlserver": 2}[each.warehouse.kind]
    assert each.sync()["castErrors"] == unfit
    assert each.column("v")[0] == (math.inf if unfit < 2 else None)


def test_a_number_is_a_time_under_epoch(each):
    each.export([{"id": 1, "ms": 1774425600000, "s": 1774481400, "days": 46106.375}])
    each.fields(ms="timestamp")
    assert "Set the column's `epoch`" in each.run("sync").stderr
    each.configure(timezone="Europe/Berlin")
    each.fields(ms={"type": "timestamp", "epoch": "milliseconds"},
                s={"type": "date", "epoch": "seconds"},
                days={"type": "timestamp", "epoch": "excel"})
    each.sync()
    moment = datetime.datetime(2026, 3, 25, 8, tzinfo=UTC)
    assert each.rows("ms, s, days") == [(moment, datetime.date(2026, 3, 26), moment)]
    assert "s: { type: date, epoch: seconds }" in each.run("mapping", "show", "c/r").stdout
    each.fields(s={"type": "integer", "epoch": "seconds"})
    assert "`epoch` is only for" in each.problems()


def test_an_empty_table_gets_its_typed_columns(each, postgres):
    database = postgres.new_database()
    postgres.query(database, "CREATE TABLE t (id int PRIMARY KEY, due date, pin int)")
    each.environment["PLANT"] = postgres.dsn(database)
    each.source({"type": "postgres", "dsn": {"env": "PLANT"}}, table="t",
                transform=[{"drop": ["pin"]}], output={"fields": "auto"})
    each.sync()
    columns = each.warehouse.columns("r")
    assert {"id", "due"} <= set(columns) and "pin" not in columns
    postgres.query(database, "INSERT INTO t VALUES (1, '2026-03-25', 1)")
    each.sync()
    assert each.rows("id, due") == [(1, datetime.date(2026, 3, 25))]


@pytest.mark.parametrize("setting, code", [("key", "field.no_key"), ("cursor", "field.unknown")])
def test_test_finds_a_misspelt_column(pg, setting, code):
    pg.warehouse.query("CREATE TABLE t (number int PRIMARY KEY)")
    pg.source(pg.warehouse.settings, table="t", **{setting: "nubmer"})
    said = pg.run("test", "c", exit=1).stdout
    assert f"[{code}]" in said and "Did you mean `number`?" in said


@pytest.mark.parametrize("name, text", [("r.csv", "id,v\n1,a\n"), ("r.jsonl", '{"id": 1}\n')])
def test_test_finds_a_misspelt_key_of_a_file(site, name, text):
    site.configure(path=name, key="ident")
    site.write(text)
    assert "`key` names `ident`" in site.run("test", "c", exit=1).stdout


@pytest.mark.parametrize("resources", [{}, {"resources": {}}, {"resources": None}])
def test_introspect_needs_no_resource(pg, resources):
    pg.warehouse.query("CREATE TABLE parts (id int PRIMARY KEY)")
    pg.config["connections"] = {"c": {"source": pg.warehouse.settings, **resources},
                                "files": {"source": {"type": "file"}, **resources}}
    assert [table["name"] for table in pg.json("introspect", "c")["tables"]] == ["parts"]
    assert "ok      connect" in pg.run("test", "c").stdout
    assert "has no resources" in pg.fails("usage.target", "introspect", "files", exit=2)


def test_only_a_near_name_is_suggested(site):
    site.configure(lookback="5m")
    site.config["connections"]["d"] = {"source": {"type": "oracle"}}
    said = site.problems()
    assert "Did you mean" not in said and "unknown type `oracle` (one of: file, postgres" in said


def test_aliases_cannot_blow_a_configuration_up(site):
    site.writes_config = False
    fields = ", ".join(f"f{i}: string" for i in range(200))
    resources = ", ".join(f"r{i}: *r" for i in range(1, 200))
    site.file.write_text(
        "connections:\n  c0: &c {source: {type: file}, resources: {"
        f"r0: &r {{path: r.csv, output: {{fields: {{{fields}}}}}}}, {resources}}}}}\n"
        + "".join(f"  c{i}: *c\n" for i in range(1, 200)))
    assert "limit of 1,000,000 values" in site.problems()


def test_a_code_among_numbers_in_json_strings_is_held(site):
    site.fields(zip="integer")
    site.export([{"id": 1, "zip": "12134"}])
    site.sync()
    site.export([{"id": 2, "zip": "02134"}])
    site.sync(exit=3)
    site.accept()
    site.export([{"id": 3, "zip": "02135"}])
    site.sync()


def test_year_first_dates_show_over_several_files_and_can_be_disproved(site):
    auto(site)
    for day in range(13, 19):
        site.write(f"id,due\n{day},26/03/{day}\n")
        site.sync()
    assert site.warnings() == {"dates.ambiguous": (1, ["due"])}
    site.write("id,due\n1,13/05/99\n")
    site.sync()
    assert site.warnings() == {}


def test_other_values_show_that_a_dash_starts_an_offset(pg):
    auto(pg)
    pg.write("id,at\n1,2026-03-25 14:30-05:00\n2,2026-03-25 19:30-05:00\n")
    pg.sync()
    assert pg.column("extract(hour FROM at AT TIME ZONE 'UTC')") == [19, 0]


@pytest.mark.parametrize("years, warns", [((55, 72), True), ((98, 26, 55), False)])
def test_two_digit_years_around_the_change_of_century_warn(site, years, warns):
    auto(site)
    site.write("id,born\n" + "".join(f"{year},25/03/{year}\n" for year in years))
    site.sync()
    assert site.warnings() == ({"dates.century": (1, ["born"])} if warns else {})
    site.write("id,born\n" + "".join(f"{year},25/03/19{year}\n" for year in years))
    site.sync()
    assert site.warnings() == {}
