"""The numeric side's rule for each named law."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb, factorial
from typing import TYPE_CHECKING

from flint import arb, fmpq, fmpz

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Lifted,
    Linear,
    add,
    as_integer,
    as_matrix,
    column,
    dimensions,
    entries,
    entry,
    integer_power,
    is_matrix,
    is_zero,
    multiply,
    plain,
    product,
    subtract,
    total,
)
from derive.numeric.evaluate.algebra.comparison import has_property, relate
from derive.numeric.evaluate.algebra.functions import (
    absolute,
    binomial,
    exp,
    gamma,
    log,
    power,
    rising,
)
from derive.numeric.evaluate.analysis.envelopes import Envelope
from derive.numeric.evaluate.analysis.forms import Form
from derive.numeric.evaluate.analysis.gaussian import gaussian_mean, normal_density
from derive.numeric.evaluate.analysis.simplex import dirichlet_mean, multivariate_beta
from derive.numeric.evaluate.analysis.sums import infinite_sum
from derive.numeric.evaluate.analysis.tails import eventual_shape, polynomial_shape
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.probability.laws import Continuous, Law, require
from derive.tree import Expr

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_EXACT_TRIALS = 64  # with more, the masses are long fractions


def _raised(base: Value, exponent: Value) -> Value:
    """A power that stays one term of a form, so that its logarithm is one too."""
    return exp(exponent * log(base)) if isinstance(base, Form) else power(base, exponent)


@dataclass
class Normal(Law):
    mean: Value
    covariance: Value

    def __post_init__(self) -> None:
        require(self.covariance, "succeq")

    def density(self, x: Value) -> Value:
        return normal_density(subtract(x, self.mean), self.covariance)

    def draw(self, noise: Value) -> Value:
        """From a column of centred noise."""
        return add(self.mean, noise if is_matrix(self.mean) else entry(noise, 0, 0))

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        covariance = as_matrix(self.covariance)
        return gaussian_mean(lambda noise: function(self.draw(noise)), covariance, scope)


def _gamma(shape: Value, rate: Value) -> Law:
    require(shape)
    require(rate)
    return Continuous(
        ZERO,
        None,
        lambda x: power(rate, shape) / gamma(shape) * power(x, shape - 1) * exp(-rate * x),
        lambda k: rising(shape, k) * integer_power(rate, -k),
    )


def _beta(a: Value, b: Value) -> Law:
    require(a)
    require(b)
    return Continuous(
        ZERO,
        ONE,
        lambda x: power(x, a - 1) * _raised(1 - x, b - 1) / multivariate_beta([a, b]),
        lambda k: rising(a, k) / rising(a + b, k),
    )


def _uniform(a: Value, b: Value) -> Law:
    require(b - a)
    return Continuous(
        a,
        b,
        lambda _: 1 / (b - a),
        lambda k: total(power(a, fmpq(j)) * power(b, fmpq(k - j)) for j in range(k + 1)) / (k + 1),
    )


def _laplace(centre: Value, scale: Value) -> Law:
    require(scale)

    def moment(k: int) -> Value:
        return total(
            integer_power(centre, k - j) * integer_power(scale, j) * (comb(k, j) * factorial(j))
            for j in range(0, k + 1, 2)
        )

    return Continuous(
        None, None, lambda x: exp(-absolute(x - centre) / scale) / (2 * scale), moment
    )


def _natural(x: Value) -> int | None:
    """None for a number that is surely not one of 0, 1, 2, ..."""
    if (is_integer := has_property("integer", x)) is None:
        raise Imprecise("a count may not be an integer")
    whole = as_integer(x) if is_integer else None
    return None if whole is None or whole < 0 else whole


def _from_falling(k: int, falling: Callable[[int], Value]) -> Value:
    """A moment from the factorial moments, by Stirling's numbers."""
    return total(falling(j) * fmpq(fmpz.stirling_s2(k, j)) for j in range(k + 1))


def _weighted_sum(function: Linear, outcomes: Sequence[tuple[Value, Value]]) -> Value:
    return total(multiply(mass, function(x)) for x, mass in outcomes if not is_zero(mass))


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
        if (trials := _natural(self.trials)) is None:
            raise Undefined("the number of trials must be a natural number")
        return trials

    def density(self, x: Value) -> Value:
        trials, hits = self._trials(), _natural(x)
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
        return _weighted_sum(function, [(k, law.density(k)) for k in counts])


@dataclass
class Poisson(Law):
    rate: Value
    discrete = True

    def __post_init__(self) -> None:
        require(self.rate, ">=")

    def support(self) -> tuple[Value, None]:
        return ZERO, None

    def _mass(self, count: Value) -> Value:
        return power(self.rate, count) * exp(-self.rate) / gamma(count + 1)

    def density(self, x: Value) -> Value:
        is_count = isinstance(x, Envelope) or _natural(x) is not None  # one is a sum's index
        return self._mass(x) if is_count else ZERO

    def log_ratio(self, other: Law, x: Value) -> Value:
        if not isinstance(other, Poisson) or is_zero(self.rate):
            return super().log_ratio(other, x)
        return x * (log(self.rate) - log(other.rate)) - self.rate + other.rate  # x! cancels

    def _moment(self, k: int, slope: Value) -> Value:
        tilted = self.rate * exp(slope)
        return exp(tilted - self.rate) * _from_falling(k, lambda j: integer_power(tilted, j))

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        if is_zero(self.rate):
            return function(ZERO)
        if (shape := eventual_shape(function, 0)) is None:
            return infinite_sum(lambda k: multiply(self._mass(k), function(k)), 0, scope)
        early = [(k, self._mass(k)) for k in map(fmpq, range(shape.start))]
        changes = [multiply(mass, subtract(function(k), shape.at(k))) for k, mass in early]
        return total([shape.image(self._moment), *changes])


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
        return _weighted_sum(function, self._outcomes())


@dataclass
class Dirichlet(Law):
    weights: Value

    def __post_init__(self) -> None:
        require(self.weights)

    def density(self, x: Value) -> Value:
        shares, weights = entries(x), entries(self.weights)
        if not isinstance(x, Lifted) and relate("=", total(shares), ONE) is False:
            raise Unsupported("a Dirichlet density off the simplex")
        factors = (power(share, a - 1) for share, a in zip(shares, weights, strict=True))
        return product(factors) / multivariate_beta(weights)

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        weights = entries(self.weights)
        if (found := dirichlet_mean(function, weights)) is not None:
            return found

        def broken(shares: list[Value], left: Value) -> Value:
            """Each share is a beta-distributed part of what the earlier ones left."""
            first, *rest = weights[len(shares) :]
            if not rest:
                return function(column([*shares, left]))
            return _beta(first, total(rest)).mean_of(
                lambda part: broken([*shares, left * part], left * (1 - part)), scope
            )

        return broken([], ONE)


FAMILIES: dict[str, Callable[..., Law]] = {
    "normal": Normal,
    "gamma": _gamma,
    "exponential": lambda rate: _gamma(ONE, rate),
    "chi2": lambda degrees: _gamma(degrees * HALF, HALF),
    "beta": _beta,
    "uniform": _uniform,
    "laplace": _laplace,
    "bernoulli": lambda chance: Binomial(ONE, chance),
    "binomial": Binomial,
    "poisson": Poisson,
    "categorical": Categorical,
    "dirichlet": Dirichlet,
}


def law_of(distribution: Expr, scope: Scope) -> Law:
    return FAMILIES[distribution.name](*map(scope.value, distribution.args))
