"""The choices that fix one sample."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from derive.numeric.sampling.numbers import Manner


@dataclass(frozen=True)
class Recipe:
    """The same recipe always gives the same sample."""

    seed: int
    manner: Manner = Manner.GENERIC
    # How far from its least value each integer should be, from 1; the assumptions come first.
    wishes: Mapping[str, int] = field(default_factory=dict)
    # Values to use as they are, where the assumptions allow.
    pins: Mapping[str, Fraction | int] = field(default_factory=dict)
    # Whether to try Newton's method on what has no exact solution.
    persistent: bool = False
    # Whether to try it first: exact solutions are often the trivial ones.
    nonlinear: bool = False
    # If not None, arbitrary functions are no polynomials but curves such as tanh, in this turn.
    curve: int | None = None
    # The most steps that evaluating at the point may take.
    patience: int = 600_000
    # Whether random variables take simple values. Those have probability zero, so this is only
    # for showing a counterexample that has already been found.
    plain_outcomes: bool = False
