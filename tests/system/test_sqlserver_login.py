"""Connection strings as people paste them, and the gateways and replicas that they lead to."""

from contextlib import ExitStack

import pytest

from tests.support.postgres import PASSWORD
from tests.support.tds.server import Server


@pytest.fixture
def serve(sqlserver, stand_in):
    """Starts another door to the same databases, with a certificate for the host."""
    with ExitStack() as stack:
        def start(host, **traits):
            server = stack.enter_context(Server(stand_in.instance, sqlserver.authority.issue(host)))
            vars(server).update(traits)
            return server
        yield start


@pytest.fixture
def point(ms, sqlserver):
    def to(server, more=""):
        ms.export([{"id": 1}])
        ms.environment["WAREHOUSE"] = (
            f"Server=tcp:localhost,{server.port};Initial Catalog={ms.warehouse.database};"
            f"CAFile={sqlserver.authority.cert};User ID=sa;Password={PASSWORD};{more}")
    return to


def test_the_login_names_the_server(ms, serve, point):
    point(serve("localhost", name="localhost"))
    assert ms.sync()["written"] == 1


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1\\node"])
@pytest.mark.parametrize("more", ["", "Encrypt=false"])
def test_a_redirect_is_followed(ms, serve, point, address, more):
    node = serve("127.0.0.1")
    node.name = f"{address},{node.port}"
    point(serve("localhost", name="localhost", route=(address, node.port)), more)
    assert ms.sync()["written"] == 1
    assert set(node.logins) == {("sa", PASSWORD, not more)}


def test_a_redirect_to_a_stranger_gets_no_password(ms, serve, point):
    node = serve("other.example")
    point(serve("localhost", route=("127.0.0.1", node.port)))
    assert f"redirected to 127.0.0.1,{node.port}" in ms.fails("sqlserver.certificate")
    assert PASSWORD not in str(node.logins)


def test_redirects_in_a_circle_end(ms, serve, point):
    gateway = serve("localhost")
    gateway.route = "localhost", serve("localhost", route=("localhost", gateway.port)).port
    point(gateway)
    assert "redirects once more" in ms.fails("sqlserver.connect")


def test_what_other_programs_need_is_passed_over(ms, stand_in, point):
    point(stand_in, "Persist Security Info=False;MultiSubnetFailover=True;Command Timeout=0;"
          "Integrated Security=False;ApplicationIntent=ReadWrite;Authentication=Sql Password;"
          "Packet Size=32767;HostNameInCertificate=LOCALHOST;Column Encryption Setting=Disabled")
    assert ms.sync()["written"] == 1


def test_read_only_intent_reaches_a_secondary(ms, serve, point):
    replica = serve("localhost", secondary=True)
    point(replica)
    assert "978" in ms.fails("sqlserver.refused", "introspect", "warehouse")
    point(replica, "ApplicationIntent=ReadOnly")
    ms.run("introspect", "warehouse")


def test_strict_encryption_is_given_or_refused(ms, serve, point):
    """Which of the two depends on the FreeTDS that Siphon was built with."""
    server = serve("localhost", strict=True)
    point(server, "Encrypt=Strict")
    said = "".join(ms.start("sync").communicate())
    if "needs FreeTDS 1.5" in said:
        assert "Encrypt=true" in said and not server.logins
        return
    assert len(ms.live()) == 1
    stranger = serve("other.example", strict=True)
    point(stranger, "Encrypt=Strict;TrustServerCertificate=true")
    ms.fails("sqlserver.certificate", "introspect", "warehouse")
    assert PASSWORD not in str(stranger.logins)


@pytest.mark.parametrize("more, words", [
    ("Integrated Security=SSPI", ["Integrated Security", "DOMAIN", "keytab"]),
    ("Authentication=Active Directory Default", ["Authentication", "SQL login"]),
    ("Column Encryption Setting=Enabled", ["Column Encryption Setting", "cannot decrypt"]),
    ("HostNameInCertificate=*.example", ["HostNameInCertificate", "give Server a name"]),
    ("ServerCertificate=db.cer", ["ServerCertificate", "CAFile"]),
    ("Encrypt=hunter2", ["Encrypt", "true, strict or false"]),
    ("Database=hunter2", ["Database", "twice"]),
    ("hunter2=", ["setting number 6", "braces"]),
])
def test_a_refusal_names_the_key_and_no_secret(ms, stand_in, point, more, words):
    point(stand_in, more)
    said = ms.fails("sqlserver.dsn")
    assert all(word in said for word in words) and PASSWORD not in said and "hunter2" not in said


def test_an_unknown_key_before_the_password_is_named(ms):
    ms.export([{"id": 1}])
    ms.environment["WAREHOUSE"] = "Server=localhost;Databse=x;User Id=sa;Password=x"
    assert "Databse in `dsn`" in ms.fails("sqlserver.dsn")
