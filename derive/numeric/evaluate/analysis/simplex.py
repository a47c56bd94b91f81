"""Integrals of powers and logarithms over a simplex, of which an interval is the simplest."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derive.numeric.evaluate.algebra.arithmetic import (
    Linear,
    is_zero,
    multiply,
    product,
    sure_sign,
    total,
    unit,
)
from derive.numeric.evaluate.algebra.duals import derivative
from derive.numeric.evaluate.algebra.functions import gamma, rising
from derive.numeric.evaluate.analysis.forms import (
    Form,
    Logarithm,
    NotClosed,
    Space,
    monomial,
    powers,
)
from derive.numeric.evaluate.errors import Undefined
from derive.numeric.evaluate.point import Value


def multivariate_beta(weights: Sequence[Value]) -> Value:
    return product(map(gamma, weights)) / gamma(total(weights))


def with_logarithms(
    integral: Callable[[list[Value]], Value], exponents: Sequence[Value], orders: Sequence[int]
) -> Value:
    """Each logarithm beside a power comes from a derivative by that power's exponent."""

    def rest(fixed: list[Value]) -> Value:
        if (place := len(fixed)) == len(exponents):
            return integral(fixed)
        return derivative(lambda a: rest([*fixed, a]), exponents[place], orders[place])

    return rest([])


class _Simplex(Space):
    def side(self, variable: int, root: Value, culprit: Form) -> int:
        if not is_zero(root):
            raise NotClosed(self, culprit)
        return 1


def dirichlet_mean(function: Linear, weights: Sequence[Value]) -> Value | None:
    """None unless `function` is a sum of products of the shares' powers and logarithms."""
    space = _Simplex(size := len(weights))
    try:
        value = function(Form(space, {monomial(i): unit(size, 1, i, 0) for i in range(size)}))
        if space.is_polynomial(value):
            terms = space.terms(value).items()
            return total(multiply(_moment(packed, weights), a) for packed, a in terms)
        parts = []
        for term in space.split(value):
            exponents, orders = list(weights), [0] * size
            for atom, count in powers(term.variables):
                exponents[atom] += count
            for logarithm, count in term.logarithms:
                orders[logarithm.variable] += count
            for logarithm, exponent in _logarithms(space, term.kernel):
                exponents[logarithm.variable] += exponent
            if size > 1 and any(sure_sign(exponent) <= 0 for exponent in exponents):
                if len(value.terms) > 1 or any(orders):  # terms may cancel, and logarithms vanish
                    return None
                raise Undefined("the expectation diverges")
            mass = with_logarithms(multivariate_beta, exponents, orders)
            parts.append(multiply(mass / multivariate_beta(weights), term.coefficient))
        return total(parts)
    except NotClosed as failure:
        if failure.space is not space:
            raise
        return None


def _moment(packed: int, weights: Sequence[Value]) -> Value:
    counts = powers(packed)
    above = product(rising(weights[atom], count) for atom, count in counts)
    return above / rising(total(weights), sum(count for _, count in counts))


def _logarithms(space: Space, kernel: Value) -> list[tuple[Logarithm, Value]]:
    """A kernel as a weighted sum of logarithms."""
    terms = [] if is_zero(kernel) else list(space.split(kernel))
    for term in terms:
        if term.variables or not is_zero(term.kernel) or [n for _, n in term.logarithms] != [1]:
            raise NotClosed(space)
    return [(term.logarithms[0][0], term.coefficient) for term in terms]
