import pytest

from tests.support.home import Home
from tests.support.postgres import Postgres
from tests.support.site import SHARED, Site
from tests.support.sqlserver import SqlServer
from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse, SqlServerWarehouse


@pytest.fixture(scope="session")
def postgres():
    server = Postgres(fsync="off")
    yield server
    server.remove()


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
