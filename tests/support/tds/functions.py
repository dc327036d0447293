"""The built-in functions that give NULL for any NULL."""

from typing import Any, Callable

from tests.support.tds.catalog import rows_of, schema_id
from tests.support.tds.session import Session, name_of
from tests.support.tds.storage import now
from tests.support.tds.tokens import Tokens
from tests.support.tds.types import (BIGINT, INT, LONG_TEXT, NAME, SECOND, TYPES, SqlError, Type,
                                     units)


def substring(text: str, start: int, length: int) -> str:
    """Under a collation without supplementary characters, an emoji counts as two."""
    if length < 0:
        raise SqlError(537, "Invalid length parameter passed to the LEFT or SUBSTRING function.")
    wide = text.encode("utf-16-le", "surrogatepass")
    return wide[2 * (start - 1):2 * (start - 1 + length)].decode("utf-16-le", "surrogatepass")


def object_id(session: Session, name: str) -> int | None:
    table = session.visible().get(name_of(Tokens(name, True).path()))
    return table.id if table else None


def object_definition(session: Session, id: int) -> str | None:
    return next((table.view.text for name, table in session.visible().items()
                 if table.id == id and table.view and session.may("alter", name)), None)


def object_name(session: Session, id: int) -> str | None:
    return next((row[0] for row in rows_of(session, "objects") if row[1] == id), None)


def column_name(session: Session, table: int, id: int) -> str | None:
    return next((row[0] for row in rows_of(session, "columns") if row[1:3] == (table, id)), None)


def object_property(session: Session, id: int, name: str) -> int | None:
    return next((int(bool(table.view and table.view.bound)) for table in session.visible().values()
                 if table.id == id and name == "IsSchemaBound"), None)


def has_permission(session: Session, securable: str, kind: str, right: str) -> int:
    path = Tokens(securable, True).path()
    name = {"DATABASE": (), "SCHEMA": (path[0].lower(),), "OBJECT": name_of(path)}[kind]
    exists = not name or name in session.tables() or name[1:] == () and schema_id(session, name[0])
    return int(bool(exists) and session.may(right.lower(), name))


def least_active_version(session: Session) -> bytes:
    database = session.database
    return min([database.last_version + 1, *database.active_versions.values()]).to_bytes(8, "big")


# The result's type, or None for that of the first argument.
FUNCTIONS: dict[str, tuple[Type | None, Callable[..., Any]]] = {
    "len": (INT, lambda _, text: units(text.rstrip(" "))),
    "left": (None, lambda _, text, length: substring(text, 1, length)),
    "substring": (None, lambda _, *args: substring(*args)),
    "lower": (None, lambda _, text: text.lower()),
    "charindex": (INT, lambda _, part, text: text.lower().find(part.lower()) + 1),
    "quotename": (Type("nvarchar", 258), lambda _, name: f"[{name.replace(']', ']]')}]"),
    "sysutcdatetime": (Type("datetime2", 0, 7), lambda _: now()),
    "datediff_big": (BIGINT, lambda _, a, b: b.ticks * 1000 // SECOND - a.ticks * 1000 // SECOND),
    "min_active_rowversion": (Type("binary", 8), least_active_version),
    "db_id": (INT, lambda session: -session.database.id),  # on Azure, not that in sys.databases
    "db_name": (NAME, lambda session: session.database.name),
    "user_name": (NAME, lambda session: session.user),
    "type_name": (NAME, lambda _, id: list(TYPES)[id]),
    "schema_id": (INT, schema_id),
    "schema_name": (NAME, lambda session, id: list(session.database.owners)[id - 1]),
    "object_name": (NAME, object_name),
    "col_name": (NAME, column_name),
    "objectproperty": (INT, object_property),
    "object_id": (INT, object_id),
    "object_definition": (LONG_TEXT, object_definition),
    "has_perms_by_name": (INT, has_permission),
}
