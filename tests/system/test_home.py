"""Sites reporting to home."""

import json
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.home import Home, another
from tests.support.pki import Authority
from tests.support.postgres import PASSWORD, free_port
from tests.support.relay import Proxy
from tests.support.service import eventually
from tests.support.web import Answer, Web


def drift(site, name):
    """Makes one event, by adding a field."""
    if not (site.exports / "r.jsonl").exists():
        site.export([{"id": 1}])
        site.sync()
    site.export([{**site.live()["1"], name: 1}])
    site.sync()


def error(site):
    return (site.status()["home"]["error"] or {}).get("code")


@pytest.fixture
def idle(site):
    """Its service syncs nothing by itself."""
    site.connection["schedule"] = "0 0 30 2 *"
    return site


def test_events_arrive_in_order_and_once_through_an_outage(idle, home):
    with idle.serve() as service:
        with home.serve():
            home.enroll(idle)
            service.process.send_signal(signal.SIGHUP)
            drift(idle, "a")
            eventually(home.events)
            eventually(lambda: home.states() == {"plant-7": "ok"})
            idle.run("test", "home")
        for name in "bcd":
            drift(idle, name)
        eventually(lambda: error(idle))
        assert idle.status()["home"]["unsentEvents"] == 3
        said = idle.run("status").stdout
        assert "3 events to send" in said and "The certificate of plant-7 lasts until" in said
        assert f"[{error(idle)}]" in said
        with home.serve():
            eventually(lambda: not idle.status()["home"]["unsentEvents"])
    assert home.events() == idle.events() and len(idle.events()) == 4
    assert abs(idle.status()["home"]["clockSkewSeconds"]) < 60


def test_the_webhook_and_home_do_not_wait_for_each_other(idle, home):
    with Web() as hook, Proxy() as proxy, socket.create_server(("127.0.0.1", 0)) as mute:
        with home.serve():
            home.enroll(idle, proxy=proxy.url)
        assert proxy.targets and set(proxy.targets) == {f"localhost:{home.port}"}
        idle.config["home"] = {"url": f"https://localhost:{mute.getsockname()[1]}"}
        idle.config["webhook"] = {"url": hook.url, "signingSecret": {"env": "SIGN"}}
        idle.environment["SIGN"] = "c2VjcmV0"
        hook.answer = lambda request: Answer(status=500 if len(hook.requests) == 2 else 200)
        with idle.serve():
            for name in "abc":
                drift(idle, name)
            eventually(lambda: len(hook.requests) == 4)
    first, second, third = idle.events()
    assert [request.json() for request in hook.requests] == [first, second, second, third]
    assert all(request.headers["webhook-id"] == request.json()["id"]
               and request.headers["webhook-signature"] for request in hook.requests)


def test_without_a_service_a_sync_sends_and_only_sent_events_are_pruned(site):
    with Web() as hook:
        site.config.update(history="1ms", webhook={"url": hook.url})
        hook.answer = lambda request: Answer(status=500)
        for name in "abc":
            drift(site, name)
        made = site.events()
        hook.answer = lambda request: Answer()
        eventually(lambda: site.sync() and hook.requests[-1].json() == made[-1])
        site.sync()
        assert len(made) == 3 and site.events() == made[-1:]


def test_whom_home_refuses(home, tmp_path):
    own, event = home.authority(), {"id": "e1", "type": "x", "site": "other", "SITE": "other"}
    body, good = {"events": [event]}, own.issue("plant-1")
    with home.serve():
        for identity, status, code in [
                (None, 401, "home.certificate"),
                (own.issue("plant-1", days=-1), 403, "home.expired"),
                (Authority(tmp_path).issue("plant-1"), 403, "home.certificate")]:
            for path in "events", "heartbeat", "renew":
                answer = home.curl(f"/v1/{path}", body, identity)
                assert (answer[0], answer[1]["error"]["code"]) == (status, code)
        assert home.states() == {}
        assert [home.curl("/v1/events", body, good) for _ in "12"] == [
            (200, {"added": 1}), (200, {"added": 0})]
        assert home.curl("/v1/events", body, own.issue("plant-2")) == (200, {"added": 1})
        assert home.curl("/v1/heartbeat", {"site": "other", "state": "held"}, good)[0] == 200
        for wrong in b"", b"[" * 100000, {"events": [{"id": 1}]}, {"events": {}}:
            assert home.curl("/v1/events", wrong, good)[0] == 400
        assert home.curl("/v1/events", b" " * 5_000_000, good)[0] == 413
        assert home.curl("/v1/enroll", b" " * 20_000, None)[0] == 413
        assert home.curl("/v2", {}, good)[0] == 404
        home.run("revoke", "plant-1")
        assert home.curl("/v1/events", body, good)[1]["error"]["code"] == "home.revoked"
    assert home.events() == [{"id": "e1", "type": "x", "site": f"plant-{n}"} for n in (1, 2)]
    assert home.states() == {"plant-2": "new", "plant-1": "revoked"}


