"""Interval arithmetic for expressions without variables.

SymPy's `evalf` loses track of its error from one function to the next: it takes log(tanh(200)) for
0. So it is asked only for one function at one exact point, and intervals carry the error on.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from math import ceil, floor

import sympy

from derive.symbolic.analysis.functions import FUNCTIONS
from derive.symbolic.order.intervals import UNIT, ZERO, Interval
from derive.tree import Expr, Op, build, substitute
from derive.tree.linear import constant

_BITS = 200  # kept of each end; a function is evaluated with twice as many
_ERROR = Fraction(1, 2**_BITS)
_SHOWN_BITS = 100  # longer numbers slow z3 down
_LARGEST = 10**5  # argument of a function that grows like exp
_MOST_TERMS = 5000
_GROWING = frozenset({"exp", "sinh", "cosh", "gamma", "factorial", "binomial", "sin", "cos"})
_EXACT = {"floor": floor, "ceil": ceil, "sign": lambda x: (x > 0) - (x < 0)}


class _Unbounded(Exception):
    """No finite interval is known."""


def enclose(number: Expr) -> tuple[Fraction, Fraction] | None:
    try:
        low, high = _ends(_rounded(_of(number), _SHOWN_BITS))
    except _Unbounded:
        return None
    tiny = Fraction(1, 2**1000)
    if max(-low, high) > 1 / tiny:
        return None
    # Widen what is all but zero, on its own side of zero.
    return (
        low if abs(low) > tiny else -tiny * (low < 0),
        high if abs(high) > tiny else tiny * (high > 0),
    )


def _ends(span: Interval) -> tuple[Fraction, Fraction]:
    if isinstance(span.low, float) or isinstance(span.high, float):
        raise _Unbounded
    return span.low, span.high


def _rounded(span: Interval, bits: int = _BITS) -> Interval:
    """Outwards, to binary fractions of about this many bits."""

    def down(value: Fraction) -> Fraction:
        size = value.numerator.bit_length() - value.denominator.bit_length()
        unit = Fraction(2) ** (size - bits)
        return value // unit * unit

    low, high = _ends(span)
    return Interval.closed(down(low), -down(-high))


def _of(node: Expr) -> Interval:
    op, args = node.op, node.args
    if (value := constant(node)) is not None:
        return Interval.closed(value, value)
    if not node.shape.is_scalar:
        raise _Unbounded
    if node == build.PI:
        return _call("arctan", UNIT).scaled(Fraction(4))
    if op in (Op.SUM, Op.PRODUCT):
        return _written_out(node)
    if op not in (Op.ADD, Op.NEG, Op.MUL, Op.DIV, Op.POWER, Op.FUNCTION):
        raise _Unbounded
    a, *rest = map(_of, args)
    if op in (Op.ADD, Op.NEG):
        return reduce(Interval.plus, rest, a) if op is Op.ADD else a.scaled(Fraction(-1))
    if op in (Op.MUL, Op.DIV):
        return _rounded(a.times(rest[0] if op is Op.MUL else _reciprocal(rest[0])))
    return _power(a, rest[0]) if op is Op.POWER else _call(node.name, a, *rest)


def _written_out(node: Expr) -> Interval:
    body, index, *limits = node.args
    first, last = map(constant, limits)
    if first is None or last is None or last - first > _MOST_TERMS or first % 1 or last % 1:
        raise _Unbounded
    join, result = (Interval.plus, ZERO) if node.op is Op.SUM else (Interval.times, UNIT)
    for k in range(int(first), int(last) + 1):
        result = _rounded(join(result, _of(substitute(body, {index.name: build.number(k)}))))
    return result


def _reciprocal(span: Interval) -> Interval:
    if span.low <= 0 <= span.high:
        raise _Unbounded
    return span.reciprocal()


def _power(base: Interval, exponent: Interval) -> Interval:
    low, high = _ends(exponent)
    if low == high and low.denominator == 1 and abs(low) <= 100:
        return _rounded((base if low >= 0 else _reciprocal(base)).power(abs(int(low))))
    if low == high and low.denominator == 1 and base.high < 0:
        return _power(base.magnitude(), exponent).scaled(Fraction(-1) ** (int(low) % 2))
    if base == ZERO and low > 0:
        return ZERO
    return _call("exp", exponent.times(_call("log", base)))


def _call(name: str, *args: Interval) -> Interval:
    if name in ("max", "min"):
        pick = max if name == "max" else min
        return Interval.closed(pick(a.low for a in args), pick(a.high for a in args))
    if name in _EXACT:
        return Interval.closed(*map(_EXACT[name], _ends(args[0])))
    if name == "abs":
        return args[0].magnitude()
    if name == "tan":
        return _call("sin", *args).times(_reciprocal(_call("cos", *args)))
    if name == "factorial":
        return _call("gamma", args[0].plus(UNIT))
    if name == "binomial":
        n, k = args
        parts = (_call("factorial", part) for part in (k, n.plus(k.scaled(Fraction(-1)))))
        return _rounded(_call("factorial", n).times(_reciprocal(reduce(Interval.times, parts))))
    low, high = _ends(_rounded(args[-1].magnitude() if name == "cosh" else args[-1]))
    if any(order.low != order.high for order in args[:-1]):
        raise _Unbounded
    orders = [_ends(order)[0] for order in args[:-1]]
    span = reduce(Interval.join, (_at(name, *orders, end) for end in {low, high}))
    if name in ("sin", "cos"):
        return span.plus(Interval.closed(low - high, high - low))
    if low < high and not _is_monotone(name, low, high):
        raise _Unbounded
    return span


def _is_monotone(name: str, low: Fraction, high: Fraction) -> bool:
    if name == "gamma":
        slope = _call("digamma", Interval.closed(low, high))
        return slope.low > 0 or slope.high < 0
    if name == "digamma":
        return low > 0 or ceil(low) > high
    return name != "polygamma" or low > 0


def _at(name: str, *point: Fraction) -> Interval:
    """A function's value at a binary fraction."""
    if name in _GROWING and abs(point[-1]) > _LARGEST:
        raise _Unbounded
    *orders, x = (sympy.Rational(value.numerator, value.denominator) for value in point)
    try:
        found = FUNCTIONS[name](*orders, sympy.Float(x, precision=2 * _BITS)).evalf(_BITS // 2)
    except (ValueError, OverflowError):  # a pole
        raise _Unbounded from None
    if not (found.is_Float or found.is_Rational):
        raise _Unbounded
    value = Fraction(*map(int, sympy.Rational(found).as_numer_denom()))
    # Near a zero of the function, the error need not be small beside the value.
    error = _ERROR * (abs(value) + (0 if name == "exp" else Fraction(1, 2**80)))
    return Interval.closed(value - error, value + error)
