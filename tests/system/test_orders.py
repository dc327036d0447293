"""Signed orders from home. Most travel by file, which a site checks as it does a heartbeat's."""

import base64
import json
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.browser import beside, console, page
from tests.support.home import another
from tests.support.service import eventually
from tests.support.site import hold, items, records

BEFORE, AFTER = records(dept="D"), records(31, department="D")
RENAME = [("RENAMED", "dept", "department")]


def join(site, home, *allow):
    site.fields(dept="string")
    home.sign_offline(site)
    home.trust(site, *allow)
    return site


def held(site, home, before=BEFORE, after=AFTER):
    hold(site, before, after)
    home.hear(site)
    return site


@pytest.fixture
def plant(site, home):
    """Is held by a rename, and home knows."""
    return held(join(site, home), home)


def post(home, name="plant-7"):
    home.run("export", name, "post")
    return home.folder / "post"


def carry(home, site, exit=0):
    return site.json("report", "import", str(post(home, site.config["site"])), exit=exit)


def refusal(site, path):
    """Its code. The run must still be held."""
    before = len(site.events("order.refused"))
    said = site.run("report", "import", str(path), exit=1).stderr
    (event,) = site.events("order.refused")[before:]
    assert f"[{event['data']['code']}]" in said and site.json("drift", "show")["held"]
    return event["data"]["code"]


def edited(home, sign=False, **changes):
    """The file with its one order changed, and perhaps signed again by the operator."""
    content = json.loads(post(home).read_text())
    (envelope,) = content["orders"]
    envelope["order"] = json.dumps({**json.loads(envelope["order"]), **changes},
                                   separators=(",", ":"))
    if sign:
        key = serialization.load_pem_private_key((home.folder / "ops.key").read_bytes(), None)
        envelope["signature"] = base64.b64encode(key.sign(
            b"siphon order 1\n" + envelope["order"].encode(), ec.ECDSA(hashes.SHA256()))).decode()
    (home.folder / "edited").write_text(json.dumps(content))
    return home.folder / "edited"


def at(site, offset):
    site.command = ["faketime", "-f", offset, site.command[-1]]
    site.environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0"


def test_one_decision_releases_every_site_and_stands_for_a_later_one(home, tmp_path):
    *early, late = sites = [another(tmp_path, name) for name in ("graz", "lyon", "porto")]
    with home.serve(), ExitStack() as services:
        for site in sites:
            site.configure(settle="0s", output={"fields": {"dept": "string"}})
            site.connection.update(schedule="1s", connectionId="c-${site}")
            home.enroll(site, heartbeat="1s")
            home.trust(site, "accept")
            site.export(BEFORE)
            site.sync()
        for size, site in enumerate(early, 31):
            site.export(records(size, department="D"))
            services.enter_context(site.serve())
        eventually(lambda: [drift for drift in home.json("sites")["drifts"]
                            if drift["id"] and len(drift["held"]) == 2])
        said = home.run("accept", "--drift", home.change(), "--standing", "--key", "ops.key").stdout
        assert "RENAMED dept → department" in said and "At lyon" in said and "3 orders" in said
        eventually(lambda: [len(site.live()) for site in early] == [31, 32])
        late.export(AFTER)
        services.enter_context(late.serve())
        eventually(lambda: len(home.events("order.done")) == 3)
        eventually(lambda: len(late.live()) == 31)
    assert all(site.column("dept", "external_id = '30'") == [f"D-{30 * 7919}"]
               for site in sites)
    assert {event["data"]["operator"] for event in home.events("order.done")} == {"ops"}
    assert sorted(state for state, _ in home.fates()) == ["done", "done", "waiting"]
    assert "used at 1 site" in home.run("orders").stdout


def test_an_order_is_carried_out_once(plant, home):
    (order,) = home.order("accept", "plant-7", "c/r")
    assert home.fates() == [("waiting", None)]
    assert [run["status"] for run in carry(home, plant)["runs"]] == ["delivered"]
    hold(plant, AFTER, BEFORE)
    again = carry(home, plant)
    assert (again["taken"], again["known"], again["runs"]) == (0, 1, []) and plant.held()
    (event,) = plant.events("order.done")
    assert (event["data"]["orderId"], event["data"]["operator"]) == (order, "ops")
    home.hear(plant)
    assert home.fates() == [("done", None)]