def test_a_token_works_once_and_revoking_ends_only_what_came_before(site, home, tmp_path):
    thief, token = another(tmp_path, "thief"), home.token("plant-7")
    site.config["home"] = thief.config["home"] = {"url": home.url}
    with home.serve():
        for _ in "again", "does no harm":
            assert "Enrolled as plant-7" in site.run("enroll", stdin=token).stdout
        assert "[home.token]" in thief.run("enroll", stdin=token, exit=1).stderr
        shutil.copytree(site.folder, thief.folder, dirs_exist_ok=True)
        home.run("revoke", "plant-7")
        assert "home.revoked" in site.run("test", "home", exit=1).stdout
        home.enroll(site)
        site.run("test", "home")
        assert "home.revoked" in thief.run("test", "home", exit=1).stdout
    assert b"PRIVATE KEY" not in (site.folder / "state" / "state.mdb").read_bytes()


def test_a_site_refuses_a_home_with_the_wrong_authority_or_name(site, home, tmp_path, postgres):
    impostor = Home(tmp_path / "impostor", postgres)
    with home.serve(), impostor.serve():
        for url, code in [(impostor.url, "enroll.wrong_home"),
                          (f"https://127.0.0.1:{home.port}", "http.certificate")]:
            site.config["home"] = {"url": url}
            assert code in site.run("enroll", stdin=home.token("plant-8"), exit=1).stderr
            home.enroll(site)
            site.config["home"]["url"] = url
            assert "http.certificate" in site.run("test", "home", exit=1).stdout


@pytest.mark.parametrize("days", [2, -1], ids=["nearly", "already"])
def test_a_certificate_that_is_expiring_renews(idle, home, days):
    idle.config["home"] = {"url": home.url, "heartbeat": "1s"}
    idle.run("enroll", "--request", "request")
    answer = home.authority().sign(idle.folder / "request", "plant-7", days)
    (idle.folder / "answer").write_bytes(answer)
    idle.run("enroll", "--accept", "answer")
    before = idle.status()["home"]["certificateExpiresAt"]
    with home.serve(), idle.serve():
        if days < 0:
            eventually(lambda: error(idle) == "home.expired")
            home.token("plant-7")
        eventually(lambda: idle.status()["home"]["lastContact"])
    assert idle.status()["home"]["certificateExpiresAt"] > before
    assert home.json("sites")["sites"][0]["certificateDaysLeft"] == 89


