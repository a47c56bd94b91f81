"""Limits, infinite sums and integrals: in closed form, enclosed, or estimated."""
