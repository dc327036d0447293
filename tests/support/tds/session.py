"""One login's view of a database: its settings, transaction, locks and permissions."""

from typing import Any

from tests.support.tds.parse_query import Path
from tests.support.tds.storage import Database, Instance, Name, Row, Table
from tests.support.tds.types import SqlError, Type, unsupported


def name_of(path: Path) -> Name:
    if len(path) > 2:
        raise unsupported("names in another database")
    return tuple(part.lower() for part in ("dbo", *path)[-2:])


class Session:
    def __init__(self, instance: Instance, database: Database, user: str, ansi: bool) -> None:
        self.instance = instance
        self.database = database
        self.user = user
        self.settings: dict[str, int] = {
            "ansi_null_dflt_on": ansi, "ansi_warnings": ansi, "quoted_identifier": ansi,
            "textsize": 2**31 - 1 if ansi else 4096, "lock_timeout": -1, "snapshot": False,
            "xact_abort": False, "fmtonly": False}
        self.variables: dict[str, tuple[Type, Any]] = {}
        self.temporary: dict[Name, Table] = {}
        self.bulk_target: tuple[Path, list[str]] | None = None

        self.depth = 0  # @@TRANCOUNT
        self.changes: dict[Name, Table | None] = {}
        self.temporary_before: dict[Name, Table] = {}
        self.snapshot: dict[Name, Table] | None = None

    def changed(self, committed: dict[Name, Table]) -> dict[Name, Table]:
        return {name: table for name, table in (committed | self.changes).items() if table}

    def end_transaction(self, keep: bool) -> None:
        database = self.database
        if keep:
            database.tables = self.changed(database.tables)
        else:
            self.temporary = self.temporary_before
        self.temporary_before = dict(self.temporary)
        self.depth, self.changes, self.snapshot = 0, {}, None
        database.active_versions.pop(self, None)
        database.locks = {what: holder for what, holder in database.locks.items()
                          if holder is not self}
        database.readers = {each for each in database.readers if each[1] is not self}
        self.instance.turn.notify_all()

    def wait_for(self, what: object, patience: int) -> bool:
        return self.instance.turn.wait_for(lambda: self.database.locks.get(what, self) is self,
                                           None if patience < 0 else patience / 1000)

    def lock(self, name: Name, keep: bool = True) -> None:
        """A reader queues behind one who waits to have the table to himself."""
        database, patience = self.database, self.settings["lock_timeout"]

        def free() -> bool:
            readers = {reader for what, reader in database.readers if what == name}
            if name in database.locks:
                return database.locks[name] is self
            return readers <= {self} if keep else self in readers or name not in database.queue
        database.queue += [name] * keep
        granted = self.instance.turn.wait_for(free, None if patience < 0 else patience / 1000)
        if keep:
            database.queue.remove(name)
            self.instance.turn.notify_all()
        if not granted:
            raise SqlError(1222, "Lock request time out period exceeded.")
        if keep:
            database.locks[name] = self

    def may(self, right: str, name: Name) -> bool:
        database = self.database
        return (self.user == "dbo" or bool(name) and database.owners.get(name[0]) == self.user
                or any((self.user, right, name[:end]) in database.grants for end in range(3)))

    def require(self, right: str, name: Name, number: int = 229) -> None:
        if not self.may(right, name):
            raise SqlError(number, f"The {right.upper()} permission was denied on "
                           f"'{'.'.join(name) or self.database.name}'.")

    def tables(self) -> dict[Name, Table]:
        return self.changed(self.database.tables if self.snapshot is None else self.snapshot)

    def visible(self) -> dict[Name, Table]:
        """The catalog shows only what the user has some right on."""
        return {name: table for name, table in self.tables().items() if any(
            self.may(right, name) for right in ("select", "insert", "update", "delete", "alter"))}

    def open(self, path: Path, *rights: str, exclusive: bool = False) -> Table:
        name = name_of(path)
        if name[1].startswith("#"):
            table = self.temporary.get(name)
        else:
            if self.settings["snapshot"] and not self.database.allows_snapshots:
                raise SqlError(3952, "Snapshot isolation is not allowed in this database.")
            if self.settings["snapshot"] and exclusive:
                raise unsupported("writing under snapshot isolation")
            if not self.settings["snapshot"]:
                self.lock(name, keep=exclusive)
            elif self.snapshot is None:
                self.snapshot = self.database.tables
            table = self.tables().get(name)
            for right in rights if table else ():
                self.require(right, name, 1088 if right == "alter" else 229)
        if not table:
            raise SqlError(208, f"Invalid object name '{'.'.join(path)}'.")
        return table

    def read(self, path: Path, hints: list[str]) -> tuple[Database, Table]:
        """Each database has its own say on snapshots, and so has a memory-optimized table."""
        database = self.database
        if len(path) == 3:
            database = self.instance.databases[path[0].lower()]
            if self.settings["snapshot"] and not database.allows_snapshots:
                raise SqlError(3952, f"Snapshot isolation is not allowed in '{database.name}'.")
            table = database.tables[name_of(path[1:])]
        else:
            table = self.open(path, "select", exclusive="tablockx" in hints)
            if "holdlock" in hints:
                database.readers.add((name_of(path), self))
        if table.in_memory and self.settings["snapshot"]:
            raise SqlError(41332, "A session under SNAPSHOT cannot use memory-optimized tables.")
        if table.in_memory and self.depth and not (database.elevates or "snapshot" in hints):
            raise SqlError(41368, "READ COMMITTED suits memory-optimized tables in autocommit.")
        return self.read(table.synonym, hints) if table.synonym else (database, table)

    def scan(self, database: Database, table: Table) -> list[Row]:
        if self.settings["snapshot"] or database.commits_snapshots or not database.moving:
            return table.rows
        return [row for row in table.rows if row[0] not in database.moving]

    def put(self, path: Path, table: Table | None) -> None:
        name = name_of(path)
        if not name[1].startswith("#"):
            self.changes[name] = table
        elif table:
            self.temporary[name] = table
        else:
            del self.temporary[name]

    def next_version(self) -> bytes:
        self.database.last_version += 1
        self.database.active_versions.setdefault(self, self.database.last_version)
        return self.database.last_version.to_bytes(8, "big")
