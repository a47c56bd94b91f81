"""What judging a statement needs besides the point."""

from __future__ import annotations

from dataclasses import dataclass, field

from derive.numeric.sampling import Sampler
from derive.tree import Expr


@dataclass(frozen=True)
class Trial:
    """Some statements speak of other points too: `sampler` finds them, and `zeal` sets how many.

    Zeal is 0 for a glance, 1 for a confirmation and 2 for a thorough search.
    """

    sampler: Sampler
    zeal: int = 0
    simple: bool = False  # prefer other points with simple numbers, to show them
    # For each optimum in the statement, a sampler of its feasible set.
    feasible: dict[Expr, Sampler] = field(default_factory=dict)
