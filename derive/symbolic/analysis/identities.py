"""Identities of special functions that the normal form does not know."""

from __future__ import annotations

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.order.signs import Signs
from derive.tree import Context, Expr, build

_WAVES = (sympy.sin, sympy.cos, sympy.tan, sympy.sinh, sympy.cosh, sympy.tanh)
_INVERSES = (sympy.asinh, sympy.acosh, sympy.atanh)


def is_identity(a: Expr, b: Expr, context: Context) -> bool:
    bridge = Bridge(Signs(context))
    return bool(bounded(lambda: is_zero(bridge.formula(build.sub(a, b)))))


def is_zero(f: Formula) -> bool:
    if f == 0 or any(map(_may_meet_poles, f.atoms(sympy.binomial))) or _is_plainly_not_zero(f):
        return bool(f == 0)
    g = f.rewrite(_WAVES, sympy.exp).rewrite(_INVERSES, sympy.log).rewrite([sympy.acos], sympy.asin)
    if sympy.expand(sympy.numer(sympy.together(sympy.expand_func(g)))) == 0:
        return True
    return bool(sympy.simplify(f.rewrite([sympy.binomial, sympy.factorial], sympy.gamma)) == 0)


def _may_meet_poles(binomial: Formula) -> bool:
    """Whether its quotient of Gamma functions could differ from it, as at a negative whole top."""
    top, bottom = binomial.args
    return not top.is_nonnegative and (top.is_integer or not bottom.is_integer)


def _is_plainly_not_zero(f: Formula) -> bool:
    """One point spares the search for a proof of what is false."""
    point = {}
    for place, symbol in enumerate(sorted(f.free_symbols, key=str)):
        size = (
            sympy.Integer(place + 3)
            if symbol.is_integer
            else sympy.Rational(place + 3, 2 * place + 11)
        )
        point[symbol] = -size if symbol.is_nonpositive else size
    value = sympy.Abs(f.xreplace(point).evalf(30))
    return bool(value.is_Float and value > 1e-20)
