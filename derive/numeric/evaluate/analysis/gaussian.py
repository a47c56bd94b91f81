"""Integrals over many variables, against a Gaussian law or over all of space."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Linear,
    add,
    column,
    dimensions,
    divide,
    entry,
    identity,
    inner,
    inverse,
    is_zero,
    matrix,
    multiply,
    sign,
    subtract,
    total,
    transpose,
    unit,
    zeros,
)
from derive.numeric.evaluate.algebra.functions import exp, pi, power, sqrt
from derive.numeric.evaluate.algebra.matrices import determinant, pseudoinverse
from derive.numeric.evaluate.algebra.spectra import has_positive_spectrum
from derive.numeric.evaluate.analysis.forms import Form, NotClosed, Space, monomial, powers
from derive.numeric.evaluate.analysis.integrals import integrate
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import spend

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_VARIABLES = 300
_MOST_BY_QUADRATURE = 3


def normal_density(offset: Value, covariance: Value) -> Value:
    """At `offset` from the mean."""
    distance = inner(offset, multiply(inverse(covariance), offset))
    return exp(distance * -HALF) * power(determinant(multiply(2 * pi(), covariance)), -HALF)


def _variables(size: int) -> Form:
    if size > _MOST_VARIABLES:
        raise Unsupported(f"an integral over more than {_MOST_VARIABLES} variables")
    return Form(Space(size), {monomial(i): unit(size, 1, i, 0) for i in range(size)})


def gaussian_mean(function: Linear, covariance: Value, scope: Scope) -> Value:
    """The expectation of `function` of a centred Gaussian column, which may be singular."""
    noise = _variables(dimensions(covariance)[0])
    try:
        return _closed(noise.space, function(noise), covariance, scope)
    except NotClosed as failure:
        if failure.space is not noise.space:
            raise
        return _along(_direction(failure), function, covariance, scope)


def flat_integral(function: Linear, size: int, scope: Scope) -> Value:
    """The integral of `function` of a column over all of space."""
    variables = _variables(size)
    try:
        return _closed(variables.space, function(variables), None, scope)
    except NotClosed as failure:
        if failure.space is not variables.space:
            raise
    if size > _MOST_BY_QUADRATURE:
        raise Unsupported("numerical integration in too many variables")

    def rest(fixed: list[Value]) -> Value:
        if len(fixed) == size:
            return function(column(fixed))
        return integrate(lambda x: rest([*fixed, x]), None, None, scope)

    return rest([])


def conditioned(observe: Linear, seen: Value, covariance: Value) -> tuple[Value, Value] | None:
    """The mean and covariance of the noise given observe(noise) = seen, if that is affine."""
    noise = _variables(size := dimensions(covariance)[0])
    try:
        terms = noise.space.terms(observe(noise))
    except NotClosed as failure:
        if failure.space is not noise.space:
            raise
        return None
    if not terms.keys() <= {0, *noise.terms}:
        return None
    gain = zeros(dimensions(seen)[0], size)
    for place in range(size):
        if (slope := terms.get(monomial(place))) is not None:
            gain = add(gain, multiply(slope, unit(1, size, 0, place)))
    cross = multiply(covariance, transpose(gain))
    spread = multiply(gain, cross)
    surprise = subtract(seen, terms[0]) if 0 in terms else seen
    try:
        weight = multiply(cross, inverse(spread))
    except Undefined:
        weight = multiply(cross, pseudoinverse(spread))
        if not is_zero(subtract(multiply(multiply(gain, weight), surprise), surprise)):
            raise Unsupported("a condition that may be impossible") from None
    return multiply(weight, surprise), subtract(covariance, multiply(weight, transpose(cross)))


def _closed(space: Space, value: Value, covariance: Value | None, scope: Scope) -> Value:
    """Each exponential of a quadratic tilts the law into another Gaussian."""
    scope.spend(len(space.terms(value)))
    if is_zero(value):
        return value
    if covariance is not None and space.is_polynomial(value):
        return _polynomial_mean(space.terms(value), None, covariance)
    groups: dict[int, tuple[Value, dict[int, Value]]] = {}
    for packed, term in zip(space.terms(value), space.split(value), strict=True):
        polynomial = groups.setdefault(packed - term.variables, (term.kernel, {}))[1]
        polynomial[term.variables] = term.coefficient
    parts = []
    for kernel, polynomial in groups.values():
        if (tilt := _tilted(space, kernel, covariance)) is None:
            if len(groups) > 1:  # the divergent parts may cancel
                raise NotClosed(space)
            raise Undefined("the integral diverges")
        mass, mean, spread = tilt
        parts.append(multiply(mass, _polynomial_mean(polynomial, mean, spread)))
    return total(parts)


def _tilted(
    space: Space, kernel: Value, covariance: Value | None
) -> tuple[Value, Value, Value] | None:
    """The mass, mean and covariance after weighting by exp(kernel), if the mass is finite."""
    size = space.count
    slope, curvature = zeros(size, 1), zeros(size, size)
    for packed, coefficient in space.terms(kernel).items():
        atoms = [atom for atom, count in powers(packed) for _ in range(min(count, 3))]
        if len(atoms) > 2 or any(atom >= size for atom in atoms):
            raise NotClosed(space, kernel)
        if len(atoms) == 1:
            slope = add(slope, multiply(coefficient, unit(size, 1, atoms[0], 0)))
        elif atoms:
            both = unit(size, size, *atoms) + unit(size, size, *reversed(atoms))
            curvature = subtract(curvature, multiply(coefficient, both))
    if covariance is None:
        stiffness, covariance = curvature, identity(size)
        scale = power(2 * pi(), fmpq(size, 2))
    else:
        stiffness, scale = add(identity(size), multiply(covariance, curvature)), ONE
    if (converges := has_positive_spectrum(stiffness)) is None:
        raise Imprecise("an integral may diverge")
    if not converges:
        return None
    spread = multiply(inverse(stiffness), covariance)
    mean = multiply(spread, slope)
    return scale * exp(inner(slope, mean) * HALF) / sqrt(determinant(stiffness)), mean, spread


def _polynomial_mean(terms: dict[int, Value], mean: Value | None, covariance: Value) -> Value:
    pair = cache(lambda i, j: entry(covariance, i, j))

    @cache
    def moment(packed: int) -> Value:
        """By Stein's lemma on the first variable."""
        if not packed:
            return ONE
        spend(2)
        first = powers(packed)[0][0]
        rest = packed - monomial(first)
        result = ZERO if mean is None else entry(mean, first, 0) * moment(rest)
        for other, count in powers(rest):
            result = result + pair(first, other) * count * moment(rest - monomial(other))
        return result

    return total(multiply(moment(packed), value) for packed, value in terms.items())


