"""`test` and `introspect`, and what can go wrong between Siphon and a Postgres."""

import re
from contextlib import nullcontext

import pytest

from tests.support.pki import Authority
from tests.support.postgres import PASSWORD, Postgres
from tests.support.relay import Relay
from tests.support.web import Answer, Web

EVERYTHING = "SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_namespace)"


@pytest.fixture
def copy(pg):
    """Copies a table within one database, so that either end can be made to fail."""
    pg.warehouse.query("CREATE SCHEMA plant; CREATE TABLE plant.t AS SELECT i AS id, md5(i::text) "
                       "AS v FROM generate_series(1, 5000) i; ALTER TABLE plant.t ADD PRIMARY KEY "
                       "(id)")
    pg.source({"type": "postgres", "dsn": {"env": "PLANT"}}, table="plant.t")
    pg.environment["PLANT"] = pg.warehouse.dsn
    return pg


def failures(site, *name):
    tests = site.json("test", *name, exit=1)["tests"]
    return [check["error"] for test in tests for check in test["checks"] if not check["ok"]]


def test_the_grants_that_test_gives_are_enough(copy, postgres):
    role, database = postgres.new_role(), copy.warehouse.database
    copy.warehouse.query(f"REVOKE ALL ON DATABASE {database} FROM public")
    copy.environment["PLANT"] = copy.environment["WAREHOUSE"] = postgres.dsn(database, role)
    before, given = copy.warehouse.query(EVERYTHING), []
    for _ in "connect", "the rest":
        for error in failures(copy):
            assert error["code"] == "postgres.permission"
            given.append(re.search("GRANT.*?(?=; or only|$)", error["hint"])[0])
            copy.warehouse.query(given[-1])
    assert given[2:] == [
        f'GRANT USAGE ON SCHEMA "plant" TO "{role}"; GRANT SELECT ON "plant"."t" TO "{role}"',
        f'GRANT TEMPORARY ON DATABASE "{database}" TO "{role}"',
        f'GRANT CREATE ON SCHEMA "public" TO "{role}"',
        f'GRANT CREATE ON DATABASE "{database}" TO "{role}"']
    assert copy.json("test")["ok"]
    assert copy.warehouse.query(EVERYTHING) == before
    assert copy.sync()["written"] == 5000

    copy.warehouse.query(f"ALTER TABLE r OWNER TO siphon; REVOKE DELETE ON _siphon_raw.r FROM "
                         f"{role}")
    for error in failures(copy, "warehouse"):
        copy.warehouse.query(error["hint"].partition("run: ")[2])
    copy.fields(v="string")
    assert copy.sync()["written"] == 5000


def test_every_kind_is_tested_without_a_trace(site):
    with Web() as web:
        web.answer = lambda request: Answer([{"id": len(web.requests)}] * 600)
        site.export([{"id": 1}])
        site.config["destinations"]["hook"] = {"type": "webhook", "url": web.url}
        site.connection["destination"] = "warehouse"
        for name, source, resource in [
                ("api", {"type": "http", "url": web.url}, {"paginate": {"type": "page"}}),
                ("run", {"type": "command"}, {"command": ["yes", '{"a": {"b": 1}}']})]:
            site.config["connections"][name] = {"source": source, "destination": "hook",
                                                "resources": {name: resource}}
        assert [test["name"] for test in site.json("test")["tests"]] == [
            "c", "api", "run", "warehouse", "hook"]
        assert [request.body and request.json()["records"] for request in web.requests] == [
            b"", b"", [], []]
    assert sorted(path.name for path in site.folder.parent.rglob("*")) == [
        "exports", "r.jsonl", "siphon.yaml", "site"]
    assert [column["name"]
            for column in site.json("introspect", "run")["tables"][0]["columns"]] == [
        "a", "a.b"]

    site.configure(path="gone.jsonl")
    site.config["destinations"]["warehouse"]["path"] = "nowhere/x.db"
    assert [error["code"] for error in failures(site)] == [
        "source.missing", "http.connect", "sqlite.permission", "http.connect"]
    assert "Did you mean `hook`?" in site.fails("usage.target", "test", "hok", exit=2)


def test_introspect_lists_the_catalog(copy):
    assert copy.json("introspect", "c")["tables"] == [{"schema": "plant", "name": "t", "columns": [
        {"name": "id", "type": "integer", "nullable": False, "key": True},
        {"name": "v", "type": "text", "nullable": True, "key": False}]}]
    assert re.search(r"plant\.t +id +integer +no +yes", copy.run("introspect", "warehouse").stdout)
    copy.config["destinations"]["warehouse"] = {"type": "sqlite"}
    copy.sync()
    assert [table["name"] for table in copy.json("introspect", "warehouse")["tables"]] == [
        "_siphon_columns", "_siphon_ledger", "r"]


def fails_then_recovers(copy, end, dsn, code, trouble=nullcontext()):
    copy.environment[end] = dsn
    with trouble:
        said = copy.fails(code) + copy.run("runs", "--json").stdout
    assert PASSWORD not in said
    copy.environment[end] = copy.warehouse.dsn
    copy.configure(timeout="1h")
    copy.run("sync")
    assert len(copy.live()) == 5000


@pytest.fixture(params=["PLANT", "WAREHOUSE"])
def end(request):
    return request.param


@pytest.mark.parametrize("right, wrong, code", [
    (PASSWORD, PASSWORD + "x", "postgres.password"),
    ("127.0.0.1", "no.such..host.invalid", "postgres.host"),
])
def test_a_wrong_address(copy, end, right, wrong, code):
    fails_then_recovers(copy, end, copy.warehouse.dsn.replace(right, wrong), code)


def test_a_missing_permission(copy, end, postgres):
    dsn = postgres.dsn(copy.warehouse.database, postgres.new_role())
    fails_then_recovers(copy, end, dsn, "postgres.permission")


def test_an_untrusted_certificate(copy, tmp_path):
    ca, other, server = Authority(tmp_path), Authority(tmp_path, "other"), Postgres(fsync="off")
    try:
        server.offer_tls(ca.issue("localhost"))
        dsn = server.dsn("postgres") + "?sslmode=verify-full&sslrootcert="
        named = dsn.replace("127.0.0.1", "localhost")
        copy.environment["WAREHOUSE"] = f"{named}{ca.cert}"
        copy.run("test", "warehouse")
        copy.environment["WAREHOUSE"] = f"{dsn}{ca.cert}"
        assert failures(copy)[0]["code"] == "postgres.certificate"
        fails_then_recovers(copy, "WAREHOUSE", f"{named}{other.cert}", "postgres.certificate")
    finally:
        server.remove()


@pytest.mark.parametrize("stalls, code",
                         [(False, "postgres.disconnected"), (True, "postgres.timeout")])
def test_a_connection_cut_mid_load(copy, end, postgres, stalls, code):
    copy.configure(timeout="3s")
    relay = Relay(postgres.port, 100_000, stalls)
    dsn = copy.warehouse.dsn.replace(f":{postgres.port}/", f":{relay.port}/")
    fails_then_recovers(copy, end, dsn, code, relay)


@pytest.mark.parametrize("table", ["plant.t", "r"])
def test_a_lock_that_is_never_released(copy, postgres, table):
    copy.sync()
    copy.warehouse.query("UPDATE plant.t SET v = 'new' WHERE id = 1")
    copy.configure(timeout="3s")
    with postgres.connect(copy.warehouse.database) as other, other.cursor() as cursor:
        cursor.execute(f"BEGIN; LOCK {table}")
        copy.fails("postgres.locked")
    copy.configure(timeout="1h")
    assert copy.sync()["written"] == 1
