"""The account of one evaluation: the steps it has spent, and how far its balls can be trusted."""

from __future__ import annotations

from dataclasses import dataclass

from derive.numeric.evaluate.errors import Unsupported
from derive.numeric.evaluate.session import SESSION


@dataclass(slots=True)
class Ledger:
    """A step is about the work of one node on plain values, the same on every machine."""

    bits: int
    limit: int
    work: int = 0
    estimated: bool = False
    quadratures: int = 0  # how many are in progress, one inside the other
    enclosing: int = 0  # while an integrand is bounded over wide balls, the level at the start
    # A derivative of a lower level than this may move a cut that a quadrature does not know of.
    hidden_cuts: int = 0

    def spend(self, steps: int) -> None:
        self.work += steps
        SESSION.steps += steps
        if self.work > self.limit:
            raise Unsupported("evaluation takes too many steps")

    def estimate(self) -> None:
        """Note that a ball's radius is a guess."""
        if SESSION.rigour:
            raise Unsupported("only an estimate is to be had")
        self.estimated = True
        SESSION.estimates += 1
