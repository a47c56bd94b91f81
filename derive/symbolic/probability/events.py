"""Products of indicators, brought to a form in which the rules of probability are algebra."""

from __future__ import annotations

from itertools import permutations
from itertools import product as choices

from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    as_poly,
    linearly,
    product,
)
from derive.symbolic.form.rings import primitive
from derive.symbolic.form.scalars import negative
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import map_atoms

_MOST_EVENTS = 8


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


def holds_in_every_case(poly: Poly) -> bool:
    """Whether a sum of probabilities is not negative, by the truth table of their events."""

    def unwrapped(monomial: Monomial) -> Poly | None:
        means = [(atom, e) for atom, e in monomial if atom.kind is Kind.MEAN]
        if not monomial:
            return ONE
        if len(monomial) > 1 or not means or means[0][1] != 1 or means[0][0].head.payload:
            return None
        return means[0][0].args[0]

    bodies = {monomial: unwrapped(monomial) for monomial in poly.terms}
    if None in bodies.values():
        return False
    body = linearly(poly, lambda monomial: bodies[monomial] or ZERO)
    events = list(body.atoms())
    if len(events) > _MOST_EVENTS or any(a.kind not in (Kind.NEGATIVE, Kind.DELTA) for a in events):
        return False
    for truths in choices((False, True), repeat=len(events)):
        case = dict(zip(events, truths, strict=True))
        if sum(c for m, c in body.terms.items() if all(case[atom] for atom, _ in m)) < 0:
            region = product(a.poly if case[a] else ONE - a.poly for a in events)
            if tidied(region, body.names):
                return False
    return True
