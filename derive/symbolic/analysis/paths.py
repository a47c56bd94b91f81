"""The ends of a range, which may be infinite, and the ways to them."""

from __future__ import annotations

from derive.symbolic.analysis.checks import holds
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import at_least
from derive.tree import Expr, build
from derive.tree.linear import linear


def end_sign(end: Expr) -> int:
    """1 for infinity, -1 for minus infinity, and 0 for a finite end."""
    weight = linear(end).get(build.INFINITY, 0)
    return (weight > 0) - (weight < 0)


def is_before(a: Expr, b: Expr, signs: Signs) -> bool:
    if end_sign(a) or end_sign(b):
        return end_sign(a) < end_sign(b)
    return holds(at_least(b, a), signs)


def interiors(x: Expr, lower: Expr, upper: Expr, signs: Signs) -> list[Signs]:
    """What is known strictly between the ends, for each order that they may be in."""
    ends = (lower, upper)
    return [
        signs.assuming(
            *[at_least(x, low, True)] * (not end_sign(low)),
            *[at_least(high, x, True)] * (not end_sign(high)),
        )
        for low, high in ([ends] if is_before(*ends, signs) else [ends, ends[::-1]])
    ]


def path(x: Expr, target: Expr, side: int = 1) -> Expr:
    """A point that tends to the target, from this side of a finite one, as x grows."""
    if end_sign(target):
        return x if end_sign(target) > 0 else build.neg(x)
    return build.add(target, build.div(build.number(side), x))
