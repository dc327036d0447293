"""The static binary needs nothing of its host, and finds what the host has."""

import os
import re
import shutil
import ssl
from urllib.request import urlopen

import pytest

from tests.support.container import output
from tests.support.pki import Authority
from tests.support.postgres import Postgres
from tests.support.relay import Relay
from tests.support.site import BINARY, ROOT, Site
from tests.support.warehouse import PostgresWarehouse
from tests.support.web import Web


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "pki")


@pytest.fixture
def alone(tmp_path, authority):
    """A site that is a root of its own, and whose Postgres is `db.test`."""
    if os.geteuid() != 0:
        pytest.skip("needs root")
    server = Postgres(fsync="off")
    server.offer_tls(authority.issue("db.test"))
    site = Site(tmp_path / "root", PostgresWarehouse(server, tmp_path))
    place(site, BINARY, "siphon")
    (site.folder / "etc").mkdir()
    (site.folder / "etc" / "hosts").write_text("127.0.0.1 db.test other.test\n")
    site.command = [shutil.which("chroot"), str(site.folder), "/siphon"]
    site.config["destinations"]["warehouse"]["dsn"] = {"env": "DSN"}
    site.environment = {"DSN": site.warehouse.dsn.replace("127.0.0.1", "db.test")}
    yield site
    server.remove()


def place(site, source, path):
    (site.folder / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, site.folder / path)
    return f"/{path}"


@pytest.mark.parametrize("bundle", ["ca.pem", "etc/ssl/certs/ca-certificates.crt",
                                    "etc/pki/tls/certs/ca-bundle.crt"])
def test_alone_in_an_empty_root(alone, authority, bundle):
    ca, client = place(alone, authority.cert, bundle), authority.issue("plant-7")
    named = bundle == "ca.pem"
    alone.environment["DSN"] += f"?sslmode=verify-full&sslrootcert={ca if named else 'system'}"
    place(alone, "/usr/share/zoneinfo/Europe/Vienna", "usr/share/zoneinfo/Europe/Vienna")
    alone.configure(path="r.csv", encoding="windows-1252", timezone="Europe/Vienna")
    alone.fields(name="string", at="timestamp")
    with Web(authority.issue("127.0.0.1"), client_ca=authority.cert) as hook:
        alone.config["webhook"] = {"url": hook.url, "tls": {
            "cert": place(alone, client.cert, "site.pem"),
            "key": place(alone, client.key, "site.key"), **({"ca": ca} if named else {})}}
        alone.write(b"id,name,at\n1,M\xfcller,2026-07-01 12:00\n")
        alone.sync()
        assert alone.rows("name, extract(hour FROM at)") == [("Müller", 10)]
        alone.write(b"id,name\n1,M\xfcller\n")
        alone.sync(exit=3)
        assert [request.json()["type"] for request in hook.requests] == ["schema.drift"]
    alone.environment["DSN"] = alone.environment["DSN"].replace("db.test", "other.test")
    assert "[postgres.certificate]" in alone.run("test", "warehouse", exit=1).stdout


def test_it_opens_nothing_of_where_it_was_built_and_no_module(ms, postgres, tmp_path):
    ms.config["destinations"]["other"] = {"type": "postgres", "dsn": {"env": "OTHER"}}
    ms.connection["destination"] = "warehouse"
    ms.environment["OTHER"] = postgres.dsn("postgres").replace("127.0.0.1", "localhost")
    ms.export([{"id": 1}])
    ms.command[:0] = ["strace", "-fs4096", "-o", str(tmp_path / "calls"), "-e", "trace=%file"]
    ms.run("test")
    paths = set(re.findall(r'"(/[^"]*)"', (tmp_path / "calls").read_text())) - {str(BINARY)}
    assert "/etc/resolv.conf" in paths
    assert not [path for path in paths if re.search(r"\.so\b|gconv|openssl.cnf|conda", path)
                or path.startswith(str(ROOT))]


def test_it_is_small_static_and_hardened():
    assert BINARY.stat().st_size <= 14_000_000 and bytes(ROOT) + b"/" not in BINARY.read_bytes()
    elf = output("readelf", "-Whld", BINARY)
    assert re.search(r"Type: +DYN", elf) and "INTERP" not in elf and "NEEDED" not in elf
    assert "GNU_RELRO" in elf and "BIND_NOW" in elf and re.search(r"GNU_STACK.* RW ", elf)
    assert b"stack smashing detected" in BINARY.read_bytes()


def test_it_lists_its_libraries():
    listed = dict(line.split() for line in output(BINARY, "--version").splitlines()[2:])
    assert listed["mbedTLS"].startswith("3.6.") and listed["OpenSSL"].startswith("3.5.")
    assert {"glibc", "krb5", "libpq", "FreeTDS"} < set(listed)


@pytest.mark.parametrize("domain", ["localhost", "elsewhere.test"])
def test_name_constraints_are_enforced_or_named(site, home, tmp_path, domain):
    company = Authority(tmp_path / "company", only=domain)
    own = company.issue("localhost")
    home.config["tls"] = {"cert": str(own.cert), "key": str(own.key)}
    home.sign_offline(site)
    site.config["home"] = {"url": home.url, "tls": {"ca": str(company.cert)}}
    with home.serve():
        said = site.run("test", "home", exit=0 if domain == "localhost" else 1).stdout
    assert domain == "localhost" or "subtree violation" in said
    home.config["tls"]["ca"] = str(company.cert)
    assert "`tls.ca` has critical name constraints" in home.fails("home.name_constraints", "serve")


def test_home_and_its_sites_speak_tls_1_3_and_still_1_2(site, home):
    with home.serve(), Relay(home.port) as relay:
        home.enroll(site, url=f"https://localhost:{relay.port}")
        site.run("test", "home")
        older = ssl.create_default_context(cafile=home.ca)
        older.maximum_version = ssl.TLSVersion.TLSv1_2
        with urlopen(f"{home.url}/v1/enroll", context=older) as answer:
            assert answer.status == 200
    hellos = [data for client, data in relay.passed if not client and data[:6:5] == b"\x16\x02"]
    assert hellos and all(bytes.fromhex("002b00020304") in hello for hello in hellos)