def test_home_is_told_enough_to_decide_and_no_value(site, home):
    join(site, home).configure(detectDeletes=True)
    site.fields(dept="string", n="integer")
    held(site, home, [{**each, "n": 1} for each in BEFORE],
         [{**each, "n": "classified" if each["id"] < 3 else 1} for each in AFTER[:28]])
    said = home.run("sites", "plant-7").stdout
    assert all(words in said for words in [
        "RENAMED dept → department; same value in 28", "feeds dept", home.change(),
        "2 of 30 rows would be deleted", "3 values would not fit, in n"]), said
    bundle = (home.folder / "bundle").read_text()
    assert "classified" not in bundle and "7919" not in bundle


def test_the_id_is_of_the_whole_change_without_its_counts(home, tmp_path):
    wide = {f"f{n:02}": f"V{n}" for n in range(30)}
    for name, count, kept in [("a", 30, {}), ("b", 90, {}), ("c", 30, {"f29": "V29"})]:
        site = join(another(tmp_path, name), home)
        held(site, home, records(count, dept="D", **wide), records(count, **kept))
    assert sorted(drift["held"] for drift in home.json("sites")["drifts"]) == [["a", "b"], ["c"]]


def test_corrections_repairs_rejects_and_syncs_travel(plant, home):
    home.order("reject", "plant-7", "c/r", "--skip")
    carry(home, plant)
    assert plant.statuses("runs")[-1] == "skipped"
    plant.export(records(30, team="T"))
    home.order("sync", "plant-7")
    assert [run["status"] for run in carry(home, plant, exit=3)["runs"]] == ["held"]
    home.hear(plant)
    home.order("accept", "plant-7", "c/r", "--rename", "dept=team")
    carry(home, plant)
    assert plant.column("dept", "external_id = '1'") == ["T-7919"]

    plant.fields(amount="number")
    plant.configure(extraction={"valueDrift": {"mode": "pause"}, "schemaDrift": {"mode": "warn"}})
    held(plant, home, *([{"id": i, "amount": (i * 37 + 11) * factor} for i in range(30)]
                        for factor in (1, 100)))
    home.order("accept", "--drift", home.change(), "--repair")
    carry(home, plant)
    assert plant.column("amount", "external_id = '1'") == [48]


@pytest.mark.parametrize("orders", [None, {"allow": ["sync", "reject"]}])
def test_a_site_takes_only_what_it_allows(plant, home, orders):
    settings = plant.config["home"].pop("orders")
    plant.config["home"].update({"orders": {**settings, **orders}} if orders else {})
    home.hear(plant)
    said = home.run("accept", "plant-7", "c/r", "--key", "ops.key").stdout
    assert "1 had not allowed `accept`" in said
    assert refusal(plant, post(home)) == "order.not_allowed"
    home.hear(plant)
    assert home.fates() == [("refused", "order.not_allowed")]


def test_another_key_is_refused_until_it_is_listed(plant, home):
    home.run("keygen", "next")
    assert (home.folder / "next.key").stat().st_mode & 0o777 == 0o600
    home.fails("order.key", "keygen", "next")
    home.fails("order.key", "sync", "plant-7", "--key", "next.pub", exit=2)
    home.run("accept", "plant-7", "c/r", "--key", "next.key")
    assert refusal(plant, post(home)) == "order.signature"
    plant.config["home"]["orders"]["operators"].append(str(home.folder / "next.pub"))
    plant.run("test", "home")
    home.order("sync", "plant-7")
    carry(home, plant)
    assert [event["data"]["operator"] for event in plant.events("order.done")] == ["next", "ops"]


def test_an_altered_order_is_refused(plant, home):
    home.order("accept", "plant-7", "c/r")
    for changes in [{"action": "reject"}, {"id": "ord_1"}, {"site": "graz"}, {"target": "c"},
                    {"runId": "run_1"}, {"expiresAt": 2 ** 50}, {"deletes": 9}, {"repair": True}]:
        assert refusal(plant, edited(home, **changes)) == "order.signature"
    assert refusal(plant, edited(home, sign=True, command="reboot")) == "order.unknown"
    assert refusal(plant, edited(home, sign=True, target="c/other")) == "order.target"
    assert carry(home, plant)["taken"] == 1 and len(plant.live()) == 31


def test_an_order_for_another_site_is_refused(plant, home, tmp_path):
    twin = held(join(another(tmp_path, "graz"), home), home)
    home.order("accept", "plant-7", "c/r")
    twin.config["site"] = "plant-7"
    assert refusal(twin, post(home)) == "order.other_site"


@pytest.mark.parametrize("action", ["accept", "reject"])
def test_an_order_for_another_run_is_refused(plant, home, action):
    home.order(action, "plant-7", "c/r")
    plant.run("drift", "reject", "c/r", "--yes")
    plant.sync(exit=3)
    assert refusal(plant, post(home)) == "order.other_run"


