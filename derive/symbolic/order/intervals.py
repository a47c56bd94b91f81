"""Intervals with exact ends, each open or closed."""

from __future__ import annotations

from fractions import Fraction
from math import inf
from typing import NamedTuple

Value = Fraction | float  # a float is an infinity, and never anything else
_End = tuple[Value, bool]  # with whether it is open
_MOST_BITS = 200_000  # in an exact power


class Interval(NamedTuple):
    low: Value = -inf
    high: Value = inf
    low_open: bool = True
    high_open: bool = True

    @staticmethod
    def closed(low: Value, high: Value) -> Interval:
        ends = [end if isinstance(end, float) else Fraction(end) for end in (low, high)]
        return Interval(ends[0], ends[1], low == -inf, high == inf)

    @staticmethod
    def open(low: Value, high: Value) -> Interval:
        return Interval.closed(low, high)._replace(low_open=True, high_open=True)

    def above(self, bound: Value, strict: bool) -> bool:
        return self.low > bound or (self.low == bound and (self.low_open or not strict))

    def below(self, bound: Value, strict: bool) -> bool:
        return self.high < bound or (self.high == bound and (self.high_open or not strict))

    def meet(self, other: Interval) -> Interval:
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return Interval(low, high, low_open, not closed)

    def join(self, other: Interval) -> Interval:
        return _hull([*self._ends(), *other._ends()])

    def plus(self, other: Interval) -> Interval:
        return Interval(
            -inf if -inf in (self.low, other.low) else self.low + other.low,
            inf if inf in (self.high, other.high) else self.high + other.high,
            self.low_open or other.low_open,
            self.high_open or other.high_open,
        )

    def scaled(self, factor: Value) -> Interval:
        if factor == 1:
            return self
        return _hull([_times(end, (factor, False)) for end in self._ends()])

    def times(self, other: Interval) -> Interval:
        return _hull([_times(a, b) for a in self._ends() for b in other._ends()])

    def reciprocal(self) -> Interval:
        """Of its members other than zero."""
        if self.low < 0 < self.high or self.low == self.high == 0:
            return REALS
        pole = inf if self.high > 0 else -inf
        return _hull([_inverse(end, pole) for end in self._ends()])

    def magnitude(self) -> Interval:
        if self.low >= 0:
            return self
        mirrored = self.scaled(-1)
        return mirrored if self.high <= 0 else self.join(mirrored).meet(NONNEGATIVE)

    def power(self, exponent: int) -> Interval:
        if exponent <= 0:
            return self.power(-exponent).reciprocal() if exponent else UNIT
        base = self if exponent % 2 else self.magnitude()
        exact = [end for end, _ in base._ends() if isinstance(end, Fraction)]
        if any(
            exponent * (abs(e.numerator) * e.denominator).bit_length() > _MOST_BITS for e in exact
        ):
            return base.magnified(UNIT) if base.low >= 0 else REALS
        return base._replace(low=base.low**exponent, high=base.high**exponent)

    def magnified(self, exponent: Interval) -> Interval:
        """The powers of its members that are not negative: which side of 0 and of 1 they are on."""
        result = POSITIVE if self.above(0, True) else NONNEGATIVE
        for strict in (False, True):
            if exponent.above(0, strict) and self.above(1, strict):
                result = result.meet(Interval(Fraction(1), inf, strict))
            if exponent.above(0, strict) and self.below(1, strict):
                result = result.meet(Interval(-inf, Fraction(1), True, strict))
        return result

    def sign(self) -> Interval:
        """The widest interval that has no other signs than this one."""
        result = REALS
        if self.low >= 0:
            result = POSITIVE if self.above(0, True) else NONNEGATIVE
        if self.high <= 0:
            result = result.meet((POSITIVE if self.below(0, True) else NONNEGATIVE).scaled(-1))
        return result

    def _ends(self) -> tuple[_End, _End]:
        return (self.low, self.low_open), (self.high, self.high_open)


def _times(a: _End, b: _End) -> _End:
    if a[0] == 0 or b[0] == 0:
        return Fraction(0), (0, False) not in (a, b)
    if isinstance(a[0], float) or isinstance(b[0], float):
        return (inf if (a[0] > 0) == (b[0] > 0) else -inf), True
    return a[0] * b[0], a[1] or b[1]


def _inverse(end: _End, pole: float) -> _End:
    if isinstance(end[0], float):
        return Fraction(0), True
    return (1 / end[0], end[1]) if end[0] else (pole, True)


def _hull(ends: list[_End]) -> Interval:
    low, low_open = min(ends)
    high, closed = max((value, not is_open) for value, is_open in ends)
    return Interval(low, high, low_open, not closed)


REALS = Interval()
POSITIVE = Interval.open(0, inf)
NONNEGATIVE = Interval.closed(0, inf)
ZERO = Interval.closed(0, 0)
UNIT = Interval.closed(1, 1)
FRACTIONS = Interval.closed(0, 1)
