"""Finite and infinite sums and products."""

from __future__ import annotations

from contextlib import suppress
from math import comb
from typing import TYPE_CHECKING

from flint import arb, ctx, fmpq

from derive.numeric.evaluate.arithmetic import (
    ONE,
    ZERO,
    Lifted,
    Linear,
    add,
    arrange,
    dimensions,
    divide,
    is_matrix,
    is_zero,
    leaves,
    multiply,
    precision,
    sign,
    sure_sign,
    tame,
    total,
)
from derive.numeric.evaluate.duals import derivative
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.estimates import agreed, magnitude, widened
from derive.numeric.evaluate.functions import exp, log
from derive.numeric.evaluate.integrals import diverges_at_infinity
from derive.numeric.evaluate.limits import expanded, infinite_side, scalar_series
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.series import Series
from derive.numeric.evaluate.tails import eventual_shape
from derive.tree import Expr, build

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_TERMS = 4096  # that an infinite sum adds one by one
_PROBES = 40
_HIGHEST_DEGREE = 6


def _ends(node: Expr, scope: Scope) -> tuple[Value | None, Value | None]:
    first, last = node.args[2:]
    if infinite_side(first) > 0 or infinite_side(last) < 0:
        raise Undefined("a range starts or ends at the wrong infinity")
    low, high = (None if infinite_side(end) else fmpq(scope.integer(end)) for end in (first, last))
    return low, high


def sum_over(node: Expr, scope: Scope) -> Value:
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
    return _partial_sum(term, int(low), int(high) + 1, scope)


def _partial_sum(term: Linear, start: int, stop: int, scope: Scope) -> Value:
    scope.spend(stop - start)
    result = term(fmpq(start))
    for k in range(start + 1, stop):
        result = tame(add(result, term(fmpq(k))))
    return result


def product_over(node: Expr, scope: Scope) -> Value:
    factor, (low, high) = scope.function(*node.args[:2]), _ends(node, scope)
    if low is None:
        raise Unsupported("a product that starts at infinity")
    if high is None:
        return _infinite_product(factor, int(low), scope)
    return _partial_product(factor, int(low), int(high) + 1, scope)


def _partial_product(factor: Linear, start: int, stop: int, scope: Scope) -> Value:
    scope.spend(max(stop - start, 0))
    result = ONE
    for k in range(start, stop):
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
    if scope.ledger.enclosing:
        raise Unsupported("an infinite sum inside an enclosure")
    if _diverges(term, scope):
        raise Undefined("the sum diverges")
    sizes = _sizes(term, first)
    peak = max(sizes)
    # From here on the terms are seen to fall, and from `faint` on they are too small to matter.
    falling = max((j + 2 for j in range(len(sizes) - 1) if sizes[j + 1] > sizes[j]), default=0)
    small = peak * arb(2) ** -ctx.prec
    faint = max((j + 1 for j, size in enumerate(sizes) if size * 2**j > small), default=0)
    if 2**faint <= _MOST_TERMS and faint < len(sizes):
        return _summed_directly(term, first, 2 ** max(faint, 3), scope)
    if 2**falling > _MOST_TERMS:
        raise Unsupported("the terms of a sum fall too late")
    if not sizes[-1] * 2 < sizes[len(sizes) // 2]:  # acceleration would sum 1 - 1 + 1 - ...
        raise Unsupported("the terms of a sum are not seen to fall")
    with precision(3 * ctx.prec):
        return _accelerated(term, first, 2**falling, scope)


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

    head = [_partial_sum(term, first, shape.start, scope)] if shape.start > first else []
    return total([shape.image(tail), *head])


def _sizes(term: Linear, first: int) -> list[Value]:
    """The larger of two neighbouring terms, at doubling distances for as long as they have values."""
    sizes: list[Value] = []
    for j in range(_PROBES):
        try:
            pair = [term(fmpq(first + 2**j - 1 + step)) for step in (0, 1)]
        except (Imprecise, Unsupported):
            if j < 10:
                raise
            break
        sizes.append(max(map(magnitude, pair)))
        if (
            j >= 11
            and sizes[-1] <= max(sizes) * arb(2) ** (-2 * ctx.prec)
            and not is_zero(sizes[-1])
        ):
            break
    return sizes


def _summed_directly(term: Linear, first: int, count: int, scope: Scope) -> Value:
    """The rest is at most a few times the next terms, if they go on falling as they have."""
    result = _partial_sum(term, first, first + count, scope)
    beyond = [magnitude(term(fmpq(first + count + step))) for step in range(4)]
    return widened(result, max(beyond) * 4 * count, scope)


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


def _accelerated(term: Linear, first: int, skipped: int, scope: Scope) -> Value:
    """Levin's transformation, from two stretches of the terms that have none in common."""
    order = 30
    starts = (skipped + 16, skipped + 17 + order + 10)
    scope.spend(starts[1] + order)
    terms = [term(fmpq(first + k)) for k in range(starts[1] + order + 1)]
    columns = [leaves(value) for value in terms]
    if len({len(column) for column in columns}) > 1 or isinstance(terms[0], Lifted):
        raise Unsupported("a slowly converging sum under a derivative")
    sums = [
        [_levin(list(numbers), start, order) for numbers in zip(*columns, strict=True)]
        for start in starts
    ]
    early, late = (
        arrange(*dimensions(terms[0]), items) if is_matrix(terms[0]) else items[0] for items in sums
    )
    return agreed(late, early, max(map(magnitude, terms)), scope)


def _levin(terms: list[Value], start: int, order: int) -> Value:
    partial = arb(0) + total(map(arb, terms[:start]))
    stretch = terms[start : start + order + 1]
    if all(map(is_zero, terms[start:])):
        return partial
    above = below = arb(0)
    for j, value in enumerate(stretch):
        if not sign(value):
            raise Unsupported("a slowly converging sum with zero terms")
        partial += value
        weight = arb(start + j + 1) ** (order - 2) * ((-1) ** j * comb(order, j)) / value
        above, below = above + weight * partial, below + weight
    return divide(above, below)
