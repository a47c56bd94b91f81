"""Inverses, determinants, roots, powers and exponentials of matrices.

Each uses what structure it finds. What is left becomes an atom, whose defining equations are
applied later, by rewriting.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, reduce
from operator import matmul

from derive.symbolic.form.facts import ABOVE, TRIANGULAR
from derive.symbolic.form.matrices import (
    LARGEST_GRID,
    UNIT,
    Matrix,
    Position,
    at,
    blocks,
    disclosed,
    enclosed,
    filled,
    from_entries,
    identity,
    kept,
    kronecker,
    same_place,
    scalar,
    size,
    submatrix,
    trace,
)
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Head,
    Kind,
    Poly,
    Unsupported,
    product,
    shared_head,
    total,
)
from derive.symbolic.form.scalars import FLIP, HALF, NEGATIVE, exp, power, raised, reciprocal
from derive.symbolic.form.scope import current, facts, without_continuity
from derive.symbolic.form.structure import (
    are_inverses,
    argument_of,
    diagonal_entry,
    general_entry,
    grid_of,
    identity_part,
    is_grid,
    is_orthogonal,
    kronecker_factors,
    may_invert,
    properties_of,
    rank_one_update,
    reduced,
    square_factors,
    transposed,
)
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import multiplied
from derive.symbolic.form.tensors import ordered
from derive.symbolic.form.zero import is_zero
from derive.tree import Property

LARGEST_POWER = 64
DETERMINANT = Head(Kind.DETERMINANT, build=lambda args: determinant(disclosed(args[0])))


def _atom_matrix(kind: Kind, whole: Poly, *extra: Poly) -> Matrix:
    """The matrix whose entries are atoms of this kind."""
    inner = disclosed(whole)
    symmetric = kind is Kind.ROOT or transposed(whole) == whole
    axes = (size(inner.columns), size(inner.rows))

    def rebuild(args: tuple[Poly, ...]) -> Poly:
        if (kind, *args[:-2]) in current().irreducible:
            return ordered(head, args)
        matrix = _OPERATIONS[kind](disclosed(args[0]), *args[1:-2])
        return matrix.entry(at(matrix.rows, args[-2]), at(matrix.columns, args[-1]))

    roles = (0, 0) if symmetric else (0, 1)
    head = shared_head((kind, axes, roles), lambda: Head(kind, "", rebuild, axes=axes, roles=roles))
    current().irreducible.add((kind, whole, *extra))
    return from_entries(
        inner.columns, inner.rows, lambda r, c: ordered(head, (whole, *extra, r.flat, c.flat))
    )


def _require(exists: Callable[[Matrix], bool], whole: Poly) -> None:
    """An atom's equations are used everywhere, so it may not come from a part without a value."""
    if not current().is_reached and not exists(disclosed(whole)):
        raise Unsupported("a function of a matrix that may not exist")


def _through_core(
    matrix: Matrix, of_scalar: Callable[[Poly], Poly], of_core: Callable[[Poly], Matrix]
) -> Matrix:
    """A function that acts on a scalar factor, and on a diagonal, as `of_scalar` does."""
    whole = enclosed(matrix)
    if found := diagonal_entry(whole):
        value, i = of_scalar(found[0]), found[1]

        def entry(row: Position, column: Position) -> Poly:
            same = same_place(row, column)
            return same and same * substitute(value, {i.name: row.flat})

        return from_entries(matrix.rows, matrix.rows, entry)
    scale, core, turned = reduced(whole)
    result = of_core(core)
    result = result.T if turned else result
    return result if scale == ONE else scalar(of_scalar(scale)) @ result


def _laplace(grid: list[list[Poly]]) -> Poly:
    if len(grid) > LARGEST_GRID:
        raise Unsupported("too large to write out")

    @cache
    def minor(columns: tuple[int, ...]) -> Poly:
        if not columns:
            return ONE
        row = grid[len(grid) - len(columns)]
        return total(
            row[c] * minor(columns[:k] + columns[k + 1 :]) * (-1) ** k
            for k, c in enumerate(columns)
            if row[c]
        )

    return minor(tuple(range(len(grid))))


