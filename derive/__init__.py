"""Check derivations written in LaTeX: prove them, or refute them with a counterexample."""
