"""What assumptions move along with the variables of `+ const` and of a proportion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import conjuncts, dependencies
from derive.symbolic.translate.openness import is_open
from derive.tree import SCALAR, Context, Expr, Op, build, free_names, walk


def with_ties(context: Context) -> Context:
    """With all that moves in `wrt`, so that no later step loses a tie by dropping its line."""
    shapes = {name: variable.shape for name, variable in context.variables.items()}
    tied = (build.symbol(name, shapes.get(name, SCALAR)) for name in sorted(_tied(context)))
    return replace(context, wrt=(*context.wrt, *tied))


def _tied(context: Context) -> set[str]:
    """The other variables, functions and laws that assumed equations move along with `wrt`."""
    names = {v.name for v in context.wrt}
    movable = {name for name, v in context.variables.items() if not v.laws} - _extents(context)
    movable.update(context.functions, (line.head.name for line in context.densities))
    moving, waiting, reached = set(names), list(_equations(context)), set[str]()
    while equation := next((e for e in waiting if moving & _held(e, context)), None):
        waiting.remove(equation)
        reached |= movable & _held(equation, context)
        solved = [s.name for s in equation.args if s.op is Op.SYMBOL and s.name not in moving]
        moving.update(solved[:1] or reached)
        if solved and not _takes_up(solved[0], equation, context):
            moving |= reached
    # One member of a family takes the others with it.
    return (moving - names) | (reached & {v.name for v in context.wrt if v.args})


def _held(equation: Expr, context: Context) -> frozenset[str]:
    """An equation of densities holds for all values of their variables, so it ties none of them."""
    densities = (node for node in walk(equation) if node.op is Op.DENSITY)
    own = {item.name for node in densities for side in node.args[:2] for item in side.args}
    return dependencies(equation, context) - own


def _extents(context: Context) -> set[str]:
    """The sizes and ranges of the variables of `wrt`, which stay as they are."""
    own = [context.variables[v.name] for v in context.wrt if v.name in context.variables]
    ends = (end for v in own for span in v.ranges for end in (span.first, span.last))
    return set[str]().union(*(v.shape.letters for v in own), *map(free_names, ends))


def _takes_up(name: str, equation: Expr, context: Context) -> bool:
    """Whether the variable on one side can follow any change of the other side."""
    variable = context.variables.get(name)
    is_plain = variable is not None and not (variable.integer or variable.properties)
    return is_plain and sum(name in free_names(side) for side in equation.args) == 1


def _equations(context: Context) -> Iterator[Expr]:
    """Those that are assumed, also as one case of several or as a bound that leaves no room."""
    from derive.symbolic.obligations.freedom import unconstrained_names

    reals = {name for name, variable in context.variables.items() if not variable.integer}
    reals.update(context.functions)
    roomy = cache(lambda: unconstrained_names(Signs(context), {}))
    for known in conjuncts(context.assumptions):
        while known.op is Op.FOR_ALL:
            known = known.args[0]
        for part in known.args if known.op is Op.OR else (known,):
            own = reals & dependencies(part, context)
            is_loose = all(is_open(clause, context) for clause in (part, *needs(part)))
            is_tight = bool(own) and not is_loose and not own <= roomy()
            if part.name == "=" or is_tight:
                yield part
