"""INSERT, UPDATE, DELETE and MERGE."""

from dataclasses import replace
from typing import Any, Callable, Iterable

from tests.support.tds.convert import storer
from tests.support.tds.expression import Scope, Source
from tests.support.tds.parse_query import From, Node, Path, Select
from tests.support.tds.query import Join, Query, open_source
from tests.support.tds.session import Session
from tests.support.tds.storage import Row, Table
from tests.support.tds.types import SqlError, Type, sort_key, unsupported

Assignments = list[tuple[str, Node]]


def check_parts(session: Session, table: Table) -> None:
    """A check refuses only what is false, and to a unique index NULL is a value like any other."""
    for part in (part for part in table.parts if part.unique or part.kind == "check"):
        own = Source(table.name, table.columns, table.rows)
        scope = Join(session, [own], [])
        test = scope.condition(part.node) if part.node else lambda: True
        truths = [test() for _ in scope.matches()]
        if not part.unique and False in truths:
            raise SqlError(547, f'The statement conflicted with the constraint "{part.name}".')
        keys = [tuple(None if row[at] is None else sort_key(table.columns[at].type)(row[at])
                      for at in map(table.place, part.columns))
                for row, truth in zip(table.rows, truths) if truth]
        if part.unique and len(set(keys)) < len(keys):
            raise SqlError(2601, f"Cannot insert duplicate key row in object '{table.name}' with "
                           f"unique index '{part.name}'.")


class Writer:
    """Gathers one statement's changes to a table, which take effect together or not at all."""

    def __init__(self, session: Session, path: Path, *rights: str) -> None:
        self.session = session
        self.path = path
        self.table: Table = session.open(path, *rights, exclusive=True)
        if self.table.view:
            raise unsupported("writing to a view")
        self.places = {column.name.lower(): at for at, column in enumerate(self.table.columns)}
        self.fires = "update" in rights
        defaults = {part.columns[0]: Join(session, [], []).value(part.node)
                    for part in self.table.parts if part.kind == "default" and part.node}
        self.blank = tuple(defaults[column.name].to(column.type).get()
                           if column.name in defaults else None for column in self.table.columns)
        self.changed: dict[int, Row | None] = {}
        self.added: list[Row] = []

    def setter(self, names: list[str], types: list[Type]) -> Callable[[Row, Iterable[Any]], Row]:
        columns, strict = self.table.columns, bool(self.session.settings["ansi_warnings"])
        places = [self.places.get(name.lower()) or self.table.place(name) for name in names]
        if len(set(places)) < len(places):
            raise SqlError(264, "A column name is specified more than once.")
        stores = [storer(type, columns[place].type, strict) for place, type in zip(places, types)]
        versions = [at for at, column in enumerate(columns) if column.type.name == "timestamp"]

        def apply(old: Row, values: Iterable[Any]) -> Row:
            row = list(old)
            for place, store, value in zip(places, stores, values):
                row[place] = store(value)
            for place in versions:
                row[place] = self.session.next_version()
            return tuple(row)
        return apply

    def assigner(self, scope: Scope, sets: Assignments | None) -> Callable[[Row], Row | None]:
        """No assignments stand for deleting."""
        if sets is None:
            return lambda old: None
        bounds = [scope.value(node) for _, node in sets]
        apply = self.setter([name for name, _ in sets], [bound.type for bound in bounds])
        return lambda old: apply(old, [bound.get() for bound in bounds])

    def add(self, names: list[str], types: list[Type], rows: Iterable[Row]) -> None:
        names = names or [column.name for column in self.table.columns]
        if len(names) != len(types):
            raise SqlError(213, "The number of supplied values does not match the table.")
        apply = self.setter(names, types)
        self.added += [apply(self.blank, row) for row in rows]

    def finish(self) -> int:
        kept = (self.changed.get(at, row) for at, row in enumerate(self.table.rows))
        table = replace(self.table, rows=[*filter(None, kept), *self.added])
        table.check_rows([*filter(None, self.changed.values()), *self.added])
        check_parts(self.session, table)
        self.session.put(self.path, table)
        for part in table.parts if self.fires else ():
            if part.kind == "trigger" and part.node and not part.disabled:
                insert(self.session, *part.node[1:])
        return len(self.changed) + len(self.added)


def insert(session: Session, path: Path, names: list[str], rows: Select | list[list[Node]]) -> int:
    writer = Writer(session, path, "insert")
    if isinstance(rows, Select):
        query = Query(session, rows)
        writer.add(names, [column.type for column in query.columns], query.rows())
        return writer.finish()
    scope = Join(session, [], [])
    for nodes in rows:
        bounds = list(map(scope.value, nodes))
        writer.add(names, [bound.type for bound in bounds], [tuple(b.get() for b in bounds)])
    return writer.finish()


def update(session: Session, path: Path, sets: Assignments | None, rest: Select) -> int:
    listed = rest.sources or [From(path, path[-1], [])]
    target = next((source for source in listed if path in (source.what, (source.alias,))), None)
    if not target or isinstance(target.what, Select):
        raise unsupported("a target that is not a table of the FROM clause")
    rights = ["update" if sets else "delete"] + ["select"] * bool(rest.conditions)
    writer = Writer(session, target.what, *rights)
    own = Source(target.alias, writer.table.columns, writer.table.rows)
    join = Join(session, [own if source is target else open_source(session, source)
                          for source in listed], rest.conditions)
    assign = writer.assigner(join, sets)
    for _ in join.matches():
        writer.changed[own.at] = assign(own.row)
    return writer.finish()


def merge(session: Session, target: From, using: From, on: Node,
          clauses: dict[str, tuple[Node | None, Assignments | None]]) -> int:
    assert not isinstance(target.what, Select)
    writer = Writer(session, target.what, "select", *clauses)
    own = Source(target.alias, writer.table.columns, writer.table.rows)
    source = open_source(session, using)
    outer = Join(session, [source], [])
    join = Join(session, [own], [on], outer)
    matched, unmatched = [], []
    for action, (test, sets) in clauses.items():
        scope = outer if action == "insert" else Join(session, [own, source], [])
        clause = scope.condition(test) if test else lambda: True, writer.assigner(scope, sets)
        if action == "insert":
            unmatched.append(clause)
        else:
            matched.append(clause)

    for _ in outer.matches():
        found = False
        for _ in join.matches():
            found = True
            for assign in [assign for applies, assign in matched if applies()][:1]:
                if own.at in writer.changed:
                    raise SqlError(8672, "The MERGE statement attempted to UPDATE or DELETE the "
                                   "same row more than once.")
                writer.changed[own.at] = assign(own.row)
        if not found:
            writer.added += filter(None, (assign(writer.blank)
                                          for applies, assign in unmatched if applies()))
    return writer.finish()
