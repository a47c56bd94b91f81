"""Global optima: a feasible point that no other feasible point beats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.evidence import Proof
from derive.symbolic.order import core, smt
from derive.symbolic.order.domain import Grade, existence, hides_dependence, needs, regularity
from derive.symbolic.order.goal import Goal, Prove, every, first, joined, quiet, step
from derive.symbolic.order.methods import calculus
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    MINUS_ONE,
    ONE,
    ZERO,
    at_least,
    captures,
    conjuncts,
    contains,
    equal,
    has,
    inner,
    product,
)
from derive.tree import (
    Context,
    Expr,
    Op,
    Property,
    Shape,
    Variable,
    build,
    free_names,
    substitute,
    walk,
)
from derive.tree.build import add, mul, sub
from derive.tree.means import AVERAGES

_CONVEX_SETS = (
    *(Property.SYMMETRIC, Property.DIAGONAL, Property.POSITIVE_SEMIDEFINITE),
    *(Property.POSITIVE_DEFINITE, Property.LOWER_TRIANGULAR, Property.UPPER_TRIANGULAR),
)
_CLOSED_SETS = ("integer", Property.SYMMETRIC, Property.DIAGONAL, Property.POSITIVE_SEMIDEFINITE)


class Program(NamedTuple):
    """To make `cost` least. `inside` knows the variables to be feasible, with `cost` defined."""

    cost: Expr
    variables: tuple[Expr, ...]
    feasible: Expr
    defined: Expr
    outside: Signs
    inside: Signs
    side: Expr  # the cost is this times the objective

    @staticmethod
    def of(optimum: Expr, signs: Signs, *beside: Expr) -> Program | None:
        body, old, feasible = optimum.args
        if captures(body, feasible, signs.context):
            return None
        inside, renaming = signs, {}
        for variable in old.args:
            if variable.args or hides_dependence(body, variable, signs):
                return None
            inside, renaming[variable.name] = inside.declaring(variable, optimum, *beside)
        body, feasible = (substitute(part, renaming) for part in (body, feasible))
        variables = tuple(renaming.values())
        defined = regularity(body, frozenset(v.name for v in variables), Grade.DEFINED, inside)
        inside = inside.assuming(feasible, *needs(body))
        # The normal form makes most of the properties that come with a declaration.
        declared = (Variable(v.name, v.shape, properties=_shown(v, feasible)) for v in variables)
        inside = Signs(inside.context.declaring(*declared))
        if contains(body, {*AVERAGES, Op.PDF, Op.SUM}):
            body = core.normal(body, inside)
        side = ONE if optimum.name == "min" else MINUS_ONE
        return Program(product([side, body]), variables, feasible, defined, signs, inside, side)

    @property
    def names(self) -> frozenset[str]:
        return frozenset(variable.name for variable in self.variables)

    def at(self, expr: Expr, point: Sequence[Expr]) -> Expr:
        return substitute(expr, {v.name: p for v, p in zip(self.variables, point, strict=True)})

    def is_beaten_by(self, cost: Expr) -> Expr:
        sides = (product([self.side, part]) for part in (self.cost, cost))
        return build.relation(">=" if self.side == ONE else "<=", *sides)

    def admits(self, point: Sequence[Expr], prove: Prove) -> Proof | None:
        whole = build.group(self.cost, self.feasible)
        if captures(whole, build.group(*point), self.outside.context):
            return None
        stays = regularity(self.cost, self.names, Grade.DEFINED, self.inside)
        limits = _sides_defined(self.feasible, self.names, self.inside)
        parts = (limits, self.feasible, self.defined, stays)
        proof = every(prove(self.at(part, point), self.outside) for part in parts)
        return proof and quiet(proof)


def _shown(variable: Expr, feasible: Expr) -> frozenset[Property]:
    stated = (s for s in conjuncts([feasible]) if s.op is Op.HAS_PROPERTY and s.args[0] == variable)
    plain = Signs(Context(assumptions=tuple(stated)))
    qualities = () if variable.shape.is_scalar else (*_CONVEX_SETS, Property.INVERTIBLE)
    return frozenset(quality for quality in qualities if plain.evident(has(quality, variable)))


def _sides_defined(statement: Expr, names: frozenset[str], signs: Signs) -> Expr:
    """That both sides of the plain relations in a statement are defined."""
    relations = (part for part in conjuncts([statement]) if part.op is Op.RELATION)
    sides = (side for relation in relations for side in relation.args)
    return Expr(Op.AND, (regularity(side, names, Grade.DEFINED, signs) for side in sides))


def optimizer(statement: Expr, signs: Signs, prove: Prove) -> Proof | None:
    optimum, value = statement.args
    point = value.args if value.op is Op.TUPLE else (value,)
    program = Program.of(optimum, signs, value)
    if program is None or [v.shape for v in program.variables] != [p.shape for p in point]:
        return None
    admitted = program.admits(point, prove)
    proof = admitted and _is_best(program, point, prove)
    return proof and admitted and joined([proof, admitted])


def _is_best(program: Program, point: Sequence[Expr], prove: Prove) -> Proof | None:
    gap = sub(program.cost, program.at(program.cost, point))

    def compared() -> Proof | None:
        claim = program.is_beaten_by(program.at(program.cost, point))
        proof = prove(claim, program.inside)
        return proof and step("no feasible point does better", claim, proof)

    def by_slope() -> Proof | None:
        goal = Goal(gap, False, program.inside, prove)
        return calculus.from_anchor(goal, program.variables[0], point[0])

    def by_convexity() -> Proof | None:
        return _by_convexity(program, point, prove)

    is_scalar = len(point) == 1 and point[0].shape.is_scalar
    order = (compared, by_slope, by_convexity) if is_scalar else (by_convexity, compared)
    return first(method() for method in order)


def _by_convexity(program: Program, point: Sequence[Expr], prove: Prove) -> Proof | None:
    """On the segment to any feasible point, the cost is convex and starts without falling."""
    signs, t = program.inside.declaring(build.symbol("t"), *point, program.cost)
    if not all(_is_convex(part, program) for part in conjuncts([program.feasible])):
        return None
    # Smoothness must follow from feasibility alone, which the whole segment has.
    feasible = _feasible_only(program, signs)
    smooth = regularity(program.cost, program.names, Grade.SMOOTH, signs)
    if (is_smooth := prove(Expr(Op.AND, (program.defined, smooth)), feasible)) is None:
        return None

    def rate(start: Sequence[Expr], steps: Sequence[Expr], order: int) -> Expr:
        line = program.at(
            program.cost, [add(a, mul(t, h)) for a, h in zip(start, steps, strict=True)]
        )
        return core.at(core.derivative(line, t, order), t, ZERO)

    steps = []
    for variable in program.variables:
        is_symmetric = not variable.shape.is_scalar and signs.symmetric(variable)
        feasible, h = feasible.declaring(build.symbol("h", variable.shape), *point, program.cost)
        feasible = feasible.assuming(*[has(Property.SYMMETRIC, h)] * is_symmetric)
        steps.append(h)
    free_slope = rate(point, steps, 1)
    if core.is_equal(free_slope, ZERO, feasible):
        starts = step("stationary", equal(free_slope, ZERO))
    else:
        towards = [sub(x, p) for x, p in zip(program.variables, point, strict=True)]
        rising = at_least(core.normal(rate(point, towards, 1), feasible))
        if (rises := prove(rising, feasible)) is None:
            return None
        starts = step("no feasible direction descends", rising, rises)
    bend = at_least(core.normal(rate(program.variables, steps, 2), feasible))
    bends = prove(bend, feasible)
    return bends and joined([starts, step("convex", bend, bends), quiet(is_smooth)])


def _feasible_only(program: Program, signs: Signs) -> Signs:
    declared = program.outside.context.declaring(*signs.context.variables.values())
    return Signs(declared.assuming(program.feasible))


def _is_convex(constraint: Expr, program: Program) -> bool:
    while constraint.op is Op.FOR_ALL:
        constraint = constraint.args[0]
    if program.names.isdisjoint(free_names(constraint)):
        return True
    if constraint.op is Op.HAS_PROPERTY:
        a = constraint.args[0]
        is_implied = constraint.name == Property.INVERTIBLE and (
            has(Property.POSITIVE_DEFINITE, a) in conjuncts([program.feasible])
        )
        return (is_implied or constraint.name in _CONVEX_SETS) and _is_affine(a, program.names)
    if constraint.op is not Op.RELATION or constraint.name == "!=":
        return False
    smaller, larger = constraint.args if "<" in constraint.name else constraint.args[::-1]
    if constraint.name != "=":  # a ball
        is_square = smaller.op is Op.POWER and smaller.args[1] == build.number(2)
        length = smaller.args[0] if is_square else smaller
        smaller = length.args[0] if length.op is Op.NORM else smaller
    return _is_affine(smaller, program.names) and _is_affine(larger, program.names)


def _is_affine(expr: Expr, names: frozenset[str]) -> bool:
    varying = [arg for arg in expr.args if names & free_names(arg)]
    if not varying:
        return True
    if expr.op in (Op.ADD, Op.NEG, Op.TRANSPOSE, Op.TRACE):
        return all(_is_affine(arg, names) for arg in varying)
    is_linear = expr.op is Op.MUL or (
        expr.op in (Op.DIV, Op.SUM, Op.ENTRY) and varying[0] is expr.args[0]
    )
    return is_linear and len(varying) == 1 and _is_affine(varying[0], names)


def optimal_value(optimum: Expr, value: Expr, signs: Signs, prove: Prove) -> Proof | None:
    if (program := Program.of(optimum, signs, value)) is None:
        return None
    least = product([program.side, value])
    for known, point, theorems in _candidates(program, value, prove):
        there = program._replace(outside=known)
        if not (admitted := there.admits(point, prove)):
            continue
        reached = equal(program.at(product([program.side, program.cost]), point), value)
        if not (attained := prove(reached, known)):
            continue
        bound = program.is_beaten_by(least)
        proof = prove(bound, program.inside)
        proof = proof and step("no feasible point does better", bound, proof)
        if proof := proof or (_is_best(program, point, prove) if known is signs else None):
            return step("attained", reached, quiet(attained), admitted, proof, theorems=theorems)
        return None
    return None


def exists(optimum: Expr, signs: Signs, prove: Prove) -> bool:
    """Whether some point is shown to attain it."""
    if (program := Program.of(optimum, signs)) is None:
        return False
    points = (point for known, point, _ in _candidates(program, ZERO, prove) if known is signs)
    admitted = (point for point in points if program.admits(point, prove))
    if _is_compact(program, prove):
        return next(admitted, None) is not None
    return any(_is_best(program, point, prove) for point in admitted)


def _is_compact(program: Program, prove: Prove) -> bool:
    """Whether the cost is continuous, and the feasible set closed and bounded."""
    parts = list(conjuncts([program.feasible]))
    limits = [part for part in parts if part.name not in _CLOSED_SETS]
    is_discrete = all(has("integer", x) in parts for x in program.variables)
    if any(part.op is not Op.RELATION or part.name not in ("<=", ">=", "=") for part in limits):
        return False
    sides = build.group(*(side for part in parts for side in part.args))
    is_closed = regularity(sides, program.names, Grade.CONTINUOUS, program.outside) == build.TRUE
    feasible = _feasible_only(program, program.inside)
    ends = (
        side
        for side in sides.args
        if side.shape.is_scalar and program.names.isdisjoint(free_names(side))
    )
    radius = add(ONE, *(build.power(end, 2) for end in ends))
    grade = Grade.DEFINED if is_discrete else Grade.CONTINUOUS
    duties = [
        regularity(program.cost, program.names, grade, feasible),
        *(at_least(radius, inner(x, x)) for x in program.variables),
    ]
    return is_closed and all(prove(duty, feasible) for duty in duties)


def _candidates(
    program: Program, value: Expr, prove: Prove
) -> Iterator[tuple[Signs, Sequence[Expr], list[str]]]:
    """Points at which the optimum may lie, with what is known of them and by which theorem."""
    from derive.symbolic.analysis import stationary_points

    signs, x = program.outside, program.variables[0]
    if all(variable.shape.is_scalar for variable in program.variables):
        for point in stationary_points(program.cost, program.variables, program.inside.context):
            if prove(Expr(Op.AND, (existence(p, signs) for p in point)), signs):
                yield signs, point, []
    if len(program.variables) > 1:
        return
    limits = (part for part in conjuncts([program.feasible]) if part.op is Op.RELATION)
    ends = [side for limit in limits if x in limit.args for side in limit.args]
    given = (
        n for n in walk(program.cost) if n.op is Op.SYMBOL and n.name in free_names(program.cost)
    )
    for end in dict.fromkeys((*ends, build.zero(x.shape), *given)):
        if end.shape == x.shape and x.name not in free_names(end):
            yield signs, [end], []
    if x.shape.is_scalar or x.shape.columns.fixed != 1:
        return
    for eigenvalue in (
        n for n in walk(value) if n.op is Op.EIGENVALUE and n.args[0].shape.rows == x.shape.rows
    ):
        known, v = signs.declaring(build.symbol("v", x.shape), program.cost, value)
        pair = equal(mul(eigenvalue.args[0], v), mul(eigenvalue, v))
        yield known.assuming(pair, equal(inner(v, v), ONE)), [v], ["spectral"]
    slope = core.normal(Expr(Op.DERIVATIVE, (program.cost, x), x.shape), program.inside)
    hessian = core.normal(
        Expr(Op.DERIVATIVE, (slope, x), Shape(x.shape.rows, x.shape.rows)), program.inside
    )
    if x.name not in free_names(slope) and signs.nonzero(slope):  # a linear cost, on a ball
        yield signs, [build.neg(build.div(slope, Expr(Op.NORM, (slope,), name="2")))], []
    if x.name not in free_names(hessian) and signs.invertible(hessian):
        start = program.at(slope, [build.zero(x.shape)])
        yield signs, [build.neg(mul(build.inverse(hessian), start))], []


def attained(goal: Goal) -> Proof | None:
    """An optimum that exists is the value at some feasible point, and beats that at any other."""
    signs, gap, programs = goal.signs, goal.gap, []
    for optimum in (atom for atom in smt.atoms(goal.gap) if atom.op is Op.OPTIMUM):
        if (program := Program.of(optimum, signs, goal.gap)) is None:
            return None
        signs, gap = (
            program.inside,
            smt.replaced(gap, optimum, product([program.side, program.cost])),
        )
        programs.append(program)
    if not programs:
        return None
    rivals = [p.variables for p in programs]
    rivals += [
        (n,)
        for n in walk(goal.gap)
        if n.op is Op.SYMBOL and not n.args and n.name in free_names(goal.gap)
    ]
    for program in programs:
        for point in rivals:
            fits = [v.shape for v in program.variables] == [p.shape for p in point]
            if (
                fits
                and point != program.variables
                and program._replace(outside=signs).admits(point, _evidently)
            ):
                signs = signs.assuming(at_least(program.at(program.cost, point), program.cost))
    proof = goal.prove(goal.about(gap), signs)
    return proof and step("at the optimal point", goal.about(gap), proof)


def _evidently(statement: Expr, signs: Signs) -> Proof | None:
    return Proof(()) if signs.evident(statement) else None
