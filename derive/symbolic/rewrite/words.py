"""Rewriting the matrix products inside a normal form, by the equations that their letters meet."""

from __future__ import annotations

from fractions import Fraction
from functools import cache, partial, reduce
from itertools import pairwise
from operator import matmul

from derive.symbolic.form.linalg import determinant, matrix_power
from derive.symbolic.form.matrices import disclosed, identity, scalar
from derive.symbolic.form.poly import ONE, Atom, Kind, Poly, constant, product, total
from derive.symbolic.form.scalars import raised
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import map_atoms, replace_atoms, rewrite
from derive.symbolic.form.sums import summed
from derive.symbolic.rewrite.axioms import Axioms
from derive.symbolic.rewrite.completion import System, Words
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.letters import ROW, Alphabet
from derive.symbolic.rewrite.network import Reader
from derive.symbolic.rewrite.reading import (
    DEFINING,
    has_words,
    matrix_words,
    may_hold_words,
    words_of,
)
from derive.symbolic.rewrite.traces import NUMBER, Traces

_OF_MATRICES = (Kind.DETERMINANT, Kind.RANK, Kind.EIGENVALUE, *DEFINING[1:])


class Rewriter:
    def __init__(self, diagonalized: frozenset[str]) -> None:
        self.alphabet = Alphabet()
        self.reader = Reader(self.alphabet, diagonalized)
        self.system = System()
        self.axioms = Axioms(self.reader, self.system)
        self.traces = Traces(self.alphabet, self.system)
        self.cycles: dict[str, None] = {}  # the traces that were met

    def reduce(self, poly: Poly) -> Poly:
        for gather in (False, True)[: 1 + self.axioms.on_gathered]:
            image = cache(partial(self._reduced, gather=gather))
            poly = rewrite(poly, partial(map_atoms, image=image), may_hold_words)
        return poly

    def reduce_arguments(self, poly: Poly) -> Poly:
        """Reduce the matrices inside determinants, roots and the like."""

        def image(atom: Atom) -> Poly | None:
            if atom.kind not in _OF_MATRICES or any(name[0] == "$" for name in atom.names):
                return None
            self.axioms.prepare(atom.args[0])
            self.system.advance(10)
            if atom.kind is Kind.DETERMINANT and (turned := self._turned(atom.args[0])) is not None:
                return turned
            whole = self.reduce(atom.args[0])
            return None if whole == atom.args[0] else atom.head(whole, *atom.args[1:])

        return replace_atoms(poly, image, poly.names)

    def _turned(self, whole: Poly) -> Poly | None:
        """det(c I + U M) as a multiple of det(c I + M U), where U cancels against M's end."""
        words = matrix_words(self.reader, disclosed(whole)) or {}
        scale, firsts = words.pop("", None), {word[0] for word in words}
        if scale is None or len(firsts) != 1 or not facts().may_divide_by(scale):
            return None
        first = self.alphabet[symbol := firsts.pop()]
        turned = self.system.normal_sum((word[1:] + symbol, c) for word, c in words.items())
        if first.is_vector or max(map(len, turned), default=0) >= max(map(len, words)):
            return None
        one = identity(first.matrix.columns)
        matrix = scalar(scale) @ one
        for word, c in turned.items():
            matrix += reduce(matmul, [self.alphabet[s].matrix for s in word], scalar(c) @ one)
        return raised(scale, (first.rows or ONE) - (first.columns or ONE)) * determinant(matrix)

    def annuls(self, goal: Zero) -> bool:
        """Whether a matrix reduces to zero as words, which may pass through outer products."""
        if not self.axioms.on_vectors or len(goal.rows) != 1 or len(goal.columns) != 1:
            return False
        words = words_of(self.reader, goal.entry, goal.rows[0], goal.columns[0])
        return words is not None and not self.system.normal_sum(words.items())

    def _reduced(self, atom: Atom, gather: bool) -> Poly:
        if not has_words(atom):
            return atom.poly
        network = self.reader.network(atom, gather)
        paths = [self._path(path) for path in network.paths]
        cycles = [self._cycle(word) for word, _ in network.cycles]
        if all(words is None for words in paths + cycles):
            return atom.poly
        parts = [network.rest]
        for word, words in zip(network.paths, paths, strict=True):
            terms = [(word, ONE)] if words is None else words.items()
            parts.append(total(self.alphabet.value(w) * c for w, c in terms))
        for (word, _), words in zip(network.cycles, cycles, strict=True):
            terms = [(word, ONE)] if words is None else words.items()
            parts.append(total(self._trace(w) * c for w, c in terms))
        return summed(product(parts), network.junctions)

    def _trace(self, word: str) -> Poly:
        return ONE if word == NUMBER else self.alphabet.value(word, self.alphabet[word[0]].rows)

    def _path(self, word: str) -> Words | None:
        """The normal form of a scalar word, which is also its own transpose; None if unchanged."""
        turns = dict.fromkeys((word, self.alphabet.transposed(word)))
        if len({turn[0] for turn in turns}) > 1 and not self.axioms.on_vectors:
            turns = {min(turns): None}
        share = constant(Fraction(1, len(turns)))
        words = self.system.normal_sum((self._merged(turn), share) for turn in turns)
        return None if words.keys() <= turns.keys() and total(words.values()) == ONE else words

    def _cycle(self, word: str) -> Words | None:
        self.cycles[word] = None
        merged = min((self._merged(word[k:] + word[:k]) for k in range(len(word))), key=len)
        words = self.traces.normal(merged)
        return None if merged == word and words == {self.traces.key(word): ONE} else words

    def _merged(self, word: str) -> str:
        """Join neighbouring powers of one matrix."""
        for place, (a, b) in enumerate(pairwise(map(self.alphabet.source, word))):
            if not (a and b and a.kind is Kind.POWER and a.head is b.head):
                continue
            if a.args[0] == b.args[0] and a.args[-2:] == b.args[-2:]:
                joined = matrix_power(disclosed(a.args[0]), a.args[1] + b.args[1])
                words = matrix_words(self.reader, joined if a.args[-2].name == ROW else joined.T)
                if words and list(words.values()) == [ONE] and (middle := next(iter(words))):
                    return self._merged(word[:place] + middle + word[place + 2 :])
        return word
