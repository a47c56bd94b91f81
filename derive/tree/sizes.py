"""Dimensions, as polynomials in the dimension letters, and the shapes made of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from math import prod
from typing import NamedTuple

_Term = tuple[tuple[str, ...], int]


class Size(NamedTuple):
    """A dimension such as `3`, `n`, `m + n` or `m n`. Equal polynomials are equal sizes."""

    terms: tuple[_Term, ...]

    @staticmethod
    def of(value: int | str) -> Size:
        return _collect([((), value)] if isinstance(value, int) else [((value,), 1)])

    def plus(self, other: Size) -> Size:
        return _collect(self.terms + other.terms)

    def times(self, other: Size) -> Size:
        return _collect(
            (tuple(sorted(left + right)), a * b)
            for left, a in self.terms
            for right, b in other.terms
        )

    def at(self, values: Mapping[str, int]) -> int:
        return sum(count * prod(values[name] for name in names) for names, count in self.terms)

    @property
    def letters(self) -> frozenset[str]:
        return frozenset(name for names, _ in self.terms for name in names)

    @property
    def fixed(self) -> int | None:
        """The size as a number, if it has no letters."""
        return None if self.letters else self.at({})


def _collect(terms: Iterable[_Term]) -> Size:
    total: Counter[tuple[str, ...]] = Counter()
    for names, count in terms:
        total[names] += count
    return Size(tuple(sorted(term for term in total.items() if term[1])))


class Shape(NamedTuple):
    """Every value is a matrix: a vector has one column, and a scalar is 1 by 1."""

    rows: Size
    columns: Size

    @property
    def is_scalar(self) -> bool:
        return self == SCALAR

    @property
    def is_square(self) -> bool:
        return self.rows == self.columns

    @property
    def is_vector(self) -> bool:
        """A column or a row that is not a scalar."""
        return (self.rows == ONE) != (self.columns == ONE)

    @property
    def transposed(self) -> Shape:
        return Shape(self.columns, self.rows)

    @property
    def letters(self) -> frozenset[str]:
        return self.rows.letters | self.columns.letters


ONE = Size.of(1)
SCALAR = Shape(ONE, ONE)
