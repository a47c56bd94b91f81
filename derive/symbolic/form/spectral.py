"""Ranks and eigenvalues, as far as a matrix's structure gives them."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce
from operator import matmul

from derive.symbolic.form.facts import NOT_BELOW
from derive.symbolic.form.linalg import determinant, inverse, quarters
from derive.symbolic.form.matrices import MATRIX, Matrix, disclosed, enclosed, size, trace
from derive.symbolic.form.poly import ONE, ZERO, Head, Kind, Poly, Unsupported, as_poly, split
from derive.symbolic.form.scalars import HALF, delta, power, reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.form.structure import (
    are_inverses,
    argument_of,
    general_entry,
    grid_of,
    is_grid,
    is_orthogonal,
    kronecker_factors,
    may_invert,
    properties_of,
    reduced,
    square_factors,
    transposed,
)
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.zero import is_zero
from derive.tree import Property

RANK = Head(Kind.RANK, build=lambda args: rank(disclosed(args[0])))
EIGENVALUE = Head(Kind.EIGENVALUE, build=lambda args: eigenvalue(disclosed(args[0]), args[1]))


def rank(matrix: Matrix) -> Poly:
    if matrix.is_square and may_invert(matrix):
        return size(matrix.rows)
    factors = _essential(list(matrix.factors))
    if len(factors) < len(matrix.factors) and not all(factor.is_scalar for factor in factors):
        return rank(reduce(matmul, factors))
    if pair := kronecker_factors(matrix):
        return rank(pair[0]) * rank(pair[1])
    with suppress(Unsupported):
        if is_grid(matrix):
            return _by_elimination(grid_of(matrix))
        if len(matrix.rows) > 1:
            _, (a, b, c, d) = quarters(matrix, definite=False)
            if may_invert(a):
                return size(a.rows) + rank(d - c @ inverse(a) @ b)
            if not any(v for part in (b, c) for v, _, _ in part.entries()):
                return rank(a) + rank(d)
    scale, core, _ = reduced(whole := enclosed(matrix))
    if not core.args[0] or not facts().nonzero(scale):
        return RANK.atom(whole).poly if core.args[0] else ZERO
    if inner := argument_of(core, Kind.PSEUDOINVERSE):
        return rank(inner)
    for full, side in ((Property.FULL_ROW_RANK, 0), (Property.FULL_COLUMN_RANK, 1)):
        if full in properties_of(core) and (entry := core.args[0].atom):
            return entry.head.axes[side]
    return RANK.atom(core).poly


def _essential(factors: list[Matrix]) -> list[Matrix]:
    """Without invertible factors at the ends; and M for M'M, or M'AM with A definite."""
    while factors and may_invert(factors[0]):
        del factors[0]
    while factors and may_invert(factors[-1]):
        del factors[-1]
    half, odd = divmod(len(factors), 2)
    if not half or any(factor.is_scalar for factor in factors):
        return factors
    wholes = [enclosed(factor) for factor in factors]
    mirrored = all(
        transposed(a) == b for a, b in zip(wholes[:half], reversed(wholes), strict=False)
    )
    if mirrored and (not odd or Property.POSITIVE_DEFINITE in properties_of(wholes[half])):
        return factors[:half]
    return factors


def _by_elimination(grid: list[list[Poly]]) -> Poly:
    if all(is_zero(entry) for row in grid for entry in row):
        return ZERO
    for row in grid:
        for place, pivot in enumerate(row):
            if facts().nonzero(pivot):
                others = [other for other in grid if other is not row]
                return ONE + _by_elimination(
                    [
                        [x * pivot - y * o[place] for x, y in zip(o, row, strict=True)]
                        for o in others
                    ]
                )
    raise Unsupported("no entry is known not to be zero")


def eigenvalue(matrix: Matrix, number: Poly) -> Poly:
    """Of a symmetric matrix, ascending. Shifts, scales and similarities are seen through."""
    if matrix.is_scalar:
        return matrix.scalar
    order, factors = size(matrix.rows), square_factors(matrix)
    if is_grid(matrix) and order.value == 2 and number.value in (1, 2):
        middle = trace(matrix) * HALF
        facts().learn(spread := middle * middle - determinant(matrix), NOT_BELOW)
        return middle + power(spread, HALF) * (number * 2 - 3)
    if (
        len(factors) > 2
        and is_orthogonal(enclosed(factors[0]))
        and are_inverses(factors[0], factors[-1])
    ):
        return eigenvalue(reduce(matmul, factors[1:-1]), number)
    body, i, j = general_entry(enclosed(matrix))
    same = delta(i - j)
    shifted = body.select(lambda m: as_poly(split(m, {i.name, j.name})[0]) == same)
    shift = substitute(shifted, {j.name: i})
    if shifted == body:
        return shift
    scale, core, _ = reduced(whole := MATRIX(body - shifted, i, j))
    if facts().nonnegative(-scale):
        number = order + 1 - number
    elif not facts().nonnegative(scale):
        scale, core = ONE, whole
    inner = argument_of(core, Kind.INVERSE)
    if inner and Property.POSITIVE_DEFINITE in properties_of(enclosed(inner)):
        return shift + scale * reciprocal(eigenvalue(inner, order + 1 - number))
    if inner := argument_of(core, Kind.ROOT):
        return shift + scale * power(eigenvalue(inner, number), HALF)
    return shift + scale * EIGENVALUE.atom(core, number).poly
