"""Rewriting the matrix products inside a normal form, by the equations that their letters meet."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise
from itertools import product as combinations

from derive.symbolic.form.linalg import inverse, matrix_power
from derive.symbolic.form.matrices import (
    UNIT,
    Matrix,
    at,
    disclosed,
    enclosed,
    from_entries,
    identity,
    size,
)
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Kind,
    Poly,
    as_poly,
    product,
    split,
    total,
)
from derive.symbolic.form.scalars import delta
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import map_atoms, replace_atoms, rewrite, substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.rewrite.completion import System, Words, add_to
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.letters import ROW, Alphabet, row_index
from derive.symbolic.rewrite.network import PROBE, PROBES, Network, Reader
from derive.symbolic.rewrite.traces import NUMBER, Traces
from derive.tree import Property

DEFINING = (Kind.INVERSE, Kind.PSEUDOINVERSE, Kind.ROOT, Kind.POWER)


_OF_MATRICES = (Kind.DETERMINANT, Kind.RANK, Kind.EIGENVALUE, *DEFINING[1:])


def probed(poly: Poly, indices: list[Poly]) -> Poly:
    """Contract free indices with arbitrary vectors. The result is zero just if all entries are."""
    for number, i in enumerate(indices):
        poly *= variable_head(f"{PROBE}{number}", (i.args[1],))(i)
    return summed(poly, indices)


def words_of(reader: Reader, entry: Poly, row: Poly | None, column: Poly | None) -> Words | None:
    """The matrix with this entry as a combination of words, if it is one."""
    alphabet = reader.alphabet
    ends = [i for i in (row, column) if i is not None]
    probes = [
        alphabet.column(variable_head(f"{PROBE}{k}", (i.args[1],))(row_index(i.args[1])), i.args[1])
        for k, i in enumerate(ends)
    ]
    words: Words = {}
    for monomial, c in probed(entry, ends).terms.items():
        inside, outside = split(monomial, PROBES)
        networks = [reader.network(atom, gather=True) for atom, _ in inside]
        if any(n.junctions or n.cycles or len(n.paths) != 1 for n in networks):
            return None
        coefficient, parts = as_poly(outside) * c, []
        for network in networks:
            coefficient *= network.rest
            path = network.paths[0]
            # Turn each path so that it ends at a probe, the later one if it has both.
            last = max(
                k for k, p in enumerate(probes) if p in (path[-1], alphabet.transposed(path[0]))
            )
            parts.append((last, path if path[-1] == probes[last] else alphabet.transposed(path)))
        parts.sort()
        if len(parts) == 2:
            word = alphabet.transposed(parts[0][1][:-1]) + parts[1][1][:-1]
        elif len(ends) == 2:
            word = parts[0][1][1:-1]
        else:
            word = parts[0][1][:-1] if row is None else alphabet.transposed(parts[0][1][:-1])
        add_to(words, word, coefficient)
    return words


class Rewriter:
    def __init__(self, diagonalized: frozenset[str]) -> None:
        self.alphabet = Alphabet()
        self.reader = Reader(self.alphabet, diagonalized)
        self.system = System()
        self.traces = Traces(self.alphabet, self.system)
        self.cycles: dict[str, None] = {}
        self._described: list[str] = []
        self._intertwined: set[tuple[str, str, str]] = set()
        self._on_vectors = self._gathers = False

    def assume(self, entry: Poly, row: Poly | None, column: Poly | None, reason: str) -> bool:
        """Take the matrix with this entry to be zero."""
        if (words := words_of(self.reader, entry, row, column)) is not None:
            self._assume(words, reason)
        return words is not None

    def assume_scalar(self, poly: Poly, reason: str) -> None:
        """Take a combination of products such as w'Cw to be zero."""
        words: Words = {}
        for monomial, c in poly.terms.items():
            word, rest = "", []
            for atom, e in monomial:
                network = self.reader.network(atom, gather=True) if _has_words(atom) else Network()
                plain_path = len(network.paths) == 1 and not (network.junctions or network.cycles)
                if plain_path and network.rest == ONE and e == 1 and not word:
                    word = network.paths[0]
                else:
                    rest.append((atom, e))
            add_to(words, word, as_poly(tuple(rest)) * c)
        if any(words):
            self._assume(words, reason)

    def _assume(self, words: Words, reason: str) -> None:
        letters = [self.alphabet[symbol] for word in words for symbol in word]
        self._on_vectors |= any(letter.is_vector for letter in letters)
        self._gathers |= any(letter.entry.is_a(Kind.SUM) for letter in letters)
        self.system.assume(words, reason)
        self.system.assume({self.alphabet.transposed(w): c for w, c in words.items()}, reason)

    def _assume_matrix(self, matrix: Matrix, reason: str) -> None:
        i, j = index(size(matrix.rows)), index(size(matrix.columns))
        entry = matrix.entry(at(matrix.rows, i), at(matrix.columns, j))
        self.assume(
            entry, i if matrix.rows != UNIT else None, j if matrix.columns != UNIT else None, reason
        )

    def prepare(self, poly: Poly) -> None:
        """Give the letters of this polynomial their equations."""
        if not self._described:
            # Simpler letters get earlier symbols, so that rules rewrite towards them.
            for atom in sorted(poly.deep_atoms(), key=lambda a: a.level):
                if atom.kind is Kind.VARIABLE and len(atom.head.axes) == 2 and not atom.args[:-2]:
                    self.reader.symbol(atom)
        rewrite(poly, self._read, _may_hold_words)
        self.describe_letters()

    def _read(self, poly: Poly) -> Poly:
        for atom in filter(_has_words, poly.atoms()):
            self.reader.network(atom, gather=False)
        return poly

    def describe_letters(self) -> None:
        while len(self._described) < len(self.alphabet.letters):
            symbol = chr(256 + len(self._described))
            if self.alphabet.transposed(symbol) >= symbol:
                for matrix, reason in self._equations(symbol):
                    self._assume_matrix(matrix, reason)
            self._described.append(symbol)

    def name_inverses(self) -> None:
        """Let invertible variables cancel, although their inverses are not mentioned."""
        for symbol in list(self.alphabet.letters):
            atom, letter = self.alphabet.source(symbol), self.alphabet[symbol]
            if letter.diagonal and letter.diagonal[1] == 1 and letter.rows:
                if (
                    facts().may_divide_by(letter.diagonal[0].poly)
                    and not letter.diagonal[0].head.settle
                ):
                    self.alphabet.diagonal(letter.diagonal[0], -1, letter.rows)
            elif atom and atom.kind is Kind.VARIABLE and not letter.is_vector:
                orthogonal = Property.ORTHOGONAL in facts().properties.get(atom.head.name, ())
                if not orthogonal and may_invert(own := self._matrix(symbol)):
                    self.prepare(enclosed(inverse(own)))

    def intertwine(self) -> None:
        """If X M = N X, then X f(M) = f(N) X for every power or root f."""
        for symbol in list(self.alphabet.letters):
            atom = self.alphabet.source(symbol)
            if atom and atom.kind is Kind.POWER and not atom.args[1].constant_term:
                if facts().positive(atom.args[1]):
                    self.prepare(enclosed(matrix_power(disclosed(atom.args[0]), atom.args[1] - 1)))
        letters = {s: self.alphabet.source(s) for s in self.alphabet.letters}
        functions = {s: a for s, a in letters.items() if a and a.kind in (Kind.POWER, Kind.ROOT)}
        bases = {s: self._words(self._argument(s, atom)) for s, atom in functions.items()}
        for (m, a), (n, b), x in combinations(functions.items(), functions.items(), letters):
            own, other, between = bases[m], bases[n], self.alphabet[x]
            fits = (between.rows, between.columns) == (b.head.axes[0], a.head.axes[0])
            if fits and own and other and (a.kind, a.args[1:-2]) == (b.kind, b.args[1:-2]):
                gap: Words = {}
                for word, c in [
                    *((x + w, c) for w, c in own.items()),
                    *((w + x, -c) for w, c in other.items()),
                ]:
                    for normal, d in self.system.normal(word).items():
                        add_to(gap, normal, c * d)
                if not gap and x + m != n + x and (x, m, n) not in self._intertwined:
                    self._intertwined.add((x, m, n))
                    self.system.assume({x + m: ONE, n + x: -ONE}, "the laws of powers")

    def _argument(self, symbol: str, atom: Atom) -> Matrix:
        inner = disclosed(atom.args[0])
        return inner if atom.args[-2].name == ROW or len(set(atom.head.roles)) == 1 else inner.T

    def _words(self, matrix: Matrix) -> Words | None:
        i, j = index(size(matrix.rows)), index(size(matrix.columns))
        return words_of(self.reader, matrix.entry(at(matrix.rows, i), at(matrix.columns, j)), i, j)

    def annuls(self, goal: Zero) -> bool:
        """Whether a matrix reduces to zero as words, which may pass through outer products."""
        if not self._on_vectors or len(goal.rows) != 1 or len(goal.columns) != 1:
            return False
        words, rest = words_of(self.reader, goal.entry, *goal.places), {}  # type: ignore[var-annotated]
        for word, c in (words or {}).items():
            for normal, d in self.system.normal(word).items():
                add_to(rest, normal, c * d)
        return words is not None and not rest

    def _matrix(self, symbol: str) -> Matrix:
        letter = self.alphabet[symbol]
        assert letter.rows is not None and letter.columns is not None
        spaces = ((letter.rows,),), ((letter.columns,),)
        return from_entries(*spaces, lambda r, c: letter.at(r.flat, c.flat))

    def _equations(self, symbol: str) -> Iterator[tuple[Matrix, str]]:
        letter, atom = self.alphabet[symbol], self.alphabet.source(symbol)
        if letter.diagonal:
            self._describe_diagonal(symbol)
        if atom is None or letter.is_vector:
            return
        if atom.kind is Kind.VARIABLE:
            own, known = self._matrix(symbol), facts().properties.get(atom.head.name, ())
            if atom.head.skew:
                self._assume({symbol: ONE, self.alphabet.transposed(symbol): ONE}, "skew symmetry")
            if Property.ORTHOGONAL in known:
                mirror = self.alphabet.transposed(symbol)
                for word in (symbol + mirror, mirror + symbol):
                    self._assume({word: ONE, "": -ONE}, "orthogonality")
        elif atom.kind in DEFINING:
            own, inner = self._matrix(symbol), disclosed(atom.args[0])
            if atom.args[-2].name != ROW and len(set(atom.head.roles)) == 2:
                own = own.T
            yield from self._defining(atom, own, inner)

    def _defining(self, atom: Atom, own: Matrix, inner: Matrix) -> Iterator[tuple[Matrix, str]]:
        if atom.kind is Kind.INVERSE:
            for one in (own @ inner, inner @ own):
                yield one - identity(own.rows), "the definition of the inverse"
        elif atom.kind is Kind.ROOT:
            yield own @ own - inner, "the definition of the square root"
        elif atom.kind is Kind.PSEUDOINVERSE:
            for condition in penrose(inner, own):
                yield condition, "the Penrose conditions"
        else:
            yield own @ inner - inner @ own, "the laws of powers"
            for symbol in self._described:
                other = self.alphabet.source(symbol)
                if other and other.head is atom.head and other.args[0] == atom.args[0]:
                    low, high = sorted((atom.args[1], other.args[1]), key=lambda e: e.constant_term)
                    if (high - low).value:
                        lower = matrix_power(inner, low) @ matrix_power(inner, high - low)
                        yield matrix_power(inner, high) - lower, "the laws of powers"

    def _describe_diagonal(self, symbol: str) -> None:
        letter = self.alphabet[symbol]
        assert letter.diagonal and letter.rows is not None
        (atom, unit), reason = letter.diagonal, "the algebra of diagonal matrices"
        for other in self._described:
            if self.alphabet[other].diagonal and self.alphabet[other].rows == letter.rows:
                self.system.assume({symbol + other: ONE, other + symbol: -ONE}, reason)
        i, j = index(letter.rows), index(letter.rows)
        plain_atom = atom.args[0] if atom.kind is Kind.BASE else atom.poly
        same = delta(i - j)
        words = words_of(self.reader, substitute(plain_atom, {ROW: i}) * same, i, j)
        raised = symbol * unit.denominator
        if words is not None and unit != 1:
            if unit > 0:
                relation = {**words}
                add_to(relation, raised, -ONE)
            else:
                relation = {raised + word: c for word, c in words.items()}
                add_to(relation, "", -ONE)
            self.system.assume(relation, reason)
        known = facts().properties.get(atom.head.name, ()) if atom.head.diagonal else ()
        if Property.ORTHOGONAL in known and unit == 1:
            self.system.assume({symbol * 2: ONE, "": -ONE}, "orthogonality")

    def reduce_arguments(self, poly: Poly) -> Poly:
        """Reduce the matrices inside determinants, roots and the like."""

        def image(atom: Atom) -> Poly | None:
            if atom.kind not in _OF_MATRICES or any(name[0] == "$" for name in atom.names):
                return None
            self.prepare(atom.args[0])
            self.system.advance(10)
            whole = self.reduce(atom.args[0])
            return None if whole == atom.args[0] else atom.head(whole, *atom.args[1:])

        return replace_atoms(poly, image, poly.names)

    def reduce(self, poly: Poly) -> Poly:
        for gather in (False, True)[: 1 + self._gathers]:
            done: dict[Atom, Poly] = {}

            def image(atom: Atom, gather: bool = gather, done: dict[Atom, Poly] = done) -> Poly:
                if atom not in done:
                    done[atom] = self._reduced(atom, gather) if _has_words(atom) else atom.poly
                return done[atom]

            poly = self._everywhere(poly, image)
        return poly

    def _everywhere(self, poly: Poly, image: Callable[[Atom], Poly]) -> Poly:
        def at_top(inner: Poly) -> Poly:
            changed = any(image(atom) is not atom.poly for atom in inner.atoms())
            return map_atoms(inner, image) if changed else inner

        return rewrite(poly, at_top, _may_hold_words)

    def _reduced(self, atom: Atom, gather: bool) -> Poly:
        network = self.reader.network(atom, gather)
        paths = [self._path(path) for path in network.paths]
        cycles = [self._cycle(word) for word, _ in network.cycles]
        if not any(p is not None for p in paths + cycles):
            return atom.poly
        value = self.alphabet.value
        parts = [
            value(path) if words is None else total(value(w) * c for w, c in words.items())
            for path, words in zip(network.paths, paths, strict=True)
        ]
        for (word, _), words in zip(network.cycles, cycles, strict=True):
            traces = words.items() if words is not None else [(word, ONE)]
            parts.append(
                total(
                    c if w == NUMBER else value(w, self.alphabet[w[0]].rows) * c for w, c in traces
                )
            )
        result = summed(product([network.rest, *parts]), network.junctions)
        return atom.poly if result == atom.poly else result

    def _path(self, word: str) -> Words | None:
        """The normal form of a scalar word, which is also its own transpose; None if unchanged."""
        mirror = self.alphabet.transposed(word)
        if word[0] != mirror[0] and not self._on_vectors:
            word = mirror = min(word, mirror)
        forms = [self.system.normal(self._merged(w)) for w in dict.fromkeys((word, mirror))]
        if all(form in ({word: ONE}, {mirror: ONE}) for form in forms):
            return None
        mean: Words = {}
        for form in forms:
            for other, c in form.items():
                add_to(mean, other, c * Fraction(1, len(forms)))
        return mean

    def _cycle(self, word: str) -> Words | None:
        self.cycles[word] = None
        merged = min((self._merged(word[k:] + word[:k]) for k in range(len(word))), key=len)
        words = self.traces.normal(merged)
        return None if merged == word and words == {self.traces.key(word): ONE} else words

    def _merged(self, word: str) -> str:
        """Join neighbouring powers of one matrix."""
        for place, pair in enumerate(pairwise(word)):
            a, b = map(self.alphabet.source, pair)
            if a and b and a.kind is Kind.POWER and a.head is b.head:
                if a.args[0] == b.args[0] and a.args[-2:] == b.args[-2:]:
                    joined = matrix_power(disclosed(a.args[0]), a.args[1] + b.args[1])
                    i, j = index(a.head.axes[0]), index(a.head.axes[1])
                    row, column = (i, j) if a.args[-2].name == ROW else (j, i)
                    entry = joined.entry(at(joined.rows, row), at(joined.columns, column))
                    words = words_of(self.reader, entry, i, j) or {}
                    if list(words.values()) == [ONE] and (middle := next(iter(words))):
                        return self._merged(word[:place] + middle + word[place + 2 :])
        return word


def penrose(matrix: Matrix, candidate: Matrix) -> Iterator[Matrix]:
    """Four matrices that are zero just if the candidate is the pseudoinverse."""
    for a, b in ((matrix, candidate), (candidate, matrix)):
        yield a @ b @ a - a
        yield a @ b - (a @ b).T


def _has_words(atom: Atom) -> bool:
    return atom.kind is Kind.SUM or 1 <= len(atom.head.axes) <= 2


def _may_hold_words(atom: Atom) -> bool:
    """Whether to look inside. The words of a sum are read whole, and an inverse is one letter."""
    if atom.kind is Kind.SUM:
        return any(map(_may_hold_words, atom.args[0].atoms()))
    if atom.kind in (Kind.INDEX, Kind.VARIABLE, Kind.MATRIX, Kind.DETERMINANT, *DEFINING):
        return atom.kind is Kind.MATRIX
    return any(map(_has_words, (inner for arg in atom.args for inner in arg.deep_atoms())))
