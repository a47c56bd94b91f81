"""The kind of model to draw."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from flint import fmpq

_FAR_SCALES = (fmpq(10**3), fmpq(10**9), fmpq(10**60), fmpq(1, 10**9))


class Style(NamedTuple):
    scale: fmpq  # of the values, where their range leaves it open
    extreme: bool  # with rare events, and variables that are as dependent as they may be


def ordinary(seed: int) -> Style:
    """Most models are of size 1. A few are wide or tight, to find a bound that is none."""
    return Style({7: fmpq(100), 9: fmpq(1, 40)}.get(seed % 11, fmpq(1)), extreme=False)


def extreme(seed: int, constants: Sequence[fmpq]) -> Style:
    """Half are of size 1. The others have the size of a number of the statement, or a far one."""
    random = Random(seed)
    scales = random.choice(([fmpq(1)], [fmpq(1)], constants or _FAR_SCALES, _FAR_SCALES))
    return Style(random.choice(scales), extreme=True)
