"""A throwaway Postgres server on a free loopback port."""

import base64
import glob
import hashlib
import hmac
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator

import psycopg2

from tests.support.pki import Identity

PASSWORD = "pw-Zq81-marker"


def program(name: str) -> str:
    """Debian keeps the server's programs off the PATH. SIPHON_TEST_POSTGRES names others."""
    folder = os.environ.get("SIPHON_TEST_POSTGRES", "/usr/lib/postgresql/*/bin")
    found = sorted(glob.glob(f"{folder}/{name}"))
    return found[-1] if found else name


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def quick_secret() -> str:
    """PASSWORD for SCRAM with one round. The usual 4,096 cost each login 6 ms."""
    salt = b"sixteen bytes..."
    salted = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), salt, 1)
    stored = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    parts = salt, stored, hmac.digest(salted, b"Server Key", "sha256")
    return "SCRAM-SHA-256$1:{}${}:{}".format(*(base64.b64encode(part).decode() for part in parts))


class Postgres:
    def __init__(self, **settings: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="siphon-postgres-"))
        self.port = free_port()
        self.databases = self.dropped = self.roles = 0
        # The server refuses to run as root.
        self.user = pwd.getpwnam("postgres") if os.geteuid() == 0 else None
        # The initdb of version 12 cuts a line that long.
        (self.folder / "password").write_text(
            PASSWORD if "SIPHON_TEST_POSTGRES" in os.environ else quick_secret())
        if self.user:
            os.chown(self.folder, self.user.pw_uid, self.user.pw_gid)
            (self.folder / "password").chmod(0o644)
        self._run("initdb", "-D", "data", "-U", "siphon", "-E", "UTF8", "--locale=C.UTF-8",
                  "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        settings.update(listen_addresses="127.0.0.1", port=str(self.port),
                        unix_socket_directories="")
        with open(self.folder / "data" / "postgresql.conf", "a") as conf:
            conf.writelines(f"{key} = '{value}'\n" for key, value in settings.items())
        self.start()

    def _run(self, name: str, *args: str) -> None:
        subprocess.run([program(name), *args], cwd=self.folder, check=True,
                       stdout=subprocess.DEVNULL, user=self.user.pw_uid if self.user else None,
                       group=self.user.pw_gid if self.user else None)

    def start(self) -> None:
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "start")

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "-D", "data", "-m", mode, "-w", "stop")

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def dsn(self, database: str, user: str = "siphon") -> str:
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    @contextmanager
    def connect(self, database: str) -> Iterator[Any]:
        with closing(psycopg2.connect(self.dsn(database), options="-c timezone=UTC")) as connection:
            connection.autocommit = True
            yield connection

    def query(self, database: str, sql: str) -> list[tuple[Any, ...]]:
        with self.connect(database) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor) if cursor.description else []

    def new_role(self) -> str:
        """One that may log in, and has no other right of its own."""
        self.roles += 1
        name = f"role{self.roles}"
        self.query("postgres", f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        return name

    def offer_tls(self, identity: Identity) -> None:
        for path, name in zip(identity, ["server.crt", "server.key"]):
            copy = Path(shutil.copy(path, self.folder / "data" / name))
            copy.chmod(0o600)
            if self.user:
                os.chown(copy, self.user.pw_uid, self.user.pw_gid)
        self.query("postgres", "ALTER SYSTEM SET ssl = on")
        self.stop()
        self.start()

    def new_database(self) -> str:
        self.databases += 1
        name = f"db{self.databases}"
        self.query("postgres", f"CREATE DATABASE {name}")
        return name

    def drop_databases(self) -> None:
        """Each takes 7 MB, and the tests make hundreds."""
        while self.dropped < self.databases:
            self.dropped += 1
            with suppress(psycopg2.errors.SyntaxError):  # before version 13
                self.query("postgres", f"DROP DATABASE IF EXISTS db{self.dropped} WITH (FORCE)")
