"""Inner products: the squares and the Cauchy–Schwarz inequalities among a problem's own atoms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from derive.symbolic.order import core, smt, words
from derive.symbolic.order.definiteness import Level
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ONE, at_least, from_linear, inner, is_inner_product
from derive.symbolic.order.words import Word
from derive.tree import Expr, Op, build
from derive.tree.build import identity, mul, power, size, sub, transpose

_MOST_VECTORS = 28
_MOST_WEIGHTS = 8
_MOST_PAIRS = 28  # for one weight


def word_of(atom: Expr, signs: Signs) -> Word:
    """The letters of an inner product or a trace; any other atom has none."""
    if is_inner_product(atom) or atom.op is Op.TRACE:
        return words.split(atom if atom.op is Op.MUL else atom.args[0], signs.symmetric)[1]
    return ()


def vectors(atoms: Sequence[Expr], signs: Signs) -> list[Expr]:
    """The products that could be one half of an atom, the shortest first."""
    found: list[Word] = []
    for atom in atoms:
        word = word_of(atom, signs)
        for turned in words.rotations(word) if atom.op is Op.TRACE else [word]:
            for spelling in (turned, words.transposed(turned, signs.symmetric)):
                longest = len(word) - 1 if len(word) > 1 else len(word)
                found += [spelling[-length:] for length in range(1, longest + 1)]
        if atom.op is Op.TRACE:
            found += [(identity(letter.shape.rows),) for letter in word]
    shortest = sorted(dict.fromkeys(found), key=len)[:_MOST_VECTORS]
    return [mul(*word) for word in shortest]


def _weights(atoms: Sequence[Expr], signs: Signs) -> Iterator[tuple[Expr, str]]:
    """Semidefinite matrices, each with the theorem that says so."""
    letters = dict.fromkeys(letter for atom in atoms for letter in word_of(atom, signs))
    for letter in letters:
        for gap, level in signs.matrix_gaps(letter):
            if level >= Level.SEMIDEFINITE and gap:
                yield from_linear(gap), ""
    for atom in atoms:
        a = atom.args[0] if atom.args else atom
        unit = identity(a.shape.columns)
        if atom.op is Op.EIGENVALUE and atom.args[1] == ONE:
            yield sub(a, mul(atom, unit)), "rayleigh"
        elif atom.op is Op.EIGENVALUE and atom.args[1] == size(a.shape.rows):
            yield sub(mul(atom, unit), a), "rayleigh"
        elif atom.op is Op.NORM and atom.name == "spectral":
            yield sub(mul(power(atom, 2), unit), mul(transpose(a), a)), "submultiplicative"
    yield from ((letter, "") for letter in letters if signs.semidefinite(letter))
    for atom in atoms:
        if atom.op is Op.TRACE:
            for turned in words.rotations(word_of(atom, signs))[:2]:
                if not (a := mul(*turned)).shape.is_scalar and signs.semidefinite(a):
                    yield sub(mul(build.trace(a), identity(a.shape.rows)), a), "trace-bound"


def inner_products(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    halves = vectors(atoms, signs)
    if not halves:
        return
    known = set(atoms)

    def entry(p: Expr, q: Expr, weight: Expr | None) -> Expr | None:
        """Their inner product, unless it brings in a new atom."""
        value = core.normal(inner(p, q if weight is None else mul(weight, q)), signs)
        return value if all(a in known or not a.args for a in smt.atoms(value)) else None

    weights = [(None, ""), *islice(dict.fromkeys(_weights(atoms, signs)), _MOST_WEIGHTS)]
    for weight, theorem in weights:
        fitting = (p for p in halves if weight is None or weight.shape.columns == p.shape.rows)
        squares = {p: square for p in fitting if (square := entry(p, p, weight)) is not None}
        is_definite = weight is None or signs.definite(weight)
        for p, square in squares.items():
            yield Fact(at_least(square, strict=is_definite and signs.nonzero(p)), theorem)
        pairs = ((p, q) for p, q in combinations(squares, 2) if p.shape == q.shape)
        for p, q in islice(pairs, 0 if theorem else _MOST_PAIRS):
            if (cross := entry(p, q, weight)) is not None:
                both = mul(squares[p], squares[q])
                # The linear consequences spare z3 the products in most problems.
                spread = build.add(squares[p], squares[q])
                twice = build.function("abs", mul(build.number(2), cross))
                yield Fact(at_least(spread, twice), "cauchy-schwarz")
                yield Fact(at_least(both, power(cross, 2)), "cauchy-schwarz")
