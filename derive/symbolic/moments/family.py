"""What the prover's rule for a named law holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from derive.symbolic.form.poly import Poly
from derive.symbolic.moments.charts import Chart
from derive.tree import Expr


@dataclass(frozen=True)
class Family:
    """Functions take the parameters last; those of a scalar law as polynomials."""

    log_density: Callable[..., Poly]  # on the support
    # The mean of a monomial in the variable. Without this, it is integrated against the density.
    moment: Callable[..., Poly] | None = None
    takes_vectors: bool = False
    # log E[exp(s x)] as a tree, which near s = 0 determines the law.
    cumulants: Callable[..., Expr] | None = None
    charts: Callable[..., list[Chart]] | None = None  # where the density is no known kernel
    cumulative: Callable[..., Poly] | None = None  # where no chart gives it
    hazard: Callable[..., Poly] | None = None  # of a count that has no memory
