"""Multiplicative relations between determinants.

If a product of powers of them has zero gradient in a free matrix, it is a constant rational
function of that matrix. So it may be evaluated with the matrix set to 0 or to I.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.matrices import disclosed
from derive.symbolic.form.poly import Atom, Head, Kind, Poly, Rational, Unsupported, product
from derive.symbolic.form.scalars import log, power
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.structure import may_invert, multiple_of_identity
from derive.symbolic.form.substitute import substitute
from derive.symbolic.rewrite.reading import probed

_RATIONAL = (Kind.VARIABLE, Kind.SUM, Kind.MATRIX, Kind.INVERSE, Kind.DETERMINANT, Kind.POWER)
Simplify = Callable[[list[Poly]], Iterator[list[Poly]]]


def relation(poly: Poly, simplify: Simplify) -> tuple[Atom, Poly] | None:
    """One determinant in terms of the others. `simplify` gives ever more reduced forms."""
    found = [
        a for a in poly.deep_atoms() if a.kind is Kind.DETERMINANT and a.level == a.args[0].level
    ]
    found = [a for a in found if not any(name[0] == "$" for name in a.names)]
    found.sort(key=lambda atom: (sum(1 for _ in atom.poly.deep_atoms()), atom.rank))
    heads = {
        a.head.name: a.head for d in found for a in d.poly.deep_atoms() if a.kind is Kind.VARIABLE
    }
    candidates = [h for name, h in sorted(heads.items()) if name in facts().free and h.axes]
    for head in sorted(candidates, key=lambda h: (h.diagonal or bool(h.roles), len(h.axes) == 1)):
        atoms = [atom for atom in found if head.name in atom.names]
        if not all(_is_rational_in(atom, head) for atom in atoms):
            continue
        try:
            if result := _relation(atoms, head, simplify):
                return result
        except Unsupported:
            continue
    return None


def _is_rational_in(atom: Atom, head: Head) -> bool:
    return all(
        (a.kind in _RATIONAL or a.kind is Kind.BASE) and e.denominator == 1
        for outer in atom.poly.deep_atoms()
        for arg in outer.args
        for monomial in arg.terms
        for a, e in monomial
        if head.name in a.names
    ) and all(len(a.args) == len(head.axes) for a in atom.poly.deep_atoms() if a.head is head)


def _relation(atoms: list[Atom], head: Head, simplify: Simplify) -> tuple[Atom, Poly] | None:
    atoms = [
        atom for atom in atoms if facts().nonzero(atom.poly) or may_invert(disclosed(atom.args[0]))
    ]
    places = [index(size) for size in head.axes]
    target = next(iter(head(*places).atoms()))
    gradients = [probed(by_entry(log(atom.poly), target), places) for atom in atoms]
    for reduced in simplify(gradients):
        if (exponents := _dependency(reduced)) is None:
            continue
        *others, (last, _) = [(a, e) for a, e in zip(atoms, exponents, strict=False) if e]
        for multiple in (0, 1):
            try:
                value = _at(last, head, multiple) * product(
                    power(_at(a, head, multiple), int(e)) * power(a.poly, -int(e))
                    for a, e in others
                )
            except Unsupported:
                continue
            return last, value
        return None
    return None


def _at(atom: Atom, head: Head, multiple: int) -> Poly:
    """The determinant at the base point, where it and all inverses inside must be defined."""
    point = {head.name: multiple_of_identity(head.axes, head.diagonal, multiple)}
    inner = [a for a in atom.poly.deep_atoms() if head.name in a.names]
    for a in sorted(inner, key=lambda a: a.level):
        if a.kind in (Kind.INVERSE, Kind.DETERMINANT):
            defined = may_invert(disclosed(substitute(a.args[0], point)))
        else:
            defined = a.kind is not Kind.BASE or facts().may_divide_by(substitute(a.args[0], point))
        if not defined:
            raise Unsupported("singular at the base point")
    return substitute(atom.poly, point)


def _dependency(polys: list[Poly]) -> list[Rational] | None:
    """Whole coefficients, the last of them 1, that make the first few sum to zero."""
    basis: list[tuple[Poly, list[Rational]]] = []
    for count, poly in enumerate(polys):
        weights: list[Rational] = [int(k == count) for k in range(len(polys))]
        for other, theirs in basis:
            pivot, c = next(iter(other.terms.items()))
            if scale := Fraction(poly.terms.get(pivot, 0), c):
                poly -= other * scale
                weights = [w - t * scale for w, t in zip(weights, theirs, strict=True)]
        if poly:
            basis.append((poly, weights))
        elif all(w.denominator == 1 for w in weights):
            return weights[: count + 1]
    return None
