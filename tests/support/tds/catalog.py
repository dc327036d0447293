"""The views of the schema `sys`, with those of their columns that Siphon could want."""

from typing import Iterator

from tests.support.tds.session import Session
from tests.support.tds.storage import Column, Part, Row, Table
from tests.support.tds.types import BIT, INT, LONG_TEXT, NAME, PRECEDENCE, SqlError, Type


def schema_id(session: Session, name: str) -> int | None:
    schemas = list(session.database.owners)
    return schemas.index(name.lower()) + 1 if name.lower() in schemas else None


def bound_to(session: Session, table: Table) -> Iterator[tuple[str, int, int, Column]]:
    """Each expression that holds on to a column: its name, its object and column, and that one."""
    users = [(view.name, view.id, 0, view.view.bound) for view in session.tables().values()
             if view.view and table.id in view.view.bases]
    users += [(part.name, part.id, 0, part.reads) for part in table.parts if part.kind == "check"]
    users += [(part.name, table.id, table.column_id(part.name), part.reads)
              for part in table.parts if part.kind == "computed"]
    return ((name, id, own, column) for name, id, own, reads in users for column in table.columns
            if column.name.lower() in reads)


def dependencies(session: Session) -> Iterator[Row]:
    """Everyone sees all of these."""
    for table in session.tables().values():
        for _, id, own, column in bound_to(session, table):
            yield 1, id, own, table.id, column.id, 0
        if table.view and not table.view.bound:
            star = any(node == ("*",) for node, _ in table.view.select.items)
            yield from ((0, table.id, 0, base, 0, int(star)) for base in table.view.bases)


def part_rows(table: Table, part: Part, view: str) -> Iterator[Row]:
    filter = " ".join(f"[{name}]" for name in part.reads) or None
    if view == "indexes" and part.kind == "index":
        yield part.name, table.id, part.id, int(part.id == 1), 2, int(part.unique), int(
            bool(filter)), 0
    if view == "stats" and part.kind in ("index", "statistics"):
        yield part.name, table.id, part.id, int(part.kind == "statistics"), filter
    if view == "triggers" and part.kind == "trigger":
        yield part.name, table.id, int(part.disabled), 0
    for ordinal, id in enumerate(map(table.column_id, part.columns), 1):
        if (view, part.kind) in (("index_columns", "index"), ("stats_columns", "statistics")):
            yield table.id, part.id, id, ordinal
        if (view, part.kind) == ("foreign_key_columns", "foreign key"):
            yield part.id, table.id, id, 0, 0


def column_rows(table: Table) -> Iterator[Row]:
    for name, type, nullable, _, id in table.columns:
        width = 16 if type.name in ("text", "ntext", "image") else type.width
        parts = {part.kind: part.id for part in table.parts if part.columns == [name]}
        yield (name, table.id, id, PRECEDENCE[type.name], width,
               type.size if type.name == "decimal" else 0, type.scale, int(nullable),
               parts.get("default", 0), 0, int("computed" in parts), 0)


def rows_of(session: Session, view: str) -> Iterator[Row]:
    if view == "schemas":
        yield from ((name, schema_id(session, name)) for name in session.database.owners)
    if view == "databases":
        yield from ((database.name, database.id, int(database.allows_snapshots),
                     int(database.commits_snapshots))
                    for database in session.instance.databases.values())
    if view == "sql_dependencies":
        yield from dependencies(session)
    for (schema, _), table in session.visible().items():
        if view == "objects":
            kind = "V " if table.view else "SN" if table.synonym else "U "
            yield table.name, table.id, schema_id(session, schema), kind, table.created, 0
            yield from ((part.name, part.id, schema_id(session, schema), part.kind[0].upper() + " ",
                         table.created, 0) for part in table.parts
                        if part.kind in ("check", "default", "foreign key"))
        if view == "columns":
            yield from column_rows(table)
        key = table.key and Part("index", table.key.name, table.key.columns, unique=True, id=1)
        for part in filter(None, (key, *table.parts)):
            yield from part_rows(table, part, view)


VIEWS = {
    "schemas": "name schema_id",
    "databases": "name database_id snapshot_isolation_state is_read_committed_snapshot_on",
    "objects": "name object_id schema_id type create_date is_ms_shipped",
    "columns": "name object_id column_id user_type_id max_length precision scale is_nullable "
               "default_object_id is_identity is_computed generated_always_type",
    "indexes": "name object_id index_id is_primary_key type is_unique has_filter is_disabled",
    "index_columns": "object_id index_id column_id key_ordinal",
    "stats": "name object_id stats_id user_created filter_definition",
    "stats_columns": "object_id stats_id column_id stats_column_id",
    "triggers": "name parent_id is_disabled is_ms_shipped",
    "foreign_key_columns": "constraint_object_id parent_object_id parent_column_id "
                           "referenced_object_id referenced_column_id",
    "sql_dependencies": "class object_id column_id referenced_major_id referenced_minor_id "
                        "is_select_all",
}
TYPES = {"name": NAME, "filter_definition": LONG_TEXT, "create_date": Type("datetime", 0, 3)}


def system_view(session: Session, view: str) -> Table:
    if view not in VIEWS:
        raise SqlError(208, f"Invalid object name 'sys.{view}'.")
    columns = [Column(name, BIT if name.startswith("is_") else TYPES.get(name, INT))
               for name in VIEWS[view].split()]
    if view == "objects":
        columns[3] = Column("type", Type("char", 2))
    return Table(view, columns, list(rows_of(session, view)))
