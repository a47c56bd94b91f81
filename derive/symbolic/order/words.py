"""A matrix product as a word: the list of its factors, with transposes pushed onto them."""

from __future__ import annotations

from collections.abc import Callable

from derive.symbolic.order.terms import is_inner_product, product
from derive.tree import Expr, Op, build

Word = tuple[Expr, ...]
IsSymmetric = Callable[[Expr], bool]


def split(expr: Expr, symmetric: IsSymmetric) -> tuple[Word, Word]:
    """The scalar factors of a matrix or an inner product, and its word."""
    if is_inner_product(expr):
        left, right = (_split(arg, symmetric) for arg in expr.args)
        return left[0] + right[0], left[1] + right[1]
    return _split(expr, symmetric)


def _split(expr: Expr, symmetric: IsSymmetric) -> tuple[Word, Word]:
    op, args = expr.op, expr.args
    if expr.shape.is_scalar:
        return (expr,), ()
    if op is Op.MUL:
        left, right = (_split(arg, symmetric) for arg in args)
        return left[0] + right[0], left[1] + right[1]
    if op in (Op.NEG, Op.DIV):
        scalars, word = _split(args[0], symmetric)
        return (*scalars, build.number(-1) if op is Op.NEG else build.power(args[1], -1)), word
    if op is Op.TRANSPOSE:
        scalars, word = _split(args[0], symmetric)
        return scalars, transposed(word, symmetric)
    if op is Op.MATRIX_POWER and args[1].op is Op.NUMBER and 0 < abs(args[1].value) <= 4:
        scalars, word = _split(args[0] if args[1].value > 0 else build.inverse(args[0]), symmetric)
        return scalars * abs(int(args[1].value)), word * abs(int(args[1].value))
    if op is Op.INVERSE and args[0].op is Op.TRANSPOSE:
        return _split(build.transpose(build.inverse(args[0].args[0])), symmetric)
    return (), (() if op is Op.IDENTITY else (expr,))


def transposed(word: Word, symmetric: IsSymmetric) -> Word:
    return tuple(
        letter.args[0]
        if letter.op is Op.TRANSPOSE
        else letter
        if letter.shape.is_square and symmetric(letter)
        else build.transpose(letter)
        for letter in reversed(word)
    )


def scalars_first(node: Expr) -> Expr:
    """An inner product or a trace with its scalar factors taken out; anything else as it is."""
    if not is_inner_product(node) and node.op is not Op.TRACE:
        return node
    scalars, word = split(node.args[0] if node.op is Op.TRACE else node, lambda _: False)
    return product([*scalars, build.trace(build.mul(*word))]) if scalars and word else node


def rotations(word: Word) -> list[Word]:
    return [word[start:] + word[:start] for start in range(len(word))]
