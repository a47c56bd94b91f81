"""The leading term of a function as its variable grows, for every value of its parameters.

Two terms are compared only where the order of their growth is proved, and nothing is divided by a
coefficient that may be zero. So no value of a parameter is special.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from derive.symbolic.analysis.checks import holds
from derive.symbolic.order import core
from derive.symbolic.order.domain import Grade, regularity
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    at_least,
    is_call,
    is_inner_product,
    monomials,
    positive,
    product,
    total,
    with_abs,
)
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.build import add, div, function, mul, neg, number, power, sub
from derive.tree.linear import constant, linear

Scale = tuple[Fraction, Fraction]  # (p, q) stands for x^p log(x)^q, and (0, 0) for log log x
Growth = Mapping[Scale, Expr]  # the exponential of the sum of these multiples of scales

LOG_LOG, LOG, LINEAR = ((Fraction(p), Fraction(q)) for p, q in ((0, 0), (0, 1), (1, 0)))
_PLATEAUS = {"tanh": ONE, "erf": ONE, "arctan": mul(HALF, build.PI)}
_BOUNDED = frozenset({*_PLATEAUS, "sin", "cos", "sign"})
_MOST_DERIVATIVES = 3


class Unknown(Exception):
    """The leading term was not found, or it depends on the parameters."""


class Term(NamedTuple):
    """The function is (coefficient + o(1)) times the growth; without a coefficient, O(growth)."""

    coefficient: Expr | None
    growth: Growth


def combined(a: Growth, b: Growth, weight: Expr = ONE) -> Growth:
    """The growth of a times a power of b."""
    return {s: add(a.get(s, ZERO), product([weight, b.get(s, ZERO)])) for s in (*a, *b)}


class Asymptotics:
    """Functions of `x`, a real variable of which `signs` knows nothing, as it tends to infinity."""

    def __init__(self, x: Expr, signs: Signs) -> None:
        self.x, self.signs = x, signs
        self._far = signs.assuming(at_least(x, ONE, strict=True))
        self._signs: dict[Expr, int | None] = {}
        self._derivatives = 0

    def varies(self, expr: Expr) -> bool:
        return self.x.name in free_names(expr)

    def plain(self, value: Expr) -> Expr:
        known = constant(value)
        return core.normal(value, self.signs) if known is None else number(known)

    def sign(self, value: Expr) -> int | None:
        """Of a function of the parameters, if it is the same for all their values."""
        if value not in self._signs:
            plain = self.plain(value)
            if (known := constant(plain)) is not None:
                return (known > 0) - (known < 0)
            sides = {1: positive(plain), -1: positive(neg(plain))}
            tests = (self.signs.evident, lambda claim: holds(claim, self.signs))
            found = (side for test in tests for side, claim in sides.items() if test(claim))
            self._signs[value] = next(found, None)
        return self._signs[value]

    def is_nonzero(self, value: Expr) -> bool:
        if self.signs.nonzero(value) or self.sign(value):
            return True
        return holds(build.relation("!=", value, ZERO), self.signs)

    def order(self, a: Growth, b: Growth) -> int | None:
        """1 if a outgrows b, -1 if b outgrows a, and 0 if they are the same."""
        ratio = combined(a, b, MINUS_ONE)
        signs = (self.sign(ratio[scale]) for scale in sorted(ratio, reverse=True))
        return next((sign for sign in signs if sign != 0), 0)

    def limit(self, expr: Expr) -> Expr:
        coefficient, growth = self.leading(expr)
        if (order := self.order(growth, {})) == -1:
            return ZERO
        if order != 0 or coefficient is None:
            raise Unknown
        return coefficient

    def leading(self, expr: Expr) -> Term:
        op, args = expr.op, expr.args
        if not self.varies(expr):
            return Term(expr, {})
        if expr == self.x:
            return Term(ONE, {LOG: ONE})
        if (form := linear(expr)) != {expr: 1}:
            terms = [_times(Term(number(w), {}), self.leading(part)) for part, w in form.items()]
            return self._sharpened(self._sum(terms), expr) if len(terms) != 1 else terms[0]
        if op is Op.MUL and not is_inner_product(expr):
            return _times(*map(self.leading, args))
        if op is Op.DIV:
            return _times(self.leading(args[0]), self._power(args[1], MINUS_ONE))
        if op is Op.POWER:
            return (self._exponential if self.varies(args[1]) else self._power)(*args)
        if op is Op.FUNCTION:
            return self._sharpened(self._call(expr), expr)
        raise Unknown

    def _sum(self, terms: Sequence[Term]) -> Term:
        for top in terms:
            orders = [self.order(term.growth, top.growth) for term in terms]
            if all(order in (0, -1) for order in orders):
                parts = [t.coefficient for t, order in zip(terms, orders, strict=True) if not order]
                whole = None if None in parts else self.plain(total(list(filter(None, parts))))
                return Term(whole, top.growth)
        if all(self.order(term.growth, {}) == -1 for term in terms):
            return Term(ZERO, {})
        raise Unknown

    def _power(self, base: Expr, exponent: Expr) -> Term:
        coefficient, growth = self.leading(base)
        growth, is_whole = combined({}, growth, exponent), self.signs.is_integer(exponent)
        if coefficient is not None and (
            (is_whole and (self.signs.nonnegative(exponent) or self.is_nonzero(coefficient)))
            or self.sign(coefficient) == 1
        ):
            return Term(power(coefficient, exponent), growth)
        if self.signs.nonnegative(exponent):
            return Term(None, growth)
        raise Unknown

    def _exponential(self, base: Expr, exponent: Expr) -> Term:
        if self.varies(base) or self.sign(base) == 1:
            self._log(base)  # it must be positive in the end
            return self._exp(mul(exponent, function("log", base)))
        if not self.is_nonzero(base):
            raise Unknown
        return Term(None, self._exp(mul(exponent, function("log", function("abs", base)))).growth)

    def _exp(self, exponent: Expr) -> Term:
        with suppress(Unknown):
            return Term(function("exp", self.limit(exponent)), {})
        growth: Growth = {}
        rest = []
        for parts in monomials(self._expanded(exponent)):
            scale = self._scale([part for part in parts if self.varies(part)])
            if scale > LOG_LOG:
                weight = product([part for part in parts if not self.varies(part)])
                growth = combined(growth, {scale: weight})
            else:
                rest.append(product(parts))
        with suppress(Unknown):
            return Term(function("exp", self.limit(total(rest))), growth)
        if self.order(self.leading(total(rest)).growth, {}) != 0:
            raise Unknown
        return Term(None, growth)

    def _scale(self, parts: Sequence[Expr]) -> Scale:
        """The scale that a product is exactly, or else the least one."""
        counts = {self.x: Fraction(0), function("log", self.x): Fraction(0)}
        for part in parts:
            count = Fraction(1)
            while part.op is Op.POWER and (exponent := constant(part.args[1])) is not None:
                part, count = part.args[0], count * exponent
            if part not in counts:
                return LOG_LOG
            counts[part] += count
        p, q = counts.values()
        return p, q

    def _log(self, argument: Expr) -> Term:
        coefficient, growth = self.leading(argument)
        if coefficient is None or self.sign(coefficient) != 1:
            raise Unknown
        scale = max((s for s in growth if self.sign(growth[s]) != 0), default=None)
        if scale is None:
            return Term(function("log", coefficient), {})
        if scale == LOG_LOG:
            raise Unknown
        return Term(growth[scale], {LOG: number(scale[0]), LOG_LOG: number(scale[1])})

    def _call(self, call: Expr) -> Term:
        name, u = call.name, call.args[-1]
        if name in ("exp", "log"):
            return self._exp(u) if name == "exp" else self._log(u)
        if name == "abs":
            coefficient, growth = self.leading(u)
            return Term(coefficient and function("abs", coefficient), growth)
        if (other := _respelled(call)) != call:
            return self.leading(other)
        with suppress(Unknown):
            return Term(self._by_continuity(call), {})
        if name == "gamma":
            return self._stirling(u)
        with suppress(Unknown):
            coefficient, growth = self.leading(u)
            side = coefficient and self.order(growth, {}) == 1 and self.sign(coefficient)
            if side and name in _PLATEAUS:
                return Term(mul(number(side), _PLATEAUS[name]), {})
        if name in _BOUNDED:
            return Term(None, {})
        raise Unknown

    def _by_continuity(self, call: Expr) -> Expr:
        if any(map(self.varies, call.args[:-1])):
            raise Unknown
        value, general = self.limit(call.args[-1]), call.with_args((*call.args[:-1], self.x))
        continuous = regularity(general, frozenset([self.x.name]), Grade.CONTINUOUS, self.signs)
        if not holds(substitute(continuous, {self.x.name: value}), self.signs):
            raise Unknown
        return substitute(general, {self.x.name: value})

    def _stirling(self, argument: Expr) -> Term:
        """The Gamma function of a x + b, with a > 0."""
        slope = self._expanded(core.derivative(argument, self.x))
        if self.varies(slope) or self.sign(slope) != 1:
            raise Unknown
        main = mul(slope, self.x)
        exponent = sub(mul(sub(argument, HALF), function("log", main)), main)
        return _times(Term(power(mul(number(2), build.PI), HALF), {}), self._exp(exponent))

    def _sharpened(self, term: Term, expr: Expr) -> Term:
        """What tends to 0 is minus the integral of its derivative from there on."""
        is_vague = term.coefficient and self.order(term.growth, {}) == 0
        if not is_vague or self._derivatives == _MOST_DERIVATIVES:
            return term
        if constant(self.plain(term.coefficient or ONE)) != 0:
            return term
        self._derivatives += 1
        try:
            return self._integrated(self.leading(self._expanded(core.derivative(expr, self.x))))
        except Unknown:
            return term
        finally:
            self._derivatives -= 1

    def _integrated(self, slope: Term) -> Term:
        growth = combined(slope.growth, {LOG: ONE})
        scale = max((s for s in growth if self.sign(growth[s]) != 0), default=LOG_LOG)
        if scale == LOG_LOG or self.sign(growth[scale]) != -1 or (scale != LOG and scale[1]):
            raise Unknown
        rate = product([growth[scale], number(scale[0] or 1)])
        coefficient = slope.coefficient and div(slope.coefficient, rate)
        return Term(coefficient, combined(growth, {LOG: number(-scale[0])}))

    def _expanded(self, expr: Expr) -> Expr:
        """The normal form, which for a real x would drop the sign of (-1)^x, and a step."""
        for node in filter(self.varies, walk(expr)):
            is_power = node.op is Op.POWER and self.varies(node.args[1])
            if (is_power and not self._far.positive(node.args[0])) or is_call(node, "sign"):
                raise Unknown
        return core.normal(expr, self._far)


def _times(*terms: Term) -> Term:
    parts = [term.coefficient for term in terms]
    whole = None if None in parts else product(list(filter(None, parts)))
    return Term(whole, reduce(combined, (term.growth for term in terms)))


def _respelled(call: Expr) -> Expr:
    u = call.args[-1]
    if call.name in ("sinh", "cosh"):
        join = add if call.name == "cosh" else sub
        return mul(HALF, join(function("exp", u), function("exp", neg(u))))
    if call.name == "factorial":
        return function("gamma", add(u, ONE))
    if call.name == "binomial":
        top, *below = (function("factorial", a) for a in (call.args[0], u, sub(call.args[0], u)))
        return div(top, mul(*below))
    return with_abs(call)
