"""Expressions and SELECT as trees. A node is a tuple that starts with its kind."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from tests.support.tds.tokens import Tokens, unquote
from tests.support.tds.types import INT, MAX, NULL, Type, units

Node = tuple[Any, ...]
Path = tuple[str, ...]

HINTS = ("holdlock", "tablockx", "snapshot")


class From(NamedTuple):
    what: "Path | Select"
    alias: str
    hints: list[str]
    arguments: tuple[Node, ...] = ()  # of a function that gives a table


@dataclass
class Select:
    distinct: bool = False
    top: int | None = None
    items: list[tuple[Node, str]] = field(default_factory=list)
    into: Path = ()
    sources: list[From] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)  # of the joins too, which are all inner
    groups: list[Node] = field(default_factory=list)
    order: list[tuple[Node, bool]] = field(default_factory=list)


def literal(kind: str, text: str) -> Node:
    if kind == "binary":
        return ("value", Type("varbinary", MAX), bytes.fromhex(text[2:]))
    if kind == "text":
        wide, value = text[0] == "N", unquote(text.removeprefix("N"))
        value = value if wide else value.encode("cp1252", "replace").decode("cp1252")
        size = MAX if units(value) > 4000 else units(value) or 1
        return ("value", Type("nvarchar" if wide else "varchar", size), value)
    if "e" in text.lower():
        return ("value", Type("float"), float(text))
    if text.isdigit() and int(text) < 2**31:
        return ("value", INT, int(text))
    return ("value", Type("decimal", 38, len(text.partition(".")[2])), Decimal(text))


class QueryParser(Tokens):
    def expression(self) -> Node:
        terms = self.several(self.conjunction, "or")
        return ("or", *terms) if terms[1:] else terms[0]

    def conjunction(self) -> Node:
        terms = self.several(self.predicate, "and")
        return ("and", *terms) if terms[1:] else terms[0]

    def predicate(self) -> Node:
        if self.skip("not"):
            return ("not", self.predicate())
        if self.skip("exists"):
            return ("exists", *self.bracketed(self.select))
        left = self.sum()
        if operator := self.skip("=", "<>", "<=", ">=", "<", ">"):
            return ("compare", operator, left, self.sum())
        if words := self.skip("is null", "is not null"):
            node: Node = ("is_null", left)
        elif words := self.skip("in", "not in"):
            node = ("or", *(("compare", "=", left, item) for item in self.bracketed(self.sum)))
        else:
            return left
        return ("not", node) if "not" in words else node

    def sum(self) -> Node:
        node = self.product()
        while operator := self.skip("+", "-"):
            node = ("arithmetic", operator, node, self.product())
        return node

    def product(self) -> Node:
        node = self.factor()
        while operator := self.skip("*", "/"):
            node = ("arithmetic", operator, node, self.factor())
        return node

    def factor(self) -> Node:
        if self.skip("-"):
            return ("negate", self.factor())
        node = self.primary()
        return ("collate", node, self.collation()) if self.skip("collate") else node

    def primary(self) -> Node:
        kind, text, _ = self.next
        if kind in ("text", "number", "binary", "variable"):
            self.take()
            return ("variable", text.lower()) if kind == "variable" else literal(kind, text)
        if self.skip("$"):
            return ("convert", Type("money", 19, 4), self.primary(), None)
        if self.skip("null"):
            return ("value", NULL, None)
        if self.skip("case"):
            return self.case()
        if self.skip("current_user"):
            return ("call", "user_name")
        if self.skip("("):
            node = ("subquery", self.select()) if self.sees("select") else self.expression()
            self.expect(")")
            return node
        if kind == "word" and self.tokens[self.at + 1].text == "(":
            self.at += 2
            node = self.call(text.lower())
            self.expect(")")
            return node
        return ("column", *self.path())

    def call(self, name: str) -> Node:
        if name == "convert":
            type = self.type(30)
            self.expect(",")
            return ("convert", type, self.sum(), self.integer() if self.skip(",") else None)
        if name in ("count", "max", "sum"):
            return ("aggregate", name, ("value", INT, 1) if self.skip("*") else self.sum())
        if name == "datediff_big":
            self.expect("millisecond ,")
        return ("call", name, *([] if self.sees(")") else self.several(self.sum)))

    def case(self) -> Node:
        subject = None if self.sees("when") else self.sum()
        branches = []
        while self.skip("when"):
            test = ("compare", "=", subject, self.sum()) if subject else self.expression()
            self.expect("then")
            branches.append((test, self.sum()))
        otherwise = self.sum() if self.skip("else") else ("value", NULL, None)
        self.expect("end")
        return ("case", branches, otherwise)

    def alias(self) -> str:
        return self.name() if self.skip("as") or self.sees_name() else ""

    def hints(self) -> list[str]:
        return self.bracketed(lambda: self.expect(*HINTS)) if self.skip("with") else []

    def source(self) -> From:
        if not self.sees("("):
            path = self.path()
            arguments = tuple(self.bracketed(self.sum)) if self.sees("(") else ()
            return From(path, self.alias() or path[-1], self.hints(), arguments)
        (query,) = self.bracketed(self.select)
        self.skip("as")
        return From(query, self.name(), [])

    def from_where(self, select: Select) -> Select:
        if self.skip("from"):
            select.sources.append(self.source())
            while self.skip("join", "inner join"):
                select.sources.append(self.source())
                self.expect("on")
                select.conditions.append(self.expression())
        if self.skip("where"):
            select.conditions.append(self.expression())
        return select

    def item(self) -> tuple[Node, str]:
        if self.skip("*"):
            return ("*",), ""
        node = self.sum()
        return node, self.alias() or (node[-1] if node[0] == "column" else "")

    def select(self) -> Select:
        self.expect("select")
        select = Select(bool(self.skip("distinct")))
        if self.skip("top"):
            (select.top,) = self.bracketed(self.integer)
        select.items = self.several(self.item)
        select.into = self.path() if self.skip("into") else ()
        self.from_where(select)
        if self.skip("group by"):
            select.groups = self.several(self.sum)
        if self.skip("order by"):
            select.order = self.several(lambda: (self.sum(), self.skip("asc", "desc") == "desc"))
        return select
