"""Arithmetic, functions and matrices, on plain and lifted values alike."""
