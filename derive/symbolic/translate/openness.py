"""Which assumptions still hold when a variable moves a little."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import conjuncts, dependencies, has_jumps, is_plain_independence
from derive.tree import Context, Expr, Op, Property, Variable, free_names
from derive.tree.means import unaveraged


def nearby(context: Context, names: Collection[str]) -> Context:
    """What holds on some side as these vary. Where f(x) ≥ 0, |f| need not be f near x."""
    clauses = list(conjuncts(context.assumptions)) if names else []
    about = (c for c in clauses if not dependencies(c, context).isdisjoint(names))
    # A random variable may come as close to a strict bound as it likes.
    random = {name for name, variable in context.variables.items() if variable.random} - {*names}
    closed = (c for c in about if not is_open(c, context) or random & unaveraged(c))
    ends = {clause: simple_bound(clause) for clause in closed}
    lost = {c for c, end in ends.items() if end is None or [*ends.values()].count(end) > 1}
    kept = tuple(clause for clause in clauses if clause not in lost)
    return replace(context, assumptions=kept) if lost else context


def is_open(clause: Expr, context: Context) -> bool:
    while clause.op is Op.FOR_ALL:
        clause = clause.args[0]
    if has_jumps(clause):
        return False
    if clause.op is Op.HAS_PROPERTY and clause.name == Property.INVERTIBLE:
        return True
    if clause.op is Op.HAS_PROPERTY or clause.name == "succ":
        strict = clause.name in ("succ", Property.POSITIVE_DEFINITE)
        return strict and all(is_symmetric(side, context) for side in clause.args)
    return is_plain_independence(clause, context) or (
        clause.op is Op.RELATION and clause.name in ("<", ">", "!=")
    )


def is_symmetric(matrix: Expr, context: Context) -> bool:
    """By the declarations alone."""
    names = sorted(free_names(matrix).intersection(context.variables))
    return _looks_symmetric(matrix, tuple(context.variables[name] for name in names))


@lru_cache(maxsize=256)
def _looks_symmetric(matrix: Expr, variables: tuple[Variable, ...]) -> bool:
    return Signs(Context().declaring(*variables)).symmetric(matrix)


def simple_bound(clause: Expr) -> tuple[str, object] | None:
    while clause.op is Op.FOR_ALL:
        clause = clause.args[0]
    if clause.op is Op.RELATION and clause.name in ("<=", ">="):
        for name, end in (clause.args, clause.args[::-1]):
            if name.op is Op.SYMBOL and end.op is Op.NUMBER:
                return name.name, end.value
    return None
