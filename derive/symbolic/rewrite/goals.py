"""What is assumed to be zero, and what is to be shown so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from derive.symbolic.form.matrices import Matrix, Space
from derive.symbolic.form.poly import Poly


@dataclass(frozen=True)
class Zero:
    """An entry that is zero for all values of its row, its column and other indices."""

    entry: Poly
    rows: tuple[Poly, ...] = ()
    columns: tuple[Poly, ...] = ()
    patterns: tuple[Poly, ...] = ()

    @property
    def places(self) -> tuple[Poly, ...]:
        return self.rows + self.columns


@dataclass(frozen=True)
class Blocks:
    """A matrix, as the general entry of each of its blocks."""

    rows: Space
    columns: Space
    entries: tuple[Zero, ...]


def zeros(matrix: Matrix, patterns: tuple[Poly, ...] = ()) -> Iterator[Zero]:
    return (Zero(entry, r.indices, c.indices, patterns) for entry, r, c in matrix.entries())
