"""Possible values of the random variables that have a named law."""

from __future__ import annotations

from itertools import pairwise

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
from derive.tree import Expr, Law, Variable, free_names
from derive.tree.laws import LAWS, Range, Region, support

_UNIT = Interval(fmpq(0), fmpq(1), True, True)


def draw_outcome(variable: Variable, key: Key, scope: Scope, palette: Palette) -> Value:
    """A value in the support of the member's law."""
    for law in variable.laws:
        if (inner := _matching(law, key, scope)) is not None:
            return _outcome(law.distribution, inner, palette)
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


def _continuous(palette: Palette, low: Value | None, high: Value | None) -> Value:
    if low is None:
        return palette.number()
    if high is None:
        return add(low, palette.positive())
    return add(low, multiply(palette.within(_UNIT), subtract(high, low)))


def _count(palette: Palette, low: Value, high: Value | None, chance: Value | None) -> Value:
    if high is None:
        return low if chance == 1 else low + min((2 * abs(palette.number())).floor(), 100)
    if chance in (0, 1):
        return high if chance == 1 else low
    return fmpq(palette.random.randint(int(low), int(high)))


def _categorical(palette: Palette, chances: Value) -> Value:
    possible = [k for k, chance in enumerate(entries(chances), 1) if sign(chance)]
    return fmpq(palette.random.choice(possible or [1]))


def _shares(palette: Palette, weights: Value, _: Value) -> Value:
    parts = [palette.positive() for _ in entries(weights)]
    return fmpq_mat(len(parts), 1, parts) / sum(parts)


def _counts(palette: Palette, chances: Value, trials: Value) -> Value:
    possible = [k for k, chance in enumerate(entries(chances)) if sign(chance)] or [0]
    cuts = sorted(palette.random.randint(0, max(int(trials), 0)) for _ in possible[1:])
    counts = dict(zip(possible, (b - a for a, b in pairwise([0, *cuts, trials])), strict=True))
    size = dimensions(chances)[0]
    return fmpq_mat(size, 1, [counts.get(k, 0) for k in range(size)])


def _free(palette: Palette, like: Value, _: Value) -> Value:
    rows, columns = dimensions(like)
    return fmpq_mat(rows, columns, palette.numbers(rows * columns))


def _definite(palette: Palette, like: Value, first: Value) -> Value:
    root, size = _free(palette, like, first), dimensions(like)[0]
    ridge = [palette.positive() if i == j else 0 for i in range(size) for j in range(size)]
    return root * root.transpose() + fmpq_mat(size, size, ridge)


# From a parameter of the draw's shape, and the first parameter.
_ARRAYS = {
    Region.BOX: _free,
    Region.SIMPLEX: _shares,
    Region.COUNTS: _counts,
    Region.DEFINITE: _definite,
}


def _outcome(law: Expr, scope: Scope, palette: Palette) -> Value:
    signature, parameters = LAWS[law.name], list(map(scope.value, law.args))
    low, high = (end and scope.value(end) for end in support(law))
    with precision(scope.bits):
        if Range.COVARIANCE in signature.parameters:
            return _normal(palette, *parameters)
        if signature.shaped_like is not None:
            like = parameters[signature.shaped_like]
            return _ARRAYS[signature.region](palette, like, parameters[0])
        if Range.SIMPLEX in signature.parameters:
            return _categorical(palette, *parameters)
        if signature.is_discrete:
            return _count(palette, low, high, parameters[-1] if signature.has_chances else None)
        return _continuous(palette, low, high)
