"""One rule for each form of statement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from flint import fmpq

from derive.numeric import models
from derive.numeric.evaluate import (
    Scope,
    Undefined,
    Unsupported,
    has_property,
    is_exact,
    precision,
    sign,
    subtract,
)
from derive.numeric.sampling import Draft
from derive.numeric.sampling.mending import is_equality
from derive.numeric.sampling.space import MOST_MEMBERS
from derive.numeric.statements import optima, pairs
from derive.numeric.statements.trial import Trial
from derive.numeric.statements.truth import DIGITS, Ruling, Truth, of, related, right_side, weakest
from derive.tree import Expr, Op, build, free_names

Rule = Callable[[Expr, Draft, Scope, Trial], Ruling]


def rule(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    if statement.op not in _RULES:
        raise Unsupported("this is not a statement", statement)
    return _RULES[statement.op](statement, draft, scope, trial)


def _relation(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    left, right = statement.args
    if left.op in (Op.OPTIMUM, Op.OPTIMIZER) or right.op is Op.OPTIMUM:
        return optima.rule(statement, draft, scope, trial)
    compare = _without_tails if models.lacks_tails(scope.point) else _compared
    return weakest(compare(statement, inner) for inner in _outcomes(statement, draft, scope))


def _compared(statement: Expr, scope: Scope) -> Ruling:
    left, right = statement.args
    return related(statement.name, scope.value(left), right_side(right, scope), scope)


def _without_tails(statement: Expr, scope: Scope) -> Ruling:
    """Only a failure by some margin is still one when the densities are given faint tails."""
    try:
        ruling = _compared(statement, scope)
    except Undefined as error:
        raise Unsupported("it has no value under a density without tails", error.node) from None
    is_tie = related("=", ruling.left, ruling.right, scope).truth is not Truth.FALSE
    if ruling.truth < Truth.UNKNOWN and (is_tie or models.jumps_with_density(statement)):
        raise Unsupported("it fails only under a density without tails")
    return ruling


def _outcomes(statement: Expr, draft: Draft, scope: Scope) -> list[Scope]:
    """A relation between random variables has to hold at each of their outcomes."""
    return models.outcomes(statement, scope) if draft.model else [scope]


def _all(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    return weakest(rule(part, draft, scope, trial) for part in statement.args)


def _any(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    return weakest(
        weakest(rule(part, draft, inner, trial).opposite() for part in statement.args).opposite()
        for inner in _outcomes(statement, draft, scope)
    )


def _premise(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    """Where a premise is undefined nothing is claimed, whichever side is at fault."""
    try:
        return rule(statement, draft, scope, trial)
    except Undefined as error:
        raise Undefined(error.reason, error.node) from None


def _implies(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    premise = _premise(statement.args[0], draft, scope, trial).opposite()
    if premise.truth is Truth.TRUE:
        return premise
    conclusion = rule(statement.args[1], draft, scope, trial)
    return replace(conclusion, truth=max(premise.truth, conclusion.truth))


def _iff(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    a, b = (
        _premise(statement.args[0], draft, scope, trial),
        rule(statement.args[1], draft, scope, trial),
    )
    truth = min(max(-a.truth, b.truth), max(a.truth, -b.truth))
    return replace(weakest([a, b]), truth=Truth(truth))


def _for_all(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    body, index, first, last = statement.args
    start = scope.integer(first)
    span = range(start, start + 12 if last.op is Op.CONSTANT else scope.integer(last) + 1)
    if len(span) > MOST_MEMBERS:
        raise Unsupported("the range is too long", statement)
    return weakest(
        replace(ruling, at=((index.name, fmpq(k)), *ruling.at))
        for k in span
        for ruling in [rule(body, draft, scope.binding({index.name: fmpq(k)}), trial)]
    )


def _has_property(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    value = scope.value(statement.args[0])
    with precision(scope.bits):
        truth = has_property(statement.name, value)
    if truth is not None:
        return Ruling(of(truth), value)
    known = related("=", value, value, scope)
    is_open_property = statement.name.startswith(("invertible", "full", "positive definite"))
    return replace(known.opposite() if is_open_property else known, right=None)


def _approximately(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    """Right to the last printed digit: the printed number is a nearest one of its length."""
    value, printed = scope.value(statement.args[0]), right_side(statement.args[1], scope)
    half = fmpq(statement.value.numerator, 2 * statement.value.denominator)
    with precision(scope.bits):
        ruling = related("<=", abs(subtract(value, printed)), half, scope)
    return replace(ruling, left=value, right=printed)


def _up_to_order(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    left, right, small, order = statement.args
    gap, exponent = build.sub(left, right), scope.value(order)
    if not is_exact(exponent):
        raise Unsupported("the order is irrational", order)
    if way := _only_side(small, draft, scope):
        # Its square reaches only the side that the assumptions allow.
        square = build.mul(build.number(way), build.power(small, 2))
        gap, exponent = Expr(Op.AT, (gap, small, square), gap.shape), 2 * exponent
    truth = scope.vanishes(gap, small, Fraction(int(exponent.p), int(exponent.q)))
    if truth is None:
        return Ruling(Truth.LIKELY, digits=DIGITS)
    ties = (c for c in draft.layout.constraints if is_equality(c))
    if not truth and any(small.name in free_names(tie) for tie in ties):
        raise Unsupported("an equation moves other variables with the small one")
    return Ruling(of(truth), note="" if truth else "the sides differ at a lower order")


def _only_side(small: Expr, draft: Draft, scope: Scope) -> int:
    """1 or -1 if the variable can near zero only from above or only from below, and else 0."""
    key = scope.key(small)
    if key not in draft.layout.slots:
        return 0
    ways = [way for way in (1, -1) if draft.changed({key: fmpq(way, 10**60)}).is_valid([key])]
    # If other variables stand in its way, only the side that it is on is known to be allowed.
    return sum(ways) if ways else sign(draft.values[key]) or 0


def _law(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    truth = models.law_truth(statement, scope)
    return Ruling(Truth.LIKELY if truth else of(truth), final=True)


_RULES: dict[Op, Rule] = {
    Op.RELATION: _relation,
    Op.AND: _all,
    Op.CHAIN: _all,
    Op.OR: _any,
    Op.IMPLIES: _implies,
    Op.IFF: _iff,
    Op.FOR_ALL: _for_all,
    Op.HAS_PROPERTY: _has_property,
    Op.APPROXIMATELY: _approximately,
    Op.UP_TO_ORDER: _up_to_order,
    Op.UP_TO_CONSTANT: pairs.rule,
    Op.PROPORTIONAL: pairs.rule,
    Op.DISTRIBUTED: _law,
    Op.INDEPENDENT: _law,
}
