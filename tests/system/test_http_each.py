"""`forEach` and `rateLimit`."""

import json
import re
import subprocess
import threading
import time
import urllib.request
from contextlib import suppress
from urllib.parse import unquote

import pytest

from tests.support.manual import recipe
from tests.support.postgres import free_port
from tests.support.service import eventually
from tests.support.site import ROOT
from tests.support.web import Answer, Web


class Shop:
    """Orders 1 to 12, with three lines each."""

    def __init__(self, web):
        self.web, self.faults = web, {}
        self.orders = {str(i): {"id": i, "rev": i, "kind": "ab"[i % 2]} for i in range(1, 13)}
        self.lines = {name: [1, 2, 3] for name in self.orders}

    def answer(self, request):
        if request.path == "/orders":
            since = int(request.query.get("since", 0))
            return Answer([order for order in self.orders.values() if order["rev"] >= since])
        name = unquote(request.path.split("/")[2])
        if name in self.faults or name not in self.lines:
            return self.faults.get(name, Answer(status=404))
        return Answer([{"n": n} for n in self.lines[name]])

    def asked(self):
        paths = sorted(request.path for request in self.web.requests if request.path != "/orders")
        self.web.requests.clear()
        return paths


@pytest.fixture
def shop(site):
    with Web() as web:
        shop = Shop(web)
        web.answer = shop.answer
        site.source({"type": "http", "url": web.url}, path="/orders/{id}/lines", forEach="orders",
                    key=["_parent.id", "n"], detectDeletes=True, output={"fields": "auto"})
        shop.parent = site.connection["resources"]["orders"] = {"path": "/orders", "key": "id"}
        yield shop


def lines(site):
    return sorted((data["_parent"]["id"], data["n"]) for data in site.live().values())


def warnings(site):
    return [each["code"] for each in site.json("status", "c/r")["resources"][0]["warnings"]]


def test_the_children_of_all_parents_are_one_run(site, shop):
    assert site.outcomes() == {"orders": "delivered", "r": "delivered"}
    assert lines(site) == [(i, n) for i in range(1, 13) for n in (1, 2, 3)]
    assert site.sync("c/r")["status"] == "unchanged"
    site.run("test")
    assert "_parent.id" in site.run("introspect", "c").stdout


def test_only_a_vanished_parent_costs_its_children(site, shop):
    site.sync("c/r")
    del shop.lines["3"]
    shop.faults["7"] = Answer(status=500)
    assert "/orders/7/lines" in site.fails("http.unavailable", "sync", "c/r")
    shop.faults["7"] = Answer([{"n": 1}], headers={"X-Total-Count": "3"})
    assert site.sync("c/r")["deleted"] == 0 and len(lines(site)) == 36
    shop.faults.clear()
    assert site.sync("c/r")["deleted"] == 3
    shop.lines.clear()
    assert "404 for every parent" in site.run("sync", "c/r").stderr and len(lines(site)) == 33


def test_under_a_cursor_only_changed_parents_are_asked(site, shop):
    shop.parent.update(cursor="rev", cursorParam="since")
    site.sync("c/r")
    shop.asked()
    shop.lines.update({"2": [1, 4], "5": [], "6": []})
    shop.orders["2"]["rev"] = shop.orders["5"]["rev"] = 20
    run = site.sync("c/r")
    assert (run["read"], run["written"], run["deleted"]) == (5, 1, 5)
    assert shop.asked() == [f"/orders/{i}/lines" for i in (12, 2, 5)]
    assert [line for line in lines(site) if line[0] in (2, 5, 6)] == [
        (2, 1), (2, 4), (6, 1), (6, 2), (6, 3)]
    shop.orders["7"]["rev"] = 21
    shop.faults["7"] = Answer([], headers={"X-Total-Count": "3"})
    assert site.sync("c/r")["deleted"] == 0
    shop.orders["8"]["rev"] = 22
    site.sync("c/r")
    shop.faults.clear()
    shop.lines["7"] = [1]
    assert site.sync("c/r")["deleted"] == 2
    assert warnings(site) == ["deletes.unseen"]
    assert site.sync("c/r", "--full")["deleted"] == 3
    shop.orders["9"]["rev"] = 23
    shop.lines.clear()
    assert site.sync("c/r")["deleted"] == 0 and "pages.unread" in warnings(site)


def test_the_parents_filter_follows_its_rename(site, shop):
    shop.parent.update(cursor="rev", cursorParam="since",
                       transform=[{"filter": {"field": "kind", "in": ["a"]}}])
    site.run("sync")
    for i in range(13, 16):
        shop.orders[str(i)], shop.lines[str(i)] = {"id": i, "rev": i, "kind": "a"}, [1]
    for order in shop.orders.values():
        order["sort"] = order.pop("kind")
    site.run("sync", exit=3)
    site.run("drift", "accept", "c/orders", "--rename", "kind=sort")
    assert site.sync("c/r")["written"] == 3 and len(lines(site)) == 6 * 3 + 3


def test_an_answer_may_be_one_record(site, shop):
    shop.faults = {name: Answer(b'{\n"n": 1,\n"tags": [{}]\n}') for name in shop.orders}
    assert "`records: .`" in site.fails("read.records", "sync", "c/r")
    site.configure(records=".")
    assert site.sync("c/r")["written"] == 12


