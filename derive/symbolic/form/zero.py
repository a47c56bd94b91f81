"""The zero test for a normal form, without any assumed equation."""

from __future__ import annotations

from derive.symbolic.form.poly import Kind, Monomial, Poly, Unsupported, as_poly, linearly, total
from derive.symbolic.form.rings import together
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import solved

_MOST_CLASSES = 12


def with_deltas_applied(poly: Poly) -> Poly:
    """Beside a delta that equates two things, use only one of them."""

    def of_monomial(monomial: Monomial) -> Poly:
        for atom, _ in monomial:
            if atom.kind is not Kind.DELTA:
                continue
            rest = as_poly(tuple(f for f in monomial if f[0] is not atom))
            unknowns = [
                (a.head.name, value)
                for a in atom.args[0].atoms()
                if a.kind in (Kind.INDEX, Kind.VARIABLE)
                and (a.kind is Kind.INDEX or not a.args)
                and facts().is_whole(a.poly)
                and (value := solved(atom.args[0], a.poly)) is not None
            ]
            if unknowns and (choice := min(unknowns, key=lambda pair: pair[0]))[0] in rest.names:
                if not any(
                    choice[0] in size.names for a in rest.deep_atoms() for size in a.head.axes
                ):
                    try:
                        return atom.poly * with_deltas_applied(substitute(rest, dict([choice])))
                    except Unsupported:
                        continue
        return as_poly(monomial)

    has_delta = any(atom.kind is Kind.DELTA for atom in poly.atoms())
    return linearly(poly, of_monomial) if has_delta else poly


def numerator(poly: Poly) -> Poly:
    """Zero exactly where `poly` is."""
    return together(with_deltas_applied(poly))[0]


def is_zero(poly: Poly) -> bool:
    if len(poly.terms) < 2:
        return not poly
    cleared = numerator(poly)
    return not cleared or _vanishes_by_classes(cleared)


def _vanishes_by_classes(poly: Poly) -> bool:
    """Exponents that are fractions may be equal without looking so."""
    groups: dict[Poly, list[Poly]] = {}
    for monomial, c in poly.terms.items():
        exponent = total(atom.args[0] * e for atom, e in monomial if atom.kind is Kind.EXP)
        rest = tuple(f for f in monomial if f[0].kind is not Kind.EXP)
        groups.setdefault(exponent, []).append(as_poly(rest) * c)
    if not 1 < len(groups) <= _MOST_CLASSES:
        return False
    if not any(a.kind is Kind.BASE for exponent in groups for a in exponent.atoms()):
        return False
    classes: dict[Poly, list[Poly]] = {}
    for exponent, parts in groups.items():
        same = next((other for other in classes if is_zero(other - exponent)), exponent)
        classes.setdefault(same, []).extend(parts)
    return not any(numerator(total(parts)) for parts in classes.values())
