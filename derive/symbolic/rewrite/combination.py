"""A goal as a linear combination of the assumed equations, each multiplied by at most one variable.

This finds what completion drowns in, such as the consequences of several vanishing gradients.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.symbolic.form.matrices import Matrix, at, size
from derive.symbolic.form.poly import Kind, Monomial, Poly, as_poly, split
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.structure import spanned
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.network import PROBES
from derive.symbolic.rewrite.reading import probed

Vector = dict[Monomial, Poly]
_MOST_MULTIPLES = 40


def is_combination(goal: Zero, assumed: Sequence[Zero]) -> bool:
    usable = [z for z in assumed if z.places and not z.patterns and _is_plain(z)]
    if not goal.places or not usable or not _is_plain(goal):
        return False
    basis: dict[Monomial, Vector] = {}
    target, wanted = _vector(goal.entry, goal), spanned(goal.entry, goal.rows, goal.columns)
    fitting = (
        m for m in _multiples(usable) if (m.rows, m.columns) == (wanted.rows, wanted.columns)
    )
    for _, multiple in zip(range(_MOST_MULTIPLES), fitting, strict=False):
        row = at(multiple.rows, goal.rows[0] if goal.rows else size(multiple.rows))
        column = at(multiple.columns, goal.columns[0] if goal.columns else size(multiple.columns))
        vector = _reduced(_vector(multiple.entry(row, column), goal), basis)
        if pivot := next((m for m, c in vector.items() if facts().nonzero(c)), None):
            scale = reciprocal(vector[pivot])
            basis[pivot] = {m: cancelled(c * scale) for m, c in vector.items()}
            if not (target := _reduced(target, basis)):
                return True
    return False


def _is_plain(zero: Zero) -> bool:
    return len(zero.rows) <= 1 and len(zero.columns) <= 1


def _multiples(assumed: Sequence[Zero]) -> Iterator[Matrix]:
    equations = [spanned(zero.entry, zero.rows, zero.columns) for zero in assumed]
    equations += [equation.T for equation in equations]
    yield from equations
    heads = dict.fromkeys(
        atom.head
        for zero in assumed
        for atom in zero.entry.deep_atoms()
        if atom.kind is Kind.VARIABLE and 0 < len(atom.args) == len(atom.head.axes)
    )
    for head in heads:
        places = tuple(map(index, head.axes))
        variable = spanned(head(*places), places[:1], places[1:])
        for factor in (variable, variable.T):
            for equation in equations:
                pairs = ((factor, equation), (equation, factor))
                yield from (a @ b for a, b in pairs if a.columns == b.rows)


def _vector(entry: Poly, goal: Zero) -> Vector:
    vector: Vector = {}
    for monomial, c in probed(entry, list(goal.places)).terms.items():
        key, rest = split(monomial, PROBES)
        vector[key] = as_poly(rest) * c + vector.get(key, 0)
    return vector


def _reduced(vector: Vector, basis: dict[Monomial, Vector]) -> Vector:
    for pivot, other in basis.items():
        if scale := vector.get(pivot):
            changed = {m: cancelled(-scale * c + vector.get(m, 0)) for m, c in other.items()}
            vector = {m: c for m, c in {**vector, **changed}.items() if c}
    return vector
