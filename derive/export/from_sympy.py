"""A SymPy relation as a question. Its symbols give the `given` lines, and are taken to be real."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from derive.claim import Question
from derive.export.errors import ExportError

# SymPy's assumptions, the strongest first.
_SIGNS = {
    "is_positive": "> 0",
    "is_negative": "< 0",
    "is_nonnegative": r"\ge 0",
    "is_nonpositive": r"\le 0",
    "is_nonzero": r"\ne 0",
}
_UNWRITABLE = ("is_even", "is_odd", "is_prime", "is_irrational", "is_imaginary")


def from_sympy(relation: Any) -> Question:
    if isinstance(relation, bool | sp.logic.boolalg.BooleanAtom):
        raise ExportError(
            f"the statement is already {relation}; write sympy.Eq(left, right, evaluate=False)"
        )
    if not isinstance(relation, sp.Rel | sp.logic.boolalg.BooleanFunction):
        raise ExportError("a statement is LaTeX, or a SymPy relation such as sympy.Eq(left, right)")
    if relation.has(sp.I) or any(not s.is_commutative for s in relation.atoms(sp.Symbol)):
        raise ExportError("only real numbers and matrices can be checked")
    printer = _Printer({"inv_trig_style": "full"})
    return Question(printer.doprint(relation), tuple(_declarations(relation, printer)))


def _declarations(relation: Any, printer: _Printer) -> Iterator[str]:
    matrices = sorted(relation.atoms(sp.MatrixSymbol), key=str)
    shapes = [each.shape for each in relation.atoms(sp.MatrixExpr)]
    dimensions = {symbol for shape in shapes for size in shape for symbol in size.free_symbols}
    for symbol in sorted(dimensions, key=str):
        yield rf"{printer.doprint(symbol)} \in \mathbb{{N}}"
    for symbol in sorted(relation.free_symbols - dimensions, key=str):
        if isinstance(symbol, sp.Indexed):
            raise ExportError(f"{symbol} has no range in SymPy; write the statement in LaTeX")
        if not isinstance(symbol, sp.Symbol):
            continue
        if any(getattr(symbol, assumption) for assumption in _UNWRITABLE):
            raise ExportError(f"no `given` line says what is assumed of {symbol}")
        name = printer.doprint(symbol)
        yield rf"{name} \in \mathbb{{{'Z' if symbol.is_integer else 'R'}}}"
        yield from [f"{name} {sign}" for key, sign in _SIGNS.items() if getattr(symbol, key)][:1]
    for matrix in matrices:
        size = r" \times ".join(map(printer.doprint, matrix.shape))
        yield rf"{printer.doprint(matrix)} \in \mathbb{{R}}^{{{size}}}"
    functions = {
        (call.func, len(call.args)) for call in relation.atoms(sp.core.function.AppliedUndef)
    }
    for function, count in sorted(functions, key=str):
        domain = r" \times ".join([r"\mathbb{R}"] * count)
        yield rf"{printer.doprint(sp.Symbol(function.__name__))} : {domain} \to \mathbb{{R}}"


class _Printer(LatexPrinter):  # type: ignore[misc]
    """SymPy's LaTeX, but for the spellings that mean something else in a claim."""

    def _group(self, part: Any) -> str:
        return rf"\left({self._print(part)}\right)"

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        name = str(super()._print_Symbol(symbol))
        return re.sub(r"^[A-Za-z]{2,}", r"\\mathrm{\g<0>}", name)

    _print_MatrixSymbol = _print_Symbol

    def _print_Exp1(self, _: Any) -> str:
        return r"\exp(1)"

    def _print_exp(self, call: Any, exp: str | None = None) -> str:
        text = rf"\exp{self._group(call.args[0])}"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _print_Identity(self, matrix: Any) -> str:
        return f"I_{{{self._print(matrix.rows)}}}"

    def _print_OneMatrix(self, matrix: Any) -> str:
        rows, columns = map(self._print, matrix.shape)
        return rf"\left(\mathbf{{1}}_{{{rows}}} \mathbf{{1}}_{{{columns}}}^\top\right)"

    def _print_Transpose(self, matrix: Any) -> str:
        return rf"\left({self._group(matrix.arg)}^\top\right)"

    _print_Adjoint = _print_Transpose

    def _print_Determinant(self, matrix: Any) -> str:
        return rf"\left(\det{self._group(matrix.arg)}\right)"

    def _print_HadamardProduct(self, product: Any) -> str:
        return r"\left(" + r" \odot ".join(map(self._group, product.args)) + r"\right)"

    def _print_MatrixElement(self, entry: Any) -> str:
        row, column = self._print(entry.i + 1), self._print(entry.j + 1)
        place = row if entry.parent.cols == 1 else f"{row}, {column}"
        return f"[{self._print(entry.parent)}]_{{{place}}}"

    def _print_Sum(self, series: Any) -> str:
        return rf"\left({super()._print_Sum(series)}\right)"

    def _print_Product(self, series: Any) -> str:
        return rf"\left({super()._print_Product(series)}\right)"

    def _print_Derivative(self, derivative: Any) -> str:
        text = self._group(derivative.expr)
        for variable in derivative.variables:
            text = rf"\left(\frac{{\partial}}{{\partial {self._print(variable)}}} {text}\right)"
        return text

    def _print_Limit(self, limit: Any) -> str:
        return rf"\left({super()._print_Limit(limit)}\right)"
