"""Alerts by e-mail, Slack and Teams, from a site and from home."""

import signal

import pytest

from tests.support.mail import Mail
from tests.support.service import eventually
from tests.support.site import hold, records
from tests.support.web import Answer, Web

BEFORE, AFTER = records(dept="D"), records(department="D")
NASTY = "<!channel> @here <at>all</at> [x](http://evil.example) *b*\r\nBcc: x@evil.example\r\n."


@pytest.fixture
def mail(tmp_path):
    return Mail(tmp_path)


def test_a_hold_is_mailed_once_and_so_is_its_end(site, mail):
    site.config["alerts"] = [mail.settings]
    with mail:
        hold(site, BEFORE, AFTER)
        site.sync(exit=3)
        site.accept()
        site.sync()
    assert mail.subjects == ["Siphon plant-7: c/r is held", "Siphon plant-7: Over: c/r is held"]
    text = mail.messages[0].get_content()
    assert "dept" in text and "siphon drift show c/r" in text and "7919" not in text
    assert mail.messages[0]["To"] == "ops@acme.example" and not mail.messages[0].defects


def test_a_second_hold_is_told_and_the_first_is_not_over(site, mail):
    site.config["alerts"] = [mail.settings]
    site.configure(detectDeletes=True)
    with mail:
        hold(site, BEFORE, AFTER[:15])
        site.accept(exit=3)
    assert mail.subjects == ["Siphon plant-7: c/r is held"] * 2
    assert "15 of 30 rows" in mail.messages[1].get_content()


def test_one_failing_site_does_not_hide_the_next(home, mail):
    home.config["alerts"] = [{**mail.settings, "when": ["failing"]}]
    failing = {"state": "failing", "resources": [{"resourceKey": "r", "state": "failing"}]}
    with mail, home.serve():
        for count, name in enumerate(["graz", "porto"], 1):
            home.curl("/v1/heartbeat", failing, home.authority().issue(name))
            eventually(lambda: len(mail.messages) == count)
    assert "graz, porto" in mail.messages[1].get_content()


def test_an_alert_outlasts_an_outage_and_a_kill(site, mail):
    site.config["alerts"] = [mail.settings]
    hold(site, BEFORE, AFTER)
    assert site.status()["alerts"]["error"]["code"] == "smtp.connect"
    assert "siphon_alerts_failing 1" in site.run("status", "--prometheus", exit=3).stdout
    killed = site.serve().process
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    site.accept()
    with site.serve(), mail:
        eventually(lambda: mail.messages and not site.status()["alerts"]["error"])
    (message,) = mail.messages
    assert "while no alert could be sent" in message.get_content()


def test_the_service_reminds_of_what_was_asked_for(site, mail):
    site.config["alerts"] = [{**mail.settings, "when": ["failing"], "remind": "1s"}]
    hold(site, BEFORE, AFTER)
    site.connection["resources"]["gone"] = {"path": "gone.csv"}
    with mail, site.serve():
        eventually(lambda: len(mail.messages) >= 2)
    assert mail.subjects[:2] == ["Siphon plant-7: c/gone is failing",
                                 "Siphon plant-7: Reminder: c/gone is failing"]


def test_mail_needs_tls_and_the_right_login(site, mail, tmp_path):
    def trial(server, exit=1, **settings):
        site.config["alerts"] = [{**server.settings, **settings}]
        (check,) = site.json("test", "alerts", exit=exit)["tests"][0]["checks"]
        return check.get("error", {}).get("code")

    with mail, Mail(tmp_path, secure=False) as plain:
        assert trial(mail, password={"env": "PATH"}) == "smtp.denied"
        assert trial(mail, tls={}) == trial(plain) == "smtp.tls"
        assert mail.messages == plain.messages == []
        assert trial(mail, 0) is trial(plain, 0, starttls=False) is None
        site.export(BEFORE)
        site.run("test")
    assert mail.subjects == plain.subjects == ["Siphon plant-7: a trial"]


