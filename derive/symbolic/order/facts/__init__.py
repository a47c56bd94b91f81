"""True statements about the atoms of a problem, for z3 to combine."""
