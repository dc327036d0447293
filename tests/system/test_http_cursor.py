"""What an API's cursor must not skip."""

import time

import pytest

from tests.support.web import Answer, Web


def written(form, shift=0):
    return lambda seconds: time.strftime(form, time.gmtime(seconds + shift))


NOTATIONS = {
    "iso": written("%FT%TZ"),
    "behind": written("%F %T", -8 * 3600),
    "ahead": written("%F %T", 8 * 3600),
    "mail": written("%a, %d %b %Y %T GMT"),
    "seconds": int,
    "milliseconds": lambda seconds: int(seconds) * 1000,
}


class Feed:
    """Serves the rows from `since` on, two to a page, in the order of their ids."""

    def __init__(self, web, write):
        self.web, self.write, self.rows, self.envelope = web, write, {}, {}
        self.on_request = lambda: None
        web.answer = self.answer

    def answer(self, request):
        self.on_request()
        since, after = request.query.get("since"), int(request.query.get("after", 0))
        floor = self.meaning(since) if since else 0
        ids = [i for i in sorted(self.rows) if i > after and self.rows[i] >= floor]
        return Answer({"items": [{"id": i, "at": self.write(self.rows[i])} for i in ids[:2]],
                       "next": ids[1] if ids[2:] else None, **self.envelope})

    def meaning(self, since):
        if self.write is int:
            return int(since)
        now = int(time.time())
        return next(t for t in range(now + 60, now - 2 * 86400, -1) if str(self.write(t)) == since)

    def sent(self):
        return self.web.requests[-1].query.get("since")


@pytest.fixture
def feed(site):
    with Web() as web:
        site.source({"type": "http", "url": web.url}, key="id", records="items", cursor="at",
                    cursorParam="since",
                    paginate={"type": "token", "param": "after", "next": "next"})
        yield Feed(web, int)


@pytest.mark.parametrize("write", NOTATIONS.values(), ids=NOTATIONS)
def test_a_late_record_and_one_behind_a_stray_time_are_loaded(site, feed, write):
    now = int(time.time())
    feed.write, feed.rows = write, {1: now - 600, 2: now + 400 * 86400}
    site.sync()
    feed.rows.update({3: now - 700, 4: now - 600, 5: now - 10})
    site.sync()
    assert feed.sent() and len(site.live()) == 5


def test_lookback_can_be_set(site, feed):
    feed.rows = {1: 1_700_000_000}
    site.sync()
    for lookback, since in [("1h", 1_699_996_400), (None, 1_699_999_700), (0, 1_700_000_000),
                            (7, 1_699_999_993)]:
        site.configure(lookback=lookback)
        site.sync()
        assert feed.sent() == str(since)


def test_a_lookback_that_cannot_apply_is_refused(site, feed):
    feed.rows = {1: 7}
    site.configure(lookback="5m")
    assert "does not hold times" in site.fails("cursor.lookback")
    site.configure(cursor=None, cursorParam=None)
    assert "`lookback` needs a `cursor`" in site.problems()


def test_a_counter_does_not_pass_an_edit_made_during_the_read(site, feed):
    feed.rows = {1: 1, 2: 2, 3: 3, 4: 4}
    feed.on_request = lambda: len(feed.web.requests) == 2 and feed.rows.update({1: 5, 4: 6})
    site.sync()
    site.sync()
    assert site.live()["1"]["at"] == 5
    site.sync()
    assert feed.sent() == "6"


@pytest.mark.parametrize("notation", ["iso", "behind", "seconds"])
def test_a_time_does_not_pass_an_edit_made_during_the_read(site, feed, notation):
    now = int(time.time())
    feed.write, feed.rows = NOTATIONS[notation], dict.fromkeys([1, 2, 3], now - 60)
    site.configure(lookback=0)
    feed.on_request = lambda: len(feed.web.requests) == 2 and feed.rows.update({1: now - 1, 3: now})
    site.sync()
    site.sync()
    assert site.live()["1"]["at"] == feed.write(feed.rows[1])


@pytest.mark.parametrize("value", ["03/04/2026 10:00", "/Date(1774425600000)/", None,
                                   "9b2f1c1e-7c3a-4d55-8a10-3c1f6f0e2b11"])
def test_a_cursor_that_cannot_be_gone_on_from_reads_everything(site, feed, value):
    feed.write, feed.rows = lambda seconds: value, {1: 1}
    site.sync()
    feed.rows[2] = 1
    site.sync()
    assert feed.sent() is None and len(site.live()) == 2


def test_a_partial_read_does_not_move_the_cursor(site, feed):
    feed.rows = {1: 10}
    site.sync()
    feed.rows[2], feed.envelope = 30, {"errors": ["one shard is down"]}
    site.sync()
    feed.rows[3], feed.envelope = 20, {}
    site.sync()
    assert feed.sent() == "10" and len(site.live()) == 3
    assert not site.resource_status()["warnings"]


def test_a_total_that_ignores_the_cursor_is_no_sign_of_a_cap(site, feed):
    for ids in [1, 2], [], [3, 4, 5, 6]:
        feed.rows.update({i: i for i in ids})
        feed.envelope = {"total": len(feed.rows)}
        assert not site.run("sync").stderr
    assert feed.sent() == "2" and len(site.live()) == 6


def test_only_news_counts_as_a_change_beside_a_stray_time(site, feed):
    now = int(time.time())
    feed.rows = {1: now - 9000, 2: now + 400 * 86400}
    site.sync()
    first = site.resource_status()["lastChange"]
    site.sync()
    assert site.resource_status()["lastChange"] == first
    feed.rows[3] = now - 10
    site.sync()
    assert site.resource_status()["lastChange"] > first


@pytest.mark.parametrize("new", [range(21, 27), range(1, 27)])
def test_a_read_that_falls_short_of_its_total_does_not_move_the_cursor(site, feed, new):
    def answer(request):
        found = [{"id": i, "at": at} for i, at in sorted(feed.rows.items(), reverse=True)
                 if at >= int(request.query.get("since", 0))]
        return Answer({"items": found[:cap], "total": len(found), "next": None})

    feed.web.answer, feed.rows, cap = answer, {i: i for i in range(1, 21)}, 99
    site.sync()
    feed.rows.update({i: 30 + i for i in new})
    for cap, warnings in (3, ["pages.unread"]), (3, ["pages.unread"]), (99, []):
        site.sync()
        assert list(site.warnings()) == warnings
    assert {int(i): row["at"] for i, row in site.live().items()} == feed.rows


def test_a_stray_high_number_hides_no_later_record(site, feed):
    feed.rows = {1: 1, 2: 999999999}
    for i in range(3, 6):
        site.sync()
        feed.rows[i] = i
    site.sync()
    assert len(site.live()) == 5 and int(feed.sent()) > 1


def test_a_secret_url_that_points_elsewhere_is_read_in_full(site, feed):
    site.connection["source"]["url"] = {"env": "API"}
    feed.rows = {1: 7}
    for url, since in ("/a?key=1", None), ("/a?key=2", "7"), ("/b", None), ("/b", "7"):
        site.environment["API"] = feed.web.url + url
        site.sync()
        assert feed.sent() == since
