"""The statements that make and change tables, databases and permissions."""

from dataclasses import replace

from tests.support.tds.catalog import bound_to
from tests.support.tds.convert import Converter, converter, storer
from tests.support.tds.modify import check_parts
from tests.support.tds.parse_query import Node, Path, Select
from tests.support.tds.query import Query, bases_of
from tests.support.tds.session import Session, name_of
from tests.support.tds.storage import Column, Database, Key, Part, Table, View, ids
from tests.support.tds.types import INT, MAX, TEXTS, TIMES, SqlError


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
    session.put(path, replace(table, columns=[]).with_columns(table.columns))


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


def bind_view(session: Session, table: Table, view: View) -> Table:
    tables = session.tables()
    bases = tuple(tables[name].id for name in bases_of(view.select) if name in tables)
    table = replace(table, columns=[], last_column=0, view=view._replace(bases=bases))
    table = table.with_columns(Query(session, view.select).columns)
    table.check_columns()
    return table


def create_view(session: Session, path: Path, select: Select, text: str,
                bound: tuple[str, ...]) -> None:
    table = bind_view(session, Table(path[-1], []), View(select, text, bound, ()))
    create(session, path, replace(table, last_column=0))


def refresh_view(session: Session, path: Path) -> None:
    table = session.open(path, "alter", exclusive=True)
    if not table.view or table.view.bound:
        raise SqlError(15165, f"Could not find object '{table.name}'.")
    session.put(path, bind_view(session, table, table.view))


def drop_view(session: Session, path: Path) -> None:
    drop_table(session, path)


def drop_table(session: Session, path: Path) -> None:
    session.open(path, "alter", exclusive=True)
    session.put(path, None)


def add(session: Session, path: Path, definition: Node) -> None:
    table = session.open(path, "alter", exclusive=True)
    if definition[0] == "key":
        table = with_key(table, *definition[1:])
    else:
        table = replace(table.with_columns([column_of(session, definition)]),
                        rows=[(*row, None) for row in table.rows])
        table.check_columns()
        table.check_rows(table.rows)
    session.put(path, table)


def add_part(session: Session, path: Path, part: Part) -> None:
    table = session.open(path, "alter", exclusive=True)
    columns = [table.columns[table.place(name)] for name in part.columns]
    if part.kind == "index" and any(column.type.size == MAX for column in columns):
        raise SqlError(1919, "A column is of a type that is invalid for a key.")
    table = replace(table, parts=(*table.parts, part._replace(id=next(ids))))
    check_parts(session, table)
    session.put(path, table)


def add_computed(session: Session, path: Path, part: Part) -> None:
    """It holds on to what it reads, and is never worked out."""
    add(session, path, ("column", part.name, INT, True))
    add_part(session, path, part)


def switch_triggers(session: Session, path: Path, names: list[str], disabled: bool) -> None:
    table = session.open(path, "alter", exclusive=True)
    session.put(path, replace(table, parts=tuple(
        part._replace(disabled=disabled) if part.name in names else part for part in table.parts)))


def free_column(session: Session, table: Table, name: str) -> int:
    """Its place, if nothing depends on it. The real server lets an indexed text grow."""
    at = table.place(name)
    users = [user for user, _, _, column in bound_to(session, table) if column == table.columns[at]]
    users += [part.name for part in table.parts
              if name.lower() in part.reads or at in map(table.place, part.columns)]
    if table.key and at in map(table.place, table.key.columns):
        users.append(table.key.name)
    if users:
        raise SqlError(5074, f"The object '{users[0]}' is dependent on column '{name}'.")
    return at


def alter_column(session: Session, path: Path, definition: Node) -> None:
    table = session.open(path, "alter", exclusive=True)
    _, name, type, nullable = definition
    at, columns = free_column(session, table, name), list(table.columns)
    old = columns[at].type
    if (old.name in TIMES) != (type.name in TIMES) and not {old.name, type.name} & TEXTS:
        raise SqlError(206, f"Operand type clash: {old.name} is incompatible with {type.name}")
    if old.name == "xml" != type.name:
        raise SqlError(257, "Implicit conversion from data type xml is not allowed.")
    if old.name == "float" and type.name in TEXTS:
        store: Converter = "{:.6g}".format
    else:
        store = converter(old, type, 126) if old.name in TIMES else storer(old, type, True)
    columns[at] = columns[at]._replace(type=type, nullable=nullable is not False)
    table = replace(table, columns=columns, rows=[
        row if row[at] is None else (*row[:at], store(row[at]), *row[at + 1:])
        for row in table.rows])
    table.check_columns()
    table.check_rows(table.rows)
    session.put(path, table)


def drop_column(session: Session, path: Path, name: str) -> None:
    table = session.open(path, "alter", exclusive=True)
    table = replace(table, parts=tuple(part for part in table.parts if part[:2] != (
        "computed", name)))
    at = free_column(session, table, name)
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


def drop_constraint(session: Session, path: Path, name: str, optional: bool = False) -> None:
    table = session.open(path, "alter", exclusive=True)
    if table.key and table.key.name == name:
        session.put(path, replace(table, key=None))
    elif name in (part.name for part in table.parts):
        session.put(path, replace(table, parts=tuple(
            part for part in table.parts if part.name != name)))
    elif not optional:
        raise SqlError(3728, f"'{name}' is not a constraint.")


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
