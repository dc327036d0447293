"""The HTTP source."""

import base64
import gzip
import json
import time

import pytest

from tests.support.pki import Authority
from tests.support.web import Answer, Web

ITEMS = [{"id": i, "at": f"2026-03-01T{i:02}:00:00Z"} for i in range(1, 12)]
TOKEN = "tok-Zq81-marker"


@pytest.fixture
def api(site):
    with Web() as web:
        site.source({"type": "http", "url": web.url + "/v1/"}, path="/items?all=1", key="id")
        site.environment["TOKEN"] = TOKEN
        yield web


def by_page(request):
    start = (int(request.query["page"]) - 1) * 4
    return Answer({"items": ITEMS[start:start + 4]})


def by_offset(request):
    """Gives fewer than it is asked for."""
    start = int(request.query["skip"])
    return Answer({"items": ITEMS[start:start + min(3, int(request.query["n"]))]})


def by_token(request):
    start = int(request.query.get("after", "a+b/0").removeprefix("a+b/"))
    token = f"a+b/{start + 4}" if start + 4 < len(ITEMS) else None
    return Answer({"items": ITEMS[start:start + 4], "meta": {"next": token}})


def by_link(request):
    start = int(request.query.get("from", 0))
    link = f"items?all=1&from={start + 4}" if start + 4 < len(ITEMS) else ""
    header = f'<x,y>; title="a, rel=next"; rel=prev, <{link}>; rel="last next"' if link else "<x>"
    return Answer({"@odata.nextLink": link, "items": ITEMS[start:start + 4]}, 200, {"Link": header})


@pytest.mark.parametrize("answer, paginate", [
    (by_page, {"type": "page"}),
    (by_offset, {"type": "offset", "param": "skip", "size": 5, "sizeParam": "n"}),
    (by_token, {"type": "token", "param": "after", "next": "meta.next"}),
    (by_link, {"type": "link", "next": "@odata.nextLink"}),
    (by_link, {"type": "link"}),
])
def test_every_page_is_read(site, api, answer, paginate):
    api.answer = answer
    site.configure(records="items", paginate=paginate)
    assert site.sync()["read"] == len(ITEMS)
    assert site.live() == {str(item["id"]): item for item in ITEMS}
    assert {(request.path, request.query["all"])
            for request in api.requests} == {("/v1/items", "1")}


@pytest.mark.parametrize("fault, code", [
    (Answer(status=500), "http.unavailable"),
    (Answer(status=404), "http.refused"),
    (Answer(TOKEN, status=401), "http.denied"),
    (Answer(status=429, headers={"Retry-After": "3000"}), "http.busy"),
    (Answer(status=0), "http.disconnected"),
    (Answer(b'{"items": []}', headers={"Content-Length": "99"}), "http.disconnected"),
    (Answer(b'{"items": [{"id": 5}'), "read.json"),
    (Answer(b"<html>Sign in</html>"), "read.json"),
    (Answer({"error": "quota"}), "read.records"),
    (Answer({"items": ITEMS[:4]}), "http.repeated_page"),
    (Answer(status=302, headers={"Location": "/v1/items?page=2"}), "http.refused"),
    (Answer(status=302, headers={"Location": "ftp://127.0.0.1/"}), "http.url"),
])
def test_a_page_that_fails_loads_and_deletes_nothing(site, api, fault, code):
    api.answer = by_page
    site.configure(records="items", paginate={"type": "page"}, detectDeletes=True)
    site.connection["source"]["auth"] = {"type": "bearer", "token": {"env": "TOKEN"}}
    site.sync()
    api.answer = lambda request: fault if request.query["page"] == "2" else by_page(request)
    said = site.fails(code)
    assert "page 2" in said and TOKEN not in said
    assert len(site.live()) == len(ITEMS)


def test_pages_that_are_left_unread_are_pointed_out(site, api):
    api.answer = by_link
    site.configure(records="items")
    assert "paginate" in site.run("sync").stderr


def test_a_link_that_goes_round_fails(site, api):
    api.answer = lambda request: Answer([], headers={"Link": '<items?all=1>; rel="next"'})
    site.configure(paginate={"type": "link"})
    site.fails("http.repeated_page")


