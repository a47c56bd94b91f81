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
from derive.tree.walk import transform
from derive.verdict.backends import simplify
from derive.verdict.claim import decide, links

_SHORT = 8  # symbols in a term that need no folding into the user's parts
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
        change = _gathered(build.sub(mended.args[1], right))
        return transform(collect(change, context, steps=8), _gathered)
    difference = tidy(build.sub(left, right), context)
    return difference if difference is not None and length(difference) < length(link) else None


def _gathered(node: Expr) -> Expr:
    """A sum with its like terms added up."""
    if node.op is not Op.ADD or not (parts := linear(node)):
        return node
    return min(node, build.add(*(rescaled(*part) for part in parts.items())), key=length)


def _with_right_blocks_kept(new: Expr, old: Expr, context: Context, link: Expr) -> Expr:
    if new.op is old.op in (Op.BLOCKS, Op.TUPLE) and len(new.args) == len(old.args):
        pairs = zip(new.args, old.args, strict=True)
        return old.with_args(_with_right_blocks_kept(a, b, context, link) for a, b in pairs)
    is_right = new.shape == old.shape and simplify(
        expand(build.sub(new, old)), context
    ) == build.zero(old.shape)
    return old if is_right else tidy(new, context, link) or new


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
    allowed = {node.op for node in written(right)}
    for side in _right_sides(link, context):
        is_closed = all(node.op in allowed for node in written(side) if node.op in OPERATORS)
        is_circular = _skeleton(left) in map(_skeleton, written(side))
        if is_closed and not is_circular and length(side) <= 2 * length(link):
            yield replace_at(link, (1,), side)


def _right_sides(link: Expr, context: Context) -> Iterator[Expr]:
    left, right = link.args
    if right.op is Op.BLOCKS:
        whole = tidy(left, context)
        yield from [_with_right_blocks_kept(whole, right, context, link)] if whole else ()
        return
    parts = terms(right) if linear(right) else []
    missing = tidy(build.sub(left, right), context)
    if missing is None or length(missing) > 2 * length(link):
        return
    if parts:
        is_short = length(missing) <= _SHORT
        missing = missing if is_short else tidy(build.sub(left, right), context, link) or missing
        yield build.add(*parts, *terms(missing))
        if missing.op is not Op.ADD and len(parts) > 1:
            return
    for place in range(len(parts)) if 1 < len(parts) <= _MOST_TERMS else ():
        rest = build.add(left, *map(negated, parts[:place] + parts[place + 1 :]))
        if (solved := tidy(rest, context, link)) is not None:
            yield build.add(*parts[:place], *terms(solved), *parts[place + 1 :])
    yield from filter(None, [tidy(left, context, link)])
