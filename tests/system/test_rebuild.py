"""`siphon rebuild`, and the warning that leads to it."""

import pytest

from tests.support.site import records


def rebuild(site, *args, exit=0):
    (result,) = site.json("rebuild", "c/r", *args, exit=exit)["resources"]
    return result


def arrive(site, number, rows, exit=0):
    """Each file is moved away when the next comes."""
    for old in site.exports.iterdir():
        old.unlink()
    site.configure(path="r-*.jsonl", files="new")
    site.export(rows, f"r-{number}.jsonl")
    site.statuses("sync", exit=exit)


@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_a_change_that_misses_old_rows_says_so_until_they_are_rebuilt(each, mode):
    each.configure(syncMode=mode)
    each.fields(amount={"type": "number", "from": "net"})
    arrive(each, 1, [{"id": 1, "net": 10, "gross": 12, "n": "7"}, {"id": 2, "net": 5, "n": "x"},
                     {"id": 3, "net": 1, "gross": 1}])
    arrive(each, 2, [{"id": 4, "net": 20, "gross": 24, "n": "8"}])
    each.fields(amount={"type": "number", "from": "gross"}, n="integer")
    assert "`siphon rebuild`" in each.run("sync").stderr
    assert each.warnings() == {"columns.stale": (2, ["amount", "n"])}
    stamps = each.rows("_siphon_run_id, _siphon_synced_at")
    assert rebuild(each, "--dry-run")["columns"] == {"amount": 2, "n": 1}
    assert each.column("amount") == [10, 5, 1, 24]
    assert rebuild(each)["changed"] == 2
    assert each.rows("amount, n, _siphon_errors") == [
        (12, 7, None), (None, None, {"n": "x"}), (1, None, None), (24, 8, None)]
    assert each.rows("_siphon_run_id, _siphon_synced_at") == stamps
    assert each.warnings() == {"values.unfit": (1, ["n"])}
    assert each.statuses("sync") == ["unchanged"]
    assert rebuild(each)["changed"] == 0


def test_it_needs_no_source_and_follows_renames(each):
    each.fields(v="string")
    each.configure(renamed={"w": "note"})
    arrive(each, 1, [{"id": 1, "v": "a", "w": "old "}])
    arrive(each, 2, [{"id": 2, "v": "b", "note": "new"}])
    arrive(each, 3, [{"id": 3, "v": "c", "note": "newer", "w": "another field"}], exit=3)
    each.accept()
    (each.exports / "r-3.jsonl").unlink()
    each.configure(renamed=None)
    each.fields(v="string", note="string")
    each.statuses("sync")
    assert each.warnings() == {"columns.stale": (3, ["note"])}
    each.exports.rmdir()
    assert "c/r: 3 of 3 rows changed\n  note  3\n" in each.run("rebuild", "c").stdout
    assert each.column("note") == ["old ", "new", "newer"]
    assert each.warnings() == {}


@pytest.mark.parametrize("data", [True, False])
@pytest.mark.parametrize("mode", ["append_dedup", "append"])
def test_a_change_that_reaches_every_row_is_no_news(site, mode, data):
    site.config["destinations"]["warehouse"]["data"] = data
    site.configure(syncMode=mode)
    site.fields(v="string")
    site.export(records(v="a", w="b"))
    site.sync()
    site.fields(v={"type": "string", "from": "w"}, more={"type": "string", "from": "v"})
    site.sync()
    assert site.warnings() == {}


def test_without_data_it_explains_why_it_cannot(site):
    site.config["destinations"]["warehouse"]["data"] = False
    site.fields(v="string")
    arrive(site, 1, [{"id": 1, "v": "a", "w": "b"}])
    arrive(site, 2, [{"id": 2, "v": "a", "w": "b"}])
    site.configure(nulls=["n/a"])
    site.statuses("sync")
    assert site.warnings() == {}
    site.run("mapping", "set", "c/r", "v", "--from", "w")
    site.statuses("sync")
    assert site.warnings() == {"columns.stale": (1, ["v"])}
    assert "`data: false`" in site.fails("rebuild.no_data", "rebuild", "c/r")