def test_values_are_escaped_filtered_and_asked_for_once(site, shop):
    names = ["a/b?c#d e%", "é&=", "x", "x", None, "left out"]
    shop.orders = {i: {"id": i, "rev": 1, "of": {"name": name}} for i, name in enumerate(names)}
    shop.lines = {name: [1] for name in names}
    shop.parent["transform"] = [{"filter": {"field": "id", "notIn": [5]}}]
    site.configure(path="/orders/{of.name}/lines", key=["_parent.of.name", "n"])
    site.sync("c/r")
    assert {data["_parent"]["of"]["name"] for data in site.live().values()} == set(names[:3])
    assert len(shop.asked()) == 3
    shop.orders[0]["of"]["name"] = ".."
    site.fails("http.url", "sync", "c/r")
    site.configure(path="/orders/{name}/lines")
    assert "no record of orders has `name`" in site.fails("field.unknown", "sync", "c/r")


def test_a_child_can_be_a_parent(site, shop):
    site.connection["resources"]["lines"] = dict(site.resource)
    site.configure(path="/orders/{_parent.id}/lines/{n}", forEach="lines",
                   key=["_parent._parent.id", "_parent.n", "n"])
    assert site.sync("c/r")["written"] == 12 * 3 * 3


def test_a_few_requests_run_at_once_and_long_answers_wait(site, shop):
    together = threading.Barrier(4, timeout=30)

    def answer(request):
        if request.path != "/orders":
            together.wait()
        return shop.answer(request)
    shop.web.answer = answer
    shop.lines = {name: range(30_000 if name in "23" else 1) for name in shop.lines}
    assert site.sync("c/r", "--dry-run")["read"] == 60_010


def test_the_rate_is_shared_between_processes(site, shop):
    site.connection["source"]["rateLimit"] = "20/s"
    site.connection["resources"]["again"] = site.resource
    site.run("test", "c/orders")
    began = time.monotonic()
    syncs = [site.start("sync", name) for name in ("c/r", "c/again")]
    assert [(sync.communicate()[1], sync.returncode) for sync in syncs] == [("", 0)] * 2
    assert time.monotonic() - began >= 25 / 20
    site.connection["source"]["rateLimit"] = "1/h"
    site.configure(timeout="1m")
    assert "`rateLimit`" in site.fails("http.timeout", "sync", "c/r")


@pytest.mark.parametrize("child, parent, words", [
    ({"forEach": "other"}, {}, "must name another resource"),
    ({}, {"forEach": "r"}, "leads back"),
    ({"path": "/lines"}, {}, "needs a field of the parent"),
    ({"cursor": "n", "cursorParam": "n", "fullEvery": "1d"}, {}, "only the parent"),
    ({}, {"transform": [{"drop": ["id"]}]}, "hash `_parent.id` too"),
    ({"path": "/c/{a.mail}"}, {"transform": [{"rename": {"a": "b"}}, {"drop": ["b.mail"]}]},
     "hash `_parent.a.mail` too"),
    ({"path": "/c/{a}"}, {"transform": [{"drop": ["a.mail"]}]}, "hash `_parent.a` too")])
def test_settings(site, shop, child, parent, words):
    site.configure(**child)
    shop.parent.update(parent)
    assert words in site.problems()


def test_the_recipe_for_odata(site, shop):
    def answer(request):
        order = re.fullmatch(r"/Orders\('((?:[^']|'')*)'\)/Lines", unquote(request.path))
        every = [{"Line": n} for n in (1, 2, 3)] if order else [{"ID": n} for n in ("A", "O'B")]
        skip = int(request.query.get("$skiptoken", "s0")[1:])
        more = {"@odata.nextLink": f"{request.path}?$skiptoken=s{skip + 2}"}
        return Answer({"value": every[skip:skip + 2], **(more if every[skip + 2:] else {})})
    shop.web.answer = answer
    site.connection.update(recipe("apis.md", "@odata"))
    site.connection["source"]["url"] = shop.web.url
    assert [run["written"] for run in site.json("sync")["runs"]] == [2, 6]
    site.run("status", "--strict")


def test_json_server(site):
    program = ROOT / "build/node/node_modules/.bin/json-server"
    if not program.exists():
        pytest.skip("needs a package from npm, which `make test-rest` installs")
    (site.folder / "db.json").write_text(json.dumps({
        "posts": [{"id": i} for i in range(1, 8)],
        "comments": [{"id": i, "postId": i % 6 + 1} for i in range(1, 41)]}))
    url = f"http://127.0.0.1:{(port := free_port())}"

    def answers():
        with suppress(OSError):
            return urllib.request.urlopen(url + "/posts")
    server = subprocess.Popen([program, "-q", "-H", "127.0.0.1", "-p", str(port), "db.json"],
                              cwd=site.folder)
    try:
        eventually(answers)
        site.source({"type": "http", "url": url}, path="/posts/{id}/comments", forEach="posts",
                    key="id", detectDeletes=True,
                    paginate={"type": "page", "param": "_page", "size": 3, "sizeParam": "_limit"})
        site.connection["resources"]["posts"] = {"path": "/posts?_page=1&_limit=2", "key": "id",
                                                 "paginate": {"type": "link"}}
        assert [run["written"] for run in site.json("sync")["runs"]] == [7, 40]
        urllib.request.urlopen(urllib.request.Request(url + "/comments/9", method="DELETE"))
        assert site.sync("c/r")["deleted"] == 1
        site.run("status", "--strict")
    finally:
        server.kill()
        server.wait()
