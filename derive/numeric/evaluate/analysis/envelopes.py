"""Rigorous bounds on a function of t that hold for every t from some start on.

An envelope is a short sum of terms c exp(sum of g t^p L^q), where L = log t, and c and g are balls.
At each t, the function equals that sum for some numbers in the balls. The order (0, 0) stands for
log L, so that powers of t and of L have this form too. A series only says what happens in the end;
an envelope says from where on, which is what it takes to bound a tail.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from flint import arb, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    LOWEST_LEVEL,
    ONE,
    ZERO,
    Bilinear,
    Lifted,
    Linear,
    arrange,
    as_integer,
    dimensions,
    entries,
    finite,
    integer_power,
    inverse,
    is_matrix,
    is_zero,
    multiply,
    sign,
    sure_sign,
    total,
    zero_like,
)
from derive.numeric.evaluate.algebra.duals import derivative
from derive.numeric.evaluate.algebra.functions import Function, cos, exp, log, pi, power, sin, sqrt
from derive.numeric.evaluate.analysis.series import AT_INFINITY
from derive.numeric.evaluate.errors import Imprecise, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import spend

Order = tuple[Value, Value]  # exact p and q
Growth = dict[Order, Value]

POWER_OF_T: Order = (ZERO, ONE)
_POWER_OF_L: Order = (ZERO, ZERO)
_MOST_TERMS = 8
_UNIT, _SIGNED = arb(0.5, 0.5), arb(0, 1)


class Term(NamedTuple):
    coefficient: Value
    growth: Growth
    steady: bool = True  # whether the numbers in the balls are the same at every t
    wave: Value | None = None  # a factor sin(wave t + a constant), which only a steady term has

    def calm(self) -> Term:
        """With its wave bounded by 1."""
        if self.wave is None:
            return self
        return Term(multiply(_SIGNED, self.coefficient), self.growth, steady=False)


def _falls(growth: Growth) -> bool:
    return bool(growth and growth[max(growth)] < 0)


class _Rates:
    """Exact linear combinations of balls. Each is one object, so that a ball is seen to cancel."""

    def __init__(self) -> None:
        # By the id of a ball: the ball, which keeps that id, and the weight of each id in it.
        self._weights: dict[int, tuple[Value, dict[int, Value]]] = {id(ONE): (ONE, {id(ONE): ONE})}
        self._values: dict[frozenset[tuple[int, Value]], Value] = {}

    def _parts(self, x: Value) -> dict[int, Value]:
        if isinstance(x, fmpq):
            return {id(ONE): x}
        return self._weights.setdefault(id(x), (x, {id(x): ONE}))[1]

    def add(self, a: Value, b: Value, factor: Value) -> Value:
        """a + b * factor"""
        if isinstance(b, fmpq):
            b, factor = factor, b
        if not isinstance(factor, fmpq):
            b, factor = b * factor, ONE
        first, second = self._parts(a), self._parts(b)
        sums = {k: first.get(k, ZERO) + second.get(k, ZERO) * factor for k in {**first, **second}}
        weights = {k: weight for k, weight in sums.items() if weight}
        if (key := frozenset(weights.items())) not in self._values:
            value = sum((self._weights[k][0] * weight for k, weight in weights.items()), ZERO)
            self._values[key] = value
            self._weights[id(value)] = value, weights
        return self._values[key]


class Ray:
    """All t from `start` on, which is at least 16, so that (log L) / L falls."""

    def __init__(self, start: Value) -> None:
        self.log_start = arb(start).log()
        self._rates = _Rates()
        self.t = self.sum([Term(ONE, {POWER_OF_T: ONE})])

    def times(self, a: Growth, b: Growth, exponent: Value = ONE) -> Growth:
        """Of a b^exponent."""
        rates = {o: self._rates.add(a.get(o, ZERO), b.get(o, ZERO), exponent) for o in {**a, **b}}
        return {order: rate for order, rate in rates.items() if not is_zero(rate)}

    def sum(self, terms: Iterable[Term]) -> Value:
        """Like terms are added up, and the faintest go into the coefficient of another."""
        kept: list[Term] = []
        for term in terms:
            spend(2 + len(kept) // 2)
            for place, old in enumerate(kept):
                if old.wave is term.wave is None and old.growth == term.growth:
                    both = old.coefficient + term.coefficient
                    kept[place] = Term(both, old.growth, old.steady and term.steady)
                    break
            else:
                kept.append(term)
        zero = zero_like(kept[0].coefficient)
        kept = [term for term in kept if not is_zero(term.coefficient)]
        orders = sorted({order for term in kept for order in term.growth}, reverse=True)
        kept.sort(key=lambda term: [arb(-term.growth.get(o, ZERO)).mid() for o in orders])
        if len(kept) > _MOST_TERMS:
            last = kept[_MOST_TERMS - 1 :]
            kept[_MOST_TERMS - 1 :] = [Term(self.factor(last), last[0].growth, steady=False)]
        return Envelope(self, kept) if kept else zero

    def constant(self, value: Value, steady: bool = False) -> Value:
        return self.sum([Term(value, {}, steady)])

    def factor(self, terms: list[Term]) -> Value:
        """A ball that holds the sum divided by its first term's growth."""
        first, *rest = map(Term.calm, terms)
        others = (
            multiply(self.range(self.times(term.growth, first.growth, -ONE)), term.coefficient)
            for term in rest
        )
        return total([first.coefficient, *others])

    def range(self, growth: Growth) -> Value:
        """A ball that holds every value. Only what is constant or falls has one."""
        if not growth:
            return ONE
        spend(4 * len(growth))
        top = max(growth)
        lower = (arb(g).upper().max(0) * self._ratio(o, top) for o, g in growth.items() if o != top)
        rate = sum(lower, arb(growth[top]))
        if not rate < 0:
            raise Imprecise("a term is not seen to fall")
        return _UNIT * (rate * self._at_start(top)).exp().upper()

    def _at_start(self, order: Order) -> Value:
        if order == _POWER_OF_L:
            return self.log_start.log()
        return (self.log_start * order[0]).exp() * self.log_start ** order[1]

    def _ratio(self, lower: Order, higher: Order) -> Value:
        """The most that one order is of another."""
        if lower == _POWER_OF_L and higher[0]:  # log L is below L
            lower = POWER_OF_T
        p, q = lower[0] - higher[0], lower[1] - higher[1]
        if q > 0 and not self.log_start > q / -p:  # it peaks later
            return (q / -p / arb(1).exp()) ** q
        return self._at_start(lower) / self._at_start(higher)


