"""Estimates of infinite sums from their terms: added until they are faint, or accelerated."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import accumulate, pairwise
from math import comb
from typing import TYPE_CHECKING

from flint import arb, ctx, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    Lifted,
    Linear,
    add,
    arrange,
    dimensions,
    divide,
    entries,
    is_matrix,
    is_zero,
    precision,
    sign,
    tame,
    total,
)
from derive.numeric.evaluate.algebra.spectra import divided_differences
from derive.numeric.evaluate.analysis.enclosures import enclosed_sum
from derive.numeric.evaluate.analysis.estimates import (
    LEAST_BITS,
    agreed,
    magnitude,
    roughly,
    widened,
)
from derive.numeric.evaluate.errors import Imprecise, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_DOUBLINGS = 12  # of the number of terms that are added one by one
_LEVIN_ORDER = 30
_FARTHEST = 1024
_STRIDE = 4
_DEAREST_PROBE = 8000  # steps; a term that holds a long sum costs more the farther it is


def partial_sum(term: Linear, start: int, stop: int, scope: Scope) -> Value:
    result = term(fmpq(start))
    for k in scope.steps(start + 1, stop):
        result = tame(add(result, term(fmpq(k))))
    return result


def estimated_sum(term: Linear, first: int, scope: Scope, reach: int = _FARTHEST) -> Value:
    """The terms are probed at distances up to 2^reach."""
    if SESSION.rigour:
        return enclosed_sum(term, first, scope)
    if scope.ledger.enclosing:
        raise Unsupported("an infinite sum inside an enclosure")

    def nth(n: Value) -> Value:
        """A far term may be a small difference, which takes more bits."""
        with precision(ctx.prec + 3 * n.height_bits()):
            return term(n + first)

    with roughly():
        sizes = _sizes(nth, reach, scope)
        places, small = list(sizes), max(sizes.values()) * arb(2) ** -ctx.prec
        # After so many doublings the terms are too small to matter, and after so many they fall.
        faint = max((j + 1 for j in places if sizes[j] * 2**j > small), default=0)
        falling = max((j + 1 for i, j in pairwise(places) if sizes[j] > sizes[i]), default=0)
        if faint <= min(_MOST_DOUBLINGS, places[-1]):
            has_gaps = any(map(is_zero, sizes.values()))  # so a probe says little of its neighbours
            result = partial_sum(nth, 0, 2 ** max(faint, 10 if has_gaps else 5), scope)
            if is_zero(result):  # so they were wherever they were tried, which shows nothing
                return enclosed_sum(term, first, scope)
            return widened(result, small * 2**10, scope)
        if falling > _MOST_DOUBLINGS or not sizes[places[-1]] * 2 < sizes[places[len(places) // 2]]:
            raise Unsupported("the terms of a sum are not seen to fall")
        with precision(3 * ctx.prec):
            return _accelerated(nth, 2**falling, [j for j in places if j > falling + 6], scope)


def _sizes(nth: Linear, reach: int, scope: Scope) -> dict[int, Value]:
    """For each j, the larger of the two terms at 2^j, until the rest seems far too small to see."""
    sizes: dict[int, Value] = {}
    weight = None
    for j in (*range(_MOST_DOUBLINGS), *range(_MOST_DOUBLINGS, reach + 1, _STRIDE)):
        spent = scope.work
        try:
            sizes[j] = max(magnitude(nth(fmpq(2**j - step))) for step in (0, 1))
        except (Imprecise, Unsupported):
            if j < 10:
                raise
            break
        if j >= 7 and scope.work - spent > _DEAREST_PROBE:
            break
        before, weight = weight, sizes[j] * 2**j
        is_faint = weight <= max(sizes.values()) * arb(2) ** -(ctx.prec + 16)
        if (
            j > _MOST_DOUBLINGS
            and is_faint
            and (weight * 2 < before or (j > 64 and not weight > 0))
        ):
            break
    return sizes


def _accelerated(nth: Linear, skipped: int, probes: list[int], scope: Scope) -> Value:
    """Levin's transformation, from two stretches of the terms that have none in common."""
    early, late = skipped + 16, skipped + _LEVIN_ORDER + 27
    terms = [nth(fmpq(n)) for n in range(late + _LEVIN_ORDER + 1)]
    if any(isinstance(value, Lifted) for value in terms):
        raise Unsupported("a slowly converging sum under a derivative")
    far = cache(lambda n: entries(nth(fmpq(n))))
    first, second, errors = [], [], []
    for place, numbers in enumerate(map(list, zip(*map(entries, terms), strict=True))):
        scope.spend(2 * len(numbers))
        rest = _levin(numbers, late)
        first.append(total(numbers[:late]) + rest)
        second.append(total(numbers[:early]) + _levin(numbers, early))
        if sign(numbers[-1] * numbers[-2]) == 1:  # an alternating sum depends little on far terms
            tail = _tail_model(numbers, late, rest)
            scope.spend(_LEVIN_ORDER * len(probes))
            for n in (2**j for j in probes):
                before, term = far(n - 1)[place], far(n)[place]
                errors.append(magnitude(tail(n - 1, before) - tail(n, term) - term) * n)

    def shaped(items: list[Value]) -> Value:
        return arrange(*dimensions(terms[0]), items) if is_matrix(terms[0]) else items[0]

    size, error = max(map(magnitude, terms)), arb(total(errors)) * 2 ** (_STRIDE + 2)
    if not error <= size * arb(2) ** -LEAST_BITS:
        raise Unsupported("the far terms of a sum are unlike the near ones")
    return widened(agreed(shaped(first), shaped(second), size, scope), error, scope)


def _tail_model(terms: list[Value], start: int, rest: Value) -> Callable[[int, Value], Value]:
    """What Levin takes to follow term n: n times that term times a polynomial in 1/n.

    The sum is off by just the sum of what the far terms differ from this model's differences.
    """
    places = range(start, start + _LEVIN_ORDER)
    nodes = [1 / arb(n + 1) for n in places]
    sums = list(accumulate(map(arb, terms[start:])))
    ratios = [(rest - sums[n - start]) / (terms[n] * (n + 1)) for n in places]
    newton = divided_differences(nodes, ratios)

    def tail(n: int, term: Value) -> Value:
        result, at = arb(0), 1 / arb(n + 1)
        for node, coefficient in zip(reversed(nodes), reversed(newton), strict=True):
            result = result * (at - node) + coefficient
        return result * term * (n + 1)

    return tail


def _levin(terms: list[Value], start: int) -> Value:
    """The sum from `start` on. Earlier terms stay out, since their errors would be amplified."""
    above = below = partial = arb(0)
    if all(map(is_zero, terms[start:])):
        return partial
    for j, value in enumerate(terms[start : start + _LEVIN_ORDER + 1]):
        if not sign(value):
            raise Unsupported("a slowly converging sum with zero terms")
        partial += value
        weight = (
            arb(start + j + 1) ** (_LEVIN_ORDER - 2) * (-1) ** j * comb(_LEVIN_ORDER, j) / value
        )
        above, below = above + weight * partial, below + weight
    return divide(above, below)
