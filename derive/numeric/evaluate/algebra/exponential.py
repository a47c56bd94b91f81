"""The matrix exponential, with certified enclosures."""

from __future__ import annotations

from flint import arb_mat, ctx, fmpq_mat

from derive.numeric.evaluate.algebra.arithmetic import (
    Lifted,
    add,
    dimensions,
    finite,
    identity,
    multiply,
    transpose,
    zeros,
)
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.matrices import blocks, shift
from derive.numeric.evaluate.errors import Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import spend

_HUGE = 2**64


def exponential(a: Value) -> Value:
    size = dimensions(a)[0]
    if isinstance(a, Dual):
        return a.chain(exponential(a.value), lambda change: _slope(a.value, change))
    if isinstance(a, Lifted):
        raise a.refusal()
    spend(1 + size**3 * ctx.prec // 512)
    if any(abs(x) > _HUGE for x in a.entries()):
        raise Unsupported("a number is too large")
    if isinstance(a, fmpq_mat) and not any(a.charpoly().coeffs()[:-1]):
        return _of_nilpotent(a)
    result = (arb_mat(a) if isinstance(a, fmpq_mat) else a).exp()
    for item in result.entries():
        finite(item)
    return result


def _slope(a: Value, change: Value) -> Value:
    """The derivative at A along E is the top right block of the exponential of [A E; 0 A]."""
    size = dimensions(a)[0]
    whole = exponential(blocks([[a, change], [zeros(size, size), a]]))
    top, right = transpose(shift(2 * size, size, 0)), shift(2 * size, size, size)
    return multiply(multiply(top, whole), right)


def _of_nilpotent(a: Value) -> Value:
    """The series ends, so the value is exact."""
    result = term = identity(a.nrows())
    for order in range(1, a.nrows()):
        term = term * a / order
        result = add(result, term)
    return result