def test_home_cannot_show_one_change_and_have_another_accepted(plant, home):
    real = home.change()
    home.postgres.query(home.database, "UPDATE siphon_home.sites SET status = replace("
                        "status::text, 'department', 'dept_id')::json")
    home.fails("home.not_held", "accept", "--drift", real, "--key", "ops.key")
    assert "dept → dept_id" in home.run("accept", "plant-7", "c/r", "--key", "ops.key").stdout
    assert refusal(plant, post(home)) == "order.other_run"
    home.postgres.query(home.database, "UPDATE siphon_home.changes SET change = replace("
                        "change::text, 'department', 'dept_id')::json")
    home.fails("home.change", "accept", "--drift", real, "--standing", "--key", "ops.key", exit=2)


def test_no_more_rows_are_deleted_than_were_shown(site, home):
    join(site, home).configure(detectDeletes=True)
    held(site, home, items(range(100)), items(range(10)))
    home.fails("home.standing", "accept", "--drift", home.change(), "--standing", "--key",
               "ops.key", exit=2)
    assert "90 of 100" in home.run("accept", "plant-7", "c/r", "--key", "ops.key").stdout
    assert refusal(site, edited(home, sign=True, id="ord_1", deletes=5)) == "order.other_run"
    standing = edited(home, sign=True, id="ord_2", site=None, target=None, runId=None, deletes=0)
    site.run("report", "import", str(standing))
    assert len(site.live()) == 100
    carry(home, site)
    assert len(site.live()) == 10


def test_a_change_of_shape_does_not_release_the_brake(site, home):
    join(site, home).configure(detectDeletes=True)
    held(site, home, BEFORE, AFTER[:15])
    home.order("accept", "--drift", home.change(), "--standing")
    carry(home, site, exit=3)
    assert site.held() == [("DELETES", None)] and len(site.live()) == 30


@pytest.mark.parametrize("offset, code", [("+31d", "order.expired"), ("-1d", "order.clock")])
def test_an_order_is_good_only_in_its_time(plant, home, offset, code):
    home.order("accept", "plant-7", "c/r")
    at(plant, offset)
    assert refusal(plant, post(home)) == code


def test_a_restored_site_does_not_carry_an_order_out_again(site, home, tmp_path):
    join(site, home).export(BEFORE)
    site.sync()
    site.run("state", "backup", "saved")
    held(join(another(tmp_path, "graz"), home), home)
    home.order("accept", "--drift", home.change(), "--standing")
    site.export(AFTER)
    site.sync(exit=3)
    carry(home, site)
    site.run("state", "restore", "saved")
    site.sync(exit=3)
    assert refusal(site, post(home)) == "order.restored"
    assert site.held() == RENAME


@pytest.mark.parametrize("step", [{"drop": ["pin"]},
                                  {"hash": {"fields": ["pin"], "key": {"env": "KEY"}}}])
@pytest.mark.parametrize("case", ["denied", "unfound", "leaked"])
def test_no_order_lifts_what_is_protected(site, home, step, case):
    site.environment["KEY"] = "k"
    join(site, home).configure(transform=[step])
    held(site, home, records(dept="D", pin="secret"), {
        "denied": records(dept="D", code="secret"),
        "unfound": [{"id": i, "dept": f"D-{i * 7919}", "code": [f"secret{i}"]} for i in range(30)],
        "leaked": records(dept="secret", pin="D")}[case])
    home.order("accept", "plant-7", "c/r", *["--no-rename", "pin"] * (case != "leaked"))
    assert refusal(site, post(home)) == "order.protected"
    assert "secret" not in str(site.live())


def test_a_standing_approval_covers_that_change_once(plant, home, tmp_path):
    home.order("accept", "--drift", home.change(), "--standing")
    more, same = (join(another(tmp_path, name), home) for name in ("more", "same"))
    for site in more, same:
        assert carry(home, site)["taken"] == 1
        site.export(BEFORE)
        site.sync()
    more.export(records(department="D", extra="E"))
    more.sync(exit=3)
    same.export(AFTER)
    assert same.sync()["status"] == "delivered"
    hold(same, AFTER, BEFORE)
    same.accept()
    hold(same, BEFORE, AFTER)
    assert same.held() == RENAME and not more.events("order.refused")


def test_a_standing_approval_loses_no_value(home, tmp_path):
    first, late = sites = [join(another(tmp_path, name), home) for name in ("first", "late")]
    for site in sites:
        site.fields(v="integer")
    held(first, home, items(range(30), 3), items(range(30), "3"))
    home.order("accept", "--drift", home.change(), "--standing")
    carry(home, late)
    held(late, home, items(range(30), 3), items(range(30), "3 pcs"))
    assert [drift["held"] for drift in home.json("sites")["drifts"]] == [["first", "late"]]


