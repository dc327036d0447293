"""The site's console and the fleet's, in a real browser."""

import fcntl
import http.client
import json
import os
import re
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import Keys

from tests.support.browser import beside, console
from tests.support.postgres import PASSWORD, free_port
from tests.support.service import eventually
from tests.support.site import hold, records
from tests.support.web import Web

MARKUP = "<img src=x onerror=alert(1)>"


def test_from_the_report_to_the_right_rows(pg, browser):
    pg.config["console"] = {"listen": f"127.0.0.1:{free_port()}"}
    pg.configure(settle="0s")
    pg.fields(dept={"type": "string", "from": "dept_id"}, owner="string", cost="string")
    report = hold(pg, [{**each, "cost": "7"} for each in records(dept_id="D", owner="O")],
                  [{**each, "cost": "n/a" if each["id"] == 1 else "7.5"}
                   for each in records(department_id="D", division="V", shift="S")])
    with pg.serve():
        browser.open(pg.run("console").stdout)
        browser.shows("1 resource needs you", "Running")
        browser.open(re.search(r"Review: +(\S+)", report)[1])
        browser.shows("% alike", "same value in 30 of 30 records", "Will turn NULL: owner")
        browser.choose("fate-dept_id", "division")
        browser.choose("from-owner", "department_id")
        browser.choose("type-cost", "number")
        browser.click("map-shift")
        browser.shows("V-7919", "S-7919", "1 of 30 does not fit")
        assert browser.find(".misfit s").text == "n/a" and pg.json("drift", "show")["held"]
        assert pg.resource_status()["overrides"] == []
        browser.click("save")
        browser.shows("is delivered", "30 written")
    assert pg.rows("dept, owner, cost, shift", "external_id IN ('1', '2')") == [
        ("V-7919", "D-7919", None, "S-7919"), ("V-15838", "D-15838", 7.5, "S-15838")]
    assert pg.resource_status()["followed"] == [{"from": "dept_id", "to": "division"}]


def test_by_keyboard_alone(site, browser):
    def tab_to(id):
        for _ in range(30):
            if browser.driver.switch_to.active_element.get_attribute("id") == id:
                return
            browser.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {id}")
    site.fields(a="string")
    hold(site, records(a="A"), records(b="A", c="C"))
    with console(site) as link:
        browser.open(link)
        tab_to("Review /review/c/r")
        browser.press(Keys.ENTER)
        browser.by_id("save")
        tab_to("confirm-a")
        browser.press(Keys.ENTER)
        browser.shows("confirmed")
        tab_to("map-c")
        browser.press(Keys.ENTER)
        browser.by_id("name-c")
        browser.press(Keys.END, "ode", Keys.ENTER)
        browser.by_id("name-code")
        tab_to("discard")
        browser.press(Keys.ENTER)
        browser.shows("Discard 30 records?")
        browser.press(Keys.ENTER)  # keeps them
        tab_to("save")
        browser.press(Keys.ENTER)
        browser.shows("is delivered")
    assert site.rows("a, code", "external_id = '1'") == [("A-7919", "C-7919")]


@pytest.mark.parametrize("clicks", [["save"], ["discard", "discard-all"]])
def test_a_stale_page_changes_nothing(site, browser, clicks):
    hold(site, records(a="A", b="B"), records(a="A", c="C"))
    with console(site) as link:
        browser.open(link)
        browser.follow("Review")
        browser.click("map-c")
        browser.by_id("name-c")
        site.accept()
        site.export(records(c="C"))
        newer = site.sync(exit=3)["runId"]
        for id in clicks:
            browser.click(id)
        browser.shows("has changed, so nothing was")
    status = site.resource_status()
    assert status["held"]["runId"] == newer and status["overrides"] == []


def test_a_page_is_stale_once_someone_else_has_changed_the_mapping(site, browser):
    site.fields(a="string")
    hold(site, records(a="A", b="B"), records(a="A", c="C"))
    with console(site) as link:
        browser.open(link)
        browser.follow("Review")
        site.run("mapping", "set", "c/r", "a", "--from", "c")
        browser.click("save")
        browser.shows("has changed, so nothing was saved")
        browser.open(browser.driver.current_url)
        browser.click_on("[aria-label='Remove the override of a']")
        browser.choose("type-a", "json")
        browser.click("save")
        browser.shows("is delivered")
    assert site.json("mapping", "show", "c/r")["columns"][0]["from"] == "a"


def test_one_choice_undoes_no_other_and_a_click_may_end_an_edit(site, browser):
    site.configure(output={"fields": "auto"})
    hold(site, records(a="A", b="B"), [{"id": 99, "newX": 1, "y": 2, "z": 3}])
    with console(site) as link:
        browser.open(link)
        browser.follow("Review")
        browser.choose("type-new_x", "float")
        browser.choose("fate-a", "newX")
        assert browser.by_id("fate-b").text.split() == ["(gone)", "y", "z"]
        browser.click("add-column")
        browser.by_id("name-id_new").send_keys(Keys.END, "er")
        browser.click("save")
        browser.shows("is delivered")
    assert site.rows("a, id_newer", "external_id = '99'") == [("1", 99)]
    assert "new_x" not in site.warehouse.columns("r")


