"""Whether a series, an integral, a limit, a derivative, a mean or an optimum has a finite value."""

from __future__ import annotations

from collections.abc import Iterator

from derive.symbolic.analysis import closed_form
from derive.symbolic.analysis.approach import approaches
from derive.symbolic.analysis.convergence import Convergence, convergence
from derive.symbolic.obligations.freedom import is_free, solved_variables
from derive.symbolic.obligations.generic import Prove, almost_everywhere
from derive.symbolic.obligations.tails import finite_where
from derive.symbolic.order import core, optima
from derive.symbolic.order.domain import existence
from derive.symbolic.order.prover import Search
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    FALSE,
    ZERO,
    contains,
    dependencies,
    equal,
    is_improper,
    squared_length,
)
from derive.tree import Context, Expr, Op, build, free_names, walk
from derive.tree.means import AVERAGES
from derive.tree.walk import SCOPES, is_endless, varied

_RANGES = (Op.SUM, Op.INTEGRAL)


def _comparison(node: Expr, signs: Signs) -> Convergence:
    return convergence(node, signs) if node.op in _RANGES else Convergence()


def converges(node: Expr, signs: Signs, shows: Prove) -> bool:
    """`shows` settles a condition on the parameters."""
    if node.op is Op.LIMIT:
        has_value = closed_form(node, signs.context) is not None
        return has_value and any(shows(way, signs.context) for way in approaches(node, signs))
    if node.op in (Op.DERIVATIVE, Op.AT):
        return bool(shows(existence(node, signs), signs.context))
    if node.op is Op.OPTIMUM:
        return optima.exists(node, signs, Search().prove)
    if node.op in AVERAGES and _has_light_tails(node, signs):
        return True
    enough = _comparison(node, signs).enough
    if enough != FALSE and shows(enough, signs.context):
        return True
    if node.op is Op.EXPECTATION:
        return _is_integrable(node, signs)
    if node.op is Op.COVARIANCE:
        squares = (squared_length(arg) for arg in node.args[:2])
        return all(_works_out(Expr(Op.EXPECTATION, (u, *node.args[2:])), signs) for u in squares)
    return _works_out(node, signs)


def _has_light_tails(mean: Expr, signs: Signs) -> bool:
    enough = finite_where(mean, signs)
    return enough is not None and signs.evident(enough)


def _works_out(node: Expr, signs: Signs) -> bool:
    """The normal form takes one variable at a time, and only where that converges."""
    return not any(_may_diverge(part) for part in walk(core.normal(node, signs)))


def _is_integrable(mean: Expr, signs: Signs) -> bool:
    """Absolutely, since a factor of mean 0 would hide another that has no mean."""
    body, *conditions = mean.args
    if signs.nonnegative(body):
        return _works_out(mean, signs)
    if body.op in (Op.ADD, Op.NEG):
        terms = (mean.with_args((term, *conditions)) for term in body.args)
        if all(_has_light_tails(term, signs) or _is_integrable(term, signs) for term in terms):
            return True
    sizes = [squared_length(body), *[build.function("abs", body)] * body.shape.is_scalar]
    return any(_works_out(Expr(Op.EXPECTATION, (size, *conditions)), signs) for size in sizes)


def converges_almost_everywhere(node: Expr, signs: Signs, shows: Prove) -> bool:
    """The tree's functions are piecewise analytic, so their kinks have measure zero."""
    if node.op is Op.DERIVATIVE:
        # A variable that follows this one may stay on a kink with it.
        solved, by = solved_variables(signs), varied(node)
        followers = (name for name, value in solved.items() if by in free_names(value))
        if is_free(by, signs) and dependencies(node, signs.context).isdisjoint(followers):
            return True
    return converges(node, signs, shows)


def _may_diverge(node: Expr) -> bool:
    if node.op in (Op.SUM, Op.PRODUCT):
        return is_endless(node)
    return node.op in (Op.INTEGRAL, Op.LIMIT, *AVERAGES)


def criterion(node: Expr, signs: Signs) -> Expr | None:
    """A condition on the parameters under which it converges."""
    if node.op in AVERAGES:
        found = finite_where(node, signs)
        is_open = found is not None and free_names(found) and not signs.evident(found)
        return found if is_open else None
    enough = _comparison(node, signs).enough
    return None if enough == FALSE else enough


def consequence(fact: Expr, signs: Signs, prove: Prove) -> Expr:
    """What it says of almost all parameters that something converges."""
    if fact.op is not Op.HAS_PROPERTY:
        return build.TRUE
    found = _comparison(fact.args[0], signs)
    is_nonzero = build.relation("!=", found.factor, ZERO)
    is_telling = found.needed != build.TRUE and almost_everywhere(is_nonzero, signs, prove)
    return found.needed if is_telling else build.TRUE


def improper_parts(node: Expr, is_varied: bool = False) -> Iterator[tuple[Expr, bool]]:
    """The series and integrals that have a value if `node` has; and if under a derivative."""
    if is_improper(node):
        yield node, is_varied
    elif node.op not in {*SCOPES, *AVERAGES, Op.CASES, Op.OR, Op.IMPLIES, Op.IFF}:
        for arg in node.args:
            yield from improper_parts(arg, is_varied or node.op is Op.DERIVATIVE)


def cases(statement: Expr, context: Context, prove: Prove) -> list[tuple[Expr, Context]]:
    """Cases that cover all the values at which the statement's series and integrals converge."""
    parts = dict(sorted(improper_parts(statement), key=lambda part: part[1]))
    found = [(statement, context)]
    for node, is_varied in parts.items():
        if free_names(node) and not contains(node, {*AVERAGES, Op.DENSITY}):
            found = [case for pair in found for case in _split(node, is_varied, *pair, prove)]
    return found


def _split(
    node: Expr, is_varied: bool, statement: Expr, context: Context, prove: Prove
) -> Iterator[tuple[Expr, Context]]:
    _, needed, factor = convergence(node, Signs(context))
    if needed in (build.TRUE, FALSE):
        yield statement, context
    elif prove(build.relation("!=", factor, ZERO), context):
        yield statement, context.assuming(needed)
    elif is_varied:  # where the factor is zero, it need not be zero nearby
        yield statement, context
    else:
        yield statement, context.assuming(needed)
        yield _without(node, statement), context.assuming(equal(factor, ZERO))


def _without(node: Expr, expr: Expr) -> Expr:
    if expr == node:
        return ZERO
    is_reached = any(part == node for part, _ in improper_parts(expr))
    return expr.with_args(_without(node, arg) for arg in expr.args) if is_reached else expr


def degenerate(statement: Expr, signs: Signs) -> Iterator[Expr]:
    """Conditions that fail where a series or an integral is zero whatever its rate, or diverges."""
    for node, _ in improper_parts(statement):
        if free_names((found := convergence(node, signs)).factor) and found.enough != build.TRUE:
            yield build.relation("!=", found.factor, ZERO)
        if free_names(found.enough):
            yield found.enough
