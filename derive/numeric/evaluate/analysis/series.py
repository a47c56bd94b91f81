"""Asymptotic series in a small positive t, with L = log(1/t).

A series is exp(scale) * (sum of c t^p L^-q + O(t^p L^-q at `bound`)). The scale is itself a
series, and outgrows every power of t.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import factorial

from flint import arb, ctx, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Bilinear,
    Lifted,
    Linear,
    add,
    arrange,
    as_integer,
    dimensions,
    entries,
    inverse,
    is_matrix,
    is_zero,
    level,
    new_level,
    sign,
    sure_sign,
    total,
    zero_like,
)
from derive.numeric.evaluate.algebra.duals import derivative
from derive.numeric.evaluate.algebra.functions import (
    FUNCTIONS,
    Function,
    cos,
    erfc,
    exp,
    gamma,
    log,
    pi,
    power,
    rising,
    sin,
    sqrt,
)
from derive.numeric.evaluate.algebra.matrices import inverse_by_adjugate
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION, spend

Order = tuple[int | Fraction, int | Fraction]  # (p, q): the greater, the smaller the term
CONSTANT: Order = (0, 0)
_LOGARITHM: Order = (0, -1)


class Shallow(Unsupported):
    """All known terms have cancelled, so a deeper expansion is needed."""


class Approach:
    """One way of going to a limit. Where 1/t is an integer, `parity` says which kind."""

    def __init__(self, depth: int, parity: int | None = None) -> None:
        self.level = new_level()
        self.depth = depth
        self.parity = parity
        self.alternates = False  # whether the parity mattered
        self.doubtful = False  # whether a ball around zero was taken for zero

    def monomial(self, order: Order, coefficient: Value = ONE) -> Value:
        return self.series({order: coefficient}, None, ZERO, ZERO)

    def series(
        self, terms: dict[Order, Value], bound: Order | None, scale: Value, zero: Value
    ) -> Value:
        spend(2 + len(terms))
        orders = [
            o for o in sorted(terms) if (bound is None or o < bound) and not is_zero(terms[o])
        ]
        if len(orders) > (most := 3 * self.depth + 3):
            orders, bound = orders[:most], orders[most]
        if bound is None and (not orders or (orders == [CONSTANT] and is_zero(scale))):
            return terms[CONSTANT] if orders else zero
        return Series(self, {order: terms[order] for order in orders}, bound, scale, zero)

    def expansion(self, value: Value) -> Series:
        if level(value) == self.level:
            assert isinstance(value, Series)
            return value
        return Series(
            self, {} if is_zero(value) else {CONSTANT: value}, None, ZERO, zero_like(value)
        )


def _shifted(a: Order | None, b: Order | None) -> Order | None:
    return None if a is None or b is None else (a[0] + b[0], a[1] + b[1])


def _least(*orders: Order | None) -> Order | None:
    return min((order for order in orders if order is not None), default=None)


class Series(Lifted):
    __slots__ = ("approach", "bound", "scale", "terms", "zero")

    def __init__(
        self,
        approach: Approach,
        terms: dict[Order, Value],
        bound: Order | None,
        scale: Value,
        zero: Value,
    ) -> None:
        self.level = approach.level
        self.approach = approach
        self.terms = terms  # largest first
        self.bound = bound
        self.scale = scale
        self.zero = zero

    def specimen(self) -> Value:
        return self.zero

    def _top(self) -> Order | None:
        return next(iter(self.terms), self.bound)

    def map(self, linear: Linear) -> Value:
        terms = {order: linear(value) for order, value in self.terms.items()}
        return self.approach.series(terms, self.bound, self.scale, zero_like(linear(self.zero)))

    def plus(self, other: Value) -> Value:
        if is_zero(other):
            return self
        approach = self.approach
        other = approach.expansion(other)
        if gap := sure_sign(self.scale - other.scale):
            larger = self if gap > 0 else other
            bound = _least(larger.bound, _shifted(larger._top(), (8 * approach.depth, 0)))
            return approach.series(larger.terms, bound, larger.scale, self.zero)
        terms = dict(self.terms)
        for order, value in other.terms.items():
            terms[order] = add(terms[order], value) if order in terms else value
        return approach.series(terms, _least(self.bound, other.bound), self.scale, self.zero)

    def combine(self, other: Series, bilinear: Bilinear) -> Value:
        bound = _least(_shifted(self.bound, other._top()), _shifted(other.bound, self._top()))
        terms: dict[Order, Value] = {}
        for (p, q), a in self.terms.items():
            for (r, s), b in other.terms.items():
                order = (p + r, q + s)
                if bound is not None and order >= bound:
                    break
                terms[order] = (
                    add(terms[order], bilinear(a, b)) if order in terms else bilinear(a, b)
                )
        scale = self.scale + other.scale
        if isinstance(scale, Lifted) and sign(scale) == 0:
            scale = ZERO
        return self.approach.series(terms, bound, scale, bilinear(self.zero, other.zero))

    def significant(self, before: Order | None = None) -> tuple[Order, Value] | None:
        """The first term of a scalar series that is not zero; None if there is none `before`."""
        for order, value in self.terms.items():
            if before is not None and order >= before:
                return None
            if sign(value):
                return order, value
            if not (isinstance(value, arb) and abs(value) < arb(2) ** (-ctx.prec // 2)):
                raise Imprecise("a coefficient may be zero")
            self.approach.doubtful = True
        if self.bound is None or (before is not None and self.bound >= before):
            return None
        raise Shallow("a series has too few terms")

    def sign(self) -> int | None:
        if SESSION.running and self.level < SESSION.running.enclosing:
            # Each place has its sign in the end, but no t may be small enough for all of them.
            raise Unsupported("a limit of an integral or a sum whose terms may jump")
        found = self.significant()
        return 0 if found is None else sign(found[1])

    def growth(self) -> int:
        """1 if a scalar series is unbounded, -1 if it falls faster than any power, else 0."""
        if (direction := sure_sign(self.scale)) < 0:
            return -1
        return 1 if self.significant(None if direction else CONSTANT) else 0

    def centre(self) -> Value:
        if is_matrix(self):
            parts = [self.approach.expansion(item).centre() for item in entries(self)]
            return arrange(*dimensions(self), parts)
        if (growth := self.growth()) > 0:
            raise Unsupported("a value grows without bound")
        if growth == 0 and self.bound is not None and self.bound <= CONSTANT:
            raise Shallow("a series has too few terms")
        return ZERO if growth else self.terms.get(CONSTANT, ZERO)

    def _after(self, order: Order) -> Value:
        """The terms that are smaller than this order, divided by it."""
        back = (-order[0], -order[1])
        terms = {
            (p + back[0], q + back[1]): c for (p, q), c in self.terms.items() if (p, q) > order
        }
        return self.approach.series(terms, _shifted(self.bound, back), ZERO, ZERO)

    def _factored(self) -> tuple[Order, Value, Value]:
        """The order and c such that the sum is c * that order * (1 + small), and `small`."""
        if (found := self.significant()) is None:
            raise Imprecise("a value may be zero")
        order, coefficient = found
        return order, coefficient, self._after(order) / coefficient

    def _composed(self, coefficients: Sequence[Value], small: Value) -> Value:
        """A Taylor series at a small value, with the remainder that its length allows."""
        if is_zero(small):
            return coefficients[0] if coefficients else ZERO
        result = self.approach.series({}, CONSTANT, ZERO, ZERO)
        for coefficient in reversed(coefficients):
            result = result * small + coefficient
        return result

    def inverse(self) -> Value:
        return inverse_by_adjugate(self) if is_matrix(self) else self._raised(-ONE)

    def power(self, exponent: Value) -> Value:
        if sure_sign(self) < 0:
            raise Undefined("a fractional power of a negative number")
        return self._raised(exponent) if isinstance(exponent, fmpq) else exp(exponent * log(self))

    def _raised(self, exponent: Value) -> Value:
        (p, q), coefficient, small = self._factored()
        ratio = _rational(exponent)
        lead = {(p * ratio, q * ratio): power(coefficient, exponent)}
        binomials = [rising(exponent - k + 1, k) / factorial(k) for k in range(self.approach.depth)]
        first = self.approach.series(lead, None, self.scale * exponent, ZERO)
        return first * self._composed(binomials, small)

    def _logarithm(self) -> Value:
        (p, q), coefficient, small = self._factored()
        first = log(coefficient)
        if q:
            raise Unsupported("a series in the logarithm of a logarithm")
        steps = [fmpq(-((-1) ** k), k) if k else first for k in range(self.approach.depth)]
        growing = self.approach.monomial(_LOGARITHM, -fmpq(p.numerator, p.denominator))
        return self._composed(steps, small) + growing + self.scale

    def _exponential(self) -> Value:
        approach = self.approach
        if sure_sign(self.scale):
            if self.growth() <= 0:
                return self._regular(exp)
            if sure_sign(self) > 0:
                raise Unsupported("a doubly exponential series")
            return approach.series(
                {}, CONSTANT, approach.monomial((-8 * approach.depth, 0), -ONE), ZERO
            )
        if self.bound is not None and self.bound <= CONSTANT:
            raise Shallow("a series has too few terms")
        rate = self.terms.get(_LOGARITHM, ZERO)
        if not isinstance(rate, fmpq) or any(_LOGARITHM < o < CONSTANT for o in self.terms):
            raise Unsupported("a series with an irrational power")
        growing = {order: value for order, value in self.terms.items() if order < _LOGARITHM}
        scale = approach.series(growing, None, ZERO, ZERO)
        lead: dict[Order, Value] = {(-_rational(rate), 0): exp(self.terms.get(CONSTANT, ZERO))}
        steps = [fmpq(1, factorial(k)) for k in range(approach.depth)]
        first = approach.series(lead, None, scale if sign(scale) else ZERO, ZERO)
        return first * self._composed(steps, self._after(CONSTANT))

    def _regular(self, function: Function) -> Value:
        small = self if self.growth() else self._after(CONSTANT)
        return self._composed(_taylor(function, self.centre(), self.approach.depth), small)

    def apply(self, function: Function) -> Value:
        if function is exp:
            return self._exponential()
        if function is log:
            return self._logarithm()
        if function.name in _REWRITTEN:
            return _REWRITTEN[function.name](self)
        if self.growth() > 0:
            return _at_infinity(function, self)
        if function.name in _POLES and (at := as_integer(self.centre())) is not None and at <= 0:
            return _POLES[function.name](function, self)
        if function.name.startswith("polygamma") and sure_sign(self.centre()) <= 0:
            raise self.refusal()
        return self._regular(function)

    def alternation(self) -> int:
        approach, counts = self.approach, [as_integer(value) for value in self.terms.values()]
        is_polynomial = all(p <= 0 and p == int(p) and not q for p, q in self.terms)
        exact = self.bound is None and is_zero(self.scale) and None not in counts
        if approach.parity is None and self.terms.keys() - {CONSTANT}:
            raise Undefined("a fractional power of a negative number")
        if approach.parity is None or not (is_polynomial and exact):
            raise self.refusal()
        approach.alternates = True
        odd = sum(int(c.p) for (p, _), c in self.terms.items() if approach.parity or not p) % 2
        return -1 if odd else 1


def _rational(a: Value) -> int | Fraction:
    return int(a.p) if a.q == 1 else Fraction(int(a.p), int(a.q))


def _taylor(function: Function, centre: Value, count: int) -> list[Value]:
    """By integrating the series of the derivative."""
    value = function(centre)
    if count <= 1:
        return [value]
    inner = Approach(count - 1)
    try:
        slope = inner.expansion(function.derivative(inner.monomial((1, 0)) + centre))
    except Undefined:
        slope = None
    if slope is None or any(p < 0 or p != int(p) or q for p, q in slope.terms):
        raise Unsupported("a series at a branch point")
    known = count - 1 if slope.bound is None else min(count - 1, int(slope.bound[0]))
    return [value, *(slope.terms.get((k, 0), ZERO) / (k + 1) for k in range(known))]


def _stirling(x: Value, depth: int) -> Value:
    """The logarithm of the gamma function, without its remainder."""
    terms = (
        fmpq.bernoulli(2 * k) / (2 * k * (2 * k - 1)) * power(x, fmpq(1 - 2 * k))
        for k in range(1, depth // 2 + 2)
    )
    return (x - HALF) * log(x) - x + log(2 * pi()) * HALF + total(terms)


def _at_infinity(function: Function, x: Series) -> Value:
    name, side, depth = function.name, sure_sign(x), x.approach.depth
    bounded = x.approach.series({}, CONSTANT, ZERO, ZERO)
    if name in ("sin", "cos"):
        return bounded
    if name in AT_INFINITY:
        return AT_INFINITY[name](x, side)
    if side > 0 and name == "erfc":
        steps = [rising(HALF, k) for k in range(depth)]
        return exp(-x * x) / (x * sqrt(pi())) * x._composed(steps, -inverse(x * x))
    if side > 0 and (name == "gamma" or name.startswith("polygamma")):
        order = int(name.split()[1]) + 1 if name.startswith("polygamma") else 0
        if order <= 4:
            value = derivative(lambda y: _stirling(y, depth), x, order)
            value += bounded * power(x, fmpq(-depth - order))
            return exp(value) if name == "gamma" else value
    raise x.refusal()


_REWRITTEN: dict[str, Linear] = {
    "tan": lambda x: sin(x) / cos(x),
    "artanh": lambda x: log((1 + x) / (1 - x)) * HALF,
    "arcosh": lambda x: log(x + sqrt(x - 1) * sqrt(x + 1)),
}
_POLES: dict[str, Callable[[Function, Value], Value]] = {
    "gamma": lambda _, x: gamma(x + 1) / x,
    "polygamma 0": lambda digamma, x: digamma(x + 1) - 1 / x,
}
AT_INFINITY: dict[str, Callable[[Value, int], Value]] = {
    "sinh": lambda x, _: (exp(x) - exp(-x)) * HALF,
    "cosh": lambda x, _: (exp(x) + exp(-x)) * HALF,
    "tanh": lambda x, side: (1 - 2 / (exp(x * 2 * side) + 1)) * side,
    "arctan": lambda x, side: pi() * HALF * side - FUNCTIONS["arctan"](1 / x),
    "arsinh": lambda x, side: log(x * side + sqrt(x * x + 1)) * side,
    "erf": lambda x, side: (1 - erfc(x * side)) * side,
}
