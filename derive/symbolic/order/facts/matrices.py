"""What holds of determinants, eigenvalues, ranks and norms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations, product

from derive.symbolic.order import core, words
from derive.symbolic.order.definiteness import Level
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    HALF,
    ONE,
    at_least,
    equal,
    implies,
    inner,
    is_call,
    total,
)
from derive.tree import Expr, Op, build
from derive.tree.build import add, determinant, div, function, mul, power, size, sub, trace
from derive.tree.linear import linear

_MOST = 4  # of one kind, that are compared with each other


def _of_kind(atoms: Sequence[Expr], op: Op) -> list[Expr]:
    return [atom for atom in atoms if atom.op is op][:_MOST]


def _dominates(a: Expr, b: Expr, signs: Signs) -> bool:
    return a.shape == b.shape and signs.semidefinite(sub(a, b))


def determinants(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    nested = [atom.args[0] for atom in atoms if is_call(atom, "log") or atom.op is Op.POWER]
    found = (node.args[0] for node in _of_kind([*atoms, *nested], Op.DETERMINANT))
    matrices = [matrix for matrix in dict.fromkeys(found) if signs.semidefinite(matrix)]
    for a in matrices:
        n = size(a.shape.rows)
        if any(atom.op is Op.PRODUCT for atom in atoms):
            _, i = signs.declaring(build.symbol("i"), a)
            diagonal = Expr(Op.PRODUCT, (Expr(Op.ENTRY, (a, i, i)), i, ONE, n))
            yield Fact(at_least(diagonal, determinant(a)), "hadamard")
        if any(atom.op is Op.POWER for atom in atoms):
            yield Fact(at_least(power(div(trace(a), n), n), determinant(a)), "am-gm")
            yield Fact(at_least(div(trace(a), n), power(determinant(a), div(ONE, n))), "am-gm")
        if _dominates(a, build.identity(a.shape.rows), signs):
            yield Fact(at_least(determinant(a), ONE), "weyl")
    for a, b in permutations(matrices, 2):
        if _dominates(a, b, signs):
            yield Fact(at_least(determinant(a), determinant(b)), "weyl")
    if any(is_call(atom, "log") for atom in atoms):
        yield from _log_determinants([a for a in matrices if signs.definite(a)], atoms, signs)


def _log_determinants(matrices: list[Expr], atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    def bound(logarithm: Expr, ratio: Expr) -> Fact:
        tangent = sub(trace(ratio), size(ratio.shape.rows))
        return Fact(at_least(tangent, logarithm), "log-det-tangent")

    logs = {a: function("log", determinant(a)) for a in matrices}
    for a in matrices:
        yield from (bound(logs[a], a), bound(build.neg(logs[a]), build.inverse(a)))
    for a, b in permutations(matrices, 2):
        if a.shape == b.shape:
            yield bound(sub(logs[a], logs[b]), mul(build.inverse(b), a))
            if core.normal(trace(mul(a, b)), signs) in atoms:
                yield bound(add(logs[a], logs[b]), mul(a, b))


def eigenvalues(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    found = _of_kind(atoms, Op.EIGENVALUE)
    for value in found:
        matrix, place = value.args
        n = size(matrix.shape.rows)
        means = [div(trace(matrix), n)]
        means += [e for e in _of_kind(atoms, Op.ENTRY) if e.args == (matrix, e.args[1], e.args[1])]
        for mean in means:
            yield Fact(implies(equal(place, ONE), at_least(mean, value)), "rayleigh")
            yield Fact(implies(equal(place, n), at_least(value, mean)), "rayleigh")
        if signs.semidefinite(matrix):
            yield Fact(at_least(trace(matrix), value))
        for gap, level in signs.matrix_gaps(matrix):
            shifts = [(words.split(t, signs.symmetric), w) for t, w in gap.items() if t != matrix]
            if level >= Level.SEMIDEFINITE and matrix in gap and not any(s[1] for s, _ in shifts):
                terms = [mul(build.number(w), *scalars) for (scalars, _), w in shifts]
                shifted = add(mul(build.number(gap[matrix]), value), *terms)
                yield Fact(at_least(shifted, strict=level is Level.DEFINITE))
        if matrix.op is Op.ADD and all(map(signs.symmetric, matrix.args)):
            parts = total([value.with_args((part, place)) for part in matrix.args])
            yield Fact(implies(equal(place, ONE), at_least(value, parts)), "rayleigh")
            yield Fact(implies(equal(place, n), at_least(parts, value)), "rayleigh")
    for a, b in permutations(found, 2):
        if _dominates(a.args[0], b.args[0], signs):
            theorem = "" if a.args[0] == b.args[0] else "weyl"
            yield Fact(implies(at_least(a.args[1], b.args[1]), at_least(a, b)), theorem)


def ranks(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    for rank in _of_kind(atoms, Op.RANK):
        matrix = rank.args[0]
        yield from (Fact(at_least(size(side), rank)) for side in matrix.shape)
        word = words.split(matrix, signs.symmetric)[1]
        for letter in word if len(word) > 1 else ():
            part = rank.with_args([letter])
            yield Fact(at_least(part, rank), "rank-bounds")
            yield from (Fact(at_least(size(side), part)) for side in letter.shape)
        if len(word) == 2 and matrix.args == word:
            ceiling = add(rank, size(word[0].shape.columns))
            yield Fact(at_least(ceiling, total([rank.with_args([w]) for w in word])), "rank-bounds")
        if len(terms := linear(matrix)) > 1:
            yield Fact(at_least(total([rank.with_args([t]) for t in terms]), rank), "rank-bounds")


def _norm(name: str, a: Expr) -> Expr:
    return Expr(Op.NORM, (a,), name=name)


def norms(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    found = [atom for atom in atoms if atom.op is Op.NORM][: 2 * _MOST]
    for norm in found:
        name, a = norm.name, norm.args[0]
        if len(terms := linear(a)) > 1:
            parts = [mul(build.number(abs(w)), _norm(name, term)) for term, w in terms.items()]
            yield Fact(at_least(total(parts), norm), "triangle")
        if (
            a.op is Op.MUL
            and name in ("2", "spectral")
            and not any(f.shape.is_scalar for f in a.args)
        ):
            yield from _submultiplicative(norm, found)
        if name != "2":
            yield from (Fact(bound, "norm-comparison") for bound in _comparisons(norm))
        for entry in _of_kind(atoms, Op.ENTRY):
            if entry.args[0] == a:
                yield Fact(at_least(norm, function("abs", entry)))
    for a, b in permutations(found, 2):
        if a.name == b.name and a.args[0].shape == b.args[0].shape:
            for c in found:
                if c not in (a, b) and c.name == a.name and _is_third_side(a, b, c):
                    yield Fact(at_least(add(a, b), c), "triangle")
    for a, b in product(found, repeat=2):
        if (a.name, b.name) == ("1", "inf") and a.args[0].shape == b.args[0].shape:
            yield Fact(at_least(mul(a, b), function("abs", inner(a.args[0], b.args[0]))), "holder")


def _is_third_side(a: Expr, b: Expr, c: Expr) -> bool:
    x, y, z = (norm.args[0] for norm in (a, b, c))
    return z.shape == x.shape and linear(z) in map(
        linear, (add(x, y), sub(x, y), build.neg(add(x, y)))
    )


def _submultiplicative(norm: Expr, found: Sequence[Expr]) -> Iterator[Fact]:
    left, right = norm.args[0].args
    for first, second in product(("2", "spectral"), repeat=2):
        parts = _norm(first, left), _norm(second, right)
        is_valid = norm.name == "spectral" or "2" in (first, second)
        if is_valid and all(part in found for part in parts):
            yield Fact(at_least(mul(*parts), norm), "submultiplicative")


def _comparisons(norm: Expr) -> list[Expr]:
    a = norm.args[0]
    length = _norm("2", a)
    if norm.name == "spectral":
        roots = (power(size(side), HALF) for side in a.shape)
        return [at_least(length, norm), *(at_least(mul(root, norm), length) for root in roots)]
    root = power(size(a.shape.rows.times(a.shape.columns)), HALF)
    larger, smaller = (norm, length) if norm.name == "1" else (length, norm)
    return [at_least(larger, smaller), at_least(mul(root, smaller), larger)]
