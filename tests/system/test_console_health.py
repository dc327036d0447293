"""What the consoles say of health, and finding one's way in them, in a real browser."""

import json
import os
import socket

import pytest

from tests.support.browser import beside, console, page
from tests.support.postgres import free_port
from tests.support.service import eventually
from tests.support.site import hold, items, records
from tests.support.web import Answer, Web


def add_site(home, name, state="ok", trouble=(), **columns):
    home.postgres.query(home.database, f"""
        INSERT INTO siphon_home.sites (site, last_contact, heartbeat_seconds, state, trouble
                                       {"".join(f", {each}" for each in columns)})
        VALUES ('{name}', now(), 600, '{state}', '{json.dumps(list(trouble))}'
                {"".join(f", {each}" for each in columns.values())})""")


def failing(resource, code, **more):
    return {"connectionId": "c", "resourceKey": resource, "state": "failing", "code": code, **more}


def listed(browser):
    return [each.text for each in browser.driver.find_elements("css selector", "td a")]


def test_a_broken_configuration_is_not_well(site, browser):
    site.export(items([1]))
    site.sync()
    with page(browser, site) as overview:
        browser.shows("All is well")
        site.configure(syncMode="overwite")
        site.save()
        browser.open(overview)
        browser.shows("The configuration needs you", "siphon.yaml:", "overwite")


@pytest.mark.parametrize("column, value, word", [
    ("duplicate_at", "now()", "cloned"), ("certificate_expires_at", "'2020-01-01'", "expired")])
def test_nor_is_a_cloned_site_or_an_expired_certificate(home, browser, column, value, word):
    add_site(home, "a")
    add_site(home, "b", **{column: value})
    with page(browser, home):
        browser.shows("1 site needs you")
        browser.click(f"state-{word}")
        assert listed(browser) == ["b"]


def test_the_fleet_refreshes_and_keeps_its_search_and_filters(home, browser):
    add_site(home, "graz", "failing", [failing("r", "file.missing", heldRunId="run_1")])
    add_site(home, "lyon", "failing", [failing(f"r{i}", f"code.{i}") for i in range(5)])
    add_site(home, "oslo")
    assert "2 failing, 1 ok; 1 also held" in home.run("sites").stdout
    home.config["console"] = {"listen": f"127.0.0.1:{free_port()}"}
    with home.serve():
        link = home.run("console").stdout
        browser.open(link)
        assert browser.by_id("state-held").text.split() == ["held", "1"]
        for words, found in ("held", ["graz"]), ("code.4", ["lyon"]), ("failing", ["graz", "lyon"]):
            browser.find("input").clear()
            browser.find("input").send_keys(words)
            assert listed(browser) == found
        browser.click("state-held")
        browser.follow("graz")
        browser.driver.back()
        browser.find("#state-held[aria-pressed=true]")
        assert browser.find("input").get_attribute("value") == "failing"
        assert listed(browser) == ["graz"]
        with browser.hurried():
            browser.open(browser.driver.current_url)
        add_site(home, "pune", "failing", [failing("r", "file.missing", heldRunId="run_2")])
        browser.shows("pune", "3 sites need you")


def test_the_overview_says_why_and_the_connection_refreshes(site, browser):
    site.configure(detectDeletes=True)
    hold(site, records(a="A"), records(5, a="A"))
    with browser.hurried(), page(browser, site) as overview:
        browser.shows("c/r is held: 25 of 30 rows would be deleted")
        browser.open(overview + "/connection/c")
        browser.shows("is held")
        site.accept()
        eventually(lambda: "is held" not in browser.text)


def test_sync_now_shows_its_progress_and_result(site, browser):
    gate = site.folder / "gate"
    os.mkfifo(gate)
    site.source({"type": "command"}, key="id", command=[
        "sh", "-c", f"seq 9000 | sed 's/.*/{{\"id\": &}}/'; cat {gate}"])
    with page(browser, site, "/connection/c"):
        browser.click("sync-r")
        browser.shows("Syncing", "reading c/r: 4,096 records")
        assert not browser.by_id("sync-r").is_enabled()
        gate.write_text('{"id": 0}\n')
        browser.shows("is delivered", "9,001 read, 9,001 written", "version 1")
        gate.unlink()
        browser.click("sync-r")
        browser.shows("[command.")
    assert len(site.live()) == 9001


