"""A claim as SymPy objects with symbolic dimensions, wherever SymPy has such objects."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import sympy as sp

from derive.claim import Question
from derive.export.errors import ExportError
from derive.export.reading import read
from derive.export.source import SYMPY_FUNCTIONS, SYMPY_RELATIONS, is_comparison
from derive.tree import Context, Expr, Op, build, expand, walk
from derive.tree.identifiers import plain_names

_OPERATIONS: dict[Op, Callable[..., Any]] = {
    Op.ADD: lambda first, *rest: sum(rest, first),
    Op.NEG: operator.neg,
    Op.DIV: operator.truediv,
    Op.POWER: operator.pow,
    Op.DELTA: sp.KroneckerDelta,
    Op.TRANSPOSE: sp.Transpose,
    Op.INVERSE: sp.Inverse,
    Op.MATRIX_POWER: sp.MatPow,
    Op.MATRIX_ROOT: lambda a: sp.MatPow(a, sp.S.Half),
    Op.TRACE: sp.Trace,
    Op.DETERMINANT: sp.Determinant,
    Op.DIAGONAL_MATRIX: sp.DiagMatrix,
    Op.DIAGONAL: sp.DiagonalOf,
    Op.HADAMARD: sp.HadamardProduct,
    Op.KRONECKER: sp.KroneckerProduct,
    Op.ENTRY: lambda a, row, column: a[row - 1, column - 1],
    Op.AND: sp.And,
    Op.CHAIN: sp.And,
    Op.OR: sp.Or,
    Op.IMPLIES: sp.Implies,
    Op.IFF: sp.Equivalent,
}
_OF_SCALARS: dict[Op, Callable[..., Any]] = {
    Op.SUM: lambda body, *limits: sp.Sum(body, limits),
    Op.PRODUCT: lambda body, *limits: sp.Product(body, limits),
    Op.INTEGRAL: lambda body, *limits: sp.Integral(body, limits),
    Op.AT: sp.Subs,
    Op.DERIVATIVE: sp.Derivative,
    Op.CASES: lambda *parts: sp.Piecewise(*zip(parts[::2], parts[1::2], strict=True)),
}
_CONSTANT_MATRICES: dict[Op, Callable[..., Any]] = {
    Op.IDENTITY: lambda rows, _: sp.Identity(rows),
    Op.ZEROS: sp.ZeroMatrix,
    Op.ONES: sp.OneMatrix,
}


def to_sympy(question: Question) -> Any:
    """The statement, unevaluated. Of the assumptions it keeps only what is real or an integer."""
    problem = read(question)
    statement = expand(problem.statement)
    return Converter(statement, problem.context).convert(statement)


class Converter:
    def __init__(self, statement: Expr, context: Context) -> None:
        nodes = list(walk(statement))
        self.names = plain_names([*context.variables, *context.functions, *self._bound(nodes)])
        self.integers = {name for name, variable in context.variables.items() if variable.integer}
        self.integers |= {n.args[1].name for n in nodes if n.op in (Op.SUM, Op.PRODUCT)}
        self.integers |= {i.name for n in nodes if n.op is Op.ARRAY for i in n.args[1].args}

    @staticmethod
    def _bound(nodes: list[Expr]) -> list[str]:
        return [node.name for node in nodes if node.op is Op.SYMBOL]

    def convert(self, node: Expr) -> Any:
        if node.op is Op.BLOCKS:
            return sp.BlockMatrix([[self._matrix(b) for b in row.args] for row in node.args])
        if node.op is Op.APPLY and all(part.shape.is_scalar for part in (node, *node.args)):
            arguments = (*node.args[0].args, *node.args[1:])
            return sp.Function(self.names[node.name])(*map(self.convert, arguments))
        if node.op is Op.ARRAY:
            indices = tuple(map(self.convert, node.args[1].args))
            entry = self.convert(node.args[0]).xreplace({i: i + 1 for i in indices})
            return sp.FunctionMatrix(*self._shape(node), sp.Lambda(indices, entry))
        if node.op is Op.LIMIT:
            body, variable, _, target = node.args
            return sp.Limit(*map(self.convert, (body, variable, target)), node.name or "+-")
        if (converted := self._operation(node)) is None:
            raise ExportError.unsupported(node, "SymPy with symbolic dimensions")
        return converted

    def _operation(self, node: Expr) -> Any:
        args = map(self.convert, node.args)
        if node.op in _OPERATIONS:
            return _OPERATIONS[node.op](*args)
        if node.op in _OF_SCALARS and all(arg.shape.is_scalar for arg in node.args):
            return _OF_SCALARS[node.op](*args)
        if node.op in _CONSTANT_MATRICES:
            return _CONSTANT_MATRICES[node.op](*self._shape(node))
        match node.op:
            case Op.NUMBER:
                return sp.Rational(node.value.numerator, node.value.denominator)
            case Op.CONSTANT:
                return sp.pi if node.name == "pi" else sp.oo
            case Op.SYMBOL if node.shape.is_scalar:
                kind = {"integer" if node.name in self.integers else "real": True}
                name = self.names[node.name]
                return sp.IndexedBase(name, **kind)[*args] if node.args else sp.Symbol(name, **kind)
            case Op.SYMBOL if not node.args:
                return sp.MatrixSymbol(self.names[node.name], *self._shape(node))
            case Op.MUL:  # SymPy keeps a 1 by 1 product apart from a scalar
                product = operator.mul(*args)
                return sp.Trace(product) if node.shape.is_scalar and product.is_Matrix else product
            case Op.FUNCTION:
                function = getattr(sp, SYMPY_FUNCTIONS.get(node.name, node.name))
                return function(*args) if node.shape.is_scalar else next(args).applyfunc(function)
            case Op.NORM if node.name == "2":
                a = self._matrix(node.args[0])
                return sp.sqrt(sp.Trace(a.T * a))
            case Op.RELATION if is_comparison(node):
                return getattr(sp, SYMPY_RELATIONS[node.name])(*args, evaluate=False)
        return None

    def _matrix(self, node: Expr) -> Any:
        value = self.convert(node)
        return sp.ImmutableMatrix([value]) if node.shape.is_scalar else value

    def _shape(self, node: Expr) -> list[Any]:
        return [self.convert(build.size(size)) for size in node.shape]
