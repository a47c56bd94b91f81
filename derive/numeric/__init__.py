"""The numeric back end: it looks for counterexamples, and shares nothing with the prover."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain, islice

from flint import fmpq

from derive.evidence import Counterexample, Finding
from derive.numeric import schedule
from derive.numeric.effort import Effort
from derive.numeric.evaluate import SESSION, NoValue, in_session, new_session
from derive.numeric.sampling import Draft, Sampler, Space
from derive.numeric.searching import Search
from derive.numeric.statements import Trial, Truth, decide
from derive.tree import Context, Expr, build

__all__ = ["Effort", "holds_at", "new_session", "points", "satisfiable", "search", "value_at"]


@in_session()
def search(
    statement: Expr, context: Context, effort: Effort, hints: Sequence[Mapping[str, Fraction]] = ()
) -> Finding:
    """A shrunk counterexample, or the support that the points gave, or why there is neither.

    Each hint gives values for some scalars, at which the statement may fail.
    """
    known = (s for s in SESSION.searches if s.statement == statement and s.context == context)
    if (current := next(known, None)) is None:
        SESSION.searches.append(current := Search(statement, context))
    first = current.finding(Effort.GLANCE)
    if not isinstance(first, Counterexample) and (hinted := current.following(hints)):
        return hinted
    return current.finding(effort)


@in_session()
def points(context: Context, count: int) -> list[Draft]:
    """Up to `count` generic points that meet the assumptions, for `holds_at` and `value_at`."""
    symbols = [build.symbol(v.name, v.shape) for v in context.variables.values()]
    everything = build.group(*symbols, *(density.head for density in context.densities))
    sampler = Sampler(Space(context, everything))
    space = sampler.space
    recipes = chain(schedule.generic(space, count), islice(schedule.spares(space, 8), 40))
    return list(islice(filter(None, map(sampler.sample, recipes)), count))


def satisfiable(context: Context) -> bool:
    """True only if a point was found that surely meets the assumptions."""
    return any(not draft.approximate for draft in points(context, 1))


@in_session()
def holds_at(statement: Expr, context: Context, point: object) -> bool | None:
    """Whether the statement holds at the point; None if it is undefined there, or unclear."""
    assert isinstance(point, Draft)
    try:
        if not all(map(point.holds, _unchecked(context, point))):
            return None
        truth = decide(statement, point, Trial(Sampler(point.space))).truth
    except NoValue:
        return None
    return False if truth is Truth.FALSE else True if truth >= Truth.LIKELY else None


def _unchecked(context: Context, point: Draft) -> list[Expr]:
    """The assumptions that the point was not drawn to meet."""
    own = point.space.context.assumptions
    return [assumption for assumption in context.assumptions if assumption not in own]


@in_session()
def value_at(expr: Expr, context: Context, point: object) -> list[list[Fraction | float]] | None:
    """The rows of the value; None if there is none."""
    assert isinstance(point, Draft)
    try:
        value = point.scope().value(expr)
    except NoValue:
        return None
    rows = value.tolist() if hasattr(value, "nrows") else [[value]]
    return [
        [Fraction(int(x.p), int(x.q)) if isinstance(x, fmpq) else float(x) for x in row]
        for row in rows
    ]
