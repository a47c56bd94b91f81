"""Inner products: the squares and the Cauchy–Schwarz inequalities among a problem's own atoms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, product

from derive.symbolic.order import core, smt, words, work
from derive.symbolic.order.definiteness import Level
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    ONE,
    ZERO,
    at_least,
    equal,
    from_linear,
    implies,
    inner,
    is_inner_product,
)
from derive.symbolic.order.words import Word
from derive.tree import Expr, Op, Property, build, free_names
from derive.tree.build import identity, mul, power, size, sub, transpose
from derive.tree.linear import linear

_Degree = frozenset[tuple[Expr, int]]
_MOST_ATOMS = 30
_WORK = 150  # in normal forms of plain products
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


def _gaps(atoms: Sequence[Expr], signs: Signs) -> Iterator[tuple[Expr, str]]:
    """Differences that are semidefinite, each with the theorem that says so."""
    names = frozenset().union(*map(free_names, atoms))
    for letter in _letters(atoms, signs):
        for gap, level in signs.matrix_gaps(letter):
            if level >= Level.SEMIDEFINITE and gap and free_names(from_linear(gap)) <= names:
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


def _trace_gaps(atoms: Sequence[Expr], signs: Signs) -> Iterator[tuple[Expr, str]]:
    for atom in atoms:
        for turned in words.rotations(word_of(atom, signs))[:2] if atom.op is Op.TRACE else ():
            if not (a := mul(*turned)).shape.is_scalar and signs.semidefinite(a):
                yield sub(mul(build.trace(a), identity(a.shape.rows)), a), "trace-bound"


def _letters(atoms: Iterable[Expr], signs: Signs) -> list[Expr]:
    return list(dict.fromkeys(letter for atom in atoms for letter in word_of(atom, signs)))


class _Table:
    """Inner products in normal form. Counting letters rules most out before that is worked out."""

    def __init__(self, atoms: Sequence[Expr], signs: Signs) -> None:
        self.atoms, self.signs = dict.fromkeys(atoms), signs
        self._work_left = _WORK
        equations = (s for s in signs.statements if s.name == "=" or s.op is Op.FOR_ALL)
        self._cancelling = frozenset().union(*map(free_names, equations))

    def _degree(self, word: Word) -> _Degree | None:
        counts: Counter[Expr] = Counter()
        for letter in word:
            letter = letter.args[0] if letter.op is Op.TRANSPOSE else letter
            base = letter.args[0] if letter.op is Op.INVERSE else letter
            if base.op in (Op.ADD, Op.MUL, Op.MATRIX_ROOT, Op.MATRIX_POWER, Op.PSEUDOINVERSE):
                return None
            is_orthogonal = Property.ORTHOGONAL in self.signs.properties(base)
            if not is_orthogonal and base.name not in self._cancelling:
                counts[base] += 1 if base is letter else -1
        return frozenset(item for item in counts.items() if item[1])

    def _may_meet(self, p: Expr, q: Expr, weight: Expr | None) -> bool:
        known = {self._degree(word_of(atom, self.signs)) for atom in self.atoms}
        ends = sum((words.split(v, self.signs.symmetric)[1] for v in (p, q)), ())
        middles = (
            [words.split(m, self.signs.symmetric)[1] for m in linear(weight)] if weight else [()]
        )
        return any(self._degree(ends + middle) in {None, *known} for middle in middles)

    def entry(self, p: Expr, q: Expr, weight: Expr | None, may_extend: bool = False) -> Expr | None:
        """The inner product, if its atoms are known; with `may_extend`, if one of them is."""
        if self._work_left <= 0 or work.is_spent() or not self._may_meet(p, q, weight):
            return None
        whole = inner(p, q if weight is None else mul(weight, q))
        self._work_left -= 1 + 10 * work.needs_rewriting(whole)
        value = core.normal(whole, self.signs)
        found = [atom for atom in smt.atoms(value) if atom.args and atom.op is not Op.EIGENVALUE]
        if not (any if may_extend else all)(atom in self.atoms for atom in found):
            return None
        self.atoms.update(dict.fromkeys(found))
        return value


def inner_products(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    table = _Table(atoms, signs)
    if len(atoms) > _MOST_ATOMS or not (halves := vectors(atoms, signs)):
        return
    gaps = dict(_gaps(atoms, signs))
    for gap, theorem in gaps.items():
        for p in (p for p in halves if p.shape.rows == gap.shape.columns):
            if square := table.entry(p, p, gap, may_extend=not theorem):
                yield Fact(
                    at_least(square, strict=signs.definite(gap) and signs.nonzero(p)), theorem
                )
    traces = dict(islice(_trace_gaps(atoms, signs), _MOST_WEIGHTS))
    for gap, theorem in traces.items():
        for p in (p for p in halves if p.shape.rows == gap.shape.columns):
            if square := table.entry(p, p, gap):
                yield Fact(at_least(square), theorem)

    atoms = list(table.atoms)
    halves = vectors(atoms, signs)
    letters = [letter for letter in _letters(atoms, signs) if signs.semidefinite(letter)]
    for (gap, theorem), letter in product({**gaps, **traces}.items(), letters):
        if gap.shape == letter.shape and (
            value := table.entry(identity(gap.shape.rows), letter, gap)
        ):
            yield Fact(at_least(value), theorem)
    lengths: dict[Expr, list[tuple[Expr, bool]]] = {}
    for weight in (None, *letters[:_MOST_WEIGHTS]):
        fitting = (p for p in halves if weight is None or weight.shape.columns == p.shape.rows)
        squares = {p: square for p in fitting if (square := table.entry(p, p, weight))}
        for p, square in squares.items():
            lengths.setdefault(p, []).append((square, weight is None or signs.definite(weight)))
        yield from _cauchy_schwarz(squares, weight, table)
    for p, found in lengths.items():
        for square, is_definite in found:
            yield Fact(at_least(square, strict=is_definite and signs.nonzero(p)))
            others = [equal(other, ZERO) for other, _ in found if other != square]
            if is_definite and others:
                yield Fact(implies(equal(square, ZERO), *others))


def _cauchy_schwarz(
    squares: dict[Expr, Expr], weight: Expr | None, table: _Table
) -> Iterator[Fact]:
    pairs = ((p, q) for p, q in combinations(squares, 2) if p.shape == q.shape)
    for p, q in islice(pairs, _MOST_PAIRS):
        if cross := table.entry(p, q, weight):
            # The linear consequence spares z3 the products in most problems.
            twice = build.function("abs", mul(build.number(2), cross))
            yield Fact(at_least(build.add(squares[p], squares[q]), twice), "cauchy-schwarz")
            yield Fact(at_least(mul(squares[p], squares[q]), power(cross, 2)), "cauchy-schwarz")
