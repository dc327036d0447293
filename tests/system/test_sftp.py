"""The sftp source, against OpenSSH."""

import os
import socket
import threading
import time
import zipfile

import pytest

from tests.support.postgres import PASSWORD
from tests.support.sftp import Sftp, make_key
from tests.support.site import BINARY, items
from tests.system.test_xlsx import save


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    server = Sftp(tmp_path_factory.mktemp("sshd"))
    yield server
    server.remove()


@pytest.fixture
def remote(site, sshd):
    site.environment["SFTP"] = PASSWORD
    site.connection["source"] = {
        "type": "sftp", "url": f"sftp://127.0.0.1:{sshd.port}{site.exports}", "user": "plant",
        "password": {"env": "SFTP"}, "hostKey": sshd.host_keys[0]}
    return site


def age(site):
    for path in site.exports.rglob("*.*"):
        os.utime(path, (1e9, 1e9))


def test_the_host_key_is_checked_before_the_password_is_sent(remote, sshd):
    source = remote.connection["source"]
    remote.export(items([1]))
    logins = (sshd.folder / "log").read_text().count("password for")
    del source["hostKey"]
    assert f"hostKey: {sshd.host_keys[0]}" in remote.run("test", exit=1).stdout
    source["hostKey"] = "SHA256:" + "A" * 43
    assert "is another" in remote.fails("sftp.host_key")
    assert (sshd.folder / "log").read_text().count("password for") == logins
    source["hostKey"] = [source["hostKey"], sshd.host_keys[1]]
    assert sshd.host_keys[1] in remote.run("test").stdout
    assert remote.sync()["written"] == 1
    remote.environment["SFTP"] = "wrong-marker"
    assert "wrong-marker" not in remote.fails("sftp.login")
    source.update(hostKey="MD5:00", password="plain", url="ftp://files.example")
    assert all(word in remote.problems() for word in ["fingerprint", "password", "sftp://"])


@pytest.mark.parametrize("kind, passphrase", [("ed25519", ""), ("ed25519", PASSWORD), ("rsa", "")])
def test_keys(remote, sshd, kind, passphrase):
    if kind == "rsa" and "static" not in BINARY.parts:
        pytest.skip("Debian's libssh2 signs with RSA only as OpenSSH no longer allows")
    key = sshd.authorize(make_key(remote.folder / "key", kind, passphrase))
    source = remote.connection["source"]
    remote.export(items([1]))
    if not passphrase:
        del source["password"]
    source["identity"] = "key"
    assert remote.sync()["written"] == 1
    source["identity"] = {"secret": "key"}
    remote.run("secret", "set", "key", stdin=key.read_text())
    remote.sync()


def test_files_are_found_and_read_as_in_a_folder(remote):
    (remote.exports / "a b").mkdir()
    remote.configure(path="*/r-*", files="new")
    remote.export(items([1]), "a b/r-9.jsonl")
    save(remote.exports / "a b/r-10.xlsx", [["id", "v"], [1, "b"]])
    with zipfile.ZipFile(remote.exports / "r.zip", "w") as archive:
        archive.writestr("r.csv", "id,v\n2,c\n")
    (remote.exports / "a b/r-11.zip").symlink_to(remote.exports / "r.zip")
    remote.drift(mode="warn")
    age(remote)
    assert remote.statuses("sync") == ["delivered"] * 3
    assert [data["v"] for data in remote.live().values()] == ["b", "c"]
    remote.export(items([7]), "a b/r-9.jsonl")
    age(remote)
    assert remote.sync()["status"] == "unchanged"
    (remote.exports / "r.zip").unlink()
    assert "r-11.zip" in remote.fails("source.unreadable")


def test_an_empty_or_failed_listing_deletes_nothing(remote):
    remote.configure(path="*.jsonl", files="all", detectDeletes=True)
    remote.export(items([1, 2]), "r.jsonl")
    remote.sync()
    (remote.exports / "r.jsonl").unlink()
    remote.fails("source.missing")
    remote.exports.rmdir()
    remote.fails("source.unreadable")
    assert len(remote.live()) == 2


def test_a_file_settles_whatever_the_servers_clock_says(remote):
    remote.configure(settle="1s")
    remote.export(items([1]))
    age(remote)
    sync = remote.start("sync")
    assert "to settle" in sync.stderr.readline()
    remote.export(items([1, 2]))
    assert "2 written" in sync.communicate()[0]


def relay(site, sshd, interrupt):
    """Calls `interrupt` in the middle of the file, and hangs up if that returns true."""
    listener = socket.create_server(("127.0.0.1", 0))

    def copy(source, target, left):
        with source, target:
            while data := source.recv(65536):
                if left > 0 >= (left := left - len(data)) and interrupt():
                    return target.shutdown(socket.SHUT_RDWR)
                target.sendall(data)

    def quietly(*ends):
        try:
            copy(*ends)
        except OSError:
            pass

    def serve():
        with listener:
            near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", sshd.port))
        threading.Thread(target=quietly, args=(near.dup(), far.dup(), 0), daemon=True).start()
        quietly(far, near, 200_000)
    threading.Thread(target=serve, daemon=True).start()
    source = site.connection["source"]
    source["url"] = f"sftp://127.0.0.1:{listener.getsockname()[1]}{site.exports}"


@pytest.mark.parametrize("fault, code", [
    ("cut", "sftp.disconnected"), ("rewritten", "source.changing"), ("replaced", None)])
def test_what_happens_during_the_read(remote, sshd, fault, code):
    def interrupt():
        remote.export(items([1]), {"rewritten": "r.jsonl"}.get(fault, "next"))
        if fault == "replaced":
            (remote.exports / "next").rename(remote.exports / "r.jsonl")
        time.sleep(0.05)
        return fault == "cut"
    remote.export(items(range(4000), "x" * 1000))
    relay(remote, sshd, interrupt)
    run = remote.sync(exit=1 if code else 0)
    assert (run.get("error", {}).get("code"), run["written"]) == (code, 0 if code else 4000)
