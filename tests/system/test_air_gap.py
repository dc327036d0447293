"""Offline enrolment, and bundles."""

import json
import random
import subprocess

import pytest

from tests.support.home import Home

ISOLATED = ["unshare", "-n", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def export(site, home, name):
    """After making some drift."""
    for record in {"id": 1}, {"id": 1, name: 1}:
        site.drift(mode="warn")
        site.export([record])
        site.run("sync")
    site.run("report", "export", str(home.folder / name))
    return home.folder / name


def test_a_site_with_only_loopback_reports_by_bundle(site, home):
    if subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("this machine allows no network namespace")
    site.command = ISOLATED + site.command
    home.sign_offline(site)
    *_, newest = (export(site, home, name) for name in ["older", "lost", "newest"])
    assert json.loads(newest.read_text().partition("-----")[0])["events"] == site.events()
    assert home.json("import", "newest")["added"] == 5
    before = home.json("sites", "plant-7")["sites"][0]
    assert [home.json("import", name)["added"] for name in ("newest", "older")] == [0, 0]
    assert home.events() == site.events()
    assert home.json("sites", "plant-7")["sites"][0]["status"] == before["status"]
    assert (before["state"], before["certificateDaysLeft"]) == ("ok", 1094)


def test_an_event_stays_until_it_has_been_in_two_bundles(site, home):
    home.sign_offline(site)
    site.config["history"] = "1ms"
    export(site, home, "lost")
    first = site.events()
    export(site, home, "second")
    home.run("import", "second")
    site.sync()
    assert home.events()[:1] == first and first[0] not in site.events()


def test_an_altered_bundle_is_refused_but_one_saved_by_windows_is_not(site, home):
    home.sign_offline(site, "--days", "2")
    path, chance = export(site, home, "bundle"), random.Random(1)
    good = path.read_bytes()
    places = [*chance.sample(range(len(good) - 1), 25), *range(len(good) - 5, len(good) - 1)]
    for altered in [*(good[:at] + bytes([good[at] ^ 1]) + good[at + 1:] for at in places),
                    good[:-30], good + b"more", b"{}\n" + good, b""]:
        path.write_bytes(altered)
        assert "[bundle." in home.run("import", "bundle", exit=1).stderr
    assert home.events() == []
    path.write_bytes(b"\xef\xbb\xbf" + good.replace(b"\n", b"\r\n"))
    assert home.json("import", "bundle")["added"] == 1


def test_a_bundle_needs_a_good_certificate(site, home, tmp_path, postgres):
    site.config["home"] = {"offline": True}
    site.fails("home.unenrolled", "report", "export", "bundle")
    stranger = Home(tmp_path / "stranger", postgres)
    stranger.sign_offline(site)
    export(site, home, "foreign")
    home.fails("home.certificate", "import", "foreign")

    (site.folder / "stale").write_text(home.run("sign", "../stranger/request").stdout)
    site.fails("enroll.certificate", "enroll", "--accept", "stale")
    site.run("enroll", "--request", "request")
    (site.folder / "old").write_bytes(home.authority().sign(site.folder / "request", "plant-7", -1))
    site.run("enroll", "--accept", "old")
    export(site, home, "expired")
    home.fails("home.expired", "import", "expired")

    home.sign_offline(site)
    export(site, home, "revoked")
    home.run("revoke", "plant-7")
    home.fails("home.revoked", "import", "revoked")


def test_signing_for_a_name_that_is_taken_warns(site, home):
    site.config["home"] = {"offline": True}
    site.run("enroll", "--request", str(home.folder / "request"))
    assert ["already has a certificate" in home.run("sign", "request").stderr
            for _ in "12"] == [False, True]


def test_a_file_too_large_for_a_bundle_is_refused(home):
    with open(home.folder / "disk.img", "wb") as file:
        file.truncate(2**36)
    assert "at most 64 MiB" in home.run("import", "disk.img", exit=1).stderr
