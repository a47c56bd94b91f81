"""Costly values that outlive their scope, since each repair of a claim asks for them again."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from flint import ctx, fmpq

from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION
from derive.tree import Expr, Op, free_names, walk

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

Rule = Callable[[Expr, "Scope"], Value]

_COSTLY = 2000  # steps
_CAPACITY = 256
_PLAIN = frozenset(Op) - {
    Op.APPLY,
    Op.DENSITY,
    Op.EXPECTATION,
    Op.COVARIANCE,
    Op.PROBABILITY,
    Op.TOTAL,
    Op.EXPECTATION_UNDER,
}


class _Record(NamedTuple):
    value: Value
    steps: int
    estimated: bool


def _key(node: Expr, scope: Scope) -> Hashable | None:
    """None unless the value depends on nothing but exact scalars."""
    if scope.ledger.quadratures or any(
        part.op not in _PLAIN or (part.op is Op.SYMBOL and part.args) for part in walk(node)
    ):
        return None
    values = [scope.lookup(name) for name in sorted(free_names(node))]
    return (
        (node, ctx.prec, SESSION.exact_bits, SESSION.rigour, *values)
        if all(isinstance(x, fmpq) for x in values)
        else None
    )


def remembered(rule: Rule) -> Rule:
    """A recalled value is charged its steps again, so that budgets do not depend on history."""

    def recalling(node: Expr, scope: Scope) -> Value:
        if (key := _key(node, scope)) is None:
            return rule(node, scope)
        ledger, records = scope.ledger, SESSION.values
        if (record := records.get(key)) is not None:
            ledger.spend(record.steps)
            if record.estimated:
                ledger.estimate()
            return record.value
        before, was_estimated = ledger.work, ledger.estimated
        value = rule(node, scope)
        # After an earlier estimate there is no telling whether this value rests on one.
        if ledger.work - before > _COSTLY and not was_estimated:
            if len(records) >= _CAPACITY:
                del records[next(iter(records))]
            records[key] = _Record(value, ledger.work - before, ledger.estimated)
        return value

    return recalling
