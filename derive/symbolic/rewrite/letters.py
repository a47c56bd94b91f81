"""Letters for the matrices and vectors in a normal form. A word is a string of them."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from derive.symbolic.form.matrices import UNIT, Matrix, from_entries
from derive.symbolic.form.poly import ONE, Atom, Kind, Poly, Rational, bare, product
from derive.symbolic.form.scalars import delta
from derive.symbolic.form.scope import index
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed

ROW, COLUMN = "_row", "_column"


@dataclass(frozen=True)
class Letter:
    """A matrix, a column or a row. A side without an axis has no size."""

    entry: Poly  # at the indices ROW and COLUMN
    rows: Poly | None
    columns: Poly | None
    diagonal: tuple[Atom, Rational] | None = None  # the power of an atom on its diagonal

    @property
    def is_vector(self) -> bool:
        return self.rows is None or self.columns is None

    @cached_property
    def source(self) -> Atom | None:
        """The atom whose entries it holds, up to sign."""
        atoms = list(self.entry.atoms())
        single = len(atoms) == 1 and atoms[0].kind not in (Kind.DELTA, Kind.SUM)
        return atoms[0] if single and not self.diagonal else None

    @property
    def matrix(self) -> Matrix:
        rows, columns = (((side,),) if side else UNIT for side in (self.rows, self.columns))
        return from_entries(rows, columns, lambda r, c: self.at(r.flat, c.flat))

    def at(self, row: Poly | None, column: Poly | None) -> Poly:
        places = {name: i for name, i in ((ROW, row), (COLUMN, column)) if i is not None}
        return substitute(self.entry, places)


def row_index(size: Poly) -> Poly:
    return index(size, name=ROW)


def column_index(size: Poly) -> Poly:
    return index(size, name=COLUMN)


class Alphabet:
    def __init__(self) -> None:
        self.letters: dict[str, Letter] = {}
        self.mirror: dict[int, str] = {}
        self._symbols: dict[tuple[Poly, Poly | None, Poly | None], str] = {}

    def __getitem__(self, symbol: str) -> Letter:
        return self.letters[symbol]

    def symbol(self, letter: Letter) -> str:
        if (found := self._symbols.get((letter.entry, letter.rows, letter.columns))) is not None:
            return found
        own = self._add(letter)
        entry = letter.at(
            letter.rows and column_index(letter.rows), letter.columns and row_index(letter.columns)
        )
        same = letter.diagonal or (entry == letter.entry and letter.rows == letter.columns)
        other = own if same else self._add(Letter(entry, letter.columns, letter.rows))
        self.mirror[ord(own)], self.mirror[ord(other)] = other, own
        return own

    def _add(self, letter: Letter) -> str:
        symbol = chr(256 + len(self.letters))
        self.letters[symbol] = letter
        self._symbols[letter.entry, letter.rows, letter.columns] = symbol
        return symbol

    def transposed(self, word: str) -> str:
        return word[::-1].translate(self.mirror)

    def column(self, entry: Poly, size: Poly) -> str:
        return self.symbol(Letter(entry, size, None))

    def ones(self, size: Poly) -> str:
        return self.column(ONE, size)

    def basis(self, place: Poly, size: Poly) -> str:
        return self.column(delta(row_index(size) - place), size)

    def diagonal(self, atom: Atom, exponent: Rational, size: Poly) -> str:
        """The word for a power of an atom, at the index ROW, along a diagonal."""
        unit = Fraction(1 if exponent > 0 else -1, exponent.denominator)
        entry = bare(atom, unit) * delta(row_index(size) - column_index(size))
        return self.symbol(Letter(entry, size, size, (atom, unit))) * abs(exponent.numerator)

    def value(self, word: str, cycle: Poly | None = None) -> Poly:
        """The normal form of a word from a row to a column, or of a trace of this size."""
        if cycle is not None and not word:
            return cycle
        start = here = cycle and index(cycle)
        bound, entries = [start] if start else [], []
        for place, symbol in enumerate(word, 1):
            letter = self[symbol]
            if place == len(word):
                there = start
            elif letter.diagonal:
                there = here
            else:
                there = letter.columns and index(letter.columns)
                bound += [there] if there else []
            entries.append(letter.at(here, there))
            here = there
        return summed(product(entries), bound)

    def source(self, symbol: str) -> Atom | None:
        return self[symbol].source
