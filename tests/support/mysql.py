"""A throwaway MariaDB on loopback, or the MySQL whose mysqld SIPHON_TEST_MYSQLD names."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pymysql

from tests.support.pki import Identity
from tests.support.postgres import PASSWORD, free_port
from tests.support.service import eventually

MYSQLD = os.environ.get("SIPHON_TEST_MYSQLD")


class MySql:
    def __init__(self, identity: Identity | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="siphon-mysql-"))
        self.port, self.databases = free_port(), 0
        self.socket = str(self.folder / "socket")
        common = ["--no-defaults", f"--datadir={self.folder}/data",
                  *["--innodb-log-file-size=8M"] * (not MYSQLD),
                  *["--user=root"] * (os.geteuid() == 0)]
        subprocess.run([MYSQLD, *common, "--initialize-insecure"] if MYSQLD else
                       ["mariadb-install-db", *common, "--skip-test-db",
                        "--auth-root-authentication-method=normal"], check=True,
                       capture_output=True)
        tls = [f"--ssl-cert={identity.cert}", f"--ssl-key={identity.key}"] if identity else []
        self.process = subprocess.Popen(
            [MYSQLD or "/usr/sbin/mariadbd", *common, *tls, f"--port={self.port}",
             "--bind-address=127.0.0.1", f"--socket={self.socket}", "--skip-name-resolve",
             "--innodb-flush-log-at-trx-commit=0", f"--log-error={self.folder}/log",
             *(["--mysqlx=off", "--skip-log-bin"] if MYSQLD else []),
             *["--tls-version="] * bool(MYSQLD and not identity)], stderr=subprocess.DEVNULL)
        eventually(self.answers)
        self.query(None, f"CREATE USER siphon IDENTIFIED BY '{PASSWORD}';"
                   "GRANT SELECT ON *.* TO siphon")

    def answers(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(pymysql.OperationalError):
            return bool(self.query(None, "SELECT 1"))
        return False

    def connect(self, database: str | None) -> Any:
        return pymysql.connect(unix_socket=self.socket, user="root", database=database,
                               autocommit=True, client_flag=1 << 16,  # several statements
                               init_command="SET sql_mode = '', time_zone = '+00:00'")

    def query(self, database: str | None, sql: str) -> list[tuple[Any, ...]]:
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            rows = list(cursor)
            while cursor.nextset():
                continue
            return rows

    def dsn(self, database: str, user: str = "siphon", host: str = "127.0.0.1") -> str:
        return f"mysql://{user}:{PASSWORD}@{host}:{self.port}/{database}"

    def remove(self) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)


class MySqlPlant:
    """A database of its own, with the face of the other databases."""
    kind = "mysql"

    def __init__(self, server: MySql) -> None:
        server.databases += 1
        self.server, self.database = server, f"db{server.databases}"
        server.query(None, f"CREATE DATABASE {self.database} CHARACTER SET utf8mb4")
        self.dsn = server.dsn(self.database)
        self.settings = {"type": "mysql"}

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.server.query(self.database, sql)
