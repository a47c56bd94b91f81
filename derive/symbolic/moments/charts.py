"""Means under a density that a change of variable turns into a known kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.poly import Monomial, Poly, as_poly, constant, linearly
from derive.symbolic.form.scalars import exp, log
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import substitute
from derive.symbolic.moments.integrals import Limit, integral, new_variable

Map = Callable[[Poly], Poly]


class Chart(NamedTuple):
    """A draw x as a monotone function of u, over all of the support or a part of it."""

    to_x: Map
    to_u: Map
    ends: tuple[Limit, Limit]  # of u
    rises: bool = True
    part: tuple[Limit, Limit] | None = None  # of the support


def log_weight(chart: Chart, log_density: Map, u: Poly) -> Poly:
    """The logarithm of the density of u."""
    assert u.atom
    x = chart.to_x(u)
    return log_density(x) + log(by_entry(x, u.atom))


def charted_mean(
    body: Map, chart: Chart, part: tuple[Limit, Limit], weight: Map, cumulative: Map | None
) -> Poly:
    """The share of a mean that comes from one chart. `weight` is its `log_weight`."""

    def between(monomial: Monomial, x: Poly, *limits: Limit) -> Poly:
        if cumulative and not monomial:
            low, high = (
                constant(far) if end is None else cumulative(end) for far, end in enumerate(limits)
            )
            return high - low
        step = 1 if chart.rises else -1
        first, last = [
            own if limit == end or limit is None else chart.to_u(limit)
            for limit, end, own in zip(limits, part, chart.ends[::step], strict=True)
        ][::step]
        u = new_variable(*chart.ends)
        moved, logarithm = substitute(as_poly(monomial), {x.name: chart.to_x(u)}), weight(u)
        return integral(linearly(moved, lambda m: _times_exp(m, logarithm)), u, first, last)

    x = new_variable(*part)
    return integral(body(x), x, *part, between)


def _times_exp(monomial: Monomial, exponent: Poly) -> Poly:
    """Powers are joined before they are multiplied out, as the terms might diverge one by one."""
    positive = tuple(f for f in monomial if facts().positive(f[0].poly) and f[1] < 0)
    rest = tuple(f for f in monomial if f not in positive)
    return as_poly(rest) * exp(exponent + log(as_poly(positive)))
