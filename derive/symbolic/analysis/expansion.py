"""SymPy's limit of a scalar, where leading terms cancel and a longer expansion is needed.

SymPy takes parameters to be generic. So they may enter only the coefficients of the expansion, and
never its exponents; and each coefficient that it divides by must be proved not to be zero.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula, Untranslatable
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.analysis.checks import holds
from derive.symbolic.analysis.paths import end_sign
from derive.symbolic.order.signs import Signs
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
)


def series_limit(
    body: Expr, variable: Expr, target: Expr, sides: Sequence[int], signs: Signs
) -> Expr | None:
    bridge = Bridge(signs, variable, real_parameters=True)

    def job() -> tuple[Expr, list[Expr]] | None:
        f, x, end = map(bridge.formula, (body, variable, target))
        paths = [end_sign(target) / _H if end_sign(target) else end + side * _H for side in sides]
        curves = [f.subs(x, path) for path in paths]
        divisors = [bridge.tree(divisor) for curve in curves for divisor in _divisors(curve)]
        first, *others = (sympy.limit(curve, _H, 0, "+") for curve in curves)
        agree = all(sympy.expand(other - first) == 0 for other in others)
        return (bridge.tree(first), divisors) if agree else None

    if (found := bounded(job)) is None:
        return None
    return found[0] if all(holds(build.relation("!=", d, ZERO), signs) for d in found[1]) else None


def _divisors(f: Formula) -> Iterator[Formula]:
    """The coefficients that must not vanish for one expansion to serve all parameters."""
    for node in sympy.preorder_traversal(f):
        if not node.has(_H) or _is_exact(node):
            continue
        if node.is_Pow and node.exp.has(_H):
            _require(_is_finite(node.exp * sympy.log(node.base)))
            yield _leading(node.base)
        elif node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            _require(node.exp.is_Rational or _is_finite(sympy.log(node.base)))
            yield _leading(node.base)
        elif isinstance(node, sympy.log | sympy.Abs):
            yield _leading(node.args[0])
        elif node.is_Function:
            _require(isinstance(node, _ENTIRE) and _is_finite(node.args[0]))


def _is_exact(f: Formula) -> bool:
    """Whether it has no parameter, and no number that could be zero in disguise."""
    numbers = (node for node in sympy.preorder_traversal(f) if node.is_number)
    return f.free_symbols == {_H} and not any(number.args for number in numbers)


def _require(condition: bool) -> None:
    if not condition:
        raise Untranslatable


def _is_finite(f: Formula) -> bool:
    limit = sympy.limit(f, _H, 0, "+")
    return not limit.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.AccumBounds, sympy.Limit)


def _leading(f: Formula) -> Formula:
    coefficient, scale = f.as_leading_term(_H).factor().as_independent(_H, as_Add=False)
    _require(scale.free_symbols <= {_H})
    return coefficient
