"""How an API's pages end, and every way in which some are left unread."""

import pytest

from tests.support.site import items
from tests.support.web import Answer, Web

ALL = items(range(1, 11))
BY_TOKEN = {"type": "token", "param": "after", "next": "next"}
BY_PAGE = {"type": "page"}
BY_OFFSET = {"type": "offset"}


@pytest.fixture
def api(site):
    with Web() as web:
        site.source({"type": "http", "url": web.url}, key="id", records="items", detectDeletes=True)
        yield web


def doubts(site):
    """The fields of each standing warning."""
    warnings = site.resource_status()["warnings"]
    assert {warning["code"] for warning in warnings} <= {"pages.unread"}
    return [warning["fields"] for warning in warnings]


def doubted_by_test(site):
    return [warning["code"] for check in site.json("test", "c")["tests"][0]["checks"]
            for warning in check["warnings"]] == ["pages.unread"]


def tokens(records, name="next", omits=False, **envelope):
    def answer(request):
        start = int(request.query.get("after", "t0")[1:])
        token = f"t{start + 4}" if start + 4 < len(records) else None
        return Answer({"items": records[start:start + 4], **envelope,
                       **({name: token} if name and (token or not omits) else {})})
    return answer


def numbered(records, first=1, param="page", **envelope):
    def answer(request):
        start = max(int(request.query[param]) - first, 0) * 4
        return Answer({"items": records[start:start + 4], **envelope})
    return answer


def offsets(records, first=0):
    def answer(request):
        start = max(int(request.query["offset"]) - first, 0)
        return Answer({"items": records[start:start + 4]})
    return answer


@pytest.mark.parametrize("omits, name, field", [
    (False, "nextToken", "nextToken"), (True, "cursor", "cursor"), (True, "weiter", "next"),
    (False, None, "next")])
def test_a_token_that_is_renamed_deletes_nothing(site, api, omits, name, field):
    site.configure(paginate=BY_TOKEN)
    api.answer = tokens(ALL, omits=omits)
    site.sync()
    api.answer = tokens(ALL, name, omits)
    for _ in range(2):
        assert "paginate.next" in site.run("sync").stderr
        assert len(site.live()) == 10 and doubts(site) == [[field]]
    api.answer = tokens(ALL[:9], omits=omits)
    site.sync()
    assert len(site.live()) == 9 and not doubts(site)


@pytest.mark.parametrize("omits", [False, True])
@pytest.mark.parametrize("left", [0, 3, 4])
def test_data_may_shrink_to_one_page(site, api, omits, left):
    site.configure(paginate={**BY_TOKEN, "size": 4, "sizeParam": "n"})
    for records in ALL[:2], ALL, ALL[:left]:
        api.answer = tokens(records, omits=omits, request="r-1", limit=4)
        site.sync()
        assert len(site.live()) == len(records) and not doubts(site)


@pytest.mark.parametrize("paginate, envelope, headers, status, fields", [
    (BY_TOKEN, {"meta": {"next_cursor": "s3cret"}}, {}, 200, ["meta.next_cursor"]),
    (BY_TOKEN, {}, {"X-Next-Token": "s3cret"}, 200, ["X-Next-Token"]),
    (BY_TOKEN, {}, {"Link": "</?a=s3cret>; rel=next"}, 200, ["Link"]),
    (BY_TOKEN, {"next": None, "total": 10}, {}, 200, ["total"]),
    ({**BY_TOKEN, "size": 4}, {}, {}, 200, ["next"]),
    ({"type": "link"}, {"@odata.nextLink": "/?s3cret"}, {}, 200, ["@odata.nextLink"]),
    (None, {"has_more": True}, {}, 200, ["has_more"]),
    (None, {"total_pages": 3}, {}, 200, ["total_pages"]),
    (None, {"per_page": 4}, {}, 200, []),
    *[(None, {name: 7}, {}, 200, [name]) for name in [
        "pageCount", "page_count", "itemCount", "hydra:totalItems", "nbPages", "nbHits",
        "totalRecordCount", "recordsTotal"]],
    *[(None, {name: "s3cret"}, {}, 200, [name]) for name in ["after_cursor", "after_url"]],
    (None, {"hydra:view": {"hydra:next": "/?s3cret"}}, {}, 200, ["hydra:view.hydra:next"]),
    (None, {}, {"X-Total-Count": "10"}, 200, ["X-Total-Count"]),
    (None, {}, {}, 206, []),
    (None, {"errors": [{"message": "s3cret"}]}, {}, 200, ["errors"]),
    (None, {"meta": {"errors": {"s3cret": "not found"}}}, {}, 200, ["meta.errors"]),
])
def test_signs_of_unread_pages_are_reported(site, api, paginate, envelope, headers, status, fields):
    site.resource.update({"paginate": paginate} if paginate else {})
    api.answer = lambda request: Answer({"items": ALL[:4], **envelope}, status, headers)
    assert doubted_by_test(site)
    said = site.run("sync").stderr
    assert said.count("warning: c/r: ") == 1 and "s3cret" not in said
    assert len(site.live()) == 4 and doubts(site) == [fields]


