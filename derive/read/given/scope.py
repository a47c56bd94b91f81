"""The declared names. Each is read when it is first needed, so lines may come in any order."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import product

from derive.read import limits
from derive.read.errors import CycleError, ReadError, combined
from derive.read.given import definitions, variables
from derive.read.given.evident import is_evident
from derive.read.names.bounded import with_declarations
from derive.read.names.entries import Entry, Form, Kind, Line
from derive.read.names.lines import classify
from derive.read.shapes import members, sets, statements
from derive.read.shapes.declarations import Declarations, Parameter, Template, defining_line
from derive.read.shapes.rules import line_reader
from derive.read.shapes.trees import bare, conjuncts
from derive.read.tokens.source import read_source
from derive.tree import (
    Context,
    Expr,
    Function,
    Op,
    Shape,
    Variable,
    build,
    free_names,
    substitute,
    walk,
)
from derive.tree.walk import fresh


@lru_cache(maxsize=64)
def read_scope(given: tuple[str, ...], macros: str, integers: frozenset[str]) -> Scope:
    if len(given) > limits.GIVEN_LINES:
        raise ReadError(f"A claim is limited to {limits.GIVEN_LINES:,} `given` lines.")
    lines, errors = list[Line](), list[ReadError]()
    for text in dict.fromkeys(given):
        try:
            lines += classify(read_source(text, macros))
        except ReadError as error:
            errors.append(error)
    if errors:
        raise combined(errors)
    return Scope(with_declarations(lines, integers))


class Scope(Declarations):
    def __init__(self, lines: list[Line]) -> None:
        super().__init__(lines)
        self.reading: list[Entry | Line] = []
        self.templates: dict[object, Template] = {}
        self.density_heads: dict[Entry, list[Expr]] = {}
        self.density_bodies: dict[Line, Expr] = {}
        owners = {line: entry for entry in self.entries for line in entry.lines}
        self.errors: list[ReadError] = []
        for line in lines:
            try:
                if line.form is Form.ASSUMPTION:
                    self._read_assumption(line)
                elif line in owners:
                    self._read(owners[line])
            except ReadError as error:
                self.errors.append(error)
                if line in owners:
                    owners[line].error = error
        self.context = Context() if self.errors else self._context()
        if self.has_sets and not self.errors:
            self.errors += self._narrowed_members()

    def _narrowed_members(self) -> Iterator[ReadError]:
        """The back ends take an assumption about a density's variable to narrow its range."""
        drawn = [e for e in self.entries if e.member_of and self.is_of_a_density(e.name)]
        for entry, line in product(drawn, self.lines):
            facts = [f for f in line.facts if all(node.op is not Op.DENSITY for node in walk(f))]
            if line not in entry.lines and any(entry.name in free_names(f) for f in facts):
                yield line.source.error(
                    line.body,
                    f"`{entry.name}` is a variable of a density, so it runs over its whole set."
                    r" Add `\text{ for all }`, or declare another member to assume this of.",
                )

    @contextmanager
    def _entering(self, item: Entry | Line) -> Iterator[None]:
        if item in self.reading:
            names = [
                e.name for e in self.reading[self.reading.index(item) :] if isinstance(e, Entry)
            ]
            line = item if isinstance(item, Line) else item.lines[-1]
            raise _cycle(names, line)
        self.reading.append(item)
        try:
            yield
        finally:
            self.reading.pop()

    def require(self, entry: Entry) -> None:
        is_chain = entry.kind is Kind.VARIABLE and entry.shape is not None and entry.pattern
        if not entry.is_read and not (is_chain and entry in self.reading):
            self._read(entry)

    def _read(self, entry: Entry) -> None:
        if entry.error:
            raise entry.error
        if entry.is_read or entry.kind is Kind.DENSITY:
            return
        with self._entering(entry):
            try:
                if entry.kind is Kind.SET:
                    size = build.symbol(entry.name)
                    entry.lines[0].facts = [build.relation(">=", size, build.number(1))]
                elif entry.kind is Kind.VARIABLE:
                    variables.read_variable(self, entry)
                elif entry.kind is Kind.FUNCTION:
                    variables.read_function(self, entry, entry.lines[0])
                else:
                    definitions.read_definition(self, entry)
            except ReadError:
                entry.laws = ()  # it is read afresh later
                raise
        entry.is_read = True
        if successor := entry.successor:
            successor.shape, successor.is_read = entry.shape, True

    def shape_of(self, entry: Entry) -> Shape | None:
        if entry.shape is None and entry not in self.reading:
            self._read(entry)
        return entry.shape

    def _read_assumption(self, line: Line) -> None:
        if line.is_read:
            return
        with self._entering(line):
            p = line_reader(self, line)
            with p.complaining():
                said = statements.statement(p, p.tree(line.body), is_given=True)
                line.parsed = members.with_totals(p, p.finish(said))
            statements.check_placement(p, line.parsed)
            if any(node.op is Op.UNKNOWN for node in walk(line.parsed)):
                raise p.error("`?` belongs in a statement.", line.body)
            ranges = p.indices.free_ranges() if p.indices.free else []
            for fact in _parts(bare(line.parsed)):
                if self._take_as_property(fact):
                    line.qualifies.add(fact.args[0].name)
                    continue
                used = [r for r in ranges if r.index.name in free_names(fact)]
                fact = sets.for_all(fact, used)
                line.facts.append(_with_bound_names(fact, len(used)))
        line.is_read = True

    def _take_as_property(self, fact: Expr) -> bool:
        r"""`A \text{ symmetric}` on a line of its own is as good as in A's declaration."""
        if fact.op is not Op.HAS_PROPERTY or fact.name == "integer":
            return False
        subject = fact.args[0]
        is_matrix = subject.shape.is_square and not subject.shape.is_scalar
        if subject.op is not Op.SYMBOL or subject.args or not is_matrix:
            return False
        entry = self.by_name[subject.name]
        entry.properties = variables.closed({*entry.properties, fact.name}, entry.shape)
        return True

    def template(
        self, entry: Entry, parameters: tuple[Parameter, ...], opaque: dict[Entry, Expr]
    ) -> Template:
        key = defining_line(entry), parameters, tuple(opaque.items())
        if key not in self.templates:
            with self._entering(defining_line(entry)):
                self.templates[key] = definitions.read_template(self, entry, parameters, opaque)
        return self.templates[key]

    def heads(self, entry: Entry) -> list[Expr]:
        if entry not in self.density_heads:
            heads = [definitions.read_head(self, entry, line) for line in entry.lines]
            self.density_heads[entry] = heads
        return self.density_heads[entry]

    def density_body(self, line: Line) -> Expr | None:
        if line.form is Form.DEFINITION and line not in self.density_bodies:
            with self._entering(line):
                self.density_bodies[line] = definitions.read_density_body(self, line)
        return self.density_bodies.get(line)

    def facts_about(self, name: str) -> list[Expr]:
        entry = self.by_name[name]
        owners = {line: owner for owner in self.entries for line in owner.lines}
        for line in self.lines:
            # A line that rests on the definition now being read cannot also restrict it.
            with suppress(CycleError):
                if line.form is Form.ASSUMPTION:
                    self._read_assumption(line)
                elif line.form is not Form.DEFINITION and line in owners:
                    self._read(owners[line])
        assert entry.shape
        symbol = build.symbol(name, entry.shape)
        words = ["integer"] * entry.integer + sorted(entry.properties)
        facts = [sets.has_property(str(word), symbol) for word in words if not entry.ranges]
        return facts + [fact for fact in self._assumptions() if name in free_names(fact)]

    def _assumptions(self) -> list[Expr]:
        letters = [entry for entry in self.entries if not entry.lines]
        facts = [build.relation(">=", build.symbol(e.name), build.number(1)) for e in letters]
        facts += [fact for line in self.lines for fact in line.facts]
        known = set(facts)
        for line in self.lines:
            facts += [
                fact
                for fact in line.implied
                if not self.random_names(fact) and not is_evident(fact, known, self.by_name)
            ]
        return list(dict.fromkeys(facts))

    def _context(self) -> Context:
        place = {line: number for number, line in enumerate(self.lines)}
        entries = sorted(
            self.entries, key=lambda e: min(map(place.__getitem__, e.lines), default=-1)
        )
        lines = [line for entry in entries if entry.kind is Kind.DENSITY for line in entry.lines]
        found = [
            d for entry in entries if entry.kind is Kind.DENSITY for d in self.densities(entry)
        ]
        ordered = sorted(zip(lines, found, strict=True), key=lambda pair: place[pair[0]])
        return Context(
            {e.name: variable(e) for e in entries if _is_variable(e)},
            {
                e.name: Function(e.name, e.arguments, e.shape, e.properties, e.ranges)
                for e in entries
                if e.kind is Kind.FUNCTION and e.shape and not e.sets
            },
            tuple(density for _, density in ordered),
            tuple(self._assumptions()),
        )


