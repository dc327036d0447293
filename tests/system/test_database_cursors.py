"""That no kind of cursor skips a row, and that a read stays short all the same."""

import datetime
import time

import pytest

from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse
from tests.system.test_database_sources import attach


class Table:
    """The table t, whose column c is the cursor. Rows are numbered as they are added."""

    def __init__(self, site, plant):
        self.site, self.plant, self.rows = site, plant, 0

    def create(self, column, *values, **settings):
        self.plant.query(f"CREATE TABLE t (id integer, c {column}, PRIMARY KEY (id))")
        self.site.configure(cursor="c", **settings)
        return self.arrive(*values)

    def arrive(self, *values):
        """Adds rows, checks that a sync loads them all, and gives how many it read."""
        rows = ", ".join(f"({self.rows + n}, {value!r})" for n, value in enumerate(values, 1))
        self.plant.query(f"INSERT INTO t VALUES {rows}")
        self.rows += len(values)
        read = self.site.sync()["read"]
        assert sorted(map(int, self.site.live())) == list(range(1, self.rows + 1))
        return read


@pytest.fixture(params=["postgres", "sqlite", "sqlserver"])
def table(request, site, tmp_path):
    (tmp_path / "plant").mkdir()
    plant = (request.getfixturevalue("sqlserver_plant") if request.param == "sqlserver" else
             SqliteWarehouse(tmp_path / "plant") if request.param == "sqlite" else
             PostgresWarehouse(request.getfixturevalue("postgres"), tmp_path))
    return Table(site, attach(site, plant))


def only(*kinds):
    return pytest.mark.parametrize("table", kinds, indirect=True)


def hour(n):
    return f"{datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=n):%F %T}"


def uuid7(seconds, tail=0):
    stamp = f"{seconds * 1000:012x}"
    return f"{stamp[:8]}-{stamp[8:]}-7{tail:03x}-8000-000000000000"


KINDS = {
    "integer": ("bigint", int, 999999999),
    "float": ("float", lambda n: n + 0.1, 1e300),
    "text": ("varchar(20)", "k{:05}".format, "zzz"),
    "time": ("datetime2", hour, "9999-12-31 00:00:00"),
    "time as text": ("varchar(30)", hour, "never"),
    "unix time": ("bigint", lambda n: 1600000000 + 3600 * n, 2147483647),
}


def create(table, kind, values):
    column, spell, stray = KINDS[kind]
    if table.plant.kind == "postgres":
        column = column.replace("datetime2", "timestamp")
    table.create(column, *map(spell, values))
    return spell, stray


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_that_commits_after_later_ones_arrives(table, kind):
    spell, _ = create(table, kind, [n for n in range(700) if n not in (690, 695)])
    assert table.arrive(spell(695)) == 4 + 1
    assert table.arrive(spell(690), spell(700)) == 11
    assert table.arrive(spell(701)) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_stray_value_on_top_hides_no_new_row(table, kind):
    spell, stray = create(table, kind, range(20))
    table.arrive(*[stray] * 600)
    assert table.arrive(*map(spell, range(20, 620))) <= 600 + 601
    assert table.arrive(spell(620)) <= 600 + 2
    table.site.sync("--full")
    assert table.arrive(spell(621)) <= 600 + 2


@pytest.mark.parametrize("kind", ["integer", "time", "time as text", "unix time"])
def test_a_late_row_of_an_earlier_batch_arrives(table, kind):
    spell, _ = create(table, kind, [4, 5, 5, 6])
    assert table.arrive(spell(5)) == 4
    assert table.arrive(spell(7)) == 2


@pytest.mark.parametrize("prefix", ["", "INV-2026-"])
def test_a_number_in_a_text_may_gain_a_digit(table, prefix):
    table.create("varchar(20)", *(f"{prefix}{n}" for n in range(100, 999)))
    assert table.arrive(f"{prefix}999") == 2
    table.arrive(f"{prefix}1000", f"{prefix}1001")
    table.arrive(f"{prefix}1002")


@pytest.mark.parametrize("kind", ["integer", "time", "time as text"])
def test_only_a_new_row_counts_as_a_change(table, kind):
    def last_change():
        table.site.sync()
        return table.site.resource_status()["lastChange"]

    spell, _ = create(table, kind, [n for n in range(700) if n != 690])
    first = table.site.resource_status()["lastChange"]
    assert last_change() == first
    table.arrive(spell(690), *map(spell, range(700, 1300)))
    second = table.site.resource_status()["lastChange"]
    assert last_change() == second != first
    table.site.configure(fullEvery="1ms")
    assert last_change() == second


