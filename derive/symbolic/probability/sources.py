"""Which line a marginal or conditional density comes from, and what assumptions say of a line."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from derive.symbolic.form.matrices import Matrix, enclosed, scalar
from derive.symbolic.form.poly import ZERO, Poly, Unsupported
from derive.symbolic.probability.marginals import Independence
from derive.symbolic.probability.runs import (
    Run,
    Runs,
    doubt,
    doubting,
    ends_of,
    is_within,
    joined,
    minus,
)
from derive.symbolic.translate.translator import Translator
from derive.tree import Density, Expr, Op, free_names

ReadRuns = Callable[[Translator, Expr], Runs]


@dataclass(frozen=True)
class Source:
    """The density of `own` given `given` and `conditions`, from one member of a line."""

    line: int
    member: tuple[Poly, ...]
    parameters: tuple[Poly, ...]
    variables: Runs  # of the line
    conditions: Runs  # of the line
    own: Runs
    given: Runs  # the conditions that are among the line's variables
    to: Translator  # binds the line's index and parameters


def find_source(
    name: str, own: Runs, given: Runs, values: Sequence[Matrix], to: Translator, runs: ReadRuns
) -> Source:
    """The line that is this very density, or else the first that implies it."""
    found = []
    parameters = tuple(value.scalar if value.is_scalar else enclosed(value) for value in values)
    with doubting() as doubts:
        for number, line in enumerate(to.context.densities):
            if line.head.name != name or len(line.head.args[2].args) != len(values):
                continue
            for member in _members(line, own + given, to):
                bound = {r.index.name: scalar(i) for r, i in zip(line.ranges, member, strict=True)}
                bound |= _changed(line, values, to)
                inner = to.binding(bound) if bound else to
                try:
                    variables, conditions = (runs(inner, side) for side in line.head.args[:2])
                except Unsupported:
                    continue
                extra = minus(given, conditions)
                if (
                    extra is not None
                    and is_within(conditions, given)
                    and is_within(own + extra, variables)
                ):
                    found.append(
                        Source(number, member, parameters, variables, conditions, own, extra, inner)
                    )
    if not found:
        doubt(*doubts)
        raise Unsupported("no line gives this density")
    return next((s for s in found if s.own == s.variables and not s.given), found[0])


def _changed(line: Density, values: Sequence[Matrix], to: Translator) -> dict[str, Matrix]:
    """The parameters of a definition that have other values than their own."""
    changed = {}
    for symbol, value in (
        zip(line.head.args[2].args, values, strict=True) if line.definition else ()
    ):
        if symbol.op is not Op.SYMBOL or symbol.args:
            raise Unsupported("this parameter")
        if enclosed(value) != enclosed(to(symbol)):
            changed[symbol.name] = value
    for other in to.context.densities:
        hidden = free_names(other.definition or other.head) - free_names(other.head)
        if not hidden.isdisjoint(changed):
            raise Unsupported("a parameter that another definition hides")
    return changed


def _members(line: Density, runs: Runs, to: Translator) -> Iterator[tuple[Poly, ...]]:
    """Values in range for the line's index that put an end of its variables at one of `runs`."""
    if not line.ranges:
        yield ()
    elif len(line.ranges) == 1:
        (span,) = line.ranges
        at_zero = to.binding({span.index.name: scalar(ZERO)})
        values = {
            end - at_zero.scalar(own): None
            for side in line.head.args[:2]
            for item in side.args
            for own in item.args
            if span.index.name in free_names(own)
            for end in ends_of(run for run in runs if run.name == item.name)
        }
        whole = Run("", to.scalar(span.first), to.scalar(span.last))
        yield from ((value,) for value in values if is_within([Run("", value, value)], [whole]))


def independence_in(clause: Expr, source: Callable[[Expr], Source]) -> Iterator[Independence]:
    """What an equation between products of one line's densities says, if it splits the line."""
    if clause.op is not Op.RELATION or clause.name != "=":
        return
    for whole, parts in (clause.args, clause.args[::-1]):
        if whole.op is Op.DENSITY and (factors := _factors(parts)):
            yield from _ordered(source(whole), [source(factor) for factor in factors])


def _factors(expr: Expr) -> list[Expr] | None:
    if expr.op is Op.MUL:
        left, right = map(_factors, expr.args)
        return left + right if left and right else None
    return [expr] if expr.op is Op.DENSITY else None


def _ordered(whole: Source, waiting: list[Source]) -> Iterator[Independence]:
    """In p(a | c) = p(a_1 | c_1) p(a_2 | c_2) ..., each a_k ignores the rest of its past."""
    key = whole.line, whole.member, whole.parameters
    if any((part.line, part.member, part.parameters) != key for part in waiting):
        return
    past, found = whole.given, []
    while waiting:
        ready = next(
            (p for p in waiting if is_within(p.given, past) and minus(p.own, past) == p.own), None
        )
        if ready is None or (ignored := minus(past, ready.given)) is None:
            return
        waiting = [part for part in waiting if part is not ready]
        found += [Independence(*key, ready.own, ignored, ready.given)] if ignored else []
        past = joined(past + ready.own)
    if past == joined(whole.own + whole.given):
        yield from reversed(found)
