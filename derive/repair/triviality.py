"""Edits that make a claim true by making it say nothing."""

from __future__ import annotations

from derive.repair.parts import (
    ONE,
    OPERATORS,
    factors,
    inverted,
    written,
)
from derive.repair.screen import Screen, is_equation
from derive.repair.stock import is_name
from derive.tree import Expr, Op, free_names
from derive.tree.linear import constant, linear


def is_trivial(edited: Expr, original: Expr, screen: Screen) -> bool:
    """Whether it holds only because it no longer says anything."""
    left, right = edited.args[0], edited.args[-1]
    if edited.op in (Op.RELATION, Op.UP_TO_CONSTANT, Op.PROPORTIONAL):
        sides = linear(left), linear(right)
        if left == right or (sides[0] == sides[1] and any(map(_is_atom, edited.args))):
            return True
    new = set(written(edited)).difference(written(original))
    if any(map(_is_degenerate, new)):
        return True
    if any(map(is_name, written(original))) and not any(map(is_name, written(edited))):
        return True
    # The terms of a sum may well cancel, but an integral or a derivative is just emptied.
    was_zero = left.op not in OPERATORS and any(not linear(side) for side in original.args)
    is_new_zero = left != original.args[0] and is_equation(edited) and screen.value(left) == 0
    return is_new_zero and not was_zero


def _is_atom(side: Expr) -> bool:
    return side in linear(side)


def _is_degenerate(node: Expr) -> bool:
    """What nobody writes: a zero term, `x / 1`, `A A^{-1}`, the derivative of a constant."""
    if node.op in (Op.TRANSPOSE, Op.INVERSE, Op.PSEUDOINVERSE):
        return node.args[0].op is node.op
    if node.op is Op.MUL and (
        ONE in node.args or factors(node.args[0])[-1] == inverted(node.args[1])
    ):
        return True
    if node.op in (Op.ADD, Op.MUL):
        return not all(map(linear, (node, *node.args)))
    if node.op is Op.DERIVATIVE:
        return node.args[1].op is Op.SYMBOL and node.args[1].name not in free_names(node.args[0])
    if node.op is Op.DIV:
        return constant(node.args[1]) == 1 or node.args[0] == node.args[1]
    return node.op is Op.INTEGRAL and node.args[2] == node.args[3]
