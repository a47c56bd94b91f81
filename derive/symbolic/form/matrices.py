"""Matrices, as functions from a row and a column to an entry in normal form.

Rows and columns keep their structure: a list of blocks, each a product of axes. So blocks,
Kronecker products and vec need no rules of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Head,
    Kind,
    Poly,
    Unsupported,
    constant,
    linear_in,
    product,
    total,
)
from derive.symbolic.form.scalars import between, delta
from derive.symbolic.form.scope import current, index
from derive.symbolic.form.substitute import renaming, substitute
from derive.symbolic.form.sums import summed

Block = tuple[Poly, ...]
Space = tuple[Block, ...]
UNIT: Space = ((),)
LARGEST_GRID = 8


class Position(NamedTuple):
    space: Space
    block: int
    indices: tuple[Poly, ...]

    @property
    def flat(self) -> Poly:
        """The position as one number, from 1."""
        if len(self.indices) == 1 and not self.block:
            return self.indices[0]
        inside = ZERO
        for axis, i in zip(self.space[self.block], self.indices, strict=True):
            inside = inside * axis + i - 1
        return inside + size(self.space[: self.block]) + 1


ONLY = Position(UNIT, 0, ())
Entry = Callable[[Position, Position], Poly]
Open = tuple[Poly, list[Poly]]  # a summand, and the indices that are still to be summed


def size(space: Space) -> Poly:
    return total(map(product, space))


def plain(length: Poly) -> Space:
    if length == ONE:
        return UNIT
    count = length.value
    if current().explicit and count is not None and count <= LARGEST_GRID:
        return UNIT * int(count)
    return ((length,),)


def at(space: Space, number: Poly) -> Position:
    """The position with this number."""
    if not any(space) and isinstance(place := number.value, int) and 1 <= place <= len(space):
        return Position(space, place - 1, ())
    if len(space) == 1 and len(space[0]) > 1 and (indices := _unstacked(number, space[0])):
        return Position(space, 0, indices)
    return ONLY if space == UNIT else Position(((size(space),),), 0, (number,))


def _unstacked(number: Poly, axes: Block) -> tuple[Poly, ...] | None:
    """The indices that `Position.flat` made this number from."""
    if len(axes) == 1:
        return (number,) if number.is_a(Kind.INDEX) and number.args == (ONE, axes[0]) else None
    if not axes[-1].atom or not (line := linear_in(number, axes[-1].atom)):
        return None
    high, low = _unstacked(line[0] + 1, axes[:-1]), _unstacked(line[1], axes[-1:])
    return high and low and high + low


def positions(space: Space) -> Iterator[Position]:
    """One position for each block, on new indices."""
    for number, block in enumerate(space):
        yield Position(space, number, tuple(map(index, block)))


def finer(a: Space, b: Space) -> Space:
    return max(a, b, key=lambda space: (len(space), sum(map(len, space))))


@dataclass(frozen=True)
class Matrix:
    rows: Space
    columns: Space
    entry: Entry
    factors: tuple[Matrix, ...] = ()  # if it is known to be their product, scalars included
    inverse: Matrix | None = None  # if that is at hand
    unsummed: Callable[[Position, Position], Open] | None = None

    @property
    def is_scalar(self) -> bool:
        return self.rows == UNIT == self.columns

    @property
    def is_square(self) -> bool:
        return size(self.rows) == size(self.columns)

    @property
    def scalar(self) -> Poly:
        return self.entry(ONLY, ONLY)

    def open(self, row: Position, column: Position) -> Open:
        return self.unsummed(row, column) if self.unsummed else (self.entry(row, column), [])

    def entries(self) -> Iterator[tuple[Poly, Position, Position]]:
        """A general entry of each block."""
        for row in positions(self.rows):
            for column in positions(self.columns):
                yield self.entry(row, column), row, column

    def map(self, change: Callable[[Poly], Poly]) -> Matrix:
        return entrywise(change, self)

    @property
    def T(self) -> Matrix:
        if self.is_scalar:
            return self
        inner = self.unsummed
        return Matrix(
            self.columns,
            self.rows,
            lambda r, c: self.entry(c, r),
            tuple(factor.T for factor in reversed(self.factors)),
            self.inverse and self.inverse.T,
            inner and (lambda r, c: inner(c, r)),
        )

    def __add__(self, other: Matrix) -> Matrix:
        return entrywise(lambda a, b: a + b, self, other)

    def __sub__(self, other: Matrix) -> Matrix:
        return entrywise(lambda a, b: a - b, self, other)

    def __neg__(self) -> Matrix:
        return scalar(-ONE) @ self

    def __matmul__(self, other: Matrix) -> Matrix:
        """The matrix product, or scaling."""
        if self.is_scalar or other.is_scalar:
            return _scaled(*((self, other) if self.is_scalar else (other, self)))
        inner = finer(self.columns, other.rows)

        def terms(row: Position, column: Position) -> Iterator[Open]:
            for middle in positions(inner):
                left, some = self.open(row, middle)
                right, more = other.open(middle, column) if left else (ZERO, [])
                yield left * right, [*some, *middle.indices, *more]

        def entry(row: Position, column: Position) -> Poly:
            return total(summed(*part) for part in terms(row, column))

        def unsummed(row: Position, column: Position) -> Open:
            # Summing late saves renaming; but long sums must be collected as they grow.
            body, bound = next(terms(row, column))
            return (body, bound) if len(body.terms) <= 4 else (summed(body, bound), [])

        if self.rows == UNIT == other.columns:
            return scalar(entry(ONLY, ONLY))
        factors = (*(self.factors or [self]), *(other.factors or [other]))
        if len(inner) > 1:
            return Matrix(self.rows, other.columns, remembered(entry), factors)
        return Matrix(self.rows, other.columns, entry, factors, unsummed=unsummed)


def scalar(value: Poly) -> Matrix:
    return Matrix(UNIT, UNIT, lambda r, c: value)


def _scaled(number: Matrix, matrix: Matrix) -> Matrix:
    value = number.scalar
    if matrix.is_scalar:
        return scalar(value * matrix.scalar)

    def unsummed(row: Position, column: Position) -> Open:
        body, bound = matrix.open(row, column)
        return body * value, bound

    factors = (number, *(matrix.factors or [matrix]))
    return Matrix(
        matrix.rows,
        matrix.columns,
        lambda r, c: matrix.entry(r, c) * value,
        factors,
        None,
        unsummed,
    )


def from_entries(rows: Space, columns: Space, entry: Entry) -> Matrix:
    return scalar(entry(ONLY, ONLY)) if rows == UNIT == columns else Matrix(rows, columns, entry)


def entrywise(combine: Callable[..., Poly], first: Matrix, *others: Matrix) -> Matrix:
    rows, columns = first.rows, first.columns
    for other in others:
        rows, columns = finer(rows, other.rows), finer(columns, other.columns)
    return from_entries(
        rows, columns, lambda r, c: combine(*(m.entry(r, c) for m in (first, *others)))
    )


def remembered(entry: Entry) -> Entry:
    """Work each block out once, and rename its indices after that."""
    known: dict[tuple[Space, int, Space, int], tuple[Poly, tuple[Poly, ...]]] = {}

    def recall(row: Position, column: Position) -> Poly:
        key, wanted = (*row[:2], *column[:2]), row.indices + column.indices
        if key not in known:
            r, c = (p._replace(indices=tuple(map(index, p.space[p.block]))) for p in (row, column))
            known[key] = entry(r, c), r.indices + c.indices
        value, general = known[key]
        return substitute(value, renaming(general, wanted))

    return recall


def kept(matrix: Matrix) -> Matrix:
    """The same matrix, for use many times."""
    if matrix.is_scalar:
        return matrix
    entry = remembered(matrix.entry)
    return Matrix(matrix.rows, matrix.columns, entry, matrix.factors, matrix.inverse)


def same_place(a: Position, b: Position) -> Poly:
    if a.space != b.space:
        return delta(a.flat - b.flat)
    if a.block != b.block:
        return ZERO
    return product(delta(i - j) for i, j in zip(a.indices, b.indices, strict=True))


def identity(space: Space) -> Matrix:
    return from_entries(space, space, same_place)


def filled(rows: Space, columns: Space, value: Poly) -> Matrix:
    return from_entries(rows, columns, lambda r, c: value)


def trace(matrix: Matrix) -> Poly:
    parts = ((matrix.open(p, p), p) for p in positions(finer(matrix.rows, matrix.columns)))
    return total(summed(body, [*bound, *p.indices]) for (body, bound), p in parts)


def sum_of_entries(matrix: Matrix) -> Poly:
    return total(summed(value, r.indices + c.indices) for value, r, c in matrix.entries())


def diagonal_matrix(vector: Matrix) -> Matrix:
    column = vector if vector.columns == UNIT else vector.T
    space = column.rows
    return from_entries(space, space, lambda r, c: same_place(r, c) * column.entry(r, ONLY))


def diagonal(matrix: Matrix) -> Matrix:
    return from_entries(finer(matrix.rows, matrix.columns), UNIT, lambda r, _: matrix.entry(r, r))


def _times(a: Space, b: Space) -> Space:
    if len(b) > 1 and any(a):
        raise Unsupported("a Kronecker product with blocks on the right")
    return tuple(left + right for left in a for right in b)


def _factored(position: Position, a: Space, b: Space) -> tuple[Position, Position]:
    """A position in a product of spaces, as one in each."""
    space, block, indices = position
    if a == UNIT or b == UNIT:
        return (ONLY, position) if a == UNIT else (position, ONLY)
    if space == _times(a, b):
        left, right = divmod(block, len(b))
        cut = len(a[left])
        return Position(a, left, indices[:cut]), Position(b, right, indices[cut:])
    if (number := position.flat.value) is not None and (count := size(b).value) is not None:
        quotient, rest = divmod(number - 1, count)
        return at(a, constant(quotient + 1)), at(b, constant(rest + 1))
    for cut in range(len(indices) if len(space) == 1 else 0):
        first, second = (space[0][:cut],), (space[0][cut:],)
        if size(first) == size(a):
            return Position(first, 0, indices[:cut]), Position(second, 0, indices[cut:])
    raise Unsupported("Kronecker products that are split differently")


def kronecker(a: Matrix, b: Matrix) -> Matrix:
    def entry(row: Position, column: Position) -> Poly:
        rows, columns = _factored(row, a.rows, b.rows), _factored(column, a.columns, b.columns)
        return a.entry(rows[0], columns[0]) * b.entry(rows[1], columns[1])

    return from_entries(_times(a.rows, b.rows), _times(a.columns, b.columns), entry)


def vec(matrix: Matrix) -> Matrix:
    def entry(row: Position, _: Position) -> Poly:
        return matrix.entry(*reversed(_factored(row, matrix.columns, matrix.rows)))

    return from_entries(_times(matrix.columns, matrix.rows), UNIT, entry)


def _located(position: Position, parts: Sequence[Space]) -> Iterator[tuple[int, Position, Poly]]:
    """Where a position may fall among stacked spaces, each with the indicator that it does."""
    space, block, indices = position
    if len(parts) == 1:
        yield 0, position, ONE
        return
    ends, start = [size(space[:k]) for k in range(len(space) + 1)], ZERO
    for number, part in enumerate(parts):
        end = start + size(part)
        if start in ends and end in ends:
            low, high = ends.index(start), ends.index(end)
            if low <= block < high:
                yield number, Position(space[low:high], block - low, indices), ONE
        elif inside := between(position.flat, start + 1, end):
            yield number, at(part, position.flat - start), inside
        start = end


def blocks(grid: Sequence[Sequence[Matrix]]) -> Matrix:
    heights = [max((m.rows for m in row), key=lambda s: (len(s), len(s[0]))) for row in grid]
    widths = [
        max((m.columns for m in c), key=lambda s: (len(s), len(s[0])))
        for c in zip(*grid, strict=True)
    ]

    def entry(row: Position, column: Position) -> Poly:
        return total(
            grid[i][j].entry(r, c) * here * there
            for i, r, here in _located(row, heights)
            for j, c, there in _located(column, widths)
        )

    return from_entries(sum(heights, ()), sum(widths, ()), entry)


def submatrix(matrix: Matrix, rows: Sequence[int], columns: Sequence[int]) -> Matrix:
    """The blocks with these numbers."""
    heights, widths = tuple(matrix.rows[k] for k in rows), tuple(matrix.columns[k] for k in columns)

    def entry(row: Position, column: Position) -> Poly:
        return total(
            matrix.entry(_within(matrix.rows, rows[i], r), _within(matrix.columns, columns[j], c))
            * here
            * there
            for i, r, here in _located(row, [(block,) for block in heights])
            for j, c, there in _located(column, [(block,) for block in widths])
        )

    return from_entries(heights, widths, entry)


def _within(space: Space, block: int, position: Position) -> Position:
    if position.space == (space[block],):
        return Position(space, block, position.indices)
    if len(space[block]) > 1:
        raise Unsupported("blocks that are split differently")
    return Position(space, block, (position.flat,) * len(space[block]))


def _enclose(args: tuple[Poly, ...]) -> Poly:
    body, *bound = args
    level = body.level + 1
    new = [index(i.args[1], name=f"${level}{side}") for i, side in zip(bound, "rc", strict=True)]
    return MATRIX.atom(substitute(body, renaming(bound, new)), *new).poly


MATRIX = Head(Kind.MATRIX, build=_enclose)


def enclosed(matrix: Matrix) -> Poly:
    """The whole matrix as one atom, to be an argument of another."""
    i, j = index(size(matrix.rows)), index(size(matrix.columns))
    return MATRIX(matrix.entry(at(matrix.rows, i), at(matrix.columns, j)), i, j)


def disclosed(whole: Poly) -> Matrix:
    body, i, j = whole.args
    return from_entries(
        plain(i.args[1]),
        plain(j.args[1]),
        lambda r, c: substitute(body, {i.name: r.flat, j.name: c.flat}),
    )
