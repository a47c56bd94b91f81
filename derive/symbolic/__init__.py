"""The symbolic side: proofs for all dimensions and values."""

from derive.symbolic.equality import simplify
from derive.symbolic.logic import is_equal, prove

__all__ = ["is_equal", "prove", "simplify"]
