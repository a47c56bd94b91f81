"""Recognising the structure of a matrix from its general entry."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction

from derive.symbolic.form.facts import holds_entries_of
from derive.symbolic.form.matrices import (
    MATRIX,
    Matrix,
    Position,
    Space,
    disclosed,
    enclosed,
    from_entries,
    positions,
)
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    constant,
    split,
    term,
    total,
)
from derive.symbolic.form.rings import divided, lowest_powers, primitive
from derive.symbolic.form.scalars import delta
from derive.symbolic.form.scope import facts, per_scope, unreached
from derive.symbolic.form.substitute import opened, renaming, substitute
from derive.tree import Property


def general_entry(whole: Poly) -> tuple[Poly, Poly, Poly]:
    assert whole.atom
    body, (i, j) = opened(whole.atom)
    return body, i, j


@per_scope
def transposed(whole: Poly) -> Poly:
    body, i, j = general_entry(whole)
    return MATRIX(body, j, i)


@per_scope
def diagonal_entry(whole: Poly) -> tuple[Poly, Poly] | None:
    """The i-th diagonal entry and i, if the matrix is diagonal."""
    if not all(any(a.kind is Kind.DELTA for a, _ in m) for m in whole.args[0].terms):
        return None
    body, i, j = general_entry(whole)
    same = delta(i - j).atom
    if i.args != j.args or not all((same, 1) in monomial for monomial in body.terms):
        return None
    return substitute(body, {j.name: i}), i


def identity_part(whole: Poly) -> Poly:
    """The c of the terms c I in a square matrix."""
    body, i, j = general_entry(whole)
    parts = ((split(monomial, {i.name, j.name}), c) for monomial, c in body.terms.items())
    return total(as_poly(rest) * c for (own, rest), c in parts if as_poly(own) == delta(i - j))


@per_scope
def reduced(whole: Poly) -> tuple[Poly, Poly, bool]:
    """A scalar, and the canonical matrix that it multiplies; and whether that was transposed."""
    body, i, j = general_entry(whole)
    if not body:
        return ONE, whole, False
    outside, names = ONE, {i.name, j.name}
    for _ in range(2):  # clearing a denominator may uncover a common factor
        common = {a: e for a, e in lowest_powers(body).items() if names.isdisjoint(a.names)}
        body, outside = divided(body, common), outside * term(common.items())
    choices = []
    for turned, order in ((False, (i, j)), (True, (j, i))):
        number, named = primitive((whole := MATRIX(body, *order)).args[0])
        choices.append((outside * number, MATRIX.atom(named, *whole.args[1:]).poly, turned))
    return min(choices, key=lambda choice: hash(choice[1]))


def separated(body: Poly, left: set[str], right: set[str]) -> tuple[Poly, Poly] | None:
    """Two polynomials, each in its own indices, whose product is `body`."""
    rows: dict[Monomial, list[Poly]] = {}
    for monomial, c in body.terms.items():
        mine, others = split(monomial, left)
        if split(mine, right)[0]:
            return None
        rows.setdefault(mine, []).append(as_poly(others) * c)
    sums = {mine: total(parts) for mine, parts in rows.items()}
    if not sums:
        return None
    first = next(iter(sums.values()))
    common = {a: e for a, e in lowest_powers(first).items() if right.isdisjoint(a.names)}
    second = divided(first, common)
    lead, lead_c = next(iter(second.terms.items()))
    target, parts = split(lead, right), []
    for mine, row in sums.items():
        for monomial, c in row.terms.items():
            if split(monomial, right)[0] == target[0]:
                scale = divided(as_poly(split(monomial, right)[1]), dict(target[1]))
                if scale * second * Fraction(c, lead_c) == row:
                    parts.append(as_poly(mine) * scale * Fraction(c, lead_c))
                    break
        else:
            return None
    return total(parts), second


def kronecker_factors(matrix: Matrix) -> tuple[Matrix, Matrix] | None:
    if len(matrix.rows) > 1 or len(matrix.columns) > 1:
        return None
    if len(matrix.rows[0]) != len(matrix.columns[0]) or len(matrix.rows[0]) < 2:
        return None
    ((body, row, column),) = matrix.entries()
    heads, tails = (row.indices[:1], column.indices[:1]), (row.indices[1:], column.indices[1:])
    parts = separated(body, _names(*heads), _names(*tails))
    return parts and (spanned(parts[0], *heads), spanned(parts[1], *tails))


def _names(*groups: Iterable[Poly]) -> set[str]:
    return {i.name for group in groups for i in group}


def spanned(body: Poly, rows: tuple[Poly, ...], columns: tuple[Poly, ...]) -> Matrix:
    """The matrix with this entry at these indices."""

    def placed(position: Position, own: tuple[Poly, ...]) -> tuple[Poly, ...]:
        if position.space == _space(own):
            return position.indices
        if len(own) > 1:
            raise Unsupported("Kronecker products that are split differently")
        return (position.flat,) * len(own)

    def entry(row: Position, column: Position) -> Poly:
        places = placed(row, rows) + placed(column, columns)
        return substitute(body, renaming(rows + columns, places))

    return from_entries(_space(rows), _space(columns), entry)


def _space(indices: tuple[Poly, ...]) -> Space:
    return (tuple(i.args[1] for i in indices),)


def rank_one_update(whole: Poly) -> tuple[Matrix, Matrix, Matrix] | None:
    """A, u and v of A + u v, for a column u, a row v and an invertible A."""
    body, i, j = general_entry(whole)

    def apart(monomial: Monomial) -> bool:
        return not any(i.name in atom.names and j.name in atom.names for atom, _ in monomial)

    outer = body.select(apart)
    if not (parts := separated(outer, {i.name}, {j.name})) or outer == body:
        return None
    rest = spanned(body - outer, (i,), (j,))
    if not may_invert(rest):
        return None
    return rest, spanned(parts[0], (i,), ()), spanned(parts[1], (), (j,))


def square_factors(matrix: Matrix) -> tuple[Matrix, ...]:
    return matrix.factors if all(factor.is_square for factor in matrix.factors) else ()


def is_grid(matrix: Matrix) -> bool:
    return not any(matrix.rows) and not any(matrix.columns)


def grid_of(matrix: Matrix) -> list[list[Poly]]:
    return [[matrix.entry(r, c) for c in positions(matrix.columns)] for r in positions(matrix.rows)]


def argument_of(core: Poly, kind: Kind) -> Matrix | None:
    """The argument, if the matrix is just a function of this kind of another."""
    if not holds_entries_of(core, kind):
        return None
    entry, *places = core.args
    inner = disclosed(entry.args[0])
    return inner if list(entry.args[-2:]) == places else inner.T


def are_inverses(a: Matrix, b: Matrix) -> bool:
    if a.is_scalar or b.is_scalar:
        return False
    first, second = enclosed(a), enclosed(b)
    if is_orthogonal(first) and transposed(first) == second:
        return True
    return any(m.inverse and enclosed(m.inverse) == other for m, other in ((a, second), (b, first)))


def properties_of(whole: Poly) -> frozenset[Property]:
    return facts().properties_of(whole)


def is_orthogonal(whole: Poly) -> bool:
    return Property.ORTHOGONAL in properties_of(whole)


def learn_invertible(matrix: Matrix) -> None:
    if matrix.is_scalar:
        return
    if square_factors(matrix):
        for factor in matrix.factors:
            learn_invertible(factor)
    elif len(matrix.rows) == len(matrix.rows[0]) == 1:
        facts().invertibles.add(reduced(enclosed(matrix))[1])


def may_invert(matrix: Matrix) -> bool:
    """Whether it is invertible, or may be taken to be by continuity."""
    if matrix.is_scalar:
        return facts().may_divide_by(matrix.scalar)
    if not matrix.is_square:
        return False
    if matrix.inverse:
        return True
    if square_factors(matrix):
        return all(map(may_invert, matrix.factors))
    whole = enclosed(matrix)
    if _plainly_invertible(whole):
        return True
    if not facts().continuous:
        return False
    try:
        with unreached():
            return _plainly_invertible(substitute(whole, sample_point(whole)))
    except Unsupported:
        return False


def _plainly_invertible(whole: Poly) -> bool:
    scale, core, _ = reduced(whole)
    entry, known = core.args[0], facts()
    if not entry or not known.may_divide_by(scale):
        return False
    if any(holds_entries_of(core, kind) for kind in (Kind.INVERSE, Kind.EXPONENTIAL)):
        return True
    if holds_entries_of(core, Kind.POWER) and _plainly_invertible(entry.args[0]):
        return True
    if core in known.invertibles or Property.INVERTIBLE in properties_of(core):
        return True
    return (found := diagonal_entry(core)) is not None and known.may_divide_by(found[0])


def sample_point(poly: Poly) -> dict[str, Callable[[tuple[Poly, ...]], Poly]]:
    """Values for the free matrices: distinct multiples of I for square ones, and 0 for the rest.

    A determinant that is not zero there is zero only on a negligible set.
    """
    heads = {a.head.name: a.head for a in poly.deep_atoms() if a.kind is Kind.VARIABLE}
    point = {}
    for count, name in enumerate(sorted(heads)):
        if name in facts().free and heads[name].axes:
            point[name] = multiple_of_identity(heads[name].axes, heads[name].diagonal, 3**count + 1)
    return point


def multiple_of_identity(
    axes: tuple[Poly, ...], diagonal: bool, multiple: int
) -> Callable[[tuple[Poly, ...]], Poly]:
    """The entries of a variable that is set to that, or to 0 if it is not square."""
    if diagonal:
        return lambda _: constant(multiple)
    if len(axes) == 2 and axes[0] == axes[1]:
        return lambda args: delta(args[-1] - args[-2]) * multiple
    return lambda _: ZERO
