"""Products of indicators, brought to a form in which the rules of probability are algebra."""

from __future__ import annotations

from itertools import permutations

from derive.symbolic.form.poly import ONE, ZERO, Atom, Kind, Monomial, Poly, as_poly, linearly
from derive.symbolic.form.rings import primitive
from derive.symbolic.form.scalars import negative
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import map_atoms


def _below(gap: Poly) -> Poly:
    scale, plain = primitive(gap)
    return negative(plain if scale > 0 else -plain)


def tidied(poly: Poly, random: frozenset[str]) -> Poly:
    """Only indicators of strict inequalities, and no product of two that are nested or disjoint."""

    def strict(atom: Atom) -> Poly:
        if atom.kind not in (Kind.DELTA, Kind.NEGATIVE) or random.isdisjoint(atom.names):
            return atom.poly
        gap = atom.args[0]
        if facts().is_whole(gap):
            return atom.poly
        return _below(gap) if atom.kind is Kind.NEGATIVE else ONE - _below(gap) - _below(-gap)

    def of_monomial(monomial: Monomial) -> Poly:
        events = [atom for atom, _ in monomial if atom.kind is Kind.NEGATIVE]
        for a, b in permutations(events, 2):
            if (both := _intersection(a, b)) is not None:
                rest = as_poly(tuple(f for f in monomial if f[0] not in (a, b)))
                return linearly(rest * both, of_monomial)
        return as_poly(monomial)

    if not any(atom.kind in (Kind.DELTA, Kind.NEGATIVE) for atom in poly.atoms()):
        return poly
    return linearly(map_atoms(poly, strict), of_monomial)


def _intersection(a: Atom, b: Atom) -> Poly | None:
    p, q = a.args[0], b.args[0]
    if facts().nonnegative(p - q):
        return a.poly
    if facts().nonnegative(p + q):
        return ZERO
    return a.poly + b.poly - 1 if facts().positive(-p - q) else None
