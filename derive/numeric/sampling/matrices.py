"""Random rational matrices that have the declared properties by construction."""

from __future__ import annotations

from collections.abc import Sequence, Set
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import has_property
from derive.numeric.sampling.numbers import EXTREMAL, Manner, Palette
from derive.tree import Property

# Not a property that users declare: orthonormal columns or rows, whichever are fewer.
ORTHONORMAL = "orthonormal"
FULL_RANK = frozenset({Property.INVERTIBLE, Property.FULL_COLUMN_RANK, Property.FULL_ROW_RANK})
# A matrix with one of these cannot be moved entry by entry.
RIGID = frozenset({Property.ORTHOGONAL, Property.PERMUTATION, ORTHONORMAL})
_TRIANGULAR = frozenset({Property.LOWER_TRIANGULAR, Property.UPPER_TRIANGULAR})
_COMPATIBLE = FULL_RANK | {
    Property.SYMMETRIC,
    Property.DIAGONAL,
    Property.POSITIVE_SEMIDEFINITE,
    Property.POSITIVE_DEFINITE,
}

# The entries that one free number of a matrix sets, each as (row, column, sign).
Pattern = tuple[tuple[int, int, int], ...]


def diagonal(numbers: Sequence[fmpq | int]) -> fmpq_mat:
    result = fmpq_mat(len(numbers), len(numbers))
    for i, number in enumerate(numbers):
        result[i, i] = number
    return result


def identity(size: int) -> fmpq_mat:
    return diagonal([1] * size)


def patterns(rows: int, columns: int, properties: Set[str]) -> list[Pattern]:
    """A basis of the linear space that symmetry and forced zeros leave."""
    symmetric, skew = Property.SYMMETRIC in properties, Property.SKEW_SYMMETRIC in properties
    no_upper = Property.DIAGONAL in properties or Property.LOWER_TRIANGULAR in properties
    no_lower = Property.DIAGONAL in properties or Property.UPPER_TRIANGULAR in properties
    basis: list[Pattern] = []
    for i in range(rows):
        for j in range(columns):
            if i == j:
                basis += [] if skew else [((i, j, 1),)]
            elif not (symmetric or skew):
                basis += [] if (no_upper if i < j else no_lower) else [((i, j, 1),)]
            elif i < j and not (no_upper or no_lower or (symmetric and skew)):
                basis.append(((i, j, 1), (j, i, -1 if skew else 1)))
    return basis


def draw_matrix(rows: int, columns: int, properties: Set[str], palette: Palette) -> fmpq_mat | None:
    for _ in range(6):
        matrix = _structured(rows, columns, properties, palette)
        # Some combinations, such as definite and skew-symmetric, have no matrix at all.
        unsure = properties & FULL_RANK if properties <= _COMPATIBLE else properties - {ORTHONORMAL}
        if all(has_property(name, matrix) for name in unsure):
            return matrix
        palette = Palette(
            palette.random, Manner.SMALL if palette.manner.is_simple else Manner.GENERIC
        )
    return None


def _structured(rows: int, columns: int, properties: Set[str], palette: Palette) -> fmpq_mat:
    if not properties.isdisjoint(RIGID):
        return _orthogonal(rows, columns, properties, palette)
    if Property.POSITIVE_SEMIDEFINITE in properties:
        return _semidefinite(rows, properties, palette)
    if palette.manner is Manner.UNIT and rows == columns and properties <= _COMPATIBLE:
        return identity(rows)
    if properties <= FULL_RANK:
        return _free(rows, columns, palette)
    basis = patterns(rows, columns, properties)
    matrix = fmpq_mat(rows, columns)
    for pattern, number in zip(basis, palette.numbers(len(basis)), strict=True):
        for i, j, sign in pattern:
            matrix[i, j] = sign * number
    if palette.manner is Manner.LOW_RANK and rows == columns:
        return _flattened(matrix, properties, palette.random)
    if palette.manner is Manner.SIMILAR and properties == {Property.SYMMETRIC}:
        basis_change = _common_rotation(rows)
        return basis_change * diagonal(palette.numbers(rows)) * basis_change.transpose()
    return matrix


def _free(rows: int, columns: int, palette: Palette) -> fmpq_mat:
    if palette.manner is Manner.SHIFT and min(rows, columns) > 1:
        return fmpq_mat([[int(j == i + 1) for j in range(columns)] for i in range(rows)])
    if palette.manner is Manner.LOW_RANK and min(rows, columns) > 1:
        rank = palette.random.randrange(1, min(rows, columns))
        left = fmpq_mat(rows, rank, palette.numbers(rows * rank))
        return left * fmpq_mat(rank, columns, palette.numbers(rank * columns))
    matrix = fmpq_mat(rows, columns, palette.numbers(rows * columns))
    if palette.manner is Manner.SIMILAR:
        if rows == columns:
            matrix = palette.random.choice((matrix, *_normal_forms(rows, palette)))
        return _common_shear(rows) * matrix * _common_shear(columns).inv()
    if palette.manner is Manner.SCALED and palette.random.random() < 0.3:
        return _uneven_scales(rows, palette.random) * matrix
    return matrix