@pytest.mark.parametrize("first", [3 * 10**9, 3 * 10**12])
def test_an_id_past_todays_unix_time_is_not_read_again(table, first):
    table.plant.query("CREATE TABLE t (id bigint, PRIMARY KEY (id))")
    table.site.configure(cursor="id")
    for n in range(4):
        table.plant.query(f"INSERT INTO t VALUES ({first + n * 10**6})")
        assert table.site.sync()["read"] == min(n + 1, 2)


def test_times_kept_as_text_are_compared_as_instants(table):
    table.create("varchar(40)", "2024-01-01T00:00:00", "2024-03-25T08:00:00")
    for later in ["2024-03-25 09:00:00", "2024-10-27 02:50:00+02:00", "2024-10-27 02:10:00+01:00",
                  "2024-10-26T16:00:00-10:00", "28/10/2024 08:00", "13/11/2024 08:00",
                  "Thu, 14 Nov 2024 08:00:00 GMT", "2024-11-14", "20/11/2024"]:
        assert table.arrive(later) <= 3
    table.arrive("01/12/2024", "soon")
    assert table.arrive("2024-12-20 00:00:00") == 4


@only("sqlite")
def test_sqlite_may_mix_text_unix_times_and_julian_days(table):
    table.site.drift(mode="warn")
    table.create("datetime", *(1600000000000 + 3600000 * n for n in range(600)))
    for later in [1700000000, 2460300.25, "2024-01-01 00:00:00", 1710000000000, 2460400.75,
                  2460401.75, 1720000000.5, 1720001000]:
        assert table.arrive(later) == 2


@only("postgres", "sqlite")
def test_a_unix_time_looks_back_five_minutes(table):
    now = int(time.time())
    table.create("bigint", now - 1000, now - 100, now - 10)
    assert table.arrive(now - 100) == 3
    table.site.configure(lookback="1h")
    assert table.arrive(now - 1000) == 5


@only("postgres", "sqlite")
def test_the_hour_that_clocks_repeat_is_read_again(table):
    table.create("timestamp", "2024-10-27 01:00:00", "2024-10-27 02:10:00", "2024-10-27 02:50:00",
                 timezone="Europe/Berlin")
    assert table.arrive("2024-10-27 02:10:00") == 3


@only("postgres", "sqlite")
def test_a_uuid_is_followed_only_if_it_is_ordered_by_time(table):
    column = "uuid" if table.plant.kind == "postgres" else "text"
    table.create(column, uuid7(1700000000), uuid7(1700001000, 9))
    assert table.arrive(uuid7(1700001000, 1), uuid7(1700000900)) == 3
    assert table.arrive("f23e4567-e89b-42d3-a456-426614174000") == 5
    assert table.arrive("003e4567-e89b-42d3-a456-426614174000") == 6


@only("sqlserver")
def test_a_uniqueidentifier_gives_complete_reads(table):
    table.create("uniqueidentifier", uuid7(1700000000)[:-1] + "9", uuid7(1700001000)[:-1] + "5")
    assert table.arrive(uuid7(1700002000)) == 3


@only("sqlserver")
def test_an_amount_of_money_in_a_query_is_no_parameter(table):
    table.create("integer", 4, 5)
    table.site.configure(table=None, key="id", query="SELECT id, c FROM t WHERE c > $1 AND c <> $3")
    table.site.sync()
    assert table.arrive(6) == 2


@only("postgres")
@pytest.mark.parametrize("column, values, read", [
    ("stage", ["new", "sent", "paid"], 3), ("checked_stage", ["new", "sent", "paid"], 3),
    ("boolean", ["t", "t", "f"], 3), ("int[]", ["{1}", "{3}", "{2}"], 3),
    ("positive", [1, 2, 3], 2), ("money", ["1.50", "2.50", "3.50"], 2),
    ("real", [0.1, "NaN", 0.2], 3), ("bytea", ["a", "b", "c"], 2)])
def test_postgres_types_of_any_sort_lose_no_row(table, column, values, read):
    table.plant.query("CREATE TYPE stage AS ENUM ('new', 'paid', 'sent');"
                      "CREATE DOMAIN checked_stage AS stage;"
                      "CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    table.create(column, *values[:2])
    assert table.arrive(values[2]) == read


@only("postgres", "sqlserver")
def test_a_type_without_an_order_is_refused_by_name(table):
    table.plant.query("CREATE TABLE t (id integer, c xml)")
    table.site.configure(cursor="c")
    assert "column c cannot be the `cursor`" in table.site.fails("cursor.type")
    assert "column c cannot be the `cursor`" in table.site.run("test", "c", exit=1).stdout
