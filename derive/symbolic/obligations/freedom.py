"""Which variables the assumptions leave room in every direction, at every size."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from derive.symbolic.order import contradictory, core, prove_order, smt
from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    ZERO,
    contains,
    dependencies,
    equal,
    has_jumps,
    is_plain_independence,
    minus,
    negation,
    strictly,
    values,
)
from derive.tree import Expr, Op, Property, Variable, build, free_names, substitute, walk
from derive.tree.laws import DISCRETE, LAWS
from derive.tree.linear import constant
from derive.tree.means import AVERAGES
from derive.tree.walk import transform

OPEN = frozenset({Property.INVERTIBLE, Property.FULL_COLUMN_RANK, Property.FULL_ROW_RANK})
_AFFINE = {Property.CONVEX, Property.CONCAVE}
_CLOSED = {*_AFFINE, Property.INCREASING, Property.POSITIVE_SEMIDEFINITE}


def is_free(name: str, signs: Signs) -> bool:
    variable = signs.context.variables.get(name)
    is_real = variable is not None and is_continuous(variable, signs)
    return is_real and name in unconstrained_names(signs, solved_variables(signs))


def is_continuous(variable: Variable, signs: Signs) -> bool:
    if variable.integer or Property.ORTHOGONAL in variable.properties:
        return False
    laws = [law.distribution for law in variable.laws]
    return variable.random <= bool(laws) and all(
        law.name not in DISCRETE
        and LAWS[law.name].is_box
        and (law.name != "normal" or signs.definite(law.args[1]))
        for law in laws
    )


def solved_variables(signs: Signs) -> dict[str, Expr]:
    """The plain variables that an equation gives in terms of others."""
    solved: dict[str, Expr] = {}
    for known in (s for s in signs.statements if s.op is Op.RELATION and s.name == "="):
        for symbol, other in (known.args, known.args[::-1]):
            variable, value = signs.context.variables.get(symbol.name), substitute(other, solved)
            is_plain = variable and not (variable.integer or variable.properties or variable.random)
            if is_plain and not symbol.args and symbol.name not in {*solved, *free_names(value)}:
                solved = {n: substitute(v, {symbol.name: value}) for n, v in solved.items()}
                solved[symbol.name] = value
                break
    return solved


def unconstrained_names(signs: Signs, solved: dict[str, Expr]) -> frozenset[str]:
    """The real variables and the functions that the assumptions do not tie down."""
    context = signs.context
    reals = (v.name for v in context.variables.values() if not v.integer)
    names = {*reals, *(f.name for f in context.functions.values() if not f.properties >= _AFFINE)}
    tied, closed = set(solved), list[Expr]()
    declared = Signs(replace(context, assumptions=()))
    domains = (need for s in signs.statements for need in needs(s) if not signs.evident(need))
    for statement in dict.fromkeys(substitute(s, solved) for s in (*signs.statements, *domains)):
        clause, mentioned = _clause(statement), dependencies(statement, context) & names
        tied.update(*(dependencies(p, context) & names for p in _closed_exits(statement, signs)))
        if not mentioned or (clause.name == "=" and clause.args[0] == clause.args[1]):
            continue
        if clause.name in ("<=", ">=") and not _may_jump(statement, signs):
            closed += [] if declared.evident(statement) else [statement]
        elif not _is_open(clause, signs):
            tied |= mentioned
    # Simple bounds leave room unless they meet, or another inequality presses on their variables.
    simple = [None if _is_confined(s, signs) else _simple_bound(s) for s in closed]
    others = [s for s, end in zip(closed, simple, strict=True) if not end or simple.count(end) > 1]
    if others and not _leave_room(others, closed, names, signs):
        tied.update(*(dependencies(s, context) for s in others))
    for _ in closed:
        reaches = (dependencies(s, context) for s in others)
        tied.update(*(reach for reach in reaches if tied & names & reach))
    return frozenset(names - tied)


def _clause(statement: Expr) -> Expr:
    while statement.op in (Op.FOR_ALL, Op.IMPLIES):
        statement = statement.args[statement.op is Op.IMPLIES]
    return statement


def _closed_exits(statement: Expr, signs: Signs) -> Iterator[Expr]:
    """The premises whose failure, which may be all that is possible, leaves no room."""
    while statement.op in (Op.FOR_ALL, Op.IMPLIES):
        if statement.op is Op.IMPLIES:
            opposite = negation(premise := statement.args[0])
            yield from [] if opposite is not None and _is_open(opposite, signs) else [premise]
        statement = statement.args[statement.op is Op.IMPLIES]


def _may_jump(statement: Expr, signs: Signs) -> bool:
    powers = (n for n in walk(statement) if n.op is Op.POWER and constant(n.args[1]) is None)
    is_steady = all(signs.positive(n.args[0]) or signs.is_integer(n.args[1]) for n in powers)
    has_edge = any(n.op is Op.PDF and n.args[1].name != "normal" for n in walk(statement))
    return has_jumps(statement) or has_edge or not is_steady


def _is_open(clause: Expr, signs: Signs) -> bool:
    if _may_jump(clause, signs):
        return False
    if is_plain_independence(clause, signs.context) or clause.name in ("<", ">", "!=", *OPEN):
        return True
    if clause.op is Op.OR:
        return all(_is_open(part, signs) for part in clause.args)
    # These say nothing of the directions in which a matrix is symmetric by its form.
    declared = Signs(replace(signs.context, assumptions=()))
    is_order = clause.name in ("succ", Property.POSITIVE_DEFINITE, Property.SYMMETRIC)
    return is_order and all(map(declared.symmetric, clause.args))


def _simple_bound(statement: Expr) -> tuple[str, Fraction] | None:
    """The variable and the number, if it compares just those."""
    for side, end in (sides := _clause(statement).args, sides[::-1]):
        side = side.args[0] if side.op is Op.ENTRY else side
        if side.op is Op.SYMBOL and (value := constant(end)) is not None:
            return side.name, value
    return None


def _leave_room(others: list[Expr], closed: list[Expr], reals: set[str], signs: Signs) -> bool:
    """Whether the inequalities can all be strict, whatever the integers, unlike x ≤ y ≤ x."""
    for statement in others:
        nodes = list(values(statement))
        is_alone = sum(bool(reals & free_names(s) & free_names(statement)) for s in closed) == 1
        is_sized = any(n.op in (Op.SUM, Op.PRODUCT) or n.shape.letters for n in nodes)
        if is_sized and not is_alone:
            return False
        # z3 decides only polynomials, and only that some value of the integers leaves room.
        is_opaque = any(map(_is_opaque, nodes)) or _is_confined(statement, signs)
        is_opaque |= _has_related_atoms(statement, closed, reals)
        is_opaque |= any(n.op is Op.SYMBOL and n.name not in reals for n in nodes)
        if is_opaque and not (is_alone and _is_crossed(statement, reals, signs)):
            return False
    return not contradictory(signs.context.assuming(*(transform(s, strictly) for s in closed)))


def _is_opaque(node: Expr) -> bool:
    if node.op in (Op.FUNCTION, Op.NORM):
        return node.name not in ("abs", "2")
    return node.op in (Op.EIGENVALUE, Op.DETERMINANT, Op.SOFTMAX, Op.MATRIX_EXP, *AVERAGES)


def _has_related_atoms(statement: Expr, closed: list[Expr], reals: set[str]) -> bool:
    """Whether z3 would take two atoms for unrelated that are not, as x'y and the length of x."""
    own, every = (
        smt.atoms_of(filter(smt.is_arithmetic, map(_clause, lines)))
        for lines in ([statement], closed)
    )
    compound = (atom for atom in own if atom.op not in (Op.SYMBOL, Op.ENTRY))
    return any(a != b and reals & free_names(a) & free_names(b) for a in compound for b in every)


def _is_confined(statement: Expr, signs: Signs) -> bool:
    """Whether a declaration bounds its values too, in a way that no assumption shows."""
    context, names = signs.context, free_names(statement)
    known = [v.properties for name, v in context.variables.items() if name in names]
    known += [f.properties for name, f in context.functions.items() if name in names]
    return any(own & _CLOSED and Property.INVERTIBLE not in own for own in known)


def _is_crossed(inequality: Expr, reals: set[str], signs: Signs) -> bool:
    """Whether the two sides have different slopes wherever they meet."""
    if inequality.op is not Op.RELATION or not inequality.args[0].shape.is_scalar:
        return False
    gap, there = minus(*inequality.args), signs.context.assuming(equal(*inequality.args))
    scalars = (n for n in values(gap) if n.op is Op.SYMBOL and n.shape.is_scalar and not n.args)
    slopes = (core.normal(core.derivative(gap, x), signs) for x in scalars if x.name in reals)
    plain = (slope for slope in slopes if not contains(slope, [Op.DERIVATIVE]))
    return any(prove_order(build.relation("!=", slope, ZERO), there) for slope in plain)
