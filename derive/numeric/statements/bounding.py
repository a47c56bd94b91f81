"""Proofs that an objective stays above a value, so that the value cannot be its minimum."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf

from flint import arb, fmpq

from derive.numeric.evaluate import (
    Imprecise,
    NoValue,
    Scope,
    Undefined,
    Value,
    has_property,
    inverse,
    is_exact,
    is_positive_from,
    matrix,
    multiply,
    precision,
    transpose,
)
from derive.numeric.sampling import Draft
from derive.numeric.sampling.numbers import Interval
from derive.tree import Expr, Op, free_names

_MOST_BOXES = 1500
_MOST_COORDINATES = 12
_LINEAR = frozenset(
    {Op.ADD, Op.NEG, Op.TRANSPOSE, Op.TRACE, Op.ENTRY, Op.SUM, Op.VEC, Op.DIAGONAL, Op.EXPECTATION}
)


def stays_above(objective: Expr, keys: Sequence[str], draft: Draft, target: Value) -> bool:
    """True only if the objective surely exceeds the target at every feasible point."""
    if _sign(objective) > 0 and target <= 0:
        return True
    try:
        with precision(draft.scope().bits):
            if _degree(objective, frozenset(keys)) <= 2 and _least(objective, keys, draft) > target:
                return True
    except NoValue:
        pass
    try:
        is_line = len(keys) == 1 and draft.layout.slots[keys[0]].scalar
        return is_line and _line_stays_above(objective, keys[0], draft, target)
    except (NoValue, OverflowError, ZeroDivisionError):
        return False


def _sign(node: Expr) -> int:
    """1 or -1 if the form alone shows that it always has this sign, and else 0."""
    if not node.shape.is_scalar:
        return 0
    if node.op is Op.NUMBER:
        return (node.value > 0) - (node.value < 0)
    if node.op is Op.FUNCTION and node.name in ("exp", "cosh"):
        return 1
    if node.op not in (Op.NEG, Op.MUL, Op.DIV, Op.ADD, Op.POWER):
        return 0
    signs = [_sign(arg) for arg in node.args]
    if node.op is Op.ADD:
        return signs[0] if len(set(signs)) == 1 else 0
    if node.op is Op.POWER:
        return int(signs[0] > 0)
    return -signs[0] if node.op is Op.NEG else signs[0] * signs[1]


def _degree(node: Expr, names: frozenset[str]) -> float:
    """As a polynomial in these variables; infinite if it may be none."""
    if names.isdisjoint(free_names(node)):
        return 0
    if node.op is Op.SYMBOL and not node.args:
        return 1
    a, *rest = (_degree(arg, names) for arg in node.args)
    if node.op in (Op.MUL, Op.HADAMARD, Op.KRONECKER):
        return a + rest[0]
    if node.op is Op.ADD:
        return max(a, *rest)
    if (node.op in _LINEAR or node.op is Op.DIV) and not any(rest):
        return a
    if node.op is Op.POWER and node.args[1].value == 2:
        base = node.args[0]
        return 2 * (_degree(base.args[0], names) if (base.op, base.name) == (Op.NORM, "2") else a)
    return inf


def _least(objective: Expr, keys: Sequence[str], draft: Draft) -> Value:
    """The minimum of a strictly convex quadratic, with no regard to constraints."""
    coordinates = [(key, way) for key in keys for way in draft.layout.slots[key].loose_patterns]
    places = range(len(coordinates))
    if len(places) > _MOST_COORDINATES or not all(
        draft.layout.slots[k].loose_patterns for k in keys
    ):
        raise NoValue

    def at(*moved: int) -> Value:
        return (
            draft.moved(coordinates, [fmpq(moved.count(k)) for k in places])
            .scope()
            .value(objective)
        )

    here, ahead = at(), [at(i) for i in places]
    hessian = [[at(i, j) - ahead[i] - ahead[j] + here for j in places] for i in places]
    gradient = matrix([[ahead[i] - here - hessian[i][i] / 2] for i in places])
    if not has_property("positive definite", matrix(hessian)):
        raise NoValue
    return (
        here - multiply(transpose(gradient), multiply(inverse(matrix(hessian)), gradient))[0, 0] / 2
    )


def _line_stays_above(objective: Expr, name: str, draft: Draft, target: Value) -> bool:
    scope, interval = draft.scope(), Interval()
    for relation, limit in draft.layout.bounds.get((name, 0, 0), ()):
        if is_exact(bound := scope.value(limit)):
            interval.restrict(relation, bound)

    def exceeds(x: Value) -> bool:
        if is_exact(x) and x not in interval:
            return True
        try:
            inner = scope.binding({name: x})
            return bool(inner.value(objective) > target) and not inner.estimated
        except Undefined:
            return True
        except Imprecise:
            return False

    with precision(scope.bits):
        low, high = [
            _cut(objective, name, end, way, scope, target, exceeds)
            for end, way in ((interval.low, 1), (interval.high, -1))
        ]
        return low is not None and high is not None and _boxes_exceed(exceeds, low, high)


def _cut(
    objective: Expr,
    name: str,
    end: fmpq | None,
    way: int,
    scope: Scope,
    target: Value,
    exceeds: Callable[[Value], bool],
) -> fmpq | None:
    """A place from which, out to this end of the line, the objective exceeds the target."""

    def place(t: Value) -> Value:
        return t * -way if end is None else end + way / t

    def excess(t: Value) -> Value:
        return scope.binding({name: place(t)}).value(objective) - target

    for start in (2**4, 2**8, 2**16, 2**32):
        with suppress(NoValue):
            if is_positive_from(start, excess) and (end is None or exceeds(end)):
                return place(fmpq(start))
    return end


def _boxes_exceed(exceeds: Callable[[Value], bool], low: fmpq, high: fmpq) -> bool:
    boxes = [(low, high)]
    for _ in range(_MOST_BOXES):
        if not boxes:
            return True
        low, high = boxes.pop()
        if not exceeds(arb(low).union(arb(high))):
            middle = (low + high) / 2
            if not exceeds(middle):
                return False
            boxes += [(low, middle), (middle, high)]
    return False
