"""Conditional expectations: by Bayes' rule for one unknown, or by conditioning a joint normal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations

from derive.symbolic.form.linalg import inverse
from derive.symbolic.form.matrices import ONLY, Matrix, blocks, from_entries, kept
from derive.symbolic.form.poly import Atom, Head, Kind, Poly, Rational, Unsupported, split, total
from derive.symbolic.form.scalars import exp, reciprocal
from derive.symbolic.form.scope import facts, without_continuity
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.moments.expectation import Joint, Member, RandomVariable, refuse_own_indices
from derive.symbolic.moments.gaussian import column, entry_of, isserlis, kernel, under_sums
from derive.symbolic.moments.integrals import integral, new_variable
from derive.symbolic.moments.laws import Distribution

Mean = Callable[[Poly], Poly]
Draw = tuple[Head, Member]


def covariance(mean: Mean, a: Matrix, b: Matrix) -> Matrix:
    left, right = kept(a.map(mean)), kept(b.map(mean))
    return kept(
        from_entries(
            a.rows,
            b.rows,
            lambda r, c: (
                mean(a.entry(r, ONLY) * b.entry(c, ONLY))
                - left.entry(r, ONLY) * right.entry(c, ONLY)
            ),
        )
    )


class Posterior:
    """The law given some whole variables, or else given the values of some expressions."""

    def __init__(
        self, joint: Joint, mentioned: frozenset[str], values: Sequence[Matrix], whole: bool
    ) -> None:
        self.joint, self.values = joint, values
        entries = [(e.atom, r.indices + c.indices) for v in values for e, r, c in v.entries()]
        draws = [
            (a, places)
            for a, places in entries
            if a and a.kind is Kind.VARIABLE and a.head.name in mentioned
        ]
        # What is observed: single entries, and draws whose entries all are.
        self.seen: set[Atom | Draw] = {
            _draw(a) if _is_general(a, places) else a for a, places in draws
        }
        # Distinct draws have a definite covariance, since each has noise of its own.
        self.regular = whole or (
            len(draws) == len(entries)
            and all(not places or _is_general(a, places) for a, places in draws)
            and all(
                a != b or any(map(_differ, i, j))
                for (a, i), (b, j) in combinations((_draw(a) for a, _ in draws), 2)
            )
        )
        self.known = mentioned if whole else frozenset()
        reach = mentioned.union(*(joint.variables[name].depends for name in mentioned))
        self.involved = [v for name, v in joint.variables.items() if name in reach]
        self.unknown = [v for v in self.involved if v.head.name not in self.known]
        self._mean: Mean | None = None

    def _partly(self, poly: Poly) -> Poly:
        return self.joint.given(poly, frozenset(v.head.name for v in self.involved))

    def mean(self, poly: Poly) -> Poly:
        poly = self._partly(poly)
        unknown = {v.head: v for v in self.unknown}
        if all(
            a.head in unknown and (a in self.seen or _draw(a) in self.seen)
            for a in poly.deep_atoms()
            if a.head.depends & {head.name for head in unknown}
        ):
            return poly
        if self._mean is None:
            self._mean = self._solve()
        return self._mean(poly)

    def _solve(self) -> Mean:
        if any(v.law is None for v in self.involved):
            raise Unsupported("a condition on an arbitrary random variable")
        products = any(len(block) > 1 for value in self.values for block in value.rows)
        on_families = any(v.ranges and v.head.name in self.known for v in self.involved)
        if not products and not on_families:
            with suppress(Unsupported):
                return self._by_regression()
        if not self.known or len(self.unknown) > 1 or self.unknown[0].ranges:
            raise Unsupported("this posterior has no known form")
        return self._by_bayes(self.unknown[0])

    def _is_affine(self, matrix: Matrix, degree: int = 1) -> bool:
        names = set(self.joint.variables)

        def of(poly: Poly) -> float:
            inside = [split(monomial, names)[0] for monomial in poly.terms]
            return max((sum(_degree(a, of) * _size(e) for a, e in m) for m in inside), default=0)

        return all(of(entry) <= degree for entry, _, _ in matrix.entries())

    def _by_regression(self) -> Mean:
        for variable in self.involved:
            assert variable.law
            if (
                variable.chain
                or (law := variable.law(tuple(variable.any_member()))).name != "normal"
            ):
                raise Unsupported("not jointly normal")
            self.regular = self.regular and _has_density(law)
            if not (self._is_affine(law.parameters[0]) and self._is_affine(law.parameters[1], 0)):
                raise Unsupported("not jointly normal")
        seen = kept(blocks([[value] for value in self.values]))
        prior = self.joint.mean
        spread = covariance(prior, seen, seen)
        if not self._is_affine(seen) or not (self.regular or _is_regular(spread)):
            raise Unsupported("not a regular linear observation")
        precision, surprise = inverse(spread, definite=True), kept(seen - seen.map(prior))
        cross = cache(lambda draw: covariance(prior, column(*draw), seen))
        gain = cache(lambda draw: kept(cross(draw) @ precision))
        centre = cache(lambda draw: kept(column(*draw).map(prior) + gain(draw) @ surprise))

        @cache
        def between(a: Draw, b: Draw) -> Matrix:
            return kept(covariance(prior, column(*a), column(*b)) - gain(a) @ cross(b).T)

        return _normal({v.head.name for v in self.unknown}, centre, between)

    def _by_bayes(self, variable: RandomVariable) -> Mean:
        assert variable.law
        head, law, parts = variable.head, variable.law(()), []
        for other in self.involved:
            assert other.law
            if other is variable or head.name in other.depends:
                member = tuple(other.any_member())
                own = other.law(member)
                if not _has_density(own):
                    raise Unsupported("a normal law that may have no density")
                if any(end and head.name in end.names for end in own.support):
                    raise Unsupported("a range that depends on the unknown")
                parts.append(summed(own.log_density(column(other.head, member)), member))
        exponent = total(parts).select(lambda m: bool(split(m, {head.name})[0]))
        if law.name == "normal":
            found = kernel(exponent, head)
            return _normal({head.name}, lambda _: found.mean, lambda *_: found.covariance)
        if law.family.moment:
            raise Unsupported("this posterior has no known form")
        x = new_variable(*law.support)
        weight = exp(substitute(exponent, {head.name: x}))
        scale = reciprocal(integral(weight, x, *law.support))
        return lambda p: integral(substitute(p, {head.name: x}) * weight, x, *law.support) * scale


def _has_density(law: Distribution) -> bool:
    with suppress(Unsupported), without_continuity():
        law.require_density()
        return True
    return False


def _is_regular(spread: Matrix) -> bool:
    """A conditional mean jumps where the observation loses rank, so continuity is of no help."""
    with without_continuity():
        return may_invert(spread) or facts().is_definite(spread)


def _normal(
    names: set[str], centre: Callable[[Draw], Matrix], between: Callable[[Draw, Draw], Matrix]
) -> Mean:
    def mean(atom: Atom) -> Poly:
        return entry_of(centre(_draw(atom)), atom)

    def spread(a: Atom, b: Atom) -> Poly:
        return entry_of(between(_draw(a), _draw(b)), a, b)

    def of(poly: Poly) -> Poly:
        refuse_own_indices(poly, names)
        return under_sums(poly, names, lambda m: isserlis(m, mean, spread))

    return of


def _draw(atom: Atom) -> Draw:
    return atom.head, atom.args[: len(atom.args) - len(atom.head.axes)]


def _is_general(atom: Atom, places: tuple[Poly, ...]) -> bool:
    """Whether it runs through all the entries of its draw, as these indices do."""
    own = atom.args[len(atom.args) - len(atom.head.axes) :]
    if len(own) != len(places) or set(own) != set(places):
        return False
    return all(i.args[1] == size for i, size in zip(own, atom.head.axes, strict=True))


def _differ(i: Poly, j: Poly) -> bool:
    return facts().nonzero(i - j)


def _degree(atom: Atom, of: Callable[[Poly], float]) -> float:
    return 1 if atom.kind is Kind.VARIABLE else of(atom.args[0]) if atom.kind is Kind.SUM else 2


def _size(exponent: Rational) -> int:
    return 1 if exponent == 1 else 2