def quarters(matrix: Matrix, definite: bool) -> tuple[bool, list[Matrix]]:
    """A pivot A and the B, C, D around it, and whether A is the last block instead of the first."""
    if matrix.rows != matrix.columns:
        raise Unsupported("blocks that are not square on the diagonal")
    count = len(matrix.rows)
    halves = [([0], list(range(1, count))), ([count - 1], list(range(count - 1)))]
    splits = [[kept(submatrix(matrix, r, c)) for r in pair for c in pair] for pair in halves]
    triangular = any(not any(v for v, _, _ in part.entries()) for part in splits[0][1:3])
    # A pivot that the statement itself inverts is the one that its other side uses.
    for manner in (without_continuity, nullcontext):
        with manner():
            usable = [triangular or may_invert(parts[0]) or definite for parts in splits]
        if True in usable:
            return not usable[0], splits[usable.index(True)]
    raise Unsupported("no block is known to be invertible")


def inverse(matrix: Matrix, definite: bool = False) -> Matrix:
    if matrix.is_scalar:
        return scalar(reciprocal(matrix.scalar))
    return matrix.inverse or replace(_inverse(matrix, definite), inverse=matrix)


def _inverse(matrix: Matrix, definite: bool) -> Matrix:
    if factors := square_factors(matrix):
        return reduce(matmul, map(inverse, reversed(factors)))
    if is_grid(matrix):
        return _adjugate_inverse(grid_of(matrix))
    if len(matrix.rows) > 1 or len(matrix.columns) > 1:
        last, (a, b, c, d) = quarters(matrix, definite)
        pivot = inverse(a, definite)
        right, below = kept(pivot @ b), kept(c @ pivot)
        corner = kept(inverse(d - c @ right, definite))
        grid = [[pivot + right @ corner @ below, -(right @ corner)], [-(corner @ below), corner]]
        return kept(blocks([row[::-1] for row in grid[::-1]] if last else grid))
    if pair := kronecker_factors(matrix):
        return kronecker(inverse(pair[0]), inverse(pair[1]))
    return _through_core(matrix, reciprocal, _inverse_of_core)


def _adjugate_inverse(grid: list[list[Poly]]) -> Matrix:
    scale, places = reciprocal(_laplace(grid)), range(len(grid))

    def cofactor(i: int, j: int) -> Matrix:
        minor = [[grid[r][c] for c in places if c != j] for r in places if r != i]
        return scalar(_laplace(minor) * scale * (-1) ** (i + j))

    return blocks([[cofactor(j, i) for j in places] for i in places])


def _inverse_of_core(core: Poly) -> Matrix:
    if inner := argument_of(core, Kind.INVERSE):
        return inner
    if inner := argument_of(core, Kind.EXPONENTIAL):
        return exponential(-inner)
    if Property.PERMUTATION in properties_of(core):
        return disclosed(core).T
    if update := rank_one_update(core):
        rest, u, v = inverse(update[0]), *update[1:]
        weight = scalar(reciprocal((v @ rest @ u).scalar + 1))
        return kept(rest - weight @ (rest @ u) @ (v @ rest))
    _require(may_invert, core)
    facts().invertibles.add(core)
    return _atom_matrix(Kind.INVERSE, core)


