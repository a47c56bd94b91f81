"""Continuous laws for the arbitrary random variables, since finite tables share many properties."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from derive.numeric.models.survey import arbitrary_variables, is_about_laws, names_behind
from derive.tree import Context, Expr, Law, Op, Shape, Variable, build, free_names

_Ends = tuple[Fraction | None, Fraction | None]


def continuous_laws(statement: Expr, context: Context) -> Iterator[tuple[Context, dict[str, str]]]:
    """Contexts in which each arbitrary variable has an independent named law, and those in words.

    There are none if more is assumed of a variable than its range and its independence.
    """
    names = sorted(names_behind(statement, context) & arbitrary_variables(context))
    variables = [context.variables[name] for name in names]
    about = [line for line in context.assumptions if is_about_laws(line, context)]
    ends: dict[str, _Ends] = dict.fromkeys(names, (None, None))
    if not names or not all(_is_met(line, ends) for line in about):
        return
    if any(v.integer or v.properties or not _fits(v.shape, ends[v.name]) for v in variables):
        return
    bare = replace(context, assumptions=tuple(a for a in context.assumptions if a not in about))
    for choose in (_unbounded, _uniform):
        if choose is _unbounded or all(v.shape.is_scalar for v in variables):
            yield _declared(bare, variables, ends, choose)


def _declared(
    context: Context,
    variables: list[Variable],
    ends: dict[str, _Ends],
    choose: Callable[[Shape, _Ends], tuple[Expr, str]],
) -> tuple[Context, dict[str, str]]:
    words = {}
    for variable in variables:
        distribution, words[variable.name] = choose(variable.shape, ends[variable.name])
        law = Law(distribution, tuple(span.index for span in variable.ranges), variable.ranges)
        context = context.declaring(replace(variable, laws=(law,)))
    return context, words


def _fits(shape: Shape, ends: _Ends) -> bool:
    if None not in ends and ends[0] >= ends[1]:  # type: ignore[operator]
        return False
    return shape.is_scalar or (shape.columns.fixed == 1 and ends == (None, None))


def _is_met(line: Expr, ends: dict[str, _Ends]) -> bool:
    """Whether independent laws within `ends` meet the line. A bound narrows those."""
    if line.op in (Op.AND, Op.CHAIN):
        return all(_is_met(part, ends) for part in line.args)
    if line.op is Op.FOR_ALL:
        return _is_met(line.args[0], ends)
    if line.op is Op.INDEPENDENT:
        a, b, conditions = map(free_names, line.args)
        return not conditions and a.isdisjoint(b)
    if line.op is not Op.RELATION or line.name[0] not in "<>":
        return False
    below, above = line.args if line.name[0] == "<" else reversed(line.args)
    for own, other in ((below, above), (above, below)):
        if own.op is Op.SYMBOL and own.name in ends and (bound := _number(other)) is not None:
            low, high = ends[own.name]
            if own is below:
                ends[own.name] = low, bound if high is None else min(high, bound)
            else:
                ends[own.name] = bound if low is None else max(low, bound), high
            return True
    return False


def _number(node: Expr) -> Fraction | None:
    if node.op is Op.NEG and node.args[0].op is Op.NUMBER:
        return -node.args[0].value
    return node.value if node.op is Op.NUMBER else None


def _unbounded(shape: Shape, ends: _Ends) -> tuple[Expr, str]:
    if ends == (None, None):
        spread = build.number(1) if shape.is_scalar else build.identity(shape.rows)
        return Expr(
            Op.DISTRIBUTION, (build.zero(shape), spread), shape, "normal"
        ), "standard normal"
    if ends[1] is None and ends[0] is not None and ends[0] <= 0:
        return Expr(Op.DISTRIBUTION, (build.number(1),), name="exponential"), "exponential, mean 1"
    return _uniform(shape, ends)


def _uniform(shape: Shape, ends: _Ends) -> tuple[Expr, str]:
    low, high = ends
    low = low if low is not None else Fraction(0) if high is None else high - 1
    high = low + 1 if high is None else high
    law = Expr(Op.DISTRIBUTION, map(build.number, (low, high)), shape, "uniform")
    return law, f"uniform on ({low}, {high})"
