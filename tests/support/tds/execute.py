"""Batches and procedure calls: which statement does what, and what an error undoes."""

from contextlib import contextmanager
from typing import Any, Iterator, NamedTuple

from tests.support.tds import define, modify
from tests.support.tds.convert import converter
from tests.support.tds.parse_query import Node, Select
from tests.support.tds.parse_statement import parse, parse_variables
from tests.support.tds.query import Join, Query
from tests.support.tds.session import Session
from tests.support.tds.storage import Column, Row, Table
from tests.support.tds.tokens import Tokens
from tests.support.tds.types import UNICODE, SqlError, Type, unsupported

MOST_PARAMETERS = 2100


class Result(NamedTuple):
    affected: int | None = None
    columns: list[Column] = []
    rows: list[Row] = []


class Argument(NamedTuple):
    name: str
    type: Type
    value: Any


@contextmanager
def statement(session: Session) -> Iterator[None]:
    """Outside a transaction, each is its own."""
    with session.instance.turn:
        try:
            yield
        except SqlError:
            if not session.depth or session.settings["xact_abort"]:
                session.end_transaction(keep=False)
            raise
        if not session.depth:
            session.end_transaction(keep=True)


def select(session: Session, node: Select) -> Result:
    query = Query(session, node)
    rows = [] if session.settings["fmtonly"] else list(query.rows())
    if not node.into:
        return Result(len(rows), query.columns, rows)
    define.create(session, node.into, Table(node.into[-1], query.columns, rows))
    return Result(len(rows))


def application_lock(session: Session, given: dict[str, Any]) -> int:
    if given["@lockmode"] != "Exclusive" or not session.depth:
        return -999
    what = given["@resource"][:255]
    if not session.wait_for(what, given.get("@locktimeout", session.settings["lock_timeout"])):
        return -1
    session.database.locks[what] = session
    return 0


def call(session: Session, variable: str, procedure: str, nodes: list[tuple[str, Node]]) -> None:
    values = [Join(session, [], []).value(node).get() for _, node in nodes]
    status = 0
    if procedure == "sp_getapplock":
        status = application_lock(session, dict(zip((name for name, _ in nodes), values)))
    elif procedure == "sp_refreshview":
        define.refresh_view(session, Tokens(values[0], True).path())
    elif procedure == "sp_rename" and values[2:] == ["COLUMN"]:
        define.rename_column(session, Tokens(values[0], True).path(), values[1])
    else:
        raise SqlError(2812, f"Could not find stored procedure '{procedure}'.")
    if variable:
        session.variables[variable] = session.variables[variable][0], status


def control(session: Session, verb: str) -> None:
    if verb == "begin":
        session.depth += 1
    elif not session.depth:
        raise SqlError(3902, f"The {verb.upper()} request has no corresponding BEGIN TRANSACTION.")
    elif verb == "commit":
        session.depth -= 1
    else:
        session.end_transaction(keep=False)


def run_statement(session: Session, node: Node) -> Result:
    verb, *parts = node
    if verb == "select":
        return select(session, *parts)
    if verb == "if_in_transaction":
        return run_statement(session, parts[0]) if session.depth else Result()
    if verb in ("insert", "update", "merge"):
        return Result(getattr(modify, verb)(session, *parts))
    if verb in ("begin", "commit", "rollback"):
        control(session, verb)
    elif verb == "set":
        session.settings[parts[0]] = parts[1]
    elif verb == "declare":
        session.variables[parts[0]] = parts[1], None
    elif verb == "execute":
        call(session, *parts)
    elif verb == "insert_bulk":
        session.open(parts[0], "insert")
        session.bulk_target = parts[0], [name for name, _ in parts[1]]
    else:
        getattr(define, verb)(session, *parts)
    return Result()


def run_batch(session: Session, sql: str) -> Iterator[Result]:
    try:
        for node in parse(sql, bool(session.settings["quoted_identifier"])):
            with statement(session):
                result = run_statement(session, node)
            yield result
    finally:
        session.variables = {}


def run_procedure(session: Session, name: str, arguments: list[Argument]) -> Iterator[Result]:
    if len(arguments) > MOST_PARAMETERS:
        raise SqlError(8003, "The incoming request has too many parameters. The server supports a "
                       "maximum of 2100 parameters.")
    if name != "sp_executesql":
        raise SqlError(2812, f"Could not find stored procedure '{name}'.")
    if any(argument.type.name not in UNICODE for argument in arguments[:2]):
        raise SqlError(214, "Procedure expects parameter of type 'ntext/nchar/nvarchar'.")
    declared = parse_variables(arguments[1].value or "") if arguments[1:] else []
    if len(declared) != len(arguments[2:]):
        raise SqlError(8178, "The parameterized query has another number of parameters.")
    for (variable, type), argument in zip(declared, arguments[2:]):
        if argument.name.lower() not in ("", variable):
            raise unsupported("parameters out of order")
        session.variables[variable] = type, converter(argument.type, type)(argument.value)

    # Temporary tables and settings end with the call.
    outer, settings, depth = set(session.temporary), dict(session.settings), session.depth
    try:
        yield from run_batch(session, arguments[0].value)
    finally:
        session.settings = settings
        for made in set(session.temporary) - outer:
            del session.temporary[made]
            session.temporary_before.pop(made, None)
    if session.depth != depth:
        raise SqlError(266, "Transaction count after EXECUTE indicates a mismatching number of "
                       "BEGIN and COMMIT statements.")


def run_bulk(session: Session, columns: list[Column], rows: list[Row]) -> Iterator[Result]:
    target, session.bulk_target = session.bulk_target, None
    if not target or target[1] != [column.name for column in columns]:
        raise SqlError(4804, "The bulk load does not follow an INSERT BULK of its columns.")
    with statement(session):
        writer = modify.Writer(session, target[0], "insert")
        writer.add(target[1], [column.type for column in columns], rows)
        count = writer.finish()
    yield Result(count)
