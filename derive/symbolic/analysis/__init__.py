"""Limits, integrals, series and special functions, through SymPy.

SymPy takes a fifth of a second to import, so it is loaded only by the calls that need it.
"""

from __future__ import annotations

from collections.abc import Sequence

from derive.tree import Context, Expr, Op, free_names, walk

# The normal form, or z3 by cases, knows all of these that SymPy does.
_ELEMENTARY = frozenset({"exp", "log", "abs", "sign", "max", "min"})


def closed_form(node: Expr, context: Context) -> Expr | None:
    """The finite value of a limit, an integral, a sum or a product, wherever it is defined."""
    if node.op is Op.LIMIT:
        from derive.symbolic.analysis.limits import limit

        return limit(node, context)
    if not node.shape.is_scalar:
        return None
    if node.op is Op.INTEGRAL:
        from derive.symbolic.analysis.integrals import integral

        return integral(node, context)
    index = node.args[1].name
    members = (n for n in walk(node.args[0]) if n.args and n.op in (Op.SYMBOL, Op.ENTRY, Op.APPLY))
    if any(index in free_names(member) for member in members):
        return None
    from derive.symbolic.analysis.series import series

    return series(node, context)


def scalar_identity(a: Expr, b: Expr, context: Context) -> bool:
    calls = {node.name for side in (a, b) for node in walk(side) if node.op is Op.FUNCTION}
    if not a.shape.is_scalar or calls <= _ELEMENTARY:
        return False
    from derive.symbolic.analysis.identities import is_identity

    return is_identity(a, b, context)


def stationary_points(
    body: Expr, variables: Sequence[Expr], context: Context
) -> list[tuple[Expr, ...]]:
    """Unchecked guesses at where a function of scalars is flat."""
    from derive.symbolic.analysis.values import flat_points

    return flat_points(body, variables, context)
