"""The error for a formula that has no counterpart in NumPy or SymPy."""

from __future__ import annotations

from derive.tree import Expr


class ExportError(ValueError):
    @classmethod
    def unsupported(cls, node: Expr, target: str) -> ExportError:
        from derive.latex import latex

        return cls(f"{latex(node)} cannot be written in {target}")
