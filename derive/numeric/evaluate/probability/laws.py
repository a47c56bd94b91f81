"""What a named law can do, and how to average a function under a continuous one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.numeric.evaluate.algebra.arithmetic import (
    ZERO,
    Lifted,
    Linear,
    as_integer,
    is_zero,
    multiply,
    sure_sign,
    total,
    zero_like,
)
from derive.numeric.evaluate.algebra.comparison import has_property, relate
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.functions import (
    log,
)
from derive.numeric.evaluate.analysis.integrals import integrate
from derive.numeric.evaluate.analysis.tails import polynomial_shape
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope


class Law:
    """A distribution with its parameters' values."""

    discrete = False

    def support(self) -> tuple[Value | None, Value | None]:
        """The ends of a scalar draw's range. None is an infinite one."""
        raise Unsupported("the range of this variable is not a box")

    def density(self, x: Value) -> Value:
        raise NotImplementedError

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        raise NotImplementedError

    def log_ratio(self, other: Law, x: Value) -> Value:
        """Of this density to another, at a point of this law's support."""
        return log(self.density(x)) - log(other.density(x))


def require(a: Value, relation: str = ">") -> None:
    """A parameter's range. One that is itself integrated over is taken to stay in it."""
    while isinstance(a, Dual):
        a = a.value
    if not isinstance(a, Lifted) and relate(relation, a, zero_like(a)) is False:
        raise Undefined("a distribution's parameter is out of its range")


def require_moment(order: int, index: Value) -> None:
    """The tail falls as x to the power of minus `index`."""
    if order and sure_sign(index - order) <= 0:
        raise Undefined("the tail is too heavy for this moment")


def natural(x: Value) -> int | None:
    """None for a number that is surely not one of 0, 1, 2, ..."""
    if (is_integer := has_property("integer", x)) is None:
        raise Imprecise("a count may not be an integer")
    whole = as_integer(x) if is_integer else None
    return None if whole is None or whole < 0 else whole


def weighted_sum(function: Linear, outcomes: Sequence[tuple[Value, Value]]) -> Value:
    return total(multiply(mass, function(x)) for x, mass in outcomes if not is_zero(mass))


@dataclass
class Continuous(Law):
    """A law on an interval. None is an infinite end."""

    low: Value | None
    high: Value | None
    inside: Linear  # the density within the interval
    moment: Callable[[int], Value]

    def support(self) -> tuple[Value | None, Value | None]:
        return self.low, self.high

    def density(self, x: Value) -> Value:
        below = self.low is not None and sure_sign(x - self.low) < 0
        above = not below and self.high is not None and sure_sign(x - self.high) > 0
        return ZERO if below or above else self.inside(x)

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        def weighted(x: Value) -> Value:
            return multiply(self.inside(x), function(x))

        if shape := polynomial_shape(function):
            return shape.image(lambda degree, _: self.moment(degree))
        return integrate(weighted, self.low, self.high, scope)
