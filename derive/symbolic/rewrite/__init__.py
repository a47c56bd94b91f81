"""Showing that a normal form is zero, given equations: the definitions of inverses among them."""
