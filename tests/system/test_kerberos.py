"""Logging in from a keytab, with a real KDC."""

import time

import gssapi
import pytest

from tests.support.capture import logical
from tests.support.kerberos import REALM, Realm
from tests.support.service import eventually
from tests.support.site import Site, items
from tests.support.warehouse import PostgresWarehouse


@pytest.fixture
def realm(monkeypatch):
    realm = Realm()
    for name, value in realm.environment.items():
        monkeypatch.setenv(name, value)
    yield realm
    realm.remove()


@pytest.fixture
def plant(realm, tmp_path):
    """A site whose Postgres lets `agent` in only by Kerberos, with tickets of four seconds."""
    server = logical(fsync="off", krb_server_keyfile="server.keytab")
    realm.keytab("postgres/localhost", server.folder / "data" / "server.keytab").chmod(0o644)
    rules = server.folder / "data" / "pg_hba.conf"
    rules.write_text("host all agent 127.0.0.1/32 gss include_realm=0\n" + rules.read_text())
    server.query("postgres", "CREATE ROLE agent LOGIN SUPERUSER; SELECT pg_reload_conf()")
    site = Site(tmp_path / "site", PostgresWarehouse(server, tmp_path))
    realm.keytab("agent", site.folder / "agent.keytab", '-maxlife "4 seconds"')
    site.config["destinations"]["warehouse"].update(keytab="agent.keytab", dsn=(
        f"host=localhost hostaddr=127.0.0.1 port={server.port} user=agent "
        f"dbname={site.warehouse.database}"))
    site.export(items([1]))
    yield site
    server.remove()


def test_postgres_and_what_can_go_wrong(plant, realm):
    settings = plant.config["destinations"]["warehouse"]
    plant.run("test")
    settings["dsn"] += " gssencmode=disable"
    plant.sync()
    owners = plant.warehouse.query("SELECT tableowner FROM pg_tables WHERE tablename = 'r'")
    assert set(owners) == {("agent",)}
    del settings["keytab"]
    plant.fails("postgres.kerberos")
    settings["keytab"] = "none.keytab"
    plant.fails("kerberos.keytab")
    settings["keytab"] = "agent.keytab"
    realm.keytab("agent", plant.folder / "newer.keytab")
    plant.fails("kerberos.login")
    settings["keytab"] = "newer.keytab"
    plant.sync()
    realm.stop()
    assert "KDC" in plant.fails("kerberos.login").splitlines()[0]


def test_the_service_outlasts_its_tickets(plant):
    plant.warehouse.query("CREATE TABLE t (id int PRIMARY KEY)")
    plant.source({**plant.config["destinations"]["warehouse"], "capture": "log"}, table="t")
    with plant.serve():
        for count in 1, 2:
            plant.warehouse.query(f"INSERT INTO t VALUES ({count})")
            eventually(lambda: plant.warehouse.columns("r") and len(plant.live()) == count)
            time.sleep(7 if count == 1 else 0)
    assert plant.events("run.failed") == []


def test_sql_server_is_shown_a_ticket_for_its_principal(ms, stand_in, realm, monkeypatch):
    service = f"MSSQLSvc/localhost:{stand_in.port}"
    own = gssapi.Credentials(usage="accept", store={
        "keytab": str(realm.keytab(service, ms.folder / "server.keytab"))})
    seen = []

    def accept(ticket):
        context = gssapi.SecurityContext(creds=own, usage="accept")
        answer = context.step(ticket)
        seen.append((str(context.initiator_name), str(context.target_name)))
        return "sa", answer
    monkeypatch.setattr(stand_in, "accept_ticket", accept)
    ms.environment.update(realm.environment)
    ms.config["destinations"]["warehouse"].update(
        keytab=str(realm.keytab("agent", ms.folder / "agent.keytab")),
        dsn=f"Server=localhost,{stand_in.port};Database={ms.warehouse.database};"
            f"Integrated Security=SSPI;CAFile={ms.warehouse.server.authority.cert}")
    ms.export(items([1]))
    ms.sync()
    assert len(ms.live()) == 1 and set(seen) == {(f"agent@{REALM}", f"{service}@{REALM}")}
