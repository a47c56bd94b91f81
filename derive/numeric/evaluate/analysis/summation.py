"""Estimates of infinite sums from their terms: added until they are faint, or accelerated."""

from __future__ import annotations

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
from derive.numeric.evaluate.analysis.estimates import agreed, magnitude, roughly, widened
from derive.numeric.evaluate.errors import Imprecise, Unsupported
from derive.numeric.evaluate.point import Value

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_DOUBLINGS = 12  # of the number of terms that are added one by one
_LEVIN_ORDER = 30


def partial_sum(term: Linear, start: int, stop: int, scope: Scope) -> Value:
    scope.spend(stop - start)
    result = term(fmpq(start))
    for k in range(start + 1, stop):
        result = tame(add(result, term(fmpq(k))))
    return result


def estimated_sum(term: Linear, first: int, scope: Scope, probes: int = 40) -> Value:
    if scope.ledger.enclosing:
        raise Unsupported("an infinite sum inside an enclosure")
    with roughly():
        sizes = _sizes(term, first, probes)
        small = max(sizes) * arb(2) ** -ctx.prec
        # After so many doublings the terms are too small to matter, and after so many they fall.
        faint = max((j + 1 for j, size in enumerate(sizes) if size * 2**j > small), default=0)
        falling = max((j + 2 for j in range(len(sizes) - 1) if sizes[j + 1] > sizes[j]), default=0)
        if faint <= _MOST_DOUBLINGS and faint < len(sizes):
            has_gaps = any(
                map(is_zero, sizes[: faint + 1])
            )  # a probe says little of its neighbours
            return _added(term, first, 2 ** max(faint, 10 if has_gaps else 5), scope)
        if falling > _MOST_DOUBLINGS or not sizes[-1] * 2 < sizes[len(sizes) // 2]:
            raise Unsupported("the terms of a sum are not seen to fall")
        with precision(3 * ctx.prec):
            return _accelerated(term, first, 2**falling, scope)


def _sizes(term: Linear, first: int, probes: int) -> list[Value]:
    """The larger of two neighbouring terms, at doubling distances."""
    sizes: list[Value] = []
    for j in range(probes):
        try:
            sizes.append(max(magnitude(term(fmpq(first + 2**j - step))) for step in (0, 1)))
        except (Imprecise, Unsupported):
            if j < 10:
                raise
            break
        if j >= _MOST_DOUBLINGS and 0 < sizes[-1] <= max(sizes) * arb(2) ** (-2 * ctx.prec):
            break
    return sizes


def _added(term: Linear, first: int, count: int, scope: Scope) -> Value:
    """The rest is a small multiple of the next terms, if they go on falling as they have."""
    result = partial_sum(term, first, first + count, scope)
    if is_zero(result):
        raise Unsupported("the terms of a sum are zero wherever they were tried")
    beyond = [magnitude(term(fmpq(first + count + step))) for step in range(4)]
    return widened(result, max(beyond) * 4 * count, scope)


def _accelerated(term: Linear, first: int, skipped: int, scope: Scope) -> Value:
    """Levin's transformation, from two stretches of the terms that have none in common."""
    starts = (skipped + 16, skipped + _LEVIN_ORDER + 27)
    terms = [term(fmpq(first + k)) for k in range(starts[1] + _LEVIN_ORDER + 1)]
    if any(isinstance(value, Lifted) for value in terms):
        raise Unsupported("a slowly converging sum under a derivative")
    sequences = [list(numbers) for numbers in zip(*map(entries, terms), strict=True)]
    scope.spend(len(terms) * len(sequences) * 2)

    def estimate(start: int) -> Value:
        items = [_levin(numbers, start) for numbers in sequences]
        return arrange(*dimensions(terms[0]), items) if is_matrix(terms[0]) else items[0]

    return agreed(estimate(starts[1]), estimate(starts[0]), max(map(magnitude, terms)), scope)


def _levin(terms: list[Value], start: int) -> Value:
    partial = total(map(arb, terms[:start]))
    if all(map(is_zero, terms[start:])):
        return partial
    above = below = arb(0)
    for j, value in enumerate(terms[start : start + _LEVIN_ORDER + 1]):
        if not sign(value):
            raise Unsupported("a slowly converging sum with zero terms")
        partial += value
        weight = (
            arb(start + j + 1) ** (_LEVIN_ORDER - 2) * (-1) ** j * comb(_LEVIN_ORDER, j) / value
        )
        above, below = above + weight * partial, below + weight
    return divide(above, below)
