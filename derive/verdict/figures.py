"""An experiment's named numbers, put in the place of declared scalars."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from derive.read import ReadError
from derive.tree import Context, Expr, Op, Problem, build, expand, free_names, substitute, walk
from derive.tree.identifiers import plain_names


def bind(problem: Problem, values: Mapping[str, float]) -> tuple[Problem, dict[str, str]]:
    """The problem with the numbers in place, and those that it speaks of, as text."""
    context, statement = problem.context, expand(problem.statement)
    scalars = plain_names(_scalars(statement, context))
    numbers: dict[str, Expr] = {}
    shown: dict[str, str] = {}
    for name, identifier in scalars.items():
        key = name if name in values else identifier
        if (value := values.get(key)) is None:
            continue
        if not math.isfinite(value):
            raise ReadError(f"The experiment gave {value} for {key}, which is not a number.")
        numbers[name], shown[name] = build.number(Fraction(str(value))), str(value)
    if not numbers:
        names, wanted = ", ".join(values) or "no numbers", ", ".join(scalars.values()) or "none"
        raise ReadError(f"The experiment gave {names}, but the statement needs {wanted}.")

    # A dimension letter stays in the shapes, so it is pinned instead of removed.
    shapes = [v.shape for v in context.variables.values()] + [n.shape for n in walk(statement)]
    letters = sorted({letter for shape in shapes for letter in shape.letters} & numbers.keys())
    pins = [Expr(Op.RELATION, (build.symbol(n), numbers[n]), name="=") for n in letters]
    context = replace(
        context,
        variables={n: v for n, v in context.variables.items() if n in letters or n not in numbers},
        assumptions=(*(substitute(a, numbers) for a in context.assumptions), *pins),
    )
    return Problem(substitute(statement, numbers), context), shown


def unfilled(problem: Problem) -> list[str]:
    """The keys that would fill the real scalars that the statement still leaves free."""
    context = problem.context
    names = _scalars(problem.statement, context)
    return list(plain_names(name for name in names if not context.variables[name].integer).values())


def _scalars(statement: Expr, context: Context) -> list[str]:
    variables = (v for v in context.variables.values() if v.name in free_names(statement))
    return [v.name for v in variables if v.shape.is_scalar and not v.ranges and not v.random]