def test_a_fields_name_stays_text_everywhere(site, mail):
    with Web() as slack, Web() as teams, mail:
        site.config["alerts"] = [mail.settings, *(
            {"type": kind, "url": web.url, "after": "0s"}
            for kind, web in [("slack", slack), ("teams", teams)])]
        site.config["site"] = "plant\r\nBcc: x@evil.example"
        hold(site, records(**{NASTY: "N"}), records())
    (message,) = mail.messages
    assert "Bcc" not in message and "<!channel> @here" in message.get_content()

    (request,) = slack.requests
    body = request.json()
    assert b"<" not in request.body and b"&lt;!channel&gt;" in request.body
    assert not body["mrkdwn"] and "link_names" not in body and "parse" not in body
    assert {(block["type"], block["text"]["type"]) for block in body["blocks"]} == {
        ("section", "plain_text")}

    (request,) = teams.requests
    (attachment,) = request.json()["attachments"]
    card = attachment["content"]
    assert (request.json()["type"], attachment["contentType"], card["type"]) == (
        "message", "application/vnd.microsoft.card.adaptive", "AdaptiveCard")
    assert {(block["type"], run["type"]) for block in card["body"] for run in block["inlines"]} == {
        ("RichTextBlock", "TextRun")}
    assert "msteams" not in card and b"<at>all</at>" in request.body


def test_a_chat_that_refuses_holds_up_no_other(site):
    with Web() as down, Web() as up:
        down.answer = lambda request: Answer(status=500)
        site.config["alerts"] = [{"type": "slack", "url": web.url + "/T0/secret", "after": "0s"}
                                 for web in (down, up)]
        hold(site, BEFORE, AFTER)
        assert "secret" not in site.run("status", exit=3).stdout
        down.answer = lambda request: Answer()
        site.sync(exit=3)
        site.sync(exit=3)
    assert (len(down.requests), len(up.requests)) == (2, 1)


def test_many_sites_with_one_drift_make_one_message(site, home, mail):
    home.config["alerts"] = [{**mail.settings, "when": ["held"]}]
    home.sign_offline(site)
    hold(site, BEFORE, AFTER)
    home.hear(site)
    home.postgres.query(home.database, "INSERT INTO siphon_home.sites (site, state, trouble) "
                        "SELECT 'site-' || n, state, trouble FROM siphon_home.sites, "
                        "generate_series(1, 199) n")
    with mail:
        home.run("test")
        with home.serve():
            eventually(lambda: len(mail.messages) == 2)
        with home.serve():
            home.postgres.query(home.database, "UPDATE siphon_home.sites SET trouble = '[]'")
            eventually(lambda: len(mail.messages) == 3)
    assert mail.subjects == ["Siphon home: a trial", "Siphon home: r is held at 200 sites",
                             "Siphon home: Over: r is held at 200 sites"]
    assert "siphon home accept --drift chg_" in mail.messages[1].get_content()


def test_home_tells_of_silence_and_of_a_certificate(site, home):
    with Web() as chat:
        home.config["alerts"] = [{"type": "teams", "url": chat.url, "after": "0s"}]
        with home.serve():
            home.curl("/v1/heartbeat", {"home": {"heartbeatSeconds": 1}},
                      home.authority().issue("graz", days=3))
            for words in b"heartbeats have stopped at graz", b"needs renewing at graz":
                eventually(lambda: any(words in request.body for request in chat.requests))


@pytest.mark.parametrize("settings, problem", [
    ({"to": ["a@b\r\nRCPT TO:<x@y>"]}, "not a plain address"),
    ({"smtp": "smtp://me:pw@mail"}, "without a user"), ({"password": "plain"}, "password"),
    ({"when": ["silent"]}, "only home"), ({"when": ["helt"]}, "held")])
def test_a_wrong_alert_is_refused(site, mail, settings, problem):
    site.config["alerts"] = [{**mail.settings, **settings}]
    assert problem in site.problems()
