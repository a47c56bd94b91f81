"""Inequalities of one variable by the sign of a derivative, and orders of smallness."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import ceil

from derive.evidence import Proof
from derive.symbolic.order import core
from derive.symbolic.order.domain import Grade, existence, hides_dependence, needs, regularity
from derive.symbolic.order.goal import Goal, Prove, every, first, joined, quiet, step
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    MINUS_ONE,
    ONE,
    ZERO,
    at_least,
    contains,
    dependencies,
    equal,
    is_call,
    minus,
    monomials,
    product,
    strictly,
    total,
)
from derive.symbolic.translate.openness import is_open
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.linear import constant
from derive.tree.means import AVERAGES

_MOST_ANCHORS = 6
_HIGHEST_ORDER = 8


def joined_logarithms(goal: Goal) -> Proof | None:
    """c log u - c log v + ... is c log(u / v ...), which has tangents of its own."""
    groups: dict[Expr, list[tuple[Fraction, Expr]]] = {}
    rest = []
    for parts in monomials(goal.gap, [Op.FUNCTION]):
        logs = [part for part in parts if is_call(part, "log")]
        weight = constant(product([p for p in parts if p.op is Op.NUMBER]))
        if len(logs) == 1 and weight:
            scale = product([p for p in parts if p.op is not Op.NUMBER and p not in logs])
            groups.setdefault(scale, []).append((weight, logs[0].args[0]))
        else:
            rest.append(product(parts))
    if all(len(group) < 2 for group in groups.values()):
        return None
    for scale, group in groups.items():
        unit = min(abs(weight) for weight, _ in group)
        argument = product(
            [base if weight == unit else build.power(base, weight / unit) for weight, base in group]
        )
        rest.append(product([build.number(unit), scale, build.function("log", argument)]))
    claim = goal.about(total(rest))
    proof = goal.prove(claim, goal.signs)
    return proof and step("join the logarithms", claim, proof)


def slope(goal: Goal) -> Proof | None:
    pairs = ((x, anchor) for x in _curved_variables(goal) for anchor in _anchors(x, goal))
    return first(from_anchor(goal, x, anchor) for x, anchor in pairs)


def slope_from_flat_point(goal: Goal) -> Proof | None:
    from derive.symbolic.analysis import stationary_points

    for x in _curved_variables(goal)[:2]:
        for (point,) in stationary_points(goal.gap, [x], goal.signs.context):
            exists = goal.prove(existence(point, goal.signs), goal.signs)
            if exists and (proof := from_anchor(goal, x, point)):
                return joined([proof, quiet(exists)])
    return None


def _curved_variables(goal: Goal) -> list[Expr]:
    nodes = (part for node in walk(goal.gap) if _is_transcendental(node) for part in walk(node))
    free = (node for node in nodes if node.name in free_names(goal.gap))
    return list(dict.fromkeys(node for node in free if _is_real(node, goal.signs)))


def _is_transcendental(node: Expr) -> bool:
    if node.op is Op.POWER:
        return constant(node.args[1]) is None
    return node.op is Op.FUNCTION and not is_call(node, "abs", "max", "min", "sign")


def _is_real(node: Expr, signs: Signs) -> bool:
    is_plain = node.op is Op.SYMBOL and node.shape.is_scalar and not node.args
    return is_plain and not signs.is_integer(node)


def _anchors(x: Expr, goal: Goal) -> Iterator[Expr]:
    """Points at which the gap may close: 0, 1, a bound on x, or another variable."""
    relations = (s for s in goal.signs.statements if s.op is Op.RELATION and x in s.args)
    ends = (side for known in relations for side in known.args)
    others = (
        s for s in walk(goal.gap) if _is_real(s, goal.signs) and s.name in free_names(goal.gap)
    )
    points = dict.fromkeys(p for p in (ZERO, ONE, *ends, *others) if x.name not in free_names(p))
    for point in list(points)[:_MOST_ANCHORS]:
        defined = regularity(goal.gap, frozenset([x.name]), Grade.DEFINED, goal.signs)
        if goal.signs.evident(substitute(defined, {x.name: point})):
            value = core.normal(substitute(goal.gap, {x.name: point}), goal.signs)
            is_end = goal.signs.at_least(x, point) or goal.signs.at_least(point, x)
            if constant(value) == 0 or (is_end and goal.signs.nonnegative(value)):
                yield point


def from_anchor(goal: Goal, x: Expr, anchor: Expr) -> Proof | None:
    """The gap is not negative at the anchor, and grows on the way from there to x."""
    signs, t = goal.signs.declaring(x, goal.gap, anchor)
    curve = substitute(goal.gap, {x.name: t})
    continuous, smooth = (
        regularity(curve, frozenset([t.name]), grade, signs)
        for grade in (Grade.CONTINUOUS, Grade.SMOOTH)
    )
    start = substitute(goal.gap, {x.name: anchor})
    # A strict gap must be open at the anchor, or else grow strictly from an anchor that is not x.
    must_rise = goal.strict and goal.signs.nonzero(minus(x, anchor))
    duties = [
        (substitute(continuous, {t.name: anchor}), goal.signs),
        (substitute(continuous, {t.name: x}), goal.signs),
        (at_least(start, strict=goal.strict and not must_rise), goal.signs),
    ]
    if (base := every(goal.prove(*duty) for duty in duties)) is None:
        return None
    parts = [quiet(base)]
    for low, high, side in ((anchor, x, ONE), (x, anchor, build.number(-1))):
        if signs.at_least(low, high):
            continue
        between = signs.assuming(at_least(t, low, True), at_least(high, t, True))
        if (is_smooth := goal.prove(smooth, between)) is None:
            return None
        rate = core.normal(product([side, core.derivative(curve, t)]), between)
        if (rises := goal.prove(claim := at_least(rate, strict=must_rise), between)) is None:
            return None
        parts += [quiet(is_smooth), step("its slope away from there", claim, rises)]
    return step("mean value theorem, from", equal(x, anchor), *parts)


def up_to_order(statement: Expr, signs: Signs, prove: Prove) -> Proof | None:
    """Taylor's theorem: the difference is smooth at 0, and its first derivatives vanish there."""
    a, b, small, order = statement.args
    highest = constant(order)
    if highest is None or highest > _HIGHEST_ORDER or not vanishes_alone(small, signs):
        return None
    gap = minus(a, b)
    signs = signs.assuming(*needs(gap))
    if contains(gap, AVERAGES):
        gap = core.normal(gap, signs)
    if hides_dependence(gap, small, signs):
        return None
    sides = [side for side in (ONE, MINUS_ONE) if not signs.at_least(ZERO, product([side, small]))]
    # What is assumed of the small variable need not hold at 0.
    signs, t = signs.forgetting(small.name).declaring(small, gap)
    curve = substitute(gap, {small.name: t})
    smooth = substitute(regularity(curve, frozenset([t.name]), Grade.SMOOTH, signs), {t.name: ZERO})
    zero = build.zero(gap.shape)
    if (is_smooth := prove(smooth, signs)) is None:
        return every(_by_series(statement, gap, side, signs) for side in sides) if sides else None
    vanishing = []
    for count in range(ceil(highest)):
        coefficient = core.at(core.derivative(curve, t, count), t, ZERO)
        if not core.is_equal(coefficient, zero, signs):
            return None
        vanishing.append(step("Taylor's theorem", equal(coefficient, zero)))
    return step("smooth at 0", statement, quiet(is_smooth), *vanishing)


def vanishes_alone(small: Expr, signs: Signs) -> bool:
    """Whether it can go to 0 while the other variables stay put, unlike where a ε = 1."""
    lines = (line for known in signs.statements for line in (known, *needs(known)))
    ties = [strictly(s) for s in lines if {small.name} < dependencies(s, signs.context)]
    at_zero = (substitute(tie, {small.name: ZERO}) for tie in ties)
    return all(is_open(tie, signs.context) for tie in ties) and all(map(signs.evident, at_zero))


def _by_series(statement: Expr, gap: Expr, side: Expr, signs: Signs) -> Proof | None:
    from derive.symbolic.analysis import closed_form

    small, order = statement.args[2:]
    ratio = build.div(gap, build.power(product([side, small]), order))
    limit = Expr(Op.LIMIT, (ratio, small, build.TRUE, ZERO), gap.shape, "+" if side == ONE else "-")
    value = closed_form(limit, signs.context)
    return None if value is None else step("a finite limit", equal(limit, value))
