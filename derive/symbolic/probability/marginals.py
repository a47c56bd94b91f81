"""Atoms for the marginals of an arbitrary density. A conditional is a ratio of two of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from derive.symbolic.form.derivative import Derivation
from derive.symbolic.form.poly import ONE, ZERO, Atom, Head, Kind, Poly, Unsupported, total
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.substitute import opened
from derive.symbolic.form.sums import summed
from derive.symbolic.form.tensors import ordered
from derive.symbolic.probability.integrals import Integrals
from derive.symbolic.probability.runs import (
    Run,
    Runs,
    common,
    doubting,
    ends_of,
    from_ends,
    is_proper,
    is_within,
    joined,
    minus,
)
from derive.symbolic.probability.variables import Density
from derive.tree import Expr, Op, build

# What a derivative is by (a variable's name or a parameter's number), and the entry's indices.
Slope = tuple[str, tuple[Poly, ...]]


@dataclass(frozen=True)
class Marginal:
    """The density of `own` under one member of a line, or a derivative of it."""

    line: int
    name: str
    member: tuple[Poly, ...]
    own: Runs
    given: Runs
    parameters: tuple[Poly, ...]
    slopes: tuple[Slope, ...] = ()


@dataclass(frozen=True)
class Independence:
    """Under this member of a line, `left` is independent of `right` given `given`."""

    line: int
    member: tuple[Poly, ...]
    parameters: tuple[Poly, ...]
    left: Runs
    right: Runs
    given: Runs


@dataclass(frozen=True)
class _Layout(Density):
    """How an atom's arguments spell a `Marginal`."""

    marginals: Marginals
    line: int
    name: str
    members: int
    own_names: tuple[str, ...]
    given_names: tuple[str, ...]
    parameters: int
    slopes: tuple[tuple[str, int], ...]

    def read(self, args: Sequence[Poly]) -> Marginal:
        counts = [self.members, 2 * len(self.own_names), 2 * len(self.given_names), self.parameters]
        counts += [count for _, count in self.slopes]
        stops = accumulate(counts)
        member, own, given, parameters, *entries = (
            tuple(args[stop - count : stop]) for count, stop in zip(counts, stops, strict=True)
        )
        runs = from_ends(self.own_names, own), from_ends(self.given_names, given)
        slopes = tuple((by, entry) for (by, _), entry in zip(self.slopes, entries, strict=True))
        return Marginal(self.line, self.name, member, *runs, parameters, slopes)

    def own(self, atom: Atom) -> Runs:
        return self.read(atom.args).own

    def given(self, atom: Atom) -> Runs:
        return self.read(atom.args).given

    def fixed(self, atom: Atom) -> frozenset[str]:
        return frozenset(by for by, _ in self.slopes)

    def keeping(self, atom: Atom, runs: Runs) -> Poly:
        return self.marginals.of(replace(self.read(atom.args), own=runs))


def marginal_of(atom: Atom) -> Marginal | None:
    layout = atom.head.payload
    return layout.read(atom.args) if isinstance(layout, _Layout) else None


