"""Integrals in one variable: cut where the integrand changes, and each piece in closed form or else
by quadrature."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from flint import arb, fmpq, fmpq_poly

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Linear,
    add,
    multiply,
    plain,
    total,
)
from derive.numeric.evaluate.algebra.functions import absolute, cos, pi, sin
from derive.numeric.evaluate.algebra.spectra import real_roots
from derive.numeric.evaluate.analysis.closed import Line, Split, closed_integral, order_of
from derive.numeric.evaluate.analysis.forms import Exponential, Form, NotClosed, monomial, powers
from derive.numeric.evaluate.analysis.limits import expanded, infinite_side, scalar_series
from derive.numeric.evaluate.analysis.quadrature import quadrature
from derive.numeric.evaluate.analysis.series import Series
from derive.numeric.evaluate.analysis.summation import estimated_sum
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION
from derive.tree import Expr, build

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_HIGHEST_DEGREE = 12


def integral(node: Expr, scope: Scope) -> Value:
    body, variable, lower, upper = node.args
    low, high = scope.bound(lower), scope.bound(upper)
    direction = infinite_side(upper) - infinite_side(lower)
    if low is not None and high is not None:
        direction = order_of(high, low)
    if direction == 0:
        return scope.value(build.zero(node.shape))
    function = scope.function(body, variable)
    if direction > 0:
        return integrate(function, low, high, scope)
    return -integrate(function, high, low, scope)


def integrate(function: Linear, low: Value | None, high: Value | None, scope: Scope) -> Value:
    """From `low` to a greater `high`. None is an infinite end."""
    line, cut, form = Line(low, high), None, None
    scope.spend(20)
    try:
        form = function(Form(line, {monomial(0): ONE}))
        return closed_integral(line, form)
    except NotClosed as failure:
        if failure.space is not line:
            raise
        cut = failure.at if isinstance(failure, Split) else None
    except (Imprecise, Unsupported):
        pass
    if cut is not None:
        return add(integrate(function, low, cut, scope), integrate(function, cut, high, scope))
    # Quadrature would overlook a pole or a tail that has a tiny weight.
    if not scope.ledger.quadratures and any(
        _diverges_at(function, *end, scope) for end in ((low, -1), (high, 1))
    ):
        raise Undefined("the integral diverges")
    ends = [low, *_peaks(line), high]
    if all(end is None for end in ends):
        ends.insert(1, fmpq(0))
    before = scope.ledger.hidden_cuts
    scope.ledger.hidden_cuts = line.level if form is None else before
    try:
        return total(_numerically(function, a, b, line, scope) for a, b in pairwise(ends))
    finally:
        scope.ledger.hidden_cuts = before


def _peaks(line: Line) -> list[Value]:
    """Where a polynomial inside a function turns: quadrature could overlook a bump there."""
    found: set[Value] = set()
    kernels = [atom.kernel for atom in line.atoms if isinstance(atom, Exponential)]
    for form in (*kernels, *(argument for _, argument in line.calls)):
        if line.is_polynomial(form) and (degree := max(form.terms)) <= _HIGHEST_DEGREE:
            with suppress(NoValue):
                coefficients = [_near(plain(form.terms.get(k, ZERO))) for k in range(degree + 1)]
                slope = fmpq_poly(coefficients).derivative()
                turns = (_near(root) for root, _ in real_roots(slope)) if slope.degree() > 0 else ()
                found.update(filter(line.holds, turns))
    peaks = sorted(found)[:8]
    return sorted([*peaks, *((a + b) / 2 for a, b in pairwise(peaks))])  # one peak to a piece


def _near(number: Value) -> Value:
    if isinstance(number, fmpq):
        return number
    return fmpq(*max(-1e300, min(float(number.real), 1e300)).as_integer_ratio())


def _frequency(line: Line) -> Value | None:
    """Of the slowest sine or cosine of a multiple of the variable, if there is one."""
    waves = [form.terms for function, form in line.calls if function in (sin, cos)]
    rates = [terms.get(monomial(0)) for terms in waves if terms.keys() <= {0, monomial(0)}]
    if not rates or not all(isinstance(rate, arb | fmpq) for rate in rates):
        return None
    return min(map(absolute, rates))


def _numerically(
    function: Linear, low: Value | None, high: Value | None, line: Line, scope: Scope
) -> Value:
    """A wave that fades slowly is a sum of its lobes."""
    rate = _frequency(line)
    is_finite = low is not None and high is not None
    if rate is None or is_finite or scope.ledger.quadratures or SESSION.rigour:
        return quadrature(function, low, high, scope)
    with suppress(Imprecise, Unsupported):
        if any(isinstance(a, Exponential) and not _is_power(a) for a in line.atoms):
            return quadrature(function, low, high, scope)

    def lobe(k: Value) -> Value:
        near, far = (pi() * turns / rate if turns else ZERO for turns in (k, k + 1))
        a, b = (low + near, low + far) if high is None else (high - far, high - near)
        return quadrature(function, a, b, scope)

    return estimated_sum(lobe, 0, scope, reach=20)


def _is_power(atom: Exponential) -> bool:
    """Whether its kernel holds only logarithms and the like."""
    return all(place for packed in atom.kernel.terms for place, _ in powers(packed))


def _diverges_at(function: Linear, end: Value | None, side: int, scope: Scope) -> bool:
    if end is None:
        return diverges_at_infinity(lambda x: function(x * side), scope)
    return diverges_at_infinity(lambda x: multiply(1 / (x * x), function(end - side / x)), scope)


def diverges_at_infinity(function: Linear, scope: Scope, parity: int | None = None) -> bool:
    """Whether a series shows that `function` falls no faster than 1/(x log x)."""

    def is_heavy(series: Series) -> bool:
        for item in scalar_series(series):
            if (growth := item.growth()) >= 0:
                lead = item.significant((1, 2))
                if growth or (lead is not None and lead[0] <= (1, 1)):
                    return True
        return False

    try:
        heavy, approach = expanded(lambda t: function(1 / t), is_heavy, scope, parity)
    except NoValue:
        return False
    return heavy and not approach.doubtful
