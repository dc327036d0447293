"""Expressions, bound to the rows in scope and turned into typed functions."""

import operator
from typing import Any, Callable, NamedTuple

from tests.support.tds.convert import converter
from tests.support.tds.functions import FUNCTIONS
from tests.support.tds.parse_query import Node
from tests.support.tds.session import Session
from tests.support.tds.storage import Column, Row
from tests.support.tds.types import (INT, INTEGERS, LONG_TEXT, MAX, TEXTS, SqlError, Type, common,
                                     sort_key, unsupported)

Getter = Callable[[], Any]

TRUTH = Type("truth")  # of a condition, which is not a value: True, False or None
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)}


class Bound(NamedTuple):
    type: Type
    get: Getter
    nullable: bool = True
    origin: str | None = None

    def to(self, type: Type, style: int | None = None) -> "Bound":
        return self.then(type, converter(self.type, type, style))

    def then(self, type: Type, function: Callable[[Any], Any]) -> "Bound":
        get = self.get
        return Bound(type, lambda: None if (value := get()) is None else function(value))


class Source:
    """A table in a FROM clause, and the row that the statement has come to."""

    def __init__(self, alias: str, columns: list[Column], rows: list[Row]) -> None:
        self.alias = alias.lower()
        self.columns = columns
        self.places = {column.name.lower(): place for place, column in enumerate(columns)}
        self.rows = rows
        self.row: Row = ()
        self.at = 0


def both(type: Type, function: Callable[[Any, Any], Any], a: Getter, b: Getter) -> Bound:
    return Bound(type, lambda: None if (x := a()) is None or (y := b()) is None else function(x, y))


class Scope:
    def __init__(self, session: Session, sources: list[Source], outer: "Scope | None") -> None:
        self.session = session
        self.sources = sources
        self.outer = outer
        self.used: list[Source] = outer.used if outer else []  # grows as columns are bound

    def bind(self, node: Node) -> Bound:
        bound: Bound = getattr(self, "bind_" + node[0])(*node[1:])
        return bound

    def value(self, node: Node) -> Bound:
        if (bound := self.bind(node)).type == TRUTH:
            raise SqlError(102, "Incorrect syntax: a condition is not a value.")
        return bound

    def condition(self, node: Node) -> Getter:
        if (bound := self.bind(node)).type != TRUTH:
            raise SqlError(4145, "An expression of non-boolean type where a condition is expected.")
        return bound.get

    def keys(self, left: Bound, right: Bound) -> tuple[Getter, Getter]:
        type = common(left.type, right.type)
        key = sort_key(type)
        a, b = (side if type.name in TEXTS else side.to(type) for side in (left, right))
        return a.then(type, key).get, b.then(type, key).get

    def bind_value(self, type: Type, value: Any) -> Bound:
        return Bound(type, lambda: value)

    def bind_variable(self, name: str) -> Bound:
        if name not in self.session.variables:
            raise SqlError(137, f'Must declare the scalar variable "{name}".')
        return self.bind_value(*self.session.variables[name])

    def bind_column(self, *path: str) -> Bound:
        name, prefix = path[-1].lower(), [part.lower() for part in path[:-1]]
        named = [source for source in self.sources if prefix in ([], [source.alias])]
        found = [source for source in named if name in source.places]
        if found[1:]:
            raise SqlError(209, f"Ambiguous column name '{name}'.")
        if not found:
            if self.outer and not (prefix and named):
                return self.outer.bind_column(*path)
            raise SqlError(207, f"Invalid column name '{'.'.join(path)}'.")
        (source,), place = found, found[0].places[name]
        self.used.append(source)
        _, type, nullable, origin, _ = source.columns[place]
        return Bound(type, lambda: source.row[place], nullable, origin)

    def bind_compare(self, sign: str, left: Node, right: Node) -> Bound:
        return both(TRUTH, OPERATORS[sign], *self.keys(self.value(left), self.value(right)))

    def bind_is_null(self, node: Node) -> Bound:
        get = self.value(node).get
        return Bound(TRUTH, lambda: get() is None)

    def bind_not(self, node: Node) -> Bound:
        return Bound(TRUTH, self.condition(node)).then(TRUTH, operator.not_)

    def junction(self, decisive: bool, nodes: tuple[Node, ...]) -> Bound:
        tests = list(map(self.condition, nodes))

        def get() -> bool | None:
            result: bool | None = not decisive
            for test in tests:
                if (truth := test()) is decisive:
                    return decisive
                result = None if truth is None else result
            return result
        return Bound(TRUTH, get)

    def bind_and(self, *nodes: Node) -> Bound:
        return self.junction(False, nodes)

    def bind_or(self, *nodes: Node) -> Bound:
        return self.junction(True, nodes)

    def bind_negate(self, node: Node) -> Bound:
        bound = self.value(node)
        exact = bound.type.name == "decimal"
        return bound.then(bound.type, lambda value: value.copy_negate() if exact else -value)

    def bind_arithmetic(self, sign: str, left: Node, right: Node) -> Bound:
        a, b = self.value(left), self.value(right)
        type = common(a.type, b.type)
        if type.name in TEXTS and sign == "+":
            size = MAX if type.size == MAX else min(a.type.size + b.type.size, 4000)
            return both(type._replace(size=MAX), operator.add, a.get, b.get).to(
                type._replace(size=size))
        if type.name not in INTEGERS:
            raise unsupported(f"{sign} on {type.name}")
        return both(type, OPERATORS[sign], a.to(type).get, b.to(type).get)

    def bind_collate(self, node: Node, exact: bool) -> Bound:
        bound = self.value(node)
        if bound.type.name not in TEXTS:
            raise SqlError(447, f"Expression type {bound.type.name} is invalid for COLLATE clause.")
        return Bound(bound.type._replace(exact=exact, claim=2), bound.get)

    def bind_convert(self, type: Type, node: Node, style: int | None) -> Bound:
        bound = self.value(node)
        return bound.to(type._replace(exact=bound.type.exact, claim=bound.type.claim), style)

    def bind_case(self, branches: list[tuple[Node, Node]], otherwise: Node) -> Bound:
        tests = [self.condition(test) for test, _ in branches] + [lambda: True]
        results = [self.value(node) for _, node in branches] + [self.value(otherwise)]
        type = results[0].type
        for result in results:
            type = common(type, result.type)
        pairs = [(test, result.to(type).get) for test, result in zip(tests, results)]
        return Bound(type, lambda: next(get for test, get in pairs if test())())

    def bind_call(self, name: str, *nodes: Node) -> Bound:
        arguments = list(map(self.value, nodes))
        if name == "datalength":
            return arguments[0].then(INT, arguments[0].type.length)
        if name == "concat":
            parts = [argument.to(LONG_TEXT).get for argument in arguments]
            return Bound(Type("nvarchar", 4000), lambda: "".join(get() or "" for get in parts))
        if name not in FUNCTIONS:
            raise SqlError(195, f"'{name}' is not a recognized built-in function name.")
        type, function = FUNCTIONS[name]
        getters, session = [argument.get for argument in arguments], self.session

        def call() -> Any:
            values = [get() for get in getters]
            return None if None in values else function(session, *values)
        return Bound(type or arguments[0].type, call)
