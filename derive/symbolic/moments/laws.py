"""A named law with its parameters: its support, its density and its moments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from derive.symbolic.form.matrices import (
    UNIT,
    Matrix,
    scalar,
    size,
)
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    constant,
    total,
)
from derive.symbolic.form.scalars import exp
from derive.symbolic.form.scope import facts
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import substitute
from derive.symbolic.moments.charts import Chart, Map, charted_mean, log_weight
from derive.symbolic.moments.counts import Count
from derive.symbolic.moments.families import FAMILIES
from derive.symbolic.moments.family import Family
from derive.symbolic.moments.integrals import Limit, integral, new_variable
from derive.tree import Property
from derive.tree.laws import DISCRETE, LAWS, End, Own, Range

Support = tuple[Limit, Limit]


def _may_degenerate(atom: Atom) -> bool:
    """Whether it is random, or an entry of a matrix that is only semidefinite."""
    if atom.kind is not Kind.VARIABLE:
        return atom.kind in (Kind.MEAN, Kind.OPAQUE)
    known = facts().properties.get(atom.head.name, frozenset())
    is_singular = Property.POSITIVE_SEMIDEFINITE in known and Property.INVERTIBLE not in known
    return is_singular or atom.head.name not in facts().parameters


@dataclass(frozen=True)
class Distribution:
    name: str
    parameters: tuple[Matrix, ...]

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    def _taken(self, *values: Matrix) -> list[Matrix] | list[Poly]:
        return list(values) if self.family.takes_vectors else [value.scalar for value in values]

    @property
    def is_positive(self) -> bool:
        """Whether no outcome is impossible, or none need be by continuity."""
        if not LAWS[self.name].has_chances or facts().continuous:
            return True
        chances = [chance for chance, _, _ in self.parameters[-1].entries()]
        chances += [ONE - chance for chance in chances if self.parameters[-1].is_scalar]
        return all(map(facts().nonzero, chances))

    def require_density(self) -> None:
        """A normal law may be degenerate if its covariance is random or only semidefinite."""
        if self.name != "normal" or facts().continuous:
            return
        spread = self.parameters[1]
        atoms = (atom for entry, _, _ in spread.entries() for atom in entry.deep_atoms())
        if not any(map(_may_degenerate, atoms)):
            return  # then its line says that it is definite
        if not (may_invert(spread) or facts().is_definite(spread)):
            raise Unsupported("a normal law that may have no density")

    def log_density(self, x: Matrix) -> Poly:
        place = LAWS[self.name].shaped_like
        if place is not None and x.columns == UNIT != self.parameters[place].columns:
            raise Unsupported("the density of a matrix whose entries are stacked")
        if not self.is_positive:
            raise Unsupported("the logarithm of a chance that may be zero")
        return self.family.log_density(*self._taken(x, *self.parameters))

    @property
    def support(self) -> Support:
        low, high = map(self._end, LAWS[self.name].ends)
        return low, high

    def _end(self, end: End) -> Limit:
        if not isinstance(end, Own):
            return None if end is None else constant(end)
        parameter = self.parameters[end.place]
        is_vector = LAWS[self.name].parameters[end.place] is Range.SIMPLEX
        return size(parameter.rows) if is_vector else parameter.scalar

    def moment(self, monomial: Monomial, x: Matrix) -> Poly:
        low, high = self.support
        if self.name in DISCRETE and low is not None and high is None:
            return self._count(x, low).mean(as_poly(monomial))
        if self.family.moment:
            return self.family.moment(monomial, *self._taken(x, *self.parameters))

        def body(y: Poly) -> Poly:
            return substitute(as_poly(monomial), {x.scalar.name: y})

        if self.family.charts:
            return total(self._shares(body, self.family.charts))
        y = new_variable(low, high)
        return integral(body(y) * exp(self.log_density(scalar(y))), y, low, high)

    def _count(self, x: Matrix, first: Poly) -> Count:
        moment, values = self.family.moment, [p.scalar for p in self.parameters]
        assert moment
        return Count(
            x.scalar,
            first,
            lambda k: exp(self.log_density(scalar(k))),
            lambda monomial: moment(monomial, x.scalar, *values),
            self.family.hazard(*values) if self.family.hazard else None,
        )

    def _shares(self, body: Map, charts: Callable[..., list[Chart]]) -> Iterator[Poly]:
        family, values = self.family, [p.scalar for p in self.parameters]
        # A sum does not cancel against its reciprocal, so plain letters stand in at first.
        kinds = LAWS[self.name].parameters
        letters = [new_variable(ZERO if kind is Range.POSITIVE else None) for kind in kinds]
        meanings = {letter.name: value for letter, value in zip(letters, values, strict=True)}
        formula = family.cumulative
        cumulative = (lambda x: formula(x, *values)) if formula else None
        for chart, plain in zip(charts(*values), charts(*letters), strict=True):

            def weight(u: Poly, plain: Chart = plain) -> Poly:
                found = log_weight(plain, lambda x: family.log_density(x, *letters), u)
                return substitute(found, meanings)

            yield charted_mean(body, chart, chart.part or self.support, weight, cumulative)
