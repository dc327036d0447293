"""The destinations, behind one face so that the same tests run against each."""

import datetime
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

import psycopg2.extras

from tests.support.postgres import PASSWORD, Postgres, program
from tests.support.sqlserver import SqlServer

Row = tuple[Any, ...]


def exact_json(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


psycopg2.extras.register_default_jsonb(globally=True, loads=exact_json)


class Warehouse(Protocol):
    kind: str
    settings: dict[str, Any]
    environment: dict[str, str]

    def query(self, sql: str) -> list[Row]: ...
    def columns(self, table: str) -> list[str]: ...
    def backup(self) -> None: ...
    def restore(self) -> None: ...


class PostgresWarehouse:
    kind = "postgres"

    def __init__(self, server: Postgres, folder: Path) -> None:
        self.server = server
        self.database = server.new_database()
        self.dsn = server.dsn(self.database)
        self.dump = folder / "backup.sql"
        self.settings: dict[str, Any] = {"type": "postgres", "dsn": {"env": "WAREHOUSE"}}
        self.environment = {"WAREHOUSE": self.dsn}

    def query(self, sql: str) -> list[Row]:
        return self.server.query(self.database, sql)

    def columns(self, table: str) -> list[str]:
        return [row[0] for row in self.query(
            f"SELECT attname FROM pg_attribute WHERE attrelid = to_regclass('{table}') "
            "AND attnum > 0 AND NOT attisdropped ORDER BY attnum")]

    def backup(self) -> None:
        subprocess.run([program("pg_dump"), "--clean", "-f", self.dump, self.dsn], check=True)

    def restore(self) -> None:
        subprocess.run([program("psql"), "-qX", "-v", "ON_ERROR_STOP=1", "-f", self.dump, self.dsn],
                       check=True, stdout=subprocess.DEVNULL)


def as_json(value: Any) -> Any:
    """SQL Server has no type for JSON, so a text that holds an object or array is taken as one."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return exact_json(value)
    return value


class SqlServerWarehouse:
    kind = "sqlserver"

    def __init__(self, server: SqlServer) -> None:
        self.server = server
        self.database = server.new_database()
        self.dsn = server.dsn(self.database)
        self.settings: dict[str, Any] = {"type": "sqlserver", "dsn": {"env": "WAREHOUSE"}}
        self.environment = {"WAREHOUSE": self.dsn}

    def query(self, sql: str) -> list[Row]:
        return [tuple(map(as_json, row)) for row in self.server.query(self.database, sql)]

    def columns(self, table: str) -> list[str]:
        return [row[0] for row in self.query(
            f"SELECT name FROM sys.columns WHERE object_id = OBJECT_ID('{table}') "
            "ORDER BY column_id")]

    def new_login(self) -> str:
        """One that may enter the database, and has no other right of its own."""
        name = f"{self.database}_login"
        self.query(f"CREATE LOGIN {name} WITH PASSWORD = '{PASSWORD}';"
                   f"CREATE USER {name} FOR LOGIN {name}")
        return name

    def backup(self) -> None:
        for table in ("r", "_siphon_ledger"):
            if self.columns(f"saved_{table}"):
                self.query(f"DROP TABLE saved_{table}")
            self.query(f"SELECT * INTO saved_{table} FROM {table}")

    def restore(self) -> None:
        """As with RESTORE DATABASE, the tables keep their identity."""
        for table in ("r", "_siphon_ledger"):
            self.query(f"DELETE FROM {table}; INSERT INTO {table} SELECT * FROM saved_{table}")


# Gives SQLite's values the types that psycopg2 gives Postgres's.
sqlite3.register_converter("JSON", exact_json)
sqlite3.register_converter("BOOLEAN", lambda text: {b"0": False, b"1": True}[text])
sqlite3.register_converter("DATE", lambda text: datetime.date.fromisoformat(text.decode()))
sqlite3.register_converter("TIMESTAMP", lambda text: datetime.datetime.fromisoformat(text.decode()))


class SqliteWarehouse:
    kind = "sqlite"

    def __init__(self, folder: Path) -> None:
        self.path = folder / "warehouse.db"
        self.settings: dict[str, Any] = {"type": "sqlite", "path": str(self.path)}
        self.environment: dict[str, str] = {}

    def query(self, sql: str) -> list[Row]:
        with closing(sqlite3.connect(self.path, detect_types=sqlite3.PARSE_DECLTYPES)) as db, db:
            return db.execute(sql).fetchall()

    def columns(self, table: str) -> list[str]:
        return [row[1] for row in self.query(f"PRAGMA table_info({table})")]

    def backup(self) -> None:
        shutil.copy(self.path, self.path.with_suffix(".backup"))

    def restore(self) -> None:
        shutil.copy(self.path.with_suffix(".backup"), self.path)
