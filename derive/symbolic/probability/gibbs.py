"""Inequalities between means of logarithms: E_w[log r] ≥ E_w[1 - 1/r], whatever the ratio r."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from math import lcm

from derive.symbolic.order import evident
from derive.symbolic.probability.bounds import Bound, outer_nodes, weights
from derive.symbolic.probability.lines import has_density
from derive.tree import Context, Expr, Op, build, free_names, walk
from derive.tree.build import div, mul, number

_ZERO, _ONE = number(0), number(1)


def _weighted(total: Expr) -> tuple[Expr, Expr] | None:
    """The density and the other factor of a total's body."""
    body = total.args[0]
    if body.op is Op.MUL:
        for density, rest in (body.args, body.args[::-1]):
            if all(n.op is not Op.FUNCTION for n in walk(density)) and has_density(density):
                return density, rest
    return None


def _is_coefficient(expr: Expr) -> bool:
    return expr.op is Op.SYMBOL and expr.shape.is_scalar


def _ratio(expr: Expr) -> Expr:
    """The r whose logarithm is `expr` with all its averaging left out."""
    op, args = expr.op, expr.args
    if op is Op.ADD:
        return mul(*map(_ratio, args))
    if op is Op.NEG:
        return div(_ONE, _ratio(args[0]))
    if op is Op.SUM:
        return Expr(Op.PRODUCT, (_ratio(args[0]), *args[1:]))
    if op is Op.MUL and (factor := _rational(args[0])) is not None:
        return build.power(_ratio(args[1]), factor)
    if op is Op.MUL and _is_coefficient(args[0]) and args[1].shape.is_scalar:
        return build.power(_ratio(args[1]), args[0])
    if op is Op.EXPECTATION_UNDER:
        return _ratio(args[0])
    if op is Op.TOTAL and (found := _weighted(expr)):
        return _ratio(found[1])
    if op is Op.KL and args[1].args:
        return div(args[0], args[2])
    if op is Op.ENTROPY and args[1].args:
        return div(_ONE, args[0])
    return args[0] if op is Op.FUNCTION and expr.name == "log" else build.function("exp", expr)


def _candidates(gap: Expr, context: Context) -> list[tuple[Expr, Expr]]:
    nodes = outer_nodes(gap)
    found = weights(nodes)
    found += [(w[0], n.args[1]) for n in nodes if n.op is Op.TOTAL and (w := _weighted(n))]
    found += [
        (mul(p, q), build.group(*a.args, *b.args))
        for (p, a), (q, b) in permutations(found, 2)
        if not set(a.args) & set(b.args) and set(a.args) & set(walk(q))
    ]
    lines = (line.head for line in context.densities if not line.ranges)
    found += [(head, head.args[0]) for head in lines if head.name in free_names(gap)]
    return list(dict.fromkeys(found))


def gibbs_bounds(gap: Expr, context: Context) -> Iterator[Bound]:
    """Ways to show that `gap` is not negative."""
    yield from _as_one_mean(gap, gap, _ratio(gap), context)
    scales = (n.args[0] for n in outer_nodes(gap) if n.op is Op.MUL and n.args[1].op is Op.KL)
    for scale in dict.fromkeys(scales):
        if evident(build.relation(">", scale, _ZERO), context):
            ratio = build.power(_ratio(gap), div(_ONE, scale))
            yield from _as_one_mean(gap, div(gap, scale), ratio, context)


def _as_one_mean(gap: Expr, scaled: Expr, ratio: Expr, context: Context) -> Iterator[Bound]:
    for weight, over in _candidates(gap, context):
        mean = Expr(Op.EXPECTATION_UNDER, (build.function("log", ratio), over, weight))
        shape = (
            build.relation("=", scaled, mean),
            *(build.relation("=", build.function("abs", x), x) for x in (weight, ratio)),
        )
        masses = (Expr(Op.TOTAL, (body, over)) for body in (div(weight, ratio), weight))
        yield Bound(
            _ZERO, gap, "Gibbs' inequality", "gibbs", (*shape, build.relation("=", *masses))
        )
        # A mass that sums to 1 over discrete values is at most 1.
        discrete = [
            item for item in over.args if (v := context.variables.get(item.name)) and v.integer
        ]
        for items in (
            dict.fromkeys([*((item,) for item in discrete), tuple(discrete)]) if discrete else ()
        ):
            mass = Expr(Op.TOTAL, (div(_ONE, ratio), build.group(*items)))
            needs = (*shape, build.relation("=", mass, _ONE))
            yield Bound(_ZERO, gap, "a probability is at most 1", needs=needs)


def without_logarithms(gap: Expr) -> tuple[Expr, Expr] | None:
    """A smaller and a larger product whose order is the sign of a sum of logarithms."""
    terms = list(_terms(gap, Fraction(1)))
    if not terms or not all(term.op is Op.FUNCTION and term.name == "log" for _, term in terms):
        return None
    scale = lcm(*(factor.denominator for factor, _ in terms))
    small, large = (
        mul(_ONE, *(build.power(t.args[0], abs(c) * scale) for c, t in terms if c * side > 0))
        for side in (-1, 1)
    )
    return small, large


def _terms(expr: Expr, factor: Fraction) -> Iterator[tuple[Fraction, Expr]]:
    if expr.op in (Op.ADD, Op.NEG):
        for arg in expr.args:
            yield from _terms(arg, -factor if expr.op is Op.NEG else factor)
    elif expr.op is Op.MUL and (value := _rational(expr.args[0])) is not None:
        yield from _terms(expr.args[1], factor * value)
    elif expr != _ZERO:
        yield factor, expr


def _rational(expr: Expr) -> Fraction | None:
    if expr.op is Op.DIV and all(arg.op is Op.NUMBER and arg.value for arg in expr.args):
        return expr.args[0].value / expr.args[1].value
    return expr.value if expr.op is Op.NUMBER else None