@pytest.mark.parametrize("envelope, headers, status", [
    ({"total": 4, "limit": 4, "total_pages": 1, "errors": [], "error": None}, {}, 200),
    ({"pageInfo": {"hasNextPage": False, "endCursor": "x"}}, {}, 200),
    ({"nextSyncToken": "x", "next_update": "soon", "sums": {"total": 99}, "count": 4}, {}, 200),
    ({}, {"Content-Range": "0-3/4"}, 206),
    ({"status": "failed", "error": "No error", "errorCode": "NO_ERROR"}, {}, 200),
    ({"offset": "+02:00", "page_count": 4}, {}, 200),
    ({"total": 4, "limit": 100, "_links": {"next": "/?offset=100"}}, {}, 200),
    ({"paging": {"cursors": {"before": "QQ", "after": "QV"}}}, {}, 200),
])
def test_an_only_page_raises_no_doubt(site, api, envelope, headers, status):
    api.answer = lambda request: Answer({"items": ALL[:4], **envelope}, status, headers)
    site.configure(paginate=BY_TOKEN)
    assert not site.run("sync").stderr and not doubts(site) and not doubted_by_test(site)


def test_an_error_beside_an_empty_array_deletes_nothing(site, api):
    api.answer = tokens(ALL[:3])
    site.sync()
    api.answer = tokens([], errors=[{"message": "shard down"}])
    site.sync()
    assert len(site.live()) == 3 and doubts(site) == [["errors"]]


def test_ignoring_the_warning_vouches_for_the_read(site, api):
    site.configure(ignoreWarnings=["pages.unread"])
    for records in ALL[:4], ALL[:3]:
        api.answer = tokens(records, total=99)
        assert not site.run("sync").stderr
    assert len(site.live()) == 3 and not doubts(site)


def test_a_look_at_a_long_page_sees_what_follows_its_records(site, api):
    api.answer = lambda request: Answer({"items": items(range(2000)), "nextToken": "a"})
    assert doubted_by_test(site)
    site.configure(paginate={**BY_TOKEN, "next": "nextToken"})
    assert not doubted_by_test(site) and len(api.requests) == 2


@pytest.mark.parametrize("answer, wrong, right", [
    (numbered(ALL, first=0), BY_PAGE, {"start": 0}),
    (numbered(ALL[:3], first=0), BY_PAGE, {"start": 0}),
    (offsets(ALL), {**BY_OFFSET, "start": 1}, {"start": 0}),
    (numbered(ALL, 1, "offset"), {**BY_OFFSET, "param": "offset"}, {"type": "page"}),
    (numbered(ALL, 0, "offset"), {**BY_OFFSET, "param": "offset", "start": 0}, {"type": "page"}),
])
def test_counting_in_the_wrong_way_is_reported(site, api, answer, wrong, right):
    api.answer = answer
    site.configure(paginate=wrong)
    ((key, value),) = right.items()
    assert doubted_by_test(site)
    for _ in range(2):
        assert f"`paginate.{key}: {value}`" in site.run("sync").stderr and doubts(site)
    site.configure(paginate={**wrong, **right})
    site.sync()
    assert "1" in site.live() and len(site.live()) in (3, 10) and not doubts(site)


