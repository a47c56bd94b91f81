"""Equations that follow from one over the reals, though not by algebra alone."""

from __future__ import annotations

from collections.abc import Iterator

from derive.symbolic.order.signs import Signs
from derive.tree import Context, Expr, Op, build


def factors(node: Expr) -> list[Expr]:
    """The matrices of a product, in order."""
    if node.op is Op.MUL and not any(arg.shape.is_scalar for arg in node.args):
        return [factor for arg in node.args for factor in factors(arg)]
    if node.op is Op.TRANSPOSE:
        inner = node.args[0]
        parts = factors(inner)
        if inner.op is Op.TRANSPOSE:
            return factors(inner.args[0])
        return [_transposed(f) for f in reversed(parts)] if len(parts) > 1 else [node]
    if node.op is Op.MATRIX_POWER and node.args[1] == build.number(2):
        return factors(node.args[0]) * 2
    return [node]


def _transposed(node: Expr) -> Expr:
    return node.args[0] if node.op is Op.TRANSPOSE else build.transpose(node)


def _is_zero(node: Expr) -> bool:
    return node == build.zero(node.shape)


def consequences(a: Expr, b: Expr, context: Context) -> Iterator[tuple[Expr, Expr]]:
    """Pairs that are equal if a = b, beginning with that one unless another says all."""
    if _is_zero(a) or a.op is Op.IDENTITY:
        a, b = b, a
    if _is_zero(b) and (root := _gram_factor(a, Signs(context))) is not None:
        yield root, build.zero(root.shape)
        return
    yield a, b
    parts = factors(a)
    if b.op is Op.IDENTITY and all(part.shape.is_square for part in parts):
        # A one-sided inverse of a square matrix is two-sided.
        for cut in range(1, len(parts)):
            yield build.mul(*parts[cut:], *parts[:cut]), b
    if a.op is Op.NORM and a.name == "2":
        yield build.power(a, 2), build.power(b, 2)


def _gram_factor(node: Expr, signs: Signs) -> Expr | None:
    """M, if the node is a norm of M or like M'M; and A M for M'AM with A semidefinite."""
    if node.op is Op.NORM:
        return node.args[0]
    if node.op is Op.POWER and node.args[1].op is Op.NUMBER:
        return _gram_factor(node.args[0], signs)
    if node.op is Op.TRACE and signs.semidefinite(node.args[0]):
        return _gram_factor(node.args[0], signs) or node.args[0]
    parts = factors(node)
    half = len(parts) // 2
    mirrored = all(
        a == _transposed(b) or (a == b and signs.symmetric(a))
        for a, b in zip(parts[:half], reversed(parts), strict=False)
    )
    if half and mirrored and (len(parts) % 2 == 0 or signs.semidefinite(parts[half])):
        return build.mul(*parts[half:])
    return None
