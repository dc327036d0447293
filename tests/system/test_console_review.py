"""What the review page says before anything is saved, in a real browser."""

from datetime import date, timedelta

import pytest
from selenium.webdriver import Keys

from tests.support.browser import page
from tests.support.firefox import Firefox
from tests.support.pki import Authority
from tests.support.postgres import Postgres, free_port
from tests.support.site import Site, hold, records
from tests.support.warehouse import PostgresWarehouse
from tests.support.web import Web

REVIEW = "/review/c/r"


def beside_save(browser):
    return browser.find(".bar").text


def test_misfits_are_counted_in_the_whole_run_and_come_first(site, browser):
    site.fields(n="integer", m="integer")
    hold(site, [{"id": i, "n": i, "m": i} for i in range(200)],
         [{"id": i, "n": i if i < 10 else f"x{i}", "m": "late" if i == 199 else i}
          for i in range(200)])
    with page(browser, site, REVIEW):
        browser.shows("190 of 200 do not fit", "1 of 200 does not fit")
        assert "191 values will not fit, in n, m" in beside_save(browser)
        rows = browser.cells(".preview")
        assert rows[0] == ["11", "x10does not fit", "10"] and rows[10][2] == "latedoes not fit"
        browser.choose("type-n", "string")
        browser.shows("1 value will not fit, in m")
        browser.click("save")
        browser.shows("is delivered", "1 did not fit")
    assert site.column("n", "external_id = '150'") == ["x150"]


def test_a_click_that_ends_an_edit_does_not_save_what_it_has_not_shown(site, browser):
    site.fields(a="string")
    hold(site, records(a="A", b="B"), records(a="A", c="C", b2="B")[:29])
    with page(browser, site, REVIEW):
        browser.choose("type-a", "with a size…")
        browser.press("string(3)")
        browser.click("save")
        browser.shows("28 values will not fit")
    assert site.resource_status()["held"]


DAYS = [date(2026, 1, 1) + timedelta(i) for i in range(200)]
EITHER_WAY = [day for day in DAYS if day.day <= 12]


@pytest.mark.parametrize("days, form, extra", [
    (EITHER_WAY + [date(2026, 4, 25)], "%m/%d/%Y", "b"),  # one date goes against the rest
    (EITHER_WAY, "%m-%d-%Y", "b"),                        # another separator
    (EITHER_WAY, "%m/%d/%Y", "renamed"),                  # no sign, in a run that is held anyway
])
def test_the_order_of_day_and_month_is_shown_and_set(site, browser, days, form, extra):
    site.fields(due="date", b="string")
    hold(site, [{"id": f"old{i}", "due": f"{day:%d/%m/%Y}", "b": "x"}
                for i, day in enumerate(DAYS)],
         [{"id": str(day), "due": day.strftime(form), extra: "x"} for day in days])
    with page(browser, site, REVIEW):
        browser.shows("in doubt", "77 dates such as", "Day first: 1 February 2026",
                      "Month first: 2 January 2026")
        for order, loaded in ("dmy", "2026-02-01"), ("mdy", "2026-01-02"):
            browser.click(f"{order}-due")
            browser.find(f"#{order}-due[aria-pressed=true]")
            assert loaded in [row[1] for row in browser.cells(".preview")]
        assert "either way" not in beside_save(browser)
        browser.click("save")
        browser.shows("is delivered", "0 did not fit")
    site.export([{"id": "2026-08-03", "due": date(2026, 8, 3).strftime(form), extra: "x"}])
    site.sync()
    rows = site.rows("external_id, due", "external_id NOT LIKE 'old%'")
    assert len(rows) == len(days) + 1 and all(id == str(due) for id, due in rows)


@pytest.mark.parametrize("deletes, warning, live", [
    (False, "grow from 30 rows to 60", 60), (True, "would delete 30 of 30 rows", 30)])