@contextmanager
def nginx(folder, ca, upstream):
    port, own = free_port(), ca.issue("localhost")
    paths = "".join(f"{kind}_temp_path {folder};" for kind in
                    ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    (folder / "nginx.conf").write_text(f"""daemon off; master_process off; pid nginx.pid;
        events {{}} http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port} ssl;
        ssl_certificate {own.cert}; ssl_certificate_key {own.key}; ssl_verify_client on;
        ssl_client_certificate {ca.cert};
        location / {{ proxy_pass {upstream}; proxy_set_header Site $ssl_client_s_dn; }} }} }}""")
    command = ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as server:
        try:
            eventually((folder / "nginx.pid").exists)
            yield f"https://localhost:{port}"
        finally:
            server.terminate()


def test_a_customers_own_pki_with_nginx_or_with_home(idle, home, tmp_path):
    ca = Authority(tmp_path)
    tls = dict(zip(["ca", "cert", "key"], map(str, [ca.cert, *ca.issue("plant-7")])))
    drift(idle, "a")
    with Web() as behind, nginx(tmp_path, ca, behind.url) as url:
        idle.config["home"] = {"url": url, "tls": tls}
        with idle.serve():
            eventually(lambda: len(behind.requests) > 1)
    events, heartbeat = behind.requests[:2]
    assert (events.path, events.headers["Site"], events.json()) == (
        "/v1/events", "CN=plant-7", {"events": idle.events()})
    assert heartbeat.json().keys() == idle.status().keys()

    home.config["tls"] = dict(zip(tls, map(str, [ca.cert, *ca.issue("localhost")])))
    idle.config["home"]["url"] = home.url
    with home.serve(), idle.serve():
        eventually(lambda: home.states() == {"plant-7": "ok"})
        idle.run("enroll", "--request", "request")
        home.ca = ca.cert
        renewal = {"csr": (idle.folder / "request").read_text()}
        assert home.curl("/v1/renew", renewal, ca.issue("plant-7"))[0] == 403


def test_an_event_that_is_refused_holds_up_only_its_site(home):
    with Web() as hook:
        home.config["webhook"] = {"url": hook.url}
        hook.answer = lambda request: Answer(status=413 if request.json()["id"] == "a1" else 200)
        with home.serve():
            for name in "ab":
                events = [{"id": f"{name}{n}", "type": "x"} for n in (1, 2)]
                home.curl("/v1/events", {"events": events}, home.authority().issue(name))
            eventually(lambda: {r.json()["id"] for r in hook.requests} == {"a1", "b1", "b2"})


def test_an_event_that_a_receiver_might_refuse_for_its_size_is_cut(site):
    site.export([{"id": 1}])
    site.sync()
    site.export([{"id": 1, **{f"{n:0100}": 1 for n in range(9000)}}])
    site.sync()
    (event,) = site.events()
    assert event["data"]["truncated"]
    assert 2**17 < len(json.dumps(event, separators=(",", ":"))) <= 2**19


def test_a_damaged_event_holds_up_no_other(site):
    for name in "ab":
        drift(site, name)
    second = site.events()[1]
    state = site.folder / "state" / "state.mdb"
    site.run("state", "compact")
    whole = state.read_bytes()
    for at in range(len(whole) - 1, 0, -101):
        state.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:])
        said = subprocess.run([*site.command, "events", "--json"], cwd=site.folder, text=True,
                              env=site.environment, capture_output=True)
        if "damaged entry" in said.stderr and second["id"] in said.stdout and \
                len(said.stdout.splitlines()) == 1:
            break
    with Web() as hook:
        site.config["webhook"] = {"url": hook.url}
        eventually(lambda: site.sync() and not site.status()["webhook"]["unsentEvents"])
    assert {request.json()["id"] for request in hook.requests} == {second["id"]}


def test_two_homes_raise_and_forward_silence_and_a_clone_once(idle, home, tmp_path):
    second = Home(tmp_path / "second", home.postgres)
    second.environment = home.environment
    second.fails("home.authority", "init")
    shutil.copytree(home.ca.parent, second.ca.parent, dirs_exist_ok=True)
    clone = another(tmp_path, "clone")
    with Web() as hook:
        home.config["webhook"] = second.config["webhook"] = {"url": hook.url}
        with home.serve(), second.serve():
            home.enroll(idle, heartbeat="1s")
            shutil.copytree(idle.folder, clone.folder, dirs_exist_ok=True)
            clone.config = {**idle.config, "home": {"url": second.url, "heartbeat": "1s"}}
            for _ in "a restart", "is no clone":
                with idle.serve():
                    seen = idle.status()["home"]["lastContact"]
                    eventually(lambda: idle.status()["home"]["lastContact"] != seen)
            assert home.events("site.duplicate") == []
            with idle.serve(), clone.serve():
                eventually(lambda: "two agents" in home.run("sites").stdout)
            eventually(lambda: hook.requests and hook.requests[-1].json()["type"] == "site.silent")
            time.sleep(1.5)
    assert home.states() == {"plant-7": "silent"} and len(home.events("site.duplicate")) == 1
    assert [request.json() for request in hook.requests] == home.events()


def test_a_site_that_enrols_again_is_not_silent_for_the_time_it_was_revoked(idle, home):
    with home.serve():
        home.enroll(idle, heartbeat="1s")
        with idle.serve():
            eventually(lambda: idle.status()["home"]["lastContact"])
            home.run("revoke", "plant-7")
        home.postgres.query(home.database, "UPDATE siphon_home.sites "
                            "SET last_contact = last_contact - interval '1 day'")
        home.enroll(idle)
        assert home.states() != {"plant-7": "silent"}


