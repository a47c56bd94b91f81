"""Tidy closed forms: the answer to a `?`, a false link's residual, and the terms that mend it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derive.claim import Question
from derive.latex import latex
from derive.read import ReadError, describe, needed, read_problem
from derive.repair.collect import collect, length
from derive.repair.parts import OPERATORS, negated, replace_at, rescaled, terms, written
from derive.repair.screen import is_equation
from derive.repair.tidy import tidy
from derive.results import Result, Verdict
from derive.tree import Context, Expr, Lemma, Op, Problem, Property, build, expand, walk
from derive.tree.linear import linear
from derive.verdict.backends import simplify
from derive.verdict.claim import decide, links

_MOST_TERMS = 8  # of a right side, that are each solved for


def answer(question: Question, problem: Problem, lemmas: Sequence[Lemma]) -> Result:
    """The result of the claim with a closed form in the place of its `?`."""
    link, context = links(problem.statement)[-1], needed(problem)
    unknown = next(node for node in walk(problem.statement) if node.op is Op.UNKNOWN)
    form = _law(link, context) if link.op is Op.DISTRIBUTED else _value(link.args[0], context)
    if form is None or unknown.span is None:
        return Result(Verdict.UNDECIDED, "No closed form was found.", latex(problem.statement))
    text = question.check
    filled = replace(
        question, check=text[: unknown.span.start] + latex(form) + text[unknown.span.end :]
    )
    try:
        result = decide(filled, read_problem(filled), lemmas).result
    except ReadError as error:
        result = Result(Verdict.UNDECIDED, error.message)
    if result.verdict.strength < Verdict.CONDITIONAL.strength:
        message = f"No closed form could be verified. {result.message}"
        return Result(Verdict.UNDECIDED, message, latex(problem.statement))
    reading = describe(filled)
    return replace(
        result, statement=reading.statement, given=tuple(reading.given), closed_form=latex(form)
    )


def _value(subject: Expr, context: Context) -> Expr | None:
    """A closed form that says more than the subject itself."""
    # Where a determinant is zero is a set of measure zero, or else the check will say so.
    regular = [
        Expr(Op.HAS_PROPERTY, node.args, name=Property.INVERTIBLE.value)
        for node in walk(expand(subject))
        if node.op is Op.DETERMINANT and subject.op is Op.DERIVATIVE
    ]
    form = tidy(subject, context.assuming(*regular), subject)
    is_open = form is not None and subject.op in OPERATORS and form == subject
    return None if is_open else form


def _law(link: Expr, context: Context) -> Expr | None:
    """The normal law with the subject's moments. Whether it is the law is checked afterwards."""
    subject, _, *conditions = link.args
    spread = build.mul(subject, build.transpose(subject)).shape
    moments = (
        Expr(Op.EXPECTATION, (subject, *conditions), subject.shape),
        Expr(Op.COVARIANCE, (subject, subject, *conditions), spread),
    )
    parameters = [form for moment in moments if (form := _value(moment, context)) is not None]
    return (
        Expr(Op.DISTRIBUTION, parameters, subject.shape, "normal") if len(parameters) == 2 else None
    )


def residual(link: Expr, context: Context, mended: Expr | None) -> Expr | None:
    """Left minus right, if that comes out shorter than the link.

    Where a repair has changed only the right side, the change is the residual in the user's terms.
    """
    if not is_equation(link):
        return None
    left, right = link.args
    if mended is not None and is_equation(mended) and mended.args[0] == left:
        parts = linear(build.sub(mended.args[1], right))
        if parts:
            return collect(build.add(*(rescaled(*part) for part in parts.items())), context, 8)
    difference = tidy(build.sub(left, right), context)
    return difference if difference is not None and length(difference) < length(link) else None


def _with_right_blocks_kept(new: Expr, old: Expr, context: Context) -> Expr:
    if new.op is old.op in (Op.BLOCKS, Op.TUPLE) and len(new.args) == len(old.args):
        pairs = zip(new.args, old.args, strict=True)
        return old.with_args(_with_right_blocks_kept(*pair, context) for pair in pairs)
    is_right = new.shape == old.shape and simplify(
        expand(build.sub(new, old)), context
    ) == build.zero(old.shape)
    return old if is_right else new


def _skeleton(node: Expr) -> object:
    """What is left of a part without its transposes and the order of its arguments."""
    if node.op is Op.TRANSPOSE:
        return _skeleton(node.args[0])
    return node.op, node.name, node.value, frozenset(map(_skeleton, node.args))


def corrections(link: Expr, context: Context) -> Iterator[Expr]:
    """The link with a term added, with one term solved for, or with a new right side."""
    if not is_equation(link):
        return
    left, right = link.args
    parts = terms(right)
    missing = tidy(build.sub(left, right), context, link)
    if missing is None:
        return
    sides = [build.add(*parts, *terms(missing))] if linear(right) else []
    for place in range(len(parts)) if 1 < len(parts) <= _MOST_TERMS else ():
        rest = build.add(left, *map(negated, parts[:place] + parts[place + 1 :]))
        if (solved := tidy(rest, context, link)) is not None:
            sides.append(build.add(*parts[:place], *terms(solved), *parts[place + 1 :]))
    if (whole := tidy(left, context, link)) is not None:
        sides.append(_with_right_blocks_kept(whole, right, context))
    allowed = {node.op for node in written(right)}
    for side in sides:
        is_closed = all(node.op in allowed for node in written(side) if node.op in OPERATORS)
        is_circular = _skeleton(left) in map(_skeleton, written(side))
        if is_closed and not is_circular and length(side) <= 2 * length(link):
            yield replace_at(link, (1,), side)