def test_another_field_as_the_key(site, browser, deletes, warning, live):
    site.configure(detectDeletes=deletes)
    before = records(a="A")
    hold(site, before, [{"no": each["id"], "a": each["a"], "tag": f"T{each['id']}"}
                        for each in before])
    with page(browser, site, REVIEW):
        assert "will be" not in beside_save(browser)
        browser.choose("fate-id", "tag")
        browser.shows(warning)
        assert "30 " in beside_save(browser)
        browser.click("save")
        browser.shows("is delivered")
    assert len(site.live()) == live
    assert site.warnings() == ({} if deletes else {"keys.changed": (30, [])})


def test_a_key_whose_values_overlap_the_old_ones(site, browser):
    hold(site, records(100, a="A"), [{"seq": 139 - each["id"], "a": each["a"]}
                                     for each in records(100, a="A")])
    with page(browser, site, REVIEW):
        browser.choose("fate-id", "seq")
        browser.shows("Another key: 40 rows will be added, and 60 overwritten")
        browser.click("save")
        browser.shows("is delivered")
    assert "keys.changed" in site.warnings()


def test_a_key_that_the_configuration_changes_or_that_records_lack(site, browser):
    site.configure(path="r-*.jsonl", files="new")
    site.export(records(a="A", b="B"), "r-1.jsonl")
    site.sync()
    site.export([{"id": 30}, *records(a="A")], "r-2.jsonl")
    site.sync(exit=3)
    site.configure(key="a")
    with page(browser, site, REVIEW) as overview:
        browser.shows("The run cannot be loaded like this", "[read.bad_record]")
        assert not browser.by_id("save").is_enabled()
        site.configure(maxBadRecords=1)
        site.save()
        browser.open(overview + REVIEW)
        browser.shows("Another key: 30 rows will be added", "1 bad record will be left out")


def test_the_order_of_dates_is_set_for_a_run_that_the_brake_holds(site, browser):
    site.configure(detectDeletes=True)
    site.fields(due="date")
    hold(site, [{"id": f"old{i}", "due": f"{day:%d/%m/%Y}"} for i, day in enumerate(DAYS)],
         [{"id": str(day), "due": f"{day:%m/%d/%Y}"} for day in EITHER_WAY])
    with page(browser, site, REVIEW):
        browser.shows("would delete 200", "could be read either way")
        browser.click("mdy-due")
        browser.click("save")
        browser.shows("is delivered")
    assert [id for id, due in site.rows("external_id, due", "_siphon_deleted_at IS NULL")
            if id == str(due)] == list(map(str, EITHER_WAY))


def test_nothing_is_shown_or_done_under_a_configuration_that_is_not_the_files(site, browser):
    hold(site, records(a="A"), records(b="A", ssn="Marker"))
    with page(browser, site, REVIEW) as overview:
        site.configure(transform=[{"drop": ["ssn"]}], syncMode="overwite")
        site.save()
        browser.click("save")
        browser.shows("[config.outdated]")
        browser.open(overview + REVIEW)
        assert "[config.outdated]" in browser.text and "Marker" not in browser.text
        browser.open(overview + "/connection/c")
        browser.click("sync-r")
        browser.shows("[config.outdated]")
    assert "Marker" not in str(site.live())


def test_a_rename_with_deletes_shows_both_and_saves_both(site, browser):
    site.configure(detectDeletes=True)
    site.fields(a="string")
    hold(site, records(100, a="A"), records(20, b="A"))
    with page(browser, site, REVIEW):
        browser.shows("% alike", "This run would delete 80 of 100 rows")
        assert "80 of 100 rows will be deleted" in beside_save(browser)
        browser.click("save")
        browser.shows("is delivered", "80 deleted")
    assert len(site.live()) == 20 and site.events("drift.accepted")[0]["data"]["deletes"] == 80


def test_the_brake_on_an_overwrite_gives_the_rows_that_go(site, browser):
    site.configure(syncMode="overwrite")
    report = hold(site, records(200), records(220)[200:])
    assert "200 of 200 rows would be deleted" in report
    with page(browser, site, REVIEW):
        browser.shows("would delete 200 of 200 rows", "20 rows will be added")
        browser.click("save")
        browser.shows("is delivered", "200 deleted")
    assert len(site.live()) == 20


