"""Possible values of the random variables that have a named law."""

from __future__ import annotations

from collections.abc import Callable

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import (
    Key,
    Scope,
    Unsupported,
    Value,
    add,
    dimensions,
    entries,
    has_property,
    multiply,
    precision,
    sign,
    subtract,
)
from derive.numeric.sampling.numbers import Interval, Palette
from derive.tree import Law, Variable, free_names

_UNIT = Interval(fmpq(0), fmpq(1), True, True)


def draw_outcome(variable: Variable, key: Key, scope: Scope, palette: Palette) -> Value:
    """A value in the support of the member's law."""
    for law in variable.laws:
        if (inner := _matching(law, key, scope)) is not None:
            parameters = [inner.value(arg) for arg in law.distribution.args]
            with precision(scope.bits):
                return _SUPPORTS[law.distribution.name](palette, *parameters)
    raise Unsupported(f"{variable.name} has no law here")


def _matching(law: Law, key: Key, scope: Scope) -> Scope | None:
    """The scope in which `law` speaks of the member `key`, if it does."""
    indices = () if isinstance(key, str) else key[1:]
    running = {span.index.name for span in law.ranges}
    pairs = list(zip(law.indices, indices, strict=False))
    for expr, index in pairs:
        for name in sorted(running & free_names(expr)):
            shift = scope.binding({name: fmpq(0)}).integer(expr)
            scope = scope.binding({name: fmpq(index - shift)})
    inside = all(
        scope.integer(span.first) <= scope.integer(span.index) <= scope.integer(span.last)
        for span in law.ranges
    )
    return scope if inside and all(scope.integer(expr) == k for expr, k in pairs) else None


def _normal(palette: Palette, mean: Value, covariance: Value) -> Value:
    if not hasattr(mean, "nrows"):
        return palette.number() if sign(covariance) else mean
    rows, columns = dimensions(mean)
    free = fmpq_mat(rows, columns, palette.numbers(rows * columns))
    return free if has_property("invertible", covariance) else add(mean, multiply(covariance, free))


def _uniform(palette: Palette, low: Value, high: Value) -> Value:
    return add(low, multiply(palette.within(_UNIT), subtract(high, low)))


def _poisson(palette: Palette, rate: Value) -> Value:
    return fmpq(min((2 * abs(palette.number())).floor(), 100) if sign(rate) else 0)


def _bernoulli(palette: Palette, chance: Value) -> Value:
    return _binomial(palette, fmpq(1), chance)


def _binomial(palette: Palette, trials: Value, chance: Value) -> Value:
    if chance in (0, 1):
        return trials * int(chance == 1)
    return fmpq(palette.random.randint(0, int(trials)))


def _categorical(palette: Palette, chances: Value) -> Value:
    possible = [k for k, chance in enumerate(entries(chances), 1) if sign(chance)]
    return fmpq(palette.random.choice(possible or [1]))


def _dirichlet(palette: Palette, weights: Value) -> Value:
    parts = [palette.positive() for _ in entries(weights)]
    return fmpq_mat(len(parts), 1, parts) / sum(parts)


_SUPPORTS: dict[str, Callable[..., Value]] = {
    "normal": _normal,
    "laplace": lambda palette, *_: palette.number(),
    "gamma": lambda palette, *_: palette.positive(),
    "exponential": lambda palette, *_: palette.positive(),
    "chi2": lambda palette, *_: palette.positive(),
    "beta": lambda palette, *_: palette.within(_UNIT),
    "uniform": _uniform,
    "poisson": _poisson,
    "bernoulli": _bernoulli,
    "binomial": _binomial,
    "categorical": _categorical,
    "dirichlet": _dirichlet,
}
