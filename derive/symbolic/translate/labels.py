"""Variables that take only two values, as class labels do."""

from __future__ import annotations

from collections.abc import Sequence

from derive.tree import Context, Expr, IndexRange, Op, Variable, build, linear


def labels(given: Sequence[Expr], context: Context) -> dict[str, frozenset[int]]:
    found = {}
    for variable in context.variables.values():
        if not variable.shape.is_scalar:
            continue
        each = build.symbol(variable.name, variable.shape, *(r.index for r in variable.ranges))
        said = [c for clause in given if (c := _of_every_member(clause, variable)) is not None]
        if variable.integer and {(">=", 0), ("<=", 1)} <= {_bound(c, each) for c in said}:
            found[variable.name] = frozenset({0, 1})
        for clause in said:
            if clause.op is Op.OR and {_bound(c, each) for c in clause.args} == {
                ("=", -1),
                ("=", 1),
            }:
                found[variable.name] = frozenset({-1, 1})
    return found


def _of_every_member(clause: Expr, variable: Variable) -> Expr | None:
    ranges = []
    while clause.op is Op.FOR_ALL:
        clause, *span = clause.args
        ranges.append(IndexRange(*span))
    return clause if tuple(ranges) == variable.ranges else None


def _bound(clause: Expr, subject: Expr) -> tuple[str, object] | None:
    is_about = clause.op is Op.RELATION and clause.args[0] == subject
    return (clause.name, linear.constant(clause.args[1])) if is_about else None