class Envelope(Lifted):
    """It is of the lowest level, so its coefficients are plain and derivatives wrap it."""

    __slots__ = ("ray", "terms")

    def __init__(self, ray: Ray, terms: list[Term]) -> None:
        self.level = LOWEST_LEVEL
        self.ray = ray
        self.terms = terms  # largest first

    def refusal(self) -> Exception:
        return Unsupported("no bound for this operation")

    def specimen(self) -> Value:
        return self.terms[0].coefficient

    def map(self, linear: Linear) -> Value:
        return self.ray.sum(t._replace(coefficient=linear(t.coefficient)) for t in self.terms)

    def plus(self, other: Value) -> Value:
        more = other.terms if isinstance(other, Envelope) else [Term(other, {})]
        return self.ray.sum([*self.terms, *more])

    def combine(self, other: Envelope, bilinear: Bilinear) -> Value:
        def product(a: Term, b: Term) -> Term:
            steady = a.steady and b.steady
            if not steady or (a.wave is not None and b.wave is not None):
                a, b, steady = a.calm(), b.calm(), False
            wave = b.wave if a.wave is None else a.wave
            coefficient = bilinear(a.coefficient, b.coefficient)
            return Term(coefficient, self.ray.times(a.growth, b.growth), steady, wave)

        return self.ray.sum(product(a, b) for a in self.terms for b in other.terms)

    def sign(self) -> int:
        return sure_sign(self.ray.factor(self.terms))

    def range(self) -> Value:
        return total(multiply(self.ray.range(t.growth), t.calm().coefficient) for t in self.terms)

    def limit(self) -> Value:
        lasting = [term for term in self.terms if not _falls(term.growth)]
        if any(term.growth or not term.calm().steady for term in lasting):
            raise Unsupported("no bound shows a limit")
        return total([zero_like(self), *(term.coefficient for term in lasting)])

    def _smoothly(self, function: Linear) -> Value:
        """Taylor's formula about the constant part, with Lagrange's remainder."""
        ray = self.ray
        fixed = [term.calm() for term in self.terms if not term.growth]
        centre, steady = total(t.coefficient for t in fixed), all(t.steady for t in fixed)
        result = ray.constant(function(centre), steady)
        if rest := [term for term in self.terms if term.growth]:
            small = Envelope(ray, rest)
            between = centre + arb(small.range()).union(0)
            slope = ray.constant(derivative(function, centre), steady)
            bend = ray.constant(derivative(function, between, 2) * HALF)
            result = result + (slope + bend * small) * small
        return result

    def _factored(self) -> tuple[Growth, Envelope]:
        """The first term's growth, and the bounded rest."""
        first, *rest = self.terms
        others = (t._replace(growth=self.ray.times(t.growth, first.growth, -ONE)) for t in rest)
        return first.growth, Envelope(self.ray, [first._replace(growth={}), *others])

    def _like(self, growth: Growth, coefficient: Value = ONE) -> Value:
        return self.ray.sum([Term(coefficient, growth, self.terms[0].steady)])

    def inverse(self) -> Value:
        if not is_matrix(self):
            return self.power(-ONE)
        growth = self.ray.times({}, self.terms[0].growth, -ONE)
        return self.ray.sum([Term(inverse(self.ray.factor(self.terms)), growth, steady=False)])

    def power(self, exponent: Value) -> Value:
        growth, rest = self._factored()
        return self._like(self.ray.times({}, growth, exponent)) * rest._smoothly(
            lambda x: power(x, exponent)
        )

    def alternation(self) -> Value:
        """For a polynomial with integer coefficients, where t is an integer."""
        fixed, is_even = 0, True
        for term in self.terms:
            count, degree = as_integer(term.coefficient), as_integer(_degree(term))
            if count is None or degree is None or degree < 0 or term.wave is not None:
                raise self.refusal()
            fixed, is_even = fixed + count * (not degree), is_even and not (degree and count % 2)
        return fmpq((-1) ** (fixed % 2)) if is_even else self.ray.constant(_SIGNED)

    def apply(self, function: Function) -> Value:
        if function is log:
            return self._logarithm()
        if function is exp:
            return self._exponential()
        if all(not term.growth or _falls(term.growth) for term in self.terms):
            return self._smoothly(function)
        if function in (sin, cos):
            return self._wave()
        side = self.sign()
        if function.name in AT_INFINITY:
            return AT_INFINITY[function.name](self, side)
        if function.name == "erfc" and side < 0:
            return 2 - function(-self)
        if function.name in _EXPANSIONS and side > 0:
            return _EXPANSIONS[function.name](self, self.ray.constant(_UNIT))
        raise self.refusal()

    def _logarithm(self) -> Value:
        (growth, rest), ray = self._factored(), self.ray
        result = rest._smoothly(log)
        for (p, q), rate in growth.items():
            if (p, q) == _POWER_OF_L:  # log L is below the root of L
                part = ray.sum([Term(_UNIT * rate, {_POWER_OF_L: HALF}, steady=False)])
            else:
                part = self._like(self.ray.times({}, {POWER_OF_T: p, _POWER_OF_L: q}), rate)
            result = result + part
        return result

    def _exponential(self) -> Value:
        growth: Growth = {}
        small, steady = [Term(ZERO, {})], True
        for term in map(Term.calm, self.terms):
            order = term.growth.get(POWER_OF_T, ZERO), term.growth.get(_POWER_OF_L, ZERO)
            is_plain = term.growth.keys() <= {POWER_OF_T, _POWER_OF_L}
            if not term.growth or _falls(term.growth):
                small.append(term)
            elif is_plain and all(isinstance(x, fmpq) and x >= 0 for x in order):
                if order < POWER_OF_T:
                    raise self.refusal()
                growth, steady = (
                    self.ray.times(growth, {order: term.coefficient}),
                    steady and term.steady,
                )
            else:
                return self._faint()
        rest = self.ray.sum(small)
        factor = rest._smoothly(exp) if isinstance(rest, Envelope) else exp(rest)
        return self.ray.sum([Term(ONE, growth, steady)]) * factor

    def _faint(self) -> Value:
        """The exponential of what falls faster than a power of t, in no form that is kept."""
        if self.sign() < 0:
            for exponent in (fmpq(2), ONE, fmpq(1, 4), fmpq(1, 32)):
                with suppress(Imprecise):
                    most = (power(self.ray.t, exponent) / self).range().abs_upper()
                    return self.ray.sum([Term(_UNIT, {(exponent, ZERO): -1 / most}, steady=False)])
        raise self.refusal()

    def _wave(self) -> Value:
        first, *rest = self.terms
        is_steady = all(term.calm().steady for term in self.terms)
        if is_steady and _degree(first) == 1 and not any(term.growth for term in rest):
            return self.ray.sum([Term(ONE, {}, wave=first.coefficient)])
        return self.ray.constant(_SIGNED)