def test_browsing_shows_that_it_loads_and_keeps_its_error(pg, browser):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        pg.environment["WAREHOUSE"] = f"postgresql://u@127.0.0.1:{mute.getsockname()[1]}/d"
        with page(browser, pg, "/destinations/warehouse"):
            browser.shows("Loading its tables")
            mute.close()
            browser.shows("[postgres.")
            browser.find("input").send_keys("orders")
            assert "[postgres." in browser.text and "No table" not in browser.text


def test_a_webhook_that_refuses_fails_its_test(site, browser):
    with Web() as receiver:
        receiver.answer = lambda request: Answer(status=401)
        site.config["destinations"] = {"app": {"type": "webhook", "url": receiver.url}}
        with page(browser, site, "/destinations"):
            browser.find("[aria-label='Test app']").click()
            browser.shows("failed", "401")
        assert [each.json()["records"] for each in receiver.requests] == [[]]


def test_finding_ones_way_in_the_history(site, browser):
    fields = {"cost": "A", "country": "B", "county": "C", **{f"f{i}": f"F{i}" for i in range(15)}}
    hold(site, records(**fields), records(x="X"))
    site.run("drift", "reject", "c/r", "--yes")
    with browser.narrow(), page(browser, site, "/history/c/r"):
        assert browser.find("[aria-current=true]").text == "Version 1"
        browser.by_id("field").send_keys("county")
        browser.find("#trace table")
        assert browser.cells("#trace table")[0][2].startswith("county")
        browser.click("version-2")
        browser.find("#version-2[aria-current]")
        eventually(lambda: browser.in_view("#compare"))


def test_home_says_events_in_words_and_brings_a_filters_result_into_view(site, home, browser):
    with home.serve():
        home.enroll(site)
        hold(site, records(a="A"), records(b="A"))
        site.accept()
        eventually(lambda: home.events("drift.accepted"))
    for state in "failing", "held", "stale", "queued":
        add_site(home, state, state)
    with browser.narrow(), page(browser, home) as fleet:
        browser.find("#state-held").click()
        assert browser.in_view("input") and listed(browser) == ["held"]
        browser.open(fleet + "/site/plant-7")
        browser.shows("Held a run: renamed a → b", "Accepted a held run: renamed a → b")
        assert "toVersion" not in browser.text


def test_long_names_and_values_can_be_read_and_errors_name_no_flags(site, browser):
    long = "the_date_on_which_the_work_order_was_closed_by_the_supervisor_of_the_night_shift"
    site.fields(v={"type": "string", "from": long})
    hold(site, records(**{long: long}), [{"no": 99, "n": 1, long: long}])
    with page(browser, site, "/review/c/r"):
        browser.shows("has lost its key", "Choose its new name above")
        assert "--" not in browser.text and browser.find(".editor .full").text == long
        browser.choose("fate-id", "no")
        cell = browser.find(".preview td:last-child > *")
        assert cell.text == long
        assert cell.get_property("scrollWidth") <= cell.get_property("clientWidth")


@pytest.mark.parametrize("which, command, nameless", [
    ("site", "sudo siphon console", "/connection"), ("home", "sudo siphon home console", "/site")])
def test_signing_in_and_out(request, browser, which, command, nameless):
    installation = request.getfixturevalue(which)
    with console(installation) as link:
        browser.open(link)
        for path in nameless, nameless + "/":
            browser.open(beside(link, path))
            browser.shows("There is no such page")
        browser.click("sign-out")
        browser.shows("To get a link", command)
        browser.open(link)
        browser.shows("used up or too old")
    with page(browser, installation):
        pass
    browser.click("sign-out")
    browser.shows("You are still signed in")
