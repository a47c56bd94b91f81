"""Numbers and points that SymPy finds for the prover of inequalities."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import sympy

from derive.symbolic.analysis.bridge import Bridge
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import product, total
from derive.tree import Context, Expr, Op, build, substitute
from derive.tree.linear import constant

_DIGITS = 40
_TRUSTED = 30  # of those, which SymPy's error tracking vouches for with room to spare
_MOST_TERMS = 5000


@lru_cache(maxsize=256)
def enclose(number: Expr) -> tuple[Fraction, Fraction] | None:
    def job() -> tuple[Fraction, Fraction] | None:
        value = Bridge(Signs(Context())).formula(_written_out(number)).evalf(_DIGITS, strict=True)
        if not (value.is_Float or value == 0) or not (value == 0 or 1e-300 < abs(value) < 1e300):
            return None
        middle = Fraction(str(value))
        return middle - abs(middle) / 10**_TRUSTED, middle + abs(middle) / 10**_TRUSTED

    return bounded(job)


def _written_out(expr: Expr) -> Expr:
    if expr.op in (Op.SUM, Op.PRODUCT):
        body, index, *ends = expr.args
        first, last = map(constant, ends)
        if first is None or last is None or last - first > _MOST_TERMS:
            return expr
        places = map(build.number, range(int(first), int(last) + 1))
        terms = [_written_out(substitute(body, {index.name: place})) for place in places]
        return total(terms) if expr.op is Op.SUM else product(terms)
    return expr.with_args(map(_written_out, expr.args))


def flat_points(body: Expr, variables: Sequence[Expr], context: Context) -> list[tuple[Expr, ...]]:
    bridge = Bridge(Signs(context), *variables)

    def job() -> list[tuple[Expr, ...]]:
        f, unknowns = bridge.formula(body), [bridge.formula(v) for v in variables]
        slopes = [sympy.factor(f.diff(x)) for x in unknowns]
        roots = sympy.solve(slopes, unknowns, dict=True, check=False, simplify=False)
        points = [[root.get(x, sympy.S.Zero) for x in unknowns] for root in roots]
        real = (p for p in points if not any(v.has(sympy.I, *unknowns) for v in p))
        return [tuple(map(bridge.tree, point)) for point in real]

    return bounded(job) or []