def determinant(matrix: Matrix, definite: bool = False) -> Poly:
    if matrix.is_scalar:
        return matrix.scalar
    order = size(matrix.rows)
    if factors := square_factors(matrix):
        return product(raised(f.scalar, order) if f.is_scalar else determinant(f) for f in factors)
    if any(not f.is_scalar and facts().positive(order - size(f.columns)) for f in matrix.factors):
        return ZERO
    if matrix.inverse:
        return reciprocal(determinant(matrix.inverse, definite))
    if is_grid(matrix):
        return _laplace(grid_of(matrix))
    if len(matrix.rows) > 1 or len(matrix.columns) > 1:
        _, (a, b, c, d) = quarters(matrix, definite)
        if all(any(v for v, _, _ in part.entries()) for part in (b, c)):
            d = d - c @ inverse(a, definite) @ b
        return determinant(a, definite) * determinant(d, definite)
    if (pair := kronecker_factors(matrix)) and pair[0].is_square:
        a, b = pair
        return raised(determinant(a), size(b.rows)) * raised(determinant(b), size(a.rows))
    whole = enclosed(matrix)
    if not whole.args[0]:
        return ZERO
    scale, core, _ = reduced(whole)
    rest = _determinant_of_core(core)
    if definite and rest.atom and facts().positive(scale):
        facts().learn(rest, ABOVE)
    return raised(scale, order) * rest


def _determinant_of_core(core: Poly) -> Poly:
    entry = core.args[0]
    if found := diagonal_entry(core):
        if facts().may_divide_by(found[0]):
            return multiplied(*found)
    elif TRIANGULAR & properties_of(core):
        body, i, j = general_entry(core)
        return multiplied(substitute(body, {j.name: i}), i)
    elif is_orthogonal(core):
        return FLIP.atom(NEGATIVE.atom(DETERMINANT.atom(core).poly).poly).poly
    elif inner := argument_of(core, Kind.INVERSE):
        return reciprocal(determinant(inner))
    elif inner := argument_of(core, Kind.ROOT):
        return power(determinant(inner), HALF)
    elif inner := argument_of(core, Kind.POWER):
        return raised(determinant(inner), entry.args[1])
    elif inner := argument_of(core, Kind.EXPONENTIAL):
        return exp(trace(inner))
    elif update := rank_one_update(core):
        rest, u, v = update
        return determinant(rest) * ((v @ inverse(rest) @ u).scalar + 1)
    return DETERMINANT.atom(core).poly


def pseudoinverse(matrix: Matrix) -> Matrix:
    if not any(value for value, _, _ in matrix.entries()):
        return filled(matrix.columns, matrix.rows, ZERO)
    if matrix.is_square and may_invert(matrix):
        return inverse(matrix)
    if UNIT in (matrix.rows, matrix.columns):
        square = (matrix @ matrix.T if matrix.rows == UNIT else matrix.T @ matrix).scalar
        if not facts().nonzero(square):
            raise Unsupported("the pseudoinverse of a vector that may be zero")
        return scalar(reciprocal(square)) @ matrix.T
    if pair := kronecker_factors(matrix):
        return kronecker(pseudoinverse(pair[0]), pseudoinverse(pair[1]))
    whole = enclosed(matrix)
    scale, core, turned = reduced(whole)
    if not facts().nonzero(scale):
        return _atom_matrix(Kind.PSEUDOINVERSE, whole)
    result = argument_of(core, Kind.PSEUDOINVERSE) or _pseudoinverse_of_core(core)
    return scalar(reciprocal(scale)) @ (result.T if turned else result)


def _pseudoinverse_of_core(core: Poly) -> Matrix:
    entry, matrix = core.args[0], disclosed(core)
    if not properties_of(core) & {Property.FULL_ROW_RANK, Property.FULL_COLUMN_RANK}:
        return _atom_matrix(Kind.PSEUDOINVERSE, core)
    if (Property.FULL_ROW_RANK in properties_of(core)) == (entry.args[-2] == core.args[1]):
        return matrix.T @ inverse(matrix @ matrix.T)
    return inverse(matrix.T @ matrix) @ matrix.T


