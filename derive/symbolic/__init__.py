"""The symbolic side: proofs for all dimensions and values."""

from derive.symbolic.equality import is_equal, simplify
from derive.symbolic.logic import (
    convergence_criterion,
    discharge,
    integrability_lines,
    models,
    prove,
)

__all__ = [
    "convergence_criterion",
    "discharge",
    "integrability_lines",
    "is_equal",
    "models",
    "prove",
    "simplify",
]
