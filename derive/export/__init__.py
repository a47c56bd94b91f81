"""A claim outside the checker: as a NumPy function, as SymPy objects, as a SymPy script."""

from derive.export.errors import ExportError
from derive.export.functions import Formula, formula
from derive.export.script import sympy_script

__all__ = ["ExportError", "Formula", "formula", "sympy_script"]