def test_save_is_off_until_an_edit_is_mended(site, browser):
    def retype(id, text):
        browser.by_id(id).send_keys(Keys.CONTROL, "a")
        browser.by_id(id).send_keys(text, Keys.TAB)
    site.fields(a="string", b="string")
    hold(site, records(a="A", b="B"), records(a="A", c="C"))
    with page(browser, site, REVIEW):
        browser.choose("type-a", "with a size…")
        browser.press("varchar(40)")
        browser.click("save")
        browser.shows("unknown type")
        browser.click("map-c")  # another edit does not mend it
        assert browser.by_id("type-a").get_attribute("value") == "varchar(40)"
        assert not browser.by_id("save").is_enabled() and "--" not in browser.text
        retype("type-a", "string(40)")
        assert browser.by_id("save").is_enabled()
        retype("name-c", "A")
        browser.shows("There is already a column")
        assert not browser.by_id("save").is_enabled()
        browser.click("revert-name-c")
        browser.click("save")
        browser.shows("is delivered")
    assert {each["name"]: each["type"] for each in site.json("mapping", "show", "c/r")["columns"]} \
        == {"a": "string(40)", "b": "string", "c": "string"}


def test_a_page_is_stale_once_the_destination_has_changed(site, browser, tmp_path):
    hold(site, records(a="A"), records(b="B"))
    with page(browser, site, REVIEW):
        site.config["destinations"]["warehouse"]["path"] = str(tmp_path / "other.db")
        site.save()
        browser.click("save")
        browser.shows("the configuration has changed, so nothing was saved")
    assert site.resource_status()["held"] and not (tmp_path / "other.db").exists()


def test_discarding_a_run_that_has_gone(site, browser):
    hold(site, records(a="A"), records(b="B"))
    with page(browser, site, REVIEW):
        site.accept()
        browser.click("discard")
        browser.click("discard-all")
        browser.shows("already decided")
        assert "Discarded" not in browser.text


