"""SELECT, and the joins that the statements which write share with it."""

from collections import defaultdict
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any, Callable, Iterable, Iterator

from tests.support.tds.catalog import system_view
from tests.support.tds.expression import TRUTH, Bound, Getter, Scope, Source
from tests.support.tds.parse_query import From, Node, QueryParser, Select
from tests.support.tds.session import Session, name_of
from tests.support.tds.storage import Column, Name, Row
from tests.support.tds.types import BIT, INT, NAME, SqlError, sort_key


def describe_result(session: Session, source: From) -> Source:
    """sys.dm_exec_describe_first_result_set, which traces columns only in browse mode."""
    sql, _, mode = (Join(session, [], []).value(node).get() for node in source.arguments)
    columns = [Column("name", NAME), Column("is_hidden", BIT), Column("source_server", NAME),
               Column("source_database", NAME), Column("error_number", INT)]
    try:
        found = Query(session, QueryParser(sql, True).select()).columns
    except SqlError as error:
        if error.number == 1222:
            raise
        return Source(source.alias, columns, [(None, None, None, None, error.number)])
    return Source(source.alias, columns, [
        (column.name, 0, None, column.origin if mode == 1 else None, None) for column in found])


def referencing_entities(session: Session, source: From) -> Source:
    """sys.dm_sql_referencing_entities, which goes by name."""
    wanted = name_of(QueryParser(Join(session, [], []).value(source.arguments[0]).get(), True)
                     .path())
    return Source(source.alias, [Column("referencing_id", INT)], [
        (table.id,) for name, table in session.tables().items()
        if table.view and session.may("alter", name) and wanted in bases_of(table.view.select)])


def bases_of(select: Select) -> list[Name]:
    return [name for source in select.sources for name in (
        bases_of(source.what) if isinstance(source.what, Select) else [name_of(source.what[-2:])])]


def open_view(session: Session, alias: str, select: Select, names: list[Column]) -> Source:
    """It gives the names that it was made with to whatever stands in their places now."""
    query = Query(session, select)
    if len(query.columns) < len(names):
        raise SqlError(4502, f"View '{alias}' has more column names than columns defined.")
    return Source(alias, [now._replace(name=then.name) for then, now in zip(names, query.columns)],
                  list(query.rows()))


def open_source(session: Session, source: From) -> Source:
    if isinstance(source.what, Select):
        inner = source.what
    elif source.what == ("sys", "dm_exec_describe_first_result_set"):
        return describe_result(session, source)
    elif source.what == ("sys", "dm_sql_referencing_entities"):
        return referencing_entities(session, source)
    elif source.what[0].lower() == "sys":
        view = system_view(session, name_of(source.what)[1])
        return Source(source.alias, view.columns, view.rows)
    else:
        database, table = session.read(source.what, source.hints)
        if not table.view:
            columns = [column._replace(origin=database.name) for column in table.columns]
            return Source(source.alias, columns, session.scan(database, table))
        return open_view(session, source.alias, table.view.select, table.columns)
    if inner.order and inner.top is None:
        raise SqlError(1033, "The ORDER BY clause is invalid in views and derived tables.")
    query = Query(session, inner)
    names = {column.name.lower() for column in query.columns}
    if "" in names or len(names) < len(query.columns):
        raise SqlError(8155, f"A column of '{source.alias}' has no name, or not one of its own.")
    return Source(source.alias, query.columns, list(query.rows()))


