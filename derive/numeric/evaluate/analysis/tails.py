"""Sums over endless ranges of terms that are, from some point on, powers times exponentials."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Lifted,
    Linear,
    integer_power,
    is_zero,
    multiply,
    total,
)
from derive.numeric.evaluate.algebra.functions import exp, floor
from derive.numeric.evaluate.analysis.forms import Form, NotClosed, Space, monomial
from derive.numeric.evaluate.errors import NoValue
from derive.numeric.evaluate.point import Value

_LATEST_START = 2000


class Monomial(NamedTuple):
    """coefficient * x^degree * exp(slope * x)"""

    coefficient: Value
    degree: int
    slope: Value


class Shape(NamedTuple):
    """What a function equals at every x from `start` on."""

    monomials: list[Monomial]
    start: int

    def image(self, linear: Callable[[int, Value], Value]) -> Value:
        """Under a linear map that is given on each x^degree * exp(slope * x)."""
        return total(multiply(linear(m.degree, m.slope), m.coefficient) for m in self.monomials)

    def at(self, x: Value) -> Value:
        return self.image(lambda degree, slope: integer_power(x, degree) * exp(slope * x))


class _Tail(Space):
    """Integers beyond every root that is met."""

    def __init__(self, start: int) -> None:
        super().__init__(1)
        self.start = start

    def side(self, variable: int, root: Value, culprit: Form) -> int:
        if isinstance(root, Lifted) or not isinstance(below := floor(root), fmpq):
            raise NotClosed(self)
        self.start = max(self.start, int(below) + 1)
        return 1


def _monomials(space: Space, function: Linear) -> list[Monomial] | None:
    try:
        terms = list(space.split(function(Form(space, {monomial(0): ONE}))))
    except NotClosed as failure:
        if failure.space is not space:
            raise
        return None
    monomials = []
    for term in terms:
        slopes = {} if is_zero(term.kernel) else space.terms(term.kernel)
        if term.logarithms or term.variables < 0 or not slopes.keys() <= {monomial(0)}:
            return None
        monomials.append(Monomial(term.coefficient, term.variables, slopes.get(monomial(0), ZERO)))
    return monomials


def polynomial_shape(function: Linear) -> Shape | None:
    """None unless `function` is one polynomial everywhere."""
    monomials = _monomials(Space(1), function)
    if monomials is None or not all(is_zero(item.slope) for item in monomials):
        return None
    return Shape(monomials, 0)


def is_count(value: Value) -> bool:
    """Whether a form stands for an integer that runs to infinity."""
    return isinstance(value, Form) and isinstance(value.space, _Tail)


def eventual_shape(function: Linear, first: int) -> Shape | None:
    """None unless `function` has a shape from some integer on, not far past `first`."""
    tail = _Tail(first)
    try:
        monomials = _monomials(tail, function)
    except NoValue:
        return None
    if monomials is None or tail.start > first + _LATEST_START:
        return None
    return Shape(monomials, tail.start)
