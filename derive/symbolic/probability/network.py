"""How the random variables with named laws depend on each other, by name."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from derive.tree import Context, Expr, Op, free_names
from derive.tree.means import unaveraged

_LINEAR = frozenset(
    {Op.ADD, Op.NEG, Op.TRANSPOSE, Op.BLOCKS, Op.TUPLE, Op.TRACE, Op.VEC, Op.DIAGONAL}
)


def random_names(context: Context, *exprs: Expr) -> frozenset[str]:
    names = frozenset[str]().union(*map(free_names, exprs))
    return frozenset(n for n in names if n in context.variables and context.variables[n].random)


def is_random(expr: Expr, context: Context) -> bool:
    return not unaveraged(expr).isdisjoint(random_names(context, expr))


def parents(name: str, context: Context) -> frozenset[str]:
    return random_names(context, *(law.distribution for law in context.variables[name].laws))


def with_ancestors(names: Iterable[str], context: Context) -> frozenset[str]:
    found = list(names)
    for name in found:  # grows on the way
        found += parents(name, context).difference(found)
    return frozenset(found)


def whole_names(conditions: Iterable[Expr], context: Context) -> frozenset[str]:
    """The variables, and the whole families, that stand as conditions by themselves."""

    def is_whole(item: Expr) -> bool:
        ranges = context.variables[item.name].ranges
        if item.op is Op.SYMBOL:
            return not ranges
        return [(span.first, span.last) for span in ranges] == [item.args]

    items = (c for c in conditions if c.op in (Op.SYMBOL, Op.SLICE) and c.name in context.variables)
    return frozenset(item.name for item in items if is_whole(item))


def degree(expr: Expr, names: frozenset[str]) -> float:
    """A bound on the degree of a polynomial in these variables; infinite for anything else."""
    if names.isdisjoint(free_names(expr)):
        return 0
    if (expr.op, len(expr.args)) in ((Op.EXPECTATION, 1), (Op.COVARIANCE, 2)):
        return 0
    if expr.op is Op.POWER and (power := expr.args[1]).op is Op.NUMBER:
        base = expr.args[0]
        is_norm = base.op is Op.NORM and base.name == "2" and power.value % 2 == 0
        if power.value.denominator == 1 and power.value > 0:
            return degree(base.args[0] if is_norm else base, names) * int(power.value)
    parts = [degree(arg, names) for arg in expr.args]
    if expr.op in (Op.SYMBOL, Op.SLICE):
        return inf if any(parts) else 1
    if expr.op in _LINEAR:
        return max(parts)
    if expr.op in (Op.MUL, Op.HADAMARD, Op.KRONECKER):
        return sum(parts)
    return parts[0] if expr.op in (Op.DIV, Op.SUM, Op.ENTRY) and not any(parts[1:]) else inf


def is_jointly_gaussian(
    exprs: Iterable[Expr], conditions: Iterable[Expr], context: Context
) -> bool:
    """Whether these are, given the conditions."""
    conditions = tuple(conditions)
    given = whole_names(conditions, context)
    fixed = {name for name in given if with_ancestors([name], context) <= given}
    varying = with_ancestors(random_names(context, *exprs, *conditions), context) - fixed
    for name in varying:
        laws = [law.distribution for law in context.variables[name].laws]
        if not laws or any(
            law.name != "normal" or degree(law.args[0], varying) > 1 or degree(law.args[1], varying)
            for law in laws
        ):
            return False
    return all(degree(expr, varying) <= 1 for expr in (*exprs, *conditions))
