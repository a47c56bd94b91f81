"""The declared names. Each is read when it is first needed, so lines may come in any order."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from derive.read import limits
from derive.read.errors import CycleError, ReadError
from derive.read.given import definitions, variables
from derive.read.given.definitions import Parameter, Template
from derive.read.given.evident import is_evident
from derive.read.given.lines import Form, Line, classify
from derive.read.given.table import Table
from derive.read.grammar import algebra, densities, sets, statements
from derive.read.grammar.parser import Parser
from derive.read.grammar.sizing import is_unknown
from derive.read.grammar.trees import bare, conjuncts
from derive.read.names import Entry, Key, Kind
from derive.read.tokens.source import read_source
from derive.tree import (
    Context,
    Density,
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
def read_scope(given: tuple[str, ...], macros: str) -> Scope:
    if len(given) > limits.GIVEN_LINES:
        raise ReadError(f"A claim is limited to {limits.GIVEN_LINES:,} `given` lines.")
    texts = dict.fromkeys(given)
    return Scope([line for text in texts for line in classify(read_source(text, macros))])


class Scope(Table):
    def __init__(self, lines: list[Line]) -> None:
        super().__init__(lines)
        self.reading: list[Entry | Line] = []
        self.templates: dict[object, Template] = {}
        self.density_heads: dict[Entry, list[Expr]] = {}
        self.density_bodies: dict[Line, Expr] = {}
        owners = {line: entry for entry in self.entries for line in entry.lines}
        for line in lines:
            if line.form is Form.ASSUMPTION:
                self._read_assumption(line)
            elif line in owners:
                self._read(owners[line])
        self.context = self._context()

    @property
    def has_densities(self) -> bool:
        return any(entry.kind is Kind.DENSITY for entry in self.entries)

    def parser(self, line: Line) -> Parser:
        p = Parser(self, line.source)
        p.uses, p.called = line.uses, line.called
        return p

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

    def require(self, entry: Entry, p: Parser) -> None:
        p.uses.add(entry)
        is_chain = entry.kind is Kind.VARIABLE and entry.shape is not None and entry.pattern
        if not entry.is_read and not (is_chain and entry in self.reading):
            self._read(entry)

    def _read(self, entry: Entry) -> None:
        if entry.is_read or entry.kind is Kind.DENSITY:
            return
        with self._entering(entry):
            try:
                if entry.kind is Kind.VARIABLE:
                    variables.read_variable(self, entry)
                elif entry.kind is Kind.FUNCTION:
                    variables.read_function(self, entry, entry.lines[0])
                else:
                    definitions.read_definition(self, entry)
            except CycleError:
                entry.laws = ()  # it is read afresh later
                raise
        entry.is_read = True
        if successor := entry.successor:
            successor.shape, successor.is_read = entry.shape, True

    def replace(self, old: Entry, new: Entry) -> None:
        """Reading a definition has shown it to be a family or a density."""
        old.successor = new
        del self.plain[old.key], self.by_name[old.name]
        self.bases[old.key.base].remove(old)
        self.entries[self.entries.index(old)] = self.register(new)
        if new.pattern:
            self.name_family(new)
        self.by_name[new.name] = new

    def shape_of(self, entry: Entry) -> Shape | None:
        if entry.shape is None and entry not in self.reading:
            self._read(entry)
        return entry.shape

    def _read_assumption(self, line: Line) -> None:
        if line.is_read:
            return
        with self._entering(line):
            p = self.parser(line)
            with p.complaining():
                line.parsed = p.finish(statements.statement(p, line.body, is_given=True))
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

    def member_before(self, entry: Entry) -> Entry | None:
        """The `x_0` that is declared apart from a family that starts at `x_1`."""
        if not entry.pattern or len(entry.ranges) != 1 or entry.ranges[0].first.op is not Op.NUMBER:
            return None
        name = entry.pattern.member(str(entry.ranges[0].first.value - 1))
        before = self.by_name.get(name)
        return before if before and not before.takes_arguments else None

    def parameter_keys(self, entry: Entry) -> list[Key]:
        return [key for key, _ in definitions.parameter_names(definitions.defining_line(entry))]

    def arity(self, entry: Entry) -> int:
        if entry.kind is Kind.FUNCTION:
            return len(entry.arguments)
        return len(self.parameter_keys(entry))

    def template(
        self, entry: Entry, parameters: tuple[Parameter, ...], opaque: dict[Entry, Expr]
    ) -> Template:
        key = definitions.defining_line(entry), parameters, tuple(opaque.items())
        if key not in self.templates:
            with self._entering(definitions.defining_line(entry)):
                self.templates[key] = definitions.read_template(self, entry, parameters, opaque)
        return self.templates[key]

    def meaning(self, p: Parser, entry: Entry, args: list[Expr]) -> Expr:
        """A definition at these indices and then arguments."""
        given = [p.sizing.current(arg) for arg in args[len(entry.ranges) :]]
        for arg in given:
            if is_unknown(arg.shape):
                raise p.error_in(arg, "State the size of this argument, as in `I_n`.")
        parameters = tuple(Parameter(arg.shape, p.is_integer(arg)) for arg in given)
        symbols, body, called = self.template(entry, parameters, p.opaque)
        p.called.update({line: read for line, read in called.items() if line not in p.called})
        values = {symbol.name: arg for symbol, arg in zip(symbols, args, strict=True)}
        for node in walk(body) if given and self.has_densities else ():
            for item in (*node.args[0].args, *node.args[1].args) if node.op is Op.DENSITY else ():
                new = values.get(item.name, item)
                is_same = new.name.partition("#")[0] == item.name.partition("#")[0]
                if new is not item and (new.op is not Op.SYMBOL or not is_same):
                    message = f"`{entry.name}` holds a density, so it takes its own variable only."
                    raise p.error_in(new, message)
        return substitute(body, values)

    def heads(self, entry: Entry) -> list[Expr]:
        if entry not in self.density_heads:
            heads = [definitions.read_head(self, entry, line) for line in entry.lines]
            self.density_heads[entry] = heads
        return self.density_heads[entry]

    def _density_body(self, line: Line) -> Expr | None:
        if line.form is Form.DEFINITION and line not in self.density_bodies:
            with self._entering(line):
                self.density_bodies[line] = definitions.read_density_body(self, line)
        return self.density_bodies.get(line)

    def _densities(self, entry: Entry) -> list[Density]:
        return [
            Density(head, self._density_body(line), tuple(line.ranges))
            for head, line in zip(self.heads(entry), entry.lines, strict=True)
        ]

    def density_as_function(self, p: Parser, entry: Entry, inside: range) -> Expr | None:
        """A density that one formula defines, at values other than its own variables."""
        (head, *others), line = self.heads(entry), entry.lines[0]
        own = (*head.args[0].args, *head.args[1].args)
        if others or line.form is not Form.DEFINITION or any(item.args for item in own):
            return None
        left, right = densities.split_condition(p, inside)
        parts = [piece for part in (left, right) if part for piece in p.source.split(part, ",")]
        if (
            len(parts) != len(own)
            or p.source.find(inside, (";", ":"))
            or p.texts[inside.start] == r"\cdot"
        ):
            return None
        given = [p.read(part) for part in parts]
        body = self._density_body(line)
        if all(arg in own for arg in given) or not body or _holds(body, Op.DENSITY):
            return None
        values = {}
        for item, arg in zip(own, given, strict=True):
            if (fitted := algebra.shaped(p, arg, item.shape)) is None:
                raise algebra.misfit(p, "The argument must have the variable's shape", item, arg)
            values[item.name] = bare(fitted)
        return substitute(body, values)

    def is_of_a_density(self, name: str) -> bool:
        return any(
            item.name == name
            for entry in self.entries
            if entry.kind is Kind.DENSITY
            for head in self.heads(entry)
            for item in (*head.args[0].args, *head.args[1].args)
        )

    def facts_about(self, name: str) -> list[Expr]:
        """The properties of a variable, and the assumptions that mention it."""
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

    def stated_range(self, entry: Entry) -> tuple[Expr, Expr] | None:
        r"""The ends of `k \in \{1, \dots, K\}`."""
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
            for density in self._densities(entry) if entry.kind is Kind.DENSITY else ():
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
            d for entry in entries if entry.kind is Kind.DENSITY for d in self._densities(entry)
        ]
        ordered = sorted(zip(lines, found, strict=True), key=lambda pair: place[pair[0]])
        return Context(
            {e.name: variable(e) for e in entries if e.kind is Kind.VARIABLE},
            {
                e.name: Function(e.name, e.arguments, e.shape, e.properties, e.ranges)
                for e in entries
                if e.kind is Kind.FUNCTION and e.shape
            },
            tuple(density for _, density in ordered),
            tuple(self._assumptions()),
        )


def variable(e: Entry) -> Variable:
    assert e.shape
    return Variable(e.name, e.shape, e.integer, e.properties, e.ranges, e.random, e.iid, e.laws)


def _holds(expr: Expr, op: Op) -> bool:
    return any(node.op is op for node in walk(expr))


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
