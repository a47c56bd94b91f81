"""What a reader may ask about the declared names."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from derive.read.names.entries import Entry, Kind, Line
from derive.read.names.table import Table
from derive.read.shapes.trees import bare
from derive.read.syntax.ranges import index_key
from derive.read.syntax.written import Key
from derive.read.tokens.cursor import Cursor
from derive.tree import Density, Expr, Op, Shape, build, free_names, substitute, walk


class Parameter(NamedTuple):
    shape: Shape
    integer: bool
    member_of: Entry | None = None


class Template(NamedTuple):
    """A meaning, in terms of symbols for the indices and then the arguments."""

    symbols: list[Expr]
    body: Expr
    called: dict[Line, Expr]


def defining_line(entry: Entry) -> Line:
    return entry.lines[-1]


def parameter_names(line: Line) -> list[tuple[Key, str]]:
    if line.call is None:
        return []
    parts = line.source.split(line.call, ",", ";")
    names = [index_key(Cursor(line.source), part) for part in parts]
    if len(set(names)) < len(names):
        raise line.source.error(line.call, "Give each argument a name of its own.")
    return names


class Declarations(Table, ABC):
    """A name's lines are read when it is first needed, which the abstract methods see to."""

    @abstractmethod
    def require(self, entry: Entry) -> None:
        """Fill in the entry."""

    @abstractmethod
    def shape_of(self, entry: Entry) -> Shape | None: ...

    @abstractmethod
    def template(
        self, entry: Entry, parameters: tuple[Parameter, ...], opaque: dict[Entry, Expr]
    ) -> Template: ...

    @abstractmethod
    def heads(self, entry: Entry) -> list[Expr]:
        """The DENSITY node of each of its lines."""

    @abstractmethod
    def density_body(self, line: Line) -> Expr | None: ...

    @abstractmethod
    def facts_about(self, name: str) -> list[Expr]:
        """The properties of a variable, and the assumptions that mention it."""

    @property
    def has_densities(self) -> bool:
        return any(entry.kind is Kind.DENSITY for entry in self.entries)

    def replace(self, old: Entry, new: Entry) -> None:
        """Reading a definition has shown it to be a family or a density."""
        old.successor = new
        del self.plain[old.key], self.by_name[old.name]
        self.bases[old.key.base].remove(old)
        self.entries[self.entries.index(old)] = self.register(new)
        if new.pattern:
            self.name_family(new)
        self.by_name[new.name] = new

    def rename(self, entry: Entry, name: str) -> None:
        del self.by_name[entry.name]
        entry.name, self.by_name[name] = name, entry

    def member_before(self, entry: Entry) -> Entry | None:
        """The `x_0` that is declared apart from a family that starts at `x_1`."""
        if not entry.pattern or len(entry.ranges) != 1 or entry.ranges[0].first.op is not Op.NUMBER:
            return None
        name = entry.pattern.member(str(entry.ranges[0].first.value - 1))
        before = self.by_name.get(name)
        return before if before and not before.takes_arguments else None

    def parameter_keys(self, entry: Entry) -> list[Key]:
        return [key for key, _ in parameter_names(defining_line(entry))]

    def arity(self, entry: Entry) -> int:
        if entry.kind is Kind.FUNCTION:
            return len(entry.arguments)
        return len(self.parameter_keys(entry))

    def densities(self, entry: Entry) -> list[Density]:
        return [
            Density(head, self.density_body(line), tuple(line.ranges))
            for head, line in zip(self.heads(entry), entry.lines, strict=True)
        ]

    def is_of_a_density(self, name: str) -> bool:
        return any(
            item.name == name
            for entry in self.entries
            if entry.kind is Kind.DENSITY
            for head in self.heads(entry)
            for item in (*head.args[0].args, *head.args[1].args)
        )

    def stated_range(self, entry: Entry) -> tuple[Expr, Expr] | None:
        r"""The ends of `k \in \{1, \dots, K\}`."""
        if entry.member_of:
            return build.number(1), build.symbol(entry.member_of.name)
        facts = [fact for line in entry.lines for fact in line.facts]
        if entry.integer and [fact.name for fact in facts] == [">=", "<="]:
            return facts[0].args[1], facts[1].args[1]
        return None

    def carrier(self, name: str, body: Expr) -> str | None:
        """A name in `body` whose shape, range, law or density depends on `name`."""
        for node in walk(body):
            if name in node.shape.letters and node.op in (Op.SYMBOL, Op.IDENTITY, Op.ONES):
                return node.name or "I"
        for other in sorted(free_names(body) - {name}):
            if (entry := self.by_name.get(other)) is None:
                continue
            if any(name in free_names(end) for r in entry.ranges for end in (r.first, r.last)):
                return other
            if name in self.ancestors(other):
                return other
            for density in self.densities(entry) if entry.kind is Kind.DENSITY else ():
                stated = free_names(density.head)
                if density.definition and name in free_names(density.definition) - stated:
                    return other
        return None

    def ancestors(self, name: str) -> set[str]:
        """The names on which a variable's law depends, however indirectly."""
        found, waiting = set[str](), [name]
        while waiting:
            entry = self.by_name.get(waiting.pop())
            for law in entry.laws if entry else ():
                waiting += free_names(law.distribution) - found
                found |= free_names(law.distribution)
        return found

    def random_names(self, expr: Expr) -> list[str]:
        names = sorted(free_names(expr))
        return [name for name in names if name in self.by_name and self.by_name[name].random]

    def random_symbols(self, expr: Expr) -> list[Expr]:
        names = self.random_names(expr)
        return [node for node in walk(bare(expr)) if node.op is Op.SYMBOL and node.name in names]

    def laws_of(self, member: Expr) -> list[Expr]:
        """The distributions that a variable, member or slice may have."""
        found = []
        for law in self.by_name[member.name].laws if member.name in self.by_name else ():
            pairs = zip(law.indices, member.args, strict=False) if member.op is Op.SYMBOL else ()
            values = {index.name: bare(arg) for index, arg in pairs if index.op is Op.SYMBOL}
            found.append(substitute(law.distribution, values))
        return found
