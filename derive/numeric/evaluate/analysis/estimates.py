"""Values whose error is judged from the agreement of two methods, and not proved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from flint import acb, arb, ctx, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    arrange,
    dimensions,
    entries,
    finite,
    is_matrix,
    leaves,
    linear,
    multiply,
    subtract,
    total,
)
from derive.numeric.evaluate.errors import Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

LEAST_BITS = 36  # an estimate that is rougher than this is not returned
_MARGIN = 64


@contextmanager
def roughly() -> Iterator[None]:
    """Where the result is an estimate anyway, long fractions are not worth their time."""
    before, SESSION.exact_bits = SESSION.exact_bits, 2 * ctx.prec
    try:
        yield
    finally:
        SESSION.exact_bits = before


def magnitude(a: Value) -> Value:
    """An exact ball that bounds every number in a value."""
    return max(finite(x if isinstance(x, arb | acb) else arb(x)).abs_upper() for x in leaves(a))


def widened(a: Value, radius: Value, scope: Scope) -> Value:
    """With an estimated error on each number."""
    scope.ledger.estimate()
    return spread(a, radius)


def spread(a: Value, radius: Value) -> Value:
    error = arb(0, radius.upper())

    def widen(part: Value) -> Value:
        items = [item + error for item in entries(part)]
        return arrange(*dimensions(part), items) if is_matrix(part) else items[0]

    return linear(widen)(a)


def agreed(a: Value, b: Value, size: Value, scope: Scope) -> Value:
    """From two estimates of a value that is made of numbers of about this size."""
    gap = magnitude(subtract(a, b))
    if not gap <= size * arb(2) ** -LEAST_BITS:
        raise Unsupported("two numerical methods disagree")
    return widened(a, gap * _MARGIN, scope)


def extrapolated(steps: Sequence[Value], values: Sequence[Value]) -> Value:
    """At step 0, by the polynomial through the values."""
    weights = [fmpq(1)] * len(steps)
    for i, step in enumerate(steps):
        for other in (*steps[:i], *steps[i + 1 :]):
            weights[i] *= other / (other - step)
    return total(map(multiply, weights, values))