def test_offsets_from_one_would_double_a_record_without_a_key(site, api):
    api.answer = offsets(ALL, first=1)
    site.configure(paginate=BY_OFFSET)
    assert not doubted_by_test(site)
    site.configure(key=None)
    assert "`paginate.start: 1`" in site.run("sync").stderr


@pytest.mark.parametrize("answer, paginate", [(numbered(ALL), BY_PAGE), (offsets(ALL), BY_OFFSET)])
def test_the_counting_is_probed_only_once(site, api, answer, paginate):
    api.answer = answer
    site.configure(paginate=paginate, detectDeletes=None)
    site.sync()
    assert len(api.requests) == 5
    site.sync()
    assert len(api.requests) == 9 and not doubts(site)


def test_a_cap_on_results_is_reported(site, api):
    api.answer = numbered(ALL[:8], total=10)
    site.configure(paginate=BY_PAGE)
    assert "caps" in site.run("sync").stderr and doubts(site) == [["total"]]


def test_bad_records_take_their_place_in_offsets(site, api):
    api.answer = offsets([ALL[0], None, 7, *ALL[1:]])
    site.configure(paginate=BY_OFFSET, maxBadRecords=2, key=None)
    site.sync()
    assert len(site.live()) == 10


@pytest.mark.parametrize("paginate", [BY_PAGE, {**BY_TOKEN, "param": "page"}])
def test_an_empty_page_in_the_middle_is_not_the_end(site, api, paginate):
    def answer(request):
        page = int(request.query.get("page", 1))
        return Answer({"items": {1: ALL[:4], 3: ALL[4:]}.get(page, []), "has_more": page < 3,
                       "next": page + 1 if page < 3 else None})

    api.answer = answer
    site.configure(paginate=paginate)
    assert site.sync()["read"] == 10 and not doubts(site)


def test_empty_pages_with_fresh_tokens_have_a_limit(site, api):
    envelope = {}
    api.answer = lambda request: Answer({"items": [] if request.query else ALL, **envelope,
                                         "next": f"t{len(api.requests)}"})
    site.configure(paginate=BY_TOKEN)
    assert "1,000 empty pages" in site.fails("http.empty_pages") and len(api.requests) == 1001
    envelope["has_more"] = False
    assert site.sync()["read"] == 10 and not doubts(site)


@pytest.mark.parametrize("paginate, last, end, code", [
    (BY_PAGE, Answer({}, 404), 404, "http.refused"),
    (BY_PAGE, Answer(status=204), 204, "read.json"),
    (BY_PAGE, Answer({"items": ALL}), "repeat", "http.repeated_page"),
    (BY_PAGE, Answer({}), "missing", "read.records"),
    (BY_TOKEN, Answer({"items": None, "next": None}), "missing", "read.records"),
    (BY_TOKEN, Answer({"items": [], "next": "a"}), "repeat", "http.repeated_page"),
])
def test_other_endings_are_read_once_they_are_named(site, api, paginate, last, end, code):
    first = Answer({"items": ALL, **({"next": "a"} if "next" in paginate else {})})
    api.answer = lambda request: first if request.query in ({}, {"page": "1"}) else last
    others = [other for other in [404, 204, "repeat", "missing"] if other != end]
    site.configure(paginate={**paginate, "endsWith": others}, key=None)
    assert f"add `{end}` to `paginate.endsWith`" in site.fails(code)
    site.configure(paginate={**paginate, "endsWith": [end]})
    assert site.sync()["read"] == len(site.live()) == 10 and not doubts(site)


def test_a_page_that_only_starts_like_another_is_loaded(site, api):
    api.answer = numbered([*ALL[:4], ALL[0], 7, *ALL[4:]])
    site.configure(paginate={**BY_PAGE, "endsWith": "repeat"}, maxBadRecords=1)
    site.sync()
    assert len(site.live()) == 10 and "not a JSON object" in site.run("rejects", "c/r").stdout


