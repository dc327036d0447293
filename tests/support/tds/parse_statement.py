"""A batch as a list of nodes, each of which names the function that runs it."""

from functools import lru_cache

from tests.support.tds.parse_query import From, Node, QueryParser, Select
from tests.support.tds.storage import Part
from tests.support.tds.tokens import unquote
from tests.support.tds.types import SqlError, Type

SWITCHES = ("ansi_nulls", "ansi_null_dflt_on", "ansi_padding", "ansi_warnings", "arithabort",
            "concat_null_yields_null", "quoted_identifier", "xact_abort", "numeric_roundabort",
            "implicit_transactions", "nocount", "fmtonly")
OPTIONS = {"allow_snapshot_isolation": "allows_snapshots",
           "read_committed_snapshot": "commits_snapshots",
           "memory_optimized_elevate_to_snapshot": "elevates"}
RIGHTS = ("select", "insert", "update", "delete", "alter", "create table", "create schema")


class Parser(QueryParser):
    def batch(self) -> list[Node]:
        statements = []
        while self.next.kind != "end":
            if not self.skip(";"):
                statements.append(self.statement())
        if statements[1:] and any(node[0] in ("create_view", "create_schema")
                                  for node in statements):
            raise SqlError(111, "CREATE VIEW and CREATE SCHEMA must be alone in their batch.")
        return statements

    def statement(self) -> Node:
        if self.sees("select"):
            return ("select", self.select())
        if words := self.skip("begin transaction", "commit", "rollback"):
            return (words.split()[0],)
        if self.skip("if"):
            assert (self.take_kind("variable").lower(), self.expect(">"), self.integer()) == (
                "@@trancount", ">", 0)
            return ("if_in_transaction", self.statement())
        if self.skip("declare"):
            return ("declare", *self.variable())
        if words := self.skip("drop table", "drop view", "create schema", "create database",
                              "drop database"):
            return (words.replace(" ", "_"), self.path())
        if words := self.skip("create index", "create unique index", "create statistics"):
            return self.create_index(words)
        if self.skip("drop index"):
            optional, name, _ = bool(self.skip("if exists")), self.name(), self.expect("on")
            return ("drop_constraint", self.path(), name, optional)
        if self.skip("drop statistics"):
            path = self.path()
            return ("drop_constraint", path[:-1], path[-1])
        readers = {"insert bulk": self.insert_bulk, "insert into": self.insert,
                   "update": self.update, "delete": self.delete, "merge into": self.merge,
                   "set": self.set, "exec": self.execute, "create table": self.create_table,
                   "alter table": self.alter_table, "create view": self.create_view,
                   "alter database": self.alter_database, "create login": self.create_login,
                   "create user": self.create_user, "grant": self.grant,
                   "create synonym": self.create_synonym, "create trigger": self.create_trigger}
        return readers[self.expect(*readers)]()

    def variable(self) -> tuple[str, Type]:
        return self.take_kind("variable").lower(), self.type()

    def set(self) -> Node:
        if self.skip("transaction isolation level"):
            return ("set", "snapshot", self.expect("snapshot", "read committed") == "snapshot")
        if name := self.skip("textsize", "lock_timeout"):
            return ("set", name, self.integer())
        return ("set", self.expect(*SWITCHES), self.expect("on", "off") == "on")

    def execute(self) -> Node:
        def target() -> str:
            if self.next.kind != "variable" or self.tokens[self.at + 1].text != "=":
                return ""
            self.at += 2
            return self.tokens[self.at - 2].text.lower()
        return ("execute", target(), self.name().lower(),
                self.several(lambda: (target(), self.primary())))

    def insert_bulk(self) -> Node:
        return ("insert_bulk", self.path(), self.bracketed(lambda: (self.name(), self.type())))

    def insert(self) -> Node:
        path, names = self.path(), self.bracketed(self.name) if self.sees("(") else []
        if not self.skip("values"):
            return ("insert", path, names, self.select())
        rows = self.several(lambda: self.bracketed(self.sum))
        if len(rows) > 1000:
            raise SqlError(10738, "The number of row value expressions exceeds 1000.")
        return ("insert", path, names, rows)

    def assignments(self) -> list[tuple[str, Node]]:
        self.expect("set")
        return self.several(lambda: (self.name(), self.expect("="), self.sum())[::2])

    def update(self) -> Node:
        return ("update", self.path(), self.assignments(), self.from_where(Select()))

    def delete(self) -> Node:
        self.skip("from")
        return ("update", self.path(), None, self.from_where(Select()))

    def merge(self) -> Node:
        path, hints = self.path(), self.hints()
        target = From(path, self.alias() or path[-1], hints)
        self.expect("using")
        source = self.source()
        self.expect("on")
        condition, clauses = self.expression(), {}
        while case := self.skip("when matched", "when not matched"):
            test = self.expression() if self.skip("and") else None
            self.expect("then")
            action = self.expect(*(["insert"] if "not" in case else ["update", "delete"]))
            if action in clauses:
                raise SqlError(10714, f"An action of type '{action}' cannot appear twice.")
            clauses[action] = test, (self.inserted() if action == "insert" else
                                     self.assignments() if action == "update" else None)
        if not self.skip(";"):
            raise SqlError(10713, "A MERGE statement must be terminated by a semi-colon (;).")
        return ("merge", target, source, condition, clauses)

    def inserted(self) -> list[tuple[str, Node]]:
        names = self.bracketed(self.name)
        self.expect("values")
        values = self.bracketed(self.sum)
        if len(names) != len(values):
            raise SqlError(109, "The INSERT has another number of columns than of values.")
        return list(zip(names, values))

    def definition(self) -> Node:
        """A column, with whether it may be NULL if that is said, or a key."""
        if self.skip("primary key"):
            return ("key", not self.skip("nonclustered"), self.bracketed(self.name))
        name, type = self.name(), self.type()
        type = type._replace(exact=bool(self.skip("collate")) and self.collation(), claim=1)
        return ("column", name, type, {"null": True, "not null": False}.get(
            self.skip("null", "not null")))

    def create_table(self) -> Node:
        return ("create_table", self.path(), self.bracketed(self.definition),
                bool(self.skip("with ( memory_optimized = on )")))

    def create_synonym(self) -> Node:
        path = self.path()
        self.expect("for")
        return ("create_synonym", path, self.path())

    def names_since(self, start: int) -> tuple[str, ...]:
        return tuple(token.text.lower() for token in self.tokens[start:self.at]
                     if token.kind == "word")

    def part(self, kind: str, name: str, columns: list[str], has_expression: bool = True) -> Part:
        start, node = self.at, self.expression() if has_expression else None
        return Part(kind, name, columns, node, self.names_since(start))

    def create_index(self, words: str) -> Node:
        name, _, path = self.name(), self.expect("on"), self.path()
        part = self.part(words.split()[-1], name, self.bracketed(self.name),
                         bool(self.skip("where")))
        return ("add_part", path, part._replace(unique="unique" in words))

    def create_trigger(self) -> Node:
        name, _, path = self.name(), self.expect("on"), self.path()
        self.expect("after update as")
        return ("add_part", path, Part("trigger", name, [], self.statement()))

    def constraint(self) -> Part:
        name, kind = self.name(), self.expect("check", "default", "foreign key")
        if kind == "foreign key":  # it holds on to its columns, and is not enforced
            part = Part(kind, name, self.bracketed(self.name))
            self.expect("references")
            self.path()
            return part
        part = self.part(kind, name, [])
        return part._replace(columns=[self.name()] if self.skip("for") else [])

    def alter_table(self) -> Node:
        path = self.path()
        if self.skip("add constraint"):
            return ("add_part", path, self.constraint())
        if words := self.skip("enable trigger", "disable trigger"):
            return ("switch_triggers", path, self.several(self.name), "disable" in words)
        action = self.expect("add", "alter column", "drop column", "drop constraint")
        if action == "add" and self.tokens[self.at + 1].text.lower() == "as":
            name, _ = self.name(), self.take()
            return ("add_computed", path, self.part("computed", name, [name]))
        return (action.replace(" ", "_"), path,
                self.name() if "drop" in action else self.definition())

    def create_view(self) -> Node:
        path, bound = self.path(), self.expect("as", "with schemabinding as") != "as"
        start, select = self.at, self.select()
        return ("create_view", path, select, self.sql, self.names_since(start) if bound else ())

    def alter_database(self) -> Node:
        self.expect("current set")
        option = self.expect(*OPTIONS)
        self.expect("on", "= on")
        return ("turn_on", OPTIONS[option])

    def create_login(self) -> Node:
        name = self.name()
        self.expect("with password =")
        return ("create_login", name, unquote(self.take_kind("text")))

    def create_user(self) -> Node:
        name = self.name()
        self.expect("for login")
        return ("create_user", name, self.name())

    def grant(self) -> Node:
        rights = self.several(lambda: self.expect(*RIGHTS))
        securable = self.path() if self.skip("on schema ::", "on object ::") else ()
        self.expect("to")
        return ("grant", rights, securable, self.name())


@lru_cache(maxsize=256)
def parse(sql: str, quoted_identifiers: bool) -> list[Node]:
    return Parser(sql, quoted_identifiers).batch()


@lru_cache(maxsize=64)
def parse_variables(declared: str) -> list[tuple[str, Type]]:
    parser = Parser(declared, True)
    variables = parser.several(parser.variable) if declared else []
    parser.take_kind("end")
    return variables
