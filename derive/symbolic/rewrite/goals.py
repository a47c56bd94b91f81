"""What is assumed to be zero, and what is to be shown so."""

from __future__ import annotations

from dataclasses import dataclass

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
