"""Setting up a calculation: what the context and the goal's own definedness let it assume."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from derive.symbolic.form.cases import Case, Split
from derive.symbolic.form.facts import ABOVE, NONZERO, NOT_BELOW, NULL, Facts
from derive.symbolic.form.linalg import determinant
from derive.symbolic.form.matrices import Matrix, at, enclosed, scalar, size
from derive.symbolic.form.poly import Kind, Poly, Unsupported, constant, linear_in
from derive.symbolic.form.scope import facts, index, scope
from derive.symbolic.form.structure import diagonal_entry, kronecker_factors, learn_invertible
from derive.symbolic.order import prove_order
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    dependencies,
    has,
    has_jumps,
    positive,
)
from derive.symbolic.rewrite.goals import Blocks, zeros
from derive.symbolic.translate import algebra, calculus, random
from derive.symbolic.translate.algebra import SIGNS
from derive.symbolic.translate.calculus import TIED, running
from derive.symbolic.translate.consequences import consequences
from derive.symbolic.translate.labels import labels
from derive.symbolic.translate.openness import is_open, is_symmetric, nearby, simple_bound
from derive.symbolic.translate.render import Renderer
from derive.symbolic.translate.translator import Rule, Translator
from derive.tree import (
    Context,
    Expr,
    Op,
    Property,
    Variable,
    build,
    free_names,
    walk,
)
from derive.tree.kinks import has_kinks
from derive.tree.laws import DISCRETE
from derive.tree.means import TOTALS
from derive.tree.walk import SCOPES, varied

RULES = algebra.RULES | calculus.RULES | random.RULES
_HEAVY = {Op.INVERSE, Op.PSEUDOINVERSE, Op.DETERMINANT, Op.NORM, Op.DERIVATIVE, Op.EXPECTATION}
# Their parts need not be defined, or not at the free variables' own values.
_GUARDED = {*SCOPES, Op.CASES, *TOTALS, Op.PROBABILITY}


@dataclass(frozen=True)
class Equation:
    """A matrix that is zero, for all values of some indices."""

    zero: Matrix
    patterns: tuple[Poly, ...] = ()


@dataclass(frozen=True)
class Setting:
    to: Translator
    given: Sequence[Expr]
    cases: Sequence[Case]
    diagonalized: frozenset[str]

    def equations(self) -> Iterator[Equation]:
        yield from (Equation(case.zero) for case in self.cases if case.zero)
        for clause in self.given:
            with suppress(Unsupported, Split):
                yield from _equations(self.to, clause, ())


def clauses(statement: Expr) -> Iterator[Expr]:
    if statement.op in (Op.AND, Op.CHAIN):
        for part in statement.args:
            yield from clauses(part)
    elif statement.op is Op.FOR_ALL:
        yield from (
            statement.with_args((c, *statement.args[1:])) for c in clauses(statement.args[0])
        )
    else:
        yield statement


@contextmanager
def setting(
    goal: Expr,
    context: Context,
    cases: Sequence[Case] = (),
    *,
    explicit: bool = False,
    rules: Mapping[Op, Rule] = RULES,
) -> Iterator[Setting]:
    given = [clause for statement in context.assumptions for clause in clauses(statement)]
    given = [clause for clause in given if not _may_be_vacuous(clause, context)]
    with scope(_declared(context, given, goal, cases), explicit=explicit):
        to = Translator(context, rules)
        mentioned = to.depends(goal)
        # A long condition tells something only about a goal that has all its names.
        bearing = [c for c in given if free_names(c) <= mentioned or _is_short(c)]
        kinked = _kinked_variables(build.group(goal, *bearing))
        for clause in nearby(replace(context, assumptions=tuple(bearing)), kinked).assumptions:
            with suppress(Unsupported, Split):
                _learn(to, clause, ())
        for variable in context.variables.values():
            with suppress(Unsupported, Split):
                _learn_support(to, variable)
        for case in cases:
            facts().learn(case.quantity, case.sign)
        to = Translator(context, rules, _pinned(context))
        for clause in [goal, *(c for c in bearing if c.op is Op.RELATION)]:
            _learn_definedness(to, clause, kinked, set())
        vectors = (free_names(n) for n in walk(goal) if n.op is Op.DIAGONAL_MATRIX)
        yield Setting(to, given, cases, frozenset().union(*vectors))


def _kinked_variables(expr: Expr) -> frozenset[str]:
    """Those by which something with a kink is differentiated."""
    return frozenset(varied(n) for n in walk(expr) if n.op is Op.DERIVATIVE and has_kinks(n))


def _may_be_vacuous(clause: Expr, context: Context) -> bool:
    """Whether it has a `for` whose index it does not use, and whose range may be empty."""
    if clause.op is not Op.FOR_ALL:
        return False
    body, i, first, last = clause.args
    if i.name in free_names(body):
        return _may_be_vacuous(body, context)
    return not Signs(context).at_least(last, first) or _may_be_vacuous(body, context)


def _is_short(clause: Expr) -> bool:
    return clause.name == "=" or not any(node.op in _HEAVY for node in walk(clause))


def _declared(context: Context, given: list[Expr], goal: Expr, cases: Sequence[Case]) -> Facts:
    variables = context.variables.values()
    free = {
        v.name
        for v in variables
        if not (
            v.integer or v.properties & {*TIED, Property.ORTHOGONAL} or (v.random and not v.laws)
        )
    }
    closed = [clause for clause in given if not is_open(clause, context)]
    ends = [simple_bound(clause) for clause in closed]
    for clause, end in zip(closed, ends, strict=True):
        # One end of an interval leaves a variable room, unless the other end is the same.
        if end is None or ends.count(end) > 1:
            free -= dependencies(clause, context)
    # A root needs a symmetric matrix, which may be so only where a factor vanishes.
    for rooted in (node.args[0] for node in walk(goal) if node.op is Op.MATRIX_ROOT):
        if rooted.op is not Op.SYMBOL and not is_symmetric(rooted, context):
            free -= dependencies(rooted, context)
    pinned = frozenset().union(*(case.quantity.names for case in cases if case.sign == NULL))
    # A case such as a x² ≥ 0 may hold at one value of x, and nowhere near it.
    weak = (c.quantity for c in cases if c.sign & NULL and not _is_shifted_variable(c.quantity))
    pinned = pinned.union(*(quantity.names & _kinked_variables(goal) for quantity in weak))
    return Facts(
        parameters=frozenset(v.name for v in variables if not v.random).union(context.functions),
        integers=frozenset(v.name for v in variables if v.integer),
        properties={v.name: v.properties for v in variables if v.properties},
        free=frozenset(free - pinned),
        pinned=pinned,
        # A factor that is almost never 0 may still be 0.
        continuous=not has_jumps(goal) and goal.op is not Op.PROPORTIONAL,
        choices=labels(given, context),
        is_definite=partial(_is_definite, context, goal),
    )


def _is_shifted_variable(poly: Poly) -> bool:
    rest = poly - poly.constant_term
    return rest.is_a(Kind.VARIABLE) or (-rest).is_a(Kind.VARIABLE)


def _definite_spreads(node: Expr) -> Iterator[Expr]:
    """That the covariances are definite of the normal densities that the node always needs."""
    if node.op is Op.PDF and node.args[1].name == "normal":
        spread = node.args[1].args[1]
        if not spread.shape.is_scalar and spread.op is Op.SYMBOL and not spread.args:
            yield has(Property.POSITIVE_DEFINITE, spread)
    elif node.op not in (*SCOPES, Op.CASES):
        for arg in node.args:
            yield from _definite_spreads(arg)


def _is_definite(context: Context, goal: Expr, matrix: Matrix) -> bool:
    if matrix.is_scalar and facts().positive(matrix.scalar):
        return True
    if parts := kronecker_factors(matrix):
        return all(_is_definite(context, goal, part) for part in parts)
    tree = Renderer(context).matrix(Blocks(matrix.rows, matrix.columns, tuple(zeros(matrix))))
    claim = positive(tree) if matrix.is_scalar else has(Property.POSITIVE_DEFINITE, tree)
    return bool(prove_order(claim, context.assuming(*_definite_spreads(goal))))


def _pinned(context: Context) -> dict[str, Matrix]:
    """The integers whose bounds leave them one value."""
    pinned = {}
    for bound, _ in facts().bounds:
        atoms = list(bound.atoms())
        if len(atoms) == 1 and atoms[0].kind is Kind.VARIABLE and not atoms[0].args:
            value = bound.constant_term
            if bound == -atoms[0].poly + value and facts().sign(bound) == NULL:
                pinned[atoms[0].head.name] = scalar(constant(value))
    return {name: value for name, value in pinned.items() if context.variables[name].integer}


def _learn(to: Translator, clause: Expr, patterns: tuple[Poly, ...]) -> None:
    if clause.op is Op.FOR_ALL:
        inner, i = running(to, *clause.args[1:])
        _learn(inner, clause.args[0], (*patterns, i))
    elif clause.op is Op.HAS_PROPERTY and clause.name in (
        Property.INVERTIBLE,
        Property.POSITIVE_DEFINITE,
    ):
        if all(facts().nonnegative(i.args[1] - i.args[0]) for i in patterns):
            learn_invertible(to(clause.args[0]))
    elif clause.op is Op.RELATION and clause.args[0].shape.is_scalar:
        sign = SIGNS.get(clause.name, ABOVE if clause.name == "succ" else NOT_BELOW)
        gap = to.scalar(clause.args[0]) - to.scalar(clause.args[1])
        if sign == NULL:
            if not patterns and facts().is_whole(gap):
                facts().learn(gap, NOT_BELOW)
                facts().learn(-gap, NOT_BELOW)
        elif patterns:
            _learn_of_entries(to, gap, sign, patterns)
        else:
            facts().learn(gap, sign)
    elif clause.op is Op.RELATION and clause.name == "succ" and not patterns:
        a, b = clause.args
        gap_matrix = to(a) if b.op is Op.ZEROS else to(a) - to(b)
        learn_invertible(gap_matrix)
        if len(gap_matrix.rows) == 1:
            facts().learn(determinant(gap_matrix), ABOVE)
            i = index(size(gap_matrix.rows))
            place = at(gap_matrix.rows, i)
            if diagonal_entry(enclosed(gap_matrix)):
                _learn_of_entries(to, gap_matrix.entry(place, place), ABOVE, (i,))


def _learn_of_entries(to: Translator, gap: Poly, sign: int, patterns: tuple[Poly, ...]) -> None:
    """A bound on every member or entry of one variable."""
    if len(atoms := list(gap.atoms())) != 1:
        return
    atom, gap = atoms[0], gap if sign & ABOVE else -gap
    line = linear_in(gap, atom)
    if (
        atom.kind is not Kind.VARIABLE
        or not line
        or sorted(atom.args, key=hash) != sorted(patterns, key=hash)
    ):
        return
    declared = [
        (to.scalar(r.first), to.scalar(r.last)) for r in to.context.variables[atom.head.name].ranges
    ]
    if [i.args for i in atom.args] == declared + [(constant(1), n) for n in atom.head.axes]:
        bound = (line[0].constant_term, line[1].constant_term, not sign & NULL)
        known = facts().entry_bounds
        if sign != NONZERO:
            known[atom.head.name] = [*known.get(atom.head.name, []), bound]
        elif not line[1]:
            facts().nonzero_entries |= {atom.head.name}
        facts().signs.clear()


def _learn_support(to: Translator, variable: Variable) -> None:
    if len(variable.laws) != 1 or (law := variable.laws[0]).distribution.name == "normal":
        return
    patterns = []
    for member in law.ranges:
        to, i = running(to, member.index, member.first, member.last)
        patterns.append(i)
    draw = to(build.symbol(variable.name, variable.shape, *law.indices))
    value, row, _ = next(draw.entries())
    lower, upper = random.distribution(to, law.distribution).support
    sign = NOT_BELOW if law.distribution.name in DISCRETE else ABOVE
    for gap in (None if lower is None else value - lower, None if upper is None else upper - value):
        if gap is not None and (places := (*patterns, *row.indices)):
            _learn_of_entries(to, gap, sign, places)
        elif gap is not None:
            facts().learn(gap, sign)


def _learn_definedness(
    to: Translator, node: Expr, kinked: frozenset[str], seen: set[tuple[Expr, frozenset[str]]]
) -> None:
    if (node, kinked) in seen or node.op in _GUARDED or not node.args:
        return
    seen.add((node, kinked))
    inner = kinked - {varied(node)} if node.op is Op.DERIVATIVE else kinked
    for arg in node.args:
        _learn_definedness(to, arg, inner, seen)
    with suppress(Unsupported, Split):
        if node.op is Op.INVERSE and not any(n.op is Op.BLOCKS for n in walk(node)):
            learn_invertible(to(node.args[0]))
        elif node.op is Op.DETERMINANT and Signs(to.context).definite(node.args[0]):
            if not any(n.op is Op.BLOCKS for n in walk(node)):
                learn_invertible(to(node.args[0]))
                facts().learn(to.scalar(node), ABOVE)
        elif found := _domain(node, to.context):
            lasts = not found[1] & NULL or kinked.isdisjoint(to.depends(node))
            if lasts and facts().learn(to.scalar(found[0]), found[1]):
                to.done.clear()


def _domain(node: Expr, context: Context) -> tuple[Expr, int] | None:
    if node.op is Op.DIV:
        return node.args[1], NONZERO
    if node.op is Op.FUNCTION and node.name == "log" and node.shape.is_scalar:
        return None if node.args[0].op is Op.PDF else (node.args[0], ABOVE)
    if node.op is Op.POWER:
        base, exponent = node.args
        below = exponent.op is Op.NEG and exponent.args[0].op is Op.NUMBER
        number = exponent.args[0] if below else exponent
        if number.op is Op.DIV and all(arg.op is Op.NUMBER and arg.value for arg in number.args):
            number = build.number(number.args[0].value / number.args[1].value)
        if number.op is Op.NUMBER and number.value:
            sign = NOT_BELOW if number.value.denominator != 1 else NONZERO | NULL
            sign &= NONZERO if below != (number.value < 0) else sign
            return (base, sign) if sign != NONZERO | NULL else None
        if base.op is Op.ADD and Signs(context).positive(base):  # multiplied out, it may not show
            return base, ABOVE
    return None


def _equations(to: Translator, clause: Expr, patterns: tuple[Poly, ...]) -> Iterator[Equation]:
    if clause.op is Op.FOR_ALL:
        inner, i = running(to, *clause.args[1:])
        yield from _equations(inner, clause.args[0], (*patterns, i))
    elif clause.op is Op.RELATION and clause.name == "=":
        for a, b in consequences(clause.args[0], clause.args[1], to.context):
            yield Equation(to(a) - to(b), patterns)
    elif clause.name in ("succ", "succeq", *_SYMMETRIC) and clause.op in (
        Op.RELATION,
        Op.HAS_PROPERTY,
    ):
        for side in clause.args:
            if not side.shape.is_scalar and not is_symmetric(side, to.context):
                yield Equation(to(side) - to(side).T, patterns)


_SYMMETRIC = (Property.SYMMETRIC, Property.POSITIVE_DEFINITE, Property.POSITIVE_SEMIDEFINITE)
