"""The zero test for a normal form, without any assumed equation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from derive.symbolic.form.poly import Kind, Monomial, Poly, Unsupported, as_poly, linearly, total
from derive.symbolic.form.rings import clears_to_zero, together
from derive.symbolic.form.scope import facts, unreached
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import solved

_MOST_CLASSES = 12


def with_deltas_applied(poly: Poly) -> Poly:
    """Beside a delta that equates two things, use only one of them."""

    def of_monomial(monomial: Monomial) -> Poly:
        for atom, _ in monomial:
            if atom.kind is Kind.DELTA and (unknowns := dict(_solutions(atom.args[0]))):
                name, rest = min(unknowns), as_poly(tuple(f for f in monomial if f[0] is not atom))
                sizes = (size for inner in rest.deep_atoms() for size in inner.head.axes)
                if name in rest.names and not any(name in size.names for size in sizes):
                    with suppress(Unsupported), unreached():
                        rest = substitute(rest, {name: unknowns[name]})
                        return atom.poly * with_deltas_applied(rest)
        return as_poly(monomial)

    has_delta = any(atom.kind is Kind.DELTA for atom in poly.atoms())
    return linearly(poly, of_monomial) if has_delta else poly


def _solutions(zero: Poly) -> Iterator[tuple[str, Poly]]:
    for atom in zero.atoms():
        is_letter = atom.kind is Kind.INDEX or (atom.kind is Kind.VARIABLE and not atom.args)
        if (
            is_letter
            and facts().is_whole(atom.poly)
            and (value := solved(zero, atom.poly)) is not None
        ):
            yield atom.head.name, value


def numerator(poly: Poly) -> Poly:
    """Zero exactly where `poly` is."""
    return together(with_deltas_applied(poly))[0]


def is_zero(poly: Poly) -> bool:
    if len(poly.terms) < 2:
        return not poly
    poly = with_deltas_applied(poly)
    if clears_to_zero(poly):
        return True
    exponents = (atom.args[0] for atom in poly.deep_atoms() if atom.kind is Kind.EXP)
    has_fraction = any(a.kind is Kind.BASE for exponent in exponents for a in exponent.atoms())
    return has_fraction and _vanishes_by_classes(together(poly)[0])


def _vanishes_by_classes(poly: Poly) -> bool:
    """Exponents that are fractions may be equal without looking so."""
    groups: dict[Poly, list[Poly]] = {}
    for monomial, c in poly.terms.items():
        exponent = total(atom.args[0] * e for atom, e in monomial if atom.kind is Kind.EXP)
        rest = tuple(f for f in monomial if f[0].kind is not Kind.EXP)
        groups.setdefault(exponent, []).append(as_poly(rest) * c)
    if not 1 < len(groups) <= _MOST_CLASSES:
        return False
    classes: dict[Poly, list[Poly]] = {}
    for exponent, parts in groups.items():
        same = next((other for other in classes if is_zero(other - exponent)), exponent)
        classes.setdefault(same, []).extend(parts)
    return not any(numerator(total(parts)) for parts in classes.values())