def test_deletes_are_not_accepted_from_a_page_that_showed_only_drift(site, browser):
    site.configure(detectDeletes=True)
    hold(site, records(a="A"), records(2))
    with console(site) as link:
        browser.open(link)
        browser.follow("Review")
        site.accept(exit=3)
        browser.click("save")
        browser.shows("has changed, so nothing was")
        browser.open(browser.driver.current_url)
        browser.shows("would delete 28 of 30 rows")
        browser.click("discard")
        browser.click("discard-all")
        browser.shows("Discarded 1 run")
    assert len(site.live()) == 30 and site.resource_status()["held"] is None


def test_a_protected_value_is_never_previewed(site, browser):
    site.environment["KEY"] = "k"
    site.configure(transform=[{"hash": {"fields": ["name"], "key": {"env": "KEY"}}}],
                   output={"fields": "auto"})
    hold(site, records(name="old"), [{"id": 99, "who": "Marker", "n": 1}])
    with console(site) as link:
        browser.open(link)
        browser.follow("Review")
        assert not browser.by_id("save").is_enabled() and "Marker" not in browser.text
        browser.choose("fate-name", "who")
        browser.shows("as they would load")
        assert re.search("[0-9a-f]{64}", browser.text) and "Marker" not in browser.text


def test_nor_is_a_run_previewed_before_the_gate_has_seen_it(site, browser):
    site.configure(path="r-*.jsonl", files="new", transform=[{"drop": ["p.ssn"]}],
                   output={"fields": "auto"})
    site.export([{"id": 1, "p": {"ssn": "a"}}], "r-1.jsonl")
    site.sync()
    site.export([{"id": 2, "p": {"social": "Marker"}}], "r-2.jsonl")
    with console(site) as link, open(*site.folder.glob("state/*.delivery.lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = site.start("sync")
        assert "waiting" in waiting.stderr.readline()
        browser.open(link)
        browser.open(beside(link, "/review/c/r"))
        assert "Columns" in browser.text and "Marker" not in browser.text
    waiting.communicate()


def test_a_mapping_is_edited_while_nothing_is_held(site, browser):
    site.fields(a="string")
    site.export([{"id": 1, "a": "1.5", **{f"f{i}": i for i in range(200)}}])
    site.sync()
    with console(site) as link:
        browser.open(link)
        browser.open(beside(link, "/review/c/r"))
        browser.choose("type-a", "with a size…")
        for text, words in ("text", "unknown type"), ("number(4,2)", "edited"):
            browser.press(Keys.CONTROL, "a")
            browser.press(text, Keys.ENTER)
            browser.shows(words)
        browser.click("save")
        browser.shows("Saved")
    site.sync()
    assert site.column("a") == [1.5]


def test_every_page_shows_markup_as_text_and_no_secret(pg, home, browser):
    def shows_as_text(path):
        browser.open(beside(link, path))
        browser.shows(MARKUP)
        assert PASSWORD not in browser.driver.page_source
        assert not browser.driver.find_elements("css selector", "main img")
    pg.fields(v={"type": "string", "from": MARKUP})
    with home.serve():
        home.enroll(pg)
        hold(pg, records(**{MARKUP: "M"}), records(**{MARKUP + "2": "M", "new": MARKUP}))
        eventually(lambda: home.events("schema.drift"))
    pg.warehouse.query(f'CREATE TABLE "{MARKUP}" (id int)')
    with console(pg) as link:
        browser.open(link)
        for path in "/connection/c", "/review/c/r", "/history/c/r", "/destinations/warehouse":
            shows_as_text(path)
        browser.open(beside(link, "/destinations"))
        browser.find("[aria-label='Test warehouse']").click()
        browser.shows("read and write public.r")
    with console(home) as link:
        browser.open(link)
        for path in "/", "/site/plant-7":
            shows_as_text(path)


def test_history(site, browser):
    hold(site, records(a="A"), records(b="A"))
    site.accept()
    site.export(records(b="A", c="C"))
    site.sync()
    with console(site) as link:
        browser.open(link)
        browser.follow("c")
        browser.shows("Change detection", "3 fields, version 3, last changed")
        browser.follow("History")
        browser.choose("from", "Version 1")
        eventually(lambda: browser.driver.find_elements("css selector", ".diff .arrow"))
        browser.choose("field", "a")
        browser.find("#trace table")
        assert re.search(r"a\s+string\s+added.*b\s+string\s+renamed",
                         browser.find("#trace table").text, re.S)


def test_a_fleet_of_5000_sites(home, browser):
    home.postgres.query(home.database, """
        INSERT INTO siphon_home.sites (site, last_contact, heartbeat_seconds, version, state)
        SELECT 'site-' || n, now(), 600, '0.1.0', CASE WHEN n % 1000 = 0 THEN 'held' ELSE 'ok' END
        FROM generate_series(1, 5000) n""")
    home.config["console"] = {"listen": f"127.0.0.1:{free_port()}"}

    def listed():
        return [each.text for each in browser.driver.find_elements("css selector", "td a")]
    with home.serve():
        browser.open(home.run("console").stdout)
        browser.shows("5 sites need you", "4,995", "4,900 left")
        browser.click("state-held")
        assert listed() == [f"site-{n}000" for n in range(1, 6)]
        browser.click("state-held")
        browser.find("input").send_keys("site-4321")
        assert listed() == ["site-4321"]
        browser.follow("site-4321")
        browser.shows("No events yet")


def ask(link, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(link).netloc)
    connection.request(method, path, "{}" if method == "POST" else None,
                       {name.replace("_", "-"): value for name, value in headers.items() if value})
    return connection.getresponse()


@pytest.mark.parametrize("which, call", [("site", "/api/status"), ("home", "/api/sites")])
def test_who_is_let_in(request, which, call):
    installation = request.getfixturevalue(which)
    with console(installation) as link:
        origin, sign_in = beside(link, ""), urlsplit(link).path
        assert [ask(link, path).status for path in ("/", "/review/c/r", "/sign-in/0")] == [401] * 3
        assert ask(link, sign_in, Host="rebound.test:80").status == 403
        welcome = ask(link, sign_in)
        assert welcome.status == 303 and "HttpOnly" in welcome.headers["Set-Cookie"]
        assert ask(link, sign_in).status == 401
        good = {"Cookie": welcome.headers["Set-Cookie"].split(";")[0], "Origin": origin,
                "Siphon_Key": welcome.headers["Location"].split("=")[1]}
        page = ask(link, "/", **good)
        assert page.status == 200
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert json.load(ask(link, call, "POST", **good))
        for wrong, status in [({"Cookie": None}, 401), ({"Siphon_Key": None}, 401),
                              ({"Siphon_Key": good["Cookie"].split("=")[1]}, 401),
                              ({"Origin": None}, 403), ({"Origin": "http://127.0.0.1:1"}, 403),
                              ({"Origin": "null"}, 403), ({"Host": "rebound.test:80"}, 403)]:
            assert ask(link, call, "POST", **{**good, **wrong}).status == status, wrong
        assert ask(link, "/api/sign-out", "POST", **good).status == 200
        assert ask(link, call, "POST", **good).status == 401

        second = installation.json("console", "--listen", urlsplit(link).netloc)
        assert not second["serving"]
        (unused,) = installation.folder.glob("*/console/*")
        os.utime(unused, (0, unused.stat().st_mtime - 16 * 60))
        assert ask(link, urlsplit(second["url"]).path).status == 401
        with Web() as stranger:
            installation.fails("listen.taken", "console", "--listen", urlsplit(stranger.url).netloc)
    installation.fails("usage.value", "console", "--listen", "0.0.0.0:7470", exit=2)


def test_neither_console_says_that_all_is_well_while_a_warning_stands(site, home, browser):
    site.fields(**{MARKUP: "integer"})
    site.export([{"id": 1, MARKUP: "many"}])
    site.configure(settle="0s")
    site.sync()
    with console(site) as link:
        browser.open(link)
        browser.shows("1 resource needs you", "1 warning", f"in 1 row ({MARKUP})", "[values.unfit]")
    with home.serve(), console(home) as link:
        home.enroll(site, heartbeat="1s")
        with site.serve():
            eventually(lambda: home.states() == {"plant-7": "ok"})
        browser.open(link)
        browser.shows("1 site needs you", "c/r warning values.unfit")
        browser.open(beside(link, "/site/plant-7"))
        browser.shows("Warnings", "values.unfit", MARKUP)


def test_a_change_of_unit_is_shown_and_repaired(site, browser):
    costs = [{"id": f"{MARKUP}{i}", "cost": (i * 7919 % 997 + 1) / 4} for i in range(30)]
    site.configure(extraction={"valueDrift": {"mode": "pause"}})
    site.fields(cost="number")
    hold(site, costs, [{**each, "cost": each["cost"] * 100} for each in costs])
    with console(site) as link:
        browser.open(link)
        browser.open(beside(link, "/review/c/r"))
        browser.shows("about 100 times its last value in 30 of 30 records", "Before", MARKUP,
                      "Middle value, last 2 runs")
        earlier, this = (float(browser.find(f".finding rect.{tone}").get_attribute("height"))
                         for tone in ("plain", "bad"))
        assert this > 5 * earlier
        browser.click("repair")
        browser.shows("Will be repaired")
        browser.click("save")
        browser.shows("is delivered")
        browser.open(beside(link, "/connection/c"))
        browser.shows("Repairs cost times 0.01", "Distinct values", "25 to ")
    assert sorted(map(float, site.column("cost"))) == sorted(each["cost"] for each in costs)


def test_a_leak_shows_no_value_and_cannot_be_saved(site, browser):
    site.configure(transform=[{"drop": ["pin"]}])
    hold(site, records(pin="SECRET", team="team"), records(pin="team", team="SECRET"))
    with console(site) as link:
        browser.open(link)
        browser.open(beside(link, "/review/c/r"))
        browser.shows("would load in the clear")
        assert not browser.by_id("save").is_enabled()
        assert "SECRET" not in browser.driver.page_source
