"""Sums and integrals over the whole range of some variables, in normal form.

An integral is linear, its barren variables are summed out, and what is left is one atom for each
connected part. Every integral is taken to converge, so the order of integration is free.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from derive.symbolic.form.derivative import Derivation
from derive.symbolic.form.poly import (
    Atom,
    Factor,
    Head,
    Kind,
    Monomial,
    Poly,
    Rational,
    Unsupported,
    as_poly,
    is_natural,
    linearly,
    product,
    term,
)
from derive.symbolic.form.scalars import power
from derive.symbolic.form.scope import current, facts, index, spend
from derive.symbolic.form.substitute import opened, substitute
from derive.symbolic.form.sums import length, summed
from derive.symbolic.probability.barren import summed_out
from derive.symbolic.probability.products import (
    as_exponentials,
    merged,
    part_of,
    product_of,
    with_logarithms_split,
)
from derive.symbolic.probability.runs import (
    Run,
    Runs,
    at_most,
    common,
    doubt,
    doubting,
    ends_of,
    from_ends,
    is_proper,
    is_within,
    joined,
    may_meet,
    minus,
)
from derive.symbolic.probability.variables import Variables, over_of
from derive.tree import Expr, Op

_LONGEST_SPLIT = 6


class Integrals:
    """`evaluate` may give an integral that is left a closed form."""

    def __init__(
        self, variables: Variables, evaluate: Callable[[Monomial, Runs], Poly | None]
    ) -> None:
        self.variables, self.evaluate = variables, evaluate
        self._heads: dict[tuple[tuple[str, ...], frozenset[str], bool], Head] = {}
        self._first_seen: dict[tuple[Poly, Runs], Poly] = {}

    def of(self, body: Poly, over: Sequence[Run]) -> Poly:
        if not all(map(is_proper, over)):
            raise Unsupported("a slice that may run downward")
        if not (runs := joined(over)):
            return body
        return linearly(with_logarithms_split(body), lambda m: self._of_monomial(m, runs))

    def _of_monomial(self, monomial: Monomial, over: Runs) -> Poly:
        inside = tuple(f for f in monomial if self.variables.touches(f[0], over))
        memo, key = current().memo, (self, inside, over)
        if key not in memo:
            spend(5)
            with doubting() as doubts:
                memo[key] = self._simplified(inside, over), doubts
        result: Poly = memo[key][0]
        doubt(*memo[key][1])
        return result * as_poly(tuple(f for f in monomial if f not in inside))

    def _simplified(self, monomial: Monomial, over: Runs) -> Poly:
        if (whole := merged(monomial)) != as_poly(monomial):
            if (reduced := self._reduced(whole, over)) is not None:
                return reduced
            if len(whole.terms) != 1:
                return self.of(whole, over)
            ((monomial, scale),) = whole.terms.items()
            return self._irreducible(monomial, over) * scale
        reduced = self._reduced(whole, over)
        return self._irreducible(monomial, over) if reduced is None else reduced

    def _reduced(self, body: Poly, over: Runs) -> Poly | None:
        if len(body.terms) != 1:
            return None
        ((monomial, scale),) = body.terms.items()
        for rule in (self._through_sum, self._summed_out, self._cancelled, self._flattened):
            if (result := rule(monomial, over)) is not None:
                return result * scale
        return None

    def _through_sum(self, monomial: Monomial, over: Runs) -> Poly | None:
        for atom, e in monomial:
            if atom.kind is Kind.SUM and is_natural(e):
                body, bound = opened(atom)
                if not may_meet(self.variables.uses(*bound), over):
                    return self._sum(body * term([*monomial, (atom, -1)]), bound, over)
        return None

    def _sum(self, body: Poly, bound: list[Poly], over: Runs, peels: int = 2) -> Poly:
        """A term at an end of the range may differ from the others, and is then taken apart."""
        with doubting() as doubts:
            inner = self.of(body, over)
        for i in bound if peels else ():
            first, last = i.args
            for end, narrower in ((first, index(last, first + 1)), (last, index(last - 1, first))):
                own = (substitute(gap, {i.name: narrower}) for gap in doubts if i.name in gap.names)
                if any(map(facts().nonnegative, own)) and at_most(first, last):
                    others = [j for j in bound if j is not i]
                    one = self._sum(substitute(body, {i.name: end}), others, over, peels - 1)
                    rest = substitute(body, {i.name: narrower})
                    return one + self._sum(rest, [narrower, *others], over, peels - 1)
        doubt(*doubts)
        return summed(inner, bound)

    def _summed_out(self, monomial: Monomial, over: Runs) -> Poly | None:
        found = summed_out(monomial, over, self.variables)
        return None if found is None else self.of(*found)

    def _cancelled(self, monomial: Monomial, over: Runs) -> Poly | None:
        """Integrate first over the variables of an integral that divides, if that gives it."""
        for atom, e in monomial:
            if atom.kind is Kind.INTEGRAL and e < 0:
                inner = over_of(atom)
                if is_within(inner, over) and (left := minus(over, inner)):
                    result = self.of(as_poly(monomial), inner)
                    if all(dict(m).get(atom, 0) > e for m in result.terms):
                        return self.of(result, left)
        return None

    def _flattened(self, monomial: Monomial, over: Runs) -> Poly | None:
        for atom, e in monomial:
            if atom.kind is Kind.INTEGRAL and e == 1:
                inner, rest = over_of(atom), term([*monomial, (atom, -1)])
                is_free = not may_meet(inner, [*over, *self.variables.uses(rest)])
                if is_free and all(map(is_proper, inner)):
                    return self.of(rest * atom.args[-1], [*over, *inner])
        return None

    def _irreducible(self, monomial: Monomial, over: Runs) -> Poly:
        pieces = [piece for run in over for piece in _members(run)]
        factors = [f for atom, e in monomial for f in self._cut(atom, e, pieces)]
        groups: list[tuple[list[Run], list[Factor]]] = [([piece], []) for piece in pieces]
        free: list[Factor] = []
        for factor in factors:
            met = [g for g in groups if self.variables.touches(factor[0], tuple(g[0]))]
            groups = [g for g in groups if g not in met]
            if met:
                runs, inside = [r for g in met for r in g[0]], [f for g in met for f in g[1]]
                groups.append((runs, [*inside, factor]))
            else:
                free.append(factor)
        if len(groups) > 1 or free:
            return term(free) * product(self.of(term(inside), runs) for runs, inside in groups)
        for rule in (self._member_by_member, self.evaluate):
            if (result := rule(monomial, over)) is not None:
                return result
        body = as_poly(monomial)
        return self._first_seen.setdefault((as_exponentials(body), over), self._atom(body, over))

    def _cut(self, atom: Atom, e: Rational, pieces: list[Run]) -> Iterator[Factor]:
        """A product in parts, so that each touches as few of the `pieces` as it can."""
        parts = [atom.poly]
        if atom.kind is Kind.PRODUCT and facts().nonnegative(length(atom.args[1])):
            ranges = [Run("", *atom.args[1].args)]
            for piece in pieces:
                if touching := self._touching(atom, piece):
                    cuts = [(common([r], [touching]), minus([r], [touching])) for r in ranges]
                    ranges = [
                        part
                        for r, (a, b) in zip(ranges, cuts, strict=True)
                        for part in ((r,) if a is None or b is None else a + b)
                    ]
            parts = [part_of(atom, run.first, run.last) for run in ranges]
        whole = power(product(parts), e)
        yield from next(iter(whole.terms)) if [*whole.terms.values()] == [1] else [(atom, e)]

    def _offsets(self, atom: Atom, name: str) -> list[int] | None:
        """Which members of a family the factor at index i of a product uses, less i."""
        runs = (run for run in self.variables.uses(atom.args[0]) if run.name == name)
        values = [(end - atom.args[1]).value for end in ends_of(runs)]
        offsets = [value for value in values if isinstance(value, int)]
        return offsets if len(offsets) == len(values) else None

    def _touching(self, atom: Atom, piece: Run) -> Run | None:
        offsets = self._offsets(atom, piece.name)
        return Run("", piece.first - max(offsets), piece.last - min(offsets)) if offsets else None

    def _member_by_member(self, monomial: Monomial, over: Runs) -> Poly | None:
        """The integral of a product of factors that share no variable is a product of integrals."""
        if not monomial or any(atom.kind is not Kind.PRODUCT for atom, _ in monomial):
            return None
        ends = {atom.args[1].args for atom, _ in monomial}
        is_plain = all(
            (offsets := self._offsets(atom, run.name)) is not None and not any(offsets)
            for atom, _ in monomial
            for run in over
        )
        if not is_plain or len(ends) > 1 or {(run.first, run.last) for run in over} != ends:
            return None
        i = index(over[0].last, over[0].first)
        factors = (power(substitute(a.args[0], {a.args[1].name: i}), e) for a, e in monomial)
        return product_of(self.of(product(factors), [Run(run.name, i, i) for run in over]), i)

    def _atom(self, body: Poly, over: Runs) -> Poly:
        names, domains = tuple(run.name for run in over), self.variables.domains
        hides = frozenset(name for name in names if not domains[name].is_family)
        # A substitution for another variable could be captured, so `depends` forbids it.
        depends = (frozenset(domains) & body.names | set(names)) - hides
        depends |= self.variables.range_names(names)
        key = (names, depends, facts().positive(body))
        if key not in self._heads:
            self._heads[key] = Head(
                Kind.INTEGRAL,
                " ".join(("∫", *names)),
                build=lambda args: self._rebuilt(args[-1], from_ends(names, args)),
                depends=depends,
                hides=hides,
                payload=names,
                positive=key[2],
                derivative=self._derivative,
                render=self._rendered,
            )
        return self._heads[key].atom(*ends_of(over), body).poly

    def _rebuilt(self, body: Poly, over: Runs) -> Poly:
        # A sum may be widened past its ends, to terms that cancel and so may be anything.
        with doubting():
            return self.of(body, over) if all(map(is_proper, over)) else self._atom(body, over)

    def _rendered(self, atom: Atom, render: Callable[[Poly], Expr]) -> Expr:
        over = over_of(atom)
        is_sum = all(self.variables.domains[run.name].is_discrete for run in over)
        parts = render(atom.args[-1]), self.variables.rendered(over, render)
        return Expr(Op.TOTAL, parts, name="sum" if is_sum else "")

    def _derivative(self, atom: Atom, derivation: Derivation) -> Poly:
        over = over_of(atom)
        names = {run.name for run in over}
        if derivation.name in names | self.variables.range_names(names):
            raise Unsupported("a derivative that moves the range of an integral")
        if _has_moving_break(atom.args[-1], derivation.name, names):
            raise Unsupported("a derivative that moves a jump or a pole of an integrand")
        return self.of(derivation.of(atom.args[-1]), over)


def _has_moving_break(body: Poly, name: str, over: set[str]) -> bool:
    """Whether the integrand may jump or blow up at a place that depends on this variable."""
    return any(
        atom.kind in (Kind.NEGATIVE, Kind.FLIP, Kind.DELTA)
        or (e < 0 and not facts().nonzero(atom.poly))
        or any(_has_moving_break(arg, name, over) for arg in atom.args)
        for monomial in body.terms
        for atom, e in monomial
        if name in atom.names and not over.isdisjoint(atom.names)
    )


def _members(run: Run) -> list[Run]:
    count = run.length.value
    if not isinstance(count, int) or count > _LONGEST_SPLIT:
        return [run]
    return [Run(run.name, run.first + k, run.first + k) for k in range(count)]
