"""Scalar functions: their domains, their values and their derivatives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import factorial

from flint import acb, arb, ctx, fmpq, fmpz

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ZERO,
    Lifted,
    as_integer,
    finite,
    integer_power,
    inverse,
    is_zero,
    level,
    plain,
    product,
    sign,
    sure_sign,
)
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION, spend

_LARGEST_EXACT_FACTORIAL = 1000
_HUGE = arb(2) ** 4096


@dataclass(frozen=True, eq=False)
class Function:
    """A function that is analytic inside its domain."""

    name: str
    on_ball: Callable[[Value], Value]
    derivative: Callable[[Value], Value]
    check: Callable[[Value], None] | None = None  # raises outside the domain

    def __call__(self, x: Value) -> Value:
        if isinstance(x, Lifted):
            return x.apply(self)
        spend(ctx.prec // 128)
        if self.check is not None:
            self.check(x)
        if isinstance(x, arb | acb):
            return finite(self.on_ball(x))
        if self.name == "log" and abs(x - 1) < HALF:  # rounding first could lose all of x - 1
            return ZERO if x == 1 else arb(x - 1).log1p()
        result = finite(self.on_ball(arb(x)))
        whole = as_integer(result)
        return result if whole is None else fmpq(whole)


def require_positive(x: Value, reason: str, *, or_zero: bool = False) -> None:
    found = sign(x)
    if found == 1 or (or_zero and (found == 0 or (isinstance(x, arb) and x >= 0))):
        return
    raise (Imprecise if found is None or isinstance(x, acb) else Undefined)(reason)


def _positive(x: Value) -> None:
    require_positive(x, "the argument must be positive")


def _within_one(x: Value, *, closed: bool = True) -> None:
    for gap in (1 - x, 1 + x):
        require_positive(gap, "the argument must lie between -1 and 1", or_zero=closed)


def _from_one(x: Value) -> None:
    require_positive(x - 1, "the argument must be at least 1", or_zero=True)


def _off_imaginary_cuts(x: Value) -> None:
    if isinstance(x, acb) and not (sign(x.real) or abs(x.imag) < 1):
        raise Imprecise("a ball meets a branch cut")


def _off_poles(x: Value) -> None:
    if (whole := as_integer(x)) is not None and whole <= 0:
        raise Undefined("the gamma function has a pole here")


def _not_huge(x: Value) -> None:
    if isinstance(x, arb | fmpq) and x > _HUGE:
        raise Unsupported("a number is too large")


def pi() -> Value:
    return arb.pi()


@cache
def polygamma(order: int) -> Function:
    def on_ball(x: Value) -> Value:
        if order == 0:
            return x.digamma()
        return x.polygamma(order) if isinstance(x, acb) else acb(x).polygamma(order).real

    return Function(f"polygamma {order}", on_ball, lambda x: polygamma(order + 1)(x), _off_poles)


def _gamma_on_ball(x: Value) -> Value:
    _not_huge(x)
    return x.gamma()


def _root_of(x: Value) -> Value:
    return power(x, -HALF)


exp: Function = Function("exp", lambda x: x.exp(), lambda x: exp(x), _not_huge)
log = Function("log", lambda x: x.log(), inverse, _positive)
sin: Function = Function("sin", lambda x: x.sin(), lambda x: cos(x))
cos: Function = Function("cos", lambda x: x.cos(), lambda x: -sin(x))
sinh: Function = Function("sinh", lambda x: x.sinh(), lambda x: cosh(x), _not_huge)
cosh: Function = Function("cosh", lambda x: x.cosh(), lambda x: sinh(x), _not_huge)
erf = Function("erf", lambda x: x.erf(), lambda x: 2 * exp(-x * x) * _root_of(pi()))
erfc = Function("erfc", lambda x: x.erfc(), lambda x: -erf.derivative(x))
_gamma = Function("gamma", _gamma_on_ball, lambda x: gamma(x) * polygamma(0)(x), _off_poles)
_ANALYTIC = (
    *(exp, log, sin, cos, sinh, cosh, erf),
    Function("tan", lambda x: x.tan(), lambda x: integer_power(cos(x), -2)),
    Function("tanh", lambda x: x.tanh(), lambda x: integer_power(cosh(x), -2)),
    Function("arcsin", lambda x: x.asin(), lambda x: _root_of(1 - x * x), _within_one),
    Function("arccos", lambda x: x.acos(), lambda x: -_root_of(1 - x * x), _within_one),
    Function("arctan", lambda x: x.atan(), lambda x: inverse(1 + x * x), _off_imaginary_cuts),
    Function("arsinh", lambda x: x.asinh(), lambda x: _root_of(1 + x * x), _off_imaginary_cuts),
    Function("arcosh", lambda x: x.acosh(), lambda x: _root_of(x * x - 1), _from_one),
    Function(
        "artanh",
        lambda x: x.atanh(),
        lambda x: inverse(1 - x * x),
        lambda x: _within_one(x, closed=False),
    ),
)


def gamma(x: Value) -> Value:
    whole = as_integer(x)
    if whole is not None and 0 < whole <= _LARGEST_EXACT_FACTORIAL:
        return fmpq(fmpz.fac_ui(whole - 1))
    return _gamma(x)


def rising(x: Value, steps: int) -> Value:
    spend(steps // 2)
    return product(x + step for step in range(steps))


def binomial(n: Value, k: Value) -> Value:
    top, bottom = as_integer(n), as_integer(k)
    if top is not None and bottom is not None:
        if top < 0 and bottom < 0:
            raise Unsupported("conventions differ on binomials of two negative integers")
        if not 0 <= bottom <= top and top >= 0:
            return ZERO
        if 0 <= top <= SESSION.exact_bits:
            return fmpq(fmpz.bin_uiui(top, bottom))
        bottom = min(bottom, top - bottom) if top >= 0 else bottom
    if bottom is not None and bottom <= (64 if top is None else _LARGEST_EXACT_FACTORIAL):
        return ZERO if bottom < 0 else rising(n - bottom + 1, bottom) / factorial(bottom)
    try:
        return gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))
    except Undefined:
        raise Unsupported("a binomial coefficient at a pole of the gamma function") from None


def absolute(x: Value) -> Value:
    if isinstance(x, arb | fmpq):
        return abs(x)
    return x * sure_sign(x)


def floor(x: Value) -> Value:
    if isinstance(x, fmpq):
        return fmpq(x.floor())
    if isinstance(x, Lifted):
        below = floor(plain(x))
        return below if sure_sign(x - below) >= 0 else below - 1
    below = x.real.floor()
    whole = as_integer(below)
    if isinstance(x, acb) and (whole is None or not x.real > whole):
        raise Imprecise("a ball meets a jump")
    return below if whole is None else fmpq(whole)


def maximum(*values: Value) -> Value:
    best = values[0]
    for other in values[1:]:
        if isinstance(gap := other - best, arb) and sign(gap) is None:
            best = arb(best).max(arb(other))
        elif sure_sign(gap) > 0:
            best = other
    return best


def _signum(x: Value) -> Value:
    return x.sgn() if isinstance(x, arb) and sign(x) is None else fmpq(sure_sign(x))


def _polygamma(order: Value, x: Value) -> Value:
    if (whole := as_integer(order)) is None or not 0 <= whole <= 1000:
        raise Unsupported("the order of a polygamma function must be a small natural number")
    return polygamma(whole)(x)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{function.name: function for function in _ANALYTIC},
    "gamma": gamma,
    "digamma": polygamma(0),
    "polygamma": _polygamma,
    "factorial": lambda x: gamma(x + 1),
    "binomial": binomial,
    "abs": absolute,
    "sign": _signum,
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "max": maximum,
    "min": lambda *values: -maximum(*(-value for value in values)),
}


def apply(name: str, *arguments: Value) -> Value:
    return FUNCTIONS[name](*arguments)


def sqrt(x: Value) -> Value:
    return power(x, HALF)


def power(base: Value, exponent: Value) -> Value:
    """0 to the 0 is 1, and any power but an integer one needs a base that is not negative."""
    if (whole := as_integer(exponent)) is not None:
        return integer_power(base, whole)
    if level(base) > level(exponent):
        return base.power(exponent)
    if is_zero(base):
        require_positive(exponent, "a negative power of zero")
        return ZERO
    if isinstance(exponent, Lifted):
        if sign(base) == -1:
            return exponent.alternation() * power(-base, exponent)
        return exp(exponent * log(base))
    if isinstance(exponent, arb) and exponent.contains_integer() and not base > 0:
        raise Imprecise("an exponent may be an integer")
    require_positive(base, "a fractional power of a negative number", or_zero=True)
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q < 64:
        degree = int(exponent.q)
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return integer_power(root, int(exponent.p))
    if isinstance(base, arb) and not base > 0 and sign(exponent) == 1:
        return arb(0).union(power(base.upper(), exponent))
    if isinstance(exponent, fmpq) and exponent == HALF:
        return finite((arb(base) if isinstance(base, fmpq) else base).sqrt())
    return exp(exponent * log(base))
