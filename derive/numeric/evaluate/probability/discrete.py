"""The named laws on the integers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial
from typing import TYPE_CHECKING

from flint import arb, fmpq, fmpz

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Linear,
    as_integer,
    dimensions,
    entries,
    integer_power,
    is_zero,
    multiply,
    plain,
    subtract,
    sure_sign,
    total,
)
from derive.numeric.evaluate.algebra.comparison import relate
from derive.numeric.evaluate.algebra.functions import (
    binomial,
    exp,
    gamma,
    log,
    power,
    rising,
)
from derive.numeric.evaluate.analysis.envelopes import Envelope
from derive.numeric.evaluate.analysis.sums import infinite_sum
from derive.numeric.evaluate.analysis.tails import eventual_shape, polynomial_shape
from derive.numeric.evaluate.errors import Imprecise, Undefined
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.probability.laws import (
    Law,
    natural,
    require,
    weighted_sum,
)

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_EXACT_TRIALS = 64  # with more, the masses are long fractions


def _from_falling(k: int, falling: Callable[[int], Value]) -> Value:
    """A moment from the factorial moments, by Stirling's numbers."""
    return total(falling(j) * fmpq(fmpz.stirling_s2(k, j)) for j in range(k + 1))


@dataclass
class Binomial(Law):
    trials: Value
    chance: Value
    discrete = True

    def __post_init__(self) -> None:
        require(self.chance, ">=")
        require(1 - self.chance, ">=")
        require(self.trials, ">=")

    def support(self) -> tuple[Value, Value]:
        return ZERO, fmpq(self._trials())

    def _trials(self) -> int:
        if (trials := natural(self.trials)) is None:
            raise Undefined("the number of trials must be a natural number")
        return trials

    def density(self, x: Value) -> Value:
        trials, hits = self._trials(), natural(x)
        if hits is None or hits > trials:
            return ZERO
        chances = integer_power(self.chance, hits) * integer_power(1 - self.chance, trials - hits)
        return binomial(self.trials, x) * chances

    def _falling(self, order: int) -> Value:
        return rising(self.trials - order + 1, order) * integer_power(self.chance, order)

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        if shape := polynomial_shape(function):
            return shape.image(lambda degree, _: _from_falling(degree, self._falling))
        law, trials = self, self._trials()
        if trials > _MOST_EXACT_TRIALS and isinstance(self.chance, fmpq) and 0 < self.chance < 1:
            law = Binomial(self.trials, arb(self.chance))
        scope.spend(trials**2 // (8 if law is self else 4000))
        counts = map(fmpq, scope.steps(0, trials + 1))
        return weighted_sum(function, [(k, law.density(k)) for k in counts])


class Count(Law):
    """A law on all the integers from `first`."""

    discrete = True
    first = 0

    def mass(self, count: Value) -> Value:
        """Of `first + count`, and likewise below."""
        raise NotImplementedError

    def moment(self, k: int, slope: Value) -> Value:
        """The mean of count^k exp(slope * count)."""
        raise NotImplementedError

    def is_certain(self) -> bool:
        raise NotImplementedError

    def support(self) -> tuple[Value, None]:
        return fmpq(self.first), None

    def density(self, x: Value) -> Value:
        count = x - self.first if self.first else x
        is_count = isinstance(x, Envelope) or natural(count) is not None  # one is a sum's index
        return self.mass(count) if is_count else ZERO

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        def of(count: Value) -> Value:
            return function(count + self.first if self.first else count)

        if self.is_certain():
            return of(ZERO)
        if (shape := eventual_shape(of, 0)) is None:
            return infinite_sum(lambda k: multiply(self.mass(k), of(k)), 0, scope)
        early = [(k, self.mass(k)) for k in map(fmpq, range(shape.start))]
        changes = [multiply(mass, subtract(of(k), shape.at(k))) for k, mass in early]
        return total([shape.image(self.moment), *changes])


@dataclass
class Poisson(Count):
    rate: Value

    def __post_init__(self) -> None:
        require(self.rate, ">=")

    def is_certain(self) -> bool:
        return is_zero(self.rate)

    def mass(self, count: Value) -> Value:
        return power(self.rate, count) * exp(-self.rate) / gamma(count + 1)

    def log_ratio(self, other: Law, x: Value) -> Value:
        if not isinstance(other, Poisson) or is_zero(self.rate):
            return super().log_ratio(other, x)
        return x * (log(self.rate) - log(other.rate)) - self.rate + other.rate  # x! cancels

    def moment(self, k: int, slope: Value) -> Value:
        tilted = self.rate * exp(slope)
        return exp(tilted - self.rate) * _from_falling(k, lambda j: integer_power(tilted, j))


@dataclass
class Waiting(Count):
    """`first` plus the failures before so many successes."""

    successes: Value
    chance: Value
    first: int = 0

    def __post_init__(self) -> None:
        require(self.successes)
        require(self.chance)
        require(1 - self.chance, ">=")

    def is_certain(self) -> bool:
        return is_zero(1 - self.chance)

    def _kernel(self, count: Value) -> Value:
        return power(self.chance, self.successes) * power(1 - self.chance, count)

    def mass(self, count: Value) -> Value:
        if is_zero(self.successes - 1):
            return self._kernel(count)
        if (whole := as_integer(count)) is not None and whole <= _MOST_EXACT_TRIALS:
            return self._kernel(count) * rising(self.successes, whole) / factorial(whole)
        ways = gamma(count + self.successes) / (gamma(self.successes) * gamma(count + 1))
        return self._kernel(count) * ways

    def log_ratio(self, other: Law, x: Value) -> Value:
        if not (
            isinstance(other, Waiting)
            and other.first == self.first
            and is_zero(other.successes - self.successes)
        ):
            return super().log_ratio(other, x)
        count = x - self.first
        return log(self._kernel(count)) - log(other._kernel(count))  # the numbers of ways cancel

    def moment(self, k: int, slope: Value) -> Value:
        failure = (1 - self.chance) * exp(slope)
        if not is_zero(slope) and sure_sign(1 - failure) <= 0:
            raise Undefined("the series diverges")
        odds = failure / (1 - failure)
        moment = _from_falling(k, lambda j: rising(self.successes, j) * integer_power(odds, j))
        if is_zero(slope):
            return moment
        return power(self.chance / (1 - failure), self.successes) * moment


@dataclass
class Categorical(Law):
    """A draw is a class from 1."""

    chances: Value
    discrete = True

    def __post_init__(self) -> None:
        require(self.chances, ">=")

    def support(self) -> tuple[Value | None, Value | None]:
        return ONE, fmpq(dimensions(self.chances)[0])

    def _outcomes(self) -> list[tuple[Value, Value]]:
        return [(fmpq(k), chance) for k, chance in enumerate(entries(self.chances), 1)]

    def density(self, x: Value) -> Value:
        for outcome, chance in self._outcomes():
            if (matches := relate("=", plain(x), outcome)) is None:
                raise Imprecise("cannot tell which class this is")
            if matches:
                return chance
        return ZERO

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        return weighted_sum(function, self._outcomes())
