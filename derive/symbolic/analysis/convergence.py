"""For which values of its parameters a series or an integral converges, by comparison."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from derive.symbolic.analysis.checks import holds
from derive.symbolic.analysis.growth import (
    LINEAR,
    LOG,
    LOG_LOG,
    Asymptotics,
    Growth,
    Unknown,
    combined,
)
from derive.symbolic.analysis.paths import end_sign, interiors, is_before, path
from derive.symbolic.order import core
from derive.symbolic.order.domain import Grade, hides_dependence, regularity
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    FALSE,
    MINUS_ONE,
    ONE,
    ZERO,
    at_least,
    contains,
    equal,
    factors,
    from_linear,
    is_call,
    product,
)
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.build import TRUE, function, number, power
from derive.tree.linear import constant, linear
from derive.tree.means import AVERAGES

_WORKED_OUT = {*AVERAGES, Op.PDF, Op.DERIVATIVE, Op.AT, Op.INTEGRAL, Op.SUM}


class Convergence(NamedTuple):
    """It converges if `enough` holds, and only if `needed` does or `factor` is zero.

    Where `enough` holds it converges locally uniformly, so it is continuous in its parameters.
    """

    enough: Expr = FALSE
    needed: Expr = TRUE
    factor: Expr = ONE  # the part of each term that is constant


class _End(NamedTuple):
    """The same, at one end of the range."""

    enough: Expr = FALSE
    needed: Expr = TRUE


def convergence(node: Expr, signs: Signs) -> Convergence:
    body, old, lower, upper = node.args
    if not node.shape.is_scalar or hides_dependence(body, old, signs):
        return Convergence()
    is_series = node.op is Op.SUM
    if contains(body, _WORKED_OUT) and (is_series or is_before(lower, upper, signs)):
        inside, body, old = signs.entering(node)
        body = core.normal(body, inside)
    signs, x = signs.declaring(old, node, body)
    parts = factors(substitute(body, {old.name: x}))
    factor = product([part for part in parts if x.name not in free_names(part)])
    body = product([part for part in parts if x.name in free_names(part)])
    ends = list((_ends_of_series if is_series else _ends_of_integral)(body, x, lower, upper, signs))
    return Convergence(_all([e.enough for e in ends]), _all([e.needed for e in ends]), factor)


def _ends_of_series(body: Expr, k: Expr, first: Expr, last: Expr, signs: Signs) -> Iterator[_End]:
    for end in filter(end_sign, (first, last)):
        yield _Tail(k, signs, is_series=True).of(substitute(body, {k.name: path(k, end)}))


def _ends_of_integral(body: Expr, x: Expr, low: Expr, high: Expr, signs: Signs) -> Iterator[_End]:
    continuous = regularity(body, frozenset([x.name]), Grade.CONTINUOUS, signs)
    if not all(holds(continuous, inside) for inside in interiors(x, low, high, signs)):
        yield _End()
    for end, side in ((low, 1), (high, -1)):
        if not end_sign(end) and holds(substitute(continuous, {x.name: end}), signs):
            continue
        if not is_before(low, high, signs):
            yield _End()
            continue
        stretch = [] if end_sign(end) else [power(x, -2)]
        moved = product([substitute(body, {x.name: path(x, end, side)}), *stretch])
        found = _Tail(x, signs, is_series=False).of(moved)
        is_wide = end_sign(low) or end_sign(high) or signs.at_least(high, low, strict=True)
        yield found if is_wide else _End(found.enough)


class _Tail(Asymptotics):
    """A sum or an integral over large values of the variable."""

    def __init__(self, x: Expr, signs: Signs, is_series: bool) -> None:
        super().__init__(x, signs)
        self.is_series = is_series

    def of(self, body: Expr) -> _End:
        with suppress(Unknown):
            return self._of_product(factors(body))
        # Terms that cannot be compared may still converge each.
        parts = factors(body)
        for place, part in enumerate(parts):
            if part.op is Op.ADD and self.varies(part):
                others = parts[:place] + parts[place + 1 :]
                return _End(_all([self.of(product([*others, t])).enough for t in part.args]))
        return _End()

    def _of_product(self, parts: list[Expr]) -> _End:
        ratios = [self._ratio(part) for part in parts]
        ratio = product(list(filter(None, ratios)))
        parts = [part for part, found in zip(parts, ratios, strict=True) if found is None]
        waves = [part for part in parts if self._is_wave(part)]
        if len(waves) == 1:
            parts.remove(waves[0])
        coefficient, growth = self.leading(product(parts))
        summable = self._vanishes(combined(growth, {LOG: ONE, LOG_LOG: ONE}), ratio)
        if coefficient is None:
            return _End(summable)
        # By Dirichlet's test, a wave needs only an amplitude that falls steadily to 0.
        is_steady = not any(self._may_oscillate(node) for p in parts for node in walk(p))
        if len(waves) == 1:
            return _End(self._vanishes(growth, ratio) if is_steady else summable)
        if ratio != ONE and not self.signs.bounds(ratio).above(-1, True):
            if (falls := self._vanishes(growth, ONE)) != FALSE and not is_steady:
                return _End(summable)
            flips = TRUE if constant(ratio) == -1 else equal(ratio, MINUS_ONE)
            summable = _any([summable, _all([flips, falls])])
        is_outgrown = ratio != ONE and any(s > LINEAR and self.sign(growth[s]) != 0 for s in growth)
        is_sharp = not is_outgrown and summable != TRUE and self.is_nonzero(coefficient)
        return _End(summable, summable if is_sharp else TRUE)

    def _ratio(self, part: Expr) -> Expr | None:
        """The r of a series' factor that is r^k, but for a constant that vanishes only with r."""
        exponent = ONE
        while part.op is Op.POWER and self.varies(part.args[0]) and constant(part.args[1]) == -1:
            part, exponent = part.args[0], build.neg(exponent)
        if not self.is_series or part.op is not Op.POWER or self.varies(part.args[0]):
            return None
        form = linear(product([exponent, part.args[1]]))
        if [atom for atom in form if self.varies(atom)] != [self.x]:
            return None
        return part.args[0] if form[self.x] == 1 else power(part.args[0], form[self.x])

    def _may_oscillate(self, node: Expr) -> bool:
        if node.op is Op.POWER and self.varies(node.args[1]):
            return not self._far.positive(node.args[0])
        return self.varies(node) and is_call(node, "sin", "cos", "tan", "floor", "ceil")

    def _is_wave(self, part: Expr) -> bool:
        if self.is_series or not is_call(part, "sin", "cos") or not self.varies(part):
            return False
        rate = self.plain(core.derivative(part.args[0], self.x))
        return not self.varies(rate) and self.is_nonzero(rate)

    def _vanishes(self, growth: Growth, ratio: Expr) -> Expr:
        """That |ratio|^x times the growth tends to 0: the first rate that is not 0 is negative."""
        result = FALSE
        for scale in sorted({*growth, LINEAR}):
            rate = self.plain(growth.get(scale, ZERO))
            if scale == LINEAR and ratio != ONE:
                size = ratio if self.signs.nonnegative(ratio) else function("abs", ratio)
                sides = product([size, function("exp", rate) if rate != ZERO else ONE]), ONE
            else:
                sides = _sides(rate)
            sign = self.sign(build.sub(*sides))
            if sign is not None:
                result = {-1: TRUE, 0: result, 1: FALSE}[sign]
            elif result in (TRUE, FALSE):
                result = _below(*sides, strict=result == FALSE)
            else:
                result = _any([_below(*sides, True), _all([_below(*sides, False), result])])
        return result


def _sides(gap: Expr) -> tuple[Expr, Expr]:
    """The terms that are added, and those that are subtracted."""
    form = linear(gap)
    a, b = ({t: w * side for t, w in form.items() if w * side > 0} for side in (1, -1))
    return from_linear(a), from_linear(b)


def _below(a: Expr, b: Expr, strict: bool) -> Expr:
    if (value := constant(a)) is not None:
        return at_least(b, number(value), strict)
    return build.relation("<" if strict else "<=", a, b)


def _all(parts: Sequence[Expr]) -> Expr:
    kept = dict.fromkeys(part for part in parts if part != TRUE)
    return FALSE if FALSE in kept else build.conjunction(*kept)


def _any(parts: Sequence[Expr]) -> Expr:
    kept = [part for part in parts if part != FALSE]
    return TRUE if TRUE in kept else kept[0] if len(kept) == 1 else Expr(Op.OR, kept)
