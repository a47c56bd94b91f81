"""Bounds on a function of t that hold for every t from some start on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from math import exp, inf, log

from flint import arb

from derive.numeric.evaluate import Scope, Unsupported
from derive.tree import Expr, Op, free_names

_STEEP = 8.0  # exponentials are compared with this power
_SHALLOW = 0.125  # and logarithms with this one
_ROUNDING = 1e-12
_SMALLEST = 1e-300
_BOUNDED = {"sin": 1.0, "cos": 1.0, "tanh": 1.0, "erf": 1.0, "arctan": 2.0}


@dataclass(frozen=True)
class Bound:
    """Between low t^power and high t^power. Either factor may be infinite."""

    low: float
    high: float
    power: float = 0.0


def _widened(ends: list[float], power: float = 0.0) -> Bound:
    """Rounded outwards. Far from the limits of floats, a relative margin is enough."""
    if any(end != end or 0 < abs(end) < 1e-150 or 1e150 < abs(end) < inf for end in ends):
        raise Unsupported("a bound is out of range")
    low, high = min(ends), max(ends)
    return Bound(low * (1 - _ROUNDING * _sign(low)), high * (1 + _ROUNDING * _sign(high)), power)


def _sign(x: float) -> int:
    return (x > 0) - (x < 0)


def _times(a: Bound, b: Bound) -> Bound:
    ends = [x * y if x and y else 0.0 for x in (a.low, a.high) for y in (b.low, b.high)]
    return _widened(ends, a.power + b.power)


def constant(value: object) -> Bound:
    ball = arb(value)
    if not (ball.is_zero() or abs(ball) > _SMALLEST):
        raise Unsupported("a bound is out of range")
    return _widened([float(ball.lower()), float(ball.upper())])


@dataclass(frozen=True)
class Tail:
    """All t >= start, where the variable is `end` + `way` / t, or else `way` t."""

    name: str
    end: object | None
    way: int
    start: float
    scope: Scope
    # A logarithm is bounded from below or from above, whichever the formula needs.
    logarithms_are_large: bool

    def bound(self, node: Expr) -> Bound:
        if not node.shape.is_scalar:
            raise Unsupported("only scalars have bounds")
        if self.name not in free_names(node):
            return constant(self.scope.value(node))
        if node.op is Op.SYMBOL and not node.args:
            step = Bound(self.way, self.way, 1 if self.end is None else -1)
            return step if not self.end else self.plus(constant(self.end), step)
        a, *rest = map(self.bound, node.args)
        match node.op, node.name:
            case Op.ADD, _:
                return reduce(self.plus, rest, a)
            case Op.NEG, _:
                return Bound(-a.high, -a.low, a.power)
            case Op.MUL, _:
                return _times(a, rest[0])
            case Op.DIV, _:
                return _times(a, _raised(rest[0], -1))
            case Op.POWER, _ if self.name not in free_names(node.args[1]):
                exponent = self.scope.value(node.args[1])
                if arb(exponent * 8).is_integer():  # so that powers add up without rounding
                    return _raised(a, float(exponent))
            case Op.FUNCTION, "exp":
                return self._exp(a)
            case Op.FUNCTION, "log" if a.low > 0:
                return self.plus(_widened([log(a.low), log(a.high)]), self._log(a.power))
            case Op.FUNCTION, name if name in _BOUNDED:
                return Bound(-_BOUNDED[name], _BOUNDED[name])
        raise Unsupported("no bound for this operation")

    def plus(self, a: Bound, b: Bound) -> Bound:
        if not (a.low or a.high) or not (b.low or b.high):
            return a if a.low or a.high else b
        power = max(a.power, b.power)
        a, b = self._at_power(a, power), self._at_power(b, power)
        return _widened([a.low + b.low, a.high + b.high], power)

    def _at_power(self, a: Bound, power: float) -> Bound:
        """The same bound in terms of a power that is at least as high."""
        if power == a.power:
            return a
        return _times(a, _widened([0.0, self.start ** (a.power - power)], power - a.power))

    def _log(self, power: float) -> Bound:
        """Of t to this power."""
        if self.logarithms_are_large:
            return _times(Bound(power, power), _widened([log(self.start), inf]))
        return _times(Bound(power, power), Bound(0.0, 1 / _SHALLOW, _SHALLOW if power else 0))

    def _exp(self, a: Bound) -> Bound:
        if a.power <= 0:
            a = self._at_power(a, 0)
            return _widened([exp(a.low) if a.low > -300 else 0.0, exp(max(a.high, -300.0))])
        # Once its slope in log t is steeper than the power's, an exponential stays ahead of it.
        rate = max(a.low, -a.high) * self.start**a.power
        if rate * a.power <= _STEEP:
            raise Unsupported("the exponential is not steep enough yet")
        lead = exp(min(rate - _STEEP * log(self.start), 100.0)) / 2
        return _widened([lead, inf], _STEEP) if a.low > 0 else _widened([0.0, 1 / lead], -_STEEP)


def _raised(a: Bound, exponent: float) -> Bound:
    if exponent == int(exponent) and exponent > 0:
        return reduce(_times, [a] * int(exponent))
    if a.high < 0 and exponent == int(exponent):
        return _times(
            Bound(*[(-1.0) ** exponent] * 2), _raised(Bound(-a.high, -a.low, a.power), exponent)
        )
    if a.low < 0 or (a.low == 0 and exponent < 0):
        raise Unsupported("the base may be zero or negative")
    return _widened([a.low**exponent, a.high**exponent], a.power * exponent)
