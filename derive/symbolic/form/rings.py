"""Polynomial arithmetic that SymPy does for us: common denominators, factors and the zero test."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from math import ceil, gcd, lcm
from typing import Any

from sympy import QQ
from sympy.polys.rings import PolyRing

from derive.symbolic.form.poly import (
    MOST_TERMS,
    ONE,
    Atom,
    Kind,
    Monomial,
    Poly,
    Rational,
    Unsupported,
    exact,
    term,
    total,
)

Powers = dict[Atom, Rational]
_MOST_TO_FACTOR = 24
_PRIME = 2**31 - 1


@cache
def _ring(size: int) -> Any:
    return PolyRing([f"x{i}" for i in range(size)], QQ)


class Ring:
    """A SymPy ring with a generator for each atom, or for the root of it that is needed."""

    def __init__(self, polys: Iterable[Poly]) -> None:
        self.roots: dict[Atom, int] = {}
        for poly in polys:
            for monomial in poly.terms:
                for atom, e in monomial:
                    self.roots[atom] = lcm(self.roots.get(atom, 1), e.denominator)
        self.atoms = sorted(self.roots, key=lambda atom: (atom.look, atom.rank))
        self.places = {atom: place for place, atom in enumerate(self.atoms)}
        # Making a ring is slow, so only a few sizes are used.
        self.size = 1 << max(2, len(self.atoms).bit_length())
        self.ring = _ring(self.size)

    def element(self, poly: Poly) -> Any:
        terms = {}
        for monomial, c in poly.terms.items():
            exponents = [0] * self.size
            for atom, e in monomial:
                exponents[self.places[atom]] = int(e * self.roots[atom])
            terms[tuple(exponents)] = QQ(c.numerator, c.denominator)
        return self.ring.zero.new(terms)

    def poly(self, element: Any) -> Poly:
        return total(
            term(
                (atom, e if self.roots[atom] == 1 else Fraction(e, self.roots[atom]))
                for atom, e in zip(self.atoms, exponents, strict=False)
                if e
            )
            * _rational(c)
            for exponents, c in element.items()
        )


def _rational(value: Any) -> Rational:
    return exact(Fraction(int(value.numerator), int(value.denominator)))


def lowest_powers(poly: Poly) -> Powers:
    """The exponents of the greatest monomial that divides every term."""
    uses: dict[Atom, list[Rational]] = {}
    for monomial in poly.terms:
        for atom, e in monomial:
            uses.setdefault(atom, []).append(e)
    everywhere = len(poly.terms)
    return {a: e for a, es in uses.items() if (e := min(es)) < 0 or len(es) == everywhere}


def divided(poly: Poly, powers: Powers) -> Poly:
    """Divide atom by atom, so that a sum in a denominator cancels before it could expand."""
    inverse = [(atom, -e) for atom, e in powers.items()]
    return total(term((*m, *inverse)) * c for m, c in poly.terms.items()) if powers else poly


def together(poly: Poly) -> tuple[Poly, Powers]:
    """A numerator without negative exponents, and the powers of atoms that multiply it."""
    outside: Powers = {}
    while poly:
        lowest = {
            atom: -ceil(-e) if atom.kind is Kind.BASE else e
            for atom, e in lowest_powers(poly).items()
            if e < 0
        }
        if not lowest:
            break
        # One base at a time, the outermost first, since it may hold further denominators.
        if bases := [atom for atom in lowest if atom.kind is Kind.BASE]:
            base = max(bases, key=lambda atom: (sum(1 for _ in atom.poly.deep_atoms()), atom.rank))
            lowest = {base: lowest[base]}
            poly = _cleared(poly, base, -lowest[base])
        else:
            poly = divided(poly, lowest)
        for atom, e in lowest.items():
            outside[atom] = outside.get(atom, 0) + e
    return poly, outside


def _cleared(poly: Poly, base: Atom, count: Rational) -> Poly:
    """Multiply by a power of a sum, by Horner's rule."""
    layers: dict[int, list[Poly]] = {}
    for monomial, c in poly.terms.items():
        whole, part = divmod(dict(monomial).get(base, 0) + count, 1)
        rest = [factor for factor in monomial if factor[0] is not base]
        layers.setdefault(int(whole), []).append(term([*rest, (base, part)]) * c)
    sums = {whole: total(parts) for whole, parts in layers.items()}
    if len(poly.terms) * len(base.args[0].terms) > 4 * MOST_TERMS:
        raise Unsupported("the common denominator is too large")
    ring = Ring([base.args[0], *sums.values()])
    factor, result = ring.element(base.args[0]), ring.ring.zero
    for whole in range(max(sums), -1, -1):
        result = result * factor + (ring.element(sums[whole]) if whole in sums else 0)
    return ring.poly(result)


