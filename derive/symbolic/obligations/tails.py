"""Means under named laws that are finite because enough moments of those laws are."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from derive.symbolic.order import core
from derive.symbolic.order.intervals import Interval
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import is_call
from derive.tree import Expr, Op, build, free_names
from derive.tree.laws import LAWS, Region, support
from derive.tree.linear import constant
from derive.tree.means import is_unconditional
from derive.tree.walk import SCOPES, is_endless

_WILD_OPS = frozenset(
    {
        *(Op.INVERSE, Op.PSEUDOINVERSE, Op.MATRIX_POWER, Op.MATRIX_EXP, Op.DERIVATIVE),
        *(Op.PDF, Op.KL, Op.ENTROPY, Op.TOTAL, Op.APPLY),
    }
)
Orders = dict[str, Fraction] | None  # None if no power is a bound
_BOUNDED_CALLS = ("sin", "cos", "tanh", "arctan", "erf", "sign")
_TAME_CALLS = (*_BOUNDED_CALLS, "arsinh", "abs", "max", "min")


def finite_where(mean: Expr, signs: Signs) -> Expr | None:
    """A condition on the laws' parameters under which the mean is finite, if one is found."""
    if mean.op is Op.EXPECTATION_UNDER and mean.args[2].op is Op.PDF:
        point, drawn = mean.args[2].args
        laws = {name: [drawn] for name in free_names(point)}
        return _within_tails(mean.args[:1], laws, _Growth(frozenset(laws), signs.under(mean)))
    if mean.op not in (Op.EXPECTATION, Op.COVARIANCE):
        return None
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
    endless |= {name for name in random if not laws[name]}
    parameters = [
        size
        for own in laws.values()
        for law in own
        if not is_finite(law)
        for size in LAWS[law.name].growth(*law.args)
    ]
    growth, indexed = _Growth(frozenset(endless), signs), _indexed(laws)
    # A tail's index says nothing once it is mixed with another law.
    is_mixed = any(
        (random if name in indexed else indexed) & free_names(law)
        for name, own in laws.items()
        for law in own
    )
    count = 1 if mean.op is Op.EXPECTATION else 2
    if is_mixed or not all(map(growth.is_tame, (*mean.args[count:], *parameters))):
        return None
    return _within_tails(mean.args[:count], laws, growth)


def _indexed(laws: Mapping[str, list[Expr]]) -> set[str]:
    return {name for name, own in laws.items() if any(LAWS[law.name].tail_index for law in own)}


def _within_tails(
    factors: Sequence[Expr], laws: Mapping[str, list[Expr]], growth: _Growth
) -> Expr | None:
    """That the product of the factors grows more slowly than each tail falls."""
    indexed = _indexed(laws)
    if not indexed:
        return build.TRUE if all(map(growth.is_tame, factors)) else None
    orders = _product([growth.orders(factor, indexed) for factor in factors])
    if orders is None:
        return None
    needs = [
        build.relation(">", index(*law.args), build.number(order))
        for name, order in sorted(orders.items())
        for law in laws[name]
        if order and (index := LAWS[law.name].tail_index)
    ]
    is_closed = free_names(build.group(*needs)) <= growth.signs.context.variables.keys()
    return build.conjunction(*dict.fromkeys(needs)) if is_closed else None


def _joined(parts: Sequence[Orders], how: Callable[[Iterable[Fraction]], Fraction]) -> Orders:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return {name: how(part[name] for part in known if name in part) for name in set().union(*known)}


def _product(parts: Sequence[Orders]) -> Orders:
    return _joined(parts, lambda orders: sum(orders, Fraction(0)))


class _Growth:
    def __init__(self, names: frozenset[str], signs: Signs) -> None:
        self.names, self.signs = names, signs

    def is_tame(self, expr: Expr) -> bool:
        """Whether a polynomial in the variables bounds it."""
        return self._is_tame(expr) or self._is_tame(core.normal(expr, self.signs))

    def orders(self, expr: Expr, names: set[str]) -> Orders:
        """Powers of these variables that bound it, but for logarithms and a tame factor."""
        op, args = expr.op, expr.args
        if names.isdisjoint(free_names(expr)):
            return {} if self.is_tame(expr) else None
        if is_unconditional(expr) or op is Op.PROBABILITY or is_call(expr, *_BOUNDED_CALLS):
            return {}
        if op is Op.SYMBOL:
            return (
                {expr.name: Fraction(1)}
                if self.names.isdisjoint(free_names(build.group(*args)))
                else None
            )
        if _is_finite(self.signs.bounds(expr)):
            return {}
        if op is Op.MUL:
            return _product([self.orders(arg, names) for arg in args])
        if op in (Op.TRANSPOSE, Op.TRACE, Op.ENTRY):
            return self.orders(args[0], names)
        if op in (Op.ADD, Op.NEG, Op.CASES) or is_call(expr, "abs", "max", "min"):
            values = args[::2] if op is Op.CASES else args
            return _joined([self.orders(value, names) for value in values], max)
        if (op is Op.DIV and self._is_far_from_zero(args[1])) or (
            op is Op.SUM and self._has_fixed_length(expr)
        ):
            return self.orders(args[0], names)
        if op is Op.POWER and (power := constant(args[1])) is not None and power > 0:
            inner = self.orders(args[0], names)
            return inner and {name: order * power for name, order in inner.items()}
        if is_call(expr, "log") and self._is_drawn_determinant(args[0]):
            return {}
        if is_call(expr, "log") and self._is_far_from_zero(args[0]):
            return None if self.orders(args[0], names) is None else {}
        return None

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
            return self._is_drawn_determinant(args[0]) or self._has_tame_logarithm(args[0])
        if op is Op.MATRIX_POWER and (constant(args[1]) or 0) > 0:
            return self._is_tame(args[0])
        if op in (Op.SUM, Op.PRODUCT):
            return self._has_fixed_length(expr) and self._is_tame(args[0])
        if op is Op.ARRAY:
            return self._is_tame(args[0])
        is_wild = op in _WILD_OPS or op in SCOPES
        if is_wild or (op is Op.FUNCTION and expr.name not in _TAME_CALLS):
            return False
        return all(map(self._is_tame, args[::2] if op is Op.CASES else args))

    def _is_drawn_determinant(self, expr: Expr) -> bool:
        """The logarithm of a Wishart draw's, or of its inverse's, has all moments."""
        if expr.op is not Op.DETERMINANT or expr.args[0].op is not Op.SYMBOL:
            return False
        variable = self.signs.context.variables.get(expr.args[0].name)
        laws = [line.distribution for line in variable.laws] if variable else []
        is_fixed = self.names.isdisjoint(free_names(build.group(*laws, *expr.args[0].args)))
        return bool(laws) and is_fixed and all(LAWS[d.name].region is Region.DEFINITE for d in laws)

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
