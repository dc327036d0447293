"""OAuth2, against oauthlib's provider."""

import base64
import json
import signal
import threading
from types import SimpleNamespace

import oauthlib.oauth2
import pytest

from tests.support.web import Answer, Web

SECRET = "client-Zq81-marker"


class Provider(oauthlib.oauth2.RequestValidator):
    """And an API of three pages. A refresh token is good for one use."""

    def __init__(self):
        self.server = oauthlib.oauth2.Server(self)
        self.lock = threading.Lock()
        self.refresh, self.access, self.issued = {"first-refresh"}, {}, []
        self.place, self.uses = "header", 1000
        self.when_asked = self.when_issued = self.when_used = lambda: None

    def authenticate_client(self, request, *args, **kwargs):
        basic = request.headers.get("Authorization", "").removeprefix("Basic ")
        request.client = SimpleNamespace(client_id="siphon")
        return f"siphon:{SECRET}" == (base64.b64decode(basic).decode() if self.place == "header"
                                      else f"{request.client_id}:{request.client_secret}")

    def validate_grant_type(self, *args, **kwargs):
        return True

    def validate_scopes(self, client_id, scopes, *args, **kwargs):
        return scopes == ["read"]

    def get_original_scopes(self, *args, **kwargs):
        return ["read"]

    def validate_refresh_token(self, token, *args, **kwargs):
        return token in self.refresh

    def save_bearer_token(self, token, request, *args, **kwargs):
        self.refresh = {token.get("refresh_token")}
        self.access[token["access_token"]] = self.uses
        self.issued.append(token)

    def answer(self, request):
        if request.path == "/token":
            self.when_asked()
            with self.lock:
                headers, body, status = self.server.create_token_response(
                    "https://id/token", "POST", request.body.decode(), dict(request.headers))
            self.when_issued()
            return Answer(body.encode(), status, headers)
        self.when_used()
        token = request.headers["Authorization"].removeprefix("Bearer ")
        with self.lock:
            self.access[token] = self.access.get(token, 0) - 1
        page = int(request.query.get("after", "p0")[1:])
        return (Answer({"error": f"{token} has expired"}, 401) if self.access[token] < 0 else
                Answer({"items": [{"id": page}], "next": f"p{page + 1}" if page < 2 else None}))


@pytest.fixture
def provider(site):
    with Web() as web:
        provider = Provider()
        web.answer = provider.answer
        site.environment.update(CLIENT=SECRET, REFRESH="first-refresh")
        provider.auth = {"type": "oauth2", "tokenUrl": web.url + "/token", "clientId": "siphon",
                         "clientSecret": {"env": "CLIENT"}, "scope": "read"}
        site.source({"type": "http", "url": web.url, "auth": provider.auth}, path="/items",
                    records="items", key="id",
                    paginate={"type": "token", "param": "after", "next": "next"})
        yield provider


@pytest.fixture
def refreshing(provider):
    provider.auth["refreshToken"] = {"env": "REFRESH"}
    return provider


@pytest.mark.parametrize("place", ["header", "body"])
def test_client_credentials(site, provider, place):
    provider.place = place
    assert site.sync()["written"] == 3 and site.sync()["status"] == "unchanged"
    assert len(provider.issued) == 1
    site.environment["CLIENT"] = "wrong"
    assert "invalid_client" in site.fails("oauth.denied")


def test_a_token_that_runs_out_in_a_read_is_renewed(site, refreshing):
    refreshing.uses = 1
    said = site.run("sync")
    assert len(site.live()) == len(refreshing.issued) == 3
    everything = (said.stdout + said.stderr + json.dumps([site.status(), site.events()])).encode()
    everything += (site.folder / "state" / "state.mdb").read_bytes()
    assert not [token for each in refreshing.issued for name in ("access_token", "refresh_token")
                if (token := each[name].encode()) in everything]
    refreshing.uses = 0
    refreshing.access.clear()
    assert "has expired" not in site.fails("http.denied")


def test_a_look_stores_the_new_refresh_token(site, refreshing):
    for command in ["test", "c"], ["introspect", "c"], ["sync", "--dry-run"], ["sync"]:
        refreshing.access.clear()
        site.run(*command)
    assert len(refreshing.issued) == 4 and len(site.live()) == 3


def test_resources_that_run_at_once_share_a_token(site, refreshing):
    site.connection["resources"] = {f"r{i}": site.resource for i in range(4)}
    site.run("test", "c")
    refreshing.access.clear()
    syncs = [site.start("sync", f"c/r{i}") for i in range(4)]
    assert [(sync.communicate()[1], sync.returncode) for sync in syncs] == [("", 0)] * 4
    assert len(refreshing.issued) == 2


def test_a_revoked_grant_says_what_to_do_and_a_new_token_supersedes_it(site, refreshing):
    site.sync()
    refreshing.access.clear()
    refreshing.refresh = {"second-refresh"}
    assert "Authorise Siphon again" in site.fails("oauth.revoked")
    site.environment["REFRESH"] = "second-refresh"
    site.sync()


@pytest.mark.parametrize("moment, ending, lost", [
    ("when_asked", signal.SIGTERM, False), ("when_issued", signal.SIGTERM, False),
    ("when_issued", signal.SIGKILL, True), ("when_used", signal.SIGKILL, False)])
def test_a_kill_around_a_renewal_loses_no_record(site, refreshing, moment, ending, lost):
    started = threading.Event()
    setattr(refreshing, moment, lambda: started.wait() and sync.send_signal(ending))
    sync = site.start("sync")
    started.set()
    sync.communicate()
    assert sync.returncode == -ending
    setattr(refreshing, moment, lambda: None)
    if lost:
        assert "a renewal was cut off" in site.fails("oauth.revoked")
        site.environment["REFRESH"] = "second-refresh"
        refreshing.refresh = {"second-refresh"}
    assert site.sync()["written"] == 3


def test_settings(site, provider):
    provider.auth["clientSecret"] = SECRET
    del provider.auth["tokenUrl"]
    site.connection["source"]["rateLimit"] = "often"
    said = site.problems()
    assert "`tokenUrl`" in said and "120/m" in said and "must not stand" in said
    assert SECRET not in said
