"""Inequalities between means of logarithms: E_w[log r] ≥ E_w[1 - 1/r], whatever the ratio r."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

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


def _ratio(expr: Expr) -> Expr:
    """The r whose logarithm is `expr` with all its averaging left out."""
    op, args = expr.op, expr.args
    if op is Op.ADD:
        return mul(*map(_ratio, args))
    if op is Op.NEG:
        return div(_ONE, _ratio(args[0]))
    if op is Op.SUM:
        return Expr(Op.PRODUCT, (_ratio(args[0]), *args[1:]))
    if op is Op.MUL and args[0].op is Op.NUMBER:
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
    ratio = _ratio(gap)
    for weight, over in _candidates(gap, context):
        mean = Expr(Op.EXPECTATION_UNDER, (build.function("log", ratio), over, weight))
        shape = (
            build.relation("=", gap, mean),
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
