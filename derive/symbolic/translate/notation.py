"""Putting trees together as a person would write them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from derive.symbolic.form.poly import Poly
from derive.tree import ONE, Expr, Op, Shape, Size, build


def _chain(node: Expr) -> Iterator[Expr]:
    if node.op is Op.MUL and not any(arg.shape.is_scalar for arg in node.args):
        for arg in node.args:
            yield from _chain(arg)
    else:
        yield node


def product(*factors: Expr) -> Expr:
    """Without needless brackets. Only one word such as x'Ay is left without its own."""
    parts: list[Expr] = []
    for place, factor in enumerate(factors):
        alone = not any(other.op is Op.MUL for other in factors[:place] if other.shape.is_scalar)
        is_last = place == len(factors) - 1
        parts += _chain(factor) if not factor.shape.is_scalar or (alone and is_last) else [factor]
    return build.mul(*parts or [build.number(1)])


def transposed(node: Expr) -> Expr:
    if node.op in (Op.TRANSPOSE, Op.DIAGONAL_MATRIX):
        return node.args[0] if node.op is Op.TRANSPOSE else node
    if len(parts := list(_chain(node))) > 1:
        return build.mul(*map(transposed, reversed(parts)))
    if node.op is Op.MUL and node.args[0].shape.is_scalar:
        return product(node.args[0], transposed(node.args[1]))
    if node.op is Op.SUM:
        return Expr(Op.SUM, (transposed(node.args[0]), *node.args[1:]), node.shape.transposed)
    return build.transpose(node)


def chained(letters: list[Expr]) -> Expr:
    """A product of matrices, with diag(v) 1 written as v."""
    if [node.op for node in letters[-2:]] == [Op.DIAGONAL_MATRIX, Op.ONES]:
        letters = [*letters[:-2], letters[-2].args[0]]
    if [transposed(node).op for node in letters[:2]] == [Op.ONES, Op.DIAGONAL_MATRIX]:
        letters = [transposed(letters[1].args[0]), *letters[2:]]
    return build.mul(*letters)


def function_of(op: Op, matrix: Expr, *others: Expr) -> Expr:
    """An inverse, root or power, with a transpose outside instead of inside."""
    if matrix.op is Op.TRANSPOSE:
        return build.transpose(function_of(op, matrix.args[0], *others))
    return Expr(op, (matrix, *others), matrix.shape.transposed)


def diagonal_matrix(vector: Expr) -> Expr:
    side = vector.shape.rows if vector.shape.columns == ONE else vector.shape.columns
    return Expr(Op.DIAGONAL_MATRIX, (vector,), Shape(side, side))


def added(terms: list[tuple[bool, Expr]]) -> Expr:
    """From each term and whether it is subtracted. One that is not comes first."""
    first = next((k for k, (minus, _) in enumerate(terms) if not minus), 0)
    ordered = [terms[first], *terms[:first], *terms[first + 1 :]]
    return build.add(*(build.neg(term) if minus else term for minus, term in ordered))


def as_size(poly: Poly) -> Size:
    result = Size(())
    for monomial, c in poly.terms.items():
        names = [atom.head.name for atom, e in monomial for _ in range(int(e))]
        result = result.plus(reduce(Size.times, map(Size.of, names), Size.of(int(c))))
    return result
