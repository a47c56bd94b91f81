"""Expectations and integrals of normal forms."""
