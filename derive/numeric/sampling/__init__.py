"""Seeded points that meet the assumptions exactly, or else provably."""

from derive.numeric.sampling.draft import Draft
from derive.numeric.sampling.numbers import Manner
from derive.numeric.sampling.recipe import Recipe
from derive.numeric.sampling.sampler import Sampler
from derive.numeric.sampling.space import Space

__all__ = ["Draft", "Manner", "Recipe", "Sampler", "Space"]
