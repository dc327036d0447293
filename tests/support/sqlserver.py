"""The SQL Server that tests use: the stand-in, or the one that SIPHON_TEST_SQLSERVER_DSN names."""

import json
import os
import re
import secrets
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import pytds  # type: ignore[import]
import sqlfluff
from sqlfluff.core import Linter

from tests.support.pki import Authority
from tests.support.postgres import PASSWORD
from tests.support.tds.server import Server
from tests.support.tds.storage import Instance

# Microsoft's reference has these, but sqlfluff 1.4 does not know them.
UNKNOWN_TO_SQLFLUFF = (r"WITH \(HOLDLOCK\)|(; |^)SET (TEXTSIZE|LOCK_TIMEOUT) 1|SELECT CURRENT_USER"
                       r"|ALTER TABLE \S+ (EN|DIS)ABLE TRIGGER .*")

# The outlines that have passed, one a line, for all workers and for later runs.
PASSED = Path(__file__).resolve().parents[2] / "build" / f"sqlfluff-{sqlfluff.__version__}.passed"


def outline(sql: str) -> str:
    """The statement with its numbers and quoted names made alike, and its lists cut short."""
    sql = re.sub(r"""('[^']*')|"(?:[^"]|"")*"|\d+""",
                 lambda match: match[1] or ("1" if match[0].isdigit() else '"x"'), sql)
    sql = re.sub(f"(?<=siphon) [0-9a-f]{{16}}|{UNKNOWN_TO_SQLFLUFF}", "", sql)
    for _ in range(2):
        sql = re.sub(r"((?:,| AND) .{1,200}?)\1{2,}(?!\w)", r"\1", sql)
    return sql


class SqlServer:
    """A real one is given as a sqlserver:// URL, with a login that may create databases."""

    def __init__(self, folder: Path) -> None:
        self.stand_in: Server | None = None
        self.statements: list[str] = []  # that Siphon has sent to the stand-in
        self.checked: set[str] = set()
        self.passed_bytes = 0
        if not (dsn := os.environ.get("SIPHON_TEST_SQLSERVER_DSN")):
            self.authority = Authority(folder)
            self.stand_in = Server(Instance(PASSWORD), self.authority.issue("localhost"))
            self.stand_in.instance.watch = self.note
            dsn = (f"sqlserver://sa:{PASSWORD}@localhost:{self.stand_in.port}"
                   f"?CAFile={quote(str(self.authority.cert))}")
        url = urlsplit(dsn)
        assert url.scheme == "sqlserver", "SIPHON_TEST_SQLSERVER_DSN must be a sqlserver:// URL"
        self.host, self.port = url.hostname, url.port or 1433
        self.user, self.password = unquote(url.username or ""), unquote(url.password or "")
        self.options = {key.lower(): value for key, value in parse_qsl(url.query)}
        self.databases: list[str] = []

    def note(self, program: str, sql: str) -> None:
        if program == "siphon":
            self.statements.append(sql)

    def check_statements(self) -> None:
        """Parsing is slow, so a statement made only of phrases that have passed is left out.
        INSERT BULK is FreeTDS's, and part of the protocol rather than of the language."""
        statements = {outline(sql) for sql in set(self.statements)}
        self.statements.clear()
        for sql in sorted(statements, key=len):
            if not sql.startswith("insert bulk") and not self.has_passed(sql):
                assert not Linter(dialect="tsql").parse_string(sql).violations, sql
                with open(PASSED, "ab", buffering=0) as file:
                    file.write(json.dumps(sql).encode() + b"\n")

    def has_passed(self, sql: str) -> bool:
        with open(PASSED, "a+b") as file:
            file.seek(self.passed_bytes)
            for line in file:
                if line.endswith(b"\n"):  # or another worker is still writing it
                    self.passed_bytes += len(line)
                    self.checked.update(json.loads(line).split(", "))
        return self.checked.issuperset(sql.split(", "))

    def dsn(self, database: str, **changes: Any) -> str:
        """None removes an option."""
        given = {"host": self.host, "port": self.port, "user": self.user,
                 "password": self.password, **self.options, "database": database, **changes}
        address = "{}:{}".format(given.pop("host"), given.pop("port"))
        options = {key: value for key, value in given.items() if value is not None}
        return f"sqlserver://{address}?{urlencode(options, quote_via=quote)}"

    def connect(self, database: str) -> Any:
        """Through python-tds, which shares no code with FreeTDS or with the stand-in."""
        return pytds.connect(self.host, database, self.user, self.password, port=self.port,
                             cafile=None if self.stand_in else self.options.get("cafile"),
                             autocommit=True, timeout=120, disable_connect_retry=True)

    def query(self, database: str, sql: str) -> list[tuple[Any, ...]]:
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            rows = list(cursor) if cursor.description else []
            while cursor.nextset():
                continue
            return rows

    def new_database(self) -> str:
        self.databases.append(name := f"siphon_{secrets.token_hex(6)}")
        self.query("master", f"CREATE DATABASE {name}")
        return name

    def drop_databases(self) -> None:
        while self.databases:
            self.query("master", f"DROP DATABASE {self.databases.pop()}")
