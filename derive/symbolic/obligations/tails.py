"""Means under named laws that are finite because every moment of those laws is."""

from __future__ import annotations

from derive.symbolic.order import core
from derive.symbolic.order.intervals import Interval
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import is_call
from derive.tree import Expr, Op, build, free_names
from derive.tree.laws import LAWS, support
from derive.tree.linear import constant
from derive.tree.walk import SCOPES, is_endless

_WILD_OPS = frozenset(
    {
        *(Op.INVERSE, Op.PSEUDOINVERSE, Op.MATRIX_POWER, Op.DERIVATIVE),
        *(Op.PDF, Op.KL, Op.ENTROPY, Op.TOTAL),
    }
)
_TAME_CALLS = ("sin", "cos", "tanh", "arctan", "arsinh", "erf", "abs", "sign", "max", "min")


def has_light_tails(mean: Expr, signs: Signs) -> bool:
    if mean.op is Op.EXPECTATION_UNDER and mean.args[2].op is Op.PDF:
        growth = _Growth(free_names(mean.args[2].args[0]), signs.under(mean))
        return growth.is_tame(mean.args[0])
    if mean.op not in (Op.EXPECTATION, Op.COVARIANCE):
        return False
    variables = signs.context.variables
    names = list(free_names(mean) & variables.keys())
    for name in names:  # grows on the way
        for law in variables[name].laws:
            names += (free_names(law.distribution) & variables.keys()).difference(names)
    laws = {name: [law.distribution for law in variables[name].laws] for name in names}
    random = {name for name in names if variables[name].random}

    def is_finite(law: Expr) -> bool:
        ends = build.group(*filter(None, support(law)))
        return LAWS[law.name].is_finite and random.isdisjoint(free_names(ends))

    endless = {name for name, own in laws.items() if not all(map(is_finite, own))}
    parameters = (
        size
        for own in laws.values()
        for law in own
        if not is_finite(law)
        for size in LAWS[law.name].growth(*law.args)
    )
    return all(map(_Growth(frozenset(endless), signs).is_tame, (*mean.args, *parameters)))


class _Growth:
    def __init__(self, names: frozenset[str], signs: Signs) -> None:
        self.names, self.signs = names, signs

    def is_tame(self, expr: Expr) -> bool:
        """Whether a polynomial in the variables bounds it."""
        return self._is_tame(expr) or self._is_tame(core.normal(expr, self.signs))

    def _is_tame(self, expr: Expr) -> bool:
        op, args = expr.op, expr.args
        if self.names.isdisjoint(free_names(expr)) or op is Op.PROBABILITY:
            return True
        if op in (Op.DIV, Op.POWER, Op.FUNCTION, Op.SOFTMAX) and _is_finite(
            self.signs.bounds(expr)
        ):
            return True
        if op is Op.DIV:
            return self._is_tame(args[0]) and self._is_far_from_zero(args[1])
        if op is Op.POWER:
            is_safe = self.signs.nonnegative(args[1]) or self._is_far_from_zero(args[0])
            return self.names.isdisjoint(free_names(args[1])) and is_safe and self._is_tame(args[0])
        if is_call(expr, "log"):
            return self._has_tame_logarithm(args[0])
        if op is Op.MATRIX_POWER and (constant(args[1]) or 0) > 0:
            return self._is_tame(args[0])
        if op in (Op.SUM, Op.PRODUCT):
            return self._has_fixed_length(expr) and self._is_tame(args[0])
        is_wild = op in _WILD_OPS or op in SCOPES
        if is_wild or (op is Op.FUNCTION and expr.name not in _TAME_CALLS):
            return False
        return all(map(self._is_tame, args[::2] if op is Op.CASES else args))

    def _has_fixed_length(self, node: Expr) -> bool:
        ends = build.group(*node.args[2:])
        return not is_endless(node) and self.names.isdisjoint(free_names(ends))

    def _is_far_from_zero(self, expr: Expr) -> bool:
        return (
            self.names.isdisjoint(free_names(expr)) or self.signs.bounds(expr).magnitude().low > 0
        )

    def _has_tame_logarithm(self, expr: Expr) -> bool:
        """Sums, products and quotients of exponentials and of positive constants have one."""
        if is_call(expr, "exp") or expr.op is Op.SOFTMAX:
            return self._is_tame(expr.args[0])
        if self.names.isdisjoint(free_names(expr)):
            return self.signs.positive(expr)
        if self._is_far_from_zero(expr) and self._is_tame(expr):
            return True
        is_built = expr.op in (Op.ADD, Op.MUL, Op.DIV, Op.SUM, Op.ENTRY)
        parts = expr.args[:1] if expr.op in (Op.SUM, Op.ENTRY) else expr.args
        return (
            is_built
            and (expr.op is not Op.SUM or self._has_fixed_length(expr))
            and all(map(self._has_tame_logarithm, parts))
        )


def _is_finite(span: Interval) -> bool:
    return not isinstance(span.magnitude().high, float)
