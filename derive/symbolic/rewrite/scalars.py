"""Assumed equations, as rules that replace an atom or a monomial."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product as combinations

from derive.symbolic.form.poly import (
    Atom,
    Kind,
    Monomial,
    Poly,
    as_poly,
    linear_in,
    linearly,
    term,
)
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import facts, spend
from derive.symbolic.form.substitute import replace_atoms, rewrite, substitute
from derive.symbolic.form.sums import solved

_PREFERENCE = (
    Kind.MEAN,
    Kind.INTEGRAL,
    Kind.DENSITY,
    Kind.POWER,
    Kind.SUM,
    Kind.DETERMINANT,
    Kind.RANK,
    Kind.OPAQUE,
    Kind.APPLY,
)
_PASSES = 6
_SOLVABLE = (*_PREFERENCE, Kind.VARIABLE, Kind.EIGENVALUE, Kind.FUNCTION, Kind.LOG)


def index_slots(atom: Atom) -> list[Poly]:
    inner = (a for a in atom.poly.deep_atoms() if a.kind in (Kind.VARIABLE, Kind.APPLY, Kind.POWER))
    slots = (arg for a in inner for arg in a.args if not arg.level)
    return list(dict.fromkeys(s for s in slots if not any(name[0] == "$" for name in s.names)))


def matches(
    slots: Sequence[Poly], patterns: Sequence[Poly], targets: Sequence[Poly]
) -> Iterator[dict[str, Poly]]:
    """Values in range for the pattern indices that may make some slots equal some targets."""
    choices = [
        list(
            dict.fromkeys(v for s in slots for t in targets if (v := solved(s - t, i)) is not None)
        )
        for i in patterns
    ]
    for values in combinations(*choices):
        found = {i.name: value for i, value in zip(patterns, values, strict=True)}
        if all(
            facts().within(found[i.name], *(substitute(e, found) for e in i.args)) for i in patterns
        ):
            yield found


@dataclass(frozen=True)
class AtomRule:
    atom: Atom
    value: Poly
    patterns: tuple[Poly, ...]

    def image(self, atom: Atom) -> Poly | None:
        if not self.patterns or atom.head is not self.atom.head:
            return self.value if atom is self.atom else None
        for values in matches(index_slots(self.atom), self.patterns, index_slots(atom)):
            if substitute(self.atom.poly, values) is atom.poly:
                return substitute(self.value, values)
        return None


class ScalarRules:
    def __init__(self) -> None:
        self.atoms: list[AtomRule] = []
        self.monomials: list[tuple[Monomial, Poly]] = []
        self.used = False

    def solve(self, zero: Poly, patterns: Sequence[Poly], *, entries: bool = False) -> bool:
        """Make a rule of an equation. For one between `entries`, only a definition will do."""
        names = {i.name for i in patterns if i.name in zero.names}
        own = tuple(i for i in patterns if i.name in names)
        # An index that is not mentioned may be dropped only if it takes some value.
        if not all(facts().nonnegative(i.args[1] - i.args[0]) for i in patterns if i not in own):
            return False
        options = []
        for atom in zero.atoms():
            if atom.kind not in _SOLVABLE or not names <= atom.names:
                continue
            if (
                entries
                and atom.kind is Kind.SUM
                and not any(a.kind is Kind.MEAN for a in zero.deep_atoms())
            ):
                continue
            line = linear_in(zero, atom)
            if line and facts().nonzero(line[0]) and _isolates(atom, line, bool(own), entries):
                options.append((_priority(atom, line[0]), atom, line))
        if options:
            _, atom, (slope, rest) = min(options, key=lambda option: option[0])
            self.atoms.append(AtomRule(atom, -rest * reciprocal(slope), own))
            return True
        if own or entries:
            return False
        lead = max(
            zero.terms, key=lambda m: (sum(e for _, e in m), sorted((a.rank, e) for a, e in m))
        )
        if lead:
            self.monomials.append(
                (lead, as_poly(lead) - zero * reciprocal(as_poly(()) * zero.terms[lead]))
            )
        return bool(lead)

    def apply(self, poly: Poly) -> Poly:
        for _ in range(_PASSES):
            before = poly
            for rule in self.atoms:
                names = rule.atom.names.difference(i.name for i in rule.patterns)
                poly = replace_atoms(poly, rule.image, names)
            if self.monomials:
                poly = rewrite(poly, self._reduced, lambda atom: atom.kind is not Kind.INDEX)
            if poly == before:
                break
            self.used = True
        return poly

    def _reduced(self, poly: Poly) -> Poly:
        def of_monomial(monomial: Monomial) -> Poly:
            powers = dict(monomial)
            for lead, value in self.monomials:
                if all(powers.get(atom, 0) >= e > 0 for atom, e in lead):
                    spend(5)
                    return self._reduced(term([*monomial, *((a, -e) for a, e in lead)]) * value)
            return as_poly(monomial)

        return linearly(poly, of_monomial)


def _isolates(atom: Atom, line: tuple[Poly, Poly], general: bool, entries: bool) -> bool:
    others = [a for part in line for a in part.deep_atoms()]
    if atom in others:
        return False
    twins = [a for a in others if a.head is atom.head]
    if atom.kind is not Kind.VARIABLE:
        # A rule for every entry of a matrix must not bring that matrix back.
        fixed = len(atom.args) - len(atom.head.axes)
        return not general or all(a.args[:fixed] != atom.args[:fixed] for a in twins)
    if entries and (facts().properties.get(atom.head.name) or len(set(atom.args)) < len(atom.args)):
        return False
    # A recursion is solved for its latest member.
    is_member = len(atom.args) > len(atom.head.axes)
    return not general or all(
        is_member and ((atom.args[0] - a.args[0]).value or 0) > 0 for a in twins
    )


def _priority(atom: Atom, slope: Poly) -> tuple[int, bool, int, int]:
    kind = _PREFERENCE.index(atom.kind) if atom.kind in _PREFERENCE else len(_PREFERENCE)
    weight = sum(
        abs(int(e)) for a in atom.poly.deep_atoms() for p in a.args for m in p.terms for _, e in m
    )
    return kind, slope.value is None, -weight, atom.rank
