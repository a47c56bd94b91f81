"""Implied ranges that go without saying, and so are left out of the assumptions."""

from __future__ import annotations

import operator
from collections.abc import Mapping

from derive.read.names.entries import Entry
from derive.read.shapes import integers
from derive.tree import ONE, Expr, Op, Property, build

_COMPARE = {">": operator.gt, ">=": operator.ge, "<=": operator.le}
_STRICT = {">=": ">", "<=": "<"}


def is_evident(fact: Expr, known: set[Expr], entries: Mapping[str, Entry]) -> bool:
    def is_natural(name: str) -> bool:
        return name in entries and entries[name].natural

    def is_positive(expr: Expr) -> bool:
        if expr.op is Op.SYMBOL:
            return is_natural(expr.name) or build.relation(">", expr, build.number(0)) in known
        if expr.op in (Op.ADD, Op.MUL, Op.DIV, Op.POWER):
            return all(map(is_positive, expr.args[: 1 if expr.op is Op.POWER else None]))
        return expr.value > 0 or (expr.op is Op.FUNCTION and expr.name == "exp")

    while fact.op is Op.FOR_ALL:
        fact = fact.args[0]
    a, b = fact.args
    if fact.name == "succ":
        properties = entries[a.name].properties if a.op is Op.SYMBOL else frozenset()
        return a.op is Op.IDENTITY or Property.POSITIVE_SEMIDEFINITE in properties
    if fact.name not in _COMPARE:
        return False
    if fact.name in _STRICT and build.relation(_STRICT[fact.name], a, b) in known:
        return True
    left, right = integers.constant(a), integers.constant(b)
    if left is not None and right is not None:
        return bool(_COMPARE[fact.name](left, right))
    gap = integers.difference(a, b) if fact.name == ">=" else None
    if gap is not None and (integers.least(gap.plus(ONE), is_natural) or 0) > 0:
        return True
    return fact.name != "<=" and right == 0 and is_positive(a)