def test_leaving_with_edits_asks_and_a_skip_is_told_from_a_discard(site, browser):
    def warns_on_closing():
        return not browser.driver.execute_script(
            "return dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    hold(site, records(a="A"), records(c="C"))
    with page(browser, site, REVIEW) as home:
        assert not warns_on_closing()
        browser.click("map-c")
        browser.by_id("name-c")
        assert warns_on_closing()
        browser.find(".trail a").click()
        browser.shows("Leave without saving?")
        browser.press(Keys.ENTER)  # stays
        browser.click("discard")
        browser.shows("Discard goes back", "Skip goes on without the held run")
        browser.click("skip")
        browser.shows("Skipped 1 run", "30 records will not be loaded")
        assert not warns_on_closing() and site.sync()["status"] == "unchanged"
        browser.open(home)
        browser.shows("lacks a run that was skipped", "Nothing is waiting for you")


def test_a_run_links_to_its_files(site, browser):
    site.configure(path="*.jsonl", files="all")
    for number, name in enumerate(["<b>.jsonl", "z.jsonl"]):
        site.export([{"id": number}], name)
        run = site.sync()
    with page(browser, site, "/connection/c"):
        browser.shows("<b>.jsonl")
        browser.follow("2 files")
        browser.shows(run["runId"], "<b>.jsonl", *(file["sha256"] for file in run["files"]))


def test_bad_records_are_listed(site, browser):
    site.configure(maxBadRecords=300)
    site.write('{"id": 1}\n{"v": "<b>no key</b>"}\n' + '{"id": 2}\n' * 5000 + "{cut\n" * 250)
    site.sync()
    with page(browser, site) as home:
        browser.follow("See the bad records")
        assert len(browser.cells(".rejects")) == 200
        browser.click("more")
        browser.shows("5,252")
        rows = {row[1]: row for row in browser.cells(".rejects")}
        assert len(rows) == 251 and rows["2"][0].endswith("r.jsonl") and "key" in rows["2"][2]
        assert "<b>no key</b>" in rows["2"][3] and rows["5,003"][3] == "{cut"
        browser.open(home + "/connection/c")
        browser.follow("251")
        browser.shows("Bad records of r", "Show all runs")
        site.configure(transform=[{"drop": ["v"]}])
        site.save()
        browser.open(home + "/rejects/c/r")
        assert "not shown" in browser.text and "no key</b>" not in browser.text


def test_the_preview_knows_the_limits_of_sql_server(ms, browser):
    ms.fields(n="number", s="string(2)")
    hold(ms, [{"id": 1, "n": 1, "s": "a", "old": 1}],
         [{"id": 1, "n": 10 ** 35, "s": "ab"}, {"id": 2, "n": 2, "s": "😀😀"}])
    with page(browser, ms, REVIEW):
        assert "2 values will not fit, in n, s" in beside_save(browser)
        browser.choose("type-s", "string")
        browser.shows("1 value will not fit, in n")
        browser.click("save")
        browser.shows("is delivered", "1 did not fit")
    assert ms.rows("n, s") == [(None, "ab"), (2, "😀😀")]


def test_the_preview_knows_how_much_a_row_of_sql_server_holds(ms, browser):
    names = [f"t{n}" for n in range(330)]
    ms.fields(**dict.fromkeys(names, "string"))
    hold(ms, [{"id": 1, "old": 1, **dict.fromkeys(names, "a")}],
         [{"id": 1, **dict.fromkeys(names, "a" * 50)}])
    with page(browser, ms, REVIEW):
        foretold = int(beside_save(browser).split(" values will not fit")[0].split()[-1])
        browser.click("save")
        browser.shows("is delivered", f"{foretold} did not fit")


def test_a_review_into_a_webhook(site, browser):
    with Web() as receiver:
        site.config["destinations"] = {"app": {"type": "webhook", "url": receiver.url}}
        site.configure(detectDeletes=True)
        hold(site, records(a="A"), records(25, b="A"))
        with page(browser, site, REVIEW):
            browser.shows("What app gets", "5 of 30 deleted", '{"id":1,"b":"A-7919"}')
            assert "Columns" not in browser.text and len(receiver.requests) == 1
            browser.click("save")
            browser.shows("is delivered")
        sent = receiver.requests[1].json()["records"]
    assert sum(each["deleted"] for each in sent) == 5
    assert {"id": 1, "b": "A-7919"} in [each["data"] for each in sent]


@pytest.fixture
def over_tls(tmp_path):
    authority, server = Authority(tmp_path / "ca"), Postgres(fsync="off")
    server.offer_tls(authority.issue("localhost"))
    pg = Site(tmp_path / "site", PostgresWarehouse(server, tmp_path))
    pg.environment["WAREHOUSE"] = (pg.environment["WAREHOUSE"].replace("127.0.0.1", "localhost")
                                   + f"?sslmode=verify-full&sslrootcert={authority.cert}")
    yield pg
    server.remove()


def test_the_main_path_in_firefox_as_the_service_gives_it(over_tls, tmp_path):
    pg = over_tls
    pg.config["console"] = {"listen": f"127.0.0.1:{free_port()}"}
    pg.configure(settle="0s")
    pg.fields(a="string")
    hold(pg, records(a="A"), records(b="A", c="C"))
    with pg.serve(), Firefox(tmp_path / "firefox") as firefox:
        firefox.open(pg.run("console").stdout.strip())
        firefox.shows("c/r is held: renamed a → b; added c")
        firefox.click("a.primary")
        firefox.click("#confirm-a")
        firefox.click("#map-c")
        firefox.shows("confirmed", "C-7919", "30 written again")
        firefox.click("#save")
        firefox.shows("is delivered")
    assert pg.rows("a, c", "external_id = '1'") == [("A-7919", "C-7919")]