def sum_is_zero(polys: Sequence[Poly]) -> bool:
    ring = Ring(polys)
    rest = sum(map(ring.element, polys), ring.ring.zero)
    return not rest or clears_to_zero(ring.poly(rest))


def clears_to_zero(poly: Poly) -> bool:
    """The zero test for rational functions. Atoms outside all denominators split it into parts."""
    bases = [a for a in poly.atoms() if a.kind is Kind.BASE or a.kind is Kind.ABS]
    if not bases or _residue(poly, {}):
        return not poly
    inside = {inner for base in bases for inner in base.poly.deep_atoms()}
    parts: dict[Monomial, dict[Monomial, Rational]] = {}
    for monomial, c in poly.terms.items():
        key = tuple(f for f in monomial if f[0] not in inside)
        parts.setdefault(key, {})[tuple(f for f in monomial if f[0] in inside)] = c
    return not any(together(Poly.of(part))[0] for part in parts.values())


def _residue(poly: Poly, bases: dict[Atom, int | None]) -> int | None:
    """The value modulo a prime at one point. It can only show that a fraction is not zero."""
    value = 0
    for monomial, c in poly.terms.items():
        if not c.denominator % _PRIME:
            return None
        part = c.numerator * pow(c.denominator, -1, _PRIME)
        for atom, e in monomial:
            if atom.kind is Kind.BASE and type(e) is int:
                if atom not in bases:
                    bases[atom] = _residue(atom.args[0], bases)
                base = bases[atom]
            else:
                base = None if atom.head.settle or type(e) is not int else atom.rank % _PRIME
            if not base:
                return None
            part = part * pow(base, int(e), _PRIME) % _PRIME
        value += part
    return value % _PRIME


def primitive(poly: Poly) -> tuple[Rational, Poly]:
    """A number, and a polynomial with coprime whole coefficients whose leading one is positive."""
    coefficients = poly.terms.values()
    content = Fraction(
        gcd(*(c.numerator for c in coefficients)), lcm(*(c.denominator for c in coefficients))
    )
    if poly.leading()[1] < 0:
        content = -content
    return exact(content), poly * exact(1 / content)


def content(poly: Poly) -> tuple[Rational, Powers, Poly]:
    """Split into a number, powers of atoms, and a primitive sum (or 1)."""
    if len(poly.terms) == 1:
        ((monomial, c),) = poly.terms.items()
        return c, dict(monomial), ONE
    numerator, powers = together(poly)
    if not numerator:
        return 0, {}, ONE
    lowest = lowest_powers(numerator)
    for atom, e in lowest.items():
        powers[atom] = powers.get(atom, 0) + e
    number, rest = primitive(divided(numerator, lowest))
    return number, {atom: e for atom, e in powers.items() if e}, rest


def factors(poly: Poly) -> tuple[Rational, list[tuple[Poly, int]]]:
    """The primitive factors of a primitive sum, as far as they are cheap to find."""
    if poly == ONE:
        return 1, []
    if len(poly.terms) > _MOST_TO_FACTOR or _has_lone_linear_atom(poly):
        return 1, [(poly, 1)]
    ring = Ring([poly])
    element = ring.element(poly)
    if max(element.degrees()) > _MOST_TO_FACTOR:
        return 1, [(poly, 1)]
    small = _ring(len(ring.atoms))  # factoring slows down with each idle generator
    number, found = small.zero.new({m[: small.ngens]: c for m, c in element.items()}).factor_list()
    scale, parts = Fraction(_rational(number)), []
    for factor, count in found:
        number, part = primitive(ring.poly(factor))
        scale *= number**count
        parts.append((part, count))
    return exact(scale), parts


def _has_lone_linear_atom(poly: Poly) -> bool:
    uses: dict[Atom, list[Rational]] = {}
    for monomial in poly.terms:
        for atom, e in monomial:
            uses.setdefault(atom, []).append(e)
    return [1] in uses.values()


def quotient(numerator: Poly, denominator: Poly) -> Poly | None:
    """The quotient, if the division is exact. Neither may have negative exponents."""
    ring = Ring([numerator, denominator])
    result, remainder = ring.element(numerator).div(ring.element(denominator))
    return None if remainder else ring.poly(result)


def cancelled(poly: Poly) -> Poly:
    """The same value over one denominator, with the sums that divide the numerator removed."""
    if not any(a.kind is Kind.BASE and e < 0 for m in poly.terms for a, e in m):
        return poly
    numerator, powers = together(poly)
    for atom in powers:
        while atom.kind is Kind.BASE and powers[atom] <= -1 and numerator:
            if (smaller := quotient(numerator, atom.args[0])) is None:
                break
            numerator, powers[atom] = smaller, powers[atom] + 1
    return numerator * term(powers.items())
