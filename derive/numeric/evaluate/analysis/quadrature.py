"""Numerical integration: a rigorous enclosure where the integrand allows, else an estimate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import acb, arb, ctx, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    Linear,
    add,
    is_zero,
    leaves,
    multiply,
    new_level,
    precision,
    subtract,
    total,
)
from derive.numeric.evaluate.analysis.enclosures import enclosed_integral
from derive.numeric.evaluate.analysis.estimates import LEAST_BITS, agreed, magnitude, widened
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION, spend

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_MOST_EVALUATIONS = 2000
_USUAL_EVALUATIONS = 150
_NEAR = 6
_MOST_NESTED = 2
_MOST_BITS = 256
_ROUGH_BITS = 52  # what can be had across kinks and jumps
_FINEST_HALVING = 8
_OFFSET = fmpq(1, 37)  # keeps nodes off round numbers, where an integrand may have a hole
_PROBES = (1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 70, 110, 180, 300, 600, 1500, 4000)


def quadrature(function: Linear, low: Value | None, high: Value | None, scope: Scope) -> Value:
    """At most one end is infinite."""
    ledger = scope.ledger
    if SESSION.rigour:
        return enclosed_integral(function, low, high, scope)
    if ledger.enclosing or ledger.quadratures >= _MOST_NESTED:
        raise Unsupported("numerical integration in too many variables")
    is_outermost = ledger.quadratures == 0
    ledger.quadratures += 1
    try:
        if (found := _proper(function, low, high, scope)) is not None:
            return found
        return _improper(_on_whole_line(function, low, high), scope, is_outermost=is_outermost)
    finally:
        ledger.quadratures -= 1


def _proper(function: Linear, low: Value | None, high: Value | None, scope: Scope) -> Value | None:
    if not (isinstance(low, arb | fmpq) and isinstance(high, arb | fmpq)):
        return None
    scope.ledger.enclosing = new_level()
    try:
        samples = [function(low + (high - low) * fmpq(k, 7)) for k in range(8)]
    except NoValue:
        return None
    finally:
        scope.ledger.enclosing = 0
    if not all(isinstance(sample, arb | fmpq) for sample in samples):
        return None
    size = max(map(magnitude, samples)) * (high - low)
    bits = min(ctx.prec - 16, _MOST_BITS) if scope.ledger.quadratures == 1 else _ROUGH_BITS + 8
    found = _enclosure(function, low, high, size, bits, scope)
    if found is None:
        found = _enclosure(function, low, high, size, _ROUGH_BITS, scope)
        if found is not None:  # as with an estimate, more bits will not help
            scope.ledger.estimate()
    return found


def _enclosure(
    function: Linear, low: Value, high: Value, size: Value, bits: int, scope: Scope
) -> Value | None:
    """By flint, which bounds the error from the integrand's values on complex balls."""
    faults: list[BaseException] = []

    def integrand(z: Value, analytic: bool) -> Value:
        # Every function of a complex ball refuses where it is not analytic.
        if not faults:
            try:
                return acb(function(z if analytic or not z.imag.is_zero() else z.real))
            except Imprecise:
                pass
            except Undefined as fault:
                if not analytic and not z.is_exact():  # so on a whole interval
                    faults.append(fault)
            except BaseException as fault:  # flint would lose it
                faults.append(fault)
        return acb(0) if faults else acb(arb.nan())

    tolerance, size = arb(2) ** -bits, size if size > 0 else arb(2) ** -bits
    scope.ledger.enclosing = new_level()
    try:
        result = acb.integral(
            integrand,
            acb(low),
            acb(high),
            rel_tol=tolerance,
            abs_tol=(size * tolerance).upper(),
            eval_limit=_MOST_EVALUATIONS,
        ).real
    finally:
        scope.ledger.enclosing = 0
    if faults and not isinstance(faults[0], Unsupported | TypeError):
        raise faults[0]
    if faults or not result.is_finite():
        return None
    return result if result.rad() <= (size + abs(result)) * tolerance * 2**14 else None


