"""Random rational numbers, in the manners in which errors show."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from random import Random

from flint import arb, fmpq, fmpq_mat

from derive.numeric.evaluate import Value


class Manner(Enum):
    GENERIC = auto()  # no coincidences
    UNEVEN = auto()  # generic, with some variables a few times smaller than others
    SCALED = auto()  # generic, with each variable tiny, huge or in between
    EXTREME = auto()  # generic, at scales such as 10^100
    POSITIVE = auto()
    NEGATIVE = auto()
    SMALL = auto()  # integers from -2 to 2
    SPARSE = auto()  # mostly zeros
    TIED = auto()  # equal entries, and variables that copy each other
    # Inequalities are often tightest at one of these three.
    UNIT = auto()  # ones, and identity matrices
    ALTERNATING = auto()  # 1, -1, 1, ...
    SPIKE = auto()  # 1, 0, 0, ...
    CONSTANTS = auto()  # at or near the statement's own numbers
    EDGE = auto()  # at or near the bounds
    LOW_RANK = auto()
    SIMILAR = auto()  # sparse matrices in one common skewed basis
    MIXED = auto()  # each variable in a manner of its own
    # These four differ from the others mostly at larger sizes.
    CORNER = auto()  # entries of 1 and -1 or at their bounds, and laws on two points
    SHIFT = auto()  # a matrix is one nilpotent Jordan block
    DECAYING = auto()  # about 1, 1/√2, 1/√3, ...
    GROWING = auto()  # 1, 2, 4, ...

    @property
    def is_ordinary(self) -> bool:
        """Whether it plants nothing that has measure zero."""
        return self in _SCALES or self in (Manner.GENERIC, Manner.POSITIVE, Manner.NEGATIVE)

    @property
    def is_simple(self) -> bool:
        return self in (Manner.SMALL, Manner.SPARSE, Manner.SIMILAR, Manner.TIED, *EXTREMAL)


EXTREMAL = (Manner.UNIT, Manner.ALTERNATING, Manner.SPIKE)
FOR_LARGE_SIZES = (Manner.CORNER, Manner.SHIFT, Manner.DECAYING, Manner.GROWING)
USUAL = tuple(manner for manner in Manner if manner not in FOR_LARGE_SIZES)
_UNMIXED = tuple(manner for manner in USUAL if manner not in (Manner.MIXED, Manner.EXTREME))
_SCALES = {
    Manner.UNEVEN: [fmpq(2) ** k for k in (-4, -3, -2, -1, 0, 0, 1, 2)],
    Manner.SCALED: [
        fmpq(10) ** k for k in (-12, -6, -3, -2, -1, -1, 0, 0, 0, 1, 1, 1, 2, 2, 3, 5, 9)
    ],
    Manner.EXTREME: [fmpq(10) ** k for k in (-200, -40, 0, 0, 20, 40, 100, 200)],
}
_SIMPLE_SHARES = tuple(fmpq(p, q) for p, q in ((1, 2), (1, 2), (1, 3), (2, 3), (1, 4), (3, 4)))
_PRIME = 1009
_TINY = arb(2) ** -4000


def rounded(value: Value, denominator: int) -> Value:
    """The nearest fractions with at most this denominator."""
    if hasattr(value, "nrows"):
        return fmpq_mat([[rounded(x, denominator) for x in row] for row in value.tolist()])
    if isinstance(value, arb):
        # The exact midpoint of a number such as exp(10^9) would not fit in memory.
        is_extreme = not _TINY < abs(value.mid()) < 1 / _TINY
        value = fmpq(0) if is_extreme else value.mid().fmpq()
    near = Fraction(int(value.p), int(value.q)).limit_denominator(denominator)
    return fmpq(near.numerator, near.denominator)


@dataclass
class Interval:
    """The values that plain bounds leave to one number."""

    low: fmpq | None = None
    high: fmpq | None = None
    low_is_open: bool = False
    high_is_open: bool = False

    def restrict(self, relation: str, bound: fmpq) -> None:
        strict = relation in ("<", ">")
        if relation[0] in ">=" and (self.low is None or self._tightens(bound - self.low, strict)):
            self.low, self.low_is_open = bound, strict
        if relation[0] in "<=" and (self.high is None or self._tightens(self.high - bound, strict)):
            self.high, self.high_is_open = bound, strict

    @staticmethod
    def _tightens(gain: fmpq, strict: bool) -> bool:
        return bool(gain > 0 or (gain == 0 and strict))

    def __contains__(self, x: fmpq) -> bool:
        above = self.low is None or x > self.low or (x == self.low and not self.low_is_open)
        below = self.high is None or x < self.high or (x == self.high and not self.high_is_open)
        return above and below

    def integers(self) -> tuple[int | None, int | None]:
        """The least and the greatest integer inside."""
        low = high = None
        if self.low is not None:
            low = int(self.low.floor()) + 1 if self.low_is_open else int(self.low.ceil())
        if self.high is not None:
            high = int(self.high.ceil()) - 1 if self.high_is_open else int(self.high.floor())
        return low, high


class Palette:
    """A source of numbers for one variable."""

    def __init__(
        self, random: Random, manner: Manner, constants: Sequence[fmpq] = (), grid: int = _PRIME
    ) -> None:
        self.grid = grid  # the denominator of generic numbers
        self.random = random
        self.places = itertools.count()
        self.manner = random.choice(_UNMIXED) if manner is Manner.MIXED else manner
        self.constants = constants or (fmpq(1),)
        self.scale = random.choice(_SCALES[self.manner]) if self.manner in _SCALES else 1

    def number(self) -> fmpq:
        return self.numbers(1)[0]

    def numbers(self, count: int) -> list[fmpq]:
        random = self.random
        match self.manner:
            case Manner.SMALL:
                return [fmpq(k) for k in random.choices((-2, -1, -1, 0, 0, 1, 1, 1, 2), k=count)]
            case Manner.SPARSE | Manner.SIMILAR:
                return [fmpq(k) for k in random.choices((-1, 0, 0, 0, 0, 1, 1), k=count)]
            case Manner.TIED:
                return [fmpq(random.choice((1, 1, 1, -1, 2, 0)))] * count
            case Manner.UNIT:
                return [fmpq(1)] * count
            case Manner.ALTERNATING:
                return [fmpq((-1) ** next(self.places)) for _ in range(count)]
            case Manner.SPIKE:
                return [fmpq(int(next(self.places) == 0)) for _ in range(count)]
            case Manner.CORNER if count > 1:
                return [fmpq(k) for k in random.choices((-1, 1), k=count)]
            case Manner.DECAYING:
                return [
                    fmpq(int(4096 / (next(self.places) + 1) ** 0.5), 4096) for _ in range(count)
                ]
            case Manner.GROWING:
                return [fmpq(2) ** min(next(self.places), 200) for _ in range(count)]
            case Manner.CONSTANTS:
                return [self._near_constant() for _ in range(count)]
            case Manner.POSITIVE:
                return [abs(self._generic()) for _ in range(count)]
            case Manner.NEGATIVE:
                return [-abs(self._generic()) for _ in range(count)]
        return [self._generic() * self.scale for _ in range(count)]

    def positive(self) -> fmpq:
        return abs(self.number()) or fmpq(1)

    def within(self, interval: Interval) -> fmpq:
        """A number inside the interval, unless that is empty."""
        low, high, random = interval.low, interval.high, self.random
        width = None if low is None or high is None else high - low
        if self.manner in (Manner.EDGE, Manner.SPARSE, Manner.CORNER):
            ends = [end for end in (low, high) if end is not None and end in interval]
            if ends and random.random() < 0.7:
                return random.choice(ends)
        if width is not None and self.scale < fmpq(1, 16):
            step = self._share() * self.scale
        elif self.manner is Manner.EDGE or (width is not None and self.scale > 16):
            step = self._share() / 10 ** random.choice((1, 2, 3, 6, 12))
        elif width is None:
            step = self.positive()
            if self.manner is Manner.SCALED and random.random() < 0.5:
                step *= max(1, *(abs(end) for end in (low, high) if end is not None), 1)
        else:
            step = random.choice(_SIMPLE_SHARES) if self.manner.is_simple else self._share()
        step *= 1 if width is None else width
        if low is not None and (high is None or random.random() < 0.5):
            return low + step
        return self.number() if high is None else high - step

    def integer_within(self, interval: Interval) -> fmpq:
        low, high = interval.integers()
        if low is not None and high is not None:
            return fmpq(self.random.randint(low, max(low, high)))
        step = self.random.randrange(4)
        if low is not None:
            return fmpq(low + step)
        return fmpq(step - 2 if high is None else high - step)

    def _share(self) -> fmpq:
        return fmpq(1 + int(self.random.random() * (self.grid - 1)), self.grid)

    def _generic(self) -> fmpq:
        k = int((self.random.random() - 0.5) * 5 * self.grid)
        return fmpq(k + self.grid // 16 * (1 if k >= 0 else -1), self.grid)

    def _near_constant(self) -> fmpq:
        choice = self.random.choice
        constant = choice(self.constants) * choice((1, 1, -1))
        if self.random.random() < 0.45:
            return constant
        near = fmpq(choice((1, -1)), 10 ** choice((0, 1, 3, 9)))
        other = choice(self.constants)
        return choice(
            (
                *(constant + near, constant * (1 + near), constant * 2, constant / 2),
                *(1 / constant, 30 / constant, constant * 30, constant**2, constant / other),
            )
        )
