"""A part of an export never passes for the whole of it."""

import gzip
import os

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


@pytest.mark.parametrize("files", ["all", "latest"])
def test_an_empty_file_or_a_dangling_link_is_no_snapshot(site, files):
    loaded(site, path="r*.csv", files=files)
    site.write("", "r2.csv")
    assert "r2.csv: it is empty" in site.fails("read.incomplete")
    (site.exports / "r2.csv").unlink()
    (site.exports / "r2.csv").symlink_to("gone")
    assert "r2.csv is a dangling link" in site.fails("source.unreadable")
    assert list(site.live()) == ["1", "2"]


def test_an_empty_file_is_harmless_where_nothing_is_deleted(site):
    loaded(site, detectDeletes=None)
    site.write("")
    assert site.sync()["read"] == 0


@pytest.mark.parametrize("target, words", [("gone", "is a dangling link"), ("b.csv", "levels")])
def test_a_broken_link_among_new_files_fails_alone(site, target, words):
    site.configure(path="*.csv", files="new")
    site.write(FIRST, "a.csv")
    (site.exports / "b.csv").symlink_to(target)
    site.write("id,v\n2,b\n", "c.csv")
    assert words in site.fails("source.unreadable")
    assert list(site.live()) == ["1", "2"]
    (site.exports / "b.csv").unlink()
    site.write("id,v\n3,c\n", "b.csv")
    assert site.sync()["written"] == 1


@pytest.mark.parametrize("pattern", ["*/r.csv", "*/*.csv"])
@pytest.mark.parametrize("fault", ["closed", "dangling"])
def test_a_folder_that_cannot_be_searched_is_not_taken_for_empty(site, pattern, fault):
    if os.geteuid() == 0:
        site.command[:0] = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    site.configure(path=pattern, files="all", detectDeletes=True)
    for folder in "ab":
        (site.exports / folder).mkdir()
        site.write(f"id,v\n{folder},x\n", f"{folder}/r.csv")
    site.sync()
    if fault == "closed":
        (site.exports / "a").chmod(0)
    else:
        (site.exports / "a").rename(site.folder / "away")
        (site.exports / "a").symlink_to("gone")
    assert "exports/a" in site.fails("source.unreadable")
    site.configure(files="new", detectDeletes=None)
    site.write("id,v\nc,x\n", "b/r.csv")
    assert "exports/a" in site.fails("source.unreadable")
    assert list(site.live()) == ["a", "b", "c"]


def warnings(site):
    return [(each["code"], each["fields"]) for each in site.resource_status()["warnings"]]


def test_a_file_cut_in_its_last_cell_warns_and_deletes_nothing(site):
    site.configure(path="r.csv", detectDeletes=True)
    site.write("id,v\n1,100\n2,250\n3,300\n")
    site.sync()
    for cut in ["id,v\n1,100\n2,25", "id,v\n1,10"]:
        site.write(cut)
        assert site.sync()["deleted"] == 0 and warnings(site) == [("file.cut", [])]
    site.write("id,v\n1,10\n")
    assert site.sync()["deleted"] == 2 and warnings(site) == []


@pytest.mark.parametrize("exports, settings", [
    (["1,a\n2,b", "1,c"], {}),
    (["1,a\n2,b", "1,a\n2,c\n", "1,c"], {}),
    (["1,a\n2,b\n", "2,b"], {}),
    (["1,a\n2,b\n", '1,"c"'], {}),
    (["1,a\n2,b\n", "1,c"], {"ignoreWarnings": ["file.cut"]}),
], ids=["never", "sometimes", "same last row", "quoted", "ignored"])
def test_a_missing_line_end_that_shows_nothing(site, exports, settings):
    site.configure(path="r.csv", detectDeletes=True, **settings)
    for rows in exports:
        site.write("id,v\n" + rows)
        site.sync()
    assert len(site.live()) == 1 and warnings(site) == []


def test_an_exporter_may_give_up_its_last_line_end(site):
    site.configure(path="r.csv", detectDeletes=True)
    site.write("id,v\n1,a\n2,b\n")
    site.sync()
    for value, warned in [("c", True), ("c", True), ("d", True), ("e", False), ("f", False)]:
        site.write(f"id,v\n1,{value}")
        site.sync()
        assert bool(warnings(site)) == warned == ("2" in site.live())


def test_a_cut_file_warns_after_it_has_gone_until_it_comes_whole(site):
    site.configure(path="*.csv", files="new")
    site.write("id,v\n1,10\n", "a.csv")
    site.write("id,v\n2,2", "b.csv")
    site.run("sync")
    (site.exports / "b.csv").unlink()
    site.sync()
    assert site.warnings() == {"file.cut": (1, [])}
    site.write("id,v\n2,20\n", "b.csv")
    site.sync()
    assert site.warnings() == {}