def test_a_correction_is_shown_before_it_is_signed(plant, home):
    said = home.run("accept", "plant-7", "c/r", "--no-rename", "dept", "--key", "ops.key").stdout
    assert "take dept as gone" in said and "would be deleted" not in said


def test_a_cancelling_that_is_refused_shows_and_can_be_repeated(plant, home, tmp_path):
    _, standing = home.order("accept", "--drift", home.change(), "--standing")
    late = join(another(tmp_path, "late"), home)
    carry(home, late)
    home.run("keygen", "other")
    home.run("cancel", standing, "--key", "other.key")
    carry(home, late, exit=1)
    home.hear(late)
    assert "its cancelling was refused at late" in home.run("orders").stdout
    home.order("cancel", standing)
    carry(home, late, exit=1)
    hold(late, BEFORE, AFTER)


@pytest.mark.parametrize("end", ["cancel", "expiry"])
def test_a_standing_approval_ends(plant, home, tmp_path, end):
    _, standing = home.order("accept", "--drift", home.change(), "--standing", "--days", "2")
    late = join(another(tmp_path, "late"), home)
    carry(home, late)
    if end == "cancel":
        shutil.copy(post(home, "late"), home.folder / "old")
        home.order("cancel", standing)
        home.fails("home.order", "cancel", "ord_1", "--key", "ops.key")
        assert ("cancelled", None) in home.fates()
        carry(home, late)
        late.run("report", "import", str(home.folder / "old"))
    else:
        at(late, "+3d")
    hold(late, BEFORE, AFTER)


def test_a_kill_at_any_write_leaves_an_order_done_once_or_not_at_all(plant, home, tmp_path):
    home.order("accept", "plant-7", "c/r")
    path, kept = post(home), [plant.folder / "state", plant.warehouse.path.parent / "copy"]
    shutil.copytree(kept[0], tmp_path / "state")
    shutil.copy(plant.warehouse.path, kept[1])
    done = set()
    for nth in range(1, 60):
        shutil.copytree(tmp_path / "state", kept[0], dirs_exist_ok=True)
        for each in plant.warehouse.path.parent.glob(plant.warehouse.path.name + "*"):
            each.unlink()
        shutil.copy(kept[1], plant.warehouse.path)
        ended = subprocess.run(
            ["strace", "-o", "/dev/null", "-e", f"inject=fdatasync:signal=KILL:when={nth}",
             *plant.command, "report", "import", path], cwd=plant.folder, capture_output=True,
            env={**plant.environment, "ASAN_OPTIONS": "detect_leaks=0"}).returncode
        kinds = [event["type"] for event in plant.events()]
        assert kinds.count("order.done") == kinds.count("drift.accepted")
        done.add(kinds.count("order.done"))
        plant.run("report", "import", str(path))
        plant.run("sync")
        assert len(plant.events("order.done")) == 1 and len(plant.live()) == 31
        if ended == 0:
            break
    assert done == {0, 1} and ended == 0


def test_a_certificate_is_renewed_by_the_file_that_goes_back(site, home):
    home.sign_offline(site, "--days", "30")
    home.hear(site)
    assert not carry(home, site)["renewed"]
    home.postgres.query(home.database, "UPDATE siphon_home.certificates SET "
                        "issued_at = issued_at - interval '70 days'")
    post(home)  # and is lost
    assert [carry(home, site)["renewed"] for _ in "12"] == [True, False]
    home.hear(site)
    assert home.json("sites")["sites"][0]["certificateDaysLeft"] == 99
    assert not home.json("export", "plant-7", "post")["certificate"]


def test_an_operator_needs_only_the_database(plant, home):
    shutil.move(home.folder / "ca", home.folder / "elsewhere")
    del home.config["hostnames"]
    home.order("accept", "--drift", home.change())
    assert home.fates() == [("waiting", None)]


def test_a_click_at_home_signs_only_with_a_key(plant, home, browser):
    with page(browser, home):
        browser.click("review-0")
        browser.shows("RENAMED dept → department", "--key FILE")
        assert not browser.driver.find_elements("id", "sign")
    with console(home, "--key", "ops.key") as link:
        browser.open(link)
        browser.click("review-0")
        browser.click("standing")
        browser.click("sign")
        browser.shows("Signed 2 orders as ops")
        carry(home, plant)
        home.hear(plant)
        browser.open(beside(link, "/site/plant-7"))
        browser.shows("standing approval", "done")
    assert len(plant.live()) == 31
