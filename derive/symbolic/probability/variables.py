"""The variables that densities are of, and which of them a normal form depends on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from derive.symbolic.form.poly import ONE, Atom, Kind, Poly, linear_in
from derive.symbolic.form.substitute import substitute
from derive.symbolic.probability.runs import Run, Runs, doubting, from_ends, may_meet, minus
from derive.tree import Expr, Op, Shape, build


@dataclass(frozen=True)
class Domain:
    """A variable's members, and the range that each of them takes."""

    members: Run
    is_family: bool
    is_discrete: bool
    low: Poly | None
    high: Poly | None
    shape: Shape


class Density(ABC):
    """The payload of a DENSITY atom: it integrates to 1 over its `own` variables."""

    @abstractmethod
    def own(self, atom: Atom) -> Runs: ...

    @abstractmethod
    def given(self, atom: Atom) -> Runs:
        """The conditions that its arguments do not show."""

    @abstractmethod
    def fixed(self, atom: Atom) -> frozenset[str]:
        """The names of own variables that it cannot be integrated over."""

    @abstractmethod
    def keeping(self, atom: Atom, runs: Runs) -> Poly:
        """Its integral over all own variables but these."""


def density_of(atom: Atom) -> Density | None:
    return atom.head.payload if isinstance(atom.head.payload, Density) else None


def over_of(integral: Atom) -> Runs:
    assert isinstance(integral.head.payload, tuple)
    return from_ends(integral.head.payload, integral.args)


class Variables:
    def __init__(self, domains: Mapping[str, Domain]) -> None:
        self.domains = domains
        self._uses: dict[Atom, list[Run]] = {}

    def rendered(self, runs: Runs, render: Callable[[Poly], Expr]) -> Expr:
        def item(run: Run) -> Expr:
            domain = self.domains[run.name]
            if not domain.is_family or run.first == run.last:
                return build.symbol(run.name, domain.shape, *[render(run.first)] * domain.is_family)
            return Expr(Op.SLICE, map(render, (run.first, run.last)), domain.shape, run.name)

        return build.group(*map(item, runs))

    def range_names(self, names: Iterable[str]) -> frozenset[str]:
        """What the ranges of these variables depend on."""
        ends = (end for name in names for end in (self.domains[name].low, self.domains[name].high))
        return frozenset[str]().union(*(end.names for end in ends if end))

    def uses(self, *polys: Poly) -> list[Run]:
        """Runs, which may overlap, that hold every free variable of these."""
        runs = (run for poly in polys for atom in poly.atoms() for run in self._of_atom(atom))
        return list(dict.fromkeys(runs))

    def touches(self, atom: Atom, over: Runs) -> bool:
        return may_meet(self._of_atom(atom), over)

    def _of_atom(self, atom: Atom) -> list[Run]:
        if self.domains.keys().isdisjoint(atom.names):
            return []
        if atom not in self._uses:
            self._uses[atom] = list(self._find(atom))
        return self._uses[atom]

    def _find(self, atom: Atom) -> Iterator[Run]:
        head, args = atom.head, atom.args
        if head.binds or atom.kind is Kind.PRODUCT:
            runs = self.uses(args[0])
            for index in args[1:]:
                runs = self.swept(runs, index, *index.args)
            yield from (*runs, *self.uses(*args[1:]))
        elif atom.kind is Kind.INTEGRAL:
            over = over_of(atom)
            for run in self.uses(*args):
                yield from self._without(run, over)
        else:
            yield from self.uses(*args)
            if density := density_of(atom):
                yield from (*density.own(atom), *density.given(atom))
            elif atom.kind is Kind.VARIABLE and head.name in self.domains:
                member = args[0] if self.domains[head.name].is_family else ONE
                yield Run(head.name, member, member)
            else:
                yield from (d.members for name, d in self.domains.items() if name in head.depends)

    @staticmethod
    def _without(run: Run, over: Runs) -> Runs:
        with doubting():
            exact = minus((run,), over)
        return (run,) if exact is None else exact

    def swept(self, runs: Iterable[Run], index: Poly, first: Poly, last: Poly) -> list[Run]:
        """Runs that hold these, as the index goes from `first` to `last`."""

        def extreme(end: Poly, rising: Poly, falling: Poly) -> Poly | None:
            assert index.atom
            if index.name not in end.names:
                return end
            line = linear_in(end, index.atom)
            if not line or (slope := line[0].value) is None or index.name in line[1].names:
                return None
            return substitute(end, {index.name: rising if slope > 0 else falling})

        result = []
        for run in runs:
            low, high = extreme(run.first, first, last), extreme(run.last, last, first)
            whole = self.domains[run.name].members
            result.append(whole if low is None or high is None else Run(run.name, low, high))
        return result
