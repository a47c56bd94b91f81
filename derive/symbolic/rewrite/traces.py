"""Traces of words under rewriting rules. Rotating and rewriting is incomplete, so the rest is a
linear solve."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from derive.symbolic.form.poly import ONE, Poly
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.rewrite.completion import System, Words, add_to, order
from derive.symbolic.rewrite.letters import Alphabet

# The key of a number among traces. The trace of the identity is a number: its size.
NUMBER = ""
_MOST_CYCLES = 150


class Traces:
    def __init__(self, alphabet: Alphabet, system: System) -> None:
        self.alphabet, self.system = alphabet, system
        self.solved: dict[str, Words] = {}

    def _rotations(self, word: str) -> list[str]:
        both = (word, self.alphabet.transposed(word))
        return list(dict.fromkeys(w[k:] + w[:k] for w in both for k in range(len(w))))

    def key(self, word: str) -> str:
        return min(self._rotations(word))

    def _keyed(self, words: Words, size: Poly | None) -> Iterator[tuple[str, Poly]]:
        for word, c in words.items():
            yield (self.key(word), c) if word else (NUMBER, c * (size or ONE))

    def _through(self, word: str) -> Iterator[tuple[str, Poly]]:
        return self._keyed(self.system.normal(word), self.alphabet[word[0]].rows)

    def normal(self, word: str) -> Words:
        """The trace of the word, as a combination of other traces."""
        pending = {self.key(word): ONE}
        done: Words = {}
        seen: set[str] = set()
        while pending:
            word = max(pending, key=order)
            c = pending.pop(word)
            parts: Iterable[tuple[str, Poly]] | None = None
            if word in self.solved:
                parts = self.solved[word].items()
            elif word and word not in seen:
                options = (
                    list(self._through(w)) for w in self._rotations(word) if self.system.match(w)
                )
                parts = next(
                    (o for o in options if all(order(w) < order(word) for w, _ in o)), None
                )
            seen.add(word)
            for other, d in [] if parts is None else parts:
                add_to(pending, other, c * d)
            if parts is None:
                add_to(done, word, c)
        return done

    def solve(self, goals: Iterable[str]) -> None:
        """Find the equations among these traces and the short ones near them."""
        letters = sorted({symbol for word in goals for symbol in word})
        letters = sorted({*letters, *(s for lead in self.system.rules for s in lead)})
        seeds = [self.key(word) for word in goals if word]
        for lead in sorted(self.system.rules, key=order):
            seeds += [w for w in (lead, *(lead + s for s in letters)) if self._closes(w)]
        queue = list(dict.fromkeys(self.key(w) for w in seeds))
        for word in queue:
            if queue.index(word) > _MOST_CYCLES:
                break
            for turned in self._rotations(word):
                if self.system.match(turned):
                    equation: Words = {word: -ONE}
                    for other, c in self._through(turned):
                        add_to(equation, other, c)
                    queue += [other for other in equation if other and other not in queue]
                    self._eliminate(equation)

    def _closes(self, word: str) -> bool:
        letters = [self.alphabet[symbol] for symbol in word]
        fits = all(
            a.columns == b.rows for a, b in zip(letters, letters[1:] + letters[:1], strict=True)
        )
        return fits and not any(letter.is_vector for letter in letters)

    def _eliminate(self, equation: Words) -> None:
        while known := [word for word in equation if word in self.solved]:
            c = equation.pop(word := max(known, key=order))
            for other, d in self.solved[word].items():
                add_to(equation, other, c * d)
        if (
            equation
            and (lead := max(equation, key=order))
            and facts().may_divide_by(equation[lead])
        ):
            scale = -reciprocal(equation.pop(lead))
            self.solved[lead] = {word: cancelled(c * scale) for word, c in equation.items()}
