"""The equations between matrix exponentials that rest on what is known of their arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from math import factorial

from derive.symbolic.form.poly import ONE, ZERO, Poly
from derive.symbolic.form.scalars import exp
from derive.symbolic.rewrite.completion import System, Words, add_to

_MOST_LETTERS = 12
_LONGEST_PRODUCT = 3
_LONGEST_SERIES = 4


def equations(arguments: Mapping[str, Words], others: list[str], system: System) -> Iterator[Words]:
    """Combinations of words that are zero, given the argument of each exponential's letter.

    The exponentials have one size, and `others` are the letters with as many rows.
    """
    for symbol, argument in arguments.items():
        yield from _ended_series(symbol, argument, system)
        for other in others:
            yield from _on_eigenvectors(symbol, argument, other, system)
    if len(arguments) <= _MOST_LETTERS:
        yield from _equal_products(arguments, system)


def _on_eigenvectors(symbol: str, argument: Words, other: str, system: System) -> Iterator[Words]:
    """If M X = c X, then exp(M) X = exp(c) X."""
    image = system.normal_sum(_times(argument, {other: ONE}))
    if image.keys() <= {other}:
        yield {symbol + other: ONE, other: -exp(image.get(other, ZERO))}


def _times(a: Words, b: Words) -> list[tuple[str, Poly]]:
    return [(u + v, c * d) for u, c in a.items() for v, d in b.items()]


def _commute(a: Words, b: Words, system: System) -> bool:
    return not system.normal_sum([*_times(a, b), *((word, -c) for word, c in _times(b, a))])


def _equal_products(arguments: Mapping[str, Words], system: System) -> Iterator[Words]:
    """Where the arguments commute, a product of exponentials depends only on their sum."""
    pairs = combinations(arguments, 2)
    clashes = {(a, b) for a, b in pairs if not _commute(arguments[a], arguments[b], system)}
    shortest: dict[frozenset[tuple[str, Poly]], str] = {}
    for length in range(_LONGEST_PRODUCT + 1):
        for symbols in combinations_with_replacement(arguments, length):
            if clashes.isdisjoint(combinations(symbols, 2)):
                total = system.normal_sum(term for s in symbols for term in arguments[s].items())
                word = "".join(symbols)
                if (first := shortest.setdefault(frozenset(total.items()), word)) != word:
                    yield {word: ONE, first: -ONE}


def _ended_series(symbol: str, argument: Words, system: System) -> Iterator[Words]:
    """The exponential of a nilpotent matrix is a polynomial."""
    gap, power = {symbol: -ONE}, {"": ONE}
    for order in range(_LONGEST_SERIES if len(argument) <= _LONGEST_SERIES else 0):
        for word, c in power.items():
            add_to(gap, word, c * Fraction(1, factorial(order)))
        if not (power := system.normal_sum(_times(power, argument))):
            yield gap
            return
