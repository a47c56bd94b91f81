"""The truth of relations and of logic over them, and the values that depend on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from flint import arb, fmpq

from derive.numeric.evaluate.algebra.arithmetic import ONE, ZERO
from derive.numeric.evaluate.algebra.comparison import (
    Truth,
    every,
    has_property,
    opposite,
    relate,
    some,
)
from derive.numeric.evaluate.analysis.limits import infinite_side
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.tree import Expr, Op

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope


def truth(statement: Expr, scope: Scope) -> Truth:
    if (rule := _RULES.get(statement.op)) is None:
        raise Unsupported("this kind of statement has no truth at one point", statement)
    return rule(statement, scope)


def _relation(node: Expr, scope: Scope) -> Truth:
    left, right = map(infinite_side, node.args)
    if not (left or right):
        return relate(node.name, scope.value(node.args[0]), scope.value(node.args[1]))
    for side in node.args:
        scope.bound(side)  # a finite side must have a value
    return relate(node.name, fmpq(left), fmpq(right))


def _for_all(node: Expr, scope: Scope) -> Truth:
    statement, index, first, last = node.args
    members = (scope.binding({index.name: fmpq(i)}) for i in scope.span(first, last))
    return every(truth(statement, member) for member in members)


def _implies(node: Expr, scope: Scope) -> Truth:
    premise = truth(node.args[0], scope)
    return premise is False or some([opposite(premise), truth(node.args[1], scope)])


def _iff(node: Expr, scope: Scope) -> Truth:
    a, b = (truth(side, scope) for side in node.args)
    return None if a is None or b is None else a == b


def _all(node: Expr, scope: Scope) -> Truth:
    return every(truth(part, scope) for part in node.args)


_RULES: dict[Op, Callable[[Expr, Scope], Truth]] = {
    Op.RELATION: _relation,
    Op.HAS_PROPERTY: lambda node, scope: has_property(node.name, scope.value(node.args[0])),
    Op.AND: _all,
    Op.CHAIN: _all,
    Op.OR: lambda node, scope: some(truth(part, scope) for part in node.args),
    Op.IMPLIES: _implies,
    Op.IFF: _iff,
    Op.FOR_ALL: _for_all,
}


def indicator(holds: Truth) -> Value:
    return arb(0).union(arb(1)) if holds is None else ONE if holds else ZERO


def cases(branches: Sequence[Expr], scope: Scope) -> Value:
    """Where a condition is open, a ball that holds both outcomes."""
    if not branches:
        raise Undefined("no case applies")
    if (holds := truth(branches[1], scope)) is not None:
        return scope.value(branches[0]) if holds else cases(branches[2:], scope)
    try:
        a, b = scope.value(branches[0]), cases(branches[2:], scope)
    except Undefined:
        a = b = None
    if isinstance(a, arb | fmpq) and isinstance(b, arb | fmpq):
        return arb(a).union(arb(b))
    raise Imprecise("cannot tell which case applies")