class Step:
    """Finds one source's rows for those of the sources before it, by a hash where it can."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.own_keys: list[Getter] = []
        self.wanted_keys: list[Getter] = []
        self.tests: list[Getter] = []

    @cached_property
    def index(self) -> dict[Row, list[int]]:
        index = defaultdict(list)
        for at, self.source.row in enumerate(self.source.rows):
            if None not in (key := tuple([get() for get in self.own_keys])):
                index[key].append(at)
        return index

    def __iter__(self) -> Iterator[None]:
        source = self.source
        for source.at in self.index.get(tuple([get() for get in self.wanted_keys]), ()):
            source.row = source.rows[source.at]
            if all(test() for test in self.tests):
                yield None


class Join(Scope):
    """Iterating it puts each source on its row of each match."""

    def __init__(self, session: Session, sources: list[Source], conditions: list[Node],
                 outer: Scope | None = None) -> None:
        super().__init__(session, sources, outer)
        self.steps = [Step(source) for source in sources or [Source("", [], [()])]]
        for condition in conditions:
            for term in condition[1:] if condition[0] == "and" else [condition]:
                self.plan(term)

    def track(self, bind: Callable[[Node], Any], node: Node) -> tuple[Any, set[Source]]:
        start = len(self.used)
        return bind(node), set(self.used[start:])

    def plan(self, term: Node) -> None:
        test, used = self.track(self.condition, term)
        step = next((step for step in self.steps[::-1] if step.source in used), self.steps[0])
        if term[:2] == ("compare", "="):
            sides = [self.track(self.value, node) for node in term[2:]]
            for (own, own_uses), (other, other_uses) in (sides, sides[::-1]):
                if own_uses == {step.source} and step.source not in other_uses:
                    own_key, wanted_key = self.keys(own, other)
                    step.own_keys.append(own_key)
                    step.wanted_keys.append(wanted_key)
                    return
        step.tests.append(test)

    def matches(self, first: int = 0) -> Iterator[None]:
        for _ in self.steps[first]:
            yield from self.matches(first + 1) if self.steps[first + 1:] else [None]

    def bind_exists(self, select: Select) -> Bound:
        query = Query(self.session, select, self)
        return Bound(TRUTH, lambda: any(True for _ in query.rows()))

    def bind_subquery(self, select: Select) -> Bound:
        query = Query(self.session, select, self)
        if query.columns[1:]:
            raise SqlError(116, "Only one expression can be in the select list of a subquery.")

        def get() -> Any:
            rows = list(query.rows())
            if rows[1:]:
                raise SqlError(512, "Subquery returned more than 1 value.")
            return rows[0][0] if rows else None
        return Bound(query.columns[0].type, get)

    def bind_aggregate(self, name: str, node: Node) -> Bound:
        raise SqlError(147, "An aggregate may not appear here.")


def ranked(bound: Bound) -> Getter:
    """NULL sorts first."""
    key, get = sort_key(bound.type), bound.get
    return lambda: () if (value := get()) is None else (key(value),)


class Query(Join):
    def __init__(self, session: Session, select: Select, outer: Scope | None = None) -> None:
        sources = [open_source(session, source) for source in select.sources]
        self.aggregates = False
        self.group: list[list[Row]] = []
        super().__init__(session, sources, select.conditions, outer)
        self.select = select
        everything: list[tuple[Node, str]] = [(("column", source.alias, column.name), column.name)
                                              for source in sources for column in source.columns]
        items = [each for item in select.items
                 for each in (everything if item[0] == ("*",) else [item])]
        self.items = [self.value(node) for node, _ in items]
        self.columns = [Column(name, bound.type, bound.nullable, bound.origin)
                        for (_, name), bound in zip(items, self.items)]
        self.order = [(ranked(self.value(node)), falling) for node, falling in select.order]
        self.groups = [ranked(self.value(node)) for node in select.groups]
        if (self.aggregates or self.groups) and any(
                node[0] == "column" and node not in select.groups for node, _ in items):
            raise SqlError(8120, "A column is in neither an aggregate nor the GROUP BY clause.")

    def each(self, matches: Iterable[list[Row]]) -> Iterator[None]:
        for rows in matches:
            for source, row in zip(self.sources, rows):
                source.row = row
            yield None

    def bind_aggregate(self, name: str, node: Node) -> Bound:
        self.aggregates = True
        bound = self.value(node)

        def get() -> Any:
            values = [value for _ in self.each(self.group) if (value := bound.get()) is not None]
            if name == "count" or not values:
                return len(values) if name == "count" else None
            return sum(values) if name == "sum" else max(values, key=sort_key(bound.type))
        return Bound(INT if name == "count" else bound.type, get)

    def grouped(self) -> Iterator[None]:
        groups: dict[Row, list[list[Row]]] = {} if self.groups else {(): []}
        for _ in self.matches():
            groups.setdefault(tuple(get() for get in self.groups), []).append(
                [source.row for source in self.sources])
        for self.group in groups.values():
            yield next(self.each(self.group), None)

    def rows(self) -> Iterator[Row]:
        matches = self.grouped() if self.aggregates or self.groups else self.matches()
        rows: Iterable[Row]
        if self.order:
            keyed = [(*(get() for get, _ in self.order), self.row()) for _ in matches]
            for place, (_, falling) in reversed(list(enumerate(self.order))):
                keyed.sort(key=itemgetter(place), reverse=falling)
            rows = (entry[-1] for entry in keyed)
        else:
            rows = (self.row() for _ in matches)
        if self.select.distinct:
            keys = [sort_key(item.type) for item in self.items]
            rows = {tuple(None if value is None else key(value) for key, value in zip(keys, row)):
                    row for row in rows}.values()
        return islice(rows, self.select.top)

    def row(self) -> Row:
        return tuple([item.get() for item in self.items])
