"""Proved bounds on integrals, infinite sums and limits, for when an estimate would refute a claim.

A finite stretch is bounded piece by piece, and the endless rest by an envelope.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from flint import acb, arb, ctx, fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Lifted,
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
from derive.numeric.evaluate.analysis.envelopes import POWER_OF_T, Envelope, Ray, Term
from derive.numeric.evaluate.analysis.estimates import magnitude, roughly, spread
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_STARTS = tuple(2**k for k in (4, 5, 6, 8, 10, 12, 14, 17, 20, 26, 32, 48, 64, 128, 256))
_MOST_TERMS = 2**14
_MOST_PIECES = 500
_ROUGH_BITS = 32
# Gauss's rule errs little if the integrand is bounded on the ellipse whose semi-axes add up to 3.
_ELLIPSE, _AROUND = 3, acb(arb(0, 1.67), arb(0, 1.34))


@contextmanager
def _enclosing(scope: Scope) -> Iterator[None]:
    ledger = scope.ledger
    if ledger.enclosing:
        raise Unsupported("one enclosure inside another")
    ledger.enclosing = new_level()
    ledger.quadratures += 1
    try:
        with roughly():
            yield
    finally:
        ledger.enclosing = 0
        ledger.quadratures -= 1


def _aim() -> int:
    return SESSION.rigour or _ROUGH_BITS


def _radius(value: Value) -> Value:
    return max(arb(x).rad() for x in leaves(value))


def _termwise(value: Value, image: Callable[[Term], Value]) -> Value:
    """A linear map of every envelope in a value."""
    if isinstance(value, Envelope):
        return total(multiply(image(term), term.coefficient) for term in value.terms)
    if isinstance(value, Lifted):
        value.parts()  # only derivatives pass under the map
        return value.map(lambda part: _termwise(part, image))
    return value if is_zero(value) else multiply(image(Term(value, {})), value)


def _tail(function: Linear, start: int, of_power: Linear, *, has_waves: bool) -> Value:
    """The sum or the integral from `start` on, where that of t^-s is `of_power(s)`."""
    ray = Ray(fmpq(start))

    def image(term: Term) -> Value:
        exponent, is_power = -term.growth.get(POWER_OF_T, ZERO), term.growth.keys() == {POWER_OF_T}
        if term.wave is not None:
            if has_waves and is_power and exponent > 0:  # by the second mean value theorem
                return arb(0, 1) * 2 / term.wave * ray.range(term.growth).upper()
            return arb(0, 1) * image(term._replace(wave=None))
        if max(term.growth, default=POWER_OF_T) > POWER_OF_T:
            exponent = fmpq(2)
        elif not is_power:  # half of the room is left for the logarithms
            exponent = arb((exponent + 1) / 2).mid()
        if not exponent > 1:
            raise Imprecise("a tail is not seen to converge")
        rest = ONE if is_power else ray.range(ray.times(term.growth, {POWER_OF_T: exponent}))
        return rest * of_power(arb(exponent))

    return _termwise(function(ray.t), image)


def _endless(
    stretch: Callable[[int, int], Value], tail: Callable[[int], Value], starts: tuple[int, ...]
) -> Value:
    """From 0 on. The tail starts ever later, until it is faint or nothing is gained."""
    head: Value = None
    best: Value = None
    reached = 0
    for start in starts:
        try:
            rest = tail(start)
            more = stretch(reached, start)
        except Imprecise:
            continue
        except Unsupported:
            if best is None:
                raise
            break
        head, reached = more if head is None else add(head, more), start
        whole = add(head, rest)
        if best is not None and _radius(whole) > _radius(best):
            break
        best = whole
        if _radius(rest) <= max(_radius(head), magnitude(head) * arb(2) ** -_aim()):
            break
    if best is None:
        raise Unsupported("no bound on a tail was found")
    return best


def enclosed_sum(term: Linear, first: int, scope: Scope) -> Value:
    def summed(nth: Linear) -> Value:
        return _endless(
            lambda start, stop: total(nth(fmpq(n)) for n in scope.steps(start, stop)),
            lambda start: _tail(nth, start, lambda s: s.zeta(start), has_waves=False),
            tuple(start for start in _STARTS if 64 <= start <= _MOST_TERMS),
        )

    def shifted(n: Value) -> Value:
        return term(n + first)

    with _enclosing(scope):
        with suppress(Unsupported):
            return summed(shifted)
        # Alternating terms cancel in pairs, which have the same sum if the terms go to 0.
        if not is_zero(_limit(shifted)):
            raise Unsupported("the terms of a sum are not seen to fall")
        return summed(lambda n: add(shifted(2 * n), shifted(2 * n + 1)))


def enclosed_limit(function: Linear, scope: Scope) -> Value:
    """As the argument grows without bound."""
    with _enclosing(scope):
        return _limit(function)


def _limit(function: Linear) -> Value:
    try:
        value = function(Ray(fmpq(_STARTS[-1])).t)
    except (Imprecise, Undefined):
        raise Unsupported("no bound shows a limit") from None
    if isinstance(value, Lifted) and not isinstance(value, Envelope):
        raise value.refusal()
    return value.limit() if isinstance(value, Envelope) else value


def enclosed_integral(
    function: Linear, low: Value | None, high: Value | None, scope: Scope
) -> Value:
    """At most one end is infinite."""
    with _enclosing(scope):
        if low is not None and high is not None:
            half = subtract(high, low) / 2
            return add(_from_end(function, low, half), -_from_end(function, high, -half))
        end, way = (low, ONE) if high is None else (high, -ONE)
        near = multiply(way, _from_end(function, end, way))
        return add(near, _to_infinity(lambda t: function(end + (t + 1) * way)))


def _from_end(function: Linear, end: Value, width: Value) -> Value:
    """From `end` to `end + width`. A singularity at `end` is moved to infinity."""

    def along(u: Value) -> Value:
        return multiply(width, function(add(end, multiply(u, width))))

    if _attempt(along, arb(0, 2**-20)) is not None:
        return _proper(along, 0, 1)
    return _to_infinity(lambda t: multiply(1 / ((t + 1) * (t + 1)), along(1 / (t + 1))))


def _to_infinity(function: Linear) -> Value:
    def tail(start: int) -> Value:
        return _tail(function, start, lambda s: start ** (1 - s) / (s - 1), has_waves=True)

    return _endless(lambda start, stop: _proper(function, start, stop), tail, _STARTS)


def _attempt(function: Linear, x: Value) -> Value | None:
    """None where the function may be unbounded, or on a complex ball not analytic."""
    try:
        magnitude(value := function(x))
    except (Imprecise, Undefined):
        return None
    except (NoValue, TypeError):
        if not isinstance(x, acb):
            raise
        return None
    return value


class _Piece(NamedTuple):
    rank: Value  # minus the error, so that the worst comes first
    low: Value
    high: Value
    plain: Value | None  # width times range, if that is tighter than Gauss's rule


def _proper(function: Linear, first: int, last: int) -> Value:
    count, size = _aim() // 3 + 4, arb(0)
    gain = arb(64) / (15 * (_ELLIPSE - 1) * _ELLIPSE ** (2 * count - 1))

    def piece(low: Value, high: Value) -> _Piece:
        nonlocal size
        middle, half = arb(low + high) / 2, arb(high - low) / 2
        if (value := _attempt(function, middle)) is not None:
            size = max(size, (magnitude(value) * half).upper())
        around = _attempt(function, middle + half * _AROUND)
        error = arb.pos_inf() if around is None else (magnitude(around) * half * gain).upper()
        if (value := _attempt(function, middle + arb(0, 1) * half)) is not None:
            plain = multiply(high - low, value)
            if _radius(plain) < error:
                return _Piece(-_radius(plain), low, high, plain)
        return _Piece(-error, low, high, None)

    def integral(part: _Piece) -> Value:
        if part.plain is not None:
            return part.plain
        middle, half = (part.low + part.high) / 2, (part.high - part.low) / 2
        rule = _gauss(count, ctx.prec)
        found = total(multiply(w * half, function(middle + x * half)) for x, w in rule)
        return spread(found, -part.rank)

    pieces = [piece(fmpq(first), fmpq(last))]
    while -pieces[0].rank > size * arb(2) ** -_aim() and len(pieces) < _MOST_PIECES:
        _, low, high, _ = heappop(pieces)
        cut = fmpq((low * high).floor().isqrt()) if 1 <= low < high / 8 else (low + high) / 2
        heappush(pieces, piece(low, cut))
        heappush(pieces, piece(cut, high))
    if not pieces[0].rank.is_finite():
        raise Unsupported("an integrand could not be bounded")
    return total(map(integral, pieces))


@lru_cache(maxsize=16)
def _gauss(count: int, bits: int) -> list[tuple[Value, Value]]:
    with precision(bits):
        return [arb.legendre_p_root(count, k, weight=True) for k in range(count)]