def test_retry_after_is_waited_for(site, api):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return Answer(ITEMS) if times[1:] else Answer(status=429, headers={"Retry-After": "1"})

    api.answer = answer
    site.sync()
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("faults", [
    [Answer(status=429)] * 5, [Answer(status=503)], [Answer(status=502), Answer(status=504)],
    [Answer(status=0)] * 3, [Answer(b'{"items": [', headers={"Content-Length": "99"})]])
def test_a_page_is_asked_for_again_after_a_passing_fault(site, api, faults):
    left = list(faults)
    api.answer = lambda request: (left.pop() if left and request.query["page"] == "2"
                                  else by_page(request))
    site.configure(records="items", paginate={"type": "page"})
    assert site.sync()["read"] == len(ITEMS) and not left


def test_a_server_that_stays_busy_fails_within_the_timeout(site, api):
    api.answer = lambda request: Answer(status=503)
    site.configure(timeout="2s")
    assert "503" in site.fails("http.busy")


def test_a_page_is_not_asked_for_again_once_its_records_have_gone_on(site, api):
    body = json.dumps([{"id": i, "v": "x" * 10000} for i in range(2000)]).encode()
    api.answer = lambda request: Answer(body[:-9], headers={"Content-Length": str(len(body))})
    site.fails("http.disconnected")
    assert len(api.requests) == 1


@pytest.mark.parametrize("link", ["items?f=a b é", "/v1/items?f=a b é", "{}/v1/items?f=a%20b é"])
@pytest.mark.parametrize("place", ["body", "Link", "Location"])
def test_a_link_with_raw_characters_is_followed(site, api, link, place):
    link = link.format(api.url)
    raw = link.encode().decode("latin-1")
    first = {"body": Answer({"items": [], "next": link}),
             "Link": Answer({"items": []}, headers={"Link": f"<{raw}>; rel=next"}),
             "Location": Answer(status=302, headers={"Location": raw})}[place]
    api.answer = lambda request: Answer({"items": ITEMS}) if "f" in request.query else first
    site.configure(records="items",
                   paginate={"type": "link", **({"next": "next"} if place == "body" else {})})
    assert site.sync()["read"] == len(ITEMS)
    assert api.requests[1].target == "/v1/items?f=a%20b%20%C3%A9"


@pytest.mark.parametrize("headers", [{"Content-Encoding": "gzip"}, {}])
def test_a_gzipped_answer_is_unpacked(site, api, headers):
    packed = gzip.compress(json.dumps(ITEMS).encode())
    api.answer = lambda request: Answer(packed, headers=headers)
    assert site.sync()["read"] == len(ITEMS)
    api.answer = lambda request: Answer(packed[:-5], headers=headers)
    assert "`path`" in site.fails("read.gzip")


def test_another_content_encoding_is_named(site, api):
    api.answer = lambda request: Answer(b"\x0b\x02\x80", headers={"Content-Encoding": "br"})
    assert "Accept-Encoding" in site.fails("http.encoding")


@pytest.mark.parametrize("body, code", [
    (b"", "read.json"), (b" ", "read.json"), (b"<html>", "read.json"), (b"[{}", "read.json"),
    (b"\xff\xfe[]", "read.encoding"), (b"{}", "read.records")])
def test_advice_on_an_answer_is_not_about_files(site, api, body, code):
    api.answer = lambda request: Answer(body)
    said = site.fails(code)
    assert not any(word in said for word in ["file", "format", "xport", "`encoding`"]), said


def test_an_empty_json_file_is_called_empty(site):
    site.configure(path="r.json")
    site.write("")
    said = site.fails("read.json")
    assert "is empty" in said and "Export it again" in said and "jsonl" not in said


def test_a_silent_server_times_out(site, api):
    api.answer = lambda request: time.sleep(3) or Answer(ITEMS)
    site.configure(timeout="300ms")
    site.fails("http.timeout")


