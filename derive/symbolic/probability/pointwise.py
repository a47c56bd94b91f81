"""An inequality between averages follows from the same inequality at every point."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from derive.symbolic.probability.bounds import is_density, outer_nodes, weights
from derive.symbolic.probability.densities import integrand
from derive.symbolic.probability.lines import has_density
from derive.symbolic.probability.network import is_random
from derive.tree import Context, Expr, Op, build, free_names, walk
from derive.tree.means import AVERAGES, TOTALS
from derive.tree.walk import transform

_ZERO, _ONE = build.number(0), build.number(1)
Opening = Callable[[Expr], Expr | None]  # what a term is the average of
Way = tuple[Opening, Callable[[Expr], bool]]  # and which factors are constants


def pointwise(
    small: Expr, large: Expr, context: Context
) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    """Inequalities that are enough, each with the equations that it also needs."""
    claim = build.relation("<=", small, large)
    nodes = outer_nodes(claim)
    ranges = dict.fromkeys(n.args[1] for n in nodes if n.op in TOTALS and n.args[1].args)
    ways: list[tuple[Way, tuple[Expr, ...]]] = [(_under_the_mean(context), ())]
    ways += [(_under_the_integral(over), ()) for over in ranges]
    ways += [(_under(*weight), is_density(*weight)) for weight in weights(nodes)]
    for over in ranges:
        if own := [n for n in nodes if n.op is Op.DENSITY and n.args[0] == over]:
            even = build.div(build.add(*own), build.number(len(own)))
            ways.append((_under_the_integral(over, even), is_density(even, over)))
    for (opened, is_fixed), needs in ways:
        sides = [_linearly(expr, opened, is_fixed) for expr in (small, large)]
        if sides[0] and sides[1] and sides != [small, large]:
            yield _with_mixtures(claim.with_args((sides[0], sides[1])), context), needs


def _with_mixtures(expr: Expr, context: Context) -> Expr:
    """With the definition of each density that is a sum in its place."""
    lines = (line for line in context.densities if not line.ranges)
    sums = {line.head: d for line in lines if (d := line.definition) and d.op is Op.ADD}
    return transform(expr, lambda node: sums.get(node, node))


def _is_free_of(expr: Expr, names: set[str]) -> bool:
    return names.isdisjoint(free_names(expr)) and not has_density(expr)  # which may hide them


def _under(density: Expr, over: Expr) -> Way:
    names = {item.name for item in over.args}

    def is_fixed(expr: Expr) -> bool:
        return _is_free_of(expr, names)

    def opened(node: Expr) -> Expr | None:
        if node.op in TOTALS and node.op is not Op.TOTAL and node.args[1] == over:
            weight, body = integrand(node).args
            return body if weight == density else None
        return node if is_fixed(node) else None

    return opened, is_fixed


def at_one_outcome(goal: Expr, context: Context) -> Context:
    """For a goal without averages, random variables are just unknowns."""

    def has_average(expr: Expr) -> bool:
        return any(node.op in (*AVERAGES, Op.INDEPENDENT) for node in walk(expr))

    if has_average(goal):
        return context
    plain = (replace(v, random=False) for v in context.variables.values() if not v.laws)
    kept = tuple(clause for clause in context.assumptions if not has_average(clause))
    return replace(context.declaring(*plain), assumptions=kept)


def _under_the_mean(context: Context) -> Way:
    def is_fixed(expr: Expr) -> bool:
        return not is_random(expr, context)

    def opened(node: Expr) -> Expr | None:
        if (node.op, len(node.args)) == (Op.EXPECTATION, 1):
            return node.args[0]
        if (node.op, len(node.args)) == (Op.PROBABILITY, 1):
            return Expr(Op.CASES, (_ONE, node.args[0], _ZERO, build.TRUE))
        if (node.op, len(node.args)) == (Op.COVARIANCE, 2) and node.shape.is_scalar:
            return build.mul(*(build.sub(u, Expr(Op.EXPECTATION, (u,))) for u in node.args))
        return node if is_fixed(node) else None

    return opened, is_fixed


def _under_the_integral(over: Expr, density: Expr | None = None) -> Way:
    """A constant is the integral of itself times the `density`."""
    names = {item.name for item in over.args}

    def opened(node: Expr) -> Expr | None:
        if node.op in TOTALS and node.args[1] == over:
            return integrand(node)
        if density and _is_free_of(node, names):
            return build.mul(node, density)
        return node if node == _ZERO else None

    return opened, lambda expr: _is_free_of(expr, names)


def _linearly(expr: Expr, opened: Opening, is_fixed: Callable[[Expr], bool]) -> Expr | None:
    if expr.op in (Op.ADD, Op.NEG):
        places = list(range(len(expr.args)))
    elif expr.op in (Op.MUL, Op.DIV) and all(arg.shape.is_scalar for arg in expr.args):
        options = [0] if expr.op is Op.DIV else [1, 0]
        places = [
            k
            for k in options
            if is_fixed(expr.args[1 - k]) and any(n.op in AVERAGES for n in walk(expr.args[k]))
        ][:1]
    else:
        places = []
    if not places:
        return opened(expr)
    args = [_linearly(a, opened, is_fixed) if k in places else a for k, a in enumerate(expr.args)]
    return None if None in args else expr.with_args(filter(None, args))
