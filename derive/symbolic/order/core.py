"""Calls to the normal form, which itself asks this package for signs."""

from __future__ import annotations

from functools import lru_cache

from derive import symbolic
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import is_call
from derive.tree import Expr, Op, free_names
from derive.tree.walk import transform


@lru_cache(maxsize=2048)
def normal(expr: Expr, signs: Signs) -> Expr:
    def unbarred(node: Expr) -> Expr:
        is_idle = is_call(node, "abs") and free_names(node) <= free_names(expr)
        return node.args[0] if is_idle and signs.nonnegative(node.args[0]) else node

    found = symbolic.simplify(expr, signs.context)
    return expr if found is None else transform(found, unbarred)


def is_equal(a: Expr, b: Expr, signs: Signs) -> bool:
    return a == b or symbolic.is_equal(a, b, signs.context)


def derivative(expr: Expr, variable: Expr, order: int = 1) -> Expr:
    """By a scalar."""
    for _ in range(order):
        expr = Expr(Op.DERIVATIVE, (expr, variable), expr.shape)
    return expr


def at(expr: Expr, variable: Expr, value: Expr) -> Expr:
    return Expr(Op.AT, (expr, variable, value), expr.shape)
