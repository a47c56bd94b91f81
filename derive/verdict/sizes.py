"""Dimension letters that `given` says are equal, made into one for the prover.

The numeric side keeps the claim as it was read, so it checks this step too.
"""

from __future__ import annotations

from dataclasses import replace

from derive.tree import Context, Expr, Op, Shape, Size, walk
from derive.tree.walk import transform


def with_equal_sizes_merged(statement: Expr, context: Context) -> tuple[Expr, Context]:
    for assumption in context.assumptions:
        if assumption.op is Op.RELATION and assumption.name == "=" and _is_plain(context):
            old, new = (side.name if side.op is Op.SYMBOL else "" for side in assumption.args)
            shapes = {node.shape for node in walk(statement)}
            letters = {letter for shape in shapes for letter in shape.letters}
            is_sum_of_letters = all(n > 0 for s in shapes for size in s for _, n in size.terms)
            if old != new and {old, new} <= letters and is_sum_of_letters:
                return with_equal_sizes_merged(*_renamed(statement, context, old, new))
    return statement, context


def _is_plain(context: Context) -> bool:
    """Whether dimensions occur only in variables' shapes and in assumptions."""
    has_more = any(variable.laws or variable.ranges for variable in context.variables.values())
    return not (has_more or context.functions or context.densities or context.wrt)


def _renamed(statement: Expr, context: Context, old: str, new: str) -> tuple[Expr, Context]:
    def size(value: Size) -> Size:
        total = Size(())
        for names, count in value.terms:
            term = Size.of(count)
            for name in names:
                term = term.times(Size.of(new if name == old else name))
            total = total.plus(term)
        return total

    def shape(value: Shape) -> Shape:
        return Shape(size(value.rows), size(value.columns))

    def rename(node: Expr) -> Expr:
        name = new if node.op is Op.SYMBOL and node.name == old else node.name
        return Expr(node.op, node.args, shape(node.shape), name, node.value)

    variables = {
        n: replace(v, shape=shape(v.shape)) for n, v in context.variables.items() if n != old
    }
    assumptions = tuple(transform(assumption, rename) for assumption in context.assumptions)
    return transform(statement, rename), replace(
        context, variables=variables, assumptions=assumptions
    )
