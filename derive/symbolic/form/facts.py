"""What is known of signs, and which quantities vanish only on a negligible set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Kind,
    Monomial,
    Poly,
    Rational,
    as_poly,
    is_natural,
    term,
)
from derive.symbolic.form.rings import content, factors
from derive.tree import Property

# A sign is the set of what a value may be.
BELOW, NULL, ABOVE = 1, 2, 4
ANY, NONZERO, NOT_BELOW, NOT_ABOVE = 7, 5, 6, 3

Bound = tuple[Poly, bool]  # p >= 0, and whether strictly
_FIXED_SIGNS = {
    Kind.PI: ABOVE,
    Kind.EXP: ABOVE,
    Kind.FLIP: NONZERO,
    Kind.NEGATIVE: NOT_BELOW,
    Kind.DELTA: NOT_BELOW,
    Kind.RANK: NOT_BELOW,
}
_WHOLE = (Kind.INDEX, Kind.FLIP, Kind.NEGATIVE, Kind.DELTA, Kind.RANK)
TRIANGULAR = {Property.LOWER_TRIANGULAR, Property.UPPER_TRIANGULAR}
_TRIES = 24
_MOST_SEARCHES = 6000


def negated(sign: int) -> int:
    return (sign & NULL) | (sign & BELOW) << 2 | (sign & ABOVE) >> 2


def _times(a: int, b: int) -> int:
    return (b if a & ABOVE else 0) | (negated(b) if a & BELOW else 0) | (a & NULL)


def _raised(sign: int, exponent: Rational) -> int:
    if exponent < 0:
        sign &= NONZERO
    if exponent.denominator == 1 and exponent % 2:
        return sign
    return (sign & NULL) | ABOVE


@dataclass
class Facts:
    parameters: frozenset[str] = frozenset()  # the declared names that are not random
    integers: frozenset[str] = frozenset()
    properties: dict[str, frozenset[Property]] = field(default_factory=dict)
    # Real variables that range over an open set or its closure. If the goal is continuous,
    # proving it for almost all of their values proves it for all.
    free: frozenset[str] = frozenset()
    continuous: bool = False
    pinned: frozenset[str] = frozenset()  # those that the case at hand ties to a boundary
    choices: dict[str, frozenset[int]] = field(default_factory=dict)  # all values of a label
    bounds: list[Bound] = field(default_factory=list)
    # For every member or entry x of a variable: a x + b >= 0, and whether strictly.
    entry_bounds: dict[str, list[tuple[Rational, Rational, bool]]] = field(default_factory=dict)
    nonzero_entries: frozenset[str] = frozenset()  # variables with no entry or member zero
    nonzeros: set[Poly] = field(default_factory=set)
    invertibles: set[Poly] = field(default_factory=set)  # MATRIX atoms
    signs: dict[Poly, int] = field(default_factory=dict)
    is_definite: Callable[[Any], bool] = lambda _: False  # asks the order prover of a `Matrix`
    searches: int = 0  # how many sums of bounds were tried

    def copy(self) -> Facts:
        return replace(
            self,
            bounds=list(self.bounds),
            entry_bounds=dict(self.entry_bounds),
            nonzeros=set(self.nonzeros),
            invertibles=set(self.invertibles),
            signs={},
        )

    def learn(self, poly: Poly, sign: int) -> bool:
        """Record a sign, and say whether it was news."""
        if not self.sign(poly) & ~sign or poly.value is not None:
            return False
        self.signs.clear()
        scale, parts = factored(poly)
        if not sign & NULL:
            self.nonzeros.update(part for part, _ in parts)
        if sign == NONZERO:
            return True
        if sign == NULL:
            self._add_bound(-poly, False)
        if sign & BELOW:
            poly, scale, sign = -poly, -scale, negated(sign)
        self._add_bound(poly, sign == ABOVE)
        # Where all other factors have a strict sign, the last one's follows.
        unsure = [
            (part, e) for part, e in parts if _raised(self.sign(part), e) not in (ABOVE, BELOW)
        ]
        if len(unsure) == 1 and unsure[0][1] % 2 == 1:
            flips = sum(_raised(self.sign(part), e) == BELOW for part, e in parts) + (scale < 0)
            self._add_bound(unsure[0][0] * (-1) ** flips, sign == ABOVE)
        self.signs.clear()
        return True

    def _add_bound(self, poly: Poly, strict: bool) -> None:
        bound = (poly - 1, False) if strict and self.is_whole(poly) else (poly, strict)
        if bound not in self.bounds:
            self.bounds.append(bound)

    def is_whole(self, poly: Poly) -> bool:
        return all(
            type(c) is int and all(is_natural(e) and self._is_whole(atom) for atom, e in monomial)
            for monomial, c in poly.terms.items()
        )

    def _is_whole(self, atom: Atom) -> bool:
        if atom.kind is Kind.SUM:
            return self.is_whole(atom.args[0])
        return atom.kind in _WHOLE or (
            atom.kind is Kind.VARIABLE and atom.head.name in self.integers
        )

    def positive(self, poly: Poly) -> bool:
        return self.sign(poly) == ABOVE

    def nonnegative(self, poly: Poly) -> bool:
        return not self.sign(poly) & BELOW

    def nonzero(self, poly: Poly) -> bool:
        return not self.sign(poly) & NULL

    def within(self, value: Poly, first: Poly, last: Poly) -> bool:
        if value.is_a(Kind.INDEX) and value.args == (first, last):
            return True
        return self.nonnegative(value - first) and self.nonnegative(last - value)

    def may_divide_by(self, poly: Poly) -> bool:
        """Whether it is nonzero, or may be taken to be by continuity."""
        if self.nonzero(poly):
            return True
        if not self.continuous or not poly:
            return False
        scale, parts = factored(poly)
        return bool(scale) and all(self.nonzero(p) or self._rarely_zero(p) for p, _ in parts)

    def _rarely_zero(self, poly: Poly) -> bool:
        """A polynomial in free variables, one of whose terms no other can cancel."""
        if poly.is_a(Kind.ABS):
            return self.may_divide_by(poly.args[0])
        degrees = [self._degrees(monomial) for monomial in poly.terms]
        if None in degrees:
            return False
        return any(
            degrees.count(degree) == 1 and all(self._can_be_nonzero(atom) for atom, _ in monomial)
            for monomial, degree in zip(poly.terms, degrees, strict=True)
        )

    def _degrees(self, monomial: Monomial) -> dict[str, Rational] | None:
        """The degree in each free variable; None unless the monomial is a polynomial in them."""
        degrees: Counter[str] = Counter()
        for atom, e in monomial:
            if self.free.isdisjoint(atom.names):
                continue
            inner = {atom.head.name: 1} if atom.kind is Kind.VARIABLE else None
            found = (
                self._degrees(next(iter(atom.args[0].terms))) if atom.kind is Kind.SUM else inner
            )
            if found is None or type(e) is not int:
                return None
            degrees.update({name: int(degree * e) for name, degree in found.items()})
        return dict(degrees)

    def _can_be_nonzero(self, atom: Atom) -> bool:
        if atom.kind is Kind.SUM and not self.free.isdisjoint(atom.names):
            inner = atom.args[0].atoms()
            return self._is_not_empty(atom) and all(
                a.kind is Kind.VARIABLE and a.head.name in self.free for a in inner
            )
        return (atom.kind is Kind.VARIABLE and atom.head.name in self.free) or self.nonzero(
            atom.poly
        )

    def _is_not_empty(self, atom: Atom) -> bool:
        return all(self.nonnegative(i.args[1] - i.args[0]) for i in atom.args[1:])

    def sign(self, poly: Poly) -> int:
        if (value := poly.value) is not None:
            return ABOVE if value > 0 else BELOW if value else NULL
        if (sign := self.signs.get(poly)) is None:
            self.signs[poly] = ANY  # ends cycles
            sign = self.signs[poly] = self._find_sign(poly)
        return sign

    def _find_sign(self, poly: Poly) -> int:
        sign = self._own_sign(poly.atom) if poly.atom else self._termwise(poly)
        if poly in self.nonzeros or (
            poly.is_a(Kind.VARIABLE) and poly.name in self.nonzero_entries
        ):
            sign &= NONZERO
        self.signs[poly] = sign
        for direction, side in ((1, NOT_BELOW), (-1, NOT_ABOVE)):
            if sign in (ABOVE, BELOW) or (direction == -1 and not sign & BELOW):
                break
            if (strict := self._bounded(poly * direction, [_TRIES], 4)) is not None:
                sign &= side & NONZERO if strict else side
        if sign not in (ABOVE, BELOW) and 1 < len(poly.terms) < 30:
            scale, parts = factored(poly)
            whole = ABOVE if scale > 0 else BELOW if scale else NULL
            for part, e in parts:
                whole = _times(whole, _raised(sign if part == poly else self.sign(part), e))
            sign &= whole
        return sign or NULL

    def _own_sign(self, atom: Atom) -> int:
        if atom.head.positive:
            return ABOVE
        match atom.kind:
            case Kind.BASE:
                return self.sign(atom.args[0])
            case Kind.ABS:
                return _raised(self.sign(atom.args[0]), 2)
            case Kind.LOG if self.nonnegative(atom.args[0]):
                return self.sign(atom.args[0] - 1)
            case Kind.LOG if self.nonnegative(-atom.args[0]):
                return self.sign(-atom.args[0] - 1)
            case Kind.SUM if (sign := self.sign(atom.args[0])) not in (ANY, NONZERO):
                return sign if self._is_not_empty(atom) else sign | NULL
            case Kind.FUNCTION if atom.head.name == "gamma":
                return ABOVE if self.positive(atom.args[0]) else NONZERO
            case Kind.VARIABLE if atom.head.axes:
                return self._entry_sign(atom)
            case Kind.DETERMINANT:
                known = self.properties_of(atom.args[0])
                sign = NOT_BELOW if Property.POSITIVE_SEMIDEFINITE in known else ANY
                invertible = Property.INVERTIBLE in known or atom.args[0] in self.invertibles
                return sign & NONZERO if invertible else sign
        return _FIXED_SIGNS.get(atom.kind, ANY)

    def properties_of(self, whole: Poly) -> frozenset[Property]:
        """Those of the variable that the matrix is, or is the transpose of."""
        is_variable = holds_entries_of(whole, Kind.VARIABLE)
        return self.properties.get(whole.args[0].name, frozenset()) if is_variable else frozenset()

    def _entry_sign(self, atom: Atom) -> int:
        known = self.properties.get(atom.head.name, frozenset())
        if atom.head.diagonal or (len(atom.head.axes) == 2 and atom.args[-1] == atom.args[-2]):
            if Property.POSITIVE_SEMIDEFINITE in known:
                return ABOVE if Property.INVERTIBLE in known else NOT_BELOW
            if Property.INVERTIBLE in known and (atom.head.diagonal or known & TRIANGULAR):
                return NONZERO
        return ANY

    def _monomial_sign(self, monomial: Monomial) -> int:
        sign = ABOVE
        for atom, e in monomial:
            sign = _times(sign, _raised(self.sign(atom.poly), e))
        return sign

    def _termwise(self, poly: Poly) -> int:
        signs = [
            self._monomial_sign(m) if c > 0 else negated(self._monomial_sign(m))
            for m, c in poly.terms.items()
        ]
        if len(signs) == 1:
            return signs[0]
        if not any(sign & BELOW for sign in signs):
            return ABOVE if ABOVE in signs else NOT_BELOW if signs else NULL
        if not any(sign & ABOVE for sign in signs):
            return BELOW if BELOW in signs else NOT_ABOVE
        return ANY

    def _bounded(self, poly: Poly, tries: list[int], depth: int) -> bool | None:
        """Show poly >= 0 by subtracting multiples of known bounds. The result says if strictly."""
        sign = self._termwise(poly)
        found = None if sign & BELOW else sign == ABOVE
        if found or not depth:
            return found
        for multiple, strict in self._multiples(poly):
            if tries[0] <= 0 or found or self.searches > _MOST_SEARCHES:
                break
            tries[0] -= 1
            self.searches += 1
            if (rest := self._bounded(poly - multiple, tries, depth - 1)) is not None:
                found = rest or strict
        return found

    def _multiples(self, poly: Poly) -> Iterator[Bound]:
        """Nonnegative multiples of bounds that cancel one term, the offending terms first."""
        known = [*self.bounds, *(bound for atom in poly.atoms() for bound in self._limits(atom))]
        ordered = sorted(poly.terms.items(), key=lambda item: item[1] > 0)
        for monomial, c in ordered:
            powers = dict(monomial)
            for bound, strict in known:
                for part, d in bound.terms.items():
                    if not part or any(not 0 < e / powers.get(a, -e) <= 1 for a, e in part):
                        continue
                    cofactor = term([*monomial, *((a, -e) for a, e in part)]) * Fraction(c, d)
                    if not (sign := self._termwise(cofactor)) & BELOW:
                        yield cofactor * bound, strict and sign == ABOVE

    def _limits(self, atom: Atom) -> Iterator[Bound]:
        if atom.kind is Kind.INDEX:
            yield atom.poly - atom.args[0], False
            yield atom.args[1] - atom.poly, False
        elif atom.kind is Kind.VARIABLE:
            for slope, offset, strict in self.entry_bounds.get(atom.head.name, ()):
                yield atom.poly * slope + offset, strict
        elif atom.kind is Kind.EXP and (sign := self.sign(atom.args[0])) not in (ANY, NONZERO):
            yield (atom.poly - 1) * (-1 if sign & BELOW else 1), not sign & NULL
        elif atom.kind in (Kind.DELTA, Kind.NEGATIVE):
            yield ONE - atom.poly, False


def holds_entries_of(whole: Poly, kind: Kind) -> bool:
    """Whether a matrix is all of one of this kind, or its transpose, and not parts of several."""
    entry, *places = whole.args
    if not entry.atom or entry.atom.kind is not kind or len(entry.atom.head.axes) != 2:
        return False
    own, others = entry.args[-2:], {name for arg in entry.args[:-2] for name in arg.names}
    return set(own) == set(places) and all(
        i.args == (ONE, axis) and i.name not in others
        for i, axis in zip(own, entry.atom.head.axes, strict=True)
    )


def factored(poly: Poly) -> tuple[Rational, list[tuple[Poly, Rational]]]:
    """A number, and powers of atoms and of primitive sums."""
    scale, powers, rest = content(poly)
    more, sums = factors(rest)
    atoms = [
        (a.args[0] if a.kind is Kind.BASE else as_poly(((a, 1),)), e) for a, e in powers.items()
    ]
    return scale * more, [*atoms, *sums]