@pytest.mark.parametrize("status, header", [(307, "Location"), (200, "Link")])
def test_credentials_stay_at_their_origin(site, api, status, header):
    site.connection["source"].update(
        auth={"type": "basic", "user": "ops", "password": {"env": "TOKEN"}},
        headers={"X-Key": {"env": "TOKEN"}})
    site.configure(paginate={"type": "link"})
    with Web() as other:
        other.answer = lambda request: Answer(ITEMS)
        target = other.url if header == "Location" else f"<{other.url}>; rel=next"
        api.answer = lambda request: Answer([], status, {header: target})
        assert site.sync()["read"] == len(ITEMS)
    (own,), (foreign,) = api.requests, other.requests
    encoded = base64.b64encode(f"ops:{TOKEN}".encode()).decode()
    assert own.headers["Authorization"] == f"Basic {encoded}"
    assert own.headers["X-Key"] == TOKEN
    assert set(foreign.headers) == {"Host", "User-Agent", "Accept"}


def test_the_cursor_is_the_latest_moment(site, api):
    records = [{"id": 1, "at": "2026-03-01T10:00:00+02:00"},
               {"id": 2, "at": "2026-03-01T09:00:00+00:00"},
               {"id": 3, "at": None}]
    api.answer = lambda request: Answer([] if "since" in request.query else records)
    site.configure(cursor="at", cursorParam="since", detectDeletes=True, fullEvery="24h")
    for args in [], [], [], ["--full"]:
        site.sync(*args)
    assert [request.query.get("since") for request in api.requests] == [
        None, "2026-03-01T08:55:00+00:00", "2026-03-01T08:55:00+00:00", None]
    assert len(site.live()) == 3


def test_the_cursor_stays_before_the_start_of_the_read(site, api):
    api.answer = lambda request: Answer([{"id": 1, "at": "2999-01-01T00:00:00Z"}])
    site.configure(cursor="at", cursorParam="since")
    began = time.strftime("%FT%TZ", time.gmtime())
    site.sync()
    site.sync()
    assert began[:3] < api.requests[1].query["since"] < began


def test_a_numeric_cursor_is_not_compared_as_text(site, api):
    api.answer = lambda request: Answer([{"id": 10**15 - 1}, {"id": 2**53 + 1}, {"id": 2**53}])
    site.configure(cursor="id", cursorParam="all")
    site.sync()
    site.sync()
    assert api.requests[1].target == f"/v1/items?all={2**53 + 1}"


def test_tls_is_verified_both_ways(site, api, tmp_path):
    ca, other = Authority(tmp_path), Authority(tmp_path, "other")
    client = ca.issue("plant-7")
    source = site.connection["source"]
    with Web(ca.issue("127.0.0.1"), ca.cert) as web, Web(ca.issue("elsewhere.example")) as wrong:
        web.answer = lambda request: Answer(ITEMS)
        source["url"] = web.url
        site.fails("http.certificate")
        source["tls"] = {"ca": str(other.cert)}
        site.fails("http.certificate")
        source["tls"] = {"ca": str(ca.cert)}
        assert "client certificate" in site.run("sync", exit=1).stderr
        source["tls"].update(cert=str(client.cert), key=str(client.key))
        assert site.sync()["read"] == len(ITEMS)
        source["url"] = wrong.url
        site.fails("http.certificate")


def test_only_the_configured_proxy_is_used(site, api):
    with Web() as proxy:
        api.answer = proxy.answer = lambda request: Answer(ITEMS)
        site.environment.update(http_proxy=proxy.url, no_proxy="")
        site.sync()
        site.connection["source"]["proxy"] = proxy.url
        site.environment["no_proxy"] = "*"
        site.sync()
    assert len(api.requests) == 1
    assert [request.target for request in proxy.requests] == [api.url + "/v1/items?all=1"]


def test_slips_in_the_configuration_are_named(site, api):
    site.connection["source"].update(url="https://ops:pw@api.example", proxy="proxy:3128",
                                     auth={"type": "bearer", "token": TOKEN}, headers={"A: b": "c"})
    site.configure(cursor="at", paginate={"type": "token"}, path="https://api.example/items")
    said = site.problems()
    assert "7 problems" in said and "siphon secret set c" in said and TOKEN not in said


@pytest.mark.parametrize("value", [True, {"href": "/more"}, ["/more"]])
def test_a_next_that_cannot_be_followed_is_not_the_end(site, api, value):
    api.answer = lambda request: Answer({"items": ITEMS, "next": value})
    site.configure(records="items", paginate={"type": "link", "next": "next"})
    site.fails("http.next")
