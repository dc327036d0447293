"""A clock that leaps, a disk that fails and a crash are each taken for what they are."""

import time

import pytest

from tests.support.site import DYNAMIC, items


def sync_at(site, offset):
    command, site.command = site.command, ["faketime", "-f", offset, str(DYNAMIC)]
    site.run("sync")
    site.command = command


def test_a_clock_that_leaps_ahead_prunes_nothing_and_silences_nothing(site):
    site.configure(staleAfter="1h")
    site.drift(mode="warn")
    for offset, record in [("-3d", {}), ("-2d", {"a": 1}), ("+400d", {"a": 1, "b": 1})]:
        site.export([{"id": 1, **record}])
        sync_at(site, offset)
    assert len(site.json("runs")["runs"]) == 3 and len(site.events("schema.drift")) == 2
    assert site.resource_status()["state"] == "stale"
    site.sync()
    assert site.resource_status()["state"] == "stale" and site.events("source.stale")


def test_what_a_wrong_clock_has_dated_is_pruned_in_its_turn(site):
    site.drift(mode="warn")
    for offset, names in [("+0", "a"), ("+400d", "ab"), ("+0", "abc"), ("+0", "abcd")]:
        site.export([{"id": 1, **dict.fromkeys(names, 1)}])
        sync_at(site, offset)
    site.config["history"] = "1ms"
    time.sleep(0.01)
    site.sync()
    assert site.statuses("runs") == ["unchanged"] and len(site.events()) == 1


@pytest.mark.parametrize("fault, code, words", [
    ("error=EIO", "state.io", "Input/output error"),
    ("error=ENOSPC", "state.io", "Free some disk space"),
    ("signal=SEGV", "state.crashed", "siphon state verify")])
def test_a_failure_in_the_state_is_named(site, fault, code, words):
    site.export(items([1]))
    site.sync()
    site.export(items([2]))
    command, site.command = site.command, [
        "strace", "-f", "-o", "/dev/null", "-e", f"inject=fdatasync:{fault}", str(DYNAMIC)]
    said = site.fails(code)
    assert words in said and "damaged" not in said and ("space" in said) == ("SPC" in fault)
    site.command = command
    site.run("state", "verify")
    site.run("sync")
    assert set(site.live()) == {"1", "2"}
