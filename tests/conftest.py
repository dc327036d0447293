import itertools
import shutil

import pytest

from tests.support.browser import Browser
from tests.support.capture import logical
from tests.support.home import Home
from tests.support.mysql import MySql, MySqlPlant
from tests.support.pki import Authority
from tests.support.postgres import Postgres
from tests.support.site import SHARED, Site
from tests.support.sqlserver import SqlServer
from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse, SqlServerWarehouse


def pytest_addoption(parser):
    parser.addoption("--brief", action="store_true", help="for a second pass, which must be quick")


def pytest_collection_modifyitems(config, items):
    """Most tests load SQLite or Postgres, so of those for each destination SQL Server's is kept.
    The files that are left out mostly try the pages' scripts, or the manual. Of the cases of one
    test, every third is kept."""
    def is_repeat(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        return given.get("each") in ("pg", "site") or item.path.stem in (
            "test_console_health", "test_console_review", "test_schema", "test_tutorial")
    if config.getoption("brief"):
        tests = itertools.groupby((item for item in items if not is_repeat(item)),
                                  lambda item: item.function)
        items[:] = [item for _, cases in tests for item in list(cases)[::3]]


def pytest_terminal_summary(terminalreporter):
    """A skipped test has shown nothing, so it must not pass unseen."""
    skipped = terminalreporter.stats.get("skipped", [])
    if skipped:
        terminalreporter.section(f"{len(skipped)} skipped", yellow=True)
    for report in sorted(skipped, key=lambda report: report.nodeid):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        terminalreporter.line(f"tests/{report.nodeid}: {reason}")


@pytest.fixture
def tmp_path(tmp_path, request):
    """May lie in memory, and so stays only if its test has failed."""
    failures = request.session.testsfailed
    yield tmp_path
    if request.session.testsfailed == failures:
        shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture(scope="session")
def postgres_server():
    server = Postgres(fsync="off", full_page_writes="off", max_wal_size="128MB")
    yield server
    server.remove()


@pytest.fixture
def postgres(postgres_server):
    yield postgres_server
    postgres_server.drop_databases()


@pytest.fixture
def site(tmp_path):
    """For what does not depend on the destination."""
    return Site(tmp_path / "site", SqliteWarehouse(tmp_path))


@pytest.fixture
def pg(tmp_path, postgres):
    return Site(tmp_path / "site", PostgresWarehouse(postgres, tmp_path))


@pytest.fixture(scope="session")
def sqlserver(tmp_path_factory):
    server = SqlServer(tmp_path_factory.mktemp("sqlserver"))
    yield server
    if server.stand_in:
        server.stand_in.server_close()


@pytest.fixture
def stand_in(sqlserver):
    """For tests that look inside the server, or make it misbehave."""
    return sqlserver.stand_in or pytest.skip("needs the stand-in for SQL Server")


@pytest.fixture
def sqlserver_plant(sqlserver):
    """An empty database. Afterwards sqlfluff must be able to parse all that Siphon has sent."""
    yield SqlServerWarehouse(sqlserver)
    sqlserver.drop_databases()
    sqlserver.check_statements()


@pytest.fixture
def ms(tmp_path, sqlserver_plant):
    return Site(tmp_path / "site", sqlserver_plant)


@pytest.fixture(scope="session")
def mysql(tmp_path_factory):
    authority = Authority(tmp_path_factory.mktemp("mysql"))
    server = MySql(authority.issue("localhost"))
    server.ca = authority.cert
    yield server
    server.remove()


@pytest.fixture
def erp(request, tmp_path):
    """An empty database of the kind that the test's parameter names, to be a source."""
    (tmp_path / "erp").mkdir()
    return {"postgres": lambda: PostgresWarehouse(request.getfixturevalue("postgres"), tmp_path),
            "sqlite": lambda: SqliteWarehouse(tmp_path / "erp"),
            "mysql": lambda: MySqlPlant(request.getfixturevalue("mysql")),
            "sqlserver": lambda: SqlServerWarehouse(request.getfixturevalue("sqlserver")),
            }[getattr(request, "param", "postgres")]()


@pytest.fixture(scope="session")
def logical_server():
    server = logical(fsync="off", wal_writer_delay="10ms", max_prepared_transactions="2")
    yield server
    server.remove()


@pytest.fixture
def logged(logical_server, tmp_path):
    """An empty database whose log can be captured."""
    yield PostgresWarehouse(logical_server, tmp_path)
    logical_server.query("postgres", "SELECT pg_drop_replication_slot(slot_name) "
                                     "FROM pg_replication_slots WHERE NOT active")
    logical_server.drop_databases()


@pytest.fixture
def home(tmp_path, postgres):
    """Not yet serving."""
    return Home(tmp_path / "home", postgres)


@pytest.fixture(params=["pg", "site", "ms"], ids=["postgres", "sqlite", "sqlserver"])
def each(request):
    """Runs the test against every destination."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public sample data is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.complaints() == []
    chromium.driver.get("about:blank")
