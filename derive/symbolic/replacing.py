"""Replacing equals by equals. A derivative or a total needs them equal at more than one point."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import dependencies
from derive.symbolic.translate.openness import nearby
from derive.tree import Context, Expr, Op, build, walk
from derive.tree.means import TOTALS, runs_over
from derive.tree.walk import varied

Table = Mapping[Expr, Expr]


def _moves(node: Expr) -> frozenset[str]:
    """The declared variables that it takes away from their present values."""
    if node.op is Op.AT:
        return frozenset({node.args[1].name})
    return frozenset({varied(node)}) if node.op is Op.DERIVATIVE else runs_over(node)


def is_moved(statement: Expr) -> bool:
    return any(map(_moves, walk(statement)))


def throughout(statement: Expr, context: Context) -> tuple[Expr, Context]:
    """Its operators that move a variable, and what holds wherever they move it."""
    operators = [node for node in walk(statement) if _moves(node)]
    signs = Signs(context.assuming(*needs(statement)))
    for node in operators:
        if node.op is Op.DERIVATIVE:
            signs = Signs(nearby(signs.context, _moves(node)))
        elif node.op in TOTALS:
            signs = signs.under(node)
        elif declared := context.variables.get(node.args[1].name):
            plain = signs.context.declaring(replace(declared, properties=frozenset()))
            signs = Signs(plain).forgetting(declared.name)
    return build.group(*operators), signs.context


def rewritten(expr: Expr, here: Table, lasting: Table, context: Context) -> Expr:
    """`here` holds at the present values, and `lasting` wherever an operator moves them."""
    inside = here
    if names := _moves(expr):
        fixed = (
            a for a in here if names.isdisjoint(dependencies(build.group(a, here[a]), context))
        )
        inside = {**lasting, **{a: here[a] for a in fixed}}
    node = expr.with_args(rewritten(arg, inside, lasting, context) for arg in expr.args)
    return here.get(node, node)
