"""Continuous laws whose densities give few integrals in closed form.

Quadrature is an estimate, and slow on a heavy tail. So a chance comes from the distribution
function, and another mean from a simpler variable of which the draw is a function.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flint import arb, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Linear,
    add,
    finite,
    is_zero,
    multiply,
    total,
)
from derive.numeric.evaluate.analysis.closed import Line, Split, closed_integral
from derive.numeric.evaluate.analysis.forms import Form, NotClosed, monomial
from derive.numeric.evaluate.analysis.integrals import integrate
from derive.numeric.evaluate.analysis.tails import polynomial_shape
from derive.numeric.evaluate.errors import Imprecise, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.probability.laws import Continuous

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope


@dataclass
class Tailed(Continuous):
    cumulative: Linear
    source: Callable[[], Continuous] | None = None
    maps: Sequence[Linear] = ()  # a draw is one of these of the source, each as likely

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        if shape := polynomial_shape(function):
            return shape.image(lambda degree, _: self.moment(degree))
        return self._between(function, self.low, self.high, scope)

    def _between(
        self, function: Linear, low: Value | None, high: Value | None, scope: Scope
    ) -> Value:
        line, cut = Line(low, high), None
        scope.spend(20)
        try:
            if not line.owns(value := function(_variable(line))):
                return value if is_zero(value) else multiply(self._chance(low, high), value)
        except NotClosed as failure:
            if failure.space is not line:
                raise
            cut = failure.at if isinstance(failure, Split) else None
        except (Imprecise, Unsupported):
            pass
        if cut is not None:
            return add(
                *(self._between(function, a, b, scope) for a, b in ((low, cut), (cut, high)))
            )
        is_whole = low is self.low and high is self.high
        if is_whole and (found := self._from_source(function)) is not None:
            return found
        return integrate(lambda x: multiply(self.inside(x), function(x)), low, high, scope)

    def _chance(self, low: Value | None, high: Value | None) -> Value:
        above = ONE if high is self.high else self.cumulative(high)
        return above - (ZERO if low is self.low else self.cumulative(low))

    def _from_source(self, function: Linear) -> Value | None:
        """Map by map, lest two infinite halves cancel."""
        if self.source is None:
            return None
        source = self.source()
        line = Line(source.low, source.high)
        with suppress(Imprecise, Unsupported):
            try:
                u = _variable(line)
                forms = (multiply(source.inside(u), function(to(u))) for to in self.maps)
                whole = total([closed_integral(line, form) for form in forms])
                return multiply(fmpq(1, len(self.maps)), whole)
            except NotClosed as failure:
                if failure.space is not line:
                    raise
        return None


def _variable(line: Line) -> Value:
    return Form(line, {monomial(0): ONE})


def _balls(*values: Value) -> list[Value]:
    if not all(isinstance(value, arb | fmpq) for value in values):
        raise Unsupported("an incomplete gamma or beta function of what is no plain number")
    return list(map(arb, values))


def gamma_above(x: Value, shape: Value) -> Value:
    """The chance that a gamma variable of rate 1 exceeds x."""
    x, shape = _balls(x, shape)
    return finite(x.gamma_upper(shape, regularized=1))


def beta_below(x: Value, a: Value, b: Value) -> Value:
    """The chance that a beta variable is below x."""
    x, a, b = _balls(x, a, b)
    return finite(x.beta_lower(a, b, regularized=1))
