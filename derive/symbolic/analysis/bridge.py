"""Scalar trees to SymPy and back. What SymPy need not look into becomes a real symbol."""

from __future__ import annotations

from fractions import Fraction
from math import ceil
from typing import Any

import sympy

from derive.symbolic.analysis.enclosure import enclose
from derive.symbolic.analysis.functions import FUNCTIONS
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ONE, is_inner_product, product
from derive.tree import Expr, Op, build, free_names
from derive.tree.linear import constant

Formula = Any  # a SymPy expression
_LARGEST_EXPONENT = 10_000
_CLOSE = Fraction(1, 10**15)
_NAMES = {function: name for name, function in FUNCTIONS.items()}
_DECIDING = frozenset({"abs", "sign", "floor", "ceil", "max", "min"})
_RELATIONS = {"==": "=", **{name: name for name in ("!=", "<", "<=", ">", ">=")}}


class Untranslatable(Exception):
    pass


class Bridge:
    """One dictionary of symbols. Only plain symbols may stand for what depends on `varying`."""

    def __init__(self, signs: Signs, *varying: Expr, real_parameters: bool = False) -> None:
        self.signs, self._real_parameters = signs, real_parameters
        self._varying = frozenset(variable.name for variable in varying)
        self._symbols: dict[Expr, Formula] = {}

    def formula(self, expr: Expr) -> Formula:
        op, args = expr.op, expr.args
        if op is Op.NUMBER:
            return sympy.Rational(expr.value.numerator, expr.value.denominator)
        if op is Op.CONSTANT:
            return sympy.pi if expr == build.PI else sympy.oo
        if op in (Op.ADD, Op.NEG, Op.MUL, Op.DIV) and not is_inner_product(expr):
            a, *rest = map(self.formula, args)
            if op in (Op.ADD, Op.NEG):
                return self._signed(expr, sympy.Add(a, *rest)) if op is Op.ADD else -a
            return a * rest[0] if op is Op.MUL else a / rest[0]
        if op is Op.POWER:
            base, exponent = map(self.formula, args)
            if exponent.is_Rational and abs(exponent) > _LARGEST_EXPONENT:
                raise Untranslatable
            return base**exponent
        if op is Op.FUNCTION:
            call = FUNCTIONS[expr.name](*map(self.formula, args))
            is_exact = call.is_Rational and expr.name not in _DECIDING
            return call if is_exact or not _is_delicate(expr) else self._symbol(expr)
        if self._varying & free_names(expr) and (op is not Op.SYMBOL or args):
            raise Untranslatable
        return self._symbol(expr)

    def _signed(self, expr: Expr, total: Formula) -> Formula:
        """A parameter such as a - b becomes a symbol if only then SymPy can know its sign."""
        is_parameter = self._varying and self._varying.isdisjoint(free_names(expr))
        if is_parameter and not total.is_integer and total.is_positive is None:
            span = self.signs.bounds(expr)
            if span.above(0, True) or span.below(0, True):
                return self._symbol(expr)
        return total

    def _symbol(self, expr: Expr) -> Formula:
        if expr not in self._symbols:
            span = self.signs.bounds(expr)
            known = {
                "real": True,
                "positive": span.above(0, True),
                "nonnegative": span.above(0, False),
                "negative": span.below(0, True),
                "nonpositive": span.below(0, False),
                "nonzero": self.signs.nonzero(expr),
                "integer": self.signs.is_integer(expr)
                and (expr.name in self._varying or not self._real_parameters),
            }
            facts = {name: True for name, holds in known.items() if holds}
            self._symbols[expr] = sympy.Symbol(f"v{len(self._symbols)}", **facts)
        return self._symbols[expr]

    def tree(self, formula: Formula) -> Expr:
        if formula.is_Rational:
            return build.number(Fraction(formula.p, formula.q))
        if formula.is_Symbol:
            for expr, symbol in self._symbols.items():
                if symbol == formula:
                    return expr
        if formula in _CONSTANTS:
            return _CONSTANTS[formula]
        if isinstance(formula, sympy.erfc):
            return self.tree(1 - sympy.erf(formula.args[0]))
        parts = [self.tree(arg) for arg in formula.args]
        if formula.is_Add:
            return build.add(*parts)
        if formula.is_Mul:
            return product(parts)
        if formula.is_Pow and not _is_imaginary(*parts):
            return build.power(*parts)
        if formula.is_Relational:
            return build.relation(_RELATIONS[formula.rel_op], *parts)
        if isinstance(formula, sympy.And | sympy.Or):
            return Expr(Op.AND if isinstance(formula, sympy.And) else Op.OR, parts)
        if isinstance(formula, sympy.polygamma) and formula.args[0] == 0:
            return build.function("digamma", parts[1])
        if type(formula) in _NAMES:
            return build.function(_NAMES[type(formula)], *parts)
        raise Untranslatable


def _is_delicate(call: Expr) -> bool:
    """Whether SymPy, which decides signs in floating point, could take a constant for another."""
    if free_names(call):
        return False
    if call.name in _DECIDING:
        return any(constant(arg) is None for arg in call.args)
    ends = enclose(call)
    return ends is None or ceil(ends[0] - _CLOSE) <= ends[1] + _CLOSE


def _is_imaginary(base: Expr, exponent: Expr) -> bool:
    return (constant(base) or 0) < 0 and (constant(exponent) or 0) % 1 != 0


_CONSTANTS = {
    sympy.pi: build.PI,
    sympy.E: build.function("exp", ONE),
    sympy.EulerGamma: build.neg(build.function("digamma", ONE)),
}
