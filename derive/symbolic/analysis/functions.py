"""SymPy's names for the tree's functions."""

from __future__ import annotations

import sympy

FUNCTIONS = {
    **{name: getattr(sympy, name) for name in ("exp", "log", "sign", "floor", "erf", "binomial")},
    **{name: getattr(sympy, name) for name in ("gamma", "digamma", "polygamma", "factorial")},
    **{name: getattr(sympy, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"arc{name}": getattr(sympy, f"a{name}") for name in ("sin", "cos", "tan")},
    **{f"ar{name}": getattr(sympy, f"a{name}") for name in ("sinh", "cosh", "tanh")},
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "max": sympy.Max,
    "min": sympy.Min,
}
