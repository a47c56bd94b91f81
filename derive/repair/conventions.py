"""Other common conventions, under which a false claim may be true."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from derive.claim import Question
from derive.read import ReadError, needed, read_problem
from derive.repair import misfits
from derive.repair.parts import ONE
from derive.tree import Context, Expr, Lemma, Op, Problem, Property, build, expand
from derive.tree.walk import transform
from derive.verdict.link import rule

_LAYOUT = "derivatives are laid out the other way round (transposed)"


def _other_layout(node: Expr, _: Context) -> Expr:
    is_square = node.op is Op.DERIVATIVE and node.shape.is_square
    return build.transpose(node) if is_square else node


def _independent_entries(node: Expr, context: Context) -> Expr:
    if node.op is not Op.DERIVATIVE or node.args[1].op is not Op.SYMBOL or node.shape.is_scalar:
        return node
    variable = context.variables.get(node.args[1].name)
    if variable is None or Property.SYMMETRIC not in variable.properties:
        return node
    diagonal = Expr(Op.HADAMARD, (node, build.identity(node.shape.rows)), node.shape)
    return build.sub(build.mul(build.number(2), node), diagonal)


def _last_parameter(
    laws: tuple[str, ...], change: Callable[[Expr], Expr]
) -> Callable[[Expr, Context], Expr]:
    def convert(node: Expr, _: Context) -> Expr:
        if node.op is not Op.DISTRIBUTION or node.name not in laws:
            return node
        return node.with_args((*node.args[:-1], change(node.args[-1])))

    return convert


_CONVENTIONS: dict[str, Callable[[Expr, Context], Expr]] = {
    _LAYOUT: _other_layout,
    "a symmetric matrix's gradient counts each off-diagonal pair once": _independent_entries,
    "a gamma or an exponential law takes a scale, not a rate": _last_parameter(
        ("gamma", "exponential"), lambda rate: build.div(ONE, rate)
    ),
    "a normal law takes a standard deviation, not a variance": _last_parameter(
        ("normal",), lambda spread: build.power(spread, 2) if spread.shape.is_scalar else spread
    ),
    "a normal law takes a precision, not a variance": _last_parameter(
        ("normal",), lambda spread: spread if spread.op is Op.IDENTITY else build.inverse(spread)
    ),
}


def remarks(link: Expr, context: Context, lemmas: Sequence[Lemma]) -> Iterator[str]:
    problem = Problem(expand(link), needed(Problem(link, context)))
    for words, convert in _CONVENTIONS.items():
        other = _converted(problem, convert)
        if other != problem and rule(other.statement, other.context, lemmas).verdict.passes:
            yield _remark(words)


def remarks_on_misfit(question: Question, lemmas: Sequence[Lemma]) -> Iterator[str]:
    for text in misfits.with_right_side_transposed(question):
        try:
            problem = read_problem(replace(question, check=text))
        except ReadError:
            continue
        is_derivative = expand(problem.statement).args[0].op is Op.DERIVATIVE
        if is_derivative and rule(problem.statement, needed(problem), lemmas).verdict.passes:
            yield _remark(_LAYOUT)


def _remark(words: str) -> str:
    return f"True under another convention: where {words}."


def _converted(problem: Problem, convert: Callable[[Expr, Context], Expr]) -> Problem:
    context = problem.context

    def apply(expr: Expr) -> Expr:
        return transform(expr, lambda node: convert(node, context))

    variables = [
        replace(v, laws=tuple(replace(law, distribution=apply(law.distribution)) for law in v.laws))
        for v in context.variables.values()
        if v.laws
    ]
    return Problem(apply(problem.statement), context.declaring(*variables))
