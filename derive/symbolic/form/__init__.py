"""The index normal form: every entry of every expression is a polynomial in indexed atoms."""