def _direction(failure: NotClosed) -> list[Value]:
    """The weights of one linear combination of the variables that the trouble depends on."""
    space, culprit = failure.space, failure.culprit
    terms = {} if culprit is None else culprit.terms
    units = [monomial(place) for place in range(space.count)]
    if terms and terms.keys() <= {0, *units} and dimensions(culprit) == (1, 1):
        return [entry(terms.get(packed, ZERO), 0, 0) for packed in units]
    atoms = [atom for packed in terms for atom, _ in powers(packed)]
    for atom in reversed(atoms):
        if atom >= space.count and (meaning := space.atoms[atom]) is not None:
            return _direction(NotClosed(space, meaning[0]))  # type: ignore[arg-type]
    return [ONE if place == min(atoms, default=0) else ZERO for place in range(space.count)]


def _along(weights: list[Value], function: Linear, covariance: Value, scope: Scope) -> Value:
    """Integrate over one combination on a line, and over the rest given that."""
    size = len(weights)
    pivot = next((i for i, weight in enumerate(weights) if sign(weight)), None)
    if pivot is None:
        raise Imprecise("cannot tell which variables an integrand depends on")
    ratios = [ONE if i == pivot else weight / weights[pivot] for i, weight in enumerate(weights)]
    cross = multiply(covariance, column(ratios))
    variance = inner(column(ratios), cross)
    lean = zeros(size, 1) if is_zero(variance) else divide(cross, variance)
    others = [i for i in range(size) if i != pivot]

    def given(u: Value) -> Value:
        centre = multiply(u, lean)
        if not others:
            return function(centre)
        keep = matrix([[fmpq(i == j) for j in range(size)] for i in others])
        fill = subtract(
            transpose(keep),
            multiply(unit(size, 1, pivot, 0), matrix([[ratios[i] for i in others]])),
        )
        left = subtract(covariance, multiply(lean, transpose(cross)))
        spread = multiply(multiply(keep, left), transpose(keep))
        return gaussian_mean(
            lambda rest: function(add(centre, multiply(fill, rest))), spread, scope
        )

    if is_zero(variance):
        return given(ZERO)
    height, bend = normal_density(ZERO, variance), -HALF / variance
    return integrate(lambda u: multiply(height * exp(bend * u * u), given(u)), None, None, scope)