def _normal_forms(size: int, palette: Palette) -> tuple[fmpq_mat, ...]:
    """A diagonal matrix, a nilpotent one, their sum, and a cycle."""
    spectrum, chain = diagonal(palette.numbers(size)), fmpq_mat(size, size)
    for i in range(size - 1):
        chain[i, i + 1] = int(palette.random.random() < 0.8)
    cycle = [int((i + 1) % size == j) for i in range(size) for j in range(size)]
    return spectrum, spectrum, chain, spectrum + chain, fmpq_mat(size, size, cycle)


def _flattened(matrix: fmpq_mat, properties: Set[str], random: Random) -> fmpq_mat:
    """A singular matrix with the same symmetry and zeros."""
    size = matrix.nrows()
    squeeze = identity(size)
    lost = random.randrange(size)
    keeps_zeros = Property.DIAGONAL in properties or not properties.isdisjoint(_TRIANGULAR)
    for j in range(size):
        squeeze[lost, j] = 0 if keeps_zeros or j == lost else random.randint(-2, 2)
    return squeeze * matrix * squeeze.transpose()


def _semidefinite(size: int, properties: Set[str], palette: Palette) -> fmpq_mat:
    definite, random = Property.INVERTIBLE in properties, palette.random
    spectrum = [abs(x) or fmpq(definite) for x in palette.numbers(size)]
    if palette.manner in (Manner.LOW_RANK, Manner.EDGE):
        for i in random.sample(range(size), random.randint(1, max(1, size - 1))):
            spectrum[i] *= fmpq(definite, 1000)
    if Property.DIAGONAL in properties or not properties.isdisjoint(_TRIANGULAR) or size == 1:
        return diagonal(spectrum)
    if palette.manner is Manner.SIMILAR:
        factor = _common_rotation(size)
    elif palette.manner in (Manner.TIED, Manner.DECAYING, Manner.GROWING, *EXTREMAL):
        factor = identity(size)
    else:
        shears = Palette(random, palette.manner if palette.manner.is_simple else Manner.GENERIC)
        factor = fmpq_mat(size, size, shears.numbers(size * size))
        if not palette.manner.is_simple:
            factor /= 2
    if palette.manner is Manner.SCALED and random.random() < 0.3:
        factor = _uneven_scales(size, random) * factor
    matrix = factor * diagonal(spectrum) * factor.transpose()
    # A ridge keeps the usual draw well away from singular.
    ridged = palette.manner is Manner.GENERIC and random.random() < 0.7
    return matrix + identity(size) / 4 if ridged else matrix


def _orthogonal(rows: int, columns: int, properties: Set[str], palette: Palette) -> fmpq_mat:
    size, random = max(rows, columns), palette.random
    signs = diagonal(random.choices((1, -1), k=size))
    if Property.POSITIVE_SEMIDEFINITE in properties:
        return identity(size)
    if Property.DIAGONAL in properties or not properties.isdisjoint(_TRIANGULAR):
        return identity(size) if Property.PERMUTATION in properties else signs
    order = random.sample(range(size), size)
    turn = fmpq_mat(size, size, [int(order[i] == j) for i in range(size) for j in range(size)])
    if Property.PERMUTATION in properties:
        signs = identity(size)
    elif palette.manner not in (Manner.SPARSE, Manner.TIED):
        # Cayley's map alone would never give a reflection or a half turn.
        turn *= _rotation(size, palette)
    if Property.SKEW_SYMMETRIC in properties:
        return turn * _swaps(size, size // 2, -1) * turn.transpose()
    if Property.SYMMETRIC in properties:
        swaps = _swaps(size, random.randint(0, size // 2), 1)
        return turn * (swaps if Property.PERMUTATION in properties else signs) * turn.transpose()
    turn *= signs
    return fmpq_mat([row[:columns] for row in turn.tolist()[:rows]])


def _swaps(size: int, pairs: int, sign: int) -> fmpq_mat:
    """Exchanges of the first pairs of axes; quarter turns if the sign is negative."""
    matrix = diagonal([0] * (2 * pairs) + [int(sign > 0)] * (size - 2 * pairs))
    for i in range(0, 2 * pairs, 2):
        matrix[i, i + 1], matrix[i + 1, i] = 1, sign
    return matrix


def cayley(half: fmpq_mat) -> fmpq_mat:
    """The rotation that belongs to the skew-symmetric part of a matrix."""
    skew, unit = half - half.transpose(), identity(half.nrows())
    return (unit + skew).solve(unit - skew)


def _rotation(size: int, palette: Palette) -> fmpq_mat:
    return cayley(fmpq_mat(size, size, palette.numbers(size * size)))


def _common_rotation(size: int) -> fmpq_mat:
    return _rotation(size, Palette(Random(size), Manner.SMALL))


def _common_shear(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [min(i, j) + 1 for i in range(size) for j in range(size)])


def _uneven_scales(size: int, random: Random) -> fmpq_mat:
    return diagonal([fmpq(10) ** random.randint(-2, 2) for _ in range(size)])