@pytest.mark.parametrize("answer", [
    lambda request: Answer({"items": ALL[:4], "next": "/more"}),
    lambda request: Answer({"items": ALL[:4]} if request.query["page"] == "1" else {"error": "x"}),
])
def test_an_ending_does_not_hide_an_ignored_parameter_or_an_error(site, api, answer):
    api.answer = answer
    site.configure(paginate={**BY_PAGE, "endsWith": ["repeat", "missing"]})
    assert site.sync()["read"] == 4 and doubts(site)


@pytest.mark.parametrize("paginate", [BY_PAGE, {}])
def test_an_ending_on_the_first_page_deletes_nothing(site, api, paginate):
    site.configure(paginate={**paginate, "endsWith": [404, 204, "missing"]})
    api.answer = numbered(ALL[:3]) if paginate else tokens(ALL[:3])
    site.sync()
    for answer, code in [(Answer({}, 404), "http.refused"), (Answer({"rows": ALL}), "read.records"),
                         (Answer({"items": ALL[0]}), "read.records")]:
        api.answer = lambda request: answer
        assert "endsWith" not in site.fails(code)
    for answer in Answer(status=204), Answer({"items": None}):
        site.sync()
        assert len(site.live()) == 3 and doubts(site)
    answer = Answer({"items": None, "total": 0})
    site.sync()
    assert not site.live() and not doubts(site)


def test_an_unknown_ending_is_refused(site, api):
    site.configure(paginate={"endsWith": [404, 500], "size": 3})
    said = site.problems()
    assert "2 problems" in said and "404, 204, repeat, missing" in said and "`type`" in said


def counted_tokens(records):
    def answer(request):
        start = int(request.query.get("after", 0))
        return Answer({"items": records[start:start + 4],
                       "next": str(start + 4) if start + 4 < len(records) else None})
    return answer


def linked(records):
    def answer(request):
        start = int(request.query.get("offset", 0))
        link = {"Link": f"<?offset={start + 4}>; rel=next"} if start + 4 < len(records) else {}
        return Answer({"items": records[start:start + 4]}, headers=link)
    return answer


@pytest.mark.parametrize("serve, paginate, count, after", [
    (numbered, BY_PAGE, 10, 1), (offsets, BY_OFFSET, 10, 2), (linked, {"type": "link"}, 10, 1),
    (numbered, BY_PAGE, 9, 2), (numbered, BY_PAGE, 5, 1), (counted_tokens, BY_TOKEN, 10, 1)])
@pytest.mark.parametrize("moves", [False, True])
def test_a_record_that_shifting_pages_skip_is_not_deleted(site, api, serve, paginate, count, after,
                                                          moves):
    records = ALL[:count]
    api.answer = serve(records)
    site.configure(paginate=paginate)
    site.sync()
    api.requests.clear()

    def answer(request):
        if len(api.requests) == after + 1:
            records[:] = records[1:] + records[:moves]
        return serve(records)(request)

    api.answer = answer
    assert "moved between pages" in site.run("sync").stderr
    assert len(site.live()) == count and doubts(site)
    site.sync()
    assert set(site.live()) == {str(record["id"]) for record in records} and not doubts(site)


def test_edits_and_new_last_records_shift_nothing(site, api):
    api.answer = lambda request: numbered(
        items(range(9 + (len(api.requests) > 4)), len(api.requests)))(request)
    site.configure(paginate=BY_PAGE)
    assert not site.run("sync").stderr and not doubts(site)


@pytest.mark.parametrize("count, envelope, fields", [
    (10, {"limit": 10}, []), (10, {"total": 1250, "currency": "EUR"}, []),
    (1000, {"limit": 1000}, [[]])])
def test_a_top_ten_is_no_unread_page(site, api, count, envelope, fields):
    api.answer = lambda request: Answer({"items": items(range(count)), **envelope})
    site.configure(path=f"/?limit={count}")
    site.sync()
    assert doubts(site) == fields


