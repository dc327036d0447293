"""The views of the schema `sys`, with those of their columns that Siphon could want."""

from typing import Iterator

from tests.support.tds.session import Session
from tests.support.tds.storage import Column, Row, Table
from tests.support.tds.types import BIT, INT, NAME, PRECEDENCE, SqlError, Type


def schema_id(session: Session, name: str) -> int | None:
    schemas = list(session.database.owners)
    return schemas.index(name.lower()) + 1 if name.lower() in schemas else None


def rows_of(session: Session, view: str) -> Iterator[Row]:
    if view == "schemas":
        yield from ((name, schema_id(session, name)) for name in session.database.owners)
    if view == "databases":
        yield from ((database.name, database.id, int(database.allows_snapshots),
                     int(database.commits_snapshots))
                    for database in session.instance.databases.values())
    for (schema, _), table in session.visible().items():
        if view == "objects":
            kind = "V " if table.view else "SN" if table.synonym else "U "
            yield table.name, table.id, schema_id(session, schema), kind, table.created, 0
        if view == "columns":
            for number, (name, type, nullable, _) in enumerate(table.columns, 1):
                width = 16 if type.name in ("text", "ntext", "image") else type.width
                yield (name, table.id, number, PRECEDENCE[type.name], width,
                       type.size if type.name == "decimal" else 0, type.scale, int(nullable))
        if view == "indexes" and table.key:
            yield (table.key.name, table.id, 1, 1)
        if view == "index_columns" and table.key:
            for ordinal, name in enumerate(table.key.columns, 1):
                yield (table.id, 1, table.place(name) + 1, ordinal)


VIEWS = {
    "schemas": "name schema_id",
    "databases": "name database_id snapshot_isolation_state is_read_committed_snapshot_on",
    "objects": "name object_id schema_id type create_date is_ms_shipped",
    "columns": "name object_id column_id user_type_id max_length precision scale is_nullable",
    "indexes": "name object_id index_id is_primary_key",
    "index_columns": "object_id index_id column_id key_ordinal",
}
TYPES = {"name": NAME, "type": Type("char", 2), "create_date": Type("datetime", 0, 3)}


def system_view(session: Session, view: str) -> Table:
    if view not in VIEWS:
        raise SqlError(208, f"Invalid object name 'sys.{view}'.")
    columns = [Column(name, BIT if name.startswith("is_") else TYPES.get(name, INT))
               for name in VIEWS[view].split()]
    return Table(view, columns, list(rows_of(session, view)))
