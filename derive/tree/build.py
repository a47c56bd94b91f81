"""Constructors that work out a node's shape. They trust their arguments to fit."""

from __future__ import annotations

from fractions import Fraction
from functools import reduce

from derive.tree.nodes import Expr, Op
from derive.tree.sizes import SCALAR, Shape, Size

TRUE = Expr(Op.AND)
PI = Expr(Op.CONSTANT, name="pi")
INFINITY = Expr(Op.CONSTANT, name="infinity")


def number(value: int | Fraction) -> Expr:
    return Expr(Op.NUMBER, value=Fraction(value))


def symbol(name: str, shape: Shape = SCALAR, *indices: Expr) -> Expr:
    return Expr(Op.SYMBOL, indices, shape, name)


def zero(shape: Shape) -> Expr:
    return number(0) if shape.is_scalar else Expr(Op.ZEROS, shape=shape)


def ones(shape: Shape) -> Expr:
    return number(1) if shape.is_scalar else Expr(Op.ONES, shape=shape)


def array(entry: Expr, row: Expr, column: Expr, shape: Shape) -> Expr:
    return Expr(Op.ARRAY, (entry, group(row, column)), shape)


def identity(size: Size) -> Expr:
    shape = Shape(size, size)
    return number(1) if shape.is_scalar else Expr(Op.IDENTITY, shape=shape)


def unit(vector: Expr, index: Expr) -> Expr:
    """The column with a 1 at this index, as the derivative of a bound vector by its entry."""
    slope = Expr(Op.DERIVATIVE, (vector, Expr(Op.ENTRY, (vector, index, number(1)))), vector.shape)
    return Expr(Op.AT, (slope, vector, zero(vector.shape)), vector.shape)


def size(value: Size) -> Expr:
    """A dimension as a scalar expression."""
    terms = [
        mul(*([number(count)] if count != 1 or not names else []), *map(symbol, names))
        for names, count in reversed(value.terms)
    ]
    return add(*terms) if terms else number(0)


def add(*terms: Expr) -> Expr:
    return terms[0] if len(terms) == 1 else Expr(Op.ADD, terms, terms[0].shape)


def neg(a: Expr) -> Expr:
    return Expr(Op.NEG, (a,), a.shape)


def sub(a: Expr, b: Expr) -> Expr:
    return add(a, neg(b))


def mul(*factors: Expr) -> Expr:
    return reduce(_times, factors)


def _times(a: Expr, b: Expr) -> Expr:
    if a.shape.is_scalar or b.shape.is_scalar:
        return Expr(Op.MUL, (a, b), b.shape if a.shape.is_scalar else a.shape)
    return Expr(Op.MUL, (a, b), Shape(a.shape.rows, b.shape.columns))


def div(a: Expr, b: Expr) -> Expr:
    return Expr(Op.DIV, (a, b), a.shape)


def power(base: Expr, exponent: Expr | int | Fraction) -> Expr:
    exponent = exponent if isinstance(exponent, Expr) else number(exponent)
    return Expr(Op.POWER if base.shape.is_scalar else Op.MATRIX_POWER, (base, exponent), base.shape)


def function(name: str, *args: Expr) -> Expr:
    return Expr(Op.FUNCTION, args, args[-1].shape, name)


def transpose(a: Expr) -> Expr:
    return a if a.shape.is_scalar else Expr(Op.TRANSPOSE, (a,), a.shape.transposed)


def inverse(a: Expr) -> Expr:
    return power(a, -1) if a.shape.is_scalar else Expr(Op.INVERSE, (a,), a.shape)


def trace(a: Expr) -> Expr:
    return a if a.shape.is_scalar else Expr(Op.TRACE, (a,))


def determinant(a: Expr) -> Expr:
    return a if a.shape.is_scalar else Expr(Op.DETERMINANT, (a,))


def group(*items: Expr) -> Expr:
    return Expr(Op.TUPLE, items)


def relation(name: str, a: Expr, b: Expr) -> Expr:
    return Expr(Op.RELATION, (a, b), name=name)


def conjunction(*statements: Expr) -> Expr:
    return statements[0] if len(statements) == 1 else Expr(Op.AND, statements)
