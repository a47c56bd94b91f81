"""Small passes over trees."""

from __future__ import annotations

from derive.tree import Expr, Op


def bare(expr: Expr) -> Expr:
    """With definitions expanded and no spans, as a meaning or a context holds it."""
    if expr.op is Op.DEFINED:
        return expr.args[0]
    if expr.span is None:
        return expr.with_args(map(bare, expr.args))
    return Expr(expr.op, map(bare, expr.args), expr.shape, expr.name, expr.value)


def measure(expr: Expr, known: dict[int, tuple[int, int, Expr]]) -> tuple[int, int]:
    """The number of nodes, with shared ones counted each time, and the depth."""
    if not expr.args:
        return 1, 1
    if id(expr) not in known:
        nodes = depth = 0
        for arg in expr.args[:1] if expr.op is Op.DEFINED else expr.args:
            below, deep = measure(arg, known)
            nodes, depth = nodes + below, max(depth, deep)
        known[id(expr)] = nodes + 1, depth + 1, expr  # holding the node keeps its id its own
    return known[id(expr)][:2]


def conjuncts(statement: Expr) -> list[Expr]:
    """The parts of an AND, and the links of a chain."""
    if statement.op in (Op.AND, Op.CHAIN):
        return [part for arg in statement.args for part in conjuncts(arg)]
    return [statement]


def meaning(expr: Expr) -> Expr:
    return expr.args[0] if expr.op is Op.DEFINED else expr