def _on_whole_line(function: Linear, low: Value | None, high: Value | None) -> Linear:
    """An integrand over all u with the same integral, which falls exponentially on both sides."""

    def at(u: Value) -> Value:
        if low is None or high is None:
            step = u.exp()
            return multiply(step, function(high - step if low is None else low + step))
        from_high = u.real > 0
        tail = (-u if from_high else u).exp()
        share, width = tail / (1 + tail), high - low
        x = high - width * share if from_high else low + width * share
        return multiply(width * share / (1 + tail), function(x))

    def sharp(u: Value) -> Value:
        """Next to an end that is not 0, it takes more bits to tell the point from the end."""
        spend(5)
        is_near = u.real < -8 or (u.real > 8 and low is not None and high is not None)
        with precision(ctx.prec + (int(float(abs(u.real.mid())) * 1.5) if is_near else 0)):
            return at(u)

    return sharp


def _extent(integrand: Linear, middle: Value, bits: int) -> tuple[int, int, int, Value]:
    """Between which u the integrand matters, where it is largest, and its size there."""
    sizes = {0: middle}
    for side in (-1, 1):
        faint, before = 0, middle
        for distance in _PROBES:
            try:
                size = sizes[distance * side] = magnitude(integrand(arb(distance * side)))
            except (Imprecise, Unsupported):
                break
            is_faint = size < max(sizes.values()) * arb(2) ** -bits
            if is_faint and size > before and distance > _NEAR:
                raise Unsupported("an integrand rises again far away")
            faint, before = faint + 1 if is_faint else 0, size
            if faint >= 4:
                break
    peak = max(sizes, key=sizes.__getitem__)
    places = sorted(sizes)
    large = [i for i, u in enumerate(places) if sizes[u] >= sizes[peak] * arb(2) ** -bits]
    if is_zero(sizes[peak]):
        return -45, 45, 0, sizes[peak]
    if large[0] == 0 or large[-1] == len(places) - 1:
        raise Unsupported("an integrand is not seen to fall off")
    return places[large[0] - 1], places[large[-1] + 1], peak, sizes[peak]


def _improper(integrand: Linear, scope: Scope, *, is_outermost: bool) -> Value:
    """The part that matters is enclosed, or found by two rules, and the rest is taken as faint."""
    bits = max(LEAST_BITS + 8, min(scope.bits, _MOST_BITS) // 2 if is_outermost else 0)
    before = scope.work
    middle = integrand(arb(_OFFSET))
    if (scope.work - before) * _USUAL_EVALUATIONS > scope.ledger.limit - scope.work:
        raise Unsupported("numerical integration would take too many steps")
    start, stop, peak, size = _extent(integrand, magnitude(middle), bits)
    tails = size * arb(2) ** (8 - bits)
    if is_outermost and isinstance(middle, arb | fmpq):
        found = _enclosure(integrand, fmpq(start), fmpq(stop), size, bits, scope)
        if found is not None:
            return widened(found, tails, scope)
    if is_zero(size):
        raise Unsupported("an integrand is zero wherever it was tried")
    # With a node on the largest probe, a bump that is too narrow for the rule cannot settle.
    result, change = _trapezoids(integrand, start, stop, arb(peak or _OFFSET), size)
    if is_outermost:
        other, _ = _trapezoids(integrand, start, stop, arb(peak) + fmpq(3, 7), size)
        result = agreed(result, other, size * 2**12, scope)
    return widened(result, tails + 16 * change, scope)


def _trapezoids(
    integrand: Linear, start: int, stop: int, centre: Value, size: Value
) -> tuple[Value, Value]:
    """The trapezoid rule in v, where u = centre + sinh v, once it settles; and its last change."""
    first, last = (float((end - centre).asinh()) for end in (start, stop))
    running: Value = None
    estimate: Value = None
    for halving in range(1, _FINEST_HALVING + 1):
        count = 2**halving
        places = range(int(first * count) - 1, int(last * count) + 2)
        nodes = [arb(fmpq(k, count)) for k in places if running is None or k % 2]
        fresh = total(multiply(v.cosh(), integrand(centre + v.sinh())) for v in nodes)
        running = fresh if running is None else add(running, fresh)
        previous, estimate = estimate, multiply(fmpq(1, count), running)
        if previous is not None:
            change = max(abs(arb(x).mid()) for x in leaves(subtract(estimate, previous)))
            if change <= size * arb(2) ** -_ROUGH_BITS:
                return estimate, change
    raise Unsupported("numerical integration does not settle")
