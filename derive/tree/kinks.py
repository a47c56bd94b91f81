"""The operators that may lack a derivative at a point where they are defined."""

from __future__ import annotations

from fractions import Fraction

from derive.tree.laws import LAWS
from derive.tree.linear import constant
from derive.tree.nodes import Expr, Op
from derive.tree.walk import is_endless, walk

_KINKED = frozenset(
    {
        *(Op.NORM, Op.RANK, Op.PSEUDOINVERSE, Op.EIGENVALUE, Op.MATRIX_ROOT),
        *(Op.CASES, Op.OPTIMUM, Op.PROBABILITY, Op.LIMIT),
    }
)
_KINKED_FUNCTIONS = frozenset(
    {"abs", "sign", "floor", "ceil", "max", "min", "arcsin", "arccos", "arcosh"}
)


def has_kinks(expr: Expr) -> bool:
    return any(map(_is_kinked, walk(expr)))


def _is_kinked(node: Expr) -> bool:
    if node.op is Op.FUNCTION and node.name == "exp":  # with a logarithm, a power in disguise
        return any(part.op is Op.FUNCTION and part.name == "log" for part in walk(node))
    if node.op is Op.PDF:
        law = LAWS[node.args[1].name]
        return law.has_kink or not (law.is_on_line or law.is_discrete)
    if node.op in (Op.SUM, Op.INTEGRAL):
        return is_endless(node)
    if node.op is Op.POWER:
        return (constant(node.args[1]) or Fraction(1, 2)).denominator > 1
    return node.op in _KINKED or (node.op is Op.FUNCTION and node.name in _KINKED_FUNCTIONS)
