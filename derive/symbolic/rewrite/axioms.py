"""The equations that letters meet: by assumption, by declaration or by definition."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from derive.symbolic.form.linalg import inverse, matrix_power
from derive.symbolic.form.matrices import Matrix, disclosed, enclosed, identity
from derive.symbolic.form.poly import ONE, Atom, Kind, Poly, Rational, as_poly
from derive.symbolic.form.scalars import delta
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import rewrite, substitute
from derive.symbolic.rewrite import exponentials
from derive.symbolic.rewrite.completion import System, Words, add_to
from derive.symbolic.rewrite.letters import ROW
from derive.symbolic.rewrite.network import Network, Reader
from derive.symbolic.rewrite.reading import (
    DEFINING,
    has_words,
    matrix_words,
    may_hold_words,
    words_of,
)
from derive.tree import Property

_POWERS = "the laws of powers"
_EXPONENTIALS = "the laws of the matrix exponential"
_FUNCTIONS = {Kind.POWER: _POWERS, Kind.ROOT: _POWERS, Kind.EXPONENTIAL: _EXPONENTIALS}
_DIAGONALS = "the algebra of diagonal matrices"


class Axioms:
    def __init__(self, reader: Reader, system: System) -> None:
        self.reader, self.alphabet, self.system = reader, reader.alphabet, system
        self.on_vectors = False  # whether a rule can change the ends of a path
        self.on_gathered = False  # whether one mentions a sum over a family as a letter
        self._described: list[str] = []
        self._intertwined: set[tuple[str, str, str]] = set()

    def assume(self, entry: Poly, row: Poly | None, column: Poly | None, reason: str) -> bool:
        """Take the matrix with this entry to be zero, if it is made of words."""
        words = words_of(self.reader, entry, row, column)
        self._assume(words, reason)
        return words is not None

    def assume_scalar(self, poly: Poly, reason: str) -> None:
        """Take a combination of products such as w'Cw to be zero."""
        words: Words = {}
        for monomial, c in poly.terms.items():
            word, rest = "", []
            for atom, e in monomial:
                network = self.reader.network(atom, gather=True) if has_words(atom) else Network()
                is_path = len(network.paths) == 1 and not (network.junctions or network.cycles)
                if is_path and network.rest == ONE and e == 1 and not word:
                    word = network.paths[0]
                else:
                    rest.append((atom, e))
            add_to(words, word, as_poly(tuple(rest)) * c)
        if any(words):
            self._assume(words, reason)

    def _assume(self, words: Words | None, reason: str) -> None:
        if not words:
            return
        letters = [self.alphabet[symbol] for word in words for symbol in word]
        self.on_vectors |= any(letter.is_vector for letter in letters)
        self.on_gathered |= any(letter.entry.is_a(Kind.SUM) for letter in letters)
        self.system.assume(words, reason)
        self.system.assume({self.alphabet.transposed(w): c for w, c in words.items()}, reason)

    def prepare(self, poly: Poly) -> None:
        """Give the letters of this polynomial their equations."""
        if not self._described:
            # Variables get the earliest symbols, so that rules rewrite towards them.
            for atom in poly.deep_atoms():
                if atom.kind is Kind.VARIABLE and len(atom.head.axes) == len(atom.args) == 2:
                    self.reader.symbol(atom)
        rewrite(poly, self._read, may_hold_words)
        self.describe()

    def _read(self, poly: Poly) -> Poly:
        for atom in filter(has_words, poly.atoms()):
            self.reader.network(atom, gather=False)
        return poly

    def describe(self) -> None:
        """Add the equations of the letters that are new."""
        while new := list(self.alphabet.letters)[len(self._described) :]:
            for symbol in new:
                if self.alphabet.transposed(symbol) >= symbol:
                    self._describe(symbol)
                self._described.append(symbol)

    def _describe(self, symbol: str) -> None:
        letter, atom = self.alphabet[symbol], self.alphabet.source(symbol)
        mirror = self.alphabet.transposed(symbol)
        if letter.diagonal:
            self._describe_diagonal(symbol, *letter.diagonal)
        elif atom is None or letter.is_vector:
            return
        elif atom.kind in DEFINING:
            for zero, reason in self._defining(
                atom, self.alphabet[symbol].matrix, self._argument(atom)
            ):
                self._assume(matrix_words(self.reader, zero), reason)
        else:
            if atom.head.skew:
                self._assume({symbol: ONE, mirror: ONE}, "skew symmetry")
            if _is_orthogonal(atom):
                for word in (symbol + mirror, mirror + symbol):
                    self._assume({word: ONE, "": -ONE}, "orthogonality")

    def _defining(self, atom: Atom, own: Matrix, inner: Matrix) -> Iterator[tuple[Matrix, str]]:
        if atom.kind is Kind.INVERSE:
            # For a symmetric matrix, the second is the transpose of the first.
            for one in (own @ inner, inner @ own)[: len(set(atom.head.roles))]:
                yield one - identity(own.rows), "the definition of the inverse"
        elif atom.kind is Kind.ROOT:
            yield own @ own - inner, "the definition of the square root"
        elif atom.kind is Kind.PSEUDOINVERSE:
            for a, b in ((inner, own), (own, inner)):
                yield a @ b @ a - a, "the Penrose conditions"
                yield a @ b - (a @ b).T, "the Penrose conditions"
        elif atom.kind is Kind.EXPONENTIAL:
            yield own @ inner - inner @ own, _EXPONENTIALS
        else:
            yield own @ inner - inner @ own, _POWERS
            for other in map(self.alphabet.source, self._described):
                if other and other.head is atom.head and other.args[0] == atom.args[0]:
                    low, high = sorted((atom.args[1], other.args[1]), key=lambda e: e.constant_term)
                    if (high - low).value:
                        lower = matrix_power(inner, low) @ matrix_power(inner, high - low)
                        yield matrix_power(inner, high) - lower, _POWERS

    def _describe_diagonal(self, symbol: str, atom: Atom, unit: Rational) -> None:
        length = self.alphabet[symbol].rows or ONE
        for other in self._described:
            if self.alphabet[other].diagonal and self.alphabet[other].rows == length:
                self.system.assume({symbol + other: ONE, other + symbol: -ONE}, _DIAGONALS)
        if unit == 1:
            if atom.head.diagonal and _is_orthogonal(atom):
                self.system.assume({symbol * 2: ONE, "": -ONE}, "orthogonality")
            return
        i, j = index(length), index(length)
        entry = substitute(atom.args[0] if atom.kind is Kind.BASE else atom.poly, {ROW: i})
        if words := words_of(self.reader, entry * delta(i - j), i, j):
            raised = symbol * unit.denominator
            relation = words if unit > 0 else {raised + word: c for word, c in words.items()}
            add_to(relation, raised if unit > 0 else "", -ONE)
            self.system.assume(relation, _DIAGONALS)

    def name_inverses(self) -> None:
        """Let invertible variables cancel, although their inverses are not mentioned."""
        for symbol, letter in list(self.alphabet.letters.items()):
            atom = letter.diagonal[0] if letter.diagonal else self.alphabet.source(symbol)
            if (
                not atom
                or atom.kind is not Kind.VARIABLE
                or letter.is_vector
                or _is_orthogonal(atom)
            ):
                continue
            if letter.diagonal and facts().may_divide_by(atom.poly):
                self.alphabet.diagonal(atom, -1, letter.rows or ONE)
            elif not letter.diagonal and may_invert(own := letter.matrix):
                self.prepare(enclosed(inverse(own)))

    def intertwine(self) -> None:
        """If X M = N X, then X f(M) = f(N) X for every power, root or exponential f."""
        for atom in self._functions().values():
            exponent = atom.args[1]
            if (
                atom.kind is Kind.POWER
                and not exponent.constant_term
                and facts().positive(exponent)
            ):
                self.prepare(enclosed(matrix_power(disclosed(atom.args[0]), exponent - 1)))
        functions = self._functions()
        bases = {s: matrix_words(self.reader, self._argument(a)) for s, a in functions.items()}
        letters = list(self.alphabet.letters.items())
        for (m, a), (n, b), (x, letter) in product(functions.items(), functions.items(), letters):
            own, other = bases[m], bases[n]
            fits = (letter.rows, letter.columns) == (b.head.axes[0], a.head.axes[0])
            alike = (a.kind, a.args[1:-2]) == (b.kind, b.args[1:-2])
            if fits and alike and own and other and (x, m, n) not in self._intertwined:
                gap = [(x + w, c) for w, c in own.items()] + [(w + x, -c) for w, c in other.items()]
                if x + m != n + x and not self.system.normal_sum(gap):
                    self._intertwined.add((x, m, n))
                    self.system.assume({x + m: ONE, n + x: -ONE}, _FUNCTIONS[a.kind])
        self._relate_exponentials(functions, bases)

    def _relate_exponentials(
        self, functions: dict[str, Atom], bases: dict[str, Words | None]
    ) -> None:
        by_size: dict[Poly, dict[str, Words]] = {}
        for symbol, atom in functions.items():
            if atom.kind is Kind.EXPONENTIAL and (argument := bases[symbol]):
                by_size.setdefault(atom.head.axes[0], {})[symbol] = argument
        for size, arguments in by_size.items():
            others = [x for x, letter in self.alphabet.letters.items() if letter.rows == size]
            for zero in list(exponentials.equations(arguments, others, self.system)):
                self._assume(zero, _EXPONENTIALS)

    def _functions(self) -> dict[str, Atom]:
        atoms = {symbol: self.alphabet.source(symbol) for symbol in self.alphabet.letters}
        return {s: atom for s, atom in atoms.items() if atom and atom.kind in _FUNCTIONS}

    def _argument(self, atom: Atom) -> Matrix:
        """The matrix that the letter is a function of."""
        inner = disclosed(atom.args[0])
        return inner if atom.args[-2].name == ROW or len(set(atom.head.roles)) == 1 else inner.T


def _is_orthogonal(atom: Atom) -> bool:
    known = facts().properties.get(atom.head.name, ()) if atom.kind is Kind.VARIABLE else ()
    return Property.ORTHOGONAL in known
