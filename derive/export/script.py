"""A standalone script in which SymPy alone re-derives a claim at small sizes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from itertools import product

from derive.claim import Question
from derive.export.arrays import Evaluation, can_evaluate, scalar
from derive.export.errors import ExportError
from derive.export.reading import read
from derive.export.source import Writer
from derive.read import needed
from derive.tree import Context, Expr, Op, Variable, expand, free_names, walk

_SMALL = (2, 3, 1, 4, 5, 0, 6)
_MOST_TRIALS = 20_000
_INVERTING = (Op.INVERSE, Op.DETERMINANT, Op.DISTRIBUTION)


def sympy_script(question: Question, sizes: Mapping[str, int] | None = None) -> str:
    """The script exits with 0 only if SymPy confirms the claim. `sizes` may fix dimensions."""
    problem = read(question)
    statement, context = expand(problem.statement), needed(problem)
    prelude = files("derive.export").joinpath("explicit.py").read_text(encoding="utf-8")
    prelude = prelude.split('"""', 2)[2].strip()
    writer = Writer(statement, context, re.findall(r"(?m)^(?:def |class )?(\w+)", prelude))
    fixed, indices = _integers(statement, context, sizes or {})
    variables = [v for name, v in context.variables.items() if name not in fixed | indices[0]]
    facts = [code for each in context.assumptions for code in writer.facts(each, fixed)]
    facts += [code for variable in variables for code in writer.orthogonality(variable)]
    names = ", ".join(writer.names[name] for name in indices[0])
    rows = [tuple(row.values()) for row in indices]
    verdict = f"Facts({', '.join(facts)})"
    lines = [
        "# SymPy alone re-derives this claim, at small sizes.",
        *_comment("check", question.check),
        *(line for given in question.given for line in _comment("given", given)),
        f"\n{prelude}\n\n",
        *(f"{writer.names[name]} = sp.Integer({value})" for name, value in fixed.items()),
        *map(writer.declaration, variables),
        "laws = []",
        *(line for variable in variables for line in writer.laws(variable)),
        "outcomes = []",
    ]
    body = [f"facts = {verdict}", f"outcomes.append({writer.statement(statement, 'facts')})"]
    if names:
        body = [f"for [{names}] in sp.Matrix({rows}).tolist():", *(f"    {line}" for line in body)]
    return "\n".join([*lines, *body, "conclude(outcomes)\n"])


def _comment(key: str, text: str) -> Iterator[str]:
    for line in text.strip().splitlines():
        yield f"#   {key}: {''.join(c if c.isprintable() else ' ' for c in line)}"


def _integers(
    statement: Expr, context: Context, chosen: Mapping[str, int]
) -> tuple[dict[str, int], list[dict[str, int]]]:
    """Small dimensions, unequal where that is cheap, and each choice of the other integers."""
    integers = [v.name for v in context.variables.values() if _is_plain_integer(v)]
    nodes = list(walk(statement))
    shapes = [v.shape for v in context.variables.values()] + [node.shape for node in nodes]
    in_shapes = {letter for shape in shapes for letter in shape.letters}
    runs = [run for variable in context.variables.values() for run in variable.ranges]
    lengths = {name for run in runs for name in free_names(run.first) | free_names(run.last)}
    inverted = {
        letter
        for node in nodes
        if node.op in _INVERTING and node.args[-1].op is not Op.IDENTITY
        for letter in node.args[-1].shape.letters
    }
    dimensions = [name for name in integers if name in in_shapes | lengths or name in chosen]
    choices = []
    for place, name in enumerate(sorted(dimensions, key=lambda name: name not in inverted)):
        best = 2 if name in inverted or (name in in_shapes and place % 2 == 0) else 3
        choices.append((name, [chosen[name]] if name in chosen else [best, *_SMALL]))
    others = [(name, list(range(5))) for name in integers if name not in dimensions]
    for fixed in _meeting(context, choices, {}):
        if indices := list(_meeting(context, others, fixed)):
            return fixed, indices
    raise ExportError("no small sizes meet the assumptions")


def _meeting(
    context: Context, choices: list[tuple[str, list[int]]], fixed: dict[str, int]
) -> Iterator[dict[str, int]]:
    names = [name for name, _ in choices]
    bounds = [
        bound
        for bound in context.assumptions
        if free_names(bound) <= {*names, *fixed} and all(map(can_evaluate, walk(bound)))
    ]
    trials = product(*(values for _, values in choices))
    for _, values in zip(range(_MOST_TRIALS), trials, strict=False):
        trial = dict(zip(names, values, strict=True))
        value = Evaluation(context, {name: scalar(k) for name, k in (fixed | trial).items()})
        if all(value(bound).all() for bound in bounds):
            yield trial


def _is_plain_integer(variable: Variable) -> bool:
    return (
        variable.integer and variable.shape.is_scalar and not (variable.ranges or variable.random)
    )