class Marginals:
    """`entry` gives a general entry of one member of a variable, and its indices."""

    def __init__(
        self, integrals: Integrals, entry: Callable[[Run], tuple[Poly, list[Poly]]]
    ) -> None:
        self.integrals, self.variables, self.entry = integrals, integrals.variables, entry
        self.independences: list[Independence] = []
        self._heads: dict[_Layout, Head] = {}
        self._factoring: list[Marginal] = []

    def of(self, marginal: Marginal) -> Poly:
        with doubting():
            if not all(map(is_proper, marginal.own + marginal.given)):
                return self._atom(marginal)
        marginal = replace(marginal, own=joined(marginal.own), given=joined(marginal.given))
        if not marginal.own:
            return ZERO if marginal.slopes else ONE
        if not marginal.slopes and marginal not in self._factoring:
            self._factoring.append(marginal)
            try:
                if (factored := next(self._factored(marginal), None)) is not None:
                    return factored
            finally:
                self._factoring.pop()
        return self._atom(marginal)

    def _factored(self, marginal: Marginal) -> Iterator[Poly]:
        """p(a, b) = ∫ p(a, c) p(b, c) / p(c) dc, by each independence that applies."""
        found = []
        for rule in self.independences:
            if rule != replace(
                rule, line=marginal.line, member=marginal.member, parameters=marginal.parameters
            ):
                continue
            with doubting():
                is_inside = is_within(marginal.own, rule.left + rule.right + rule.given)
                left, right = (common(side, marginal.own) for side in (rule.left, rule.right))
                missing = minus(rule.given, marginal.own)
            if is_inside and left and right and missing is not None:
                found.append((left, right, rule.given, missing))
        for left, right, given, missing in sorted(found, key=lambda each: len(each[3])):
            a, b, c = (self.of(replace(marginal, own=part + given)) for part in (left, right, ()))
            yield self.integrals.of(a * b * reciprocal(c), missing)

    def _atom(self, marginal: Marginal) -> Poly:
        slopes = sorted(marginal.slopes, key=lambda slope: slope[0])
        layout = _Layout(
            self,
            marginal.line,
            marginal.name,
            len(marginal.member),
            tuple(run.name for run in marginal.own),
            tuple(run.name for run in marginal.given),
            len(marginal.parameters),
            tuple((by, len(entry)) for by, entry in slopes),
        )
        entries = [i for _, entry in slopes for i in entry]
        runs = marginal.own + marginal.given
        return ordered(
            self._head(layout), [*marginal.member, *ends_of(runs), *marginal.parameters, *entries]
        )

    def _head(self, layout: _Layout) -> Head:
        if layout not in self._heads:
            names = {*layout.own_names, *layout.given_names}
            roles: list[int] = []  # derivatives by the same vector commute
            for by, count in layout.slopes:
                first = layout.slopes.index((by, count))
                roles += [-1 - first] if count == 1 else range(len(roles), len(roles) + count)
            self._heads[layout] = Head(
                Kind.DENSITY,
                f"{layout.name}{layout.line}{layout.own_names}{layout.slopes or ''}",
                build=lambda args: self.of(layout.read(args)),
                roles=tuple(roles),
                depends=self.variables.range_names(names) | names | {layout.name},
                payload=layout,
                positive=not layout.slopes,
                derivative=lambda atom, by: self._derivative(layout.read(atom.args), by),
                render=lambda atom, render: self._rendered(layout.read(atom.args), render),
            )
        return self._heads[layout]

    def _derivative(self, marginal: Marginal, derivation: Derivation) -> Poly:
        runs = marginal.own + marginal.given
        moving = [run for run in runs if run.name == derivation.name]
        hidden = self.variables.range_names(run.name for run in runs).union(
            *(end.names for end in (*ends_of(runs), *marginal.member))
        )
        if derivation.name in hidden or any(r.first != r.last for r in moving) or moving[1:]:
            raise Unsupported("a derivative of a density by this variable")
        inputs = [(run.name, *self.entry(run)) for run in moving]
        for number, parameter in enumerate(marginal.parameters):
            if parameter.atom and parameter.is_a(Kind.MATRIX):
                value, bound = opened(parameter.atom)
                inputs.append((str(number), value, [i for i in bound if i.args[0] != i.args[1]]))
            else:
                inputs.append((str(number), parameter, []))
        return total(
            summed(
                self.of(replace(marginal, slopes=(*marginal.slopes, (by, tuple(bound))))) * d, bound
            )
            for by, value, bound in inputs
            if (d := derivation.of(value))
        )

    def _rendered(self, marginal: Marginal, render: Callable[[Poly], Expr]) -> Expr:
        if marginal.slopes:
            raise Unsupported("no notation for this")
        sides = (self.variables.rendered(runs, render) for runs in (marginal.own, marginal.given))
        parameters = build.group(*map(render, marginal.parameters))
        return Expr(Op.DENSITY, (*sides, parameters), name=marginal.name)
