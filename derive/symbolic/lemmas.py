"""Instantiating a lemma: its variables are matched against the goal, and its assumptions shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from derive.evidence import CONVERGENT
from derive.symbolic.order.domain import needs
from derive.symbolic.order.terms import conjuncts, contains, dependencies, has
from derive.symbolic.translate.calculus import TIED
from derive.tree import (
    Context,
    Expr,
    Lemma,
    Op,
    Property,
    Shape,
    Size,
    Variable,
    build,
    free_names,
    walk,
)
from derive.tree import substitute as substituted
from derive.tree.means import ABOUT_LAWS, AVERAGES, MOMENTS, TOTALS, unaveraged
from derive.tree.walk import SCOPES, bound_variables, premises

Prove = Callable[[Expr, Context], object]
_MOST_INSTANCES = 6
_TYING = frozenset({Property.SYMMETRIC, Property.DIAGONAL, *TIED})
_STATEMENTS = {Op.AND, Op.CHAIN, Op.IMPLIES, Op.IFF, Op.RELATION, Op.FOR_ALL, Op.UP_TO_CONSTANT}


@dataclass
class Match:
    lemma: Context
    values: dict[str, Expr] = field(default_factory=dict)
    sizes: dict[str, Size] = field(default_factory=dict)

    def is_open(self, name: str) -> bool:
        """Families, functions and random variables stand only for their namesakes."""
        variable = self.lemma.variables.get(name)
        return variable is not None and not variable.ranges and not variable.random

    def bind(self, name: str, shape: Shape, value: Expr) -> bool:
        for own, other in zip(shape, value.shape, strict=True):
            letter = min(own.letters, default="")
            if own == Size.of(letter) and self.sizes.setdefault(letter, other) != other:
                return False
        return self.values.setdefault(name, value) == value

    def unify(self, pattern: Expr, node: Expr, bound: dict[str, str]) -> bool:
        if pattern.op is Op.SYMBOL and pattern.name in bound:
            return node.op is Op.SYMBOL and node.name == bound[pattern.name]
        if pattern.op is Op.SYMBOL and self.is_open(pattern.name):
            inside = not free_names(node).isdisjoint(bound.values())
            return not inside and self.bind(pattern.name, pattern.shape, node)
        if pattern.op is Op.TRANSPOSE and node.op is not Op.TRANSPOSE:
            return False
        if (pattern.op, pattern.name, pattern.value) != (node.op, node.name, node.value):
            return False
        pairs = zip(bound_variables(pattern), bound_variables(node), strict=False)
        inner = {**bound, **{a.name: b.name for a, b in pairs}}
        return len(pattern.args) == len(node.args) and all(
            self.unify(a, b, inner) for a, b in zip(pattern.args, node.args, strict=True)
        )

    def size(self, size: Size) -> Size:
        total = Size(())
        for names, count in size.terms:
            term = Size.of(count)
            for name in names:
                term = term.times(self.sizes.get(name, Size.of(name)))
            total = total.plus(term)
        return total

    def shape(self, shape: Shape) -> Shape:
        return Shape(*map(self.size, shape))

    def applied(self, node: Expr) -> Expr:
        def resized(inner: Expr) -> Expr:
            return Expr(
                inner.op, map(resized, inner.args), self.shape(inner.shape), inner.name, inner.value
            )

        return substituted(resized(node), self.values)

    def complete(self, context: Context) -> bool:
        """Let each variable that is still open stand for its namesake, and check all shapes."""
        for name, variable in self.lemma.variables.items():
            own = context.variables.get(name)
            if not own or own.integer or name in self.values or not self.is_open(name):
                continue
            if own.ranges or not self.bind(name, variable.shape, build.symbol(name, own.shape)):
                return False
        letters = {n for v in self.lemma.variables.values() for n in v.shape.letters}
        for name in letters & self.values.keys():
            value = self.values[name]
            if value.op is Op.SYMBOL and not value.args:
                self.sizes.setdefault(name, Size.of(value.name))
            if build.size(self.size(Size.of(name))) != value:
                return False
        self.values |= {name: build.size(size) for name, size in self.sizes.items()}
        return (
            all(self._fits(variable, context) for variable in self.lemma.variables.values())
            and all(
                context.functions.get(name) == function
                and not self._moved(function.shape, *function.arguments)
                for name, function in self.lemma.functions.items()
            )
            and all(density in context.densities for density in self.lemma.densities)
        )

    def _moved(self, *shapes: Shape) -> bool:
        return any(self.shape(shape) != shape for shape in shapes)

    def _fits(self, variable: Variable, context: Context) -> bool:
        if (value := self.values.get(variable.name)) is not None:
            # Random values would change the meaning of the lemma's expectations.
            random = any(
                context.variables[n].random for n in free_names(value) if n in context.variables
            )
            means = any(v.random for v in self.lemma.variables.values())
            return value.shape == self.shape(variable.shape) and not (random and means)
        own = context.variables.get(variable.name)
        if own is None or own.shape != self.shape(variable.shape):
            return False
        laws = [(self.applied(law.distribution), law.indices, law.ranges) for law in variable.laws]
        ends = [(self.applied(r.first), self.applied(r.last)) for r in variable.ranges]
        return (
            own.properties >= variable.properties
            and own.integer >= variable.integer
            and (own.random, own.iid) == (variable.random, variable.iid)
            and [(r.first, r.last) for r in own.ranges] == ends
            and [(law.distribution, law.indices, law.ranges) for law in own.laws] == laws
        )

    def obligations(self) -> Iterator[Expr]:
        for name, value in self.values.items():
            variable = self.lemma.variables.get(name, Variable(name))
            qualities = sorted(variable.properties) + ["integer"] * (
                variable.integer and name not in self.sizes
            )
            yield from (Expr(Op.HAS_PROPERTY, (value,), name=str(quality)) for quality in qualities)
            yield from needs(value)  # it may come from a sum that is empty
        yield from map(self.applied, self.lemma.assumptions)


def _subjects(statement: Expr) -> Iterator[Expr]:
    for arg in statement.args:
        if arg.op in _STATEMENTS:
            yield from _subjects(arg)
        elif statement.op is not Op.FOR_ALL and arg.args:
            yield arg


def _always_evaluated(node: Expr) -> Iterator[Expr]:
    """The parts that have a value wherever the node has one."""
    yield node
    if node.op not in {*SCOPES, *AVERAGES, Op.CASES, Op.OR, Op.IMPLIES, Op.IFF}:
        for arg in node.args:
            yield from _always_evaluated(arg)


def _free_nodes(node: Expr) -> Iterator[Expr]:
    """The subexpressions that mention nothing bound around them, and have a value."""
    inner = {v.name for n in walk(node) for v in bound_variables(n)} - free_names(node)
    cases = (case for n in walk(node) if n.op is Op.CASES for case in walk(n))
    doubtful = {case for case in cases if needs(case)}
    doubtful = doubtful.difference(_always_evaluated(node)) if doubtful else doubtful
    nodes = (n for n in walk(node) if n.op not in _STATEMENTS and n not in doubtful)
    return (n for n in nodes if inner.isdisjoint(free_names(n)))


def instances(lemma: Lemma, goal: Expr, context: Context, prove: Prove) -> list[Expr]:
    """Instances of the lemma's statement that hold in this context and may bear on the goal."""
    subjects, nodes = list(_subjects(lemma.statement)), list(_free_nodes(goal))
    tries = [(pattern, node) for pattern in subjects for node in nodes if pattern.op is node.op]
    # The goal is claimed only where it is defined.
    converging = (has(CONVERGENT, node) for node in _always_evaluated(goal))
    granted = {*context.assumptions, *needs(goal), *converging}
    found: dict[Expr, bool] = {}
    for pair in [None, *tries]:
        match = Match(lemma.context)
        if (pair and not match.unify(*pair, {})) or not match.complete(context):
            continue
        statement = match.applied(lemma.statement)
        if (
            statement not in found
            and len(found) < _MOST_INSTANCES
            and _keeps_meaning(lemma, match, context)
        ):
            found[statement] = all(
                need in granted or prove(need, context) for need in match.obligations()
            )
    held = [statement for statement, holds in found.items() if holds]
    if not contains(build.group(lemma.statement, *lemma.context.assumptions), ABOUT_LAWS):
        return held
    return [build.conjunction(*_at_each_outcome(s, context, prove)) for s in held]


