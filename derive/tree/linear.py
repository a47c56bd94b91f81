"""An expression as a rational combination of its other parts."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from derive.tree import build
from derive.tree.nodes import Expr, Op

Linear = Mapping[Expr, Fraction]
UNIT = build.number(1)


def combine(total: Linear, other: Linear, weight: Fraction | int) -> Linear:
    result = dict(total)
    for atom, value in other.items():
        result[atom] = result.get(atom, 0) + weight * value
    return {atom: value for atom, value in result.items() if value}


@lru_cache(maxsize=4096)
def linear(expr: Expr) -> Linear:
    if expr.op is Op.NUMBER:
        return {UNIT: expr.value} if expr.value else {}
    if expr.op is Op.ZEROS:
        return {}
    if expr.op in (Op.ADD, Op.NEG):
        total: Linear = {}
        for term in expr.args:
            total = combine(total, linear(term), -1 if expr.op is Op.NEG else 1)
        return total
    if expr.op is Op.DIV and (divisor := constant(expr.args[1])):
        return combine({}, linear(expr.args[0]), 1 / divisor)
    if expr.op is Op.MUL:
        for factor, rest in (expr.args, expr.args[::-1]):
            if (weight := constant(factor)) is not None:
                return combine({}, linear(rest), weight)
    return {expr: Fraction(1)}


def constant(expr: Expr) -> Fraction | None:
    """The value of an expression that is plainly a rational number."""
    if not expr.shape.is_scalar:
        return None
    parts = linear(expr)
    return parts.get(UNIT, Fraction(0)) if parts.keys() <= {UNIT} else None