def test_sites_shows_trouble_first_and_groups_the_same_drift(home, tmp_path):
    with home.serve(), ExitStack() as services:
        for name, field in {"a": "v", "b": "w", "c": "w", "d": "x", "e": None}.items():
            site = another(tmp_path, name)
            site.configure(settle="0s")
            site.export({"id": i, "v": f"text {i}"} for i in range(30))
            site.sync()
            site.export({"id": i, field: f"text {i}"} for i in range(30))
            site.configure(path="r.jsonl" if field else "gone.csv")
            home.enroll(site)
            services.enter_context(site.serve())
        eventually(lambda: list(home.states().items()) == [
            ("e", "failing"), ("b", "held"), ("c", "held"), ("d", "held"), ("a", "ok")])
        # A site can be held just before a heartbeat, and say why in the next.
        eventually(lambda: [drift["held"] for drift in home.json("sites")["drifts"] if drift["id"]]
                   == [["b", "c"], ["d"]])
    drifts = home.json("sites")["drifts"]
    assert len({drift.pop("id") for drift in drifts}) == 2 and drifts == [
        {"drift": "r: renamed v → w", "sites": ["b", "c"], "held": ["b", "c"]},
        {"drift": "r: renamed v → x", "sites": ["d"], "held": ["d"]}]
    said = home.run("sites").stdout
    assert said.startswith("5 sites: 1 failing, 3 held, 1 ok.") and "c/r source.missing" in said


def test_slow_clients_and_a_lost_database_hold_up_nobody_for_long(home):
    good = home.authority().issue("plant-1")
    with home.serve() as service, ExitStack() as idlers:
        for n in range(950):
            idler = idlers.enter_context(socket.create_connection(("127.0.0.1", home.port)))
            idler.sendall(b"\x16\x03\x01"[:n % 4])
        assert home.curl("/v1/heartbeat", {}, good)[0] == 200
        home.postgres.query("postgres", "SELECT pg_terminate_backend(pid, 9000) "
                            f"FROM pg_stat_activity WHERE datname = '{home.database}'")
        assert home.curl("/v1/heartbeat", {}, good)[0] == 200
        for child in service.children():
            subprocess.run(["kill", "-9", str(child)], check=True)
        assert home.curl("/v1/heartbeat", {}, good)[0] == 200


def test_no_value_and_no_secret_leaves_the_site(pg, home):
    pg.configure(settle="0s", maxBadRecords=1,
                 transform=[{"hash": {"fields": ["v"], "key": {"env": "KEY"}}}])
    pg.environment["KEY"] = "marker-key"
    pg.export([{"id": "marker-1", "v": "marker-2", "n": "marker-3"}, {"bad": "marker-4"}])
    pg.sync()
    pg.warehouse.query("ALTER TABLE r ADD CHECK ((data->>'n')::int > 0) NOT VALID")
    pg.export([{"id": "marker-1", "v": "marker-2", "n": "marker-5", "new": "marker-6"}])
    assert "marker-5" in pg.fails("postgres.refused")
    with Web() as hook, home.serve():
        home.enroll(pg)
        pg.config["webhook"] = {"url": hook.url + "/marker-7"}
        hook.answer = lambda request: Answer(b"marker-8", 200 if len(hook.requests) < 2 else 400)
        with pg.serve():
            eventually(lambda: home.states() == {"plant-7": "failing"} and len(hook.requests) > 1)
    assert "marker-5" in json.dumps(pg.status())
    pg.run("report", "export", "bundle")
    left = str([home.postgres.query(home.database, f"SELECT t::text FROM siphon_home.{table} t")
                for table in ("sites", "events")] + [request.body for request in hook.requests])
    left += (pg.folder / "bundle").read_text()
    assert left.count("postgres.refused") >= 5 and "marker" not in left and PASSWORD not in left


@pytest.mark.parametrize("history, left", [(None, ["old", "new"]), ("1d", ["new"])])
def test_home_prunes_events_only_when_asked(home, history, left):
    home.config.update({"history": history} if history else {})
    with home.serve():
        events = [{"id": id, "type": "x"} for id in ("old", "new")]
        home.curl("/v1/events", {"events": events}, home.authority().issue("graz"))
    home.postgres.query(home.database, "UPDATE siphon_home.events SET received_at = "
                        "now() - interval '2 days' WHERE id = 'old'")
    with home.serve():
        home.curl("/v1/heartbeat", {"home": {"heartbeatSeconds": 1}},
                  home.authority().issue("graz"))
        eventually(lambda: home.events("site.silent"))  # so the watcher has been round
    assert [event["id"] for event in home.events("x")] == left
