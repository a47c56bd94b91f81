"""Conditional expectations: by Bayes' rule for one unknown, or by conditioning a joint normal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from derive.symbolic.form.linalg import inverse
from derive.symbolic.form.matrices import ONLY, Matrix, blocks, from_entries, kept
from derive.symbolic.form.poly import Atom, Kind, Poly, Rational, Unsupported, split, total
from derive.symbolic.form.scalars import exp, reciprocal
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.moments.expectation import Joint, RandomVariable
from derive.symbolic.moments.gaussian import column, entry_of, isserlis, kernel, under_sums
from derive.symbolic.moments.integrals import integral, new_variable

Mean = Callable[[Poly], Poly]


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
        self.known = mentioned if whole else frozenset()
        reach = mentioned.union(*(joint.variables[name].depends for name in mentioned))
        self.involved = [v for name, v in joint.variables.items() if name in reach]
        self.unknown = [v for v in self.involved if v.head.name not in self.known]
        self._mean: Mean | None = None

    def _partly(self, poly: Poly) -> Poly:
        return self.joint.given(poly, frozenset(v.head.name for v in self.involved))

    def mean(self, poly: Poly) -> Poly:
        poly = self._partly(poly)
        if not any(v.head.name in poly.names for v in self.unknown):
            return poly
        if self._mean is None:
            self._mean = self._solve()
        return self._mean(poly)

    def _solve(self) -> Mean:
        if any(v.law is None for v in self.involved):
            raise Unsupported("a condition on an arbitrary random variable")
        products = any(len(block) > 1 for value in self.values for block in value.rows)
        try:
            if not products:
                return self._by_regression()
        except Unsupported:
            pass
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
            if variable.ranges or (law := variable.law(())).name != "normal":
                raise Unsupported("not jointly normal")
            if not (self._is_affine(law.parameters[0]) and self._is_affine(law.parameters[1], 0)):
                raise Unsupported("not jointly normal")
        seen = kept(blocks([[value] for value in self.values]))
        prior = self.joint.mean
        spread = covariance(prior, seen, seen)
        if not self._is_affine(seen) or not (self.known or may_invert(spread)):
            raise Unsupported("not a regular linear observation")
        precision, surprise = inverse(spread, definite=True), kept(seen - seen.map(prior))
        unknown = {v.head.name: column(v.head) for v in self.unknown}
        cross = cache(lambda name: covariance(prior, unknown[name], seen))
        gain = cache(lambda name: kept(cross(name) @ precision))
        centre = cache(lambda name: kept(unknown[name].map(prior) + gain(name) @ surprise))

        @cache
        def between(a: str, b: str) -> Matrix:
            return kept(covariance(prior, unknown[a], unknown[b]) - gain(a) @ cross(b).T)

        return _normal(set(unknown), centre, between)

    def _by_bayes(self, variable: RandomVariable) -> Mean:
        assert variable.law
        head, law, parts = variable.head, variable.law(()), []
        for other in self.involved:
            assert other.law
            if other is variable or head.name in other.depends:
                member = tuple(other.any_member())
                own = other.law(member)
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


def _normal(
    names: set[str], centre: Callable[[str], Matrix], between: Callable[[str, str], Matrix]
) -> Mean:
    def mean(atom: Atom) -> Poly:
        return entry_of(centre(atom.head.name), atom)

    def spread(a: Atom, b: Atom) -> Poly:
        return entry_of(between(a.head.name, b.head.name), a, b)

    return lambda poly: under_sums(poly, names, lambda m: isserlis(m, mean, spread))


def _degree(atom: Atom, of: Callable[[Poly], float]) -> float:
    return 1 if atom.kind is Kind.VARIABLE else of(atom.args[0]) if atom.kind is Kind.SUM else 2


def _size(exponent: Rational) -> int:
    return 1 if exponent == 1 else 2
