"""An inequality between averages follows from the same inequality at every point."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from derive.symbolic.probability.bounds import unaveraged
from derive.symbolic.probability.densities import integrand
from derive.symbolic.probability.domains import OVER_A_RANGE
from derive.symbolic.probability.network import random_names
from derive.tree import Context, Expr, Op, build, free_names, walk

_ZERO, _ONE = build.number(0), build.number(1)
Opening = Callable[[Expr], Expr | None]


def pointwise(small: Expr, large: Expr, context: Context) -> Iterator[Expr]:
    claim = build.relation("<=", small, large)
    ranges = dict.fromkeys(
        n.args[1] for n in walk(claim) if n.op in OVER_A_RANGE and n.args[1].args
    )
    ways = [_under_the_mean(context), *(_under_the_integral(over) for over in ranges)]
    for opened, is_fixed in ways:
        sides = [_linearly(expr, opened, is_fixed) for expr in (small, large)]
        if sides[0] and sides[1] and sides != [small, large]:
            yield claim.with_args((sides[0], sides[1]))


def _under_the_mean(context: Context) -> tuple[Opening, Callable[[Expr], bool]]:
    def is_fixed(expr: Expr) -> bool:
        return not random_names(context, *unaveraged(expr))

    def opened(node: Expr) -> Expr | None:
        if (node.op, len(node.args)) == (Op.EXPECTATION, 1):
            return node.args[0]
        if (node.op, len(node.args)) == (Op.PROBABILITY, 1):
            return Expr(Op.CASES, (_ONE, node.args[0], _ZERO, build.TRUE))
        if (node.op, len(node.args)) == (Op.COVARIANCE, 2) and node.shape.is_scalar:
            return build.mul(*(build.sub(u, Expr(Op.EXPECTATION, (u,))) for u in node.args))
        return node if is_fixed(node) else None

    return opened, is_fixed


def _under_the_integral(over: Expr) -> tuple[Opening, Callable[[Expr], bool]]:
    names = {item.name for item in over.args}

    def opened(node: Expr) -> Expr | None:
        if node.op in OVER_A_RANGE and node.args[1] == over:
            return integrand(node)
        return node if node == _ZERO else None

    return opened, lambda expr: names.isdisjoint(free_names(expr))


def _linearly(expr: Expr, opened: Opening, is_fixed: Callable[[Expr], bool]) -> Expr | None:
    if expr.op in (Op.ADD, Op.NEG):
        places = list(range(len(expr.args)))
    elif expr.op in (Op.MUL, Op.DIV) and all(arg.shape.is_scalar for arg in expr.args):
        options = [0] if expr.op is Op.DIV else [1, 0]
        averages = (*OVER_A_RANGE, Op.EXPECTATION, Op.PROBABILITY, Op.COVARIANCE)
        places = [
            k
            for k in options
            if is_fixed(expr.args[1 - k]) and any(n.op in averages for n in walk(expr.args[k]))
        ][:1]
    else:
        places = []
    if not places:
        return opened(expr)
    args = [_linearly(a, opened, is_fixed) if k in places else a for k, a in enumerate(expr.args)]
    return None if None in args else expr.with_args(filter(None, args))