def _degree(term: Term) -> Value:
    """The exponent of a plain power of t, and else a half-integer, which is no degree."""
    return term.growth.get(POWER_OF_T, ZERO) if term.growth.keys() <= {POWER_OF_T} else HALF


# Each holds for every positive x, with some theta between 0 and 1.
_EXPANSIONS: dict[str, Callable[[Value, Value], Value]] = {
    "gamma": lambda x, theta: sqrt(2 * pi()) * exp((x - HALF) * log(x) - x + theta / (12 * x)),
    "polygamma 0": lambda x, theta: log(x) - HALF / x - theta / (12 * x * x),
    "polygamma 1": lambda x, theta: 1 / x + HALF / (x * x) + theta / (6 * x * x * x),
    "erfc": lambda x, theta: exp(-x * x) / (x * sqrt(pi())) * (1 - theta / (2 * x * x)),
}


def matrix_power(a: Value, exponent: Envelope) -> Value:
    """Each entry is at most a constant times a power of the 16th root of the norm of a^16."""
    if isinstance(a, Lifted):
        raise exponent.refusal()
    if exponent.sign() < 0:
        return matrix_power(inverse(a), -exponent)
    norm, later = (
        finite(total(arb(x).abs_upper() for x in entries(b))).upper()
        for b in (a, integer_power(a, 16))
    )
    rate = later.max(arb(2) ** -64).root(16).upper()
    rows, columns = dimensions(a)
    bound = _SIGNED * (norm / rate).max(1) ** 16
    spread = exponent.ray.constant(arrange(rows, columns, [bound] * (rows * columns)))
    return multiply(power(rate, exponent), spread)


def is_positive_from(start: int, function: Linear) -> bool:
    """True only if the function is positive at every t from `start` on."""
    return sign(function(Ray(fmpq(start)).t)) == 1
