"""Edits that are computed instead of guessed: a missing factor, a wrong number, a missing term."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from derive.repair.parts import (
    ONE,
    Site,
    factors,
    negated,
    product,
    replace_at,
    rescaled,
    scaled,
    terms,
    total,
)
from derive.repair.screen import TOLERANCE, Screen
from derive.repair.stock import Stock, is_name
from derive.tree import Expr, Op, build
from derive.tree.linear import constant

_LARGEST_DENOMINATOR = 120
_POINTS = 3  # a guess must fit at so many
_POWERS = (1, -1, 2, -2)
_TWO = build.number(2)


class Solver:
    """Each method gives new values for a site, where the equation is linear in the change."""

    def __init__(self, equation: Expr, screen: Screen, stock: Stock) -> None:
        self._equation, self._screen, self._stock = equation, screen, stock
        self._points = range(min(_POINTS, screen.size))
        self._gaps = [screen.gap(equation, at) for at in self._points]
        self._values: dict[Expr, list[float | None]] = {}

    def constant_factor(self, site: Site) -> Iterator[Expr]:
        if _may_be_scaled(site) and (step := self._step(site, build.mul(_TWO, site.node), 0)):
            weight = _fraction(1 + step)
            yield from [rescaled(site.node, weight)] if weight else ()

    def decimal(self, site: Site) -> Iterator[Expr]:
        node = site.node
        if node.op is Op.NUMBER and node.value.denominator > 1:
            step = self._step(site, build.number(node.value + 1), 0)
            digits = len(str(node.value.denominator)) + 1
            value = Fraction(f"{float(node.value) + (step or 0):.10g}")
            if value > 0 and (value * 10**digits).denominator == 1:
                yield build.number(value)

    def symbolic_factor(self, site: Site) -> Iterator[Expr]:
        if _may_be_scaled(site):
            steps = self._steps(site, build.mul(_TWO, site.node))
            for weight, part, power in self._recognized([1 + step for step in steps], site):
                if new := _with_factor(site.node, weight, part, power):
                    yield new

    def term(self, site: Site) -> Iterator[Expr]:
        node = site.node
        is_whole = site.path == (1,) or site.parent.op is Op.TUPLE
        if site.is_index or not (node.op is Op.ADD or is_whole):
            return
        extras = [build.identity(node.shape.rows)] if node.shape.is_square else []
        if not node.shape.is_scalar:
            extras += [part for part in self._stock.parts(site) if part.shape == node.shape]
        for extra in extras:
            steps = self._steps(site, build.add(node, extra))
            weight = _common_fraction(steps)
            news: list[Expr | None] = [rescaled(extra, weight)] if weight else []
            news += [_with_factor(extra, *found) for found in self._recognized(steps, site)]
            yield from filter(None, (total([*terms(node), new]) for new in news if new))

    def _step(self, site: Site, probe: Expr, at: int) -> float | None:
        """How many times the change from the node to `probe` would close the gap."""
        before = self._gaps[at] if self._gaps else None
        after = (
            self._screen.gap(replace_at(self._equation, site.path, probe), at)
            if before is not None
            else None
        )
        if before is None or after is None or before == after:
            return None
        return before / (before - after)

    def _steps(self, site: Site, probe: Expr) -> list[float]:
        """The step at each point, as far as there is one."""
        steps = []
        for at in self._points:
            if (step := self._step(site, probe, at)) is None:
                break
            steps.append(step)
        return steps

    def _recognized(self, wanted: list[float], site: Site) -> Iterator[tuple[Fraction, Expr, int]]:
        """The ways to write the numbers as a small fraction times a power of a known scalar."""
        if len(wanted) < 2 or _common_fraction(wanted) is not None:
            return
        scalars = [part for part in self._stock.parts(site) if part.shape.is_scalar]
        one_less = [build.sub(count, ONE) for count in self._stock.integers(site)]
        one_more = [build.add(count, ONE) for count in self._stock.integers(site)]
        for part in (*scalars, *one_less, *one_more):
            if part not in self._values:
                self._values[part] = [self._screen.value(part, at) for at in self._points]
            for power in _POWERS if is_name(part) else _POWERS[:2]:
                pairs = zip(wanted, self._values[part], strict=False)
                ratios = [
                    w / v**power if v and 1e-99 < abs(v) < 1e99 else math.nan for w, v in pairs
                ]
                if weight := _common_fraction(ratios):
                    yield weight, part, power


def _may_be_scaled(site: Site) -> bool:
    return site.is_term and not site.is_index


def _fraction(value: float) -> Fraction | None:
    if not math.isfinite(value) or abs(value) > 1e4:
        return None
    near = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    return near if math.isclose(near, value, rel_tol=TOLERANCE) else None


def _common_fraction(values: list[float]) -> Fraction | None:
    agree = values and all(math.isclose(value, values[0], rel_tol=TOLERANCE) for value in values)
    return _fraction(values[0]) if agree else None


def _with_factor(node: Expr, weight: Fraction, part: Expr, power: int) -> Expr | None:
    """The term times `weight` and a power of `part`."""
    first, *rest = factors(node)
    if (old := constant(first)) is not None:
        weight *= old
    else:
        rest = [first, *rest]
    factor = part if abs(power) == 1 else build.power(part, abs(power))
    size = abs(weight)
    if power > 0:
        lead = scaled(factor, size)
    else:
        lead = build.div(build.number(size.numerator), scaled(factor, Fraction(size.denominator)))
    whole = product([lead, *rest])
    return whole and (negated(whole) if weight < 0 else whole)
