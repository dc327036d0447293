"""What the server holds. A table is never changed but replaced, which makes rollback trivial."""

import itertools
import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any, Callable, NamedTuple

from tests.support.tds.parse_query import Node, Select
from tests.support.tds.types import DAY, SECOND, Moment, SqlError, Type, sort_key

Row = tuple[Any, ...]
Name = tuple[str, ...]  # in lower case: a schema and an object, a schema, or () for the database

ROW_SIZE, POINTER_SIZE = 8060, 24
ids = itertools.count(1000)


def now() -> Moment:
    return Moment(719162 * DAY + time.time_ns() * SECOND // 10**9)


class Column(NamedTuple):
    name: str
    type: Type
    nullable: bool = True
    origin: str | None = None  # in a result, the database of the table that it comes straight from
    id: int = 0  # in a table


class Key(NamedTuple):
    name: str
    columns: list[str]
    clustered: bool


class Part(NamedTuple):
    """What a DBA hangs on a table."""
    kind: str  # index, statistics, check, default, foreign key, computed or trigger
    name: str
    columns: list[str]
    node: Node | None = None  # a filter, a condition, a value or a trigger's statement
    reads: tuple[str, ...] = ()  # the names in that, in lower case
    unique: bool = False
    disabled: bool = False
    id: int = 0


class View(NamedTuple):
    select: Select
    text: str
    bound: tuple[str, ...]  # under SCHEMABINDING, the names in it
    bases: tuple[int, ...]  # the ids that its tables had when it was made or refreshed


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[Column]
    rows: list[Row] = field(default_factory=list)
    key: Key | None = None
    parts: tuple[Part, ...] = ()
    last_column: int = 0  # an id is never used again
    view: View | None = None
    synonym: tuple[str, ...] = ()  # what it stands for
    in_memory: bool = False
    id: int = field(default_factory=lambda: next(ids))
    created: Moment = field(default_factory=now)

    def place(self, name: str) -> int:
        for place, column in enumerate(self.columns):
            if column.name.lower() == name.lower():
                return place
        raise SqlError(207, f"Invalid column name '{name}'.")

    def column_id(self, name: str) -> int:
        return self.columns[self.place(name)].id

    def with_columns(self, columns: list[Column]) -> "Table":
        added = [column._replace(id=id) for id, column in enumerate(columns, self.last_column + 1)]
        return replace(self, columns=self.columns + added,
                       last_column=self.last_column + len(added))

    def least_size(self) -> int:
        """Of a row: its header, its bitmap of NULLs, and what has a fixed length."""
        bits = sum(column.type.name == "bit" for column in self.columns)
        fixed = sum(column.type.width for column in self.columns if not column.type.varies)
        return 6 + (len(self.columns) + 7) // 8 + fixed - bits + (bits + 7) // 8

    def check_columns(self) -> None:
        if len({column.name.lower() for column in self.columns}) < len(self.columns):
            raise SqlError(2705, "Column names in each table must be unique.")
        if len(self.columns) > 1024:
            raise SqlError(1702, "The table exceeds the maximum of 1024 columns.")
        if self.least_size() > ROW_SIZE:
            raise SqlError(1701, f"The minimum row size of {self.name} would be "
                           f"{self.least_size()}, which exceeds the maximum of 8060 bytes.")

    def check_rows(self, written: list[Row]) -> None:
        for place, column in enumerate(self.columns):
            if not column.nullable and any(row[place] is None for row in written):
                raise SqlError(515, f"Cannot insert the value NULL into column '{column.name}'.")
        varying = [(place, column.type) for place, column in enumerate(self.columns)
                   if column.type.varies]
        least = self.least_size() + 2 + 2 * len(varying)
        for row in written if least + POINTER_SIZE * len(varying) > ROW_SIZE else []:
            size = least + sum(min(type.length(row[place]), POINTER_SIZE)
                               for place, type in varying if row[place] is not None)
            if size > ROW_SIZE:
                raise SqlError(511, f"Cannot create a row of size {size}.")
        if self.key and written:
            self.check_key(self.key, written)

    def check_key(self, key: Key, written: list[Row]) -> None:
        parts = [(place, self.columns[place].type) for place in map(self.place, key.columns)]
        most = 900 if key.clustered else 1700
        if any(sum(type.length(row[place]) for place, type in parts) > most for row in written):
            raise SqlError(1946, f"The index entry exceeds the maximum length of {most} bytes.")
        keys = zip(*(map(sort_key(type), [row[place] for row in self.rows])
                     for place, type in parts))
        if len(set(keys)) < len(self.rows):
            raise SqlError(2627, f"Violation of PRIMARY KEY constraint '{key.name}'.")


@dataclass
class Database:
    name: str
    id: int = field(default_factory=lambda: next(ids))
    tables: dict[Name, Table] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=lambda: {"dbo": "dbo"})  # of each schema
    users: dict[str, str] = field(default_factory=lambda: {"sa": "dbo"})  # of each login
    grants: set[tuple[str, str, Name]] = field(default_factory=set)
    locks: dict[object, object] = field(default_factory=dict)  # the session that holds each
    readers: set[tuple[Name, object]] = field(default_factory=set)  # that keep their locks
    queue: list[object] = field(default_factory=list)  # what someone waits to lock
    allows_snapshots: bool = False
    commits_snapshots: bool = False  # READ_COMMITTED_SNAPSHOT
    elevates: bool = False  # MEMORY_OPTIMIZED_ELEVATE_TO_SNAPSHOT
    moving: set[Any] = field(default_factory=set)  # first cells of rows that a locking scan misses
    last_version: int = 2000
    active_versions: dict[object, int] = field(default_factory=dict)  # each session's first


class Instance:
    def __init__(self, password: str) -> None:
        self.passwords = {"sa": password}
        self.databases = {"master": Database("master")}
        self.turn = threading.Condition()  # one session runs at a time, until it waits for a lock

        # Is shown each request's program and text before it runs, and may raise an error.
        self.watch: Callable[[str, str], None] = lambda program, sql: None
