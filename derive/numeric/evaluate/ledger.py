"""The account of one evaluation: the steps it has spent, and how far its balls can be trusted."""

from __future__ import annotations

from dataclasses import dataclass

from derive.numeric.evaluate.errors import Unsupported


@dataclass(slots=True)
class Ledger:
    """A step is about the work of one node on plain values, the same on every machine."""

    bits: int
    limit: int
    work: int = 0
    estimated: bool = False
    quadratures: int = 0  # how many are in progress, one inside the other
    enclosing: bool = False  # whether an integrand is being bounded over a wide ball

    def spend(self, steps: int) -> None:
        self.work += steps
        METER.steps += steps
        if self.work > self.limit:
            raise Unsupported("evaluation takes too many steps")


@dataclass(slots=True)
class _Meter:
    steps: int = 0
    running: Ledger | None = None
    exact_bits: int = 12_000  # a longer fraction becomes a ball


METER = _Meter()


def spend(steps: int) -> None:
    """Charge the evaluation in progress, from arithmetic that knows of no scope."""
    if METER.running is not None:
        METER.running.spend(steps)


def work_done() -> int:
    """The steps that all evaluations of this process have spent."""
    return METER.steps
