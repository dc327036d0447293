"""POST, answers in other formats, and `init` for an API."""

import graphql
import pytest
import yaml

from tests.support.manual import recipe
from tests.support.site import Installation
from tests.support.web import Answer, Web

ITEMS = [{"id": i, "title": f"Bolt {i}"} for i in range(1, 6)]
TOKEN = "tok-Zq81-marker"
SCHEMA = """schema { query: Query }
type Query { products(first: Int, after: String): Page }
type Page { nodes: [Product], pageInfo: Info }
type Product { id: Int, title: String }
type Info { endCursor: String, hasNextPage: Boolean }"""


@pytest.fixture
def api(site):
    with Web() as web:
        site.source({"type": "http", "url": web.url}, path="/items", key="id")
        yield web


def test_the_recipe_for_graphql(site, api):
    broken = set()

    def resolve(_, root, info, first=0, after=None):
        if info.field_name != "products":
            assert root.get("id") not in broken, f"no title for {TOKEN}"
            return root[info.field_name]
        start = int(after or 0)
        return {"nodes": ITEMS[start:start + first], "pageInfo": {
            "endCursor": str(start + first), "hasNextPage": start + first < len(ITEMS)}}
    api.answer = lambda request: Answer(graphql.graphql(
        graphql.build_ast_schema(graphql.parse(SCHEMA)), request.json()["query"],
        variable_values=request.json().get("variables"),
        middleware=graphql.MiddlewareManager(resolve, wrap_in_promise=False)).to_dict())
    site.connection.update(recipe("apis.md", "graphql"))
    site.environment["TOKEN"] = TOKEN
    site.connection["source"].update(url=api.url,
                                     auth={"type": "bearer", "token": {"env": "TOKEN"}})
    assert site.sync()["written"] == 5 and len(api.requests) == 3 and not site.warnings()
    broken.add(4)
    said = site.fails("http.errors")
    assert "page 2" in said and "no title for ***" in said


def test_paging_and_the_cursor_go_into_the_body(site, api):
    def search(request):
        body = request.json()
        found = [item for item in ITEMS if item["id"] >= body["filters"][0]["value"]]
        return Answer({"hits": found[body["from"]:][:body["page"]["size"]], "total": len(found)})
    api.answer = search
    site.configure(method="POST", records="hits", cursor="id", cursorParam="filters.0.value",
                   body={"filters": [{"value": 0}], "big": 2 ** 63 + 1, "code": "007"},
                   paginate={"type": "offset", "param": "from", "size": 9,
                             "sizeParam": "page.size"})
    assert site.sync()["written"] == 5
    api.requests.clear()
    assert site.sync()["read"] == 1
    first = api.requests[0]
    assert (first.target, first.headers["Content-Type"]) == ("/items", "application/json")
    assert first.json() == {"filters": [{"value": 5}], "big": 2 ** 63 + 1, "code": "007",
                            "from": 0, "page": {"size": 9}}


@pytest.mark.parametrize("status, own, body", [(303, True, b""), (301, True, b"<q/>"),
                                               (302, False, b""), (307, False, None)])
def test_a_body_follows_a_move_only_within_its_origin(site, api, status, own, body):
    with Web() as other:
        last = api if own else other
        api.answer = other.answer = lambda request: (
            Answer(ITEMS) if request.path == "/done"
            else Answer(status=status, headers={"Location": last.url + "/done"}))
        site.configure(method="POST", body="<q/>")
        if body is None:
            assert "redirects" in site.fails("http.refused") and not other.requests
        else:
            assert site.sync()["written"] == 5 and last.requests[-1].body == body


def test_a_report_in_csv_for_each_parent(site, api):
    api.answer = lambda request: Answer(
        f"n;cost\n1;{request.json()['of']},50\n".encode() if request.body else ITEMS)
    site.connection["resources"]["items"] = dict(site.resource)
    site.configure(path="/report", method="POST", body={"of": "{id}"}, forEach="items",
                   format="csv", key=["_parent.id", "n"], output={"fields": "auto"})
    site.sync("c/r")
    assert site.column("cost") == [1.5, 2.5, 3.5, 4.5, 5.5]


def test_xml_in_pages(site, api):
    pages = {"": "<i id='1'><t>a</t></i><next>b</next>", "b": "<i id='2'><t>a</t><t>b</t></i>"}
    api.answer = lambda request: Answer(f"<r>{pages[request.query.get('p', '')]}</r>".encode())
    site.configure(format="xml", records="r.i", key="@id",
                   paginate={"type": "token", "param": "p", "next": "r.next"})
    assert "List it in `arrays`" in site.fails("read.xml")
    site.configure(arrays=["t"])
    site.sync()
    assert [data["t"] for data in site.live().values()] == [["a"], ["a", "b"]]


def paged(kind, request):
    query = request.query
    start = int(query.get("offset") or query.get("pageToken", "t0")[1:]) + 2 * (
        int(query.get("page", 1)) - 1)
    items, more = ITEMS[start:start + 2] if start >= 0 else [], start + 2 < len(ITEMS)
    link = f"/v1/items?offset={start + 2}" if more else None
    return {"header": Answer(items, headers={"Link": f'<{link}>; rel="next"'} if more else {}),
            "link": Answer({"value": items, "@odata.nextLink": link}),
            "token": Answer({"items": items, "nextPageToken": f"t{start + 2}" if more else None}),
            "offset": Answer({"data": {"rows": items}, "offset": start, "total": 5}),
            "page": Answer({"results": items, "total_pages": 3}),
            "none": Answer(ITEMS), "bare": Answer(items),
            "csv": Answer(b"id,v\n1,a\n2,b\n3,c\n4,d\n5,e\n",
                          headers={"Content-Type": "text/csv"})}[kind]


@pytest.mark.parametrize("kind, query", [
    *[(kind, "all=1") for kind in ["header", "link", "token", "offset", "page", "none", "csv"]],
    ("bare", "page=2"), ("bare", "offset=0"), ("header", "offset=2")])
def test_init_proposes_records_key_and_paging(tmp_path, api, kind, query):
    api.answer = lambda request: paged(kind, request)
    fresh = Installation(tmp_path / "fresh", {}, "siphon.yaml")
    fresh.writes_config = False
    assert fresh.json("init", "--from", api.url + "/v1/items?" + query)["key"] == "id"
    assert len(api.requests) == 1 and fresh.json("sync")["runs"][0]["written"] == 5
    fresh.run("status", "--strict")


@pytest.mark.parametrize("given, typed", [
    ("{}", TOKEN + "\n"), ("{}?api_key=" + TOKEN, ""), ("{}?jwt=" + TOKEN, ""),
    ("-", "{}?k=" + TOKEN)])
def test_init_stores_a_token_as_a_secret(tmp_path, api, given, typed):
    api.answer = lambda request: (Answer(ITEMS) if TOKEN in f"{request.target}{request.headers}"
                                  else Answer(status=401))
    fresh = Installation(tmp_path / "fresh", {}, "siphon.yaml")
    fresh.writes_config = False
    assert "standard input" in fresh.fails("http.denied", "init", "--from", api.url + "/items")
    url = api.url + "/items"
    said = fresh.run("init", "--from", given.format(url), stdin=typed.format(url))
    assert TOKEN not in said.stdout + said.stderr + fresh.file.read_text()
    assert list(yaml.safe_load(fresh.file.read_text())["connections"]["api"]["resources"]) == [
        "items"]
    assert fresh.json("sync")["runs"][0]["written"] == 5
