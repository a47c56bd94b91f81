"""Finite and infinite sums and products."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from flint import fmpq, fmpq_poly

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Linear,
    add,
    integer_power,
    is_zero,
    multiply,
    sign,
    sure_sign,
    tame,
    total,
)
from derive.numeric.evaluate.algebra.duals import derivative
from derive.numeric.evaluate.algebra.functions import exp, log
from derive.numeric.evaluate.analysis.envelopes import Envelope
from derive.numeric.evaluate.analysis.integrals import diverges_at_infinity
from derive.numeric.evaluate.analysis.limits import expanded, infinite_side, scalar_series
from derive.numeric.evaluate.analysis.series import Series
from derive.numeric.evaluate.analysis.summation import estimated_sum, partial_sum
from derive.numeric.evaluate.analysis.tails import Shape, eventual_shape, is_count
from derive.numeric.evaluate.errors import NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.tree import Expr, build

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_PROBES = 40
_HIGHEST_DEGREE = 6


def _ends(node: Expr, scope: Scope) -> tuple[Value | None, Value | None]:
    first, last = node.args[2:]
    if infinite_side(first) > 0 or infinite_side(last) < 0:
        raise Undefined("a range starts or ends at the wrong infinity")
    low, high = (None if infinite_side(end) else fmpq(scope.integer(end)) for end in (first, last))
    return low, high


def sum_over(node: Expr, scope: Scope) -> Value:
    first, last = node.args[2:]
    if isinstance(end := scope.bound(last), Series | Envelope) or is_count(end):
        return _long_sum(scope.function(*node.args[:2]), scope.integer(first), end, scope)
    low, high = _ends(node, scope)
    if low is not None and high is not None and high < low:
        return scope.value(build.zero(node.shape))
    return sum_between(scope.function(*node.args[:2]), low, high, scope)


def sum_between(term: Linear, low: Value | None, high: Value | None, scope: Scope) -> Value:
    """None is an infinite end."""
    if low is None:
        last = -ONE if high is None else high
        below = infinite_sum(lambda k: term(-k), -int(last), scope)
        return below if high is not None else add(below, infinite_sum(term, 0, scope))
    if high is None:
        return infinite_sum(term, int(low), scope)
    if high < low:
        return ZERO
    return partial_sum(term, int(low), int(high) + 1, scope)


def _long_sum(term: Linear, first: int, last: Value, scope: Scope) -> Value:
    """Up to an end that grows without bound, if the terms are powers times exponentials."""
    shape = eventual_shape(term, first)
    if shape is None or any(item.degree > _HIGHEST_DEGREE for item in shape.monomials):
        raise last.refusal()
    if sure_sign(last - shape.start + 1) < 0:
        raise last.refusal()

    def antidifference(degree: int, slope: Value, end: Value) -> Value:
        if not is_zero(slope):
            return derivative(lambda b: exp(b * end) / (exp(b) - 1), slope, degree)
        factors = enumerate(fmpq_poly.bernoulli_poly(degree + 1).coeffs())
        return total(integer_power(end, k) * factor for k, factor in factors) / (degree + 1)

    def tail(degree: int, slope: Value) -> Value:
        stop, start = (antidifference(degree, slope, end) for end in (last + 1, fmpq(shape.start)))
        return stop - start

    return _with_head(term, first, shape, tail, scope)


def _with_head(
    term: Linear, first: int, shape: Shape, tail: Callable[[int, Value], Value], scope: Scope
) -> Value:
    head = [partial_sum(term, first, shape.start, scope)] if shape.start > first else []
    return total([shape.image(tail), *head])


def product_over(node: Expr, scope: Scope) -> Value:
    factor, (low, high) = scope.function(*node.args[:2]), _ends(node, scope)
    if low is None:
        raise Unsupported("a product that starts at infinity")
    if high is None:
        return _infinite_product(factor, int(low), scope)
    return _partial_product(factor, int(low), int(high) + 1, scope)


def _partial_product(factor: Linear, start: int, stop: int, scope: Scope) -> Value:
    result = ONE
    for k in scope.steps(start, stop):
        result = tame(multiply(result, factor(fmpq(k))))
    return result


def _infinite_product(factor: Linear, first: int, scope: Scope) -> Value:
    """The early factors as they are, and the rest, which are near 1, by their logarithms."""
    far = (first + 2**j for j in range(_PROBES))
    start = max(
        (2 * k - first for k in far if sure_sign(2 * factor(fmpq(k)) - 1) <= 0), default=first
    )
    head = _partial_product(factor, first, start, scope)
    try:
        return head * exp(infinite_sum(lambda k: log(factor(k)), start, scope))
    except Undefined:  # it may go to 0, which some call divergent and some do not
        raise Unsupported("an infinite product that may diverge") from None


def infinite_sum(term: Linear, first: int, scope: Scope) -> Value:
    if (found := _geometric(term, first, scope)) is not None:
        return found
    if _diverges(term, scope):
        raise Undefined("the sum diverges")
    return estimated_sum(term, first, scope)


def _geometric(term: Linear, first: int, scope: Scope) -> Value | None:
    """The sum, if the terms are in the end falling geometric sequences times powers."""
    if (shape := eventual_shape(term, first)) is None:
        return None
    for coefficient, degree, slope in shape.monomials:
        if not is_zero(coefficient) and (degree > _HIGHEST_DEGREE or sign(slope) != -1):
            return None

    def tail(degree: int, slope: Value) -> Value:
        if is_zero(slope):
            return ZERO
        return derivative(lambda b: exp(b * shape.start) / (1 - exp(b)), slope, degree)

    return _with_head(term, first, shape, tail, scope)


def _diverges(term: Linear, scope: Scope) -> bool:
    """Whether series show it. Neighbours are paired, so that alternating signs cancel."""

    def stays(series: Series) -> bool:
        items = scalar_series(series)
        return any(item.growth() > 0 or sign(item.centre()) for item in items)

    with suppress(NoValue):
        found, approach = expanded(lambda t: term(1 / t), stays, scope, 0)
        if found and not approach.doubtful:
            return True
    return diverges_at_infinity(lambda k: add(term(k), term(k + 1)), scope, 0)
