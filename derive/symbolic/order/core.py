"""Calls to the normal form, which itself asks this package for signs."""

from __future__ import annotations

from fractions import Fraction

from derive import symbolic
from derive.symbolic.order import work
from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import is_call, squared_length
from derive.symbolic.order.words import scalars_first
from derive.symbolic.session import session
from derive.tree import Expr, Op, build, free_names
from derive.tree.linear import constant
from derive.tree.means import ranging
from derive.tree.walk import transform, varied, walk


def normal(expr: Expr, signs: Signs) -> Expr:
    """The normal form, if it is defined wherever the expression is and work is left."""
    if work.is_spent():
        return expr
    known: dict[object, Expr] = session().memo
    if (expr, signs) not in known:
        known[expr, signs] = _normal(expr, signs)
    return known[expr, signs]


def _normal(expr: Expr, signs: Signs) -> Expr:
    def plainer(node: Expr) -> Expr:
        """An inner product needs no root, and what is not negative no absolute value."""
        if node.op is Op.POWER and (node.args[0].op, node.args[0].name) == (Op.NORM, "2"):
            half = (constant(node.args[1]) or Fraction(1)) / 2
            if half.denominator == 1:
                square = squared_length(node.args[0].args[0])
                return square if half == 1 else build.power(square, half)
        is_idle = is_call(node, "abs") and free_names(node) <= fixed
        return node.args[0] if is_idle and signs.nonnegative(node.args[0]) else scalars_first(node)

    moved = (varied(node) for node in walk(expr) if node.op is Op.DERIVATIVE)
    fixed = free_names(expr).difference(ranging(expr), moved)
    found = symbolic.simplify(expr, signs.context)
    work.charge(work.size(expr, found or expr))
    if found is None:
        return expr
    found = transform(found, plainer)
    return found if _is_as_defined(found, expr, signs) else expr


def _is_as_defined(new: Expr, old: Expr, signs: Signs) -> bool:
    """The normal form may divide by what is rarely zero, and a search takes its terms to exist."""
    known = signs.assuming(*(granted := needs(old)))
    if not (doubtful := [need for need in needs(new) if not known.evident(need)]):
        return True
    plain = (need for need in granted if need.op is not Op.FOR_ALL)
    respelled = (need.with_args(normal(side, signs) for side in need.args) for need in plain)
    return all(map(known.assuming(*respelled).evident, doubtful))


def is_equal(a: Expr, b: Expr, signs: Signs) -> bool:
    if a == b or work.is_spent():
        return a == b
    work.charge(work.size(a, b))
    return symbolic.is_equal(a, b, signs.context)


def derivative(expr: Expr, variable: Expr, order: int = 1) -> Expr:
    """By a scalar."""
    for _ in range(order):
        expr = Expr(Op.DERIVATIVE, (expr, variable), expr.shape)
    return expr


def at(expr: Expr, variable: Expr, value: Expr) -> Expr:
    return Expr(Op.AT, (expr, variable, value), expr.shape)
