"""Verifying, backing up, restoring and compacting the state, and replacing its key."""

import random
import shutil

import pytest


@pytest.fixture
def held(site):
    """Has a secret and a large held run, whose source is gone."""
    chance = random.Random(1)
    site.run("secret", "set", "kept", stdin="x")
    site.export([{"id": 0, "v": 1}])
    site.sync()
    site.export({"id": i, "w": chance.randbytes(500).hex()} for i in range(2000))
    site.sync(exit=3)
    (site.exports / "r.jsonl").unlink()
    return site


def is_whole(site):
    site.run("state", "verify")
    site.accept()
    return len(site.live()) == 2000 and len(site.json("secret", "list")["secrets"]) == 1


def test_a_backup_taken_beside_the_service_restores_whole(held):
    with held.serve():
        assert "does not hold the master key" in held.run("state", "backup", "saved").stdout
        held.fails("state.busy", "state", "restore", "saved")
        held.fails("state.busy", "state", "compact")
    shutil.rmtree(held.folder / "state")
    held.run("state", "restore", "saved")
    assert is_whole(held)


def test_a_restore_keeps_the_state_that_it_replaces(held):
    held.run("state", "backup", "saved")
    held.accept()
    before = (held.folder / "state" / "state.mdb").read_bytes()
    assert (held.folder / held.json("state", "restore", "saved")["previous"]).read_bytes() == before
    held.fails("ledger.ahead", "drift", "accept", "c/r")


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 + 100] ^= 1
    path.write_bytes(content)


def test_damage_is_named_and_replaces_nothing_good(held):
    held.run("state", "backup", "saved")
    backup = held.folder / "saved" / "siphon-state.backup"
    good = backup.read_bytes()
    flip(held.folder / "state" / "state.mdb")
    assert held.json("state", "verify", exit=1)["damaged"] == ["queued records of c/r"]
    held.fails("state.damaged", "state", "backup", "saved")
    assert list(backup.parent.iterdir()) == [backup] and backup.read_bytes() == good
    held.run("state", "restore", "saved")
    flip(backup)
    held.fails("state.damaged", "state", "restore", "saved")
    backup.write_bytes(b"")
    held.fails("state.damaged", "state", "restore", "saved")
    held.fails("state.no_backup", "state", "restore", "nowhere")
    assert is_whole(held)


def test_a_run_that_a_damaged_page_hides_is_missed(held):
    state = held.folder / "state" / "state.mdb"
    state.write_bytes(state.read_bytes().replace(b"qc/r\0", b"qc/s\0"))
    assert "has lost entries of c/r" in held.fails("state.damaged", "drift", "accept", "c/r")
    assert held.fails("state.damaged").count("has lost entries") == 1
    held.fails("state.damaged", "sync", "--dry-run")
    assert "c/r" in held.json("state", "verify", exit=1)["damaged"]


@pytest.mark.parametrize("key", [b"Kc/r\0", b"Tc/q\0"], ids=["out of order", "in order"])
def test_a_state_without_its_tally_makes_no_backup(held, key):
    state = held.folder / "state" / "state.mdb"
    state.write_bytes(state.read_bytes().replace(b"Tc/r\0", key))
    held.fails("state.damaged", "state", "backup", "saved")


@pytest.mark.parametrize("key", [b"hc/r\0", b"ec/r\0", b"yc/r\0" + (1).to_bytes(8, "big")],
                         ids=["health", "sample", "history"])
def test_damage_to_what_only_informs_stops_no_delivery(site, key):
    site.export([{"id": 1, "v": 1}])
    site.sync()
    state = site.folder / "state" / "state.mdb"
    state.write_bytes(state.read_bytes().replace(key + b"\1", key + b"\2"))
    site.fails("state.damaged", "state", "verify")
    site.export([{"id": 1, "v": 2}])
    assert "damaged entry" in site.run("sync").stderr
    assert site.live()["1"]["v"] == 2 and site.statuses("runs")[-1] == "delivered"


def test_the_hosts_settings_for_openssl_do_not_reach_the_seals(held):
    (held.folder / "openssl.cnf").write_text(
        "openssl_conf = a\n[a]\nalg_section = b\n[b]\ndefault_properties = fips=yes\n")
    held.environment["OPENSSL_CONF"] = "openssl.cnf"
    assert is_whole(held)


def test_compacting_gives_space_back(held):
    held.run("state", "compact")
    assert is_whole(held)
    sizes = held.json("state", "compact")
    assert sizes["bytes"] < sizes["bytesBefore"] / 4
    held.run("state", "verify")


@pytest.mark.parametrize("killed", ["never", "before the store", "after the store"])
def test_rotating_the_master_key(held, killed):
    key, draft = held.folder / "master.key", held.folder / "master.key.new"
    state = held.folder / "state" / "state.mdb"
    old, before = key.read_bytes(), state.read_bytes()
    held.run("state", "backup", "saved")
    held.run("secret", "rotate")
    if killed != "never":
        key.rename(draft)
        key.write_bytes(old)
        key.chmod(0o600)
        if killed == "before the store":
            state.write_bytes(before)
        held.run("state", "verify")
        held.run("secret", "rotate")
    assert key.read_bytes() != old and not draft.exists() and key.stat().st_mode & 0o777 == 0o600
    held.fails("key.wrong", "state", "restore", "saved")
    assert is_whole(held)
    key.write_bytes(old)
    held.fails("key.wrong", "status")
