"""Matrix operations that need only arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Lifted,
    add,
    arrange,
    column,
    dimensions,
    divide,
    entries,
    entry,
    identity,
    inverse,
    is_matrix,
    is_zero,
    lift,
    linear,
    matrix,
    multiply,
    plain,
    sign,
    total,
    trace,
    transpose,
    zeros,
)
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.functions import exp
from derive.numeric.evaluate.errors import Imprecise, Undefined
from derive.numeric.evaluate.point import Value


def invariants(a: Value) -> tuple[list[Value], Value]:
    """The sums of the principal minors of each order from 1, and the adjugate.

    Faddeev and LeVerrier's recurrence divides only by integers, so it suits every kind of value.
    """
    size = dimensions(a)[0]
    sums, adjugate = [trace(a)], identity(size)
    step = a
    for order in range(2, size + 1):
        adjugate = add(multiply(sums[-1], identity(size)), -step)
        step = multiply(a, adjugate)
        sums.append(trace(step) / order)
    return sums, adjugate


def inverse_by_adjugate(a: Value) -> Value:
    sums, adjugate = invariants(a)
    return divide(adjugate, sums[-1])


def determinant(a: Value) -> Value:
    if not is_matrix(a):
        return a
    if isinstance(a, Dual):
        value = determinant(a.value)
        try:
            adjugate = multiply(value, inverse(a.value))
        except (Undefined, Imprecise):
            adjugate = invariants(a.value)[1]
        return a.chain(value, lambda tangent: trace(multiply(adjugate, tangent)))
    return invariants(a)[0][-1] if isinstance(a, Lifted) else a.det()


def _gram(a: Value) -> Value:
    """The smaller of the two Gram matrices."""
    rows, columns = dimensions(a)
    return multiply(transpose(a), a) if rows >= columns else multiply(a, transpose(a))


def rank(a: Value) -> int:
    if isinstance(a, fmpq_mat):
        return int(a.rank())
    if is_zero(a):
        return 0
    if sign(determinant(_gram(plain(a)))):
        return min(dimensions(a))
    if isinstance(a, Lifted):
        raise a.refusal()
    raise Imprecise("a matrix may lack full rank")


def pseudoinverse(a: Value) -> Value:
    rows, columns = dimensions(a)
    if (found := rank(a)) == 0:
        return zeros(columns, rows)
    if found == columns:
        return multiply(inverse(_gram(a)), transpose(a))
    if found == rows:
        return multiply(transpose(a), inverse(_gram(a)))
    basis = transpose(fmpq_mat(a.rref()[0].tolist()[:found]))  # spans the rows
    return basis * pseudoinverse(a * basis)


def hadamard(a: Value, b: Value) -> Value:
    if isinstance(a, Lifted) or isinstance(b, Lifted):
        return lift(hadamard, a, b)
    return arrange(*dimensions(a), [x * y for x, y in zip(a.entries(), b.entries(), strict=True)])


def kronecker(a: Value, b: Value) -> Value:
    if isinstance(a, Lifted) or isinstance(b, Lifted):
        return lift(kronecker, a, b)
    zeros(a.nrows() * b.nrows(), a.ncols() * b.ncols())  # refuses what is too large
    left, right = a.tolist(), b.tolist()
    return matrix([[x * y for x in row for y in other] for row in left for other in right])


def _diagonal_matrix(a: Value) -> Value:
    items = entries(a)
    places = range(len(items))
    return matrix([[items[i] if i == j else ZERO for j in places] for i in places])


diagonal_matrix = linear(_diagonal_matrix)
diagonal = linear(lambda a: column([entry(a, i, i) for i in range(dimensions(a)[0])]))
vec = linear(lambda a: column(entries(transpose(a))))


def reshape(a: Value, rows: int, columns: int) -> Value:
    """The same entries, row by row."""
    return linear(lambda part: arrange(rows, columns, entries(part)))(a)


def softmax(a: Value) -> Value:
    weights = [exp(item) for item in entries(a)]
    return divide(arrange(*dimensions(a), weights), total(weights))


def blocks(rows: Sequence[Sequence[Value]]) -> Value:
    """Each row's blocks share their height."""
    heights = [dimensions(row[0])[0] for row in rows]
    width = sum(dimensions(block)[1] for block in rows[0])
    result = zeros(sum(heights), width)
    for top, row in zip(accumulate(heights, initial=0), rows, strict=False):
        left = 0
        for block in row:
            result = add(result, _placed(block, top, left, sum(heights), width))
            left += dimensions(block)[1]
    return result


def _placed(block: Value, top: int, left: int, height: int, width: int) -> Value:
    rows, columns = dimensions(block)
    below, beside = shift(height, rows, top), transpose(shift(width, columns, left))
    return multiply(multiply(below, block), beside)


def shift(length: int, size: int, start: int) -> Value:
    """The matrix that puts a vector of this size at `start` in a longer one."""
    result = zeros(length, size)
    for place in range(size):
        result[start + place, place] = ONE
    return result


def ones(rows: int, columns: int) -> Value:
    zeros(rows, columns)  # refuses what is too large
    return fmpq_mat(rows, columns, [fmpq(1)] * (rows * columns))
