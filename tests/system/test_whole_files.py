"""A part of an export never passes for the whole of it."""

import gzip

import pytest

FIRST, SECOND = b"id,v\n1,a\n", b"2,b\n"
MEMBERS = [gzip.compress(text, mtime=0) for text in (FIRST, SECOND)]


def loaded(site, **settings):
    site.configure(**{"path": "r.csv", "detectDeletes": True, **settings})
    site.write(FIRST + SECOND, "r.csv")
    site.sync()


@pytest.mark.parametrize("rest", [
    b"\0\0" + MEMBERS[1][2:], MEMBERS[1][:1], MEMBERS[1][:-1], SECOND,
    b"\0" * 100000 + MEMBERS[1], MEMBERS[1][:-8] + b"\0" * 8,
], ids=["magic zeroed", "one byte", "cut", "plain text", "after padding", "checksum"])
def test_a_damaged_second_member_fails_the_run(site, rest):
    loaded(site)
    site.write(MEMBERS[0] + rest)
    assert "cut off or damaged" in site.fails("read.gzip")
    assert list(site.live()) == ["1", "2"]


def test_members_and_padding_are_read_from_a_command_too(site):
    site.write(MEMBERS[0] + gzip.compress(b"") + MEMBERS[1] + b"\0" * 100000, "out")
    site.source({"type": "command"}, command=["cat", "exports/out"], format="csv", key="id")
    site.sync()
    assert site.live() == {"1": {"id": "1", "v": "a"}, "2": {"id": "2", "v": "b"}}


@pytest.mark.parametrize("content", [
    FIRST + b"\0" * 4, FIRST[:-1] + b"\0" * 5, b"\0" * 13, FIRST[:-1] + b"\0" * 4096 + b"z\n",
], ids=["after a row", "in a cell", "throughout", "in the middle"])
def test_zeros_in_place_of_text_fail_the_run(site, content):
    loaded(site, maxBadRecords=5)
    site.write(content)
    assert "NUL bytes" in site.fails("read.incomplete")
    assert site.live() == {"1": {"id": "1", "v": "a"}, "2": {"id": "2", "v": "b"}}