def root(matrix: Matrix) -> Matrix:
    if matrix.is_scalar:
        return scalar(power(matrix.scalar, HALF))
    whole = enclosed(matrix)
    if not diagonal_entry(whole) and not facts().positive(reduced(whole)[0]):
        return _root_atom(whole)
    return _through_core(matrix, lambda value: power(value, HALF), _root_of_core)


def _root_of_core(core: Poly) -> Matrix:
    if inner := argument_of(core, Kind.INVERSE):
        return inverse(root(inner))
    return _root_atom(core)


def _root_atom(whole: Poly) -> Matrix:
    _require(lambda _: Property.POSITIVE_SEMIDEFINITE in properties_of(whole), whole)
    return _atom_matrix(Kind.ROOT, whole)


def matrix_power(matrix: Matrix, exponent: Poly) -> Matrix:
    if matrix.is_scalar:
        return scalar(raised(matrix.scalar, exponent))
    known = facts()
    is_falling = not known.nonnegative(exponent) and known.nonnegative(-exponent)
    if is_falling and (known.nonzero(exponent) or may_invert(matrix)):
        return matrix_power(inverse(matrix), -exponent)
    if (count := exponent.value) is not None:
        if count > LARGEST_POWER:
            raise Unsupported("the power is too large")
        return reduce(matmul, [kept(matrix)] * int(count)) if count else identity(matrix.rows)
    if len(factors := square_factors(matrix)) > 2 and are_inverses(factors[0], factors[-1]):
        return factors[0] @ matrix_power(reduce(matmul, factors[1:-1]), exponent) @ factors[-1]
    if (pair := kronecker_factors(matrix)) and pair[0].is_square:
        return kronecker(*(matrix_power(factor, exponent) for factor in pair))
    if inner := argument_of(enclosed(matrix), Kind.EXPONENTIAL):
        return exponential(scalar(exponent) @ inner)
    if known.nonnegative(exponent) and (
        inner := argument_of(whole := enclosed(matrix), Kind.POWER)
    ):
        return matrix_power(inner, exponent * whole.args[0].args[1])
    if exponent.constant_term > 0 and known.nonnegative(exponent - 1):
        return matrix_power(matrix, exponent - 1) @ matrix
    if not known.nonnegative(exponent) and not may_invert(matrix):
        raise Unsupported("a power that may be negative")
    return _through_core(
        matrix,
        lambda value: raised(value, exponent),
        lambda core: _atom_matrix(Kind.POWER, core, exponent),
    )


def commute(a: Matrix, b: Matrix) -> bool:
    """Whether the normal form shows it, with no assumed equation."""
    return all(is_zero(entry) for entry, _, _ in (a @ b - b @ a).entries())


def exponential(matrix: Matrix) -> Matrix:
    if matrix.is_scalar:
        return scalar(exp(matrix.scalar))
    scales = [factor for factor in matrix.factors if factor.is_scalar]
    chain = [factor for factor in square_factors(matrix) if not factor.is_scalar]
    if len(chain) > 2 and are_inverses(chain[0], chain[-1]):
        return chain[0] @ exponential(reduce(matmul, scales + chain[1:-1])) @ chain[-1]
    whole = enclosed(matrix)
    if not whole.args[0]:
        return identity(matrix.rows)
    if diagonal_entry(whole):
        return _through_core(matrix, exp, disclosed)
    if shift := identity_part(whole):
        return scalar(exp(shift)) @ exponential(matrix - scalar(shift) @ identity(matrix.rows))
    if hash(turned := transposed(whole)) < hash(whole):
        return _atom_matrix(Kind.EXPONENTIAL, turned).T
    return _atom_matrix(Kind.EXPONENTIAL, whole)


_OPERATIONS: dict[Kind, Callable[..., Matrix]] = {
    Kind.INVERSE: inverse,
    Kind.PSEUDOINVERSE: pseudoinverse,
    Kind.ROOT: root,
    Kind.POWER: matrix_power,
    Kind.EXPONENTIAL: exponential,
}
