"""The numeric side's rule for each named law."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb, factorial, prod
from typing import TYPE_CHECKING

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Lifted,
    Linear,
    add,
    as_matrix,
    column,
    entries,
    entry,
    integer_power,
    is_matrix,
    is_zero,
    product,
    subtract,
    sure_sign,
    total,
)
from derive.numeric.evaluate.algebra.comparison import relate
from derive.numeric.evaluate.algebra.functions import (
    absolute,
    apply,
    erfc,
    exp,
    gamma,
    log,
    pi,
    polygamma,
    power,
    rising,
    sqrt,
)
from derive.numeric.evaluate.analysis.forms import Form
from derive.numeric.evaluate.analysis.gaussian import gaussian_mean, normal_density
from derive.numeric.evaluate.analysis.simplex import dirichlet_mean, multivariate_beta
from derive.numeric.evaluate.errors import Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.probability import arrays
from derive.numeric.evaluate.probability.discrete import Binomial, Categorical, Poisson, Waiting
from derive.numeric.evaluate.probability.laws import (
    Continuous,
    Law,
    require,
    require_moment,
)
from derive.numeric.evaluate.probability.tailed import Tailed, beta_below, gamma_above
from derive.tree import Expr

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope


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


def _gamma(shape: Value, rate: Value) -> Continuous:
    require(shape)
    require(rate)
    return Continuous(
        ZERO,
        None,
        lambda x: power(rate, shape) / gamma(shape) * power(x, shape - 1) * exp(-rate * x),
        lambda k: rising(shape, k) * integer_power(rate, -k),
    )


def _beta(a: Value, b: Value) -> Continuous:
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


def _located(
    centre: Value, scale: Value, standard: Callable[[int], Value]
) -> Callable[[int], Value]:
    """The moments of centre + scale * z, from those of z."""
    return lambda k: total(
        integer_power(centre, k - j) * integer_power(scale, j) * standard(j) * comb(k, j)
        for j in range(k + 1)
    )


def _from_cumulants(k: int, cumulant: Callable[[int], Value]) -> Value:
    moments = [ONE]
    for n in range(k):
        moments.append(total(cumulant(j + 1) * moments[n - j] * comb(n, j) for j in range(n + 1)))
    return moments[k]


def _student(degrees: Value, centre: Value, scale: Value) -> Tailed:
    require(degrees)
    require(scale)

    def density(x: Value) -> Value:
        base = 1 + integer_power((x - centre) / scale, 2) / degrees
        area = scale * sqrt(degrees) * multivariate_beta([HALF, degrees * HALF])
        return _raised(base, -(degrees + 1) * HALF) / area

    def standard(k: int) -> Value:
        require_moment(k, degrees)
        steps = (degrees * (j - 1) / (degrees - j) for j in range(2, k + 1, 2))
        return ZERO if k % 2 else product(steps)

    def cumulative(x: Value) -> Value:
        z = (x - centre) / scale
        if is_zero(z):
            return HALF
        tails = beta_below(degrees / (degrees + z * z), degrees * HALF, HALF)
        return (1 + (1 - tails) * sure_sign(z)) * HALF

    def distance(u: Value) -> Value:
        return scale * sqrt(degrees) * exp((log(u) - log(1 - u)) * HALF)

    return Tailed(
        None,
        None,
        density,
        _located(centre, scale, standard),
        cumulative,
        lambda: _beta(HALF, degrees * HALF),
        [lambda u: centre - distance(u), lambda u: centre + distance(u)],
    )


def _cauchy(centre: Value, scale: Value) -> Law:
    return replace(
        _student(ONE, centre, scale),
        inside=lambda x: scale / (pi() * (scale * scale + integer_power(x - centre, 2))),
        cumulative=lambda x: HALF + apply("arctan", (x - centre) / scale) / pi(),
    )


def _fisher(m: Value, n: Value) -> Law:
    require(m)
    require(n)
    a, b = m * HALF, n * HALF

    def density(x: Value) -> Value:
        kernel = power(x, a - 1) * _raised(1 + x * m / n, -a - b)
        return kernel * power(m / n, a) / multivariate_beta([a, b])

    def moment(k: int) -> Value:
        require_moment(k, b)
        return integer_power(n / m, k) * rising(a, k) / rising(b - k, k)

    return Tailed(
        ZERO,
        None,
        density,
        moment,
        lambda x: beta_below(m * x / (m * x + n), a, b),
        lambda: _beta(a, b),
        [lambda u: n / m * u / (1 - u)],
    )


def _inverse_gamma(shape: Value, scale: Value) -> Law:
    require(shape)
    require(scale)

    def density(x: Value) -> Value:
        if is_zero(x):
            return ZERO
        return power(scale, shape) / gamma(shape) * power(x, -shape - 1) * exp(-scale / x)

    def moment(k: int) -> Value:
        require_moment(k, shape)
        return integer_power(scale, k) / rising(shape - k, k)

    return Tailed(ZERO, None, density, moment, lambda x: gamma_above(scale / x, shape))


def _lognormal(mean: Value, variance: Value) -> Law:
    require(variance)

    def bell(u: Value) -> Value:
        return exp(-integer_power(u - mean, 2) / (2 * variance)) / sqrt(2 * pi() * variance)

    def standard(k: int) -> Value:
        return ZERO if k % 2 else fmpq(prod(range(1, k, 2)))

    return Tailed(
        ZERO,
        None,
        lambda x: ZERO if is_zero(x) else bell(log(x)) / x,
        lambda k: exp(mean * k + variance * k * k * HALF),
        lambda x: erfc((mean - log(x)) / sqrt(2 * variance)) * HALF,
        lambda: Continuous(None, None, bell, _located(mean, sqrt(variance), standard)),
        [exp],
    )


def _logistic(centre: Value, scale: Value) -> Law:
    require(scale)

    def density(x: Value) -> Value:
        fall = exp((centre - x) / scale)
        return fall * _raised(1 + fall, fmpq(-2)) / scale

    def cumulant(n: int) -> Value:
        return ZERO if n % 2 else 2 * polygamma(n - 1)(ONE)

    return Tailed(
        None,
        None,
        density,
        _located(centre, scale, lambda k: _from_cumulants(k, cumulant)),
        lambda x: 1 / (1 + exp((centre - x) / scale)),
        lambda: _beta(ONE, ONE),
        [lambda u: centre + scale * (log(u) - log(1 - u))],
    )


def _gumbel(centre: Value, scale: Value) -> Law:
    require(scale)

    def cumulant(n: int) -> Value:
        return polygamma(n - 1)(ONE) * (-1) ** n

    return Tailed(
        None,
        None,
        lambda x: exp((centre - x) / scale - exp((centre - x) / scale)) / scale,
        _located(centre, scale, lambda k: _from_cumulants(k, cumulant)),
        lambda x: exp(-exp((centre - x) / scale)),
        lambda: _gamma(ONE, ONE),
        [lambda u: centre - scale * log(u)],
    )


def _pareto(least: Value, shape: Value) -> Law:
    require(least)
    require(shape)

    def moment(k: int) -> Value:
        require_moment(k, shape)
        return integer_power(least, k) * shape / (shape - k)

    return Tailed(
        least,
        None,
        lambda x: shape * power(least, shape) * power(x, -shape - 1),
        moment,
        lambda x: 1 - power(least / x, shape),
    )


def _weibull(shape: Value, scale: Value) -> Law:
    require(shape)
    require(scale)
    return Tailed(
        ZERO,
        None,
        lambda x: shape / scale * power(x / scale, shape - 1) * exp(-power(x / scale, shape)),
        lambda k: integer_power(scale, k) * gamma(1 + k / shape),
        lambda x: 1 - exp(-power(x / scale, shape)),
        lambda: _gamma(ONE, ONE),
        [lambda u: scale * _raised(u, 1 / shape)],
    )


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
    "student_t": _student,
    "f": _fisher,
    "inverse_gamma": _inverse_gamma,
    "lognormal": _lognormal,
    "cauchy": _cauchy,
    "logistic": _logistic,
    "gumbel": _gumbel,
    "pareto": _pareto,
    "weibull": _weibull,
    "geometric": lambda chance: Waiting(ONE, chance, first=1),
    "negative_binomial": Waiting,
    **arrays.FAMILIES,
}


def law_of(distribution: Expr, scope: Scope) -> Law:
    return FAMILIES[distribution.name](*map(scope.value, distribution.args))
