"""The statements that make and change tables, databases and permissions."""

from dataclasses import replace

from tests.support.tds.parse_query import Node, Path, Select
from tests.support.tds.query import Query
from tests.support.tds.session import Session, name_of
from tests.support.tds.storage import Column, Database, Key, Table, ids
from tests.support.tds.types import MAX, SqlError


def create(session: Session, path: Path, table: Table) -> None:
    name = name_of(path)
    if not name[1].startswith("#"):
        session.require("create table", (), 262)
        if name[0] not in session.database.owners or not session.may("alter", name[:1]):
            raise SqlError(2760, f'The specified schema name "{name[0]}" either does not exist or '
                           "you do not have permission to use it.")
        session.lock(name)
    if name in session.tables() or name in session.temporary:
        raise SqlError(2714, f"There is already an object named '{path[-1]}' in the database.")
    table.check_columns()
    session.put(path, table)


def column_of(session: Session, definition: Node) -> Column:
    _, name, type, nullable = definition
    usually = bool(session.settings["ansi_null_dflt_on"]) and type.name != "timestamp"
    return Column(name, type, usually if nullable is None else nullable)


def with_key(table: Table, clustered: bool, names: list[str]) -> Table:
    if table.key:
        raise SqlError(1779, f"Table '{table.name}' already has a primary key defined on it.")
    for column in (table.columns[table.place(name)] for name in names):
        if column.type.size == MAX:
            raise SqlError(1919, f"Column '{column.name}' is of a type that is invalid for a key.")
        if column.nullable:
            raise SqlError(8111, "Cannot define PRIMARY KEY constraint on nullable column.")
    table = replace(table, key=Key(f"PK__{next(ids)}", names, clustered))
    table.check_rows(table.rows)
    return table


def create_table(session: Session, path: Path, definitions: list[Node], in_memory: bool) -> None:
    table = Table(path[-1], [column_of(session, node) for node in definitions if node[0] != "key"])
    for _, clustered, names in (node for node in definitions if node[0] == "key"):
        columns = [column._replace(nullable=False) if column.name in names else column
                   for column in table.columns]
        table = with_key(replace(table, columns=columns), clustered, names)
    create(session, path, replace(table, in_memory=in_memory))


def create_synonym(session: Session, path: Path, target: Path) -> None:
    create(session, path, Table(path[-1], [], synonym=target))


def create_view(session: Session, path: Path, select: Select, text: str) -> None:
    create(session, path, Table(path[-1], Query(session, select).columns, view=(select, text)))


def drop_table(session: Session, path: Path) -> None:
    session.open(path, "alter", exclusive=True)
    session.put(path, None)


def add(session: Session, path: Path, definition: Node) -> None:
    table = session.open(path, "alter", exclusive=True)
    if definition[0] == "key":
        table = with_key(table, *definition[1:])
    else:
        table = replace(table, columns=[*table.columns, column_of(session, definition)],
                        rows=[(*row, None) for row in table.rows])
        table.check_columns()
        table.check_rows(table.rows)
    session.put(path, table)


def drop_column(session: Session, path: Path, name: str) -> None:
    table = session.open(path, "alter", exclusive=True)
    at = table.place(name)
    if table.key and at in map(table.place, table.key.columns):
        raise SqlError(5074, f"The object '{table.key.name}' is dependent on column '{name}'.")
    session.put(path, replace(table, columns=table.columns[:at] + table.columns[at + 1:],
                              rows=[row[:at] + row[at + 1:] for row in table.rows]))


def rename_column(session: Session, path: Path, new: str) -> None:
    table = session.open(path[:-1], "alter", exclusive=True)
    at, columns, key = table.place(path[-1]), list(table.columns), table.key
    columns[at] = columns[at]._replace(name=new)
    if key:
        key = key._replace(columns=[columns[table.place(name)].name for name in key.columns])
    table = replace(table, columns=columns, key=key)
    table.check_columns()
    session.put(path[:-1], table)


def drop_constraint(session: Session, path: Path, name: str) -> None:
    table = session.open(path, "alter", exclusive=True)
    if not table.key or table.key.name != name:
        raise SqlError(3728, f"'{name}' is not a constraint.")
    session.put(path, replace(table, key=None))


def create_schema(session: Session, path: Path) -> None:
    session.require("create schema", (), 262)
    if path[0].lower() in session.database.owners:
        raise SqlError(2714, f"There is already an object named '{path[0]}' in the database.")
    session.database.owners[path[0].lower()] = session.user


def create_database(session: Session, path: Path) -> None:
    session.require("control", (), 262)
    session.instance.databases[path[0].lower()] = Database(path[0])


def drop_database(session: Session, path: Path) -> None:
    session.require("control", (), 262)
    del session.instance.databases[path[0].lower()]


def turn_on(session: Session, option: str) -> None:
    session.require("control", (), 262)
    setattr(session.database, option, True)


def create_login(session: Session, name: str, password: str) -> None:
    session.require("control", (), 15247)
    session.instance.passwords[name] = password


def create_user(session: Session, name: str, login: str) -> None:
    session.require("control", (), 15247)
    session.database.users[login] = name


def grant(session: Session, rights: list[str], securable: Path, user: str) -> None:
    session.require("control", (), 15247)
    name, database = tuple(part.lower() for part in securable), session.database
    known = name in session.tables() or len(name) < 2 and set(name) <= set(database.owners)
    if not known or user not in database.users.values():
        raise SqlError(15151, "Cannot find the user or the securable.")
    database.grants |= {(user, right, name) for right in rights}
