"""The symbolic side: proofs for all dimensions and values."""

from derive.symbolic.equality import is_equal, simplify
from derive.symbolic.logic import prove

__all__ = ["is_equal", "prove", "simplify"]
