"""Limits and orders of vanishing: by series where they exist, and else by extrapolation."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import ceil, factorial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from flint import arb, ctx, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Lifted,
    Linear,
    entries,
    is_zero,
    leaves,
    multiply,
    precision,
    subtract,
)
from derive.numeric.evaluate.algebra.comparison import Truth, every, relate
from derive.numeric.evaluate.algebra.duals import derivative
from derive.numeric.evaluate.analysis.enclosures import enclosed_limit
from derive.numeric.evaluate.analysis.estimates import (
    agreed,
    extrapolated,
    magnitude,
    roughly,
    widened,
)
from derive.numeric.evaluate.analysis.series import Approach, Order, Series, Shallow
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION
from derive.tree import Expr, Op, build, free_names, walk

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_Result = TypeVar("_Result")
_DEPTHS = (3, 7, 14)
_TAME_BITS = 32


class _Unbounded(Undefined):
    """The values exist, but have no limit."""


class _Way(NamedTuple):
    far: bool  # whether the variable is 1/t
    whole: bool  # whether it is an integer
    height: Callable[[], int]  # of the parameters: a long one may act only very late


def infinite_side(node: Expr) -> int:
    """1 for infinity, -1 for its negative and 0 for anything else."""
    if node.op is Op.NEG:
        return -infinite_side(node.args[0])
    return int(node.op is Op.CONSTANT and node.name == "infinity")


def expanded(
    function: Linear, read: Callable[[Series], _Result], scope: Scope, parity: int | None = None
) -> tuple[_Result, Approach]:
    """What `read` makes of the series of `function` at t going to 0, taken as deep as it needs."""
    for depth in _DEPTHS:
        approach = Approach(depth, parity)
        try:
            return read(approach.expansion(function(approach.monomial((1, 0))))), approach
        except Shallow:
            continue
    raise Unsupported("too many terms of a series cancel")


def scalar_series(series: Series) -> list[Series]:
    return [series.approach.expansion(item) for item in entries(series)]


def limit(node: Expr, scope: Scope) -> Value:
    body, variable, domain, target = node.args
    conjuncts = [part for part in walk(domain) if part.op is Op.HAS_PROPERTY]
    whole = any(part.name == "integer" for part in conjuncts)
    domain = build.conjunction(*(c for c in _conjuncts(domain) if c.name != "integer"))
    key, far = scope.key(variable), infinite_side(target)
    if not variable.shape.is_scalar or (whole and not far):
        raise Unsupported("a limit in something other than one real variable")
    centre = None if far else scope.value(target)
    if far > 0:
        body = _to_infinity(body, variable, target, scope)

    def along(side: int) -> Linear:
        def function(t: Value) -> Value:
            inner = scope.binding({key: side / t if far else centre + t * side})
            if (inside := inner.truth(domain)) is None:
                raise Imprecise("cannot tell whether a point is in the domain")
            if not inside:
                raise Undefined("the limit is taken outside the domain")
            return inner.value(body)

        return function

    values, fault = [], None
    for side in (far,) if far else {"+": (1,), "-": (-1,), "": (1, -1)}[node.name]:
        try:
            values += _one_sided(
                along(side), _Way(bool(far), whole, lambda: _height(node, scope)), scope
            )
        except _Unbounded as unbounded:
            raise Undefined(unbounded.reason) from None
        except Undefined as outside:
            fault = outside
    if fault is not None and not values:
        raise fault
    if any(relate("=", values[0], value) is False for value in values[1:]):
        raise Undefined("the limit depends on how it is approached")
    return values[0]


def _to_infinity(body: Expr, variable: Expr, infinity: Expr, scope: Scope) -> Expr:
    """A sum, product or integral up to the variable tends to the endless one, if that exists."""
    if body.op in (Op.SUM, Op.PRODUCT, Op.INTEGRAL) and body.args[3] == variable:
        endless = body.with_args((*body.args[:3], infinity))
        with suppress(NoValue):
            if variable.name not in free_names(endless):
                scope.value(endless)
                return endless
    return body


def _height(node: Expr, scope: Scope) -> int:
    """The bits of the longest fraction that a limit mentions. A ball counts as long."""
    heights = [0]
    for part in walk(node):
        if part.op is Op.SYMBOL and not part.args and part.name in free_names(node):
            value = scope.value(part)
            numbers = [] if isinstance(value, Lifted) else entries(value)
            heights += [x.height_bits() if isinstance(x, fmpq) else ctx.prec for x in numbers]
        elif part.op in (Op.NUMBER, Op.POWER) and not free_names(part):
            with suppress(NoValue):
                heights += [x.height_bits()] if isinstance(x := scope.value(part), fmpq) else []
    return max(heights)


def _conjuncts(statement: Expr) -> list[Expr]:
    if statement.op is not Op.AND:
        return [statement]
    return [part for arg in statement.args for part in _conjuncts(arg)]


def _guessed_centre(series: Series) -> tuple[bool, Value]:
    """Whether a ball was taken for zero on the way here, and the limit.

    One that is taken for zero in this last step only decides whether there is a limit at all.
    """
    is_guess = series.approach.doubtful
    if any(item.growth() > 0 for item in scalar_series(series)):
        raise _Unbounded("the limit is infinite")
    return is_guess, series.centre()


def _one_sided(function: Linear, way: _Way, scope: Scope) -> list[Value]:
    """The limit as t falls to 0. A sequence may have one for even and one for odd 1/t."""
    values = []
    try:
        for parity in (0, 1) if way.far else (None,):
            (is_guess, value), approach = expanded(function, _guessed_centre, scope, parity)
            if approach.doubtful and 4 * way.height() > ctx.prec:
                raise Imprecise("a coefficient may be tiny and not zero")
            if is_guess or (approach.doubtful and not SESSION.rigour):
                scope.ledger.estimate()
            values.append(value)
            if not approach.alternates:
                break
    except Unsupported:
        if SESSION.rigour:
            return [enclosed_limit(lambda n: function(1 / n), scope)]
        try:
            return [_estimate(function, way, scope)]
        except Undefined:  # at a few points only, which says nothing of the limit
            raise Unsupported("no method finds this limit") from None
    return values


def _estimate(function: Linear, way: _Way, scope: Scope) -> Value:
    """From moderate points, checked against remote ones if those can be evaluated."""
    stretch = ONE if way.far else fmpq(2**16)

    def sequence(n: Value) -> Value:
        return function(1 / (n * stretch))

    offset = ONE
    with suppress(Undefined):  # only integers will do after all
        if not way.whole:
            sequence(fmpq(148, 7))
            offset = fmpq(8, 7)
    with precision(2 * ctx.prec), roughly():
        result, reach = _extrapolated(sequence, offset, scope)
    try:
        for bits, allowed in ((24, reach), (48, reach), (200, ZERO), (800, ZERO)):
            with precision(ctx.prec + 4 * bits), roughly():
                gaps = leaves(subtract(sequence(fmpq(2**bits)), result))
                if any(abs(gap).lower() > allowed for gap in gaps):
                    break
        else:
            return result
    except (Imprecise, Unsupported):
        if way.height() <= _TAME_BITS:
            return result
    raise Unsupported("no method finds this limit")


def _extrapolated(sequence: Linear, offset: Value, scope: Scope) -> tuple[Value, Value]:
    """The limit, from even n and from n + `offset`; and how far from it late values may lie."""
    early, late, last = map(sequence, (fmpq(8), fmpq(512), 1024 + offset))
    size = max(magnitude(early), magnitude(last))
    floor = size * arb(2) ** -60
    if magnitude(subtract(late, last)) <= floor:
        result = agreed(last, late, size, scope)
    else:
        size = max(magnitude(late), magnitude(last))
        try:
            result = _richardson(sequence, 1, offset, size, scope)
        except Unsupported:  # a geometric part may need longer to die out
            result = _richardson(sequence, 10, offset, size, scope)
    reach = magnitude(subtract(late, result))
    if magnitude(subtract(last, result)) > reach + floor:
        raise Unsupported("no method finds this limit")
    return widened(result, floor, scope), 2 * reach + floor


def _richardson(sequence: Linear, scale: int, offset: Value, size: Value, scope: Scope) -> Value:
    estimates = []
    for start in (fmpq(40 * scale), 24 * scale + offset):
        places = [start + 4 * scale * j for j in range(18)]
        estimates.append(extrapolated([1 / n for n in places], list(map(sequence, places))))
    return agreed(estimates[0], estimates[1], size, scope)


def derivative_by_series(function: Linear, at: Value, order: int) -> Value:
    """From both sides. Nested duals cost 3^order, and fail where an integrand degenerates."""
    values = []
    for side in (1, -1):
        approach = Approach(order + 1)
        series = approach.expansion(function(approach.monomial((1, 0), fmpq(side)) + at))
        is_smooth = all(p >= 0 and p == int(p) and not q for p, q in series.terms if p <= order)
        is_known = series.bound is None or series.bound > (order, 0)
        if not (is_smooth and is_known and is_zero(series.scale)):
            raise Unsupported("no series gives this derivative")
        terms = [series.terms.get((k, 0), series.zero) for k in range(order + 1)]
        values.append([multiply(fmpq(side**k), term) for k, term in enumerate(terms)])
    if any(relate("=", a, b) is False for a, b in zip(*values, strict=True)):
        raise Undefined("the derivatives from the two sides differ")
    if relate("=", function(at), values[0][0]) is False:
        raise Undefined("the function jumps here")
    return multiply(fmpq(factorial(order)), values[0][order])


def taylor(function: Linear, order: int) -> list[Value]:
    return [
        multiply(fmpq(1, factorial(k)), derivative(function, ZERO, k)) for k in range(order + 1)
    ]


def vanishes(function: Linear, order: Fraction, scope: Scope) -> Truth:
    """Whether `function` is O(x^order) on each side of 0 where it is defined."""
    wanted: Order = (order, 0)

    def is_small(series: Series) -> Truth:
        return every(
            item.growth() < 0 or (is_zero(item.scale) and item.significant(wanted) is None)
            for item in scalar_series(series)
        )

    truths, fault = [], None
    for side in (1, -1):
        try:
            small, approach = expanded(lambda t, side=side: function(t * side), is_small, scope)  # type: ignore[misc]
            truths.append(None if small and approach.doubtful else small)
        except Undefined as outside:
            fault = outside
        except Unsupported:
            parts = taylor(function, ceil(order) - 1)
            return every(relate("=", part, multiply(ZERO, part)) for part in parts)
    if fault is not None and not truths:
        raise fault
    return every(truths)
