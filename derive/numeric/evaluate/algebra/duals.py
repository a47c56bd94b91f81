"""Forward-mode derivatives, in many directions at once. Nesting gives any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from flint import arb, ctx

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    Bilinear,
    Lifted,
    Linear,
    add,
    inverse,
    level,
    multiply,
    new_level,
    sign,
    zero_like,
)
from derive.numeric.evaluate.algebra.functions import Function, power
from derive.numeric.evaluate.errors import Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION, spend


class Dual(Lifted):
    """A value with its derivative in each direction."""

    __slots__ = ("tangents", "value")

    def __init__(self, level: int, value: Value, tangents: Sequence[Value]) -> None:
        spend((len(tangents) + 1) // 2)
        self.level = level
        self.value = value
        self.tangents = tangents

    def chain(self, value: Value, differential: Linear) -> Dual:
        return Dual(self.level, value, [differential(tangent) for tangent in self.tangents])

    def map(self, linear: Linear) -> Dual:
        return self.chain(linear(self.value), linear)

    def plus(self, other: Value) -> Dual:
        if level(other) < self.level:
            return Dual(self.level, add(self.value, other), self.tangents)
        tangents = list(map(add, self.tangents, other.tangents))
        return Dual(self.level, add(self.value, other.value), tangents)

    def combine(self, other: Dual, bilinear: Bilinear) -> Dual:
        a, b = self.value, other.value
        pairs = zip(self.tangents, other.tangents, strict=True)
        tangents = [add(bilinear(da, b), bilinear(a, db)) for da, db in pairs]
        return Dual(self.level, bilinear(a, b), tangents)

    def inverse(self) -> Dual:
        value = inverse(self.value)
        negative = -value
        return self.chain(value, lambda tangent: multiply(multiply(negative, tangent), value))

    def apply(self, function: Function) -> Dual:
        return self._through(function(self.value), function.derivative)

    def power(self, exponent: Value) -> Dual:
        value = power(self.value, exponent)
        return self._through(value, lambda x: exponent * power(x, exponent - 1))

    def _through(self, value: Value, derivative: Linear) -> Dual:
        try:
            slope = derivative(self.value)
        except Undefined:  # the whole may still be smooth, as the root of x^4 is
            raise Unsupported("the chain rule does not apply at this point") from None
        return self.chain(value, lambda tangent: multiply(slope, tangent))

    def sign(self) -> int | None:
        if SESSION.running and self.level < SESSION.running.hidden_cuts:
            raise Unsupported("a derivative of an integral whose integrand may jump")
        if (found := sign(self.value)) == 0:
            raise Unsupported("a derivative at a point where a sign may change")
        return found

    def centre(self) -> Value:
        return self.value

    def parts(self) -> Sequence[Value]:
        return [self.value, *self.tangents]

    specimen = centre


def differentiate(function: Linear, at: Value, directions: Sequence[Value]) -> Sequence[Value]:
    """The derivative of `function` in each of the directions."""
    own = new_level()
    if SESSION.rigour and SESSION.running and not SESSION.running.enclosing:
        # A derivative passes under an integral or a sum if the bounds hold in a neighbourhood.
        for direction in directions:
            at = add(at, multiply(arb(0, 2.0 ** -min(ctx.prec - 32, 1000)), direction))
    result = function(Dual(own, at, directions))
    if level(result) < own:
        return [zero_like(result)] * len(directions)
    tangents: Sequence[Value] = result.tangents
    return tangents


def derivative(function: Callable[[Value], Value], at: Value, order: int = 1) -> Value:
    """Of a function of one scalar."""
    if order == 0:
        return function(at)
    return differentiate(lambda x: derivative(function, x, order - 1), at, [ONE])[0]
