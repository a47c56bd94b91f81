"""An experiment's named numbers, put in the place of declared scalars."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from derive.read import ReadError
from derive.tree import Expr, Op, Problem, build, expand, free_names, substitute, walk

_SPELLINGS = ("{}", "\\{}", "\\mathrm{{{}}}", "\\text{{{}}}")


def bind(problem: Problem, values: Mapping[str, float]) -> tuple[Problem, dict[str, str]]:
    """The problem with the numbers in place, and those that it speaks of, as text."""
    context, statement = problem.context, expand(problem.statement)
    scalars = {name for name, v in context.variables.items() if v.shape.is_scalar and not v.ranges}
    numbers: dict[str, Expr] = {}
    shown: dict[str, str] = {}
    for key, value in values.items():
        name = next((n for form in _SPELLINGS if (n := form.format(key)) in scalars), None)
        if name is None or name not in free_names(statement):
            continue
        if not math.isfinite(value):
            raise ReadError(f"The experiment gave {value} for {key}, which is not a number.")
        numbers[name], shown[name] = build.number(Fraction(str(value))), str(value)
    if not numbers:
        names = ", ".join(values) or "no numbers"
        raise ReadError(f"The experiment gave {names}, but the statement uses none of them.")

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