def _is_variable(e: Entry) -> bool:
    return e.kind in (Kind.VARIABLE, Kind.SET) or (e.kind is Kind.FUNCTION and bool(e.sets))


def variable(e: Entry) -> Variable:
    assert e.shape
    return Variable(e.name, e.shape, e.integer, e.properties, e.ranges, e.random, e.iid, e.laws)


def _parts(statement: Expr) -> list[Expr]:
    """An assumption as separate relations, each under its own `for`."""
    if statement.op is Op.FOR_ALL:
        body, *rest = statement.args
        return [statement.with_args((part, *rest)) for part in _parts(body)]
    parts = conjuncts(statement)
    return parts if parts == [statement] else [piece for part in parts for piece in _parts(part)]


def _with_bound_names(fact: Expr, count: int) -> Expr:
    """Give the free indices that the outer FOR_ALLs now bind the names of bound ones."""
    if not count:
        return fact
    body, index, *ends = fact.args
    new = fresh(index, free_names(body))
    return fact.with_args(
        (substitute(_with_bound_names(body, count - 1), {index.name: new}), new, *ends)
    )


def _cycle(names: list[str], line: Line) -> CycleError:
    place = line.source.place(line.head.part)
    if len(names) > 1:
        listed = " and ".join(f"`{name}`" for name in names[:4])
        return CycleError(f"{listed} depend on one another. Declare one with `\\in`.", place)
    name = line.source.quote(line.head.part)
    mend = "For a recursion, declare it with `\\in`, and state the step with `=`."
    if line.form is Form.LAW:
        mend = "Only a family's law may, and its shape must then be declared with `\\in`."
    return CycleError(f"`{name}` depends on itself. {mend}", place)