def _at_each_outcome(statement: Expr, context: Context, prove: Prove) -> Iterator[Expr]:
    """Beside a mean, a premise on a random variable was assumed of all outcomes, not of one."""
    random = {name for name, variable in context.variables.items() if variable.random}
    for part in conjuncts([statement]):
        claims = (node for node in walk(part) if node.op in (Op.IMPLIES, Op.IFF))
        if not any(random & unaveraged(p) for claim in claims for p in premises(claim)):
            yield part
        elif part.op in (Op.IMPLIES, Op.IFF):
            for premise, conclusion in zip(premises(part), part.args[::-1], strict=False):
                if prove(premise, context):
                    yield from _at_each_outcome(conclusion, context, prove)


def _keeps_meaning(lemma: Lemma, match: Match, context: Context) -> bool:
    """Whether each operator that runs over a variable without binding it is left as it was."""
    nodes = [n for part in (lemma.statement, *lemma.context.assumptions) for n in walk(part)]
    if any(n.op in (Op.UP_TO_CONSTANT, Op.PROPORTIONAL, Op.UP_TO_ORDER) for n in nodes):
        return False
    random = {name for name, variable in context.variables.items() if variable.random}
    has_means = any(n.op in MOMENTS for n in nodes)
    if has_means and any(random & free_names(value) for value in match.values.values()):
        return False
    varied = {name for n in nodes if n.op is Op.DERIVATIVE for name in free_names(n.args[1])}
    # Substitution keeps a plain variable of a derivative apart, but not a member of a family.
    families = {name for name in varied if lemma.context.variables.get(name, Variable(name)).ranges}
    if any(_varies_with(value, families) for value in match.values.values()):
        return False
    # Nor does it reach a variable that a value depends on unseen.
    unseen = (dependencies(v, context) - free_names(v) for v in match.values.values())
    if any(varied & names for names in unseen):
        return False
    if any(_structure(name, lemma.context) != _structure(name, context) for name in varied):
        return False
    lists = [n.args[1] for n in nodes if n.op in TOTALS]
    lists += [side for line in lemma.context.densities for side in line.head.args[:2]]
    ranging = {item.name for part in lists for item in part.args}
    definitions = (line.definition for line in lemma.context.densities if line.definition)
    fixed = frozenset[str]().union(*map(free_names, (*lists, *definitions)))
    for name, value in match.values.items():
        is_itself = value.op is Op.SYMBOL and value.name == name
        if not is_itself and (name in fixed or _varies_with(value, ranging)):
            return False
    return all(_range(name, lemma.context) == _range(name, context) for name in ranging)


def _structure(name: str, context: Context) -> frozenset[Property]:
    """The properties that tie a matrix's entries together, and so change a gradient by it."""
    return context.variables.get(name, Variable(name)).properties & _TYING


def _varies_with(value: Expr, names: set[str]) -> bool:
    has_density = any(node.op is Op.DENSITY for node in walk(value))  # which may hide them
    return bool(names) and (has_density or not names.isdisjoint(free_names(value)))


def _range(name: str, context: Context) -> tuple[Variable | None, set[Expr]]:
    """All that decides which values a variable runs through."""
    bounds = (known for known in conjuncts(context.assumptions) if name in free_names(known))
    return context.variables.get(name), {
        b for b in bounds if not contains(b, {*AVERAGES, Op.DENSITY})
    }
