"""Equalities that follow from others by a uniqueness theorem."""

from __future__ import annotations

from collections.abc import Iterator

from derive.tree import Context, Expr, Op, build, free_names, substitute, walk
from derive.tree.build import mul, transpose
from derive.tree.means import ranging


def _equal(a: Expr, b: Expr) -> Expr:
    return build.relation("=", a, b)


def _is_semidefinite(matrix: Expr, context: Context) -> bool:
    from derive.symbolic.order import prove_order

    return bool(prove_order(build.relation("succeq", matrix, build.zero(matrix.shape)), context))


def reductions(statement: Expr, context: Context) -> Iterator[tuple[str, list[Expr]]]:
    """A reason, and equalities that together give this one."""
    for own, other in (statement.args, statement.args[::-1]):
        if own.op is Op.PSEUDOINVERSE:
            pairs = ((own.args[0], other), (other, own.args[0]))
            goals = [_equal(mul(a, b, a), a) for a, b in pairs]
            goals += [_equal(mul(a, b), transpose(mul(a, b))) for a, b in pairs]
            yield "only the pseudoinverse meets the Penrose conditions", goals
        elif own.op is Op.INVERSE:
            one = build.identity(own.shape.rows)
            yield "a right inverse is the inverse", [_equal(mul(own.args[0], other), one)]
        elif own.op is Op.MATRIX_ROOT and _is_semidefinite(other, context):
            yield "the semidefinite root is unique", [_equal(mul(other, other), own.args[0])]
    equations = [a.args for a in context.assumptions if a.op is Op.RELATION and a.name == "="]
    solved = {
        a.name: b
        for a, b in equations
        if a.op is Op.SYMBOL and not a.args and not a.shape.is_scalar
        if ranging(statement).isdisjoint(free_names(build.group(a, b)))
    }
    if (replaced := substitute(statement, solved)) is not statement:
        yield "substitute the assumptions", [replaced]
    gap = build.sub(*statement.args)
    has_roots = any(node.op is Op.PSEUDOINVERSE for node in walk(statement))
    if not gap.shape.is_scalar and (has_roots or any(a.name == "=" for a in context.assumptions)):
        gram = mul(transpose(gap), gap)
        yield "a real matrix M is zero if M'M is", [_equal(gram, build.zero(gram.shape))]
