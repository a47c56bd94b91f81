"""Means over events such as x < c, under a law on the integers from some point on."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from derive.symbolic.form.cases import Case, split_on
from derive.symbolic.form.facts import BELOW, NOT_BELOW
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    linear_in,
    total,
)
from derive.symbolic.form.scalars import raised
from derive.symbolic.form.scope import facts, supposing
from derive.symbolic.form.substitute import substitute
from derive.symbolic.moments.gaussian import under_sums

_MOST_OUTCOMES = 32


class Count(NamedTuple):
    x: Poly
    first: Poly
    mass: Callable[[Poly], Poly]
    moment: Callable[[Monomial], Poly]  # of a monomial with no event
    hazard: Poly | None  # the chance of stopping at each step, if that is always the same

    def mean(self, poly: Poly) -> Poly:
        return under_sums(poly, {self.x.name}, self._of_monomial)

    def _of_monomial(self, monomial: Monomial) -> Poly:
        event = next((a for a, _ in monomial if a.kind in (Kind.DELTA, Kind.NEGATIVE)), None)
        if event is None:
            return self.moment(monomial)
        assert self.x.atom
        line = linear_in(event.args[0], self.x.atom)
        if not line or line[0].value not in (1, -1) or self.x.name in line[1].names:
            raise Unsupported("an event that cannot be placed")
        if not facts().is_whole(root := -line[1] * line[0]):
            raise Unsupported("an event that may end between two counts")
        rest = as_poly(tuple(f for f in monomial if f[0] is not event))
        if event.kind is Kind.DELTA:
            return self._at(rest, root) if self._is_outcome(root) else ZERO
        if line[0] == ONE:
            return self._below(rest, root)
        return self.mean(rest) - self._below(rest, root + 1)

    def _is_outcome(self, value: Poly) -> bool:
        gap = value - self.first
        if not (facts().nonnegative(gap) or facts().positive(-gap)):
            split_on(Case(gap, NOT_BELOW), Case(gap, BELOW))
        return facts().nonnegative(gap)

    def _moved(self, poly: Poly, value: Poly) -> Poly:
        with supposing():
            return substitute(poly, {self.x.name: value})

    def _at(self, poly: Poly, value: Poly) -> Poly:
        if self.hazard is None:
            return self._moved(poly, value) * self.mass(value)
        return (
            self._moved(poly, value) * self.hazard * raised(ONE - self.hazard, value - self.first)
        )

    def _below(self, poly: Poly, end: Poly) -> Poly:
        if not self._is_outcome(end):
            return ZERO
        steps = end - self.first
        if self.hazard is None:
            if steps.value is None or steps.value > _MOST_OUTCOMES:
                raise Unsupported("an event of many outcomes")
            return total(self._at(poly, self.first + k) for k in range(int(steps.value)))
        later = self.mean(self._moved(poly, self.x + steps))
        return self.mean(poly) - raised(ONE - self.hazard, steps) * later