@pytest.mark.parametrize("mode", ["append", "append_dedup"])
def test_a_repair_holds_only_for_the_rows_since(site, mode):
    site.configure(syncMode=mode, detectDeletes=True, extraction={"valueDrift": {"mode": "pause"}})
    site.fields(amount="number")
    for factor in (1, 100):
        site.export({"id": i, "amount": (i + 11) * factor} for i in range(factor // 50, 30))
        site.run("sync", exit=0 if factor == 1 else 3)
    site.accept("--repair")
    before = site.column("amount")
    assert max(before) == 40
    site.warehouse.query("UPDATE r SET amount = 0")
    assert rebuild(site)["changed"] == len(before) >= 30
    assert site.column("amount") == before


def test_a_deleted_row_never_gets_a_repair_that_may_not_hold_for_it(each):
    """Row 0 is marked by the repair's run. A bad record puts the mark off for row 1."""
    each.configure(detectDeletes=True, maxBadRecords=1,
                   extraction={"valueDrift": {"mode": "pause"}})
    each.fields(amount="number")

    def amounts(first, factor):
        return [{"id": f"{i:02}", "amount": (i + 11) * factor} for i in range(first, 30)]
    each.export(amounts(0, 1))
    each.sync()
    each.export(amounts(1, 100))
    each.run("sync", exit=3)
    each.accept("--repair")
    each.warehouse.query("ALTER TABLE r DROP COLUMN amount")
    each.run("sync")
    assert each.column("amount") == list(range(11, 41))

    each.export(amounts(2, 1) + [{"amount": 20}])
    each.run("sync", exit=3)
    each.accept()
    each.export(amounts(2, 1))
    each.run("sync")
    assert each.column("external_id", "_siphon_deleted_at IS NOT NULL") == ["00", "01"]
    assert rebuild(each)["changed"] == 0
    assert each.column("amount") == list(range(11, 41))


def test_dates_that_were_written_both_ways_are_left_alone(site):
    site.fields(day="date", v="string")
    arrive(site, 1, [{"id": 1, "day": "25/03/2026"}, {"id": 2, "day": "01/02/2026"}])
    arrive(site, 2, [{"id": 3, "day": "03/25/2026"}, {"id": 4, "day": "01/02/2026"}], exit=3)
    site.accept()
    before = site.column("day")
    assert before[1] != before[3]
    assert rebuild(site, exit=1)["spared"] == ["day"]
    assert site.column("day") == before


def test_it_wants_a_table_that_this_state_has_written(site):
    site.fails("rebuild.not_synced", "rebuild", "c/r")


def test_so_are_those_that_new_settings_would_lose(each):
    each.configure(dateOrder="dmy")
    each.fields(day="date", v="string")
    arrive(each, 1, [{"id": 1, "day": "25/03/2026", "v": "a"}, {"id": 2, "day": "01/02/2026"}])
    before = each.rows("day, v, _siphon_errors")
    each.configure(dateOrder="mdy")
    arrive(each, 2, [])
    assert each.warnings() == {}
    each.warehouse.query("UPDATE r SET v = 'x' WHERE v = 'a'")
    assert rebuild(each, exit=1)["spared"] == ["day"]
    assert each.rows("day, v, _siphon_errors") == before


def test_rows_from_before_a_step_keep_their_values_and_show_no_hidden_one(each):
    each.environment["KEY"] = "k" * 40
    each.configure(transform=[{"rename": {"b": "old"}}])
    each.fields(asset={"type": "string", "from": "a"}, b={"type": "string", "from": "old"},
                pin="string")
    arrive(each, 1, [{"id": 1, "a": "A", "b": "B", "pin": "1234"}])
    each.configure(transform=[{"rename": {"a": "asset"}},
                              {"hash": {"fields": ["pin"], "key": {"env": "KEY"}}}])
    each.fields(asset="string", b="string", pin="string")
    arrive(each, 2, [{"id": 2, "a": "A", "b": "B", "pin": "1234"}])
    assert each.warnings() == {"columns.stale": (1, ["pin"])}
    hashed = each.column("pin")[1]
    rebuild(each)
    assert each.rows("asset, b, pin") == [("A", "B", None), ("A", "B", hashed)]


@pytest.mark.parametrize("path, text", [
    ("r.jsonl", '{"id": 1, "a": 1e3, "b": {"bb": 1, "a": 2}, "c": "12", "d": ""}\n'),
    ("r.xml", "<all><r><id>1</id><a> </a><b></b><c>12</c><d>x</d></r></all>")])
def test_a_healthy_table_stays_as_it_is(each, path, text):
    each.configure(path=path, records="all.r" if "xml" in path else None)
    each.fields(a="string", b="string", c="json", d="string")
    each.write(text)
    each.sync()
    assert rebuild(each)["changed"] == 0
