"""SymPy's limit of a scalar, accepted only if no special value of a parameter could change it."""

from __future__ import annotations

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.analysis.checks import holds
from derive.symbolic.analysis.limits import Approach
from derive.symbolic.order.terms import ZERO
from derive.tree import Expr, build

_H = sympy.Symbol("h", positive=True)
_ENTIRE = (
    sympy.exp,
    sympy.sin,
    sympy.cos,
    sympy.sinh,
    sympy.cosh,
    sympy.tanh,
    sympy.atan,
    sympy.erf,
    sympy.Abs,
)
_JUMPING = (sympy.floor, sympy.ceiling, sympy.Max, sympy.Min)


def scalar_limit(body: Expr, way: Approach) -> Expr | None:
    bridge = Bridge(way.outside, way.variable)
    sides = [
        side
        for side, excluded, (low, high) in (
            (1, "-", (way.variable, way.target)),
            (-1, "+", (way.target, way.variable)),
        )
        if way.side != excluded and not way.inside.at_least(high, low)
    ]

    def job() -> Expr | None:
        f, x, target = map(bridge.formula, (body, way.variable, way.target))
        paths = [sympy.sign(target) / _H] if way.is_endless else [target + s * _H for s in sides]
        values = [_at_zero(f.subs(x, path), bridge) for path in paths]
        agree = all(value is not None and sympy.expand(value - values[0]) == 0 for value in values)
        return bridge.tree(values[0]) if agree else None

    return bounded(job)


def _at_zero(f: Formula, bridge: Bridge) -> Formula | None:
    if f.free_symbols - {_H} and f.has(*_JUMPING):
        return None
    for node in sympy.preorder_traversal(f):
        if node.is_Pow and node.exp.has(_H):
            is_settled = _is_settled(node.exp * sympy.log(node.base), True, bridge)
        elif node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            is_settled = _is_settled(node.base, False, bridge)
        elif node.is_Function:
            is_entire = isinstance(node, _ENTIRE)
            is_settled = all(_is_settled(arg, is_entire, bridge) for arg in node.args)
        else:
            continue
        if not is_settled:
            return None
    return sympy.limit(f, _H, 0, "+")


def _is_settled(argument: Formula, may_vanish: bool, bridge: Bridge) -> bool:
    """Whether an argument behaves alike for all values of the parameters."""
    if not argument.has(_H) or argument.free_symbols == {_H}:
        return True
    if argument.is_Add and all(term.is_positive for term in argument.args):
        return True
    leading = sympy.limit(argument, _H, 0, "+")
    is_finite = not leading.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.AccumBounds)
    if is_finite and may_vanish:
        return True
    if not is_finite or leading == 0:
        leading = argument.as_leading_term(_H).as_independent(_H, as_Add=False)
        if leading[1].free_symbols != {_H} and not leading[1].is_positive:
            return False
        leading = leading[0]
    return holds(build.relation("!=", bridge.tree(leading), ZERO), bridge.signs)