def test_pages_that_overlap_delete_nothing(site, api):
    api.answer = numbered(ALL, total=10)
    site.configure(paginate=BY_PAGE)
    site.sync()
    api.answer = numbered([*ALL[:4], ALL[3], *ALL[5:]], total=10)
    assert "overlap" in site.run("sync").stderr
    assert len(site.live()) == 10 and doubts(site) == [["total"]]
    api.answer = numbered([*ALL[:4], *ALL[3:9]], total=9)
    site.sync()
    assert len(site.live()) == 9 and not doubts(site)


@pytest.mark.parametrize("serve, paginate", [(numbered, BY_PAGE), (offsets, BY_OFFSET)])
@pytest.mark.parametrize("steady", [0, 5])
def test_records_without_a_key_may_differ_in_each_answer(site, api, serve, paginate, steady):
    api.answer = lambda request: serve(
        ALL[:steady] + items(range(steady + 1, 11), len(api.requests) * "a"))(request)
    site.configure(paginate=paginate, key=None, detectDeletes=None, syncMode="overwrite",
                   extraction={"valueDrift": {"ignore": ["v"]}})
    for _ in range(2):
        site.sync()
        assert len(site.live()) == 10 and not doubts(site)


def test_records_without_a_key_are_still_seen_to_move(site, api):
    api.answer = lambda request: numbered(ALL[len(api.requests) > 1:])(request)
    site.configure(paginate=BY_PAGE, key=None)
    assert "moved between pages" in site.run("sync").stderr


@pytest.mark.parametrize("paginate", [BY_PAGE, BY_OFFSET])
@pytest.mark.parametrize("place", ["Link", "next", "next_page"])
@pytest.mark.parametrize("links_until", [20, 10**6])
def test_an_empty_page_that_links_on_is_not_the_end(site, api, paginate, place, links_until):
    def answer(request):
        start = max(int(request.query.get("offset") or (int(request.query["page"]) - 1) * 4), 0)
        links = {"Link": "</more>; rel=next", "next": "/more", "next_page": start // 4 + 2}
        link = {place: links[place]} if start + 4 < links_until else {}
        records = items(i for i in range(start, min(start + 4, 20)) if not 4 <= i < 12)
        return (Answer({"items": records}, headers=link) if place == "Link" else
                Answer({"items": records, **link}))

    api.answer = answer
    site.configure(paginate=paginate)
    site.sync()
    assert len(site.live()) == 12 and not doubts(site)


def test_a_second_pass_that_fails_loads_the_first_without_deletes(site, api):
    api.answer = linked(ALL[:9])
    site.configure(paginate={"type": "link"})
    site.sync()
    api.requests.clear()
    api.answer = lambda request: (Answer(status=403) if len(api.requests) > 3 else
                                  linked(ALL[1:])(request))
    assert "403" in site.run("sync").stderr
    assert len(site.live()) == 10 and doubts(site)


def test_a_new_first_record_after_the_last_page_shifts_nothing(site, api):
    api.answer = numbered(ALL)
    site.configure(paginate=BY_PAGE)
    site.sync()
    api.requests.clear()
    api.answer = lambda request: numbered(items([99] * (len(api.requests) > 4)) + ALL[:9])(request)
    site.sync()
    assert len(site.live()) == 9 and not doubts(site)


def test_a_token_that_is_renamed_on_a_later_page_is_reported(site, api):
    api.answer = lambda request: tokens(ALL, "nextToken" if request.query else "next")(request)
    site.configure(paginate=BY_TOKEN)
    site.sync()
    assert doubts(site) == [["nextToken"]]


@pytest.mark.parametrize("status", [404, 204])
def test_an_ending_that_earlier_reads_did_not_have_deletes_nothing(site, api, status):
    api.answer = tokens(ALL)
    site.configure(paginate={**BY_TOKEN, "endsWith": [status]})
    site.sync()
    api.answer = lambda request: (Answer(status=status) if request.query.get("after") == "t8" else
                                  tokens(ALL)(request))
    assert "no earlier read" in site.run("sync").stderr
    assert len(site.live()) == 10 and doubts(site)
    for ignored in ["pages.unread"], None:
        site.configure(ignoreWarnings=ignored)
        site.sync()
        assert len(site.live()) == 8 and not doubts(site)
